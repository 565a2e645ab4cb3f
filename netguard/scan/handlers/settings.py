"""Reading the configuration files of other programs, as the call has left them so far."""

import functools
import os
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from netguard.model import GapKind
from netguard.scan import programs, workspace
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN, is_known

_VARIABLE = re.compile(r"\$\{(\w+)(?:(:?[-?])([^}]*))?\}|\$(\w+)")
_UNKNOWN_LINE = re.compile(rf"^[ \t]*[{HOLES}]+[ \t]*$", re.M)


class Setting(NamedTuple):
    value: str
    via: str | None = None  # the file that it came from


def text(scan: Scan, path: str, cwd: str) -> str:
    """Empty if there is no such file. A pipe, or one that the call itself fills with unknown text, is a gap."""
    content = scan.workspace.read(path, cwd) or ""
    if is_known(content):
        return content
    may_change = scan.workspace.resolve(path, cwd) in scan.workspace.changes or scan.workspace.is_pipe(path, cwd)
    if may_change and _UNKNOWN_LINE.search(content):
        scan.gap(GapKind.COMPUTED_DESTINATION, "the program reads a file that is filled only as the call runs")
    return _UNKNOWN_LINE.sub("", content)


def load(scan: Scan, path: str, cwd: str, parse: Callable[[str], Any]) -> Any:
    """The parsed file, shared between scans and so never to be changed. Empty if there is none."""
    content = text(scan, path, cwd)
    if not content:
        return {}
    try:
        return _parsed(parse, content) if len(content) < 100_000 else parse(content)
    except (ValueError, SyntaxError):
        scan.gap(GapKind.PARSE_ERROR, "a configuration file that the program reads")
        return {}


@functools.lru_cache(128)
def _parsed(parse: Callable[[str], Any], content: str) -> Any:
    return parse(content)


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
    return found if isinstance(found, list) else [found] if found else []


def strings(data: Any, *keys: str) -> list[str]:
    return [item for item in items(data, *keys) if isinstance(item, str)]


def expand(value: str, invocation: Invocation) -> str:
    """Fill in `$NAME`, `${NAME}` and `${NAME:-default}`."""

    def fill(found: re.Match[str]) -> str:
        default = found[3] if (found[2] or "").endswith("-") else UNKNOWN
        return invocation.env.get(found[1] or found[4]) or default

    return _VARIABLE.sub(fill, value) if "$" in value else value


def upwards(folder: str) -> Iterable[str]:
    return workspace.upwards(folder) if is_known(folder) else ()


def nearest(scan: Scan, cwd: str, *names: str) -> str | None:
    """The first of these files in `cwd` or above it."""
    paths = (os.path.join(folder, name) for folder in upwards(cwd) for name in names)
    return next((path for path in paths if scan.workspace.exists(path, cwd)), None)


def is_downloaded(scan: Scan, path: str, cwd: str) -> bool:
    return scan.workspace.has_downloads and DOWNLOADED in (scan.workspace.read(path, cwd) or "")


def user_file(invocation: Invocation, name: str) -> str:
    return os.path.join(invocation.env.first("XDG_CONFIG_HOME") or "~/.config", name)


def inside(scan: Scan, invocation: Invocation, *folders: str | None) -> Invocation:
    """The same invocation after a `cd` to each folder that is given."""
    for folder in folders:
        invocation = programs.in_folder(scan, invocation, folder)
    return invocation


def setting(scan: Scan, value: str, path: str) -> Setting:
    return Setting(value, scan.workspace.short_name(path, "/"))


def unknown(scan: Scan) -> str:
    scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    return DOWNLOADED
