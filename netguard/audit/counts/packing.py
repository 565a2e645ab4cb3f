"""Values as bytes, for the disk and for another process. A tally holds each half of an event once."""

import itertools
from collections.abc import Iterable
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from netguard.audit.counts.events import Event, Noted, Unreadable, What, Who, kept_once
from netguard.audit.counts.tally import Seen, Sign, Slot, Tally, numbered

T = TypeVar("T")


class _Column(Struct, Generic[T], array_like=True):
    values: list[T]  # each once
    numbers: list[int]  # which of them each row has


class _Packed(Struct, array_like=True):
    whats: _Column[What]
    whos: _Column[Who]
    sightings: list[Seen]
    slot_events: list[int]  # positions in the lists above
    slot_sessions: _Column[str | None]
    slot_sightings: list[Seen]
    changes: list[tuple[Noted, Seen]]
    signs: list[tuple[Sign, int]]
    unreadable: Unreadable


class Rollup:
    """A tally that is packed once, for both the disk and another process. Pickling it would take far longer."""

    def __init__(self, content: bytes, tally: Tally | None = None) -> None:
        self.content, self._tally = content, tally

    @classmethod
    def of(cls, tally: Tally) -> "Rollup":
        return cls(_pack(tally), tally)

    def tally(self) -> Tally:
        return self._tally or _unpack(Tally, self.content)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Rollup, (self.content,)


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack)


def decode(content: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_unpack)


def _pack(tally: Tally) -> bytes:
    """Before it is settled, when it has no `traffic` yet."""
    positions = dict(zip(tally.events, itertools.count())) if tally.slots else {}
    packed = _Packed(
        whats=_Column(*numbered([event.what for event in tally.events])),
        whos=_Column(*numbered([event.who for event in tally.events])),
        sightings=list(tally.events.values()),
        slot_events=[positions[slot.event] for slot in tally.slots],
        slot_sessions=_Column(*numbered([slot.session for slot in tally.slots])),
        slot_sightings=[slot.seen for slot in tally.slots],
        changes=list(tally.changes.items()),
        signs=list(tally.signs.items()),
        unreadable=tally.unreadable,
    )
    return msgspec.msgpack.encode(packed)


def _unpack(_kind: type, content: bytes) -> Tally:
    packed = msgspec.msgpack.decode(content, type=_Packed)
    whats = _picked(map(kept_once, packed.whats.values), packed.whats.numbers)
    whos = _picked(map(kept_once, packed.whos.values), packed.whos.numbers)
    sessions = _picked(packed.slot_sessions.values, packed.slot_sessions.numbers)
    tally = Tally()
    tally.events = dict(zip(map(Event, whats, whos), packed.sightings, strict=True))
    tally.slots = list(map(Slot, _picked(tally.events, packed.slot_events), sessions, packed.slot_sightings))
    tally.changes, tally.signs, tally.unreadable = dict(packed.changes), dict(packed.signs), packed.unreadable
    return tally


def _picked(values: Iterable[T], numbers: list[int]) -> Iterable[T]:
    return map(list(values).__getitem__, numbers)
