"""The clients of hosting services: gh and glab."""

import json
import re
from typing import NamedTuple

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import remotes, transport
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, requests, settings
from netguard.scan.toolkit.requests import Request
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_REPOSITORY = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:]+(?::\d+(?=/))?)[:/]([^/]+/[^/#?]+)")
_LOCAL = frozenset(
    {"config", "alias", "version", "auth token", "auth setup-git", "auth logout", "extension list"}
    | {"help", "environment", "formatting", "reference", "exit-codes", "mintty"}
)
_WITHOUT_REPOSITORY = frozenset(
    {"api", "auth", "gist", "search", "org", "status", "ssh-key", "gpg-key", "extension", "codespace", "project"}
)
_READING_VERBS = frozenset(
    """list ls view status diff checks check checkout clone download watch get search browse verify logs trace artifact
    field-list item-list set-default install upgrade""".split()
)
_WRITING_VERBS = frozenset(
    """create new edit update update-branch delete delete-asset remove close reopen merge comment note review approve
    revoke ready revert rebase fork sync rename archive unarchive upload set add run rerun retry cancel enable disable
    lock unlock transfer pin unpin develop copy link unlink item-add item-create item-edit item-delete""".split()
)


class _Forge(NamedTuple):
    host: str
    host_variables: tuple[str, ...]
    repository_variable: str
    api_path: str  # where a server of one's own has its API


_GITHUB = _Forge("github.com", ("GH_HOST",), "GH_REPO", "api/v3/")
_GITLAB = _Forge("gitlab.com", ("GITLAB_HOST", "GL_HOST", "GITLAB_URI"), "GITLAB_REPO", "api/v4/")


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
    return _host_of_remotes(scan, invocation, forge) or default


def _host_of_remotes(scan: Scan, invocation: Invocation, forge: _Forge) -> Setting | None:
    """None if the repository has a remote at the vendor's own service, or none at all."""
    config = Config(scan, invocation)
    names = sorted(transport.remotes(config), key=lambda name: (name != "upstream", name != "origin"))
    urls = [url for name in names for url in transport.remote_urls(scan, config, name)]
    places = [Setting(found[1], url.via) for url in urls if (found := _REPOSITORY.match(url.value))]
    places = [place for place in places if "." in place.value]  # a name with no dot is an ssh alias
    is_vendors = any(place.value.endswith(forge.host) for place in places)
    return places[0] if places and not is_vendors else None


def _clone(scan: Scan, invocation: Invocation, arguments: Arguments, host: str) -> None:
    named, *rest = arguments.operands[2:]
    url = named if ":" in named else f"https://{host}/{named.removeprefix(host + '/')}"
    folder = rest[0] if rest and not rest[0].startswith("-") else remotes.folder_name(url)
    launch.program(scan, invocation, ["git-clone", url, folder])


def _fetch_by_git(scan: Scan, invocation: Invocation, named: str, host: str) -> None:
    if named != ".":  # an extension in this folder
        transport.reach_url(scan, invocation, named if ":" in named else f"https://{host}/{named}")


def _run(scan: Scan, invocation: Invocation, arguments: Arguments, forge: _Forge) -> str:
    words = arguments.operands
    if words[:1] == ["completion"]:
        return launch.SHELL_SETUP
    if not words or words[0] in _LOCAL or " ".join(words[:2]) in _LOCAL:
        return UNKNOWN
    host = _host(scan, invocation, arguments, forge)
    if words[0] == "api" and words[1:]:
        _call_api(scan, invocation, arguments, _api_url(forge, host.value, words[1]), host.via)
        return DOWNLOADED
    with scan.directed(_access(words)):
        reach.url(scan, invocation, _api_url(forge, host.value, UNKNOWN), host.via)
        _reach_beside_api(scan, invocation, arguments, forge, host.value)
    return DOWNLOADED


def _access(words: list[str]) -> Access | None:
    """By the verb: the second word, or the third in `gh repo deploy-key add`."""
    if words[0] in ("search", "status", "browse"):
        return Access.READ
    if words[:2] == ["label", "clone"]:
        return Access.WRITE
    for verb in words[1:3]:
        if verb in _READING_VERBS:
            return Access.READ
        if verb in _WRITING_VERBS:
            return Access.WRITE
        if verb not in ("deploy-key", "autolink", "gitignore", "license"):
            break
    return None


def _has_api_host(forge: _Forge, host: str) -> bool:
    return forge is _GITHUB and (host == forge.host or host.endswith(".ghe.com"))


def _api_url(forge: _Forge, host: str, endpoint: str) -> str:
    if "://" in endpoint:
        return endpoint
    endpoint = re.sub(r"\{\w+\}|(?<=/):\w+", UNKNOWN, endpoint).removeprefix("/")  # filled in from the repository
    if _has_api_host(forge, host):
        return f"https://api.{host}/{endpoint}"
    return f"https://{host}/api/graphql" if endpoint == "graphql" else f"https://{host}/{forge.api_path}{endpoint}"


def _call_api(scan: Scan, invocation: Invocation, arguments: Arguments, url: str, via: str | None) -> None:
    """Fields make it a POST with a JSON body, unless the method is GET, which puts them in the query."""
    fields = inputs.pairs(arguments.all("-f", "--raw-field", "-F", "--field"))
    for name, value in inputs.pairs(arguments.all("-F", "--field")).items():
        if value.startswith("@"):
            fields[name] = inputs.read(scan, invocation, value[1:])
    file = arguments.last("--input")
    has_fields = arguments.has("-f", "--raw-field", "-F", "--field")
    method = (arguments.last("-X", "--method") or ("POST" if has_fields or file else "GET")).upper()
    if file:
        body = inputs.read(scan, invocation, file)
    elif url.endswith("/graphql") and has_fields:  # every other field is a variable of the query
        body = json.dumps({"query": fields.get("query", UNKNOWN)}, ensure_ascii=False)
    else:
        body = UNKNOWN if has_fields and method != "GET" else ""
    if len(arguments.operands) > 2:  # a word that is not known, and may be an option
        method = UNKNOWN
    request = Request(method, body, ["Content-Type: application/json", *arguments.all("-H", "--header")])
    requests.send(scan, invocation.env, request, url, via=via)


def _reach_beside_api(scan: Scan, invocation: Invocation, arguments: Arguments, forge: _Forge, host: str) -> None:
    command = " ".join(arguments.operands[:2])
    if command == "repo clone" and arguments.operands[2:]:
        _clone(scan, invocation, arguments, host)
    elif command in ("auth login", "auth refresh") and not arguments.has("--with-token"):
        reach.url(scan, invocation, f"https://{host}/login")
    elif command in ("pr checkout", "mr checkout") and (config := Config(scan, invocation)).repository:
        transport.reach_remote(scan, invocation, config, None)
    elif command in ("gist clone", "extension install") and forge is _GITHUB and arguments.operands[2:]:
        _fetch_by_git(scan, invocation, arguments.operands[2], f"gist.{host}" if command == "gist clone" else host)
    elif command == "repo create" and arguments.has("--push"):
        transport.connect(scan, invocation, Config(scan, invocation), Setting(f"https://{host}/{UNKNOWN}"), push=True)
    elif command == "release upload" and _has_api_host(forge, host):
        reach.url(scan, invocation, f"https://uploads.{host}/{UNKNOWN}")
    elif command in ("release download", "run download"):
        scan.workspace.has_downloads = True


def gh(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = settings.load(scan, settings.user_file(invocation, "gh/config.yml"), invocation.cwd, formats.as_yaml)
    alias = settings.string(config, "aliases", *arguments.operands[:1])
    if alias.startswith("!"):
        return launch.shell(scan, invocation, alias[1:])
    if alias and arguments.operands:
        expanded = inputs.parse_as("gh", inputs.split(alias))
        arguments = Arguments(expanded.options + arguments.options, expanded.operands + arguments.operands[1:])
    return _run(scan, invocation, arguments, _GITHUB)


def glab(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _run(scan, invocation, arguments, _GITLAB)
