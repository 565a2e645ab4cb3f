"""JavaScript's expressions and patterns, as Python's `ast` and `nodes`."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from netguard.scan.abstract.objects import SETTER
from netguard.scan.languages.javascript import nodes, parsing
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

Node = Any  # the parser's, whose fields are all optional to a type checker

UNDEFINED = ast.Constant(None)
ANYTHING = ast.Constant(UNKNOWN)
THIS = ast.Name("this")

_ARITHMETIC = {
    "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "%": ast.Mod, "&": ast.BitAnd, "|": ast.BitOr,
    "^": ast.BitXor, ">>": ast.RShift, ">>>": ast.RShift, "<<": ast.LShift, "**": ast.Pow,
}  # fmt: skip
_COMPARISONS = {
    "==": ast.Eq, "===": ast.Eq, "!=": ast.NotEq, "!==": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt,
    ">=": ast.GtE,
}  # fmt: skip
_WRAPPERS = frozenset(
    """parenthesized_expression as_expression satisfies_expression non_null_expression await_expression
    instantiation_expression computed_property_name template_substitution decorator""".split()
)
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_NAMES = frozenset(
    "identifier shorthand_property_identifier shorthand_property_identifier_pattern this super type_identifier".split()
)


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra or child.is_error]


def assignment(target: ast.expr, value: ast.expr) -> ast.expr:
    return ast.NamedExpr(target, value)  # type: ignore[arg-type]


def operator_call(name: str, *args: ast.expr) -> ast.Call:
    """Operators without a node of their own are functions that no program can name."""
    call = ast.Call(ast.Name(f"<{name}>"), list(args), [])
    call.span = None  # type: ignore[attr-defined]
    return call


class ExpressionLowering(ABC):
    def __init__(self, source: bytes) -> None:
        self._source = source

    @abstractmethod
    def closure(self, node: Node, form: str = "plain") -> nodes.Closure: ...

    @abstractmethod
    def prototype(self, node: Node) -> nodes.Prototype: ...

    def text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def field(self, node: Node, name: str) -> ast.expr:
        return self.expression(node.child_by_field_name(name))

    def expression(self, node: Node) -> ast.expr:
        if node is None:
            return UNDEFINED
        kind = node.type
        if kind in _NAMES:
            return ast.Name(parsing.unescape(self.text(node)))
        if kind in _WRAPPERS:
            return self.expression(next(iter(children(node)), None))
        lower: Callable[[Node], ast.expr] | None = getattr(self, f"_{kind}", None)
        if lower:
            return lower(node)
        if kind in _CONSTANTS:
            return ast.Constant(_CONSTANTS[kind])
        return nodes.Sequence([*map(self.expression, children(node)), ANYTHING], -1)  # JSX, and what did not parse

    def key(self, node: Node) -> ast.expr:
        is_name = node.type.endswith(("identifier", "identifier_pattern"))
        return ast.Constant(parsing.unescape(self.text(node))) if is_name else self.expression(node)

    def placed(self, lowered: ast.expr, node: Node) -> ast.expr:
        lowered.span = node.start_byte, node.end_byte  # type: ignore[attr-defined]
        return lowered

    def _string(self, node: Node) -> ast.expr:
        return ast.Constant(parsing.unescape(self.text(node)[1:-1]))

    def _number(self, node: Node) -> ast.expr:
        return ast.Constant(parsing.number(self.text(node)))

    def _regex(self, node: Node) -> ast.expr:
        source, _, flags = self.text(node)[1:].rpartition("/")
        return nodes.Pattern(source, flags)

    def _template_parts(self, node: Node) -> list[ast.expr]:
        """Text and expressions in turn."""
        parts: list[ast.expr] = []
        done = node.start_byte + 1
        for child in [*(one for one in node.named_children if one.type == "template_substitution"), None]:
            written = self._source[done : child.start_byte if child else node.end_byte - 1].decode(errors="replace")
            parts.append(ast.Constant(parsing.unescape(written)))
            if child:
                parts.append(self.expression(child))
                done = child.end_byte
        return parts

    def _template_string(self, node: Node) -> ast.expr:
        return ast.JoinedStr(self._template_parts(node))

    def _type_assertion(self, node: Node) -> ast.expr:
        return self.expression(children(node)[-1])

    def _meta_property(self, node: Node) -> ast.expr:
        return ast.Name("<meta>")

    def _sequence_expression(self, node: Node) -> ast.expr:
        return nodes.Sequence(list(map(self.expression, children(node))), -1)

    def _receiver(self, node: Node) -> ast.expr:
        """The grammar reads `!a!.f()` as `(!a)!.f()`, and `void a.f<T>()` as `(void a.f)<T>()`.

        The operator is dropped so that the call is found, which leaves the result open.
        """
        inner = children(node)[0] if node.type == "non_null_expression" else node
        if inner.type == "unary_expression":
            return ast.IfExp(ANYTHING, self.field(inner, "argument"), ANYTHING)
        if inner.type == "binary_expression" and inner.child_by_field_name("operator").type not in ("&&", "||", "??"):
            right = ast.IfExp(ANYTHING, self.field(inner, "right"), ANYTHING)
            return nodes.Sequence([self.field(inner, "left"), right], -1)
        return self.expression(node)

    def _member_expression(self, node: Node) -> ast.expr:
        name = node.child_by_field_name("property")
        receiver = self._receiver(node.child_by_field_name("object"))
        return ast.Attribute(receiver, parsing.unescape(self.text(name)) if name else UNKNOWN)

    def _subscript_expression(self, node: Node) -> ast.expr:
        return ast.Subscript(self.field(node, "object"), self.field(node, "index"))

    def _arguments_of(self, node: Node) -> list[ast.expr]:
        arguments = node.child_by_field_name("arguments")
        if arguments is not None and arguments.type == "template_string":
            parts = self._template_parts(arguments)
            return [ast.List(parts[::2]), *parts[1::2]]
        return list(map(self.expression, children(arguments))) if arguments else []

    def _call_expression(self, node: Node) -> ast.expr:
        function, args = node.child_by_field_name("function"), self._arguments_of(node)
        if function.type == "import":
            return self.placed(nodes.Import(args[0] if args else UNDEFINED), node)
        return self.placed(ast.Call(self._receiver(function), args, []), node)

    def _new_expression(self, node: Node) -> ast.expr:
        return self.placed(nodes.New(self.field(node, "constructor"), self._arguments_of(node), []), node)

    def _spread_element(self, node: Node) -> ast.expr:
        return ast.Starred(self.expression(next(iter(children(node)), None)))

    _rest_pattern = _spread_element

    def _array(self, node: Node) -> ast.expr:
        items: list[ast.expr] = []
        empty = True  # `[, b]` skips a place
        for child in node.children:
            if child.type == ",":
                if empty:
                    items.append(UNDEFINED)
                empty = True
            elif child.is_named and not child.is_extra:
                items.append(self.expression(child))
                empty = False
        return ast.List(items)

    _array_pattern = _array

    def _object(self, node: Node) -> ast.expr:
        keys: list[ast.expr | None] = []
        values: list[ast.expr] = []
        for child in children(node):
            if child.type == "pair":
                keys.append(self.key(child.child_by_field_name("key")))
                values.append(self.field(child, "value"))
            elif child.type == "method_definition":
                key, method = self.method(child)
                keys.append(key)
                values.append(method)
            else:
                value = self.expression(child)
                keys.append(ast.Constant(value.id) if isinstance(value, ast.Name) else None)
                values.append(value.value if isinstance(value, ast.Starred) else value)
        return ast.Dict(keys, values)

    def method(self, node: Node) -> tuple[ast.expr, nodes.Closure]:
        words = {child.type for child in node.children}
        key = self.key(node.child_by_field_name("name"))
        if "set" in words:
            return ast.JoinedStr([ast.Constant(SETTER), key]), self.closure(node, "setter")
        return key, self.closure(node, "property" if "get" in words else "plain")

    def _object_pattern(self, node: Node) -> ast.expr:
        pairs: list[tuple[ast.expr | None, ast.expr]] = []
        for child in children(node):
            if child.type == "pair_pattern":
                pairs.append((self.key(child.child_by_field_name("key")), self.field(child, "value")))
            elif isinstance(target := self.expression(child), ast.Starred):
                pairs.append((None, target.value))
            else:
                pairs.append((self.key(child.child_by_field_name("left") or child), target))
        return nodes.Members(pairs)

    def _assignment_pattern(self, node: Node) -> ast.expr:
        return nodes.Default(self.field(node, "left"), self.field(node, "right"))

    _object_assignment_pattern = _assignment_pattern

    def _required_parameter(self, node: Node) -> ast.expr:
        target, value = self.field(node, "pattern"), node.child_by_field_name("value")
        return nodes.Default(target, self.expression(value)) if value else target

    _optional_parameter = _required_parameter

    def _assignment_expression(self, node: Node) -> ast.expr:
        return self.placed(assignment(self.field(node, "left"), self.field(node, "right")), node)

    def _augmented_assignment_expression(self, node: Node) -> ast.expr:
        target, symbol = self.field(node, "left"), node.child_by_field_name("operator").type
        return assignment(target, _binary(symbol[:-1], target, self.field(node, "right")))

    def _update_expression(self, node: Node) -> ast.expr:
        target, symbol = self.field(node, "argument"), node.child_by_field_name("operator")
        if isinstance(target, nodes.Sequence | ast.NamedExpr):  # `a++ ++` is no JavaScript, though the grammar takes it
            return target
        change = assignment(target, operator_call("step", target, ast.Constant(1 if symbol.type == "++" else -1)))
        return change if symbol.start_byte == node.start_byte else nodes.Sequence([target, change], 0)

    def _binary_expression(self, node: Node) -> ast.expr:
        pending = []  # a long `a + b + ...` is as deep as it is long
        while node is not None and node.type == "binary_expression":
            pending.append(node)
            node = node.child_by_field_name("left")
        value = self.expression(node)
        for outer in reversed(pending):
            value = _binary(outer.child_by_field_name("operator").type, value, self.field(outer, "right"))
        return value

    def _unary_expression(self, node: Node) -> ast.expr:
        symbol, operand = node.child_by_field_name("operator").type, self.field(node, "argument")
        if symbol in ("!", "-"):
            return ast.UnaryOp(ast.Not() if symbol == "!" else ast.USub(), operand)
        if symbol in ("typeof", "+"):
            return operator_call(symbol, operand)
        return nodes.Sequence([operand, UNDEFINED if symbol == "void" else ast.Constant(OPAQUE)], -1)

    def _ternary_expression(self, node: Node) -> ast.expr:
        return ast.IfExp(
            self.field(node, "condition"), self.field(node, "consequence"), self.field(node, "alternative")
        )

    def _yield_expression(self, node: Node) -> ast.expr:
        value = self.expression(next(iter(children(node)), None))
        return ast.YieldFrom(value) if any(child.type == "*" for child in node.children) else ast.Yield(value)

    def _arrow_function(self, node: Node) -> ast.expr:
        return self.closure(node, "arrow")

    def _function_expression(self, node: Node) -> ast.expr:
        return self.closure(node)

    _generator_function = _function_expression

    def _class(self, node: Node) -> ast.expr:
        return self.prototype(node)

    def statement_value(self, node: Node) -> ast.expr:
        value = self.expression(node)
        return nodes.Unreadable(value.id) if isinstance(value, ast.Name) and not is_known(value.id) else value


def _binary(symbol: str, left: ast.expr, right: ast.expr) -> ast.expr:
    if symbol in _ARITHMETIC:
        return ast.BinOp(left, _ARITHMETIC[symbol](), right)
    if symbol in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[symbol]()], [right])
    if symbol in ("&&", "||"):
        operator = ast.And if symbol == "&&" else ast.Or
        if isinstance(left, ast.BoolOp) and isinstance(left.op, operator):
            left.values.append(right)
            return left
        return ast.BoolOp(operator(), [left, right])
    return nodes.Coalesce(left, right) if symbol == "??" else nodes.Sequence([left, right, ANYTHING], -1)


def bound_names(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Name):
        return [target.id]
    if isinstance(target, ast.List | ast.Tuple):
        return [name for inner in target.elts for name in bound_names(inner)]
    if isinstance(target, nodes.Members):
        return [name for _, inner in target.pairs for name in bound_names(inner)]
    if isinstance(target, nodes.Default):
        return bound_names(target.target)
    return bound_names(target.value) if isinstance(target, ast.Starred) else []
