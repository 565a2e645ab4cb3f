"""The halves of events, as numbers.

A fleet has tens of thousands of each half, but most differ from another only in a few values: a host, a project, a
command. So a half is known by two digits. One stands for a blank, which has stand-ins for those values, and the other
for the values. The half itself is made only when a sum is taken.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

import msgspec
import numpy as np
from msgspec.structs import astuple

from netguard.audit.counts import cuts, shapes, varying
from netguard.audit.counts.columns import Column, Groups, column, picked, starts_of_runs
from netguard.audit.counts.events import What, Who
from netguard.audit.counts.memo import Memo
from netguard.audit.counts.shapes import BAD_JSON
from netguard.audit.counts.sightings import numbered
from netguard.model import ANY_PORT

T = TypeVar("T")
H = TypeVar("H", What, Who)

_BITS = 21
BASE = 1 << _BITS  # far more than a reader keeps of either digit
UNREADABLE = -1

Values = tuple[object, ...]

_decode_text = msgspec.json.Decoder(str).decode
_decode_endpoint = msgspec.json.Decoder(shapes.Endpoint).decode
_decode_machine = msgspec.json.Decoder(shapes.Machine).decode


def digits(numbers: Column) -> tuple[Column, Column]:
    """As `divmod` by `BASE`, but quicker."""
    return numbers >> _BITS, numbers & (BASE - 1)


class Numbering(dict[T, int]):
    """It gives each new value the next number."""

    def __init__(self) -> None:
        self.listed: list[T] = []

    def __missing__(self, value: T) -> int:
        number = self[value] = len(self.listed)
        self.listed.append(value)
        return number


class Halves(Generic[H]):
    def __init__(self, kind: type[H], fields: tuple[str, ...], decode: Callable[[bytes], Values]) -> None:
        self._kind: type[H] = kind
        self._fields = fields  # those that `decode` gives
        self._decode = decode
        self.blanks: Numbering[H] = Numbering()
        self._values: list[Values] = [(None,) * len(fields)]  # the first is for a line that was parsed whole
        self._cells = Memo()

    @property
    def size(self) -> int:
        return len(self.blanks) + len(self._cells)

    def of_cells(self, cells: list[bytes]) -> Column:
        """The digit for the values in each, or `UNREADABLE`."""
        return self._cells.numbers(cells, self._of_new_cell)

    def _of_new_cell(self, cell: bytes) -> int:
        try:
            self._values.append(self._decode(cell))
        except BAD_JSON:
            return UNREADABLE
        return len(self._values) - 1

    def listed(self, numbers: Column) -> tuple[list[H], Column]:
        """The distinct halves that these stand for, and the position of each among those."""
        groups = Groups.by(*digits(numbers))
        halves, positions = numbered(self.made(numbers[groups.examples]))
        return halves, column(positions)[groups.of_rows]

    def made(self, numbers: Column) -> Iterator[H]:
        """Quickest in ascending order, as all of one blank are then made at once."""
        blanks, cells = digits(numbers)
        values = list(picked(self._values, cells))
        starts: Column = np.flatnonzero(starts_of_runs(blanks))
        runs = itertools.starmap(slice, itertools.pairwise([*starts.tolist(), len(values)]))
        filled = map(self._filled, picked(self.blanks.listed, blanks[starts]), map(values.__getitem__, runs))
        return itertools.chain.from_iterable(filled)

    def _filled(self, blank: H, values: list[Values]) -> Iterable[H]:
        if values[0] is self._values[0] and len(values) == 1:
            return [blank]
        columns: list[Iterable[object]] = [itertools.repeat(value, len(values)) for value in astuple(blank)]
        for name, of_each in zip(self._fields, zip(*values, strict=True), strict=True):
            if _is_left_open(blank, name):
                columns[blank.__struct_fields__.index(name)] = of_each
        return map(self._kind, *columns)


def _is_left_open(blank: What | Who, name: str) -> bool:
    if isinstance(blank, What) and name in ("port", "address"):
        return _is_left_open(blank, "destination") and getattr(blank, name) != ANY_PORT
    if isinstance(blank, Who) and name == "device":
        return blank.device.uid == varying.STAND_IN_TEXT
    return (getattr(blank, name) or "").startswith(varying.STAND_IN_TEXT)


def whats() -> Halves[What]:
    return Halves(What, ("destination", "port", "address", "rule", "remedy"), _values_of_what)


def whos() -> Halves[Who]:
    return Halves(Who, tuple(str(field.path[-1]) for field in varying.OF_WHO), _values_of_who)


def _values_of_what(cell: bytes) -> Values:
    endpoint, rule, remedy = cuts.values(cell)
    decoded_rule = rule and _decode_text(rule)
    if decoded_rule == shapes.PUBLIC_ADDRESS:
        raise ValueError("a rule that changes how its record counts")
    return *shapes.place(_decode_endpoint(endpoint or b"{}")), decoded_rule, remedy and _decode_text(remedy)


def _values_of_who(cell: bytes) -> Values:
    device, *texts = cuts.values(cell)
    if len(texts) + 1 != len(varying.OF_WHO):
        raise ValueError("a control character")
    return device and shapes.device_of(_decode_machine(device)), *[text and _decode_text(text) for text in texts]
