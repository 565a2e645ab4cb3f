"""Turn the entries that a file writes into indexes, with packs, registries, services and list files spelled out."""

import functools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from netguard import paths, times
from netguard.errors import InvalidPolicy, suggest
from netguard.model import REGISTRY_PREFIX, SERVICE_PREFIX, Access, Layer, Rule
from netguard.policy import list_files, seen
from netguard.policy.conditions import Conditions
from netguard.policy.documents import located, validate
from netguard.policy.files import Sources
from netguard.policy.index import CommandEntry, Entry, PatternIndex, Written
from netguard.policy.list_files import LIST_PREFIX
from netguard.policy.model import Indexes, Lists, NamedSets
from netguard.policy.packs import PACK_PREFIX, pack_entries, pack_names
from netguard.policy.patterns import InvalidPattern, Pattern, Shape, parse_block, parse_entry, refuse_never_allowed
from netguard.policy.registries import NamedHosts
from netguard.policy.schema.entries import EntryMapping
from netguard.policy.schema.reading import Location
from netguard.yamlfile import Node

COMMAND_PREFIX = "command:"  # in a rule's name

_BAD_LINES_NAMED = 5
_PREFIXES = {prefix[:-1] for prefix in (LIST_PREFIX, PACK_PREFIX, REGISTRY_PREFIX, SERVICE_PREFIX)}


class ListBuilder:
    """Gathers the entries of one file, or with no file those of an option.

    `sources` and `notes` collect the list files that it reads and their bad lines.
    """

    def __init__(
        self, file: Path | None, layer: Layer, named: NamedSets, env: Mapping[str, str], sources: Sources
    ) -> None:
        self.notes: list[str] = []
        self.deny_lists: list[Path] = []  # the list files that deny something
        self._file, self._name, self._layer = file or Path(), str(file) if file else None, layer
        self._named, self._env, self._sources = named, env, sources
        self._allow, self._ask = PatternIndex(grants=True), PatternIndex(grants=True)
        self._deny, self._firm_deny = PatternIndex(grants=False), PatternIndex(grants=False)

    def add_all(self, root: Node) -> Lists:
        for key in ("allow", "ask", "deny"):
            for position, node in enumerate(items(root, key)):
                self.add(key, node, (key, position))
        return self.lists()

    def add(self, kind: str, node: Node, location: Location) -> None:
        """Raises InvalidPolicy."""
        try:
            if isinstance(node.value, str):
                rule = Rule(kind, node.value.strip(), self._layer, self._name, node.line)
                self._add_host(self._index(kind), rule, None)
                self._index(kind).written.append(Written(rule, rule.entry))
            elif isinstance(node.value, dict):
                self._add_mapping(kind, self._read_mapping(node, location), node)
            else:
                raise InvalidPattern("must be a pattern or a mapping; put it in quotes, and leave no empty `-` line")
        except InvalidPattern as problem:
            raise located(self._file, node.line, location, str(problem)) from None

    def lists(self) -> Lists:
        return Lists(_filled(self._allow), _filled(self._ask), _filled(self._deny), _filled(self._firm_deny))

    def _index(self, kind: str) -> PatternIndex:
        return self._deny if kind == "deny" else self._allow if kind == "allow" else self._ask

    def _read_mapping(self, node: Node, location: Location) -> EntryMapping:
        assert isinstance(node.value, dict)
        for key in _PREFIXES & node.value.keys():
            raise InvalidPattern(f"write `{key}:{node.value[key].value}` with no space after the colon")
        return validate(EntryMapping, node, self._file, self._env, location)

    def _add_mapping(self, kind: str, written: EntryMapping, node: Node) -> None:
        if written.enforce and kind != "deny":
            raise InvalidPattern("`enforce` belongs to a deny entry")
        if written.access == "write" and kind == "allow":
            raise InvalidPattern("`access: write` would forbid reading; leave it out to allow both")
        index = self._firm_deny if written.enforce else self._index(kind)
        conditions = conditions_of(written)
        if written.command:
            words = tuple(written.command.split())
            if not words:
                raise InvalidPattern("`command` is empty")
            rule = Rule(kind, COMMAND_PREFIX + " ".join(words), self._layer, self._name, node.line)
            index.add_command(CommandEntry(rule, words, conditions))
        else:
            rule = Rule(kind, (written.host or "").strip(), self._layer, self._name, node.line)
            self._add_host(index, rule, None if conditions == Conditions() else conditions)
        index.note_conditions(rule, conditions)
        index.written.append(Written(rule, node.plain()))

    def _add_host(self, index: PatternIndex, rule: Rule, conditions: Conditions | None) -> None:
        kind, text = rule.kind, rule.entry
        if has_prefix(text, LIST_PREFIX):
            self._add_list_file(index, rule, conditions)
            return
        for pattern in expand(text, self._named, grants=kind != "deny"):
            if pattern.shape is Shape.ANY and kind == "deny" and not conditions:
                raise InvalidPattern(
                    "`*` would deny everything, so that no allow entry could ever match; "
                    "remove it, as whatever is not allowed is denied already"
                )
            index.add(Entry(rule, pattern, conditions))

    def _add_list_file(self, index: PatternIndex, rule: Rule, conditions: Conditions | None) -> None:
        grants = rule.kind != "deny"
        if self._name is None:  # nothing would follow or protect that file
            raise InvalidPattern("only a policy can name a `list:`")
        if grants and self._layer is Layer.PROJECT:
            raise InvalidPattern("a project cannot allow a `list:`, as `netguard trust` covers this file alone")
        file = self._file.parent / paths.expand_home(rule.entry[len(LIST_PREFIX) :].strip(), self._env)
        if not paths.is_possible(str(file)):
            raise InvalidPattern("no file can have this name")
        try:
            content = list_files.load(file, self._sources, grants=grants)
        except InvalidPolicy as error:
            raise InvalidPattern(str(error)) from None
        if not grants:
            self._vet_deny_list(file, content)
        rule = replace(rule, file=str(file))
        index.add_names(list_files.ListedNames(content, rule, conditions), conditions)
        for line, pattern in content.patterns:
            index.add(Entry(replace(rule, line=line), pattern, conditions))
        self.notes += [
            f"{file}:{line}: this line is skipped: {why}" for line, why in content.bad_lines[:_BAD_LINES_NAMED]
        ]
        if (more := len(content.bad_lines) - _BAD_LINES_NAMED) > 0:
            self.notes.append(f"{file}: {more:,} more lines are skipped")
        if not content.count:
            self.notes.append(f"{file} lists nothing")

    def _vet_deny_list(self, file: Path, content: list_files.ListFile) -> None:
        """A download that fails leaves an error page or nothing in place of a feed."""
        if content.count:
            self.deny_lists.append(file)
        elif content.bad_lines:
            line, why = content.bad_lines[0]
            raise InvalidPattern(f"{file}: no line of it can be read, so it would deny nothing; line {line}: {why}")
        elif content.is_blank and seen.has_denied(file, paths.state_dir(self._env)):
            raise InvalidPattern(
                f"{file}: it listed hosts and is now empty; restore it, or write a `#` comment in it if that is meant"
            )


