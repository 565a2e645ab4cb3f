"""git's object store: loose objects and packs, as gitformat-pack(5) describes them."""

import functools
import mmap
import os
import struct
import zlib
from collections.abc import Iterator

from netguard.scan.history.files import Unreadable, lines, mapped

Content = mmap.mmap | bytes

_LARGEST_OBJECT = 16_000_000
_LONGEST_CHAIN = 4096  # of deltas; git's own limit
_OFFSET_DELTA, _NAMED_DELTA = 6, 7
_INDEX_HEADER = b"\xfftOc\0\0\0\x02"
_NAMES_START = len(_INDEX_HEADER) + 256 * 4  # after the counts of names by their first byte
_IS_LARGE_OFFSET = 0x8000_0000
_MORE = 0x80  # set in each byte of a number but its last
# A copy has four bytes of offset and three of length. Each bit of its instruction says whether one of them is written.
_WRITTEN_BYTES = [[8 * place for place in range(7) if bits >> place & 1] for bits in range(_MORE)]


class ObjectStore:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._open = functools.lru_cache(8)(mapped)  # each holds a file descriptor

    def read(self, name: bytes) -> bytes:
        """The content of the commit, tree or blob with this hash."""
        try:
            return self._read(name)
        except (zlib.error, struct.error, IndexError, ValueError, OverflowError) as error:
            raise Unreadable from error

    def _read(self, name: bytes) -> bytes:
        for path in self._indexes:
            index = self._open(path) or b""
            if (offset := _offset_in_pack(index, name)) is not None:
                return _unpacked(self._open(f"{path.removesuffix('.idx')}.pack") or b"", index, offset, len(name))
        written = name.hex()
        for folder in self._folders:
            if (loose := mapped(os.path.join(folder, written[:2], written[2:]))) is not None:
                return _inflated(loose, 0).partition(b"\0")[2]
        raise Unreadable

    @functools.cached_property
    def _folders(self) -> list[str]:
        """A clone made with `--shared` or `--reference` borrows objects."""
        borrowed = lines(os.path.join(self._folder, "info", "alternates"))
        return [self._folder, *(os.path.join(self._folder, line) for line in borrowed if line[:1] not in ("", "#"))]

    @functools.cached_property
    def _indexes(self) -> list[str]:
        return [path for folder in self._folders for path in _pack_indexes(os.path.join(folder, "pack"))]


def _pack_indexes(folder: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    yield from (os.path.join(folder, name) for name in names if name.endswith(".idx"))


def _offset_in_pack(index: Content, name: bytes) -> int | None:
    """An index lists all hashes in order, then a checksum for each, then an offset for each."""
    if index[: len(_INDEX_HEADER)] != _INDEX_HEADER:
        return None

    def count_below(byte: int) -> int:
        return int(struct.unpack_from(">I", index, len(_INDEX_HEADER) + 4 * (byte - 1))[0]) if byte else 0

    count, size = count_below(256), len(name)
    start, end = _NAMES_START + count_below(name[0]) * size, _NAMES_START + count_below(name[0] + 1) * size
    position, misalignment = divmod(index.find(name, start, end) - _NAMES_START, size)
    if position < 0 or misalignment:
        return None
    offsets = _NAMES_START + count * (size + 4)
    (offset,) = struct.unpack_from(">I", index, offsets + position * 4)
    if offset & _IS_LARGE_OFFSET:
        (offset,) = struct.unpack_from(">Q", index, offsets + count * 4 + (offset - _IS_LARGE_OFFSET) * 8)
    return int(offset)


def _unpacked(pack: Content, index: Content, offset: int, name_size: int) -> bytes:
    """An object is stored whole, or as changes to another in the same pack, which may be stored so too."""
    deltas: list[int] = []
    while len(deltas) <= _LONGEST_CHAIN:
        kind = pack[offset] >> 4 & 0b111
        position = _after_number(pack, offset)
        if kind == _OFFSET_DELTA:
            distance, position = read_offset(pack, position)
            offset -= distance
        elif kind == _NAMED_DELTA:
            base = _offset_in_pack(index, pack[position : position + name_size])
            if base is None:
                break
            offset, position = base, position + name_size
        else:
            content = _inflated(pack, position)
            for start in reversed(deltas):
                content = _patched(content, _inflated(pack, start))
            return content
        deltas.append(position)
    raise Unreadable


def _after_number(content: Content, position: int) -> int:
    while content[position] & _MORE:
        position += 1
    return position + 1


def read_offset(content: Content, position: int) -> tuple[int, int]:
    """A number in git's offset encoding, and the position after it."""
    distance = -1
    for end, byte in enumerate(content[position : position + 10], position + 1):
        distance = (distance + 1) << 7 | byte & ~_MORE
        if not byte & _MORE:
            return distance, end
    raise Unreadable


def _inflated(content: Content, position: int) -> bytes:
    stream = zlib.decompressobj()
    found = b""
    length = 4096  # the stream's length is not stored, and most are short
    while not stream.eof:
        piece = content[position : position + length]
        found += stream.decompress(piece, _LARGEST_OBJECT)
        if not piece or len(found) >= _LARGEST_OBJECT:
            raise Unreadable
        position, length = position + length, length * 4
    return found


def _patched(base: bytes, delta: bytes) -> bytes:
    """After two sizes, each instruction of a delta copies a range of the base or inserts the bytes that follow it."""
    position = _after_number(delta, _after_number(delta, 0))
    found = bytearray()
    while position < len(delta):
        instruction, position = delta[position], position + 1
        if instruction & _MORE:
            fields = 0
            for shift in _WRITTEN_BYTES[instruction - _MORE]:
                fields |= delta[position] << shift
                position += 1
            start = fields & 0xFFFF_FFFF
            found += base[start : start + (fields >> 32 or 0x10000)]
        else:
            found += delta[position : position + instruction]
            position += instruction
        if len(found) > _LARGEST_OBJECT:
            raise Unreadable
    return bytes(found)
