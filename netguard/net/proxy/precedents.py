"""Connections that are admitted as an earlier one was. A client mostly asks for the same host again and again."""

from msgspec import Struct

from netguard.audit.log import AuditLog, Series
from netguard.errors import AuditUnavailable
from netguard.guard import Answer
from netguard.model import Caller, Destination
from netguard.net.dialler import Route
from netguard.net.proxy.loop import NEVER, Loop, Task, pause

_KEPT = 2048


class Precedent(Struct, gc=False):
    route: Route
    log: AuditLog
    series: Series
    answer: Answer
    until: float  # on the loop's clock; then the name is looked up again, and the records are built anew
    needs_no_reading: bool = False  # known to be so
    checked: int = -1  # the look at the policy's files after which its answer was found to hold


class Precedents:
    """Those of one policy."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._kept: dict[tuple[Destination, Caller], Precedent] = {}
        self._queue: list[tuple[Task, Precedent, str]] = []

    def keep(self, caller: Caller, precedent: Precedent) -> None:
        if len(self._kept) >= _KEPT:
            self._kept.clear()
        self._kept[precedent.route.destination, caller] = precedent

    def find(self, destination: Destination, caller: Caller, look: int) -> Precedent | None:
        """`look` counts how often the policy's files were looked at. In a rush, the grants need no more than that."""
        found = self._kept.get((destination, caller))
        if found is None or self._loop.now >= found.until:
            return None
        if found.checked != look:
            if not found.answer.still_holds():
                return None
            found.checked = look
        return found

    async def record_with_others(self, precedent: Precedent, connection: str) -> None:
        """The connections of one turn share one write, and none goes ahead before it. Raises AuditUnavailable."""
        if not self._queue:
            self._loop.at_end_of_turn.append(self._record_queued)
        self._queue.append((self._loop.task, precedent, connection))
        await pause(NEVER)

    def _record_queued(self) -> None:
        queue, self._queue = self._queue, []
        failure = None
        try:
            queue[0][1].log.record_openings([(precedent.series, connection) for _, precedent, connection in queue])
        except AuditUnavailable as error:
            failure = error
        for task, _, _ in queue:
            task.wake(failure)
