"""Parsing a block of lines, some of which may be no records."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.shapes import BAD_JSON, ChangeLine, Line
from netguard.audit.segments import BOM

_decode_lines = msgspec.json.Decoder(Line).decode_lines
_decode_change = msgspec.json.Decoder(ChangeLine).decode


class Decoded(NamedTuple):
    records: list[Line]
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()
    good: bytes = b""  # the lines of the records


def decode(block: bytes) -> Decoded:
    """Blank lines are neither records nor unreadable."""
    try:
        return Decoded(_decode_lines(block), good=block)
    except BAD_JSON:
        records, changes, unreadable, good = [], [], Unreadable(), []
    for line in (line.removeprefix(BOM) for line in io.BytesIO(block)):
        try:
            records += _decode_lines(line)
            good.append(line)
        except BAD_JSON as error:
            try:
                changes.append(_decode_change(line))
            except BAD_JSON:
                unreadable = unreadable.plus(Unreadable(1, str(error)[:120]))
    return Decoded(records, changes, unreadable, b"".join(good))
