"""Operators on values that are not alternatives."""

import ast
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

from netguard.scan.abstract.conversions import plain, text, wrap
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Assumed, Bytes, Call, Class, Function, Ref, Seq, Table, Value, is_number
from netguard.scan.alternatives import ABSENT, OneOf, is_hole
from netguard.scan.budget import MAX_ALTERNATIVES, MAX_SOURCE
from netguard.scan.values import OPAQUE, UNKNOWN, is_known, is_open, known_prefix

# What real functions raise on odd arguments.
FAILURES = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, AssertionError)

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.RShift: operator.rshift,
}  # fmt: skip
_ORDER: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_LARGEST_NUMBER = 1 << 64


def computed(function: Callable[..., Any], call: Call) -> Value:
    """Run a real function if all its arguments are known."""

    def once(*values: Value) -> Value:
        try:
            known = [plain(value) for value in values]
            count = len(call.args)
            return wrap(function(*known[:count], **dict(zip(call.named, known[count:], strict=True))))
        except FAILURES:
            return derived(*values)

    return lift(once, *call.values())


def numeric(function: Callable[..., Any], call: Call) -> Value:
    return lift(lambda value: OPAQUE if is_hole(value) else value, computed(function, call))


def arithmetic(operation: type, left: Value, right: Value) -> Value:
    if isinstance(left, int | float) and isinstance(right, int | float):
        try:
            result = _ARITHMETIC[operation](left, right)
        except FAILURES:
            return OPAQUE
        return result if abs(result) < _LARGEST_NUMBER else OPAQUE
    return OPAQUE if is_number(left) or is_number(right) else derived(left, right)


def concatenate(parts: Sequence[Value]) -> Value:
    """Each part is text, or alternatives of it."""
    result: Value = ""
    run: list[str] = []
    for part in parts:
        if type(part) is OneOf:
            result, run = lift(lambda *pieces: "".join(pieces), result, "".join(run), part), []
        else:
            run.append(part)
    return lift(operator.add, result, "".join(run))


def join_text(separator: Value, sequence: Seq) -> Value:
    if sequence.firm is not None and len(sequence.items) > MAX_ALTERNATIVES:
        return derived(sequence)
    return concatenate([part for item in sequence.items for part in (separator, text(item))][1:])


def chain(*sequences: Seq) -> Seq:
    result = Seq([])
    for sequence in sequences:
        if sequence.firm is not None:
            result.loosen(len(result.items) + sequence.firm)
        result.items += sequence.items
    return result


def elements(value: Value) -> Seq:
    """What a loop over `value` yields. Of a mapping, its keys."""
    if type(value) is Seq:
        return value
    if type(value) is OneOf:
        return Seq([item for one in value.options for item in elements(one).items], 0)
    if isinstance(value, Class):
        return Seq([one for key, one in value.entries.items() if type(one) is not Function and str(key)[:1] != "_"])
    if isinstance(value, Table) and (value.items or not value.cls):
        return value.items() if value.items else over(value, lambda key, _: key)
    if isinstance(value, str) and is_known(value) and len(value) <= MAX_ALTERNATIVES:
        return Seq(list(encoded(value) if type(value) is Bytes else value))
    return Seq([] if value is None else [value if type(value) is Ref else derived(value)], 0)


def encoded(value: str) -> bytes:
    return value.encode(errors="surrogateescape")


def over(table: Value, pick: Callable[[Value, Value], Value]) -> Seq:
    """Something of each entry of a mapping."""
    if not isinstance(table, Table):
        return Seq([pick(derived(table), derived(table))], 0)
    return Seq([pick(*entry) for entry in list(table.entries.items())], 0 if UNKNOWN in table.entries else None)


def pair(first: Value, second: Value) -> Seq:
    return Seq([first, second])


def element(value: Value) -> Value:
    """Any one item."""
    found = join(*elements(value).items)
    return UNKNOWN if found is ABSENT else found


def as_key(value: Value) -> Value:
    if isinstance(value, str):
        return value if is_known(value) and type(value) is not Assumed else UNKNOWN
    return value if value is None or isinstance(value, int | float) else UNKNOWN


def entry(table: Table, key: Value) -> Value:
    """ABSENT if there is none."""
    key = as_key(key)
    if key == UNKNOWN:
        return join(*table.entries.values())
    return table.entries.get(key, table.entries.get(UNKNOWN, ABSENT))


def item(value: Value, index: Value) -> Value:
    """Of a sequence or a text. ABSENT if there is none."""
    if type(value) is Seq:
        if type(index) is not int:
            return element(value)
        if value.firm is None or 0 <= index < value.firm:
            return value.items[index] if -len(value.items) <= index < len(value.items) else ABSENT
        return join(*value.items[value.firm if index >= 0 else max(0, value.firm + index) :])
    if isinstance(value, str) and type(index) is int and (is_known(value) or 0 <= index < len(known_prefix(value))):
        return value[index] if -len(value) <= index < len(value) else ABSENT
    return derived(value)


def item_or_hole(value: Value, index: Value) -> Value:
    found = item(value, index)
    return derived(value) if found is ABSENT else found


