"""Apply a library rule to one call, and report where it connects."""

import re

from netguard.hosts import DEFAULT_PORTS
from netguard.model import REGISTRY_PREFIX, GapKind
from netguard.scan import endpoints, proxies
from netguard.scan.abstract import effects
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import (
    ABSENT,
    Call,
    Ref,
    Seq,
    Table,
    ThisHost,
    Unset,
    Value,
    is_hole,
    join,
    options,
    texts,
)
from netguard.scan.abstract.selection import may_hide_options, select
from netguard.scan.endpoints import UrlReader
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known, is_open, known_prefix

_READERS = {"browser": UrlReader.BROWSER, "rfc": UrlReader.RFC}
_SETTING = re.compile(r"(?:^|[;\s])(host|hostaddr|server|data source|address|port)\s*=\s*'?(?:tcp:)?([^;\s']+)", re.I)
_NOT_A_URL = re.compile(r"(?:data|blob|about|file|javascript|mailto):", re.I)
_QUOTED_SOURCE = re.compile(r"""(?:\bfrom|\battach|\bread_\w{1,20}\(\[?)\s{0,20}['"]([^'"\s]{1,2000})""", re.I)
HOST_WITH_PORT = re.compile(r"(?:[\w-]{1,63}\.){1,9}(?!(?:py|[jt]sx?|rs|go|c|md|txt):)[\w-]{1,63}:\d{2,5}")
_DIALECTS = {"pg": "postgres", "mysql2": "mysql"}
_HOST_IN_QUERY = re.compile(r"[?&]host(?:addr)?=([^&#%?=]+)")
_BUCKETS = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://", "hf://")
_VERBS = frozenset("GET POST PUT PATCH DELETE HEAD OPTIONS".split())  # some clients take one before the URL
_OFFLINE = re.compile(r"\.(?:AF_UNIX|(?:Mock|ASGI|WSGI)Transport\(\))$")
_HOST_KEYS = ("url", "uri", "server", "hostname", "host", "address")


def apply(machine: Machine, rule: Rule, callee: Ref, call: Call, state: Table) -> Value:
    """`state` is that of the client which the call returns."""
    if (result := effects.apply(machine, rule, call)) is not ABSENT:
        return result
    if _is_reported(callee) and "url" not in rule:  # a client that is itself called runs a query
        return DOWNLOADED
    if "offline" in state.entries:
        return Ref(f"{callee.path}()", callee.library, state)
    if (
        type(means := select(rule, "offline", call)) is Ref
        and _OFFLINE.search(means.path)
        and "mounts" not in call.named
    ):
        state.entries["offline"] = True
    touches = machine.touches
    for role in ("base", "holds"):
        if (value := select(rule, role, call, _is_url)) is not ABSENT:
            for holder in (state, callee.state) if "inPlace" in rule else (state,):
                machine.memory.store(holder, role, join(*[_held(one) for one in options(value)]))
    for proxy in options(select(rule, "proxy", call, lambda one: not isinstance(one, bool | Ref | Unset))):
        _dial_proxy(machine, proxy)
    _dial_side_arguments(machine, rule, call)
    if select(rule, "local", call, lambda one: one is not False) is ABSENT and not _names_a_path(machine, rule, call):
        _connect(machine, _with_chosen_port(rule, call), call, state)
    if machine.touches != touches:
        state.entries.update(received=DOWNLOADED, reported=f"{callee.path}()")
        if "()." in callee.path and "host" in rule:
            machine.memory.store(callee.state, "received", DOWNLOADED)
        for path in texts(select(rule, "output", call)):
            effects.write(machine, path, DOWNLOADED)
        if ("url" in rule or "source" in rule) and "client" not in rule:
            return DOWNLOADED
    return Ref(f"{callee.path}()", callee.library, state)


