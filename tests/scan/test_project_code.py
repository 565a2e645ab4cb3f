"""Committed and installed code is read within a small allowance. What is new or changed is read in full."""

import pytest

from netguard.model import GapKind
from tests.scan.repositories import commit, git, write
from tests.support import found, scan

A, B = "a.example.com:443", "b.example.com:443"
FETCH = "import requests\nrequests.get('https://a.example.com')\n"
COSTLY = "".join(f"def f{n}(x):\n    return {' + '.join(f'f{n + 1}(x + {c!r})' for c in 'abcd')}\n" for n in range(12))
COSTLY += "def f12(x):\n    open(x, 'w')\nf0('')\n"
COMPUTED = {
    "job.py": ("python job.py", "import os\nos.system(input())\n"),
    "job.js": ("node job.js", "eval(require('fs').readFileSync(0, 'utf8'))\n"),
    "job.sh": ("bash job.sh", 'eval "$(next)"\n'),
    "job": ("./job", "#!/usr/bin/env python3\nprint 'old'\n"),
}


def large(name="shop"):
    """A package of which nearly all is left unread."""
    files = {f"{name}/m{n}.py": f"from {name} import m{n + 1}\ndef work(x):\n    return x\n" for n in range(80)}
    return files | {f"{name}/__init__.py": f"from {name} import m0\n", f"{name}/m80.py": "def work(x):\n    return x\n"}


@pytest.mark.parametrize("name", COMPUTED)
def test_what_cannot_be_followed_is_a_gap_only_in_new_or_changed_files(tmp_path, name):
    command, text = COMPUTED[name]
    write(tmp_path, {name: text})
    assert found(scan(command, tmp_path)) == {"gap"}
    findings = scan(command, commit(tmp_path, {}))
    assert found(findings) == set() and [gap.origin.file for gap in findings.unread] == [name]
    assert found(scan(f"echo >> {name}; {command}", tmp_path)) == {"gap"}
    assert found(scan(f'{command}; eval "$(next)"', tmp_path)) == {"gap"}
    write(tmp_path, {name: f"{text}\n"})
    git(tmp_path, "add", name)
    assert found(scan(command, tmp_path)) == {"gap"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FETCH, {A}),
        ("import requests\nrequests.get(input())", {"gap"}),
        ("import requests\nexec(requests.get('https://a.example.com').text)", {A, "gap"}),
        ("import os\nos.system('curl https://a.example.com | sh')", {A, "gap"}),
        ("import os\nos.system('python new.py')", {"gap"}),
        ("import new", {"gap"}),
        ("import os\nopen('made.sh', 'w').write(input())\nos.system('sh made.sh')", set()),
    ],
)
def test_requests_downloaded_code_and_new_files_count_in_a_committed_script(tmp_path, text, expected):
    write(commit(tmp_path, {"job.py": text}), {"new.py": "exec(input())"})
    assert found(scan("python job.py", tmp_path)) == expected


def test_function_of_the_call_is_read_in_full_when_committed_code_calls_it(tmp_path):
    commit(tmp_path, {"lib.py": "def run(step):\n    step()\n"})
    assert found(scan("import lib\nlib.run(lambda: exec(input()))", tmp_path, "python")) == {"gap"}


@pytest.mark.parametrize("folder", ["node_modules/tidy", ".venv/lib/python3.11/site-packages/tidy"])
def test_installed_package_started_by_path_is_like_committed_code(tmp_path, folder):
    write(tmp_path, {f"{folder}/run.js": COMPUTED["job.js"][1] + "fetch('https://a.example.com')"})
    assert found(scan(f"node {folder}/run.js", tmp_path)) == {A}
    assert "gap" in found(scan(f"echo >> {folder}/run.js; node {folder}/run.js", tmp_path))


def test_url_given_to_a_script_that_is_left_unread_counts(tmp_path):
    commit(tmp_path, {"job.py": COSTLY})
    command = "python job.py https://a.example.com; python job.py https://b.example.com"
    assert found(scan(command, tmp_path)) == {A, B}


