"""Source to syntax tree, and the text of literals."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any

import tree_sitter
import tree_sitter_typescript

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}|([0-7]{1,3})|(\r\n|.))", re.S)
_ONLY_TYPES = re.compile(rb"(?:(?:export|import) )?(?:type|interface|declare)\b[^(`]*")
_RESERVED_BY_TYPES = re.compile(rb"\b(?:interface|using|override)\b(?!\s+[A-Za-z_$])|(?<=let )as\b|\baccessor(?=\()")
_VARIANCE = re.compile(rb"([<,]\s{0,20}|^[ \t]*)out(?= [A-Z])", re.M)
_TYPES_OF_A_TAG = re.compile(rb"(?<=[\w$])<(?:[^<>()`=]|<[^<>()`=]{1,200}>){1,600}>(?=`)")  # as in sql<Row>`...`
_BEFORE_AN_OVERLOAD = re.compile(
    rb"""^[ \t]*+(?![/*]).*[\w>\])}'"]\n(?:[ \t]*+(?:[/*].*)?\n){0,80}[ \t]*(?=[ \t]<[A-Z\n])""", re.M
)
_MOST_AMPERSANDS = 8  # places in JSX that are mended one after another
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
    plainer = _TYPES_OF_A_TAG.sub(_without_types, plainer)
    if plainer != source and not (other := _tree(plainer, jsx=False)).has_error:
        return other
    if (ended := _with_overloads_ended(plainer)) is not None:
        return ended
    if (b"</" in source or b"/>" in source) and not (other := _jsx_tree(plainer)).has_error:
        return other
    return root


def _with_overloads_ended(source: bytes) -> tree_sitter.Node | None:
    """The grammar wants a semicolon before `<T>(value: T): void`. Outside a type, one might split a call in two."""
    places = [found.end() for found in _BEFORE_AN_OVERLOAD.finditer(source)]
    if not places:
        return None
    mended = bytearray(source)
    for place in places:
        mended[place] = ord(";")
    root = _tree(bytes(mended), jsx=False)
    holders = [root.named_descendant_for_byte_range(place, place + 1) for place in places]
    is_in_types = all(one is not None and one.type in ("object_type", "interface_body") for one in holders)
    return root if is_in_types and not root.has_error else None


def _jsx_tree(source: bytes) -> tree_sitter.Node:
    """The grammar refuses a bare `&` in text or in an attribute, as in `<h1>Terms & conditions</h1>`."""
    mended = bytearray(source)
    for _ in range(_MOST_AMPERSANDS):
        root = _tree(bytes(mended), jsx=True)
        places = [slice(one.start_byte, one.end_byte) for one in _faults(root) if _is_ampersand_in_markup(one)]
        if not places:
            break
        for place in places:
            mended[place] = mended[place].replace(b"&", b"_")
    return root


def _is_ampersand_in_markup(fault: tree_sitter.Node) -> bool:
    is_in_markup = fault.parent is not None and fault.parent.type in ("jsx_element", "string")
    return is_in_markup and (fault.text or b"").startswith(b"&")


def _faults(node: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    """The outermost parts that did not parse."""
    waiting = [node]
    while waiting:
        one = waiting.pop()
        if one.is_error:
            yield one
        else:
            waiting += [child for child in one.children if child.has_error]


def _without_types(found: re.Match[bytes]) -> bytes:
    """In ``a<b; import "c"; d>`e` `` the brackets only compare, and what lies between them runs."""
    return found[0] if re.search(rb"\b(?:import|export)\b", found[0]) else b" " * len(found[0])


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
