"""What needs a person's decision: the calls that were stopped, or that enforce mode would stop."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from netguard.audit.counts.events import Event
from netguard.audit.counts.tally import Seen, Tally, total
from netguard.model import Outcome, Reason
from netguard.report import words

_CAUSE = operator.attrgetter("outcome", "destination", "port", "verdict", "reason", "gap", "aim", "remedy")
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
        return sorted(filter(None, {words.command(event.who) for event in self.events}))

    @property
    def projects(self) -> list[str]:
        return sorted(filter(None, {event.who.project for event in self.events}))


def objections(tally: Tally) -> list[Objection]:
    """Tampering first, then the deny list, then the most frequent."""
    groups: defaultdict[object, tuple[list[Event], list[Seen]]] = defaultdict(lambda: ([], []))
    for cause, its_events, seen in _causes(tally):
        events, sightings = groups[cause]
        events += its_events
        sightings.append(seen)
    return sorted((_objection(events, total(sightings)) for events, sightings in groups.values()), key=_urgency)


def _causes(tally: Tally) -> Iterator[tuple[object, list[Event], Seen]]:
    for what, group in tally.by_what.items():
        if what.outcome == Outcome.ALLOWED:
            continue
        if not what.gap:
            yield _CAUSE(what), group.events, group.seen
            continue
        for event, seen in zip(group.events, group.sightings, strict=True):  # a gap is lifted for one command
            yield (_CAUSE(what), words.command(event.who)), [event], seen


def _objection(events: list[Event], seen: Seen) -> Objection:
    what = events[0].what
    return Objection(what.outcome, what.target, what.reason, words.reason(what), what.remedy, seen, events)


def _urgency(objection: Objection) -> tuple[int, int, str, str, str, str, int]:
    seen, gravity = objection.seen, _GRAVEST_FIRST.get(objection.reason or "", 2)
    return gravity, -seen.times, objection.target, objection.why, objection.remedy or "", objection.outcome, seen.first
