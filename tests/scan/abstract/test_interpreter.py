"""What the corpus cannot say about the two front ends: spans, files, limits and odd input."""

import random
import subprocess
import sys

import pytest

from netguard.model import GapKind
from netguard.scan.languages.javascript import methods as javascript_methods
from netguard.scan.languages.javascript import strings
from netguard.scan.languages.javascript.interpreter import JavaScript
from netguard.scan.languages.python import methods as python_methods
from netguard.scan.languages.python.interpreter import Python
from tests.support import found, netguard, scan

A = "a.example.com:443"
ROUNDS = 2
GET = {"python": "__import__('requests').get", "javascript": "fetch"}


@pytest.mark.parametrize("language", GET)
def test_a_span_counts_characters(language, tmp_path):
    call = f"{GET[language]}('https://a.example.com')"
    source = f"x = 'é😀'\ny = 'ü'; {call}"
    start, end = scan(source, tmp_path, language).destinations[0].span
    assert source[start:end] == call


@pytest.mark.parametrize(
    ("language", "source", "name", "text"),
    [
        ("python", "import lib\nlib.go()", "lib.py", "import httpx\ndef go(): httpx.get('https://a.example.com')"),
        ("javascript", "require('./lib').go()", "lib.js", "exports.go = () => fetch('https://a.example.com')"),
    ],
)
def test_a_finding_in_a_module_names_its_file(language, source, name, text, tmp_path):
    [destination] = scan(source, tmp_path, language, {name: text}).destinations
    assert (destination.target, destination.origin.file) == (A, name)
    assert source[slice(*destination.span)].endswith("go()")


@pytest.mark.parametrize("language", GET)
def test_a_byte_order_mark_and_crlf_change_nothing(language, tmp_path):
    source = f"\ufeffu = 'https://a.example.com'\r\n\r\n{GET[language]}(u)\r\n"
    assert found(scan(source, tmp_path, language)) == {A}


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "open('f', 'w')"),
        ("python", "open('f', 'a').write('x')"),
        ("python", "from pathlib import Path; (Path('.') / 'f').unlink()"),
        ("python", "import pathlib; pathlib.Path('g').rename('f')"),
        ("python", "import os; os.replace('f', 'g')"),
        ("python", "import shutil; shutil.copy('g', 'f')"),
        ("python", "import shutil; shutil.unpack_archive('g.zip', 'f')"),
        ("python", "import tarfile\nwith tarfile.open('g.tar') as archive: archive.extractall('f')"),
        ("javascript", "require('fs').promises.writeFile('f', 'x')"),
        ("javascript", "import { renameSync } from 'node:fs'; renameSync('f', 'g')"),
        ("javascript", "require('fs').createWriteStream(require('path').join(process.cwd(), 'f'))"),
    ],
)
def test_changes_to_files_are_recorded(language, source, tmp_path):
    assert any(path.startswith(str(tmp_path / "f")) for path in scan(source, tmp_path, language).changes)


