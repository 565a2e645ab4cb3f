"""Abstract values. Text is partly known (see `values`), and a lone hole stands for a value of any type.

Numbers, booleans and None are themselves; bytes and paths are text.
"""

import ast
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from netguard.scan.alternatives import ABSENT
from netguard.scan.driver import CodeFile
from netguard.scan.values import OPAQUE

Value = Any
T = TypeVar("T")
BASE = "<base>"  # the key of the library object that a derived instance, or a module read in part, also is
SETTER = "<set>"  # before a property's name, the key of its setter
next_serial = itertools.count().__next__  # tells whether an object is older than the branch that changes it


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


class Passed(str):
    """An argument that code out of sight gives to a function."""

    __slots__ = ()


class Off(int):
    """False because a script's command line lacks a switch. What it guards is skipped, even in new code."""

    __slots__ = ()


OFF: Off = Off()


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
    __slots__ = ("_lineage", "bases", "children", "fields", "instances")

    def __init__(self, entries: dict[Any, Value], bases: list[Value]) -> None:
        super().__init__(entries, "class")
        self.bases = bases
        self._lineage: list[Class] | None = None
        self.children: list[Class] = []
        self.fields: list[Any] = []
        self.instances: list[Table] = []  # for running the methods that only a framework calls

    def lineage(self) -> list["Class"]:
        """Each parent with all its own before the next, except that one which two share comes after both."""
        if self._lineage is None:
            above = [cls for base in self.bases if isinstance(base, Class) for cls in base.lineage()]
            self._lineage = [self, *reversed(dict.fromkeys(reversed(above)))]
        return self._lineage

    def foreign_bases(self) -> list[Value]:
        return [base for cls in self.lineage() for base in cls.bases if not isinstance(base, Class)]


class Unit(NamedTuple):
    """One source text."""

    path: str | None  # None for inline code
    span: Callable[[Any], tuple[int, int]]
    file: CodeFile  # for inline code, the file that holds it


class Scope(Table):
    __slots__ = ("parent", "shared", "unit")

    def __init__(self, parent: "Scope | None", unit: Unit, kind: str = "function") -> None:
        super().__init__({}, kind)
        self.parent = parent
        self.unit = unit
        self.shared: dict[str, Scope] = {}  # where `global` and `nonlocal` names live


class Function:
    __slots__ = ("defaults", "file", "kind", "members", "node", "owner", "patches", "scope")

    def __init__(self, node: ast.AST, scope: Scope, kind: str = "plain") -> None:
        self.node: Any = node
        self.scope = scope
        self.kind = kind  # plain, static, class or property
        self.file = scope.unit.file
        self.patches: Sequence[Table] = ()  # the mocks that are in place while it runs
        self.owner: Class | None = None
        self.defaults: dict[str, Value] = {}
        self.members: Table | None = None  # what the program has set on it, as in `main.retry = ...`


class Bound(NamedTuple):
    function: Function
    this: Value


class Call(Struct, frozen=True):
    args: Sequence[Value]
    named: dict[str, Value] = {}
    rest: Value = ABSENT  # the value of any argument that is not listed, where there may be more

    def get(self, position: int, name: str = "", default: Value = None) -> Value:
        return self.args[position] if position < len(self.args) else self.named.get(name, default)

    def values(self) -> list[Value]:
        return [*self.args, *self.named.values()]

    def with_args(self, args: Sequence[Value]) -> "Call":
        return Call(args, self.named, self.rest)


class Native(NamedTuple):
    """A function that the interpreter models."""

    run: Callable[[Call], Value]


class Ref(Struct, frozen=True):
    """A library, or something reached from it, such as `requests.Session().get`."""

    path: str
    library: str
    state: Table  # what the client that it belongs to remembers

    def at(self, path: str) -> "Ref":
        return Ref(path, self.library, self.state)

    def result(self) -> "Ref":
        return Ref(f"{self.path}()", self.library, self.state)


def assumed(default: Value, variable: Value) -> Value:
    return Assumed(default) if type(variable) is Unset and type(default) is str else default


def is_number(value: Value) -> bool:
    return type(value) in (int, float) or value == OPAQUE


def by_name(table: dict[str, T]) -> dict[str, T]:
    """Each key lists several names, with spaces between."""
    return {name: value for names, value in table.items() for name in names.split()}
