"""A segment cut into chunks: the unit of parallel work and of roll-ups."""

import hashlib
import itertools
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from netguard.audit import segments
from netguard.audit.segments import Segment, Stream
from netguard.report import tally
from netguard.report.cache import Cache
from netguard.report.events import Unreadable
from netguard.report.query import FOREVER, Query
from netguard.report.tally import Tally

CHUNK = 1 << 25


class Chunk(NamedTuple):
    """The lines that start within one stretch of `CHUNK` bytes."""

    number: int
    digest: bytes
    lowest: int  # time
    highest: int
    unreadable: Unreadable


class Job(NamedTuple):
    segment: Segment
    numbers: tuple[int, ...] | None  # ascending; None for all, as a gzip file can only be read from its start
    query: Query
    cache: Cache
    known: Chunk | None = None  # what an earlier run found in the one chunk asked for

    @property
    def size(self) -> int:
        return min(self.segment.status.st_size, FOREVER if self.numbers is None else len(self.numbers) * CHUNK)


def numbers(segment: Segment) -> range | None:
    """The segment's chunks; None if only unzipping it can tell."""
    with segment.open_raw() as file:
        if file.read(2) == b"\x1f\x8b":
            return None
    return range(-((segment.start - segment.status.st_size) // CHUNK))


def rollup_key(chunk: Chunk, query: Query) -> object:
    """A chunk that lies wholly inside the window has one roll-up, whatever the window."""
    return ("rollup", chunk.digest, view(query))


def view(query: Query) -> Query:
    """The part of a query that changes how a chunk is counted. The rest is applied to the sum."""
    if query.detailed:
        return query._replace(since=0, until=FOREVER)
    return Query(sessions=query.sessions, devices=query.devices)


def index(job: Job) -> list[Chunk]:
    """Describe chunks, and save their roll-ups. One whose bytes have not changed is not decoded again."""
    if job.known:
        digest = _Digest()
        with job.segment.open() as stream:
            for block in _blocks(stream, job.segment, job.known.number):
                digest.add(block)
        if digest.value == job.known.digest:
            return [job.known]
        job.cache.drop(rollup_key(job.known, job.query))
    with job.segment.open() as stream:
        return [chunk for chunk, _ in _read(stream, job._replace(query=view(job.query)))]


def count(job: Job) -> Tally:
    result = Tally()
    with job.segment.open() as stream:
        for _, part in _read(stream, job):
            result.absorb(part)
    return result


def _read(stream: Stream, job: Job) -> Iterator[tuple[Chunk, Tally]]:
    for number in itertools.count() if job.numbers is None else job.numbers:
        digest = _Digest()
        blocks = _blocks(stream, job.segment, number)
        part, lowest, highest = tally.count(map(digest.add, blocks), job.query)
        chunk = Chunk(number, digest.value, lowest, highest, part.unreadable)
        if is_inside(chunk, job.query):
            job.cache.put(rollup_key(chunk, job.query), part)
        yield chunk, part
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
    """A CRC for each block notices any accident and any ordinary edit, at a fraction of a secure hash's cost."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, block: bytes) -> bytes:
        self._hash.update(b"%d %d %b" % (len(block), zlib.crc32(block), block[:1024]))
        return block

    @property
    def value(self) -> bytes:
        return self._hash.digest()[:20]
