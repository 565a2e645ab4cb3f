"""What the supervisor does when a tool call starts or ends. The methods of `HookEvents` are called by `hook_worker`."""

import contextlib
import os
import pickle
import socket

import msgspec
from msgspec.structs import replace

from netguard import hosts
from netguard.confine.outside import hook_worker, inner_runs
from netguard.confine.outside.notices import NOBODY_WATCHES
from netguard.confine.outside.processes import ticks_now
from netguard.confine.outside.session import Session
from netguard.confine.outside.tool_calls import ToolCall, ToolCalls
from netguard.model import Caller, Channel, Decision, Destination, Fault, Outcome, Ruling, Verdict
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.stream import Stream
from netguard.outcomes import DECLINED

_ANSWER_SECONDS = 15.0  # the hook's client waits for 22
_LONGEST_PROGRAM = 64
_REFUSED_INSIDE = "the policy of a `netguard run` inside this one does not allow it."
_UNANSWERED = "The user was asked, and has not answered yet."


class HookEvents:
    """Make it before the supervisor starts a thread or opens the log, as it forks."""

    def __init__(self, session: Session, listener: socket.socket, calls: ToolCalls) -> None:
        self._session, self._calls = session, calls
        self._minder, channel = hook_worker.start(listener, session.policy, session.request.serve_hooks)
        self._watch = Watch(session.loop, channel)
        self._watch.on_readable(self._accept)

    def close(self) -> None:
        """Waits for the calls in hand to be recorded."""
        self._watch.close()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._minder, 0)

    async def call_starts(self, caller: Caller, decision: Decision) -> Decision:
        if any(ruling.verdict is Verdict.ASK for ruling in decision.rulings):
            deadline = self._session.loop.now + _ANSWER_SECONDS
            rulings = [await self._settle(ruling, decision, caller, deadline) for ruling in decision.rulings]
            decision = replace(decision, rulings=tuple(rulings))
        refusals = await self.count_refusals(decision, caller)
        named = frozenset(destination.host for destination in decision.destinations)
        call = ToolCall(caller.agent, caller.session, caller.call_id, named, ticks_now())
        if refusals:
            call.ended = call.started - 1
        self._calls.start(call)
        return decision

    async def call_ends(self, caller: Caller) -> list[str]:
        call = self._calls.end(caller.session, caller.call_id, ticks_now())
        unannounced = ToolCall(caller.agent, caller.session, caller.call_id, frozenset(), 0)
        return self._session.notices.for_model(call or unannounced, self._calls.running)

    async def count_refusals(self, decision: Decision, caller: Caller) -> int:
        """For the end of the run. Whoever had the call checked shows them at once."""
        refusals = [ruling for ruling in decision.rulings if ruling.outcome is Outcome.BLOCKED]
        for ruling in refusals:
            self._session.notices.tally.add(ruling, caller)
        return len(refusals)

    async def fetch_starts(self, caller: Caller) -> Caller:
        run = self._session.caller
        caller = replace(caller, cwd=run.cwd, session=caller.session or run.session)
        if caller.call_id:  # dsh names its own session and call
            return caller
        return self._calls.with_session(caller, [ticks_now()], None)

    async def fetch_waits(self, destination: Destination, caller: Caller) -> bool | None:
        return (await self._session.approvals.ask_about_connection(destination, caller)).approved

    async def fetch_decided(self, decision: Decision, caller: Caller) -> None:
        for ruling in decision.rulings:
            self._session.notices.tally.add(ruling, caller)

    async def answer_inner_run(self, query: inner_runs.Query) -> bytes:
        session = self._session
        session.counts_allowed |= query.wants_rows
        if (refusal := query.refusal) and (host := hosts.canonical_address(refusal.host)):
            destination = Destination(host, refusal.port and refusal.port % 65_536, channel=Channel.PROXY)
            program = refusal.program and refusal.program[:_LONGEST_PROGRAM]
            caller = replace(session.caller, tool=program or session.caller.tool, program=program)
            session.decide(Fault(refusal.reason, _REFUSED_INSIDE, destination), caller, firm=True)
        guard, rows = session.server.gate.current(), list(session.notices.tally.rows.values())
        mode = guard.policy_in(session.caller.cwd).mode
        return msgspec.json.encode(inner_runs.OuterRun(str(guard.file), mode, rows if query.wants_rows else []))

    async def _settle(self, ruling: Ruling, decision: Decision, caller: Caller, deadline: float) -> Ruling:
        """The harness never puts the question itself, as its yes could not be believed."""
        if ruling.verdict is Verdict.ASK and ruling.outcome is Outcome.BLOCKED:
            return _refused(ruling, f"{ruling.advice} {NOBODY_WATCHES}")
        if ruling.outcome is not Outcome.ASKED:
            return ruling
        if _will_connect(ruling):
            return replace(ruling, outcome=Outcome.ALLOWED)
        is_yes = await self._session.approvals.ask_about_call(ruling, decision, caller, deadline)
        if is_yes is None:
            return _refused(ruling, f"{ruling.advice} {_UNANSWERED}")
        return replace(ruling, outcome=Outcome.ALLOWED) if is_yes else _refused(ruling, DECLINED)

    def _accept(self) -> None:
        _, fds, _, _ = socket.recv_fds(self._watch.sock, 1, 1)  # type: ignore[arg-type]
        if not fds:
            self._watch.stop()
            return
        worker = socket.socket(fileno=fds[0])
        worker.setblocking(False)
        self._session.loop.spawn(self._answer(Stream(self._session.loop, worker)))

    async def _answer(self, worker: Stream) -> None:
        """If this fails, the worker gets no reply, and refuses the call."""
        loop, parts = self._session.loop, []
        with contextlib.closing(worker), contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            while part := await worker.receive(loop.now + _ANSWER_SECONDS):
                parts.append(part)
            method, arguments = pickle.loads(b"".join(parts))
            await worker.send(pickle.dumps(await getattr(self, method)(*arguments)), loop.now + _ANSWER_SECONDS)


def _refused(ruling: Ruling, advice: str) -> Ruling:
    return replace(ruling, outcome=Outcome.BLOCKED, advice=advice)


def _will_connect(ruling: Ruling) -> bool:
    """A command's connection is made inside, and is asked about then. A fetch tool's may be made on some server."""
    return isinstance(ruling.subject, Destination) and ruling.subject.channel is Channel.COMMAND