def _dial_side_arguments(machine: Machine, rule: Rule, call: Call) -> None:
    for source in _flattened(select(rule, "source", call)):
        _dial_source(machine, rule, source)
    for written in texts(select(rule, "mentions", call)):
        for quoted in _QUOTED_SOURCE.findall(written):
            _dial_source(machine, rule, quoted)
    for written in filter(HOST_WITH_PORT.fullmatch, texts(select(rule, "tunnel", call))):
        dial_host(machine, {}, written, ABSENT)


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
    port = select(rule, "port", call, lambda one: _is_port(one) or _is_socket_path(one))
    urls = select(rule, "url", call, lambda one: _is_url(one) or _has_own_text(machine, one))
    hosts = select(rule, "host", call, lambda one: _is_place(one) and not (isinstance(one, str) and one.isdigit()))
    if hosts is ABSENT and "host" in rule and "url" not in rule:
        hosts = state.entries.get("holds", ABSENT)
    if urls is ABSENT and hosts is ABSENT and "url" in rule:
        urls = state.entries.get("holds", "" if "base" in state.entries else ABSENT)
    if urls is ABSENT and hosts is ABSENT and not ("unlessConnected" in rule and "received" in state.entries):
        _connect_by_default(machine, rule, call, port)
    for url in _flattened(urls):
        for address in _addresses(machine.to_text(url) if type(url) is Table else url, state.entries.get("base")):
            dial_url(machine, rule, address, port)
    if hosts is not ABSENT and not (urls is not ABSENT and all(map(is_hole, options(hosts)))):
        dial_host(machine, rule, hosts, port)


def _connect_by_default(machine: Machine, rule: Rule, call: Call, port: Value) -> None:
    default = rule.get("default")
    for name in rule.get("env", "").split():
        if type(value := machine.variable(name)) is not Unset:
            return dial_host(machine, rule, value, port)
    if default == "unknown":
        gap(machine, GapKind.COMPUTED_DESTINATION, "it depends on the library's configuration")
    elif default and default.startswith(REGISTRY_PREFIX):
        machine.locate()
        machine.scan.registry(default.removeprefix(REGISTRY_PREFIX))
    elif ("url" in rule or "host" in rule) and may_hide_options(call):
        gap(machine, GapKind.COMPUTED_DESTINATION)
    elif default and not _is_socket_path(port) and call.get(0, default="") is not None:
        dial_host(machine, rule, default, port)
    return None


def _is_reported(value: Value) -> bool:
    """A client or a set of parameters, whose host was reported when it was made."""
    return type(value) is Ref and value.state.entries.get("reported") == value.path


def _is_socket_path(value: Value) -> bool:
    return isinstance(value, str) and "/" in value and "://" not in value


def _is_url(value: Value) -> bool:
    return isinstance(value, str | Ref | Seq) or (type(value) is Table and value.show is not None)


def _has_own_text(machine: Machine, value: Value) -> bool:
    return type(value) is Table and any(
        machine.own_member(value, name) is not ABSENT for name in ("toString", "__str__")
    )


def _is_place(value: Value) -> bool:
    return _is_url(value) or (type(value) is Table and any(key in value.entries for key in _HOST_KEYS))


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


def gap(machine: Machine, kind: GapKind, detail: str = "") -> None:
    machine.locate()
    if not machine.speculating:
        machine.scan.gap(kind, detail)


def dial_url(machine: Machine, rule: Rule, url: str, port: Value = ABSENT) -> None:
    machine.locate()
    machine.step()
    if not is_known(url[:1]):
        gap(machine, GapKind.COMPUTED_DESTINATION)
    elif not _NOT_A_URL.match(url):
        reader = _READERS.get(rule.get("reader", ""), UrlReader.EITHER)
        scheme = None if url.startswith(("/", ".")) or url.upper() in _VERBS else rule.get("scheme")
        for number in [one for one in texts(port) if not is_hole(one) or one not in url] or [""]:
            found = endpoints.read_url(url, scheme, endpoints.read_port(number), reader)
            effects.report(machine, found)
        if "proxyEnv" in rule and not machine.speculating:
            proxies.report(machine.scan, effects.environment(machine), url, scheme=scheme)


