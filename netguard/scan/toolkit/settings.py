"""The one reader of other programs' settings files, as the call has left them so far.

A file that does not exist reads as empty. One that exists, or will, and whose text is not known may name any server, so
the reader reports a gap before it gives the lines that are known. After `render > db.cnf`, for example, `mysql
--defaults-file=db.cnf` is a gap without its handler asking.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from netguard.model import GapKind
from netguard.scan import workspace
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.secrets import is_secret_name
from netguard.scan.toolkit import notes
from netguard.scan.toolkit.inputs import STANDARD_INPUT
from netguard.scan.values import DOWNLOADED, HOLES, OPAQUE, UNKNOWN, is_known, is_open
from netguard.scan.workspace import BINARY

_VARIABLE = re.compile(r"\$\{(\w+)(?:(:?[-?+])((?>(?:[^{}]|\{[^{}]*+\})*)))?\}|\$(\w+)")
# `registry=$URL` is a known setting with an unknown value. `$LINE` and `$NAME=1` could be any setting.
_UNKNOWN_LINE = re.compile(rf"^[ \t]*(?:[{HOLES}]+[ \t]*|[{UNKNOWN}{DOWNLOADED}].*)$", re.M)
_LARGEST_KEPT = 100_000  # characters of a file whose parsed form is kept between scans


class Setting(NamedTuple):
    value: str
    via: str | None = None  # the file that it came from


def text(scan: Scan, path: str, cwd: str) -> str:
    """The known lines of a file."""
    return _checked(scan, path, cwd, scan.workspace.read)


def large_text(scan: Scan, path: str, cwd: str) -> str:
    """The same for a file that is only searched, and may be as large as a lock file."""
    return _checked(scan, path, cwd, scan.workspace.read_large)


def given(scan: Scan, invocation: Invocation, path: str) -> str:
    """The same for a file that an argument names, which may be the standard input."""
    return _known_lines(scan, invocation.stdin) if path in STANDARD_INPUT else text(scan, path, invocation.cwd)


def with_secrets(scan: Scan, path: str, cwd: str) -> str:
    """A file such as `.env`, with its secrets concealed. If it cannot be read, its variables stay unknown."""
    versions = scan.workspace.data_versions(path, cwd)
    content = notes.pick_version(scan, versions) or "\n".join(versions)
    return _known_lines(scan, content) if _is_changed(scan, path, cwd) else content


def load(scan: Scan, path: str, cwd: str, parse: Callable[[str], Any]) -> Any:
    """The parsed file, shared between scans and so never to be changed. Empty if there is none."""

    def read(path: str, cwd: str) -> str | None:
        versions = scan.workspace.read_versions(path, cwd) if scan.workspace.changes else []
        return notes.pick_version(scan, versions) or scan.workspace.read(path, cwd)

    return parsed(scan, _checked(scan, path, cwd, read), parse)


def parsed(scan: Scan, content: str, parse: Callable[[str], Any]) -> Any:
    if not content:
        return {}
    try:
        return kept(scan, content, parse)
    except (ValueError, SyntaxError):
        scan.gap(GapKind.PARSE_ERROR, "a configuration file that the program reads")
        return {}


def kept(scan: Scan, content: str, parse: Callable[[str], Any]) -> Any:
    """`parse(content)`, shared between scans. It raises what `parse` raises."""
    if len(content) < _LARGEST_KEPT:
        return _kept(parse, content)
    scan.budget.charge_copying(len(content))
    return parse(content)


def matching(scan: Scan, pattern: str, cwd: str, listed_in: str | None = None) -> list[str]:
    """The files that a pattern names. A gap if they are too many, unless `listed_in` is the project's own code."""

    def report_too_many() -> str:
        scan.gap(GapKind.BUDGET, "a pattern in a configuration file names too many files")
        return ""

    paths = scan.workspace.glob(pattern, cwd)
    if paths is None and is_known(cwd):
        if listed_in:
            scan.in_file(listed_in, cwd, report_too_many)
        else:
            report_too_many()
    return paths or []


