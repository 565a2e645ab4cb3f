"""The quick part of verifying: how far a file goes on exactly as its writer left it. Files are checked side by side."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from netguard.audit import chain, segments
from netguard.audit.chain import Link
from netguard.audit.keys import Key
from netguard.audit.segments import LONG_READ, Segment


class Prefix(NamedTuple):
    """The lines at the start of a file that are intact, and each follow the one before."""

    lines: int
    size: int
    last: Link


def find(
    files: Sequence[Segment], keys: Sequence[Key], stops: Collection[int], workers: int, advance: Callable[[int], None]
) -> dict[Segment, Prefix | None]:
    """No prefix goes on through a record whose number is among the `stops`."""
    if sum(file.status.st_size for file in files) <= LONG_READ:
        found = {}
        for file, prefix in _prefixes(keys, stops, files):
            found[file] = prefix
            advance(file.status.st_size)
        return found
    from netguard.audit.workers import shared_out

    return dict(shared_out(partial(_prefixes, keys, stops), files, workers, lambda file: advance(file.status.st_size)))


def _prefixes(
    keys: Sequence[Key], stops: Collection[int], files: Iterable[Segment]
) -> Iterator[tuple[Segment, Prefix | None]]:
    for file in files:
        with contextlib.closing(segments.lines(file)) as lines:
            yield file, _prefix(lines, keys, stops)


def _prefix(lines: Iterator[bytes], keys: Sequence[Key], stops: Collection[int]) -> Prefix | None:
    first = next(lines, b"")
    last = chain.last_link(first)
    key = next((key for key in keys if last and chain.is_intact(segments.bare(first), last, key)), None)
    if not (last and key):
        return None
    number, size = 1, len(first)
    for line in lines:
        if (link := _following(line, last, key)) is None or link.sequence in stops:
            break
        number, size, last = number + 1, size + len(line), link
    return Prefix(number, size, last)


def _following(line: bytes, last: Link, key: Key) -> Link | None:
    """Its link, if the line is what a writer would have made of its record. Only `oldest` may have moved on."""
    body = line[: line.rfind(b',"chain":')]
    sealed, link = chain.seal([body], last, key)
    if sealed != line and (named := chain.last_link(line)):
        sealed, link = chain.seal([body], replace(last, oldest=named.oldest), key)
    return link if sealed == line else None
