"""JavaScript's statements, functions, classes and modules, as Python's `ast` and `nodes`."""

import ast
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from netguard.scan.languages.javascript import nodes, parsing
from netguard.scan.languages.javascript.lower_expressions import (
    ANYTHING,
    THIS,
    UNDEFINED,
    ExpressionLowering,
    Node,
    assignment,
    bound_names,
    children,
    operator_call,
)

Body = list[ast.stmt]

_EXPORTS = ast.Attribute(ast.Name("<module>"), "exports")
_WITHOUT_EFFECT = frozenset(
    """empty_statement debugger_statement hash_bang_line interface_declaration type_alias_declaration
    ambient_declaration function_signature comment html_comment""".split()
)
_SHORT_FUNCTION = 120  # bytes; a longer one is lowered when it first runs
_LARGEST_KEPT = 60_000  # characters; a tree takes some forty times as much
_PARAMETER_PROPERTY = frozenset({"accessibility_modifier", "readonly", "override_modifier"})


class Program(NamedTuple):
    block: nodes.Block | None  # None if a part that the grammar requires is missing
    may_hide_code: bool  # in what did not parse


def lower(source: str, path: str | None) -> Program:
    return _kept(source, path) if path and len(source) < _LARGEST_KEPT else _lower(source, path)


def _lower(source: str, _: str | None) -> Program:
    """Functions are told apart by their nodes, so two files with the same text do not share them."""
    encoded = parsing.encode(source)
    root = parsing.parse(encoded)
    may_hide_code = root.has_error and parsing.may_hide_code(root)
    try:
        return Program(Lowering(encoded).program(root), may_hide_code)
    except (AttributeError, IndexError):
        if not root.has_error:
            raise
        return Program(None, may_hide_code)


_kept = functools.lru_cache(32)(_lower)  # a long-lived process meets the same modules in call after call


