"""A segment cut into chunks: the unit of parallel work and of roll-ups.

A roll-up for each chunk would make a long first reading a fifth slower. So that reading pools many chunks in one
roll-up, and a chunk gets its own when a report first wants it without the others.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import xxhash

from netguard.audit import segments
from netguard.audit.counts.cache import Cache
from netguard.audit.counts.counting import Counter
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.packing import Rollup
from netguard.audit.counts.query import Query
from netguard.audit.counts.sightings import Sign
from netguard.audit.segments import Segment

CHUNK = 1 << 25
POOLED = 1 << 30  # bytes of chunks that share a roll-up
_ZIP_RATIO = 10  # a guess at what gzip hides

Span = tuple[int, int]  # the start and the end of a chunk


class Chunk(NamedTuple):
    """The lines that start between two offsets, which lie at most `CHUNK` bytes apart."""

    start: int
    end: int
    digest: bytes
    lowest: int  # time
    highest: int
    hours: list[int]  # in which it has a record
    unreadable: Unreadable
    signs: dict[Sign, int]
    repeated: bytes = b""  # the ids of those records that another chunk counts
    pool: bytes = b""  # the name of a roll-up that may count it together with others


class Piece(NamedTuple):
    segment: Segment
    chunk: Chunk


class Sum(NamedTuple):
    parts: list[bytes]  # the keys of the roll-ups that it stands for
    rollup: Rollup


class Job(NamedTuple):
    segment: Segment
    spans: tuple[Span, ...] | None  # ascending; None for all, as a gzip file can only be read from its start
    known: tuple[Chunk, ...] = ()  # what an earlier run found in the chunks asked for
    is_pooled: bool = False

    @property
    def size(self) -> int:
        """About how many bytes it reads."""
        whole = self.segment.status.st_size
        if self.spans is None:
            return whole * _ZIP_RATIO
        left = whole - self.spans[0][0]
        asked = sum(end - start for start, end in self.spans)
        return min(left, asked) if left > 0 else whole  # offsets in a gzip file are not its own


def spans(segment: Segment, known: list[Chunk]) -> list[Span]:
    """Of a file that is not zipped. Only the last chunk grows, and not if that would spoil a pool."""
    size = segment.status.st_size
    fixed = known if known and known[-1].pool else known[:-1]
    rest = range(fixed[-1].end if fixed else segment.start, size, CHUNK)
    return [(chunk.start, chunk.end) for chunk in fixed if chunk.start < size] + list(map(_span_from, rest))


def _span_from(start: int) -> Span:
    return start, start + CHUNK


def rollup_key(chunk: Chunk, query: Query) -> bytes:
    """A chunk that lies wholly inside the window has one roll-up, whatever the window."""
    return xxhash.xxh3_128_digest(b"%b%b%a" % (chunk.digest, chunk.repeated, view(query)))


def view(query: Query) -> Query:
    """The part of a query that changes how a chunk is counted. The rest is applied to the sum."""
    return Query(sessions=query.sessions, detailed=query.detailed)


class Reading:
    """The reading of jobs for one query. Each process has a copy."""

    def __init__(self, query: Query, cache: Cache) -> None:
        self._query, self._cache = query, cache
        self._counter = Counter(query)
        self._pool: list[Chunk] = []  # those that the counter holds

    def index(self, jobs: Iterable[Job]) -> Iterator[Piece | Sum]:
        """Describe the chunks, and save their roll-ups. One whose bytes have not changed is not decoded again."""
        for job in jobs:
            if job.known and self._is_unchanged(job):
                yield Piece(job.segment, job.known[0])
                continue
            if self._pool and not job.is_pooled:
                yield self._saved()
            for chunk, its_ids in self._read(job._replace(known=())):
                self._cache.put(("ids", chunk.digest), its_ids)
                yield Piece(job.segment, chunk._replace(pool=self._pool[0].digest) if job.is_pooled else chunk)
                pooled = sum(chunk.end - chunk.start for chunk in self._pool)
                if not job.is_pooled or pooled >= POOLED or self._counter.is_full:
                    yield self._saved()
        if self._pool:
            yield self._saved()

    def count(self, jobs: Iterable[Job]) -> Iterator[Sum]:
        return (self._saved() for job in jobs for _ in self._read(job))

    @classmethod
    def ids(cls, segment: Segment, chunk: Chunk, cache: Cache) -> bytes:
        if (saved := cache.get(("ids", chunk.digest), bytes)) is None:
            ((_, saved),) = cls(Query(), cache)._read(Job(segment, ((chunk.start, chunk.end),)))
        return saved

    def _is_unchanged(self, job: Job) -> bool:
        digest, (known,), (span,) = _Digest(), job.known, job.spans or ()
        with job.segment.open() as stream:
            for block in segments.blocks_between(stream, job.segment, *span):
                digest.add(block)
        if digest.value != known.digest:
            for query in (Query(), Query(detailed=True), self._query):
                self._cache.drop(rollup_key(known, query))
            self._cache.drop(("ids", known.digest))
        return digest.value == known.digest

    def _read(self, job: Job) -> Iterator[tuple[Chunk, bytes]]:
        """Adds each chunk to the pool, and gives it with the ids of its records."""
        repeats = {chunk.start: chunk.repeated for chunk in job.known}
        with job.segment.open() as stream:
            for start, end in job.spans or map(_span_from, itertools.count(job.segment.start, CHUNK)):
                digest, repeated = _Digest(), repeats.get(start, b"")
                blocks = map(digest.add, segments.blocks_between(stream, job.segment, start, end))
                found = self._counter.add(blocks, repeated)
                reached = min(max(start, stream.tell()), end)
                times = (found.lowest, found.highest, found.hours)
                self._pool.append(Chunk(start, reached, digest.value, *times, found.unreadable, found.signs, repeated))
                yield self._pool[-1], found.ids
                if job.spans is None and reached < end:
                    return

    def _saved(self) -> Sum:
        """Empties the pool. A roll-up that the window cuts is not saved, and stands for nothing."""
        pool, self._pool = self._pool, []
        rollup = Rollup(self._counter.take())
        if not all(is_inside(chunk, self._query) for chunk in pool):
            return Sum([], rollup)
        parts = [rollup_key(chunk, self._query) for chunk in pool if chunk.lowest <= chunk.highest]
        if len(pool) > 1:
            self._cache.put(("pool", pool[0].digest), Sum(parts, rollup))
        elif parts:
            self._cache.put(parts[0], rollup)
        return Sum(parts, rollup)


def is_inside(chunk: Chunk, query: Query) -> bool:
    return query.since <= chunk.lowest and chunk.highest < query.until


class _Digest:
    """It notices any accident and any ordinary edit, at a fraction of a secure hash's cost."""

    def __init__(self) -> None:
        self._hash = xxhash.xxh3_128()

    def add(self, block: bytes) -> bytes:
        self._hash.update(block)
        return block

    @property
    def value(self) -> bytes:
        return self._hash.digest()
