"""Expressions and assignment, as far as the languages agree on them."""

import ast
import functools
from abc import abstractmethod
from typing import Any

from netguard.scan.abstract import foreign, load_checks, operations
from netguard.scan.abstract.conversions import truth, wrap
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import OFF, SETTER, Call, Off, Ref, Seq, Table, Unset, Value, assumed, is_number
from netguard.scan.alternatives import ABSENT, OneOf, is_hole, options
from netguard.scan.values import OPAQUE, UNKNOWN

_FEW = 32  # entries, any of which a key that is not known may overwrite
_FACTS = (None, "", "http", "https", "http:", "https:", "ws", "wss", "string", "object", "function")


def _is_fact(side: ast.expr) -> bool:
    if isinstance(side, ast.UnaryOp):  # -1, which says that something was not found
        return isinstance(side.op, ast.USub) and isinstance(side.operand, ast.Constant) and side.operand.value == 1
    return isinstance(side, ast.Constant) and side.value in _FACTS


class Expressions(Machine):
    @abstractmethod
    def global_name(self, name: str) -> Value: ...

    @abstractmethod
    def set_name(self, name: str, value: Value) -> None: ...

    @abstractmethod
    def binary(self, operation: type, left: Value, right: Value) -> Value: ...

    @abstractmethod
    def subscript(self, value: Value, key: Value) -> Value: ...

    def truth(self, value: Value) -> bool | None:
        return truth(value)

    def library_member(self, ref: Ref, name: str) -> Value:
        return foreign.member(self, ref, name)

    def call_foreign(self, callee: Value, name: str | None, call: Call) -> Value:
        return foreign.call(self, callee, name, call)

    def lookup(self, name: str) -> Value:
        scope: Any = self.scope
        while scope is not None:
            if name in scope.entries:
                return scope.entries[name]
            scope = scope.parent
        return self.global_name(name)

    def decide(self, test: ast.expr) -> bool | Off | None:
        """A condition's outcome. A flag, or a comparison with anything but a scheme or a type, may go either way."""
        value = self.run(test)
        if self.picks_branches:
            return self.truth(value)
        if type(value) is Off:
            return OFF
        while isinstance(test, ast.UnaryOp):
            test = test.operand
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.NotEq):
            sides = (test.left, test.comparators[0])
            if not any(map(_is_fact, sides)):
                return None
        elif type(value) is bool and isinstance(test, ast.Name | ast.Constant | ast.Attribute | ast.Subscript):
            return None
        return self.truth(value)

    def assign(self, target: ast.AST, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.set_name(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, value)
        elif isinstance(target, ast.Attribute):
            self._set_attribute(self.run(target.value), target.attr, value)
        elif isinstance(target, ast.Subscript):
            self.put(self.run(target.value), self.run(target.slice), value)

    def _set_attribute(self, holder: Value, name: str, value: Value) -> None:
        setter = self.own_member(holder, SETTER + name) if self.has_setters and type(holder) is Table else ABSENT
        if setter is ABSENT:
            self.put(holder, name, value)
        else:
            self.call_member(setter, holder, Call([value]))

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        sequence = lift(self.elements, value)
        star = len(targets)
        for position, target in enumerate(targets):
            if isinstance(target, ast.Starred):
                star = position
                self.assign(target.value, lift(operations.sliced, sequence, star, star + 1 - len(targets) or None))
            else:
                found = lift(operations.item, sequence, position if position < star else position - len(targets))
                self.assign(target, self.missing if found is ABSENT else found)

    def put(self, holder: Value, key: Value, value: Value) -> None:
        certain = type(holder) is not OneOf and type(key) is not OneOf
        for one in options(holder):
            for name in map(operations.as_key, options(key)):
                if isinstance(one, Table):
                    if is_hole(key) and len(one.entries) < _FEW:
                        for overwritten in list(one.entries):
                            self.memory.add(one, overwritten, value)
                    self.put_entry(one, name, value, certain=certain and name != UNKNOWN)
                elif type(one) is Seq:
                    self._put_item(one, name, value, certain=certain)
                else:
                    foreign.set_member(self, one, str(name), value)

    def put_entry(self, table: Table, key: Value, value: Value, *, certain: bool) -> None:
        if table.cls and (base := self.base_of(table)) is not None:
            foreign.set_member(self, base, str(key), value)
        if certain:
            self.memory.store(table, key, value)
        else:
            self.memory.add(table, key, value)

    def _put_item(self, sequence: Seq, index: Value, value: Value, *, certain: bool) -> None:
        if type(index) is int and sequence.firm is None and -len(sequence.items) <= index < len(sequence.items):
            certain = certain and self.memory.is_certain(sequence)
            sequence.items[index] = value if certain else join(sequence.items[index], value)
        else:
            if index != len(sequence.items):
                sequence.loosen(0)
            self.memory.extend(sequence, Seq([value]))

    def update(self, table: Table, source: Value) -> Table:
        """Copy entries in, as a spread does."""
        for one in options(source):
            if isinstance(one, Table):
                self.charge_items(len(one.entries))
                for key, value in list(one.entries.items()):
                    self.put_entry(table, key, value, certain=type(source) is not OneOf and key != UNKNOWN)
                if one is self.variables:
                    self.memory.add(table, UNKNOWN, UNKNOWN)
            elif type(one) is Seq:
                for item in list(one.items):
                    self.put(table, self.subscript(item, 0), self.subscript(item, 1))
            elif isinstance(one, str | Ref) and truth(one) is None:
                for key in [*table.entries, UNKNOWN]:
                    self.memory.add(table, key, derived(one))
        return table

    def gather(self, nodes: list[ast.expr]) -> Seq:
        result = Seq([])
        for node in nodes:
            if isinstance(node, ast.Starred):
                self.memory.extend(result, self.charged(self.elements(self.run(node.value))))
            else:
                result.items.append(self.run(node))
        return result

    def call_arguments(self, node: ast.Call) -> Call:
        if self.only_imports and not self.is_guessing:
            is_own = self.scope.unit is self.main.unit
            self.only_imports = load_checks.only_looks(node) if is_own else not load_checks.starts_an_application(node)
        args = self.gather(node.args)
        rest = ABSENT if args.firm is None else join(*args.items[args.firm :])
        named: dict[str, Value] = {}
        for keyword in node.keywords:
            if keyword.arg:
                named[keyword.arg] = self.run(keyword.value)
            else:
                spread = self.update(Table({}), self.run(keyword.value)).entries
                rest = join(rest, spread.pop(UNKNOWN, ABSENT))
                named.update({str(key): value for key, value in spread.items()})
        return Call(args.items, named, rest)

    def _call(self, node: ast.Call) -> Value:
        if self.edits and not self.is_following and self.is_new_call(node):
            return self._follow(node)
        function = node.func
        target = self.run(function.value if isinstance(function, ast.Attribute) else function)
        call = self.call_arguments(node)
        self.point_at(node)
        if isinstance(function, ast.Attribute):
            return self.method(target, function.attr, call)
        return self.call(target, call)

    def _follow(self, node: ast.Call) -> Value:
        """The agent has just written this call, so it is not excused for lying in or behind unread code."""
        self.fund_new_call(node)
        self.is_following = True
        try:
            if not self.is_guessing or self.is_unlikely_guess:
                return self._call(node)
            with self.scan.guessing(is_guessed=False):
                return self._call(node)
        finally:
            self.is_following = False

    def _constant(self, node: ast.Constant) -> Value:
        return node.value if type(node.value) is str else wrap(node.value)

    def _name(self, node: ast.Name) -> Value:
        return self.opened(self.lookup(node.id)) if self.is_following else self.lookup(node.id)

    def _attribute(self, node: ast.Attribute) -> Value:
        return self.member(self.run(node.value), node.attr)

    def _subscript(self, node: ast.Subscript) -> Value:
        value = self.run(node.value)
        if isinstance(part := node.slice, ast.Slice):
            bounds = [bound and self.run(bound) for bound in (part.lower, part.upper, part.step)]
            return self.charged(lift(operations.sliced, value, *bounds))
        return self.charged(lift(self.subscript, value, self.run(part)))

    def _list(self, node: ast.List) -> Value:
        return self.gather(node.elts)

    def _dict(self, node: ast.Dict) -> Value:
        table = Table({})
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.update(table, self.run(value))
            else:
                self.put(table, self.run(key), self.run(value))
        return table

    def _joinedstr(self, node: ast.JoinedStr) -> Value:
        return self.charged(operations.concatenate([self.to_text(self.run(part)) for part in node.values]))

    def _binop(self, node: ast.BinOp) -> Value:
        pending = []  # a long `a + b + ...` is as deep as it is long
        left: ast.expr = node
        while isinstance(left, ast.BinOp):
            pending.append(left)
            left = left.left
        value = self.run(left)
        for outer in reversed(pending):
            value = self.operate(outer.op, value, self.run(outer.right))
        return value

    def operate(self, operator: ast.operator, left: Value, right: Value) -> Value:
        left, right = (
            join(*[one for one in options(side) if one is not None or side is None]) for side in (left, right)
        )
        return self.charged(lift(functools.partial(self.binary, type(operator)), left, right))

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        value = self.run(node.operand)
        if isinstance(node.op, ast.Not):
            return UNKNOWN if (known := self.truth(value)) is None else not known
        if isinstance(node.op, ast.USub):
            return lift(functools.partial(operations.arithmetic, ast.Sub, 0), value)
        return value if isinstance(node.op, ast.UAdd) and is_number(value) else OPAQUE

    def _boolop(self, node: ast.BoolOp) -> Value:
        stops_at = isinstance(node.op, ast.Or)
        value = self.run(node.values[0])
        for operand in node.values[1:]:
            kept = [
                one
                for one in options(value)
                if self.truth(one) in (stops_at, None) and not (stops_at and type(one) is Unset)
            ]
            value = self.otherwise(value, kept, operand, all(self.truth(one) is stops_at for one in options(value)))
        return value

    def otherwise(self, value: Value, kept: list[Value], operand: ast.expr, settled: bool) -> Value:
        """`operand` replaces the alternatives of `value` that are not `kept`."""
        if settled:
            if value is not OFF:
                self.rule_out(lambda: self.run(operand))
            return value
        return join(*kept, self.memory.maybe(lambda: self.run(operand))) if kept else assumed(self.run(operand), value)

    def _compare(self, node: ast.Compare) -> Value:
        values = [self.run(side) for side in (node.left, *node.comparators)]
        if len(values) > 2:
            return UNKNOWN
        if type(node.ops[0]) is ast.In and not self.picks_branches and self.lacks_switch(values[1], values[0]):
            return OFF
        compare = operations.compare_exactly if self.picks_branches else operations.compare
        found = lift(functools.partial(compare, type(node.ops[0])), *values)
        return UNKNOWN if type(found) is OneOf else found

    def _ifexp(self, node: ast.IfExp) -> Value:
        decided = self.decide(node.test)
        if decided is None:
            return self.either([lambda: self.run(node.body), lambda: self.run(node.orelse)])
        if decided is not OFF:
            self.rule_out(lambda: self.run(node.orelse if decided else node.body))
        return self.run(node.body if decided else node.orelse)

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        value = self.run(node.value)
        self.assign(node.target, value)
        return value

    def _await(self, node: ast.Await) -> Value:
        return self.run(node.value)

    def _starred(self, node: ast.Starred) -> Value:
        return derived(self.run(node.value))

    def _yield(self, node: ast.Yield) -> Value:
        self.frame.yielded.append(node.value and self.run(node.value))
        return UNKNOWN

    def _yieldfrom(self, node: ast.YieldFrom) -> Value:
        self.frame.yielded += self.charged(self.elements(self.run(node.value))).items
        return UNKNOWN
