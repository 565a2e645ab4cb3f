"""The parts of a line that reports decode, and what they mean. Any other field is skipped unread."""

import functools
import operator
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from netguard.audit.counts.events import (
    ADDRESS_CHECK,
    MENTION,
    PLAIN_HTTP,
    UNKNOWN,
    Device,
    Event,
    Noted,
    What,
    Who,
)
from netguard.model import ANY_PORT, Channel, Outcome, Verdict

BAD_JSON = (ValueError, msgspec.DecodeError, RecursionError)
PUBLIC_ADDRESS = "address:public"  # a rule

_OUTCOMES = {
    **dict.fromkeys((1, 8), Outcome.ALLOWED.value),
    **dict.fromkeys((2, 25, 27), Outcome.BLOCKED.value),
    14: Outcome.ASKED.value,
    17: Outcome.LOGGED.value,
}
_VERDICTS = {Outcome.ALLOWED.value: Verdict.ALLOWED.value, Outcome.ASKED.value: Verdict.ASK.value}
_ENDINGS = (2, 4)  # the activities Close and Fail
_REST_OF_WHAT = operator.attrgetter(*What.__struct_fields__[What.__struct_fields__.index("scheme") :])
_REST_OF_WHO = operator.attrgetter(*Who.__struct_fields__[Who.__struct_fields__.index("client") :])

Time = Annotated[int, msgspec.Meta(ge=0, le=253_370_764_800_000)]  # up to the year 9999
_Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 50)]


class _Part(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    pass


class Uid(_Part, frozen=True):
    uid: str | None = None


class _Name(_Part, frozen=True):
    name: str | None = None


class _Named(Uid, frozen=True):
    name: str | None = None


class Machine(_Named, frozen=True):
    hostname: str | None = None


class Endpoint(_Part, frozen=True):
    hostname: str | None = None
    name: str | None = None
    ip: str | None = None
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] | None = None


class _Actor(_Part, frozen=True):
    app_name: str | None = None
    session: Uid = Uid()
    user: _Name = _Name()


class _Own(_Part, frozen=True):
    verdict: Literal["allowed", "denied", "ask"] | None = None
    mode: Literal["audit", "enforce"] | None = None
    any_port: bool = False
    tool: str | None = None
    channel: str | None = None
    scheme: str | None = None
    method: str | None = None
    access: str | None = None
    client: str | None = None
    project: str | None = None
    remote: str | None = None
    program: str | None = None
    command: str | None = None
    started_by: str | None = None
    gap: str | None = None
    aim: str | None = None
    rule_layer: str | None = None
    rule_file: str | None = None
    rule_line: _Count | None = None
    remedy: str | None = None
    policy_file: str | None = None
    precheck: bool = False
    alerts: tuple[str, ...] = ()


OWN_FIELDS = _Own.__struct_fields__
_NOT_OURS = _Own()


class _Dsh(_Part, frozen=True):
    kind: str | None = None
    tool: str | None = None
    reason: str | None = None
    host_mention: str | None = None
    session_id: str | None = None


class _Unmapped(_Part, frozen=True):
    netguard: _Own | None = None
    dsh: _Dsh | None = None


class Traffic(_Part, frozen=True):
    bytes_out: _Count = 0
    bytes_in: _Count = 0


class Line(_Part, frozen=True):
    time: Time
    dst_endpoint: Endpoint
    disposition_id: Literal[1, 2, 8, 14, 17, 25, 27]
    traffic: Traffic | None = None
    metadata: Uid = Uid()
    activity_id: int = 0
    status_code: str | None = None
    firewall_rule: _Named = _Named()
    actor: _Actor = _Actor()
    device: Machine = Machine()
    unmapped: _Unmapped = _Unmapped()
    dsh: _Dsh | None = None  # `placement: attribute`

    @property
    def session(self) -> str | None:
        dsh = self.unmapped.dsh or self.dsh
        return dsh.session_id if dsh else self.actor.session.uid


_SHARED = operator.attrgetter(
    *("dst_endpoint", "disposition_id", "activity_id", "status_code", "firewall_rule", "device"),
    *("actor.app_name", "actor.user", "unmapped.netguard"),
)
_SHARED_OF_DSH = operator.attrgetter(*(name for name in _Dsh.__struct_fields__ if name != "session_id"))


