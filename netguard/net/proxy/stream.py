"""A connected socket, as a task uses it. Deadlines are times on the loop's clock."""

import contextlib
import os
import socket
import struct
import sys
from collections.abc import Callable
from typing import ClassVar, TypeVar

from netguard.net.proxy.loop import Watch, pause
from netguard.net.proxy.reading import Incomplete

T = TypeVar("T")

CHUNK = 65_536
CAN_TELL_WHAT_ARRIVED = sys.platform == "linux"

_LINGER_SECONDS = 2.0
_PROBE_SECONDS = 30
_PROBE_AFTER = getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", 0)  # the second is macOS's
_NO_LINGER = struct.pack("hh" if os.name == "nt" else "ii", 1, 0)


class Stream(Watch, eq=False, gc=False):
    peer: tuple[str, int] = ("", 0)  # its address and port, if it came to us
    sent: int = 0
    received: int = 0
    drained: bool = False  # the peer has finished, and all that it sent was passed on
    _is_kept_alive: bool = False
    has_said_goodbye: ClassVar[bool] = True  # only TLS can tell an end from a cut

    @property
    def wire(self) -> "Stream":
        """What lies under a TlsStream; here there is nothing above it."""
        return self

    def receive_now(self) -> bytes:
        """What has arrived already, if anything."""
        try:
            data = self.sock.recv(CHUNK)
        except BlockingIOError:
            return b""
        self.received += len(data)
        return data

    def is_connected(self) -> bool:
        """A server on this machine has answered as soon as it is dialled."""
        try:
            self.sock.getpeername()
        except OSError:
            return False
        return True

    async def connected(self, deadline: float) -> None:
        await self._writable(deadline)
        if code := self.sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))

    async def receive(self, deadline: float, most: int = CHUNK) -> bytes:
        """Empty at the end of the stream. Always waits its turn, so that a fast peer starves no other."""
        while True:
            self.on_readable(self.loop.task.wake)
            try:
                await pause(deadline)
                data = self.sock.recv(most)
            except BlockingIOError:
                continue
            finally:
                self.reader = None
            self.received += len(data)
            return data

    async def read(self, reader: Callable[[bytes], T], data: bytes, deadline: float) -> tuple[T, bytes]:
        """Add to `data` until the reader has enough. Gives its result, and all the bytes."""
        while True:
            try:
                return reader(data), data
            except Incomplete:
                pass
            if not (more := await self.receive(deadline)):
                raise ConnectionError("the peer closed the connection")
            data += more

    async def send(self, data: bytes, deadline: float) -> None:
        while data:
            try:
                count = self.sock.send(data)
            except BlockingIOError:
                await self._writable(deadline)
            else:
                self.sent += count
                data = data[count:]

    async def send_last(self, data: bytes) -> None:
        """Closing with bytes unread would reset the connection, and the peer could lose these."""
        deadline = self.loop.now + _LINGER_SECONDS
        await self.send(data, deadline)
        self.sock.shutdown(socket.SHUT_WR)
        while await self.receive(deadline):
            pass

    async def finish_sending(self, _deadline: float) -> None:
        self.sock.shutdown(socket.SHUT_WR)

    def is_quiet(self) -> bool:
        """Still open, with nothing to read."""
        try:
            self.sock.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def acknowledged(self) -> int:
        """How many of the bytes sent have surely reached the peer. See `CAN_TELL_WHAT_ARRIVED`."""
        import fcntl
        import termios

        waiting = fcntl.ioctl(self.sock.fileno(), termios.TIOCOUTQ, bytes(4))  # SIOCOUTQ in tcp(7)
        return self.sent - int.from_bytes(waiting, sys.byteorder)

    def keep_alive(self) -> None:
        """A client's own TCP probes end at netguard, and a NAT gateway forgets a silent connection within minutes."""
        if self._is_kept_alive:
            return
        self._is_kept_alive = True
        with contextlib.suppress(OSError):
            self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            self.sock.setsockopt(socket.IPPROTO_TCP, _PROBE_AFTER, _PROBE_SECONDS)

    def reset_on_close(self) -> None:
        """So that the peer cannot take a cut stream for a whole one."""
        with contextlib.suppress(OSError):
            self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)

    async def _writable(self, deadline: float) -> None:
        self.on_writable(self.loop.task.wake)
        try:
            await pause(deadline)
        finally:
            self.writer = None


class Interruption:
    """Within a `with` block, the running task's wait ends with TimeoutError once the other stream speaks or closes."""

    __slots__ = ("_other",)

    def __init__(self, other: Stream | None) -> None:
        self._other = other

    def __enter__(self) -> None:
        if other := self._other:
            task = other.loop.task
            other.on_readable(lambda: task.wake(TimeoutError()))

    def __exit__(self, *_: object) -> None:
        if self._other:
            self._other.reader = None
