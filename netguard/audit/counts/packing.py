"""Values as bytes, for the disk and for another process. A tally holds each half of an event once."""

import functools
import itertools
from collections.abc import Iterable
from typing import TypeVar

import msgspec
from msgspec import Struct

from netguard.audit.counts.events import Noted, What, Who, kept_once
from netguard.audit.counts.tally import Seen, Slot, Tally, events_in, numbered

T = TypeVar("T")


class _Packed(Struct, array_like=True):
    whats: list[What]
    sizes: list[int]  # how many events each of them has
    whos: tuple[list[Who], list[int]]  # each once, and which of them each event has
    sightings: list[Seen]  # of each event
    slot_events: list[int]  # positions among the events
    slot_sessions: tuple[list[str | None], list[int]]
    slot_sightings: list[Seen]
    changes: list[tuple[Noted, Seen]]


class Rollup:
    """A tally that is packed at most once, for both the disk and another process. Pickling would take far longer."""

    def __init__(self, held: Tally | bytes) -> None:
        self._held = held

    @functools.cached_property
    def content(self) -> bytes:
        return self._held if isinstance(self._held, bytes) else _pack(self._held)

    def tally(self) -> Tally:
        return _unpack(self._held) if isinstance(self._held, bytes) else self._held

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Rollup, (self.content,)


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=lambda rollup: rollup.content)


def decode(content: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=lambda _kind, packed: Rollup(packed))


def _pack(tally: Tally) -> bytes:
    """Before it is settled, when it has no `traffic` yet. Signs and bad lines are in the index of chunks."""
    callers = tally.table.values()
    positions = {event: number for number, (event, _) in enumerate(events_in(tally.table))} if tally.slots else {}
    events, event_of_slot = numbered([slot.event for slot in tally.slots])
    packed = _Packed(
        whats=list(tally.table),
        sizes=list(map(len, callers)),
        whos=numbered(itertools.chain.from_iterable(callers)),
        sightings=list(itertools.chain.from_iterable(map(dict.values, callers))),
        slot_events=list(_picked(map(positions.__getitem__, events), event_of_slot)),
        slot_sessions=numbered([slot.session for slot in tally.slots]),
        slot_sightings=[slot.seen for slot in tally.slots],
        changes=list(tally.changes.items()),
    )
    return msgspec.msgpack.encode(packed)


def _unpack(content: bytes) -> Tally:
    packed = msgspec.msgpack.decode(content, type=_Packed)
    whos, who_numbers = packed.whos
    rows = zip(_picked(map(kept_once, whos), who_numbers), packed.sightings, strict=True)
    tally = Tally()
    for what, size in zip(packed.whats, packed.sizes, strict=True):
        tally.table[what] = dict(itertools.islice(rows, size))
    if packed.slot_events:
        events = _picked((event for event, _ in events_in(tally.table)), packed.slot_events)
        tally.slots = list(map(Slot, events, _picked(*packed.slot_sessions), packed.slot_sightings))
    tally.changes = dict(packed.changes)
    return tally


def _picked(values: Iterable[T], numbers: list[int]) -> Iterable[T]:
    return map(list(values).__getitem__, numbers)
