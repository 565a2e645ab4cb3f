"""From a block of lines to the columns that are counted."""

import contextlib
import io
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from netguard.audit.counts import lines
from netguard.audit.counts.columns import Column, Mask, column, column_of_hashes
from netguard.audit.counts.cuts import Cut, Cutter, id_of
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.kinds import MISFIT, Kinds
from netguard.audit.counts.layouts import Layout
from netguard.audit.counts.shapes import BAD_JSON, ChangeLine, Line, Traffic

NO_ID = bytes(8)

_PARSED_FOR_A_SAMPLE = 32  # lines, which take about as long as learning from one
_FIRST_LESSON = 1 << 19  # bytes, after which most of the first block can be cut already
_FEW_FORMS = 1000
_BYTES_FOR_A_FORM = 1 << 18  # to cut the machine out of so many takes about as long as parsing one


class Records(NamedTuple):
    what: Column  # as `Kinds` numbers them
    who: Column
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
        self._bytes_read = 0
        self._start_learning(Layout())

    def _start_learning(self, layout: Layout) -> None:
        self._layout = layout
        self._cutter: Cutter | None = None
        self._lessons = 0
        self._parsed_at_last_sample = self.kinds.parsed
        self._wasted = 0  # other effort since then that a better layout would have spared, in parsed lines

    @property
    def cuts_machines(self) -> bool:
        """It starts to once they are many, as where each job has a container of its own."""
        return self._layout.with_machine

    def read(self, block: bytes) -> Read:
        """Not always in the order of the lines."""
        self._bytes_read += len(block)
        if not self.cuts_machines and len(self.kinds.forms) > _FEW_FORMS + self._bytes_read // _BYTES_FOR_A_FORM:
            self._start_learning(Layout(with_machine=True))
        if not self._lessons and (head := block.find(b"\n", _FIRST_LESSON, -1) + 1):
            return joined([self._parse(block[:head]), self._read(block[head:])])
        return self._read(block)

    def _read(self, block: bytes) -> Read:
        if self._cutter is None:
            return self._parse(block)
        parsed = self.kinds.parsed
        try:
            cut = self._cutter.cut(block)
            found = self._read_cut(cut)
            misfits = found.records.what == MISFIT
            odd_lines = cut.lines(np.flatnonzero(misfits).tolist())
        except BAD_JSON:
            return self._parse(block)
        if odd_lines or cut.rest:
            self._wasted += _PARSED_FOR_A_SAMPLE  # picking them out takes as long
            return joined([_only(found, ~misfits), self._parse(b"".join(odd_lines) + cut.rest)])
        if self.kinds.parsed > parsed and self._samples_due():  # a value may vary that the layout lacks
            self._learn(io.BytesIO(block).readlines()[self.kinds.forms.last_new :][:1])
        return found

    def _read_cut(self, cut: Cut) -> Read:
        times = cut.times()
        sent, received = _bytes(len(times), *cut.traffic())
        return Read(Records(*self.kinds.of_cut(cut), times, cut.ids(), sent, received), cut.sessions())

    def _parse(self, block: bytes) -> Read:
        parsed, changes, unreadable, good = lines.decode(block)
        kinds = self.kinds.of_records(parsed)
        if parsed and (due := self._samples_due()):
            samples = io.BytesIO(good).readlines()
            self._learn(samples[:: -(len(samples) // due or 1)][:due])
        # dsh-netguard's uids start again with each process, so they cannot tell a copy.
        ids = column_of_hashes(identity(record) if record.unmapped.netguard else NO_ID for record in parsed)
        traffic = {position: record.traffic for position, record in enumerate(parsed) if record.traffic}
        sent, received = _bytes(len(parsed), column(traffic), list(traffic.values()))
        records = Records(*kinds, column(record.time for record in parsed), ids, sent, received)
        return Read(records, [record.session for record in parsed] if self._with_sessions else [], changes, unreadable)

    def _samples_due(self) -> int:
        """Ever fewer, so that a log with no steady layout is not slowed by much."""
        effort = self.kinds.parsed - self._parsed_at_last_sample + self._wasted
        return effort // (_PARSED_FOR_A_SAMPLE * (self._lessons + 1))

    def _learn(self, samples: list[bytes]) -> None:
        self._parsed_at_last_sample, self._wasted = self.kinds.parsed, 0
        self._lessons += 1
        if sum(map(self._layout.learn, samples)):
            with contextlib.suppress(ValueError):
                self._cutter = Cutter(self._layout.pattern(), with_sessions=self._with_sessions)


def _only(read: Read, is_wanted: Mask) -> Read:
    records = Records(*(each[is_wanted] for each in read.records))
    return Read(records, list(itertools.compress(read.sessions, is_wanted.tolist())))


def _bytes(records: int, positions: Column, traffic: list[Traffic]) -> tuple[Column, Column]:
    """Sent and received by each record, given the traffic of those that have any."""
    sent, received = np.zeros((2, records), np.int64)
    sent[positions] = [each.bytes_out for each in traffic]
    received[positions] = [each.bytes_in for each in traffic]
    return sent, received


def identity(line: ChangeLine | Line) -> bytes:
    uid = line.metadata.uid
    return id_of(line.time, uid) if uid else NO_ID
