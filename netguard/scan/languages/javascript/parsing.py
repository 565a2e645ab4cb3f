"""Source to syntax tree, and the text of literals."""

import bisect
import functools
import itertools
import re
from typing import Any

import tree_sitter
import tree_sitter_typescript

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}|([0-7]{1,3})|(\r\n|.))", re.S)
_ONLY_TYPES = re.compile(rb"(?:(?:export|import) )?(?:type|interface|declare)\b[^(`]*")
_RESERVED_BY_TYPES = re.compile(rb"\binterface\b(?!\s+[A-Za-z_$])|(?<=let )as\b|\baccessor(?=\()")
_VARIANCE = re.compile(rb"([<,]\s{0,20}|^[ \t]*)out(?= [A-Z])", re.M)
_IMPORT = rb"""import\(["'](?:node:)?[\w@./-]{1,200}["']\)"""
# The grammar refuses `import("a").B[]`, `f<typeof import("a")>()` and an emoji's number in JSX. None of them runs.
_INERT = re.compile(rb"\b%b(?=\.[A-Z$_][\w$.]{0,200}(?:\[\]|<))|(?<=<typeof )%b|&#[0-9]{6,7};" % (_IMPORT, _IMPORT))
_SIMPLE = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"} | dict.fromkeys(
    ("\n", "\r", "\r\n", "\u2028", "\u2029"), ""
)


@functools.cache
def _grammar(*, jsx: bool) -> tree_sitter.Language:
    module = tree_sitter_typescript
    return tree_sitter.Language(module.language_tsx() if jsx else module.language_typescript())


def _tree(source: bytes, *, jsx: bool) -> tree_sitter.Node:
    return tree_sitter.Parser(_grammar(jsx=jsx)).parse(source).root_node


def parse(source: bytes) -> tree_sitter.Node:
    """As TypeScript, which covers JavaScript; failing that, with JSX."""
    root = _tree(source, jsx=False)
    if not root.has_error:
        return root
    # Offsets stay the same, and names are read from the source itself.
    plainer = _VARIANCE.sub(rb"\1   ", _INERT.sub(_as_a_name, _RESERVED_BY_TYPES.sub(_as_a_name, source)))
    if plainer != source and not (other := _tree(plainer, jsx=False)).has_error:
        return other
    if (b"</" in source or b"/>" in source) and not (other := _tree(plainer, jsx=True)).has_error:
        return other
    return root


def _as_a_name(found: re.Match[bytes]) -> bytes:
    return b"_" * len(found[0])


def may_hide_code(root: tree_sitter.Node) -> bool:
    """The grammar lacks some syntax for types, such as `export type * from`. Only a call or an import can connect."""
    faulty = [root] if root.is_error else [child for child in root.children if child.has_error]
    return any(not _ONLY_TYPES.fullmatch(child.text or b"") for child in faulty)


def encode(source: str) -> bytes:
    return source.encode(errors="replace")


def unescape(written: str) -> str:
    return _ESCAPE.sub(_character, written) if "\\" in written else written


def _character(found: re.Match[str]) -> str:
    if found[5]:
        return _SIMPLE.get(found[5], found[5])
    return chr(int(found[4], 8) if found[4] else int(found[1] or found[2] or found[3], 16))


def number(written: str) -> int | float:
    written = written.replace("_", "").removesuffix("n")[:40]
    try:
        return int(written, 0)
    except ValueError:
        pass
    try:
        return float(written)
    except ValueError:
        return 0


class Spans:
    """The parser counts bytes."""

    def __init__(self, source: str) -> None:
        self._source = source

    @functools.cached_property
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(len, map(encode, self._source)))]

    def of(self, node: Any) -> tuple[int, int]:
        start, end = node.span
        if self._source.isascii():
            return start, end
        return bisect.bisect_left(self._starts, start), bisect.bisect_left(self._starts, end)
