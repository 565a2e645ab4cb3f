"""Source to tree, allowing for holes left by an outer shell and for syntax newer than this interpreter."""

import ast
import functools
import itertools
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

from netguard.scan.values import HOLES, is_known

FILENAME = "<scanned>"
STAND_INS = "\ua66e\ua668\ua66a"  # letters, so that a hole outside a string reads as a name

warnings.filterwarnings("ignore", module=FILENAME)  # `catch_warnings` is not safe across threads

_TO_LETTERS = str.maketrans(HOLES, STAND_INS)
_TO_HOLES = str.maketrans(STAND_INS, HOLES)
_TYPE_PARAMETERS = re.compile(r"\b((?:def|class|type) +\w+)\[(?:[^\[\]]|\[[^\[\]]{0,200}\]){1,200}\](?= *[(:=])")
_TYPE_ALIAS = re.compile(r"^([ \t]*)type +(?=\w+ *=)", re.M)
_BARE_EXCEPT_LIST = re.compile(r"^([ \t]*except\*? )([\w.]+(?:, *[\w.]+)+):", re.M)
_TOKEN = re.compile(r"""#[^\n]*|(?<!\w)([a-zA-Z]{0,2})('''|\"\"\"|'|")|[][(){}:]|!(?!=)""")
_STRING_PART = re.compile(r"""\\N\{[^}\n]*\}|\\[^{}]|\{\{|\{|'''|\"\"\"|'|\"""", re.S)
_BLOCK_START = re.compile(r"(?:class|def|for|if|try|while|with)\b")
_SLIP = re.compile(r"unterminated|never closed|unmatched|does not match|forgot a comma|after line continuation")
_FIELD = "_netguard_field_"


def parse(source: str) -> ast.Module | None:
    """None if it is not Python."""
    source = source.removeprefix("\ufeff")
    try:
        return ast.parse(source, FILENAME)
    except (SyntaxError, ValueError, MemoryError):
        pass
    try:
        return _parse_newer(textwrap.dedent(source).translate(_TO_LETTERS))
    except (SyntaxError, ValueError, MemoryError):
        return None


def _parse_newer(source: str) -> ast.Module:
    fields: list[str] = []
    tree: ast.Module = _Restorer(fields).visit(ast.parse(_older_syntax(source, fields), FILENAME))
    return tree


def cannot_start(source: str) -> bool:
    """No version of Python takes `import a; for x in y: ...`, so it runs none of such a text."""
    try:
        ast.parse(source, FILENAME)
    except SyntaxError as error:
        line, column = error.text or "", (error.offset or 1) - 1
        return is_known(source) and line[:column].rstrip().endswith(";") and bool(_BLOCK_START.match(line, column))
    except (ValueError, MemoryError):
        pass
    return False


def is_mistyped(source: str) -> bool:
    """It has a slip that no version of Python takes, such as a wrong indent or a quote that is left open."""
    if not is_known(source) or "\t" in source:  # Python 2 counts tabs in another way
        return False
    try:
        _parse_newer(source.removeprefix("\ufeff"))
    except SyntaxError as error:
        return isinstance(error, IndentationError) or bool(_SLIP.search(error.msg or ""))
    except (ValueError, MemoryError):
        pass
    return False


def _older_syntax(source: str, fields: list[str]) -> str:
    source = _TYPE_ALIAS.sub(r"\1", _TYPE_PARAMETERS.sub(r"\1", source))
    return "".join(_lift_fields(_BARE_EXCEPT_LIST.sub(r"\1(\2):", source), fields))


def _lift_fields(source: str, fields: list[str]) -> Iterator[str]:
    """Put a name in the place of each expression in an f-string, where Python 3.12 allows any quotes."""
    done = position = 0
    while token := _TOKEN.search(source, position):
        position = token.end()
        if token[2]:
            position, spans = _read_string(source, token)
            if "t" in token[1].lower():
                yield source[done : token.start()] + token[1].lower().replace("t", "f")
                done = token.start(2)
            for start, end in spans:
                yield f"{source[done:start]}{_FIELD}{len(fields)}"
                fields.append(source[start:end].rstrip().removesuffix("="))
                done = end
    yield source[done:]


def _read_string(source: str, opening: re.Match[str]) -> tuple[int, list[tuple[int, int]]]:
    """Where the string ends, and where its expressions are."""
    formatted = opening[1].lower() in ("f", "fr", "rf", "t", "tr", "rt")
    position = opening.end()
    spans: list[tuple[int, int]] = []
    while part := _STRING_PART.search(source, position):
        if source.startswith(opening[2], part.start()):
            return part.start() + len(opening[2]), spans
        position = part.end()
        if formatted and part[0] == "{":
            spans.append((position, position := _expression_end(source, position)))
    raise SyntaxError("unterminated string")


def _expression_end(source: str, position: int) -> int:
    depth = 0
    while token := _TOKEN.search(source, position):
        position = _read_string(source, token)[0] if token[2] else token.end()
        if not depth and token[0] in "}:!":
            return token.start()
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
    raise SyntaxError("'{' was never closed")


class _Restorer(ast.NodeTransformer):
    def __init__(self, fields: list[str]) -> None:
        self._fields = fields

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            node.value = node.value.translate(_TO_HOLES)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        node.attr = node.attr.translate(_TO_HOLES)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        number = node.id.removeprefix(_FIELD)
        if number.isdigit() and int(number) < len(self._fields):
            older = "".join(_lift_fields(f"({self._fields[int(number)]}\n)", self._fields))
            inner: ast.AST = self.visit(ast.parse(older, FILENAME, "eval").body)
            for part in ast.walk(inner):
                ast.copy_location(part, node)
            return inner
        node.id = node.id.translate(_TO_HOLES)
        return node


def is_hole_name(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and not is_known(node.id)


class Spans:
    """`ast` counts lines, and bytes within a line."""

    def __init__(self, source: str) -> None:
        self._source = source

    @functools.cached_property
    def _lines(self) -> tuple[list[str], list[int]]:
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", self._source) if "\r" in self._source else None
        lines = lines or [f"{line}\n" for line in self._source.split("\n")]
        return lines, [0, *itertools.accumulate(map(len, lines))]

    def of(self, node: Any) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, number: int, column: int) -> int:
        lines, starts = self._lines
        number = min(number, len(lines)) - 1
        if not lines[number].isascii() and len(lines[number]) < 2000:  # longer, and this would be quadratic
            column = len(lines[number].encode(errors="replace")[:column].decode(errors="ignore"))
        return min(starts[number] + column, len(self._source))
