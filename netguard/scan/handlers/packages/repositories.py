"""Installers that have no registry. Each package is a git repository or a folder, named in a word or in a manifest."""

import re
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN

_FOLDER = re.compile(r"\.\.?(?:/|$)|~?/(?!/)")
_SHORT_NAME = re.compile(r"(?:([\w-]+(?:\.[\w-]+)+)/)?([\w-]+/[\w.-]+)(?:[/@#][^:]*)?")  # [host/]owner/name[/more]
_ABBREVIATED = {"gh": "github", "gl": "gitlab", "bb": "bitbucket"}
_SHARD_HOSTS = {
    "github": "github.com",
    "gitlab": "gitlab.com",
    "bitbucket": "bitbucket.org",
    "codeberg": "codeberg.org",
}


def _reach(scan: Scan, invocation: Invocation, place: str, via: str | None = None, host: str = "github.com") -> None:
    if _FOLDER.match(place):
        return
    prefix, colon, rest = place.partition(":")
    place = _ABBREVIATED.get(prefix, prefix) + colon + rest
    if "://" in place or place.startswith(("git@", "github:", "gitlab:", "bitbucket:")):
        sources.direct(scan, invocation, place, via)
    elif short := _SHORT_NAME.fullmatch(place):
        transport.reach_url(scan, invocation, f"https://{short[1] or host}/{short[2]}", via)
    else:
        reach.unknown(scan)


def named(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The first operand is the package."""
    _reach(scan, invocation, "".join(arguments.operands[:1]))
    return DOWNLOADED


def template(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The same where `owner/name` is a folder, as it is to Cookiecutter and Copier."""
    return named(scan, invocation, arguments) if ":" in "".join(arguments.operands[:1])[2:] else UNKNOWN


def apm(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The Agent Package Manager. Without its manifest, the name may as well mean another program."""
    manifest = settings.load(scan, "apm.yml", invocation.cwd, formats.as_yaml)
    groups = [settings.table(manifest, name) for name in ("dependencies", "devDependencies")]
    uses_registries = settings.dig(manifest, "registries") or any(group.get("mcp") for group in groups)
    if uses_registries or arguments.has("-g", "--global", "--mcp") or not (manifest or arguments.operands):
        return reach.unknown(scan)
    host = invocation.env.first("GITHUB_HOST") or "github.com"
    for place in arguments.operands:
        _reach(scan, invocation, place, host=host)
    for entry in (one for group in groups for one in settings.items(group, "apm")):
        place = settings.string(entry) or settings.string(entry, "git") or settings.string(entry, "path")
        _reach(scan, invocation, place, "apm.yml", host)
    return DOWNLOADED


def shards(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Crystal's."""
    names = ("shard.yml", "shard.override.yml", "shard.lock")
    files = {name: settings.load(scan, name, invocation.cwd, formats.as_yaml) for name in names}
    if not files["shard.yml"] or invocation.env.first("SHARDS_OVERRIDE"):
        return reach.unknown(scan)
    for name, content in files.items():
        for group in ("dependencies", "development_dependencies", "shards"):
            for entry in settings.items(content, group):
                _reach_shard(scan, invocation, entry, name)
    return DOWNLOADED


def _reach_shard(scan: Scan, invocation: Invocation, entry: Any, via: str) -> None:
    urls = [f"https://{host}/{path}" for key, host in _SHARD_HOSTS.items() for path in settings.strings(entry, key)]
    urls += [url for key in ("git", "hg", "fossil") for url in settings.strings(entry, key)]
    for url in urls:
        transport.reach_url(scan, invocation, url, via)
