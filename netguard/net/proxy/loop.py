"""A small event loop. asyncio spends more on one tunnel than squid does in all, and slows the start of `run`."""

import contextlib
import math
import socket
import time
import types
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from typing import cast

from msgspec import Struct

from netguard.net.proxy.pollers import READ, WRITE, poller_for

NEVER = math.inf

_BUSY_SOCKETS = 4  # one client alone can have this many ready
_TIMER_SECONDS = 0.02  # deadlines are found by a sweep, which runs at most this often

Callback = Callable[[], None]


class Watch(Struct, eq=False, gc=False):
    """One socket's place in the loop. To stop waiting, set `reader` or `writer` to None."""

    loop: "Loop"
    sock: socket.SocketType
    reader: Callback | None = None
    writer: Callback | None = None
    events: int = 0  # that the poller watches for
    fd: int = -1
    since: object = None  # the turn in which the poller got it

    def on_readable(self, callback: Callback) -> None:
        self.reader = callback
        if not self.events:
            self._register(READ)
        elif self.events == WRITE:
            self.update()

    def on_writable(self, callback: Callback) -> None:
        self.writer = callback
        if not self.events:
            self._register(WRITE)
        elif self.events == READ:
            self.update()

    def update(self) -> None:
        """Interest that has lapsed is withdrawn only when its event comes, which saves most system calls."""
        events = (READ if self.reader else 0) | (WRITE if self.writer else 0)
        if not events:
            self.stop()
        elif events != self.events:
            self.loop.poller.modify(self.fd, events)
            self.events = events

    def _register(self, events: int) -> None:
        loop, fd = self.loop, self.sock.fileno()
        loop.poller.register(fd, events)
        loop.watches[fd] = self
        self.fd, self.events, self.since = fd, events, loop.ready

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
            self.events = 0
            del self.loop.watches[self.fd]
            self.loop.poller.unregister(self.fd)

    def close(self) -> None:
        if self.events:
            self.stop()
        self.sock.close()


class Task(Struct, eq=False, gc=False):
    """Drives one coroutine, which starts at the first `wake`."""

    _loop: "Loop"
    _steps: Generator[float, None, None]

    def wake(self, error: Exception | None = None) -> None:
        loop = self._loop
        outer, loop.task = loop.task, self
        try:
            deadline = self._steps.throw(error) if error else next(self._steps, None)  # quicker than an exception
        except StopIteration:
            deadline = None
        finally:
            loop.task = outer
        if deadline is None:
            loop.deadlines.pop(self, None)
        else:
            loop.deadlines[self] = deadline
            if deadline < loop.next_sweep:
                loop.next_sweep = deadline

    def cancel(self) -> None:
        self._loop.deadlines.pop(self, None)
        self._steps.close()


@types.coroutine
def pause(deadline: float) -> Generator[float, None, None]:
    """Until something wakes the running task. Raises TimeoutError at the deadline."""
    yield deadline


class Loop:
    def __init__(self) -> None:
        self.poller = poller_for(0)
        self.watches: dict[int, Watch] = {}
        self.deadlines: dict[Task, float] = {}  # of every task that has not ended
        self.next_sweep = NEVER
        self.now = time.monotonic()
        self.ready: list[tuple[int, int]] = []  # the events of this turn
        self.is_busy = False  # so many sockets are ready in this turn that work is best done in batches
        self.task: Task = cast(Task, None)  # the one that is running, when one is
        self.at_end_of_turn: list[Callback] = []
        self._posted: deque[Callback] = deque()
        bell, self._bell = socket.socketpair()
        bell.setblocking(False)
        self._bell.setblocking(False)
        self._rung = Watch(self, bell)
        self._rung.on_readable(self._run_posted)

    def spawn(self, coroutine: Coroutine[float, None, None]) -> Task:
        task = Task(self, coroutine.__await__())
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
        watches, poller = self.watches, self.poller
        ready = self.ready = poller.wait(wait * poller.second if wait > 0.0 else 0)
        self.is_busy = len(ready) > _BUSY_SOCKETS
        now = self.now = time.monotonic()
        for fd, events in ready:
            # A callback may have closed this socket, and opened another with the same number.
            if (watch := watches.get(fd)) is not None and watch.since is not ready:
                if watch.events == READ and (reader := watch.reader) is not None:
                    reader()
                else:
                    watch.handle(events)
        if now >= self.next_sweep:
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

    def _change_poller(self) -> None:
        """Out of descriptors, the old one stays. It is only slower."""
        with contextlib.suppress(OSError):
            poller = poller_for(len(self.watches))
            for fd, watch in self.watches.items():
                poller.register(fd, watch.events)
            self.poller.close()
            self.poller = poller

    def _sweep(self) -> None:
        if not self.poller.fewest <= len(self.watches) <= self.poller.most:
            self._change_poller()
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
