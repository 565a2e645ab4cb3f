"""One list of entries, arranged so that a look-up costs the same at ten entries as at a hundred thousand."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from msgspec import Struct

from netguard import hosts
from netguard.model import ANY_PORT, Channel, Destination, Gap, Rule
from netguard.policy import request_paths
from netguard.policy.conditions import Conditions, Context, Doubt
from netguard.policy.patterns import Pattern, Shape

INTERPRETERS = frozenset({"bash", "sh", "zsh", "pwsh", "python", "node"})


class Entry(Struct, frozen=True, gc=False):
    rule: Rule
    pattern: Pattern
    conditions: Conditions | None = None

    @property
    def is_of_a_set(self) -> bool:
        """It is one of the patterns that a pack, a registry, a service or a list file stands for."""
        prefix, _, name = self.rule.entry.lower().partition(":")
        return prefix in ("pack", "registry", "service", "list") and not name.isdigit()

    @property
    def reads_request(self) -> bool:
        """It matches some requests to its host, and not others."""
        conditions = self.conditions
        return bool(self.pattern.path or (conditions and (conditions.methods or conditions.access)))


class CommandEntry(Struct, frozen=True):
    rule: Rule
    words: tuple[str, ...]
    conditions: Conditions


class Written(Struct, frozen=True, gc=False):
    """An entry as its file has it."""

    rule: Rule
    value: str | dict[str, Any]


class Names(Protocol):
    """A file of many names, which is searched as it is stored."""

    def entry_for(self, host: str) -> Entry | None: ...


Bucket = dict[str | None, list[Entry]]  # the entries of one host pattern, by path


class PatternIndex:
    """`grants` is False for a list that denies."""

    def __init__(self, *, grants: bool) -> None:
        self._grants = grants
        self._exact: dict[str, Bucket] = {}
        self._below: dict[str, Bucket] = {}
        self._globs: dict[str, dict[str, tuple[Callable[[str], bool], Bucket]]] = {}
        self._blocks: dict[tuple[int, int], dict[int, Bucket]] = {}  # by address width and host bits, then by prefix
        self.star: Bucket = {}  # the entries for `*`
        self._files: list[Names] = []
        self._longest_path = 0
        self.names: set[str] | None = set()  # every host and suffix that it lists; None if that does not say it all
        self.written: list[Written] = []
        self.entries: list[Entry] = []
        self.commands: list[CommandEntry] = []
        self.timed: list[tuple[Rule, Conditions]] = []  # the entries that expire
        self.projects: dict[str, list[Rule]] = {}  # the entries with a `project` condition, by its folder
        self.decided_by_request: list[Pattern] = []

    def __bool__(self) -> bool:
        return bool(self.entries or self.commands or self._files)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        path = entry.pattern.path
        if entry.pattern.block:
            self.names = None
        elif self.names is not None:
            self.names.add(entry.pattern.host)
        if path or entry.conditions:
            if entry.reads_request:
                self.decided_by_request.append(entry.pattern)
            path = request_paths.loosely(path) if path and not self._grants else path
            self._longest_path = max(self._longest_path, len(path or ""))
        for bucket in self._buckets_of(entry.pattern):
            bucket.setdefault(path or None, []).append(entry)

    def add_names(self, names: Names, conditions: Conditions | None) -> None:
        if conditions and (conditions.methods or conditions.access):
            self.decided_by_request.append(Pattern(Shape.ANY, "*"))
        self._files.append(names)
        self.names = None

    def add_command(self, entry: CommandEntry) -> None:
        self.commands.append(entry)

    def note_conditions(self, rule: Rule, conditions: Conditions) -> None:
        """Once for each entry that is written with some."""
        if conditions.until is not None:
            self.timed.append((rule, conditions))
        if conditions.folder:
            self.projects.setdefault(conditions.folder, []).append(rule)

    def match(self, host: str, destination: Destination, context: Context, doubt: Doubt) -> Entry | None:
        """The entry, `*` aside, that covers `host` at the destination's port, for its request and for this caller."""
        for bucket in self._candidates(host):
            if entry := self._match_bucket(bucket, destination, context, doubt):
                return entry
        return None

    def match_any(self, destination: Destination, context: Context, doubt: Doubt) -> Entry | None:
        return self._match_bucket(self.star, destination, context, doubt)

    def match_gap(self, gap: Gap, context: Context, doubt: Doubt) -> Rule | None:
        origin = gap.origin
        # An entry for `python -c ...` is not one for every script that Python runs.
        is_in_a_script = origin.typed and origin.outline in INTERPRETERS
        outlines = [origin.typed] if is_in_a_script else [origin.typed, origin.outline]
        commands = [tuple(outline.split()) for outline in outlines if outline]
        for entry in self.commands:
            is_its_command = any(words[: len(entry.words)] == entry.words for words in commands)
            if is_its_command and entry.conditions.hold_for_caller(context, gap.origin.program, doubt):
                return entry.rule
        return None

    def for_host(self, host: str, *, any_too: bool = False) -> Iterator[Entry]:
        """The entries for this host, whatever their ports, paths and conditions."""
        for bucket in (*self._candidates(host), self.star if any_too else {}):
            for entries in bucket.values():
                yield from entries

    def _buckets_of(self, pattern: Pattern) -> Iterator[Bucket]:
        if pattern.shape in (Shape.EXACT, Shape.TREE):
            yield self._exact.setdefault(pattern.host, {})
        if pattern.shape in (Shape.BELOW, Shape.TREE):
            yield self._below.setdefault(pattern.host, {})
        if pattern.shape is Shape.ANY:
            yield self.star
        if pattern.glob:
            globs = self._globs.setdefault(pattern.host, {})
            yield globs.setdefault(pattern.glob, (_glob_matcher(pattern.glob), {}))[1]
        if (block := pattern.block) is not None:
            host_bits = block.max_prefixlen - block.prefixlen
            by_prefix = self._blocks.setdefault((block.max_prefixlen, host_bits), {})
            yield by_prefix.setdefault(int(block.network_address) >> host_bits, {})

    def _candidates(self, host: str) -> list[Bucket]:
        found = [self._exact[host]] if host in self._exact else []
        if self._below or self._globs:
            for suffix in lineage(host)[1:]:
                if suffix in self._below:
                    found.append(self._below[suffix])
                if suffix in self._globs:
                    labels = host.removesuffix(suffix).rstrip(".").replace(".", "/")
                    found += [bucket for matches, bucket in self._globs[suffix].values() if matches(labels)]
        if self._blocks and (address := hosts.as_address(host)) is not None:
            for (width, host_bits), by_prefix in self._blocks.items():
                if width == address.max_prefixlen and (bucket := by_prefix.get(int(address) >> host_bits)):
                    found.append(bucket)
        for names in self._files:
            if entry := names.entry_for(host):
                found.append({None: [entry]})
        return found

    def _match_bucket(self, bucket: Bucket, destination: Destination, context: Context, doubt: Doubt) -> Entry | None:
        port = destination.port
        if destination.channel is Channel.SEARCH:  # a query names a host, and makes no request of it
            doubt = Doubt.FAILS_BUT_FOR_REQUEST if self._grants else Doubt.MATCHES_BUT_FOR_REQUEST
        for path in (None,) if len(bucket) == 1 and None in bucket else self._paths_to_try(bucket, destination, doubt):
            for entry in bucket.get(path, ()):
                ports, conditions = entry.pattern.ports, entry.conditions
                if ports and port is not None and port not in ports and not (port == ANY_PORT and doubt.matches):
                    continue
                if conditions is None or (
                    conditions.hold_for_caller(context, destination.origin.program, doubt)
                    and conditions.hold_for_request(destination, doubt)
                ):
                    return entry
        return None

    def _paths_to_try(self, bucket: Bucket, destination: Destination, doubt: Doubt) -> Sequence[str | None]:
        path = destination.path
        if path is not None:
            path = request_paths.strictly(path) if self._grants else request_paths.loosely(path)
        if path is None:
            return list(bucket) if doubt.matches_request else [None]
        return [None, *request_paths.with_parents(path, self._longest_path)]


