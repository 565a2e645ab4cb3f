"""PowerShell's values. Text may be partly known, and a string that is one hole stands for any value at all."""

import itertools
import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from netguard.scan.alternatives import ABSENT, OneOf, is_hole, options
from netguard.scan.budget import MAX_ALTERNATIVES, MAX_SOURCE, BudgetSpent
from netguard.scan.languages.pwsh.nodes import Script
from netguard.scan.values import DOWNLOADED, HOLES, OPAQUE, UNKNOWN, is_known

Value = Any  # None, bool, int, float, str, bytes, list, or one of the classes here, or a Script

MAX_OPTIONS = 64  # values of one variable; past that it is widened

_NUMBER = re.compile(r"\s*[-+]?[0-9]{1,18}(\.[0-9]{1,18})?\s*")


class Store(dict[str, Value]):
    """A scope, the environment, or an object's properties. The journal tells stores apart by their identity."""

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


class Table:
    """A hashtable, or an object with properties. Keys ignore case."""

    __slots__ = ("entries", "names", "type")

    def __init__(self, type_name: str = "hashtable", pairs: Iterable[tuple[str, Value]] = ()) -> None:
        self.type = type_name
        self.entries = Store()
        self.names: dict[str, str] = {}  # each key as it was written
        for name, value in pairs:
            self.entries[self.key(name)] = value

    def key(self, name: str) -> str:
        self.names.setdefault(key := name.lower(), name)
        return key

    def pairs(self) -> list[tuple[str, Value]]:
        return [(self.names.get(key, key), value) for key, value in self.entries.items()]


THIS_COMPUTER = Table("computer")  # its name is not known, but it is no destination


class Type(NamedTuple):
    name: str


class Flag(NamedTuple):
    """`-Name` or `-Name:value` among a command's arguments."""

    name: str
    value: Value = ABSENT


def join(values: Iterable[Value]) -> Value:
    distinct: dict[object, Value] = {}
    for value in values:
        for option in options(value):
            distinct[_identity(option)] = option
    found = list(distinct.values())
    if len(found) > 1 and all(type(option) is list for option in found):
        # A list that only grows is as good as its longest state; otherwise each `if` would double the options.
        longest = max(found, key=len)
        found = [one for one in found if one is longest or any(a is not b for a, b in zip(one, longest, strict=False))]
    if len(found) > MAX_OPTIONS:
        return widen(found)
    return OneOf(tuple(found)) if len(found) > 1 else collapsed(found)


def _identity(value: Value) -> object:
    if type(value) is str:
        return value
    return (value,) if is_scalar(value) else id(value)


def shuffled(found: list[Value]) -> list[Value]:
    """These items, or some of them, in an order that is not known."""
    return [join(found)] * len(found) if 1 < len(found) <= MAX_OPTIONS else found


def widen(values: Sequence[Value]) -> Value:
    """One value that covers all of these and any like them. A shared start, such as a URL's host, is kept."""
    values = [option for value in values for option in options(value) if option is not None]
    if all(type(value) in (int, float, bool) or value == OPAQUE for value in values):
        return OPAQUE
    if all(type(value) is str for value in values):
        return os.path.commonprefix(values).rstrip(HOLES) + derived(values)
    return derived(values)


def lift(function: Callable[..., Value], *values: Value) -> Value:
    """Apply `function` to every combination of options."""
    for value in values:
        if type(value) is OneOf:
            return join([function(*chosen) for chosen in combinations(values)])
    return function(*values)


def combinations(values: Sequence[Value]) -> Iterable[Sequence[Value]]:
    choices = [options(value) for value in values]
    while math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        widest = max(range(len(choices)), key=lambda position: len(choices[position]))
        choices[widest] = (widen(choices[widest]),)
    return itertools.product(*choices)


def derived(*sources: Value, depth: int = 3) -> str:
    """The result of a computation that is not followed. What came from the network stays marked."""
    for source in sources:
        if type(source) is str and DOWNLOADED in source:
            return DOWNLOADED
        if (
            depth
            and (inner := _contents(source))
            and derived(*itertools.islice(inner, 30), depth=depth - 1) == DOWNLOADED
        ):
            return DOWNLOADED
    return UNKNOWN


def _contents(value: Value) -> Iterable[Value]:
    if type(value) is Table:
        return value.entries.values()
    if type(value) is OneOf:
        return value.options
    return value if type(value) in (list, tuple, Flag) else ()


def is_scalar(value: Value) -> bool:
    return value is None or type(value) in (str, int, float, bool)


def is_certain(value: Value) -> bool:
    """A scalar with no part unknown."""
    return is_known(value) if type(value) is str else is_scalar(value)


def items(value: Value) -> list[Value]:
    """What a pipeline or a loop takes from it."""
    if type(value) in (list, bytes):
        return list(value)
    if type(value) is OneOf and any(type(option) is list for option in value.options):
        return [item for option in value.options for item in items(option)]
    return [] if value is None else [value]


def collapsed(output: list[Value]) -> Value:
    """As a pipeline's output is assigned: nothing is None, and one item is itself."""
    if len(output) > 1:
        return output
    return output[0] if output else None


def text(value: Value) -> str:
    kind = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if value is None:
        return ""
    if kind is list:
        return joined_text(" ", value)
    if kind is OneOf:
        return str(widen([text(option) for option in value.options]))
    if kind is Script:
        return str(value.source[value.span[0] : value.span[1]])
    if kind is Table and value.type in ("text.stringbuilder", "matchinfo"):
        return text(value.entries.get("text", value.entries.get("line")))
    if kind is Table and value.type == "uribuilder":
        return _built_uri(value.entries)
    if kind is Table and value.type == "connectionstringbuilder":
        return ";".join(f"{name}={text(setting)}" for name, setting in value.pairs())
    if kind is float and value.is_integer():
        return str(int(value))
    return str(value) if kind in (int, float, bool) else derived(value)


def _built_uri(parts: dict[str, Value]) -> str:
    scheme, host, port, path = (text(parts.get(name)) for name in ("scheme", "host", "port", "path"))
    return f"{scheme}://{host}{'' if port in ('', '-1') else ':' + port}/{path.lstrip('/')}"


def joined_text(separator: str, values: Sequence[Value]) -> str:
    parts = [derived(value) if type(value) is list else text(value) for value in values]
    if sum(map(len, parts)) + len(separator) * len(parts) > MAX_SOURCE:
        raise BudgetSpent(f"a value longer than {MAX_SOURCE:,} characters")
    return separator.join(parts)


def texts(value: Value) -> list[str]:
    """The text of every item of every option."""
    if type(value) is str:
        return [value]
    return [text(option) for item in items(value) for option in options(item) if option is not None]


def lines(output: Value) -> str:
    """As a file or a program receives it."""
    return joined_text("\n", [*texts(output), ""])


def from_lines(content: str) -> list[Value]:
    return list(content.removesuffix("\n").split("\n")) if content else []


def number(value: Value) -> int | float | None:
    if type(value) is str:
        found = _NUMBER.fullmatch(value)
        if not found:
            return None
        return float(value) if found[1] else int(value)
    if value is None or type(value) is bool:
        return 1 if value else 0
    return value if type(value) in (int, float) and abs(value) < 2**64 else None


def truth(value: Value) -> bool | None:
    """None if it is not known."""
    if type(value) is OneOf:
        found = {truth(option) for option in value.options}
        return found.pop() if len(found) == 1 else None
    if type(value) is list:
        if any(map(is_hole, value)):
            return None
        return truth(value[0]) if len(value) == 1 else bool(value)
    if type(value) is str and value and not value.strip(HOLES):
        return None
    return bool(value)
