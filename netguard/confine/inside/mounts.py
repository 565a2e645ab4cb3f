"""The file system inside: the same as outside, but for name resolution and what must be out of reach."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator

from netguard.confine.inside import kernel
from netguard.confine.inside.system_files import is_socket
from netguard.confine.messages import Plan

_READ_ONLY, _NO_SUID, _NO_DEV, _NO_EXEC, _REMOUNT, _BIND, _RECURSIVE, _SLAVE = 1, 2, 4, 8, 32, 4096, 16384, 1 << 19
_DETACH = 2
_SCRATCH = "/proc"  # exists everywhere, and is about to be mounted over anyway
_MAX_LINKS = 40


def prepare(files: dict[str, bytes]) -> None:
    _mount(None, "/", _RECURSIVE | _SLAVE)
    _cover(files, 0o644)
    _mount("proc", "/proc", _NO_SUID | _NO_DEV | _NO_EXEC, "proc")


def protect(plan: Plan, sockets: Iterable[str]) -> None:
    """No mount can be undone from inside, not even in a further namespace: the kernel locks inherited ones."""
    # A mount keeps the state that its place had when it was made, so the order matters.
    for path in plan.writable:
        _bind_to_itself(path)
    for path in plan.read_only:
        _mount(path, path, _BIND | _RECURSIVE)
        _seal(path)
    for source, path in plan.overlays:
        _mount(source, path, _BIND)
        _seal(path)
    hidden = tuple(map(os.path.realpath, plan.hidden))
    for folder in set(map(os.path.realpath, plan.frozen)):
        _freeze(folder, hidden)
    _cover(dict.fromkeys([*filter(os.path.isfile, plan.hidden), *filter(is_socket, sockets)], b""), 0)
    _pin([*plan.read_only, *filter(os.path.lexists, plan.hidden)])


def protect_again(path: str, cover: str | None) -> None:
    """A file that is replaced from outside loses its mount. `cover` is a hidden file; with none, it stays readable."""
    with contextlib.suppress(OSError):  # it has gone again
        _mount(cover or path, path, _BIND)
        _seal(path)


def _pin(paths: Iterable[str]) -> None:
    """Keep every folder on the way to these paths in its place, so that `mv ~/.config ~/old` makes no room for others.

    A mount point cannot be renamed, but neither can a file be linked or moved across one, which pnpm and uv need.
    The kernel refuses the rename wherever in the namespace the mount is. So the command gets a copy of the tree that
    lies on top of this one, and the folders become mount points only in the tree beneath, where no path leads.
    """
    steps = sorted(filter(_can_be_moved, {step for path in paths for step in _steps(path, _MAX_LINKS)}))
    _mount("/", "/", _BIND | _RECURSIVE)
    for step in steps:  # this process's root is still the lower tree
        _bind_to_itself(step)
    os.chroot("/..")


def _freeze(folder: str, hidden: tuple[str, ...]) -> None:
    """Show only what the folder holds now: a policy saved later, or the log after a rotation, would have no cover.

    A hidden name also hides the names that begin with it, such as a rotated log's, and a draft's with a dot before it.
    """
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
            if not os.path.join(folder, entry.name.lstrip(".")).startswith(hidden) and path not in hidden:
                _mount(source, path, _BIND | _RECURSIVE, about=path)
    for path in hidden:  # so that none seems to be missing, which for a policy would mean audit mode
        if os.path.dirname(path) == folder and not os.path.lexists(path):
            os.mknod(path, 0)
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
    try:
        if os.statvfs(os.path.dirname(path)).f_flag & os.ST_RDONLY:
            return False
    except OSError:  # it lies in a hidden folder
        return False
    parent, user = os.stat(os.path.dirname(path)), os.geteuid()
    if parent.st_uid == user:
        return True
    return os.access(os.path.dirname(path), os.W_OK) and (
        not parent.st_mode & stat.S_ISVTX or os.lstat(path).st_uid == user
    )


def _bind_to_itself(path: str) -> None:
    """A link is not followed."""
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
