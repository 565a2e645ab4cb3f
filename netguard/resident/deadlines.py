"""How long a hook waits. It is part of the hook's client, so it imports next to nothing."""

import time

from netguard.resident.wire import Request

PATIENCE = 6  # seconds without any work, after which a process counts as hung
DEADLINE = 22  # seconds for a call, where nothing tells how long the harness waits; some wait only 30
MARGIN = 8  # seconds before the harness's timeout, after which some let the call through
WEB_PATIENCE = 600  # for a fetch or search, which the policy's own timeout ends

_LOOK_UP_AFTER = 1  # seconds; a call that ends sooner need not load the code that reads a harness's settings


class Deadline:
    """When a call must be answered. With a `request`, the harness's settings may correct the `seconds`."""

    def __init__(self, seconds: float, request: Request | None = None) -> None:
        self._start, self._seconds, self._request = time.monotonic(), seconds, request

    def left(self) -> float:
        """Seconds; less than none once it has passed."""
        if self._request and time.monotonic() - self._start >= _LOOK_UP_AFTER:
            request, self._request = self._request, None
            self._seconds = _seconds_by_settings(request) or self._seconds
        return self._start + self._seconds - time.monotonic()


def _seconds_by_settings(request: Request) -> float | None:
    from netguard.harness import boot

    boot.load_site()
    from netguard.harness import timeouts

    timeout = timeouts.in_settings(request.payload, request.harness, request.cwd, request.env)
    return timeout and max(timeout - MARGIN, timeout * 0.7)  # a short one cannot spare the whole margin
