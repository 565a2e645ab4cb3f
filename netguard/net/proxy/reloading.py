"""The policy in force for a process that outlives edits to it."""

from collections.abc import Callable

from netguard import paths
from netguard.guard import Guard, PolicyPath
from netguard.net.dialler import Dialler, Resolver, system_resolver

_RETRY_SECONDS = 1.0


class LivePolicy:
    """Raises NetguardError if the policy does not load at first. Later, a broken one refuses everything."""

    def __init__(self, path: PolicyPath, warn: Callable[[str], None], resolver: Resolver = system_resolver) -> None:
        self.dialler = Dialler(Guard.load(path, follow=False), resolver=resolver)
        self.fixed_because: str | None = None  # if set, edits are not applied
        self._warn, self._resolver = warn, resolver
        self._checked = self._tried = 0.0
        self._tried_version: object = ()

    @property
    def guard(self) -> Guard:
        return self.dialler.guard

    def refresh(self, now: float) -> bool:
        """True if another policy is now in force."""
        if now == self._checked:
            return False
        self._checked = now
        if self.guard.is_current():
            return False
        if self.fixed_because:
            self._warn(f"{self.guard.file} changed, and the change is not applied: {self.fixed_because}")
            return False
        is_unchanged = paths.signature(self.guard.file) == self._tried_version
        if self.guard.broken and is_unchanged and now < self._tried + _RETRY_SECONDS:
            return False
        self._tried, self._tried_version = now, paths.signature(self.guard.file)
        self.dialler = Dialler(self.guard.reloaded(), resolver=self._resolver)
        return True
