"""Answering the hooks of an agent inside, in a process of its own, so that no scan holds up a connection.

    supervisor      `HookEvents` hears when each tool call starts and ends
      minder        waits for the first hook, and starts another worker if one dies
        worker      decides and records; `HookLink` is its line to the supervisor

All three run outside the sandbox and trust each other, so they send each other pickles.
"""

import contextlib
import os
import pickle
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import msgspec
from msgspec.structs import replace

from netguard import hosts
from netguard.audit.log import sign_off
from netguard.confine import nested
from netguard.confine.outside.notices import NOBODY_WATCHES
from netguard.confine.outside.processes import ticks_now
from netguard.confine.outside.session import Session
from netguard.confine.outside.tool_calls import ToolCall, ToolCalls
from netguard.guard import Guard
from netguard.model import Caller, Channel, Decision, Destination, Fault, Outcome, Ruling
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.stream import Stream

_ANSWER_SECONDS = 15.0  # the hook's client waits for 22
_LONGEST_PROGRAM = 64
_REFUSED_INSIDE = "the policy of a `netguard run` inside this one does not allow it."
_NOT_APPROVED = "The user was asked, and has not said yes."


class HookLink:
    """The worker's view of the run. Safe across threads."""

    def __init__(self, channel: socket.socket, policy: LivePolicy) -> None:
        self._channel, self._policy, self._loading = channel, policy, threading.Lock()

    def guard(self) -> Guard:
        with self._loading:
            self._policy.refresh(time.monotonic())
            return self._policy.guard

    def call_starts(self, caller: Caller, decision: Decision) -> Decision:
        settled: Decision = self._ask("call_starts", caller, decision)
        return settled

    def call_ends(self, caller: Caller) -> Sequence[str]:
        lines: list[str] = self._ask("call_ends", caller)
        return lines

    def answer_inner_run(self, query: bytes) -> bytes:
        reply: bytes = self._ask("answer_inner_run", msgspec.json.decode(query, type=nested.Query))
        return reply

    def wait_until_closed(self) -> None:
        self._channel.recv(1)

    def _ask(self, method: str, *arguments: object) -> Any:
        """Each question has a socket of its own, as some wait for a person."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self._channel, [b"?"], [theirs.fileno()])
            ours.sendall(pickle.dumps((method, arguments)))
            ours.shutdown(socket.SHUT_WR)
            with ours.makefile("rb") as reply:
                return pickle.load(reply)


class HookEvents:
    """Make it before the supervisor starts a thread or opens the log, as it forks."""

    def __init__(self, session: Session, listener: socket.socket, calls: ToolCalls) -> None:
        self._session, self._calls = session, calls
        channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._minder = os.fork()
            if not self._minder:
                link = HookLink(theirs, session.policy)
                _in_child(lambda: _mind(listener, theirs, lambda: session.request.serve_hooks(listener, link)))
        self._watch = Watch(session.loop, channel)
        self._watch.on_readable(self._accept)

    def close(self) -> None:
        """Waits for the calls in hand to be recorded."""
        self._watch.close()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._minder, 0)

    async def call_starts(self, caller: Caller, decision: Decision) -> Decision:
        if decision.needs_approval:
            decision = replace(decision, rulings=tuple(await self._settle(decision, caller)))
        refusals = [ruling for ruling in decision.rulings if ruling.outcome is Outcome.BLOCKED]
        for ruling in refusals:  # the harness shows these itself
            self._session.notices.tally.add(ruling, caller)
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

    async def answer_inner_run(self, query: nested.Query) -> bytes:
        session = self._session
        session.counts_allowed |= query.wants_rows
        if (refusal := query.refusal) and (host := hosts.canonical_address(refusal.host)):
            destination = Destination(host, refusal.port and refusal.port % 65_536, channel=Channel.PROXY)
            program = refusal.program and refusal.program[:_LONGEST_PROGRAM]
            caller = replace(session.caller, tool=program or session.caller.tool, program=program)
            session.decide(Fault(refusal.reason, _REFUSED_INSIDE, destination), caller, firm=True)
        guard, rows = session.server.gate.current(), list(session.notices.tally.rows.values())
        mode = guard.policy_in(session.caller.cwd).mode
        return msgspec.json.encode(nested.OuterRun(str(guard.file), mode, rows if query.wants_rows else []))

    async def _settle(self, decision: Decision, caller: Caller) -> list[Ruling]:
        """The harness never puts the question itself, as its yes could not be believed."""
        approvals, rulings = self._session.approvals, []
        is_watched, deadline = approvals.is_watched(), self._session.loop.now + _ANSWER_SECONDS
        for ruling in decision.rulings:
            if ruling.outcome is not Outcome.ASKED:
                rulings.append(ruling)
            elif is_watched and (
                _will_connect(ruling) or await approvals.ask_about_call(ruling, decision, caller, deadline)
            ):
                rulings.append(replace(ruling, outcome=Outcome.ALLOWED))
            else:
                advice = f"{ruling.advice} {_NOT_APPROVED if is_watched else NOBODY_WATCHES}"
                rulings.append(replace(ruling, outcome=Outcome.BLOCKED, advice=advice))
        return rulings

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


def _will_connect(ruling: Ruling) -> bool:
    """A command's connection is made inside, and is asked about then. A fetch tool's may be made on some server."""
    return isinstance(ruling.subject, Destination) and ruling.subject.channel is Channel.COMMAND


def _in_child(work: Callable[[], None]) -> NoReturn:
    try:
        work()
    finally:
        os._exit(0)


def _mind(listener: socket.socket, channel: socket.socket, serve: Callable[[], None]) -> None:
    os.setsid()  # Ctrl-C and Ctrl-Z are for the command
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    first, second = sorted((listener.fileno(), channel.fileno()))
    for start, end in ((3, first), (first + 1, second), (second + 1, 2**31 - 1)):
        os.closerange(start, end)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def work() -> None:
        serve()
        sign_off()

    poller = select.poll()
    for source in (listener, channel):
        poller.register(source, select.POLLIN)
    while channel.fileno() not in dict(poller.poll()):
        if not (worker := os.fork()):
            _in_child(work)
        os.waitpid(worker, 0)
        select.select([channel], [], [], 0.1)  # a worker that cannot start must not be started without pause
