"""Which process holds a socket. A hint for the record: a process can call itself anything, or be gone already."""

import contextlib
import os
import time

from msgspec.structs import replace

from netguard.model import Caller

_SHARE = 0.05  # of each second may go to searching; past it, records name the command alone


class Processes:
    def __init__(self, proc: int, caller: Caller) -> None:
        self._proc, self._caller = f"/proc/self/fd/{proc}", caller
        self._second, self._spent = 0, 0.0

    def caller_of(self, inode: int | None) -> Caller:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._spent = second, 0.0
        if not inode or self._spent >= _SHARE:
            return self._caller
        started = time.thread_time()
        name = self._holder(f"socket:[{inode}]", started + _SHARE - self._spent)
        self._spent += time.thread_time() - started
        return replace(self._caller, tool=name) if name else self._caller

    def _holder(self, link: str, deadline: float) -> str | None:
        with contextlib.suppress(OSError):
            for pid in sorted((int(name) for name in os.listdir(self._proc) if name.isdecimal()), reverse=True):
                if time.thread_time() > deadline:
                    break
                with contextlib.suppress(OSError):
                    if self._holds(pid, link):
                        with open(f"{self._proc}/{pid}/comm", errors="replace") as name:
                            return name.read().strip()
        return None

    def _holds(self, pid: int, link: str) -> bool:
        folder = f"{self._proc}/{pid}/fd"
        for fd in reversed(os.listdir(folder)):
            with contextlib.suppress(FileNotFoundError):
                if os.readlink(f"{folder}/{fd}") == link:
                    return True
        return False
