"""A socket that the dialler has connected, as httpcore reads and writes it.

Both kinds try first and wait only if they must: between threads, each system call costs a turn at the GIL.
"""

import math
import select
import socket
import ssl
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import anyio.lowlevel
import httpcore

from netguard.net.dialler import time_left

T = TypeVar("T")

_NOT_YET = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
_LONGEST_POLL = 2_000_000  # seconds; poll takes a 32-bit count of milliseconds


class Stream(httpcore.NetworkStream):
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection
        self.deadline: float | None = None  # a timeout for each read would let a slow drip go on for ever

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._when_ready(self._socket.recv, max_bytes, False, timeout)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        rest = memoryview(buffer)
        while rest:
            rest = rest[self._when_ready(self._socket.send, rest, True, timeout) :]

    def close(self) -> None:
        self._socket.close()

    def _when_ready(self, operation: Callable[[Any], T], argument: object, writes: bool, timeout: float | None) -> T:
        try:
            while True:
                seconds = timeout if self.deadline is None else time_left(self.deadline)
                try:
                    return operation(argument)
                except _NOT_YET as signal:
                    if not is_ready(self._socket, _must_write(signal, writes), seconds):
                        raise TimeoutError("timed out") from None
        except OSError as error:
            raise _as_httpcore_error(error, writes) from error


class AsyncStream(httpcore.AsyncNetworkStream):
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        await anyio.lowlevel.checkpoint()  # a fast server must not keep other tasks waiting
        return await self._when_ready(self._socket.recv, max_bytes, False, timeout)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        rest = memoryview(buffer)
        while rest:
            rest = rest[await self._when_ready(self._socket.send, rest, True, timeout) :]

    async def aclose(self) -> None:
        self._socket.close()

    async def _when_ready(
        self, operation: Callable[[Any], T], argument: object, writes: bool, timeout: float | None
    ) -> T:
        try:
            while True:
                try:
                    return operation(argument)
                except _NOT_YET as signal:
                    wait = anyio.wait_writable if _must_write(signal, writes) else anyio.wait_readable
                with anyio.fail_after(timeout):
                    await wait(self._socket)
        except OSError as error:
            raise _as_httpcore_error(error, writes) from error


def is_ready(connection: socket.socket, to_write: bool, seconds: float | None) -> bool:
    if not hasattr(select, "poll"):  # Windows; elsewhere `select` fails on a descriptor above 1023
        return any(select.select([] if to_write else [connection], [connection] if to_write else [], [], seconds))
    poll = select.poll()
    poll.register(connection, select.POLLOUT if to_write else select.POLLIN)
    return bool(poll.poll(None if seconds is None else math.ceil(min(seconds, _LONGEST_POLL) * 1000)))


def _must_write(signal: OSError, writes: bool) -> bool:
    """TLS may need to write in order to read, and the reverse."""
    return writes if isinstance(signal, BlockingIOError) else isinstance(signal, ssl.SSLWantWriteError)


def _as_httpcore_error(error: OSError, writes: bool) -> Exception:
    if isinstance(error, TimeoutError):
        return (httpcore.WriteTimeout if writes else httpcore.ReadTimeout)(error)
    return (httpcore.WriteError if writes else httpcore.ReadError)(error)
