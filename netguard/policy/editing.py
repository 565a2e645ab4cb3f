"""Change a policy file. An edit is written only if the new text says exactly what was meant."""

import contextlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from netguard import locks, paths, yamlfile
from netguard.errors import InvalidPolicy
from netguard.model import Mode
from netguard.paths import ENVIRONMENT
from netguard.policy import managed, seen, splicing
from netguard.policy.documents import config_node, parse_document, validate
from netguard.policy.files import read_whole
from netguard.policy.lists import items
from netguard.policy.loading import parse_policy, require_unchanged_mode
from netguard.policy.schema import Config
from netguard.policy.written import WrittenEntry, as_text
from netguard.yamlfile import MAX_BYTES, Node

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


class _Edit(NamedTuple):
    text: str
    values: dict[str, Any]  # of the keys that it is meant to change


def add_entries(
    file: Path, key: str, entries: Sequence[WrittenEntry], env: Mapping[str, str] = ENVIRONMENT
) -> list[WrittenEntry]:
    """The entries must be valid. Gives those that were new. A policy that has never been there is made."""
    added: list[WrittenEntry] = []

    def change(text: str, root: Node | None) -> _Edit:
        present = [node.plain() for node in items(root, key)] if root else []
        known = set(map(as_text, present))
        new = {as_text(entry): entry for entry in entries if as_text(entry) not in known}
        if not new:
            return _Edit(text, {})
        added.extend(new.values())
        meant = present + yamlfile.load(as_text(added))
        return _Edit(splicing.with_items(text, root, key, list(new)), {key: meant})

    _rewrite(file, env, change)
    return added


def remove_entries(file: Path, unwanted: Mapping[str, Sequence[WrittenEntry]], env: Mapping[str, str]) -> None:
    """`unwanted` has the entries by their lists' keys."""

    def change(text: str, root: Node | None) -> _Edit:
        assert root
        kept: dict[str, list[WrittenEntry]] = {key: [] for key in unwanted}
        going: list[tuple[str, Node]] = []
        for key, entries in unwanted.items():
            texts = set(map(as_text, entries))
            for node in items(root, key):
                if as_text(entry := node.plain()) in texts:
                    going.append((key, node))
                else:
                    kept[key].append(entry)
        # From the end, so that the places of the others stay as the parser gave them.
        for key, node in sorted(going, key=lambda each: each[1].start.index, reverse=True):
            text = splicing.without_item(text, root, key, node)
        return _Edit(text, kept)

    _rewrite(file, env, change)


def set_mode(file: Path, mode: Mode, env: Mapping[str, str] = ENVIRONMENT) -> None:
    def change(text: str, root: Node | None) -> _Edit:
        changed = splicing.with_value(text, root, "mode", mode)
        parse_policy(changed.encode(), file, env)  # a policy that does not load is in neither mode
        return _Edit(changed, {"mode": mode})

    _rewrite(file, env, change, sets_mode=True)


def write_new(file: Path, text: bytes, env: Mapping[str, str] = ENVIRONMENT) -> Config:
    config = parse_policy(text, file, env).config
    _make_folder(file)
    _write(file, text, config.mode, env)
    return config


def _rewrite(
    file: Path, env: Mapping[str, str], change: Callable[[str, Node | None], _Edit], sets_mode: bool = False
) -> None:
    _make_folder(file)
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
        if root and not isinstance(root.value, dict):
            validate(Config, root, file, env)  # which has the words for it
        if not sets_mode:
            require_unchanged_mode(file, root if exists else None, env)
        edit = change(text, root)
        changed = edit.text.encode(encoding)
        if len(changed) > MAX_BYTES:
            raise InvalidPolicy(f"{file} would pass the limit of {MAX_BYTES:,} bytes; name a long list as `list:PATH`")
        new_root = _as_meant(changed, (root.plain() if root else {}) | edit.values, file)
        _write(file, changed, validate(Config, new_root, file, env).mode, env)


def _as_meant(changed: bytes, meant: dict[str, Any], file: Path) -> Node:
    def without_empty_lists(settings: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if value != []}

    with contextlib.suppress(InvalidPolicy):
        root = config_node(changed, file)
        if isinstance(root.value, dict) and without_empty_lists(root.plain()) == without_empty_lists(meant):
            return root
    raise InvalidPolicy(f"{file}: its layout cannot be edited safely, so it is unchanged; edit it by hand")


def _make_folder(file: Path) -> None:
    if managed.is_managed_path(file):  # an account that cannot read it is refused everything
        managed.make_public_folder(file.parent)
    else:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)


def _write(file: Path, text: bytes, mode: Mode, env: Mapping[str, str]) -> None:
    paths.write_atomically(file, text, 0o644 if managed.is_managed_path(file) else 0o600, synced=True)
    seen.remember(file, mode, paths.state_dir(env))
