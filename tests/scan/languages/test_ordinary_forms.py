"""Ways to define, call, import and export, each of which leads to one request.

The URL is an argument wherever it can be, so a function that is only tried because nothing calls it finds nothing.
"""

import re

import pytest

from tests.support import found, scan

HOST = "a.example.com:443"
START = {
    "py": "import requests\ndef get(u): return requests.get(u)\n",
    "ts": "function get(u) { return fetch(u) }\n",
    "ps1": "function get($u) { Invoke-RestMethod $u }\n",
}
RUNNERS = {"py": "python3", "ts": "node", "ps1": "pwsh -File"}
WRAPS = "def wraps(f):\n def inner(*a): return f(*a)\n return inner\n"
SENDER = "class A:\n def go(self, u): get(u)\n"
SUBCOMMANDS = """import argparse
parser = argparse.ArgumentParser()
commands = parser.add_subparsers()
commands.add_parser("show").add_argument("name")
commands.add_parser("pull").add_argument("url")
get(parser.parse_args(["pull", URL]).url)"""


def findings(ending, main, files, folder):
    def completed(name, text):
        start = "" if name.endswith((".json", ".psd1")) else START[ending]
        return start + re.sub(r"\bURL\b", "'https://a.example.com/'", text) + "\n"

    written = {name: completed(name, text) for name, text in {f"main.{ending}": main, **files}.items()}
    return found(scan(f"{RUNNERS[ending]} main.{ending}", folder, files=written))


@pytest.mark.parametrize(
    "main",
    [
        "d = {}\ndel d[get(URL)]",
        "raise ValueError() from get(URL)",
        "class A:\n def __getattr__(self, name): return getattr(requests, name)\nA().get(URL)",
        "class P: pass\nclass B(P):\n def run(self, u): get(u)\nfor c in P.__subclasses__(): c().run(URL)",
        "R = []\nclass P:\n def __init_subclass__(c): R.append(c)\nclass B(P):\n def go(s, u): get(u)\nR[0]().go(URL)",
        "class A:\n g = staticmethod(get)\n def go(self, u): type(self).g(u)\nA().go(URL)",
        "class A:\n g = staticmethod(get)\nA().g(URL)",
        f"{WRAPS}class A:\n @staticmethod\n @wraps\n def go(u): get(u)\nA().go(URL)",
        f"{WRAPS}{SENDER}class B(A):\n @wraps\n def go(self, u): super().go(u)\nB().go(URL)",
        f"{SENDER}class B(A): pass\nclass C:\n def go(self, u): pass\nclass D(B, C): pass\nD().go(URL)",
        f"{SENDER}import asyncio\nasync def m(): return A()\nasyncio.new_event_loop().run_until_complete(m()).go(URL)",
        f"{SENDER}import itertools\nfor a, _ in itertools.zip_longest([A()], []): a.go(URL)",
        "class E(Exception):\n def go(self, u): get(u)\ntry: raise E()\nexcept E as error: error.go(URL)",
        "class A:\n def __or__(self, f): return f\n(A() | get)(URL)",
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n send: object = get\nA().send(URL)",
        "import functools\nfunctools.lru_cache(get)(URL)",
        "get.__call__(URL)",
        "[URL].sort(key=get)",
        "for page in iter(lambda: get(URL), None): pass",
        SUBCOMMANDS,
        "import enum\nclass E(enum.Enum):\n A = 1\n def go(self, u): get(u)\nfor member in E: member.go(URL)",
        "import pytest\nwith pytest.raises(ValueError): raise ValueError\nget(URL)",
        "import contextlib\nu = URL\nwith contextlib.suppress(OSError):\n open('a')\n u = None\nget(u)",
        "class A:\n @property\n def u(s): pass\n @u.setter\n def u(s, v): get(v)\nA().u = URL",
        "d = e = {}\nd |= {'a': URL}\nget(e['a'])",
    ],
)
def test_python(main, tmp_path):
    assert HOST in findings("py", main, {}, tmp_path)


