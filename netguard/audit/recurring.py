"""A proxy writes the same two records for connection after connection, so it copies the last one like it."""

from msgspec import Struct
from msgspec.structs import replace

from netguard.audit import ocsf
from netguard.audit.event import Ending
from netguard.audit.record import Record
from netguard.model import Caller, Decision

_KEPT = 2048
_FRESH_MS = 10_000  # a record also names things that can change unseen, such as the project's remote


class _Kept(Struct):
    decision: Decision  # while it is held here, no other object has its id
    record: Record
    form: bytes = b""  # made when the record first recurs


class Recurring:
    """By the very Decision object, which the guard keeps for a question that recurs, and by the caller."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, Caller], _Kept] = {}

    def again(self, decision: Decision, caller: Caller, ending: Ending | None = None) -> bytes | None:
        """The line of this connection, if one like it was kept lately."""
        kept = self._kept.get((id(decision), replace(caller, connection=None)))
        moment = ocsf.moment_of(ending)
        if kept is None or abs(moment - kept.record.time) > _FRESH_MS:
            return None
        if not kept.form:
            kept.form = ocsf.as_form(kept.record)
        return ocsf.repeated(kept.form, moment, caller.connection, ending)

    def keep(self, decision: Decision, caller: Caller, record: Record) -> None:
        if len(self._kept) >= _KEPT:
            self._kept.clear()
        self._kept[id(decision), replace(caller, connection=None)] = _Kept(decision, record)
