"""A project's own `.netguard.yml`. Whatever in it tightens always holds; its `allow` holds once the user trusts it."""

import functools
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import paths
from netguard.errors import InvalidPolicy, suggest
from netguard.model import Layer, Rule
from netguard.policy import trust
from netguard.policy.documents import parse_document
from netguard.policy.files import Sources, read_whole
from netguard.policy.list_files import as_pattern
from netguard.policy.lists import ListBuilder
from netguard.policy.model import Lists, NamedSets
from netguard.policy.patterns import without_url_parts
from netguard.policy.projects import Location
from netguard.yamlfile import Node

FILE_NAMES = (".netguard.yml", ".dsh-netguard.yml")

_OTHER_VERSION_CONTROL = (".hg", ".jj")
_NEAR_NAMES = (".netguard.yaml", ".netguard.yml.txt")
_MUST_FOLLOW_LINKS = os.access not in os.supports_follow_symlinks
_KEYS = ("v", "addDeny", "enforce", "allow", "ask")
_DENY_KEYS = ("adddeny", "deny")
_ASK_KEYS = ("addask", "ask")
_OFF = ("false", "no", "off", "0", "n", "f", "audit")


class WorkspaceFile(NamedTuple):
    path: Path
    sources: Sources
    content: bytes = b""
    lists: Lists = Lists()  # until the user has accepted this content, only what tightens is in force
    enforce: Rule | None = None  # where it turns enforcement on
    warnings: tuple[str, ...] = ()
    broken: str | None = None  # why nothing is known of what it says


def find(cwd: str, policy_file: str | None, real: str | None = None) -> list[str]:
    """The files in a folder and in every folder above it. Through a link, they are above the real folder only."""
    return list(filter(_exists, _candidates(cwd, real or resolved(cwd), policy_file)))


def misnamed(cwd: str) -> list[str]:
    """Warnings of files that were surely meant to be read."""
    near = (os.path.join(folder, name) for folder in paths.upwards(resolved(cwd)) for name in _NEAR_NAMES)
    return [f"{file} has no effect; rename it to {FILE_NAMES[0]}" for file in near if _exists(file)]


def resolved(folder: str) -> str:
    return paths.real(folder) if paths.is_possible(folder) else folder


def project_of(real_folder: str) -> str:
    """The top of the checkout, else the nearest folder with a workspace file, else the folder itself."""
    return _project_of(real_folder, int(time.monotonic()))


@functools.lru_cache(64)
def _project_of(real_folder: str, _second: int) -> str:
    """It only labels records, so an answer may be a second old. Finding it costs more than a decision."""
    folders = list(paths.upwards(real_folder))
    for folder in folders:
        if paths.is_checkout(folder) or any(_exists(os.path.join(folder, name)) for name in _OTHER_VERSION_CONTROL):
            return folder
    for folder in folders:
        if any(_exists(os.path.join(folder, name)) for name in FILE_NAMES):
            return folder
    return real_folder


def read(
    path: Path, named: NamedSets, env: Mapping[str, str], content: bytes | None = None, location: Location | None = None
) -> WorkspaceFile:
    """`content` stands in for what the file holds now, and `location` for where its folder is."""
    notes = trust.notes_for(path, env, location)
    sources: Sources = {str(note): paths.signature(note) for note in notes}
    try:
        content = read_whole(path, sources) if content is None else content
        root = parse_document(content, path)
        if root is None or not isinstance(root.value, dict):
            raise InvalidPolicy(f"{path}: it must be a mapping such as `v: 1`; write that, or remove the file")
    except InvalidPolicy as error:
        return WorkspaceFile(path, sources, broken=str(error))
    reader = _Reader(path, ListBuilder(path, Layer.PROJECT, named, env, sources))
    for key, node in root.value.items():
        reader.read_key(key, node)
    lists = reader.builder.lists()
    if (lists.allow or lists.ask) and not trust.is_trusted(content, notes):
        lists = lists.tightening() + Lists(untrusted=lists.allow + lists.ask)
    warnings = (*reader.warnings, *reader.builder.notes)
    return WorkspaceFile(path, sources, content, lists, reader.enforce, warnings, reader.broken)


