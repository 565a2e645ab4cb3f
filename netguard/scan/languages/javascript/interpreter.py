"""JavaScript's scopes, functions, classes and operators."""

import ast
import functools
import os
import re
from collections.abc import Callable
from typing import Any

from netguard.scan.abstract import foreign, operations, sizes
from netguard.scan.abstract.conversions import text, truth
from netguard.scan.abstract.importers import ANY_MODULE
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import (
    Bound,
    Call,
    Function,
    Ref,
    Scope,
    Seq,
    Table,
    Unset,
    Value,
    is_number,
)
from netguard.scan.abstract.statements import ALWAYS, BREAK
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.disk import upwards
from netguard.scan.languages.javascript import builtins, imports, methods, modules, nodes, strings, urls
from netguard.scan.languages.javascript.classes import Classes
from netguard.scan.languages.javascript.lower_statements import lower
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_IMPORT = re.compile(r"""(?:from |require\()["'](?:node:)?((?:@[\w.-]+/)?[\w-]+)""")
_SPECIFIER = re.compile(r"""(?:from|import|require)[\s(]*+["']([^"'\n]{1,300})["']""")
_COMPUTED_IMPORT = re.compile(r"""(?:import|require) ?\((?!\s*["'][^"'\n]{1,300}["']\s*[,)])|Worker\(|fork\(""")
_ROOTS = frozenset({"globalThis", "global", "window", "self"})
_SAME_MODULE = frozenset({"default", "promises", "posix"})


