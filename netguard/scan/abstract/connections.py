"""Apply a library rule to one call, and report where it connects."""

import contextlib
import re

from netguard.hosts import DEFAULT_PORTS
from netguard.model import NAMED_SETS, Access, GapKind
from netguard.scan import endpoints
from netguard.scan.abstract import dialling, direction, files
from netguard.scan.abstract.conversions import texts
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Call, Ref, Seq, Table, Unset, Value, by_name
from netguard.scan.abstract.selection import has_unknown_options, may_hide_options, select
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open, known_prefix

_QUOTED_SOURCE = re.compile(r"""(?:\bfrom|\battach|\bread_\w{1,20}\(\[?)\s{0,20}['"]([^'"\s]{1,2000})""", re.I)
_DIALECTS = {"pg": "postgres", "mysql2": "mysql"}
_BUCKETS: dict[str, Rule] = by_name(
    {
        "s3 s3a": {"env": "AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL", "default": "service:aws"},
        "gs gcs": {"env": "STORAGE_EMULATOR_HOST", "default": "service:gcp"},
        "az abfs abfss": {"default": "service:azure"},
        "hf": {"env": "HF_ENDPOINT", "default": "huggingface.co:443"},
    }
)
_OFFLINE = re.compile(r"\.(?:AF_UNIX|(?:Mock|ASGI|WSGI)Transport\(\))$")


def apply(machine: Machine, rule: Rule, callee: Ref, call: Call, state: Table) -> Value:
    """`state` is that of the client which the call returns."""
    client = Ref(f"{callee.path}()", callee.library, state)
    if dialling.is_reported(callee) and "url" not in rule:  # a client that is itself called runs a query
        return DOWNLOADED
    if "offline" in state.entries:
        return client
    _remember(machine, rule, callee, call, state)
    effects = machine.outside_effects
    for proxy in options(select(rule, "proxy", call, lambda one: not isinstance(one, bool | Ref | Unset))):
        _dial_proxy(machine, proxy)
    with machine.scan.directed(Access(rule["access"]) if "access" in rule else None):
        _dial_side_arguments(machine, rule, call)
        if not _is_local(machine, rule, call):
            _connect(machine, _with_chosen_port(rule, call), callee.path.rpartition(".")[2], call, state)
    if machine.outside_effects == effects:
        return client
    state.entries.update(received=DOWNLOADED, reported=client.path)
    if "()." in callee.path and "host" in rule:
        machine.memory.store(callee.state, "received", DOWNLOADED)
    for path in texts(select(rule, "output", call)):
        files.write(machine, path, DOWNLOADED)
    gives_a_response = ("url" in rule or "source" in rule) and "client" not in rule
    return DOWNLOADED if gives_a_response else client


def _remember(machine: Machine, rule: Rule, callee: Ref, call: Call, state: Table) -> None:
    """What a client or a request object keeps for later calls."""
    means = select(rule, "offline", call)
    if type(means) is Ref and _OFFLINE.search(means.path) and "mounts" not in call.named:
        state.entries["offline"] = True
    if "url" not in rule:
        direction.remember(rule, call, state)
    for role in ("base", "holds"):
        if (value := select(rule, role, call, _is_url)) is not ABSENT:
            value = join(*map(_held, options(value)))
            machine.memory.store(state, role, value)
            if "inPlace" in rule:
                machine.memory.store(callee.state, role, value)


def _dial_side_arguments(machine: Machine, rule: Rule, call: Call) -> None:
    for source in _flattened(select(rule, "source", call)):
        _dial_source(machine, rule, source)
    for written in texts(select(rule, "mentions", call)):
        for quoted in _QUOTED_SOURCE.findall(written):
            _dial_source(machine, rule, quoted)
    for written in filter(dialling.HOST_WITH_PORT.fullmatch, texts(select(rule, "tunnel", call))):
        dialling.dial_host(machine, {}, written, ABSENT)


def _with_chosen_port(rule: Rule, call: Call) -> Rule:
    for dialect in texts(select(rule, "dialect", call)):
        name = dialect.partition("+")[0]
        rule = {**rule, "defaultPort": str(DEFAULT_PORTS.get(_DIALECTS.get(name, name), ""))}
    if (secure := select(rule, "secure", call)) is not ABSENT:
        rule = {**rule, "defaultPort": rule.get("plainPort" if secure is False else "securePort", rule["defaultPort"])}
    return rule


def _is_local(machine: Machine, rule: Rule, call: Call) -> bool:
    if select(rule, "local", call, lambda one: one is not False) is not ABSENT:
        return True
    names = texts(select(rule, "unlessPath", call))
    return bool(names) and all(one[:1] in "./~" or machine.scan.workspace.exists(one, machine.cwd) for one in names)


