"""Methods of JavaScript's strings and regular expressions."""

import re
from collections.abc import Callable

from netguard.scan import regexes
from netguard.scan.abstract import containers, operations
from netguard.scan.abstract.conversions import one_text, text, wrap
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Call, Seq, Table, Value, by_name
from netguard.scan.alternatives import is_hole
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.values import OPAQUE, UNKNOWN, is_known, is_open

Method = Callable[[Expressions, Value, Call], Value]

_FLAGS = {"i": re.I, "m": re.M, "s": re.S}
_REFERENCE = re.compile(r"\$([1-9&])")
_LONGEST_PADDING = 1000


def pattern(source: Value, flags: Value) -> Table:
    return Table({"source": source, "flags": one_text(flags or "")}, "pattern")


def _compiled(machine: Expressions, search: Value, subject: str) -> re.Pattern[str] | None:
    if is_hole(subject):
        return None
    if isinstance(search, str):
        return re.compile(re.escape(search)) if is_known(search) and len(search) < _LONGEST_PADDING else None
    if type(search) is not Table or search.kind != "pattern" or not isinstance(source := search.entries["source"], str):
        return None
    flags = sum(flag for letter, flag in _FLAGS.items() if letter in search.entries["flags"])
    return regexes.compiled(machine.scan.budget, source, subject, flags)


def _is_global(search: Value) -> bool:
    return type(search) is Table and "g" in one_text(search.entries.get("flags"))


def _replace(machine: Expressions, value: str, call: Call, *, every: bool = False) -> Value:
    def once(search: Value, new: Value) -> Value:
        found = _compiled(machine, search, value)
        count = 0 if every or _is_global(search) else 1
        if found is None or (count == 0 and len(found.findall(value)) > MAX_ALTERNATIVES):
            return derived(value, new if isinstance(new, str) else machine.call(new, Call((), {}, derived(value))))

        def fill(match: re.Match[str]) -> str:
            groups = [match[0], *match.groups("")]
            if not isinstance(new, str | int):
                return machine.scan.budget.text(one_text(machine.call(new, Call(groups))))
            expanded = _REFERENCE.sub(
                lambda ref: dict(enumerate(groups)).get(int(ref[1].replace("&", "0")), ""), str(new)
            )
            return machine.scan.budget.text(expanded)

        return found.sub(fill, value, count)

    return lift(once, call.get(0), call.get(1, default=""))


def _split(machine: Expressions, value: str, call: Call) -> Value:
    def once(separator: Value, limit: Value) -> Value:
        if separator == "":
            return operations.chain(operations.elements(value))
        found = _compiled(machine, separator, value)
        return (
            derived(value)
            if found is None
            else operations.sliced(operations.split(value, found.split(value)), 0, limit)
        )

    return lift(once, call.get(0), call.get(1))


def match(machine: Expressions, value: Value, search: Value, *, every: bool = False) -> Value:
    found = None if is_open(value) or isinstance(search, str) else _compiled(machine, search, value)
    if found is None or (every and found.groupindex):
        return derived(value)
    if every or _is_global(search):
        return wrap([[one[0], *one.groups()] if every else one[0] for one in found.finditer(value)])
    first = found.search(value)
    if first and found.groupindex:
        return wrap({**dict(enumerate([first[0], *first.groups()])), "groups": first.groupdict()})
    return first and wrap([first[0], *first.groups()])


def _exact(function: Callable[..., object], otherwise: str = UNKNOWN) -> Method:
    def method(_: Expressions, value: str, call: Call) -> Value:
        found = operations.computed(function, Call([value, *call.args]))
        return otherwise if found == UNKNOWN else found

    return method


def _hole_safe(function: Callable[[str], str]) -> Method:
    return lambda _, value, call: value if is_hole(value) else function(value)


def _padding(value: str, width: int, filler: str = " ") -> str:
    return (filler[:_LONGEST_PADDING] * min(width, _LONGEST_PADDING))[: max(0, width - len(value))]


def _to_string(_: Expressions, value: str, call: Call) -> Value:
    """Of a Buffer, the argument is an encoding."""
    return (
        (OPAQUE if call.get(0) == "hex" else derived(value)) if call.get(0) in ("hex", "base64", "base64url") else value
    )


def _pipe(machine: Expressions, value: Value, call: Call) -> Value:
    if type(target := call.get(0)) is Table:
        machine.method(target, "write", Call([text(value)]))
    return target if type(target) is Table else derived(value)


METHODS: dict[str, Method] = by_name(
    {
        "replace": _replace,
        "replaceAll": lambda m, value, call: _replace(m, value, call, every=True),
        "split": _split,
        "match": lambda m, value, call: lift(lambda search: match(m, value, search), call.get(0)),
        "matchAll": lambda m, value, call: lift(lambda search: match(m, value, search, every=True), call.get(0)),
        "slice substring subarray": lambda _, value, call: lift(operations.sliced, value, call.get(0), call.get(1)),
        "substr": _exact(lambda value, start, length=None: value[start:][:length]),
        "at charAt": lambda m, value, call: lift(operations.item_or_hole, value, call.get(0, default=0)),
        "charCodeAt codePointAt": _exact(lambda value, index=0: ord(value[index]), OPAQUE),
        "indexOf": _exact(str.find, OPAQUE),
        "lastIndexOf": _exact(str.rfind, OPAQUE),
        "endsWith": _exact(str.endswith),
        "startsWith": lambda _, value, call: lift(operations.starts_with, value, call.get(0)),
        "includes": lambda _, value, call: lift(operations.contains, value, call.get(0)),
        "concat": lambda m, value, call: operations.concatenate([value, *map(m.to_text, call.args)]),
        "repeat": _exact(lambda value, count: value * count if len(value) * count < _LONGEST_PADDING else UNKNOWN),
        "padStart": _exact(lambda value, *how: _padding(value, *how) + value),
        "padEnd": _exact(lambda value, *how: value + _padding(value, *how)),
        "trim": _hole_safe(str.strip),
        "trimStart trimLeft": _hole_safe(str.lstrip),
        "trimEnd trimRight": _hole_safe(str.rstrip),
        "toLowerCase toLocaleLowerCase": _hole_safe(str.lower),
        "toUpperCase toLocaleUpperCase": _hole_safe(str.upper),
        "valueOf normalize text quiet nothrow": lambda _, value, call: value,
        "toString": _to_string,
        "toFixed getTime toISOString digest": lambda *_: OPAQUE,
        "json": lambda _, value, call: containers.parse_json(value),
        "pipe pipeTo": _pipe,
    }
)

PATTERN_METHODS: dict[str, Method] = {
    "exec": lambda m, search, call: (
        derived(call.get(0)) if _is_global(search) else lift(lambda value: match(m, value, search), text(call.get(0)))
    ),
    "test": lambda m, search, call: lift(lambda value: _test(m, search, value), text(call.get(0))),
}


def _test(machine: Expressions, search: Table, value: str) -> Value:
    found = _compiled(machine, search, value)
    matched = bool(found and found.search(value))
    return matched if found and (matched or is_known(value)) else UNKNOWN


def characters(call: Call) -> Value:
    return operations.computed(lambda *codes: "".join(map(chr, codes)), call)


def raw(call: Call, quote: Callable[[Value], Value]) -> Value:
    """The text of a tagged template."""
    pieces = call.get(0)
    if type(pieces) is not Seq:
        return text(pieces)
    values = [*map(quote, call.args[1:]), ""]
    return operations.concatenate([one for pair in zip(map(text, pieces.items), values, strict=False) for one in pair])
