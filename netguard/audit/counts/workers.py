"""Spread jobs over processes."""

import gc
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from netguard.errors import NetguardError

J = TypeVar("J")
T = TypeVar("T")


def in_order(work: Callable[[J], T], jobs: Sequence[J], workers: int) -> Iterator[T]:
    """Runs only a few jobs ahead of the reader, so results do not pile up."""
    try:
        pool = ProcessPoolExecutor(workers, initializer=_start) if min(workers, len(jobs)) > 1 else None
    except (OSError, NotImplementedError):  # a sandbox without shared memory
        pool = None
    if pool is None:
        yield from map(work, jobs)
        return
    running: deque[Future[T]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenProcessPool:
        raise NetguardError("a process that was reading the log was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, with no traceback
    gc.disable()  # counting makes no cycles