class JavaScript(Classes):
    language = "javascript"
    natives = builtins.NATIVES | modules.NATIVES | urls.NATIVES
    missing = None
    extensions = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    manifest = "package.json"
    skimmed_per_step = 32

    @staticmethod
    def imported_names(source: str) -> set[str]:
        names = set(_IMPORT.findall(source))
        return names | {"globalThis"} if "fetch(" in source or "new WebSocket" in source else names

    @staticmethod
    def imported_stems(source: str) -> set[str]:
        stems = {stem for name in _SPECIFIER.findall(source) for stem in _stems(name)}
        return stems | {ANY_MODULE} if _COMPUTED_IMPORT.search(source) else stems

    def package_of(self, path: str) -> str:
        """Such as `src` or `scripts`: the topmost folder below the one with `package.json`."""
        package = os.path.dirname(path)
        for folder in upwards(package):
            if self.scan.workspace.exists(os.path.join(folder, "package.json"), folder):
                return package
            package = folder
        return os.path.dirname(path)

    def is_unchanged(self, function: Function) -> bool:
        path, body = function.scope.unit.path, function.node.body
        if not path or not body or type(body[-1]) is not nodes.Unlowered:
            return False
        committed = self.scan.workspace.committed_text(path)
        self.scan.budget.charge_appending(len(committed))  # searching is about as quick
        return bool(committed) and body[-1].text() in committed

    def run_source(self, source: str, path: str | None, scope: Scope | None) -> Value:
        program, may_hide_code = lower(sizes.fitted(source, "..."), path)
        if may_hide_code:
            self.report_unparsed(source)
        if program is None:
            return UNKNOWN
        inner = self.open_scope(scope, path)
        module = self._start_module(inner, path) if inner is self.main or scope is None else None
        outer, self.scope = self.scope, inner
        try:
            names = [name for name in program.names if name not in inner.entries]
            inner.entries.update(dict.fromkeys(names))
            self.undeclared.update((inner, name) for name in names)
            if module is None and len(program.body) == 1 and isinstance(only := program.body[0], ast.Expr):
                return self.run(only.value)
            self.top_level(program.body)
        finally:
            self.scope = outer
        return module.entries["exports"] if module else UNKNOWN

    def _start_module(self, scope: Scope, path: str | None) -> Table:
        exports = Table({})
        module = Table({"exports": exports})
        module.entries["require"] = self.global_name("require")
        scope.entries.update({"module": module, "<module>": module, "exports": exports})
        if path:
            self.modules[path] = exports
        return module

    def point_at(self, node: ast.AST) -> None:
        if getattr(node, "span", None):
            super().point_at(node)

    def global_name(self, name: str) -> Value:
        if name in modules.VALUES:
            return modules.VALUES[name](self)
        if not is_known(name):
            return derived(name)
        root = foreign.reference(self, "globalThis")
        if name in _ROOTS or name == "this":
            return root
        if name in builtins.CONNECTING or f"globalThis.{name}" in root.state.entries:
            return foreign.member(self, root, name)
        return foreign.reference(self, name, "builtins" if name in builtins.LOCAL or name[:1] == "<" else None)

    def library_member(self, ref: Ref, name: str) -> Value:
        if ref.path == "globalThis":
            return self.global_name(name)
        if name in _SAME_MODULE and ref.path == ref.library.replace(".", "_"):
            return ref
        path = f"{ref.path}.{name}"
        if name == "argv" and path in modules.VALUES:  # one list, which the program may change or replace
            if path not in ref.state.entries:
                ref.state.entries[path] = modules.VALUES[path](self)
            return ref.state.entries[path]
        return modules.VALUES[path](self) if path in modules.VALUES else foreign.member(self, ref, name)

    def builtin_member(self, value: Value, name: str) -> Value:
        return methods.member(self, value, name)

    def builtin_method(self, receiver: Value, name: str, call: Call) -> Value:
        return methods.call_method(self, receiver, name, call)

    def call_member(self, member: Value, receiver: Table, call: Call) -> Value:
        return self.call(lift(lambda one: Bound(one, receiver) if type(one) is Function else one, member), call)

    def truth(self, value: Value) -> bool | None:
        return True if isinstance(value, Seq | Table) else truth(value)

    def to_text(self, value: Value) -> Value:
        if type(value) is Seq:
            return operations.join_text(",", value)
        if type(value) is Table and type(own := self.own_member(value, "toString")) in (Function, Bound):
            return text(self.call_member(own, value, Call(())))
        return text(value)

    def elements(self, value: Value) -> Seq:
        if type(value) is Table and value.kind == "map":
            return operations.over(value, operations.pair)
        if type(value) is Table and (own := self.own_member(value, methods.ITERATOR)) is not ABSENT:
            value = self.call_member(own, value, Call(()))
            if type(value) is Table:  # an iterator that is written out
                return Seq([self.member(self.method(value, "next", Call(())), "value")], 0)
        return operations.elements(value)

    def subscript(self, value: Value, key: Value) -> Value:
        if isinstance(key, str) and (is_known(key) or isinstance(value, Ref | Table)) and not key.isdigit():
            return self.member(value, key)
        if isinstance(value, Table):
            is_index = isinstance(key, str) and key.isdecimal() and int(key[:9]) in value.entries
            found = operations.entry(value, int(key[:9]) if is_index else key)
            return self.member(value, str(key)) if found is ABSENT else found
        found = operations.item(value, int(key[:9]) if isinstance(key, str) and key.isdecimal() else key)
        return None if found is ABSENT else found

    def binary(self, operation: type, left: Value, right: Value) -> Value:
        if operation is not ast.Add or (is_number(left) and is_number(right)):
            return operations.arithmetic(operation, left, right)
        if (is_hole(left) or left is None) and (is_hole(right) or is_number(right)):
            return derived(left, right)
        return operations.concatenate([self.to_text(left), self.to_text(right)])

    def assign(self, target: ast.AST, value: Value) -> None:
        if isinstance(target, nodes.Default):
            self.assign(target.target, self._unless_missing(value, target.value))
        elif isinstance(target, nodes.Members):
            taken = []
            for key, inner in target.pairs:
                if key is None:
                    rest = self.update(Table({}), value).entries
                    self.assign(inner, Table({name: one for name, one in rest.items() if name not in taken}))
                else:
                    taken.append(self.run(key))
                    self.assign(inner, lift(self.subscript, value, taken[-1]))
        else:
            super().assign(target, value)

    def put(self, holder: Value, key: Value, value: Value) -> None:
        for one in options(holder):
            if type(one) is Function:
                methods.set_on_function(self, one, key, value)
        super().put(holder, key, value)

    def put_entry(self, table: Table, key: Value, value: Value, *, certain: bool) -> None:
        if table.kind == "url":
            key, value = urls.before_setting(self, table, key, value)
        super().put_entry(table, key, value, certain=certain)

    def _unless_missing(self, value: Value, default: ast.expr) -> Value:
        kept = [one for one in options(value) if one is not None and type(one) is not Unset]
        settled = len(kept) == len(options(value)) and not any(map(is_hole, kept))
        return self.otherwise(value, kept, default, settled)

    def _attribute(self, node: ast.Attribute) -> Value:
        value = super()._attribute(node)
        if node.attr == "location" and value == DOWNLOADED and self.scan.in_project_code and _is_headers(node.value):
            return f"/{DOWNLOADED}"  # a redirect names no new host, as it does not where a library follows it
        return value

    def _coalesce(self, node: nodes.Coalesce) -> Value:
        return self._unless_missing(self.run(node.left), node.right)

    def _default(self, node: nodes.Default | nodes.Members) -> Value:
        return UNKNOWN  # a pattern where a value belongs, in code that did not parse

    _members = _default

    def _sequence(self, node: nodes.Sequence) -> Value:
        return [self.run(part) for part in node.parts][node.result]

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        value = self.run(node.value)
        self.point_at(node)
        self.assign(node.target, value)
        return value

    def _unreadable(self, node: nodes.Unreadable) -> Value:
        self.scan.unknown_code(node.text)
        return UNKNOWN

    def _pattern(self, node: nodes.Pattern) -> Value:
        return strings.pattern(node.source, node.flags)

    def _import(self, node: nodes.Import) -> Value:
        name = self.run(node.source)
        self.point_at(node)
        return imports.require(self, Call([name]))

    def _closure(self, node: nodes.Closure) -> Function:
        return self.define(self.function_of(node, self.scope))

    def run_body(self, function: Function, call: Call) -> Value:
        node, names = function.node, self.scope.entries
        names.update(dict.fromkeys(node.names))
        given = Seq(list(call.args)) if call.rest is ABSENT else Seq([*call.args, call.rest], len(call.args))
        if node.form != "arrow":
            names["this"] = UNKNOWN if self.frame.this is ABSENT else self.frame.this
            names.setdefault("arguments", given)
            if function.owner:
                names["super"] = self.parent(function.owner, names["this"])
        self.assign(node.parameters, given)
        return self.result(self.block(node.body))

    def _call(self, node: ast.Call) -> Value:
        if not isinstance(function := node.func, ast.Subscript):
            return super()._call(node)
        receiver, key, call = self.run(function.value), self.run(function.slice), self.call_arguments(node)
        self.point_at(node)

        def once(name: Value) -> Value:
            if isinstance(name, str) and is_known(name) and not name.isdigit():
                return self.method(receiver, name, call)
            return self.call(lift(self.subscript, receiver, name), call)

        return lift(once, key)

    def _scoped(self, entries: dict[str, Any], run: Callable[[], int]) -> int:
        outer, self.scope = self.scope, Scope(self.scope, self.scope.unit)
        self.scope.entries = entries
        try:
            return run()
        finally:
            self.scope = outer

    def _block(self, node: nodes.Block) -> int:
        return self._scoped(dict.fromkeys(node.names), lambda: self.block(node.body))

    def _each(self, node: nodes.Each) -> int:
        source = self.run(node.source)

        def once(value: Value) -> int:
            self.assign(node.target, value)
            return self.block(node.body)

        items = builtins.keys(self, source) if node.keys else self.elements(source)
        return self.loop(items, lambda value: self._scoped(dict.fromkeys(node.names), lambda: once(value)))

    def _loop(self, node: nodes.Loop) -> int:
        def once() -> int:
            copies = {name: self.lookup(name) for name in node.names}
            flow = self._scoped(copies, lambda: self.block(node.body))
            for name, value in copies.items():
                self.set_name(name, value)
            self.run(node.update)
            return flow

        return self.repeat(node.test, once)

    def _switch(self, node: nodes.Switch) -> int:
        subject = self.run(node.value)
        labels = [label and self.run(label) for label, _ in node.cases]
        bodies = [body for _, body in node.cases]
        start = _first_case(subject, labels) if self.picks_branches else None
        if start is not None:
            return self.block([statement for body in bodies[start:] for statement in body]) & ~(BREAK | ALWAYS)
        flows = [self.memory.maybe(functools.partial(self.block, body)) for body in bodies]
        return functools.reduce(int.__or__, flows, 0) & ~(BREAK | ALWAYS)

    def _unlowered(self, node: nodes.Unlowered) -> int:
        if self.scan.file.pool:  # other files are charged for their whole text
            self.charge_body(node, node.length)
        names, body = node.lower()
        for name in names:
            self.scope.entries.setdefault(name, None)
        return self.block(body)


def _is_headers(node: ast.expr) -> bool:
    return "headers" in (getattr(node, "attr", None), getattr(node, "id", None))


def _stems(specifier: str) -> list[str]:
    """`../lib/db.js` names `db`. An alias such as `@db` or `#db`, and `..`, may name an index file."""
    last = specifier.rstrip("/").rpartition("/")[2]
    stem = last.lstrip("@#~$").partition(".")[0]
    return [stem] if stem and stem[0] == last[0] else [stem, "index"]


def _first_case(subject: Value, labels: list[Value]) -> int | None:
    """Where a switch starts; None if that is not known. `default` has the label None."""
    for position, label in enumerate(labels):
        if label is not None and (matches := operations.compare(ast.Eq, subject, label)) is not False:
            return position if matches is True else None
    return labels.index(None) if None in labels else len(labels)
