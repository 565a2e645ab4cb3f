"""The policy of a confined run. It follows every edit that the command cannot have made itself."""

from netguard.confine.protection import Baseline
from netguard.confine.request import Say
from netguard.guard import Guard
from netguard.net.proxy.reloading import LivePolicy


class RunPolicy(LivePolicy):
    def __init__(self, guard: Guard, warn: Say, baseline: Baseline) -> None:
        super().__init__(guard, warn)
        self._baseline = baseline
        self.is_open_to_the_command = str(guard.file) in baseline.exposed

    def refresh(self, now: float) -> bool:
        if is_new := super().refresh(now):
            self._baseline.add(self.guard.sources)
        return is_new

    def why_fixed(self) -> str | None:
        doubt = self._baseline.doubt()
        return doubt and f"{doubt}. Start the run again to apply it"
