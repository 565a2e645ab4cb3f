"""Which files make up a log, and reading them in blocks of whole lines."""

import contextlib
import gzip
import io
import itertools
import os
import re
import stat
import sys
import zlib
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from netguard import paths
from netguard.audit import chain, offsets
from netguard.errors import AuditUnavailable
from netguard.state import EVENTS, SPOOL

if TYPE_CHECKING:
    from netguard.policy.schema import Config

MAX_LINE = 1 << 20
BLOCK = 1 << 18  # small enough to stay in the processor's cache between reading and decoding
LONG_READ = 1 << 26  # bytes from which more processes and a progress bar pay
BOM = b"\xef\xbb\xbf"

_USUAL_REST = 1 << 13  # bytes of the line that a block ends in
_GZIP = b"\x1f\x8b"
_ROTATED = r"(?:[.-][0-9][0-9._-]*)?(?:\.gz)?"  # ours, and logrotate's numbers and dates
_IN_A_FOLDER = re.compile(rf"[^.].*\.(?:jsonl|ndjson){_ROTATED}", re.I)

_EVENTS = re.compile(rf"events(?:\..+)?\.ocsf\.jsonl{_ROTATED}")
_STREAMS = {
    f"{folder}/{name}": descriptor
    for descriptor, word in ((1, "stdout"), (2, "stderr"))
    for folder, name in (("/dev", word), ("/dev/fd", descriptor), ("/proc/self/fd", descriptor))
}

Stream = io.BufferedIOBase


class Segment(NamedTuple):
    """One file of a log, as it was when it was listed."""

    path: Path
    status: os.stat_result
    start: int = 0  # what lies before this offset is in another segment too

    @contextlib.contextmanager
    def open(self) -> Iterator[Stream]:
        """The content, unzipped. Follows the file if it has been rotated since it was listed."""
        with self.open_raw() as file:
            magic = file.peek(2)[:2]
            if magic in (b"\xff\xfe", b"\xfe\xff"):
                raise AuditUnavailable(f"{self.path} is UTF-16; save it as UTF-8")
            try:
                yield gzip.GzipFile(fileobj=file) if magic == _GZIP else file
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise AuditUnavailable(f"{self.path} is a damaged or unfinished gzip file: {error}") from None

    def is_zipped(self) -> bool:
        with self.open_raw() as file:
            return file.read(2) == _GZIP

    def open_raw(self) -> io.BufferedReader:
        for path in self._places():
            with contextlib.suppress(FileNotFoundError):
                file = open(path, "rb", opener=offsets.open_movable)  # noqa: SIM115
                if os.path.samestat(os.fstat(file.fileno()), self.status):
                    return file
                file.close()
        raise AuditUnavailable(f"{self.path} was replaced or removed while it was being read; try again")

    def _places(self) -> Iterator[Path]:
        yield self.path
        yield from reversed(rotated(self.path))


def spool_path(config: "Config | None", state: Path) -> Path:
    """The file of records. Where the policy names a stream, it holds those that cannot go there."""
    named = config.spool_path if config else None
    return Path(named) if named and named not in _STREAMS else SPOOL.inside(state)


def stream_descriptor(config: "Config") -> int | None:
    return _STREAMS.get(config.spool_path or "")


def events_path(spool: Path, state: Path) -> Path:
    """Where this account writes its changes: beside the spool, unless it may make no file there."""
    shared, own = spool.with_name(EVENTS.name), spool.with_name(f"events.{paths.account_name()}.ocsf.jsonl")
    if os.path.exists(own):
        return own
    if shared != spool and _is_own(shared):
        return shared
    if spool.parent.exists() and not os.access(spool.parent, os.W_OK):
        return EVENTS.inside(state)
    return own if shared == spool or os.path.lexists(shared) else shared


def _is_own(file: Path) -> bool:
    return os.path.exists(file) and (sys.platform == "win32" or file.stat().st_uid == os.geteuid())


def holds_events(file: Path) -> bool:
    return _EVENTS.fullmatch(file.name) is not None


