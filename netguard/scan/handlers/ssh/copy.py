"""Programs whose operands are local paths or `host:path`."""

import os
import re
from collections.abc import Sequence

from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh import client
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

_REMOTE = re.compile(r"((?:[^/:\[]*@)?(?:\[[^\]/]*\]|[^/:]+)):")
_WINDOWS_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_SHELL_ESCAPE = re.compile(r"^[ \t]*!(.+)", re.M)


def remote_part(word: str) -> tuple[str, str] | None:
    """`[user@]host` and the path, if a colon comes before any slash."""
    found = _REMOTE.match(word[:1024]) if ":" in word and not _WINDOWS_DRIVE.match(word) else None
    if not found and len(word) > 1024 and ":" in word.partition("/")[0]:
        return UNKNOWN, ""
    return (found[1], word[found.end() :]) if found else None


def _ssh_options(arguments: Arguments) -> list[tuple[str, str]]:
    renamed = {"-P": "-p", "-o": "-o", "-F": "-F", "-J": "-J"}
    return [(renamed[name], value) for name, value in arguments.options if name in renamed]


def _connect(scan: Scan, invocation: Invocation, arguments: Arguments, target: str) -> None:
    options = _ssh_options(arguments)
    reached = scan.reached
    if program := arguments.last("-S"):
        launch.program(scan, invocation, [program, *(word for option in options for word in option), target])
    if scan.reached == reached:
        client.connect(scan, invocation, target, options)


def _finish(scan: Scan, invocation: Invocation, operands: Sequence[str], *, needs_remote: bool) -> str:
    """Note what arrives from the network, and doubt an operand that may turn out to be `host:path`."""
    if len(operands) < 2:
        return DOWNLOADED if operands and remote_part(operands[0]) else UNKNOWN
    *sources, target = operands
    fetched = [found[1] for source in sources if (found := remote_part(source))]
    if remote_part(target):
        return DOWNLOADED
    doubtful = operands if needs_remote else [word for word in operands if not is_open(word[:1]) or len(word) == 1]
    if not fetched and any(is_open(word.partition("/")[0]) for word in doubtful):
        scan.host(UNKNOWN)
    is_folder = target.endswith("/") or scan.workspace.is_folder(target, invocation.cwd)
    for source in sources:
        remote = remote_part(source)
        name = os.path.basename(remote[1] if remote else source)
        path = os.path.join(target, name or "*") if is_folder else target
        if remote:
            scan.workspace.write(path, invocation.cwd, DOWNLOADED)
        else:
            scan.workspace.change(path, invocation.cwd)
    return DOWNLOADED if fetched else UNKNOWN


def scp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word in arguments.operands:
        if found := remote_part(word):
            _connect(scan, invocation, arguments, word if word.startswith("scp://") else found[0])
    return _finish(scan, invocation, arguments.operands, needs_remote=True)


def sftp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word in arguments.operands[:1]:
        found = None if word.startswith("sftp://") else remote_part(word)
        _connect(scan, invocation, arguments, found[0] if found else word)
    batch = arguments.last("-b") or "-"
    commands = invocation.stdin if batch == "-" else scan.workspace.read(batch, invocation.cwd) or ""
    for source in _SHELL_ESCAPE.findall(commands):
        launch.shell(scan, invocation, source)
    return DOWNLOADED


def rsync(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    command = arguments.last("-e", "--rsh")
    for word in arguments.operands:
        if not (found := remote_part(word)):
            continue
        host, path = found
        is_url = host.lower() == "rsync" and path.startswith("//")
        if (is_url or path.startswith(":")) and not command:
            scan.host(path[2:].partition("/")[0] if is_url else host, arguments.last("--port") or 873, scheme="rsync")
            reach.proxy(scan, invocation.env.get("RSYNC_PROXY"))
            continue
        host = re.sub(r":\d+$", "", path[2:].partition("/")[0]) if is_url else host
        if not client.through(scan, invocation, command or invocation.env.get("RSYNC_RSH"), [host]):
            client.connect(scan, invocation, host)
    return _finish(scan, invocation, arguments.operands, needs_remote=bool(command))


def sshfs(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    options = [("-o", part) for value in arguments.all("-o") for part in value.split(",") if "=" in part]
    options += [option for option in arguments.options if option[0] in ("-p", "-F")]
    for word in arguments.operands[:1]:
        found = remote_part(word)
        client.connect(scan, invocation, found[0] if found else word, options)
    return UNKNOWN


def ssh_urls(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """unison, and others whose remote operands are URLs."""
    for word in arguments.operands:
        if word.startswith("ssh://"):
            client.connect(scan, invocation, word)
        elif "://" in word:
            scan.url(word)
    return UNKNOWN


def borg(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    places = [word.partition("::")[0] for word in [*arguments.all("-r", "--repo"), *arguments.operands[1:2]]]
    command = arguments.last("--rsh") or invocation.env.get("BORG_RSH")
    for place in [*places, invocation.env.get("BORG_REPO") or ""]:
        if found := remote_part(place):
            client.through(scan, invocation, command, [place if place.startswith("ssh://") else found[0]])
            break
    return UNKNOWN


def restic(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    repository = arguments.last("-r", "--repo") or invocation.env.get("RESTIC_REPOSITORY") or ""
    backend, colon, place = repository.partition(":")
    if backend == "sftp":
        client.connect(scan, invocation, repository if place.startswith("//") else place.partition(":")[0])
    elif backend in ("rest", "s3"):
        reach.url(scan, invocation, place, scheme="https")
    elif (colon and backend != "local" and len(backend) > 1 and "/" not in backend) or is_open(repository[:1]):
        reach.unknown(scan)
    return UNKNOWN