def likeness(record: Line) -> object:
    """Equal for two records only if their events are equal."""
    dsh = record.unmapped.dsh or record.dsh
    return _SHARED(record), dsh and _SHARED_OF_DSH(dsh)


class _Change(_Part, frozen=True):
    event: str
    mode: str | None = None
    entries: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    scope: str | None = None
    project: str | None = None
    agent: str | None = None
    session: str | None = None
    program: str | None = None
    file: str = ""
    retain_days: int | None = None


class _UnmappedChange(_Part, frozen=True):
    netguard: _Change


class ChangeLine(_Part, frozen=True):
    time: Time
    unmapped: _UnmappedChange
    metadata: Uid = Uid()
    device: Machine = Machine()
    policy: _Named = _Named()


def counted(record: Line) -> Event | None:
    """None for a record that only repeats another."""
    own = record.unmapped.netguard
    # dsh-netguard follows each name check with an address check, which says "allowed" even for a denied name.
    return None if (own and own.precheck) or record.firewall_rule.uid == PUBLIC_ADDRESS else describe(record)


def describe(record: Line) -> Event:
    own, rule = record.unmapped.netguard or _NOT_OURS, record.firewall_rule
    outcome, (destination, port, address) = _outcome(record, own), place(record.dst_endpoint)
    # By position, as so many keywords would take longer than parsing the line did.
    what = What(
        destination,
        ANY_PORT if own.any_port else port,
        address,
        own.channel or "command",
        own.verdict or _VERDICTS.get(outcome, "denied"),
        outcome,
        record.status_code or _reason_in(rule.name),
        rule.uid,
        PLAIN_HTTP if own.scheme and own.channel == Channel.PROXY else None,  # note
        record.activity_id in _ENDINGS,
        own.alerts if len(own.alerts) < 2 else tuple(sorted(own.alerts)),
        *_REST_OF_WHAT(own),
    )
    actor = record.actor
    who = Who(own.tool or UNKNOWN, device_of(record.device), actor.user.name, actor.app_name, *_REST_OF_WHO(own))
    if dsh := record.unmapped.dsh or record.dsh:
        what, who = _from_dsh(what, who, dsh)
    return Event(what, who)


def place(endpoint: Endpoint) -> tuple[str, int | None, str | None]:
    """The destination, its port and the address behind its name."""
    name = endpoint.hostname or endpoint.name
    return (name or endpoint.ip or UNKNOWN).lower(), endpoint.port or None, endpoint.ip if name else None


def _outcome(record: Line, own: _Own) -> str:
    """An ending always says "allowed". Its bytes belong with the decision that let the connection through."""
    if record.activity_id in _ENDINGS and own.mode == "audit" and own.verdict != "allowed":
        return Outcome.LOGGED.value
    return _OUTCOMES[record.disposition_id]


def _reason_in(rule_name: str | None) -> str | None:
    return rule_name if rule_name and rule_name.startswith("blocked-by-") else None


def _from_dsh(what: What, who: Who, dsh: _Dsh) -> tuple[What, Who]:
    fetched = dsh.kind in ("fetch", "redirect")
    channel = Channel.COMMAND
    if dsh.kind == "search" or dsh.tool == "web_search":
        channel = Channel.SEARCH
    elif fetched or dsh.tool == "web_fetch":
        channel = Channel.FETCH
    note = MENTION if dsh.host_mention == "bare" else None
    if fetched and what.address:
        note = ADDRESS_CHECK
    tool = dsh.tool or ("web_fetch" if fetched else UNKNOWN)  # a redirect's record names no tool
    return replace(what, channel=channel.value, reason=dsh.reason, note=note), replace(who, tool=tool, agent="dsh")


@functools.lru_cache(4096)
def device_of(device: Machine) -> Device:
    return Device.of(device.hostname or device.name, device.uid)


def noted(line: ChangeLine) -> Noted:
    change = line.unmapped.netguard
    return Noted(
        kind=change.event,
        device=device_of(line.device),
        mode=change.mode,
        policy=line.policy.name,
        policy_uid=line.policy.uid,
        entries=change.entries,
        commands=change.commands,
        scope=change.scope,
        project=change.project,
        agent=change.agent,
        session=change.session,
        program=change.program,
    )
