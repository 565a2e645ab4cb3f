"""The quick way to read a block: one substitution, which runs as machine code, turns each line into a few cells.

    {"time":1,"metadata":{"uid":"u",...,"dst_endpoint":{"ip":"::1"},...,"project":"/src","program":"git",...}}}

    1|u                                               its id
    {|,...,"dst_endpoint":|,...,"project":|,...}}}    its form: the gaps between its values
    {"ip":"::1"}||                                    the values of its `What`
    ||"/src"||"git"||                                 the values of its `Who`

Each of the last three recurs in many lines, and is parsed only when it is new. No layout is taken on trust: a form is
parsed with a stand-in for each value, and each must turn up in its own field.
"""

import contextlib
import functools
import io
import operator
from collections.abc import Iterable

import msgspec
import numpy as np
from xxhash import xxh3_64_digest

from netguard.audit.counts import varying
from netguard.audit.counts.columns import Column, column_of_hashes
from netguard.audit.counts.layouts import OPENING, Pattern
from netguard.audit.counts.shapes import Endpoint, Line, Machine, Traffic
from netguard.audit.counts.varying import DEVICE, ENDPOINT, SESSION, TIME, TIME_DIGITS, TRAFFIC, UID, Field

_BAR = b"\x01"  # no record can hold it
_ANY_LINE = rb"[^\n]*+\n"  # it sets no group
_RAN_ON = "the pattern ran on past the end of a line"
_PLACE_VALUES = 10 ** np.arange(TIME_DIGITS, dtype=np.int64)[::-1]
_TYPES = {TIME: int, TRAFFIC: Traffic, ENDPOINT: Endpoint, DEVICE: Machine}
_GETTERS = {field: operator.attrgetter(".".join(map(str, field.path))) for field in varying.WANTED}
_STAND_INS: dict[Field, object] = {
    field: msgspec.json.decode(field.stand_in, type=_TYPES.get(field, str)) for field in varying.WANTED
}

_decode_line = msgspec.json.Decoder(Line).decode
_decode_traffic = msgspec.json.Decoder(Traffic).decode_lines


class Cutter:
    """It raises `ValueError` where a pattern or a block is past one of PCRE2's limits."""

    def __init__(self, pattern: Pattern, *, with_sessions: bool) -> None:
        import pcre2  # only a log of some length needs it

        _keep_freed_memory()
        self.pattern, self.with_sessions = pattern, with_sessions
        self.layout_id = abs(hash(tuple(pattern.steps)))  # equal if the same form means the same line
        self._gaps = [step.gap for step in pattern.steps if isinstance(step.gap, int)]
        cells = {
            "id": self._values([TIME, UID]),
            "form": _cell([OPENING, *self._gaps]),
            "what": self._values(varying.OF_WHAT),
            "who": self._values(varying.OF_WHO),
            "traffic": self._values([TRAFFIC]),
            "session": self._values([SESSION] if with_sessions else []),
        }
        self._names = [name for name, cell in cells.items() if cell]
        self._template = b"".join(cells[name] + b"\n" for name in self._names)
        self._past_a_limit: type[Exception] = pcre2.LibraryError
        try:
            self._regex = pcre2.compile(b"%b|%b" % (pattern.regex, _ANY_LINE), pcre2.DOTALL, jit=False)
        except self._past_a_limit as error:
            raise ValueError(error) from None
        with contextlib.suppress(pcre2.LibraryError):  # a system may forbid new machine code
            self._regex.jit_compile()

    def _values(self, fields: Iterable[Field]) -> bytes:
        return _cell(map(self.pattern.values.get, fields))

    def cut(self, block: bytes) -> "Cut":
        try:
            text, lines = self._regex.subn(self._template, block)
        except self._past_a_limit as error:
            raise ValueError(error) from None
        cells, width = io.BytesIO(text).readlines(), len(self._names)
        rest = b"" if text.endswith(b"\n") or not text else cells.pop()
        if len(cells) != lines * width:
            raise ValueError(_RAN_ON)
        return Cut(self, block, {name: cells[position::width] for position, name in enumerate(self._names)}, rest)

    def blank(self, form: bytes) -> Line:
        """A record with stand-ins for its values. Raises unless its line was cut in the right places."""
        opening, *texts = values(form)
        gaps = dict(zip(self._gaps, texts, strict=True))
        parts, cut_out = [opening], []
        for field, gap, _ in self.pattern.steps:
            if text := gap if isinstance(gap, bytes) else gaps[gap]:
                parts += text, field.stand_in
                cut_out.append(field)
        record = _decode_line(b"".join(parts))
        if not _is_as_cut(record, cut_out):
            raise ValueError("another layout")
        return record


