"""References in git's newer format, as its Documentation/technical/reftable describes it."""

import os
from collections.abc import Iterator

from netguard.scan.history.files import Unreadable, lines, mapped
from netguard.scan.history.objects import Content, read_offset

_REFERENCES = ord("r")  # the type of a block
_DELETED, _HASH, _TWO_HASHES, _LINK = range(4)


def look_up(folder: str, ref: str) -> str | None:
    """A hash, or `ref: NAME`, as a loose reference would hold. None if the tables in `folder` do not have it."""
    wanted = os.fsencode(ref)
    try:
        for table in reversed(lines(os.path.join(folder, "tables.list"))):
            for name, target in _records(mapped(os.path.join(folder, table)) or b""):
                if name == wanted:
                    return target
                if name > wanted:
                    break
    except IndexError as error:
        raise Unreadable from error
    return None


def _records(table: Content) -> Iterator[tuple[bytes, str | None]]:
    if table[:4] != b"REFT":
        raise Unreadable
    position = 24 if table[4] == 1 else 28  # the second version names its hash function
    hash_size = 32 if table[24:position] == b"s256" else 20
    start = 0  # the first block's length includes the header
    while table[position] == _REFERENCES:
        end = start + int.from_bytes(table[position + 1 : position + 4])
        if end <= position:
            raise Unreadable
        restarts = int.from_bytes(table[end - 2 : end])  # an index at the block's end, of three bytes each
        yield from _block(table[position + 4 : end - 2 - 3 * restarts], hash_size)
        block_size = int.from_bytes(table[5:8])
        start = position = max(start + block_size, end) if table[end] == 0 else end


def _block(block: bytes, hash_size: int) -> Iterator[tuple[bytes, str | None]]:
    """Each name is written as what it does not share with the one before."""
    name, position = b"", 0
    while position < len(block):
        shared, position = read_offset(block, position)
        packed, position = read_offset(block, position)
        length, kind = divmod(packed, 8)
        name = name[:shared] + block[position : position + length]
        _, position = read_offset(block, position + length)  # when it was updated
        if kind == _DELETED:
            yield name, None
        elif kind == _LINK:
            length, position = read_offset(block, position)
            yield name, f"ref: {os.fsdecode(block[position : position + length])}"
            position += length
        else:
            yield name, block[position : position + hash_size].hex()
            position += 2 * hash_size if kind == _TWO_HASHES else hash_size
