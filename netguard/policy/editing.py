"""Change a policy file by splicing text into it, so that its comments and layout stay as they are."""

import contextlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from netguard import locks, paths
from netguard.errors import InvalidPolicy
from netguard.model import Mode
from netguard.paths import ENVIRONMENT
from netguard.policy import seen
from netguard.policy.documents import config_node, parse_document
from netguard.policy.files import read_whole
from netguard.policy.lists import items
from netguard.policy.loading import parse_policy, require_unchanged_mode
from netguard.policy.schema import Config
from netguard.yamlfile import MAX_BYTES, Node, quoted

WrittenEntry = str | dict[str, Any]

FIRST_POLICY = """\
# netguard's policy. `netguard policy check` checks it, and `netguard scan COMMAND` tries it.

# audit decides and records, and refuses nothing. enforce refuses whatever is not allowed.
mode: {mode}

# example.com is that host only; '**.example.com' adds all below it. Also example.com:443,
# example.com/org/repo, registry:pypi and pack:github. `netguard report --suggest` writes this list for you.
allow:

# Wins over allow. pack:drop-sites lists paste, tunnel and webhook services.
deny:

# The verdict where a call does not say where it connects: deny, ask or allow.
unresolved: deny
"""


def add_entries(
    file: Path, key: str, entries: Sequence[WrittenEntry], env: Mapping[str, str] = os.environ
) -> list[WrittenEntry]:
    """Gives those that were new. A policy that has never been there is made."""
    added: list[WrittenEntry] = []

    def change(text: str, root: Node | None) -> str:
        present = {as_text(node.plain()) for node in items(root, key)} if root else set()
        new = {as_text(entry): entry for entry in entries if as_text(entry) not in present}
        added.extend(new.values())
        return _extend_list(text, root, key, list(new)) if new else text

    def worked(config: Config) -> bool:
        return set(map(as_text, entries)) <= set(map(as_text, getattr(config, key)))

    _rewrite(file, env, change, worked)
    return added


def remove_entries(file: Path, unwanted: Mapping[str, Sequence[WrittenEntry]], env: Mapping[str, str]) -> None:
    """`unwanted` has the entries by their lists' keys."""
    texts = {key: set(map(as_text, entries)) for key, entries in unwanted.items()}
    kept: dict[str, list[str]] = {}

    def change(text: str, root: Node | None) -> str:
        assert root
        going: list[tuple[str, Node]] = []
        for key in texts:
            written = [(as_text(node.plain()), node) for node in items(root, key)]
            kept[key] = [entry for entry, _ in written if entry not in texts[key]]
            going += [(key, node) for entry, node in written if entry in texts[key]]
        # From the end, so that the places of the others stay as the parser gave them.
        for key, node in sorted(going, key=lambda each: each[1].start.index, reverse=True):
            text = _without_item(text, root, key, node)
        return text

    _rewrite(file, env, change, lambda config: all(kept[key] == [*map(as_text, getattr(config, key))] for key in kept))


def set_mode(file: Path, mode: Mode, env: Mapping[str, str] = ENVIRONMENT) -> None:
    def change(text: str, root: Node | None) -> str:
        if root and (node := root.get("mode")):
            return _splice(text, node.start.index, node.end.index, mode if node.value else f" {mode}")
        return _add_key(text, root, f"mode: {mode}")

    _rewrite(file, env, change, lambda config: config.mode is mode, sets_mode=True)


def write_new(file: Path, text: bytes, env: Mapping[str, str] = ENVIRONMENT) -> Config:
    config = parse_policy(text, file, env).config
    _write(file, text, config, env)
    return config


