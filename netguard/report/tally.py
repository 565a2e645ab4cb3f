"""Counts with first and last sighting. Tallies add up in any order, so clock skew cannot change a figure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from netguard.model import Outcome, Reason
from netguard.report import events
from netguard.report.events import ADDRESS_CHECK, Event, FullLine, Line, Unreadable, Who
from netguard.report.query import FOREVER, Query

HOUR = 3_600_000

K = TypeVar("K")


class Seen(NamedTuple):
    times: int = 0
    first: int = FOREVER
    last: int = 0

    def plus(self, other: "Seen") -> "Seen":
        return Seen(self.times + other.times, min(self.first, other.first), max(self.last, other.last))


class Slot(NamedTuple):
    """A row of the table of hours or of sessions."""

    hour: int | None  # since 1970
    who: Who | None
    outcome: str
    note: str | None


class Tally(msgspec.Struct):
    events: dict[Event, Seen] = {}
    slots: dict[Slot, Seen] = {}  # only for a detailed query
    unreadable: Unreadable = Unreadable()

    def absorb(self, other: "Tally") -> None:
        add_up(other.events.items(), self.events)
        add_up(other.slots.items(), self.slots)


def add_up(rows: Iterable[tuple[K, Seen]], table: dict[K, Seen] | None = None) -> dict[K, Seen]:
    table = {} if table is None else table
    for key, seen in rows:
        before = table.get(key)
        table[key] = seen if before is None else before.plus(seen)
    return table


def total(sightings: Iterable[Seen]) -> Seen:
    times, firsts, lasts = zip(Seen(), *sightings, strict=True)
    return Seen(sum(times), min(firsts), max(lasts))


def count(blocks: Iterable[bytes], query: Query) -> tuple[Tally, int, int]:
    """The tally of what the query wants, and the lowest and highest time of any record, wanted or not."""
    tally, lowest, highest = Tally(), FOREVER, 0
    groups: defaultdict[Any, list[int]] = defaultdict(list)
    sessions: defaultdict[tuple[Who, str, str | None], list[int]] = defaultdict(list)
    for block in blocks:
        records, unreadable = events.decode(block, FullLine if query.needs_who else Line)
        tally.unreadable = tally.unreadable.plus(unreadable)
        if not (times := [record.time for record in records]):
            continue
        low, high = min(times), max(times)
        lowest, highest = min(lowest, low), max(highest, high)
        if query.needs_who:
            _group_by_who(records, query, groups, sessions)
            continue
        rows: Iterable[tuple[Any, int]] = zip(events.keys(records), times, strict=True)
        if not (query.covers(low) and query.covers(high)):
            rows = [row for row in rows if query.covers(row[1])]
        for key, when in rows:
            groups[key].append(when)
    add_up(((event, _seen(times)) for key, times in groups.items() if (event := events.interpret(key))), tally.events)
    add_up(_slots(sessions), tally.slots)
    return tally, lowest, highest


def _group_by_who(
    records: list[FullLine], query: Query, groups: defaultdict[Any, list[int]], sessions: defaultdict[Any, list[int]]
) -> None:
    for record, key in zip(records, events.keys(records), strict=True):
        if query.covers(record.time) and query.wants_who(who := events.who(record)):
            groups[key].append(record.time)
            if query.detailed and (event := events.interpret(key)) and query.wants(event):
                sessions[who, event.outcome, event.note].append(record.time)


def _slots(sessions: dict[tuple[Who, str, str | None], list[int]]) -> Iterator[tuple[Slot, Seen]]:
    for (who, outcome, note), times in sessions.items():
        yield Slot(None, who, outcome, note), _seen(times)
        for hour, number in Counter([when // HOUR for when in times]).items():
            yield Slot(hour, None, outcome, note), Seen(number)


def _seen(times: list[int]) -> Seen:
    return Seen(len(times), min(times), max(times))


def settle(tally: Tally, query: Query) -> Tally:
    """The final figures: one decision for each of dsh-netguard's fetches, and only the events that were asked for."""
    kept = _fold_address_checks(tally.events, _fetch_of)
    # With a filter on verdicts, the name check's record may be filtered out, and another would be taken for it.
    slots = tally.slots if query.verdicts else _fold_address_checks(tally.slots, _slot_of)
    return Tally({event: seen for event, seen in kept.items() if query.wants(event)}, slots, tally.unreadable)


def _fetch_of(event: Event) -> object:
    resolved = event.outcome != Outcome.BLOCKED and event.reason in (None, Reason.ALLOWLIST, Reason.DENYLIST)
    return (resolved or event.note == ADDRESS_CHECK) and (event.destination, event.port, event.tool, event.channel)


def _slot_of(slot: Slot) -> object:
    return (slot.outcome != Outcome.BLOCKED or slot.note == ADDRESS_CHECK) and (slot.hour, slot.who)


R = TypeVar("R", Event, Slot)


def _fold_address_checks(table: dict[R, Seen], fetch_of: Callable[[R], object]) -> dict[R, Seen]:
    """An address check that refuses replaces the name check that dsh-netguard recorded just before it."""
    owed: Counter[object] = Counter()
    for key in [key for key in table if key.note == ADDRESS_CHECK]:
        owed[fetch_of(key)] += table[key].times
    if not owed:
        return table
    table = dict(table)
    for key in sorted((key for key in table if not key.note and owed[fetch_of(key)]), key=repr):
        taken = min(owed[fetch_of(key)], table[key].times)
        owed[fetch_of(key)] -= taken
        table[key] = table[key]._replace(times=table[key].times - taken)
    return {key: seen for key, seen in table.items() if seen.times}