@functools.lru_cache(128)
def _kept(parse: Callable[[str], Any], content: str) -> Any:
    return parse(content)


def _checked(scan: Scan, path: str, cwd: str, read: Callable[[str, str], str | None]) -> str:
    if path in STANDARD_INPUT or is_open(path.removeprefix(cwd)):
        return _known_lines(scan, UNKNOWN)
    content = read(path, cwd) or ""
    if content == BINARY or scan.workspace.is_stale(path, cwd):
        _report_unknown(scan)
    if content == DOWNLOADED and not _is_changed(scan, path, cwd):
        return ""  # a fresh clone may hold any file, or none; its settings are like a package's own metadata
    return _known_lines(scan, content)


def _known_lines(scan: Scan, content: str) -> str:
    if not any(hole in content for hole in HOLES):
        return content
    content, unknown_lines = _UNKNOWN_LINE.subn("", content)
    if unknown_lines:
        _report_unknown(scan)
    return content


def _is_changed(scan: Scan, path: str, cwd: str) -> bool:
    return bool(scan.workspace.changes) and scan.workspace.resolve(path, cwd) in scan.workspace.changes


def _report_unknown(scan: Scan) -> None:
    """The project's own code may write any file, as a compiled program may."""
    kind = GapKind.COMPUTED_COMMAND if scan.in_project_code else GapKind.COMPUTED_DESTINATION
    scan.gap(kind, "the program reads a file whose text is not known before the call runs")


def dig(data: Any, *keys: str) -> Any:
    """None where a key is missing or the file has another shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def string(data: Any, *keys: str) -> str:
    found = dig(data, *keys)
    return found if isinstance(found, str) else ""


def table(data: Any, *keys: str) -> dict[str, Any]:
    found = dig(data, *keys)
    return found if isinstance(found, dict) else {}


def items(data: Any, *keys: str) -> list[Any]:
    """A list's members, a mapping's values, or a lone value."""
    found = dig(data, *keys)
    if isinstance(found, dict):
        return list(found.values())
    if isinstance(found, list):
        return found
    return [found] if found else []


def strings(data: Any, *keys: str) -> list[str]:
    return [item for item in items(data, *keys) if isinstance(item, str)]


def expand(value: str, invocation: Invocation) -> str:
    """Fill in `$NAME`, `${NAME}`, `${NAME:-default}` and `${NAME:+if_set}`."""

    def fill(found: re.Match[str]) -> str:
        name, operator = found[1] or found[4], found[2] or ""
        given = invocation.env.get(name)
        if operator.endswith("+"):
            return expand(found[3], invocation) if given else ""
        if operator.endswith("-"):
            return given or expand(found[3], invocation)
        if given is None:
            is_login = is_secret_name(name) and value.startswith(("@", ":@", ":x-oauth-basic@"), found.end())
            return OPAQUE if is_login else UNKNOWN
        return given

    return _VARIABLE.sub(fill, value) if "$" in value else value


def upwards(folder: str) -> Iterable[str]:
    return workspace.upwards(folder) if is_known(folder) else ()


def nearest(scan: Scan, cwd: str, *names: str) -> str | None:
    """The first of these files in `cwd` or above it."""
    paths = (os.path.join(folder, name) for folder in upwards(cwd) for name in names)
    return next((path for path in paths if scan.workspace.exists(path, cwd)), None)


def is_downloaded(scan: Scan, path: str, cwd: str) -> bool:
    return may_be_downloaded(scan, [path], cwd) and DOWNLOADED in (scan.workspace.read(path, cwd) or "")


def may_be_downloaded(scan: Scan, paths: Iterable[str], cwd: str) -> bool:
    """A quick test, which reads no file."""
    workspace = scan.workspace
    return workspace.has_downloads or (
        bool(workspace.changes) and any(workspace.is_downloaded(one, cwd) for one in paths)
    )


def user_file(invocation: Invocation, name: str) -> str:
    return os.path.join(invocation.env.first("XDG_CONFIG_HOME") or "~/.config", name)


def setting(scan: Scan, value: str, path: str) -> Setting:
    return Setting(value, scan.workspace.short_name(path, "/"))
