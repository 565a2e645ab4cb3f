"""Mounting on behalf of a sandbox that the command builds, such as the bubblewrap of Codex and Claude Code.

Landlock forbids every mount, because a mount could move a file to where a rule grants more. Our rules name single
sockets, so no mount changes what they grant. A helper that is not under Landlock therefore makes the call instead.
It first takes the caller's namespaces, root and folder, so the kernel permits exactly what it would permit the caller
without Landlock. In particular, the mounts that protect netguard's files stay locked.
"""

import contextlib
import errno
import os
import re
from collections.abc import Sequence
from typing import NoReturn

from netguard.confine.inside import kernel

_SYS_ADMIN = 1 << 21
_LONGEST_TEXT = 4096
_NAMESPACES = ("mnt", "net", "ipc", "cgroup")
_NAMED_DESCRIPTOR = re.compile(rb"(?:self/fd/|\bfd=)(\d{1,7})")
# Linux has ignored this limit since 2.4. Children inherit it and none can raise it, so it can mark a process tree.
_RLIMIT_LOCKS, _MARK = 10, 0


def may_mount(thread: int) -> bool:
    """It is the administrator of a user namespace of its own, and under no Landlock rules but ours."""
    import resource

    is_administrator = int(_status(thread, "CapEff"), 16) & _SYS_ADMIN
    return bool(is_administrator) and resource.prlimit(thread, _RLIMIT_LOCKS)[1] != _MARK


def forbid_mounts(thread: int) -> None:
    """For a process that adds Landlock rules of its own, which a mount would get round."""
    import resource

    resource.prlimit(thread, _RLIMIT_LOCKS, (_MARK, _MARK))


def copy_descriptor(thread: int, fd: int) -> int:
    process = kernel.call("syscall", kernel.PIDFD_OPEN, int(_status(thread, "Tgid")), 0)
    try:
        return kernel.call("syscall", kernel.PIDFD_GETFD, process, fd, 0)
    finally:
        os.close(process)


class Mounting:
    """A copy of one call and of all that it refers to. `held` gets what must be closed. Raises OSError."""

    def __init__(self, thread: int, number: int, raw: Sequence[int], held: contextlib.ExitStack) -> None:
        self._thread, self._number, self._held = thread, number, held
        self._descriptors: dict[int, int] = {}  # the caller's number to our copy
        self._arguments = [self._copy(kind, value) for kind, value in zip(_signature(number), raw, strict=False)]
        self._root, self._folder = self._open("root", os.O_PATH), self._open("cwd", os.O_PATH)
        self._processes = self._open("ns/pid", os.O_RDONLY)
        others = [name for name in _NAMESPACES if not self._shares(f"ns/{name}")]
        # The user namespace comes last, as entering it gives up init's own rights.
        self._namespaces = [self._open(f"ns/{name}", os.O_RDONLY) for name in (*others, "user")]

    def start_helper(self) -> int:
        """Gives its process id. Its exit status is the call's error number."""
        with open("/proc/self/ns/pid") as ours:
            # A new /proc shows the processes of whoever mounts it, and /proc/self exists only for those.
            kernel.call("setns", self._processes, 0)
            try:
                return os.fork() or self._help()
            finally:
                kernel.call("setns", ours.fileno(), 0)

    def _help(self) -> NoReturn:
        """Nothing may be imported here, as the files are now those of the caller's choosing."""
        status = errno.EPERM
        try:
            highest = max(kernel.open_descriptors())
            for namespace in self._namespaces:
                kernel.call("setns", namespace, 0)
            os.fchdir(self._root)
            os.chroot(".")
            os.fchdir(self._folder)
            self._keep_only_the_callers_descriptors(highest)
            kernel.call("syscall", self._number, *self._arguments)
            status = 0
        except OSError as error:
            status = error.errno or status
        finally:
            os._exit(status)

    def _keep_only_the_callers_descriptors(self, highest: int) -> None:
        """Then /proc/self/fd/N means here what it means to the caller."""
        first_spare = max([*self._descriptors, *self._descriptors.values(), 0]) + 1
        for spare, copy in enumerate(self._descriptors.values(), first_spare):
            os.dup2(copy, spare)
        os.closerange(0, first_spare)
        for spare, number in enumerate(self._descriptors, first_spare):
            os.dup2(spare, number)
        os.closerange(first_spare, max(highest + 1, first_spare + len(self._descriptors)))

    def _copy(self, kind: str, value: int) -> int | bytes | None:
        if kind == "descriptor":
            self._copy_descriptor(value)
        if kind != "text":
            return value
        if not value:
            return None
        text = kernel.read_memory(self._thread, value, _LONGEST_TEXT).partition(b"\0")[0]
        for number in _NAMED_DESCRIPTOR.findall(text):
            self._copy_descriptor(int(number))
        return text

    def _copy_descriptor(self, number: int) -> None:
        with contextlib.suppress(OSError):  # AT_FDCWD, or one that is not open
            self._descriptors[number] = copy = copy_descriptor(self._thread, number)
            self._held.callback(os.close, copy)

    def _shares(self, name: str) -> bool:
        return os.readlink(f"/proc/{self._thread}/{name}") == os.readlink(f"/proc/self/{name}")

    def _open(self, name: str, flags: int) -> int:
        fd = os.open(f"/proc/{self._thread}/{name}", flags)
        self._held.callback(os.close, fd)
        return fd


def _signature(number: int) -> Sequence[str]:
    machine = kernel.machine()
    return {
        machine.mount: ("text", "text", "text", "flags", "text"),
        machine.umount2: ("text", "flags"),
        machine.pivot_root: ("text", "text"),
        kernel.MOVE_MOUNT: ("descriptor", "text", "descriptor", "text", "flags"),
    }[number]


def _status(thread: int, field: str) -> bytes:
    with open(f"/proc/{thread}/status", "rb") as file:
        return file.read().partition(b"\n%s:\t" % field.encode())[2].partition(b"\n")[0] or b"0"
