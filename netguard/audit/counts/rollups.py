"""Tally spools, reading only what no earlier run has counted.

Each file has an index of its chunks. The index is believed while the file's inode, size and times stand; after any
change, every chunk is checksummed again. Roll-ups are filed under those checksums, so none can be stale.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from netguard.audit.counts import chunks, repeats
from netguard.audit.counts.cache import Cache
from netguard.audit.counts.chunks import Chunk, Job
from netguard.audit.counts.query import Query
from netguard.audit.counts.tally import Tally, settle
from netguard.audit.segments import Segment, distinct, find
from netguard.state import ROLLUPS

LONG_READ = 1 << 26  # bytes from which more processes and a progress bar pay
_TICK_NS = 50_000_000

T = TypeVar("T")
Progress = Callable[[int], contextlib.AbstractContextManager[Callable[[int], None]]]  # total bytes, then each step
Piece = tuple[Segment, Chunk]


class _Index(NamedTuple):
    signature: tuple[int, ...] | None
    chunks: list[Chunk]


class Spools:
    def __init__(
        self, segments: Sequence[Segment], state: Path, workers: int = 1, progress: Progress | None = None
    ) -> None:
        self._segments = distinct(segments)
        self._listed_ns = time.time_ns()
        self._cache = Cache(ROLLUPS.inside(state))
        self._workers = workers
        self._progress = progress

    def tally(self, query: Query) -> Tally:
        pieces = self._marking_repeats(self._pieces(query))
        wanted = [piece for piece in pieces if piece[1].lowest < query.until and piece[1].highest >= query.since]
        growing = max(pieces, key=lambda piece: (piece[0].status.st_mtime_ns, piece[1].number), default=None)
        steady: list[Piece] = []
        others: list[Piece] = []
        for piece in wanted:
            (steady if piece is not growing and chunks.is_inside(piece[1], query) else others).append(piece)
        key = ("sum", sorted(str(chunks.rollup_key(chunk, query)) for _, chunk in steady))
        if (result := self._cache.get(key, Tally)) is None:
            result = self._sum(steady, query)
            self._cache.put(key, result)
            self._cache.drop_unused()
        result.absorb(self._sum(others, query))
        for segment, chunk in pieces:  # all of them: a bad line has no time, and a silent machine no recent record
            result.note_signs(chunk.signs.items())
            result.unreadable = result.unreadable.plus(chunk.unreadable, segment.path)
        return settle(result, query)

    def _marking_repeats(self, pieces: list[Piece]) -> list[Piece]:
        found = repeats.find(
            [chunk for _, chunk in pieces], self._cache, lambda at: chunks.ids(*pieces[at], self._cache)
        )
        return [(segment, chunk._replace(repeated=ids)) for (segment, chunk), ids in zip(pieces, found, strict=True)]

    def _pieces(self, query: Query) -> list[Piece]:
        found: dict[Segment, list[Chunk]] = {}
        jobs: list[Job] = []
        for segment in self._segments:
            index = self._cache.get(_index_key(segment), _Index) or _Index(None, [])
            found[segment] = index.chunks if index.signature == _signature(segment) else []
            if not found[segment]:
                jobs += self._index_jobs(segment, index.chunks, query)
        for job, described in self._run(chunks.index, jobs):
            found[job.segment] += described
        for segment in {job.segment for job in jobs}:
            signature = _signature(segment) if self._had_settled(segment) else None
            self._cache.put(_index_key(segment), _Index(signature, found[segment]))
        return [(segment, chunk) for segment, described in found.items() for chunk in described]

    def _index_jobs(self, segment: Segment, known: list[Chunk], query: Query) -> list[Job]:
        if (numbers := chunks.numbers(segment)) is None:
            return [Job(segment, None, query, self._cache)]
        return [Job(segment, (number,), query, self._cache, tuple(known[number : number + 1])) for number in numbers]

    def _had_settled(self, segment: Segment) -> bool:
        """File times are coarse: a second change within the same tick would leave the signature as it is."""
        changed = segment.status.st_ctime_ns
        return self._listed_ns - changed > (_TICK_NS if changed % 1_000_000_000 else 2_000_000_000)

    def _sum(self, pieces: list[Piece], query: Query) -> Tally:
        result = Tally()
        missing: dict[Segment, list[Chunk]] = {}
        for segment, chunk in pieces:
            saved = self._cache.get(chunks.rollup_key(chunk, query), Tally) if chunks.is_inside(chunk, query) else None
            if saved is None:
                missing.setdefault(segment, []).append(chunk)
            else:
                result.absorb(saved)
        jobs = [
            Job(segment, tuple(chunk.number for chunk in batch), query, self._cache, batch)
            for segment, wanted in missing.items()
            for batch in ([tuple(wanted)] if chunks.numbers(segment) is None else zip(wanted))
        ]
        for _, part in self._run(chunks.count, jobs):
            result.absorb(part)
        return result

    def _run(self, work: Callable[[Job], T], jobs: list[Job]) -> Iterator[tuple[Job, T]]:
        size = sum(job.size * (10 if job.numbers is None else 1) for job in jobs)  # a guess at what gzip hides
        if size <= LONG_READ:
            yield from ((job, work(job)) for job in jobs)
            return
        from netguard.audit.counts.workers import in_order

        shown = self._progress(sum(job.size for job in jobs)) if self._progress else contextlib.nullcontext()
        with shown as advance:
            for job, result in zip(jobs, in_order(work, jobs, self._workers), strict=True):
                yield job, result
                if advance:
                    advance(job.size)


def prepare(closed: Sequence[Path], state: Path) -> None:
    """Count segments that have just been closed."""
    time.sleep(2 * _TICK_NS / 1e9)  # or their index would not be believed
    for segment in find(closed):
        Spools([segment], state)._pieces(Query())


def _index_key(segment: Segment) -> object:
    return ("index", segment.status.st_dev, segment.status.st_ino, segment.start, chunks.CHUNK)


def _signature(segment: Segment) -> tuple[int, ...]:
    return (segment.status.st_size, segment.status.st_mtime_ns, segment.status.st_ctime_ns)
