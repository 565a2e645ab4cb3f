"""Telling how much of a block a query wants, which is quicker than decoding its lines."""

import enum
import functools

from netguard.audit.counts.query import Query
from netguard.audit.counts.reader import Reader


class Wanted(enum.Enum):
    NONE = enum.auto()  # and no line is bad
    SOME = enum.auto()  # or so it may be
    ALL = enum.auto()  # and each line is a record, or blank


class Sieve:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._start()

    def _start(self) -> None:
        self._reader = Reader(with_sessions=bool(self._query.sessions))
        self._wants = functools.cache(self._may_want)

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
            and any(map(self._wants, records.what.tolist(), records.who.tolist()))
        )
        return Wanted.SOME if has_match else Wanted.NONE

    def _may_want(self, what: int, who: int) -> bool:
        event = self._reader.kinds.event(what, who)
        return event is None or self._query.wants(event)


sieve_for = functools.lru_cache(1)(Sieve)  # each process keeps its own
