"""A proxy writes the same two records for connection after connection. Those are copied from one that was built.

Only the time, the two ids and the byte counts differ, and filling those in costs far less than building a record.
"""

import re

import msgspec
from msgspec.structs import replace

from netguard.audit.event import Ending
from netguard.audit.ocsf import now, uuid7
from netguard.model import Caller, Decision

_KEPT = 2048
_FRESH_MS = 10_000  # a record also names things that can change unseen, such as the project's remote
# No text can imitate a key, as JSON escapes the quotes in it.
_NUMBERS = re.compile(rb'"(time|start_time|end_time|duration|bytes_out|bytes_in)":[0-9]+')

_encode = msgspec.json.Encoder().encode


class Stencils:
    """By the very Decision object, which the guard keeps for a question that recurs, and by the caller."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, Caller], tuple[Decision, bytes, int]] = {}  # with the time at which it lapses

    def fill(self, decision: Decision, caller: Caller, ending: Ending | None = None) -> bytes | None:
        """The line, if one like it was kept."""
        kept = self._kept.get((id(decision), replace(caller, connection=None)))
        moment = (ending and ending.ended_ms) or now()
        if not (kept and kept[1] and moment < kept[2]):
            return None
        values = {b"time": moment, b"record": uuid7(moment).encode(), b"connection": _encode(caller.connection)}
        if ending:
            start = min(ending.started_ms, moment)
            values |= {b"start_time": start, b"end_time": moment, b"duration": moment - start}
            values |= {b"bytes_out": ending.bytes_out, b"bytes_in": ending.bytes_in}
        return kept[1] % values

    def learn(self, decision: Decision, caller: Caller, line: bytes) -> None:
        """Most decisions never come again, so the first time it is only noted."""
        key = id(decision), replace(caller, connection=None)
        stencil = _cut(line, caller) if key in self._kept else b""
        if len(self._kept) >= _KEPT:
            self._kept.clear()
        self._kept[key] = decision, stencil, now() + _FRESH_MS  # while it is held here, no other object has its id


def _cut(line: bytes, caller: Caller) -> bytes:
    record_id = msgspec.json.decode(line)["metadata"]["uid"]
    stencil = _NUMBERS.sub(rb'"\1":%(\1)d', line.replace(b"%", b"%%"))
    stencil = stencil.replace(b'"uid":' + _encode(record_id), b'"uid":"%(record)b"')
    return stencil.replace(b'"uid":' + _encode(caller.connection).replace(b"%", b"%%"), b'"uid":%(connection)b')
