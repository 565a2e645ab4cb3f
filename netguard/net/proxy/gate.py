"""From a destination to a connected socket, by way of the dialler, and the record of how that connection ended."""

import itertools
import os
import time
from collections.abc import Callable
from types import TracebackType
from typing import Self

from msgspec.structs import replace

from netguard import hosts
from netguard.audit.ocsf import Ending
from netguard.errors import AuditUnavailable, EgressDenied
from netguard.guard import Guard
from netguard.model import Caller, Channel, Connection, Decision, Destination, Fault, Outcome, Reason, Verdict
from netguard.net.dialler import ATTEMPT_SECONDS, Hop, Route, start_connect
from netguard.net.proxy.endings import Endings
from netguard.net.proxy.lookups import Addresses, Lookups
from netguard.net.proxy.loop import NEVER, Loop, Task, pause
from netguard.net.proxy.relay import Pipes
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.stream import Stream
from netguard.net.upstream import UpstreamRefused

_THIS_HOST = ("0.0.0.0", "::")  # Linux takes these for loopback


class Unreachable(Exception):
    """An admitted destination could not be reached. The text is netguard's own."""

    def __init__(self, destination: Destination, cause: OSError) -> None:
        self.cause = cause
        self.why = cause.strerror or str(cause)
        super().__init__(f"netguard could not reach {destination.target}: {self.why}")


class Gate:
    """`objected` hears of each decision in which the policy said no. `confined` shuts the host's loopback."""

    def __init__(
        self,
        loop: Loop,
        policy: LivePolicy,
        warn: Callable[[str], None],
        *,
        objected: Callable[[Decision], None] = lambda decision: None,
        cwd: str | None = None,
        confined: bool = False,
    ) -> None:
        self.loop, self.policy, self.warn, self.cwd = loop, policy, warn, cwd
        self.pipes, self.endings = Pipes(), Endings(loop, warn)
        self._objected, self._confined = objected, confined
        self._lookups = Lookups(loop)
        self._ids = map(f"{os.urandom(6).hex()}-{{}}".format, itertools.count(1))
        self._queue: list[tuple[Task, Destination, Caller, Addresses]] = []
        self._admitted: tuple[Guard, Route]  # for the task that is being woken
        self._read_settings()

    def current(self) -> Guard:
        if self.policy.refresh(self.loop.now):
            self._lookups.forget()
            self._read_settings()
        return self.policy.dialler.guard

    def identify(self, caller: Caller) -> Caller:
        """The caller, with the id of a new connection."""
        return Caller(caller.tool, caller.source, caller.agent, caller.session, next(self._ids))

    async def admit(self, destination: Destination, caller: Caller) -> "Passage":
        """Decide and record. Raises EgressDenied."""
        self.current()
        dialler, caller = self.policy.dialler, self.identify(caller)
        addresses = self._lookups.known(destination)
        if not addresses and dialler.needs_lookup(destination, caller, cwd=self.cwd):
            try:
                addresses = await self._lookups.look_up(dialler, destination, self.loop.now + self.connect_seconds)
            except GeneratorExit:  # netguard is stopping, and the query has left
                self._objected(dialler.admit(destination, caller, cwd=self.cwd).decision)
                raise
        if self._confined:
            self._shut_loopback(
                destination, addresses if dialler.dialled(destination) == destination.host else (), caller
            )
        if not self._queue:
            self.loop.at_end_of_turn.append(self._admit_queued)
        self._queue.append((self.loop.task, destination, caller, addresses))
        await pause(NEVER)
        guard, route = self._admitted
        self._heed(route.decision)
        return Passage(self, guard, route, caller)

    def admit_name(self, destination: Destination, caller: Caller) -> None:
        """Decide and record a name that is not dialled. Raises EgressDenied."""
        self._heed(self.current().decide([Connection(destination)], replace(caller, cwd=self.cwd)))

    def judge(self, fault: Fault, caller: Caller, *, firm: bool = True) -> None:
        """Record a fault. Raises EgressDenied, unless it is not `firm` and the mode is audit."""
        caller = caller if caller.call_id else self.identify(caller)
        self._heed(self.current().decide([fault], replace(caller, cwd=self.cwd), firm=firm))

    def close(self) -> None:
        self.endings.write()
        self._lookups.close()
        self.pipes.close()

    def _admit_queued(self) -> None:
        """The connections of one turn share one write to the log, and none goes ahead before it."""
        queue, self._queue = self._queue, []
        dialler, cwd = self.policy.dialler, self.cwd

        def admit_each() -> list[Route]:
            return [dialler.admit(destination, caller, found, cwd=cwd) for _, destination, caller, found in queue]

        try:
            with dialler.guard.log.together():
                routes = admit_each()
        except AuditUnavailable:  # one by one, the guard applies the mode to that
            routes = admit_each()
        for (task, *_), route in zip(queue, routes, strict=True):
            self._admitted = dialler.guard, route
            task.wake()

    def _heed(self, decision: Decision) -> None:
        for warning in decision.warnings:
            self.warn(warning)
        if len(decision.rulings) > 1 or decision.rulings[0].outcome is not Outcome.ALLOWED:
            self._objected(decision)
            if decision.blocked:
                raise EgressDenied(decision)

    def _shut_loopback(self, destination: Destination, addresses: Addresses, caller: Caller) -> None:
        """A service on the host's loopback may act for the command, so audit mode does not relax this."""
        local = [
            address for address in (destination.host, *addresses) if address in _THIS_HOST or hosts.is_loopback(address)
        ]
        if not local:
            return
        guard, asker = self.policy.guard, replace(caller, cwd=self.cwd)
        if local[0] == destination.host:
            ruling = guard.preview([Connection(destination)], asker).rulings[0]
            is_shut = ruling.verdict is not Verdict.ALLOWED
        else:
            ruling = guard.preview(
                [Connection(replace(destination, channel=Channel.FETCH), tuple(local))], asker
            ).rulings[0]
            is_shut = ruling.firm
        if is_shut:
            self.judge(Fault(ruling.reason or Reason.PRIVATE_ADDRESS, ruling.advice, destination), caller)

    def _read_settings(self) -> None:
        settings = self.policy.guard.config.proxy
        self.max_connections = settings.max_connections
        self.request_seconds = settings.request_timeout_ms / 1000
        self.connect_seconds = settings.connect_timeout_ms / 1000
        self.idle_seconds = settings.idle_timeout_ms / 1000


