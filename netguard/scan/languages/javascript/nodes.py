"""What JavaScript has and Python's `ast` lacks."""

import ast


class Block(ast.stmt):
    """A scope. Its names exist from its start, so a declaration is only an assignment."""

    _fields = ("names", "body")
    names: list[str]
    body: list[ast.stmt]


class Each(ast.stmt):
    """`for...of`, or with `keys`, `for...in`."""

    _fields = ("names", "target", "source", "keys", "body")
    names: list[str]
    target: ast.expr
    source: ast.expr
    keys: bool
    body: list[ast.stmt]


class Loop(ast.stmt):
    """Each pass has its own copy of `names`."""

    _fields = ("names", "test", "update", "body")
    names: list[str]
    test: ast.expr
    update: ast.expr
    body: list[ast.stmt]


class Switch(ast.stmt):
    _fields = ("cases",)
    cases: list[list[ast.stmt]]


class Unreadable(ast.expr):
    """Code that an outer shell fills in."""

    _fields = ("text",)
    text: str


class Closure(ast.expr):
    _fields = ("parameters", "names", "body", "form")
    parameters: ast.Tuple
    names: list[str]
    body: list[ast.stmt]
    form: str  # arrow, plain or property


class Prototype(ast.expr):
    """A class. The fields are assignments to `this`: an instance, or for `statics`, the class."""

    _fields = ("name", "base", "methods", "fields", "statics")
    name: str
    base: ast.expr | None
    methods: list[tuple[ast.expr, Closure]]
    fields: Closure
    statics: Closure


class New(ast.Call):
    pass


class Import(ast.expr):
    _fields = ("source",)
    source: ast.expr


class Default(ast.expr):
    """A target with a value for when there is none."""

    _fields = ("target", "value")
    target: ast.expr
    value: ast.expr


class Members(ast.expr):
    """A target that takes an object apart. A key of None takes the rest."""

    _fields = ("pairs",)
    pairs: list[tuple[ast.expr | None, ast.expr]]


class Coalesce(ast.expr):
    _fields = ("left", "right")
    left: ast.expr
    right: ast.expr


class Sequence(ast.expr):
    """Evaluates each part, and gives the one at `result`."""

    _fields = ("parts", "result")
    parts: list[ast.expr]
    result: int


class Pattern(ast.expr):
    _fields = ("source", "flags")
    source: str
    flags: str