def sliced(value: Value, start: Value = None, stop: Value = None, step: Value = None) -> Value:
    is_exact = all(bound is None or type(bound) is int for bound in (start, stop, step)) and step != 0
    is_forwards = is_exact and step is None and (start or 0) >= 0
    if type(value) is Seq:
        if is_exact and value.firm is None:
            return Seq(value.items[start:stop:step])
        return _slice_of_loose(value, start or 0, stop) if is_forwards else Seq(list(value.items), 0)
    if isinstance(value, str) and is_exact and is_known(value):
        return value[start:stop:step]
    if isinstance(value, str) and is_forwards:
        return _slice_of_partly_known(value, start or 0, stop)
    return derived(value)


def _slice_of_loose(sequence: Seq, start: int, stop: int | None) -> Seq:
    """Of `["curl", "-s", *more]`, `[1:]` still starts with "-s"."""
    firm = sequence.firm or 0
    if start > firm:
        return Seq(list(sequence.items), 0)
    if stop is not None and 0 <= stop <= firm:
        return Seq(sequence.items[start:stop])
    cut_from_end = -stop if stop is not None and stop < 0 else 0
    return Seq(sequence.items[start:], max(0, firm - start - cut_from_end))


def _slice_of_partly_known(value: str, start: int, stop: int | None) -> str:
    prefix = known_prefix(value)
    if start > len(prefix):
        return derived(value)
    if stop is None or 0 <= stop <= len(prefix):
        return value[start:stop]
    return prefix[start : stop if stop < 0 else None] + derived(value)


def split(whole: str, parts: list[str]) -> Seq:
    """A hole may hide more separators."""
    if not is_open(whole):
        return Seq(list(parts))
    first = next(position for position, part in enumerate([*parts, UNKNOWN]) if is_open(part))
    return Seq([*parts, derived(whole)], first)


def replace(whole: str, old: str, new: str, count: Value = -1) -> str:
    if is_hole(whole) or not is_known(old) or type(count) is not int or len(new) * whole.count(old) > MAX_SOURCE:
        return derived(whole, new)
    return whole.replace(old, new, count)


def size(value: Value) -> Value:
    if type(value) is Seq and value.firm is None and value.kind != "set":
        return len(value.items)
    return len(value) if isinstance(value, str) and is_known(value) else OPAQUE


def starts_with(value: str, prefix: Value) -> Value:
    if type(prefix) is Seq:
        found = [starts_with(value, one) for one in prefix.items]
        return True in found or (UNKNOWN if UNKNOWN in found else False)
    if not isinstance(prefix, str) or not is_known(prefix):
        return UNKNOWN
    known = known_prefix(value)
    return UNKNOWN if known != value and known != prefix and prefix.startswith(known) else known.startswith(prefix)


def contains(container: Value, value: Value) -> Value:
    if isinstance(container, str) and isinstance(value, str) and is_known(value):
        return value in container or (False if is_known(container) else UNKNOWN)
    if type(container) is Seq and isinstance(value, str) and value in ("http", "https", "http:", "https:"):
        return value in container.items or UNKNOWN
    return UNKNOWN


def position(items: Seq, call: Call, *, missing: Value) -> Value:
    """Of an option among a program's arguments, as in `argv[argv.indexOf("--host") + 1]`. Any other is not followed."""
    wanted = call.get(0)
    is_option = type(wanted) is str and wanted.startswith("-") and is_known(wanted)
    if not is_option or len(call.args) > 1 or items.firm is not None or len(items.items) > MAX_ALTERNATIVES:
        return OPAQUE
    if not all(isinstance(item, str) and is_known(item) for item in items.items):
        return OPAQUE
    return items.items.index(wanted) if wanted in items.items else missing


def compare(operation: type, left: Value, right: Value) -> Value:
    """True, False or UNKNOWN."""
    if operation in _ORDER:
        both = isinstance(left, int | float) and isinstance(right, int | float)
        return _ORDER[operation](left, right) if both else UNKNOWN
    found = contains(right, left) if operation in (ast.In, ast.NotIn) else _equal(left, right)
    return found if found == UNKNOWN or operation in (ast.In, ast.Eq, ast.Is) else not found


def compare_exactly(operation: type, left: Value, right: Value) -> Value:
    """As `compare`, but a list is taken to hold just what it was seen to get, as in `"--fix" in sys.argv`."""
    if operation not in (ast.In, ast.NotIn) or type(right) is not Seq or right.firm is not None:
        return compare(operation, left, right)
    found = [_equal(left, one) for one in right.items]
    if True not in found and UNKNOWN in found:
        return UNKNOWN
    return (True in found) == (operation is ast.In)


def _equal(left: Value, right: Value) -> Value:
    if left is None or right is None:
        other = right if left is None else left
        return UNKNOWN if is_hole(other) or type(other) is Ref else other is None
    if type(left) is type(right) and (isinstance(left, int) or (isinstance(left, str) and is_known(left + right))):
        return left == right
    return UNKNOWN


def join_paths(*parts: Value) -> Value:
    return lift(lambda *pieces: os.path.join("", *pieces), *map(text, parts))
