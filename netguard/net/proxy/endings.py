"""Close and Fail records, written a few at a time. Nothing waits for them, as a connection does for its Open."""

from collections import defaultdict
from collections.abc import Callable

from netguard.audit.log import AuditLog, Ending, Series
from netguard.errors import AuditUnavailable
from netguard.net.proxy.loop import Loop

_QUIET_SECONDS = 0.05  # after a write, later endings gather for this long


class Endings:
    def __init__(self, loop: Loop, warn: Callable[[str], None]) -> None:
        self._loop, self._warn = loop, warn
        self._waiting: defaultdict[AuditLog, list[tuple[Series, Ending]]] = defaultdict(list)
        self._is_gathering = False

    def add(self, log: AuditLog, series: Series, ending: Ending) -> None:
        self._waiting[log].append((series, ending))
        if not self._is_gathering:
            self._loop.spawn(self._gather())

    def write(self) -> None:
        while self._waiting:
            log, endings = self._waiting.popitem()
            try:
                log.record_endings(endings)
            except AuditUnavailable as error:
                self._warn(str(error))

    async def _gather(self) -> None:
        self._is_gathering = True
        while self._waiting:
            self.write()
            await self._loop.sleep(_QUIET_SECONDS)
        self._is_gathering = False
