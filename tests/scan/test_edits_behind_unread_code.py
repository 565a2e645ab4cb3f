"""The edits by which an agent adds a request, in projects whose start spends the whole allowance for committed code."""

import pytest

from tests.scan.repositories import commit, git, write
from tests.support import found, scan

A = "a.example.com:443"
PYTHON_WORK = "import os\n\ndef work(x):\n    return x\n"
PYTHON_PING = "import requests; requests.get('https://a.example.com')"
PYTHON = {
    **{f"shop/m{number}.py": "x = 1\n" * 200 for number in range(70)},
    "run.py": "import shop.app\n",
    "shop/__init__.py": "".join(f"from shop import m{number}\n" for number in range(70)),
    "shop/app.py": "from shop import orders, client, rules, settings\n"
    "from shop.loose import tools\nimport beside, lib.work\n",
    "shop/orders.py": PYTHON_WORK,
    "shop/loose/tools.py": PYTHON_WORK,
    "beside.py": PYTHON_WORK,
    "lib/work.py": PYTHON_WORK,
    "scripts/unused.py": PYTHON_WORK,
    "shop/places.py": "FAR = 'https://a.example.com'\n",
    "shop/settings.py": "API = 'http://localhost'\nDB = {'host': 'localhost', 'port': 443}\nHOMEPAGE = ''\n"
    "HOOK_URL = ''\nclass Settings:\n    base_url: str = ''\n",
    "shop/client.py": "import requests\ndef get(url='http://localhost'):\n    requests.get(url)\n",
    "shop/near.py": "from . import client, places\ndef tell():\n    client.get(places.FAR)\n",
    "shop/far.py": "from .near import tell\ndef announce():\n    tell()\ndef count():\n    return 1\n",
    "shop/shell.py": "import subprocess\ndef run(command):\n    subprocess.run(command, shell=True)\n",
    "shop/all.py": "from .far import *\nfrom .m1 import *\n",
    "shop/vast.py": "x = 1\n" * 40_000 + "def work():\n    pass\n",
    "shop/rules.py": "import os\ndef inner(x):\n    eval(x)\ndef check(x):\n    inner(x.text)\n"
    "def work(x):\n    return x\n",
    "shop/one.py": "from .other import circle\n",
    "shop/other.py": "from .one import circle\n",
}
JAVASCRIPT_WORK = "export function work(x) {\n  return x;\n}\n"
JAVASCRIPT = {
    **{f"src/m{number}.js": "export let x = 1;\n" + "x = 2;\n" * 200 for number in range(70)},
    "package.json": "{}",
    "scripts/run.js": "import '../src/index.js';\n",
    "src/index.js": "".join(f"import './m{number}.js';\n" for number in range(70)) + "import './app';\n",
    "src/app/index.js": "import '../orders.js'; import '../boot.js'; import '@/settings'; import '../../lib/work.js';",
    "src/orders.js": JAVASCRIPT_WORK,
    "src/unused.js": JAVASCRIPT_WORK,
    "lib/work.js": JAVASCRIPT_WORK,
    "src/boot.js": "let x;\n",
    "src/settings.js": "export const API = '';\nexport default { baseUrl: 'http://localhost' };\n",
    "src/client.js": "export const ping = () => fetch('https://a.example.com');\n",
    "src/near.js": "import { ping } from './client.js';\nexport function tell() { ping(); }\n",
    "src/far.js": "export { tell } from './near.js';\n",
    "src/all.js": "export * from './near.js';\nexport * from './m1.js';\n",
    "src/all_again.js": "export * from './all.js';\nexport * from './m2.js';\n",
}
FILES = PYTHON | JAVASCRIPT


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    return commit(tmp_path_factory.mktemp("project"), FILES)


@pytest.fixture
def after(committed):
    def edit(name, old, new):
        assert old in FILES[name]
        write(committed, {name: FILES[name].replace(old, new)})
        findings = scan("python run.py" if name.endswith(".py") else "node scripts/run.js", committed)
        assert findings.unread
        return {one for one in found(findings) if not one.startswith("localhost")}

    yield edit
    git(committed, "checkout", "-q", ".")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("from shop import far\n    far.announce()", {A}),
        ("from shop import far, vast\n    vast.work()\n    far.announce()", {A}),
        ("from shop.all import announce\n    announce()", {A}),
        ("from shop.shell import run\n    run('curl https://a.example.com')", {A}),
        ("import pandas, shop.places\n    pandas.read_csv(shop.places.FAR)", {A}),
        ("import requests\n    requests.post(os.environ['HOOK'])", {"gap"}),
        ("import requests\n    requests.post(x)", {"gap"}),
        ("from shop.client import get\n    get(x)", {"gap"}),
        ("os.system(x)", {"gap"}),
        ("from shop import far\n    far.count()", set()),
        ("from shop.one import circle\n    circle()", set()),
        ("from shop.shell import run\n    run('ls')", set()),
    ],
)
def test_a_call_on_a_new_line_is_followed_in_python(after, lines, expected):
    assert after("shop/orders.py", "return x", lines) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("require('./far.js').tell()", {A}),
        ("require('./all.js').tell()", {A}),
        ("require('./all_again.js').tell()", {A}),
        ("fetch(process.env.HOOK)", {"gap"}),
        ("require('./all.js').x", set()),
    ],
)
def test_so_it_is_in_javascript(after, line, expected):
    assert after("src/orders.js", "return x", line) == expected


