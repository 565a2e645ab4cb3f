"""The shape of a record, for its JSON Schema. Tests hold the mapper to it; nothing on a call's path loads it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from netguard.model import Channel, GapKind, Mode, Reason, Verdict

Digest = Annotated[str, Field(pattern="^hmac-sha256:[0-9a-f]{32}$")]
Seal = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Milliseconds = Annotated[int, Field(description="Milliseconds since 1970.")]


def _optional(description: str | None = None) -> Any:
    """May be absent, but is never null."""
    return Field(default_factory=lambda: None, description=description)


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Chain(_Object):
    uid: str
    sequence: int = Field(ge=1)
    oldest: int = Field(ge=1, description="The first record that retention had not deleted.")
    prev: Seal
    fingerprint: Seal = Field(description="Keyed BLAKE2b of the line's bytes, up to the end of the value of `prev`.")


class Own(_Object):
    v: Literal[1]
    verdict: Verdict = Field(description="The policy's, whatever the mode.")
    mode: Mode
    source: str = Field(description="Which part decided: api, hook, cli, fetch, search, proxy or run.")
    destination: str = Field(description="The one key to group by: a name, an address, `registry:NAME` or a marker.")
    any_port: Literal[True] = _optional("The port is computed when the call runs.")
    tool: str = _optional()
    call_id: str = _optional()
    request: str = _optional("One run of the hook, so that a second attempt adds no second record.")
    channel: Channel = _optional()
    scheme: str = _optional()
    gap: GapKind = _optional()
    precheck: Literal[True] = _optional("netguard's own fetch or search records this call again; do not count it.")
    alerts: list[Literal["not-enforced", "first-seen", "many-urls"]] = _optional()
    key_id: str
    text_digest: Digest = _optional("Of the command or query.")
    url_digest: Digest = _optional()
    chain: Chain


class Unmapped(_Object):
    netguard: Own


class Uid(_Object):
    uid: str


class Name(_Object):
    name: str


class Tag(Name):
    value: str


class Product(Name):
    vendor_name: str
    version: str


class Metadata(Uid):
    version: Literal["1.8.0"]
    profiles: list[str]
    product: Product
    correlation_uid: str = _optional("The session and the call's id.")
    tenant_uid: str = _optional()
    labels: list[str] = _optional()
    tags: list[Tag] = _optional()


class Actor(_Object):
    app_name: str = _optional()
    session: Uid = _optional()
    user: Name


class Host(_Object):
    hostname: str = _optional()
    name: str = _optional("Where there is no valid host name.")


class Device(Host, Uid):
    type_id: int


class Endpoint(Host):
    ip: str = _optional()
    port: int = _optional()


class Connection(_Object):
    direction_id: int
    direction: str
    protocol_name: str = _optional()
    uid: str = _optional("Ties a proxy's Close or Fail record to its Open.")


class PolicyUsed(Name, Uid):
    is_applied: bool


class Observable(Tag):
    type_id: int


class Traffic(_Object):
    bytes_out: int
    bytes_in: int


class Record(_Object):
    """One line of netguard's log: an OCSF 1.8.0 Network Activity event."""

    time: Milliseconds
    class_uid: Literal[4001]
    class_name: str
    category_uid: Literal[4]
    category_name: str
    type_uid: int
    activity_id: Literal[1, 2, 4, 5, 99] = Field(description="Close (2) and Fail (4) are not decisions.")
    activity_name: str
    action_id: Literal[1, 2, 99]
    action: str
    disposition_id: Literal[1, 2, 14, 17, 27]
    disposition: str
    severity_id: int
    severity: str
    status_id: int
    status: str
    status_code: Reason = _optional()
    status_detail: str = _optional()
    is_alert: bool = _optional()
    message: str
    metadata: Metadata
    actor: Actor
    device: Device
    src_endpoint: Host
    dst_endpoint: Endpoint
    connection_info: Connection
    policy: PolicyUsed
    firewall_rule: Uid = _optional()
    observables: list[Observable] = _optional()
    start_time: Milliseconds = _optional()
    end_time: Milliseconds = _optional()
    duration: int = _optional()
    traffic: Traffic = _optional()
    unmapped: Unmapped
