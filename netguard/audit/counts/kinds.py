"""Which event a line has. Most lines repeat an event, so each is worked out only once."""

import os

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import shapes
from netguard.audit.counts.columns import Column, column
from netguard.audit.counts.cuts import Cut
from netguard.audit.counts.events import Event
from netguard.audit.counts.forms import BASE, Forms, Kind
from netguard.audit.counts.shapes import Line

NOT_COUNTED: Kind = -1

_PLACES = 1 << 19  # for the kinds of recent texts
_KEPT = 500_000  # hosts, forms and parsed texts
_SEED = int.from_bytes(os.urandom(8))  # secret, so that no one can make two texts collide

_pack = msgspec.msgpack.Encoder().encode


class Kinds:
    """It remembers a kind by the hash of a text that only its lines have.

    Each hash has one place in an array, so a whole block is looked up at once. A text that loses its place to another
    is merely worked out again.
    """

    def __init__(self) -> None:
        self.forms = Forms()
        self._hashes, self._kinds = np.zeros((2, _PLACES), np.int64)
        self._of_parsed: dict[int, Kind] = {}
        self._parsed = 0

    @property
    def parsed(self) -> int:
        """How many lines."""
        return self._parsed + self.forms.parsed

    @property
    def is_full(self) -> bool:
        return len(self._of_parsed) + self.forms.size > _KEPT

    def event(self, kind: Kind) -> Event | None:
        if kind == NOT_COUNTED:
            return None
        (what,) = self.forms.whats([kind // BASE])
        return Event(what, self.forms.whos.listed[kind % BASE])

    def of_records(self, records: list[Line]) -> Column:
        self._parsed += len(records)
        keys = [xxh3_64_intdigest(_pack(shapes.likeness(record)), _SEED) for record in records]
        for key, record in zip(keys, records, strict=True):
            if key not in self._of_parsed:
                self._of_parsed[key] = self._of_record(record)
        return column(map(self._of_parsed.__getitem__, keys))

    def of_cut(self, cut: Cut) -> Column:
        seed = _SEED ^ cut.layout_id
        hashes = cut.hashes(seed)
        places = hashes & (_PLACES - 1)
        kinds: Column = self._kinds[places]
        if len(new := np.flatnonzero(self._hashes[places] != hashes)):
            kinds[new] = self.forms.kinds(cut, new, seed)
            for position in new[kinds[new] < 0].tolist():
                kinds[position] = self._of_line(cut, position, int(hashes[position]))
            self._hashes[places[new]] = hashes[new]
            kept = new[self._hashes[places[new]] == hashes[new]]  # two of them may want one place
            self._kinds[places[kept]] = kinds[kept]
        return kinds

    def _of_line(self, cut: Cut, position: int, key: int) -> Kind:
        if key not in self._of_parsed:
            self._parsed += 1
            self._of_parsed[key] = self._of_record(cut.record(position, {}))
        return self._of_parsed[key]

    def _of_record(self, record: Line) -> Kind:
        event = shapes.counted(record)
        return self.forms.kind_of(event) if event else NOT_COUNTED
