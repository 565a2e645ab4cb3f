"""Where packages come from, in the terms that all package managers share."""

import os
import re
from collections.abc import Iterable

from netguard.model import REGISTRY_PREFIX
from netguard.scan.budget import BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import others, transport
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

_GIT_OVER_SSH = re.compile(r"ssh://([^/]+:(?!\d+(?:/|$)).*)")  # npm writes `ssh://git@host:path`


def index(scan: Scan, invocation: Invocation, name: str, chosen: Setting | str | None) -> str:
    """The chosen index, or else the registry of that name."""
    value, via = chosen if isinstance(chosen, Setting) else (chosen, None)
    return reach.url(scan, invocation, value, via) if value else reach.registry(scan, invocation, name)


def direct(scan: Scan, invocation: Invocation, url: str, via: str | None = None) -> None:
    """A package named by its location, such as `git+ssh://...#ref` or an archive's URL."""
    if url.startswith(("git+", "git://", "git@", "ssh://")):
        url = re.sub(r"(?<=[^/])@[^/:@]*$", "", url.removeprefix("git+").partition("#")[0])
        found = _GIT_OVER_SSH.fullmatch(url)
        transport.reach_url(scan, invocation, found[1] if found else url, via)
    else:
        others.reach_url(scan, invocation, url, via)


def doubt(scan: Scan, words: Iterable[str]) -> None:
    """A package whose whole name is computed may be a URL."""
    if any(is_open(word[:1]) and "/" not in word for word in words):
        scan.host(UNKNOWN)


def locked(scan: Scan, invocation: Invocation, path: str, registry: str, pattern: re.Pattern[str]) -> None:
    """The origins in a lock file, other than the registry's own, which managers replace with the configured index."""
    try:
        content = scan.workspace.read(path, invocation.cwd) or ""
    except BudgetSpent:  # a large lock file is routine, and says no more than the packages' own metadata may
        return
    own = scan.registries.get(REGISTRY_PREFIX + registry, ())
    for url in dict.fromkeys(pattern.findall(content)):
        if url.partition("://")[2].partition("/")[0] not in own:
            direct(scan, invocation, url if url.startswith("git") else f"{url}/{UNKNOWN}", os.path.basename(path))


def from_tables(scan: Scan, invocation: Invocation, tables: Iterable[object], via: str | None) -> None:
    """Dependencies written as `{git = ...}` or `{url = ...}`."""
    for entry in (one for table in tables for one in (table if isinstance(table, list) else [table])):
        if url := settings.string(entry, "git"):
            transport.reach_url(scan, invocation, url.removeprefix("git+"), via)
        elif url := settings.string(entry, "url") or settings.string(entry, "file"):
            direct(scan, invocation, url, via)


def is_unread(scan: Scan, invocation: Invocation, name: str) -> bool:
    """The project's file will be there by then, but what it says cannot be read now."""
    return is_open(invocation.cwd) or settings.is_downloaded(scan, name, invocation.cwd)


def downloaded_script(scan: Scan, invocation: Invocation, name: str) -> bool:
    """Report a gap if the recipes in this file cannot be read before they run."""
    if is_unread(scan, invocation, name):
        scan.unknown_code(UNKNOWN if is_open(invocation.cwd) else DOWNLOADED)
        return True
    return False
