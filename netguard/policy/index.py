"""One list of patterns, arranged so that a look-up costs the same at ten entries as at a hundred thousand."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from netguard import hosts
from netguard.model import ANY_PORT, Channel, Destination
from netguard.policy.patterns import AMBIGUOUS_PATH, Pattern, Shape


class Entry(NamedTuple):
    rule: str  # as records and refusals name it
    pattern: Pattern


Bucket = dict[str | None, list[Entry]]  # the entries of one host pattern, by path


class PatternIndex:
    def __init__(self, *, grants: bool) -> None:
        self._grants = grants
        self._exact: dict[str, Bucket] = {}
        self._below: dict[str, Bucket] = {}
        self._globs: dict[str, dict[str, tuple[Callable[[str], bool], Bucket]]] = {}
        self._blocks: dict[tuple[int, int], dict[int, Bucket]] = {}  # by address width and host bits, then by prefix
        self._any: Bucket = {}
        self.entries: list[Entry] = []

    def add(self, rule: str, pattern: Pattern) -> None:
        entry = Entry(rule, pattern)
        self.entries.append(entry)
        for bucket in self._buckets_of(pattern):
            bucket.setdefault(pattern.path, []).append(entry)

    def match(self, host: str, destination: Destination) -> str | None:
        """The rule, `*` aside, that covers `host` at the destination's port and path."""
        for bucket in self._candidates(host):
            if rule := self._match_bucket(bucket, destination):
                return rule
        return None

    def match_any(self, destination: Destination) -> str | None:
        return self._match_bucket(self._any, destination) if self._any else None

    def for_host(self, host: str) -> Entry | None:
        """An entry for this host, whatever its port and path."""
        return next((entries[0] for bucket in self._candidates(host) for entries in bucket.values()), None)

    def _buckets_of(self, pattern: Pattern) -> Iterator[Bucket]:
        if pattern.shape in (Shape.EXACT, Shape.TREE):
            yield self._exact.setdefault(pattern.host, {})
        if pattern.shape in (Shape.BELOW, Shape.TREE):
            yield self._below.setdefault(pattern.host, {})
        if pattern.shape is Shape.ANY:
            yield self._any
        if pattern.glob:
            globs = self._globs.setdefault(pattern.host, {})
            yield globs.setdefault(pattern.glob, (_glob_matcher(pattern.glob), {}))[1]
        if (block := pattern.block) is not None:
            host_bits = block.max_prefixlen - block.prefixlen
            by_prefix = self._blocks.setdefault((block.max_prefixlen, host_bits), {})
            yield by_prefix.setdefault(int(block.network_address) >> host_bits, {})

    def _candidates(self, host: str) -> Iterator[Bucket]:
        if bucket := self._exact.get(host):
            yield bucket
        if (address := hosts.as_address(host)) is not None:
            for (width, host_bits), by_prefix in self._blocks.items():
                if width == address.max_prefixlen and (bucket := by_prefix.get(int(address) >> host_bits)):
                    yield bucket
            return
        suffix = host
        while suffix:
            suffix = suffix.partition(".")[2]
            if bucket := self._below.get(suffix):
                yield bucket
            if suffix in self._globs:
                labels = host.removesuffix(suffix).rstrip(".").replace(".", "/")
                yield from (bucket for matches, bucket in self._globs[suffix].values() if matches(labels))

    def _match_bucket(self, bucket: Bucket, destination: Destination) -> str | None:
        port = destination.port
        for path in (None,) if len(bucket) == 1 and None in bucket else _paths_to_try(bucket, destination):
            for rule, pattern in bucket.get(path, ()):
                if port is None or pattern.ports is None or port in pattern.ports:
                    return rule
                if port == ANY_PORT and not self._grants:
                    return rule
        return None


def _paths_to_try(bucket: Bucket, destination: Destination) -> Iterator[str | None]:
    yield None
    if destination.channel is Channel.SEARCH:
        yield from bucket
    elif (path := destination.path) and not AMBIGUOUS_PATH.search(path):
        path = path[: max(map(len, filter(None, bucket)), default=0) + 8] if len(path) > 2048 else path
        while path:
            yield path.removesuffix(".git")
            path = path.rpartition("/")[0]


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
