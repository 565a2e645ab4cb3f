"""A ruling as an OCSF 1.8.0 Network Activity (4001) record."""

import getpass
import itertools
import os
import platform
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from netguard import __version__, hosts
from netguard.model import ANY_PORT, REGISTRY_PREFIX, Caller, Gap, Mode, Outcome, Reason, Ruling
from netguard.policy.model import Policy

Record = dict[str, Any]

VERSION = "1.8.0"
CLASS_UID = 4001
FORMAT = 1  # of `unmapped.netguard`
MAX_LABEL = 256  # characters kept of a tool name, session or call id

_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
HOSTNAME = re.compile(rf"(?:{_LABEL}\.)*{_LABEL}")  # what OCSF 1.3 and older accept
_KEPT = 2048  # encoded parts
_LAYOUT = (
    b'{"time":%d,%b%b,"metadata":{%b,"uid":"%b"%b},"connection_info":{"direction_id":2,"direction":"Outbound"%b},'
    b'"unmapped":{"netguard":{%b'
)


class Ending(NamedTuple):
    """How a connection that was let through ended."""

    started_ms: int
    bytes_out: int = 0
    bytes_in: int = 0
    failure: str | None = None  # netguard's own words, if it could not connect
    ended_ms: int | None = None  # if that was not just now


class Details(NamedTuple):
    text_digest: str | None = None
    url_digest: str | None = None
    alerts: tuple[str, ...] = ()
    precheck: bool = False


_PLAIN = Details()


def _classification(*values: tuple[int, str]) -> Record:
    record: Record = {"class_uid": CLASS_UID, "class_name": "Network Activity", "category_uid": 4}
    record |= {"category_name": "Network Activity", "type_uid": CLASS_UID * 100 + values[0][0]}
    for name, (number, caption) in zip(
        ("activity", "action", "disposition", "severity", "status"), values, strict=True
    ):
        record |= {f"{name}_id": number, "activity_name" if name == "activity" else name: caption}
    return record


_OPEN, _REFUSE, _ALLOWED, _DENIED = (1, "Open"), (5, "Refuse"), (1, "Allowed"), (2, "Denied")
_INFO, _MEDIUM, _HIGH, _SUCCESS, _FAILURE = (
    (1, "Informational"),
    (3, "Medium"),
    (4, "High"),
    (1, "Success"),
    (2, "Failure"),
)
_BY_STAGE: dict[str, Record] = {
    Outcome.ALLOWED: _classification(_OPEN, _ALLOWED, _ALLOWED, _INFO, _SUCCESS),
    Outcome.BLOCKED: _classification(_REFUSE, _DENIED, (2, "Blocked"), _MEDIUM, _FAILURE),
    Outcome.LOGGED: _classification(_OPEN, _ALLOWED, (17, "Logged"), _MEDIUM, _SUCCESS),
    Outcome.ASKED: _classification((99, "Approval Request"), (99, "Ask"), (14, "Delayed"), (2, "Low"), (0, "Unknown")),
    "closed": _classification((2, "Close"), _ALLOWED, _ALLOWED, _INFO, _SUCCESS),
    "could not reach": _classification((4, "Fail"), _ALLOWED, _ALLOWED, _INFO, _FAILURE),
}
_FAILED_CLOSED = _classification(_REFUSE, _DENIED, (27, "Error"), _HIGH, _FAILURE)


class _Facts(NamedTuple):
    """All that a record says, but for what differs from one call to the next."""

    stage: str  # an outcome, "closed" or "could not reach"
    name: str
    port: int | None
    channel: str | None  # None where there is no destination
    scheme: str | None
    gap: str | None
    address: str | None
    verdict: str
    reason: str | None
    rule: str | None
    mode: str
    source: str
    tool: str
    agent: str | None
    session: str | None
    alerts: tuple[str, ...]
    precheck: bool


