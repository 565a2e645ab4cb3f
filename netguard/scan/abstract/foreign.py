"""Calls to code out of sight: libraries with or without a table, and values that are not known."""

import functools
import re
import sys

from netguard.model import GapKind
from netguard.scan import endpoints, mentions
from netguard.scan.abstract import connections, effects, libraries, operations
from netguard.scan.abstract.libraries import Library, Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import (
    ABSENT,
    Bound,
    Call,
    Class,
    Function,
    Native,
    Ref,
    Seq,
    Table,
    Value,
    blur,
    fingerprint,
    join,
    options,
)
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, is_known

_LONGEST_PATH = 200
_INERT = Library({})
# On a value of unknown origin, `get(url)` is as likely a look-up and `replace(url, ...)` an edit.
_CONNECTING_METHODS = frozenset(
    "post put patch head request fetch goto navigate urlopen download connect ws_connect upload".split()
)
_LOCAL_VERBS = re.compile(
    r"(?:is|has|parse(?!URL)|define|valid|format|normali[sz]e|escape|quote|encode|decode|match|assert|expect|print|log|debug|info"
    r"|warn|error|mock|stringify|hash|replace|split|starts|ends|includes|canonicali[sz]e|slugify|saniti[sz]e|redact|strip"
    r"|compare|contains|unquote|unescape|tokeni[sz]e|truncate)(?![a-z]{5})|to[A-Z]|.*(?:Error|Exception)$"
)
_DIALLING_NAME = re.compile(
    r"connect|^(?:dial|probe|ping)|(?:client|session|socket|transport|target)$|check_?port|port_?(?:status|open)", re.I
)
_BARE_NAME = re.compile(r"[\w.-]+")
_URL_NAME = re.compile(r"(?:^|_|base|api|server)(?:ur[li]|endpoint|dsn|connection_?string)s?$", re.I)
_HOST_NAME = re.compile(r"(?:host|host_?name|server|address|broker|node|contact_?point)s?$", re.I)
_PROSE_NAME = re.compile(
    r"header|body|data|json|param|text|content|message|descr|title|refer|origin|redirect|callback|namespace|schema"
    r"|issuer|audience|scope|help|default|label|href|link|home|doc|prompt|caption|comment|summary|subject|placeholder|licen[sc]e",
    re.I,
)
_MAPPERS = re.compile(r"(?:\w*_|[ip])?(?:star)?map(?:_async|_unordered)?|apply_?map|for_?each|each", re.I)


def reference(machine: Machine, name: str, library: str | None = None) -> Ref:
    """The same state serves every import of one library."""
    library = library or name
    state = machine.modules.get(f"<{library}>")
    if state is None:
        state = machine.modules[f"<{library}>"] = Table({})
    return Ref(name, library, state)


def member(machine: Machine, ref: Ref, name: str) -> Value:
    path = f"{ref.path if len(ref.path) < _LONGEST_PATH else ref.library}.{name}"
    if libraries.is_described(machine.language, path):
        return reference(machine, path)
    if name in ("port", "server_port") and "()" in ref.path and path not in ref.state.entries:
        return OPAQUE
    found = Ref(path, ref.library, ref.state)
    return join(found, ref.state.entries[path]) if _is_patched(ref, path) else ref.state.entries.get(path, found)


def _is_patched(ref: Ref, path: str) -> bool:
    """A replacement often calls the original, and may be undone."""
    return type(ref.state.entries.get(path)) in (Function, Bound, Native)


def set_member(machine: Machine, holder: Value, name: str, value: Value) -> None:
    if type(holder) is Ref:
        library = _library(machine, holder)
        if library and (rule := _rule(library, f"{holder.path}.{name}", "=")):
            connections.apply(machine, rule, holder, Call([value]), holder.state)
        elif library is None:
            _named_argument(machine, name, value, None, 0)
        else:
            machine.memory.store(holder.state, f"{holder.path}.{name}", value)
    if type(value) is Function:
        machine.escaped.add(value.node)
        if name.startswith("on"):
            _hand_over(machine, name, Call([value]), blur(holder))


