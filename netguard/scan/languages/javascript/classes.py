"""JavaScript's classes, and the functions that are used as classes."""

import ast
import functools

from netguard.scan.abstract import operations
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.objects import BASE, Bound, Call, Class, Function, Native, Ref, Scope, Table, Value
from netguard.scan.alternatives import ABSENT, OneOf, options
from netguard.scan.languages.javascript import methods, nodes
from netguard.scan.languages.javascript.variables import Variables
from netguard.scan.values import UNKNOWN

_FIELDS = "<fields>"


class Classes(Variables):
    def function_of(self, closure: nodes.Closure, scope: Scope) -> Function:
        if closure.form == "setter":
            self.has_setters = True
            self.escaped.add(closure)
        return Function(closure, scope, "property" if closure.form == "property" else "plain")

    def parent(self, owner: Class, this: Value) -> Value:
        """What `super` is."""
        if not owner.bases or not isinstance(this, Table):
            return UNKNOWN
        proxy = Table({BASE: self.base_of(this) or UNKNOWN}, "instance")
        for cls in reversed(owner.lineage()[1:]):
            self.charge_items(len(cls.entries))
            proxy.entries.update({key: Bound(one, this) for key, one in cls.entries.items() if type(one) is Function})
        proxy.entries["__call__"] = Native(lambda call: self._construct_parent(owner, this, call))
        return proxy

    def _prototype(self, node: nodes.Prototype) -> Class:
        bases = options(self.run(node.base)) if node.base else ()
        cls = Class({}, [methods.prototype_of(self, one) if type(one) is Function else one for one in bases])
        scope = Scope(self.scope, self.scope.unit)
        scope.entries[node.name] = cls
        for key, closure in [*node.methods, (ast.Constant(_FIELDS), node.fields)]:
            function = self.function_of(closure, scope)
            function.owner = cls
            name = operations.as_key(self.run(key))
            namesake = cls.entries.get(name, ABSENT)  # a static method and an instance's may share a name
            cls.entries[name] = function if name == _FIELDS else join(namesake, self.define(function))
            if name == UNKNOWN or (cls.foreign_bases() and name != "constructor"):
                self.escaped.add(closure)
        for member, decorator in node.decorators:
            self._decorate(cls, member, self.run(decorator))
        if node.statics.body:
            self.call(Bound(Function(node.statics, scope), cls), Call(()))
        return cls

    def _decorate(self, cls: Class, member: ast.expr | None, decorator: Value) -> None:
        """A library's decorator is taken to change nothing. The program's own may also wrap a method."""
        if type(decorator) not in (Function, Bound):
            return
        if member is None:
            self.call(decorator, Call([cls]))
            return
        name = operations.as_key(self.run(member))
        method = cls.entries.get(name, UNKNOWN)
        descriptor = Table({"value": method})
        function = decorator.function if type(decorator) is Bound else decorator
        is_standard = len(function.node.parameters.elts) == 2 and name in cls.entries  # the older kind takes three
        given = [method, Table({"name": name, UNKNOWN: UNKNOWN})] if is_standard else [cls, name, descriptor]
        results = options(join(self.call(decorator, Call(given)), descriptor.entries["value"]))
        if name in cls.entries:
            cls.entries[name] = join(method, *[one for one in results if type(one) is Function])

    def construct(self, cls: Class, instance: Table, call: Call) -> None:
        instance.entries.setdefault("constructor", cls)
        own = cls.entries.get("constructor")
        if own is None or not cls.bases:
            self._construct_parent(cls, instance, call)
        if type(own) is Function:
            self.call(Bound(own, instance), call)

    def _construct_parent(self, cls: Class, instance: Table, call: Call) -> None:
        """Fields are set once the parent's constructor has run."""
        for base in cls.bases:
            if isinstance(base, Class):
                self.construct(base, instance, call)
            else:
                self.memory.store(instance, BASE, self.call(base, call))
        if type(fields := cls.entries.get(_FIELDS)) is Function and fields.node.body:
            self.call(Bound(fields, instance), Call(()))

    def _new(self, node: nodes.New) -> Value:
        callee, call = self.run(node.func), self.call_arguments(node)
        self.point_at(node)
        if type(callee) is OneOf:
            return self.either([functools.partial(self._instance_of, one, call) for one in callee.options])
        return self._instance_of(callee, call)

    def _instance_of(self, callee: Value, call: Call) -> Value:
        if type(callee) is not Function:
            return self.call(callee, call)
        instance = Table({}, "instance", methods.prototype_of(self, callee))
        result = self.call(Bound(callee, instance), call)
        return result if isinstance(result, Table | Function | Ref) else instance
