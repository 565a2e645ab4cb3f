"""Abstract values. Text is partly known (see `values`), and a lone hole stands for a value of any type.

Numbers, booleans and None are themselves; bytes and paths are text.
"""

import ast
import itertools
import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.values import DOWNLOADED, HOLES, OPAQUE, UNKNOWN, is_known, known_prefix

Value = Any
T = TypeVar("T")
ABSENT: Any = object()
next_serial = itertools.count().__next__  # tells whether an object is older than the branch that changes it

_MAX_NUMBERS = 8
_MAX_OBJECTS = 32


class Unset(str):
    """An environment variable that is not set here: unknown, but a default beside it is what counts."""

    __slots__ = ()


class Assumed(str):
    """The default of a variable that is not set here. As a key or a condition, it may be anything."""

    __slots__ = ()


class Bytes(str):
    """Text to everything but a loop."""

    __slots__ = ()


class Serialised(str):
    """JSON that is not worked out, but can be read back."""

    value: Value


class ThisHost(str):
    """The machine's own name: unknown, but looking it up reaches nothing."""

    __slots__ = ()


class Alt:
    """One of several values."""

    __slots__ = ("options",)

    def __init__(self, options: Sequence[Value]) -> None:
        self.options = options


class Seq:
    """A list, tuple, set, queue or generator. The items from `firm` on may each be missing, repeated or moved."""

    __slots__ = ("firm", "items", "kind", "serial", "taken")

    def __init__(self, items: list[Value], firm: int | None = None, kind: str = "list") -> None:
        self.items = items
        self.firm = firm
        self.kind = kind
        self.serial = next_serial()
        self.taken: Value = ABSENT  # the item that was last removed

    def loosen(self, start: int) -> None:
        self.firm = start if self.firm is None else min(start, self.firm)


class Table:
    """A mapping or an object. What is stored under keys that are not known is kept under the key UNKNOWN."""

    __slots__ = ("cls", "entries", "items", "kind", "serial", "show")

    def __init__(self, entries: dict[Any, Value], kind: str = "dict", cls: "Class | None" = None) -> None:
        self.entries = entries
        self.kind = kind
        self.cls = cls
        self.items: Callable[[], Seq] | None = None  # what a loop over it yields, if not its keys
        self.show: Callable[[], Value] | None = None  # its text, for a URL or a file
        self.serial = next_serial()


class Class(Table):
    __slots__ = ("bases", "fields", "instances")

    def __init__(self, entries: dict[Any, Value], bases: list[Value]) -> None:
        super().__init__(entries, "class")
        self.bases = bases
        self.fields: list[Any] = []
        self.instances: list[Table] = []  # for running the methods that only a framework calls

    def lineage(self) -> list["Class"]:
        found = [self]
        for cls in found:
            found += [base for base in cls.bases if isinstance(base, Class) and base not in found]
        return found

    def foreign_bases(self) -> list[Value]:
        return [base for cls in self.lineage() for base in cls.bases if not isinstance(base, Class)]


class Unit(NamedTuple):
    """One source text."""

    path: str | None  # None for inline code
    span: Callable[[Any], tuple[int, int]]


class Scope(Table):
    __slots__ = ("parent", "shared", "unit")

    def __init__(self, parent: "Scope | None", unit: Unit, kind: str = "function") -> None:
        super().__init__({}, kind)
        self.parent = parent
        self.unit = unit
        self.shared: dict[str, Scope] = {}  # where `global` and `nonlocal` names live


class Function:
    __slots__ = ("defaults", "kind", "node", "owner", "scope")

    def __init__(self, node: ast.AST, scope: Scope, kind: str = "plain") -> None:
        self.node: Any = node
        self.scope = scope
        self.kind = kind  # plain, static, class or property
        self.owner: Class | None = None
        self.defaults: dict[str, Value] = {}


class Bound(NamedTuple):
    function: Function
    this: Value


class Call(NamedTuple):
    args: Sequence[Value]
    named: dict[str, Value] = {}  # noqa: RUF012
    rest: Value = ABSENT  # the value of any argument that is not listed, where there may be more

    def get(self, position: int, name: str = "", default: Value = None) -> Value:
        return self.args[position] if position < len(self.args) else self.named.get(name, default)

    def values(self) -> list[Value]:
        return [*self.args, *self.named.values()]


