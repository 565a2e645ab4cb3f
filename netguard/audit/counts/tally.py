"""Counts with first and last sighting. Tallies add up in any order, so clock skew cannot change a figure."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from netguard.audit.counts.events import ADDRESS_CHECK, Device, Event, Noted, Unreadable, Value, What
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


class Group(NamedTuple):
    """The events that differ only in who tried them."""

    events: list[Event]
    sightings: list[Seen]  # of each
    seen: Seen  # of all


class Tally:
    """Only `events` is filled as records are counted; `settle` moves the endings to `traffic`."""

    def __init__(self) -> None:
        self.events: dict[Event, Seen] = {}  # decisions
        self.traffic: dict[Event, Seen] = {}  # connections that ended, with their bytes
        self.slots: list[Slot] = []  # both, by hour and session; only for a detailed query
        self.changes: dict[Noted, Seen] = {}  # without checkpoints
        self.signs: dict[Sign, int] = {}  # the time of the latest of each, whatever the window
        self.unreadable = Unreadable()

    @functools.cached_property
    def by_what(self) -> dict[What, Group]:
        """The decisions, once they are settled."""
        groups: defaultdict[What, tuple[list[Event], list[Seen]]] = defaultdict(lambda: ([], []))
        for event, seen in self.events.items():
            events, sightings = groups[event.what]
            events.append(event)
            sightings.append(seen)
        return {what: Group(events, sightings, total(sightings)) for what, (events, sightings) in groups.items()}

    def absorb(self, other: "Tally") -> None:
        """It uses the other one up."""
        if self.events:
            add_up(other.events.items(), self.events)
        else:
            self.events.update(other.events)
        add_up(other.changes.items(), self.changes)
        self.slots += other.slots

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


def signs_in(events: dict[Event, Seen]) -> Iterator[tuple[Sign, int]]:
    times = grouped([event.who for event in events], [seen.last for seen in events.values()])
    latest = grouped([(who.device, who.mode) for who in times], map(max, times.values()))
    return ((Sign(device, mode), max(times)) for (device, mode), times in latest.items())


def settle(tally: Tally, query: Query) -> Tally:
    """The final figures: one decision for each of dsh-netguard's fetches, and only the events that were asked for."""
    if fetches := {_fetch_of(event) for event in tally.events if event.what.note == ADDRESS_CHECK}:
        tally.events, tally.slots = _fold_address_checks(tally.events), _fold_in_slots(tally.slots, fetches)
    if query.has_filters:
        tally.events = {event: seen for event, seen in tally.events.items() if query.wants(event)}
        wants = functools.cache(query.wants)
        tally.slots = [slot for slot in tally.slots if wants(slot.event)]
    tally.traffic = {
        event: tally.events.pop(event) for event in [event for event in tally.events if event.what.is_ending]
    }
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
