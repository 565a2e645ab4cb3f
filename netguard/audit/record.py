"""The shape of a record. These types write each line, and give its JSON Schema.

The order of fields is part of the design. Those that differ from one record to the next stand together, near the start
and at the end, so that `counts.cuts` has few cuts to make.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from netguard.audit.event import Alert, Job
from netguard.model import Access, Channel, GapKind, Layer, Mode, Reason, Verdict

Digest = Annotated[str, Meta(pattern="^hmac-sha256:[0-9a-f]{32}$")]
Seal = Annotated[str, Meta(pattern="^[0-9a-f]{32}$")]
Milliseconds = Annotated[int, Meta(description="Milliseconds since 1970.")]


class _Object(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Chain(_Object, frozen=True):
    uid: str
    sequence: Annotated[int, Meta(ge=1)]
    oldest: Annotated[int, Meta(ge=1, description="The first record that retention had not deleted.")]
    prev: Seal
    fingerprint: Annotated[Seal, Meta(description="Keyed BLAKE2b of the line's bytes, up to the end of `prev`.")]


class Own(_Object, frozen=True, kw_only=True):
    v: Literal[1]
    verdict: Annotated[Verdict, Meta(description="The policy's, whatever the mode.")]
    mode: Mode
    source: Annotated[str, Meta(description="Which part decided: api, hook, cli, fetch, search, proxy or run.")]
    destination: Annotated[str, Meta(description="The one key to group by: a name, an address or a marker.")]
    any_port: Annotated[bool | None, Meta(description="The port is computed when the call runs.")] = None
    tool: str | None = None
    channel: Channel | None = None
    scheme: str | None = None
    method: str | None = None
    access: Access | None = None
    client: Annotated[str | None, Meta(description="Of a shared proxy, by its name in the policy.")] = None
    project: str | None = None
    remote: Annotated[str | None, Meta(description="The project's remote, without credentials.")] = None
    program: str | None = None
    command: Annotated[str | None, Meta(description="The command's outline, such as `git push`.")] = None
    started_by: Annotated[str | None, Meta(description="The outline of the command that led to this one.")] = None
    gap: GapKind | None = None
    aim: Annotated[str | None, Meta(description="What a tampering call would have changed.")] = None
    rule_layer: Layer | None = None
    rule_file: str | None = None
    rule_line: int | None = None
    remedy: Annotated[str | None, Meta(description="The command that lifts the objection.")] = None
    precheck: Annotated[bool | None, Meta(description="netguard records this call again; do not count it.")] = None
    alerts: tuple[Alert, ...] = ()
    policy_file: str | None = None
    key_id: str
    retain_days: int | None = None
    job: Job | None = None
    new_host: Annotated[bool | None, Meta(description="On a large upload: the host is under a day old here.")] = None
    call_id: str | None = None
    request: Annotated[str | None, Meta(description="One run of the hook, however often it was tried.")] = None
    text_digest: Annotated[Digest | None, Meta(description="Of the command or query.")] = None
    url_digest: Digest | None = None
    chain: Annotated[Chain | None, Meta(description="Added as the line is written.")] = None


class Unmapped(_Object, frozen=True):
    netguard: Own


class Uid(_Object, frozen=True):
    uid: str


class Tag(_Object, frozen=True):
    name: str
    value: str


class Product(_Object, frozen=True):
    name: str
    vendor_name: str
    version: str


class Metadata(_Object, frozen=True, kw_only=True):
    uid: str
    version: Literal["1.8.0"]
    correlation_uid: Annotated[str | None, Meta(description="The session and the tool call's id.")] = None
    profiles: tuple[str, ...]
    product: Product
    tenant_uid: str | None = None
    labels: tuple[str, ...] = ()
    tags: tuple[Tag, ...] = ()


class User(_Object, frozen=True):
    name: str
    uid: str | None = None


class File(_Object, frozen=True):
    name: str
    path: str
    type_id: int


class Process(_Object, frozen=True):
    pid: int
    name: str | None = None
    file: File | None = None
    lineage: Annotated[tuple[str, ...], Meta(description="The programs that led to it, the outermost first.")] = ()


class Actor(_Object, frozen=True, kw_only=True):
    process: Process | None = None
    session: Uid | None = None
    user: User
    app_name: str | None = None


class Endpoint(_Object, frozen=True):
    hostname: str | None = None
    name: Annotated[str | None, Meta(description="Where there is no valid host name.")] = None
    ip: str | None = None
    port: int | None = None


class Device(_Object, frozen=True, kw_only=True):
    type_id: int
    hostname: str | None = None
    name: str | None = None
    uid: str


class Connection(_Object, frozen=True):
    direction_id: int
    direction: str
    protocol_name: str | None = None
    uid: Annotated[str | None, Meta(description="Ties a proxy's Close or Fail record to its Open.")] = None


class PolicyUsed(_Object, frozen=True):
    name: str
    uid: str
    is_applied: bool


class Observable(_Object, frozen=True):
    name: str
    type_id: int
    value: str


class Traffic(_Object, frozen=True):
    bytes_out: int
    bytes_in: int


class Record(_Object, frozen=True, kw_only=True):
    """One line of netguard's log: an OCSF 1.8.0 Network Activity event."""

    time: Milliseconds
    traffic: Traffic | None = None
    metadata: Metadata
    class_uid: Literal[4001]
    class_name: str
    category_uid: Literal[4]
    category_name: str
    type_uid: int
    activity_name: str
    action_id: Literal[1, 2, 99]
    action: str
    disposition: str
    severity_id: int
    severity: str
    status_id: int
    status: str
    status_detail: str | None = None
    is_alert: bool | None = None
    message: str
    start_time: Milliseconds | None = None
    end_time: Milliseconds | None = None
    duration: int | None = None
    src_endpoint: Endpoint
    connection_info: Connection
    policy: PolicyUsed
    observables: tuple[Observable, ...] = ()
    actor: Actor
    activity_id: Annotated[Literal[1, 2, 4, 5, 99], Meta(description="Close (2) and Fail (4) are not decisions.")]
    disposition_id: Literal[1, 2, 14, 17, 27]
    status_code: Reason | None = None
    dst_endpoint: Endpoint
    firewall_rule: Uid | None = None
    device: Device
    unmapped: Unmapped
