"""Small edits to a JSON file that keep its comments, order and layout."""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Location = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/|\A\ufeff)", re.S)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'^[ \t]+(?=")', re.M)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def load(text: str) -> Any:
    """Raises JSONDecodeError."""
    return json.loads(_plain(text))


def comments(text: str) -> list[str]:
    return list(filter(None, _COMMENT.findall(text)))


def add(text: str, location: Location, value: object) -> str:
    """Put `value` last in its array, or under a new key. The last step of `location` is that index or key."""
    plain = _plain(text)
    container = _find(plain, location[:-1])
    members = _members(plain, container.value)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[0] if (found := _INDENT.search(plain)) else "  "
    key = f"{json.dumps(location[-1])}: " if isinstance(location[-1], str) else ""
    lines = f"{key}{json.dumps(value, indent=unit, ensure_ascii=False)}".split("\n")
    block = "".join(f"{newline}{unit * len(location)}{line}" for line in lines)
    close = container.end - 1
    at = len(text[:close].rstrip())  # behind any comment on the last member
    if "\n" not in text[at:close] and not members:
        block += newline + unit * (len(location) - 1)
    if not members or "," in _without_comments(text)[members[-1].end : close]:
        return text[:at] + block + "," * bool(members) + text[at:]
    return f"{text[: members[-1].end]},{text[members[-1].end : at]}{block}{text[at:]}"


def replace(text: str, location: Location, value: object) -> str:
    member = _find(_plain(text), location)
    margin = re.split(r"\S", text[text.rfind("\n", 0, member.start) + 1 : member.start], maxsplit=1)[0]
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[0] if (found := _INDENT.search(text)) else "  "
    written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", newline + margin)
    return text[: member.value] + written + text[member.end :]


def remove(text: str, location: Location) -> str:
    member, bare = _find(_plain(text), location), _without_comments(text)
    before, after = bare[: member.start].rstrip(), bare[member.end :].lstrip()
    head, tail = text[: member.start].rstrip(), text[member.end :]
    if "//" in head[len(before) :] and tail.partition("\n")[0].strip(", \t\r"):
        head = text[: member.start]  # the comment must not swallow the rest of the line
    if after.startswith(","):
        comma = len(tail) - len(after)
        return head + tail[:comma] + tail[comma + 1 :]
    if before.endswith(","):
        return head[: len(before) - 1] + head[len(before) :] + tail
    return head + (tail.lstrip() if len(head) == len(before) else tail)


@functools.lru_cache(8)  # one edit reads the same text many times
def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Keeps every offset and line."""
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def _without_comments(text: str) -> str:
    return _blank(_COMMENT, text)


def _plain(text: str) -> str:
    return _blank(_TRAILING_COMMA, _without_comments(text))


def _find(plain: str, location: Location) -> _Member:
    start = _skip(plain, 0)
    member = _Member("", start, start, len(plain.rstrip()))
    for step in location:
        member = {each.key: each for each in _members(plain, member.value)}[step]
    return member


def _members(plain: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    at = opening + 1
    while plain[start := _skip(plain, at)] not in "]}":
        key, at = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(members), start)
        value = _skip(plain, at)
        _, at = _DECODER.raw_decode(plain, value)
        members.append(_Member(key, start, value, at))
    return members


def _skip(plain: str, at: int) -> int:
    return found.end() if (found := _BETWEEN.match(plain, at)) else at
