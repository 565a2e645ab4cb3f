"""From words to fields: braces, tildes, parameters, substitutions, splitting and globs, in bash's order.

A word first becomes pieces, each of which remembers how it was written. With `v="a b"`, the word `x$v"$v"` is the
written `x`, the expanded `a b` and the quoted `a b`. Only expanded pieces are split, so its fields are `xa` and `ba b`.
"""

import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from netguard.scan import shell_variables
from netguard.scan.budget import MAX_ALTERNATIVES, BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.languages.bash import arithmetic, parameters, patterns
from netguard.scan.languages.bash.parser import Parser
from netguard.scan.languages.bash.syntax import (
    Arithmetic,
    Parameter,
    Part,
    ProcessSubstitution,
    Quoted,
    Substitution,
    Word,
)
from netguard.scan.languages.bash.values import Value, options, widen
from netguard.scan.languages.bash.variables import DEFAULT_IFS, Variables
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

# How a piece of an expanded word is treated from there on.
_WRITTEN = 0  # it may be a pattern
_QUOTED = 1  # it stays as it is
_EXPANDED = 2  # it is split, and each field may be a pattern
_WHOLE = 3  # as zsh expands a variable: it stays as it is, but is dropped if it is empty
_BREAK = 4  # between the elements of an array
Piece = tuple[str, int]

_GLOB = re.compile(r"[*?]|\[[^\]]{1,200}\]")
_BRACES = re.compile(r"\{[^{}]*(?:,|\.\.)|\},")
_NUMBER_RANGE = re.compile(r"\{(-?[0-9]{1,18})\.\.(-?[0-9]{1,18})(?:\.\.-?[0-9]+)?\}")
_FIRST_STAND_IN = 0xF0000  # private-use characters stand for the parts that brace expansion must leave alone
_MAX_BRACED_WORD = 4000
_FEW_NUMBERS = 4


class Substitutes(Protocol):
    """Runs the commands inside a word."""

    def substitute(self, substitution: Substitution) -> str: ...

    def substitute_process(self, substitution: ProcessSubstitution) -> str: ...


