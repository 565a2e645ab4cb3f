"""A network event as an OCSF 1.8.0 Network Activity (4001) record."""

import itertools
import os
import time
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

import msgspec
from msgspec.structs import replace

from netguard import __version__, hosts
from netguard.audit import identity, record
from netguard.audit.event import OTHER_PROTOCOLS, Alert, End, Ending, NetworkEvent, Occurrence, Who
from netguard.audit.identity import HOSTNAME, MAX_PATH, label
from netguard.audit.record import Endpoint, Record
from netguard.model import ANY_PORT, NAMED_SETS, Mode, Outcome, Process, Reason
from netguard.policy.model import Policy

VERSION: Final = "1.8.0"
CLASS_UID: Final = 4001
FORMAT: Final = 1  # of `unmapped.netguard`

as_line = msgspec.json.Encoder().encode  # not yet sealed

_KEPT = 2048  # records, to be filled in again
_OUTBOUND = record.Connection(2, "Outbound")
# Any other word could be a secret that stood where a method should.
_METHODS = frozenset("GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE QUERY PROPFIND MKCOL COPY MOVE".split())


class Captioned(NamedTuple):
    """A value of one of OCSF's enumerations."""

    id: Any
    caption: str


class _Kind(NamedTuple):
    activity: Captioned
    action: Captioned
    disposition: Captioned
    severity: Captioned
    status: Captioned


INFORMATIONAL, LOW = Captioned(1, "Informational"), Captioned(2, "Low")
MEDIUM, HIGH = Captioned(3, "Medium"), Captioned(4, "High")
_OPEN, _REFUSE = Captioned(1, "Open"), Captioned(5, "Refuse")
_ALLOWED, _DENIED = Captioned(1, "Allowed"), Captioned(2, "Denied")
_SUCCESS, _FAILURE = Captioned(1, "Success"), Captioned(2, "Failure")
_KINDS: dict[Outcome | End, _Kind] = {
    Outcome.ALLOWED: _Kind(_OPEN, _ALLOWED, _ALLOWED, INFORMATIONAL, _SUCCESS),
    Outcome.BLOCKED: _Kind(_REFUSE, _DENIED, Captioned(2, "Blocked"), MEDIUM, _FAILURE),
    Outcome.LOGGED: _Kind(_OPEN, _ALLOWED, Captioned(17, "Logged"), MEDIUM, _SUCCESS),
    Outcome.ASKED: _Kind(
        Captioned(99, "Approval Request"), Captioned(99, "Ask"), Captioned(14, "Delayed"), LOW, Captioned(0, "Unknown")
    ),
    End.CLOSED: _Kind(Captioned(2, "Close"), _ALLOWED, _ALLOWED, INFORMATIONAL, _SUCCESS),
    End.UNREACHABLE: _Kind(Captioned(4, "Fail"), _ALLOWED, _ALLOWED, INFORMATIONAL, _FAILURE),
}
_FAILED_CLOSED = _Kind(_REFUSE, _DENIED, Captioned(27, "Error"), HIGH, _FAILURE)


class Sender(msgspec.Struct, frozen=True):
    """What every line that one policy writes on one machine says alike."""

    metadata: record.Metadata  # without a uid
    user: record.User
    device: record.Device
    policy: record.PolicyUsed
    policy_file: str | None
    mode: Mode
    retain_days: int | None
    key_id: str

    @classmethod
    def of(cls, policy: Policy, install_uid: str, key_id: str) -> "Sender":
        config, fleet = policy.config, policy.config.fleet
        metadata = record.Metadata(
            uid="",
            version=VERSION,
            profiles=("host", "security_control"),
            product=record.Product("netguard", config.vendor_name, __version__),
            tenant_uid=fleet.tenant_uid,
            labels=fleet.labels or (),
            tags=tuple(itertools.starmap(record.Tag, fleet.tags.items())),
        )
        used = record.PolicyUsed(label(policy.name) or "", policy.uid, policy.mode is Mode.ENFORCE)
        device, file = identity.device(install_uid), label(str(policy.file or policy.name), MAX_PATH)
        return cls(metadata, identity.user(), device, used, file, policy.mode, config.log.retain_days, key_id)


