"""Appending to a log file, from any number of processes and threads.

A writer locks the spool itself, so that a folder it cannot write to is no obstacle. The last seal is also noted in the
state folder: the chain then goes on when the spool is moved or cut, and a cut leaves a gap that shows.
"""

import contextlib
import errno
import hashlib
import io
import os
import stat
import sys
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from netguard import locks
from netguard.audit import chain, offsets, segments
from netguard.audit.chain import LONGEST_SEAL, Link
from netguard.audit.keys import Key
from netguard.audit.written import Written
from netguard.state import CHAIN_HEADS

RECENT = 1 << 22  # bytes searched for the last seal, or for a record that may have been written
_RECENT_SEGMENTS = 4

_spools: "weakref.WeakSet[Spool]" = weakref.WeakSet()
_GAVE_UP = b'"status_code":"blocked-by-error"'


def head_file(spool: Path, state: Path) -> Path:
    return CHAIN_HEADS.inside(state) / hashlib.sha256(os.fsencode(os.path.realpath(spool))).hexdigest()[:16]


class Spool:
    _file: io.FileIO | None = None  # `__del__` may also meet an object that was never set up, as in a failed copy
    _head_file: io.FileIO | None = None

    def __init__(self, path: Path, state: Path, limit: int, access_like: Path | None = None) -> None:
        """It is rotated at `limit` bytes. A first file gets the mode and group of `access_like`."""
        self.path = path
        self.closed_segments: list[Path] = []  # that this writer rotated, for its owner to take
        self.written = Written()
        self._name = os.fsencode(path)
        self._state = state
        self._limit = limit
        self._access_like = access_like
        self._mutex = threading.Lock()
        self._identity = (0, 0)
        self._last_link: Link | None = None  # of this writer's last line
        self._last_bytes = b""  # the end of that line
        _spools.add(self)

    def append(
        self,
        bodies: Sequence[bytes],
        key: Key,
        written_if: bytes | None = None,
        expired: Sequence[tuple[int, Path]] = (),
    ) -> Link:
        """Seal and write records, and give the chain's head. No crash of a process can then lose them. Raises OSError.

        For a second attempt, `written_if` is text that each of the records holds: those in the log already are skipped.
        The `expired` segments are deleted, and the new records say so.
        """
        deadline = time.monotonic() + locks.PATIENCE
        if not self._mutex.acquire(True, locks.PATIENCE):
            raise locks.busy()
        try:
            while True:
                descriptor = (self._file or self._open()).fileno()
                if not locks.try_lock(descriptor):
                    locks.acquire(descriptor, deadline)
                try:
                    if link := self._append_locked(descriptor, bodies, key, written_if, expired):
                        return link
                finally:
                    locks.release(descriptor)
                self.close()
                if time.monotonic() > deadline:
                    raise locks.busy()
        finally:
            self._mutex.release()

    def _append_locked(
        self,
        descriptor: int,
        bodies: Sequence[bytes],
        key: Key,
        written_if: bytes | None,
        expired: Sequence[tuple[int, Path]],
    ) -> Link | None:
        """None if the open file is no longer the spool."""
        try:
            status = os.stat(self._name)
        except FileNotFoundError:
            return None
        if (status.st_ino, status.st_dev) != self._identity:
            return None
        size = status.st_size
        tail = offsets.read_before(descriptor, size, LONGEST_SEAL)
        link, torn = self._last_link, False
        if link is None or tail != self._last_bytes:
            torn = bool(tail) and not tail.endswith(b"\n")
            link = self._find_head(size, tail, torn, key)
        if written_if:
            bodies = self._still_unwritten(bodies, written_if)
        if not bodies:
            return link
        if size >= self._limit and link.sequence and self._rotate(link):
            return None
        if not expired:
            return self._write(descriptor, bodies, link, key, torn, status)
        oldest = max(link.oldest, min(expired[-1][0], link.sequence) + 1)
        link = self._write(descriptor, bodies, replace(link, oldest=oldest), key, torn, status)
        for _, segment in expired:  # only now, so that no crash leaves a deletion that the chain does not explain
            with contextlib.suppress(OSError):
                segment.unlink()
        return link

    def has_rulings(self, mark: bytes) -> bool:
        """Of the call whose records hold this text, other than the one that says that it could not be examined."""
        return any(_GAVE_UP not in line for line in self._lately_with(mark))

    def _lately_with(self, mark: bytes) -> list[bytes]:
        return [line for line in self.recent().split(b"\n") if mark in line and chain.last_link(line)]

    def _still_unwritten(self, bodies: Sequence[bytes], mark: bytes) -> Sequence[bytes]:
        written = self._lately_with(mark)
        has_given_up = any(_GAVE_UP in line for line in written)  # that one record stands for the whole call
        return [] if has_given_up else bodies[len(written) :]

    def _write(
        self, descriptor: int, bodies: Sequence[bytes], before: Link, key: Key, torn: bool, status: os.stat_result
    ) -> Link:
        lines, link = chain.seal(bodies, before, key)
        size = status.st_size
        rest = b"\n" + lines if torn else lines  # a crash tore the last line; it must not take the next one with it
        try:
            while (count := os.write(descriptor, rest)) < len(rest):  # the next write then raises the cause
                rest = rest[count:]
        except OSError:
            with contextlib.suppress(OSError):  # the lines that did fit would say "allowed" of what is now refused
                os.ftruncate(descriptor, size)
            raise
        self._last_link, self._last_bytes = link, lines[-LONGEST_SEAL:]
        self.written.add(lines, before, link, size + 1 if torn else size, status.st_mtime_ns)
        if self._head_file:
            try:
                offsets.write_at(self._head_file.fileno(), self._last_bytes, 0)
            except OSError:  # the record itself is safe
                self._head_file = None
        return link

    def _find_head(self, size: int, tail: bytes, torn: bool, key: Key) -> Link:
        written = chain.last_link(tail)
        note = offsets.read_at(self._head_file.fileno(), LONGEST_SEAL, 0) if self._head_file else b""
        if written and note == tail:
            return written
        written, noted = written or chain.last_link(self.recent()), chain.last_link(note)
        if not written:
            return noted if noted and not self._was_noted_before(key) else chain.origin(size)
        if not noted or written.uid != noted.uid:
            return written
        if torn and noted.sequence == written.sequence + 1:
            return written  # a power cut can tear a line that was noted already
        return max(written, noted, key=lambda link: link.sequence)

    def _was_noted_before(self, key: Key) -> bool:
        """With the log and its key both gone, nothing of the old chain could be verified, so a new one begins."""
        return self._head_file is not None and key.is_newer_than(os.fstat(self._head_file.fileno()).st_mtime_ns)

    def recent(self) -> bytes:
        """The end of the log, from the last closed segments too if the spool is short."""
        text = _end_of(self.path, RECENT)
        for _, path in reversed(segments.numbered(self.path)[-_RECENT_SEGMENTS:]):
            text = _end_of(path, RECENT - len(text)) + text
        return text

    def _rotate(self, link: Link) -> bool:
        """False if the spool cannot be renamed. It then grows on, which is better than losing the record."""
        spool = Path(os.path.realpath(self.path))
        newest = max((number for number, _ in segments.numbered(spool)), default=-1)
        segment = segments.rotated_name(spool, max(link.sequence, newest + 1))
        try:
            spool.rename(segment)
        except OSError:
            return False
        self.closed_segments.append(segment)
        return True

    def _open(self) -> io.FileIO:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_new = not self.path.exists()
        file = _open_private(self.path, os.O_APPEND)
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):  # a pipe would block or drop records, and /dev/null would eat them
            file.close()
            raise OSError(errno.EINVAL, "it is not a regular file; point `spoolPath` at one, or at /dev/stdout")
        self._file, self._identity = file, (status.st_ino, status.st_dev)
        offsets.leave_access_time(file.fileno())
        if is_new:
            self._keep_access(file.fileno())
        with contextlib.suppress(OSError):
            note = head_file(self.path, self._state)
            self._state.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.parent.mkdir(mode=0o700, exist_ok=True)
            self._head_file = _open_private(note, 0)
        return file

    def _keep_access(self, descriptor: int) -> None:
        """A shipper that could read the last file must be able to read this one."""
        earlier = segments.rotated(Path(os.path.realpath(self.path))) or filter(None, [self._access_like])
        with contextlib.suppress(OSError):
            model = max(map(os.stat, earlier), key=lambda status: status.st_mtime_ns, default=None)
            if model and sys.platform != "win32":
                # If the group cannot be set, the mode stays private: it would open the file to another group.
                os.fchown(descriptor, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)
                os.fchmod(descriptor, model.st_mode & 0o666 | 0o600)

    def close(self) -> None:
        for file in filter(None, (self._file, self._head_file)):
            file.close()
        self._file = self._head_file = self._last_link = None

    __del__ = close

    def _after_fork(self) -> None:
        """A child would share its parent's lock, and so not be kept out by it."""
        self._mutex = threading.Lock()
        self.closed_segments = []
        self.written.forget()
        self.close()


def _open_private(path: Path, flags: int) -> io.FileIO:
    flags |= os.O_RDWR
    for optional in ("O_NONBLOCK", "O_NOCTTY"):
        flags |= getattr(os, optional, 0)
    try:  # in a folder such as /tmp, Linux refuses O_CREAT on another account's file
        return io.FileIO(offsets.open_movable(path, flags), "r+")
    except FileNotFoundError:
        return io.FileIO(offsets.open_movable(path, flags | os.O_CREAT, 0o600), "r+")


def _end_of(path: Path, length: int) -> bytes:
    with contextlib.suppress(OSError), io.FileIO(path, opener=offsets.open_movable) as file:
        return offsets.read_before(file.fileno(), file.seek(0, os.SEEK_END), length)
    return b""


def _after_fork() -> None:
    for spool in _spools:
        spool._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
