"""Counts with first and last sighting. Tallies add up in any order, so clock skew cannot change a figure."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import ADDRESS_CHECK, Device, Event, Noted, Unreadable, Value
from netguard.audit.counts.lines import NO_ID, Rows
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.shapes import ChangeLine, Head, Line
from netguard.model import Outcome, Reason

HOUR = 3_600_000

K = TypeVar("K")


class Seen(Value, frozen=True):
    times: int = 0
    first: int = FOREVER
    last: int = 0
    bytes_out: int = 0
    bytes_in: int = 0

    def plus(self, other: "Seen") -> "Seen":
        return Seen(
            self.times + other.times,
            self.first if self.first < other.first else other.first,
            self.last if self.last > other.last else other.last,
            self.bytes_out + other.bytes_out,
            self.bytes_in + other.bytes_in,
        )


class Slot(Value, frozen=True):
    hour: int  # since 1970
    session: str | None


class Sign(Value, frozen=True):
    """A sign of life. One from a decision names no policy."""

    device: Device
    mode: str | None
    policy: str | None = None
    policy_uid: str | None = None


class Tally(msgspec.Struct):
    """Only `events` is filled as records are counted; `settle` moves the endings to `traffic`."""

    events: dict[Event, Seen] = {}  # decisions
    traffic: dict[Event, Seen] = {}  # connections that ended, with their bytes
    slots: dict[Event, dict[Slot, Seen]] = {}  # both, by hour and session; only for a detailed query
    changes: dict[Noted, Seen] = {}  # without checkpoints
    signs: dict[Sign, int] = {}  # the time of the latest of each, whatever the window
    unreadable: Unreadable = Unreadable()

    def absorb(self, other: "Tally") -> None:
        add_up(other.events.items(), self.events)
        add_up(other.changes.items(), self.changes)
        for event, slots in other.slots.items():
            add_up(slots.items(), self.slots.setdefault(event, {}))

    def note_signs(self, signs: Iterable[tuple[Sign, int]]) -> None:
        for sign, time in signs:
            self.signs[sign] = max(time, self.signs.get(sign, 0))


def add_up(rows: Iterable[tuple[K, Seen]], table: dict[K, Seen] | None = None) -> dict[K, Seen]:
    table = {} if table is None else table
    for key, seen in rows:
        before = table.get(key)
        table[key] = seen if before is None else before.plus(seen)
    return table


def total(sightings: Iterable[Seen]) -> Seen:
    return functools.reduce(Seen.plus, sightings, Seen())


class Counted(NamedTuple):
    tally: Tally  # of what the query wants
    lowest: int  # the time of any line, wanted or not
    highest: int
    ids: set[int]


def count(blocks: Iterable[bytes], query: Query, elsewhere: Collection[int] = ()) -> Counted:
    """Each record once, and none whose id is counted `elsewhere`."""
    counter = _Counter(query, elsewhere)
    for block in blocks:
        counter.add(lines.read(block, whole=query.needs_sessions))
    return counter.result()


class _Counter:
    def __init__(self, query: Query, elsewhere: Collection[int]) -> None:
        self._query = query
        self._ids = set(elsewhere)
        self._tally = Tally()
        self._lowest, self._highest = FOREVER, 0
        self._times: defaultdict[Event | None, list[int]] = defaultdict(list)
        self._bytes_out: defaultdict[Event | None, int] = defaultdict(int)
        self._bytes_in: defaultdict[Event | None, int] = defaultdict(int)

    def add(self, rows: Rows) -> None:
        self._tally.unreadable = self._tally.unreadable.plus(rows.unreadable)
        for change in rows.changes:
            self._add_change(change)
        if not rows.times:
            return
        low, high = min(rows.times), max(rows.times)
        self._lowest, self._highest = min(self._lowest, low), max(self._highest, high)
        wanted: Iterable[tuple[Event | None, Head]] = zip(rows.events, rows.heads, strict=True)
        if (firsts := self._first_copies(rows.ids)) is not None:
            wanted = itertools.compress(wanted, firsts)
        if not (self._query.covers(low) and self._query.covers(high)):
            wanted = (row for row in wanted if self._query.covers(row[1].time))
        if self._query.needs_sessions:
            wanted = filter(self._add_by_session, wanted)
        times = self._times
        for event, head in wanted:
            times[event].append(head.time)
            if head.traffic:
                self._bytes_out[event] += head.traffic.bytes_out
                self._bytes_in[event] += head.traffic.bytes_in

    def _first_copies(self, ids: list[int]) -> list[bool] | None:
        """For each record, whether it is new. None if all are, which is the usual case."""
        fresh = set(ids)
        if len(fresh) == len(ids) and NO_ID not in fresh and self._ids.isdisjoint(fresh):
            self._ids |= fresh
            return None
        return list(map(self._is_first_copy, ids))

    def _is_first_copy(self, identity: int) -> bool:
        if identity == NO_ID:
            return True
        is_first = identity not in self._ids
        self._ids.add(identity)
        return is_first

    def _add_by_session(self, row: tuple[Event | None, Head]) -> bool:
        """False if the record is of no wanted session."""
        event, line = row
        assert isinstance(line, Line)
        session, time = line.session, line.time
        if event is None or not self._query.wants_session(session):
            return False
        if self._query.detailed:
            traffic = line.traffic
            seen = Seen(1, time, time, traffic.bytes_out, traffic.bytes_in) if traffic else Seen(1, time, time)
            slots, slot = self._tally.slots.setdefault(event, {}), Slot(time // HOUR, session)
            slots[slot] = slots[slot].plus(seen) if slot in slots else seen
        return True

    def _add_change(self, line: ChangeLine) -> None:
        self._lowest, self._highest = min(self._lowest, line.time), max(self._highest, line.time)
        if self._is_first_copy(lines.identity(line)):
            add_change(self._tally, shapes.noted(line), Seen(1, line.time, line.time), self._query)

    def result(self) -> Counted:
        bytes_out, bytes_in = self._bytes_out.get, self._bytes_in.get
        events = self._tally.events = {
            event: Seen(len(times), min(times), max(times), bytes_out(event, 0), bytes_in(event, 0))
            for event, times in self._times.items()
            if event
        }
        self._tally.note_signs(signs_in(events))
        return Counted(self._tally, self._lowest, self._highest, self._ids)


def add_change(tally: Tally, change: Noted, seen: Seen, query: Query) -> None:
    tally.note_signs([(Sign(change.device, change.mode, change.policy, change.policy_uid), seen.last)])
    if change.kind != "checkpoint" and query.covers(seen.last) and query.wants_session(change.session):
        add_up([(change, seen)], tally.changes)


def signs_in(events: dict[Event, Seen]) -> Iterator[tuple[Sign, int]]:
    latest: dict[tuple[Device, str | None], int] = {}
    for event, seen in events.items():
        if seen.last > latest.get(key := (event.device, event.mode), -1):
            latest[key] = seen.last
    return ((Sign(device, mode), time) for (device, mode), time in latest.items())


def settle(tally: Tally, query: Query) -> Tally:
    """The final figures: one decision for each of dsh-netguard's fetches, and only the events that were asked for."""
    counted = _fold_address_checks(tally.events)
    wanted = {event: seen for event, seen in counted.items() if query.wants(event)} if query.has_filters else counted
    return Tally(
        events={event: seen for event, seen in wanted.items() if not event.is_ending},
        traffic={event: seen for event, seen in wanted.items() if event.is_ending},
        slots={event: slots for event, slots in _fold_in_slots(tally.slots).items() if slots and query.wants(event)},
        changes={change: seen for change, seen in tally.changes.items() if query.wants_change(change)},
        signs={sign: time for sign, time in tally.signs.items() if query.wants_device(sign.device)},
        unreadable=tally.unreadable,
    )


