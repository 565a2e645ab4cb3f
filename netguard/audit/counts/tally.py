"""Counts with first and last sighting. Tallies add up in any order, so clock skew cannot change a figure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from netguard.audit.counts.events import ADDRESS_CHECK, Device, Event, Noted, Unreadable, Value
from netguard.audit.counts.query import FOREVER, Query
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


class Tally:
    """Only `events` is filled as records are counted; `settle` moves the endings to `traffic`."""

    def __init__(self) -> None:
        self.events: dict[Event, Seen] = {}  # decisions
        self.traffic: dict[Event, Seen] = {}  # connections that ended, with their bytes
        self.slots: dict[Event, dict[Slot, Seen]] = {}  # both, by hour and session; only for a detailed query
        self.changes: dict[Noted, Seen] = {}  # without checkpoints
        self.signs: dict[Sign, int] = {}  # the time of the latest of each, whatever the window
        self.unreadable = Unreadable()

    def absorb(self, other: "Tally") -> None:
        """It uses the other one up."""
        if self.events:
            add_up(other.events.items(), self.events)
        else:
            self.events.update(other.events)
        add_up(other.changes.items(), self.changes)
        for event, slots in other.slots.items():
            if (own := self.slots.setdefault(event, slots)) is not slots:
                add_up(slots.items(), own)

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
    if not (columns := list(zip(*map(msgspec.structs.astuple, sightings), strict=True))):
        return Seen()
    times, firsts, lasts, bytes_out, bytes_in = columns
    return Seen(sum(times), min(firsts), max(lasts), sum(bytes_out), sum(bytes_in))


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
    tally.events, tally.slots = _fold_address_checks(tally.events), _fold_in_slots(tally.slots)
    if query.has_filters:
        tally.events = {event: seen for event, seen in tally.events.items() if query.wants(event)}
        tally.slots = {event: slots for event, slots in tally.slots.items() if query.wants(event)}
    tally.traffic = {event: tally.events.pop(event) for event in [event for event in tally.events if event.is_ending]}
    tally.changes = {change: seen for change, seen in tally.changes.items() if query.wants_change(change)}
    tally.signs = {sign: time for sign, time in tally.signs.items() if query.wants_device(sign.device)}
    return tally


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
    if not fetches:
        return table
    by_slot: defaultdict[Slot, dict[Event, Seen]] = defaultdict(dict)
    folded = dict(table)
    for event in [event for event in table if _fetch_of(event) in fetches]:
        folded[event] = {}
        for slot, seen in table[event].items():
            by_slot[slot][event] = seen
    for slot, events in by_slot.items():
        for event, seen in _fold_address_checks(events).items():
            folded[event][slot] = seen
    return {event: slots for event, slots in folded.items() if slots}
