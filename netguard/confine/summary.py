"""What the user is told at the end of a run, as the command may have hidden its errors."""

import collections
from pathlib import Path

from netguard.model import Decision, Outcome

_SHOWN = 5
_MAX_KINDS = 10_000


class Summary:
    def __init__(self) -> None:
        self._counts: collections.Counter[tuple[str, str]] = collections.Counter()

    def add(self, decision: Decision) -> None:
        for ruling in decision.rulings:
            if ruling.outcome is not Outcome.ALLOWED:
                key = ("would refuse" if ruling.outcome is Outcome.LOGGED else "refused", ruling.explanation)
                if key in self._counts or len(self._counts) < _MAX_KINDS:
                    self._counts[key] += 1

    def lines(self, log: Path) -> list[str]:
        if not self._counts:
            return []
        ranked = sorted(self._counts.items(), key=lambda item: (item[0][0] != "refused", -item[1]))
        lines = [
            f"{verb} {explanation}{f' ({count} times)' if count > 1 else ''}"
            for (verb, explanation), count in ranked[:_SHOWN]
        ]
        if len(ranked) > _SHOWN:
            lines.append(f"... and {'over ' if len(ranked) == _MAX_KINDS else ''}{len(ranked) - _SHOWN} more.")
        return [*lines, f"`netguard report --suggest` drafts an allow list from the log, {log}"]
