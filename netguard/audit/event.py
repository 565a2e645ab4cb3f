"""What happened, as typed values, before it is put into OCSF's words. None of them holds a call's own text."""

from enum import StrEnum

from msgspec import Struct

from netguard.model import Access, Channel, GapKind, Mode, Origin, Outcome, Process, Reason, Rule, Verdict

OTHER_PROTOCOLS = ("udp", "unix")  # as the scheme of what a command under `netguard run` tried


class Alert(StrEnum):
    NOT_ENFORCED = "not-enforced"
    FIRST_SEEN = "first-seen"
    MANY_URLS = "many-urls"
    TAMPERING = "tampering"
    DENY_LIST = "deny-list"


class End(StrEnum):
    """What became of a connection that was let through."""

    CLOSED = "closed"
    UNREACHABLE = "could not reach"


class Job(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A job of a CI system."""

    system: str
    uid: str | None = None
    name: str | None = None
    repository: str | None = None


class Who(Struct, frozen=True):
    source: str
    tool: str
    agent: str | None
    program: str | None
    client: str | None
    client_address: str | None
    job: Job | None
    project: str | None
    remote: str | None


class NetworkEvent(Struct, frozen=True):
    """A ruling, or the end of its connection. Equal events recur, so what differs each time is in `Occurrence`."""

    stage: Outcome | End
    who: Who
    name: str
    origin: Origin
    verdict: Verdict
    mode: Mode
    reason: Reason | None
    rule: Rule | None
    remedy: str | None
    alerts: tuple[Alert, ...]
    precheck: bool
    address: str | None
    channel: Channel | None = None  # None where there is no destination
    port: int | None = None
    scheme: str | None = None
    method: str | None = None
    access: Access | None = None
    gap: GapKind | None = None
    aim: str | None = None
    error: str | None = None


class Ending(Struct, frozen=True):
    """How a connection that was let through ended."""

    started_ms: int
    bytes_out: int = 0
    bytes_in: int = 0
    failure: str | None = None  # netguard's own words, if it could not connect
    ended_ms: int | None = None  # if that was not just now
    connection: str = ""  # the id in its Open record, if that has one


class Occurrence(Struct, frozen=True):
    session: str | None
    process: Process | None
    call_id: str | None
    connection: str | None
    request: str | None = None
    text_digest: str | None = None
    url_digest: str | None = None
    ending: Ending | None = None
    to_new_host: bool = False


class ChangeKind(StrEnum):
    POLICY_LOADED = "policy-loaded"
    POLICY_CHANGED = "policy-changed"
    MODE_SWITCH = "mode-switch"
    TRUST = "trust"
    GRANT = "grant"
    REVOCATION = "revocation"
    APPROVAL = "approval"
    INSTALL = "install"
    UNINSTALL = "uninstall"
    CHECKPOINT = "checkpoint"
    RECORDS_EXPIRED = "records-expired"
    RECORDS_KEPT = "records-kept"


class Change(Struct, frozen=True, omit_defaults=True, rename={"kind": "event"}):
    """Something other than a decision that an auditor must be able to find."""

    kind: ChangeKind
    entries: tuple[str, ...] = ()  # patterns, such as `example.com:443`
    commands: tuple[str, ...] = ()  # outlines, such as `terraform plan`
    scope: str | None = None  # of an approval: once, session, project, always or deny; of an install: its tier
    until: int | None = None  # milliseconds since 1970
    session: str | None = None
    project: str | None = None
    agent: str | None = None  # of an install, the harness
    program: str | None = None
    file: str | None = None
    previous_mode: Mode | None = None
    previous_policy: str | None = None  # its uid
    retain_days: int | None = None  # of a policy that was loaded, for the others that share its spool
    last_record: int | None = None  # of those that expired, or that were kept past their time
