"""The git subcommands that talk to a remote, or change one."""

import os
import re

from netguard.model import Access
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import git, gitconfig, submodules, transport
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN


def clone(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not arguments.operands:
        return UNKNOWN
    url = arguments.operands[0]
    given = arguments.all("-c", "--config")
    with scan.watch() as watch, scan.directed(Access.READ):
        transport.reach_url(scan, gitconfig.with_settings(invocation, given), url)
        for bundle in arguments.all("--bundle-uri"):
            reach.url(scan, invocation, bundle)
    suffix = ".git" if arguments.has("--bare", "--mirror") else ""
    folder = arguments.operands[1] if len(arguments.operands) > 1 else folder_name(url) + suffix
    inside = launch.in_folder(scan, invocation, folder).cwd
    _record_clone(scan, inside, url, arguments.last("-o", "--origin") or "origin", given)
    if watch.reached:
        scan.workspace.download_into(folder, invocation.cwd)
        return UNKNOWN
    if _is_repository(scan, url, invocation.cwd):
        git.note_folder(scan, inside)
    _run_service(scan, invocation, arguments)
    return UNKNOWN


def _is_repository(scan: Scan, url: str, cwd: str) -> bool:
    path = url.removeprefix("file://")
    marks = (f"{path}/.git/config", f"{path}/HEAD")
    return scan.workspace.is_folder(path, cwd) and any(scan.workspace.exists(mark, cwd) for mark in marks)


def _run_service(scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
    """For a local repository, the command that would serve it runs on this machine."""
    if command := arguments.last("--upload-pack", "--receive-pack", "--exec", "-u"):
        launch.shell(scan, invocation, command)


def _exchange(
    scan: Scan, invocation: Invocation, arguments: Arguments, config: Config, names: list[str], *, push: bool = False
) -> None:
    with scan.watch() as watch:
        for name in names:
            transport.reach_remote(scan, invocation, config, name, push=push)
    if not watch.reached:
        _run_service(scan, invocation, arguments)


def folder_name(url: str) -> str:
    return re.split("[/:]", url.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")


def _record_clone(scan: Scan, folder: str, url: str, remote: str, given: list[str]) -> None:
    scan.workspace.write(".git/HEAD", folder, "ref: refs/heads/main\n")
    entries = [(f"remote.{remote}.url", url), ("branch.main.remote", remote)]
    entries += [(gitconfig.normal_key(key), value) for key, value in inputs.pairs(given).items()]
    gitconfig.edit(scan, os.path.join(folder, ".git/config"), lambda _: entries)


def _groups(config: Config, names: list[str]) -> list[str]:
    return [
        member
        for name in names
        for member in " ".join(s.value for s in config.all(f"remotes.{name}")).split() or [name]
    ]


def _fetch(scan: Scan, invocation: Invocation, arguments: Arguments) -> Config:
    config = Config(scan, invocation)
    names = _groups(config, arguments.operands if arguments.has("--multiple", "-m") else arguments.operands[:1])
    if arguments.has("--all") or (not names and config.is_on("fetch.all")):
        names = [name for name in transport.remotes(config) if not config.is_on(f"remote.{name}.skipfetchall")]
    _exchange(scan, invocation, arguments, config, names or [""])
    asked = arguments.last("--recurse-submodules")
    if asked != "no" and (asked is not None or config.is_on("submodule.recurse")):
        submodules.reach_all(scan, invocation, config, recursive=True)
    return config


def fetch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _fetch(scan, invocation, arguments)
    return UNKNOWN


def pull(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    git.run_hooks(scan, invocation, _fetch(scan, invocation, arguments), "post-merge")
    return UNKNOWN


def push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = Config(scan, invocation)
    name = arguments.operands[0] if arguments.operands else arguments.last("--repo")
    _exchange(scan, invocation, arguments, config, [name or ""], push=True)
    if arguments.last("--recurse-submodules") in ("on-demand", "only"):
        submodules.reach_all(scan, invocation, config, recursive=True, push=True)
    if not arguments.has("--no-verify"):
        name = name or transport.default_remotes(config, push=True)[0]
        url = transport.remote_urls(scan, config, name, push=True)[0].value
        git.run_hooks(scan, invocation, config, "pre-push", [name, url])
    return UNKNOWN


def _reach(scan: Scan, invocation: Invocation, names: list[str], *, push: bool = False) -> str:
    config = Config(scan, invocation)
    for name in names:
        transport.reach_remote(scan, invocation, config, name, push=push)
    return DOWNLOADED


def ls_remote(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("--get-url"):
        return get_url(scan, invocation, arguments)
    _exchange(scan, invocation, arguments, Config(scan, invocation), arguments.operands[:1] or [""])
    return DOWNLOADED


def archive(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _reach(scan, invocation, arguments.all("--remote")) if arguments.has("--remote") else UNKNOWN


def request_pull(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _reach(scan, invocation, arguments.operands[1:2])


def subtree(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    action, *words = arguments.operands or [""]
    if action in ("add", "pull", "push") and len(words) > 1:
        return _reach(scan, invocation, words[:1], push=action == "push")
    return UNKNOWN


def query(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`git remote show` and `prune`."""
    return _reach(scan, invocation, arguments.operands)


def set_head(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _reach(scan, invocation, arguments.operands[:1]) if arguments.has("-a", "--auto") else UNKNOWN


def update(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = Config(scan, invocation)
    names = _groups(config, arguments.operands or (["default"] if config.all("remotes.default") else []))
    return _reach(scan, invocation, names or transport.remotes(config) or [""])


def add(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2:
        name, url = arguments.operands
        gitconfig.assign(scan, git.own_file(scan, invocation), f"remote.{name}.url", url, add=True)
        if arguments.has("-f", "--fetch"):
            _reach(scan, invocation, [name])
    return UNKNOWN


def set_url(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) > 1 and not arguments.has("--delete"):
        key = f"remote.{arguments.operands[0]}.{'pushurl' if arguments.has('--push') else 'url'}"
        keeps_others = arguments.has("--add") or len(arguments.operands) > 2
        gitconfig.assign(scan, git.own_file(scan, invocation), key, arguments.operands[1], add=keeps_others)
    return UNKNOWN


def rename(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2:
        old, new = arguments.operands

        def renamed(key: str, value: str) -> tuple[str, str]:
            if key.startswith(f"remote.{old}."):
                return f"remote.{new}.{key.rpartition('.')[2]}", value
            return key, new if value == old and key.endswith(("remote", ".pushdefault")) else value

        gitconfig.edit(scan, git.own_file(scan, invocation), lambda entries: [renamed(*entry) for entry in entries])
    return UNKNOWN


def remove(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    gone = tuple(f"remote.{name}." for name in arguments.operands)
    gitconfig.edit(
        scan, git.own_file(scan, invocation), lambda entries: [e for e in entries if not e[0].startswith(gone)]
    )
    return UNKNOWN


def get_url(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = Config(scan, invocation)
    name = (arguments.operands or transport.default_remotes(config))[0]
    urls = transport.remote_urls(scan, config, name, push=arguments.has("--push"))
    return git.printed("url", urls[0].value) if config.all(f"remote.{name}.url") and len(urls) == 1 else UNKNOWN


def list_remotes(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.options or arguments.operands or not invocation.captured:
        return UNKNOWN
    return "".join(f"{name}\n" for name in transport.remotes(Config(scan, invocation))) or UNKNOWN


def send_email(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = Config(scan, invocation)
    server = arguments.last("--smtp-server") or config.get("sendemail.smtpserver")
    is_tls = (arguments.last("--smtp-encryption") or config.get("sendemail.smtpencryption")) == "ssl"
    port = arguments.last("--smtp-server-port") or config.get("sendemail.smtpserverport") or (465 if is_tls else 25)
    if not server or server.startswith("/"):
        return reach.unknown(scan)
    with scan.directed(Access.WRITE):
        scan.host(server, port, scheme="smtp")
    return UNKNOWN


def svn(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    urls = [settings.Setting(word) for word in arguments.operands if "://" in word]
    urls = urls or [found[-1] for _, found in Config(scan, invocation).subsections("svn-remote.", ".url")]
    with scan.directed(Access.WRITE if "dcommit" in invocation.argv else Access.READ):
        for url in urls:
            reach.url(scan, invocation, *url)
    return UNKNOWN if urls else reach.unknown(scan)
