"""What a line of a spool says, whether netguard or dsh-netguard wrote it. Only what reports need is decoded."""

import functools
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from netguard.audit.segments import BOM
from netguard.model import ANY_PORT, Channel, Outcome, Verdict

UNKNOWN = "(unknown)"
ADDRESS_CHECK = "address-check"  # dsh-netguard's second record of one fetch
MENTION = "mention"  # a word of a search query that dsh-netguard took for a host
PLAIN_HTTP = "plain-http"  # a request through the proxy, which had a path, as a tunnel has not

_OUTCOMES = {
    **dict.fromkeys((1, 8), Outcome.ALLOWED),
    **dict.fromkeys((2, 25, 27), Outcome.BLOCKED),
    14: Outcome.ASKED,
    17: Outcome.LOGGED,
}
_VERDICTS = {Outcome.ALLOWED: Verdict.ALLOWED, Outcome.ASKED: Verdict.ASK}
_ENDINGS = (2, 4)  # the activities Close and Fail
_LAST_MS = 253_370_764_800_000  # the year 9999


class _Part(msgspec.Struct, frozen=True, gc=False):
    pass


class _Named(_Part, frozen=True):
    uid: str | None = None
    name: str | None = None


class _Device(_Named, frozen=True):
    hostname: str | None = None


class _Endpoint(_Part, frozen=True):
    hostname: str | None = None
    name: str | None = None
    ip: str | None = None
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] | None = None


class _Actor(_Part, frozen=True):
    app_name: str | None = None
    session: _Named = _Named()


class _Details(_Part, frozen=True):
    verdict: Literal["allowed", "denied", "ask"] | None = None
    tool: str | None = None
    channel: str | None = None
    scheme: str | None = None
    precheck: bool = False
    any_port: bool = False


class _DshDetails(_Part, frozen=True):
    kind: str | None = None
    tool: str | None = None
    reason: str | None = None
    host_mention: str | None = None
    session_id: str | None = None


class _Unmapped(_Part, frozen=True):
    netguard: _Details | None = None
    dsh: _DshDetails | None = None


class Line(_Part, frozen=True):
    time: Annotated[int, msgspec.Meta(ge=0, le=_LAST_MS)]
    dst_endpoint: _Endpoint
    disposition_id: Literal[1, 2, 8, 14, 17, 25, 27]
    activity_id: int = 0
    status_code: str | None = None
    firewall_rule: _Named = _Named()
    unmapped: _Unmapped = _Unmapped()
    dsh: _DshDetails | None = None  # `placement: attribute`


class FullLine(Line, frozen=True):
    """With who made the call, which a plain summary does not need."""

    actor: _Actor = _Actor()
    device: _Device = _Device()


class Event(NamedTuple):
    """A kind of decision: all that reports group by, but for who and when."""

    destination: str
    port: int | None
    address: str | None
    channel: str
    verdict: str
    outcome: str
    reason: str | None
    rule: str | None
    tool: str
    note: str | None = None

    @property
    def denied(self) -> bool:
        """The policy said no. A question that nobody could be asked is a no as well."""
        return self.verdict == Verdict.DENIED or self.outcome == Outcome.BLOCKED


class Who(NamedTuple):
    session: str | None
    agent: str | None
    device: str
    device_uid: str | None


class Unreadable(NamedTuple):
    lines: int = 0
    cause: str = ""  # of the first

    def plus(self, other: "Unreadable", where: object = None) -> "Unreadable":
        if not other.lines:
            return self
        return Unreadable(self.lines + other.lines, self.cause or (f"{where}: {other.cause}" if where else other.cause))


_DECODERS = {kind: msgspec.json.Decoder(kind) for kind in (Line, FullLine)}
BAD_JSON = (ValueError, msgspec.DecodeError, RecursionError)


def decode(block: bytes, kind: type[Line]) -> tuple[list[Any], Unreadable]:
    """The records in some lines, and the lines that hold none. Blank lines are neither."""
    decode_lines = _DECODERS[kind].decode_lines
    try:
        return decode_lines(block), Unreadable()
    except BAD_JSON:
        records, unreadable = [], Unreadable()
    for line in block.split(b"\n"):
        try:
            records += decode_lines(line.removeprefix(BOM))
        except BAD_JSON as error:
            unreadable = unreadable.plus(Unreadable(1, str(error)[:120]))
    return records, unreadable


def keys(records: Iterable[Line]) -> Iterator[tuple[Any, ...]]:
    """Per record, a cheap value that is equal where the events are: each is then interpreted only once."""
    for r in records:
        dsh = r.unmapped.dsh or r.dsh
        details = (dsh.kind, dsh.tool, dsh.reason, dsh.host_mention) if dsh else r.unmapped.netguard
        yield (r.dst_endpoint, r.disposition_id, r.activity_id, r.status_code, r.firewall_rule, details)


@functools.lru_cache(16_384)
def interpret(key: tuple[Any, ...]) -> Event | None:
    """None for a record that is no decision of its own."""
    _, _, activity, _, rule, details = key
    precheck = isinstance(details, _Details) and details.precheck
    # dsh-netguard follows each name check with an address check, which says "allowed" even for a denied name.
    return None if activity in _ENDINGS or precheck or rule.uid == "address:public" else describe(key)


def describe(key: tuple[Any, ...]) -> Event:
    endpoint, disposition, _, reason, rule, details = key
    own = details if isinstance(details, _Details) else _Details()
    outcome, name = _OUTCOMES[disposition], endpoint.hostname or endpoint.name
    event = Event(
        destination=(name or endpoint.ip or UNKNOWN).lower(),
        port=ANY_PORT if own.any_port else endpoint.port or None,
        address=endpoint.ip if name else None,
        channel=own.channel or Channel.COMMAND.value,
        verdict=own.verdict or _VERDICTS.get(outcome, Verdict.DENIED).value,
        outcome=outcome.value,
        reason=reason or (rule.name if (rule.name or "").startswith("blocked-by-") else None),
        rule=rule.uid,
        tool=own.tool or UNKNOWN,
        note=PLAIN_HTTP if own.channel == Channel.PROXY and own.scheme else None,
    )
    return _from_dsh(event, *details) if isinstance(details, tuple) else event


def _from_dsh(event: Event, kind: str | None, tool: str | None, reason: str | None, mention: str | None) -> Event:
    fetched = kind in ("fetch", "redirect")
    searched = kind == "search" or tool == "web_search"
    channel = Channel.SEARCH if searched else Channel.FETCH if fetched or tool == "web_fetch" else Channel.COMMAND
    note = ADDRESS_CHECK if fetched and event.address else MENTION if mention == "bare" else None
    tool = tool or ("web_fetch" if fetched else UNKNOWN)  # a redirect's record names no tool
    return event._replace(channel=channel.value, reason=reason, tool=tool, note=note)


def event_of(record: Line) -> Event | None:
    return interpret(next(keys([record])))


def who(record: FullLine) -> Who:
    device, dsh = record.device, record.unmapped.dsh or record.dsh
    session, agent = (dsh.session_id, "dsh") if dsh else (record.actor.session.uid, record.actor.app_name)
    return Who(session, agent, device.hostname or device.name or device.uid or UNKNOWN, device.uid)