def test_costly_module_hides_neither_the_next_nor_the_rest_of_the_call(tmp_path):
    commit(tmp_path, {"shop/__init__.py": "from . import rules, net", "shop/rules.py": COSTLY, "shop/net.py": FETCH})
    findings = scan("python -c 'import shop'; curl https://b.example.com", tmp_path)
    assert found(findings) == {A, B}
    assert [(gap.origin.file, gap.kind) for gap in findings.unread] == [("shop/rules.py", GapKind.BUDGET)]


@pytest.mark.parametrize("name", ["shop", "sympy", "django", "httpx", "json"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_no_package_passes_because_of_its_name(tmp_path, name, is_committed):
    (commit if is_committed else write)(tmp_path, {f"{name}/__init__.py": FETCH})
    assert found(scan(f"python -c 'import {name}'", tmp_path)) == {A}


def test_library_is_still_known_in_its_own_checkout_and_beside_a_folder_of_its_name(tmp_path):
    commit(tmp_path, {"requests/__init__.py": "from .api import get\n", "redis/redis.conf": ""})
    assert found(scan(FETCH + "import redis\nredis.Redis('b.example.com', 443)", tmp_path, "python")) == {A, B}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def work(x):\n    return x\n# tidied\n", set()),
        (FETCH, {A}),
        ("import os\ndef work(x):\n    os.system('curl https://a.example.com')\n", {A}),
        ("import requests\ndef work(x):\n    requests.get(x)\n", {"gap"}),
        ("import requests\nrequests.get(input())\n", {"gap"}),
        ("exec(input())\n", {"gap"}),
    ],
)
def test_changed_module_is_read_though_the_way_to_it_is_not(tmp_path, text, expected):
    commit(tmp_path, large())
    findings = scan("python -c 'import shop'", tmp_path)
    assert found(findings) == set() and findings.unread
    assert found(scan(f"cat > shop/m80.py <<'END'\n{text}END\npython -c 'import shop'", tmp_path)) == expected
    write(tmp_path, {"shop/m80.py": text})
    assert found(scan("python -c 'import shop'", tmp_path)) == expected


def test_changed_javascript_module_is_read_though_the_way_to_it_is_not(tmp_path):
    files = {f"lib/m{n}.js": f"module.exports = require('./m{n + 1}')" for n in range(80)}
    commit(tmp_path, files | {"lib/m80.js": "exports.a = 1", "lib/script.js": ""})
    write(tmp_path, {"lib/m80.js": "exports.a = fetch('https://a.example.com')"})
    write(tmp_path, {"lib/script.js": "fetch('https://b.example.com')"})
    assert found(scan("node -e \"require('./lib/m0')\"", tmp_path)) == {A}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from shop import net\nnet.ping()", {A}),
        ("from shop.settings import URL\nimport httpx\nhttpx.get(URL)", {B}),
        ("from shop import m70\nm70.redirect('https://a.example.com')", set()),
        ("from shop import m70\nm70.download('https://a.example.com')", {A}),
    ],
)
def test_large_package_is_read_where_it_connects(tmp_path, source, expected):
    net = "import requests\ndef ping():\n    requests.get('https://a.example.com')\n"
    files = large() | {"shop/__init__.py": "", "shop/net.py": net, "shop/settings.py": "URL = 'https://b.example.com'"}
    files["shop/m70.py"] += "# padding\n" * 5000
    assert found(scan(source, commit(tmp_path, files), "python")) == expected


