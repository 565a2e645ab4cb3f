"""Counts with first and last sighting. They add up in any order, so clock skew cannot change a figure."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from netguard.audit.counts.events import Device, Event, Value
from netguard.audit.counts.query import FOREVER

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


def numbered(values: Iterable[K]) -> tuple[list[K], list[int]]:
    """The distinct values, and for each of the given ones its position among those."""
    positions: defaultdict[K, int] = defaultdict(itertools.count().__next__)
    numbers = list(map(positions.__getitem__, values))
    return list(positions), numbers
