"""Writing logs for tests, and holding records to the official OCSF schema."""

import functools
import json
from unittest import mock

import jsonschema
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from netguard.audit import ocsf
from netguard.model import Caller, Destination

SPOOL = "decisions.ocsf.jsonl"
EVENTS = "events.ocsf.jsonl"
T0 = 1_780_000_000_000  # 2026-05-28 20:26:40 UTC
HOUR = 3_600_000


def visit(guard, *targets, at=None, **caller):
    """Decides and records each target: a host on port 443, or any subject."""
    caller = Caller(**{"tool": "bash", **caller})
    with mock.patch.object(ocsf, "now", ocsf.now if at is None else lambda: at):
        return [guard.decide([Destination(t, 443) if isinstance(t, str) else t], caller) for t in targets][-1]


def files(home):
    return [*sorted(home.glob(f"{SPOOL}.*")), *home.glob(SPOOL)]


def all_records(home):
    return [json.loads(line) for file in files(home) for line in file.read_bytes().splitlines()]


def events(home, *kinds):
    """The lines of the file of changes that are of these kinds, or all."""
    found = [json.loads(line) for line in (home / EVENTS).read_bytes().splitlines()]
    return [event for event in found if not kinds or own(event)["event"] in kinds]


def own(record):
    return record["unmapped"]["netguard"]


def dsh_line(host, disposition=1, *, rule=None, ip=None, uid="s:netguard:1", attribute=False, at=T0, **details):
    """A record shaped as dsh-netguard 0.3 writes them."""
    refused = disposition == 2
    verdict = "allowed" if disposition == 1 else "denied"
    own = {"dsh": {"v": 1, "kind": "guard", "verdict": verdict, "tool": "web_fetch", "session_id": "s", **details}}
    record = {
        "class_uid": 4001,
        "category_uid": 4,
        "activity_id": 5 if refused else 1,
        "time": at,
        "severity_id": 1,
        "type_uid": 400105 if refused else 400101,
        "action_id": 1 + refused,
        "disposition_id": disposition,
        "is_alert": False,
        "metadata": {
            "product": {"name": "dsh-netguard", "vendor_name": "v"},
            "version": "1.9.0",
            "profiles": ["security_control", "host"],
            "uid": uid,
        },
        "device": {"type_id": 0, "hostname": "laptop", "uid": "d1", "owner": {"name": "dev"}},
        "src_endpoint": {"hostname": "laptop"},
        "dst_endpoint": {"hostname": host, "port": 443, **({"ip": ip} if ip else {})},
        "observables": [{"name": "dst_endpoint.hostname", "type_id": 1, "value": host}],
        **({"firewall_rule": {"uid": rule}} if rule else {}),
        **(own if attribute else {"unmapped": own}),
    }
    return json.dumps(record) + "\n"


@functools.cache
def _official(version, class_uid):
    schema = get_ocsf_schema(version)
    name = next(name for name, described in schema["classes"].items() if described["uid"] == class_uid)
    document = OcsfJsonSchemaEmbedded(schema).get_class_schema(name, ["host", "security_control"])
    return jsonschema.Draft202012Validator(document), schema["classes"][name]["attributes"]


def ocsf_problems(record):
    """By the version that the record declares, with the rules that JSON Schema cannot express."""
    validator, attributes = _official(record["metadata"]["version"], record["class_uid"])
    problems = [error.message for error in validator.iter_errors(record)]
    if record["type_uid"] != record["class_uid"] * 100 + record["activity_id"]:
        problems.append("type_uid")
    for name, value in record.items():
        attribute = attributes.get(name, {})
        caption = record.get(attribute.get("sibling"))
        if caption and value != 99 and caption != attribute["enum"][str(value)]["caption"]:
            problems.append(f"caption of {name}")
    for observable in record.get("observables", ()):
        if record["dst_endpoint"].get(observable["name"].partition(".")[2]) != observable["value"]:
            problems.append("observable")
    return problems
