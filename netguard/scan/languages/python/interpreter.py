"""Python's statements, operators and imports."""

import ast
import functools
import os
from typing import Any

from netguard.model import GapKind
from netguard.scan.abstract import callbacks, containers, foreign, load_checks, operations, sizes
from netguard.scan.abstract.conversions import one_text, text
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Bound, Call, Ref, Scope, Seq, Table, Value, is_number
from netguard.scan.alternatives import ABSENT, is_hole
from netguard.scan.languages.python import builtins, formatting, functional, methods, mocks, modules, parsing, skeleton
from netguard.scan.languages.python.imports import Imports
from netguard.scan.values import UNKNOWN, is_known

_CUSTOMARY_NAMES = {"pd": "pandas", "np": "numpy", "pl": "polars", "plt": "matplotlib"}
_PYTHON_2_NAMES = {"unicode": "str", "basestring": "str", "unichr": "chr", "xrange": "range", "raw_input": "input"}
_LARGEST_REPEAT = 10_000
_OPERATORS: dict[type, str] = {  # those that programs use to put steps or addresses together
    ast.BitOr: "__or__", ast.RShift: "__rshift__", ast.Div: "__truediv__",
}  # fmt: skip


class Python(Imports):
    language = "python"
    natives = builtins.NATIVES | functional.NATIVES | modules.NATIVES
    missing = UNKNOWN

    def run_source(self, source: str, path: str | None, scope: Scope | None) -> Value:
        tree = self._parse(source, path if scope is None or scope is self.main else None)
        if tree is None:
            if not (parsing.cannot_start(source) or self._fails_harmlessly(source, path)):
                self.report_unparsed(source)
            return UNKNOWN
        scope = self.open_scope(scope, path)
        if scope is self.main:
            self.program = tree
        elif path:
            self.modules[path] = scope
        outer, self.scope = self.scope, scope
        try:
            if len(tree.body) == 1 and isinstance(only := tree.body[0], ast.Expr) and not path:
                return self._expr(only) if parsing.is_hole_name(only.value) else self.run(only.value)
            if scope is self.main and path and os.path.basename(path) == "__main__.py":
                self.import_module(".")  # `python -m package` runs the package's own module first
            self.top_level(tree.body)
        finally:
            self.scope = outer
        return scope

    def _fails_harmlessly(self, source: str, path: str | None) -> bool:
        """Python will refuse this text, and say why better than a gap would. New code that may connect stays one."""
        if self.scan.in_call_text:
            return False
        committed = self.scan.workspace.committed_text(path) if path else ""
        if committed and not self.may_reach_out(source) and parsing.parse(committed):  # so an edit has broken it
            return True
        return not self.may_reach_out(self.added_lines(source, path)) and parsing.is_mistyped(source)

    def _parse(self, source: str, module: str | None) -> ast.Module | None:
        source = sizes.fitted(source, "*")
        if module is None:
            return parsing.parse(source)
        committed = source if self.scan.file.is_projects else self.scan.workspace.committed_text(module)
        return skeleton.parse(source, committed) if committed else parsing.parse(source)

    def global_name(self, name: str) -> Value:
        scope = self.module_scope()
        if name == "__name__":
            return "__main__" if scope is self.main or not scope.unit.path else "module"
        if name == "__file__":
            return scope.unit.path or UNKNOWN
        if not is_known(name):
            return derived(name)
        starred = self.starred(name)
        for ref in starred:
            if type(ref) is not Ref or callbacks.is_modelled(self, ref):
                return self._special(ref)
        if name == "__builtins__":
            return foreign.reference(self, "builtins")
        if name in builtins.NAMES or (name in _PYTHON_2_NAMES and not starred):
            return foreign.member(self, foreign.reference(self, "builtins"), _PYTHON_2_NAMES.get(name, name))
        return starred[-1] if starred else foreign.reference(self, _CUSTOMARY_NAMES.get(name, name))

    def library_member(self, ref: Ref, name: str) -> Value:
        return ref if name == "__call__" else self._special(foreign.member(self, ref, name))

    def _special(self, found: Value) -> Value:
        path = found.path if type(found) is Ref else ""
        return modules.VALUES[path](self) if path in modules.VALUES else found

    def builtin_member(self, value: Value, name: str) -> Value:
        return methods.member(self, value, name)

    def builtin_method(self, receiver: Value, name: str, call: Call) -> Value:
        return methods.call_method(self, receiver, name, call)

    def special_method(self, value: Value, name: str, *args: Value) -> Value:
        """ABSENT unless it is an instance whose class has this method."""
        found = self.own_member(value, name) if type(value) is Table and value.cls else ABSENT
        return self.call(found, Call(args)) if type(found) is Bound else ABSENT

    def to_text(self, value: Value) -> Value:
        found = self.special_method(value, "__str__")
        return text(value if found is ABSENT else found)

    def elements(self, value: Value) -> Seq:
        for name in ("__iter__", "__aiter__"):
            if (found := self.special_method(value, name)) is not ABSENT:
                return operations.elements(found)
        return operations.elements(value)

    def subscript(self, value: Value, key: Value) -> Value:
        if value is self.variables:
            return self.variable(key)
        if type(value) is Ref and value.path == "sys.modules":
            return self.dynamic_import(key)
        if type(value) is Ref and value.path.endswith(".__dict__"):
            return self.member(value.at(value.path.removesuffix(".__dict__")), one_text(key))
        if type(value) is Ref:
            return value.at(f"{value.library}.item()") if "received" not in value.state.entries else derived(value)
        if not isinstance(value, Table):
            found = operations.item(value, key)
        elif (found := self.special_method(value, "__getitem__", key)) is ABSENT:
            by_position = value.items and type(key) is int
            found = operations.item(self.elements(value), key) if by_position else operations.entry(value, key)
        return derived(value) if found is ABSENT else found

    def put(self, holder: Value, key: Value, value: Value) -> None:
        is_replaced = type(holder) is Ref and holder.path == "sys" and key == "path"
        if is_replaced or (type(value) is Seq and holder is self.search_path()):  # or `sys.path[:0] = [...]`
            self._add_to_search_path(value)
        else:
            super().put(holder, key, value)

    def _add_to_search_path(self, folders: Value) -> None:
        path = self.search_path()
        self.charge_items(len(path.items))
        self.memory.extend(path, Seq([one for one in self.elements(folders).items if one not in path.items]))

    def binary(self, operation: type, left: Value, right: Value) -> Value:
        if (
            type(left) is Table
            and (own := self.special_method(left, _OPERATORS.get(operation, ""), right)) is not ABSENT
        ):
            return own
        if type(left) is Table and left.show:
            left = left.show()
        if operation is ast.Mult and type(right) is int and isinstance(left, str | Seq):
            return self._repeated(left, right)
        if type(left) is Seq or (operation is ast.Add and type(right) is Seq):
            return self._combined(operation, self.elements(left), right)
        if operation is ast.BitOr and type(left) is Table:
            return self.update(self.update(Table({}), left), right)
        if operation is ast.Mod and isinstance(left, str) and not is_hole(left):
            return formatting.percent(self, left, right)
        return _on_numbers_or_text(operation, left, right)

    def _combined(self, operation: type, left: Seq, right: Value) -> Seq:
        """Lists are added, and any other operator is one of sets."""
        if operation is ast.Add:
            return operations.chain(left, self.elements(right))
        if operation in (ast.Sub, ast.BitAnd):
            return containers.shuffled(left)
        return Seq(left.items + self.elements(right).items, 0)

    def _repeated(self, value: str | Seq, count: int) -> Value:
        if isinstance(value, str):
            return value * count if len(value) * count < _LARGEST_REPEAT and not is_hole(value) else derived(value)
        return (
            Seq(value.items * count)
            if len(value.items) * count < 100 and value.firm is None
            else Seq(value.items[:], 0)
        )

    def _formattedvalue(self, node: ast.FormattedValue) -> Value:
        value = self.run(node.value)
        conversion = chr(node.conversion) if node.conversion > 0 else None
        return formatting.field(self, value, conversion, self.run(node.format_spec) if node.format_spec else "")

    def _templatestr(self, node: Any) -> Value:
        return derived(*[self.run(part.value) for part in node.values if not isinstance(part, ast.Constant)])

    def _tuple(self, node: ast.Tuple) -> Seq:
        found = self.gather(node.elts)
        found.kind = type(node).__name__.lower()
        return found

    _set = _tuple

    def _slice(self, node: ast.Slice) -> Value:
        return derived(*[self.run(bound) for bound in (node.lower, node.upper, node.step) if bound])

    def _expr(self, node: ast.Expr) -> int:
        if parsing.is_hole_name(node.value):
            self.scan.unknown_code(self.run(node.value))
        return super()._expr(node)

    def _assign(self, node: ast.Assign) -> int:
        value = self.run(node.value)
        for target in node.targets:
            self.assign(target, value)
        return 0

    def _annassign(self, node: ast.AnnAssign) -> int:
        if node.value:
            self.assign(node.target, self.run(node.value))
        return 0

    def _augassign(self, node: ast.AugAssign) -> int:
        left, right = self.run(node.target), self.run(node.value)
        if type(left) is Seq and left.kind != "tuple" and isinstance(node.op, ast.Add | ast.BitOr):
            self.memory.extend(left, self.charged(self.elements(right)))
        elif type(left) is Table and left.kind == "dict" and isinstance(node.op, ast.BitOr):
            self.update(left, right)
        else:
            self.assign(node.target, self.operate(node.op, left, right))
        return 0

    def _with(self, node: ast.With) -> int:
        managers = []
        for item in node.items:
            managers.append(self.run(item.context_expr))
            value = lift(self._entered, managers[-1])
            if item.optional_vars:
                self.assign(item.optional_vars, value)
        patches = list(filter(mocks.is_patch, managers))
        run = functools.partial(mocks.while_patched, self, patches, lambda: self.block(node.body))
        return self.branches([run, lambda: 0]) if any(map(_swallows_errors, node.items)) else run()

    def _entered(self, manager: Value) -> Value:
        if mocks.is_patch(manager):
            return manager.entries["mock"]
        if type(manager) is Seq and manager.kind == "generator":
            return operations.element(manager)
        found = join(self.special_method(manager, "__enter__"), self.special_method(manager, "__aenter__"))
        return manager if found is ABSENT else found

    def _assert(self, node: ast.Assert) -> int:
        self.gather([node.test, node.msg] if node.msg else [node.test])
        return 0

    def _delete(self, node: ast.Delete) -> int:
        for target in node.targets:
            if isinstance(target, ast.Name) and target.id in self.scope.entries:
                self.set_name(target.id, join(self.scope.entries[target.id], self.global_name(target.id)))
            elif isinstance(target, ast.Attribute):
                self.run(target.value)
            elif isinstance(target, ast.Subscript):
                holder, _ = self.run(target.value), self.run(target.slice)
                if type(holder) is Seq:
                    holder.loosen(0)
        return 0

    def _if(self, node: ast.If) -> int:
        test = node.test
        guards_main = isinstance(test, ast.Compare) and getattr(test.left, "id", "") == "__name__"
        if guards_main and (known := self.truth(self.run(test))) is not None:
            return self.block(node.body if known else node.orelse)
        return super()._if(node)

    _asyncwith = _with
    _asyncfor = Imports._for
    _trystar = Imports._try
    _typealias = Imports._pass

    def _unparsed(self, node: skeleton.Unparsed) -> int:
        self.charge_body(node, len(node.text))
        if node.statements is None:
            self.scan.gap(GapKind.PARSE_ERROR)
            return 0
        return self.block(node.statements)


def _swallows_errors(item: ast.withitem) -> bool:
    """So the block may stop anywhere, and what follows it runs even after a `raise`."""
    manager = item.context_expr
    name = load_checks.last_name(manager.func) if isinstance(manager, ast.Call) else ""
    return name in ("suppress", "raises") or name.startswith("assertRaises")


def _on_numbers_or_text(operation: type, left: Value, right: Value) -> Value:
    if (is_number(left) and is_number(right)) or type(left) in (int, float) or type(right) in (int, float):
        return operations.arithmetic(operation, left, right)
    if operation is ast.Add and not (is_hole(left) and is_hole(right)):
        return operations.concatenate([text(left), text(right)])
    return operations.join_paths(left, right) if operation is ast.Div else derived(left, right)
