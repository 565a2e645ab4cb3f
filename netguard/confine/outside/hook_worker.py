"""The process that answers an agent's hooks and serves its fetches, so that no scan holds up a connection.

    supervisor      hears from the worker when each tool call starts and ends: see `hook_events`
      minder        waits for the first hook, and starts another worker if one dies
        worker      decides and records; `HookLink` is its line to the supervisor

All three run outside the sandbox and trust each other, so they send each other pickles.
"""

import os
import pickle
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import msgspec
from msgspec.structs import replace

from netguard.audit.log import sign_off
from netguard.confine import approval_socket
from netguard.confine.inside import kernel
from netguard.confine.outside import inner_runs
from netguard.guard import Guard
from netguard.model import Caller, Connection, Decision, Question, ToolCall, Verdict
from netguard.net.proxy.reloading import LivePolicy


class HookLink:
    """The worker's view of the run. Safe across threads."""

    def __init__(self, channel: socket.socket, policy: LivePolicy) -> None:
        self._channel, self._policy, self._loading = channel, policy, threading.Lock()
        self._guard = _AskingGuard(policy.guard, self)

    def guard(self) -> Guard:
        with self._loading:
            if self._policy.refresh(time.monotonic()):
                self._guard = _AskingGuard(self._policy.guard, self)
            return self._guard

    def can_ask(self) -> bool:
        return approval_socket.is_watched()

    def call_starts(self, caller: Caller, decision: Decision) -> Decision:
        settled: Decision = self.ask("call_starts", caller, decision)
        return settled

    def call_ends(self, caller: Caller) -> Sequence[str]:
        lines: list[str] = self.ask("call_ends", caller)
        return lines

    def fetch_starts(self, caller: Caller) -> Caller:
        known: Caller = self.ask("fetch_starts", caller)
        return known

    def answer_inner_run(self, query: bytes) -> bytes:
        reply: bytes = self.ask("answer_inner_run", msgspec.json.decode(query, type=inner_runs.Query))
        return reply

    def wait_until_closed(self) -> None:
        self._channel.recv(1)

    def ask(self, method: str, *arguments: object) -> Any:
        """Each question has a socket of its own, as some wait for a person."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self._channel, [b"?"], [theirs.fileno()])
            ours.sendall(pickle.dumps((method, arguments)))
            ours.shutdown(socket.SHUT_WR)
            with ours.makefile("rb") as reply:
                return pickle.load(reply)


class _AskingGuard(Guard):
    """The run's guard, for netguard's own commands and library: they are held and counted as connections are."""

    def __init__(self, guard: Guard, link: HookLink) -> None:
        vars(self).update(vars(guard))
        self._link = link
        self._answers = threading.local()  # a thread serves one request, which may look at a connection several times

    def check_call(self, call: ToolCall, also: Guard | None = None) -> Decision:
        decision = super().check_call(call, also)
        if decision.blocked and call.caller.source != "hook":  # a hook's is counted as its call starts
            self._link.ask("count_refusals", decision, call.caller)
        return decision

    def preview(self, questions: Iterable[Question], caller: Caller, *, firm: bool = False) -> Decision:
        questions = tuple(questions)
        decision = super().preview(questions, caller, firm=firm)
        if not decision.blocked or decision.rulings[0].verdict is not Verdict.ASK:
            return decision
        if not isinstance(connection := questions[0], Connection) or connection.inspected:
            return decision
        answers, target = vars(self._answers), connection.destination.target
        if target not in answers:
            answers[target] = self._link.ask("fetch_waits", connection.destination, caller)
        return super().preview(questions, replace(caller, approved=answers[target]), firm=firm)

    def decide(self, questions: Iterable[Question], caller: Caller, *, firm: bool = False) -> Decision:
        decision = super().decide(questions, caller, firm=firm)
        if caller.source == "fetch":
            self._link.ask("fetch_decided", decision, caller)
        return decision


def start(
    listener: socket.socket, policy: LivePolicy, serve: Callable[[socket.socket, HookLink], None]
) -> tuple[int, socket.socket]:
    """Gives the minder's process id, and the channel whose closing ends it. Call it before any thread or record."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        if not (minder := os.fork()):
            _in_child(lambda: _mind(listener, theirs, lambda: serve(listener, HookLink(theirs, policy))))
    return minder, ours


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
    kernel.close_all_but(0, 1, 2, listener.fileno(), channel.fileno())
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
