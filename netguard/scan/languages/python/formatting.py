"""f-strings, `%`, `str.format` and `string.Template`."""

import re
import string

from netguard.scan.abstract import operations
from netguard.scan.abstract.conversions import text
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Call, Seq, Value, is_number
from netguard.scan.alternatives import ABSENT, is_hole
from netguard.scan.values import OPAQUE, is_known

_PERCENT = re.compile(r"%(?:\(([^)]{0,100})\))?([-+ #0-9.]{0,20})([a-zA-Z%])")
_DOLLAR = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_ACCESS = re.compile(r"\.(\w+)|\[([^\[\]]*)\]")
_WIDE = re.compile(r"\d{3}")


def field(machine: Expressions, value: Value, conversion: str | None, spec: Value) -> Value:
    if not spec and not conversion:
        return machine.to_text(value)

    def once(one: Value, how: str) -> Value:
        if conversion in ("r", "a") and isinstance(one, str):
            return f"'{one}'" if "'" not in one else f'"{one}"'
        if is_hole(one) and how[-1:] in tuple("dfxXeg"):
            return OPAQUE
        if not isinstance(one, str | int | float) or not is_known(f"{one}{how}") or _WIDE.search(how):
            return OPAQUE if is_number(one) else machine.to_text(one)
        try:
            return format(one, how)
        except operations.FAILURES:
            return derived(one)

    return lift(once, value, text(spec))


def percent(machine: Expressions, template: str, values: Value) -> Value:
    listed = values if type(values) is Seq else None
    parts: list[Value] = []
    done = position = 0
    for found in _PERCENT.finditer(template):
        parts.append(template[done : found.start()])
        done = found.end()
        if found[3] == "%":
            parts.append("%")
            continue
        value = machine.subscript(values, found[1] or position) if found[1] or listed else values
        position += 1
        spec = found[2] + found[3].replace("i", "d") if found[3] in "difxX" else ""
        parts.append(field(machine, value, "r" if found[3] == "r" else None, spec))
    return operations.concatenate([*parts, template[done:]])


def braces(machine: Expressions, template: str, call: Call) -> Value:
    parts: list[Value] = []
    position = 0
    try:
        pieces = list(string.Formatter().parse(template))
    except ValueError:
        return derived(template, *call.values())
    for literal, path, spec, conversion in pieces:
        parts.append(literal)
        if path is not None:
            name = re.split(r"[.\[]", path, maxsplit=1)[0]
            number = int(name) if name.isascii() and name.isdigit() and len(name) < 5 else len(call.args)
            value = call.get(number if name else position, name, ABSENT)
            if not name:
                position += 1
            parts.append(
                field(
                    machine, _follow(machine, derived(call.rest) if value is ABSENT else value, path), conversion, spec
                )
            )
    return operations.concatenate(parts)


def _follow(machine: Expressions, value: Value, path: str) -> Value:
    for attribute, key in _ACCESS.findall(path):
        index = int(key) if key.isascii() and key.isdigit() and len(key) < 5 else key
        value = machine.member(value, attribute) if attribute else lift(machine.subscript, value, index)
    return value


def dollars(machine: Expressions, template: str, values: Value) -> Value:
    pieces = _DOLLAR.split(template)
    parts = [pieces[0]]
    for plain, braced, literal in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        parts += [machine.to_text(machine.subscript(values, plain or braced)), literal]
    return operations.concatenate(parts)
