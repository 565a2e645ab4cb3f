"""The syntax tree of a PowerShell script. Keywords, operators, types and variable names are in lower case."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from netguard.model import Span

Node = tuple[Any, ...]  # any of the classes below
Body = Sequence[Node]


class Const(NamedTuple):
    value: str | int | float | bool | None


class Text(NamedTuple):
    parts: Sequence[Node]


class Variable(NamedTuple):
    scope: str  # `env`, `script`, `using` and so on, or empty
    name: str  # as written in the scope `env`


class Splat(NamedTuple):
    variable: Variable


class Array(NamedTuple):
    items: Sequence[Node]


class Group(NamedTuple):
    opening: str  # `(`, `$(` or `@(`
    body: Body


class Hash(NamedTuple):
    pairs: Sequence[tuple[Node, Node]]


class Formal(NamedTuple):
    """A parameter as a function declares it."""

    name: str
    type: str
    default: Node | None
    attributes: Sequence["Attribute"]


class Attribute(NamedTuple):
    name: str
    arguments: Sequence[tuple[str, Node]]  # the name is empty for a positional one


class Script(NamedTuple):
    formals: Sequence[Formal]
    begin: Body
    process: Body
    end: Body
    source: str
    span: Span
    attributes: Sequence[Attribute] = ()  # those before `param`


class TypeName(NamedTuple):
    name: str


class Cast(NamedTuple):
    type: str
    operand: Node


class Unary(NamedTuple):
    operator: str
    operand: Node


class Chain(NamedTuple):
    """Binary operators, applied from left to right."""

    first: Node
    rest: Sequence[tuple[str, Node]]


class Member(NamedTuple):
    target: Node
    name: Node


class Call(NamedTuple):
    target: Node
    name: Node
    arguments: Sequence[Node]
    span: Span


class Index(NamedTuple):
    target: Node
    key: Node


class Assign(NamedTuple):
    target: Node
    operator: str  # what stands before the `=`
    value: Node


class Increment(NamedTuple):
    target: Node
    by: int
    gives_old: bool


class Parameter(NamedTuple):
    name: str  # as written, without the dash
    value: Node | None  # after a colon


class Verbatim(NamedTuple):
    """What follows `--%`."""

    text: str


class Command(NamedTuple):
    operator: str  # `&`, `.` or empty; `using` for the import that `using module` stands for
    name: Node
    arguments: Sequence[Node]
    span: Span


class Redirected(NamedTuple):
    element: Node
    files: Sequence[tuple[str, Node]]


class Pipeline(NamedTuple):
    elements: Sequence[Node]


class If(NamedTuple):
    clauses: Sequence[tuple[Node, Body]]
    otherwise: Body | None


class Switch(NamedTuple):
    subject: Node
    clauses: Sequence[tuple[Node, Body]]
    flags: str


class Foreach(NamedTuple):
    variable: Variable
    items: Node
    body: Body


class Loop(NamedTuple):
    keyword: str  # `for`, `while`, or what ends a `do`: `dowhile`, `dountil`
    setup: Body
    condition: Node | None
    body: Body


class Try(NamedTuple):
    body: Body
    handlers: Sequence[Body]
    final: Body


class Function(NamedTuple):
    name: str
    script: Script
    scope: str = ""  # as in `function global:Get-It`; `static` for such a method


class Class(NamedTuple):
    name: str
    base: str
    properties: Sequence[Formal]
    methods: Sequence[Function]


class Jump(NamedTuple):
    keyword: str  # return, break, continue, throw or exit
    value: Node | None
