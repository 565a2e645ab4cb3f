"""How the interpreter reads members and calls functions."""

import ast
import functools
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from netguard.scan.abstract import operations
from netguard.scan.abstract.importers import Importers
from netguard.scan.abstract.joining import derived, fingerprint, join, names_a_place, widen
from netguard.scan.abstract.modules import UNREAD
from netguard.scan.abstract.objects import (
    BASE,
    Bound,
    Call,
    Class,
    Function,
    Native,
    Passed,
    Ref,
    Scope,
    Seq,
    Table,
    Unit,
    Value,
    is_number,
    next_serial,
)
from netguard.scan.abstract.state import Frame
from netguard.scan.abstract.subcommands import Subcommand
from netguard.scan.abstract.untraced import Untraced
from netguard.scan.alternatives import ABSENT, OneOf, options
from netguard.scan.driver import CodeFile, Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import UNKNOWN, is_known

_EXACT_RECURSION = 3
_MAX_RECURSION = 6
_MAX_CALL_DEPTH = 40
_FEW_ITEMS = 32


class _Active(NamedTuple):
    function: Function
    this: Value
    call: Call
    serial: int


class Machine(Importers):
    natives: ClassVar[Mapping[str, Callable[[Any, Call], Value]]]  # modelled functions, by dotted path
    missing: ClassVar[Value]  # what reading an absent member gives

    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        super().__init__(scan, invocation, unit, size)
        self.has_ended = False
        self.is_guessing = False  # at what the code that was not read may call
        self.is_unlikely_guess = False  # at a function that a program which only loads has no reason to call
        self.defined: dict[ast.AST, Function] = {}
        self.changed: dict[ast.AST, Function] = {}  # those of changed modules, which unread code may call
        self.called: set[ast.AST] = set()
        self.read_in_earnest: set[ast.AST] = set()  # of those, the ones whose gaps and commands counted
        self.cut_short: set[ast.AST] = set()  # changed ones that were called more often than they were read
        self.escaped: set[ast.AST] = set()  # functions that code out of sight may call
        self.replacements: dict[ast.AST, str] = {}  # functions that took the place of a library's, with its path
        self.later: dict[Any, Callable[[], object]] = {}  # callbacks, to run again when the program has ended
        self.subcommands: list[Subcommand] = []
        self.has_setters = False
        self.untraced = Untraced()
        self._fruitful: set[ast.AST] = set()  # functions that did something outside the process, or gave a place
        self._active: list[_Active] = []
        self._opening: set[tuple[str, str]] = set()
        self._summaries: dict[Any, Value] = {}

    @abstractmethod
    def run_body(self, function: Function, call: Call) -> Value:
        """Bind the arguments in the current scope, and run the function."""

    @abstractmethod
    def is_unchanged(self, function: Function) -> bool:
        """Of a function in a changed module: the project's last commit has the same body."""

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
            found = self.library_member(value, name)
            return self.opened(found) if self.is_following else found
        if kind is OneOf:
            return join(*[self.member(one, name) for one in value.options if one is not None])
        if isinstance(value, Table):
            if not is_known(name):
                return self._any_member(value)
            if (found := self.own_member(value, name)) is not ABSENT:
                return self.opened(found)
            if (base := self.base_of(value)) is not None:
                return self.member(base, name)
        return self.builtin_member(value, name)

    def opened(self, value: Value) -> Value:
        """What a name of an unread module really holds, if a new line's call uses it."""
        if not self.is_following or type(value) is not Ref or not (path := self.unread_path(value)):
            return value
        self.step()
        if (key := (path, value.path)) in self._opening:  # two modules take the name from one another
            return value
        self._opening.add(key)
        try:
            names = value.path.split(".")[1:]
            return functools.reduce(self.member, names, self.module_with(path, names[0] if names else ""))
        finally:
            self._opening.remove(key)

    def _any_member(self, table: Table) -> Value:
        names = [name for holder in (table, *(table.cls.lineage() if table.cls else ())) for name in holder.entries]
        self.charge_items(2 * len(names))
        found = join(*[self.own_member(table, name) for name in names])
        return UNKNOWN if found is ABSENT else found

    def base_of(self, table: Table) -> Value:
        """None unless the object's class derives from a library's."""
        if BASE not in table.entries and table.cls:
            bases = [base for base in table.cls.foreign_bases() if type(base) is Ref]
            return bases[0].result() if bases else None
        return table.entries.get(BASE)

    def method(self, receiver: Value, name: str, call: Call) -> Value:
        if type(receiver) is OneOf:
            return self.either([functools.partial(self.method, one, name, call) for one in receiver.options])
        if isinstance(receiver, Table) and (found := self.own_member(receiver, name)) is not ABSENT:
            return self.call_member(self.opened(found), receiver, call)
        if (found := self.builtin_method(receiver, name, call)) is not ABSENT:
            return self.charged(found)
        if type(receiver) is Ref or isinstance(receiver, Table):
            self.untraced.note_driven(receiver)
            return self.call(self.member(receiver, name), call, name)
        return self.call_foreign(derived(receiver), name, call)

    def call_member(self, member: Value, receiver: Table, call: Call) -> Value:
        return self.call(member, call)

    def either(self, ways: list[Callable[[], Value]]) -> Value:
        """Exactly one of these runs."""
        self.step(len(ways))
        results = [self.memory.branch(way) for way in ways]
        self.memory.one_of([changes for _, changes in results])
        return join(*[value for value, _ in results])

    def rule_out(self, run: Callable[[], object]) -> None:
        """What the branch reaches counts, but what it sets or returns does not. In the project's code neither does."""
        if self.picks_branches:
            return
        count = len(self.frame.returned)
        self.memory.branch(run)
        del self.frame.returned[count:]

    def wait_for(self, queue: Seq | Scope) -> bool:
        """It may be filled later, so the functions that read it run again at the end. False if none will."""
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
        if kind is OneOf:
            return self.either([functools.partial(self.call, one, call, name) for one in callee.options])
        if kind is Class:
            instance = Table({}, "instance", callee)
            for cls in callee.lineage():
                cls.instances.append(instance)
            self.untraced.instances[callee] = instance
            self.construct(callee, instance, call)
            return instance
        if kind is Table and callee.kind != "instance" and BASE in callee.entries:  # a module that was not read
            return self.call(self.opened(callee.entries[BASE]), call)
        if kind is Table and callee.kind == "instance" and (found := self.own_member(callee, "__call__")) is not ABSENT:
            return self.call(found, call)
        return None if callee is None else self.call_foreign(callee, name, call)

    def _enter(self, function: Function, this: Value, call: Call) -> Value:
        """A recursion is followed exactly at first, then with widened arguments, until they repeat.

        In `def f(u): f(u + "/x")`, called with "https://h", `u` ends as "https://h/x/x" with an unknown rest.
        """
        self.step()
        if self.has_computed_enough and function.node in self.called and not names_a_place(this, *call.values()):
            return derived(*call.values())
        earlier = [one for one in self._active if one.function.node is function.node]
        if earlier:
            alike = [one.call for one in earlier if _has_same_surroundings(one, function, this)]
            if any(_covers(one, call) for one in alike):
                return derived(*call.values())
            if len(earlier) >= (1 if self.summarising else _EXACT_RECURSION):
                call = _widened(call, earlier[-1].call, give_up=len(earlier) >= _MAX_RECURSION)
            if len(earlier) > _MAX_RECURSION or _shape(call) in map(_shape, alike):
                return derived(*call.values())
        if self.summarising:
            return self._summarised(function, this, call)
        return self._run_function(function, this, call)

    def _summarised(self, function: Function, this: Value, call: Call) -> Value:
        """A call that had no effect outside the process is not repeated with arguments that look the same."""
        self.charge_items(sum(len(options(value)) for value in call.values()))
        self.memory.counts_epochs = True
        key = (function.node, _shape(call), fingerprint(this, 1), self.memory.epoch, self.is_following)
        if key not in self._summaries:
            effects = self.outside_effects
            result = self._run_function(function, this, call)
            if self.outside_effects == effects:
                self._summaries[key] = result
            return result
        # What it reads beside its arguments may have changed since.
        return join(self._summaries[key], derived(self._summaries[key]))

    def _run_function(self, function: Function, this: Value, call: Call) -> Value:
        if len(self._active) > _MAX_CALL_DEPTH:
            raise RecursionError
        outer, effects = (self.scope, self.frame), self.outside_effects
        unit = function.scope.unit
        file = self._file_for(function, this, call)
        self.called.add(function.node)
        if not self.speculating:
            self.read_in_earnest.add(function.node)
        self._active.append(_Active(function, this, call, next_serial()))
        self.scope, self.frame = Scope(function.scope, unit), Frame(function, this)
        try:
            if file is self.scan.file:
                result = self.run_body(function, call)
            else:
                self.mark_place()
                result = self.scan.within(file, lambda: self.run_body(function, call), ABSENT)
        finally:
            self.scope, self.frame = outer
            self._active.pop()
        if unit.path in self.light_edits and (self.outside_effects != effects or names_a_place(result)):
            self._fruitful.add(function.node)
        if result is not ABSENT:
            return result
        if file.is_repeat:
            self.cut_short.add(function.node)
        stand_in = self.note_unread(unit.path, file if file.is_repeat else function.file)
        return self.call(self.member(stand_in, getattr(function.node, "name", "call")), call)

    def _file_for(self, function: Function, this: Value, call: Call) -> CodeFile:
        """It says whose steps the call takes, and which of its gaps pass."""
        node, file = function.node, function.file
        has_run = node in (self.called if self.speculating else self.read_in_earnest)
        is_idle = has_run and node in self.changed and node not in self._fruitful
        if is_idle and not file.pool and not names_a_place(this, *call.values()):
            file = self.read_again(function.scope.unit)
            if file.is_repeat:
                return file
        if self.is_guessing:
            file = self.guessed(file)
        if self.is_following:
            file = self.followed(file)
        if file.is_old and (self.has_asked_a_stranger or self._is_given_new_values(call)):
            file = file._replace(is_old=False)
        return file

    def _is_given_new_values(self, call: Call) -> bool:
        """By a new line, which does more than pass on what its own function was given."""
        is_from_new_code = self.is_following and not self.scan.file.is_old
        return is_from_new_code and any(type(value) is not Passed for value in call.values())

    def define(self, function: Function) -> Function:
        """Note it, so that it can be run at the end if nothing is seen to call it."""
        unit = function.scope.unit
        if unit is self.main.unit:
            self.defined[function.node] = function
        if self.scan.file.pool and not self.scan.file.is_repeat:  # inside a function that is only skimmed
            function.file = self.scan.file
            is_in_new_code = self.is_guessing and self.scan.file is self.guessed(unit.file) and unit.path in self.edits
            if is_in_new_code and not self.is_unchanged(function):
                self.changed[function.node] = function
        elif unit is self.main.unit:
            if unit.path in self.light_edits and self.is_unchanged(function):
                function.file = self.skimmed(unit)
        elif not unit.file.is_projects:
            self._define_in_changed_module(function)
        return function

    def _define_in_changed_module(self, function: Function) -> None:
        """The functions that are as they were committed run only if they are seen to be called."""
        if self.is_unchanged(function):
            function.file = self.skimmed(function.scope.unit)
            return
        if function.node in self.escaped:
            self.defined[function.node] = function
        if function.scope.unit.path:
            self.changed[function.node] = function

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


