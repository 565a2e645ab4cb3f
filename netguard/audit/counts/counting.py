"""From blocks of lines to a tally."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from netguard.audit.counts import reader, shapes
from netguard.audit.counts.columns import Column, Groups, Mask, Sightings, column, column_of_hashes, distinct, picked
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.halves import Numbering, digits
from netguard.audit.counts.kinds import NOT_COUNTED
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.reader import NO_ID, Reader, Records
from netguard.audit.counts.sightings import HOUR, Seen, Sign
from netguard.audit.counts.table import ANY_PERIOD, Period, Rows, Table
from netguard.audit.counts.tally import Tally, add_change


class Stretch(NamedTuple):
    """What some blocks held, whether the query wanted it or not."""

    lowest: int  # time
    highest: int
    hours: list[int]  # in which it has a record
    unreadable: Unreadable
    signs: dict[Sign, int]
    ids: bytes  # eight bytes for each record


class Counter:
    """Adds up what a query wants of any number of stretches, until the sum is taken."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._reader = Reader(with_sessions=query.needs_sessions)
        self._tally = Tally()
        self._rows: list[Rows] = []  # each names its halves as `Kinds` numbers them
        self._periods = Numbering[Period]()

    @property
    def is_full(self) -> bool:
        return self._reader.kinds.is_full

    def add(self, blocks: Iterable[bytes], elsewhere: bytes) -> Stretch:
        """Each record once, and none whose id is counted `elsewhere`."""
        records, sessions, changes, unreadable = reader.joined(map(self._reader.read, blocks))
        times = np.append(records.times, column(line.time for line in changes))
        ids = np.append(records.ids, column_of_hashes(map(reader.identity, changes)))
        is_first, distinct_ids = _first_copies(ids, np.frombuffer(elsewhere, np.int64))
        is_first_record, is_first_change = np.split(is_first, [len(records.ids)])
        found = Tally()
        for line in itertools.compress(changes, is_first_change):
            add_change(found, shapes.noted(line), Seen(1, line.time, line.time), self._query)
        self._tally.absorb(found)
        is_counted = is_first_record & (records.what != NOT_COUNTED)
        found.note_signs(self._signs(records.who[is_counted], records.times[is_counted]))
        self._add_records(records, sessions, is_counted)
        lowest, highest = int(times.min(initial=FOREVER)), int(times.max(initial=0))
        return Stretch(lowest, highest, distinct(times // HOUR).tolist(), unreadable, found.signs, distinct_ids)

    def _signs(self, who: Column, times: Column) -> Iterable[tuple[Sign, int]]:
        if self._reader.cuts_machines:
            whos, positions = self._reader.kinds.whos.listed(who)
        else:  # the blanks tell, and are far fewer
            whos, positions = self._reader.kinds.whos.blanks.listed, digits(who)[0]
        latest = np.full(len(whos), -1, np.int64)
        np.maximum.at(latest, positions, times)
        met = np.flatnonzero(latest >= 0)
        return zip((Sign(who.device, who.mode) for who in picked(whos, met)), latest[met].tolist(), strict=True)

    def _add_records(self, records: Records, sessions: list[str | None], is_counted: Mask) -> None:
        query = self._query
        is_wanted = is_counted & (query.since <= records.times) & (records.times < query.until)
        if query.sessions:
            is_wanted &= np.fromiter(map(query.wants_session, sessions), bool)
        what, who, times, _, sent, received = (each[is_wanted] for each in records)
        if query.detailed:
            periods = zip(itertools.compress(sessions, is_wanted.tolist()), (times // HOUR).tolist(), strict=True)
            period = column(map(self._periods.__getitem__, periods))
        else:
            period = np.full_like(times, self._periods[ANY_PERIOD])
        seen = Sightings(np.ones_like(times), times, times, sent, received)
        self._rows.append(_added_up(Rows(what, who, period, seen)))

    def take(self) -> Tally:
        tally, kinds = self._tally, self._reader.kinds
        rows, self._rows = Rows.joined(self._rows), []
        rows = _added_up(rows)
        whats, what = kinds.whats.listed(rows.what)
        whos, who = kinds.whos.listed(rows.who)
        tally.parts = [Table(whats, whos, self._periods.listed, rows._replace(what=what, who=who))]
        self._tally, self._periods = Tally(), Numbering()
        if self.is_full:
            self._reader = Reader(with_sessions=self._query.needs_sessions)
        return tally


def _added_up(rows: Rows) -> Rows:
    """By the digits of their halves, which make a far smaller key than the whole numbers would."""
    return rows.by_group(Groups.by(*digits(rows.what), *digits(rows.who), rows.period))


def _first_copies(ids: Column, elsewhere: Column) -> tuple[Mask, bytes]:
    """Whether each line was not met before; and all ids, each once."""
    different = distinct(ids)
    is_first = np.ones(len(ids), bool)
    if len(different) < len(ids):
        is_first[:] = False
        is_first[Groups.by(ids).examples] = True
    if len(elsewhere):
        is_first &= ~np.isin(ids, elsewhere)
    no_id = int.from_bytes(NO_ID)
    return is_first | (ids == no_id), different[different != no_id].tobytes()
