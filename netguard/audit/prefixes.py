"""The quick part of verifying: how far a file goes on exactly as its writer left it. Files are checked side by side."""

import io
import itertools
import sys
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
        with file.open() as stream:
            stream.seek(file.start)
            yield file, _prefix(segments.blocks(stream, sys.maxsize), keys, stops)


def _prefix(blocks: Iterator[bytes], keys: Sequence[Key], stops: Collection[int]) -> Prefix | None:
    first, newline, rest = next(blocks, b"").partition(b"\n")
    last = chain.last_link(first)
    key = next((key for key in keys if last and chain.is_intact(segments.bare(first), last, key)), None)
    if not (last and key):
        return None
    before, size = last.sequence - 1, len(first + newline)
    stop = min((number for number in stops if number > last.sequence), default=sys.maxsize)
    for block in itertools.chain([rest], blocks):
        lines, start = io.BytesIO(block).readlines(), last.sequence
        last = _follow(lines[: stop - start - 1], last, key)
        size += sum(map(len, lines[: last.sequence - start]))
        if last.sequence - start < len(lines):
            break
    return Prefix(last.sequence - before, size, last)


def _follow(lines: list[bytes], last: Link, key: Key) -> Link:
    """As `chain.follow`, but `oldest` may move on."""
    start = last.sequence
    last = chain.follow(lines, last, key)
    while (left := lines[last.sequence - start :]) and (named := chain.last_link(left[0])):
        further = chain.follow(left, replace(last, oldest=named.oldest), key)
        if further.sequence == last.sequence:
            break
        last = further
    return last
