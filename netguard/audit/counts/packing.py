"""Values as bytes, for the disk and for another process."""

import functools
from typing import TypeVar

import msgspec
import numpy as np
from msgspec import Struct

from netguard.audit.counts.events import Noted, What, Who
from netguard.audit.counts.sightings import Seen
from netguard.audit.counts.table import Period, Rows, Table
from netguard.audit.counts.tally import Tally

T = TypeVar("T")


class _Packed(Struct, array_like=True):
    whats: list[What]
    whos: list[Who]
    periods: list[Period]
    columns: list[tuple[str, memoryview]]  # each with its type, the smallest that holds it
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


def decode(content: bytes | memoryview, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=lambda _kind, packed: Rollup(packed))


def _pack(tally: Tally) -> bytes:
    """Before it is settled. Signs and bad lines are in the index of chunks."""
    whats, whos, periods, rows = Table.sum_of(tally.parts)
    narrow = [column.astype(np.min_scalar_type(column.max(initial=0))) for column in rows.columns]
    columns = [(column.dtype.str, column.data) for column in narrow]
    return msgspec.msgpack.encode(_Packed(whats, whos, periods, columns, list(tally.changes.items())))


def _unpack(content: bytes) -> Tally:
    packed = msgspec.msgpack.decode(content, type=_Packed)
    rows = Rows.of(np.frombuffer(data, kind).astype(np.int64) for kind, data in packed.columns)
    tally = Tally()
    tally.parts = [Table(packed.whats, packed.whos, packed.periods, rows)]
    tally.changes = dict(packed.changes)
    return tally