class Native(NamedTuple):
    """A function that the interpreter models."""

    run: Callable[[Call], Value]


class Ref(NamedTuple):
    """A library, or something reached from it, such as `requests.Session().get`."""

    path: str
    library: str
    state: Table  # what the client that it belongs to remembers


def options(value: Value) -> Sequence[Value]:
    return value.options if type(value) is Alt else (value,)


def assumed(default: Value, variable: Value) -> Value:
    return Assumed(default) if type(variable) is Unset and type(default) is str else default


def is_hole(value: Value) -> bool:
    return isinstance(value, str) and len(value) == 1 and value in HOLES


def is_number(value: Value) -> bool:
    return type(value) in (int, float) or value == OPAQUE


def join(*values: Value) -> Value:
    """ABSENT if there are none."""
    if len(values) == 1:
        return values[0]
    distinct = {id(value): value for value in values}.values() if len(values) > 2 else values
    found = list({(type(one), one): one for value in distinct for one in options(value) if one is not ABSENT}.values())
    if len(found) > _MAX_NUMBERS:
        found = _thinned(found)
    return Alt(found) if len(found) > 1 else found[0] if found else ABSENT


def _thinned(found: list[Value]) -> list[Value]:
    if sum(map(is_number, found)) > _MAX_NUMBERS:
        found = [OPAQUE, *itertools.filterfalse(is_number, found)]
    others = [one for one in found if not isinstance(one, str)]
    texts = [one for one in found if isinstance(one, str)]
    if len(others) > _MAX_OBJECTS:
        others = _merged(others)
    return [*others, *([_common(texts)] if len(texts) > MAX_ALTERNATIVES else texts)]


def _merged(objects: list[Value]) -> list[Value]:
    """Many lists become one list, and many plain mappings one mapping."""
    lists = [one for one in objects if type(one) is Seq]
    tables = [one for one in objects if type(one) is Table and not one.show]
    merged = [one for one in objects if type(one) is not Seq and (type(one) is not Table or one.show)]
    if lists:
        sizes = {len(one.items) if one.firm is None else -1 for one in lists}
        if len(sizes) == 1 and -1 not in sizes:
            merged.append(Seq([_either(column) for column in zip(*(one.items for one in lists), strict=True)]))
        else:
            merged.append(Seq([_either([item for one in lists for item in one.items] or [UNKNOWN])], 0))
    for cls in dict.fromkeys(one.cls for one in tables):
        columns: dict[Any, list[Value]] = {}
        for table in (alike := [one for one in tables if one.cls is cls]):
            for key, value in table.entries.items():
                columns.setdefault(key, []).append(value)
        merged.append(Table({key: _either(column) for key, column in columns.items()}, alike[0].kind, cls))
    # Many ways to reach one function of a library are one way.
    refs = {(one.library, one.state, one.path.rpartition(".")[2]): one for one in merged if type(one) is Ref}
    merged = [*refs.values(), *[one for one in merged if type(one) is not Ref]]
    return merged if len(merged) <= MAX_ALTERNATIVES else [*merged[:_MAX_OBJECTS], UNKNOWN]


def _either(values: Iterable[Value]) -> Value:
    """Like `join`, but it never looks inside objects, which may hold themselves."""
    found = list(dict.fromkeys(one for value in values for one in options(value)))
    texts = [one for one in found if isinstance(one, str) or is_number(one)]
    others = [one for one in found if not (isinstance(one, str) or is_number(one))]
    return join(*texts, *(others if len(others) <= _MAX_OBJECTS else [*others[: _MAX_OBJECTS - 1], UNKNOWN]))


def _common(texts: Sequence[str]) -> str:
    return known_prefix(os.path.commonprefix(texts)) + blur(*texts)


def widen(value: Value) -> Value:
    """Give up the differences between alternatives, so that a loop or a recursion settles."""
    if type(value) is not Alt:
        return value
    texts = [one for one in value.options if isinstance(one, str) and one != OPAQUE]
    others = [OPAQUE if is_number(one) else one for one in value.options if one not in texts]
    return join(*others, *(texts if len(texts) < 2 else [_common(texts)]))


