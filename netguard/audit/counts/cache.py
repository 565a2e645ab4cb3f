"""Values that can be rebuilt, kept on disk. One that is missing, damaged or cannot be written is just rebuilt."""

import contextlib
import hashlib
import os
from pathlib import Path
from typing import TypeVar

import msgspec
import xxhash

from netguard import __version__, paths
from netguard.audit.counts import packing

FORMAT = 12  # raise it when the same lines would be counted differently
KEEP_DAYS = 14

T = TypeVar("T")


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: object, kind: type[T]) -> T | None:
        file = self._file(key)
        try:
            content = memoryview(file.read_bytes())
            if content[:16] != _checksum(file, content[16:]):
                return None
            value = packing.decode(content[16:], kind)
        except (OSError, msgspec.DecodeError):
            return None
        with contextlib.suppress(OSError):
            file.touch()
        return value

    def put(self, key: object, value: object) -> None:
        file, content = self._file(key), packing.encode(value)
        with contextlib.suppress(OSError):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            # Neither atomic nor synced, which would cost more than counting does: the checksum shows half a file.
            with open(file, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
                stream.writelines([_checksum(file, content), content])

    def drop(self, key: object) -> None:
        with contextlib.suppress(OSError):
            self._file(key).unlink()

    def drop_unused(self) -> None:
        paths.remove_old_files(self._folder, KEEP_DAYS * 86_400)

    def _file(self, key: object) -> Path:
        return self._folder / hashlib.sha256(ascii((FORMAT, __version__, key)).encode()).hexdigest()[:40]


def _checksum(file: Path, content: bytes | memoryview) -> bytes:
    return xxhash.xxh3_128_digest(content, xxhash.xxh3_64_intdigest(file.name.encode()))
