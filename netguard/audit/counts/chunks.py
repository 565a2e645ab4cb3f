"""A segment cut into chunks: the unit of parallel work and of roll-ups."""

import array
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import xxhash

from netguard.audit import segments
from netguard.audit.counts import counting
from netguard.audit.counts.cache import Cache
from netguard.audit.counts.counting import Counted
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.query import Query
from netguard.audit.counts.tally import Sign, Tally
from netguard.audit.segments import Segment, Stream

CHUNK = 1 << 25
_ZIP_RATIO = 10  # a guess at what gzip hides


class Chunk(NamedTuple):
    """The lines that start within one stretch of `CHUNK` bytes."""

    number: int
    digest: bytes
    lowest: int  # time
    highest: int
    unreadable: Unreadable
    signs: dict[Sign, int]
    repeated: bytes = b""  # the ids of those records that another chunk counts


class Sum(NamedTuple):
    parts: list[bytes]  # the keys of the roll-ups that it adds up
    tally: Tally


class Job(NamedTuple):
    segment: Segment
    numbers: tuple[int, ...] | None  # ascending; None for all, as a gzip file can only be read from its start
    query: Query
    cache: Cache
    known: tuple[Chunk, ...] = ()  # what an earlier run found in the chunks asked for

    @property
    def size(self) -> int:
        """About how many bytes it reads."""
        whole = self.segment.status.st_size
        if self.numbers is None:
            return whole * _ZIP_RATIO
        left = whole - self.segment.start - self.numbers[0] * CHUNK
        return min(left, len(self.numbers) * CHUNK) if left > 0 else whole  # offsets in a gzip file are not its own


def numbers(segment: Segment) -> range | None:
    """The segment's chunks; None if only unzipping it can tell."""
    with segment.open_raw() as file:
        if file.read(2) == b"\x1f\x8b":
            return None
    return range(-((segment.start - segment.status.st_size) // CHUNK))


def rollup_key(chunk: Chunk, query: Query) -> bytes:
    """A chunk that lies wholly inside the window has one roll-up, whatever the window."""
    return xxhash.xxh3_128_digest(b"%b%b%a" % (chunk.digest, chunk.repeated, view(query)))


def view(query: Query) -> Query:
    """The part of a query that changes how a chunk is counted. The rest is applied to the sum."""
    return Query(sessions=query.sessions, detailed=query.detailed)


def index(jobs: Iterable[Job]) -> tuple[list[list[Chunk]], Sum]:
    """Describe each job's chunks, and save their roll-ups. One whose bytes have not changed is not decoded again.

    Those that are decoded are also added up here, where equal events are one object and adding is cheap.
    """
    described, fresh = [], Sum([], Tally())
    for job in jobs:
        if job.known and _is_unchanged(job, job.known[0]):
            described.append(list(job.known))
            continue
        described.append([])
        whole = Query(detailed=job.query.detailed)  # a filter on sessions would hide some machines
        for chunk, counted in _read(job._replace(query=whole, known=())):
            job.cache.put(("ids", chunk.digest), counted.ids)
            described[-1].append(chunk)
            if chunk.lowest <= chunk.highest:  # it has records
                fresh.parts.append(rollup_key(chunk, whole))
                fresh.tally.absorb(counted.tally)
    return described, fresh


def _is_unchanged(job: Job, known: Chunk) -> bool:
    digest = _Digest()
    with job.segment.open() as stream:
        for block in _blocks(stream, job.segment, known.number):
            digest.add(block)
    if digest.value != known.digest:
        for query in (Query(), Query(detailed=True), job.query):
            job.cache.drop(rollup_key(known, query))
        job.cache.drop(("ids", known.digest))
    return digest.value == known.digest


def count(jobs: Iterable[Job]) -> Tally:
    result = Tally()
    for job in jobs:
        for _, counted in _read(job):
            result.absorb(counted.tally)
    return result


def ids(segment: Segment, chunk: Chunk, cache: Cache) -> bytes:
    if (saved := cache.get(("ids", chunk.digest), bytes)) is None:
        ((_, counted),) = _read(Job(segment, (chunk.number,), Query(), cache))
        saved = counted.ids
    return saved


def _read(job: Job) -> Iterator[tuple[Chunk, Counted]]:
    repeats = {chunk.number: chunk.repeated for chunk in job.known}
    with job.segment.open() as stream:
        for number in itertools.count() if job.numbers is None else job.numbers:
            digest, repeated = _Digest(), repeats.get(number, b"")
            blocks = map(digest.add, _blocks(stream, job.segment, number))
            counted = counting.count(blocks, job.query, array.array("Q", repeated))
            part = counted.tally
            chunk = Chunk(number, digest.value, counted.lowest, counted.highest, part.unreadable, part.signs, repeated)
            if is_inside(chunk, job.query):
                job.cache.put(rollup_key(chunk, job.query), part)
            yield chunk, counted
            if job.numbers is None and stream.tell() < job.segment.start + (number + 1) * CHUNK:
                return


def is_inside(chunk: Chunk, query: Query) -> bool:
    return query.since <= chunk.lowest and chunk.highest < query.until


def _blocks(stream: Stream, segment: Segment, number: int) -> Iterable[bytes]:
    """Only moves forward, since a gzip file would start over. A stream that is past the start ended a chunk there."""
    start = segment.start + number * CHUNK
    if number == 0:
        stream.seek(start)
    elif stream.tell() < start:
        stream.seek(start - 1)
        segments.skip_line(stream, start + CHUNK)
    return segments.blocks(stream, start + CHUNK)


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
