"""From a block of lines to their events. Most lines repeat an event, so each event is worked out only once."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import shapes
from netguard.audit.counts.events import Event, Unreadable
from netguard.audit.counts.shapes import ChangeLine, Head, Line
from netguard.audit.segments import BOM

BAD_JSON = (ValueError, msgspec.DecodeError, RecursionError)
NO_ID = 0

_KEPT = 50_000  # events

_decode_heads = msgspec.json.Decoder(Head).decode_lines
_decode_lines = msgspec.json.Decoder(Line).decode_lines
_decode_line = msgspec.json.Decoder(Line).decode
_decode_change = msgspec.json.Decoder(ChangeLine).decode


class Decoded(NamedTuple):
    records: list[Line]
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()


class Rows(NamedTuple):
    """The records of a block, as columns."""

    heads: Sequence[Head]
    events: list[Event | None]
    times: list[int]
    ids: list[int]  # equal for two copies of a record
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()


def decode(block: bytes) -> Decoded:
    """Blank lines are neither records nor unreadable."""
    try:
        return Decoded(_decode_lines(block))
    except BAD_JSON:
        records, changes, unreadable = [], [], Unreadable()
    for line in io.BytesIO(block.removeprefix(BOM)):
        try:
            records += _decode_lines(line.removeprefix(BOM))
        except BAD_JSON as error:
            try:
                changes.append(_decode_change(line.removeprefix(BOM)))
            except BAD_JSON:
                unreadable = unreadable.plus(Unreadable(1, str(error)[:120]))
    return Decoded(records, changes, unreadable)


def read(block: bytes, *, whole: bool) -> Rows:
    """With `whole`, each head is a `Line`."""
    if not whole:
        try:
            return _read_as_written(block)
        except BAD_JSON:
            pass
    records, changes, unreadable = decode(block)
    likenesses = list(map(shapes.likeness, records))
    if len(_by_likeness) > _KEPT:
        _by_likeness.clear()
    known = _by_likeness
    events = [known.get(likeness) or _learn(likeness, line) for likeness, line in zip(likenesses, records, strict=True)]
    # dsh-netguard's uids start again with each process, so they cannot tell a copy.
    ids = [identity(line) if line.unmapped.netguard else NO_ID for line in records]
    return Rows(records, events, [line.time for line in records], ids, changes, unreadable)


def identity(line: Head | ChangeLine) -> int:
    return xxh3_64_intdigest(line.metadata.uid.encode(), line.time) if line.metadata.uid else NO_ID


_by_likeness: dict[object, Event | None] = {}


def _learn(likeness: object, line: Line) -> Event | None:
    event = _by_likeness[likeness] = shapes.counted(line)
    return event


class _ByText(dict[bytes, Event | None]):
    def __missing__(self, middle: bytes) -> Event | None:
        if len(self) > _KEPT:
            self.clear()
        event = self[middle] = shapes.counted(_decode_line(b'{"time":0,"actor":{%b}}}' % middle))
        return event


_by_text = _ByText()


def _read_as_written(block: bytes) -> Rows:
    """Three times as fast as parsing, for lines laid out as `audit.record` writes them. Raises ValueError for others.

        {"time":1,"metadata":{"uid":"u","version":...,"actor":{..."user":{...},...,"key_id":...}}}}
        '---------- head --------------'                          '--- middle ---'

    A quote within a JSON string is escaped, so no value can imitate these marks.
    """
    lines = io.BytesIO(block).readlines()
    if not lines or not lines[0].startswith((b'"metadata"', b'"traffic"'), lines[0].find(b",") + 1):
        raise ValueError
    middles = [
        line[line.index(b'"user":', _BEFORE_MIDDLE) : line.rindex(b',"key_id":', 0, -_AFTER_MIDDLE)]
        for line in lines
        if line.endswith(b'"}}}}\n')  # it is not torn
    ]
    heads = _decode_heads(b"}}".join([line[: line.index(b',"version":')] for line in lines]) + b"}}")
    events = list(map(_by_text.__getitem__, middles))
    if not len(lines) == len(heads) == len(events) or events[0] != shapes.counted(_decode_line(lines[0])):
        raise ValueError
    return Rows(heads, events, [head.time for head in heads], list(map(identity, heads)))


# No record has fewer bytes than these, so the search for a mark need not look there.
_BEFORE_MIDDLE = 600
_AFTER_MIDDLE = 170
