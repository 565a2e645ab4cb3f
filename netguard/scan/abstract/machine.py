"""The interpreter's state, and how it calls functions, reads members and follows imports."""

import ast
import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from netguard.scan.abstract import operations
from netguard.scan.abstract.memory import Memory
from netguard.scan.abstract.objects import (
    ABSENT,
    Alt,
    Bound,
    Call,
    Class,
    Function,
    Native,
    Ref,
    Scope,
    Seq,
    Table,
    Unit,
    Unset,
    Value,
    blur,
    fingerprint,
    join,
    next_serial,
    options,
    widen,
)
from netguard.scan.driver import LANGUAGES, Scan
from netguard.scan.invocation import Invocation
from netguard.scan.secrets import is_secret_name
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

BASE = "<base>"  # the key of the library object that an instance of a derived class also is

_EXACT_RECURSION = 3
_MAX_RECURSION = 6
_MAX_CALL_DEPTH = 40
_UNHURRIED_STEPS = 20_000  # and one for every eight characters; after that, loops and repeated calls are summarised


class OutOfLeisure(Exception):
    """Code that nothing calls is not worth a spent budget."""


class Frame:
    __slots__ = ("function", "returned", "this", "yielded")

    def __init__(self, function: Function | None, this: Value) -> None:
        self.function = function
        self.this = this
        self.returned: list[Value] = []
        self.yielded: list[Value] = []


class _Active(NamedTuple):
    function: Function
    this: Value
    call: Call
    serial: int