def events_beside(spool: Path) -> list[Path]:
    """The files of changes, of any account, that this one may read. logrotate may have left only segments of one."""
    found = spool.parent.glob("events*.ocsf.jsonl*")
    readable = (file for file in found if holds_events(file) and file.is_file() and os.access(file, os.R_OK))
    return sorted(set(map(_live_name, readable)))


def _live_name(file: Path) -> Path:
    return file.parent / re.sub(f"{_ROTATED}$", "", file.name)


def rotated_name(spool: Path, last_sequence: int) -> Path:
    return spool.with_name(f"{spool.name}.{last_sequence:012d}")


def last_sequence(spool: Path, segment: Path) -> int | None:
    """The number in the name of a segment that netguard rotated; None for another program's."""
    found = re.fullmatch(r"\.([0-9]{12})(?:\.gz)?", segment.name.removeprefix(spool.name))
    return int(found[1]) if found else None


def numbered(spool: Path) -> list[tuple[int, Path]]:
    """The segments that netguard closed, oldest first, each with the number of its last record."""
    spool = Path(os.path.realpath(spool))
    found = ((last_sequence(spool, path), path) for path in rotated(spool))
    return [(number, path) for number, path in found if number is not None]


def rotated(spool: Path) -> list[Path]:
    """The closed segments beside a spool. netguard's own come oldest first."""
    pattern = re.compile(re.escape(spool.name) + _ROTATED)
    try:
        names = os.listdir(spool.parent)
    except OSError:
        return []
    return [spool.with_name(name) for name in sorted(names) if name != spool.name and pattern.fullmatch(name)]


def find(sources: Iterable[Path]) -> list[Segment]:
    """Each file with its closed segments, and every spool below each folder. A missing source gives none."""
    found: dict[tuple[int, int], Segment] = {}
    for source in sources:
        source = Path(os.path.realpath(source)) if source.is_file() else source
        for segment in _below(source) if source.is_dir() else _family(source):
            found.setdefault((segment.status.st_dev, segment.status.st_ino), segment)
    listed = {segment.path for segment in found.values()}
    return [segment for segment in found.values() if not _is_being_zipped(segment, listed)]


def _is_being_zipped(segment: Segment, listed: set[Path]) -> bool:
    """gzip removes the original only once the copy is whole."""
    if segment.path.suffix != ".gz" or segment.path.with_suffix("") not in listed:
        return False
    try:
        with segment.open() as stream:
            return stream.seek(0, os.SEEK_END) < 2  # a single byte is not yet known for gzip
    except AuditUnavailable:
        return True


def _family(spool: Path) -> list[Segment]:
    live = _segments([spool])  # first: a rotation between the two looks then lists a file twice, and drops none
    return _segments(rotated(spool)) + live


def _below(folder: Path) -> Iterator[Segment]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders.sort()
        yield from _spools_among(parent, names)
        yield from _spools_among(parent, set(os.listdir(parent)).difference(names, folders))  # rotated meanwhile


def _spools_among(parent: str, names: Iterable[str]) -> list[Segment]:
    return _segments(Path(parent, name) for name in sorted(names) if _IN_A_FOLDER.fullmatch(name))


def _segments(paths: Iterable[Path]) -> list[Segment]:
    segments = []
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            segments.append(Segment(path, path.stat()))
            if not stat.S_ISREG(segments[-1].status.st_mode):
                raise AuditUnavailable(f"{path} is not a regular file; save the records to one first")
    return segments


def distinct(segments: Iterable[Segment]) -> list[Segment]:
    """Without copies. Where a file starts with lines that another one holds, those are kept once."""
    openings = [(segment, first) for segment in segments if (first := first_line(segment))]
    spans: dict[bytes, list[tuple[range, Segment]]] = {}  # by chain: the records that follow each file's first
    for segment, first in openings:
        if (start := chain.last_link(first)) and (end := _last_link(segment)) and end.uid == start.uid:
            spans.setdefault(start.uid, []).append((range(start.sequence + 1, end.sequence + 1), segment))
    alike: dict[bytes, list[Segment]] = {}
    for segment, first in openings:
        earlier, link = alike.setdefault(first, []), chain.last_link(first)
        around = [other for span, other in spans.get(link.uid, ()) if link.sequence in span] if link else []
        starts = [_first_difference(segment, other, first) for other in earlier + around]
        if None not in starts:
            earlier.append(segment._replace(start=max(filter(None, starts), default=0)))
    return [segment for group in alike.values() for segment in group]


