"""A ruling as an OCSF 1.8.0 Network Activity (4001) record."""

import getpass
import os
import platform
import re
import time
from typing import Any, NamedTuple

from netguard import __version__, hosts
from netguard.model import REGISTRY_PREFIX, Caller, Destination, Gap, Mode, Outcome, Reason, Ruling
from netguard.policy.evaluator import Policy

Record = dict[str, Any]

VERSION = "1.8.0"
CLASS_UID = 4001
FORMAT = 1  # of `unmapped.netguard`
MAX_LABEL = 256  # characters kept of a tool name, session or call id

_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_HOSTNAME = re.compile(rf"(?:{_LABEL}\.)*{_LABEL}")  # what OCSF 1.3 and older accept


class Ending(NamedTuple):
    """How a connection that was let through ended."""

    started_ms: int
    bytes_out: int = 0
    bytes_in: int = 0
    failure: str | None = None  # netguard's own words, if it could not connect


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
_BY_OUTCOME = {
    Outcome.ALLOWED: _classification(_OPEN, _ALLOWED, _ALLOWED, _INFO, _SUCCESS),
    Outcome.BLOCKED: _classification(_REFUSE, _DENIED, (2, "Blocked"), _MEDIUM, _FAILURE),
    Outcome.LOGGED: _classification(_OPEN, _ALLOWED, (17, "Logged"), _MEDIUM, _SUCCESS),
    Outcome.ASKED: _classification((99, "Approval Request"), (99, "Ask"), (14, "Delayed"), (2, "Low"), (0, "Unknown")),
}
_FAILED_CLOSED = _classification(_REFUSE, _DENIED, (27, "Error"), _HIGH, _FAILURE)
_CLOSED = _classification((2, "Close"), _ALLOWED, _ALLOWED, _INFO, _SUCCESS)
_FAILED = _classification((4, "Fail"), _ALLOWED, _ALLOWED, _INFO, _FAILURE)


class Mapper:
    """Holds what is the same in every record of one installation."""

    def __init__(self, policy: Policy, install_uid: str) -> None:
        fleet = policy.config.fleet
        hostname = platform.node().lower()
        place = {"hostname" if _HOSTNAME.fullmatch(hostname) else "name": hostname}
        self._device = {"type_id": 0, **place, "uid": install_uid}
        self._source = place
        self._user = {"name": _user_name()}
        self._policy = {"name": policy.name, "uid": policy.uid}
        self._metadata = _present(
            version=VERSION,
            profiles=["host", "security_control"],
            product={"name": "netguard", "vendor_name": policy.config.vendor_name, "version": __version__},
            tenant_uid=fleet.tenant_uid,
            labels=list(fleet.labels) or None,
            tags=[{"name": name, "value": value} for name, value in fleet.tags.items()] or None,
        )

    def decision(self, ruling: Ruling, caller: Caller, mode: Mode, is_alert: bool, details: Record) -> Record:
        """`details` go under `unmapped.netguard`."""
        outcome = ruling.outcome or Outcome.BLOCKED
        failed_closed = ruling.reason is Reason.ERROR and outcome is Outcome.BLOCKED
        record = self._record(_FAILED_CLOSED if failed_closed else _BY_OUTCOME[outcome], ruling, caller, mode, details)
        record["message"] = f"netguard {outcome} {ruling.subject.name}"
        record["is_alert"] = is_alert or failed_closed or outcome is Outcome.LOGGED
        if ruling.reason:
            record["status_code"] = ruling.reason
        return record

    def ending(self, ruling: Ruling, caller: Caller, mode: Mode, ending: Ending) -> Record:
        record = self._record(_FAILED if ending.failure else _CLOSED, ruling, caller, mode, {})
        record["message"] = f"netguard {'could not reach' if ending.failure else 'closed'} {ruling.subject.name}"
        record |= {"start_time": ending.started_ms, "end_time": record["time"]}
        record["duration"] = max(record["time"] - ending.started_ms, 0)
        if ending.failure:
            record["status_detail"] = ending.failure
        else:
            record["traffic"] = {"bytes_out": ending.bytes_out, "bytes_in": ending.bytes_in}
        return record

    def _record(self, classification: Record, ruling: Ruling, caller: Caller, mode: Mode, details: Record) -> Record:
        now = time.time_ns() // 1_000_000
        subject, destination = ruling.subject, ruling.destination
        session, call_id = _label(caller.session), _label(caller.call_id)
        endpoint = _endpoint(subject.name, destination, ruling.address)
        record = {
            "time": now,
            **classification,
            "metadata": {**self._metadata, "uid": _uuid7(now)},
            "actor": _present(app_name=_label(caller.agent), session=session and {"uid": session}, user=self._user),
            "device": self._device,
            "src_endpoint": self._source,
            "dst_endpoint": endpoint,
            "connection_info": {"direction_id": 2, "direction": "Outbound"},
            "policy": {**self._policy, "is_applied": ruling.outcome is Outcome.BLOCKED or mode is Mode.ENFORCE},
            "unmapped": {
                "netguard": _present(
                    v=FORMAT,
                    verdict=ruling.verdict,
                    mode=mode,
                    source=caller.source,
                    destination=subject.name,
                    tool=_label(caller.tool),
                    call_id=call_id,
                    channel=destination and destination.channel,
                    scheme=destination
                    and _label(destination.scheme if destination.scheme in hosts.DEFAULT_PORTS else None),
                    gap=subject.kind if isinstance(subject, Gap) else None,
                    **details,
                )
            },
        }
        if call_id:
            record["metadata"]["correlation_uid"] = f"{session}:{call_id}" if session else call_id
            if destination and destination.channel == "proxy":
                record["connection_info"] |= {"uid": call_id, "protocol_name": "tcp"}
        if ruling.rule:
            record["firewall_rule"] = {"uid": ruling.rule}
        if observables := [
            {"name": f"dst_endpoint.{key}", "type_id": type_id, "value": endpoint[key]}
            for key, type_id in (("hostname", 1), ("ip", 2))
            if key in endpoint
        ]:
            record["observables"] = observables
        return record


def _endpoint(name: str, destination: Destination | None, address: str | None) -> Record:
    if destination is None or name.startswith(REGISTRY_PREFIX):
        return {"name": name}
    key = "ip" if hosts.as_address(name) is not None else "hostname" if _HOSTNAME.fullmatch(name) else "name"
    return {**_present(ip=address, port=destination.port or None), key: name}


def _present(**values: object) -> Record:
    return {key: value for key, value in values.items() if value is not None}


def _label(text: str | None) -> str | None:
    """A name that the caller chose: bounded, and free of lone surrogates, which JSON cannot hold."""
    return text[:MAX_LABEL].encode(errors="replace").decode() if text else None


def _uuid7(milliseconds: int) -> str:
    digits = f"{milliseconds:012x}{os.urandom(9).hex()}"
    return f"{digits[:8]}-{digits[8:12]}-7{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"
