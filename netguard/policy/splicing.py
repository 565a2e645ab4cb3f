"""Edits to the text of a YAML mapping that leave its comments and layout as they are. `root` is that text, parsed."""

import re

from netguard.errors import InvalidPolicy
from netguard.yamlfile import Node

_LINE_END = re.compile(r"\r\n?|\n|\Z")
_REST_OF_LINE = re.compile(r" *(?P<comma>,?) *(?:#[^\r\n]*)?(?:\r\n?|\n)")


def with_value(text: str, root: Node | None, key: str, value: str) -> str:
    if root and (node := root.get(key)):
        return _splice(text, node.start.index, node.end.index, value if node.value else f" {value}")
    return _with_key(text, root, f"{key}: {value}")


def with_items(text: str, root: Node | None, key: str, new: list[str]) -> str:
    """At the end of the list under `key`."""
    node = root and root.get(key)
    if not root or not node:
        return _with_key(text, root, f"{key}: [{', '.join(new)}]")
    _refuse_shared(node, key)
    present = node.value if isinstance(node.value, list) else []
    start = node.start.index
    if present and node.flow:
        return _with_flow_items(text, present[-1], new)
    if present:
        return _with_lines(text, _end_of(text, present[-1]), [f"{' ' * node.start.column}- {item}" for item in new])
    if node.flow and (root.flow or node.start.line != node.end.line):
        return _splice(text, start + 1, start + 1, ", ".join(new))  # just inside its bracket
    if root.flow:
        return _splice(text, start, start, f"[{', '.join(new)}]")
    text = _splice(text, len(text[:start].rstrip(" ")), node.end.index, "")  # `[]` or `null` goes
    return _with_lines(text, text.rfind(":", 0, start), [f"{' ' * root.start.column}  - {item}" for item in new])


def without_item(text: str, root: Node, key: str, item: Node) -> str:
    """Where the item has lines of its own they go too, with the comment behind it."""
    node = root.get(key)
    assert node
    _refuse_shared(node, key)
    start, end = item.start.index, _end_of(text, item)
    if not node.flow:
        return _splice(text, _line_start(text, text.rfind("-", 0, start)), _line_end(text, end).end(), "")
    if rest := _rest_of_own_line(text, item):
        return _splice(text, _line_start(text, start), rest.end(), "")
    after = text[end:].lstrip(" ")
    if after.startswith(","):
        return text[:start] + after[1:].lstrip(" ")
    return text[:start].rstrip(" ").removesuffix(",") + text[end:]


def _with_flow_items(text: str, last: Node, new: list[str]) -> str:
    """A list in brackets that has one item on each line stays so."""
    end = last.end.index
    rest = _rest_of_own_line(text, last)
    if not rest:
        return _splice(text, end, end, "".join(f", {item}" for item in new))
    lines = [f"{' ' * last.start.column}{item}," for item in new]
    if rest["comma"]:
        return _with_lines(text, end, lines)
    lines[-1] = lines[-1].removesuffix(",")
    return _with_lines(_splice(text, end, end, ","), end, lines)


def _with_key(text: str, root: Node | None, written: str) -> str:
    if root is None:
        return _with_lines(text, len(text.rstrip()), [written])
    if root.flow:
        return _splice(text, root.start.index + 1, root.start.index + 1, f"{written}, " if root.value else written)
    return _with_lines(text, _end_of(text, root), [" " * root.start.column + written])


def _with_lines(text: str, position: int, lines: list[str]) -> str:
    """After the line that holds `position`, and with the same line end."""
    found = _line_end(text, position)
    newline = found[0] or _line_end(text, 0)[0] or "\n"
    return _splice(text, found.start(), found.end(), newline + newline.join(lines) + newline)


def _refuse_shared(node: Node, key: str) -> None:
    if node.anchor:
        raise InvalidPolicy(f"`{key}` has a YAML anchor or alias, so another key may share it; edit it by hand")


def _end_of(text: str, node: Node) -> int:
    """The parser ends a block, or a text after `|` or `>`, where the next thing begins, which may be lines later."""
    end = int(max(part.end.index for part in node.walk() if part.flow or not isinstance(part.value, list | dict)))
    while text[end - 1].isspace():
        end -= 1
    return end


def _rest_of_own_line(text: str, item: Node) -> re.Match[str] | None:
    """None if an item in brackets shares its line with more than a comma and a comment."""
    before = text[_line_start(text, item.start.index) : item.start.index]
    return None if before.strip() else _REST_OF_LINE.match(text, item.end.index)


def _line_start(text: str, position: int) -> int:
    return max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1


def _line_end(text: str, position: int) -> re.Match[str]:
    found = _LINE_END.search(text, position)
    assert found
    return found


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
