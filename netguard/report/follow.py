"""New lines of a live spool, across rotations."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from netguard.audit import offsets, segments
from netguard.audit.counts import lines
from netguard.audit.segments import BLOCK, MAX_LINE, Segment
from netguard.errors import AuditUnavailable

_REMEMBERED = 200  # bytes; enough to hold a seal
_CLOCK_DOUBT = 86_400  # seconds by which a file's time may lag behind its records'


class Follower:
    def __init__(self, spool: Path) -> None:
        self._spool = Path(os.path.realpath(spool))
        self.history = segments.find([spool])
        live = [segment for segment in self.history if segment.path == self._spool]
        self._done = {_identity(segment) for segment in self.history if segment not in live}
        self._file = live[0].open_raw() if live else None
        self._offset = self._end_of_last_record(live[0].status.st_size) if live else 0
        self._read_last = self._bytes_before(self._offset, _REMEMBERED)

    def backlog(self) -> Iterator[bytes]:
        """Blocks of the lines that were there at the start, the newest block first."""
        for segment in reversed(self._oldest_first()):
            if segment.path.suffix == ".gz":
                yield from reversed(list(self._forwards(segment)))
            else:
                yield from _backwards(segment, self._end_of(segment))

    def written_since(self, moment_ms: int) -> Iterator[bytes]:
        """The same, the oldest block first, and without the segments that were closed long before."""
        for segment in self._oldest_first():
            if segment.path == self._spool or segment.status.st_mtime > moment_ms / 1000 - _CLOCK_DOUBT:
                yield from self._forwards(segment)

    def _oldest_first(self) -> list[Segment]:
        """A shipper's folder may hold a segment both plain and zipped."""
        zipped_copies = {f"{segment.path}.gz" for segment in self.history if segment.path != self._spool}
        return segments.oldest_first(segment for segment in self.history if str(segment.path) not in zipped_copies)

    def _end_of(self, segment: Segment) -> int:
        if segment.path == self._spool:
            return self._offset
        return sys.maxsize if segment.path.suffix == ".gz" else segment.status.st_size

    def _forwards(self, segment: Segment) -> Iterator[bytes]:
        with segment.open() as stream:
            yield from segments.blocks(stream, self._end_of(segment))

    def poll(self) -> Iterator[bytes]:
        """Blocks of the whole lines that have been written since the last call."""
        waiting = self._newer_files()  # looked up first: a file that has been rotated by now is complete
        yield from self._drain()
        for segment in waiting:
            try:
                file = segment.open_raw()
            except AuditUnavailable:
                continue
            self.close()
            self._file, self._offset, self._read_last = file, 0, b""
            yield from self._drain()

    def close(self) -> None:
        if self._file:
            status = os.fstat(self._file.fileno())
            self._done.add((status.st_ino, status.st_mtime_ns))
            self._file.close()

    def _newer_files(self) -> list[Segment]:
        current = os.fstat(self._file.fileno()) if self._file else None
        if current and self._spool.exists() and os.path.samestat(current, self._spool.stat()):
            return []
        return [
            segment
            for segment in segments.find([self._spool])
            if segment.path == self._spool or segments.last_sequence(self._spool, segment.path) is not None
            if segment.path.suffix != ".gz" and _identity(segment) not in self._done
            if not (current and os.path.samestat(current, segment.status))
        ]

    def _drain(self) -> Iterator[bytes]:
        if self._bytes_before(self._offset, _REMEMBERED) != self._read_last:  # emptied in place, as by copytruncate
            self._offset, self._read_last = 0, b""
        while self._file:
            text = offsets.read_at(self._file.fileno(), MAX_LINE, self._offset)
            if not (block := text[: text.rfind(b"\n") + 1] or (text if len(text) == MAX_LINE else b"")):
                return
            self._offset += len(block)
            self._read_last = (self._read_last + block)[-_REMEMBERED:]
            yield block

    def _bytes_before(self, offset: int, length: int) -> bytes:
        return offsets.read_before(self._file.fileno(), offset, length) if self._file else b""

    def _end_of_last_record(self, size: int) -> int:
        """A last line without a newline is still being written, unless it is a whole record."""
        unfinished = self._bytes_before(size, MAX_LINE).rpartition(b"\n")[2]
        return size if lines.decode(unfinished).records else size - len(unfinished)


def _identity(segment: Segment) -> tuple[int, int]:
    return (segment.status.st_ino, segment.status.st_mtime_ns)  # an inode alone is reused after a deletion


def _backwards(segment: Segment, end: int) -> Iterator[bytes]:
    with segment.open() as stream:
        while end > 0:
            start = stream.seek(max(end - BLOCK, 0))
            text = stream.read(end - start)
            cut = text.find(b"\n", 0, -1) + 1 if start else 0
            yield text[cut:]
            end = start + cut
