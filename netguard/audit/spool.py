"""Appending to the log file, from any number of processes and threads.

A writer locks the spool itself, so that a folder it cannot write to is no obstacle. The last seal is also noted in the
state folder: the chain then goes on when the spool is moved or cut, and a cut leaves a gap that shows.
"""

import contextlib
import errno
import hashlib
import io
import os
import stat
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path

from netguard import locks
from netguard.audit import chain, offsets, segments
from netguard.audit.chain import LONGEST_SEAL, Link
from netguard.audit.keys import Key
from netguard.policy.schema.log import Log

RECENT = 1 << 22  # bytes searched for the last seal, or for a record that may have been written
_RECENT_SEGMENTS = 4

_spools: "weakref.WeakSet[Spool]" = weakref.WeakSet()


def head_file(spool: Path, state: Path) -> Path:
    return state / "heads" / hashlib.sha256(os.fsencode(os.path.realpath(spool))).hexdigest()[:16]


class Spool:
    def __init__(self, path: Path, state: Path, settings: Log) -> None:
        self.path = path
        self._name = str(path)
        self._state = state
        self._limit = settings.max_segment_bytes
        self._retain_days = settings.retain_days
        self._next_expiry = 0.0
        self._mutex = threading.Lock()
        self._file: io.FileIO | None = None
        self._head_file: io.FileIO | None = None
        self._identity = (0, 0)
        self._last: tuple[bytes, Link] | None = None  # the end of this writer's last line, and its link
        _spools.add(self)

    def append(self, bodies: Sequence[bytes], key: Key, written_if: bytes | None = None) -> None:
        """Seal and write records. When this returns, no crash of a process can lose them. Raises OSError.

        For a second attempt, `written_if` is text that each of the records holds: those in the log already are skipped.
        """
        deadline = time.monotonic() + locks.PATIENCE
        if not self._mutex.acquire(timeout=locks.PATIENCE):
            raise locks.busy()
        try:
            while not self._try_append(self._file or self._open(), bodies, key, written_if, deadline):
                self._close()
                if time.monotonic() > deadline:
                    raise locks.busy()
        finally:
            self._mutex.release()

    def _try_append(
        self, file: io.FileIO, bodies: Sequence[bytes], key: Key, written_if: bytes | None, deadline: float
    ) -> bool:
        """False if the open file is no longer the spool."""
        descriptor = file.fileno()
        locks.acquire(descriptor, deadline)
        try:
            try:
                status = os.stat(self._name)
            except FileNotFoundError:
                return False
            if (status.st_ino, status.st_dev) != self._identity:
                return False
            tail = offsets.read_before(descriptor, status.st_size, LONGEST_SEAL)
            torn = bool(tail) and not tail.endswith(b"\n")
            link = (
                self._last[1] if self._last and tail == self._last[0] else self._find_head(status.st_size, tail, torn)
            )
            if status.st_size >= self._limit and link.sequence and self._rotate(link):
                return False
            if self._retain_days and not (self._last and status.st_size and time.monotonic() < self._next_expiry):
                link = self._expire(link, self._retain_days)
            if written_if:
                lines = self._recent().split(b"\n")
                bodies = bodies[sum(1 for line in lines if written_if in line and chain.last_link(line)) :]
            if bodies:
                self._write(file, bodies, link, key, torn, status.st_size)
            return True
        finally:
            locks.release(descriptor)

    def _write(self, file: io.FileIO, bodies: Sequence[bytes], link: Link, key: Key, torn: bool, size: int) -> None:
        text = [b"\n"] if torn else []  # a crash tore the last line; it must not take the next one with it
        for body in bodies:
            line, link = chain.seal(body, link, key)
            text.append(line)
        rest = lines = b"".join(text)
        try:
            while rest:  # after a short write, the next one raises the cause
                rest = rest[os.write(file.fileno(), rest) :]
        except OSError:
            with contextlib.suppress(OSError):  # the lines that did fit would say "allowed" of what is now refused
                file.truncate(size)
            raise
        self._last = (lines[-LONGEST_SEAL:], link)
        self._note(self._last[0])

    def _find_head(self, size: int, tail: bytes, torn: bool) -> Link:
        written = chain.last_link(tail)
        note = offsets.read_at(self._head_file.fileno(), LONGEST_SEAL, 0) if self._head_file else b""
        if written and note == tail:
            return written
        written, noted = written or chain.last_link(self._recent()), chain.last_link(note)
        if not written or not noted:
            return written or noted or chain.origin(size)
        if written.uid != noted.uid or (torn and noted.sequence == written.sequence + 1):
            return written  # a power cut can tear a line that was noted already
        return max(written, noted, key=lambda link: link.sequence)

    def _recent(self) -> bytes:
        """The end of the log, from the last closed segments too if the spool is short."""
        text = _end_of(self.path, RECENT)
        for _, path in reversed(self._own_segments()[-_RECENT_SEGMENTS:]):
            text = _end_of(path, RECENT - len(text)) + text
        return text

    def _rotate(self, link: Link) -> bool:
        """False if the spool cannot be renamed. It then grows on, which is better than losing the record."""
        spool = Path(os.path.realpath(self.path))
        newest = max((number for number, _ in self._own_segments()), default=-1)
        try:
            spool.rename(segments.rotated_name(spool, max(link.sequence, newest + 1)))
        except OSError:
            return False
        return True

    def _expire(self, link: Link, days: int) -> Link:
        """Delete the oldest segments that are past retention, and say so in the chain."""
        self._next_expiry = time.monotonic() + 3600
        with contextlib.suppress(OSError):
            for number, path in self._own_segments():
                if path.stat().st_mtime > time.time() - days * 86_400:
                    break
                path.unlink()
                link = link._replace(oldest=max(link.oldest, min(number, link.sequence) + 1))
        return link

    def _own_segments(self) -> list[tuple[int, Path]]:
        spool = Path(os.path.realpath(self.path))
        numbered = ((segments.last_sequence(spool, path), path) for path in segments.rotated(spool))
        return [(number, path) for number, path in numbered if number is not None]

    def _note(self, tail: bytes) -> None:
        if self._head_file:
            try:
                offsets.write_at(self._head_file.fileno(), tail, 0)
            except OSError:  # the record itself is safe
                self._head_file = None

    def _open(self) -> io.FileIO:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = _open_private(self.path, os.O_APPEND)
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):  # a pipe would block or drop records, and /dev/null would eat them
            file.close()
            raise OSError(errno.EINVAL, "it is not a regular file; point `spoolPath` at one")
        self._file, self._identity = file, (status.st_ino, status.st_dev)
        with contextlib.suppress(OSError):
            note = head_file(self.path, self._state)
            self._state.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.parent.mkdir(mode=0o700, exist_ok=True)
            self._head_file = _open_private(note, 0)
        return file

    def _close(self) -> None:
        for file in filter(None, (self._file, self._head_file)):
            file.close()
        self._file = self._head_file = self._last = None

    __del__ = _close

    def _after_fork(self) -> None:
        """A child would share its parent's lock, and so not be kept out by it."""
        self._mutex = threading.Lock()
        self._close()


def _open_private(path: Path, flags: int) -> io.FileIO:
    flags |= os.O_RDWR | os.O_CREAT
    for optional in ("O_NONBLOCK", "O_NOCTTY", "O_BINARY"):
        flags |= getattr(os, optional, 0)
    return io.FileIO(os.open(path, flags, 0o600), "r+")


def _end_of(path: Path, length: int) -> bytes:
    with contextlib.suppress(OSError), io.FileIO(path) as file:
        return offsets.read_before(file.fileno(), file.seek(0, os.SEEK_END), length)
    return b""


def _after_fork() -> None:
    for spool in _spools:
        spool._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