def _set(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Expr(assignment(target, value))


class Lowering(ExpressionLowering):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._variables: list[str] = []  # of the current function
        self._names: list[str] = []  # of the current block
        self._hoisted: Body = []

    def program(self, root: Node) -> nodes.Block:
        names, body = self._function_body(lambda: self._statements(children(root)))
        return nodes.Block(names, body)

    def _function_body(self, lower: Callable[[], Body]) -> tuple[list[str], Body]:
        outer, self._variables = self._variables, []
        names, body = self._scoped(lower)
        names, self._variables = names + self._variables, outer
        return names, body

    def _scoped(self, lower: Callable[[], Body]) -> tuple[list[str], Body]:
        outer = self._names, self._hoisted
        self._names, self._hoisted = [], []
        body = lower()
        names, hoisted = self._names, self._hoisted
        self._names, self._hoisted = outer
        return names, hoisted + body

    def _block(self, lower: Callable[[], Body]) -> Body:
        names, body = self._scoped(lower)
        return [nodes.Block(names, body)] if names else body

    def _statements(self, parts: Iterable[Node]) -> Body:
        return [statement for part in parts for statement in self._statement(part)]

    def _statement(self, node: Node) -> Body:
        if node is None or node.type in _WITHOUT_EFFECT:
            return []
        lower: Callable[[Node], Body] | None = getattr(self, f"_lower_{node.type}", None)
        return lower(node) if lower else [ast.Expr(self.statement_value(node))]

    def _inner(self, node: Node, name: str = "body") -> Body:
        return self._statement(node.child_by_field_name(name))

    def _declare(self, target: ast.expr, value: ast.expr) -> ast.stmt:
        self._names += bound_names(target)
        return _set(target, value)

    def _lower_expression_statement(self, node: Node) -> Body:
        return self._statements(children(node))

    _lower_else_clause = _lower_ERROR = _lower_expression_statement

    def _lower_statement_block(self, node: Node) -> Body:
        return self._block(lambda: self._statements(children(node)))

    def _lower_labeled_statement(self, node: Node) -> Body:
        return [nodes.Switch(UNDEFINED, [(None, self._inner(node))])]

    def _lower_with_statement(self, node: Node) -> Body:
        return [ast.Expr(self.field(node, "object")), *self._inner(node)]

    def _lower_lexical_declaration(self, node: Node) -> Body:
        return [self._declare(self.field(one, "name"), self.field(one, "value")) for one in children(node)]

    def _lower_variable_declaration(self, node: Node) -> Body:
        body = []
        for one in children(node):
            target = self.field(one, "name")
            self._variables += bound_names(target)
            if one.child_by_field_name("value"):
                body.append(_set(target, self.field(one, "value")))
        return body

    def _lower_function_declaration(self, node: Node) -> Body:
        self._hoisted.append(self._declare(self.field(node, "name"), self.closure(node)))
        return []

    _lower_generator_function_declaration = _lower_function_declaration

    def _lower_class_declaration(self, node: Node) -> Body:
        return [self._declare(self.field(node, "name"), self.prototype(node))]

    _lower_abstract_class_declaration = _lower_class_declaration

    def _lower_enum_declaration(self, node: Node) -> Body:
        members = children(node.child_by_field_name("body"))
        keys: list[ast.expr | None] = [self.key(one.child_by_field_name("name") or one) for one in members]
        values = [self.field(one, "value") if one.type == "enum_assignment" else ANYTHING for one in members]
        return [self._declare(self.field(node, "name"), ast.Dict(keys, values))]

    def _lower_internal_module(self, node: Node) -> Body:
        """A namespace is a module within a module."""
        name = self.field(node, "name")
        earlier = name if set(bound_names(name)) & set(self._names) else ast.Dict([], [])  # which it adds to
        start = [_set(ast.Name("<module>"), ast.Dict([ast.Constant("exports")], [earlier])), _set(name, _EXPORTS)]
        self._names += bound_names(name)
        return [nodes.Block(["<module>"], start + self._inner(node))]

    _lower_module = _lower_internal_module

    def _lower_if_statement(self, node: Node) -> Body:
        chain = [node]
        while (other := chain[-1].child_by_field_name("alternative")) and (inner := children(other)):
            if inner[0].type != "if_statement":
                break
            chain.append(inner[0])
        body = self._inner(chain[-1], "alternative")
        for one in reversed(chain):
            body = [ast.If(self.field(one, "condition"), self._inner(one, "consequence"), body)]
        return body

    def _lower_switch_statement(self, node: Node) -> Body:
        def cases() -> Body:
            parts = children(node.child_by_field_name("body"))
            return [nodes.Switch(self.field(node, "value"), list(map(self._case, parts)))]

        return self._block(cases)

    def _case(self, node: Node) -> tuple[ast.expr | None, Body]:
        label = node.child_by_field_name("value")
        body = self._statements(one for one in children(node) if one != label)
        return label and self.expression(label), body

    def _lower_for_statement(self, node: Node) -> Body:
        def loop() -> Body:
            start = self._inner(node, "initializer")
            condition = node.child_by_field_name("condition")
            test = ast.Constant(True) if condition is None or self.text(condition) == ";" else self._test(condition)
            return [*start, nodes.Loop(list(self._names), test, self.field(node, "increment"), self._inner(node))]

        return self._block(loop)

    def _test(self, node: Node) -> ast.expr:
        return self.expression(children(node)[0] if node.type == "expression_statement" else node)

    def _lower_for_in_statement(self, node: Node) -> Body:
        target, kind = self.field(node, "left"), node.child_by_field_name("kind")
        names = bound_names(target) if kind else []
        if kind and kind.type == "var":
            self._variables, names = self._variables + names, []
        keys = node.child_by_field_name("operator").type == "in"
        return [nodes.Each(names, target, self.field(node, "right"), keys, self._inner(node))]

    def _lower_while_statement(self, node: Node) -> Body:
        return [ast.While(self.field(node, "condition"), self._inner(node), [])]

    def _lower_do_statement(self, node: Node) -> Body:
        test = nodes.Sequence([self.field(node, "condition"), ANYTHING], -1)
        return [ast.While(ANYTHING, [*self._inner(node), ast.Expr(test)], [])]

    def _lower_try_statement(self, node: Node) -> Body:
        handlers = []
        if handler := node.child_by_field_name("handler"):
            parameter = self.field(handler, "parameter")
            body = self._block(lambda: [self._declare(parameter, ANYTHING), *self._inner(handler)])
            handlers.append(ast.ExceptHandler(None, None, body))
        finalizer = node.child_by_field_name("finalizer")
        return [ast.Try(self._inner(node), handlers, [], self._inner(finalizer) if finalizer else [])]

    def _lower_return_statement(self, node: Node) -> Body:
        return [ast.Return(self.expression(next(iter(children(node)), None)))]

    def _lower_throw_statement(self, node: Node) -> Body:
        return [ast.Raise(self.expression(next(iter(children(node)), None)), None)]

    def _lower_break_statement(self, _: Node) -> Body:
        return [ast.Break()]

    def _lower_continue_statement(self, _: Node) -> Body:
        return [ast.Continue()]

    def _lower_import_statement(self, node: Node) -> Body:
        if any(child.type == "type" for child in node.children):
            return []
        clause = next((one for one in children(node) if one.type.endswith("clause")), None)
        source = node.child_by_field_name("source") or (clause and clause.child_by_field_name("source"))
        module = self.placed(nodes.Import(self.expression(source)), node)
        self._hoisted.append(ast.Expr(module))
        if clause is None:
            return []
        for part in children(clause):
            if part.type == "named_imports":
                pairs = self._renamings(part)
                self._names += [alias for _, alias in pairs]
                self._hoisted.append(nodes.Bindings(module, None, pairs))
            elif part.type == "namespace_import":
                self._hoisted.append(self._declare(self.expression(children(part)[0]), module))
            elif part.type == "identifier":
                self._hoisted.append(self._declare(self.expression(part), operator_call("default", module)))
        return []

    def _renamings(self, node: Node) -> list[tuple[str, str]]:
        """Of `{ a, b as c }`."""
        written = [(one.child_by_field_name("name"), one.child_by_field_name("alias")) for one in children(node)]
        return [(self._word(name), self._word(alias or name)) for name, alias in written if name]

    def _word(self, node: Node) -> str:
        return parsing.unescape(self.text(node).strip("'\""))

    def _lower_export_statement(self, node: Node) -> Body:
        if declaration := node.child_by_field_name("declaration"):
            return self._export_declared(declaration, any(child.type == "default" for child in node.children))
        if value := node.child_by_field_name("value"):
            return [_export("default", self.expression(value))]
        source = node.child_by_field_name("source")
        module = source and self.placed(nodes.Import(self.expression(source)), node)
        for part in children(node):
            if part.type == "export_clause":
                only_types = any(child.type == "type" for child in node.children)
                return [] if only_types else [nodes.Bindings(module, _EXPORTS, self._renamings(part))]
            if part.type == "namespace_export" and module:
                return [_export(self._word(part.children[-1]), module)]
        if module:
            return [ast.Expr(operator_call("reexport", _EXPORTS, module))]
        return [_set(_EXPORTS, self.expression(one)) for one in children(node)]  # `export = main`

    def _export_declared(self, declaration: Node, is_default: bool) -> Body:
        before = len(self._names), len(self._variables)
        body = self._statement(declaration)
        names = self._names[before[0] :] + self._variables[before[1] :]
        return [*body, nodes.Bindings(None, _EXPORTS, [(name, "default" if is_default else name) for name in names])]

    def closure(self, node: Node, form: str = "plain") -> nodes.Closure:
        listed, single = node.child_by_field_name("parameters"), node.child_by_field_name("parameter")
        written = [one for one in children(listed) if not _is_this(one)] if listed else [single]
        parameters = ast.Tuple([self.expression(one) for one in written])

        def lowered() -> tuple[list[str], Body]:
            own = Lowering(self._source)  # scans in several threads may share the closure
            return own._function_body(lambda: own._closure_body(node, written, parameters))

        length = node.end_byte - node.start_byte
        if length > _SHORT_FUNCTION and not node.has_error:
            later = nodes.Unlowered(length, lambda: self.text(node), functools.cache(lowered))
            names, body = list[str](), list[ast.stmt]([later])
        else:
            names, body = lowered()
        closure = nodes.Closure(parameters, names + bound_names(parameters), body, form)
        if node.type == "function_expression" and (own := node.child_by_field_name("name")):
            closure.body.insert(0, _set(ast.Name(self.text(own)), operator_call("callee")))
            closure.names.append(self.text(own))
        return closure

    def _closure_body(self, node: Node, written: list[Node], parameters: ast.Tuple) -> Body:
        inner = node.child_by_field_name("body")
        if inner is not None and inner.type != "statement_block":
            return [ast.Return(self.expression(inner))]
        kept = [
            _set(ast.Attribute(THIS, name), ast.Name(name))
            for one, target in zip(written, parameters.elts, strict=True)
            if node.type == "method_definition" and any(part.type in _PARAMETER_PROPERTY for part in one.children)
            for name in bound_names(target)
        ]
        return kept + self._statements(children(inner) if inner else ())

    def prototype(self, node: Node) -> nodes.Prototype:
        methods = []
        fields: dict[bool, Body] = {False: [], True: []}
        for member in children(node.child_by_field_name("body")):
            words = {child.type for child in member.children}
            name = member.child_by_field_name("name")
            if member.type == "method_definition":
                methods.append(self.method(member))
            elif member.type == "class_static_block":
                fields[True] += self._inner(member)
            elif name is not None and member.child_by_field_name("value"):
                fields["static" in words].append(_set(ast.Subscript(THIS, self.key(name)), self.field(member, "value")))
        heritage = [part for one in children(node) if one.type == "class_heritage" for part in children(one)]
        base = next((self.field(one, "value") for one in heritage if one.type == "extends_clause"), None)
        own = node.child_by_field_name("name")
        initialiser, statics = [nodes.Closure(ast.Tuple([]), [], fields[static], "plain") for static in (False, True)]
        return nodes.Prototype(
            self.text(own) if own else "", base, methods, initialiser, statics, self._decorators(node)
        )

    def _decorators(self, node: Node) -> list[tuple[ast.expr | None, ast.expr]]:
        """In the order in which they are applied. Those of a method stand before it, and those of a field inside it."""
        found: list[tuple[ast.expr | None, ast.expr]] = []
        waiting: list[Node] = []
        for member in children(node.child_by_field_name("body")):
            if member.type == "decorator":
                waiting.append(member)
            elif name := member.child_by_field_name("name"):
                found += [(self.key(name), self.expression(one)) for one in reversed(waiting + _decorators_of(member))]
                waiting = []
        before_export = _decorators_of(node.parent) if node.parent.type == "export_statement" else []
        return found + [(None, self.expression(one)) for one in reversed(before_export + _decorators_of(node))]


def _is_this(parameter: Node) -> bool:
    """`this: Window` only gives a type, and takes no argument."""
    pattern = parameter.child_by_field_name("pattern")
    return pattern is not None and pattern.type == "this"


def _decorators_of(node: Node) -> list[Node]:
    return [one for one in node.children if one.type == "decorator"]


def _export(name: str, value: ast.expr = UNDEFINED) -> ast.stmt:
    return _set(ast.Attribute(_EXPORTS, name), value)