class Passage:
    """An admitted tunnel or request. Leaving its `with` block records the ending."""

    __slots__ = ("_before", "_gate", "_guard", "_server", "_started_ms", "caller", "route")

    def __init__(self, gate: Gate, guard: Guard, route: Route, caller: Caller) -> None:
        self.route, self.caller = route, caller
        self._gate, self._guard = gate, guard
        self._started_ms = time.time_ns() // 1_000_000
        self._server: Stream | None = None
        self._before = (0, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        server, sent, received, failure = self._server, 0, 0, None
        if isinstance(error, Unreachable):
            failure = error.why
        elif server:
            sent, received = server.sent - self._before[0], server.received - self._before[1]
        else:
            failure = "netguard stopped before it had connected"
        ending = Ending(self._started_ms, sent, received, failure, time.time_ns() // 1_000_000)
        self._gate.endings.add(self._guard.log, self.route.decision, self.caller, ending)

    def count(self, server: Stream, unread: int = 0) -> None:
        """What this stream carries from now on belongs to this passage."""
        self._server, self._before = server, (server.sent, server.received - unread)

    async def connect(self) -> tuple[Stream, Hop]:
        """To the first hop that answers. Raises Unreachable."""
        loop, hops = self._gate.loop, self.route.hops
        deadline = loop.now + self._gate.connect_seconds
        failure = None
        for hop in hops:
            server = None
            try:
                server = Stream(loop, start_connect(hop))
                await server.connected(deadline if hop is hops[-1] else min(deadline, loop.now + ATTEMPT_SECONDS))
            except BaseException as error:
                if server:
                    server.close()
                if not isinstance(error, OSError):
                    raise
                failure = error.with_traceback(None)
            else:
                self.count(server)
                return server, hop
        raise Unreachable(self.route.destination, failure or OSError(self.route.unresolved))

    async def ask_upstream(self, server: Stream) -> bytes:
        """Have the company proxy open the tunnel. Gives the tunnel's first bytes. Raises Unreachable."""
        upstream, destination = self.route.upstream, self.route.destination
        assert upstream
        deadline, received = self._gate.loop.now + self._gate.connect_seconds, b""
        try:
            await server.send(upstream.connect_request(destination), deadline)
            while (first := upstream.read_reply(received)) is None:
                if not (more := await server.receive(deadline)):
                    raise UpstreamRefused(f"the upstream proxy {upstream} closed the connection")
                received += more
        except OSError as error:
            raise Unreachable(destination, error) from None
        self.count(server, len(first))
        return first
