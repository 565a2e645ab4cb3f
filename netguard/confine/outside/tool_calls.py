"""Which of an agent's tool calls a process belongs to.

The hook reports when each call starts and ends. A process belongs to the call during which it, or the oldest of its
ancestors that is not the agent itself, was started.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from netguard.model import Caller

_KEPT = 256


@dataclass
class ToolCall:
    agent: str | None
    session: str | None
    identifier: str | None
    hosts: frozenset[str]  # that the scanner found in it
    started: int  # in the clock ticks that processes are dated by
    ended: int | None = None

    def was_running(self, ticks: int) -> bool:
        return self.started <= ticks and (self.ended is None or ticks <= self.ended)


class ToolCalls:
    def __init__(self) -> None:
        self._calls: deque[ToolCall] = deque(maxlen=_KEPT)
        self._hears_of_ends = False

    @property
    def latest(self) -> ToolCall | None:
        return self._calls[-1] if self._calls else None

    @property
    def running(self) -> set[str | None]:
        return {call.identifier for call in self._calls if call.ended is None}

    def start(self, call: ToolCall) -> None:
        self._calls.append(call)

    def end(self, session: str | None, identifier: str | None, ticks: int) -> ToolCall | None:
        """Where calls have no ids, it is the latest of the session that ends."""
        self._hears_of_ends = True
        for call in reversed(self._calls):
            if (call.session, call.identifier, call.ended) == (session, identifier, None):
                call.ended = ticks
                return call
        return None

    def with_session(self, caller: Caller, starts: Sequence[int], host: str | None) -> Caller:
        """The caller, with the agent and session of its call, or else of the latest one."""
        owner = self.owner(starts, host)
        if not (call := owner or self.latest):
            return caller
        return replace(
            caller,
            agent=call.agent or caller.agent,
            session=call.session or caller.session,
            call_id=owner.identifier if owner else None,
        )

    def owner(self, starts: Sequence[int], host: str | None) -> ToolCall | None:
        """`starts` dates a process and its ancestors, the oldest first. None if there is no telling."""
        if not self._calls:
            return None
        for ticks in starts:
            if running := [call for call in self._calls if call.was_running(ticks)]:
                return self._choose(running, host)
        # The agent itself connects, as it does for a fetch tool.
        naming = [call for call in self._calls if call.ended is None and host in call.hosts]
        return naming[-1] if naming and (self._hears_of_ends or naming[-1] is self.latest) else None

    def _choose(self, running: list[ToolCall], host: str | None) -> ToolCall | None:
        """Calls overlap if the agent makes several at once, or if no end was reported for one."""
        latest = running[-1]
        if not self._hears_of_ends:
            return latest
        # A call that the person turned down never ends. A later call that has ended shows that it is not running.
        last_finished = max(
            (call.started for call in self._calls if call.ended and call.ended < latest.started), default=0
        )
        rivals = [call for call in running if call.ended is not None or call.started >= last_finished]
        naming = [call for call in rivals if host in call.hosts]
        return next((found[0] for found in (rivals, naming) if len(found) == 1), None)
