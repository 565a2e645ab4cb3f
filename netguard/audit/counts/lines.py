"""From a block of lines to their events. Most lines repeat an event, so each event is worked out only once."""

import io
import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import cuts, shapes
from netguard.audit.counts.events import Event, Unreadable, What, Who
from netguard.audit.counts.query import Query
from netguard.audit.counts.shapes import ChangeLine, Line, Sketch, Traffic
from netguard.audit.segments import BOM

T = TypeVar("T")

BAD_JSON = (ValueError, msgspec.DecodeError, RecursionError)
NO_ID = 0

_KEPT = 500_000  # events
_SEED = int.from_bytes(os.urandom(8))  # secret, so that no one can make two texts collide

_decode_sketches = msgspec.json.Decoder(Sketch).decode_lines
_decode_sessions = msgspec.json.Decoder(shapes.InSession).decode_lines
_decode_lines = msgspec.json.Decoder(Line).decode_lines
_decode_line = msgspec.json.Decoder(Line).decode
_decode_times = msgspec.json.Decoder(list[shapes.Time]).decode
_decode_traffic = msgspec.json.Decoder(Traffic).decode
_decode_change = msgspec.json.Decoder(ChangeLine).decode
_pack = msgspec.msgpack.Encoder().encode


class Decoded(NamedTuple):
    records: list[Line]
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()
    good: bytes = b""  # the lines of the records


class Rows(NamedTuple):
    """The records of a block, as columns."""

    keys: list[int]  # of `Reader.events`
    times: list[int]
    ids: list[int]  # equal for two copies of a record
    traffic: list[Traffic | None]
    sessions: list[str | None]  # empty unless they were asked for
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        changes: list[ChangeLine] = []
        whole, unreadable = cls([], [], [], [], [], changes), Unreadable()
        for part in parts:
            whole.keys.extend(part.keys)
            whole.times.extend(part.times)
            whole.ids.extend(part.ids)
            whole.traffic.extend(part.traffic)
            whole.sessions.extend(part.sessions)
            changes.extend(part.changes)
            unreadable = unreadable.plus(part.unreadable)
        return whole._replace(unreadable=unreadable)

    def only(self, is_wanted: list[bool]) -> "Rows":
        def kept(column: Sequence[T]) -> list[T]:
            return list(itertools.compress(column, is_wanted))

        return Rows(kept(self.keys), kept(self.times), kept(self.ids), kept(self.traffic), kept(self.sessions))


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


class Reader:
    """It remembers events, and their halves, by the hash of a text that only their lines have."""

    def __init__(self) -> None:
        self.events: dict[int, Event | None] = {}  # None for a record that is not counted
        self._whats: dict[int, What] = {}
        self._whos: dict[int, Who] = {}

    def read(self, block: bytes, *, with_sessions: bool) -> Rows:
        try:
            return self._read_records(block, with_sessions)
        except BAD_JSON:
            decoded = decode(block)
        rows = self._read_records(decoded.good, with_sessions)
        return rows._replace(changes=decoded.changes, unreadable=decoded.unreadable)

    def _read_records(self, block: bytes, with_sessions: bool) -> Rows:
        """Raises if any line is no record."""
        try:
            return self._read_as_written(block, with_sessions)
        except BAD_JSON:
            return self._read_any_layout(block, with_sessions)

    def _read_as_written(self, block: bytes, with_sessions: bool) -> Rows:
        cut = cuts.Cut(block)
        times = _decode_times(b"[%b]" % b",".join(cut.times))
        seeds = list(map(xxh3_64_intdigest, cut.preambles, itertools.repeat(_SEED)))
        keys = list(map(xxh3_64_intdigest, cut.events, seeds))
        for position in self._unknown(keys):
            self.events[keys[position]] = self._event_at(cut, position, seeds[position])
        traffic: list[Traffic | None] = [None] * len(times)
        for position, text in itertools.compress(enumerate(cut.traffic), cut.traffic) if any(cut.traffic) else ():
            traffic[position] = _decode_traffic(text)
        sessions = [text.decode() if text else None for text in cut.sessions()] if with_sessions else []
        return Rows(keys, times, list(map(xxh3_64_intdigest, cut.uids, times)), traffic, sessions)

    def _event_at(self, cut: cuts.Cut, position: int, preamble_hash: int) -> Event | None:
        if not (halves := cut.halves_at(position)):
            return shapes.counted(cut.record_at(position))
        what_key, who_key = xxh3_64_intdigest(halves[0], preamble_hash), xxh3_64_intdigest(halves[1], _SEED)
        if (what := self._whats.get(what_key)) and (who := self._whos.get(who_key)):
            return Event(what, who)
        if event := shapes.counted(cut.record_at(position)):
            self._whats[what_key], self._whos[who_key] = event.what, event.who
        return event

    def _read_any_layout(self, block: bytes, with_sessions: bool) -> Rows:
        sketches = _decode_sketches(block)
        keys = list(map(xxh3_64_intdigest, map(_pack, map(shapes.likeness, sketches)), itertools.repeat(_SEED)))
        for position in self._unknown(keys):
            self.events[keys[position]] = shapes.counted(_decode_line(msgspec.json.encode(sketches[position])))
        times = [sketch.time for sketch in sketches]
        # dsh-netguard's uids start again with each process, so they cannot tell a copy.
        uids = [sketch.metadata.uid if sketch.unmapped.netguard else None for sketch in sketches]
        sessions = [line.session for line in _decode_sessions(block)] if with_sessions else []
        return Rows(keys, times, _ids(uids, times), [sketch.traffic for sketch in sketches], sessions)

    def _unknown(self, keys: list[int]) -> Iterator[int]:
        """The position of each key that is still unknown when its turn comes."""
        return itertools.compress(itertools.count(), map(operator.not_, map(self.events.__contains__, keys)))


_reader = Reader()


def reader() -> Reader:
    """This process's, until it holds too much."""
    global _reader
    if len(_reader.events) > _KEPT:
        _reader = Reader()
    return _reader


def may_match(block: bytes, query: Query) -> bool:
    """False if the block surely has no line that the query wants, nor a bad one. It is quicker than decoding them."""
    if query == Query():
        return True
    known = reader()
    rows = known.read(block, with_sessions=bool(query.sessions))
    return bool(rows.unreadable.lines) or (
        any(map(query.covers, rows.times))
        and (not query.sessions or any(map(query.wants_session, set(rows.sessions))))
        and any(event is None or query.wants(event) for event in map(known.events.get, set(rows.keys)))
    )


def identity(line: ChangeLine | Line) -> int:
    return _ids([line.metadata.uid], [line.time])[0]


def _ids(uids: list[str | None], times: list[int]) -> list[int]:
    return [xxh3_64_intdigest(uid.encode(), time) if uid else NO_ID for uid, time in zip(uids, times, strict=True)]
