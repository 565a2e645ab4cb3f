"""Python's functions, classes and scopes."""

import ast
import copy
from abc import abstractmethod
from collections.abc import Iterator

from netguard.scan.abstract import operations
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import (
    BASE,
    SETTER,
    Bound,
    Call,
    Class,
    Function,
    Native,
    Ref,
    Scope,
    Seq,
    Table,
    Value,
)
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.languages.python import mocks, skeleton
from netguard.scan.languages.python.decorators import PASSIVE_LIBRARIES, Decorators
from netguard.scan.values import UNKNOWN

_KINDS = {
    "staticmethod": "static", "classmethod": "class", "property": "property", "cached_property": "property",
}  # fmt: skip


def with_kind(function: Value, kind: str) -> Value:
    """What `staticmethod` and the like make of it."""
    if type(function) is not Function:
        return function
    changed = copy.copy(function)
    changed.kind = kind
    return changed


def _is_enum(cls: Class) -> bool:
    return any(type(base) is Ref and base.library == "enum" for base in cls.foreign_bases())


class Definitions(Decorators):
    _methods: list[Function] | None = None  # those of the class whose body is running, before any decorator

    def set_name(self, name: str, value: Value) -> None:
        self.memory.store(self.scope.shared.get(name, self.scope), name, value)

    def module_scope(self) -> Scope:
        scope = self.scope
        while scope.parent is not None:
            scope = scope.parent
        return scope

    def _global(self, node: ast.Global) -> int:
        self.scope.shared.update(dict.fromkeys(node.names, self.module_scope()))
        return 0

    def _nonlocal(self, node: ast.Nonlocal) -> int:
        for name in node.names:
            scope = self.scope.parent
            while scope and scope.parent and name not in scope.entries:
                scope = scope.parent
            self.scope.shared[name] = scope or self.scope
        return 0

    def _lambda(self, node: ast.Lambda | ast.FunctionDef) -> Function:
        scope = self.scope.parent if self.scope.kind == "class" and self.scope.parent else self.scope
        function = Function(node, scope)
        arguments = node.args
        if arguments.defaults or arguments.kw_defaults:
            positional = reversed(arguments.posonlyargs + arguments.args)
            pairs = [
                *zip(positional, reversed(arguments.defaults), strict=False),
                *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
            ]
            function.defaults = {parameter.arg: self.run(default) for parameter, default in pairs if default}
        return function

    def _functiondef(self, node: ast.FunctionDef) -> int:
        function = self._lambda(node)
        if node.name.startswith(("__", "test")) and node.name not in ("__init__", "__repr__", "__str__"):
            self.escaped.add(node)
        value: Value = self.define(function)
        if self._methods is not None and self.scope.kind == "class":
            self._methods.append(function)
        for decorator in reversed(node.decorator_list):
            name = getattr(decorator, "id", None) or getattr(decorator, "attr", "")
            if name in ("setter", "deleter"):
                self.escaped.add(node)
                self.define(function)
                if name == "setter":
                    self.has_setters = True
                    self.set_name(SETTER + node.name, value)
                return 0
            if name in _KINDS and value is function:
                function.kind = _KINDS[name]
            elif name in _KINDS:  # it applies to what an inner decorator has made
                value = lift(with_kind, value, _KINDS[name])
            else:
                value = self.decorate(decorator, value)
        if node in self.escaped:  # a decorator has handed it on
            self.define(function)
        self.set_name(node.name, value)
        return 0

    _asyncfunctiondef = _functiondef

    def is_unchanged(self, function: Function) -> bool:
        return skeleton.is_unchanged(function.node)

    def run_body(self, function: Function, call: Call) -> Value:
        this, node = self.frame.this, function.node
        if self.shows_help_instead(function):
            return UNKNOWN
        if function.patches:
            call = call.with_args([*call.args, *[patch.entries["mock"] for patch in function.patches]])
        self._bind_arguments(function, call if this is ABSENT else call.with_args([this, *call.args]))
        if isinstance(node, ast.Lambda):
            return self.run(node.body)
        if function.patches:
            return self.result(mocks.while_patched(self, function.patches, lambda: self.block(node.body)))
        return self.result(self.block(node.body))

    def _bind_arguments(self, function: Function, call: Call) -> None:
        arguments, names, named = function.node.args, self.scope.entries, dict(call.named)
        positional = arguments.posonlyargs + arguments.args
        for parameter, value in zip(positional, call.args, strict=False):
            names[parameter.arg] = value
        for parameter in (*positional[len(call.args) :], *arguments.kwonlyargs):
            found = named.pop(parameter.arg, ABSENT)
            if found is ABSENT:
                found = join(function.defaults.get(parameter.arg, ABSENT), call.rest)
            names[parameter.arg] = UNKNOWN if found is ABSENT else found
        if arguments.vararg:
            extra = list(call.args[len(positional) :])
            names[arguments.vararg.arg] = Seq(extra) if call.rest is ABSENT else Seq([*extra, call.rest], len(extra))
        if arguments.kwarg:
            names[arguments.kwarg.arg] = Table(named if call.rest is ABSENT else {**named, UNKNOWN: call.rest})

    def _classdef(self, node: ast.ClassDef) -> int:
        bases = [one for base in self.gather(node.bases).items for one in options(base)]
        keywords = {keyword.arg or UNKNOWN: self.run(keyword.value) for keyword in node.keywords}
        outer = self.scope, self._methods
        self.scope, self._methods = Scope(self.scope, self.scope.unit, "class"), (methods := list[Function]())
        try:
            self.block(node.body)
            cls = Class(self.scope.entries, bases)
        finally:
            self.scope, self._methods = outer
        cls.fields = [getattr(one.target, "id", "") for one in node.body if isinstance(one, ast.AnnAssign)]
        self._adopt_methods(cls, methods)
        self._tell_parents(cls, keywords)
        if methods and _is_enum(cls):  # a member is held as its value, so a call of its method is not traced
            self.untraced.instances[cls] = Table({"value": operations.element(cls)}, "instance", cls)
        value: Value = cls
        for decorator in reversed(node.decorator_list):
            value = self.decorate(decorator, value)
        self.set_name(node.name, value)
        return 0

    def _tell_parents(self, cls: Class, keywords: dict[str, Value]) -> None:
        for base in cls.bases:
            if isinstance(base, Class):
                base.children.append(cls)
        hook = self.inherited(cls.lineage()[1:], "__init_subclass__", cls)
        if type(hook) is Function:
            self.call(Bound(hook, cls), Call((), keywords))

    def _adopt_methods(self, cls: Class, written: list[Function]) -> None:
        driven = any(type(base) is not Ref or base.library not in PASSIVE_LIBRARIES for base in cls.foreign_bases())
        for function in cls.entries.values():
            if type(function) is Function and function.owner is None:
                function.owner = cls
                if driven and getattr(function.node, "name", "") != "__init__":
                    self.escaped.add(function.node)
        for function in written:  # one that a decorator has wrapped still calls `super()`
            function.owner = function.owner or cls
        if driven and "start_urls" in cls.entries:  # a Scrapy spider
            self.call(self.imported("scrapy", "Request"), Call([cls.entries["start_urls"]]))

    @abstractmethod
    def imported(self, module: str, name: str) -> Value: ...

    def construct(self, cls: Class, instance: Table, call: Call) -> None:
        if (initialiser := self.inherited(cls.lineage(), "__init__", instance)) is not ABSENT:
            self.call(initialiser, call)
            return
        fields = dict.fromkeys(name for one in reversed(cls.lineage()) for name in one.fields)
        instance.entries.update({**dict(zip(fields, call.args, strict=False)), **call.named})
        for name in fields:
            if name not in instance.entries:
                declared = self.own_member(instance, name)  # a function is a field's value here, and no method
                default = join(declared.function if type(declared) is Bound else declared, call.rest)
                instance.entries[name] = UNKNOWN if default is ABSENT else default
        if fields:
            instance.items = lambda: Seq([self.member(instance, name) for name in fields])
        elif _is_enum(cls):
            instance.entries["value"] = call.get(0)
            instance.show = lambda: operations.concatenate([self.to_text(call.get(0))])
        else:
            self._initialise_base(instance, call)
        if (finisher := self.own_member(instance, "__post_init__")) is not ABSENT:
            self.call(finisher, Call(()))

    def _initialise_base(self, instance: Value, call: Call) -> None:
        if type(instance) is Table and instance.cls and (bases := instance.cls.foreign_bases()):
            self.memory.store(instance, BASE, self.call(bases[0], call))

    def parent(self) -> Value:
        """What `super()` gives."""
        function, this = self.frame.function, self.frame.this
        if this is ABSENT and function and function.owner:  # a decorator's wrapper has passed `self` on
            this = next(iter(self.scope.entries.values()), ABSENT)
        if function is None or function.owner is None or not isinstance(this, Table):
            return UNKNOWN
        order = (this.cls or function.owner).lineage()
        later = order[order.index(function.owner) + 1 :] if function.owner in order else []
        proxy = Table({BASE: self.base_of(this) or UNKNOWN}, "instance")
        proxy.entries["__init__"] = Native(lambda call: self._initialise_base(this, call))
        for cls in reversed(later):
            self.charge_items(len(cls.entries))
            methods = {name: one for name, one in cls.entries.items() if getattr(one, "kind", "") != "property"}
            proxy.entries.update({name: self.bind(one, this) for name, one in methods.items()})
        return proxy

    def _comprehend(self, node: ast.ListComp | ast.DictComp, parts: list[ast.expr]) -> Seq:
        result = Seq([])

        def level(clauses: list[ast.comprehension]) -> int:
            if not clauses:
                values = [self.run(part) for part in parts]
                self.memory.extend(result, Seq([Seq(values) if len(values) > 1 else values[0]]))
                return 0

            def once(value: Value) -> int:
                self.assign(clauses[0].target, value)
                tests = [self.truth(self.run(test)) for test in clauses[0].ifs]
                if False in tests:
                    return 0
                return self.memory.maybe(lambda: level(clauses[1:])) if None in tests else level(clauses[1:])

            return self.loop(self.elements(self.run(clauses[0].iter)), once)

        outer, self.scope = self.scope, Scope(self.scope, self.scope.unit, "comprehension")
        try:
            level(node.generators)
        finally:
            self.scope = outer
        return result

    def _listcomp(self, node: ast.ListComp) -> Seq:
        return self._comprehend(node, [node.elt])

    _setcomp = _generatorexp = _listcomp

    def _dictcomp(self, node: ast.DictComp) -> Table:
        return self.update(Table({}), self._comprehend(node, [node.key, node.value]))

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        scope = self.scope
        while scope.kind == "comprehension" and scope.parent:
            scope = scope.parent
        value = self.run(node.value)
        self.memory.store(scope.shared.get(node.target.id, scope), node.target.id, value)
        return value

    def _match(self, node: ast.Match) -> int:
        subject = self.run(node.subject)

        def way(case: ast.match_case) -> int:
            for name, value in self._captures(case.pattern, subject):
                self.set_name(name, value)
            if case.guard:
                self.run(case.guard)
            return self.block(case.body)

        ways = [lambda case=case: way(case) for case in node.cases]
        last = node.cases[-1]
        exhaustive = isinstance(last.pattern, ast.MatchAs) and not last.pattern.pattern and not last.guard
        return self.branches(ways if exhaustive else [*ways, lambda: 0])

    def _captures(self, pattern: ast.pattern, subject: Value) -> Iterator[tuple[str, Value]]:
        for part in ast.walk(pattern):
            if name := getattr(part, "name", None) or getattr(part, "rest", None):
                yield name, subject if part is pattern else derived(subject)
