"""A change as an OCSF 1.8.0 event of the class that fits it."""

from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from netguard.audit import ocsf
from netguard.audit.event import Change, ChangeKind
from netguard.audit.identity import MAX_PATH, label
from netguard.audit.ocsf import Captioned, Sender
from netguard.model import Mode

_MOST_ENTRIES = 200  # in one event, which a shipper must take as one line


class _Class(NamedTuple):
    uid: int
    name: str
    category: str


_IDENTITY = "Identity & Access Management"
_EVENT_LOG = _Class(1008, "Event Log Activity", "System Activity")
_SESSION = _Class(3003, "Authorize Session", _IDENTITY)
_ENTITY = _Class(3004, "Entity Management", _IDENTITY)
_ACCESS = _Class(3005, "User Access Management", _IDENTITY)
_CONFIGURATION = _Class(5019, "Device Config State Change", "Discovery")
_LIFECYCLE = _Class(6002, "Application Lifecycle", "Application Activity")

_KINDS = {
    ChangeKind.POLICY_LOADED: (_ENTITY, Captioned(10, "Activate"), "loaded a policy"),
    ChangeKind.POLICY_CHANGED: (_ENTITY, Captioned(3, "Update"), "loaded a changed policy"),
    ChangeKind.MODE_SWITCH: (_CONFIGURATION, Captioned(1, "Log"), "switched to {mode} mode"),
    ChangeKind.TRUST: (_ENTITY, Captioned(8, "Enable"), "trusts a project's file"),
    ChangeKind.GRANT: (_ACCESS, Captioned(1, "Assign Privileges"), "granted access"),
    ChangeKind.REVOCATION: (_ACCESS, Captioned(2, "Revoke Privileges"), "took access away"),
    ChangeKind.APPROVAL: (_SESSION, Captioned(1, "Assign Privileges"), "got a person's answer"),
    ChangeKind.INSTALL: (_LIFECYCLE, Captioned(1, "Install"), "was installed"),
    ChangeKind.UNINSTALL: (_LIFECYCLE, Captioned(2, "Remove"), "was uninstalled"),
    ChangeKind.CHECKPOINT: (_EVENT_LOG, Captioned(99, "Checkpoint"), "signed its log"),
    ChangeKind.RECORDS_EXPIRED: (_EVENT_LOG, Captioned(2, "Delete"), "deleted records past `retainDays`"),
    ChangeKind.RECORDS_KEPT: (_EVENT_LOG, Captioned(99, "Keep"), "kept another policy's records past `retainDays`"),
}
_LEVELS = {Mode.ENFORCE: Captioned(1, "Secure"), Mode.AUDIT: Captioned(2, "At Risk")}


def lines(change: Change, sender: Sender) -> list[bytes]:
    """Not yet sealed. A change with very many entries takes several."""
    starts = range(0, max(len(change.entries), len(change.commands), 1), _MOST_ENTRIES)
    return [line(_part(change, slice(start, start + _MOST_ENTRIES)), sender) for start in starts]


def _part(change: Change, wanted: slice) -> Change:
    texts = {
        name: label(value, MAX_PATH) for name, value in msgspec.structs.asdict(change).items() if type(value) is str
    }
    entries, commands = (tuple(filter(None, map(label, names[wanted]))) for names in (change.entries, change.commands))
    return replace(change, **texts, entries=entries, commands=commands)


def line(change: Change, sender: Sender, **more: object) -> bytes:
    """`more` goes at the end of `unmapped.netguard`."""
    ocsf_class, activity, said = _KINDS[change.kind]
    moment = ocsf.now()
    weakens = change.kind is ChangeKind.UNINSTALL or change.previous_mode is Mode.ENFORCE
    severity = ocsf.HIGH if weakens else ocsf.INFORMATIONAL
    own = {"v": ocsf.FORMAT, **msgspec.to_builtins(change), "mode": sender.mode, "key_id": sender.key_id, **more}
    return msgspec.json.encode(
        {
            "time": moment,
            "class_uid": ocsf_class.uid,
            "class_name": ocsf_class.name,
            "category_uid": ocsf_class.uid // 1000,
            "category_name": ocsf_class.category,
            "type_uid": ocsf_class.uid * 100 + activity.id,
            "activity_id": activity.id,
            "activity_name": activity.caption,
            "severity_id": severity.id,
            "severity": severity.caption,
            "is_alert": weakens,
            "message": f"netguard {said.format(mode=sender.mode)}",
            "metadata": replace(sender.metadata, uid=ocsf.uuid7(moment)),
            "actor": {"user": sender.user},
            "device": sender.device,
            "policy": sender.policy,
            **_fields_of(ocsf_class, change, sender),
            "unmapped": {"netguard": own},
        }
    )


def _fields_of(ocsf_class: _Class, change: Change, sender: Sender) -> dict[str, Any]:
    if ocsf_class is _EVENT_LOG:
        return {"log_name": change.file}
    if ocsf_class is _LIFECYCLE:
        return {"app": sender.metadata.product}
    if ocsf_class is _ENTITY:
        return {"entity": {"type_id": 5, "type": "Policy", "name": change.file or sender.policy.name}}
    if ocsf_class is _CONFIGURATION:
        level, before = _LEVELS[sender.mode], _LEVELS[change.previous_mode or sender.mode]
        return {
            "security_level_id": level.id,
            "security_level": level.caption,
            "prev_security_level_id": before.id,
            "prev_security_level": before.caption,
        }
    status = Captioned(2, "Failure") if change.scope == "deny" else Captioned(1, "Success")
    return {
        "user": sender.user,
        "privileges": [*change.entries, *(f"command:{outline}" for outline in change.commands)],
        "status_id": status.id,
        "status": status.caption,
    }
