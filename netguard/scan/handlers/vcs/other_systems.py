"""Version control systems other than git."""

import os
import re

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh import client
from netguard.scan.handlers.vcs import remotes, transport
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

_SSH_SCHEME = re.compile(r"(?:\w+\+)?(?:ssh|sftp)(?=://)")
_CVS_ROOT = re.compile(r"(?::(\w++)[^:]*:)?(?:[^@/]*@)?([^:/]++):?(\d*)/")


def reach_url(scan: Scan, invocation: Invocation, url: str, via: str | None = None, ssh: str | None = None) -> None:
    if found := _SSH_SCHEME.match(url):
        client.through(scan, invocation, ssh, ["ssh" + url[found.end() :]], via)
    else:
        reach.url(scan, invocation, url, via)


def _reach_all(scan: Scan, invocation: Invocation, words: list[str], ssh: str | None = None) -> bool:
    urls = [word for word in words if "://" in word]
    for url in urls:
        reach_url(scan, invocation, url, ssh=ssh)
    return bool(urls)


def urls(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A subcommand that uses the URLs it is given, or else one that the working copy remembers."""
    words = arguments.operands + arguments.all("-u", "--manifest-url")
    return DOWNLOADED if _reach_all(scan, invocation, words, invocation.env.get("SVN_SSH")) else reach.unknown(scan)


def only_urls(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A subcommand that stays local when it is given paths."""
    if arguments.has("-u", "--show-updates"):
        return reach.unknown(scan)
    return DOWNLOADED if _reach_all(scan, invocation, arguments.operands, invocation.env.get("SVN_SSH")) else UNKNOWN


def source(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A subcommand whose first operand is usually a URL, and may be a path."""
    if arguments.operands and is_open(arguments.operands[0].partition("/")[0]):
        scan.host(UNKNOWN)
    return only_urls(scan, invocation, arguments)


def hg_clone(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if _reach_all(scan, invocation, arguments.operands, arguments.last("-e", "--ssh")):
        folder = (arguments.operands[1:] or [remotes.folder_name(arguments.operands[0])])[0]
        scan.workspace.download_into(folder, invocation.cwd)
        scan.workspace.write(f"{folder}/.hg/hgrc", invocation.cwd, f"[paths]\ndefault = {arguments.operands[0]}\n")
    elif arguments.operands and is_open(arguments.operands[0][:1]):
        scan.host(UNKNOWN)
    return UNKNOWN


def _hg(scan: Scan, invocation: Invocation, arguments: Arguments, suffixes: tuple[str, ...]) -> str:
    invocation = launch.in_folder(scan, invocation, arguments.last("--cwd"), arguments.last("-R", "--repository"))
    known: dict[str, settings.Setting] = {}
    for file in ("~/.hgrc", settings.nearest(scan, invocation.cwd, ".hg/hgrc") or ".hg/hgrc"):
        paths = settings.table(settings.load(scan, file, invocation.cwd, formats.as_ini), "paths")
        known |= {name: settings.setting(scan, url, file) for name, url in paths.items()}
    known |= {key[6:]: settings.Setting(url) for key, url in inputs.pairs(arguments.all("--config")).items()}
    for name in arguments.operands or ["default"]:
        found = next((known[name + end] for end in suffixes if name + end in known), None)
        if found or name != "default":
            url, via = found or (name, None)
            reach_url(scan, invocation, url, via, arguments.last("-e", "--ssh"))
        else:
            reach.unknown(scan)
    return DOWNLOADED


def hg_pull(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _hg(scan, invocation, arguments, ("",))


def hg_push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _hg(scan, invocation, arguments, (":pushurl", "-push", ""))


def cvs(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    root = arguments.last("-d") or settings.text(scan, "CVS/Root", invocation.cwd) or invocation.env.get("CVSROOT")
    if not root or is_open(root[:1]):
        return reach.unknown(scan)
    if (found := _CVS_ROOT.match(root)) and found[1] in ("pserver", "gserver"):
        scan.host(found[2], found[3] or 2401)
    elif found and found[1] not in ("local", "fork"):
        client.connect(scan, invocation, found[2])
    return DOWNLOADED


def perforce(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not (address := arguments.last("-p") or invocation.env.get("P4PORT")):
        return reach.unknown(scan)
    address = re.sub(r"^(?:ssl|tcp)\d*:", "", address)
    scan.host(f"localhost:{address}" if address.isdigit() else address, 1666)
    return DOWNLOADED


def jj_sync(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if store := settings.nearest(scan, invocation.cwd, ".jj/repo/store/git"):
        invocation = launch.with_variables(invocation, {"GIT_DIR": store})
    config = Config(scan, invocation)
    for name in (
        transport.remotes(config) if arguments.has("--all-remotes") else arguments.all("--remote") or ["origin"]
    ):
        transport.reach_remote(scan, invocation, config, name, push="push" in invocation.argv)
    return UNKNOWN


def pre_commit(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It clones the repositories of its hooks, unless it has them already."""
    is_cached = scan.workspace.exists("~/.cache/pre-commit/db.db", invocation.cwd)
    if "autoupdate" in invocation.argv or not is_cached:
        path = arguments.last("-c", "--config") or settings.nearest(scan, invocation.cwd, ".pre-commit-config.yaml")
        config = settings.load(scan, path, invocation.cwd, formats.as_yaml) if path else {}
        for entry in settings.items(config, "repos"):
            transport.reach_url(scan, invocation, settings.string(entry, "repo"), os.path.basename(path or ""))
    return UNKNOWN


def beads(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The issue tracker keeps its data at a remote of its own, or else at git's."""
    folder = settings.nearest(scan, invocation.cwd, ".beads")
    if not folder or arguments.has("--remote"):
        return reach.unknown(scan)
    config = settings.load(scan, "config.yaml", folder, formats.as_yaml)
    urls = [*settings.strings(config, "sync.remote"), *settings.strings(config, "sync", "remote")]
    for path in settings.matching(scan, "*/*/.dolt/repo_state.json", folder):
        remotes = settings.items(settings.load(scan, path, folder, formats.as_json), "remotes")
        urls += [settings.string(remote, "url") for remote in remotes]
    for url in urls:
        transport.reach_url(scan, invocation, url.removeprefix("git+"))
    if not urls:
        launch.program(scan, invocation, ["git", "fetch" if "pull" in invocation.argv else "push"])
    return UNKNOWN


def mkdocs_deploy(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It pushes the site with git. Its settings are only searched, as they often hold Python's tags."""
    config = settings.text(scan, arguments.last("-f", "--config-file") or "mkdocs.yml", invocation.cwd)
    saved = re.findall(r"""(?m)^remote_name:[ \t]*["']?([^\s"']+)""", config)
    remote = arguments.last("-r", "--remote-name") or [*saved, "origin"][0]
    with scan.watch() as watch:
        if "INHERIT:" not in config:
            launch.program(scan, invocation, ["git", "push", remote])
    return UNKNOWN if watch.reached else reach.unknown(scan)
