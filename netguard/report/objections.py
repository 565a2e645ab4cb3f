"""What needs a person's decision: the calls that were stopped, or that enforce mode would stop."""

from typing import NamedTuple

from netguard.audit.counts.events import Event
from netguard.audit.counts.tally import Seen, Tally, total
from netguard.model import Outcome, Reason
from netguard.report import words

_GRAVEST_FIRST = {Reason.TAMPERING.value: 0, Reason.DENYLIST.value: 1}


class Objection(NamedTuple):
    """The decisions that share a destination and a cause, and that one command would lift."""

    outcome: str
    target: str
    reason: str | None
    why: str
    remedy: str | None
    events: dict[Event, Seen]

    @property
    def seen(self) -> Seen:
        return total(self.events.values())

    @property
    def commands(self) -> list[str]:
        return sorted(set(filter(None, map(words.command, self.events))))

    @property
    def projects(self) -> list[str]:
        return sorted({event.project for event in self.events if event.project})


def objections(tally: Tally) -> list[Objection]:
    """Tampering first, then the deny list, then the most frequent."""
    groups: dict[object, dict[Event, Seen]] = {}
    for event, seen in tally.events.items():
        if event.outcome != Outcome.ALLOWED:
            cause = (event.verdict, event.reason, event.gap, event.aim, event.remedy)
            what = words.command(event) if event.gap else None
            groups.setdefault((event.outcome, event.destination, event.port, what, cause), {})[event] = seen
    return sorted(map(_objection, groups.values()), key=_urgency)


def _objection(events: dict[Event, Seen]) -> Objection:
    event = next(iter(events))
    return Objection(event.outcome, event.target, event.reason, words.reason(event), event.remedy, events)


def _urgency(objection: Objection) -> tuple[int, int, str, str, str, str, int]:
    seen = objection.seen
    gravity = _GRAVEST_FIRST.get(objection.reason or "", 2)
    return gravity, -seen.times, objection.target, objection.why, objection.remedy or "", objection.outcome, seen.first
