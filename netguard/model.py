"""The words that every layer shares. All values are immutable."""

import math
from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

REGISTRY_PREFIX = "registry:"
SERVICE_PREFIX = "service:"
NAMED_SETS = (REGISTRY_PREFIX, SERVICE_PREFIX)  # a name with one of these stands for a set of hosts
ANY_PORT = 0  # the port is computed, so it may be any; None means that the protocol has none

Span = tuple[int, int]  # character offsets into the text of a call


class Mode(StrEnum):
    AUDIT = "audit"
    ENFORCE = "enforce"


class Verdict(StrEnum):
    """What the policy says, whatever the mode."""

    ALLOWED = "allowed"
    DENIED = "denied"
    ASK = "ask"


class Outcome(StrEnum):
    """What happens to the call, once the mode is applied to a verdict."""

    ALLOWED = "allowed"
    LOGGED = "logged"  # the policy objects, and audit mode lets it through
    ASKED = "asked"
    BLOCKED = "blocked"


class Reason(StrEnum):
    ALLOWLIST = "blocked-by-allowlist"
    DENYLIST = "blocked-by-denylist"
    PRIVATE_ADDRESS = "blocked-by-private-address"
    SCHEME = "blocked-by-scheme"
    CREDENTIALS = "blocked-by-credentials"
    REDIRECT = "blocked-by-redirect"
    URL_LENGTH = "blocked-by-url-length"
    INVALID_URL = "blocked-by-invalid-url"
    INVALID_ARGUMENT = "blocked-by-invalid-argument"
    QUERY_LENGTH = "blocked-by-query-length"
    UNRESOLVED = "blocked-by-unresolved"
    TAMPERING = "blocked-by-tampering"
    ERROR = "blocked-by-error"


class Channel(StrEnum):
    """How a destination is reached, which settles the rules for loopback and for paths."""

    COMMAND = "command"  # a command or program
    FETCH = "fetch"  # a web fetch
    SEARCH = "search"  # named in a search query
    PROXY = "proxy"  # a connection through netguard's proxy


class GapKind(StrEnum):
    COMPUTED_DESTINATION = "computed-destination"
    COMPUTED_COMMAND = "computed-command"
    DOWNLOADED_CODE = "downloaded-code"
    PARSE_ERROR = "parse-error"
    UNKNOWN_LANGUAGE = "unknown-language"
    BUDGET = "budget"


class Access(StrEnum):
    """Which way data goes."""

    READ = "read"  # only what ordinary reading needs: a download, a clone, a query
    WRITE = "write"  # something is sent: a push, an upload, a post


class Layer(StrEnum):
    """Where an entry or a setting comes from, the highest first."""

    MANAGED = "managed"
    USER = "user"
    PROJECT = "project"
    GRANT = "grant"


class Origin(Struct, frozen=True):
    """What in a call gave rise to a finding. It reaches records and replies, so it holds no free text of the call."""

    program: str | None = None  # `git`
    outline: str | None = None  # `git push`: the program, and those of its words that a rule file knows
    file: str | None = None  # the script or settings file that it came from
    typed: str | None = None  # the outline of the command in the call that led here: `make test`, `deploy.sh`


class Destination(Struct, frozen=True, cache_hash=True):
    host: str  # canonical (see `hosts`), or `registry:NAME` or `service:NAME`
    port: int | None = None
    scheme: str | None = None
    path: str | None = None  # None when there is none or it is not known
    channel: Channel = Channel.COMMAND
    url: str | None = None  # may hold secrets: only its digest leaves the process
    span: Span | None = None
    origin: Origin = Origin()
    method: str | None = None  # of an HTTP request, in capitals; None where it is not known
    access: Access | None = None  # None where it is not known
    deferred: bool = False  # netguard's own fetch will dial it, and record that

    @property
    def name(self) -> str:
        return self.host

    @property
    def target(self) -> str:
        """`host:port`, or the host alone where no port is known."""
        bare = ":" not in self.host or self.host.startswith(NAMED_SETS)
        host = self.host if bare else f"[{self.host}]"
        return f"{host}:{self.port}" if self.port else host