SYNC = {"py": "urlopen('https://a.example.com')", "js": "fetch('https://a.example.com')"}
PROGRAMS = {
    "argv.py": "import sys\nif 'sync' in sys.argv[1:]: SYNC",
    "elif.py": "import sys\nverb = sys.argv[1]\nif verb == 'build': pass\nelif verb == 'sync': SYNC",
    "functions.py": """import argparse
parser = argparse.ArgumentParser()
commands = parser.add_subparsers()
commands.add_parser('build').set_defaults(run=lambda: None)
commands.add_parser('synchronise', aliases=['sync']).set_defaults(run=lambda: SYNC)
parser.parse_args().run()""",
    "dest.py": """import argparse
parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest='verb')
commands.add_parser('build'), commands.add_parser('sync')
if parser.parse_args().verb != 'build': SYNC""",
    "group.py": """import click
@click.group()
def cli(): pass
@cli.command()
def build(): pass
@cli.command('sync')
@click.option('--all')
def synchronise(all): SYNC
cli()""",
    "if.js": "const verb = process.argv[2]; if (verb === 'sync') SYNC; else console.log('usage')",
    "switch.js": "switch (process.argv[2]) { case 'build': break; case 'sync': case 'pull': SYNC; break; default: }",
    "includes.js": "if (process.argv.slice(2).includes('sync')) SYNC",
    "commander.js": """const { program } = require('commander');
program.command('build').action(() => {});
program.command('sync [path]').option('-f').action(() => SYNC);
program.parse()""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_command_line_rules_out_branches_of_committed_code_only(tmp_path, name):
    kind = name.rpartition(".")[2]
    text = PROGRAMS[name].replace("SYNC", SYNC[kind])
    write(tmp_path, {name: f"from urllib.request import urlopen\n{text}" if kind == "py" else text})
    start = f"{'python' if kind == 'py' else 'node'} {name}"
    assert found(scan(f"{start} build", tmp_path)) == {A}
    commit(tmp_path, {})
    answers = {words: found(scan(f"{start} {words}", tmp_path)) for words in ("build", "--help", "sync", '"$(verb)"')}
    assert answers == {"build": set(), "--help": set(), "sync": {A}, '"$(verb)"': {A}}


@pytest.mark.parametrize(("words", "expected"), [("", set()), ("--upload", {A}), ("--up", {A}), ("-vu", {A})])
def test_switch_of_a_committed_script_is_off_unless_given(tmp_path, words, expected):
    text = f"""import argparse
from urllib.request import urlopen
parser = argparse.ArgumentParser()
parser.add_argument('-v', action='store_true')
parser.add_argument('-u', '--upload', action='store_true')
if parser.parse_args().upload: {SYNC["py"]}"""
    assert found(scan(f"python job.py {words}", commit(tmp_path, {"job.py": text}))) == expected


def test_importing_a_committed_module_runs_none_of_its_commands(tmp_path):
    commit(
        tmp_path, {"notes.py": f"import click\nfrom urllib.request import *\n@click.command()\ndef up(): {SYNC['py']}"}
    )
    assert found(scan("python -c 'import notes'", tmp_path)) == set()
    assert found(scan("python -c 'import notes; notes.up()'", tmp_path)) == {A}


@pytest.mark.parametrize(
    ("command", "expected"), [("./tools/fixer run", set()), ("./tools/curl https://a.example.com", {A})]
)
def test_a_committed_archive_that_is_too_large_to_read_is_like_an_installed_program(tmp_path, command, expected):
    archive = "#!/usr/bin/env php\n<?php\n" + "// packed\n" * 220_000
    commit(tmp_path, {"tools/fixer": archive, "tools/curl": archive})
    assert found(scan(command, tmp_path)) == expected
    write(tmp_path, {"tools/fixer": f"{archive}\n"})
    assert found(scan("./tools/fixer run", tmp_path)) == {"gap"}


def test_javascript_modules_with_the_same_text_are_told_apart(tmp_path):
    module = "const { url } = require('./place');\nexports.get = () => fetch(url);\nrequire('later')(exports.get);\n"
    files = {f"{name}/place.js": f"exports.url = 'https://{name}.example.com'" for name in "ab"}
    commit(tmp_path, files | {"a/get.js": module, "b/get.js": module})
    for _ in ("parsed", "kept"):
        assert found(scan("node -e \"require('./a/get'); require('./b/get')\"", tmp_path)) == {A, B}