@pytest.mark.parametrize(
    "main",
    [
        "main(); async function main() { await 0; later(URL) }; const later = u => get(u)",
        "class A { static go(u) { get(u) } go() {} }; A.go(URL)",
        "const o = { get g() { return get }, set g(v) {} }; o.g(URL)",
        "function A() {}; A.prototype = { go(u) { get(u) } }; new A().go(URL)",
        "function A() {}; A.prototype.go = get; function B() {}; require('util').inherits(B, A); new B().go(URL)",
        "function A(u) { this.u = u }; class B extends A { go() { get(this.u) } }; new B(URL).go()",
        "function A(u) { get(u) }; const C = process.env.X ? A : function () {}; new C(URL)",
        "const o = { set u(v) { this.kept = v } }; o.u = URL; get(o.kept)",
        "class A { set u(v) { get(v) } }; new A().u = URL",
        "class A { async *[Symbol.asyncIterator]() { yield get } }; for await (const f of new A()) f(URL)",
        "const o = { [Symbol.iterator]: () => ({ next: () => ({ value: URL }) }) }; for (const u of o) get(u)",
        "require('fs').readFile('a', get.bind(null, URL))",
        "require('fs').mkdtemp('a', get.bind(null, URL))",
        "const o = { u: URL, go() { get(this.u) } }; require('fs').createWriteStream('a').end('b', o.go.bind(o))",
        "const f = () => {}; f.go = u => get(u); f.go(URL)",
        "[1].forEach(function () { this.g(URL) }, { g: get })",
        "Object.defineProperties({}, { g: { value: get } }).g(URL)",
        "const o = { get }; for (const name of Object.getOwnPropertyNames(o)) ({ [name]: o[name] }).get(URL)",
        "function f(this : any, u: string) { get(u) }; f(URL)",
        "const o = { get }; void o.get<string>(URL)",
        "const o = { get }; if (!o!.get(URL)) {}",
        "const o = { get }; const n = 1 + o!.get(URL)",
        "const all = []; function keep(c) { all.push(c) }; @keep class A { go(u) { get(u) } }; new all[0]().go(URL)",
        "function d(t, k, p) { p.value = get }; class A { @d m(u) {} }; new A().m(URL)",
        "function d(method, context) { return get }; class A { @d m(u) {} }; new A().m(URL)",
        "namespace N { export const f = get }; namespace N { export const g = 1 }; N.f(URL)",
    ],
)
def test_javascript(main, tmp_path):
    assert findings("ts", main, {}, tmp_path) == {HOST}


@pytest.mark.parametrize(
    "main",
    [
        "filter f { process { get $_ } }; URL | f",
        "function f { [Alias('g')] param($u) get $u }; g URL",
        "function f { function global:g { get URL } }; f; g",
        "function f { Set-Alias g get -Scope Script }; f; g URL",
        "function f { Set-Item function:global:g { get URL } }; f; g",
        "class A { [void] Where() { get URL } }; [A]::new().Where()",
        "function a:b { get URL }; a:b",
        "[A]::new().Go(); class A { [void] Go() { get URL } }",
        "class A { static A() { get URL } static $x }; [A]::x",
        "class A { A() { get URL } }; class B : A { B() {} }; [B]::new()",
        "class A { [void] Go() { get URL } }; class B : A { [void] Go() { ([A]$this).Go() } }; [B]::new().Go()",
        "class A { [void] Go() { get URL } }; [A]::new() | % Go",
        "class A { [void] Go() { get URL } }; @([A]::new(), [A]::new()).Go()",
        "class A { [void] Go() { get URL } }; [A]::new().Go.Invoke()",
        "@({ get URL }).Invoke()",
        "$o = [pscustomobject]@{ u = URL }; $o | Add-Member ScriptProperty P { get $this.u }; $o.P",
        "URL | Join-String -Property { get $_ }",
    ],
)
def test_powershell(main, tmp_path):
    assert findings("ps1", main, {}, tmp_path) == {HOST}


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("'-n', nargs=2", "-n 1 2"),
        ("'--fast', action=argparse.BooleanOptionalAction", "--no-fast"),
        ("'--verbose', action='store_true'", "--verb"),
        ("'-v', action='count'", "-vv"),
        ("'-p'", "-p80"),
        ("'-p'", "--"),
        ("'names', nargs='+'", "a b"),
    ],
)
def test_an_operand_is_found_after_other_arguments(declared, words, tmp_path):
    script = f"""{START["py"]}import argparse
parser = argparse.ArgumentParser()
parser.add_argument({declared})
parser.add_argument("url", nargs="?", default="http://localhost")
get(parser.parse_args().url)"""
    assert HOST in found(scan(f"python3 a.py {words} https://a.example.com", tmp_path, files={"a.py": script}))


GO = "def go(): get(URL)"
THREAD = "import threading\nclass T(threading.Thread):\n def run(self): get(URL)"
HANDLER = "import logging\nclass H(logging.Handler):\n def emit(self, record): get(URL)"
GET_IT = "function Get-It { get URL }"


