"""Which event a line has. Most lines repeat the form of another, so each form is worked out only once."""

import functools

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import halves, shapes
from netguard.audit.counts.columns import Column, column
from netguard.audit.counts.cuts import Cut, Cutter
from netguard.audit.counts.halves import BASE, UNREADABLE, digits
from netguard.audit.counts.memo import SEED, Memo
from netguard.audit.counts.shapes import BAD_JSON, Line

# In place of the number of a `What`.
NOT_COUNTED = -1
MISFIT = -2  # the line has to be parsed

_KEPT = 500_000  # forms, values and parsed texts

_pack = msgspec.msgpack.Encoder().encode


class Kinds:
    """It gives each record the numbers of its two `halves`."""

    def __init__(self) -> None:
        self.whats, self.whos = halves.whats(), halves.whos()
        self.parsed = 0  # lines and forms
        # Each of these gives the digits of two blanks, as one number.
        self.forms = Memo()
        self._records: dict[int, int] = {}  # by the hash of what was parsed

    @property
    def is_full(self) -> bool:
        return len(self.forms) + len(self._records) + self.whats.size + self.whos.size > _KEPT

    def of_records(self, records: list[Line]) -> tuple[Column, Column]:
        self.parsed += len(records)
        keys = [xxh3_64_intdigest(_pack(shapes.likeness(record)), SEED) for record in records]
        for key, record in zip(keys, records, strict=True):
            if key not in self._records:
                self._records[key] = self._numbered(record)
        what, who = digits(column(map(self._records.__getitem__, keys)))
        return np.where(what < 0, what, what * BASE), who * BASE

    def of_cut(self, cut: Cut) -> tuple[Column, Column]:
        of_form = functools.partial(self._of_form, cut.cutter)
        what, who = digits(self.forms.numbers(cut.forms, of_form, cut.cutter.layout_id))
        what_values, who_values = self.whats.of_cells(cut.whats), self.whos.of_cells(cut.whos)
        what = np.where(what < 0, what, what * BASE + what_values)
        what[(what_values == UNREADABLE) | (who_values == UNREADABLE)] = MISFIT
        return what, who * BASE + who_values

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
