"""Where packages come from, in the terms that all package managers share."""

import re
from collections.abc import Iterable

from netguard.model import Access
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import other_systems, transport
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

_HOSTED = re.compile(r"(github|gitlab|bitbucket|gist):(?!//)([^#]*)")
_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org", "gist": "gist.github.com"}
_GIT_OVER_SSH = re.compile(r"ssh://([^/]+:(?!\d+(?:/|$)).*)")  # npm writes `ssh://git@host:path`


def index(scan: Scan, invocation: Invocation, name: str, chosen: Setting | str | None) -> str:
    """The chosen index, or else the registry of that name."""
    value, via = chosen if isinstance(chosen, Setting) else (chosen, None)
    return reach.url(scan, invocation, value, via) if value else reach.registry(scan, invocation, name)


def python_upload(scan: Scan, invocation: Invocation, chosen: Setting | str | None = None) -> str:
    """PyPI takes uploads at another host than the one that serves its packages."""
    with scan.directed(Access.WRITE):
        return index(scan, invocation, "pypi-upload", chosen)


def direct(scan: Scan, invocation: Invocation, url: str, via: str | None = None) -> None:
    """A package named by its location, such as `git+ssh://...#ref` or an archive's URL."""
    if hosted := _HOSTED.match(url):
        reach.url(scan, invocation, f"https://{_HOSTS[hosted[1]]}/{hosted[2]}", via)
    elif url.startswith(("git+", "git://", "git@", "ssh://")):
        url = re.sub(r"(?<=[^/])@[^/:@]*$", "", url.removeprefix("git+").partition("#")[0])
        found = _GIT_OVER_SSH.fullmatch(url)
        transport.reach_url(scan, invocation, found[1] if found else url, via)
    else:
        other_systems.reach_url(scan, invocation, url, via)


def doubt(scan: Scan, words: Iterable[str]) -> None:
    """A package whose whole name is computed may be a URL."""
    if not scan.in_project_code and any(is_open(word[:1]) and "/" not in word for word in words):
        scan.host(UNKNOWN)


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
