"""Limits on one scan. A spent budget is a gap."""

import time

from netguard.errors import DeadlinePassed

MAX_SOURCE = 2_000_000  # characters of one command, program or script; also of any value built from them
MAX_DEPTH = 24  # programs, scripts and languages inside one another
MAX_ALTERNATIVES = 256  # values of one expression, and passes of one loop, that are followed one by one
MAX_DESTINATIONS = 25_000
MAX_FILES = 200
MAX_FILE_BYTES = 8_000_000  # in all
STEPS = 100_000  # and one more for each character of the call and of the scripts that it runs
DEADLINE_SECONDS = 5.0

_STEPS_BETWEEN_CLOCK_READS = 512


class BudgetSpent(Exception):
    """Its text names the limit."""


class Budget:
    __slots__ = ("_deadline", "_granted", "_next_clock_read", "_steps")

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._steps = self._granted = STEPS
        self._next_clock_read = _STEPS_BETWEEN_CLOCK_READS

    def grant(self, steps: int) -> None:
        self._steps += steps
        self._granted += steps

    @property
    def spent(self) -> int:
        return self._granted - self._steps

    def step(self, count: int = 1) -> None:
        self._steps -= count
        self._next_clock_read -= count
        if self._next_clock_read < 0:
            self._next_clock_read = _STEPS_BETWEEN_CLOCK_READS
            if self._steps < 0:
                raise BudgetSpent("too many steps")
            if time.monotonic() > self._deadline:
                raise DeadlinePassed(f"the scan did not finish within {DEADLINE_SECONDS:g} seconds")

    def text(self, value: str) -> str:
        """Charge for a string that was just built: forty rounds of `a=$a$a` would fill the memory."""
        if len(value) > 256:
            self.size(len(value))
        return value

    def size(self, length: int) -> None:
        """The same for a string that is about to be built."""
        if length > MAX_SOURCE:
            raise BudgetSpent(f"a value longer than {MAX_SOURCE:,} characters")
        self.step(length >> 8)
