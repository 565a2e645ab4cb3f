"""The policy in force for a process that outlives edits to it."""

import os
from collections.abc import Callable

from netguard import paths
from netguard.errors import NetguardError
from netguard.guard import Guard, PolicyPath
from netguard.model import Mode
from netguard.net.dialler import Dialler, Resolver, system_resolver

_SETTLE_SECONDS = 1.0


class LivePolicy:
    """Raises NetguardError if the policy does not load at first. Later, a broken one refuses everything."""

    def __init__(self, path: PolicyPath, warn: Callable[[str], None], resolver: Resolver = system_resolver) -> None:
        self.dialler = Dialler(Guard.load(path), resolver=resolver)
        self.fixed_because: str | None = None  # if set, edits are not applied
        self._path, self._warn, self._resolver = path, warn, resolver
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
        version = paths.signature(self.guard.file)
        is_settled = version == self._tried_version
        if is_settled and now < self._tried + _SETTLE_SECONDS:
            return False
        self._tried, self._tried_version = now, version
        dialler = self._load()
        # While an editor saves, the file is empty or missing for a moment, which reads as audit mode.
        if not is_settled and (self.guard.policy.mode, dialler.guard.policy.mode) == (Mode.ENFORCE, Mode.AUDIT):
            return False
        self.dialler = dialler
        return True

    def _load(self) -> Dialler:
        try:
            return Dialler(Guard.load(self._path), resolver=self._resolver)
        except NetguardError as error:
            # The last settings stay, so that the refusals reach the same log.
            last = self.guard
            return Dialler(Guard(last.policy._replace(mode=Mode.ENFORCE), last.file, os.environ, broken=str(error)))
