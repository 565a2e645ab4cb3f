"""From a block of lines to their events. Most lines repeat an event, so each event is worked out only once."""

import io
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Sequence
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

# By the hash of a text that only lines of that event or half have. With a secret seed, no one can make two collide.
_events: dict[int, Event | None] = {}
_whats: dict[int, What] = {}
_whos: dict[int, Who] = {}
_SEED = int.from_bytes(os.urandom(8))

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

    events: list[Event | None]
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
            whole.events.extend(part.events)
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

        return Rows(kept(self.events), kept(self.times), kept(self.ids), kept(self.traffic), kept(self.sessions))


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


def may_match(block: bytes, query: Query) -> bool:
    """False if the block surely has no line that the query wants, nor a bad one. It is quicker than decoding them."""
    if query == Query():
        return True
    rows = read(block, with_sessions=bool(query.sessions))
    return bool(rows.unreadable.lines) or (
        any(map(query.covers, rows.times))
        and (not query.sessions or any(map(query.wants_session, set(rows.sessions))))
        and any(event is None or query.wants(event) for event in set(rows.events))
    )


def identity(line: ChangeLine | Line) -> int:
    return _ids([line.metadata.uid], [line.time])[0]


def _ids(uids: list[str | None], times: list[int]) -> list[int]:
    return [xxh3_64_intdigest(uid.encode(), time) if uid else NO_ID for uid, time in zip(uids, times, strict=True)]


def _read_records(block: bytes, with_sessions: bool) -> Rows:
    """Raises if any line is no record."""
    try:
        return _read_as_written(block, with_sessions)
    except BAD_JSON:
        return _read_any_layout(block, with_sessions)


def _read_as_written(block: bytes, with_sessions: bool) -> Rows:
    cut = cuts.Cut(block)
    times = _decode_times(b"[%b]" % b",".join(cut.times))
    preambles, texts = cut.preambles, cut.events
    seeds = list(map(xxh3_64_intdigest, preambles, itertools.repeat(_SEED)))

    def event_at(position: int) -> Event | None:
        halves = cut.halves(texts[position])
        if not halves:
            return shapes.counted(cuts.record(preambles[position], texts[position]))
        what_key, who_key = xxh3_64_intdigest(halves[0], seeds[position]), xxh3_64_intdigest(halves[1], _SEED)
        if (what := _whats.get(what_key)) and (who := _whos.get(who_key)):
            return Event(what, who)
        if event := shapes.counted(cuts.record(preambles[position], texts[position])):
            _whats[what_key], _whos[who_key] = event.what, event.who
        return event

    traffic: list[Traffic | None] = [None] * len(times)
    for position in itertools.compress(itertools.count(), cut.traffic):
        traffic[position] = _decode_traffic(cut.traffic[position] or b"")
    return Rows(
        events=_events_of(list(map(xxh3_64_intdigest, texts, seeds)), event_at),
        times=times,
        ids=list(map(xxh3_64_intdigest, cut.uids, times)),
        traffic=traffic,
        sessions=[text.decode() if text else None for text in cut.sessions] if with_sessions else [],
    )


def _read_any_layout(block: bytes, with_sessions: bool) -> Rows:
    sketches = _decode_sketches(block)
    keys = list(map(xxh3_64_intdigest, map(_pack, map(shapes.likeness, sketches)), itertools.repeat(_SEED)))
    times = [sketch.time for sketch in sketches]
    # dsh-netguard's uids start again with each process, so they cannot tell a copy.
    uids = [sketch.metadata.uid if sketch.unmapped.netguard else None for sketch in sketches]
    return Rows(
        events=_events_of(keys, lambda position: shapes.counted(_decode_line(msgspec.json.encode(sketches[position])))),
        times=times,
        ids=_ids(uids, times),
        traffic=[sketch.traffic for sketch in sketches],
        sessions=[line.session for line in _decode_sessions(block)] if with_sessions else [],
    )


def _events_of(keys: list[int], event_at: Callable[[int], Event | None]) -> list[Event | None]:
    """`event_at` works out the event at a position, should its key be new."""
    if len(_events) > _KEPT:
        for known in (_events, _whats, _whos):
            known.clear()
    events = list(map(_events.get, keys))
    for position in itertools.compress(itertools.count(), map(operator.not_, events)):
        if (key := keys[position]) not in _events:
            _events[key] = event_at(position)
        events[position] = _events[key]
    return events
