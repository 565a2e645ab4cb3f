"""From a block of lines to their events. Most lines repeat an event, so each event is worked out only once."""

import io
import itertools
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import shapes
from netguard.audit.counts.events import Event, Unreadable
from netguard.audit.counts.shapes import ChangeLine, Head, Line, Sketch
from netguard.audit.segments import BOM

T = TypeVar("T")

BAD_JSON = (ValueError, msgspec.DecodeError, RecursionError)
NO_ID = 0

_KEPT = 100_000  # events
# No record that netguard writes has fewer bytes than these, so the search for a mark need not look there.
_BEFORE_MIDDLE = 600
_SEAL = 160

_decode_heads = msgspec.json.Decoder(Head).decode_lines
_decode_sketches = msgspec.json.Decoder(Sketch).decode_lines
_decode_sessions = msgspec.json.Decoder(shapes.InSession).decode_lines
_decode_lines = msgspec.json.Decoder(Line).decode_lines
_decode_line = msgspec.json.Decoder(Line).decode
_decode_change = msgspec.json.Decoder(ChangeLine).decode
_pack = msgspec.msgpack.Encoder().encode


class Decoded(NamedTuple):
    records: list[Line]
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()
    good: bytes = b""  # the lines of the records


class Rows(NamedTuple):
    """The records of a block, as columns."""

    heads: Sequence[Head]
    events: list[Event | None]
    times: list[int]
    ids: list[int]  # equal for two copies of a record
    sessions: Sequence[str | None] = ()
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()

    def only(self, is_wanted: list[bool]) -> "Rows":
        def kept(column: Sequence[T]) -> list[T]:
            return list(itertools.compress(column, is_wanted))

        return Rows(kept(self.heads), kept(self.events), kept(self.times), kept(self.ids), kept(self.sessions))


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


def read(block: bytes, *, with_sessions: bool) -> Rows:
    try:
        return _read_records(block, with_sessions)
    except BAD_JSON:
        decoded = decode(block)
    return _read_records(decoded.good, with_sessions)._replace(changes=decoded.changes, unreadable=decoded.unreadable)


def identity(line: ChangeLine) -> int:
    return _ids([line.metadata.uid], [line.time])[0]


def _ids(uids: list[str | None], times: list[int]) -> list[int]:
    return [xxh3_64_intdigest(uid.encode(), time) if uid else NO_ID for uid, time in zip(uids, times, strict=True)]


def _read_records(block: bytes, with_sessions: bool) -> Rows:
    """Raises if any line is no record."""
    try:
        rows = _read_as_written(block)
    except BAD_JSON:
        rows = _read_any_layout(block)
    return rows._replace(sessions=[line.session for line in _decode_sessions(block)]) if with_sessions else rows


# By the hash of a text that only lines of that event have. With a secret seed, no one can make two collide.
_events: dict[int, Event | None] = {}
_SEED = int.from_bytes(os.urandom(8))


def _events_of(texts: list[bytes], record_at: Callable[[int], bytes]) -> list[Event | None]:
    """`record_at` gives a line with the event at a position, should it be new."""
    keys = list(map(xxh3_64_intdigest, texts, itertools.repeat(_SEED)))
    try:
        return list(map(_events.__getitem__, keys))
    except KeyError:
        if len(_events) > _KEPT:
            _events.clear()
    for position, key in enumerate(keys):
        if key not in _events:
            _events[key] = shapes.counted(_decode_line(record_at(position)))
    return list(map(_events.__getitem__, keys))


def _rows(heads: Sequence[Head], events: list[Event | None], uids: list[str | None]) -> Rows:
    times = [head.time for head in heads]
    return Rows(heads, events, times, _ids(uids, times))


def _read_any_layout(block: bytes) -> Rows:
    sketches = _decode_sketches(block)
    texts = list(map(_pack, map(shapes.likeness, sketches)))
    events = _events_of(texts, lambda position: msgspec.json.encode(sketches[position]))
    # dsh-netguard's uids start again with each process, so they cannot tell a copy.
    return _rows(sketches, events, [sketch.metadata.uid if sketch.unmapped.netguard else None for sketch in sketches])


def _read_as_written(block: bytes) -> Rows:
    """Without parsing, for lines whose fields stand in the order of `audit.record`. Raises ValueError for others.

        {"time":1,"metadata":{"uid":"u","version":...,"actor":{..."user":{...},...,"key_id":...}}}}
        '---------- head ---------------'                         '--- middle ----'

    A quote within a JSON string is escaped, so no value can imitate these marks.
    """
    lines = io.BytesIO(block).readlines()
    if not lines or b'"class_uid"' not in lines[0].partition(b'"metadata"')[2]:
        raise ValueError
    before_end = -_SEAL if b'"fingerprint"' in lines[0] else None
    middles = [
        line[line.index(b'"user":', _BEFORE_MIDDLE) : line.rindex(b'"key_id":', 0, before_end)]
        for line in lines
        if line.endswith((b"}}}\n", b"}}}\r\n"))  # it is not torn
    ]
    starts = [line[: line.index(b'"version":')] for line in lines]
    heads = _decode_heads(b'"v":0}}'.join([*starts, b""]))
    events = _events_of(middles, lambda position: b'{"time":0,"actor":{%b"v":0}}}' % middles[position])
    first = _decode_line(lines[0])
    if not len(lines) == len(heads) == len(events) or not _is_read_right(first, heads[0], events[0]):
        raise ValueError
    return _rows(heads, events, [head.metadata.uid for head in heads])


def _is_read_right(line: Line, head: Head, event: Event | None) -> bool:
    return head == Head(line.time, line.traffic, line.metadata) and event == shapes.counted(line)
