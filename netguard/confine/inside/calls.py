"""The command's system calls that the init process sees before the kernel does (see seccomp_unotify(2)).

    connect    to a Unix socket: one that leads outside is refused here, so that the supervisor can name it
    listen     tells the command's own Unix sockets from others, and a TCP port that could be published
    mount      and its relatives, which Landlock forbids: see `mount_helper`

The look at `connect` is no boundary, as the caller can change the address afterwards. Landlock and the covers are.
"""

import contextlib
import ctypes
import errno
import os
import socket
import stat
import struct
from collections.abc import Collection
from typing import NamedTuple

from netguard.confine import messages
from netguard.confine.inside import kernel, mount_helper
from netguard.confine.messages import Plan

_RECEIVE, _SEND, _IS_WAITING = 0xC0502100, 0xC0182101, 0x40082102
_CALL = struct.Struct("=QIIiIQ6Q")
_CONTINUE = 1
_BOUND_FILE = 0x89E0  # SIOCUNIXFILE
_LONGEST_ADDRESS = 110
# The C library tries these for every user or host name, and does without them.
_NAME_SERVICES = ("/run/nscd/", "/run/nslcd/", "/run/systemd/userdb/", "/run/systemd/resolve/", "/var/lib/sss/")


class Call(NamedTuple):
    identifier: int
    thread: int
    number: int
    arguments: tuple[int, ...]


class Calls:
    """`covered` holds the real paths of the outside sockets that mounts hide."""

    def __init__(self, listener: int, events: socket.socket, plan: Plan, covered: Collection[str]) -> None:
        self.listener = listener
        self._events, self._covered, self._reports_listening = events, covered, plan.reports_listening
        self._reachable = {_identity(os.stat(path)) for path in plan.open_sockets}
        self._knows_own_sockets = True
        self._helpers: dict[int, int] = {}  # a process id to the call that it makes

    def serve_one(self) -> None:
        buffer = ctypes.create_string_buffer(_CALL.size)
        try:
            kernel.call("ioctl", self.listener, _RECEIVE, buffer)
        except OSError:  # the caller was interrupted
            return
        identifier, thread, _, number, _, _, *arguments = _CALL.unpack(buffer.raw)
        call = Call(identifier, thread, number, tuple(arguments))
        try:
            is_answered = self._handle(call)
        except OSError:  # the caller has gone, or its arguments are wrong, which the kernel will say
            is_answered = False
        if not is_answered:
            self.let_pass(identifier)

    def let_pass(self, identifier: int) -> None:
        self._answer(identifier, 0, _CONTINUE)

    def refuse(self, identifier: int) -> None:
        self._answer(identifier, errno.EACCES)

    def child_ended(self, pid: int, status: int) -> None:
        if pid in self._helpers:
            self._answer(self._helpers.pop(pid), os.WEXITSTATUS(status) if os.WIFEXITED(status) else errno.EINTR)

    def _handle(self, call: Call) -> bool:
        machine = kernel.machine()
        if call.number == machine.connect:
            return self._connect(call)
        if call.number == machine.listen:
            return self._listen(call)
        if call.number == kernel.LANDLOCK_RESTRICT_SELF:
            return self._restrict(call)
        return self._mount(call)

    def _mount(self, call: Call) -> bool:
        if not mount_helper.may_mount(call.thread):
            return False
        with contextlib.ExitStack() as held:
            mounting = mount_helper.Mounting(call.thread, call.number, call.arguments, held)
            # Had the caller gone, all this could be another process's.
            kernel.call("ioctl", self.listener, _IS_WAITING, struct.pack("=Q", call.identifier))
            self._helpers[mounting.start_helper()] = call.identifier
        return True

    def _connect(self, call: Call) -> bool:
        address = kernel.read_memory(call.thread, call.arguments[1], min(call.arguments[2], _LONGEST_ADDRESS))
        name = os.fsdecode(address[2:].partition(b"\0")[0])
        if address[:2] != struct.pack("=H", socket.AF_UNIX) or not name:
            return False
        seen_by_caller = f"/proc/{call.thread}/{'root' if name.startswith('/') else 'cwd'}/{name}"
        path = os.path.realpath(seen_by_caller)
        if path not in self._covered and not self._leads_outside(seen_by_caller):
            return False
        if not path.startswith(_NAME_SERVICES):  # the supervisor answers, while it can still see who called
            messages.send(self._events, "socket", (call.identifier, call.thread, path))
        else:
            self.refuse(call.identifier)
        return True

    def _leads_outside(self, path: str) -> bool:
        status = os.stat(path)
        if not stat.S_ISSOCK(status.st_mode) or _identity(status) in self._reachable or not self._knows_own_sockets:
            return False
        # A datagram socket cannot connect to a server, but its error tells a live server from a file left behind.
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
            file = os.open(path, os.O_PATH)
            try:
                return probe.connect_ex(f"/proc/self/fd/{file}") == errno.EPROTOTYPE
            finally:
                os.close(file)

    def _listen(self, call: Call) -> bool:
        try:
            fd = mount_helper.copy_descriptor(call.thread, call.arguments[0])
        except OSError as error:
            self._knows_own_sockets &= error.errno in (errno.EBADF, errno.ESRCH, errno.ENOENT)
            raise
        try:
            copy = socket.socket(fileno=fd)
        except OSError:
            os.close(fd)
            raise
        with copy:
            if copy.family == socket.AF_UNIX:
                file = kernel.call("ioctl", fd, _BOUND_FILE, 0)
                self._reachable.add(_identity(os.fstat(file)))
                os.close(file)
            elif self._reports_listening:
                copy.listen()  # so that the supervisor finds it. The caller's own call then sets the backlog.
                messages.send(self._events, "listening", (call.identifier,))
                return True
        return False

    def _restrict(self, call: Call) -> bool:
        try:
            mount_helper.forbid_mounts(call.thread)
        except OSError:
            self.refuse(call.identifier)
            return True
        return False

    def _answer(self, identifier: int, error: int, flags: int = 0) -> None:
        with contextlib.suppress(OSError):  # the caller has gone
            kernel.call("ioctl", self.listener, _SEND, struct.pack("=QqiI", identifier, 0, -error, flags))


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
