"""What reports know of a record, whether netguard or dsh-netguard wrote it."""

import re
from typing import NamedTuple

from msgspec import Struct

from netguard.model import Destination

UNKNOWN = "(unknown)"
ADDRESS_CHECK = "address-check"  # dsh-netguard's second record of one fetch
MENTION = "mention"  # a word of a search query that dsh-netguard took for a host
PLAIN_HTTP = "plain-http"  # a request through the proxy, which had a path, as a tunnel has not

_GENERATED = re.compile(r"[0-9a-f-]{16,}", re.I)


class Value(Struct, frozen=True, array_like=True, gc=False):
    pass


class Device(Value, frozen=True, order=True, cache_hash=True):
    name: str = UNKNOWN  # as reports show it
    hostname: str = ""
    uid: str = ""

    @classmethod
    def of(cls, hostname: str | None, uid: str | None) -> "Device":
        """An `installUid` that a person chose is a name, and tells apart containers that share a host name."""
        chosen = uid if uid and not _GENERATED.fullmatch(uid) else None
        return cls(chosen or hostname or uid or UNKNOWN, hostname or "", uid or "")


class What(Value, frozen=True, cache_hash=True):
    """What was tried, and how it was decided."""

    destination: str
    port: int | None
    address: str | None
    channel: str
    verdict: str
    outcome: str
    reason: str | None
    rule: str | None
    note: str | None = None
    is_ending: bool = False  # a connection closed or failed, which is no decision
    alerts: tuple[str, ...] = ()
    # From here on, each is the field of that name in `unmapped.netguard`.
    scheme: str | None = None
    method: str | None = None
    access: str | None = None
    gap: str | None = None
    aim: str | None = None
    rule_layer: str | None = None
    rule_line: int | None = None
    remedy: str | None = None

    @property
    def denied(self) -> bool:
        """The policy said no. A question that nobody could be asked is a no as well."""
        return self.outcome == "blocked" or (self.verdict == "denied" and self.outcome != "allowed")

    @property
    def target(self) -> str:
        return Destination(self.destination, self.port).target


class Who(Value, frozen=True, cache_hash=True):
    """Who tried it, where, and under which policy."""

    tool: str = UNKNOWN
    device: Device = Device()
    user: str | None = None
    agent: str | None = None
    # From here on, each is the field of that name in `unmapped.netguard`.
    client: str | None = None
    mode: str | None = None
    project: str | None = None
    remote: str | None = None
    program: str | None = None
    command: str | None = None
    started_by: str | None = None
    rule_file: str | None = None  # here, as each account has its own
    policy_file: str | None = None


class Event(Value, frozen=True, cache_hash=True):
    """A kind of record: all that reports group by, but for the session and the time.

    A fleet has hundreds of thousands of events, but they are pairs of far fewer halves. So a half is kept once, and
    what can be worked out from one half is worked out once.
    """

    what: What
    who: Who


class Noted(Value, frozen=True):
    """A kind of line in the file of changes."""

    kind: str
    device: Device
    mode: str | None
    policy: str | None  # its name
    policy_uid: str | None
    entries: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    scope: str | None = None
    project: str | None = None
    agent: str | None = None
    session: str | None = None
    program: str | None = None


class Unreadable(NamedTuple):
    lines: int = 0
    cause: str = ""  # of the first

    def plus(self, other: "Unreadable", where: object = None) -> "Unreadable":
        if not other.lines:
            return self
        return Unreadable(self.lines + other.lines, self.cause or (f"{where}: {other.cause}" if where else other.cause))
