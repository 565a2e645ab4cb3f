"""What JavaScript has and Python's `ast` lacks."""

import ast
from collections.abc import Callable
from typing import TypeVar, dataclass_transform

T = TypeVar("T", bound=ast.AST)


@dataclass_transform()
def _node(cls: type[T]) -> type[T]:
    cls._fields = tuple(cls.__annotations__)
    return cls


@_node
class Block(ast.stmt):
    """A scope. Its names exist from its start, so a declaration is only an assignment."""

    names: list[str]
    body: list[ast.stmt]


@_node
class Each(ast.stmt):
    """`for...of`, or with `keys`, `for...in`."""

    names: list[str]
    target: ast.expr
    source: ast.expr
    keys: bool
    body: list[ast.stmt]


@_node
class Loop(ast.stmt):
    """Each pass has its own copy of `names`."""

    names: list[str]
    test: ast.expr
    update: ast.expr
    body: list[ast.stmt]


@_node
class Switch(ast.stmt):
    """Each case has its label, or None for `default`. A labelled statement is a switch with that case alone."""

    value: ast.expr
    cases: list[tuple[ast.expr | None, list[ast.stmt]]]


@_node
class Bindings(ast.stmt):
    """An import or export: each pair has a name in `source` and its name in `target`. None is the current scope."""

    source: ast.expr | None
    target: ast.expr | None
    pairs: list[tuple[str, str]]


@_node
class Unlowered(ast.stmt):
    """The body of a function, most of which never run. `lower` gives its names and statements."""

    length: int
    text: Callable[[], str]
    lower: Callable[[], tuple[list[str], list[ast.stmt]]]


@_node
class Unreadable(ast.expr):
    """Code that an outer shell fills in."""

    text: str


@_node
class Closure(ast.expr):
    parameters: ast.Tuple
    names: list[str]
    body: list[ast.stmt]
    form: str  # arrow, plain, property or setter


@_node
class Prototype(ast.expr):
    """A class. The fields are assignments to `this`: an instance, or for `statics`, the class."""

    name: str
    base: ast.expr | None
    methods: list[tuple[ast.expr, Closure]]
    fields: Closure
    statics: Closure
    decorators: list[tuple[ast.expr | None, ast.expr]]  # each with the key of its member, or None for the class


class New(ast.Call):
    pass


@_node
class Import(ast.expr):
    source: ast.expr


@_node
class Default(ast.expr):
    """A target with a value for when there is none."""

    target: ast.expr
    value: ast.expr


@_node
class Members(ast.expr):
    """A target that takes an object apart. A key of None takes the rest."""

    pairs: list[tuple[ast.expr | None, ast.expr]]


@_node
class Coalesce(ast.expr):
    left: ast.expr
    right: ast.expr


@_node
class Sequence(ast.expr):
    """Evaluates each part, and gives the one at `result`."""

    parts: list[ast.expr]
    result: int


@_node
class Pattern(ast.expr):
    source: str
    flags: str
