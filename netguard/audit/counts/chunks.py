"""A segment cut into chunks: the unit of parallel work and of roll-ups."""

import array
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import xxhash

from netguard.audit import segments
from netguard.audit.counts import counting
from netguard.audit.counts.cache import Cache
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.packing import Rollup
from netguard.audit.counts.query import Query
from netguard.audit.counts.tally import Sign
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


class Reading(NamedTuple):
    chunk: Chunk
    rollup: Rollup | None = None  # None if it did not have to be decoded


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


def index(job: Job) -> Iterator[Reading]:
    """Describe the job's chunks, and save their roll-ups. One whose bytes have not changed is not decoded again."""
    if job.known and _is_unchanged(job, job.known[0]):
        yield Reading(job.known[0])
        return
    whole = Query(detailed=job.query.detailed)  # a filter on sessions would hide some machines
    for chunk, rollup, its_ids in _read(job._replace(query=whole, known=())):
        job.cache.put(("ids", chunk.digest), its_ids)
        yield Reading(chunk, rollup)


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


def count(job: Job) -> Iterator[Rollup]:
    return (rollup for _, rollup, _ in _read(job))


def ids(segment: Segment, chunk: Chunk, cache: Cache) -> bytes:
    if (saved := cache.get(("ids", chunk.digest), bytes)) is None:
        ((_, _, saved),) = _read(Job(segment, (chunk.number,), Query(), cache))
    return saved


def _read(job: Job) -> Iterator[tuple[Chunk, Rollup, bytes]]:
    """The third is the ids of the chunk's records."""
    repeats = {chunk.number: chunk.repeated for chunk in job.known}
    with job.segment.open() as stream:
        for number in itertools.count() if job.numbers is None else job.numbers:
            digest, repeated = _Digest(), repeats.get(number, b"")
            blocks = map(digest.add, _blocks(stream, job.segment, number))
            part, lowest, highest, its_ids = counting.count(blocks, job.query, array.array("Q", repeated))
            chunk = Chunk(number, digest.value, lowest, highest, part.unreadable, part.signs, repeated)
            rollup = Rollup.of(part)
            if is_inside(chunk, job.query):
                job.cache.put(rollup_key(chunk, job.query), rollup.content)
            yield chunk, rollup, its_ids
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
