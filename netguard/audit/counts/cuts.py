"""The quick way to read a block: cut the varying values out of each line, and parse what is left only when it is new.

    {"time":1,"metadata":{"uid":"u","product":...,"session":{"uid":"s"},"user":...,"chain":{...}}}}
            '                   '-'                                 '-'                    '---'

No layout is taken on trust. New text is parsed with a stand-in for each value, and each must turn up in its own field.
"""

import itertools
from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from netguard.audit.counts import varying
from netguard.audit.counts.columns import Column, column, column_of_hashes, picked
from netguard.audit.counts.layouts import Pattern
from netguard.audit.counts.shapes import Line, Traffic
from netguard.audit.counts.varying import SESSION, TIME, TRAFFIC, UID, Field

_HASHED_APART = 2  # columns. With more, it is quicker to join them first
_BACKSLASH = ord("\\")  # as a number, which is quicker to search for
_decode_line = msgspec.json.Decoder(Line).decode
_UID, _SESSION = (msgspec.json.decode(field.stand_in) for field in (UID, SESSION))
_TRAFFIC = msgspec.json.decode(TRAFFIC.stand_in, type=Traffic)


class Cut:
    """The lines of a block that fit a pattern, as columns. A value that a line lacks is None."""

    def __init__(self, pattern: Pattern, block: bytes | memoryview) -> None:
        self._pattern = pattern
        self._width = pattern.regex.groups + 1
        # `split` gives what lies before each match, and then its groups.
        self._cells: list[Any] = pattern.regex.split(block)
        self.last_parsed: int | None = None
        self.layout_id = pattern.layout_id
        self.misfits = b"".join(self._column(0))
        self.times, self.uids, self.traffic = self._values(TIME), self._values(UID), self._values(TRAFFIC)
        _require_no_escape(self.uids)

    def _column(self, group: int) -> list[Any]:
        return self._cells[group :: self._width]

    def _values(self, field: Field) -> list[Any]:
        """Empty if the layout has no such field."""
        return self._column(self._pattern.values[field]) if field in self._pattern.values else []

    def hashes(self, seed: int) -> Column:
        """Of what is left of each line. The hash of one column is the seed for the next."""
        always: list[Iterable[bytes]]
        always = [self._column(group) for group, is_optional in self._pattern.gaps if not is_optional]
        if not 0 < len(always) <= _HASHED_APART:
            always = [map(b"".join, zip(itertools.repeat(b"", len(self.times)), *always, strict=True))]
        seeds: Iterable[int] = itertools.repeat(seed)
        for gaps in always[:-1]:
            seeds = map(xxh3_64_intdigest, gaps, seeds)
        hashes = column_of_hashes(map(xxh3_64_digest, always[-1], seeds))
        for group, is_optional in self._pattern.gaps:
            if is_optional:
                some = self._column(group)
                having = column(itertools.compress(itertools.count(), some))
                seeds = (hashes[having] ^ group).view(np.uint64).tolist()
                hashes[having] = column_of_hashes(map(xxh3_64_digest, filter(None, some), seeds))
        return hashes

    def texts(self, positions: Column) -> list[bytes]:
        """What is left of these lines."""
        columns = []
        for group, is_optional in self._pattern.gaps:
            gaps = picked(self._cells, positions * self._width + group)
            columns.append([gap or b"" for gap in gaps] if is_optional else gaps)
        return list(map(b"".join, zip(*columns, strict=True))) or [b""] * len(positions)

    def sessions(self) -> list[str | None]:
        sessions = self._values(SESSION) or [None] * len(self.times)
        _require_no_escape(filter(None, sessions))
        return [text and text.decode() for text in sessions]

    def record(self, position: int, stand_ins: dict[bytes, bytes]) -> Line:
        """That line, with stand-ins for its values and these texts. Raises unless it was cut in the right places."""
        self.last_parsed, parts, start = position, [b"{"], position * self._width
        for field, gap, _ in self._pattern.steps:
            if isinstance(gap, bytes):
                parts += gap, field.stand_in
            elif text := self._cells[start + gap]:
                parts += with_stand_ins(text, stand_ins), field.stand_in
        line = b"".join(parts)
        record = _decode_line(line)
        if not (
            (record.time, record.metadata.uid) == (varying.STAND_IN_NUMBER, _UID)
            and record.actor.session.uid == (_SESSION if SESSION.stand_in in parts else None)
            and record.traffic == (_TRAFFIC if TRAFFIC.stand_in in parts else None)
            and record.unmapped.netguard
            and not (record.unmapped.dsh or record.dsh)
            and line.find(b"\n") == len(line) - 1
        ):
            raise ValueError("another layout")
        return record


def with_stand_ins(text: bytes, stand_ins: dict[bytes, bytes]) -> bytes:
    for old, new in stand_ins.items():
        text = new.join(text.rsplit(old))
    return text


def _require_no_escape(texts: Iterable[bytes]) -> None:
    if _BACKSLASH in b"".join(texts):
        raise ValueError("an escape, which only a parser reads right")
