"""From a block of lines to the columns that are counted."""

import io
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_digest

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.columns import Column, column, column_of_hashes
from netguard.audit.counts.cuts import Cut
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.kinds import Kinds
from netguard.audit.counts.layouts import Layout, Pattern
from netguard.audit.counts.shapes import BAD_JSON, ChangeLine, Line, Traffic
from netguard.audit.counts.varying import SESSION, TIME, TRAFFIC, UID

NO_ID = bytes(8)

_PARSED_FOR_A_SAMPLE = 32  # lines, which take about as long as learning from one

_decode_times = msgspec.json.Decoder(list[shapes.Time]).decode
_decode_traffic = msgspec.json.Decoder(Traffic).decode


class Records(NamedTuple):
    kinds: Column
    times: Column
    ids: Column  # equal for two copies of a record
    bytes_out: Column
    bytes_in: Column


class Read(NamedTuple):
    """What some lines held."""

    records: Records
    sessions: list[str | None]  # of each record, if they were asked for
    changes: Sequence[ChangeLine] = ()
    unreadable: Unreadable = Unreadable()


def joined(parts: Iterable[Read]) -> Read:
    records, sessions, changes = [Records(*[column([])] * len(Records._fields))], [], list[ChangeLine]()
    unreadable = Unreadable()
    for part in parts:
        records.append(part.records)
        sessions += part.sessions
        changes += part.changes
        unreadable = unreadable.plus(part.unreadable)
    return Read(Records(*map(np.concatenate, zip(*records, strict=True))), sessions, changes, unreadable)


class Reader:
    """It cuts the lines that fit the layout which it has learnt, parses the others, and learns from some of those."""

    def __init__(self, *, with_sessions: bool) -> None:
        self._with_sessions = with_sessions
        self.kinds = Kinds()
        self._layout = Layout()
        self._pattern: Pattern | None = None
        self._lessons = 0
        self._parsed_at_last_sample = 0

    def read(self, block: bytes | memoryview) -> Read:
        """Not always in the order of the lines."""
        if self._pattern is None:
            return self._parse(bytes(block))
        try:
            cut = Cut(self._pattern, block)
            found = self._read_cut(cut)
        except BAD_JSON:
            return self._parse(bytes(block))
        if cut.misfits:
            return joined([found, self._parse(cut.misfits)])
        if cut.last_parsed is not None and self._samples_due():  # a value may vary that the layout lacks
            self._learn(io.BytesIO(block).readlines()[cut.last_parsed :][:1])
        return found

    def _read_cut(self, cut: Cut) -> Read:
        times = _decode_times(b"[%b]" % b",".join(cut.times))
        ids = column_of_hashes(map(xxh3_64_digest, cut.uids, times))
        traffic = _bytes(len(times), cut.traffic, map(_decode_traffic, filter(None, cut.traffic)))
        records = Records(self.kinds.of_cut(cut), column(times), ids, *traffic)
        return Read(records, cut.sessions() if self._with_sessions else [])

    def _parse(self, block: bytes) -> Read:
        parsed, changes, unreadable, good = lines.decode(block)
        kinds = self.kinds.of_records(parsed)
        if parsed and (due := self._samples_due()):
            samples = io.BytesIO(good).readlines()
            self._learn(samples[:: -(len(samples) // due or 1)][:due])
        # dsh-netguard's uids start again with each process, so they cannot tell a copy.
        ids = column_of_hashes(identity(record) if record.unmapped.netguard else NO_ID for record in parsed)
        traffic = [record.traffic for record in parsed]
        sent, received = _bytes(len(parsed), traffic, filter(None, traffic))
        records = Records(kinds, column(record.time for record in parsed), ids, sent, received)
        return Read(records, [record.session for record in parsed] if self._with_sessions else [], changes, unreadable)

    def _samples_due(self) -> int:
        """Ever fewer, so that a log with no steady layout is not slowed by much."""
        return (self.kinds.parsed - self._parsed_at_last_sample) // (_PARSED_FOR_A_SAMPLE * (self._lessons + 1))

    def _learn(self, samples: list[bytes]) -> None:
        self._parsed_at_last_sample = self.kinds.parsed
        self._lessons += 1
        if sum(map(self._layout.learn, samples)):
            self._pattern = self._layout.pattern([TIME, UID, TRAFFIC, *([SESSION] if self._with_sessions else [])])


def _bytes(records: int, has_traffic: Iterable[object], traffic: Iterable[Traffic]) -> tuple[Column, Column]:
    """Sent and received by each record, given the traffic of those that have any."""
    sent, received = np.zeros((2, records), np.int64)
    if listed := list(traffic):
        positions = column(itertools.compress(itertools.count(), has_traffic))
        sent[positions] = [each.bytes_out for each in listed]
        received[positions] = [each.bytes_in for each in listed]
    return sent, received


def identity(line: ChangeLine | Line) -> bytes:
    uid = line.metadata.uid
    return xxh3_64_digest(uid.encode(), line.time) if uid else NO_ID
