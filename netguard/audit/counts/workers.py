"""Spread jobs over processes."""

import contextlib
import gc
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from netguard.errors import NetguardError

J = TypeVar("J")
T = TypeVar("T")


@contextlib.contextmanager
def started(work: Callable[[J], T], jobs: Sequence[J]) -> Iterator[Iterator[T]]:
    """Each job runs in a process of its own, while the caller does its share. The results come in order."""
    try:
        pool = ProcessPoolExecutor(len(jobs), initializer=_start) if jobs else None
    except (OSError, NotImplementedError):  # a sandbox without shared memory
        pool = None
    if pool is None:
        yield map(work, jobs)
        return
    try:
        yield pool.map(work, jobs)
    except BrokenProcessPool:
        raise NetguardError("a process that was reading the log was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once and in silence; the parent answers
    gc.disable()  # counting makes no cycles
