"""Digests of what this process has written since its last checkpoint, which spare that checkpoint the reading."""

import hashlib
import threading
from collections import deque

from netguard.audit.chain import Link

_MAX_RUNS = 16
_MAX_WAITING = 32  # writes; digesting each at once, from cold caches, would add a thirtieth to a tunnel


class Run:
    """Records that follow one another in the chain and in one file."""

    def __init__(self, before: Link, offset: int) -> None:
        self.first = before.sequence + 1
        self.last = before
        self.offset = offset  # after the last of them
        self.modified_ns = 0  # the file was last written no earlier than this
        self.digest = hashlib.sha256()


class Written:
    """The runs end where another writer has come between. A checkpoint reads the rest from the log."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._mutex = threading.Lock()
        self._runs: list[Run] = []
        self._latest: Link | None = None
        self._waiting: deque[tuple[bytes, Link, Link, int, int]] = deque()

    def add(self, lines: bytes, before: Link, last: Link, offset: int, modified_ns: int = 0) -> None:
        """`lines` follow the link `before`, end with the link `last`, and start at `offset` in their file."""
        self._waiting.append((lines, before, last, offset, modified_ns))
        if len(self._waiting) >= _MAX_WAITING:
            with self._mutex:
                self._digest_waiting()

    def take(self) -> tuple[list[Run], Link | None]:
        """The runs, and the last link that was written. The next run starts after that link."""
        with self._mutex:
            self._digest_waiting()
            runs, self._runs = self._runs, []
            latest, self._latest = self._latest, None
        return runs, latest

    def _digest_waiting(self) -> None:
        runs = self._runs
        while self._waiting:
            lines, before, last, offset, modified_ns = self._waiting.popleft()
            self._latest = last
            if runs and runs[-1].last.fingerprint != before.fingerprint:
                continue
            if not runs or runs[-1].offset != offset:
                if len(runs) == _MAX_RUNS:
                    continue
                runs.append(Run(before, offset))
            run = runs[-1]
            run.last, run.offset, run.modified_ns = last, offset + len(lines), modified_ns
            run.digest.update(lines)
