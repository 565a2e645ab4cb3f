"""Spread jobs over processes.

Helpers take jobs from the front of the list, and this process takes them from the back, until they meet. So all end
together however uneven the jobs are, and neighbouring jobs, which have much in common, stay in one process.
"""

import contextlib
import gc
import multiprocessing
import os
import pickle
import queue
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from netguard.errors import NetguardError

J = TypeVar("J")
T = TypeVar("T")

Work = Callable[[Iterable[J]], Iterable[T]]  # called once in each process, with the jobs that fall to it

_UNSENT = 32  # messages, before a helper waits


class _Finished(NamedTuple):
    position: int  # of a job


def shared_out(work: Work[J, T], jobs: Sequence[J], workers: int, finished: Callable[[J], None]) -> Iterator[T]:
    """All that `work` gives, in any order. `finished` is told of each job."""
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
                raise NetguardError("a process that was reading the log was killed") from None
            if isinstance(message, Exception):
                raise message
            if message is None:
                pipes.remove(pipe)
            else:
                yield message


def _help(work: Work[J, T], jobs: Sequence[J], untaken: Any, other_end: Connection, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once and in silence; the parent answers
    gc.disable()  # counting makes no cycles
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