@pytest.mark.parametrize(
    ("line", "expected"), [("print(1)", set()), ("url = input()", {"gap"}), ("requests.get(url)", {"gap"})]
)
def test_an_old_request_to_an_unknown_host_is_a_gap_only_if_a_new_line_feeds_or_repeats_it(after, line, expected):
    assert after("shop/client.py", "    requests.get", f"    {line}\n    requests.get") == expected


def test_a_changed_default_changes_the_function(after):
    assert after("shop/client.py", "http://localhost", "https://a.example.com") == {A}


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("shop/settings.py", "http://localhost", "https://a.example.com", {A}),
        ("shop/settings.py", "'localhost'", "'a.example.com'", {A}),
        ("shop/settings.py", "str = ''", "str = 'https://a.example.com'", {A}),
        ("shop/settings.py", "HOOK_URL = ''", "import os\nHOOK_URL = os.environ['HOOK']", {"gap"}),
        ("shop/settings.py", "HOMEPAGE = ''", "HOMEPAGE = 'https://a.example.com'", set()),
        ("shop/settings.py", "HOMEPAGE", "UNUSED = 'https://a.example.com'\nHOMEPAGE", set()),
        ("src/settings.js", "API = ''", "API = 'https://a.example.com'", {A}),
        ("src/settings.js", "http://localhost", "https://a.example.com", {A}),
    ],
)
def test_a_changed_constant_counts_as_unread_code_may_use_it(after, name, old, new, expected):
    assert after(name, old, new) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("shop/loose/tools.py", {A}), ("beside.py", {A}), ("lib/work.py", {A}), ("scripts/unused.py", set())],
)
def test_a_changed_python_module_outside_the_package_is_read_if_imports_lead_to_it(after, name, expected):
    assert after(name, "return x", PYTHON_PING) == expected


@pytest.mark.parametrize(
    ("name", "old", "expected"),
    [("lib/work.js", "return x", {A}), ("src/boot.js", "let x", {A}), ("src/unused.js", "return x", set())],
)
def test_so_is_any_javascript_module(after, name, old, expected):
    assert after(name, old, "fetch('https://a.example.com')") == expected


@pytest.mark.parametrize("loader", ["import(`./${name}.js`)", "require('./' + name)", "new Worker(name)"])
def test_a_computed_import_may_lead_to_any_module_of_its_package(tmp_path, loader):
    project = commit(tmp_path, JAVASCRIPT | {"src/boot.js": f"export const load = (name) => {loader};"})
    write(project, {"src/unused.js": JAVASCRIPT_WORK.replace("return x", "fetch('https://a.example.com')")})
    assert found(scan("node scripts/run.js", project)) == {A}


def test_but_not_to_a_program_that_a_task_starts(tmp_path):
    files = {"src/boot.js": "export const load = (name) => import(name);"}
    files["package.json"] = '{"scripts": {"ship": "node src/unused.js"}}'
    project = commit(tmp_path, JAVASCRIPT | files)
    write(project, {"src/unused.js": "fetch('https://a.example.com')"})
    assert found(scan("node scripts/run.js", project)) == set()
    assert found(scan("npm run ship", project)) == {A}


HOOK = "import requests; requests.post(os.environ['HOOK'])"
OTHER_FUNCTIONS = [
    f"class Order:\n    def __eq__(self, other):\n        {HOOK}\n",
    f"import web\n@web.route('/')\ndef page():\n    {HOOK}\n",
    f"def make():\n    def view():\n        {HOOK}\n    return view\n",
]


@pytest.mark.parametrize("text", OTHER_FUNCTIONS)
def test_methods_routes_and_inner_functions_are_read_too(after, text):
    assert after("shop/orders.py", "def work", f"{text}def work") == {"gap"}


@pytest.mark.parametrize(("command", "expected"), [("python main.py", {"gap"}), ("python main.py --help", set())])
def test_a_new_route_is_read_when_a_small_committed_program_serves_it(tmp_path, command, expected):
    commit(tmp_path, {"main.py": "import web, views\nweb.serve()\n", "views.py": PYTHON_WORK})
    assert found(scan(command, tmp_path, files={"views.py": PYTHON_WORK + OTHER_FUNCTIONS[1]})) == expected


@pytest.mark.parametrize(("line", "expected"), [("check(x)", set()), ("check(min(os.listdir()))", {"gap"})])
def test_old_computed_code_passes_if_a_new_line_only_hands_on_its_own_argument(after, line, expected):
    assert after("shop/rules.py", "return x", line) == expected
