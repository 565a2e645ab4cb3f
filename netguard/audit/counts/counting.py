"""From blocks of lines to a tally."""

import array
import bisect
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import Event, Unreadable
from netguard.audit.counts.kinds import Kind
from netguard.audit.counts.lines import NO_ID, Rows
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.tally import HOUR, Seen, Sign, Slot, Tally, add_change, grouped


class Stretch(NamedTuple):
    """What some blocks held, whether the query wanted it or not."""

    lowest: int  # time
    highest: int
    hours: list[int]  # in which it has a record
    unreadable: Unreadable
    signs: dict[Sign, int]
    ids: bytes  # eight bytes for each record


class Counter:
    """Adds up what a query wants of any number of stretches, until the sum is taken."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._reader = lines.Reader(with_sessions=query.needs_sessions)
        self._tally = Tally()
        self._counted: list[Kind] = []
        self._slots: dict[tuple[Kind, str | None, int], Kind] = {}  # with the session and the hour

    @property
    def is_full(self) -> bool:
        return self._reader.kinds.is_full

    def add(self, blocks: Iterable[memoryview], elsewhere: Collection[int] = ()) -> Stretch:
        """Each record once, and none whose id is counted `elsewhere`."""
        # All at once: reading a block drives the kinds out of the processor's cache.
        rows, found = lines.joined(map(self._reader.read, blocks)), Tally()
        unreadable = rows.unreadable
        times = sorted(rows.times + [line.time for line in rows.changes])  # quicker than `min` and `max`
        lowest, highest = (times[0], times[-1]) if times else (FOREVER, 0)
        rows, ids = _first_copies(rows, elsewhere)
        for line in rows.changes:
            add_change(found, shapes.noted(line), Seen(1, line.time, line.time), self._query)
        found.note_signs(_signs(rows))
        self._add_records(rows if self._query.covers(lowest) and self._query.covers(highest) else self._cut(rows))
        self._tally.absorb(found)
        return Stretch(lowest, highest, _hours(times), unreadable, found.signs, array.array("Q", ids).tobytes())

    def _cut(self, rows: Rows) -> Rows:
        return rows.only(list(map(self._query.covers, rows.times)))

    def _add_records(self, rows: Rows) -> None:
        if self._query.sessions:
            rows = rows.only(list(map(self._query.wants_session, rows.sessions)))
        self._counted += _count(rows.kinds, rows)
        if self._query.detailed:
            keys = zip(rows.kinds, rows.sessions, [time // HOUR for time in rows.times], strict=True)
            slots = self._slots
            _count([slots.get(key) or slots.setdefault(key, Kind()) for key in keys], rows)

    def take(self) -> Tally:
        tally, self._tally = self._tally, Tally()
        table = tally.table = defaultdict(dict)
        for kind, seen in zip(self._counted, _taken(self._counted), strict=True):
            if kind.what and kind.who and (before := table[kind.what].setdefault(kind.who, seen)) is not seen:
                table[kind.what][kind.who] = before.plus(seen)
        table.default_factory = None
        if self._slots:
            events = {kind: Event(kind.what, kind.who) for kind in self._counted if kind.what and kind.who}
            tally.slots = [
                Slot(events[kind], session, seen)
                for (kind, session, _), seen in zip(self._slots, _taken(self._slots.values()), strict=True)
                if kind.what
            ]
        self._counted, self._slots = [], {}
        self._reader.kinds.forget_if_full()
        return tally


def _hours(ascending_times: list[int]) -> list[int]:
    hours, position = [], 0
    while position < len(ascending_times):
        hours.append(ascending_times[position] // HOUR)
        position = bisect.bisect_left(ascending_times, (hours[-1] + 1) * HOUR, position)
    return hours


def _count(kinds: list[Kind], rows: Rows) -> list[Kind]:
    """Counts each row under its kind, and gives those that had no count before."""
    new = []
    for kind, time in zip(kinds, rows.times, strict=True):
        if time > kind.last:
            kind.last = time
        if time < kind.first:
            kind.first = time
            if not kind.times:
                new.append(kind)
        kind.times += 1
    for kind, traffic in zip(itertools.compress(kinds, rows.traffic), filter(None, rows.traffic), strict=True):
        kind.bytes_out += traffic.bytes_out
        kind.bytes_in += traffic.bytes_in
    return new


def _taken(kinds: Iterable[Kind]) -> Iterator[Seen]:
    """Their counts, which then start again."""
    for kind in kinds:
        yield Seen(kind.times, kind.first, kind.last, kind.bytes_out, kind.bytes_in)
        kind.times = kind.last = kind.bytes_out = kind.bytes_in = 0
        kind.first = FOREVER


def _signs(rows: Rows) -> list[tuple[Sign, int]]:
    signs = [kind.sign for kind in rows.kinds]
    is_one_machine = signs and signs.count(signs[0]) == len(signs)
    times_of = {signs[0]: rows.times} if is_one_machine else grouped(signs, rows.times)
    return [(sign, max(times)) for sign, times in times_of.items() if sign]


def _first_copies(rows: Rows, elsewhere: Collection[int]) -> tuple[Rows, list[int]]:
    """Without the lines that were met before; and all ids, each once."""
    ids = rows.ids + list(map(lines.identity, rows.changes))
    distinct = set(ids)
    if not elsewhere and len(distinct) == len(ids) and NO_ID not in distinct:
        return rows, ids
    met, is_new = set(elsewhere), []
    for identity in ids:
        is_new.append(identity == NO_ID or identity not in met)
        met.add(identity)
    changes = list(itertools.compress(rows.changes, is_new[len(rows.ids) :]))
    return rows.only(is_new)._replace(changes=changes), list(met - {NO_ID})
