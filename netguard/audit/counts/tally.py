"""Counts with first and last sighting. Tallies add up in any order, so clock skew cannot change a figure."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from netguard.audit.counts.events import ADDRESS_CHECK, Device, Event, Noted, Unreadable, Value, What, Who
from netguard.audit.counts.query import FOREVER, Query
from netguard.model import Outcome, Reason

HOUR = 3_600_000

K = TypeVar("K")
V = TypeVar("V")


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
    """Sightings of an event in one session and hour. Another slot may hold more of the same."""

    event: Event
    session: str | None
    seen: Seen

    @property
    def hour(self) -> int:
        return self.seen.first // HOUR


class Sign(Value, frozen=True):
    """A sign of life. One from a decision names no policy."""

    device: Device
    mode: str | None
    policy: str | None = None
    policy_uid: str | None = None


Table = dict[What, dict[Who, Seen]]  # events, by their halves


class Tally:
    """Only `table` is filled as records are counted; `settle` moves the endings to `traffic`."""

    def __init__(self) -> None:
        self.table: Table = {}  # decisions
        self.traffic: Table = {}  # connections that ended, with their bytes
        self.slots: list[Slot] = []  # both, by hour and session; only for a detailed query
        self.changes: dict[Noted, Seen] = {}  # without checkpoints
        self.signs: dict[Sign, int] = {}  # the time of the latest of each, whatever the window
        self.unreadable = Unreadable()

    @functools.cached_property
    def totals(self) -> dict[What, Seen]:
        """The decisions whoever tried them, once they are settled."""
        return {what: total(callers.values()) for what, callers in self.table.items()}

    @functools.cached_property
    def callers(self) -> set[Who]:
        return set().union(*self.table.values())

    def by_destination(self) -> dict[str, Seen]:
        return add_up((what.destination, seen) for what, seen in self.totals.items())

    def add(self, what: What, who: Who, seen: Seen) -> None:
        if (callers := self.table.get(what)) is None:
            self.table[what] = {who: seen}
        else:
            callers[who] = callers[who].plus(seen) if who in callers else seen

    def absorb(self, other: "Tally") -> None:
        """It uses the other one up."""
        for what, callers in other.table.items():
            if (known := self.table.setdefault(what, callers)) is not callers:
                add_up(callers.items(), known)
        add_up(other.changes.items(), self.changes)
        self.slots += other.slots

    def note_signs(self, signs: Iterable[tuple[Sign, int]]) -> None:
        for sign, time in signs:
            self.signs[sign] = max(time, self.signs.get(sign, 0))


def table_of(rows: Iterable[tuple[Event, Seen]]) -> Table:
    tally = Tally()
    for event, seen in rows:
        tally.add(event.what, event.who, seen)
    return tally.table


def events_in(table: Table) -> Iterator[tuple[Event, Seen]]:
    return ((Event(what, who), seen) for what, callers in table.items() for who, seen in callers.items())


def add_up(rows: Iterable[tuple[K, Seen]], table: dict[K, Seen] | None = None) -> dict[K, Seen]:
    table = {} if table is None else table
    for key, seen in rows:
        before = table.get(key)
        table[key] = seen if before is None else before.plus(seen)
    return table


def total(sightings: Iterable[Seen]) -> Seen:
    times, first, last, bytes_out, bytes_in = 0, FOREVER, 0, 0, 0
    for seen in sightings:
        times += seen.times
        bytes_out += seen.bytes_out
        bytes_in += seen.bytes_in
        if seen.first < first:
            first = seen.first
        if seen.last > last:
            last = seen.last
    return Seen(times, first, last, bytes_out, bytes_in)


def grouped(keys: Iterable[K], values: Iterable[V]) -> dict[K, list[V]]:
    groups: defaultdict[K, list[V]] = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        groups[key].append(value)
    return groups


def numbered(values: Iterable[K]) -> tuple[list[K], list[int]]:
    """The distinct values, and for each of the given ones its position among those."""
    positions: defaultdict[K, int] = defaultdict(itertools.count().__next__)
    numbers = list(map(positions.__getitem__, values))
    return list(positions), numbers


def add_change(tally: Tally, change: Noted, seen: Seen, query: Query) -> None:
    tally.note_signs([(Sign(change.device, change.mode, change.policy, change.policy_uid), seen.last)])
    if change.kind != "checkpoint" and query.covers(seen.last) and query.wants_session(change.session):
        add_up([(change, seen)], tally.changes)


def settle(tally: Tally, query: Query) -> Tally:
    """The final figures: one decision for each of dsh-netguard's fetches, and only the events that were asked for."""
    if any(what.note == ADDRESS_CHECK for what in tally.table):
        events = dict(events_in(tally.table))
        fetches = {_fetch_of(event) for event in events if event.what.note == ADDRESS_CHECK}
        tally.table, tally.slots = table_of(_fold_address_checks(events).items()), _fold_in_slots(tally.slots, fetches)
    if query.has_filters:
        tally.table = table_of((event, seen) for event, seen in events_in(tally.table) if query.wants(event))
        wants = functools.cache(query.wants)
        tally.slots = [slot for slot in tally.slots if wants(slot.event)]
    tally.traffic = {what: tally.table.pop(what) for what in list(tally.table) if what.is_ending}
    tally.changes = {change: seen for change, seen in tally.changes.items() if query.wants_change(change)}
    tally.signs = {sign: time for sign, time in tally.signs.items() if query.wants_device(sign.device)}
    return tally


def _fetch_of(event: Event) -> object:
    resolved = event.what.outcome != Outcome.BLOCKED and event.what.reason in (None, Reason.ALLOWLIST, Reason.DENYLIST)
    is_part = event.what.note == ADDRESS_CHECK or (resolved and event.who.agent == "dsh")
    return is_part and (event.what.destination, event.what.port, event.who.tool, event.what.channel, event.who.device)


def _fold_address_checks(table: dict[Event, Seen]) -> dict[Event, Seen]:
    """An address check that refuses replaces the name check that dsh-netguard recorded just before it."""
    owed: Counter[object] = Counter()
    for event in [event for event in table if event.what.note == ADDRESS_CHECK]:
        owed[_fetch_of(event)] += table[event].times
    if not owed:
        return table
    table = dict(table)
    for event in sorted((event for event in table if not event.what.note and owed[_fetch_of(event)]), key=repr):
        taken = min(owed[_fetch_of(event)], table[event].times)
        owed[_fetch_of(event)] -= taken
        table[event] = replace(table[event], times=table[event].times - taken)
    return {event: seen for event, seen in table.items() if seen.times}


def _fold_in_slots(slots: list[Slot], fetches: set[object]) -> list[Slot]:
    by_period: defaultdict[tuple[int, str | None], dict[Event, Seen]] = defaultdict(dict)
    folded = []
    for slot in slots:
        if _fetch_of(slot.event) in fetches:
            add_up([(slot.event, slot.seen)], by_period[slot.hour, slot.session])
        else:
            folded.append(slot)
    for (_, session), events in by_period.items():
        folded += [Slot(event, session, seen) for event, seen in _fold_address_checks(events).items()]
    return folded