def _dial_source(machine: Machine, rule: Rule, source: Value) -> None:
    """A path or a URL. One that is not known is taken for a path, unless it came from the network."""
    for written in texts(source) if isinstance(source, str) or getattr(source, "kind", "") == "url" else ():
        if written.startswith(_BUCKETS):
            gap(machine, GapKind.COMPUTED_DESTINATION, "it depends on the library's configuration")
        elif endpoints.has_scheme(written):
            dial_url(machine, rule, written)


def _dial_proxy(machine: Machine, proxy: Value) -> None:
    if type(proxy) is Table and not proxy.show and proxy.entries.keys().isdisjoint(_HOST_KEYS):
        proxy = join(*[value for key, value in proxy.entries.items() if key not in ("no", "no_proxy")])
    dial_host(machine, {"scheme": "http"}, proxy, ABSENT)


def dial_host(machine: Machine, rule: Rule, place: Value, port: Value, depth: int = 3) -> None:
    """A host, a URL, a `(host, port)` pair, an object, a connection string, or a list of any of them."""
    for one in options(place):
        if type(one) is Seq and depth:
            if one.items[1:] == [None]:
                continue
            if len(one.items) in (2, 4) and _is_port(one.items[1]) and type(one.items[0]) is not Seq:
                dial_host(machine, rule, one.items[0], one.items[1], depth - 1)
            else:
                dial_host(machine, rule, join(*one.items), port, depth - 1)
        elif type(one) is Table and not one.show and depth:
            inner = next((one.entries[key] for key in _HOST_KEYS if key in one.entries), UNKNOWN)
            dial_host(machine, rule, inner, one.entries.get("port", port), depth - 1)
        elif not isinstance(one, int | float | ThisHost) and not _is_reported(one):
            for written in texts(one):
                _dial_text(machine, rule, written, port)


def _is_port(value: Value) -> bool:
    return all(type(one) in (int, Ref) or is_hole(one) or str(one).isdigit() for one in options(value))


def _dial_text(machine: Machine, rule: Rule, written: str, port: Value) -> None:
    machine.locate()
    machine.step()
    written = written.removeprefix("dns:///").removeprefix("ipv4:")  # gRPC's spellings
    if endpoints.has_scheme(written):
        if not written.startswith("http") and (named := _HOST_IN_QUERY.search(written)):
            dial_host(machine, rule, named[1], port)
        own_port = written.lower().startswith(("http", "ws")) or "srv" in written.partition(":")[0]
        known = endpoints.read_url(written, None, None, UrlReader.RFC)
        portless = not own_port and any(getattr(one, "port", 0) is None for one in known)
        dial_url(machine, rule, written, rule.get("defaultPort") if portless and port is ABSENT else port)
    elif "=" in written:
        settings = {key.lower(): value for key, value in _SETTING.findall(written)}
        port = settings.pop("port", port)
        for host in settings.values() or ([UNKNOWN] if is_open(written) else texts(rule.get("default"))):
            name, _, number = host.replace("=", "").partition("\\")[0].rpartition(",")
            dial_host(machine, rule, *((name, number) if number.isdigit() else (host.replace("=", ""), port)))
    elif written and not written.startswith(("/", ".", "\0", "unix:", ":memory:", "sqlite:", "file:", "<")):
        for number in texts(port) or [rule.get("defaultPort", "")]:
            scheme = rule.get("scheme")
            if not number and scheme and is_known(written):
                dial_url(machine, rule, f"[{written}]" if written.count(":") > 1 and "[" not in written else written)
            else:
                host = written.partition("/")[0]
                effects.report(machine, endpoints.read_host(host, endpoints.read_port(number), scheme))
