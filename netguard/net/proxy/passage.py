"""An admitted tunnel or request: its connection to the server, and the record of how it ended."""

import time
from collections.abc import Callable
from types import TracebackType
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from netguard.audit.log import AuditLog, Ending, Series
from netguard.model import Caller, Connection, Destination
from netguard.net.dialler import ATTEMPT_SECONDS, Hop, Route, describe_failure, start_connect
from netguard.net.proxy.endings import Endings
from netguard.net.proxy.loop import Loop, Task
from netguard.net.proxy.metrics import Metrics
from netguard.net.proxy.stream import Stream
from netguard.net.upstream import UpstreamRefused


class Unreachable(Exception):
    """An admitted destination could not be reached. The text is netguard's own."""

    def __init__(self, destination: Destination, cause: OSError) -> None:
        self.cause = cause
        self.why = describe_failure(cause)
        super().__init__(f"netguard could not reach {destination.target}: {self.why}")


class Passages:
    """Those that are open, and what they share."""

    def __init__(self, loop: Loop, warn: Callable[[str], None]) -> None:
        self.open: set[Passage] = set()
        self.loop, self.endings = loop, Endings(loop, warn)
        self.connect_seconds = 0.0
        self.metrics: Metrics | None = None

    def start(self, log: AuditLog, route: Route, series: Series, connection: str) -> "Passage":
        passage = Passage(self, log, route, series, connection, time.time_ns() // 1_000_000)
        self.open.add(passage)
        return passage

    def keep_alive(self) -> None:
        """Called now and then, so that the many short connections are spared it."""
        for passage in self.open:
            if passage.server:
                passage.server.keep_alive()

    def close(self) -> None:
        for passage in list(self.open):
            passage.close()
        self.endings.write()


class Passage(Struct, eq=False, gc=False):
    """Its ending is recorded when its `with` block is left, or at `close`."""

    _all: Passages
    _log: AuditLog
    route: Route
    series: Series
    _id: str
    _started_ms: int
    claimed: Connection | None = None  # another name that the client asked the server for
    client: Stream | None = None
    server: Stream | None = None
    hop: Hop | None = None
    _sent_before: int = 0
    _received_before: int = 0
    _task: Task | None = None

    @property
    def caller(self) -> Caller:
        return replace(self.series.caller, connection=self._id)

    def __enter__(self) -> Self:
        self._task = self._all.loop.task
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.end(error.why if isinstance(error, Unreachable) else None)

    def end(self, failure: str | None = None) -> None:
        """Record the ending, unless that is done. The connection to the server stays open."""
        passages, server, sent, received = self._all, self.server, 0, 0
        if self not in passages.open:
            return
        passages.open.remove(self)
        if server:
            sent, received = server.sent - self._sent_before, server.received - self._received_before
        elif not failure:
            failure = "netguard stopped before it had connected"
        ending = Ending(self._started_ms, sent, received, failure, time.time_ns() // 1_000_000, self._id)
        passages.endings.add(self._log, self.series, ending)
        if passages.metrics:
            passages.metrics.count_ending(self.series.caller, sent, received, failure is not None)

    def close(self, failure: str | None = None) -> None:
        """From outside the task that serves it, if any does yet. Its client is reset."""
        if self not in self._all.open:
            return
        self.end(failure)
        if self.client:
            self.client.reset_on_close()
        if self._task:
            self._task.cancel()
        if self.server:
            self.server.close()

    def count(self, server: Stream, unread: int = 0) -> None:
        """What this stream carries from now on belongs to this passage."""
        self.server, self._sent_before, self._received_before = server, server.sent, server.received - unread

    def may_have_arrived(self) -> bool:
        """False if the server has acknowledged nothing of what this passage sent."""
        return self.server is None or self.server.acknowledged() > self._sent_before

    async def connect(self, first: str | None = None) -> Stream:
        """To the first hop that answers, starting with the address `first` if it is one of them. Raises Unreachable."""
        if self.server and self.hop:  # it was dialled ahead of its client
            return self.server
        loop, hops = self._all.loop, self.route.hops
        if first and len(hops) > 1:
            hops = tuple(sorted(hops, key=lambda hop: hop[0] != first))
        started, failure = loop.now, None
        for hop in hops:
            server = None
            try:
                server = Stream(loop, start_connect(hop))
                if not server.is_connected():
                    deadline = started + self._all.connect_seconds
                    await server.connected(deadline if hop is hops[-1] else min(deadline, loop.now + ATTEMPT_SECONDS))
            except BaseException as error:
                if server:
                    server.close()
                if not isinstance(error, OSError):
                    raise
                failure = error.with_traceback(None)
            else:
                self.server, self.hop = server, hop
                self._sent_before = self._received_before = 0
                return server
        raise Unreachable(self.route.destination, failure or OSError(self.route.unresolved))

    async def ask_upstream(self, server: Stream) -> bytes:
        """Have the company proxy open the tunnel. Gives the tunnel's first bytes. Raises Unreachable."""
        upstream, destination = self.route.upstream, self.route.destination
        assert upstream
        deadline = self._all.loop.now + self._all.connect_seconds
        received = b""
        try:
            for step in upstream.steps(destination):
                await server.send(step.message, deadline)
                while (rest := step.read_reply(received)) is None:
                    if not (more := await server.receive(deadline)):
                        raise UpstreamRefused(f"the upstream proxy {upstream} closed the connection")
                    received += more
                received = rest
        except OSError as error:
            raise Unreachable(destination, error) from None
        self.count(server, len(received))
        return received
