"""`require` and `import`: local files are followed, and packages are libraries."""

import os
import re
import urllib.parse
from collections.abc import Iterator

from netguard.model import GapKind
from netguard.scan import endpoints
from netguard.scan.abstract import containers, dialling, files, foreign, libraries
from netguard.scan.abstract.conversions import text
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import join, lift
from netguard.scan.abstract.objects import Call, Value
from netguard.scan.languages.javascript import aliases
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known, known_prefix

_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", ".tsx", ".jsx", ".json")
_INDEXES = ("/index.js", "/index.ts", "/index.tsx", "/index.jsx")
_PACKAGE = re.compile(r"(?:node:|npm:|jsr:|bun:)?((?:@[^/]*/)?[^/@]*)")


def require(machine: Expressions, call: Call) -> Value:
    return lift(lambda name: _module(machine, name), text(call.get(0)))


def _module(machine: Expressions, name: str) -> Value:
    name = name.removeprefix("file://")
    if endpoints.has_scheme(name):
        dialling.dial_url(machine, {"reader": "browser"}, name)
        dialling.gap(machine, GapKind.DOWNLOADED_CODE)
        return DOWNLOADED
    if name.startswith("data:text/javascript,"):
        return machine.evaluate_text(urllib.parse.unquote(name.partition(",")[2]), None)
    if name.startswith(("data:", "blob:")) or not known_prefix(name):
        dialling.gap(machine, GapKind.DOWNLOADED_CODE if DOWNLOADED in name else GapKind.COMPUTED_COMMAND)
        return UNKNOWN
    if name.startswith((".", "/")):
        return _by_path(machine, os.path.normpath(os.path.join(machine.folder(), name.partition("?")[0])))
    if name.startswith("npm:"):
        machine.locate()
        machine.scan.registry("npm")
    if name == "dotenv/config":
        files.load_dotenv(machine, None)
    package = found[1] if (found := _PACKAGE.match(name)) else name
    # Plain node heeds no tsconfig.json, so an alias must not hide the real `axios`.
    if libraries.find(machine.language, package) is None and (own := _aliased(machine, name)) is not None:
        return own
    return foreign.reference(machine, package.replace(".", "_"), package)


def _by_path(machine: Expressions, path: str) -> Value:
    if not is_known(path):
        return join(foreign.reference(machine, "local"), *machine.load_matching(path))
    found = _local(machine, path)
    return foreign.reference(machine, "local") if found is None else found


def _aliased(machine: Expressions, name: str) -> Value:
    """None unless the project's settings lead from this name to a file."""
    for stem in aliases.places(machine.scan, name, machine.folder()) if is_known(name) else ():
        machine.step()
        if (module := _local(machine, stem)) is not None:
            return module
    return None


def _local(machine: Expressions, stem: str) -> Value:
    """None if there is no such file."""
    for path in _candidates(machine, stem):
        if path.endswith((".json", ".node", ".css")):
            if machine.scan.workspace.exists(path, machine.cwd):
                return containers.parse_json(files.read(machine, path))
        elif (module := machine.load_file(path)) is not None:
            return module
    return None


def _candidates(machine: Expressions, stem: str) -> Iterator[str]:
    yield from (stem + ending for ending in _ENDINGS)
    if stem.endswith("js"):  # TypeScript imports `a.ts` as `a.js`
        yield from (stem.removesuffix("js") + ending for ending in ("ts", "tsx"))
    if main := aliases.main_file(machine.scan, stem):
        yield from (main + ending for ending in (*_ENDINGS, *_INDEXES))
    yield from (stem + ending for ending in _INDEXES)
