"""From blocks of lines to a tally. It works on whole columns, as a loop over the records would take longer than
reading them did."""

import array
import itertools
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import Event
from netguard.audit.counts.lines import NO_ID, Rows
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.shapes import ChangeLine, Traffic
from netguard.audit.counts.tally import HOUR, Seen, Slot, Tally, add_change, signs_in


class Counted(NamedTuple):
    tally: Tally  # of what the query wants
    lowest: int  # the time of any line, wanted or not
    highest: int
    ids: bytes  # eight bytes for each record


def count(blocks: Iterable[bytes], query: Query, elsewhere: Collection[int] = ()) -> Counted:
    """Each record once, and none whose id is counted `elsewhere`."""
    counter = _Counter(query, elsewhere)
    for block in blocks:
        counter.add(lines.read(block, with_sessions=query.needs_sessions))
    return counter.result()


class _Counter:
    def __init__(self, query: Query, elsewhere: Collection[int]) -> None:
        self._query = query
        self._known_ids, self._ids = set(elsewhere), array.array("Q")
        self._tally = Tally()
        self._lowest, self._highest = FOREVER, 0
        self._events: list[Event | None] = []
        self._times: list[int] = []
        self._bytes_out: Counter[Event | None] = Counter()
        self._bytes_in: Counter[Event | None] = Counter()

    def add(self, rows: Rows) -> None:
        self._tally.unreadable = self._tally.unreadable.plus(rows.unreadable)
        for change in rows.changes:
            self._add_change(change)
        if not rows.times:
            return
        low, high = min(rows.times), max(rows.times)
        self._lowest, self._highest = min(self._lowest, low), max(self._highest, high)
        is_wanted = self._first_copies(rows.ids)
        if self._query.sessions or not (self._query.covers(low) and self._query.covers(high)):
            is_wanted = self._within_query(rows, is_wanted or [True] * len(rows.ids))
        if is_wanted:
            rows = rows.only(is_wanted)
        self._events += rows.events
        self._times += rows.times
        for event, traffic in zip(rows.events, rows.traffic, strict=False):
            if traffic:
                self._bytes_out[event] += traffic.bytes_out
                self._bytes_in[event] += traffic.bytes_in
        if self._query.detailed:
            self._add_slots(itertools.zip_longest(rows.events, rows.times, rows.traffic, rows.sessions))

    def _first_copies(self, ids: list[int]) -> list[bool] | None:
        """For each record, whether it is new. None if all are, which is the usual case."""
        fresh = set(ids)
        if len(fresh) == len(ids) and NO_ID not in fresh and self._known_ids.isdisjoint(fresh):
            self._known_ids |= fresh
            self._ids.fromlist(ids)
            return None
        return None if fresh == {NO_ID} else list(map(self._is_first_copy, ids))

    def _is_first_copy(self, identity: int) -> bool:
        if identity in self._known_ids:
            return False
        if identity != NO_ID:
            self._known_ids.add(identity)
            self._ids.append(identity)
        return True

    def _within_query(self, rows: Rows, is_new: list[bool]) -> list[bool]:
        query = self._query
        wanted = [new and query.covers(time) for new, time in zip(is_new, rows.times, strict=True)]
        if not query.sessions:
            return wanted
        return [timely and session in query.sessions for timely, session in zip(wanted, rows.sessions, strict=True)]

    def _add_slots(self, rows: Iterable[tuple[Event | None, int, Traffic | None, str | None]]) -> None:
        for event, time, traffic, session in rows:
            if event:
                seen = Seen(1, time, time, traffic.bytes_out, traffic.bytes_in) if traffic else Seen(1, time, time)
                slots, slot = self._tally.slots.setdefault(event, {}), Slot(time // HOUR, session)
                slots[slot] = slots[slot].plus(seen) if slot in slots else seen

    def _add_change(self, line: ChangeLine) -> None:
        self._lowest, self._highest = min(self._lowest, line.time), max(self._highest, line.time)
        if self._is_first_copy(lines.identity(line)):
            add_change(self._tally, shapes.noted(line), Seen(1, line.time, line.time), self._query)

    def result(self) -> Counted:
        events = self._tally.events = _sightings(self._events, self._times)
        for event, sent in self._bytes_out.items():
            if event:
                events[event] = replace(events[event], bytes_out=sent, bytes_in=self._bytes_in[event])
        self._tally.note_signs(signs_in(events))
        return Counted(self._tally, self._lowest, self._highest, self._ids.tobytes())


def _sightings(events: list[Event | None], times: list[int]) -> dict[Event, Seen]:
    """In order of time, the value that a dictionary keeps for a key is its last; backwards, its first."""
    if times != (in_order := sorted(times)):
        events, times = list(map(events.__getitem__, sorted(range(len(times)), key=times.__getitem__))), in_order
    counts = Counter(events)
    lasts = dict(zip(events, times, strict=True))  # it has its keys in the same order as `counts`
    firsts = dict(zip(reversed(events), reversed(times), strict=True))
    sightings = map(Seen, counts.values(), map(firsts.__getitem__, counts), lasts.values())
    return {event: seen for event, seen in zip(counts, sightings, strict=True) if event}