class Expander:
    def __init__(self, scan: Scan, variables: Variables, shell: Substitutes) -> None:
        self.scan = scan
        self.variables = variables
        self._shell = shell
        self._numbers_open = 0

    def fields(self, word: Word) -> list[str]:
        if isinstance(word, str):
            return [word]
        self.scan.budget.step()
        fields: list[str] = []
        for parts in brace_expand(word):
            pieces = self._word_pieces(parts)
            if len(pieces) == 1 and pieces[0][1] == _QUOTED:  # as most words that are not plain
                fields.append(pieces[0][0])
            else:
                fields += self._split(pieces)
        if len(fields) > 1:
            self.scan.budget.charge_parsing(len(fields))
        return fields

    def text(self, word: Word) -> str:
        """As in an assignment: one string, with no splitting and no globs."""
        return word if isinstance(word, str) else "".join([text for text, _ in self._word_pieces(word)])

    def regex(self, word: Word) -> str:
        return self.pattern(word, lambda text: re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", text))

    def pattern(self, word: Word, escape: Callable[[str], str] = patterns.escape) -> str:
        if isinstance(word, str):
            return word
        return "".join(escape(text) if kind == _QUOTED else text for text, kind in self._word_pieces(word))

    def reexpand(self, text: str) -> str:
        """A value that bash expands once more, so that `x='a[$(curl ...)]'; ((x))` runs curl."""
        return self.scan.nested(text, lambda: self.text(Parser(text).quoted_text(""))) if is_known(text) else UNKNOWN

    def calculate(self, text: str) -> int | None:
        if text.isdigit():
            return arithmetic.number(text)
        self.scan.budget.charge_parsing(len(text))
        if "$(" in text or "`" in text:
            text = self.reexpand(text)
        return arithmetic.Calculation(text, self._load_number, self._store_number).result()

    def array_key(self, name: str, index: str) -> str:
        if "A" in self.variables.attributes(name):
            return index
        position = self.calculate(index)
        if position is not None and position < 0:
            position += len(self.variables.array(name))
        elif position is not None and self.variables.is_zsh:
            position -= 1
        return UNKNOWN if position is None else str(position)

    def assign_element(self, name: str, index: str, value: str) -> None:
        key, array = self.array_key(name, index), self.variables.array(name)
        self.variables.assign(name, {**array, key if is_known(key) else f"{key}{len(array)}": value})

    def assign_to(self, reference: str, value: str) -> None:
        """`reference` is a name, or a name with a subscript."""
        name, bracket, index = reference.removesuffix("]").partition("[")
        if bracket:
            self.assign_element(name, index, value)
        else:
            self.variables.assign(name, value)

    def _load_number(self, reference: str) -> int | None:
        name, bracket, index = reference.removesuffix("]").partition("[")
        if _is_a_count(self.variables.read(name)):
            return None
        text = self.variables.array(name).get(self.array_key(name, index)) if bracket else self.variables.text(name)
        if text is None or self._numbers_open > 2:  # `a=a; ((a))`
            return 0 if name in self.variables and text is None else None
        self._numbers_open += 1
        try:
            return self.calculate(text or "0")
        finally:
            self._numbers_open -= 1

    def _store_number(self, reference: str, value: int | None) -> None:
        self.assign_to(reference, OPAQUE if value is None else str(value))

    def _word_pieces(self, parts: Sequence[Part]) -> list[Piece]:
        if parts and type(first := parts[0]) is str and first[:1] == "~":
            name, slash, rest = first[1:].partition("/")
            if (slash or len(parts) == 1) and (folder := self._after_tilde(name)):
                parts = [Quoted(folder), slash + rest, *parts[1:]]
        pieces: list[Piece] = []
        self._add_pieces(pieces, parts, _WRITTEN)
        if len(pieces) > 1 and (size := sum([len(text) for text, _ in pieces])) > 256:
            self.scan.budget.size(size)
        return pieces

    def _after_tilde(self, name: str) -> str | None:
        """`~`, `~+`, `~-`, or `~name` for the user's own name. Another user's folder is not looked up."""
        if name in ("+", "-"):
            return self.variables.text("PWD" if name == "+" else "OLDPWD") or UNKNOWN
        home = self.scan.workspace.home
        if not name:
            return self.variables.text("HOME") or home
        return home if name in (os.path.basename(home), self.variables.text("USER")) else None

    def _add_pieces(self, pieces: list[Piece], parts: Sequence[Part], bare: int) -> None:
        for part in parts:
            if type(part) is Quoted:
                pieces.append((part.text, _QUOTED))
            elif type(part) is Parameter:
                self._add_parameter(pieces, part)
            elif isinstance(part, str):
                pieces.append((part, bare))
            elif isinstance(part, Substitution):
                pieces.append((self._shell.substitute(part), _QUOTED if part.quoted else _EXPANDED))
            elif isinstance(part, Arithmetic):
                value = self.calculate(self.text(part.expression))
                pieces.append((OPAQUE if value is None else str(value), _QUOTED))
            elif isinstance(part, ProcessSubstitution):
                pieces.append((self._shell.substitute_process(part), _QUOTED))

    def _add_parameter(self, pieces: list[Piece], parameter: Parameter) -> None:
        kind = _QUOTED if parameter.quoted else _EXPANDED
        value = parameters.expand(self, parameter)
        if value == UNKNOWN and pieces and shell_variables.is_port_after(pieces[-1][0]) and self._is_unset(parameter):
            value = OPAQUE
        if kind == _EXPANDED and (self.variables.is_zsh or parameter.flags) and "~" not in parameter.flags:
            kind = _WHOLE
        if isinstance(value, str):
            pieces.append((value, kind))
        elif isinstance(value, parameters.Operand):
            pieces.append(("", kind))
            self._add_pieces(pieces, [value.word] if isinstance(value.word, str) else value.word, kind)
        elif parameter.quoted and (parameter.name == "*" or parameter.subscript == ["*"]):
            pieces.append((self.separators[:1].join(value), kind))
        else:
            self.scan.budget.charge_items(len(value))
            for position, each in enumerate(value):
                pieces += [(" ", _BREAK), (each, kind)] if position else [(each, kind)]

    def _is_unset(self, parameter: Parameter) -> bool:
        name = parameter.name
        return name.isidentifier() and name not in self.variables and not (parameter.prefix or parameter.operator)

    @property
    def separators(self) -> str:
        separators = self.variables.text("IFS")
        return separators if separators is not None and is_known(separators) else DEFAULT_IFS

    def _split(self, pieces: list[Piece]) -> Iterator[str]:
        field: list[Piece] = []
        for text, kind in pieces:
            if kind == _BREAK:
                yield from self._finish(field)
                field = []
            elif kind == _WHOLE:
                field += [(text, _QUOTED)] if text else []
            elif kind != _EXPANDED:
                field.append((text, kind))
            else:
                first, *rest = field_splitter(self.separators).split(text)
                field += [(first, kind)] if first else []
                for hard_separator, following in zip(rest[::2], rest[1::2], strict=True):
                    yield from self._finish(field or ([("", _QUOTED)] if hard_separator else []))
                    field = [(following, kind)] if following else []
        yield from self._finish(field)

    def _finish(self, field: list[Piece]) -> Sequence[str]:
        text = "".join([text for text, _ in field])
        if not _GLOB.search(text) or "://" in text or not any(_GLOB.search(t) for t, kind in field if kind != _QUOTED):
            return [text] if field else []
        if not is_known(text):
            return [text]
        pattern = "".join(re.sub(r"([*?\[])", r"[\1]", t) if kind == _QUOTED else t for t, kind in field)
        is_recursive = self.variables.is_zsh and "**/" in pattern
        matched = None if is_recursive else self.scan.workspace.glob(pattern, self.variables.cwd)
        return [_GLOB.sub(OPAQUE, text)] if matched is None else matched or [text]


def _is_a_count(value: Value) -> bool:
    """Each `((passed++))` in a branch would give it one more option, and each option is a run of the command."""
    numbers = options(value)
    return len(numbers) > _FEW_NUMBERS and widen(numbers) == OPAQUE


@functools.lru_cache(32)
def field_splitter(separators: str) -> re.Pattern[str]:
    """Its one group holds a separator that is not white space, and so makes a field even of nothing."""
    soft = re.escape("".join(c for c in separators if c in DEFAULT_IFS))
    hard = re.escape("".join(c for c in separators if c not in DEFAULT_IFS))
    blanks = f"[{soft}]" if soft else "(?!)"
    return re.compile(f"(?>(?:{blanks})*)([{hard}])(?:{blanks})*|(?:{blanks})+" if hard else f"(?:{blanks})+()")


def brace_expand(word: list[Part]) -> list[list[Part]]:
    for part in word:
        if type(part) is str and "{" in part:
            return _with_braces(word)
    return [word]


def _with_braces(word: list[Part]) -> list[list[Part]]:
    text = "".join(part if isinstance(part, str) else chr(_FIRST_STAND_IN + at % 65000) for at, part in enumerate(word))
    if not _BRACES.search(text[:_MAX_BRACED_WORD]) and len(text) <= _MAX_BRACED_WORD:
        return [word]
    if len(text) > _MAX_BRACED_WORD or text.count("{") > 50:
        raise BudgetSpent("too many braces in one word")
    import bracex

    try:
        texts = bracex.expand(_NUMBER_RANGE.sub(_bounded_range, text), limit=4 * MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        texts = [text[: text.index("{")] + UNKNOWN + "".join(c for c in text if ord(c) >= _FIRST_STAND_IN)]
    stand_ins = {chr(_FIRST_STAND_IN + at): part for at, part in enumerate(word) if not isinstance(part, str)}
    splitter = re.compile(f"([{''.join(stand_ins)}])" if stand_ins else "(?!)")
    return [[stand_ins.get(piece, piece) for piece in splitter.split(each) if piece] for each in texts]


def _bounded_range(found: re.Match[str]) -> str:
    return found[0] if abs(int(found[1]) - int(found[2])) <= MAX_ALTERNATIVES else OPAQUE