def test_reading_changes_nothing(tmp_path):
    assert scan("open('f').read(); 'a'.replace('a', 'f')", tmp_path, "python").changes == ()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("""python3 -c "import requests; requests.get('https://a.example.com/$(date)')" """, {A}),
        ("""python3 -c "print($(date +%s) + 1)" """, set()),
        ("""python3 -c "import os; $(./code)" """, {"gap"}),
        ("""node -e "fetch('https://$(./host)/')" """, {"gap"}),
        ("""node -e "console.log($(date +%s))" """, set()),
        ("""node -e "let a; $(./code)" """, {"gap"}),
        ("""node -e 'fetch(process.argv[1])' https://a.example.com""", {A}),
        ("""echo https://a.example.com | python3 -c 'import sys, httpx; httpx.get(sys.stdin.read().strip())'""", {A}),
    ],
)
def test_values_from_the_shell(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == expected


@pytest.mark.parametrize("language", GET)
def test_a_secret_never_becomes_a_host(language, tmp_path):
    read = "__import__('os').environ['API_TOKEN']" if language == "python" else "process.env.API_TOKEN"
    source = f"{GET[language]}('https://' + {read} + '.example.com/')"
    assert found(scan(source, tmp_path, language, env={"API_TOKEN": "hunter2"})) == {"gap"}


@pytest.mark.parametrize(("language", "source"), [("python", "print 'a'"), ("javascript", "fetch(('a'")])
def test_bad_syntax_is_a_gap(language, source, tmp_path):
    assert GapKind.PARSE_ERROR in [gap.kind for gap in scan(source, tmp_path, language).gaps]


def test_parser_warnings_stay_off_stderr(home, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "ignore,always::DeprecationWarning:<scanned>,always::SyntaxWarning")
    source = r"x = '\d' if 1in [1] else 0"
    assert (
        "Warning" in subprocess.run([sys.executable, "-Walways", "-c", source], capture_output=True, text=True).stderr
    )
    assert netguard("scan", "--lang", "python", source).stderr == ""


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "a = 'ab'\nwhile True: a += a"),
        ("python", "x = [1]\nfor i in x: x.append(i)"),
        ("python", "def f(n): return f(n + 1) + f(n + 2)\nf(0)"),
        ("python", "for a in range(200):\n for b in range(200):\n  for c in range(200): x = a * b * c"),
        ("python", "print(9 ** 9 ** 9, 'a' * 10 ** 12, f'{1:999999999}', 1 << 10 ** 10)"),
        ("python", "import re; re.sub('(a+)+$', '', 'a' * 90 + '!')"),
        ("python", "x = []; x.append(x); d = {}; d[0] = d; print(f'{x}{d}')"),
        ("javascript", "let a = [1]; for (;;) a = [...a, ...a];"),
        ("javascript", "/(a|a)*$/.test('a'.repeat(90) + '!'); 'a'.padStart(1e9); new Array(1e9).fill(0)"),
        ("javascript", "function f() { setTimeout(() => f()) } f()"),
        ("javascript", "const x = []; x.push(x); `${x}`"),
    ],
)
def test_endless_local_work_ends_and_hides_nothing_after_it(language, source, tmp_path):
    assert found(scan(f"{source}\n{GET[language]}('https://a.example.com')", tmp_path, language)) == {A}


@pytest.mark.parametrize("language", GET)
def test_doubling_past_the_limit_is_a_gap(language, tmp_path):
    findings = scan("a = 'ab'\n" + "a = a + a\n" * 60, tmp_path, language)
    assert [gap.kind for gap in findings.gaps] == [GapKind.BUDGET]


@pytest.mark.parametrize("language", GET)
def test_a_long_list_is_followed_to_its_end(language, tmp_path):
    urls = [f"https://h{number}.example.com" for number in range(600)]
    source = f"for u in {urls}: {GET[language]}(u)" if language == "python" else f"for (const u of {urls}) fetch(u)"
    assert len(found(scan(source, tmp_path, language)) - {"gap"}) == 600


ODD = {
    "python": """None;1;-3;2.5;True;'';'a b';'https://a.example.com/{x}';b'\\xff';[];[1,'a',None];{};{'a':[1]};{1:2};input();
        (1 if input() else 'a');[None,[]][input()];print;(lambda *a:a);open('f');q;q();[*input()];int(input())""",
    "javascript": """null;1;-3;2.5;true;'';'a b';'https://a.example.com/$1';[];[1,'a',null];({});({a:[1]});prompt();/a/g;
        (prompt()?1:'a');[null,[]][prompt()];((...a)=>a);new URL('http://a');q;q();new Map();[...prompt()];class{}""",
}


@pytest.mark.parametrize("language", GET)
def test_no_modelled_function_crashes_on_odd_arguments(language, tmp_path):
    chance = random.Random(3)
    odd = [value.strip() for value in ODD[language].split(";")]
    if language == "python":
        functions = [f"__import__('{name.partition('.')[0]}').{name.partition('.')[2]}" for name in Python.natives]
        names = [*python_methods._TEXT, *python_methods._LIST, *python_methods._MAPPING]
    else:
        functions = [name if name[0].isupper() or "." not in name else "require('{}').{}".format(*name.split(".", 1))
                     for name in JavaScript.natives if "<" not in name]  # fmt: skip
        names = [*strings.METHODS, *javascript_methods._ARRAY, *javascript_methods._MAP, "then", "bind", "exec"]
    for _ in range(ROUNDS):
        for callee in [*functions, *[f"({chance.choice(odd)}).{name}" for name in names * 3]]:
            call = f"{callee}({', '.join(chance.choices(odd, k=chance.randrange(4)))})"
            url = "f'https://a.example.com/{x}'" if language == "python" else "`https://a.example.com/${x}`"
            source = f"x = {call}\n{GET[language]}({url})"
            assert A in found(scan(source, tmp_path, language)), source