def oldest_first(segments: Iterable[Segment]) -> list[Segment]:
    """For each spool in turn. Names do not tell: logrotate counts backwards, and may take turns with netguard."""

    def age(segment: Segment) -> tuple[Path, bool, int, int]:
        spool = _live_name(segment.path)
        return spool, segment.path == spool, first_sequence(segment), segment.status.st_mtime_ns

    return sorted(segments, key=age)


def first_sequence(segment: Segment) -> int:
    link = chain.last_link(first_line(segment) or b"")
    return link.sequence if link else 0


def first_line(segment: Segment) -> bytes | None:
    with contextlib.closing(lines(segment)) as content:
        return next(filter(None, map(bare, content)), None)


def _last_link(segment: Segment) -> chain.Link | None:
    """None for a gzip file too: its end could only be found by reading all of it."""
    with segment.open_raw() as file:
        file.seek(max(segment.status.st_size - 4096, 0))
        return chain.last_link(file.read(4096))


def _first_difference(segment: Segment, other: Segment, first: bytes) -> int | None:
    """The offset of the first line that `other` does not have in the same place after the line `first`."""
    offset = 0
    with contextlib.closing(lines(other._replace(start=0))) as content:
        theirs = itertools.dropwhile(first.__ne__, filter(None, map(bare, content)))
        for line in lines(segment):
            if (ours := bare(line)) and ours != next(theirs, None):
                return offset
            offset += len(line)
    return None


def bare(line: bytes) -> bytes:
    """Line endings, blank lines and a BOM change with how a copy was saved, and are no part of a record."""
    return line.removeprefix(BOM).strip()


def lines(segment: Segment) -> Generator[bytes, None, None]:
    with segment.open() as stream:
        stream.seek(segment.start)
        while line := stream.readline(MAX_LINE):
            yield line + _rest_of_line(stream, line, 0)


def blocks(stream: Stream, end: int) -> Iterator[bytes]:
    """The lines that start before the offset `end`. The stream must stand at the start of a line."""
    return _blocks(stream, end, BLOCK)


def _blocks(stream: Stream, end: int, size: int) -> Iterator[bytes]:
    while (left := end - stream.tell()) > 0 and (block := stream.read(_to_end_of_line(stream, min(size, left)))):
        yield block + _rest_of_line(stream, block, MAX_LINE)


def _to_end_of_line(stream: Stream, size: int) -> int:
    """To read that much at once spares copying a block for the rest of its line. A gzip file cannot look ahead."""
    if isinstance(stream, gzip.GzipFile):
        return size
    start = stream.tell()
    stream.seek(start + size - 1)
    rest = stream.readline(_USUAL_REST)
    stream.seek(start)
    return size - 1 + len(rest) if rest.endswith(b"\n") else size


def blocks_between(stream: Stream, segment: Segment, start: int, end: int) -> Iterator[bytes]:
    """Blocks of the lines that start between two offsets.

    It only moves forward, since a gzip file would start over. A stream that is past `start` ended a stretch there.
    """
    if start == segment.start:
        stream.seek(start)
    elif stream.tell() < start:
        stream.seek(start - 1)
        skip_line(stream, end)
    return _blocks(stream, end, 16 * BLOCK)


def skip_line(stream: Stream, end: int | None = None) -> None:
    """Move past the next newline, but give up beyond `end`."""
    while (part := stream.readline(BLOCK)) and not part.endswith(b"\n"):
        if end is not None and stream.tell() > end:
            return


def _rest_of_line(stream: Stream, text: bytes, allowance: int) -> bytes:
    """A line past the limit is cut, so it reads as one bad line and never fills memory."""
    if text[-1:] == b"\n":
        return b""
    rest = stream.readline(allowance)
    if not rest.endswith(b"\n") and len(text) + len(rest) >= MAX_LINE:
        skip_line(stream)
        rest += b"\n"
    return rest
