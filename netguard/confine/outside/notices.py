"""Telling of a refusal at once: the person on stderr, and the model with the result of its tool call."""

import sys
from collections import deque
from typing import NamedTuple

from netguard.confine.outside.tally import REFUSED, Row, Tally
from netguard.confine.outside.tool_calls import ToolCall
from netguard.confine.request import Say
from netguard.model import Caller, Decision, Verdict

_MOST_SAID = 50  # the rest wait for the end of the run
_KEPT_FOR_THE_MODEL = 1024
_TOLD_WITH_ONE_CALL = 5
_STDERR = 2
NOBODY_WATCHES = "With `netguard approve` open in another terminal, the user is asked instead."


class _Untold(NamedTuple):
    session: str | None
    call_id: str | None
    ticks: int
    line: str


class Notices:
    def __init__(self, say: Say) -> None:
        self.tally = Tally()
        self._say, self._said = say, 0
        self._untold: deque[_Untold] = deque(maxlen=_KEPT_FOR_THE_MODEL)
        self._told_of_no_call: set[str] = set()

    def add(self, decision: Decision, caller: Caller, now: float, ticks: int, is_watched: bool = True) -> None:
        for ruling in decision.rulings:
            row = self.tally.add(ruling, caller)
            if row.verb != REFUSED:
                continue
            hint = NOBODY_WATCHES if ruling.verdict is Verdict.ASK and not is_watched else None
            line = " ".join(filter(None, (row.line, hint, decision.notice)))
            self._untold.append(_Untold(caller.session, caller.call_id, ticks, f"netguard {line}"))
            self._tell_person(row, line, now)

    def for_model(self, call: ToolCall, running: set[str | None]) -> list[str]:
        """What was refused to this call, or to no known call while it ran. `running` has the ids of other calls."""
        lines: dict[str, None] = {}
        for untold in list(self._untold):
            if untold.call_id in running - {None, call.identifier}:
                continue
            self._untold.remove(untold)
            if untold.call_id or (untold.ticks >= call.started and self._is_news(untold, call)):
                lines[untold.line] = None
        told = list(lines)[:_TOLD_WITH_ONE_CALL]
        if len(lines) > len(told):
            told.append(f"... and {len(lines) - len(told)} more; the user can list them with `netguard why`.")
        return told

    def _is_news(self, untold: _Untold, call: ToolCall) -> bool:
        """An agent's own telemetry is refused again and again, and once is enough to hear of it."""
        if call.identifier is None or untold.line not in self._told_of_no_call:
            if len(self._told_of_no_call) < _KEPT_FOR_THE_MODEL:
                self._told_of_no_call.add(untold.line)
            return True
        return False

    def _tell_person(self, row: Row, line: str, now: float) -> None:
        if row.said_at is None and self._said < _MOST_SAID and not _is_full_screen():
            row.said_at = now
            self._said += 1
            self._say(line)


def _is_full_screen() -> bool:
    """A program that draws on the terminal reads it key by key."""
    if sys.platform == "win32":
        return False
    import termios

    try:
        return not termios.tcgetattr(_STDERR)[3] & termios.ICANON
    except termios.error:  # no terminal
        return False
