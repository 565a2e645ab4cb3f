"""What a `netguard run` inside this one asks the supervisor, and what it is told."""

from msgspec import Struct

from netguard.confine.outside.tally import Row
from netguard.model import Mode, Reason


class Refusal(Struct, frozen=True):
    """What the inner run's own policy refused, for the outer run's log."""

    host: str
    port: int | None
    reason: Reason
    program: str | None


class Query(Struct, frozen=True):
    wants_rows: bool = False
    refusal: Refusal | None = None


class OuterRun(Struct, frozen=True):
    policy: str
    mode: Mode
    rows: list[Row]