def _has_same_surroundings(earlier: _Active, function: Function, this: Value) -> bool:
    """A decorator's one `wrapper` stands for many functions, and `self.next.send()` is about another object."""
    is_same_object = earlier.this is this or fingerprint(earlier.this) == fingerprint(this)
    return earlier.function.scope is function.scope and is_same_object


def _covers(earlier: Call, call: Call) -> bool:
    """`walk(node.left)` and `walk(depth + 1)` reach nothing that the running `walk` of an unknown value does not."""
    if len(earlier.args) != len(call.args) or list(earlier.named) != list(call.named):
        return False
    return all(
        (any(map(_may_be_anything, options(then))) and _is_blank(now)) or fingerprint(now) == fingerprint(then)
        for then, now in zip(earlier.values(), call.values(), strict=True)
    )


def _may_be_anything(value: Value) -> bool:
    if type(value) is Ref:
        return value.library == UNREAD and "()" in value.path
    return bool(value == UNKNOWN)


def _is_blank(value: Value, depth: int = 2) -> bool:
    """It holds no text, no function and nothing from the network."""
    for one in options(value):
        if type(one) is Seq:
            if not (depth and len(one.items) <= _FEW_ITEMS and all(_is_blank(item, depth - 1) for item in one.items)):
                return False
        elif not (one is None or type(one) is bool or is_number(one) or _may_be_anything(one)):
            return False
    return True


def _widened(call: Call, before: Call, *, give_up: bool) -> Call:
    def loosened(now: Value, then: Value) -> Value:
        if fingerprint(now) == fingerprint(then):
            return now
        is_a_librarys = any(type(one) is Ref for one in options(now))  # `node.left.right` would never repeat
        return derived(now) if give_up or is_a_librarys else widen(join(now, then))

    args = [loosened(value, before.get(position)) for position, value in enumerate(call.args)]
    return Call(args, {name: loosened(value, before.named.get(name)) for name, value in call.named.items()}, call.rest)