class Mapper:
    """Gives the text of a record with `unmapped.netguard` left open, for the chain's seal to close.

    Most of that text repeats, so it is encoded once and kept: appending is on the path of every call.
    """

    def __init__(self, policy: Policy, install_uid: str, key_id: str) -> None:
        fleet = policy.config.fleet
        hostname = _label(platform.node().lower()) or "unknown"
        self._source = {"hostname" if HOSTNAME.fullmatch(hostname) else "name": hostname}
        self._device = {"type_id": 0, **self._source, "uid": install_uid}
        self._user = {"name": _label(_user_name())}
        self._policy = {"name": _label(policy.name), "uid": policy.uid}
        self._key_id = key_id
        self._metadata = _members(
            version=VERSION,
            profiles=["host", "security_control"],
            product={"name": "netguard", "vendor_name": policy.config.vendor_name, "version": __version__},
            tenant_uid=fleet.tenant_uid,
            labels=list(fleet.labels) or None,
            tags=[{"name": name, "value": value} for name, value in fleet.tags.items()] or None,
        )
        self._encoded: dict[tuple[Any, ...], tuple[bytes, bytes]] = {}

    def decision(self, ruling: Ruling, caller: Caller, mode: Mode, details: Details) -> bytes:
        varying = b"," + request_mark(caller.request) if caller.request else b""
        if details.text_digest:
            varying += b',"text_digest":"%b"' % details.text_digest.encode()
        if details.url_digest:
            varying += b',"url_digest":"%b"' % details.url_digest.encode()
        return self._record(ruling.outcome or Outcome.BLOCKED, ruling, caller, mode, details, _now(), b"") + varying

    def ending(self, ruling: Ruling, caller: Caller, mode: Mode, ending: Ending) -> bytes:
        now, start = ending.ended_ms or _now(), ending.started_ms
        # A clock that was set back must not end a connection before it began.
        extra = b',"start_time":%d,"end_time":%d,"duration":%d' % (min(start, now), now, max(now - start, 0))
        if ending.failure:
            extra += b',"status_detail":%b' % orjson.dumps(_label(ending.failure))
        else:
            extra += b',"traffic":{"bytes_out":%d,"bytes_in":%d}' % (ending.bytes_out, ending.bytes_in)
        return self._record("could not reach" if ending.failure else "closed", ruling, caller, mode, _PLAIN, now, extra)

    def _record(
        self, stage: str, ruling: Ruling, caller: Caller, mode: Mode, details: Details, now: int, extra: bytes
    ) -> bytes:
        subject, destination = ruling.subject, ruling.destination
        where = (destination.port, destination.channel, destination.scheme) if destination else (None, None, None)
        session = _label(caller.session)
        facts = (
            *(stage, subject.name, *where, subject.kind if isinstance(subject, Gap) else None, ruling.address),
            *(ruling.verdict, ruling.reason, ruling.rule and str(ruling.rule), mode, caller.source),
            *(_label(caller.tool), _label(caller.agent), session, details.alerts, details.precheck),
        )
        top, own = self._encoded.get(facts) or self._encode(facts)
        correlation = connection = b""
        if call_id := _label(caller.call_id):
            quoted = orjson.dumps(call_id)
            own += b',"call_id":' + quoted
            correlation = b',"correlation_uid":' + (orjson.dumps(f"{session}:{call_id}") if session else quoted)
            if where[1] == "proxy":
                connection = b',"protocol_name":"tcp","uid":' + quoted
        return _LAYOUT % (now, top, extra, self._metadata, _uuid7(now), correlation, connection, own)

    def _encode(self, values: tuple[Any, ...]) -> tuple[bytes, bytes]:
        if len(self._encoded) >= _KEPT:
            self._encoded.clear()
        facts = _Facts(*values)
        encoded = self._encoded[values] = self._standard_part(facts), self._own_part(facts)
        return encoded

    def _standard_part(self, facts: _Facts) -> bytes:
        decided = isinstance(facts.stage, Outcome)
        failed_closed = facts.reason == Reason.ERROR and facts.stage == Outcome.BLOCKED
        endpoint = _endpoint(facts)
        observables = [
            {"name": f"dst_endpoint.{key}", "type_id": type_id, "value": endpoint[key]}
            for key, type_id in (("hostname", 1), ("ip", 2))
            if key in endpoint
        ]
        session = facts.session and {"uid": facts.session}
        return _members(
            **(_FAILED_CLOSED if failed_closed else _BY_STAGE[facts.stage]),
            status_code=facts.reason if decided else None,
            is_alert=bool(facts.alerts) or failed_closed if decided else None,
            message=f"netguard {facts.stage} {facts.name}",
            actor=_present(app_name=facts.agent, session=session, user=self._user),
            device=self._device,
            src_endpoint=self._source,
            dst_endpoint=endpoint,
            policy={**self._policy, "is_applied": facts.stage == Outcome.BLOCKED or facts.mode == Mode.ENFORCE},
            firewall_rule=facts.rule and {"uid": facts.rule},
            observables=observables or None,
        )

    def _own_part(self, facts: _Facts) -> bytes:
        return _members(
            v=FORMAT,
            verdict=facts.verdict,
            mode=facts.mode,
            source=facts.source,
            destination=facts.name,
            any_port=facts.port == ANY_PORT or None,
            tool=facts.tool,
            channel=facts.channel,
            scheme=facts.scheme if facts.scheme in hosts.DEFAULT_PORTS else None,  # any other may be a secret
            gap=facts.gap,
            precheck=facts.precheck or None,
            alerts=facts.alerts or None,
            key_id=self._key_id,
        )


def request_mark(request: str) -> bytes:
    return b'"request":' + orjson.dumps(_label(request))


def _endpoint(facts: _Facts) -> Record:
    name = facts.name
    if facts.channel is None or name.startswith(REGISTRY_PREFIX):
        return {"name": name}
    key = "ip" if hosts.as_address(name) is not None else "hostname" if HOSTNAME.fullmatch(name) else "name"
    return {**_present(ip=facts.address, port=facts.port or None), key: name}


def _present(**values: object) -> Record:
    return {key: value for key, value in values.items() if value is not None}


def _members(**values: object) -> bytes:
    return orjson.dumps(_present(**values))[1:-1]


def _label(text: str | None) -> str | None:
    """A name that the caller chose: bounded, and free of lone surrogates, which JSON cannot hold."""
    if not text:
        return None
    return text[:MAX_LABEL] if text.isascii() else text[:MAX_LABEL].encode(errors="replace").decode()


def _now() -> int:
    return time.time_ns() // 1_000_000


def _reseed() -> None:
    """Counting up from a random start is as unique as a new random number each time, and needs no system call."""
    _serials[:] = [itertools.count(int.from_bytes(os.urandom(9)) >> 1)]


_serials: list[Iterator[int]] = []
_reseed()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed)


def _uuid7(milliseconds: int) -> bytes:
    noise = b"%018x" % next(_serials[0])
    return b"%08x-%04x-7%b-8%b-%b" % (milliseconds >> 16, milliseconds & 0xFFFF, noise[:3], noise[3:6], noise[6:])


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"
