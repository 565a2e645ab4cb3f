"""Which event a line has. Most lines repeat the form of another, so each form is worked out only once."""

import itertools
import os

import msgspec
import numpy as np
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from netguard.audit.counts import halves, shapes
from netguard.audit.counts.columns import Column, column, column_of_hashes
from netguard.audit.counts.cuts import Cut, Cutter
from netguard.audit.counts.events import Event
from netguard.audit.counts.halves import BASE, UNREADABLE, digits
from netguard.audit.counts.shapes import BAD_JSON, Line

# In place of the number of a `What`.
NOT_COUNTED = -1
MISFIT = -2  # the line has to be parsed

_PLACES = 1 << 17  # for recent forms
_KEPT = 500_000  # forms, values and parsed texts
_SEED = int.from_bytes(os.urandom(8))  # secret, so that no one can make two texts collide

_pack = msgspec.msgpack.Encoder().encode


class Kinds:
    """It gives each record the numbers of its two `halves`."""

    def __init__(self) -> None:
        self.whats, self.whos = halves.whats(), halves.whos()
        self.parsed = 0  # lines and forms
        self.last_new_form = 0  # its position in its block
        self._blanks: dict[int, int] = {}  # a digit for each half, by the hash of a form or of a parsed record
        self._recent_hashes, self._recent_blanks = np.zeros((2, _PLACES), np.int64)

    @property
    def is_full(self) -> bool:
        return len(self._blanks) + self.whats.size + self.whos.size > _KEPT

    def event(self, what: int, who: int) -> Event | None:
        if what == NOT_COUNTED:
            return None
        return Event(next(self.whats.made(column([what]))), next(self.whos.made(column([who]))))

    def of_records(self, records: list[Line]) -> tuple[Column, Column]:
        self.parsed += len(records)
        keys = [xxh3_64_intdigest(_pack(shapes.likeness(record)), _SEED) for record in records]
        for key, record in zip(keys, records, strict=True):
            if key not in self._blanks:
                self._blanks[key] = self._numbered(record)
        what, who = digits(column(map(self._blanks.__getitem__, keys)))
        return np.where(what < 0, what, what * BASE), who * BASE

    def of_cut(self, cut: Cut) -> tuple[Column, Column]:
        what, who = digits(self._of_forms(cut))
        what_values = column(map(self.whats.cells.__getitem__, cut.whats), len(what))
        who_values = column(map(self.whos.cells.__getitem__, cut.whos), len(who))
        what = np.where(what < 0, what, what * BASE + what_values)
        what[(what_values == UNREADABLE) | (who_values == UNREADABLE)] = MISFIT
        return what, who * BASE + who_values

    def _of_forms(self, cut: Cut) -> Column:
        """Each hash has one place in an array, so a whole block is looked up at once."""
        hashes = column_of_hashes(map(xxh3_64_digest, cut.forms, itertools.repeat(_SEED ^ cut.cutter.layout_id)))
        places = hashes & (_PLACES - 1)
        blanks: Column = self._recent_blanks[places]
        for position in np.flatnonzero(self._recent_hashes[places] != hashes).tolist():
            key, place = int(hashes[position]), places[position]
            if key not in self._blanks:
                self._blanks[key] = self._of_form(cut.cutter, cut.forms[position])
                self.last_new_form = position
            self._recent_hashes[place] = key
            self._recent_blanks[place] = blanks[position] = self._blanks[key]
        return blanks

    def _of_form(self, cutter: Cutter, form: bytes) -> int:
        self.parsed += 1
        try:
            return self._numbered(cutter.blank(form))
        except BAD_JSON:
            return MISFIT * BASE

    def _numbered(self, record: Line) -> int:
        if not (event := shapes.counted(record)):
            return NOT_COUNTED * BASE
        return self.whats.blanks[event.what] * BASE + self.whos.blanks[event.who]