def lift(function: Callable[..., Value], *values: Value) -> Value:
    """Apply `function` to each combination of alternatives."""
    for value in values:
        if type(value) is Alt:
            break
    else:
        return function(*values)
    choices = [options(value) for value in values]
    if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        choices = [options(widen(value)) for value in values]
    if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        choices = [[blur(*choice)] if len(choice) > 1 else choice for choice in choices]
    return join(*itertools.starmap(function, itertools.product(*choices)))


def blur(*values: Value, depth: int = 3) -> str:
    """The result of a computation that is not followed. What came from the network stays marked."""
    for value in values:
        if isinstance(value, str):
            if DOWNLOADED in value:
                return DOWNLOADED
        elif depth and (inside := _contents(value)) and blur(*inside, depth=depth - 1) == DOWNLOADED:
            return DOWNLOADED
    return UNKNOWN


def _contents(value: Value) -> Iterable[Value]:
    kind = type(value)
    if kind is Alt:
        return list(value.options[:_MAX_OBJECTS])
    if kind is Seq:
        return list(value.items[-_MAX_NUMBERS:])
    if kind is Table:
        return [value.show()] if value.show else list(itertools.islice(value.entries.values(), _MAX_NUMBERS))
    return [value.state.entries.get("received")] if kind is Ref else ()


def text(value: Value) -> Value:
    """Text, or alternatives of it. None beside other alternatives is a variable's state before it is set."""
    if isinstance(value, str):
        return value
    if type(value) is Alt:
        return join(*[text(one) for one in value.options if one is not None])
    if value is None or isinstance(value, int | float):
        return str(value)
    return value.show() if isinstance(value, Table) and value.show else blur(value)


def texts(value: Value) -> Sequence[str]:
    return () if value is None or value is ABSENT else options(text(value))


def one_text(value: Value) -> str:
    found: str = widen(text(value))
    return found if isinstance(found, str) else blur(found)


def truth(value: Value) -> bool | None:
    """None if it is not known."""
    if isinstance(value, str):
        return bool(value) if is_known(value) and type(value) is not Assumed else (bool(value.strip(HOLES)) or None)
    if type(value) is Alt:
        found = set(map(truth, value.options))
        return found.pop() if len(found) == 1 else None
    if value is None or isinstance(value, int | float):
        return bool(value)
    return True if isinstance(value, Function | Bound | Native) or (type(value) is Table and value.show) else None


def wrap(data: Any) -> Value:
    """Plain Python data as a value."""
    if isinstance(data, bytes | bytearray):
        return Bytes(data.decode(errors="surrogateescape"))
    if isinstance(data, dict):
        return Table({key: wrap(value) for key, value in data.items()})
    if isinstance(data, list | tuple):
        return Seq([wrap(item) for item in data])
    return data if data is None or isinstance(data, str | int | float) else UNKNOWN


def plain(value: Value, depth: int = 3) -> Any:
    """A value as plain Python data. Raises ValueError if any of it is not known."""
    if value is None or isinstance(value, int | float) or (isinstance(value, str) and is_known(value)):
        return value
    if depth and type(value) is Seq and value.firm is None and len(value.items) <= MAX_ALTERNATIVES:
        return tuple([plain(item, depth - 1) for item in value.items])
    raise ValueError("not known")


def fingerprint(value: Value, depth: int = 2) -> Any:
    """Equal for values that look the same, though they may be different objects."""
    kind = type(value)
    if kind is Alt:
        return frozenset([one if isinstance(one, str) else fingerprint(one, depth) for one in value.options])
    if kind is Seq:
        return frozenset([fingerprint(item, depth - 1) for item in value.items[-_MAX_OBJECTS:]]) if depth else kind
    if kind is Table:
        entries = itertools.islice(value.entries.items(), _MAX_OBJECTS if depth else 0)
        return (value.cls, *[(key, fingerprint(inner, depth - 1)) for key, inner in entries])
    if kind is Bound:
        return value.function.node
    return value.node if kind is Function else value.path if kind is Ref else kind if kind is Native else value


def by_name(table: dict[str, T]) -> dict[str, T]:
    """Each key lists several names, with spaces between."""
    return {name: value for names, value in table.items() for name in names.split()}
