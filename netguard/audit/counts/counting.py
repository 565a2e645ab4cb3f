"""From blocks of lines to a tally."""

import array
import itertools
from collections.abc import Collection, Iterable
from typing import NamedTuple

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import Event, Unreadable
from netguard.audit.counts.lines import NO_ID, Kind, Rows
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.tally import HOUR, Seen, Sign, Slot, Tally, add_change, grouped


class Stretch(NamedTuple):
    """What some blocks held, whether the query wanted it or not."""

    lowest: int  # time
    highest: int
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
        return self._reader.is_full

    def add(self, blocks: Iterable[bytes], elsewhere: Collection[int] = ()) -> Stretch:
        """Each record once, and none whose id is counted `elsewhere`."""
        ids, found = _Ids(elsewhere), Tally()
        lowest, highest = FOREVER, 0
        for block in blocks:
            rows = self._reader.read(block)
            found.unreadable = found.unreadable.plus(rows.unreadable)
            if times := sorted(rows.times + [line.time for line in rows.changes]):  # quicker than `min` and `max`
                lowest, highest = min(lowest, times[0]), max(highest, times[-1])
            rows = ids.first_copies(rows)
            for line in rows.changes:
                add_change(found, shapes.noted(line), Seen(1, line.time, line.time), self._query)
            found.note_signs(_signs(rows))
            self._add_records(rows if self._query.covers(lowest) and self._query.covers(highest) else self._cut(rows))
        self._tally.absorb(found)
        return Stretch(lowest, highest, found.unreadable, found.signs, ids.met.tobytes())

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
        for kind in self._counted:
            seen = kind.take()
            if kind.what and kind.who:
                tally.add(kind.what, kind.who, seen)
        if self._slots:
            events = {kind: Event(kind.what, kind.who) for kind in self._counted if kind.what and kind.who}
            tally.slots = [
                Slot(events[kind], session, slot.take())
                for (kind, session, _), slot in self._slots.items()
                if kind.what
            ]
        self._counted, self._slots = [], {}
        self._reader.forget_if_full()
        return tally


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


def _signs(rows: Rows) -> list[tuple[Sign, int]]:
    signs = [kind.sign for kind in rows.kinds]
    is_one_machine = signs and signs.count(signs[0]) == len(signs)
    times_of = {signs[0]: rows.times} if is_one_machine else grouped(signs, rows.times)
    return [(sign, max(times)) for sign, times in times_of.items() if sign]


class _Ids:
    def __init__(self, elsewhere: Collection[int]) -> None:
        self.met = array.array("Q", elsewhere)
        self._known = set(elsewhere)

    def first_copies(self, rows: Rows) -> Rows:
        """Without the lines that were met before."""
        ids = rows.ids + list(map(lines.identity, rows.changes))
        self._known.update(ids)
        self._known.discard(NO_ID)
        if len(self._known) == len(self.met) + len(ids):
            self.met.fromlist(ids)
            return rows
        earlier, is_new = set(ids).intersection(self.met), []
        for identity in ids:
            is_new.append(identity == NO_ID or identity not in earlier)
            earlier.add(identity)
        self.met.extend(filter(None, itertools.compress(ids, is_new)))
        return rows.only(is_new)._replace(changes=list(itertools.compress(rows.changes, is_new[len(rows.ids) :])))