def call(machine: Machine, callee: Value, method: str | None, arguments: Call) -> Value:
    if type(callee) is not Ref:
        if method in _CONNECTING_METHODS or method is None:
            _unknown_library(machine, Call(arguments.args[:2]))
        return _hand_over(machine, method or "", arguments, blur(callee, *arguments.values()))
    if native := machine.natives.get(callee.path):
        return machine.charged(native(machine, arguments))
    name = callee.path.rpartition(".")[2]
    if callee.library == "sh":  # each of its names is a program
        return effects.run(machine, [*callee.path.replace("()", "").split(".")[1:], *arguments.args])
    if callee.library == "tools":
        return effects.call_tool(machine, name, arguments)
    library = _library(machine, callee)
    if library is None:
        return _call_undescribed(machine, callee, name, arguments)
    if name == "setopt" and type(option := arguments.get(0)) is Ref:  # libcurl's first argument names the call
        callee = callee._replace(path=f"{callee.path}.{option.path.rpartition('.')[2]}")
    if rule := _rule(library, callee.path):
        result = connections.apply(machine, rule, callee, arguments, Table(dict(callee.state.entries)))
        _hand_over(machine, "", Call([one for one in arguments.values() if _is_callable(machine, one)]), result)
        return result
    if library.calls and not is_known(name):
        return _call_any(machine, library, callee, arguments)
    result = blur(callee, *arguments.values())
    handed = _hand_over(machine, name, arguments, result)
    if library.calls and rule is None and name in _CONNECTING_METHODS and "received" not in callee.state.entries:
        _unknown_library(machine, Call(arguments.args[:1]))
    is_object = (library.calls and name not in ("json", "text", "read")) or callee.library == "mock"
    return callee._replace(path=f"{callee.path}()") if is_object and handed is result else handed


def _library(machine: Machine, ref: Ref) -> Library | None:
    found = libraries.find(machine.language, ref.library)
    if found is None and machine.language == "python" and ref.library.partition(".")[0] in sys.stdlib_module_names:
        return _INERT
    return found


def _rule(library: Library, path: str, suffix: str = "") -> Rule | None:
    """By `owner.name`, `name` or `owner.*`. Calling the module itself, or the result of a call, is named `call`."""
    if not library.calls:
        return None
    rest, _, name = path.rpartition(".")
    if not rest or name.endswith(")"):
        rest, name = path, "call"
    owner = rest.rpartition(".")[2].rstrip("()")
    for key in (f"{owner}.{name}", name, f"{owner}.*"):
        if key + suffix in library.calls:
            return library.calls[key + suffix]
    return None


def _call_any(machine: Machine, library: Library, callee: Ref, arguments: Call) -> Value:
    """`getattr(requests, method)(url)` is a request; any other computed name may be anything."""
    if "url" in library.calls.get("get", ()):
        return connections.apply(machine, library.calls["get"], callee, arguments, callee.state)
    if not _unknown_library(machine, arguments):
        connections.gap(machine, GapKind.COMPUTED_COMMAND)
    return UNKNOWN


def _call_undescribed(machine: Machine, callee: Ref, name: str, arguments: Call) -> Value:
    result = callee._replace(path=f"{callee.path}()")
    connected = "received" in callee.state.entries
    # What a client that has connected is given is data for its server.
    counts = name in _CONNECTING_METHODS or name in ("get", "open") if connected else not _LOCAL_VERBS.match(name)
    reaches = counts and (_bare_host(machine, name, arguments) | _unknown_library(machine, arguments))
    if reaches and not connected:
        result = result._replace(state=Table({"received": DOWNLOADED}))
    for value in arguments.values():  # an empty container is handed over to be filled
        if type(value) is Seq and not value.items:
            machine.memory.extend(value, Seq([UNKNOWN], 0))
        elif type(value) is Table and not value.entries:
            machine.memory.store(value, UNKNOWN, UNKNOWN)
    handed = _hand_over(machine, name, arguments, result)
    return result if handed is result else join(handed, result)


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
        connections.dial_host(machine, {}, host, port)
    return bool(hosts)


def _unknown_library(machine: Machine, arguments: Call) -> bool:
    """A URL counts, and so does a host in an argument named for one. True if there was either."""
    touches = machine.touches
    for name, value in [*[("", value) for value in arguments.args], *arguments.named.items()]:
        _named_argument(machine, name, value, arguments.named.get("port"), 2)
    return machine.touches != touches


