"""Telling how much of a block a query wants, which is quicker than decoding its lines."""

import enum
import functools
from collections.abc import Callable
from typing import Generic

import numpy as np

from netguard.audit.counts.columns import Column, Mask, column
from netguard.audit.counts.halves import H, Halves
from netguard.audit.counts.kinds import NOT_COUNTED
from netguard.audit.counts.query import Query
from netguard.audit.counts.reader import Reader, Records


class Wanted(enum.Enum):
    NONE = enum.auto()  # and no line is bad
    SOME = enum.auto()  # or so it may be
    ALL = enum.auto()  # and each line is a record, or blank


class _Choice(Generic[H]):
    """Which halves are wanted. It asks once about each."""

    def __init__(self, halves: Halves[H], wants: Callable[[H], bool]) -> None:
        self._halves: Halves[H] = halves
        self._wants: Callable[[H], bool] = wants
        self._answers: dict[int, bool] = {}

    def of(self, numbers: Column) -> Mask:
        listed = numbers.tolist()
        new = sorted(set(listed).difference(self._answers))
        self._answers.update(zip(new, map(self._wants, self._halves.made(column(new))), strict=True))
        return np.fromiter(map(self._answers.__getitem__, listed), bool)


class Sieve:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._start()

    def _start(self) -> None:
        self._reader = Reader(with_sessions=bool(self._query.sessions))
        self._whats = _Choice(self._reader.kinds.whats, self._query.wants_what)
        self._whos = _Choice(self._reader.kinds.whos, self._query.wants_who)

    def wanted(self, block: bytes) -> Wanted:
        query = self._query
        if self._reader.kinds.is_full:
            self._start()
        records, sessions, changes, unreadable = self._reader.read(block)
        if unreadable.lines:
            return Wanted.SOME
        is_covered = (query.since <= records.times) & (records.times < query.until)
        if not (changes or query.has_filters or query.sessions) and is_covered.all():
            return Wanted.ALL
        has_match = (
            is_covered.any()
            and (not query.sessions or any(map(query.wants_session, set(sessions))))
            and self._may_want_any(records)
        )
        return Wanted.SOME if has_match else Wanted.NONE

    def _may_want_any(self, records: Records) -> bool:
        if (records.what == NOT_COUNTED).any():
            return True
        return bool((self._whats.of(records.what) & self._whos.of(records.who)).any())


sieve_for = functools.lru_cache(1)(Sieve)  # each process keeps its own
