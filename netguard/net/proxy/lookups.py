"""Name look-ups, off the loop and remembered for a few seconds. Whoever uses an answer has it vetted again.

The system's resolver cannot be interrupted, so each look-up has a thread of its own: in a pool, names that DNS never
answers would hold up all others.
"""

import functools
import threading
from collections.abc import Callable

from netguard.net.dialler import Addresses
from netguard.net.proxy.loop import Loop, Task, pause

KEEP_SECONDS = 10.0
MAX_KEPT = 4096
MAX_PENDING = 2048


class Lookups:
    """`resolve` blocks, and gives no address for a name that has none, or None if DNS does not say."""

    def __init__(self, loop: Loop, resolve: Callable[[str], Addresses | None], warn: Callable[[str], None]) -> None:
        self._loop, self._resolve, self._warn = loop, resolve, warn
        self._kept: dict[str, tuple[Addresses | None, float]] = {}
        self._waiting: dict[str, set[Task]] = {}

    def known(self, name: str) -> Addresses | None:
        kept = self._kept.get(name)
        return kept[0] if kept and kept[1] > self._loop.now else None

    def good_until(self, name: str) -> float:
        """For an address, which needs no look-up, it is as long as a new answer would be."""
        return self._kept[name][1] if name in self._kept else self._loop.now + KEEP_SECONDS

    async def look_up(self, name: str, deadline: float) -> Addresses | None:
        """None if there is no answer in time."""
        if name not in self._waiting and not self._start(name):
            self._warn("DNS is not answering, and too many look-ups wait for it; new names fail until it does")
            return self._kept[name][0] if name in self._kept else None
        waiting, task = self._waiting[name], self._loop.task
        waiting.add(task)
        try:
            await pause(deadline)
        except TimeoutError:
            return None
        finally:
            waiting.discard(task)
        return self.known(name)

    def _start(self, name: str) -> bool:
        if len(self._waiting) >= MAX_PENDING:
            return False
        try:
            threading.Thread(target=self._work, args=(name,), daemon=True).start()
        except RuntimeError:  # the system gives no more threads
            return False
        self._waiting[name] = set()
        return True

    def _work(self, name: str) -> None:
        addresses = None
        try:
            addresses = self._resolve(name)
        finally:
            self._loop.post(functools.partial(self._finish, name, addresses))

    def _finish(self, name: str, addresses: Addresses | None) -> None:
        self._kept.pop(name, None)
        if len(self._kept) >= MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[name] = (addresses, self._loop.now + KEEP_SECONDS)
        waiting = self._waiting.pop(name)
        while waiting:
            waiting.pop().wake()
