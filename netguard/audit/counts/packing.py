"""Values as bytes, for the disk and for another process.

A tally is written by column, with each distinct text once. Its events mostly repeat each other's fields, so this takes
a fraction of the room, and the events that are read back share their texts in memory.
"""

import itertools
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from netguard.audit.counts.events import Event, Noted, Unreadable
from netguard.audit.counts.tally import Seen, Sign, Slot, Tally

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

# The distinct values, and which of them each row has, unless there is only one.
_Column = tuple[list[Any], tuple[int, ...]]


class _Packed(Struct, array_like=True):
    events: list[_Column]
    sightings: list[list[int]]  # the columns of Seen
    slots_per_event: list[int]
    slots: list[_Column]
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
    """Before it is settled, when it has no `traffic` yet, and either slots for each event or none."""
    slots = [tally.slots[event] for event in tally.events] if tally.slots else []
    packed = _Packed(
        events=list(map(_coded, _columns(Event, tally.events))),
        sightings=_columns(Seen, tally.events.values()),
        slots_per_event=list(map(len, slots)),
        slots=list(map(_coded, _columns(Slot, itertools.chain.from_iterable(slots)))),
        slot_sightings=_columns(Seen, itertools.chain.from_iterable(map(dict.values, slots))),
        changes=list(tally.changes.items()),
        signs=list(tally.signs.items()),
        unreadable=tally.unreadable,
    )
    return msgspec.msgpack.encode(packed)


def _unpack(_kind: type, content: bytes) -> Tally:
    packed = msgspec.msgpack.decode(content, type=_Packed)
    tally = Tally()
    if packed.events:
        tally.events = dict(zip(_rows(Event, packed.events), map(Seen, *packed.sightings), strict=False))
    if packed.slots:
        slots = zip(_rows(Slot, packed.slots), map(Seen, *packed.slot_sightings), strict=False)
        for event, number in zip(tally.events, packed.slots_per_event, strict=True):
            tally.slots[event] = dict(itertools.islice(slots, number))
    tally.changes, tally.signs, tally.unreadable = dict(packed.changes), dict(packed.signs), packed.unreadable
    return tally


def _columns(kind: type[S], rows: Iterable[S]) -> list[list[Any]]:
    cells, width = list(itertools.chain.from_iterable(map(astuple, rows))), len(kind.__struct_fields__)
    return [cells[start::width] for start in range(width)] if cells else []


def _coded(column: list[Any]) -> _Column:
    if column[0] == column[-1] and column.count(column[0]) == len(column):
        return column[:1], ()
    codes: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    numbers = operator.itemgetter(*column)(codes)
    return list(codes), numbers


def _rows(kind: type[S], columns: list[_Column]) -> Iterator[S]:
    """Without end, if every column has only one value."""
    fields = []
    for field, (plain, codes) in zip(msgspec.structs.fields(kind), columns, strict=True):
        values = msgspec.convert(plain, list[field.type])  # type: ignore[name-defined]
        fields.append(map(values.__getitem__, codes) if codes else itertools.repeat(values[0]))
    return map(kind, *fields)
