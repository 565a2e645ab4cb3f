"""A proxy writes the same two records for connection after connection, so it fills in a form for each."""

from typing import Any

import msgspec
from msgspec.structs import replace

from netguard.audit.event import Ending
from netguard.audit.ocsf import as_line, moment_of, start_of, uuid7
from netguard.audit.record import Record, Traffic
from netguard.model import Caller, Decision

_NUMBER: Any = msgspec.Raw(b"\0d")  # JSON escapes every NUL of its own
_TEXT: Any = msgspec.Raw(b'"\0b"')


class Forms:
    """An Open and a Close line, with `%` fields for what differs. Those stand in the order of a record's fields."""

    def __init__(self, opened: Record, closed: Record) -> None:
        amounts = Traffic(_NUMBER, _NUMBER)
        self._opening = _as_form(opened)
        self._closing = _as_form(
            replace(closed, traffic=amounts, start_time=_NUMBER, end_time=_NUMBER, duration=_NUMBER)
        )

    def opening(self, connection: str, moment: int) -> bytes:
        return self._opening % (moment, uuid7(moment).encode(), connection.encode())

    def closing(self, ending: Ending) -> bytes:
        end = moment_of(ending)
        start, uid, connection = start_of(ending, end), uuid7(end).encode(), ending.connection.encode()
        return self._closing % (end, ending.bytes_out, ending.bytes_in, uid, start, end, end - start, connection)


class Series(msgspec.Struct, gc=False):
    """The connections that one decision lets one caller make. Their ids are netguard's own, and need no escaping."""

    decision: Decision
    caller: Caller
    forms: Forms | None = None  # once there is a second connection
    writer: object = None  # that made them, and whose key they name


def _as_form(record: Record) -> bytes:
    blank = replace(
        record,
        time=_NUMBER,
        metadata=replace(record.metadata, uid=_TEXT),
        connection_info=replace(record.connection_info, uid=_TEXT),
    )
    return as_line(blank).replace(b"%", b"%%").replace(b"\0", b"%")
