"""Whether a file has the content that a hash stands for, without hashing it again in each scan."""

import hashlib
import os
import time
from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

from netguard.scan.history.files import whole

Key = TypeVar("Key")
Found = TypeVar("Found")

_LARGEST_FILE = 64_000_000
_UNSETTLED = -1  # equals no change time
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


Listing = Mapping[str, bytes]  # the hash of each committed file, by its whole path


class _Survey(NamedTuple):
    listing: Listing
    times: list[int]  # each file's change time when it was compared
    changed: set[str]


_NO_SURVEY = _Survey({}, [], set())


_answers: Cache[tuple[str, bytes, int, int, int], bool] = Cache(20_000)
_surveys: Cache[tuple[str, tuple[str, ...]], list[_Survey]] = Cache(32)


def has_content(path: str, name: bytes) -> bool:
    """The answer is kept until the file's change time moves, which no program can set back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    if not _is_settled(status.st_ctime_ns):
        return _compare(path, name)
    key = (path, name, status.st_ctime_ns, status.st_ino, status.st_size)
    return _answers.get(key, lambda _: _compare(path, name))


def changed_files(listing: Listing, folder: str, extensions: tuple[str, ...]) -> set[str]:
    """Those that differ or are gone. After the first time this costs one `stat` for each, even at another commit."""
    latest = _surveys.get((folder, extensions), lambda _: [_NO_SURVEY])
    before = latest[0]
    try:
        times = [status.st_ctime_ns for status in map(os.stat, listing)]
    except OSError:
        times = list(map(_change_time, listing))
    if listing is before.listing and times == before.times:
        return before.changed
    compared = dict(zip(before.listing.items(), before.times, strict=True))
    changed = set()
    for position, (path, name) in enumerate(listing.items()):
        if compared.get((path, name)) == times[position]:
            is_changed = path in before.changed
        else:
            if not _is_settled(times[position]):
                times[position] = _UNSETTLED
            is_changed = not _compare(path, name)
        if is_changed:
            changed.add(path)
    latest[0] = _Survey(listing, times, changed)
    return changed


def _change_time(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0


def _is_settled(change_time: int) -> bool:
    """A second write within the same tick would leave the time as it is. On Windows it is the time of creation."""
    tick = _FINEST_TICK if change_time % _SECOND else 2 * _SECOND
    return os.name != "nt" and time.time_ns() - change_time > tick


def _compare(path: str, name: bytes) -> bool:
    content = whole(path, _LARGEST_FILE)
    if content is None:
        return False
    # With `core.autocrlf` or `eol=crlf`, git writes line ends that the commit does not have.
    return name == _hash(content, len(name)) or name == _hash(content.replace(b"\r\n", b"\n"), len(name))


def _hash(content: bytes, size: int) -> bytes:
    algorithm = hashlib.sha1 if size == 20 else hashlib.sha256
    digest = algorithm(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.digest()