def _named_argument(machine: Machine, name: str, value: Value, port: Value, depth: int) -> None:
    names_url = _URL_NAME.search(name)
    if _PROSE_NAME.search(name) and not (names_url and re.match("base|api|data", name, re.I)):
        return
    for one in options(value):
        machine.step()
        if type(one) is Table and one.kind == "url" and one.show:
            _named_argument(machine, name, one.show(), port, 0)
        elif type(one) is Table and depth and not one.cls:
            for key, inner in list(one.entries.items()):
                _named_argument(machine, str(key), inner, one.entries.get("port"), depth - 1)
        elif type(one) is Seq and depth:
            for inner in one.items:
                _named_argument(machine, name, inner, port, depth - 1)
        elif not isinstance(one, str):
            continue
        elif (endpoints.has_scheme(one) and " " not in one) or (names_url and not is_known(one[:1])):
            connections.dial_url(machine, {}, one)
        elif not name and connections.HOST_WITH_PORT.fullmatch(one) and not one.startswith("0.0.0.0"):
            connections.dial_host(machine, {}, one, None)
        elif _HOST_NAME.fullmatch(name) and "." in one.strip(".") and one != "0.0.0.0" and not re.search(r"[ /]", one):
            connections.dial_host(machine, {}, one, port)


def is_modelled(machine: Machine, ref: Ref) -> bool:
    library = _library(machine, ref)
    return ref.path in machine.natives or bool(library and not ref.path.endswith(")") and _rule(library, ref.path))


def _is_callable(machine: Machine, value: Value) -> bool:
    if type(value) is Ref:
        return not value.path.startswith("builtins.") and is_modelled(machine, value)
    return any(type(one) in (Function, Bound, Native) for one in options(value))


def _hand_over(machine: Machine, name: str, arguments: Call, result: Value) -> Value:
    """Functions among the arguments may be called. Gives what they return where that is the call's own result."""
    for position, value in enumerate(arguments.values()):
        if isinstance(value, Class):
            machine.escaped.update(one.node for one in value.entries.values() if type(one) is Function)
        elif type(value) is Table and value.kind == "dict":
            for inner in [one for one in value.entries.values() if type(one) is Function]:
                _call_back(machine, inner, Call((), {}, result))
        elif _is_callable(machine, value):
            found = _call_with_neighbours(machine, name, value, position, arguments)
            if found is not ABSENT:
                result = found
            else:
                _call_back(machine, value, Call([result], {}, blur(result)))
    return result


def _call_with_neighbours(machine: Machine, name: str, function: Value, position: int, arguments: Call) -> Value:
    """As pools, threads and timers do: `map(f, items)`, `submit(f, a)`, `Thread(target=f, args=(a,))`."""
    after, named = arguments.args[position + 1 :], arguments.named
    before = [one for one in arguments.args[:position] if type(one) is Seq]
    if (
        "args" in named
        or "kwargs" in named
        or (name in ("Timer", "apply", "apply_async", "start_new_thread") and after)
    ):
        keywords = named.get("kwargs")
        entries = keywords.entries if type(keywords) is Table else {}
        packed = machine.elements(named.get("args", after[0] if after else None))
        return machine.call(function, Call(packed.items, dict(entries), ABSENT if packed.firm is None else UNKNOWN))
    if (_MAPPERS.fullmatch(name) and after) or before:
        columns = [machine.elements(one) for one in before or after]

        def visit(item: Value, index: Value) -> Value:
            others = [operations.item(column, index) for column in columns[1:]]
            values = machine.elements(item).items if "star" in name else [item, *others]
            return machine.call(function, Call([UNKNOWN if one is ABSENT else one for one in values], {}, UNKNOWN))

        return machine.each(columns[0], visit)
    if machine.language == "python" and (after or name in ("submit", "to_thread")):
        return machine.call(function, Call(after, named))
    return ABSENT


def _call_back(machine: Machine, function: Value, arguments: Call) -> None:
    """Now, and again at the end of the program, since it may run at any time."""
    run = functools.partial(machine.call, function, arguments)
    machine.memory.maybe(run)
    if not machine.speculating:
        machine.later[fingerprint(function)] = run
