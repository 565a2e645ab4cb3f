"""Where the proxy asks the guard: from a destination to an admitted passage, and whether that may stay open."""

import contextlib
import itertools
import os
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from netguard import hosts
from netguard.audit.log import Series
from netguard.errors import AuditUnavailable, EgressDenied
from netguard.guard import Guard
from netguard.model import Caller, Connection, Decision, Destination, Fault, Outcome, Reason, Ruling, Verdict
from netguard.net.dialler import Addresses
from netguard.net.proxy.clients import Clients
from netguard.net.proxy.credentials import Credentials
from netguard.net.proxy.lookups import Lookups
from netguard.net.proxy.loop import Loop, Task
from netguard.net.proxy.passage import Passage, Passages
from netguard.net.proxy.precedents import Precedent, Precedents
from netguard.net.proxy.relay import Pipes
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.upstream import Upstream

if TYPE_CHECKING:
    from netguard.net.proxy.decryptor import Decryptor
    from netguard.net.proxy.metrics import Metrics

REVIEW_SECONDS = 0.5

# One person's database session or ssh login may be silent for days, while a shared proxy must free its places.
_IDLE_SECONDS, _IDLE_SECONDS_IF_SHARED = 7 * 24 * 3600.0, 3600.0
_RULE_IS_NEWER = "and can do so only for rules that were there when this `netguard run` started; start the run again"


