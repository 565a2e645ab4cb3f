"""Which process holds a socket, and which started it. A process can call itself anything, or be gone already."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

_SHARE = 0.25  # of each second may go to searching; past it, records name the command alone
_RECENT = 4  # processes
_DESCRIPTORS = 64  # that are remembered of each
_FRESH_SECONDS = 0.01
_DEEPEST = 64


class Process(NamedTuple):
    pid: int  # inside
    name: str
    executable: str | None
    parent: int
    started: int  # in the ticks of `ticks_now`


def ticks_now() -> int:
    """The clock by which Linux dates processes. Elsewhere nothing is dated."""
    if sys.platform != "linux":
        return 0
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))


class Processes:
    """`proc` is a descriptor of the inner /proc."""

    def __init__(self, proc: int) -> None:
        self._proc = proc
        self._second, self._spent = 0, 0.0
        self._recent: dict[int, list[int]] = {}  # a process that connected lately, to its descriptors in order of use
        self._latest: tuple[Process | None, float] = (None, 0.0)  # and until when its description is believed

    def holder(self, inode: int | None) -> Process | None:
        if not inode:
            return None
        link = f"socket:[{inode}]"
        pid = self._guess(link) or self._search(link)
        return self._describe_again(pid) if pid else None

    def describe(self, pid: int) -> Process | None:
        try:
            name, _, rest = self._read(f"{pid}/stat").partition(b"(")[2].rpartition(b") ")
        except OSError:
            return None
        fields = rest.split()
        if len(fields) < 20:
            return None
        return Process(pid, name.decode(errors="replace"), self._link(f"{pid}/exe"), int(fields[1]), int(fields[19]))

    def lineage(self, process: Process) -> list[Process]:
        """From the run's command down to this process."""
        line = [process]
        while line[-1].parent > 1 and len(line) < _DEEPEST and (parent := self.describe(line[-1].parent)):
            line.append(parent)
        return line[::-1]

    def arguments(self, process: Process) -> list[str]:
        try:
            return os.fsdecode(self._read(f"{process.pid}/cmdline")).split("\0")[:-1]
        except OSError:
            return []

    def _describe_again(self, pid: int) -> Process | None:
        """In a burst of connections, it is enough to see that the process has not become another program."""
        (latest, until), now = self._latest, time.monotonic()
        if not latest or latest.pid != pid or now > until or latest.executable != self._link(f"{pid}/exe"):
            self._latest = self.describe(pid), now + _FRESH_SECONDS
        return self._latest[0]

    def _guess(self, link: str) -> int | None:
        """A program's next connection mostly gets the descriptor of its oldest one, or else the next that is free."""
        for pid, used in self._recent.items():
            for fd in (used[0], used[-1] + 1, *used[1:]):
                if self._link(f"{pid}/fd/{fd}") == link:
                    self._note(pid, fd)
                    return pid
        return None

    def _note(self, pid: int, fd: int) -> None:
        used = self._recent.get(pid)
        if used is None:
            self._recent = dict([(pid, [fd]), *self._recent.items()][:_RECENT])
            return
        if fd in used:
            used.remove(fd)
        used.append(fd)
        del used[:-_DESCRIPTORS]

    def _search(self, link: str) -> int | None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._spent = second, 0.0
        started, holder = time.thread_time(), None
        for pid in self._newest_first(""):
            if self._spent + time.thread_time() - started > _SHARE:
                break
            fd = next((fd for fd in self._newest_first(f"{pid}/fd") if self._link(f"{pid}/fd/{fd}") == link), None)
            if fd is not None:
                self._note(pid, fd)
                holder = pid
                break
        self._spent += time.thread_time() - started
        return holder

    def _newest_first(self, folder: str) -> Iterator[int]:
        with contextlib.suppress(OSError):
            names = os.listdir(f"/proc/self/fd/{self._proc}/{folder}")
            yield from sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def _link(self, path: str) -> str | None:
        try:
            return os.readlink(path, dir_fd=self._proc)
        except OSError:
            return None

    def _read(self, path: str) -> bytes:
        fd = os.open(path, os.O_RDONLY, dir_fd=self._proc)
        try:
            return os.read(fd, 65_536)
        finally:
            os.close(fd)
