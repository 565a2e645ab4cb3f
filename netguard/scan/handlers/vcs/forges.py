"""The clients of hosting services: gh and glab."""

import re
from typing import NamedTuple

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import remotes, transport
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_REPOSITORY = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:]+(?::\d+(?=/))?)[:/]([^/]+/[^/#?]+)")
_LOCAL = frozenset(
    {"config", "alias", "help", "version", "auth token", "auth setup-git", "auth logout", "extension list"}
)
_WITHOUT_REPOSITORY = frozenset(
    {"api", "auth", "gist", "search", "org", "status", "ssh-key", "gpg-key", "extension", "codespace", "project"}
)


class _Forge(NamedTuple):
    host: str
    host_variables: tuple[str, ...]
    repository_variable: str


_GITHUB = _Forge("github.com", ("GH_HOST",), "GH_REPO")
_GITLAB = _Forge("gitlab.com", ("GITLAB_HOST", "GL_HOST", "GITLAB_URI"), "GITLAB_REPO")


def _named_repository(invocation: Invocation, arguments: Arguments, forge: _Forge) -> str | None:
    words = arguments.operands
    if words[2:] and (words[0] == "repo" or (words[0] in ("pr", "issue", "mr") and words[2].startswith("https://"))):
        return words[2]
    return arguments.last("-R", "--repo") or invocation.env.first(forge.repository_variable)


def _host(scan: Scan, invocation: Invocation, arguments: Arguments, forge: _Forge) -> Setting:
    is_auth = arguments.operands[0] == "auth"
    given = arguments.last("--hostname", "-h" if is_auth else "") or invocation.env.first(*forge.host_variables)
    default = Setting((given or forge.host).rpartition("://")[2].rstrip("/"))
    if named := _named_repository(invocation, arguments, forge):
        found = _REPOSITORY.match(named)
        return Setting(found[1]) if found and ("." in found[1] or not is_known(found[1])) else default
    if given or (forge is _GITHUB and arguments.operands[0] in _WITHOUT_REPOSITORY):
        return default
    config = Config(scan, invocation)
    names = sorted(transport.remotes(config), key=lambda name: (name != "upstream", name != "origin"))
    urls = [url for name in names for url in transport.remote_urls(scan, config, name)]
    places = [Setting(found[1], url.via) for url in urls if (found := _REPOSITORY.match(url.value))]
    places = [place for place in places if "." in place.value]  # a name with no dot is an ssh alias
    if any(place.value.endswith(forge.host) for place in places):
        return default
    return places[0] if places else default


def _clone(scan: Scan, invocation: Invocation, arguments: Arguments, host: str) -> None:
    named, *rest = arguments.operands[2:]
    url = named if ":" in named else f"https://{host}/{named.removeprefix(host + '/')}"
    folder = rest[0] if rest and not rest[0].startswith("-") else remotes.folder_name(url)
    launch.program(scan, invocation, ["git-clone", url, folder])


def _run(scan: Scan, invocation: Invocation, arguments: Arguments, forge: _Forge) -> str:
    words = arguments.operands
    command = " ".join(words[:2])
    if words[:1] == ["completion"]:
        return launch.SHELL_SETUP
    if not words or words[0] in _LOCAL or command in _LOCAL:
        return UNKNOWN
    if words[0] == "api" and words[1:] and "://" in words[1]:
        return reach.url(scan, invocation, words[1])
    host, via = _host(scan, invocation, arguments, forge)
    has_api_host = forge is _GITHUB and (host == forge.host or host.endswith(".ghe.com"))
    reach.url(scan, invocation, f"https://{'api.' * has_api_host}{host}/{UNKNOWN}", via)
    if command == "repo clone" and words[2:]:
        _clone(scan, invocation, arguments, host)
    elif command in ("auth login", "auth refresh") and not arguments.has("--with-token"):
        reach.url(scan, invocation, f"https://{host}/login")
    elif command in ("pr checkout", "mr checkout") and (config := Config(scan, invocation)).repository:
        transport.reach_remote(scan, invocation, config, None)
    elif command == "release upload" and has_api_host:
        reach.url(scan, invocation, f"https://uploads.{host}/{UNKNOWN}")
    elif command in ("release download", "run download"):
        scan.workspace.has_downloads = True
    return DOWNLOADED


def gh(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = settings.load(scan, settings.user_file(invocation, "gh/config.yml"), invocation.cwd, formats.as_yaml)
    alias = settings.string(config, "aliases", *arguments.operands[:1])
    if alias.startswith("!"):
        return launch.shell(scan, invocation, alias[1:])
    return _run(
        scan, invocation, arguments._replace(operands=alias.split() + arguments.operands[bool(alias) :]), _GITHUB
    )


def glab(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _run(scan, invocation, arguments, _GITLAB)
