"""From a git remote or URL to the connection that git opens for it (git-fetch(1), "GIT URLS")."""

import re
from typing import NamedTuple

from netguard.model import Access
from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh import client
from netguard.scan.handlers.ssh.copy import remote_part
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import launch, reach
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN, is_known, is_open

_SSH_URL = re.compile(r"(?:ssh|git\+ssh|ssh\+git)://([^/]*)(.*)", re.I | re.S)
_HELPER = re.compile(r"([a-z][\w+.-]*)::(.*)", re.I | re.S)


class _SshPlace(NamedTuple):
    target: str  # as ssh takes it
    path: str


def rewrite(config: Config, url: Setting, name: str = ".insteadof") -> Setting | None:
    """The URL after the longest matching `insteadOf`."""
    matches = [
        (len(prefix.value), Setting(base + url.value[len(prefix.value) :], prefix.via or url.via))
        for base, prefixes in config.subsections("url.", name)
        for prefix in prefixes
        if url.value.startswith(prefix.value)
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def remote_urls(scan: Scan, config: Config, name: str, *, push: bool = False) -> list[Setting]:
    """`name` is a remote, or else a URL or a path."""
    if push and (urls := config.all(f"remote.{name}.pushurl")):
        return [rewrite(config, url) or url for url in urls]
    urls = config.all(f"remote.{name}.url") or [Setting(name)]
    # A fetch uses the first URL alone, but after an edit that may not run, either may be first.
    if not push and not (config.repository and config.repository.config_file in scan.workspace.changes):
        urls = urls[:1] + [url for url in urls[1:] if url.via is None]
    return [(push and rewrite(config, url, ".pushinsteadof")) or rewrite(config, url) or url for url in urls]


def remotes(config: Config) -> list[str]:
    return [name for name, _ in config.subsections("remote.", ".url")]


def default_remotes(config: Config, *, push: bool = False) -> list[str]:
    """One name, unless the branch is not known."""
    known = remotes(config)
    fallback = known[0] if len(known) == 1 and not push else "origin"
    branches = config.branches or [name for name, _ in config.subsections("branch.", ".remote")]
    keys = ("branch.{}.pushremote", "remote.pushdefault", "branch.{}.remote") if push else ("branch.{}.remote",)
    names = [config.get(*(key.format(branch) for key in keys)) or fallback for branch in branches or ["main"]]
    return list(dict.fromkeys(names))


def reach_remote(scan: Scan, invocation: Invocation, config: Config, name: str | None, *, push: bool = False) -> None:
    """With no `name`, the remote of the current branch."""
    names = [name] if name else default_remotes(config, push=push)
    for one in names:
        urls = remote_urls(scan, config, one, push=push)
        is_lost = not config.repository or not is_known(config.repository.folder + invocation.cwd)
        if is_lost and urls[0].value == one and not re.search("[:/]|^[.]", one):
            reach.unknown(scan)
        for url in urls:
            connect(scan, invocation, config, url, push=push, proxy=config.last(f"remote.{one}.proxy"))


def reach_url(scan: Scan, invocation: Invocation, url: str, via: str | None = None) -> None:
    """What `git clone URL` reaches, for any program that runs git."""
    config = Config(scan, invocation, in_repository=False)
    connect(scan, invocation, config, rewrite(config, Setting(url, via)) or Setting(url, via))


def connect(
    scan: Scan,
    invocation: Invocation,
    config: Config,
    url: Setting,
    *,
    push: bool = False,
    proxy: Setting | None = None,
) -> None:
    text, via = url
    if (helper := _HELPER.match(text)) and helper[1] == "ext":
        words = [word.replace("% ", " ") for word in re.findall(r"(?:% |\S)+", helper[2])]  # `% ` is a literal space
        launch.program(scan, invocation, words, via)
    elif helper and ":" not in helper[2].partition("/")[0]:
        reach.unknown(scan)
    elif helper:
        connect(scan, invocation, config, Setting(helper[2], via), push=push)
    elif place := _ssh_place(text):
        _over_ssh(scan, invocation, config, place, via, push)
    elif "://" in text:
        with scan.directed(Access.WRITE if push else Access.READ):
            _over_url(scan, invocation, config, url, proxy)
    elif is_open(text.partition("/")[0]):
        scan.host(UNKNOWN, via=via)


def _ssh_place(text: str) -> _SshPlace | None:
    """`ssh://host/path`, `host:path`, or `[host:port]:path`."""
    if found := _SSH_URL.match(text):
        return _SshPlace(f"ssh://{found[1]}", found[2])
    if "://" in text or not (remote := remote_part(text)):
        return None
    host, path = remote
    return _SshPlace(f"ssh://{host[1:-1]}" if re.match(r"\[[^:]*:\d+\]", host) else host, path)


def _over_url(scan: Scan, invocation: Invocation, config: Config, url: Setting, proxy: Setting | None) -> None:
    reach.url(scan, invocation, *url)
    if url.value.startswith("http"):
        scoped = [found[-1] for prefix, found in config.subsections("http.", ".proxy") if url.value.startswith(prefix)]
        if proxy := proxy or next(reversed(scoped), None) or config.last("http.proxy"):
            has_port = re.search(r":\d+/?$", proxy.value) or proxy.value.startswith("https")
            reach.proxy(scan, *proxy, port=None if has_port else 1080)
        for pinned in config.all("http.curloptresolve"):
            _, port, addresses = [*pinned.value.split(":", 2), "", ""][:3]
            scan.host(addresses, port, via=pinned.via)
    elif command := invocation.env.first("GIT_PROXY_COMMAND") or config.get("core.gitproxy").partition(" for ")[0]:
        launch.program(scan, invocation, [command, url.value.split("/")[2].partition(":")[0], "9418"])


def _over_ssh(
    scan: Scan, invocation: Invocation, config: Config, place: _SshPlace, via: str | None, push: bool
) -> None:
    """The remote command tells the handler of ssh the path and the direction."""
    target, path = place
    env = invocation.env
    command = env.first("GIT_SSH_COMMAND") or config.get("core.sshcommand") or env.first("GIT_SSH")
    words = [target, f"git-{'receive' if push else 'upload'}-pack '{path}'"]
    if command and (found := re.fullmatch(r"ssh://(.*):(\d+)", target)):
        words[:1] = ["-p", found[2], found[1]]
    if not client.through(scan, invocation, command, words, via):
        client.through(scan, invocation, None, words, via)