class Machine(ABC):
    language: ClassVar[str]
    natives: ClassVar[Mapping[str, Callable[[Any, Call], Value]]]  # modelled functions, by dotted path
    missing: ClassVar[Value]  # what reading an absent member gives
    _handlers: ClassVar[dict[type, Callable[[Any, Any], Any]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {}

    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        self.scan = scan
        self.invocation = invocation
        self.memory = Memory(scan.workspace)
        self.main = self.scope = Scope(None, unit, "module")
        self.frame = Frame(None, None)
        self.variables = Table({}, "environment")  # only those that the program sets
        self.process = Table({"cwd": invocation.cwd})
        self.modules: dict[str, Value] = {}
        self.files: dict[tuple[str, str, int], str] = {}
        self.node: ast.AST | None = None  # what a finding is attributed to
        self.steps = self._nodes = 0
        self.touches = 0  # how often a library was asked for something outside the process
        self.speculating = False  # in a function that nothing calls: its parameters are no reason for a gap
        self.has_ended = False
        self.defined: dict[ast.AST, Function] = {}
        self.called: set[ast.AST] = set()
        self.escaped: set[ast.AST] = set()  # functions that code out of sight may call
        self.later: dict[Any, Callable[[], object]] = {}
        self._unhurried = _UNHURRIED_STEPS + size // 8
        self._called_back: set[object] = set()
        self._started = False
        self._active: list[_Active] = []
        self._summaries: dict[Any, Value] = {}

    @abstractmethod
    def run_body(self, function: Function, call: Call) -> Value:
        """Bind the arguments in the current scope, and run the function."""

    @abstractmethod
    def to_text(self, value: Value) -> Value: ...

    @abstractmethod
    def construct(self, cls: Class, instance: Table, call: Call) -> None: ...

    @abstractmethod
    def builtin_method(self, receiver: Value, name: str, call: Call) -> Value:
        """ABSENT if there is no such method."""

    @abstractmethod
    def builtin_member(self, value: Value, name: str) -> Value:
        """Of anything but a library or an object's own entries."""

    @abstractmethod
    def library_member(self, ref: Ref, name: str) -> Value: ...

    @abstractmethod
    def call_foreign(self, callee: Value, name: str | None, call: Call) -> Value:
        """Call what is not the program's own: a library, or a value that is not known (or its method `name`)."""

    @abstractmethod
    def run_source(self, source: str, path: str | None, scope: Scope | None) -> Value:
        """Run more source in this process: in `scope`, or as a module."""

    @property
    def cwd(self) -> str:
        found = self.process.entries["cwd"]
        return str(options(found)[-1])

    @property
    def hurried(self) -> bool:
        return self.steps > self._unhurried

    def step(self, count: int = 1) -> None:
        self.steps += count
        self.scan.budget.step(count)
        if self.speculating and self.hurried:
            raise OutOfLeisure

    def run(self, node: ast.AST) -> Any:
        """An expression gives its value, and a statement says how control leaves it."""
        self._nodes += 1
        if not self._nodes & 255:  # `a[a[a[0]++]++]++` evaluates its target several times at each level
            self.scan.budget.step(64)
        try:
            handler = self._handlers[type(node)]
        except KeyError:
            handler = self._handlers[type(node)] = getattr(type(self), f"_{type(node).__name__.lower()}")
        return handler(self, node)

    def charged(self, value: Value) -> Value:
        for one in options(value):
            if isinstance(one, str):
                self.scan.budget.text(one)
            elif type(one) is Seq:
                self.step(len(one.items) >> 4)
        if type(value) is Alt:
            self.step(len(value.options) >> 2)
        return value

    def point_at(self, node: ast.AST) -> None:
        if self.scope.unit is self.main.unit:
            self.node = node

    def locate(self) -> None:
        """Call before reporting."""
        self.touches += 1
        if self.node is not None:
            self.scan.at(*self.main.unit.span(self.node))

    def variable(self, name: Value) -> Value:
        if not isinstance(name, str) or not is_known(name):
            return UNKNOWN
        found = self.variables.entries.get(name, self.invocation.env.get(name))
        return Unset(OPAQUE if is_secret_name(name) or name.endswith("PORT") else UNKNOWN) if found is None else found

    def arguments(self) -> Seq:
        """The script's name and arguments. Those of a tool's code are not known."""
        argv = list(self.invocation.argv)
        return Seq([*argv, UNKNOWN], 1) if argv == [self.language] else Seq(argv)

    def own_member(self, table: Table, name: Value) -> Value:
        """From an object or its class, with methods bound. ABSENT if neither has it."""
        found = table.entries.get(name, ABSENT)
        if found is not ABSENT and type(table) is not Class:
            return self.bind(found, table) if type(found) is Function and found.kind == "property" else found
        cls = table if isinstance(table, Class) else table.cls
        return self.inherited(cls.lineage(), name, table) if cls else ABSENT

    def inherited(self, classes: list[Class], name: Value, this: Value) -> Value:
        for cls in classes:
            if name in cls.entries:
                return join(*[self.bind(one, this) for one in options(cls.entries[name])])
        return ABSENT

    def bind(self, member: Value, this: Value) -> Value:
        if type(member) is not Function or member.kind == "static":
            return member
        if member.kind == "property":
            return self.call(Bound(member, this), Call(()))
        if member.kind == "class":
            return Bound(member, this.cls if type(this) is Table else this)
        return member if isinstance(this, Class) else Bound(member, this)

    def member(self, value: Value, name: str) -> Value:
        kind = type(value)
        if kind is Ref:
            return self.library_member(value, name)
        if kind is Alt:
            return join(*[self.member(one, name) for one in value.options if one is not None])
        if isinstance(value, Table):
            if not is_known(name):
                return self._any_member(value)
            if (found := self.own_member(value, name)) is not ABSENT:
                return found
            if (base := self.base_of(value)) is not None:
                return self.member(base, name)
        return self.builtin_member(value, name)

    def _any_member(self, table: Table) -> Value:
        names = [name for holder in (table, *(table.cls.lineage() if table.cls else ())) for name in holder.entries]
        found = join(*[self.own_member(table, name) for name in names])
        return UNKNOWN if found is ABSENT else found

    def base_of(self, table: Table) -> Value:
        """None unless the object's class derives from a library's."""
        if BASE not in table.entries and table.cls:
            bases = [base for base in table.cls.foreign_bases() if type(base) is Ref]
            return bases[0]._replace(path=f"{bases[0].path}()") if bases else None
        return table.entries.get(BASE)

    def method(self, receiver: Value, name: str, call: Call) -> Value:
        if type(receiver) is Alt:
            return self.either([functools.partial(self.method, one, name, call) for one in receiver.options])
        if isinstance(receiver, Table) and (found := self.own_member(receiver, name)) is not ABSENT:
            return self.call_member(found, receiver, call)
        if (found := self.builtin_method(receiver, name, call)) is not ABSENT:
            return self.charged(found)
        if type(receiver) is Ref or isinstance(receiver, Table):
            return self.call(self.member(receiver, name), call, name)
        return self.call_foreign(blur(receiver), name, call)

    def call_member(self, member: Value, receiver: Table, call: Call) -> Value:
        return self.call(member, call)

    def either(self, ways: list[Callable[[], Value]]) -> Value:
        """Exactly one of these runs."""
        self.step(len(ways))
        results = [self.memory.branch(way) for way in ways]
        self.memory.merge(changes for _, changes in results)
        return join(*[value for value, _ in results])

    def rule_out(self, run: Callable[[], object]) -> None:
        """What the branch reaches counts, but what it sets or returns does not."""
        count = len(self.frame.returned)
        self.memory.branch(run)
        del self.frame.returned[count:]

    def wait_for(self, queue: Seq) -> bool:
        """A queue may be filled later, so the functions that read it run again at the end. False if none will."""
        readers = [one for one in self._active if one.serial > queue.serial and not self.has_ended]
        for one in readers:
            self.later[one.function.node] = functools.partial(self._enter, one.function, one.this, one.call)
        return bool(readers)

    def call(self, callee: Value, call: Call, name: str | None = None) -> Value:
        kind = type(callee)
        if kind is Function:
            return self._enter(callee, ABSENT, call)
        if kind is Bound:
            return self._enter(callee.function, callee.this, call)
        if kind is Native:
            return self.charged(callee.run(call))
        if kind is Alt:
            return self.either([functools.partial(self.call, one, call, name) for one in callee.options])
        if kind is Class:
            instance = Table({}, "instance", callee)
            for cls in callee.lineage():
                cls.instances.append(instance)
            self.construct(callee, instance, call)
            return instance
        if kind is Table and callee.kind == "instance" and (found := self.own_member(callee, "__call__")) is not ABSENT:
            return self.call(found, call)
        return None if callee is None else self.call_foreign(callee, name, call)

    def _enter(self, function: Function, this: Value, call: Call) -> Value:
        self.step()
        earlier = [one.call for one in self._active if one.function.node is function.node]
        if earlier:
            if len(earlier) >= (1 if self.hurried else _EXACT_RECURSION):
                call = _widened(call, earlier[-1], give_up=len(earlier) >= _MAX_RECURSION)
            if len(earlier) > _MAX_RECURSION or _shape(call) in map(_shape, earlier):
                return blur(*call.values())
        if not self.hurried:
            return self._run_function(function, this, call)
        self.step(sum(len(options(value)) for value in call.values()) >> 3)
        key = (function.node, _shape(call), fingerprint(this, 1), self.memory.epoch)
        if key not in self._summaries:
            touches = self.touches
            result = self._run_function(function, this, call)
            if self.touches == touches:
                self._summaries[key] = result
            return result
        # What it reads beside its arguments may have changed since.
        return join(self._summaries[key], blur(self._summaries[key]))

    def _run_function(self, function: Function, this: Value, call: Call) -> Value:
        if len(self._active) > _MAX_CALL_DEPTH:
            raise RecursionError
        outer = self.scope, self.frame
        unit = function.scope.unit
        self.called.add(function.node)
        self._active.append(_Active(function, this, call, next_serial()))
        self.scope, self.frame = Scope(function.scope, unit), Frame(function, this)
        try:
            if unit is outer[0].unit or unit is self.main.unit or unit.path is None:
                return self.run_body(function, call)
            return self.within("", unit.path, lambda: self.run_body(function, call))
        finally:
            self.scope, self.frame = outer
            self._active.pop()

    def within(self, source: str, path: str | None, run: Callable[[], Value]) -> Value:
        """Run code from another text, to which findings are attributed."""
        results: list[Value] = []

        def evaluate() -> str:
            results.append(run())
            return UNKNOWN

        if self.node is not None:
            self.scan.at(*self.main.unit.span(self.node))
        self.scan.nested(source, evaluate, via=path and self.scan.workspace.short_name(path, self.cwd))
        return results[0] if results else UNKNOWN

    def evaluate_text(self, source: Value, scope: Scope | None, path: str | None = None) -> Value:
        """As `eval` does."""
        if self.speculating and not is_known(source):
            return UNKNOWN
        return self.within(source, path, lambda: self.run_source(source, path, scope))

    def open_scope(self, scope: Scope | None, path: str | None) -> Scope:
        """Where a text runs. Any but the program's own has no spans, even if it shares its variables."""
        if scope is self.main and not self._started:
            self._started = True
            return scope
        inner = Scope(scope, Unit(path, self.main.unit.span), "module")
        if scope is not None:
            inner.entries, inner.serial = scope.entries, scope.serial
        return inner

    def load_module(self, source: str, path: str) -> Value:
        speculating, self.speculating = self.speculating, False
        try:
            return self.evaluate_text(source, None, path)
        finally:
            self.speculating = speculating

    @staticmethod
    def script_path(scan: Scan, invocation: Invocation) -> str | None:
        name = invocation.argv[0] if invocation.argv else "-"
        is_inline = name.startswith("-") or name in LANGUAGES or not is_known(name)
        return None if is_inline else scan.workspace.resolve(name, invocation.cwd)

    def folder(self) -> str:
        """Where the running source lives."""
        path = self.scope.unit.path
        return os.path.dirname(path) if path else self.cwd

    def define(self, function: Function) -> Function:
        if function.scope.unit is self.main.unit or function.node in self.escaped:
            self.defined[function.node] = function
        return function

    def each(self, sequence: Seq, visit: Callable[[Value, Value], Value]) -> Seq:
        """The results of `visit(item, index)`."""
        results = Seq([], sequence.firm)

        def once(value: Value, index: Value) -> int:
            results.items.append(visit(value, index))
            return 0

        if not self.iterate(sequence, once):
            results.loosen(0)
        return results

    @abstractmethod
    def iterate(self, sequence: Seq, visit: Callable[[Value, Value], int]) -> bool:
        """True if every item was visited once, in order."""

    def elements(self, value: Value) -> Seq:
        return operations.elements(value)


def _shape(call: Call) -> Any:
    return tuple(map(fingerprint, call.values()))


def _widened(call: Call, before: Call, *, give_up: bool) -> Call:
    def loosened(now: Value, then: Value) -> Value:
        if fingerprint(now) == fingerprint(then):
            return now
        return blur(now) if give_up else widen(join(now, then))

    args = [loosened(value, before.get(position)) for position, value in enumerate(call.args)]
    return Call(args, {name: loosened(value, before.named.get(name)) for name, value in call.named.items()}, call.rest)
