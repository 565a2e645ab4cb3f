"""Reporting a value as a destination, whichever of the usual shapes it has."""

import re
from collections.abc import Iterable

from netguard.model import NAMED_SETS, Destination, GapKind, Subject
from netguard.scan import endpoints, proxies
from netguard.scan.abstract import processes
from netguard.scan.abstract.conversions import texts
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Ref, Seq, Table, ThisHost, Value
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.endpoints import UrlReader
from netguard.scan.toolkit import connection_strings, vendors
from netguard.scan.values import UNKNOWN, is_known

_READERS = {"browser": UrlReader.BROWSER, "rfc": UrlReader.RFC}
_NOT_A_URL = re.compile(r"(?:data|blob|about|file|javascript|mailto):", re.I)
_NOT_A_HOST = ("/", ".", "\0", "unix:", ":memory:", "sqlite:", "file:", "<")
_HOST_IN_QUERY = re.compile(r"[?&]host(?:addr)?=([^&#%?=]+)")
HOST_WITH_PORT = re.compile(r"(?:[\w-]{1,63}\.){1,9}(?!(?:py|[jt]sx?|rs|go|c|md|txt):)[\w-]{1,63}:\d{2,5}")
HOST_KEYS = ("url", "uri", "server", "hostname", "host", "address")
VERBS = frozenset("GET POST PUT PATCH DELETE HEAD OPTIONS".split())


def report(machine: Machine, subjects: Iterable[Subject]) -> None:
    machine.scan.report(one for one in subjects if isinstance(one, Destination) or not machine.speculating)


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
        is_no_host = url.startswith(("/", ".")) or url.upper() in VERBS  # some clients take a verb before the URL
        scheme = None if is_no_host else rule.get("scheme")
        for number in [one for one in texts(port) if not is_hole(one) or one not in url] or [""]:
            found = endpoints.read_url(url, scheme, endpoints.read_port(number), reader)
            report(machine, found)
        if "proxyEnv" in rule and not machine.speculating:
            proxies.report(machine.scan, processes.environment(machine), url, scheme=scheme)


def dial_host(machine: Machine, rule: Rule, place: Value, port: Value, depth: int = 3) -> None:
    """A host, a URL, a `(host, port)` pair, an object, a connection string, or a list of any of them."""
    for one in options(place):
        if type(one) is Seq and depth:
            _dial_list(machine, rule, one.items, port, depth - 1)
        elif type(one) is Table and not one.show and depth:
            inner = next((one.entries[key] for key in HOST_KEYS if key in one.entries), UNKNOWN)
            dial_host(machine, rule, inner, one.entries.get("port", port), depth - 1)
        elif not isinstance(one, int | float | ThisHost) and not is_reported(one):
            for written in texts(one):
                _dial_text(machine, rule, written, port)


def is_port(value: Value) -> bool:
    return all(type(one) in (int, Ref) or is_hole(one) or str(one).isdigit() for one in options(value))


def is_reported(value: Value) -> bool:
    """A client or a set of parameters, whose host was reported when it was made."""
    return type(value) is Ref and value.state.entries.get("reported") == value.path


def _dial_list(machine: Machine, rule: Rule, items: list[Value], port: Value, depth: int) -> None:
    if items[1:] == [None]:  # with no port, a pair names a Unix socket
        return
    is_address = len(items) in (2, 4) and is_port(items[1]) and type(items[0]) is not Seq  # IPv6 adds two numbers
    if is_address:
        dial_host(machine, rule, items[0], items[1], depth)
    else:
        dial_host(machine, rule, join(*items), port, depth)


def _dial_text(machine: Machine, rule: Rule, written: str, port: Value) -> None:
    machine.locate()
    machine.step()
    written = written.removeprefix("dns:///").removeprefix("ipv4:")  # gRPC's spellings
    if endpoints.has_scheme(written):
        _dial_server_url(machine, rule, written, port)
    elif "=" in written:
        _dial_connection_string(machine, rule, written, port)
    elif written and not written.startswith(_NOT_A_HOST):
        _dial_name(machine, rule, written, port)


def _dial_server_url(machine: Machine, rule: Rule, url: str, port: Value) -> None:
    if not url.startswith("http") and (named := _HOST_IN_QUERY.search(url)):
        dial_host(machine, rule, named[1], port)
    sets_its_port = url.lower().startswith(("http", "ws")) or "srv" in url.partition(":")[0]
    if port is ABSENT and not sets_its_port:
        found = endpoints.read_url(url, None, None, UrlReader.RFC)
        if any(isinstance(one, Destination) and one.port is None for one in found):
            port = rule.get("defaultPort")
    dial_url(machine, rule, url, port)


def _dial_connection_string(machine: Machine, rule: Rule, written: str, port: Value) -> None:
    machine.scan.budget.charge_parsing(len(written))
    for number in texts(port) or [rule.get("defaultPort", "")]:
        report(machine, connection_strings.read(written, number, rule.get("scheme")))
    if "default" in rule and not connection_strings.servers(written):
        dial_default(machine, rule, port)


def _dial_name(machine: Machine, rule: Rule, name: str, port: Value) -> None:
    scheme = rule.get("scheme")
    for number in texts(port) or [rule.get("defaultPort", "")]:
        if not number and scheme and is_known(name):
            is_bare_ipv6 = name.count(":") > 1 and "[" not in name
            dial_url(machine, rule, f"[{name}]" if is_bare_ipv6 else name)
        else:
            report(machine, endpoints.read_host(name.partition("/")[0], endpoints.read_port(number), scheme))


def dial_default(machine: Machine, rule: Rule, port: Value) -> None:
    """Where the library connects when it is told nothing."""
    default = rule["default"]
    if default == "unknown":
        gap(machine, GapKind.COMPUTED_DESTINATION, "it depends on the library's configuration")
    elif default == "service:aws":  # its libraries read the same profiles as its command
        machine.locate()
        vendors.reach_all(machine.scan, machine.invocation, vendors.aws(machine.scan, machine.invocation))
    elif default.startswith(NAMED_SETS):
        machine.locate()
        report(machine, [Destination(default)])
    else:
        dial_host(machine, rule, default, port)
