"""What needs a person's decision: the calls that were stopped, or that enforce mode would stop."""

import itertools
import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from netguard.audit.counts.columns import Column, Groups, column, distinct, picked
from netguard.audit.counts.events import Event
from netguard.audit.counts.sightings import Seen, numbered
from netguard.audit.counts.table import Table
from netguard.audit.counts.tally import Tally
from netguard.model import Outcome, Reason
from netguard.report import words

_CAUSE = operator.attrgetter("outcome", "destination", "port", "verdict", "reason", "gap", "aim", "remedy")
_GRAVEST_FIRST = {Reason.TAMPERING.value: 0, Reason.DENYLIST.value: 1}
_ALLOWED = Outcome.ALLOWED.value


class Objection(Struct, frozen=True, gc=False):
    """The decisions that share a destination and a cause, and that one command would lift."""

    outcome: str
    target: str
    reason: str | None
    why: str
    remedy: str | None
    seen: Seen
    commands: list[str]
    projects: list[str]
    table: Table
    grouped_rows: Column  # of that table
    own: slice  # of those

    @property
    def events(self) -> Iterator[Event]:
        """Each once. They are made only as they are wanted, which for most is not beyond the first."""
        rows, own, met = self.table.rows, self.grouped_rows[self.own], set[Event]()
        for event in self.table.events_of(rows.what[own], rows.who[own]):
            if event not in met:
                met.add(event)
                yield event

    @property
    def cause(self) -> object:
        return cause(next(self.events))


def cause(event: Event) -> object:
    """Equal for the decisions of one objection."""
    return _CAUSE(event.what), event.what.gap and words.command(event.who)


class _Names(NamedTuple):
    """Something that each row may have, such as its project."""

    listed: list[str]  # in order. The first is empty, and stands for none
    of_rows: Column

    @classmethod
    def of(cls, name_of_who: list[str | None], who: Column) -> "_Names":
        listed = ["", *sorted(filter(None, set(name_of_who)))]
        positions = dict(zip(listed, itertools.count()))
        return cls(listed, column(positions[name or ""] for name in name_of_who)[who])

    def by_group(self, groups: Groups) -> Iterator[list[str]]:
        pairs = distinct((groups.of_rows * len(self.listed) + self.of_rows)[self.of_rows > 0])
        names = list(picked(self.listed, pairs % len(self.listed)))
        bounds = np.searchsorted(pairs, np.arange(len(groups.starts) + 1, dtype=np.int64) * len(self.listed)).tolist()
        return map(names.__getitem__, _between(bounds))


def objections(tally: Tally) -> list[Objection]:
    """Tampering first, then the deny list, then the most frequent."""
    table = tally.table.only(tally.table.of_whats(lambda what: what.outcome != _ALLOWED))
    rows = table.rows
    commands = _Names.of(list(map(words.command, table.whos)), rows.who)
    projects = _Names.of([who.project for who in table.whos], rows.who)
    _, causes = numbered(map(_CAUSE, table.whats))
    is_gap = table.of_whats(lambda what: bool(what.gap))
    groups = Groups.by(column(causes)[rows.what], commands.of_rows * is_gap)  # a gap is lifted for one command
    whats = list(picked(table.whats, rows.what[groups.examples]))
    found = map(
        Objection,
        *(map(operator.attrgetter(name), whats) for name in ("outcome", "target", "reason")),
        map(words.reason, whats),
        map(operator.attrgetter("remedy"), whats),
        rows.seen.added_up(groups.of_rows, len(whats)).listed(),
        commands.by_group(groups),
        projects.by_group(groups),
        itertools.repeat(table),
        itertools.repeat(groups.order),
        _between([*groups.starts.tolist(), len(groups.order)]),
    )
    return sorted(found, key=_urgency)


def _between(bounds: list[int]) -> Iterator[slice]:
    return map(slice, bounds, bounds[1:])


def _urgency(objection: Objection) -> tuple[int, int, str, str, str, str, int]:
    seen, gravity = objection.seen, _GRAVEST_FIRST.get(objection.reason or "", 2)
    return gravity, -seen.times, objection.target, objection.why, objection.remedy or "", objection.outcome, seen.first
