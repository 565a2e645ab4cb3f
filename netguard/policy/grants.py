"""Grants: allow entries for a while, a session or a project, kept in the state folder beside each policy.

The file is YAML with one entry a line, so that a rule can name its line.
"""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from netguard import locks, paths, state, times
from netguard.errors import InvalidPolicy
from netguard.model import Layer
from netguard.policy import seen
from netguard.policy.documents import parse_document
from netguard.policy.files import read_whole
from netguard.policy.lists import ListBuilder, items
from netguard.policy.model import Lists, NamedSets
from netguard.yamlfile import Node

Grant = dict[str, Any]  # an entry, as a policy would write it

_HEAD = "# Grants for {policy}. `netguard allow` and `netguard remove` write this file.\nallow:\n"


class Grants:
    """Those made under one policy: a grant for the user's own must not loosen a stricter one that a job names."""

    def __init__(self, policy_file: Path, env: Mapping[str, str]) -> None:
        self._policy_file = Path(os.path.realpath(policy_file))
        self._env = env
        self.file = state.GRANTS.inside(paths.state_dir(env)) / f"{seen.name_for(self._policy_file)}.yaml"

    def lists(self, named: NamedSets) -> tuple[Lists, tuple[str, ...]]:
        """With a warning for each that does not load, which then allows nothing."""
        builder, warnings = ListBuilder(self.file, Layer.GRANT, named, self._env, {}), []
        try:
            nodes = self._nodes()
        except InvalidPolicy as error:
            return Lists(), (f"no grant holds: {error}",)
        for position, node in enumerate(nodes):
            try:
                builder.add("allow", node, ("allow", position))
            except InvalidPolicy as error:
                warnings.append(f"a grant does not hold: {error}")
        return Lists(granted=builder.lists().allow), tuple(warnings)

    def add(self, grants: Sequence[Grant]) -> None:
        """One that is given again replaces the earlier one."""
        new = {_terms(grant): grant for grant in grants}
        self.change(lambda old: [*(each for each in old if _terms(each) not in new), *new.values()])

    def remove(self, grants: Sequence[Grant]) -> None:
        self.change(lambda old: [each for each in old if each not in grants])

    def change(self, edit: Callable[[list[Grant]], list[Grant]]) -> None:
        """Those that have expired are dropped on the way."""
        self.file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.file.parent.mkdir(mode=0o700, exist_ok=True)
        with locks.FolderLock(self.file.parent):
            kept = edit(self._unexpired())
            lines = "".join(f"- {json.dumps(grant, ensure_ascii=False)}\n" for grant in kept)
            head = _HEAD.format(policy=ascii(str(self._policy_file)))
            content = f"{head}{lines}".encode()
            parse_document(content, self.file)  # a file past the limits would cost every grant
            paths.write_atomically(self.file, content, synced=True)

    def _unexpired(self) -> list[Grant]:
        written = [node.plain() for node in self._nodes()]
        grants = [{"host": each} if isinstance(each, str) else each for each in written]
        return [grant for grant in grants if isinstance(grant, dict) and not _has_expired(grant)]

    def _nodes(self) -> list[Node]:
        if not self.file.exists():
            return []
        root = parse_document(read_whole(self.file), self.file)
        return items(root, "allow") if root else []


def _terms(grant: Grant) -> str:
    return json.dumps({key: value for key, value in grant.items() if key not in ("until", "reason")}, sort_keys=True)


def _has_expired(grant: Grant) -> bool:
    try:
        return "until" in grant and times.end_of(grant["until"]) <= time.time()
    except (ValueError, AttributeError):
        return True
