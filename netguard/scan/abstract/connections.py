"""Apply a library rule to one call, and report where it connects."""

import re

from netguard.hosts import DEFAULT_PORTS
from netguard.model import NAMED_SETS, GapKind
from netguard.scan import endpoints
from netguard.scan.abstract import dialling, files
from netguard.scan.abstract.conversions import texts
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Call, Ref, Seq, Table, Unset, Value
from netguard.scan.abstract.selection import may_hide_options, select
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.values import DOWNLOADED, is_open, known_prefix

_QUOTED_SOURCE = re.compile(r"""(?:\bfrom|\battach|\bread_\w{1,20}\(\[?)\s{0,20}['"]([^'"\s]{1,2000})""", re.I)
_DIALECTS = {"pg": "postgres", "mysql2": "mysql"}
_BUCKETS = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://", "hf://")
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
    _dial_side_arguments(machine, rule, call)
    if select(rule, "local", call, lambda one: one is not False) is ABSENT and not _names_a_path(machine, rule, call):
        _connect(machine, _with_chosen_port(rule, call), call, state)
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
    for role in ("base", "holds"):
        if (value := select(rule, role, call, _is_url)) is not ABSENT:
            value = join(*map(_held, options(value)))
            machine.memory.store(state, role, value)
            if "inPlace" in rule:
                machine.memory.store(callee.state, role, value)


def _dial_side_arguments(machine: Machine, rule: Rule, call: Call) -> None:
    for proxy in options(select(rule, "proxy", call, lambda one: not isinstance(one, bool | Ref | Unset))):
        _dial_proxy(machine, proxy)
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


def _names_a_path(machine: Machine, rule: Rule, call: Call) -> bool:
    names = texts(select(rule, "unlessPath", call))
    return bool(names) and all(one[:1] in "./~" or machine.scan.workspace.exists(one, machine.cwd) for one in names)


def _connect(machine: Machine, rule: Rule, call: Call, state: Table) -> None:
    port = select(rule, "port", call, lambda one: dialling.is_port(one) or _is_socket_path(one))
    urls, hosts = _targets(machine, rule, call, state)
    if urls is ABSENT and hosts is ABSENT and not ("unlessConnected" in rule and "received" in state.entries):
        _connect_by_default(machine, rule, call, port)
    for url in _flattened(urls):
        for address in _addresses(machine.to_text(url) if type(url) is Table else url, state.entries.get("base")):
            dialling.dial_url(machine, rule, address, port)
    # In `http.get(url, options)`, options that are not known need not name a host.
    if hosts is not ABSENT and (urls is ABSENT or not all(map(is_hole, options(hosts)))):
        dialling.dial_host(machine, rule, hosts, port)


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
    if default == "unknown" or default.startswith(NAMED_SETS):
        dialling.dial_default(machine, rule, port)
    elif ("url" in rule or "host" in rule) and may_hide_options(call):
        dialling.gap(machine, GapKind.COMPUTED_DESTINATION)
    elif default and not _is_socket_path(port) and call.get(0, default="") is not None:
        dialling.dial_default(machine, rule, port)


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
        if written.startswith(_BUCKETS):
            dialling.gap(machine, GapKind.COMPUTED_DESTINATION, "it depends on the library's configuration")
        elif endpoints.has_scheme(written):
            dialling.dial_url(machine, rule, written)


def _dial_proxy(machine: Machine, proxy: Value) -> None:
    if type(proxy) is Table and not proxy.show and proxy.entries.keys().isdisjoint(dialling.HOST_KEYS):
        proxy = join(*[value for key, value in proxy.entries.items() if key not in ("no", "no_proxy")])
    dialling.dial_host(machine, {"scheme": "http"}, proxy, ABSENT)
