"""Spread the reading of a long log over processes."""

import contextlib
import gc
import itertools
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from netguard.errors import NetguardError

J = TypeVar("J")
T = TypeVar("T")

Work = Callable[[Iterable[J]], Iterable[T]]  # called once in each process, with the jobs that fall to it
Send = Callable[[object], None]

_UNSENT = 32  # messages, before a helper waits
_AHEAD = 2  # jobs that a helper is given before a result is asked of it


class _Finished(NamedTuple):
    position: int  # of a job


def shared_out(work: Work[J, T], jobs: Sequence[J], workers: int, finished: Callable[[J], None]) -> Iterator[T]:
    """All that `work` gives, in any order. `finished` is told of each job.

    Helpers take jobs from the front, and this process takes them from the back, until they meet. So all end together
    however uneven the jobs are, and neighbouring jobs, which have much in common, stay in one process.
    """

    def finish(position: int) -> None:
        finished(jobs[position])

    helpers = min(workers, len(jobs)) - 1
    try:
        untaken = multiprocessing.Array("q", [0, len(jobs)]) if helpers > 0 else None
    except (OSError, ImportError):  # a sandbox without shared memory
        untaken = None
    if untaken is None:
        yield from work(_taken(jobs, range(len(jobs)), finish))
        return
    with _helpers(helpers, _take_from_front, work, jobs, untaken) as pipes:
        for result in work(_taken(jobs, _claimed(untaken, from_front=False), finish)):
            yield result
            yield from _results(pipes, finish, patience=0)
        yield from _results(pipes, finish, patience=None)


def _take_from_front(_pipe: Connection, send: Send, work: Work[J, T], jobs: Sequence[J], untaken: Any) -> None:
    for result in work(_taken(jobs, _claimed(untaken, from_front=True), lambda position: send(_Finished(position)))):
        send(result)
    send(None)


def _taken(jobs: Sequence[J], positions: Iterable[int], finish: Callable[[int], None]) -> Iterator[J]:
    for position in positions:
        yield jobs[position]
        finish(position)


def _claimed(untaken: Any, from_front: bool) -> Iterator[int]:
    """`untaken` is in shared memory, and has the start and the end of a range."""
    while True:
        with untaken.get_lock():
            start, end = untaken
            if start == end:
                return
            untaken[:] = (start + 1, end) if from_front else (start, end - 1)
        yield start if from_front else end - 1


def _results(pipes: list[Connection], finish: Callable[[int], None], patience: float | None) -> Iterator[Any]:
    while pipes and (ready := wait(pipes, patience)):
        for pipe in [pipe for pipe in pipes if pipe in ready]:
            message = _received(pipe)
            if message is None:
                pipes.remove(pipe)
            elif isinstance(message, _Finished):
                finish(message.position)
            else:
                yield message


def in_order(work: Callable[[J], T], jobs: Iterable[J], workers: int) -> Iterator[T]:
    """As `map`, for results that are too many to hold. The jobs must be small enough to wait in a pipe."""
    with _helpers(workers, _answer, work) as pipes:
        if not pipes:
            yield from map(work, jobs)
            return
        waited_for: deque[Connection] = deque()
        for job, pipe in zip(jobs, itertools.cycle(pipes)):
            with contextlib.suppress(OSError):  # receiving tells why
                pipe.send(job)
            waited_for.append(pipe)
            if len(waited_for) >= _AHEAD * len(pipes):
                yield _received(waited_for.popleft())
        yield from map(_received, waited_for)


def _answer(pipe: Connection, send: Send, work: Callable[[J], T]) -> None:
    while True:
        send(work(pipe.recv()))


@contextlib.contextmanager
def _helpers(number: int, task: Callable[..., None], *arguments: object) -> Iterator[list[Connection]]:
    """Fewer, or none, where the system starts no more processes."""
    with contextlib.ExitStack() as stack:
        pipes = []
        with contextlib.suppress(OSError, EOFError), _ctrl_c_held_back():  # the latter comes from a fork server
            for _ in range(number):
                ours, theirs = multiprocessing.Pipe()
                stack.enter_context(ours)
                helper = multiprocessing.Process(target=_help, args=(theirs, task, arguments), daemon=True)
                with theirs:
                    helper.start()
                pipes.append(ours)
                stack.callback(helper.join)
                stack.callback(helper.kill)
        yield pipes


@contextlib.contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A helper inherits that, and so prints no traceback while it is still starting."""
    if sys.platform == "win32":
        yield
        return
    if multiprocessing.get_start_method() != "fork":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # in some Pythons, starting it lets the signal through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _received(pipe: Connection) -> Any:
    try:
        message = pipe.recv()
    except (EOFError, OSError):
        raise NetguardError("a process that was reading the log was killed") from None
    if isinstance(message, Exception):
        raise message
    return message


def _help(pipe: Connection, task: Callable[..., None], arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, unless it runs in the background
    gc.disable()  # reading makes no cycles
    outbox: queue.Queue[bytes] = queue.Queue(_UNSENT)
    threading.Thread(target=_send_all, args=(outbox, pipe), daemon=True).start()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        task(pipe, lambda message: outbox.put(pickle.dumps(message)), *arguments)
    except Exception as error:
        outbox.put(pickle.dumps(error))
    outbox.join()


def _send_all(outbox: "queue.Queue[bytes]", pipe: Connection) -> None:
    """In a thread, as the parent does not always listen."""
    with contextlib.suppress(OSError):  # it has given up
        while True:
            pipe.send_bytes(outbox.get())
            outbox.task_done()


def _end_with_parent() -> None:
    """Left behind, it would hold the command's output open, and whatever reads that would wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
