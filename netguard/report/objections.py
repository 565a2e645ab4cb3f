"""What needs a person's decision: the calls that were stopped, or that enforce mode would stop."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from netguard.audit.counts.events import Event, Who
from netguard.audit.counts.tally import Seen, Table, Tally, add_up, events_in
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
    table: Table

    @property
    def events(self) -> Iterator[Event]:
        return (event for event, _ in events_in(self.table))

    @property
    def commands(self) -> list[str]:
        return sorted(filter(None, set(map(words.command, self._callers))))

    @property
    def projects(self) -> list[str]:
        return sorted(filter(None, {who.project for who in self._callers}))

    @property
    def _callers(self) -> Iterator[Who]:
        return itertools.chain.from_iterable(self.table.values())


def objections(tally: Tally) -> list[Objection]:
    """Tampering first, then the deny list, then the most frequent."""
    tables: defaultdict[object, Table] = defaultdict(dict)
    sums: dict[object, Seen] = {}
    for what, callers in tally.table.items():
        if what.outcome == Outcome.ALLOWED:
            continue
        if not what.gap:
            tables[_CAUSE(what)][what] = callers
            add_up([(_CAUSE(what), tally.totals[what])], sums)
            continue
        for who, seen in callers.items():  # a gap is lifted for one command
            cause = _CAUSE(what), words.command(who)
            tables[cause].setdefault(what, {})[who] = seen
            add_up([(cause, seen)], sums)
    return sorted(map(_objection, tables.values(), sums.values()), key=_urgency)


def _objection(table: Table, seen: Seen) -> Objection:
    what = next(iter(table))
    return Objection(what.outcome, what.target, what.reason, words.reason(what), what.remedy, seen, table)


def _urgency(objection: Objection) -> tuple[int, int, str, str, str, str, int]:
    seen, gravity = objection.seen, _GRAVEST_FIRST.get(objection.reason or "", 2)
    return gravity, -seen.times, objection.target, objection.why, objection.remedy or "", objection.outcome, seen.first
