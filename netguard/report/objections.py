"""What needs a person's decision: the calls that were stopped, or that enforce mode would stop."""

import operator
from collections import defaultdict
from typing import NamedTuple

from netguard.audit.counts.events import Event
from netguard.audit.counts.tally import Seen, Tally, total
from netguard.model import Outcome, Reason
from netguard.report import words

_CAUSE = operator.attrgetter("outcome", "destination", "port", "verdict", "reason", "gap", "aim", "remedy")
_COMMAND = operator.attrgetter("started_by", "command", "program")
_GRAVEST_FIRST = {Reason.TAMPERING.value: 0, Reason.DENYLIST.value: 1}


class Objection(NamedTuple):
    """The decisions that share a destination and a cause, and that one command would lift."""

    outcome: str
    target: str
    reason: str | None
    why: str
    remedy: str | None
    seen: Seen
    events: list[Event]

    @property
    def commands(self) -> list[str]:
        distinct = dict(zip(map(_COMMAND, self.events), self.events, strict=True))
        return sorted(set(filter(None, map(words.command, distinct.values()))))

    @property
    def projects(self) -> list[str]:
        return sorted(filter(None, {event.project for event in self.events}))


def objections(tally: Tally) -> list[Objection]:
    """Tampering first, then the deny list, then the most frequent."""
    groups: defaultdict[object, tuple[list[Event], list[Seen]]] = defaultdict(lambda: ([], []))
    allowed = Outcome.ALLOWED.value
    for event, seen in tally.events.items():
        if event.outcome != allowed:
            events, sightings = groups[(_CAUSE(event), words.command(event)) if event.gap else _CAUSE(event)]
            events.append(event)
            sightings.append(seen)
    return sorted((_objection(events, total(sightings)) for events, sightings in groups.values()), key=_urgency)


def _objection(events: list[Event], seen: Seen) -> Objection:
    event = events[0]
    return Objection(event.outcome, event.target, event.reason, words.reason(event), event.remedy, seen, events)


def _urgency(objection: Objection) -> tuple[int, int, str, str, str, str, int]:
    seen, gravity = objection.seen, _GRAVEST_FIRST.get(objection.reason or "", 2)
    return gravity, -seen.times, objection.target, objection.why, objection.remedy or "", objection.outcome, seen.first
