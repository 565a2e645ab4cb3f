"""The package managers of operating systems."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN

_APT_SOURCE = re.compile(r"^[ \t]*(?:deb(?:-src)?[ \t]+(?:\[[^\]\n]*\][ \t]*)?|URIs:[ \t]*)(\S+)", re.M)
_APT_PROXY = re.compile(r"""Acquire::https?::Proxy[ \t=]+"?([^"\s;]+)""", re.I)
_LISTED_URL = re.compile(r"^[ \t]*(?:@\w+[ \t]+|(?:baseurl|mirrorlist|metalink|Server)[ \t]*=[ \t]*)?(\w+://\S+)", re.M)
_DISABLED = re.compile(r"^enabled[ \t]*=[ \t]*0", re.M)


def _changed_files(scan: Scan, folder: str) -> Iterator[tuple[str, str]]:
    for path in list(scan.workspace.changes):
        if path.startswith(folder):
            yield path, settings.text(scan, path, "/")


def apt(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`registry:apt` stands for the sources that the system had; one that the call adds is named by its host."""
    reach.registry(scan, invocation, "apt")
    for path, content in _changed_files(scan, "/etc/apt/sources.list"):
        for url in _APT_SOURCE.findall(content):
            if url.partition("://")[2].partition("/")[0] not in scan.registries.get("registry:apt", ()):
                reach.url(scan, invocation, url, path)
    written = [content for _, content in _changed_files(scan, "/etc/apt/apt.conf")]
    for url in _APT_PROXY.findall("\n".join(written + arguments.all("-o", "--option"))):
        reach.proxy(scan, None if url == "DIRECT" else url)
    return UNKNOWN


def add_apt_repository(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word in " ".join(arguments.operands + arguments.all("-U", "--uri", "-S", "--sourceslist")).split():
        if word.startswith("ppa:"):
            reach.url(scan, invocation, "https://api.launchpad.net")
            word = "https://ppa.launchpadcontent.net"
        if "://" in word:
            scan.workspace.write("/etc/apt/sources.list.d/added.list", "/", f"deb {word}\n", append=True)
    return UNKNOWN if arguments.has("-n", "--no-update") else apt(scan, invocation, arguments)


def _configured(scan: Scan, invocation: Invocation, arguments: Arguments, pattern: str) -> str:
    """The repositories in the system's files, and the URLs on the command line. A gap if there are none."""
    paths = {*settings.matching(scan, pattern, "/"), *dict(_changed_files(scan, pattern.partition("*")[0]))}
    urls = [Setting(url, path) for path in sorted(paths) for url in _enabled_urls(settings.text(scan, path, "/"))]
    given = arguments.operands + arguments.all("-X", "--repository", "--repofrompath", "--add-repo")
    urls += [Setting(word.rpartition(",")[2]) for word in given if "://" in word]
    with scan.watch() as watch:
        for url in urls:
            reach.url(scan, invocation, *url)
    return UNKNOWN if watch.reached else reach.unknown(scan)


def _enabled_urls(content: str) -> Iterator[str]:
    for section in re.split(r"(?m)^\[", content):
        if not _DISABLED.search(section):
            yield from (re.sub(r"\$.*", UNKNOWN, url) for url in _LISTED_URL.findall(section))


def apk(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if notes.is_in_debian_image(scan) and "://" not in "".join(invocation.argv) and not scan.workspace.changes:
        return UNKNOWN  # a branch for Alpine, in a Dockerfile that takes any base
    if notes.is_in_container(scan):  # this machine's list says nothing of the image's
        arguments = replace(arguments, operands=[*arguments.operands, "https://dl-cdn.alpinelinux.org"])
    return _configured(scan, invocation, arguments, "/etc/apk/repositories")


def dnf(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _configured(scan, invocation, arguments, "/etc/yum.repos.d/*.repo")


def zypper(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _configured(scan, invocation, arguments, "/etc/zypp/repos.d/*.repo")


def pacman(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    searches = arguments.has("-s", "-i", "-l", "-c", "-g") and not arguments.has("-y")
    is_helper = not invocation.argv[0].endswith("pacman")
    if is_helper and _asks_the_aur(arguments):
        reach.url(scan, invocation, "https://aur.archlinux.org")
    refreshes = arguments.has("-y", "--refresh") or (is_helper and not invocation.argv[1:])
    if (
        refreshes
        or (arguments.has("-S", "--sync") and not searches)
        or any("://" in word for word in arguments.operands)
    ):
        return _configured(scan, invocation, arguments, "/etc/pacman.d/mirrorlist")
    return UNKNOWN


def _asks_the_aur(arguments: Arguments) -> bool:
    """yay and paru search it when they are given no operation."""
    is_search = arguments.has("-S", "--sync") and arguments.has("-s", "--search", "-i", "--info")
    return is_search or arguments.has("-G", "--getpkgbuild") or not arguments.options


def brew(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    env = invocation.env
    reach.url(scan, invocation, env.first("HOMEBREW_API_DOMAIN") or "https://formulae.brew.sh")
    return reach.url(
        scan, invocation, env.first("HOMEBREW_ARTIFACT_DOMAIN", "HOMEBREW_BOTTLE_DOMAIN") or "https://ghcr.io"
    )


def brew_tap(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands:
        owner, _, name = arguments.operands[0].partition("/")
        url = arguments.operands[1] if arguments.operands[1:] else f"https://github.com/{owner}/homebrew-{name}"
        transport.reach_url(scan, invocation, url)
    return UNKNOWN
