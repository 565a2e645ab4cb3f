"""Carrying bytes both ways. Nothing is read while earlier bytes wait, so a slow peer slows the other."""

import contextlib
import os
import socket
import sys

from netguard.net.proxy.loop import pause
from netguard.net.proxy.stream import CHUNK, Stream

if sys.platform == "linux":
    import fcntl

_BULK = 16_384  # after a read this large, bytes go through a pipe and are never copied to this process
_PIPE_BYTES = 1 << 20
_SPLICE_BYTES = 8 << 20  # a pipe counts buffers, and a socket's are larger than a page
_MAX_PIPES = 16  # once a user's pipes hold 64 MiB, Linux gives all that user's programs tiny ones

Pipe = tuple[int, int]


class Pipes:
    """A flow holds a pipe only while bytes are in it."""

    def __init__(self) -> None:
        self.free: list[Pipe] = []
        self._spare = _MAX_PIPES if sys.platform == "linux" else 0

    def limit_to(self, most: int) -> None:
        self._spare = min(self._spare, most)

    def take(self) -> Pipe | None:
        if self.free:
            return self.free.pop()
        if not self._spare:
            return None
        try:
            pipe = os.pipe()
        except OSError:
            return None
        self._spare -= 1
        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe[0], fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        return pipe

    def discard(self, pipe: Pipe) -> None:
        self._spare += 1
        for end in pipe:
            os.close(end)

    def close(self) -> None:
        while self.free:
            self.discard(self.free.pop())


class Relay:
    """Joins two streams. Each direction starts when its flow does. The caller closes the relay, then the streams."""

    __slots__ = ("_idle_seconds", "_task", "active", "down", "flowing", "pipes", "up", "was_reset")

    def __init__(self, client: Stream, server: Stream, pipes: Pipes, idle_seconds: float) -> None:
        self.pipes = pipes
        self.up, self.down = Flow(self, client, server), Flow(self, server, client)
        self.flowing = 2
        self.was_reset = False
        self.active = client.loop.now
        self._idle_seconds = idle_seconds
        self._task = client.loop.task

    async def first_bytes(self) -> bytes:
        """From the client, before its flow starts. The server may speak first, and for any length of time."""
        client = self.up.source
        while True:
            try:
                return await client.receive(self.active + self._idle_seconds)
            except TimeoutError:
                if client.loop.now >= self.active + self._idle_seconds:
                    raise

    async def finish(self) -> None:
        """Until both directions have ended, or nothing has moved for too long. Raises OSError at a reset."""
        loop = self.up.source.loop
        while self.flowing and loop.now < self.active + self._idle_seconds:
            try:
                await pause(self.active + self._idle_seconds)
            except TimeoutError:
                continue

    def close(self) -> None:
        for flow in (self.up, self.down):
            flow.source.reader = flow.sink.writer = None
            if flow.pipe:
                self.pipes.discard(flow.pipe)
            # A reset drops what is not yet sent, and a peer that was told of the end needs none.
            if (self.flowing or self.was_reset) and not flow.source.drained:
                flow.sink.reset_on_close()
            del flow.relay  # with no cycle left, memory is freed at once

    def flow_ended(self, both: bool = False) -> None:
        self.flowing = 0 if both else self.flowing - 1
        if not self.flowing and self._task is not self.up.source.loop.task:
            self._task.wake(ConnectionResetError() if both else None)


class Flow:
    """One direction."""

    __slots__ = ("_bulk", "_held", "_piped", "pipe", "relay", "sink", "source")

    def __init__(self, relay: Relay, source: Stream, sink: Stream) -> None:
        self.relay, self.source, self.sink = relay, source, sink
        self.pipe: Pipe | None = None
        self._piped = 0
        self._held = b""
        self._bulk = False

    def start(self, first: bytes = b"") -> None:
        self._held = first
        self._push()

    def _pull(self) -> None:
        source = self.source
        try:
            if not (count := self._bulk and self._fill_pipe()):
                self._held = source.sock.recv(CHUNK)
                count = len(self._held)
        except BlockingIOError:
            return
        except OSError:
            source.reader = None
            self.relay.was_reset = True
            self.relay.flow_ended(both=True)
            return
        if count:
            source.received += count
            self._bulk = count >= _BULK
            self._push()
        else:
            self._pass_end()

    def _fill_pipe(self) -> int:
        """0 leaves it to `recv`: there is no free pipe, or the stream is at its end or at TCP urgent data."""
        if not (pipe := self.relay.pipes.take()):
            return 0
        try:
            self._piped = os.splice(self.source.fd, pipe[1], _SPLICE_BYTES, flags=os.SPLICE_F_NONBLOCK)
        except BlockingIOError:
            pass
        finally:
            if self._piped:
                self.pipe = pipe
            else:
                self.relay.pipes.free.append(pipe)
        return self._piped

    def _push(self) -> None:
        sink = self.sink
        self.relay.active = sink.loop.now
        count = 0
        try:
            if self.pipe:
                count = os.splice(self.pipe[0], sink.fd, self._piped, flags=os.SPLICE_F_NONBLOCK)
                self._piped -= count
                if not self._piped:
                    self.relay.pipes.free.append(self.pipe)
                    self.pipe = None
            elif self._held:
                count = sink.sock.send(self._held)
                self._held = self._held[count:]
        except BlockingIOError:
            pass
        except OSError as error:
            # The other direction goes on: what this peer sent before it left may still be unread.
            self.source.reader = sink.writer = None
            self.relay.was_reset |= not isinstance(error, BrokenPipeError)
            self.relay.flow_ended()
            return
        sink.sent += count
        if self.pipe or self._held:
            self.source.reader = None
            sink.on_writable(self._push)
        elif not self.source.reader:
            sink.writer = None
            self.source.on_readable(self._pull)

    def _pass_end(self) -> None:
        self.source.reader = None
        self.source.drained = True
        if self.relay.flowing > 1:
            self.source.update()  # or its end would wake the loop once more
            try:  # noqa: SIM105 (`suppress` costs a microsecond a tunnel)
                self.sink.sock.shutdown(socket.SHUT_WR)
            except OSError:
                pass
        self.relay.flow_ended()
