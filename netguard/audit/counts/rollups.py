"""Tally spools, reading only what no earlier run has counted.

Each file has an index of its chunks. The index is believed while the file's inode, size and times stand; after any
change, every chunk is checksummed again. Roll-ups are filed under those checksums, so none can be stale. The latest
sum of roll-ups is kept too, and serves as a start wherever all its parts are wanted.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from netguard.audit.counts import chunks, repeats
from netguard.audit.counts.cache import Cache
from netguard.audit.counts.chunks import Chunk, Job, Piece, Reading, Sum
from netguard.audit.counts.packing import Rollup
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.tally import Tally, settle
from netguard.audit.segments import LONG_READ, Segment, distinct
from netguard.state import ROLLUPS

_WORTH_POOLING = 1 << 28  # bytes
_RECENT_CHUNKS = 2  # all of a spool of the usual size
_TICK_NS = 50_000_000

T = TypeVar("T")

Progress = Callable[[int], contextlib.AbstractContextManager[Callable[[int], None]]]  # total bytes, then each step


def _no_progress(_total: int) -> contextlib.AbstractContextManager[Callable[[int], None]]:
    return contextlib.nullcontext(lambda _step: None)


class _Index(NamedTuple):
    signature: tuple[int, ...] | None
    chunks: list[Chunk]


class Spools:
    def __init__(
        self, segments: Sequence[Segment], state: Path, workers: int = 1, progress: Progress = _no_progress
    ) -> None:
        self._segments = distinct(segments)
        self._listed_ns = time.time_ns()
        self._cache = Cache(ROLLUPS.inside(state))
        self._workers = workers
        self._progress = progress

    def tally(self, query: Query) -> Tally:
        pieces, fresh = self._pieces(query, may_pool=query.counts_everything)
        pieces = self._marking_repeats(pieces)
        steady, others = _steady_and_others(pieces, query)
        if fresh.parts and len(fresh.parts) >= len(steady):  # a first reading, whose sum is at hand
            result = self._sum(steady + others, query, fresh)
        else:
            result = self._kept_sum(steady, query)
            result.absorb(self._sum(others, query, fresh))
        for segment, chunk in pieces:  # all of them: a bad line has no time, and a silent machine no recent record
            result.note_signs(chunk.signs.items())
            result.unreadable = result.unreadable.plus(chunk.unreadable, segment.path)
        return settle(result, query)

    def prepare(self) -> None:
        """Do the work that a later report on the whole log would have to."""
        pieces = self._marking_repeats(self._pieces(Query(), may_pool=False)[0])
        self._kept_sum(_steady_and_others(pieces, Query())[0], Query())

    def _kept_sum(self, pieces: list[Piece], query: Query) -> Tally:
        if not pieces:
            return Tally()
        folders = sorted({str(segment.path.parent) for segment in self._segments})
        key = ("sum", folders, chunks.view(query), query.since > 0, query.until < FOREVER)
        parts = sorted(chunks.rollup_key(chunk, query) for _, chunk in pieces)
        kept = self._cache.get(key, Sum)
        if kept and kept.parts == parts:
            return kept.rollup.tally()
        result = self._sum(pieces, query, kept)
        self._cache.put(key, Sum(parts, Rollup(result)))
        self._cache.drop_unused()
        return result

    def _sum(self, pieces: list[Piece], query: Query, at_hand: Sum | None) -> Tally:
        result = Tally()
        inside = Counter(chunks.rollup_key(chunk, query) for _, chunk in pieces if chunks.is_inside(chunk, query))

        def use(found: Sum | None) -> None:
            if found and (parts := Counter(found.parts)) <= inside:
                inside.subtract(parts)
                result.absorb(found.rollup.tally())

        use(at_hand)
        for pool in {chunk.pool for _, chunk in pieces if chunk.pool and inside[chunks.rollup_key(chunk, query)]}:
            use(self._cache.get(("pool", pool), Sum))
        missing: dict[Segment, list[Chunk]] = {}
        for segment, chunk in pieces:
            saved = None
            if chunks.is_inside(chunk, query):
                if not inside[key := chunks.rollup_key(chunk, query)]:
                    continue
                inside[key] -= 1
                saved = self._cache.get(key, Rollup)
            if saved is None:
                missing.setdefault(segment, []).append(chunk)
            else:
                result.absorb(saved.tally())
        jobs = [
            Job(segment, tuple((chunk.start, chunk.end) for chunk in batch), batch)
            for segment, wanted in missing.items()
            for batch in ([tuple(wanted)] if segment.is_zipped() else zip(wanted))
        ]
        for counted in self._run(Reading(query, self._cache).count, jobs):
            result.absorb(counted.rollup.tally())
        return result

    def _marking_repeats(self, pieces: list[Piece]) -> list[Piece]:
        cache = self._cache
        found = repeats.find([chunk for _, chunk in pieces], cache, lambda at: Reading.ids(*pieces[at], cache))
        return [
            Piece(segment, chunk._replace(repeated=ids)) for (segment, chunk), ids in zip(pieces, found, strict=True)
        ]

    def _pieces(self, query: Query, may_pool: bool) -> tuple[list[Piece], Sum]:
        """All chunks, and the sum of those that had to be decoded and that the query wants whole."""
        found: dict[Segment, list[Chunk]] = {}
        jobs: list[Job] = []
        for segment in self._segments:
            index = self._cache.get(_index_key(segment), _Index) or _Index(None, [])
            found[segment] = index.chunks if index.signature == _signature(segment) else []
            if not found[segment]:
                jobs += _index_jobs(segment, index.chunks)
        if may_pool and sum(job.size for job in jobs if not job.known) > _WORTH_POOLING:
            jobs = [job._replace(is_pooled=not job.known) for job in jobs]
        parts, fresh = [], Tally()
        for result in self._run(Reading(query, self._cache).index, jobs):
            if isinstance(result, Piece):
                found[result.segment].append(result.chunk)
            elif result.parts:
                parts += result.parts
                fresh.absorb(result.rollup.tally())
        for segment in {job.segment for job in jobs}:
            found[segment].sort(key=lambda chunk: chunk.start)
            signature = _signature(segment) if self._had_settled(segment) else None
            self._cache.put(_index_key(segment), _Index(signature, found[segment]))
        pieces = [Piece(segment, chunk) for segment, described in found.items() for chunk in described]
        return pieces, Sum(parts, Rollup(fresh))

    def _had_settled(self, segment: Segment) -> bool:
        """File times are coarse: a second change within the same tick would leave the signature as it is."""
        changed = segment.status.st_ctime_ns
        return self._listed_ns - changed > (_TICK_NS if changed % 1_000_000_000 else 2_000_000_000)

    def _run(self, work: Callable[[Iterable[Job]], Iterable[T]], jobs: list[Job]) -> Iterator[T]:
        """All that `work` gives, in any order."""
        is_alone = self._workers == 1 and self._progress is _no_progress
        if is_alone or (size := sum(job.size for job in jobs)) <= LONG_READ:
            yield from work(jobs)
            return
        from netguard.audit import workers

        with self._progress(size) as advance:
            yield from workers.shared_out(work, jobs, self._workers, lambda job: advance(job.size))


def _index_jobs(segment: Segment, known: list[Chunk]) -> list[Job]:
    if segment.is_zipped():
        return [Job(segment, None)]
    by_start = {chunk.start: (chunk,) for chunk in known}
    return [Job(segment, (span,), by_start.get(span[0], ())) for span in chunks.spans(segment, known)]


def _steady_and_others(pieces: list[Piece], query: Query) -> tuple[list[Piece], list[Piece]]:
    """Of those in the window. A chunk that it cuts, or one that may yet change, would spoil a sum that is kept."""
    steady: list[Piece] = []
    others: list[Piece] = []
    for piece in pieces:
        segment, chunk = piece
        if chunk.lowest >= query.until or chunk.highest < query.since:
            continue
        is_steady = chunks.is_inside(chunk, query) and not _is_recent(segment, chunk)
        (steady if is_steady else others).append(piece)
    return steady, others


def _is_recent(segment: Segment, chunk: Chunk) -> bool:
    """Whether a chunk is near the end of a live file. One in a pool does not grow, and is only had with the others."""
    is_live = segment.path.suffix in (".jsonl", ".ndjson")
    return is_live and not chunk.pool and segment.status.st_size - chunk.start <= _RECENT_CHUNKS * chunks.CHUNK


def _index_key(segment: Segment) -> object:
    return ("index", segment.status.st_dev, segment.status.st_ino, segment.start, chunks.CHUNK)


def _signature(segment: Segment) -> tuple[int, ...]:
    return (segment.status.st_size, segment.status.st_mtime_ns, segment.status.st_ctime_ns)