class Mapper:
    """Appending is on the path of every call, so the record of each recurring event is built once and kept."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._blanks: dict[NetworkEvent, Record] = {}

    def map(self, event: NetworkEvent, occurrence: Occurrence) -> Record:
        blank = self._blanks.get(event) or self._keep_blank(event)
        protocol = event.scheme if event.scheme in OTHER_PROTOCOLS else "tcp"
        ending, call_id = occurrence.ending, label(occurrence.call_id)
        moment = moment_of(ending)
        session = label(occurrence.session)
        correlation = f"{session}:{call_id}" if call_id and session else call_id
        own = replace(
            blank.unmapped.netguard,
            call_id=call_id,
            request=label(occurrence.request),
            text_digest=occurrence.text_digest,
            url_digest=occurrence.url_digest,
            new_host=occurrence.to_new_host or None,
        )
        connection = occurrence.connection
        filled = replace(
            blank,
            time=moment,
            metadata=replace(blank.metadata, uid=uuid7(moment), correlation_uid=correlation),
            connection_info=record.Connection(2, "Outbound", protocol, label(connection)) if connection else _OUTBOUND,
            actor=_acting(blank.actor, session, occurrence.process),
            unmapped=record.Unmapped(own),
        )
        return _ended(filled, ending) if ending else filled

    def _keep_blank(self, event: NetworkEvent) -> Record:
        if len(self._blanks) >= _KEPT:
            self._blanks.clear()
        blank = self._blanks[event] = self._blank(event)
        return blank

    def _blank(self, event: NetworkEvent) -> Record:
        sender, who = self._sender, event.who
        is_decision, is_blocked = isinstance(event.stage, Outcome), event.stage is Outcome.BLOCKED
        failed_closed = is_blocked and event.reason is Reason.ERROR
        kind = _FAILED_CLOSED if failed_closed else _KINDS[event.stage]
        severity = HIGH if Alert.TAMPERING in event.alerts else kind.severity
        endpoint = _destination(event)
        return Record(
            time=0,
            class_uid=CLASS_UID,
            class_name="Network Activity",
            category_uid=4,
            category_name="Network Activity",
            type_uid=CLASS_UID * 100 + kind.activity.id,
            activity_id=kind.activity.id,
            activity_name=kind.activity.caption,
            action_id=kind.action.id,
            action=kind.action.caption,
            disposition_id=kind.disposition.id,
            disposition=kind.disposition.caption,
            severity_id=severity.id,
            severity=severity.caption,
            status_id=kind.status.id,
            status=kind.status.caption,
            status_code=event.reason if is_decision else None,
            status_detail=label(event.error, MAX_PATH),
            is_alert=(bool(event.alerts) or failed_closed) if is_decision else None,
            message=f"netguard {event.stage} {event.name}",
            metadata=sender.metadata,
            src_endpoint=self._source(who),
            connection_info=_OUTBOUND,
            policy=replace(sender.policy, is_applied=is_blocked or event.mode is Mode.ENFORCE),
            observables=_observables(endpoint),
            actor=record.Actor(user=sender.user, app_name=label(who.agent)),
            dst_endpoint=endpoint,
            firewall_rule=record.Uid(label(str(event.rule), MAX_PATH) or "") if event.rule else None,
            device=sender.device,
            unmapped=record.Unmapped(self._own(event)),
        )

    def _source(self, who: Who) -> Endpoint:
        if who.client_address:
            return Endpoint(name=label(who.client), ip=who.client_address)
        return Endpoint(self._sender.device.hostname, self._sender.device.name)

    def _own(self, event: NetworkEvent) -> record.Own:
        who, origin, rule = event.who, event.origin, event.rule
        return record.Own(
            v=FORMAT,
            verdict=event.verdict,
            mode=event.mode,
            source=who.source,
            destination=event.name,
            any_port=event.port == ANY_PORT or None,
            tool=label(who.tool),
            channel=event.channel,
            scheme=event.scheme if event.scheme in hosts.DEFAULT_PORTS else None,  # any other may be a secret
            method=event.method if event.method in _METHODS else None,
            access=event.access,
            client=label(who.client),
            project=label(who.project, MAX_PATH),
            remote=who.remote,
            program=label(origin.program or who.program),
            command=label(origin.outline),
            started_by=label(origin.typed) if origin.typed != origin.outline else None,
            gap=event.gap,
            aim=label(event.aim, MAX_PATH),
            rule_layer=rule.layer if rule else None,
            rule_file=label(rule.file, MAX_PATH) if rule else None,
            rule_line=rule.line if rule else None,
            remedy=label(event.remedy, 2 * MAX_PATH),
            precheck=event.precheck or None,
            alerts=event.alerts,
            key_id=self._sender.key_id,
            policy_file=self._sender.policy_file,
            retain_days=self._sender.retain_days,
            job=who.job,
        )


def start_of(ending: Ending, moment: int) -> int:
    """A clock that was set back must not end a connection before it began."""
    return ending.started_ms if ending.started_ms < moment else moment


def _ended(filled: Record, ending: Ending) -> Record:
    start = start_of(ending, filled.time)
    return replace(
        filled,
        start_time=start,
        end_time=filled.time,
        duration=filled.time - start,
        status_detail=ending.failure and label(ending.failure),
        traffic=None if ending.failure else record.Traffic(ending.bytes_out, ending.bytes_in),
    )


def request_mark(request: str) -> bytes:
    """Text that every record of one run of the hook holds."""
    return b'"request":' + msgspec.json.encode(label(request))


def _destination(event: NetworkEvent) -> Endpoint:
    name, port = event.name, event.port or None
    if event.channel is None or name.startswith(NAMED_SETS):
        return Endpoint(name=name)
    if hosts.as_address(name) is not None:
        return Endpoint(ip=name, port=port)
    if HOSTNAME.fullmatch(name):
        return Endpoint(hostname=name, ip=event.address, port=port)
    return Endpoint(name=name, ip=event.address, port=port)


def _observables(endpoint: Endpoint) -> tuple[record.Observable, ...]:
    candidates = (("dst_endpoint.hostname", 1, endpoint.hostname), ("dst_endpoint.ip", 2, endpoint.ip))
    return tuple(record.Observable(name, type_id, value) for name, type_id, value in candidates if value)


def _acting(actor: record.Actor, session: str | None, process: Process | None) -> record.Actor:
    return replace(actor, session=record.Uid(session) if session else None, process=process and _process(process))


def _process(process: Process) -> record.Process:
    lineage = tuple(filter(None, map(label, process.parents[-16:])))
    if not (path := label(process.executable, MAX_PATH)):
        return record.Process(process.pid, lineage=lineage)
    name = os.path.basename(path)
    return record.Process(process.pid, name, record.File(name, path, type_id=1), lineage)


def now() -> int:
    return time.time_ns() // 1_000_000


def moment_of(ending: Ending | None) -> int:
    return (ending and ending.ended_ms) or now()


def _new_uid_endings() -> Iterator[str]:
    """Counting up from a random start is as unique as a new random number each time, and needs no system call."""
    noise = os.urandom(3).hex()
    start = 10**11 + int.from_bytes(os.urandom(5)) // 2  # twelve decimal digits, which are quicker to write
    return map(f"7{noise[:3]}-8{noise[3:]}-%d".__mod__, itertools.count(start))


def _reseed() -> None:
    global _uid_endings
    _uid_endings = _new_uid_endings()


_uid_endings = _new_uid_endings()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed)


def uuid7(milliseconds: int) -> str:
    return f"{milliseconds.to_bytes(6).hex('-', -4)}-{next(_uid_endings)}"  # far quicker than a format such as `:08x`
