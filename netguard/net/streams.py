"""A socket that the dialler has connected, as httpcore reads and writes it."""

import math
import socket
import ssl
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import anyio.lowlevel
import httpcore

from netguard.net.dialler import time_left

T = TypeVar("T")

_SLACK = 0.005  # seconds; setting a timeout is a system call


class Stream(httpcore.NetworkStream):
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self.deadline = math.inf  # a timeout for each read would let a slow drip go on for ever

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            self._wait_at_most(timeout)
            return self._socket.recv(max_bytes)
        except OSError as error:
            raise (httpcore.ReadTimeout if isinstance(error, TimeoutError) else httpcore.ReadError)(error) from error

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        rest = memoryview(buffer)
        try:
            while rest:
                self._wait_at_most(timeout)
                rest = rest[self._socket.send(rest) :]
        except OSError as error:
            raise (httpcore.WriteTimeout if isinstance(error, TimeoutError) else httpcore.WriteError)(error) from error

    def close(self) -> None:
        self._socket.close()

    def _wait_at_most(self, timeout: float | None) -> None:
        seconds = timeout if self.deadline == math.inf else time_left(self.deadline)
        current = self._socket.gettimeout()
        if abs((seconds or 0) - (current or 0)) > _SLACK or (seconds is None) != (current is None):
            self._socket.settimeout(seconds)


class AsyncStream(httpcore.AsyncNetworkStream):
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        await anyio.lowlevel.checkpoint()  # a fast server must not keep other tasks waiting
        try:
            return await self._when_ready(self._socket.recv, max_bytes, anyio.wait_readable, timeout)
        except OSError as error:
            raise (httpcore.ReadTimeout if isinstance(error, TimeoutError) else httpcore.ReadError)(error) from error

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        rest = memoryview(buffer)
        try:
            while rest:
                rest = rest[await self._when_ready(self._socket.send, rest, anyio.wait_writable, timeout) :]
        except OSError as error:
            raise (httpcore.WriteTimeout if isinstance(error, TimeoutError) else httpcore.WriteError)(error) from error

    async def aclose(self) -> None:
        self._socket.close()

    async def _when_ready(self, operation: Callable[[Any], T], argument: object, wait: Any, timeout: float | None) -> T:
        while True:
            try:
                return operation(argument)
            except BlockingIOError:
                ready = wait
            except ssl.SSLWantReadError:
                ready = anyio.wait_readable
            except ssl.SSLWantWriteError:
                ready = anyio.wait_writable
            with anyio.fail_after(timeout):
                await ready(self._socket)