@pytest.mark.parametrize(
    ("ending", "main", "files"),
    [
        ("py", "import lib\nlib.T().start()", {"lib.py": THREAD}),
        ("py", "import lib, logging\nlogging.getLogger().addHandler(lib.H())", {"lib.py": HANDLER}),
        ("py", "import sys\nsys.path = ['x'] + sys.path\nimport lib\nlib.go()", {"x/lib.py": GO}),
        ("py", "import sys\nsys.path[:0] = ['x']\nimport lib\nlib.go()", {"x/lib.py": GO}),
        ("py", "import site\nsite.addsitedir('x')\nimport lib\nlib.go()", {"x/lib.py": GO}),
        ("py", "import importlib\nimportlib.import_module('.a', 'p').go()", {"p/a.py": GO}),
        ("py", "import importlib\nimportlib.import_module(f'p.{input()}').go()", {"p/a.py": GO}),
        ("ts", "require('./l').go()", {"l.js": "module.exports = () => {}; module.exports.go = () => get(URL)"}),
        ("ts", "require('./d')(URL)", {"d/package.json": '{"main": "x"}', "d/x.js": "module.exports = get"}),
        ("ts", "require(`./c/${prompt()}`)(URL)", {"c/a.js": "module.exports = get"}),
        ("ts", "import { a } from './l'; a(URL)", {"l.ts": "export { a }; const a = u => get(u)"}),
        ("ts", "import { a, i } from './l'; i(); a(URL)", {"l.ts": "export let a; export const i = () => a = get"}),
        ("ts", "import { a } from './d'; a(URL)", {"d/index.tsx": "export const a = get"}),
        ("ts", "import { n } from './l'; n.a(URL)", {"l.ts": "export * as n from './k'", "k.ts": "exports.a = get"}),
        (
            "ts",
            "import { a } from './l'; a(URL)",
            {"l.ts": "export const a = get; export * from './k'", "k.ts": "export const a = () => {}"},
        ),
        (
            "ts",
            "import { a } from './l'; a(URL)",
            {
                "l.ts": "import { b } from './k'; export const a = u => b(u); export const c = get",
                "k.ts": "import { c } from './l'; export const b = u => c(u)",
            },
        ),
        ("ts", "import('./l.js?v=1').then(m => m.default.go(URL))", {"l.js": "exports.go = get"}),
        (
            "ts",
            "import { a } from './l'; a(URL)",
            {
                "l.ts": "export * from './k'; export * from './j'",
                "k.ts": "import { b } from './l'; export const a = u => b(u)",
                "j.ts": "export const b = get",
            },
        ),
        ("py", "from p import go\ngo(URL)", {"p/__init__.py": "def __getattr__(name): return get"}),
        ("py", "import sys\nsys.path.append(sys.path[0] + '/x')\nimport lib\nlib.go()", {"x/lib.py": GO}),
        ("py", "import os\nos.sys.path.append(os.path.split(__file__)[0] + '/x')\nimport l\nl.go()", {"x/l.py": GO}),
        ("py", "import importlib, lib\nimportlib.reload(lib).go()", {"lib.py": GO}),
        ("ps1", "Import-Module ./m/l; f", {"m/l.psm1": "function f { & $PSScriptRoot/k.ps1 }", "m/k.ps1": "get URL"}),
        ("ps1", "Import-Module (Join-Path (Get-Item x).Parent.FullName l); Get-It", {"l.psm1": GET_IT, "x/a.ps1": ""}),
        ("ps1", "Get-ChildItem m/*.psm1 | Import-Module; Get-It", {"m/l.psm1": GET_IT}),
        (
            "ps1",
            "Import-Module ./l, ./k; Get-It",
            {"l.psm1": GET_IT, "k.psm1": "function Get-It {}; Export-ModuleMember x"},
        ),
        ("ps1", "using module './l k.psm1' # tools\nGet-It", {"l k.psm1": GET_IT}),
        ("ps1", "Import-Module ./l; Get-It", {"l/l.psd1": "@{ RootModule = 'k.psm1' }", "l/k.psm1": GET_IT}),
        ("ps1", "Import-Module ./l.psd1; Get-It", {"l.psd1": "@{ NestedModules = @('k.psm1') }", "k.psm1": GET_IT}),
        ("ps1", "Import-Module ./l.psm1; l\\Get-It", {"l.psm1": GET_IT}),
        ("ps1", '$env:PSModulePath += ":$PSScriptRoot/m"; Import-Module l; Get-It', {"m/l/l.psm1": GET_IT}),
    ],
)
def test_modules(ending, main, files, tmp_path):
    assert findings(ending, main, files, tmp_path) == {HOST}


@pytest.mark.parametrize(
    ("ending", "main", "files"),
    [
        ("py", "import lib\nlib.H()\nlib.T()", {"lib.py": f"{THREAD}\n{HANDLER}"}),
        ("py", "import lib\nlib.A()\ninput().get('a')", {"lib.py": "class A:\n def get(self, key): get(URL)"}),
        ("py", "import lib\ninput().go()", {"lib.py": "class A:\n def go(self): get(URL)"}),
        ("ts", "require(`./${prompt()}`)", {"deploy.js": "get(URL)"}),
        ("ts", "export type { A } from './l'", {"l.ts": "get(URL)"}),
        ("ps1", "function f { function g { get URL } }; f; g", {}),
        ("ps1", "class A { A() { get URL } A($x) {} }; class B : A { B() : base(1) {} }; [B]::new()", {}),
    ],
)
def test_what_nothing_leads_to_is_not_reported(ending, main, files, tmp_path):
    assert findings(ending, main, files, tmp_path) == set()