def items(root: Node, key: str) -> list[Node]:
    node = root.get(key)
    return node.value if node and isinstance(node.value, list) else []


def conditions_of(written: EntryMapping) -> Conditions:
    def names(given: tuple[str, ...], lower: bool = False) -> frozenset[str] | None:
        return (given and frozenset(name.lower() if lower else name for name in given)) or None

    return Conditions(
        until=times.end_of(written.until) if written.until else None,
        folder=written.project and as_folder(os.path.realpath(written.project)),
        agents=names(written.agent, lower=True),
        sessions=names(written.session),
        programs=names(written.program, lower=True),
        clients=names(written.client),
        methods=names(written.methods),
        access=Access(written.access) if written.access else None,
    )


@functools.lru_cache(64)
def as_folder(real_path: str) -> str:
    """In the one spelling that a `project` condition compares."""
    return os.path.join(os.path.normcase(real_path), "")


def index_of(kind: str, entries: Sequence[str], named: NamedSets) -> PatternIndex:
    """An index of plain patterns that no file holds. Raises InvalidPattern."""
    index = PatternIndex(grants=kind != "deny")
    for entry in entries:
        for pattern in expand(entry, named, grants=kind != "deny"):
            index.add(Entry(Rule(kind, entry.strip()), pattern))
    return index


def opened_blocks(nodes: Sequence[Node], file: Path, layer: Layer) -> PatternIndex:
    """`allowPrivateAddresses`."""
    index = PatternIndex(grants=True)
    for position, node in enumerate(nodes):
        text = str(node.value).strip()
        try:
            block = parse_block(text)
            refuse_never_allowed(str(block.network_address))
        except InvalidPattern as problem:
            raise located(file, node.line, ("allowPrivateAddresses", position), str(problem)) from None
        rule = Rule("allowPrivateAddresses", text, layer, str(file), node.line)
        index.add(Entry(rule, Pattern(Shape.BLOCK, text, block=block)))
    return index


def expand(entry: str, named: NamedSets, *, grants: bool) -> Iterator[Pattern]:
    if has_prefix(entry.strip(), PACK_PREFIX):
        name = entry.strip().lower()
        _require_known(name, [PACK_PREFIX + known for known in pack_names()])
        for member in pack_entries(name.removeprefix(PACK_PREFIX)):
            yield from expand(member, named, grants=grants)
        return
    for pattern in parse_entry(entry, grants=grants):
        yield pattern
        if pattern.host.startswith((REGISTRY_PREFIX, SERVICE_PREFIX)):
            _require_known(pattern.host, named)
            members = (
                named.to_deny(pattern.host) if not grants and isinstance(named, NamedHosts) else named[pattern.host]
            )
            for member in members:
                yield from parse_entry(member, grants=False)


def has_prefix(entry: str, prefix: str) -> bool:
    """`pack:8080` is a host and its port."""
    return entry[: len(prefix)].lower() == prefix and not entry[len(prefix) :].isdigit()


def _require_known(name: str, known: Collection[str]) -> None:
    if name not in known:
        prefix = name.partition(":")[0]
        raise InvalidPattern(f"there is no `{name}`; {suggest(name, [one for one in known if one.startswith(prefix)])}")


def _filled(index: PatternIndex) -> Indexes:
    return (index,) if index else ()
