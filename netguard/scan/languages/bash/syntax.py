"""The tree that the parser builds."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class ParseError(Exception):
    pass


class Quoted(NamedTuple):
    text: str


class Parameter(NamedTuple):
    """`${!name[index]:-operand}`. `prefix` is `#`, `!` or empty."""

    name: str
    quoted: bool
    prefix: str = ""
    subscript: "Word | None" = None
    operator: str = ""
    operands: "Sequence[Word]" = ()
    flags: str = ""  # zsh's, as in `${(f)name}`
    subject: "Word | None" = None  # in zsh, what stands in place of the name: `${(f)"$(command)"}`


class Substitution(NamedTuple):
    body: "Command"
    quoted: bool


class Arithmetic(NamedTuple):
    expression: "Word"


class ProcessSubstitution(NamedTuple):
    body: "Command"
    reads: bool  # `<(...)`, as against `>(...)`


Part: TypeAlias = str | Quoted | Parameter | Substitution | Arithmetic | ProcessSubstitution  # str is unquoted text
Word: TypeAlias = str | list[Part]  # str needs no expansion at all


class Assignment(NamedTuple):
    name: str
    subscript: Word | None
    appends: bool
    value: Word
    elements: "Sequence[tuple[Word | None, Word]] | None" = None  # of an array, each with its key if it has one


class Redirect:
    """Mutable, because the text of a here-document comes after the line that asks for it."""

    __slots__ = ("descriptor", "operator", "target")

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor or ("0" if operator[0] == "<" else "1")
        self.operator = operator
        self.target = target


class Simple(NamedTuple):
    assignments: Sequence[Assignment]
    words: Sequence[Word | Assignment]  # `declare` and its like take assignments as arguments
    redirects: Sequence[Redirect]
    start: int
    end: int


class Block(NamedTuple):
    commands: "Sequence[Command]"


class Pipeline(NamedTuple):
    commands: "Sequence[Command]"


class AndOr(NamedTuple):
    first: "Command"
    rest: "Sequence[tuple[str, Command]]"


class Not(NamedTuple):
    body: "Command"


class Subshell(NamedTuple):
    body: "Command"


class If(NamedTuple):
    clauses: "Sequence[tuple[Command, Command]]"
    otherwise: "Command"


class For(NamedTuple):
    name: str
    words: Sequence[Word]
    body: "Command"


class While(NamedTuple):
    condition: "Command"
    body: "Command"


class Arm(NamedTuple):
    patterns: Sequence[Word]
    body: "Command"
    falls_through: bool


class Case(NamedTuple):
    subject: Word
    arms: Sequence[Arm]


class Test(NamedTuple):
    """`[[ ... ]]`."""

    words: Sequence[Word]


class Function(NamedTuple):
    name: str
    body: "Command"
    source: str  # for `export -f`


class Redirected(NamedTuple):
    body: "Command"
    redirects: Sequence[Redirect]
    start: int
    end: int


Command: TypeAlias = (
    Simple
    | Block
    | Pipeline
    | AndOr
    | Not
    | Subshell
    | If
    | For
    | While
    | Case
    | Test
    | Arithmetic
    | Function
    | Redirected
)
NOTHING = Block(())
