"""Calls into libraries that no table describes. A URL given to one counts, unless a name says that it is only text."""

import re

from netguard.scan import endpoints, mentions
from netguard.scan.abstract import callbacks, dialling
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Call, Ref, Seq, Table, Value
from netguard.scan.alternatives import options
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

# On a value of unknown origin, `get(url)` is as likely a look-up and `replace(url, ...)` an edit.
CONNECTING_METHODS = frozenset(
    "post put patch head request fetch goto navigate urlopen download connect ws_connect upload".split()
)
_LOCAL_WORDS = """is has parse(?!URL) define valid format normali[sz]e escape quote encode decode match assert
expect print log debug info warn error mock stringify hash replace split starts ends includes canonicali[sz]e
slugify saniti[sz]e redact strip compare contains unquote requote unescape prepare tokeni[sz]e truncate""".split()
_LOCAL_NAMES = (
    rf"(?:{'|'.join(_LOCAL_WORDS)})(?![a-z]{{5}})",  # not the start of a much longer word
    r"to(?:[A-Z]|_\w*(?:str|string|text|bytes)$)",
    r"url(?:un)?(?:parse|split|join|encode|defrag)",
    r"build_\w*(?:header|ur[li])",
    r"get_(?:auth|host|domain|port|path|name|id)\w*_from_",
    r"add_?(?i:node|edge)",
    r"fit(?:_|$)",
    r"(?:not|deep|strict|Deep|Strict)*[eE]quals?$",
    r".*(?:Error|Exception)$",
)
_LOCAL_VERBS = re.compile(f"_*(?:{'|'.join(_LOCAL_NAMES)})")
_DIALLING_NAME = re.compile(
    r"connect|^(?:dial|probe|ping)|(?:client|session|socket|transport|target)$|check_?port|port_?(?:status|open)", re.I
)
_FETCHING_NAME = re.compile(r"fetch|(?:down|up)load|crawl|scrape|send|(?:open|read|load|get|from)_?ur[li]", re.I)
_SCHEMA_FILE = re.compile(r"\.(?:json|ya?ml|xsd|wsdl|xml|rss|atom|ttl|proto)$")
_BARE_NAME = re.compile(r"[\w.-]+")
_URL_NAME = re.compile(r"(?:^|_|base|api|server)(?:ur[li]|endpoint|dsn|connection_?string)s?$", re.I)
_HOST_NAME = re.compile(r"(?:host|host_?name|server|address|broker|node|contact_?point)s?$", re.I)
_PROSE_NAME = re.compile(
    r"header|body|data|json|param|text|content|message|descr|title|refer|origin|redirect|callback|namespace|schema"
    r"|issuer|audience|scope|help|default|label|href|link|home|doc|prompt|caption|comment|summary|subject|placeholder|licen[sc]e"
    r"|avatar|icon|logo|photo|picture|thumbnail|website|html_?url|^[$@]id$",
    re.I,
)

_ARGUMENT_DEPTH = 2  # how far lists and mappings are looked into


def call(machine: Machine, callee: Ref, name: str, arguments: Call) -> Value:
    result = callee.result()
    if "received" in callee.state.entries:
        # What a client that has connected is given is data for its server.
        if name in CONNECTING_METHODS or name in ("get", "open"):
            _report_named(machine, name, arguments)
    elif not _is_local(name, arguments) and _report_named(machine, name, arguments):
        result = Ref(result.path, result.library, Table({"received": DOWNLOADED}))
    return let_act(machine, name, arguments, result)


def _is_local(name: str, arguments: Call) -> bool:
    """`parse("https://example.com/a")` takes a URL apart, but `parse("https://example.com/a.yaml")` loads one."""
    if name.startswith(("parse", "valid")):
        urls = [one for value in arguments.values() for one in options(value) if isinstance(one, str)]
        if any(_SCHEMA_FILE.search(url[-20:]) for url in urls):
            return False
    return bool(_LOCAL_VERBS.match(name))


def may_connect(name: str) -> bool:
    """Whether a function of this name is likely to reach a URL that it is given."""
    if _LOCAL_VERBS.match(name):
        return False
    return name in CONNECTING_METHODS or bool(_DIALLING_NAME.search(name) or _FETCHING_NAME.search(name))


def let_act(machine: Machine, name: str, arguments: Call, result: Value) -> Value:
    """It may fill the empty containers that it is given, and call the functions."""
    for value in arguments.values():
        if type(value) is Seq and not value.items:
            machine.memory.extend(value, Seq([UNKNOWN], 0))
        elif type(value) is Table and not value.entries:
            machine.memory.store(value, UNKNOWN, UNKNOWN)
    handed = callbacks.hand_over(machine, name, arguments, result)
    return result if handed is result else join(handed, result)


def _report_named(machine: Machine, name: str, arguments: Call) -> bool:
    has_bare_host = _bare_host(machine, name, arguments)
    return report_arguments(machine, arguments) or has_bare_host


def _bare_host(machine: Machine, name: str, arguments: Call) -> bool:
    """`Client(host, port)`, `connect((host, port))` and the like. True if a likely host name was given so."""
    if not _DIALLING_NAME.search(name):
        return False
    first = arguments.get(0)
    values = (first.items if type(first) is Seq else arguments.args)[:2]
    port = next((one for one in values if type(one) is int), arguments.named.get("port"))
    names = [one for value in values for one in options(value) if isinstance(one, str) and _BARE_NAME.fullmatch(one)]
    hosts = list(filter(mentions.is_likely_host, names))
    for host in hosts:
        dialling.dial_host(machine, {}, host, port)
    return bool(hosts)


def report_arguments(machine: Machine, arguments: Call) -> bool:
    """A URL counts, and so does a host in an argument named for one. True if there was either."""
    effects = machine.outside_effects
    port = arguments.named.get("port")
    for value in arguments.args:
        report_argument(machine, "", value, port, _ARGUMENT_DEPTH)
    for name, value in arguments.named.items():
        report_argument(machine, name, value, port, _ARGUMENT_DEPTH)
    return machine.outside_effects != effects


def report_argument(machine: Machine, name: str, value: Value, port: Value, depth: int) -> None:
    if _is_prose(name):
        return
    for one in options(value):
        machine.step()
        if isinstance(one, str):
            _report_text(machine, name, one, port)
        elif type(one) is Table and one.kind == "url" and one.show:
            report_argument(machine, name, one.show(), port, 0)
        elif type(one) is Table and depth and not one.cls:
            for key, inner in list(one.entries.items()):
                report_argument(machine, str(key), inner, one.entries.get("port"), depth - 1)
        elif type(one) is Seq and depth:
            for inner in one.items:
                report_argument(machine, name, inner, port, depth - 1)


def _is_prose(name: str) -> bool:
    """`callback_url` is only passed on, but `database_url` is dialled."""
    is_endpoint = _URL_NAME.search(name) and re.match("base|api|data", name, re.I)
    return bool(_PROSE_NAME.search(name)) and not is_endpoint


def _report_text(machine: Machine, name: str, written: str, port: Value) -> None:
    if (endpoints.has_scheme(written) and " " not in written) or (not is_known(written[:1]) and _URL_NAME.search(name)):
        dialling.dial_url(machine, {}, written)
    elif written.startswith("0.0.0.0"):  # where a server listens
        return
    elif not name and dialling.HOST_WITH_PORT.fullmatch(written):
        dialling.dial_host(machine, {}, written, None)
    elif _HOST_NAME.fullmatch(name) and "." in written.strip(".") and not re.search(r"[ /]", written):
        dialling.dial_host(machine, {}, written, port)