class Gap(Struct, frozen=True):
    """Something that may reach the network, where the text does not say."""

    kind: GapKind
    detail: str = ""  # netguard's own words, never the call's: it reaches the reply
    span: Span | None = None
    origin: Origin = Origin()
    confined: bool = False  # it lies inside a plain `netguard run --`, which will decide its connections

    @property
    def name(self) -> str:
        return "(unresolved)"

    @property
    def target(self) -> str:
        return self.name


class Fault(Struct, frozen=True):
    """A ground for refusal that the lists play no part in: a malformed URL, tampering, a crash."""

    reason: Reason
    detail: str  # netguard's own words, never the call's: it reaches the reply
    destination: Destination | None = None
    span: Span | None = None
    origin: Origin = Origin()
    aim: str | None = None  # what a tampering call aimed at, in netguard's own words

    @classmethod
    def tampering(cls, aim: str) -> "Fault":
        return cls(Reason.TAMPERING, f"the call would change {aim}. Only the user may do that; ask them to.", aim=aim)

    @property
    def name(self) -> str:
        return self.destination.host if self.destination else f"({self.reason.removeprefix('blocked-by-')})"

    @property
    def target(self) -> str:
        return self.destination.target if self.destination else self.name


Subject = Destination | Gap | Fault


class Connection(Struct, frozen=True):
    """A destination that netguard itself dials, so that the addresses behind its name are decided too."""

    destination: Destination
    addresses: tuple[str, ...] = ()  # canonical; none before the name is looked up
    listed: bool = False  # an endpoint that the policy configures elsewhere, which needs no allow entry
    inspected: bool = False  # each request on it will be decided, so it is enough that some request may pass


class Lookup(Struct, frozen=True):
    """A name to resolve, before its port or request is known. It is allowed if some connection to it would be."""

    host: str


Question = Subject | Connection | Lookup


class Findings(Struct, frozen=True):
    """The result of a scan. No destination, gap or fault means that nothing in the text reaches the network."""

    destinations: tuple[Destination, ...] = ()
    gaps: tuple[Gap, ...] = ()
    faults: tuple[Fault, ...] = ()
    changes: tuple[str, ...] = ()  # paths or globs that the call writes; with a final slash, removes with all below
    text: str = ""  # what the spans point into
    unread: tuple[Gap, ...] = ()  # what was not followed in the project's own code, which no policy rules on
    folders: tuple[str, ...] = ()  # where the call's programs and code run, besides the call's own folder
    changed_by: tuple[tuple[str, Origin], ...] = ()  # those of the changes that a program makes, with that program
    settings_written: tuple[tuple[str, str], ...] = ()  # changed settings files whose new text is known, with it


class Process(Struct, frozen=True):
    """The process behind a connection under `netguard run`."""

    pid: int
    executable: str | None = None
    parents: tuple[str, ...] = ()  # the names of the programs that led to it, the outermost first


class Caller(Struct, frozen=True, cache_hash=True):
    """Who asks, as the record names them."""

    tool: str
    source: str = "api"  # api, hook, cli, fetch, search, proxy or run
    agent: str | None = None
    session: str | None = None
    call_id: str | None = None
    can_ask: bool = False  # the harness will put a question to a person
    confined: bool = False  # under `netguard run`, where a gap's connection will be decided
    precheck: bool = False  # netguard's own fetch or search will decide this call again, and count it
    request: str | None = None  # names one hook invocation, however often it is sent
    retry: bool = False  # an earlier attempt at this request may already have recorded it
    retry_from: float = math.inf  # a `time.monotonic()`; later, the hook may have given up and recorded it itself
    cwd: str | None = None  # the folder whose project and workspace files apply
    program: str | None = None  # for a connection; a finding names its own
    client: str | None = None  # of a shared proxy, by its name in the policy
    client_address: str | None = None
    process: Process | None = None
    connection: str | None = None  # ties a connection's Open record to its Close
    approved: bool | None = None  # what a person said to this one connection; None if nobody has answered


