"""A small event loop. asyncio spends more on one tunnel than squid does in all, and slows the start of `run`."""

import contextlib
import math
import select
import selectors
import socket
import time
import types
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from typing import Any

READ, WRITE = 1, 4  # epoll's values
NEVER = math.inf

_BUSY_SOCKETS = 4  # one client alone can have this many ready
_TIMER_SECONDS = 0.02  # deadlines are found by a sweep, which runs at most this often

Callback = Callable[[], None]


class Watch:
    """One socket's place in the loop. To stop waiting, set `reader` or `writer` to None."""

    __slots__ = ("events", "fd", "loop", "reader", "since", "sock", "writer")

    def __init__(self, loop: "Loop", sock: socket.SocketType) -> None:
        self.loop = loop
        self.sock = sock
        self.fd = sock.fileno()
        self.events = 0
        self.reader: Callback | None = None
        self.writer: Callback | None = None

    def on_readable(self, callback: Callback) -> None:
        self.reader = callback
        if not self.events & READ:
            self._wait_for(READ | WRITE if self.writer else READ)

    def on_writable(self, callback: Callback) -> None:
        self.writer = callback
        if not self.events & WRITE:
            self._wait_for(READ | WRITE if self.reader else WRITE)

    def update(self) -> None:
        """Interest that has lapsed is withdrawn only when its event comes, which saves most system calls."""
        events = (READ if self.reader else 0) | (WRITE if self.writer else 0)
        if events != self.events:
            self._wait_for(events)

    def _wait_for(self, events: int) -> None:
        loop = self.loop
        if not self.events:
            loop.poller.register(self.fd, events)
            loop.watches[self.fd] = self
            self.since = loop.turns
        elif events:
            loop.poller.modify(self.fd, events)
        else:
            loop.poller.unregister(self.fd)
            del loop.watches[self.fd]
        self.events = events

    def handle(self, events: int) -> None:
        """An error or a hang-up concerns both the reader and the writer."""
        wanted = False
        if events != WRITE and self.reader:
            wanted = True
            self.reader()
        if events != READ and self.writer:
            wanted = True
            self.writer()
        if not wanted:
            self.update()

    def stop(self) -> None:
        self.reader = self.writer = None
        if self.events:
            self._wait_for(0)

    def close(self) -> None:
        if self.events and self.loop.forgets_closed:
            self.events = 0
            del self.loop.watches[self.fd]
        self.stop()
        self.sock.close()


class Task:
    """Drives one coroutine, which starts at the first `wake`."""

    __slots__ = ("_coroutine", "_loop")

    def __init__(self, loop: "Loop", coroutine: Coroutine[float, None, None]) -> None:
        self._loop = loop
        self._coroutine = coroutine

    def wake(self, error: Exception | None = None) -> None:
        loop = self._loop
        outer, loop.task = loop.task, self
        try:
            deadline = self._coroutine.throw(error) if error else self._coroutine.send(None)
        except StopIteration:
            loop.deadlines.pop(self, None)
        else:
            loop.deadlines[self] = deadline
            if deadline < loop.next_sweep:
                loop.next_sweep = deadline
        finally:
            loop.task = outer

    def cancel(self) -> None:
        self._loop.deadlines.pop(self, None)
        self._coroutine.close()


@types.coroutine
def pause(deadline: float) -> Generator[float, None, None]:
    """Until something wakes the running task. Raises TimeoutError at the deadline."""
    yield deadline


class Loop:
    def __init__(self) -> None:
        self.forgets_closed = hasattr(select, "epoll")
        self.poller = select.epoll() if self.forgets_closed else PortablePoller()
        self.watches: dict[int, Watch] = {}
        self.deadlines: dict[Task, float] = {}  # of every task that has not ended
        self.next_sweep = NEVER
        self.now = time.monotonic()
        self.turns = 0
        self.is_busy = False  # so many sockets are ready in this turn that work is best done in batches
        self.task = Task.__new__(Task)  # the one that is running, when one is
        self.at_end_of_turn: list[Callback] = []
        self._posted: deque[Callback] = deque()
        bell, self._bell = socket.socketpair()
        bell.setblocking(False)
        self._bell.setblocking(False)
        self._rung = Watch(self, bell)
        self._rung.on_readable(self._run_posted)

    def spawn(self, coroutine: Coroutine[float, None, None]) -> Task:
        task = Task(self, coroutine)
        task.wake()
        return task

    def post(self, callback: Callback) -> None:
        """Have the loop call this soon. Safe from another thread or a signal handler."""
        self._posted.append(callback)
        with contextlib.suppress(OSError):
            self._bell.send(b"\0")

    async def sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await pause(self.now + seconds)

    def turn(self, longest: float = 60.0) -> bool:
        """Wait for events, and handle them. False if there was none."""
        wait = self.next_sweep - self.now
        if wait > longest:  # `min` and `max` would add a twentieth to a turn
            wait = longest
        ready = self.poller.poll(wait if wait > 0.0 else 0.0, 256)
        self.now = time.monotonic()
        self.turns += 1
        self.is_busy = len(ready) > _BUSY_SOCKETS
        for fd, events in ready:
            # A callback may have closed this socket, and opened another with the same number.
            # A closed socket also has events while a forked child holds a copy.
            watch = self.watches.get(fd)
            if watch is None or watch.since == self.turns:
                continue
            if events == READ and watch.reader:
                watch.reader()
            else:
                watch.handle(events)
        if self.now >= self.next_sweep:
            self._sweep()
        while self.at_end_of_turn:
            self.at_end_of_turn.pop()()
        return bool(ready)

    def close(self) -> None:
        while self.deadlines:
            next(iter(self.deadlines)).cancel()
        for watch in list(self.watches.values()):
            watch.close()
        self._bell.close()
        self.poller.close()

    def _sweep(self) -> None:
        now = self.now
        for task in [task for task, deadline in self.deadlines.items() if deadline <= now]:
            if self.deadlines.get(task, NEVER) <= now:
                task.wake(TimeoutError("timed out"))
        self.next_sweep = max(min(self.deadlines.values(), default=NEVER), now + _TIMER_SECONDS)

    def _run_posted(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._rung.sock.recv(4096)
        while self._posted:
            self._posted.popleft()()


class PortablePoller:
    """epoll's interface, where there is no epoll."""

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self.unregister: Callable[[int], Any] = self._selector.unregister
        self.close = self._selector.close

    def register(self, fd: int, events: int) -> None:
        self._selector.register(fd, events & READ | (selectors.EVENT_WRITE if events & WRITE else 0))

    def modify(self, fd: int, events: int) -> None:
        self.unregister(fd)
        self.register(fd, events)

    def poll(self, timeout: float, _most: int) -> list[tuple[int, int]]:
        found = self._selector.select(timeout)
        return [(key.fd, events & READ | (WRITE if events & selectors.EVENT_WRITE else 0)) for key, events in found]
