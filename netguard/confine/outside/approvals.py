"""Holding a connection while `netguard approve` asks the person about it.

Neither the hook nor a harness's own prompt can approve anything, since every process inside can imitate both.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from netguard.confine import approval_socket
from netguard.confine.approval_socket import Answer, Question
from netguard.confine.outside.run_policy import RunPolicy
from netguard.model import Caller, Connection, Decision, Destination, Reason, Ruling, Verdict
from netguard.net.proxy.gate import REVIEW_SECONDS, Gate
from netguard.net.proxy.loop import NEVER, Task, pause
from netguard.net.proxy.stream import Stream

HOLD_SECONDS = 120.0  # a little less than Linux goes on trying to connect
_KEPT_SECONDS = 60.0
_MOST_OPEN = 256
_YES = {answer.encode() for answer in Answer if answer is not Answer.DENY}


@dataclass
class _Open:
    """One question, for every connection to its destination that comes while it is open."""

    # Each with a test of whether the policy still asks about its connection.
    waiting: dict[Task, Callable[[], bool]] = field(default_factory=dict)
    is_yes: bool | None = None  # until the person answers
    is_for_a_call: bool = False

    def wake_all(self) -> None:
        while self.waiting:
            self.waiting.popitem()[0].wake()

    def is_moot(self) -> bool:
        """The policy has come to allow or deny it, as after "always" to the same question of another run."""
        return bool(self.waiting) and not self.is_for_a_call and not any(asks() for asks in self.waiting.values())


class Approvals:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._is_closed = False
        self._open: dict[str, _Open] = {}
        # A yes that the hook asked for is good for that tool call, and for the connection that the tool then makes.
        self._for_calls: dict[str, float] = {}
        self._for_connections: dict[str, float] = {}

    async def ask_about_connection(self, destination: Destination, caller: Caller) -> Caller:
        """The caller, marked with the person's answer."""
        if self._take(self._for_connections, destination.target):
            return replace(caller, approved=True)

        def preview() -> Decision:
            return self._gate.current().preview([Connection(destination)], caller)

        def is_asked() -> bool:
            ruling = preview().rulings[0]
            return ruling.verdict is Verdict.ASK or ruling.reason is Reason.ERROR  # a typing error settles nothing

        decision = preview()
        return replace(caller, approved=await self._ask(decision.rulings[0], decision, caller, NEVER, is_asked))

    async def ask_about_call(self, ruling: Ruling, decision: Decision, caller: Caller, deadline: float) -> bool | None:
        """None with no answer in time. The question then stays open, and a late yes holds for the agent's next try."""
        if self._take(self._for_calls, _label(ruling)):
            return True
        answer = await self._ask(ruling, decision, caller, deadline, lambda: True)
        if answer:  # one yes is for one call, though several may have waited for it
            return self._take(self._for_calls, _label(ruling)) or None
        return answer

    def close(self) -> None:
        """The command has ended. What still waits is refused, and so recorded."""
        self._is_closed = True
        for question in list(self._open.values()):
            question.wake_all()

    def _take(self, kept: dict[str, float], label: str) -> bool:
        return kept.pop(label, 0.0) > self._gate.loop.now

    async def _ask(
        self, ruling: Ruling, decision: Decision, caller: Caller, deadline: float, is_asked: Callable[[], bool]
    ) -> bool | None:
        label, loop = _label(ruling), self._gate.loop
        if self._is_closed:
            return None
        if label not in self._open:
            if len(self._open) >= _MOST_OPEN or not (connection := approval_socket.connect()):
                return None
            self._open[label] = _Open()
            loop.spawn(self._put(self._question(ruling, decision, caller), Stream(loop, connection)))
        if not (question := self._open.get(label)):
            return None
        question.is_for_a_call |= deadline != NEVER
        question.waiting[task := loop.task] = is_asked
        try:
            with contextlib.suppress(TimeoutError):
                await pause(deadline)
        finally:
            question.waiting.pop(task, None)
        return question.is_yes

    async def _put(self, question: Question, approver: Stream) -> None:
        label, loop = question.destination, self._gate.loop
        held, deadline = self._open[label], loop.now + HOLD_SECONDS
        with contextlib.closing(approver), contextlib.suppress(OSError):
            await approver.send(msgspec.json.encode(question) + b"\n", deadline)
            answer = None
            while answer is None and loop.now < deadline and not held.is_moot():
                with contextlib.suppress(TimeoutError):
                    answer = await approver.receive(loop.now + REVIEW_SECONDS)
            if answer:
                held.is_yes = answer in _YES
        del self._open[label]
        if held.is_yes and held.is_for_a_call:
            self._for_calls[label] = self._for_connections[label] = loop.now + _KEPT_SECONDS
        held.wake_all()

    def _question(self, ruling: Ruling, decision: Decision, caller: Caller) -> Question:
        from netguard.policy.changes import entry_for

        destination, policy = ruling.destination, self._gate.policy
        return Question(
            destination=_label(ruling),
            host=destination.host if destination else None,
            port=destination.port if destination else None,
            method=destination.method if destination else None,
            program=_as_text(caller.program or ruling.subject.origin.program or caller.tool),
            parents=tuple(map(_as_text, caller.process.parents)) if caller.process else (),
            project=_as_text(decision.project) if decision.project else None,
            agent=caller.agent,
            session=caller.session,
            rule=str(ruling.rule) if ruling.rule else None,
            entry=entry_for(ruling),
            policy=_as_text(str(policy.guard.file)),
            policy_is_fixed=isinstance(policy, RunPolicy) and policy.is_open_to_the_command,
        )


def _label(ruling: Ruling) -> str:
    origin = ruling.subject.origin
    return ruling.subject.target if ruling.destination else origin.typed or origin.outline or ruling.subject.target


def _as_text(name: str) -> str:
    """A file's name need not be UTF-8, and JSON must be."""
    return name.encode(errors="replace").decode()