class Gate:
    """`heard` is told of each recorded decision. With `is_shared`, `proxy.clients` and a short idle limit apply."""

    def __init__(
        self,
        loop: Loop,
        policy: LivePolicy,
        warn: Callable[[str], None],
        *,
        heard: Callable[[Decision, Caller], None] | None = None,
        cwd: str | None = None,
        is_shared: bool = False,
    ) -> None:
        self.loop, self.policy, self.warn, self.cwd = loop, policy, warn, cwd
        self.pipes, self.passages = Pipes(), Passages(loop, warn)
        self.resting: set[Task] = set()  # those whose client is between two requests
        self.is_draining = False
        # Puts a question to a person, and gives the caller back, `approved` or not.
        self.ask: Callable[[Destination, Caller], Awaitable[Caller]] | None = None
        self.after_reload: Callable[[], None] | None = None
        self.decryptor: Decryptor | None = None
        self.metrics: Metrics | None = None
        self.heard, self._is_shared = heard, is_shared
        self._lookups = Lookups(loop, lambda name: policy.dialler.resolve(name), warn)
        self._ids = map(f"{os.urandom(6).hex()}-%d".__mod__, itertools.count(1))
        self._capacity = self.max_connections = sys.maxsize  # of connections
        self._read_settings()
        loop.spawn(self._review_for_ever())

    def current(self) -> Guard:
        if self.policy.refresh(self.loop.now):
            self._read_settings()
            if self.after_reload:
                self.after_reload()
        return self.policy.dialler.guard

    def limit_connections(self, capacity: int) -> None:
        """Whatever the policy allows."""
        self._capacity = capacity
        self.max_connections = min(self.max_connections, capacity)

    def identify(self, caller: Caller) -> Caller:
        """The caller, with the id of a new connection."""
        return replace(caller, connection=next(self._ids), cwd=caller.cwd or self.cwd)

    def upstream_for(self, destination: Destination) -> Upstream | None:
        return self.policy.dialler.upstreams.choose(destination)

    def has_upstream_for(self, destination: Destination) -> bool:
        """For a tunnel to it, or for plain HTTP."""
        upstreams = self.policy.dialler.upstreams
        if not upstreams.is_configured:
            return False
        return bool(upstreams.choose(destination) or upstreams.choose(replace(destination, scheme="http")))

    def decryptor_for(self, destination: Destination) -> "Decryptor | None":
        return self.decryptor if self.decryptor and self.decryptor.authority.covers(destination.host) else None

    async def resolve(self, name: str) -> Addresses | None:
        """Decides nothing, and the query itself carries data out: ask the guard first."""
        return self._lookups.known(name) or await self._lookups.look_up(name, self.loop.now + self.connect_seconds)

    def preview(self, question: Connection, caller: Caller) -> Ruling:
        if self.cwd and not caller.cwd:
            caller = replace(caller, cwd=self.cwd)
        return self.current().preview((question,), caller).rulings[0]

    def is_decided_by_request(self, destination: Destination, caller: Caller) -> bool:
        """For an entry that depends on the requests, or for a credential."""
        precedent = self._precedent(destination, caller)
        if precedent and precedent.needs_no_reading:
            return False
        ruling = self.preview(Connection(destination, inspected=True), caller)
        if ruling.by_request or (self.credentials.secrets and self.credentials.for_host(destination)):
            return ruling.verdict is not Verdict.DENIED or ruling.outcome is not Outcome.BLOCKED
        if precedent:
            precedent.needs_no_reading = True
        return False

    async def admit(self, destination: Destination, caller: Caller) -> Passage:
        """Decide and record. Raises EgressDenied."""
        if precedent := self._precedent(destination, caller):
            connection, series = next(self._ids), precedent.series
            try:
                if self.loop.is_busy:
                    await self._precedents.record_with_others(precedent, connection)
                else:
                    precedent.log.record_openings(((series, connection),))
            except AuditUnavailable:
                pass  # the guard applies the mode to that
            else:
                if self.metrics or self.heard:
                    self._tell(series.decision, series.caller)
                return self.passages.start(precedent.log, precedent.route, series, connection)
        return await self._admit_anew(destination, caller)

    def admit_name(self, destination: Destination, caller: Caller, dialled: Destination) -> None:
        """Decide and record a name that the client asks the server `dialled` for. Raises EgressDenied."""
        caller = caller if caller.connection else self.identify(caller)
        # A person's yes was for the server. Only `localhost` and `127.0.0.1` are surely the same one.
        if not (hosts.is_loopback(destination.host) and hosts.is_loopback(dialled.host)):
            caller = replace(caller, approved=None)
        self._heed(self.current().decide([Connection(destination)], caller), caller)

    def judge(self, fault: Fault, caller: Caller, *, firm: bool = True) -> None:
        """Record a fault. Raises EgressDenied, unless it is not `firm` and the mode is audit."""
        caller = caller if caller.connection else self.identify(caller)
        self._heed(self.current().decide([fault], caller, firm=firm), caller)

    def record(self, fault: Fault, caller: Caller, *, firm: bool = True) -> None:
        """For a fault that has ended the connection already."""
        with contextlib.suppress(EgressDenied):
            self.judge(fault, caller, firm=firm)

    def explain_missing_authority(self, destination: Destination) -> str | None:
        """Warns of a connection that is carried unread, or refused, though the policy wants its requests read."""
        if destination.port in (22, 80) or self.decryptor_for(destination):
            return None
        cause = _RULE_IS_NEWER if self.cwd else "and the proxy has no certificate to do so with; set `proxy.authority`"
        words = f"netguard must decrypt {destination.host} to apply the policy, {cause}"
        self.warn(words)
        return words

    def close(self) -> None:
        self.passages.close()
        self.pipes.close()

    def _precedent(self, destination: Destination, caller: Caller) -> Precedent | None:
        self.current()
        return self._precedents.find(destination, caller, self.policy.looks)

    async def _admit_anew(self, destination: Destination, asker: Caller) -> Passage:
        caller = self.identify(asker)
        self._vet_caller(caller, destination)
        is_asked = self.ask and _wants_approval(self.preview(Connection(destination), caller))
        if self.ask and is_asked:
            caller = await self.ask(destination, caller)
        reloads = self.policy.reloads
        addresses = await self._addresses(destination, caller)
        dialler = self.policy.dialler
        route = dialler.admit(destination, caller, addresses)
        told = route.decision
        if told.rulings[0].by_request and not destination.scheme:
            told = _with_advice(told, self.explain_missing_authority(destination))
        self._heed(told, caller)
        log, series = dialler.guard.log, Series(route.decision, caller)
        if route.hops and not (destination.url or is_asked) and self.policy.reloads == reloads:
            answer = dialler.guard.answer(route.question, caller)
            if answer.decision is route.decision:
                until = self._lookups.good_until(dialler.dialled(destination))
                self._precedents.keep(asker, Precedent(route, log, series, answer, until))
        return self.passages.start(log, route, series, caller.connection or "")

    async def _addresses(self, destination: Destination, caller: Caller) -> Addresses:
        dialler = self.policy.dialler
        name = dialler.dialled(destination)
        addresses = self._lookups.known(name) or ()
        if addresses or not dialler.needs_lookup(destination, caller):
            return addresses
        try:
            addresses = await self.resolve(name) or ()
        except GeneratorExit:  # netguard is stopping, and the query has left
            with contextlib.suppress(EgressDenied):
                self._heed(dialler.admit(destination, caller).decision, caller)
            raise
        self.current()
        is_same = self.policy.dialler.dialled(destination) == name  # an edit may have changed the upstream proxy
        return addresses if is_same else ()

    def _heed(self, decision: Decision, caller: Caller) -> None:
        for warning in decision.warnings:
            self.warn(warning)
        self._tell(decision, caller)
        if decision.blocked:
            raise EgressDenied(decision)

    def _tell(self, decision: Decision, caller: Caller) -> None:
        if self.metrics:
            self.metrics.count_decision(decision, caller, self.loop.now)
        if self.heard:
            self.heard(decision, caller)

    def _vet_caller(self, caller: Caller, destination: Destination) -> None:
        """Raises EgressDenied for what the guard cannot know."""
        if self.policy.unusable:
            why = f"the policy cannot be applied. Ask the user to fix it: {self.policy.unusable}"
            self.judge(Fault(Reason.ERROR, why, destination), caller)
        if self.clients.names and caller.client not in self.clients.names and not self.policy.problem:
            why = "this client is not among the policy's `proxy.clients`."
            self.judge(Fault(Reason.CREDENTIALS, why, destination), caller)

    async def _review_for_ever(self) -> None:
        while True:
            reloads = self.policy.reloads
            await self.loop.sleep(REVIEW_SECONDS)
            self.current()
            self.passages.keep_alive()
            # A typing error, or a file that is being saved, must not cut every download.
            if self.passages.open and self.policy.reloads == reloads and not self.policy.problem:
                self._review()

    def _review(self) -> None:
        """Close what a new deny entry covers, or what an entry that is gone or has expired allowed."""
        for passage in list(self.passages.open):
            caller = passage.caller
            try:
                self._vet_caller(caller, passage.route.destination)
                for question in filter(None, (passage.route.question, passage.claimed)):
                    ruling = self.preview(question, caller)
                    if ruling.outcome is Outcome.BLOCKED and ruling.reason is not Reason.ERROR:
                        self._heed(self.policy.guard.decide([question], caller), caller)
            except EgressDenied:
                passage.close()

    def _read_settings(self) -> None:
        self._precedents = Precedents(self.loop)
        config = self.policy.guard.config
        settings = config.proxy
        self.max_connections = min(settings.max_connections, self._capacity)
        self.request_seconds = settings.request_timeout_ms / 1000
        self.connect_seconds = self.passages.connect_seconds = settings.connect_timeout_ms / 1000
        if settings.idle_timeout_ms:
            self.idle_seconds = settings.idle_timeout_ms / 1000
        else:
            self.idle_seconds = _IDLE_SECONDS_IF_SHARED if self._is_shared else _IDLE_SECONDS
        self.credentials = Credentials(config.credentials, os.environ)
        self.clients = Clients(settings.clients if self._is_shared else (), os.environ)


def _with_advice(decision: Decision, advice: str | None) -> Decision:
    """In place of the policy's own, which would send the model and the person after the wrong cause."""
    if not advice or not decision.blocked:
        return decision
    first, *others = decision.rulings
    return replace(decision, rulings=(replace(first, advice=f"{advice}.", remedy=None), *others))


def _wants_approval(ruling: Ruling) -> bool:
    return ruling.verdict is Verdict.ASK and ruling.outcome is not Outcome.LOGGED
