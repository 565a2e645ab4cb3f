"""The policy in force for a process that outlives edits to it."""

import sys
import threading
import time
from collections.abc import Callable

from netguard import paths
from netguard.errors import cause
from netguard.guard import Guard
from netguard.net.dialler import Dialler, Resolver, system_resolver
from netguard.policy import files

_RETRY_SECONDS = 1.0  # for a policy that did not load, and seems unchanged
_QUICK_CPU_SECONDS, _QUICK_SECONDS = 0.05, 0.5
_QUICK_BYTES = 1 << 22  # of changed files; more never load quickly, so nothing waits for them
_SWITCH_SECONDS = 0.0001


class LivePolicy:
    """Loads an edited policy on a thread. `guard` must not follow edits itself.

    A quick load is waited for, so an edit holds for the very next connection. During a slow one, such as that of a
    long list, the policy before it stays in force.
    """

    def __init__(self, guard: Guard, warn: Callable[[str], None], resolver: Resolver = system_resolver) -> None:
        self.dialler = Dialler(guard, resolver=resolver)
        self.unusable: str | None = None  # why an edit that loads cannot be applied; nothing may then pass
        self.reloads = self.looks = 0
        self._warn, self._resolver = warn, resolver
        self._checked = 0.0
        self._pace = paths.Pace()
        self._load: _Load | None = None
        self._failed: _Load | None = None

    @property
    def guard(self) -> Guard:
        return self.dialler.guard

    @property
    def problem(self) -> str | None:
        return self.unusable or self.guard.broken

    def refresh(self, now: float) -> bool:
        """True if another policy is now in force."""
        if now == self._checked:
            return False
        self._checked = now
        if self._pace.is_due():
            self.looks += 1
            if not self._load and self._is_due():
                self._load = _Load(self.guard, self._resolver)
                self._load.wait_if_quick()
        if not self._load or self._load.is_alive():
            return False
        load, self._load = self._load, None
        self.dialler, self.unusable = load.dialler or self.dialler, load.failure
        self._failed = load if self.problem else None
        self.reloads += 1
        if self.problem:
            self._warn(f"the policy does not load: {self.problem}")
        return True

    def why_fixed(self) -> str | None:
        """A reason not to apply an edit, for a subclass to give."""
        return None

    def _is_due(self) -> bool:
        if self._failed:
            return self._failed.is_worth_repeating()
        if self.guard.is_current():
            return False
        if why := self.why_fixed():
            self._warn(f"the policy has changed, and the change is not applied: {why}")
        return not why


class _Load(threading.Thread):
    def __init__(self, previous: Guard, resolver: Resolver) -> None:
        super().__init__(daemon=True)
        self.dialler: Dialler | None = None
        self.failure: str | None = None
        self._previous, self._resolver = previous, resolver
        self._versions = self._versions_now()
        self._ended = 0.0
        self.start()

    def run(self) -> None:
        # The loop gives up the interpreter at each system call, and by default would get it back 5 ms later.
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            self.dialler = Dialler(self._previous.reloaded(), resolver=self._resolver)
        except Exception as error:
            self.failure = cause(error)
        finally:
            sys.setswitchinterval(usual)
            self._ended = time.monotonic()

    def wait_if_quick(self) -> None:
        """Counted in CPU time, so that a busy machine does not make a short policy a slow one."""
        if files.changed_bytes(self._previous.sources) > _QUICK_BYTES:
            return
        cpu_limit, limit = time.process_time() + _QUICK_CPU_SECONDS, time.monotonic() + _QUICK_SECONDS
        while self.is_alive() and time.process_time() < cpu_limit and time.monotonic() < limit:
            self.join(0.005)

    def is_worth_repeating(self) -> bool:
        return time.monotonic() > self._ended + _RETRY_SECONDS or self._versions_now() != self._versions

    def _versions_now(self) -> list[object]:
        return [paths.signature(name) for name in self._previous.sources]
