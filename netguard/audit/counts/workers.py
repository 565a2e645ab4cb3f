"""Spread jobs over processes."""

import contextlib
import gc
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from netguard.errors import NetguardError

J = TypeVar("J")
T = TypeVar("T")


def shared_out(work: Callable[[J], Iterable[T]], jobs: Sequence[J], workers: int) -> Iterator[tuple[J, Iterable[T]]]:
    """Each job with its results, in any order.

    Other processes take jobs from the front, and this one takes them from the back, until they meet. So all end
    together however uneven the jobs are, and neighbouring jobs, which have much in common, stay in one process.
    """
    with _pool(min(workers, len(jobs)) - 1) as pool:
        if pool is None:
            yield from zip(jobs, map(work, jobs), strict=True)
            return
        pending = deque((job, pool.submit(_pickled, work, job)) for job in jobs[:-1])
        yield jobs[-1], work(jobs[-1])
        while pending:
            if not pending[0][1].done() and pending[-1][1].cancel():
                job, _ = pending.pop()
                yield job, work(job)
            else:
                job, future = pending.popleft()
                yield job, map(pickle.loads, future.result())


def _pickled(work: Callable[[J], Iterable[object]], job: J) -> list[bytes]:
    """One by one, so that a long job never holds all its results as objects."""
    return list(map(pickle.dumps, work(job)))


@contextlib.contextmanager
def _pool(size: int) -> Iterator[ProcessPoolExecutor | None]:
    try:
        pool = ProcessPoolExecutor(size, initializer=_start) if size > 0 else None
    except (OSError, NotImplementedError):  # a sandbox without shared memory
        pool = None
    try:
        yield pool
    except BrokenProcessPool:
        raise NetguardError("a process that was reading the log was killed") from None
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once and in silence; the parent answers
    gc.disable()  # counting makes no cycles