def _fetch_of(event: Event) -> object:
    resolved = event.outcome != Outcome.BLOCKED and event.reason in (None, Reason.ALLOWLIST, Reason.DENYLIST)
    is_part = event.note == ADDRESS_CHECK or (resolved and event.agent == "dsh")
    return is_part and (event.destination, event.port, event.tool, event.channel, event.device)


def _fold_address_checks(table: dict[Event, Seen]) -> dict[Event, Seen]:
    """An address check that refuses replaces the name check that dsh-netguard recorded just before it."""
    owed: Counter[object] = Counter()
    for event in [event for event in table if event.note == ADDRESS_CHECK]:
        owed[_fetch_of(event)] += table[event].times
    if not owed:
        return table
    table = dict(table)
    for event in sorted((event for event in table if not event.note and owed[_fetch_of(event)]), key=repr):
        taken = min(owed[_fetch_of(event)], table[event].times)
        owed[_fetch_of(event)] -= taken
        table[event] = replace(table[event], times=table[event].times - taken)
    return {event: seen for event, seen in table.items() if seen.times}


def _fold_in_slots(table: dict[Event, dict[Slot, Seen]]) -> dict[Event, dict[Slot, Seen]]:
    fetches = {_fetch_of(event) for event in table if event.note == ADDRESS_CHECK}
    by_slot: defaultdict[Slot, dict[Event, Seen]] = defaultdict(dict)
    folded = dict(table)
    for event in [event for event in table if fetches and _fetch_of(event) in fetches]:
        folded[event] = {}
        for slot, seen in table[event].items():
            by_slot[slot][event] = seen
    for slot, events in by_slot.items():
        for event, seen in _fold_address_checks(events).items():
            folded[event][slot] = seen
    return folded
