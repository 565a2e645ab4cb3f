"""Values as bytes, for the disk and for another process.

A tally is written by column, with each distinct text once. Its events mostly repeat each other's fields, so this takes
a fraction of the room, and the events that are read back share their texts in memory.
"""

import itertools
from collections.abc import Iterable, Iterator
from types import GenericAlias
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from netguard.audit.counts.events import Event, Noted, Unreadable
from netguard.audit.counts.tally import Seen, Sign, Slot, Tally, numbered

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

# The distinct values, and which of them each row has, unless there is only one.
_Column = tuple[list[Any], list[int]]
_EVENT_COLUMNS = [GenericAlias(list, field.type) for field in msgspec.structs.fields(Event)]


class _Packed(Struct, array_like=True):
    events: list[_Column]
    sightings: list[list[int]]  # the columns of Seen
    slot_events: list[int]  # positions in `events`
    slot_sessions: tuple[list[str | None], list[int]]
    slot_sightings: list[list[int]]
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
        events=list(map(_coded, _columns(Event, tally.events))),
        sightings=_columns(Seen, tally.events.values()),
        slot_events=[positions[slot.event] for slot in tally.slots],
        slot_sessions=numbered([slot.session for slot in tally.slots]),
        slot_sightings=_columns(Seen, [slot.seen for slot in tally.slots]),
        changes=list(tally.changes.items()),
        signs=list(tally.signs.items()),
        unreadable=tally.unreadable,
    )
    return msgspec.msgpack.encode(packed)


def _unpack(_kind: type, content: bytes) -> Tally:
    packed = msgspec.msgpack.decode(content, type=_Packed)
    tally = Tally()
    if packed.events:
        tally.events = dict(zip(_events(packed.events), map(Seen, *packed.sightings), strict=False))
    if packed.slot_events:
        sessions, numbers = packed.slot_sessions
        events = map(list(tally.events).__getitem__, packed.slot_events)
        tally.slots = list(map(Slot, events, map(sessions.__getitem__, numbers), map(Seen, *packed.slot_sightings)))
    tally.changes, tally.signs, tally.unreadable = dict(packed.changes), dict(packed.signs), packed.unreadable
    return tally


def _columns(kind: type[S], rows: Iterable[S]) -> list[list[Any]]:
    cells, width = list(itertools.chain.from_iterable(map(astuple, rows))), len(kind.__struct_fields__)
    return [cells[start::width] for start in range(width)] if cells else []


def _coded(column: list[Any]) -> _Column:
    if column[0] == column[-1] and column.count(column[0]) == len(column):
        return column[:1], []
    return numbered(column)


def _events(columns: list[_Column]) -> Iterator[Event]:
    """Without end, if every column has only one value."""
    fields = []
    for kind, (plain, codes) in zip(_EVENT_COLUMNS, columns, strict=True):
        values = msgspec.convert(plain, kind)
        fields.append(map(values.__getitem__, codes) if codes else itertools.repeat(values[0]))
    return map(Event, *fields)