def as_text(value: object) -> str:
    """An entry on one line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_text(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_text, value)) + "]"
    return quoted(str(value).strip())


def _rewrite(
    file: Path,
    env: Mapping[str, str],
    change: Callable[[str, Node | None], str],
    worked: Callable[[Config], bool],
    sets_mode: bool = False,
) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locks.FolderLock(file.parent, patience=30):  # two edits at once would lose one of them
        exists = os.path.lexists(file)
        source = read_whole(file) if exists else FIRST_POLICY.format(mode=Mode.AUDIT).encode()
        encoding = json.detect_encoding(source)
        try:
            text = source.decode(encoding)
        except UnicodeDecodeError:
            raise InvalidPolicy(f"{file}: not {encoding.upper()} text") from None
        is_blank = sets_mode and parse_document(text, file) is None
        root = None if is_blank else config_node(text, file)
        if not sets_mode:
            require_unchanged_mode(file, root if exists else None, env)
        changed = change(text, root).encode(encoding)
        if len(changed) > MAX_BYTES:
            raise InvalidPolicy(f"{file} would pass the limit of {MAX_BYTES:,} bytes; name a long list as `list:PATH`")
        with contextlib.suppress(InvalidPolicy):
            if worked(config := parse_policy(changed, file, env).config):
                _write(file, changed, config, env)
                return
        parse_policy(changed if sets_mode else source, file, env)  # a fault that was there before has its own words
    raise InvalidPolicy(f"{file}: its layout cannot be edited safely, so it is unchanged; edit it by hand")


def _write(file: Path, text: bytes, config: Config, env: Mapping[str, str]) -> None:
    paths.write_atomically(file, text, synced=True)
    seen.remember(file, config.mode, paths.state_dir(env))


def _without_item(text: str, root: Node, key: str, item: Node) -> str:
    node = root.get(key)
    assert node
    _refuse_shared(node, key)
    start, end = item.start.index, _end_of(item)
    if not node.flow:  # its whole lines, with the comment behind it
        line_end = text.find("\n", end)
        return _splice(text, text.rfind("\n", 0, text.rfind("-", 0, start)) + 1, line_end + 1 or len(text), "")
    after = text[end:].lstrip(" ")
    if after.startswith(","):
        return text[:start] + after[1:].lstrip(" ")
    before = text[:start].rstrip(" ")
    return before.removesuffix(",") + text[end:]


def _refuse_shared(node: Node, key: str) -> None:
    if node.anchor:
        raise InvalidPolicy(f"`{key}` has a YAML anchor or alias, so another key may share it; edit it by hand")


def _end_of(node: Node) -> int:
    """The parser ends a block where the next thing begins, which may be lines later."""
    return int(max(part.end.index for part in node.walk() if part.flow or not isinstance(part.value, list | dict)))


def _extend_list(text: str, root: Node | None, key: str, new: list[str]) -> str:
    node = root and root.get(key)
    if not root or not node:
        return _add_key(text, root, f"{key}: [{', '.join(new)}]")
    _refuse_shared(node, key)
    present = node.value if isinstance(node.value, list) else []
    if node.flow and present:
        return _splice(text, present[-1].end.index, present[-1].end.index, "".join(f", {item}" for item in new))
    if root.flow or (node.flow and node.start.line != node.end.line):
        start = node.start.index
        if node.flow:  # just inside its bracket
            return _splice(text, start + 1, start + 1, ", ".join(new))
        return _splice(text, start, start, f"[{', '.join(new)}]")
    if not present:
        text = _splice(text, len(text[: node.start.index].rstrip(" ")), node.end.index, "")
    indent = " " * (_line_indent(text, present[0].start.index) if present else root.start.column + 2)
    after = _end_of(present[-1]) if present else len(text[: node.start.index].rpartition(":")[0])
    return _add_lines(text, after, [f"{indent}- {item}" for item in new])


def _add_key(text: str, root: Node | None, written: str) -> str:
    if root is None:
        return _add_lines(text, len(text.rstrip()), [written])
    if root.flow:
        return _splice(text, root.start.index + 1, root.start.index + 1, f"{written}, " if root.value else written)
    return _add_lines(text, len(text[: _end_of(root)].rstrip()), [" " * root.start.column + written])


def _line_indent(text: str, position: int) -> int:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return len(line) - len(line.lstrip(" "))


def _add_lines(text: str, position: int, lines: list[str]) -> str:
    """After the line that holds `position`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    end = found if (found := text.find(newline, position)) >= 0 else len(text)
    return _splice(text, end, end, "".join(newline + line for line in lines) + (newline if found < 0 else ""))


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
