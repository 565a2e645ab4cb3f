"""Operators and casts. No operand here is a OneOf: the interpreter applies them to each option."""

import operator
from collections.abc import Callable

from netguard.scan.alternatives import is_hole
from netguard.scan.budget import MAX_ALTERNATIVES, Budget
from netguard.scan.languages.pwsh import strings, values
from netguard.scan.languages.pwsh.values import Table, Type, Value, derived, is_certain, items, number, text, truth
from netguard.scan.values import OPAQUE, is_known

_Binary = Callable[[Value, Value], Value]
_ARITHMETIC: dict[str, _Binary] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod,
    "-band": operator.and_, "-bor": operator.or_, "-bxor": operator.xor,
}  # fmt: skip
_ORDER: dict[str, _Binary] = {name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")}
_LARGEST = 2**63
_MAX_CHARACTERS = 125_000  # of a text that is taken apart
_INTEGERS = frozenset("int long byte int16 int32 int64 uint16 uint32 uint64 uint short ushort".split())
_TEXTUAL = frozenset("string uri ipaddress net.ipaddress version io.fileinfo io.directoryinfo".split())


def unary(name: str, value: Value) -> Value:
    if name in ("!", "-not"):
        return OPAQUE if (known := truth(value)) is None else not known
    if name == "-join":
        return values.lift(lambda *parts: values.joined_text("", parts), *items(value))
    if name.endswith("split"):
        return text(value).split()
    return _arithmetic(name, 0, value)


def binary(name: str, left: Value, right: Value, budget: Budget) -> Value:
    if name == "+":
        return _add(left, right, budget)
    if name == "*" and type(left) in (str, list):
        times = number(right)
        return left * times if type(times) is int and abs(times) * len(left) < 10_000 else derived(left)
    if name in _ARITHMETIC or name in ("-shl", "-shr"):
        return _arithmetic(name, left, right)
    if name in _OTHERS:
        return _OTHERS[name](left, right)
    return _textual(name, left, right, budget)


def _textual(name: str, left: Value, right: Value, budget: Budget) -> Value:
    """The operators that may start with `c` to heed case, or with `i` to ignore it, as in `-creplace` and `-ieq`."""
    exact = name[1] == "c" and name != "-contains"
    name = name[2:] if exact or (name[1] == "i" and name != "-in") else name[1:]
    if name in ("replace", "split"):
        results = [_rewritten(name, item, items(right), exact, budget) for item in items(left)]
        flat = [part for result in results for part in items(result)]
        return flat if type(left) is list or name == "split" else values.collapsed(flat)
    if name.removeprefix("not") in ("in", "contains"):
        collection, item = (right, left) if name in ("in", "notin") else (left, right)
        return _contains(collection, item, name.startswith("not"))
    if type(left) is list:
        return [item for item in left if _compare(name, item, right, exact, budget) is not False]
    return _compare(name, left, right, exact, budget)


def _add(left: Value, right: Value, budget: Budget) -> Value:
    if left is None:
        return right
    if type(left) is list or (is_hole(left) and type(right) is list):
        added = items(right)
        budget.charge_copying(4 * (len(left) + len(added)))
        return [*items(left), *added]
    if type(left) is Table and type(right) is Table:
        return Table(left.type, left.pairs() + right.pairs())
    if left == OPAQUE and type(right) is int:
        return left
    return text(left) + text(right) if type(left) in (str, Table) else _arithmetic("+", left, right)


def _arithmetic(name: str, left: Value, right: Value) -> Value:
    try:
        result = _ARITHMETIC[name](number(left), number(right))
    except (KeyError, TypeError, ArithmeticError):
        return OPAQUE
    if not abs(result) < _LARGEST:
        return OPAQUE
    return int(result) if result == int(result) else result


def _range(left: Value, right: Value) -> Value:
    if type(left) is str and type(right) is str and len(left + right) == 2 and (left + right).isalpha():
        return [code if code == OPAQUE else chr(code) for code in _range(ord(left), ord(right))]
    first, last = number(left), number(right)
    if type(first) is not int or type(last) is not int or abs(last - first) >= MAX_ALTERNATIVES:
        return [OPAQUE]
    return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _logical(decisive: bool) -> _Binary:
    def apply(left: Value, right: Value) -> Value:
        truths = (truth(left), truth(right))
        if decisive in truths:
            return decisive
        return OPAQUE if None in truths else not decisive

    return apply


def _rewritten(name: str, subject: Value, operands: list[Value], exact: bool, budget: Budget) -> Value:
    def apply(subject: Value, pattern: Value = "", second: Value = "", *_: Value) -> Value:
        written = text(subject)
        compiled = strings.regex(text(pattern), written, budget, not exact)
        if compiled is None or not values.is_scalar(second) or is_hole(subject):
            return derived(subject, second)
        if name == "replace":
            return strings.substitute(compiled, written, text(second))
        most = int(number(second) or 0)
        return compiled.split(written, max(most - 1, 0)) if is_known(written) else derived(subject)

    return values.lift(apply, subject, *operands)


def _contains(collection: Value, item: Value, negated: bool) -> Value:
    members = items(collection)
    if not is_certain(item) or not all(map(is_certain, members)):
        return OPAQUE
    return (text(item).lower() in [text(member).lower() for member in members]) != negated


def _compare(name: str, left: Value, right: Value, exact: bool, budget: Budget) -> Value:
    if not (is_certain(left) and is_certain(right)):
        return OPAQUE
    if name.endswith("like"):
        return OPAQUE if exact else strings.is_like(text(left), text(right)) == (name == "like")
    if name.endswith("match"):
        compiled = strings.regex(text(right), text(left), budget, not exact)
        return bool(compiled.search(text(left))) == (name == "match") if compiled else OPAQUE
    if left is None or right is None:
        return _ORDER[name](left, right) if name in ("eq", "ne") else OPAQUE
    if type(left) is str:
        return _ORDER[name](left, text(right)) if exact else _ORDER[name](left.lower(), text(right).lower())
    other = truth(right) if type(left) is bool else number(right)
    return OPAQUE if other is None else _ORDER[name](left, other)


def cast(name: str, value: Value) -> Value:
    if name == "void":
        return None
    if name == "char[]" and type(value) is str:
        return list(value) if is_known(value) and len(value) < _MAX_CHARACTERS else value
    if name == "array" or name.endswith(("[]", "list", "hashset", "queue", "stack")):
        element = name[:-2] if name.endswith("[]") else ""
        return value and [values.lift(cast, element, item) for item in items(value)]
    return _cast_scalar(name, value)


def _cast_scalar(name: str, value: Value) -> Value:
    if name in _INTEGERS:
        found = number(value)
        return round(found) if found is not None and abs(found) < _LARGEST else OPAQUE
    if name == "char":
        return chr(value) if type(value) is int and 0 <= value < 0xD800 else text(value)
    if name in ("bool", "boolean", "switch"):
        return OPAQUE if (known := truth(value)) is None else known
    if name in ("pscustomobject", "psobject") and type(value) is Table:
        return Table("pscustomobject", value.pairs())
    return text(value) if name in _TEXTUAL and value is not values.THIS_COMPUTER else value


_OTHERS: dict[str, _Binary] = {
    "..": _range,
    "-and": _logical(False),
    "-or": _logical(True),
    "-f": lambda left, right: values.lift(lambda *parts: strings.formatted(text(left), parts), *items(right)),
    "-join": lambda left, right: values.lift(lambda *parts: values.joined_text(text(right), parts), *items(left)),
    "-as": lambda left, right: cast(right.name, left) if type(right) is Type else derived(left),
    "??": lambda left, right: right if left is None else values.join([left, right]),
    **dict.fromkeys(("-xor", "-is", "-isnot"), lambda left, right: OPAQUE),
}
