"""The file system inside: the same as outside, but for name resolution and what must be out of reach."""

import contextlib
import glob
import os
import re
import socket
import stat
from collections.abc import Iterable, Iterator

from netguard.confine import kernel
from netguard.confine.messages import Plan

_READ_ONLY, _NO_SUID, _NO_DEV, _NO_EXEC, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 2, 4, 8, 32, 4096, 16384, 1 << 19
_DETACH = 2
_SCRATCH = "/proc"  # exists everywhere, and is about to be mounted over anyway
_MAX_LINKS = 40


def system_files() -> dict[str, bytes]:
    """What replaces each system file. Call it outside, where the user's name can still be looked up."""
    files = {
        "/etc/resolv.conf": b"nameserver 127.0.0.1\n",
        # git and Java look up the machine's own name.
        "/etc/hosts": b"127.0.0.1 localhost %s\n::1 localhost ip6-localhost\n" % os.fsencode(socket.gethostname()),
        "/etc/nsswitch.conf": re.sub(rb"(?m)^\s*hosts:.*", b"hosts: files dns", _read("/etc/nsswitch.conf")),
    }
    files |= _own_account() | dict(_ssh_includes("/etc/ssh/ssh_config", set()))
    return {path: content for path, content in files.items() if os.path.isfile(path)}


def outside_sockets() -> set[str]:
    """Call it outside. A socket that a container was handed is not in the kernel's list, hence the walk."""
    listed = {os.fsdecode(path) for path in re.findall(rb"(?m)^(?:\S+ +){7}(/.*)$", _read("/proc/net/unix"))}
    for folder, folders, names in os.walk("/run"):
        listed.update(os.path.join(folder, name) for name in names)
        if folder.count("/") >= 4 or folder == "/run/media":
            folders.clear()
    return {os.path.realpath(path) for path in listed if _is_socket(path)}


def prepare(files: dict[str, bytes]) -> None:
    _mount(None, "/", _RECURSIVE | _SLAVE)
    _cover(files, 0o644)
    _mount("proc", "/proc", _NO_SUID | _NO_DEV | _NO_EXEC, "proc")


def protect(plan: Plan, sockets: Iterable[str]) -> None:
    """No mount can be undone from inside, not even in a further namespace: the kernel locks inherited ones."""
    # A mount keeps the state that its place had when it was made, so the order matters.
    for path in plan.writable:
        _pin(path)
    for path in plan.read_only:
        _mount(path, path, _BIND | _RECURSIVE)
        _seal(path)
    pinned = {step for path in (*plan.read_only, *plan.hidden) for step in _steps(path, _MAX_LINKS)}
    for step in sorted(filter(_can_be_moved, pinned)):
        _pin(step)
    hidden = set(map(os.path.realpath, plan.hidden))
    for folder in set(map(os.path.realpath, filter(os.path.isdir, plan.read_only))):
        _freeze(folder, hidden)
    _cover(dict.fromkeys([*filter(os.path.isfile, plan.hidden), *filter(_is_socket, sockets)], b""), 0)


def _freeze(folder: str, hidden: set[str]) -> None:
    """Show only what the folder holds now: a policy saved later, or the log after a rotation, would have no cover."""
    try:
        original = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return
    _mount("tmpfs", folder, _NO_SUID | _NO_DEV, "tmpfs")
    for entry in list(os.scandir(original)):
        source, path = f"/proc/self/fd/{original}/{entry.name}", os.path.join(folder, entry.name)
        with contextlib.suppress(FileNotFoundError):  # it has gone meanwhile
            if entry.is_symlink():
                os.symlink(os.readlink(source), path)
                continue
            (os.mkdir if entry.is_dir() else os.mknod)(path, 0)
            if path not in hidden:
                _mount(source, path, _BIND | _RECURSIVE, about=path)
    _seal(folder)
    os.close(original)


def _steps(path: str, links_left: int) -> Iterator[str]:
    """Every folder and link on the way to a path, by its real name."""
    parent, name = os.path.split(path.rstrip("/"))
    if not name or not links_left:
        return
    yield from _steps(parent, links_left)
    step = os.path.normpath(os.path.join(os.path.realpath(parent), name))
    yield step
    if os.path.islink(step):
        yield from _steps(os.path.join(os.path.dirname(step), os.readlink(step)), links_left - 1)


def _can_be_moved(path: str) -> bool:
    if os.statvfs(os.path.dirname(path)).f_flag & os.ST_RDONLY:
        return False
    parent, user = os.stat(os.path.dirname(path)), os.geteuid()
    if parent.st_uid == user:
        return True
    return os.access(os.path.dirname(path), os.W_OK) and (
        not parent.st_mode & stat.S_ISVTX or os.lstat(path).st_uid == user
    )


def _pin(path: str) -> None:
    """A mount point cannot be renamed, so `mv ~/.config ~/old` cannot make room for another policy."""
    fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        _mount(f"/proc/self/fd/{fd}", f"/proc/self/fd/{fd}", _BIND | _RECURSIVE, about=path)
    finally:
        os.close(fd)


def _seal(path: str) -> None:
    locked = os.statvfs(path).f_flag & (_NO_SUID | _NO_DEV | _NO_EXEC)  # a remount must repeat these
    _mount(None, path, _BIND | _REMOUNT | _READ_ONLY | locked)


def _cover(files: dict[str, bytes], mode: int) -> None:
    _mount("tmpfs", _SCRATCH, _NO_SUID | _NO_DEV, "tmpfs")
    for number, (path, content) in enumerate(files.items()):
        with open(source := f"{_SCRATCH}/{number}", "wb") as file:
            file.write(content)
        os.chmod(source, mode)
        _mount(source, path, _BIND)
        _seal(path)
    kernel.call("umount2", _SCRATCH.encode(), _DETACH)


def _mount(source: str | None, target: str, flags: int, kind: str = "", about: str = "") -> None:
    names = (source and os.fsencode(source)) or None, os.fsencode(target), kind.encode() or None
    kernel.call("mount", *names, flags, None, about=f"mount {about or target}")


def _own_account() -> dict[str, bytes]:
    """A directory service answers over a socket that is closed inside, and ssh stops if it finds no user."""
    import pwd

    accounts = _read("/etc/passwd")
    if re.search(rb"(?m)^[^:]*:[^:]*:%d:" % os.geteuid(), accounts):
        return {}
    with contextlib.suppress(KeyError):
        return {"/etc/passwd": os.fsencode(":".join(map(str, pwd.getpwuid(os.geteuid())))) + b"\n" + accounts}
    return {}


def _ssh_includes(path: str, seen: set[str]) -> Iterator[tuple[str, bytes]]:
    """Root's files seem to be nobody's inside, and ssh refuses an included file of another owner. A copy is ours."""
    for patterns in re.findall(rb"(?im)^[ \t]*include[ \t=]+(.*)", _read(path)):
        for pattern in os.fsdecode(patterns).replace('"', "").split():
            for included in sorted(set(glob.glob(os.path.join("/etc/ssh", pattern))) - seen):
                seen.add(included)
                yield included, _read(included)
                yield from _ssh_includes(included, seen)


def _is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