def knowing(indexes: Sequence[PatternIndex], host: str) -> list[PatternIndex]:
    """Those that may have an entry for this host. Most have none, and that is quickly seen."""
    names = lineage(host)
    return [index for index in indexes if index.names is None or not index.names.isdisjoint(names)]


@functools.lru_cache(4096)
def lineage(host: str) -> tuple[str, ...]:
    """`a.example.com` gives itself, `example.com`, `com` and the empty root. An address gives itself alone."""
    found = [host]
    if ":" in host or hosts.as_address(host) is not None:
        return (host,)
    while host:
        host = host.partition(".")[2]
        found.append(host)
    return tuple(found)


def _glob_matcher(glob: str) -> Callable[[str], bool]:
    """Labels are matched as the segments of a path, so that `*` stays within one."""

    def matches(labels: str) -> bool:
        if not all(piece in labels for piece in pieces):  # compiling 100,000 globs would outlast the deadline
            return False
        from wcmatch.glob import FORCEUNIX, GLOBSTAR, globmatch

        return globmatch(labels, segments, flags=GLOBSTAR | FORCEUNIX)

    segments = (f"*{glob.replace('*', '*.*', 1)}" if glob.startswith("*.") else glob).replace(".", "/")
    pieces = re.findall(r"[\w-]+", glob)
    return matches
