"""What a run reached and what it was refused, counted, and worded for the end of the run."""

import re
from dataclasses import dataclass, field, replace

from netguard.model import Caller, Outcome, Ruling
from netguard.terminal import printable

_SHOWN = 5
_MOST_PROGRAMS = 8
_ROWS_IN_A_TABLE = 200  # GitHub drops a job summary of over 1 MB

REFUSED, WOULD_REFUSE, ALLOWED = "refused", "would refuse", "allowed"
_MOST_ROWS = {ALLOWED: 10_000, WOULD_REFUSE: 20_000, REFUSED: 30_000}  # of all kinds, so that refusals always fit
_VERBS = {Outcome.ALLOWED: ALLOWED, Outcome.LOGGED: WOULD_REFUSE}
_HEADINGS = {REFUSED: "Refused", WOULD_REFUSE: "Let through by audit mode", ALLOWED: "Allowed"}


@dataclass
class Row:
    verb: str
    target: str
    explanation: str
    why: str  # the rule, or else the reason
    remedy: str | None
    count: int = 0
    programs: set[str] = field(default_factory=set)
    said_at: float | None = None  # when the person was told

    @property
    def line(self) -> str:
        return f"{self.verb} {self.explanation}"


class Tally:
    def __init__(self) -> None:
        self.rows: dict[tuple[str, str], Row] = {}
        self._is_cut = False

    @classmethod
    def between(cls, earlier: list[Row], later: list[Row]) -> "Tally":
        """What was added from one state of a tally to another."""
        tally, before = cls(), {(row.verb, row.explanation): row.count for row in earlier}
        for row in later:
            if count := row.count - before.get((row.verb, row.explanation), 0):
                tally.rows[row.verb, row.explanation] = replace(row, count=count)
        return tally

    @property
    def has_refusals(self) -> bool:
        return any(row.verb == REFUSED for row in self.rows.values())

    @property
    def has_objections(self) -> bool:
        return any(row.verb != ALLOWED for row in self.rows.values())

    def add(self, ruling: Ruling, caller: Caller) -> Row:
        verb = _VERBS.get(ruling.outcome or Outcome.BLOCKED, REFUSED)
        key = verb, ruling.subject.target if verb == ALLOWED else ruling.explanation
        if not (row := self.rows.get(key)):
            row = Row(verb, ruling.subject.target, ruling.explanation, ruling.ground, ruling.remedy)
            if len(self.rows) < _MOST_ROWS[verb]:
                self.rows[key] = row
            else:
                self._is_cut = True
        row.count += 1
        if len(row.programs) < _MOST_PROGRAMS:
            row.programs.add(caller.program or ruling.subject.origin.program or caller.tool)
        return row

    def closing_lines(self, still_in_view: float) -> list[str]:
        """The command may have hidden its errors. What the person was told since `still_in_view` is left out."""
        objections = self._ranked(REFUSED) + self._ranked(WOULD_REFUSE)
        rows = [row for row in objections if row.said_at is None or row.said_at < still_in_view]
        lines = [f"{row.line} ({row.count} times)" if row.count > 1 else row.line for row in rows[:_SHOWN]]
        if len(rows) > _SHOWN:
            lines.append(f"... and {'over ' if self._is_cut else ''}{len(rows) - _SHOWN} more.")
        return lines

    def markdown(self, command: str, mode: str, status: int) -> str:
        ending = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        parts = [f"## netguard: {_code(command)}", f"It ran in {mode} mode, and {ending}."]
        if not self.rows:
            parts.append("It made no connection.")
        for verb, heading in _HEADINGS.items():
            if rows := self._ranked(verb):
                parts += [f"### {heading}", _table(rows, has_remedies=verb != ALLOWED)]
                if len(rows) > _ROWS_IN_A_TABLE:
                    parts.append(f"The log has {len(rows) - _ROWS_IN_A_TABLE} more; `netguard report` lists them.")
        return "\n\n".join(parts) + "\n\n"

    def _ranked(self, verb: str) -> list[Row]:
        return sorted((row for row in self.rows.values() if row.verb == verb), key=lambda row: -row.count)


def _table(rows: list[Row], has_remedies: bool) -> str:
    lines = [["Destination", "Times", "Programs", "Why", "To allow it"], ["---", "---:", "---", "---", "---"]]
    for row in rows[:_ROWS_IN_A_TABLE]:
        programs = ", ".join(map(_code, sorted(row.programs)))
        lines.append([_code(row.target), str(row.count), programs, _code(row.why), _code(row.remedy or "")])
    return "\n".join(f"| {' | '.join(cells if has_remedies else cells[:-1])} |" for cells in lines)


def _code(text: str) -> str:
    """A process names itself, so its name must not end the code span or the cell."""
    return "`" + re.sub(r"[`|]", "?", printable(text)) + "`" if text else ""
