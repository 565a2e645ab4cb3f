"""From a block of lines to their events."""

import io
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import shapes
from netguard.audit.counts.cuts import Cut
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.kinds import Kind, Kinds
from netguard.audit.counts.layouts import Layout, Pattern
from netguard.audit.counts.shapes import BAD_JSON, ChangeLine, Line, Traffic
from netguard.audit.counts.varying import SESSION, TIME, TRAFFIC, UID
from netguard.audit.segments import BOM

T = TypeVar("T")

NO_ID = 0

_PARSED_FOR_A_SAMPLE = 32  # lines, which take about as long as learning from one

_decode_lines = msgspec.json.Decoder(Line).decode_lines
_decode_times = msgspec.json.Decoder(list[shapes.Time]).decode
_decode_traffic = msgspec.json.Decoder(Traffic).decode
_decode_change = msgspec.json.Decoder(ChangeLine).decode


class Decoded(NamedTuple):
    records: list[Line]
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()
    good: bytes = b""  # the lines of the records


class Rows(NamedTuple):
    """The records of a block, as columns."""

    kinds: list[Kind]
    times: list[int]
    ids: list[int]  # equal for two copies of a record
    traffic: list[Traffic | None]  # it may stop after the last record that has any
    sessions: list[str | None]  # empty unless they were asked for
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()

    def only(self, is_wanted: list[bool]) -> "Rows":
        def kept(column: Sequence[T]) -> list[T]:
            return list(itertools.compress(column, is_wanted))

        return Rows(kept(self.kinds), kept(self.times), kept(self.ids), kept(self.traffic), kept(self.sessions))


def joined(parts: Iterable[Rows]) -> Rows:
    whole, changes, unreadable = Rows([], [], [], [], []), list[ChangeLine](), Unreadable()
    for part in parts:
        if part.traffic:
            whole.traffic.extend([None] * (len(whole.times) - len(whole.traffic)) + part.traffic)
        whole.kinds.extend(part.kinds)
        whole.times.extend(part.times)
        whole.ids.extend(part.ids)
        whole.sessions.extend(part.sessions)
        changes += part.changes
        unreadable = unreadable.plus(part.unreadable)
    return whole._replace(changes=changes, unreadable=unreadable)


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
    """It cuts the lines that fit the layout which it has learnt, parses the others, and learns from some of those."""

    def __init__(self, *, with_sessions: bool) -> None:
        self._with_sessions = with_sessions
        self.kinds = Kinds()
        self._layout = Layout()
        self._pattern: Pattern | None = None
        self._lessons = 0
        self._parsed_at_last_sample = 0

    def read(self, block: bytes | memoryview) -> Rows:
        """Not always in the order of the lines."""
        if self._pattern is None:
            return self._parse(bytes(block))
        try:
            cut = Cut(self._pattern, block)
            rows = self._rows_of(cut)
        except BAD_JSON:
            return self._parse(bytes(block))
        if cut.misfits:
            return joined([rows, self._parse(cut.misfits)])
        if cut.last_parsed is not None and self._samples_due():  # a value may vary that the layout lacks
            self._learn(io.BytesIO(block).readlines()[cut.last_parsed :][:1])
        return rows

    def _rows_of(self, cut: Cut) -> Rows:
        times = _decode_times(b"[%b]" % b",".join(cut.times))
        return Rows(
            kinds=self.kinds.of_cut(cut),
            times=times,
            ids=list(map(xxh3_64_intdigest, cut.uids, times)),
            traffic=[text and _decode_traffic(text) for text in cut.traffic] if any(cut.traffic) else [],
            sessions=cut.sessions() if self._with_sessions else [],
        )

    def _parse(self, block: bytes) -> Rows:
        records, changes, unreadable, good = decode(block)
        kinds = self.kinds.of_records(records)
        if records and (due := self._samples_due()):
            samples = io.BytesIO(good).readlines()
            self._learn(samples[:: -(len(samples) // due or 1)][:due])
        return Rows(
            kinds=kinds,
            times=[record.time for record in records],
            # dsh-netguard's uids start again with each process, so they cannot tell a copy.
            ids=[identity(record) if record.unmapped.netguard else NO_ID for record in records],
            traffic=[record.traffic for record in records],
            sessions=[record.session for record in records] if self._with_sessions else [],
            changes=changes,
            unreadable=unreadable,
        )

    def _samples_due(self) -> int:
        """Ever fewer, so that a log with no steady layout is not slowed by much."""
        return (self.kinds.parsed - self._parsed_at_last_sample) // (_PARSED_FOR_A_SAMPLE * (self._lessons + 1))

    def _learn(self, samples: list[bytes]) -> None:
        self._parsed_at_last_sample = self.kinds.parsed
        self._lessons += 1
        if sum(map(self._layout.learn, samples)):
            self._pattern = self._layout.pattern([TIME, UID, TRAFFIC, *([SESSION] if self._with_sessions else [])])


def identity(line: ChangeLine | Line) -> int:
    uid = line.metadata.uid
    return xxh3_64_intdigest(uid.encode(), line.time) if uid else NO_ID
