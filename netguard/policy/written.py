"""One entry apart from any file: as a person types it, and as a policy would write it."""

import json
import re
from typing import Any

from netguard import paths, yamlfile
from netguard.errors import InvalidPolicy
from netguard.policy.list_files import LIST_PREFIX
from netguard.policy.lists import ListBuilder, has_prefix

WrittenEntry = str | dict[str, Any]

_MAPPING = re.compile(r'\s*\{\s*(\w+: |"\w+":)')  # YAML or JSON; `{api,cdn}.example.com` is a pattern


def from_word(word: str) -> WrittenEntry:
    """A pattern, or a mapping such as `{host: example.com, access: read}`. Raises InvalidPolicy."""
    if not _MAPPING.match(word):
        return _from_here(word)
    try:
        node = yamlfile.parse(word)
    except yamlfile.InvalidYaml as error:
        raise InvalidPolicy(f"`{word}`: {error.problem}") from None
    if node is None or not isinstance(node.value, dict) or any(part.value is None for part in node.walk()):
        raise InvalidPolicy(f"`{word}`: write a mapping in which each key has a value")
    entry = dict(node.plain())
    return entry | {"host": _from_here(entry["host"])} if isinstance(entry.get("host"), str) else entry


def _from_here(pattern: str) -> str:
    """In the policy, a list's relative path would be read from the policy's folder."""
    path = pattern[len(LIST_PREFIX) :]
    return f"{LIST_PREFIX}{paths.absolute(path)}" if path and has_prefix(pattern, LIST_PREFIX) else pattern


def add_to(builder: ListBuilder, kind: str, entry: WrittenEntry) -> None:
    """Raises InvalidPolicy, which names the entry and no line."""
    try:
        node = yamlfile.parse(json.dumps(entry, ensure_ascii=False).encode(errors="replace"))
    except yamlfile.InvalidYaml as error:
        raise InvalidPolicy(f"{name(entry)}: {error.problem}") from None
    assert node
    try:
        builder.add(kind, node, ())
    except InvalidPolicy as error:
        problem = str(error).partition(":1: ")[2].removeprefix("the file: ")
        raise InvalidPolicy(problem if problem.startswith(name(entry)) else f"{name(entry)}: {problem}") from None


def name(entry: WrittenEntry) -> str:
    return f"`{entry if isinstance(entry, str) else entry.get('host') or entry.get('command') or as_text(entry)}`"


def as_mapping(entry: WrittenEntry) -> dict[str, Any]:
    return {"host": entry.strip()} if isinstance(entry, str) else entry


def as_text(value: object) -> str:
    """On one line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_text(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_text, value)) + "]"
    return yamlfile.quoted(str(value).strip())