def _connect(machine: Machine, rule: Rule, name: str, call: Call, state: Table) -> None:
    port = select(rule, "port", call, lambda one: dialling.is_port(one) or _is_socket_path(one))
    urls, hosts = _targets(machine, rule, call, state)
    is_connected = "unlessConnected" in rule and "received" in state.entries
    if urls is ABSENT and hosts is ABSENT and not is_connected:
        _connect_by_default(machine, rule, call, port)
    for url in _flattened(urls):
        request = direction.of_call(rule, name, call, state, url)
        for address in _addresses(machine.to_text(url) if type(url) is Table else url, state.entries.get("base")):
            with _directed(machine, request, address):
                dialling.dial_url(machine, rule, address, port)
    # In `http.get(url, options)`, options that are not known need not name a host.
    if hosts is not ABSENT and (urls is ABSENT or not all(map(is_hole, options(hosts)))):
        with _directed(machine, direction.of_call(rule, name, call, state, None), UNKNOWN):
            dialling.dial_host(machine, rule, hosts, port)


def _directed(machine: Machine, request: direction.Request, url: str) -> contextlib.AbstractContextManager[None]:
    return machine.scan.directed(*request.direction(url)) if request.method else contextlib.nullcontext()


def _targets(machine: Machine, rule: Rule, call: Call, state: Table) -> tuple[Value, Value]:
    """The URLs and the hosts that the call names, or else that its client holds."""
    urls = select(rule, "url", call, lambda one: _is_url(one) or _has_own_text(machine, one))
    hosts = select(rule, "host", call, lambda one: _is_place(one) and not (isinstance(one, str) and one.isdigit()))
    if urls is not ABSENT or hosts is not ABSENT:
        return urls, hosts
    if "url" in rule:
        return state.entries.get("holds", "" if "base" in state.entries else ABSENT), ABSENT
    return ABSENT, state.entries.get("holds", ABSENT) if "host" in rule else ABSENT


def _connect_by_default(machine: Machine, rule: Rule, call: Call, port: Value) -> None:
    for name in rule.get("env", "").split():
        if type(value := machine.variable(name)) is not Unset:
            dialling.dial_host(machine, rule, value, port)
            return
    default = rule.get("default", "")
    if default == "unknown" or (default.startswith(NAMED_SETS) and not _may_hide_endpoint(rule, call)):
        dialling.dial_default(machine, rule, port)
    elif ("url" in rule or "host" in rule) and may_hide_options(call):
        dialling.gap(machine, GapKind.COMPUTED_DESTINATION)
    elif default and not _is_socket_path(port) and call.get(0, default="") is not None:
        dialling.dial_default(machine, rule, port)


def _may_hide_endpoint(rule: Rule, call: Call) -> bool:
    """In `boto3.client("s3", **settings)`, the settings may name another server."""
    return "host" in rule and (call.rest is not ABSENT or has_unknown_options(call))


def _is_socket_path(value: Value) -> bool:
    return isinstance(value, str) and "/" in value and "://" not in value


def _is_url(value: Value) -> bool:
    return isinstance(value, str | Ref | Seq) or (type(value) is Table and value.show is not None)


def _has_own_text(machine: Machine, value: Value) -> bool:
    return type(value) is Table and any(
        machine.own_member(value, name) is not ABSENT for name in ("toString", "__str__")
    )


def _is_place(value: Value) -> bool:
    return _is_url(value) or (type(value) is Table and any(key in value.entries for key in dialling.HOST_KEYS))


def _flattened(value: Value) -> list[Value]:
    inner = [item for one in options(value) for item in (one.items if type(one) is Seq else [one])]
    return [one for item in inner for one in options(item) if one is not ABSENT and one is not None]


def _held(url: Value) -> Value:
    """A request object stands for its URL."""
    return url.state.entries.get("holds", url) if type(url) is Ref else url


def _addresses(url: Value, base: Value) -> list[str]:
    """A relative URL goes to the client's base."""
    found = []
    for written in texts(_held(url)):
        if base is None or endpoints.has_scheme(written):
            found.append(written)
            continue
        if is_open(written) and not known_prefix(written):  # it may be a whole URL
            found.append(written)
        found += [f"{start.rstrip('/')}/{written.lstrip('/')}" for start in texts(base)]
    return found


def _dial_source(machine: Machine, rule: Rule, source: Value) -> None:
    """A path or a URL. One that is not known is taken for a path, unless it came from the network."""
    if not isinstance(source, str) and getattr(source, "kind", "") != "url":
        return
    for written in texts(source):
        scheme = written.partition("://")[0] if "://" in written else ""
        if scheme in _BUCKETS:
            _connect_by_default(machine, _BUCKETS[scheme], Call(()), ABSENT)
        elif endpoints.has_scheme(written):
            dialling.dial_url(machine, rule, written)


def _dial_proxy(machine: Machine, proxy: Value) -> None:
    if type(proxy) is Table and not proxy.show and proxy.entries.keys().isdisjoint(dialling.HOST_KEYS):
        proxy = join(*[value for key, value in proxy.entries.items() if key not in ("no", "no_proxy")])
    dialling.dial_host(machine, {"scheme": "http"}, proxy, ABSENT)
