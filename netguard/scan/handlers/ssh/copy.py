"""Programs whose operands are local paths or `host:path`."""

import os
import re
from collections.abc import Iterator, Sequence

from netguard.model import Access
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh import client
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import files, launch, reach, settings
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, is_open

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
    with scan.watch() as watch:
        if program := arguments.last("-S"):
            launch.program(scan, invocation, [program, *(word for option in options for word in option), target])
    if not watch.reached:
        client.connect(scan, invocation, target, options)


def _with_directions(operands: Sequence[str]) -> Iterator[tuple[str, Access]]:
    """The last of several operands is written to, and the others are read."""
    for position, word in enumerate(operands, 1):
        yield word, Access.WRITE if position == len(operands) > 1 else Access.READ


def _finish(scan: Scan, invocation: Invocation, operands: Sequence[str], *, needs_remote: bool) -> str:
    """Note what arrives, and doubt an operand that may turn out to be `host:path`."""
    is_remote = any(map(remote_part, operands))
    if len(operands) > 1 and not remote_part(operands[-1]):
        if not is_remote:
            _doubt(scan, operands, needs_remote=needs_remote)
        _note_arrivals(scan, invocation, operands[:-1], operands[-1])
    return DOWNLOADED if is_remote else UNKNOWN


def _doubt(scan: Scan, operands: Sequence[str], *, needs_remote: bool) -> None:
    """rsync copies locally all day, so there `$DIR/name` is taken for a path."""
    doubtful = operands if needs_remote else [word for word in operands if not is_open(word[:1]) or len(word) == 1]
    if any(is_open(word.partition("/")[0]) for word in doubtful):
        scan.host(UNKNOWN)


def _note_arrivals(scan: Scan, invocation: Invocation, sources: Sequence[str], target: str) -> None:
    is_folder = target.endswith("/") or scan.workspace.is_folder(target, invocation.cwd)
    for source in sources:
        remote = remote_part(source)
        name = os.path.basename(remote[1] if remote else source)
        path = os.path.join(target, name or "*") if is_folder else target
        if remote:
            scan.workspace.write(path, invocation.cwd, DOWNLOADED)
        else:
            files.note_copied(scan, invocation, source, os.path.join(target, name) if is_folder else target)


def _without_strays(scan: Scan, invocation: Invocation, arguments: Arguments) -> list[str]:
    """Beside a sure server, `word:text` is likely a login that a slip of the quotes has cut loose from its option."""
    remotes = {word: found[0] for word in arguments.operands if (found := remote_part(word)) and "://" not in word}
    bare = [word for word, host in remotes.items() if "@" not in host and not endpoints.is_surely_a_place(host)]
    if len(bare) == len(remotes):
        return arguments.operands
    options = _ssh_options(arguments) if invocation.argv[0].endswith("scp") else []
    strays = {word for word in bare if not client.is_alias(scan, invocation, remotes[word], options)}
    return [f"{OPAQUE}:" if word in strays else word for word in arguments.operands]


def scp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word, access in _with_directions(_without_strays(scan, invocation, arguments)):
        if found := remote_part(word):
            with scan.directed(access):
                _connect(scan, invocation, arguments, word if word.startswith("scp://") else found[0])
    return _finish(scan, invocation, arguments.operands, needs_remote=True)


def sftp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word in arguments.operands[:1]:
        found = None if word.startswith("sftp://") else remote_part(word)
        _connect(scan, invocation, arguments, found[0] if found else word)
    batch = arguments.last("-b") or "-"
    commands = invocation.stdin if batch == "-" else settings.text(scan, batch, invocation.cwd)
    for source in _SHELL_ESCAPE.findall(commands):
        launch.shell(scan, invocation, source)
    return DOWNLOADED


def rsync(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    changes_source = arguments.has("--remove-source-files", "--rsync-path", "-M", "--remote-option")
    for word, access in _with_directions(_without_strays(scan, invocation, arguments)):
        if found := remote_part(word):
            _reach_rsync(scan, invocation, arguments, *found, Access.WRITE if changes_source else access)
    if len(arguments.operands) > 1 and any(name.startswith("--del") for name, _ in arguments.options):
        *sources, target = arguments.operands
        for source in sources:
            scan.workspace.remove(os.path.join(target, os.path.basename(source)), invocation.cwd)
    return _finish(scan, invocation, arguments.operands, needs_remote=arguments.has("-e", "--rsh"))


def _reach_rsync(
    scan: Scan, invocation: Invocation, arguments: Arguments, host: str, path: str, access: Access
) -> None:
    """`rsync://host/module` and `host::module` name a daemon, unless a remote shell is given."""
    command = arguments.last("-e", "--rsh")
    is_url = host.lower() == "rsync" and path.startswith("//")
    if is_url:
        host = path[2:].partition("/")[0]
    with scan.directed(access):
        if (is_url or path.startswith(":")) and not command:
            scan.host(host, arguments.last("--port") or 873, scheme="rsync")
            reach.proxy(scan, invocation.env.get("RSYNC_PROXY"))
            return
        host = re.sub(r":\d+$", "", host) if is_url else host
        words = [host, "rsync --server --sender" if access is Access.READ else "rsync --server"]
        if not client.through(scan, invocation, command or invocation.env.get("RSYNC_RSH"), words):
            client.connect(scan, invocation, host)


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