class _Reader:
    """Takes what it can. A slip in one line must not drop the denials in the others."""

    def __init__(self, path: Path, builder: ListBuilder) -> None:
        self.builder = builder
        self.enforce: Rule | None = None
        self.warnings: list[str] = []
        self.broken: str | None = None
        self._path = path

    def read_key(self, key: str, node: Node) -> None:
        plain = re.sub("[-_]", "", key.lower())
        if plain in (*_DENY_KEYS, *_ASK_KEYS) or key == "allow":
            kind = plain.removeprefix("add")
            for position, entry in enumerate(_entries(node)):
                self._add(kind, entry, (key, position))
        elif plain in ("enforce", "mode"):
            if str(node.value).lower() in _OFF:
                self._warn(node, f"{key}: a workspace file cannot turn enforcement off; remove this key")
            else:
                self.enforce = Rule("mode", "enforce", Layer.PROJECT, str(self._path), node.line)
        elif key == "v":
            if node.value != "1":
                self._warn(node, "v: this netguard knows only version 1, and applies what it understands")
        elif isinstance(node.value, list) and "deny" in suggest(key, _KEYS).partition("choose")[0].lower():
            self.broken = f"{self._path}:{node.line}: {key}: unknown key; {suggest(key, _KEYS)}"
        else:
            self._warn(node, f"{key}: unknown key, which has no effect; {suggest(key, _KEYS)}")

    def _add(self, kind: str, node: Node, location: tuple[str, int]) -> None:
        try:
            self.builder.add(kind, node, location)
        except InvalidPolicy as error:
            meant = [] if kind == "allow" else self._add_as_meant(kind, node, location)
            problem = str(error) if str(error).endswith("?") else f"{error}."
            verb = "denies" if kind == "deny" else "asks about"
            effect = f"Until then, it {verb} {', '.join(meant)}" if meant else "This entry has no effect"
            self.warnings.append(f"{problem} {effect}")

    def _add_as_meant(self, kind: str, node: Node, location: tuple[str, int]) -> list[str]:
        added = []
        for pattern in _as_meant(node):
            try:
                self.builder.add(kind, node._replace(value=pattern), location)
                added.append(pattern)
            except InvalidPolicy as error:
                if pattern == "*" or pattern.lower().startswith("list:"):  # it may have meant any host
                    self.broken = str(error)
        return added

    def _warn(self, node: Node, problem: str) -> None:
        self.warnings.append(f"{self._path}:{node.line}: {problem}")


def _entries(node: Node) -> Iterator[Node]:
    if isinstance(node.value, list):
        yield from node.value
    elif node.value is not None:
        yield node


def _as_meant(node: Node) -> Iterator[str]:
    """What an entry that does not load surely meant: a URL's host and path, a mapping's host, each of several."""
    written = node.get("host") or node.get("hosts") or node
    for part in written.value if isinstance(written.value, list) else [written]:
        if not isinstance(part.value, str):
            continue
        text = part.value.strip()
        is_one = "{" in text or text.lower().startswith("list:")
        for word in [text] if is_one else text.replace(",", " ").split():
            yield as_pattern(without_url_parts(word) if "://" in word else word)


def _exists(path: str) -> bool:
    """A link that leads nowhere exists, and then does not load."""
    return os.access(path, os.F_OK, follow_symlinks=_MUST_FOLLOW_LINKS)


@functools.lru_cache(64)
def _candidates(cwd: str, real: str, policy_file: str | None) -> tuple[str, ...]:
    found = [
        os.path.join(folder, name) for start in (cwd, real) for folder in paths.upwards(start) for name in FILE_NAMES
    ]
    if policy_file:
        found.append(os.path.normpath(os.path.join(cwd, os.path.expanduser(policy_file))))
    return tuple(filter(paths.is_possible, dict.fromkeys(found)))