class Cut:
    """The lines of a block, as columns. Each cell ends in a newline, and a line that did not fit has no values."""

    def __init__(self, cutter: Cutter, block: bytes, columns: dict[str, list[bytes]], rest: bytes) -> None:
        self.cutter, self._block, self._columns = cutter, block, columns
        self.rest = rest  # a last line with no newline
        self._ids, self.forms, self.whats, self.whos = (columns[name] for name in ("id", "form", "what", "who"))

    def ids(self) -> Column:
        return column_of_hashes(map(xxh3_64_digest, self._ids))

    def times(self) -> Column:
        digits = np.fromiter(self._ids, f"S{TIME_DIGITS}", len(self._ids)).view(np.uint8) - np.uint8(ord("0"))
        times: Column = digits.reshape(-1, TIME_DIGITS) @ _PLACE_VALUES
        return times

    def traffic(self) -> tuple[Column, list[Traffic]]:
        """The positions of the lines that have any, and theirs."""
        text = self._joined("traffic")
        is_newline = np.frombuffer(text, np.uint8) == ord("\n")
        ends = np.flatnonzero(is_newline)
        return np.flatnonzero(~is_newline[ends - 1]), _decode_traffic(text)

    def sessions(self) -> list[str | None]:
        """Empty unless they were asked for."""
        if "session" not in self._columns:
            return [None] * len(self._ids) if self.cutter.with_sessions else []
        return [session or None for session in self._joined("session").decode().split("\n")[:-1]]

    def _joined(self, name: str) -> bytes:
        return b"".join(self._columns.get(name, ()))

    def lines(self, positions: list[int]) -> list[bytes]:
        """As they were written."""
        if not positions:
            return []
        lines = io.BytesIO(self._block).readlines()
        if len(lines) != len(self._ids) + bool(self.rest):
            raise ValueError(_RAN_ON)
        return [lines[position] for position in positions]


@functools.cache
def _keep_freed_memory() -> None:
    """Once glibc has seen so much freed at once, it keeps twice as much at hand (mallopt(3), M_MMAP_THRESHOLD).

    Otherwise it returns each block's memory to the system, and getting that back takes as long as cutting the block.
    """
    bytes(30 << 20)


def id_of(time: int, uid: str) -> bytes:
    """As a `Cut` gives it for a line that fits."""
    return xxh3_64_digest(b"%d%b%b\n" % (time, _BAR, uid.encode()))


def _cell(groups: Iterable[int | None]) -> bytes:
    return _BAR.join(b"$%d" % group if group else b"" for group in groups)


def values(cell: bytes) -> list[bytes]:
    """Each is empty where the line has none."""
    return cell[:-1].split(_BAR)


def _is_as_cut(record: Line, cut_out: list[Field]) -> bool:
    return (
        record.unmapped.netguard is not None
        and not (record.unmapped.dsh or record.dsh)
        and all(_GETTERS[field](record) == _STAND_INS[field] for field in cut_out if field in _STAND_INS)
        and (record.traffic is None or TRAFFIC in cut_out)
        and (record.actor.session.uid is None or SESSION in cut_out)
    )
