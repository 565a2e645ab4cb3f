"""The run of records that one checkpoint signs, and finding the run that none has signed yet."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from netguard import paths
from netguard.audit import chain, segments
from netguard.audit.chain import LONGEST_SEAL, Link
from netguard.audit.identity import label
from netguard.audit.keys import Key
from netguard.audit.segments import MAX_LINE, Segment
from netguard.audit.spool import head_file
from netguard.audit.written import Run, Written
from netguard.errors import AuditUnavailable

STREAM = "(stream)"  # in place of a file's name

_CLOCK_TICK_NS = 2_000_000_000  # of the coarsest file system


class Stretch(msgspec.Struct, frozen=True, omit_defaults=True):
    log: str  # the file's name
    chain: str
    first: int
    last: int
    sha256: str  # of those lines, each with its newline
    altered: int | None = None  # the first record that no longer matched its seal when it was signed

    @classmethod
    def of(cls, log: str, run: Run) -> "Stretch":
        return cls(log, run.last.uid.decode(), run.first, run.last.sequence, run.digest.hexdigest())

    @property
    def holds_events(self) -> bool:
        return segments.holds_events(Path(self.log))


class Place(msgspec.Struct, frozen=True):
    """How far a log is signed."""

    chain: str = ""
    sequence: int = 0
    offset: int = 0  # after that record, in the file that holds it
    modified_ns: int = 0  # when that file was last written


class Bookmark:
    def __init__(self, log: Path, state: Path) -> None:
        self._log = log
        self._name = label(log.name) or ""
        self.file = head_file(log, state).with_suffix(".signed")

    def load(self) -> Place:
        try:
            return msgspec.json.decode(self.file.read_bytes(), type=Place)
        except (OSError, msgspec.DecodeError):
            return Place()

    def save(self, place: Place) -> None:
        paths.write_atomically(self.file, msgspec.json.encode(place))

    def unsigned(self, head: Link, key: Key, written: Written | None = None) -> tuple[list[Stretch], Place]:
        """The records from the bookmark to `head`, and where the bookmark belongs once they are signed.

        No stretch spans two files, so that each segment can be checked after the one before it has been deleted.
        """
        runs, latest = written.take() if written else ([], None)
        if latest and latest.uid == head.uid and latest.sequence > head.sequence:  # so the next run meets the bookmark
            head = latest
        uid, place = head.uid.decode(), self.load()
        if place.chain != uid or place.sequence > head.sequence:
            place = Place(uid)
        stretches: list[Stretch] = []
        for run in runs:
            if run.last.uid == head.uid and run.first == place.sequence + 1:
                stretches.append(Stretch.of(self._name, run))
                place = Place(uid, run.last.sequence, run.offset, run.modified_ns)
        for segment in self._files_after(place) if place.sequence < head.sequence else []:
            stretch, place = self._read(segment, place, head, key)
            stretches += filter(None, [stretch])
        if place.sequence < head.sequence:  # they were written, and are gone; no lines can match this digest
            stretches.append(Stretch(self._name, uid, place.sequence + 1, head.sequence, ""))
        return stretches, msgspec.structs.replace(place, sequence=head.sequence)

    def _read(self, segment: Segment, place: Place, head: Link, key: Key) -> tuple[Stretch | None, Place]:
        """The seals are checked on the way, so that a signature never blesses an edit made before it."""
        first = place.sequence + 1 if place.sequence else None
        digest, altered, last, offset = hashlib.sha256(), None, 0, 0
        for line, link, end in _sealed_lines(segment, place):
            if link.uid == head.uid and place.sequence < link.sequence <= head.sequence:
                first, last, offset = first or link.sequence, max(last, link.sequence), end
                if not chain.is_intact(line, link, key) and not chain.is_under_other_key(line, link, [key]):
                    altered = altered or link.sequence
                digest.update(line + b"\n")
        if not first or not last:
            return None, place
        stretch = Stretch(self._name, place.chain, first, last, digest.hexdigest(), altered)
        return stretch, Place(place.chain, last, offset, segment.status.st_mtime_ns)

    def _files_after(self, place: Place) -> list[Segment]:
        """Without a bookmark, signing starts with the live file: an inherited log may be very long."""
        log = Path(os.path.realpath(self._log))

        def may_hold_more(segment: Segment) -> bool:
            if not place.sequence and not self.file.exists():
                return False
            if (number := segments.last_sequence(log, segment.path)) is not None:
                return number > place.sequence
            return segment.status.st_mtime_ns > place.modified_ns - _CLOCK_TICK_NS  # another program rotated it

        found = [segment for segment in segments.find([log]) if segment.path == log or may_hold_more(segment)]
        return sorted(found, key=segments.first_sequence)


def _sealed_lines(segment: Segment, place: Place) -> Iterator[tuple[bytes, Link, int]]:
    """Each with its link and the offset after it. It starts at the bookmark, if that lies in this file."""
    with contextlib.suppress(AuditUnavailable), segment.open() as stream:  # what is missing shows in the digest
        offset = stream.seek(max(place.offset - LONGEST_SEAL, 0))
        before = chain.last_link(stream.read(place.offset - offset))
        offset = stream.seek(place.offset if before and before.sequence == place.sequence else 0)
        while line := stream.readline(MAX_LINE):
            offset += len(line)
            if link := chain.last_link(line):
                yield segments.bare(line), link, offset
