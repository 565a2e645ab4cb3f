"""Telling how much of a block a query wants, which is quicker than decoding its lines."""

import enum
import functools

from netguard.audit.counts.events import Event
from netguard.audit.counts.kinds import KEPT, Kind
from netguard.audit.counts.lines import Reader
from netguard.audit.counts.query import Query


class Wanted(enum.Enum):
    NONE = enum.auto()  # and no line is bad
    SOME = enum.auto()  # or so it may be
    ALL = enum.auto()  # and each line is a record, or blank


class Sieve:
    def __init__(self, query: Query) -> None:
        self.query = query
        self._reader = Reader(with_sessions=bool(query.sessions))
        self._wants = functools.lru_cache(KEPT)(self._may_want)

    def wanted(self, block: bytes) -> Wanted:
        query = self.query
        self._reader.kinds.forget_if_full()
        rows = self._reader.read(block)
        if rows.unreadable.lines:
            return Wanted.SOME
        if not (rows.changes or query.has_filters or query.sessions) and all(map(query.covers, rows.times)):
            return Wanted.ALL
        has_match = (
            any(map(query.covers, rows.times))
            and (not query.sessions or any(map(query.wants_session, set(rows.sessions))))
            and any(map(self._wants, rows.kinds))
        )
        return Wanted.SOME if has_match else Wanted.NONE

    def _may_want(self, kind: Kind) -> bool:
        return not (kind.what and kind.who) or self.query.wants(Event(kind.what, kind.who))
