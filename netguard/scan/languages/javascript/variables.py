"""JavaScript's variables, of which a module's may get their values after they are imported or first read."""

import ast
import functools

from netguard.scan.abstract.joining import lift
from netguard.scan.abstract.memory import Place
from netguard.scan.abstract.objects import Scope, Table, Value
from netguard.scan.abstract.program import Interpreter
from netguard.scan.languages.javascript import nodes


class Variables(Interpreter):
    @functools.cached_property
    def undeclared(self) -> set[Place]:
        """The names of running modules whose declarations are yet to come."""
        return set()

    @functools.cached_property
    def _followers(self) -> dict[Place, dict[Place, None]]:
        """For a name that was imported or exported while it had no value, the places that it was copied to."""
        return {}

    def _scope_of(self, name: str) -> Scope:
        scope = self.scope
        while name not in scope.entries and scope.parent is not None:
            scope = scope.parent
        return scope

    def set_name(self, name: str, value: Value) -> None:
        place = (self._scope_of(name), name)
        self.undeclared.discard(place)
        self._share(place, value)

    def _share(self, first: Place, value: Value) -> None:
        if first not in self._followers:
            self.memory.store(*first, value)
            return
        waiting, seen = [first], set()
        while waiting:
            if (place := waiting.pop()) not in seen:
                self.step()
                seen.add(place)
                self.memory.store(*place, value)
                waiting += self._followers.get(place, ())

    def put_entry(self, table: Table, key: Value, value: Value, *, certain: bool) -> None:
        super().put_entry(table, key, value, certain=certain)
        if self._followers and (table, key) in self._followers:
            self._share((table, key), table.entries.get(key, value))

    def _name(self, node: ast.Name) -> Value:
        """In `main(); const HOST = ...`, what follows an `await` in `main` runs once `HOST` is set."""
        value = super()._name(node)
        if value is None and ((scope := self._scope_of(node.id)), node.id) in self.undeclared:
            self.wait_for(scope)
        return value

    def _bindings(self, node: nodes.Bindings) -> int:
        """Imports are live: in a circle of modules, or after `export let db`, the value comes later."""
        module, exports = node.source and self.run(node.source), node.target and self.run(node.target)
        for name, alias in node.pairs:
            if node.source:
                source, value = module, lift(self.subscript, module, name)
            else:
                source, value = self._scope_of(name), self.lookup(name)
            target = exports if node.target else self._scope_of(alias)
            if isinstance(target, Table):
                self.undeclared.discard((target, alias))
                self._share((target, alias), value)
                if value is None and isinstance(source, Table):
                    self._followers.setdefault((source, name), {})[target, alias] = None
        return 0
