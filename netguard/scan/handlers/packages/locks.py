"""Lock files, which pin each package to the URL that it is fetched from.

They reach tens of megabytes, so most are searched for their URL fields and never parsed.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from netguard.model import REGISTRY_PREFIX, Access, GapKind
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import reach, settings
from netguard.scan.values import UNKNOWN

_MOST_KEPT = 32
_MOST_PATHS = 20  # on one host; with more, the host is reported once, with its path unknown
_PLACE = r"""((?:[A-Za-z][\w+]*+://|git@|(?:github|gitlab|bitbucket):)[^\s"',}]++)"""
_FLAKE_KEYS = ("type", "host", "owner", "repo", "url")
_ESCAPE = re.compile(r"\\(?:u00([2-7][0-9a-fA-F])|/)")
_ORIGIN = re.compile(r"([\w+]+://)?(?:[^/@]*@)?([^/:]*)[^/]*")


_Places = dict[tuple[str, str], set[str]]  # URLs, by the part before their path and by their host

_kept: dict[tuple[str, int, int], _Places] = {}


def _fields(*keys: str) -> Callable[[str], list[str]]:
    """Finds the URLs under these keys, in JSON, YAML or TOML, or in Yarn's own format."""
    # One search for each key: `re` skips ahead quickly only to a fixed text.
    patterns = [rf"""{key}["']?(?:\s*+[:=]\s*+|[ \t]++)["']?{_PLACE}""" for key in keys]
    return lambda content: [url for pattern in patterns for url in re.findall(pattern, content)]


def _after_names(content: str) -> list[str]:
    """As in `"left-pad@https://a.example.com/left-pad.tgz"`."""
    return re.findall(f"@{_PLACE}", content)


def _yarn(content: str) -> list[str]:
    resolutions = "\n".join(re.findall(r"resolution:.*", content))
    archives = [unquote(url) for url in re.findall(r"__archiveUrl=([^\s\"&]+)", resolutions)]
    return _fields("resolved")(content) + _after_names(resolutions) + archives


def _bun(content: str) -> list[str]:
    """The binary form holds its URLs as plain text, with nothing between them."""
    if content.startswith("#!"):
        return [f"{origin}/{UNKNOWN}" for origin in re.findall(r"https?://[\w.:-]+", content)]
    return re.findall(f'"{_PLACE}', content) + _after_names(content)


def _deno(content: str) -> list[str]:
    return re.findall(rf'"{_PLACE}"\s*+:', content) + _fields("tarball")(content)


def _cargo(content: str) -> list[str]:
    """Other registries are found by name in the settings, which may replace them."""
    return [url for url in _fields("source")(content) if url.startswith("git+")]


def _composer(content: str) -> Iterator[str]:
    """A package's repository is used only where it has no archive."""
    lock = formats.as_json(content)
    for package in settings.items(lock, "packages") + settings.items(lock, "packages-dev"):
        yield settings.string(package, "dist", "url") or settings.string(package, "source", "url")


def _bundler(content: str) -> list[str]:
    """Its gem sources are those of the Gemfile, and may have mirrors."""
    return [f"git+{url}" if "://" in url else url for url in re.findall(r"(?m)^GIT\s++remote: (\S+)", content)]


def _pods(content: str) -> list[str]:
    """Repositories of specifications are keys, and those of single pods are values."""
    return re.findall(rf'(?m)^  "?{_PLACE}', content.replace(":\n", "\n")) + _fields(":git", ":podspec")(content)


def _flake_inputs(content: str) -> Iterator[str]:
    for node in settings.items(formats.as_json(content), "nodes"):
        kind, host, owner, name, url = (settings.string(node, "locked", key) for key in _FLAKE_KEYS)
        if kind in ("github", "gitlab"):
            yield f"https://{host or kind + '.com'}/{owner}/{name}"
        elif url:
            yield url


class _Lock(NamedTuple):
    names: tuple[str, ...]  # the manager uses the first that exists
    urls: Callable[[str], Iterable[str]]
    registry: str | None = None
    is_redirected: bool = False  # a URL at the registry is fetched from the configured index instead


def _npm(content: str) -> list[str]:
    """In the first format, a package that is not from a registry has its URL for a version."""
    return _fields('"resolved', '"version')(content) if content.lstrip().startswith("{") else _yarn(content)


_LOCKS = {
    "npm": _Lock(("npm-shrinkwrap.json", "package-lock.json", "yarn.lock"), _npm, "npm", is_redirected=True),
    "yarn": _Lock(("yarn.lock",), _yarn, "npm"),
    "pnpm": _Lock(("pnpm-lock.yaml",), _fields("tarball", "repo"), "npm", is_redirected=True),
    "bun": _Lock(("bun.lock", "bun.lockb"), _bun, "npm", is_redirected=True),
    "deno": _Lock(("deno.lock",), _deno, "npm", is_redirected=True),
    "uv": _Lock(("uv.lock",), _fields("url", "registry", "git"), "pypi"),
    "pylock": _Lock(("pylock.toml",), _fields("url"), "pypi"),
    "poetry": _Lock(("poetry.lock",), _fields("url"), "pypi"),
    "pdm": _Lock(("pdm.lock",), _fields("url", "git"), "pypi"),
    "pipenv": _Lock(("Pipfile.lock",), _fields('"url', '"git', '"file'), "pypi", is_redirected=True),
    "pixi": _Lock(("pixi.lock",), _fields("- conda", "- pypi", "- url"), "conda"),
    "conda": _Lock(("conda-lock.yml",), _fields(" url"), "conda"),
    "cargo": _Lock(("Cargo.lock",), _cargo),
    "composer": _Lock(("composer.lock",), _composer),
    "bundler": _Lock(("Gemfile.lock", "gems.locked"), _bundler),
    "dart": _Lock(("pubspec.lock",), _fields(" url")),
    "mix": _Lock(("mix.lock",), lambda content: [f"git+{url}" for url in re.findall(r'\{:git, "([^"]+)', content)]),
    "pod": _Lock(("Podfile.lock",), _pods),
    "swift": _Lock(("Package.resolved",), _fields('"location', '"repositoryURL')),
    "nix": _Lock(("flake.lock",), _flake_inputs),
    "helm": _Lock(("Chart.lock", "requirements.lock"), _fields("repository")),
    "mise": _Lock(("mise.lock",), _fields("url")),
}


def report(scan: Scan, invocation: Invocation, manager: str, folder: str, name: str | None = None) -> None:
    """Report what the lock file of the project in `folder` fetches. `name` is a file that the command line names."""
    lock = _LOCKS[manager]
    paths = [os.path.join(folder, one) for one in ([name] if name else lock.names)]
    path = next((one for one in paths if scan.workspace.exists(one, folder)), None)
    if path is None:
        return
    content = settings.large_text(scan, path, folder)
    try:
        places = _searched(manager, content)
    except ValueError:
        scan.gap(GapKind.PARSE_ERROR, "a lock file")
        return
    with scan.directed(Access.READ):
        _reach(scan, invocation, lock, places, scan.workspace.short_name(path, folder))


def _searched(manager: str, content: str) -> _Places:
    """Kept between scans, as `uv run` meets the same file all day. The text itself is too large to keep."""
    key = (manager, len(content), hash(content))
    if (places := _kept.get(key)) is None:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        places = _kept[key] = _by_origin(_LOCKS[manager].urls(_unescaped(content)))
    return places


def _unescaped(content: str) -> str:
    """JSON may spell any letter of a key or a host as `\\u0061`, and a slash as `\\/`."""

    def plain(found: re.Match[str]) -> str:
        character = chr(int(found[1], 16)) if found[1] else "/"
        return found[0] if character in '"\\' else character

    return _ESCAPE.sub(plain, content) if "\\" in content else content


def _by_origin(urls: Iterable[str]) -> _Places:
    places: _Places = defaultdict(set)
    full: tuple[str, ...] = ()  # the origins that have too many; nearly all URLs start with one of them
    for url in urls:
        if not url.startswith(full) and (found := _ORIGIN.match(url)):
            here = places[found[0], found[2].lower()]
            here.add(url)
            if len(here) > _MOST_PATHS and found[1] and len(full) < _MOST_PATHS:
                full += (f"{found[0]}/",)
    return places


def _reach(scan: Scan, invocation: Invocation, lock: _Lock, by_origin: _Places, via: str) -> None:
    for (origin, host), places in by_origin.items():
        registry = _registry_of(scan, lock, host)
        if registry and not lock.is_redirected:
            reach.registry(scan, invocation, registry, via)
        elif not registry:
            if len(places) > _MOST_PATHS and "://" in origin:
                places = {f"{origin}/{UNKNOWN}"}
            for place in sorted(places):
                sources.direct(scan, invocation, place, via)


def _registry_of(scan: Scan, lock: _Lock, host: str) -> str | None:
    """conda's lock files hold Python packages too."""
    names = ("conda", "pypi") if lock.registry == "conda" else (lock.registry or "",)
    return next((name for name in names if host in scan.registries.get(REGISTRY_PREFIX + name, ())), None)
