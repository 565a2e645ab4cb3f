"""Whether a file has the content that a hash stands for, without hashing it again in each scan."""

import hashlib
import os
import stat
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Found = TypeVar("Found")

_LARGEST_FILE = 64_000_000
_SECOND = 1_000_000_000  # nanoseconds
_FINEST_TICK = 50_000_000  # well above that of any file system whose timestamps have fractions


class Cache(Generic[Key, Found]):
    """Unlike `functools.lru_cache`, it does not keep what made a value, such as an open pack."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Key, Found] = {}

    def get(self, key: Key, make: Callable[[Key], Found]) -> Found:
        try:
            return self._values[key]
        except KeyError:
            if len(self._values) >= self._size:
                self._values = {}
            found = self._values[key] = make(key)
            return found


_answers: Cache[tuple[str, bytes, int, int, int], bool] = Cache(20_000)


def has_content(path: str, name: bytes) -> bool:
    """The answer is kept until the file's change time moves, which no program can set back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    changed = status.st_ctime_ns
    # A second write within the same tick would leave the time as it is. On Windows it is the time of creation.
    tick = _FINEST_TICK if changed % _SECOND else 2 * _SECOND
    if os.name == "nt" or time.time_ns() - changed < tick:
        return _compare(path, name, status)
    return _answers.get((path, name, changed, status.st_ino, status.st_size), lambda _: _compare(path, name, status))


def _compare(path: str, name: bytes, status: os.stat_result) -> bool:
    if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_FILE:
        return False
    try:
        with open(path, "rb") as file:
            content = file.read(status.st_size + 1)
    except OSError:
        return False
    # With `core.autocrlf` or `eol=crlf`, git writes line ends that the commit does not have.
    return name == _hash(content, len(name)) or name == _hash(content.replace(b"\r\n", b"\n"), len(name))


def _hash(content: bytes, size: int) -> bytes:
    digest = hashlib.new("sha1" if size == 20 else "sha256", b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.digest()
