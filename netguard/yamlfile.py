"""YAML as plain data that remembers its places.

Scalars stay text, for the schema to convert: YAML 1.1 would turn `no`, `1.10` and `22:22` into other things.
Tags are never run. Nesting and aliases are bounded.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

MAX_BYTES = 16_000_000
MAX_DEPTH = 64
MAX_VALUES = 1_000_000  # counting each use of an alias in full

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_STRAYS = (
    (re.compile(r"^ *\t\s*[^\s#]"), "a tab indents this line or the one before; YAML needs spaces"),
    (re.compile("[:-]\xa0|^ *\xa0"), "this line or the one before holds a no-break space; type a plain space"),
    (re.compile("^\ufeff?```"), "remove the Markdown fence (```)"),
)


class InvalidYaml(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


class Node(NamedTuple):
    value: "str | list[Node] | dict[str, Node] | None"
    line: int  # for a mapping's value, the line of its key
    start: Any  # the parser's marks
    end: Any
    flow: bool = False
    tag: str | None = None
    size: int = 1
    anchor: str | None = None

    def plain(self) -> Any:
        """The data alone. A key with no value is left out, as if it were not written."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items() if node.value is not None}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def get(self, key: str | int) -> "Node | None":
        if isinstance(self.value, dict) and isinstance(key, str):
            return self.value.get(key)
        if isinstance(self.value, list) and isinstance(key, int):
            return dict(enumerate(self.value)).get(key)
        return None

    def line_of(self, location: Sequence[str | int]) -> int:
        node = self
        for step in location:
            node = node.get(step) or node
        return node.line

    def walk(self) -> Iterator["Node"]:
        yield self
        if isinstance(self.value, list | dict):
            for child in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from child.walk()


def parse(source: bytes | str) -> Node | None:
    """The one document in `source`, or None if it is empty."""
    if len(source) > MAX_BYTES:
        raise InvalidYaml(1, f"the file is larger than the limit of {MAX_BYTES:,} bytes")
    events = yaml.parse(source, Loader=_Loader)
    documents = []
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent) and (node := _compose(event, events, {}, 0)).value is not None:
                documents.append(node)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(filter(None, (error.context, error.problem)))
        if "alias" in problem:
            problem = "YAML reads a leading `*` as an alias; put the pattern in quotes"
        elif "did not find expected" in problem:
            problem += "; check the indentation, and put a pattern that starts with `[` or `{` in quotes"
        line = mark.line + 1 if mark else 1
        raise InvalidYaml(line, _stray_character(source, line) or problem) from None
    except yaml.YAMLError:
        raise InvalidYaml(1, "the file is not UTF-8 text, or holds a control character") from None
    if len(documents) > 1:
        raise InvalidYaml(documents[1].line, "a second YAML document starts here; keep one")
    return documents[0] if documents else None


def load(source: bytes | str) -> Any:
    document = parse(source)
    return document.plain() if document else None


def _stray_character(source: bytes | str, line: int) -> str | None:
    """The parser's own words do not name these, and it may stop a line after them."""
    text = source.decode(errors="replace") if isinstance(source, bytes) else source
    near = text.split("\n", line)[max(line - 2, 0) : line]
    return next((said for mark, said in _STRAYS if any(map(mark.search, near))), None)


def quoted(text: str) -> str:
    """As a scalar that reads back as this very text."""
    return "'{}'".format(text.replace("'", "''")) if text.isprintable() else json.dumps(text)


def _compose(event: Any, events: Iterator[Any], anchors: dict[str, Node], depth: int) -> Node:
    line = event.start_mark.line + 1
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise InvalidYaml(line, "YAML reads a leading `*` as an alias; put the pattern in quotes")
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        value = None if not event.style and event.value in _NULLS else event.value
        node = Node(value, line, event.start_mark, event.end_mark, tag=event.tag)
    else:
        node = _collection(event, events, anchors, depth)
    if event.anchor:
        node = anchors[event.anchor] = node._replace(anchor=event.anchor)
    return node


def _collection(opening: Any, events: Iterator[Any], anchors: dict[str, Node], depth: int) -> Node:
    line = opening.start_mark.line + 1
    if depth >= MAX_DEPTH:
        raise InvalidYaml(line, f"nested deeper than the limit of {MAX_DEPTH}")
    children = []
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        children.append(_compose(event, events, anchors, depth + 1))
    size = 1 + sum(child.size for child in children)
    if size > MAX_VALUES:
        raise InvalidYaml(line, f"more than the limit of {MAX_VALUES:,} values, with aliases expanded")
    value = children if isinstance(opening, yaml.SequenceStartEvent) else _mapping(children)
    return Node(value, line, opening.start_mark, event.end_mark, bool(opening.flow_style), opening.tag, size)


def _mapping(children: list[Node]) -> dict[str, Node]:
    mapping: dict[str, Node] = {}
    merged: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise InvalidYaml(key.line, "a key must be text; put a pattern that starts with `[` or `{` in quotes")
        if key.value in mapping:
            raise InvalidYaml(
                key.line, f"`{key.value}` is repeated (first on line {mapping[key.value].line}); merge them"
            )
        if key.value == "<<" and isinstance(value.value, dict):
            merged = value.value
        else:
            mapping[key.value] = value._replace(line=key.line)
    return merged | mapping
