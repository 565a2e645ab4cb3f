"""From a block of lines to their events. Most lines repeat an event, so each event is worked out only once."""

import functools
import io
import itertools
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import cuts, shapes
from netguard.audit.counts.events import Event, Unreadable, What, Who, kept_once
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.shapes import BAD_JSON, ChangeLine, Line, Sketch, Traffic
from netguard.audit.counts.tally import Seen, Sign
from netguard.audit.segments import BOM

T = TypeVar("T")

NO_ID = 0

_KEPT = 500_000  # kinds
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


class Kind(msgspec.Struct, eq=False, gc=False):
    """The lines that share a text, and so an event. Their count is kept here, which spares each a second look-up."""

    what: What | None = None  # None for records that are not counted
    who: Who | None = None
    sign: Sign | None = None
    times: int = 0
    first: int = FOREVER
    last: int = 0
    bytes_out: int = 0
    bytes_in: int = 0

    def take(self) -> Seen:
        seen = Seen(self.times, self.first, self.last, self.bytes_out, self.bytes_in)
        self.times = self.last = self.bytes_out = self.bytes_in = 0
        self.first = FOREVER
        return seen


class Rows(NamedTuple):
    """The records of a block, as columns."""

    kinds: list[Kind]
    times: list[int]
    ids: list[int]  # equal for two copies of a record
    traffic: list[Traffic | None]  # empty if none has any
    sessions: list[str | None]  # empty unless they were asked for
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()

    def only(self, is_wanted: list[bool]) -> "Rows":
        def kept(column: Sequence[T]) -> list[T]:
            return list(itertools.compress(column, is_wanted))

        return Rows(kept(self.kinds), kept(self.times), kept(self.ids), kept(self.traffic), kept(self.sessions))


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
    """It remembers kinds, and the halves of events, by a text that only their lines have, or by its hash."""

    def __init__(self, *, with_sessions: bool) -> None:
        self._with_sessions = with_sessions
        self._kinds: dict[int, Kind] = {}
        self._preambles: set[int] = set()
        self._whats: dict[bytes, What | None] = {}
        self._whos: dict[bytes, Kind] = {}  # any kind with that `who`

    @property
    def is_full(self) -> bool:
        return len(self._kinds) > _KEPT

    def forget_if_full(self) -> None:
        if self.is_full:
            self._kinds, self._preambles, self._whats, self._whos = {}, set(), {}, {}

    def read(self, block: bytes) -> Rows:
        try:
            return self._read_records(block)
        except BAD_JSON:
            decoded = decode(block)
        return self._read_records(decoded.good)._replace(changes=decoded.changes, unreadable=decoded.unreadable)

    def _read_records(self, block: bytes) -> Rows:
        """Raises if any line is no record."""
        try:
            return self._read_as_written(block)
        except BAD_JSON:
            return self._read_any_layout(block)

    def _read_as_written(self, block: bytes) -> Rows:
        cut = cuts.Cut(block)
        times = _decode_times(b"[%b]" % b",".join(cut.times))
        preambles = list(map(xxh3_64_intdigest, cut.preambles, itertools.repeat(_SEED)))

        def new_kind(position: int) -> Kind:
            preamble, event = cut.preambles[position], cut.events[position]
            if not (halves := cut.halves(event)):
                return _kind_of(cuts.record(preamble, event))
            if preambles[position] not in self._preambles:
                cuts.require_no_field(preamble)
                self._preambles.add(preambles[position])
            return self._paired(*halves) or self._parsed(cuts.record(preamble, event), *halves)

        return Rows(
            kinds=self._kinds_of(list(map(xxh3_64_intdigest, cut.events, preambles)), new_kind),
            times=times,
            ids=list(map(xxh3_64_intdigest, cut.uids, times)),
            traffic=[text and _decode_traffic(text) for text in cut.traffic] if any(cut.traffic) else [],
            sessions=[text.decode() if text else None for text in cut.sessions()] if self._with_sessions else [],
        )

    def _read_any_layout(self, block: bytes) -> Rows:
        sketches = _decode_sketches(block)
        keys = list(map(xxh3_64_intdigest, map(_pack, map(shapes.likeness, sketches)), itertools.repeat(_SEED)))
        times = [sketch.time for sketch in sketches]

        def new_kind(position: int) -> Kind:
            sketch = sketches[position]
            what, who = map(_pack, shapes.halves(sketch))
            return self._paired(what, who) or self._parsed(_decode_line(msgspec.json.encode(sketch)), what, who)

        return Rows(
            kinds=self._kinds_of(keys, new_kind),
            times=times,
            # dsh-netguard's uids start again with each process, so they cannot tell a copy.
            ids=[identity(sketch) if sketch.unmapped.netguard else NO_ID for sketch in sketches],
            traffic=[sketch.traffic for sketch in sketches],
            sessions=[line.session for line in _decode_sessions(block)] if self._with_sessions else [],
        )

    def _kinds_of(self, keys: list[int], new_kind: Callable[[int], Kind]) -> list[Kind]:
        """`new_kind` works out the kind at a position, should its key be new."""
        known = self._kinds
        kinds: list[Any] = list(map(known.get, keys))
        for position in itertools.compress(itertools.count(), map(operator.not_, kinds)):
            key = keys[position]
            kinds[position] = known[key] = known.get(key) or new_kind(position)
        return kinds

    def _paired(self, what_text: bytes, who_text: bytes) -> Kind | None:
        """A new kind, if both its halves are known."""
        what, alike = self._whats.get(what_text), self._whos.get(who_text)
        return Kind(what, alike.who, alike.sign) if what and alike else None

    def _parsed(self, record: Line, what_text: bytes, who_text: bytes) -> Kind:
        if (kind := _kind_of(record)).what:
            self._whats[what_text], self._whos[who_text] = kind.what, kind
        return kind


def _kind_of(record: Line) -> Kind:
    event = shapes.counted(record)
    return Kind(event.what, event.who, kept_once(Sign(event.who.device, event.who.mode))) if event else Kind()


class Sieve:
    """Tells the blocks that surely have no line that a query wants, nor a bad one. That is quicker than decoding."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self._reader = Reader(with_sessions=bool(query.sessions))
        self._wants = functools.lru_cache(_KEPT)(self._may_want)

    def lets_through(self, block: bytes) -> bool:
        query = self.query
        if query == Query():
            return True
        self._reader.forget_if_full()
        rows = self._reader.read(block)
        return bool(rows.unreadable.lines) or (
            any(map(query.covers, rows.times))
            and (not query.sessions or any(map(query.wants_session, set(rows.sessions))))
            and any(map(self._wants, rows.kinds))
        )

    def _may_want(self, kind: Kind) -> bool:
        return not (kind.what and kind.who) or self.query.wants(Event(kind.what, kind.who))


def identity(line: ChangeLine | shapes.Head) -> int:
    uid = line.metadata.uid
    return xxh3_64_intdigest(uid.encode(), line.time) if uid else NO_ID