class ToolCall(Struct, frozen=True):
    caller: Caller
    arguments: Mapping[str, object]
    cwd: str
    env: Mapping[str, str]


class Rule(Struct, frozen=True):
    """What decided: an entry of a list, a setting, or something built in."""

    kind: str  # allow, deny, ask, unresolved, address or configured-endpoint
    entry: str = ""  # as written: a pattern, `command:OUTLINE`, a setting's value or a class of addresses
    layer: Layer | None = None  # None for what is built in, and for a default
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.kind}:{self.entry}" if self.entry else self.kind

    @property
    def place(self) -> str | None:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file


class Requests(Struct, frozen=True):
    """An entry's `methods` and `access`."""

    methods: tuple[str, ...]
    access: Access | None


class Ruling(Struct, frozen=True):
    """The policy's word on one subject."""

    subject: Subject
    verdict: Verdict
    reason: Reason | None = None
    rule: Rule | None = None
    advice: str = ""  # why, and what to do next
    firm: bool = False  # holds in audit mode too
    address: str | None = None  # what the name resolved to, where netguard resolved it
    outcome: Outcome | None = None  # set by the guard
    remedy: str | None = None  # the command with which the user can lift this objection, and little else
    by_request: bool = False  # on this connection some requests would get another verdict
    asked_about: Requests | None = None  # where the ask entry is about these requests alone

    @property
    def destination(self) -> Destination | None:
        subject = self.subject
        if isinstance(subject, Gap):
            return None
        return subject.destination if isinstance(subject, Fault) else subject

    @property
    def is_deferred(self) -> bool:
        return isinstance(self.subject, Destination) and self.subject.deferred

    @property
    def ground(self) -> str:
        """The rule or reason, short enough for a table's cell."""
        if self.reason and self.rule and self.rule.kind == "allow":
            return f"not covered by {self.rule}"
        return str(self.rule or self.reason or "")

    @property
    def explanation(self) -> str:
        rule = f", rule {self.rule}" if self.rule else ""
        what = self.subject.target if self.destination else "the call"
        return f"{what} ({self.reason or 'needs approval'}{rule}): {self.advice}"


_EXPLAINED = 5
_STOPPING = (Outcome.BLOCKED, Outcome.ASKED)


class Decision(Struct, frozen=True):
    rulings: tuple[Ruling, ...]
    mode: Mode
    warnings: tuple[str, ...] = ()  # for the person, on stderr
    project: str | None = None  # the top folder of the project in which it was asked
    notice: str | None = None  # the administrator's words, for each refusal

    @property
    def blocked(self) -> bool:
        """The call must not simply go ahead. True as well when it `needs_approval`."""
        for ruling in self.rulings:  # noqa: SIM110 (`any` takes three times as long, for each connection)
            if ruling.outcome in _STOPPING:
                return True
        return False

    @property
    def needs_approval(self) -> bool:
        """Nothing but a person's answer stands in the way."""
        return self.blocked and all(ruling.outcome is not Outcome.BLOCKED for ruling in self.rulings)

    @property
    def destinations(self) -> tuple[Destination, ...]:
        return tuple(found for ruling in self.rulings if (found := ruling.destination))

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return tuple(ruling.subject for ruling in self.rulings if isinstance(ruling.subject, Gap))

    @property
    def message(self) -> str:
        """The refusal or question, for a model to read. Empty when the call goes ahead."""
        standing = Outcome.ASKED if self.needs_approval else Outcome.BLOCKED
        verb = "asks about" if standing is Outcome.ASKED else "refused"
        lines = list(dict.fromkeys(f"netguard {verb} {r.explanation}" for r in self.rulings if r.outcome is standing))
        if len(lines) > _EXPLAINED:
            lines[_EXPLAINED:] = [f"... and {len(lines) - _EXPLAINED} more; `netguard report` lists them."]
        if lines and self.notice:
            lines.append(self.notice)
        return "\n".join(lines)
