"""The sightings of events, as columns. A row names the halves of its event by their positions in two lists."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import astuple

from netguard.audit.counts.columns import Column, Groups, Mask, Sightings, column, picked
from netguard.audit.counts.events import Event, What, Who
from netguard.audit.counts.sightings import Seen, Slot, numbered

T = TypeVar("T")

Period = tuple[str | None, int]  # a session and an hour
ANY_PERIOD: Period = (None, -1)  # unless a query is detailed


class Rows(NamedTuple):
    what: Column
    who: Column
    period: Column
    seen: Sightings

    @classmethod
    def of(cls, columns: Iterable[Column]) -> "Rows":
        what, who, period, *seen = columns
        return cls(what, who, period, Sightings(*seen))

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        return cls.of(map(np.concatenate, zip(*(part.columns for part in (_NO_ROWS, *parts)), strict=True)))

    @property
    def columns(self) -> list[Column]:
        return [self.what, self.who, self.period, *self.seen]

    def only(self, positions: Column) -> "Rows":
        return Rows.of(each[positions] for each in self.columns)

    def added_up(self) -> "Rows":
        """One for each event and period."""
        return self.by_group(Groups.by(self.what, self.who, self.period))

    def by_group(self, groups: Groups) -> "Rows":
        """One for each, whose rows must be of one event and period."""
        examples = groups.examples
        seen = self.seen.added_up(groups.of_rows, len(examples))
        return Rows(self.what[examples], self.who[examples], self.period[examples], seen)


_NO_ROWS = Rows.of([column([])] * 8)


class Table(NamedTuple):
    """Each list has no value twice, and none that no row names. Several rows may be of one event."""

    whats: list[What]
    whos: list[Who]
    periods: list[Period]
    rows: Rows

    @classmethod
    def of(cls, slots: Iterable[Slot]) -> "Table":
        listed = list(slots)
        whats, what = numbered(slot.event.what for slot in listed)
        whos, who = numbered(slot.event.who for slot in listed)
        periods, period = numbered((slot.session, slot.hour) for slot in listed)
        seen = np.array([astuple(slot.seen) for slot in listed], np.int64).reshape(-1, len(Sightings._fields))
        return cls(whats, whos, periods, Rows.of([column(what), column(who), column(period), *seen.T]))

    @classmethod
    def trimmed(cls, whats: list[What], whos: list[Who], periods: list[Period], rows: Rows) -> "Table":
        """Of lists that may hold more than the rows name."""
        whats, what = _in_use(whats, rows.what)
        whos, who = _in_use(whos, rows.who)
        periods, period = _in_use(periods, rows.period)
        return cls(whats, whos, periods, Rows(what, who, period, rows.seen))

    @classmethod
    def joined(cls, tables: Sequence["Table"]) -> "Table":
        if len(tables) == 1:
            return tables[0]
        whats, what = _in_one_list([(table.whats, table.rows.what) for table in tables])
        whos, who = _in_one_list([(table.whos, table.rows.who) for table in tables])
        periods, period = _in_one_list([(table.periods, table.rows.period) for table in tables])
        seen = [table.rows.seen for table in tables]
        return cls(whats, whos, periods, Rows.joined(map(Rows, what, who, period, seen)))

    @classmethod
    def sum_of(cls, tables: Sequence["Table"]) -> "Table":
        """As `joined`, in fewer rows."""
        whole = cls.joined(tables)
        return whole._replace(rows=whole.rows.added_up()) if len(tables) > 1 else whole

    def of_whats(self, holds: Callable[[What], bool]) -> Mask:
        """Whether that holds for each row."""
        return np.fromiter(map(holds, self.whats), bool)[self.rows.what]

    def of_whos(self, holds: Callable[[Who], bool]) -> Mask:
        return np.fromiter(map(holds, self.whos), bool)[self.rows.who]

    def only(self, is_wanted: Mask) -> "Table":
        if is_wanted.all():
            return self
        return Table.trimmed(self.whats, self.whos, self.periods, self.rows.only(np.flatnonzero(is_wanted)))

    def respelt(self, of_what: Callable[[What], What], of_who: Callable[[Who], Who]) -> "Table":
        """With each half replaced, so that events which differed may now be one."""
        whats, what = numbered(map(of_what, self.whats))
        whos, who = numbered(map(of_who, self.whos))
        rows = self.rows._replace(what=column(what)[self.rows.what], who=column(who)[self.rows.who])
        return Table(whats, whos, self.periods, rows)

    def totals(self) -> dict[What, Seen]:
        sightings = self.rows.seen.added_up(self.rows.what, len(self.whats))
        return dict(zip(self.whats, sightings.listed(), strict=True))

    def count_events(self) -> int:
        return len(Groups.by(self.rows.what, self.rows.who).starts)

    def events(self) -> dict[Event, Seen]:
        rows = self.rows._replace(period=np.zeros_like(self.rows.period)).added_up()
        return dict(zip(self.events_of(rows.what, rows.who), rows.seen.listed(), strict=True))

    def events_of(self, what: Column, who: Column) -> Iterable[Event]:
        return map(Event, picked(self.whats, what), picked(self.whos, who))

    def slots(self) -> list[Slot]:
        rows = self.rows
        by_event = Groups.by(rows.what, rows.who)  # so that the slots of an event share one object
        examples = by_event.examples
        events = list(self.events_of(rows.what[examples], rows.who[examples]))
        sessions = [session for session, _ in self.periods]
        return list(map(Slot, picked(events, by_event.of_rows), picked(sessions, rows.period), rows.seen.listed()))


def _in_use(values: list[T], positions: Column) -> tuple[list[T], Column]:
    """The values at these positions, and their positions among those."""
    if len(values) == 1 and len(positions):  # as the periods mostly are
        return values, positions
    is_used = np.zeros(len(values), bool)
    is_used[positions] = True
    return list(itertools.compress(values, is_used.tolist())), (np.cumsum(is_used, dtype=np.int64) - 1)[positions]


def _in_one_list(parts: list[tuple[list[T], Column]]) -> tuple[list[T], list[Column]]:
    """The values of all parts, and each part's positions among those."""
    values, moved_to = numbered(itertools.chain.from_iterable(listed for listed, _ in parts))
    remaining = iter(moved_to)
    return values, [column(remaining, len(listed))[positions] for listed, positions in parts]
