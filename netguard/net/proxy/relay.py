"""Carrying bytes both ways. Nothing is read while earlier bytes wait, so a slow peer slows the other."""

import contextlib
import os
import socket
import sys
from collections.abc import Callable

from msgspec import Struct

from netguard.net.proxy.loop import Callback, Task, pause
from netguard.net.proxy.stream import CHUNK, Stream

if sys.platform == "linux":
    import fcntl

_BULK = 16_384  # after a read this large, bytes go through a pipe and are never copied to this process
_PIPE_BYTES = 1 << 20
_SPLICE_BYTES = 8 << 20  # a pipe counts buffers, and a socket's are larger than a page
_MAX_PIPES = 16  # once a user's pipes hold 64 MiB, Linux gives all that user's programs tiny ones

Pipe = tuple[int, int]
Screen = Callable[[bytes], bool]


class Pipes:
    """A pipe is lent only while bytes are in it."""

    def __init__(self) -> None:
        self.lent: dict[Stream, Pipe] = {}  # by the stream that its bytes are for
        self._free: list[Pipe] = []
        self._spare = _MAX_PIPES if sys.platform == "linux" else 0

    def limit_to(self, most: int) -> None:
        self._spare = min(self._spare, most)

    def lend(self, sink: Stream) -> Pipe | None:
        if pipe := self._free.pop() if self._free else self._make():
            self.lent[sink] = pipe
        return pipe

    def take_back(self, sink: Stream) -> None:
        """It is empty."""
        if pipe := self.lent.pop(sink, None):
            self._free.append(pipe)

    def discard(self, sink: Stream) -> None:
        """It may still hold bytes, which no other stream must get."""
        if pipe := self.lent.pop(sink, None):
            self._spare += 1
            _close(pipe)

    def close(self) -> None:
        while self._free:
            _close(self._free.pop())

    def _make(self) -> Pipe | None:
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


def _close(pipe: Pipe) -> None:
    for end in pipe:
        os.close(end)


class Relay(Struct, eq=False, gc=False):
    """Joins two streams. Each direction starts when its flow does. The caller closes the relay, then the streams."""

    client: Stream
    server: Stream
    pipes: Pipes
    idle_seconds: float
    task: Task  # that waits for it to finish
    active: float  # when bytes last moved
    flowing: int = 2
    was_reset: bool = False
    screened_out: bytes = b""

    def start(self, source: Stream, sink: Stream, first: bytes = b"", screen: Screen | None = None) -> None:
        """If the first bytes that are read do not pass the `screen`, the flow stops again, and `finish` gives them."""
        flow = Flow(self, source, sink, screen)
        if not first or flow.send(first):
            source.on_readable(flow.copy)

    async def finish(self) -> bytes:
        """Until both directions have ended, or nothing has moved for too long. Raises OSError at a reset."""
        self.screened_out = b""
        while self.flowing and not self.screened_out:
            try:
                await pause(self.active + self.idle_seconds)
            except TimeoutError:
                if self.client.loop.now >= self.active + self.idle_seconds:
                    break
        return self.screened_out

    def close(self) -> None:
        if not (self.flowing or self.was_reset):
            return
        for source, sink in ((self.client, self.server), (self.server, self.client)):
            source.reader = sink.writer = None
            self.pipes.discard(sink)
            # A reset drops what is not yet sent, and a peer that was told of the end needs none.
            if not source.drained:
                sink.reset_on_close()

    def flow_ended(self, both: bool = False) -> None:
        self.flowing = 0 if both else self.flowing - 1
        if not self.flowing and self.task is not self.client.loop.task:
            self.task.wake(ConnectionResetError() if both else None)


class Flow(Struct, eq=False, gc=False):
    """One direction. Its source's reader is `copy`, or `splice` while much is coming."""

    relay: Relay
    source: Stream
    sink: Stream
    _screen: Screen | None
    _held: bytes = b""  # that the sink has not yet taken
    _piped: int = 0  # the same for those in a pipe

    def copy(self) -> None:
        source = self.source
        try:
            data = source.sock.recv(CHUNK)
        except BlockingIOError:
            return
        except OSError:
            self._source_failed()
            return
        if not data:
            self._pass_end()
            return
        source.received += len(data)
        if self._screen:
            if not self._screen(data):
                source.reader, self.relay.screened_out = None, data
                self.relay.task.wake()
                return
            self._screen = None
        if self.send(data) >= _BULK:
            source.reader = self._splice

    def send(self, data: bytes) -> int:
        """Gives their length if the sink took them all, and else 0."""
        sink = self.sink
        self.relay.active = sink.loop.now
        try:
            count = sink.sock.send(data)
        except BlockingIOError:
            count = 0
        except OSError as error:
            self._sink_failed(error)
            return 0
        sink.sent += count
        if count == len(data):
            return count
        self._held = data[count:]
        self._wait_for_sink(self._send_held)
        return 0

    def _send_held(self) -> None:
        data, self._held = self._held, b""
        if self.send(data):
            self._read_on()

    def _splice(self) -> None:
        source, pipes = self.source, self.relay.pipes
        try:
            pipe = pipes.lend(self.sink)
            count = os.splice(source.fd, pipe[1], _SPLICE_BYTES, flags=os.SPLICE_F_NONBLOCK) if pipe else 0
        except BlockingIOError:
            count = 0
        except OSError:
            self._source_failed()
            return
        if count < _BULK:
            source.reader = self.copy
        if not count:  # there is no free pipe, or the stream is at its end or at TCP urgent data
            pipes.take_back(self.sink)
            self.copy()
            return
        source.received += count
        self._piped = count
        self._empty_pipe()

    def _empty_pipe(self) -> None:
        sink, pipes = self.sink, self.relay.pipes
        self.relay.active = sink.loop.now
        try:
            count = os.splice(pipes.lent[sink][0], sink.sock.fileno(), self._piped, flags=os.SPLICE_F_NONBLOCK)
        except BlockingIOError:
            count = 0
        except OSError as error:
            self._sink_failed(error)
            return
        sink.sent += count
        self._piped -= count
        if self._piped:
            self._wait_for_sink(self._empty_pipe)
            return
        pipes.take_back(sink)
        if sink.writer:
            self._read_on()

    def _wait_for_sink(self, callback: Callback) -> None:
        self.source.reader = None
        self.sink.on_writable(callback)

    def _read_on(self) -> None:
        self.sink.writer = None
        self.source.on_readable(self._splice)

    def _pass_end(self) -> None:
        source = self.source
        source.reader, source.drained = None, True
        if self.relay.flowing > 1:
            source.update()  # or its end would wake the loop once more
            try:  # noqa: SIM105 (`suppress` costs a microsecond a tunnel)
                self.sink.sock.shutdown(socket.SHUT_WR)
            except OSError:
                pass
        self.relay.flow_ended()

    def _source_failed(self) -> None:
        self.source.reader = None
        self.relay.was_reset = True
        self.relay.flow_ended(both=True)

    def _sink_failed(self, error: OSError) -> None:
        """The other direction goes on: what this peer sent before it left may still be unread."""
        self.source.reader = self.sink.writer = None
        self.relay.pipes.discard(self.sink)
        self.relay.was_reset |= not isinstance(error, BrokenPipeError)
        self.relay.flow_ended()
