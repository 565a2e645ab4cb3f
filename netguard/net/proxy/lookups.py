"""Name look-ups, off the loop and remembered for a few seconds. Whoever uses an answer has it vetted again."""

import functools
from typing import TYPE_CHECKING

from netguard.model import Destination
from netguard.net.dialler import Dialler
from netguard.net.proxy.loop import Loop, Task, pause

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

KEEP_SECONDS = 10.0
MAX_KEPT = 4096
THREADS = 32

Addresses = tuple[str, ...]
Key = tuple[str, int | None, str | None]  # the port and scheme choose the upstream proxy, whose name is then looked up


class Lookups:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._kept: dict[Key, tuple[Addresses, float]] = {}
        self._pending: dict[Key, tuple[Future[Addresses], set[Task]]] = {}
        self._threads: ThreadPoolExecutor | None = None

    def known(self, destination: Destination) -> Addresses:
        kept = self._kept.get(_key(destination))
        return kept[0] if kept and kept[1] > self._loop.now else ()

    async def look_up(self, dialler: Dialler, destination: Destination, deadline: float) -> Addresses:
        """Empty if there is no answer in time."""
        key, task = _key(destination), self._loop.task
        future, waiting = self._pending.get(key) or self._start(dialler, destination)
        waiting.add(task)
        try:
            await pause(deadline)
            return () if future.exception() else future.result()
        except TimeoutError:
            return ()
        finally:
            waiting.discard(task)

    def forget(self) -> None:
        self._kept.clear()
        self._pending.clear()

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)

    def _start(self, dialler: Dialler, destination: Destination) -> "tuple[Future[Addresses], set[Task]]":
        from concurrent.futures import ThreadPoolExecutor

        self._threads = self._threads or ThreadPoolExecutor(THREADS)
        future = self._threads.submit(dialler.look_up, destination)
        pending = self._pending[_key(destination)] = (future, set())
        future.add_done_callback(lambda _: self._loop.post(functools.partial(self._finish, _key(destination), pending)))
        return pending

    def _finish(self, key: Key, pending: "tuple[Future[Addresses], set[Task]]") -> None:
        future, waiting = pending
        if self._pending.get(key) is pending:
            del self._pending[key]
            if len(self._kept) >= MAX_KEPT:
                self._kept.clear()
            if not future.exception():
                self._kept[key] = (future.result(), self._loop.now + KEEP_SECONDS)
        while waiting:
            waiting.pop().wake()


def _key(destination: Destination) -> Key:
    return destination.host, destination.port, destination.scheme
