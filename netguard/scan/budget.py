"""Limits on one scan. They count work, so that an answer does not depend on how busy the machine is.

Work is counted in steps, one of which takes about as long as evaluating a simple command. Each command, script and
import is a *part* with an allowance of its own, so that `node huge.js && curl example.com` still reaches `curl`.
Allowances come out of a `Pool`, which keeps the whole scan finite. Once a pool is empty its parts get only the few
steps that are always charged to the part around them.
"""

import time
from collections.abc import Callable

from msgspec import Struct

from netguard.errors import DeadlinePassed

MAX_SOURCE = 2_000_000  # characters of one command, program or script; also of any value built from them
MAX_DEPTH = 24  # programs, scripts and languages inside one another
MAX_ALTERNATIVES = 256  # values of one expression, and passes of one loop, that are followed one by one
MAX_DESTINATIONS = 25_000
STEPS = 100_000  # for one command or script, and one more for each of its characters
PROCESSOR_SECONDS = 15.0  # a last resort, in case some work is not counted

Clock = Callable[[], float]

_STEPS_IN_ALL = 3 * STEPS
_LEAST_STEPS = 300  # enough for an ordinary command
_STEPS_TO_GO_ON = 3_000  # what a part keeps when the parts inside it have emptied its pool
_STEPS_BETWEEN_CLOCK_READS = 4096

# How much of each kind of bulk work counts as one step.
ITEMS_PER_STEP = 8
_PARSED_PER_STEP = 16
_COPIED_PER_STEP = 256
_APPENDED_PER_STEP = 65_536


class BudgetSpent(Exception):
    """Its text names the limit. It ends the innermost part, which is reported as a gap."""


class NestedTooDeeply(BudgetSpent):
    """It ends the whole recursion. Going on one level up would try every path of `f() { eval f; eval f; }`."""


class Pool(Struct, eq=False):
    """The steps that are left for all parts of one kind."""

    left: int
    least: int = _LEAST_STEPS  # what a part gets even so; with none, a part pays for all its own parts


class Outer(Struct, frozen=True):
    """The part that goes on when the one inside it ends."""

    pool: Pool
    left: int
    paused_at: int


class Budget:
    __slots__ = ("_clock", "_deadline", "_debited", "_granted", "_limit", "_next_check", "_pool", "shared", "spent")

    def __init__(self, size: int = 0, clock: Clock = time.thread_time) -> None:
        """`size` is the length of the call's text. The clock counts this thread's time on a processor."""
        self.spent = 0
        self.shared = Pool(_STEPS_IN_ALL + size)
        self._pool = Pool(STEPS + size)  # the call itself, which no part can starve
        self._limit = STEPS + size  # the value of `spent` at which the running part ends
        self._debited = 0  # the value of `spent` when work was last taken out of a pool
        self._granted = 0
        self._clock = clock
        self._deadline: float | None = None  # most scans end before the clock is first read, which yields the processor
        self._next_check = _STEPS_BETWEEN_CLOCK_READS

    @property
    def left(self) -> int:
        """Of the running part."""
        return self._limit - self.spent

    def step(self, count: int = 1) -> None:
        self.spent += count
        if self.spent > self._limit:
            raise BudgetSpent("too many steps")
        if self.spent > self._next_check:
            self._next_check = self.spent + _STEPS_BETWEEN_CLOCK_READS
            if self._deadline is None:
                self._deadline = self._clock() + PROCESSOR_SECONDS
            elif self._clock() > self._deadline:
                raise DeadlinePassed(f"the scan took more than {PROCESSOR_SECONDS:g} seconds of processor time")

    def charge_items(self, count: int) -> None:
        """For a loop that does little with each item."""
        self.step(count // ITEMS_PER_STEP)

    def charge_parsing(self, length: int) -> None:
        """For text that is read token by token."""
        self.step(length // _PARSED_PER_STEP)

    def charge_copying(self, length: int) -> None:
        """For text or a list that is copied, split or searched in one go."""
        self.step(length // _COPIED_PER_STEP)

    def charge_appending(self, length: int) -> None:
        """For adding to a text of this length, which moves it in memory."""
        self.step(length // _APPENDED_PER_STEP)

    def text(self, value: str) -> str:
        """Charge for a string that was just built: forty rounds of `a=$a$a` would fill the memory."""
        if len(value) >= _COPIED_PER_STEP:
            self.size(len(value))
        return value

    def size(self, length: int) -> None:
        """The same for a string that is about to be built."""
        if length > MAX_SOURCE:
            raise BudgetSpent(f"a value longer than {MAX_SOURCE:,} characters")
        self.charge_copying(length)

    def grant(self, size: int) -> None:
        """A long script may take longer, up to what one text of the greatest length would."""
        size = min(size, MAX_SOURCE - self._granted)
        self._granted += size
        self.shared.left += size // 2

    def open(self, steps: int, pool: Pool) -> Outer:
        """Start a part that may spend `steps`, as far as `pool` has them."""
        self._debit()
        outer = Outer(self._pool, self._limit - self.spent, self.spent)
        self._pool = pool
        self._limit = self.spent + max(min(steps, pool.left), pool.least)
        return outer

    def share_of(self, pool: Pool) -> int:
        """Most of what is left, so that the first of several imports leaves something for the others."""
        return (self.left if pool is self._pool else pool.left) * 2 // 3

    def close(self, outer: Outer) -> None:
        self._debit()
        used = self.spent - outer.paused_at
        pays_in_full = outer.pool is self._pool and not self._pool.least
        left = outer.left - (used if pays_in_full else min(used, self._pool.least))
        self._pool = outer.pool
        self._limit = self.spent + min(left, max(outer.pool.left, _STEPS_TO_GO_ON))

    def _debit(self) -> None:
        self._pool.left -= self.spent - self._debited
        self._debited = self.spent
