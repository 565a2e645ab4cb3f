"""Spread the reading of a long log over processes."""

import contextlib
import gc
import multiprocessing
import os
import pickle
import queue
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from netguard.errors import NetguardError

J = TypeVar("J")
T = TypeVar("T")

Work = Callable[[Iterable[J]], Iterable[T]]  # called once in each process, with the jobs that fall to it

_UNSENT = 32  # messages, before a helper waits
_KILLED = "a process that was reading the log was killed"


class _Finished(NamedTuple):
    position: int  # of a job


def shared_out(work: Work[J, T], jobs: Sequence[J], workers: int, finished: Callable[[J], None]) -> Iterator[T]:
    """All that `work` gives, in any order. `finished` is told of each job.

    Helpers take jobs from the front, and this process takes them from the back, until they meet. So all end together
    however uneven the jobs are, and neighbouring jobs, which have much in common, stay in one process.
    """
    with _helpers(work, jobs, min(workers, len(jobs)) - 1) as (positions, pipes):

        def received(patience: float | None) -> Iterator[T]:
            for message in _messages(pipes, patience):
                if isinstance(message, _Finished):
                    finished(jobs[message.position])
                else:
                    yield message

        for result in work(_taken(jobs, positions, lambda position: finished(jobs[position]))):
            yield result
            yield from received(patience=0)
        yield from received(patience=None)


def in_order(work: Callable[[J], T], jobs: Iterable[J], workers: int) -> Iterator[T]:
    """As `map`, for results that are too many to hold. This process only hands out jobs and passes results on."""
    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    try:
        pool = ProcessPoolExecutor(workers, initializer=_start)
    except (OSError, NotImplementedError):  # a sandbox without shared memory
        yield from map(work, jobs)
        return
    pending: deque[Future[T]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    except BrokenProcessPool:
        raise NetguardError(_KILLED) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once and in silence; the parent answers
    gc.disable()  # reading makes no cycles


def _taken(jobs: Sequence[J], positions: Iterable[int], finished: Callable[[int], None]) -> Iterator[J]:
    for position in positions:
        yield jobs[position]
        finished(position)


def _claimed(untaken: Any, from_front: bool) -> Iterator[int]:
    """`untaken` is in shared memory, and has the start and the end of a range."""
    while True:
        with untaken.get_lock():
            start, end = untaken
            if start == end:
                return
            untaken[:] = (start + 1, end) if from_front else (start, end - 1)
        yield start if from_front else end - 1


@contextlib.contextmanager
def _helpers(work: Work[J, T], jobs: Sequence[J], number: int) -> Iterator[tuple[Iterable[int], list[Connection]]]:
    """The positions of the jobs that are left to this process, and a pipe from each helper."""
    try:
        untaken = multiprocessing.Array("q", [0, len(jobs)]) if number > 0 else None
    except (OSError, ImportError):  # a sandbox without shared memory
        untaken = None
    if untaken is None:
        yield range(len(jobs)), []
        return
    with contextlib.ExitStack() as stack:
        pipes = []
        for _ in range(number):
            receiving, sending = multiprocessing.Pipe(duplex=False)
            helper = multiprocessing.Process(target=_help, args=(work, jobs, untaken, receiving, sending), daemon=True)
            with sending:
                helper.start()
            pipes.append(stack.enter_context(receiving))
            stack.callback(helper.kill)
        yield _claimed(untaken, from_front=False), pipes


def _messages(pipes: list[Connection], patience: float | None) -> Iterator[Any]:
    """A helper's last message is None, or what it raised."""
    while pipes and (ready := wait(pipes, patience)):
        for pipe in [pipe for pipe in pipes if pipe in ready]:
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                raise NetguardError(_KILLED) from None
            if isinstance(message, Exception):
                raise message
            if message is None:
                pipes.remove(pipe)
            else:
                yield message


def _help(work: Work[J, T], jobs: Sequence[J], untaken: Any, other_end: Connection, pipe: Connection) -> None:
    _start()
    other_end.close()  # so that sending fails once the parent is gone
    outbox: queue.Queue[bytes] = queue.Queue(_UNSENT)
    threading.Thread(target=_send_all, args=(outbox, pipe), daemon=True).start()

    def send(message: object) -> None:
        outbox.put(pickle.dumps(message))

    try:
        for result in work(_taken(jobs, _claimed(untaken, from_front=True), lambda at: send(_Finished(at)))):
            send(result)
        send(None)
    except Exception as error:
        send(error)
    outbox.join()


def _send_all(outbox: "queue.Queue[bytes]", pipe: Connection) -> None:
    """In a thread, as the parent reads only between two jobs of its own."""
    try:
        while True:
            pipe.send_bytes(outbox.get())
            outbox.task_done()
    except OSError:
        os._exit(1)
