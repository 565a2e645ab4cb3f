"""After an edit, agents check that a package still imports or prints its help. That calls few of its functions."""

import pytest

from tests.scan.repositories import commit, git, write
from tests.support import found, scan

A = "a.example.com:443"
WORK = "import os, requests\ndef work(x):\n    return x\n"
POST = "requests.post(os.environ['HOOK'])"
COMMANDS = """import click, requests
def common(command):
    click.option("--all")(command)
    return command
@click.command()
@click.argument("url")
@common
def fetch(url, all):
    print("fetching")
    requests.get(url)
"""
FILES = {
    **{f"shop/m{number}.py": f"from shop import m{number + 1}\n" + "x = 1\n" * 200 for number in range(70)},
    "shop/__init__.py": "from shop import m0\n",
    "shop/__main__.py": "from shop import m0\nm0.go()\n",
    "shop/m70.py": "from shop import early\nearly.prepare(1)\n",
    "shop/early.py": WORK.replace("work", "prepare"),
    "shop/orders.py": WORK,
    "shop/sums.py": WORK.replace(", requests", ""),
    "tool/__init__.py": "",
    "tool/__main__.py": "from tool.commands import fetch\nfetch()\n",
    "tool/commands.py": COMMANDS,
    "tool/pager.py": "import contextlib, os\n@contextlib.contextmanager\ndef pager(x):\n    yield x\n",
    "load.py": "import options, requests\nsettings = options.parse_args()\nrequests.get('https://a.example.com')\n",
    "package.json": "{}",
    **{f"src/m{number}.js": f"require('./m{number + 1}');\n" + "x = 2;\n" * 200 for number in range(70)},
    "src/m70.js": "exports.get = (url) => fetch(url);\nexports.work = function (x) {\n  return x;\n};\n",
}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    return commit(tmp_path_factory.mktemp("project"), FILES)


@pytest.fixture
def after(committed):
    def edit(name, old, new, command):
        assert old in FILES[name]
        write(committed, {name: FILES[name].replace(old, new)})
        return found(scan(command, committed))

    yield edit
    git(committed, "checkout", "-q", ".")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python -c 'import shop'", set()),
        ("python -c 'import shop.orders as m; print(dir(m))'", set()),
        ("python -m shop --version", set()),
        ("python -m shop", {"gap"}),
        ("python -c 'import shop; shop.m0.go()'", {"gap"}),
        ("python -c 'from shop.orders import work; print(work(1))'", {"gap"}),
    ],
)
def test_a_computed_host_in_a_function_that_nothing_calls_is_no_gap_in_a_load_check(after, command, expected):
    assert after("shop/orders.py", "return x", POST, command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("""node -e "console.log(Object.keys(require('./src/m0')))" """, set()),
        ("""node -e "require('./src/m0').go()" """, {"gap"}),
    ],
)
def test_nor_is_it_in_javascript(after, command, expected):
    assert after("src/m70.js", "return x", "fetch(process.env.HOOK)", command) == expected


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("shop/early.py", POST, {"gap"}),
        ("shop/sums.py", f"import requests; {POST}", {"gap"}),
        ("shop/sums.py", "os.system(input())", {"gap"}),
        ("shop/orders.py", "import httpx; httpx.get(x)", {"gap"}),
        ("shop/orders.py", f"{POST}\nwork(1)", {"gap"}),
        ("shop/orders.py", f"{POST}\nimport web\nweb.serve()", {"gap"}),
        ("shop/orders.py", "import requests; requests.get('https://a.example.com')", {A}),
    ],
)
def test_a_written_host_a_new_way_out_and_what_an_import_may_call_still_count(after, name, line, expected):
    assert after(name, "return x", line, "python -c 'import shop.m0, shop.orders'") == expected


@pytest.mark.parametrize(
    ("command", "more", "expected"),
    [
        ("python -c 'import tool.commands'", "", set()),
        ("python -m tool --help", "", set()),
        ("python -m tool $(next)", "", {"gap"}),
        ("python -c 'from tool.commands import fetch; import runner; runner.use(fetch)'", "", {"gap"}),
        ("python -c 'import tool.commands'", "\nfetch()", {"gap"}),
    ],
)
def test_an_edited_command_runs_only_when_it_is_started(after, command, more, expected):
    assert after("tool/commands.py", "get(url)", f"get(url, timeout=1){more}", command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [("python -c 'import tool.pager'", set()), ("python -c 'from tool.pager import *\nwith pager(1): pass'", {"gap"})],
)
def test_a_context_manager_runs_only_when_it_is_used(after, command, expected):
    assert after("tool/pager.py", "yield x", "yield os.system(input())", command) == expected


@pytest.mark.parametrize(("words", "expected"), [("--help", set()), ("--users 3", {A})])
def test_any_parser_of_the_command_line_ends_a_program_that_is_asked_for_help(committed, words, expected):
    assert found(scan(f"python load.py {words}", committed)) == expected


def test_a_semicolon_is_supplied_only_in_a_type(tmp_path):
    source = "using += 1; interface A {\n  <T>(a: T): B\n  <T>(a: T, b): B\n}\nfetch\n <T>('https://a.example.com')"
    assert found(scan("node job.ts", tmp_path, files={"job.ts": source})) & {A, "gap"}
