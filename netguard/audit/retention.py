"""Which closed segments `retainDays` lets a writer delete. In any doubt they are kept."""

import contextlib
import functools
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from netguard import paths
from netguard.audit import segments
from netguard.audit.counts.shapes import BAD_JSON, ChangeLine
from netguard.audit.event import ChangeKind
from netguard.audit.ocsf import Sender
from netguard.audit.segments import Segment
from netguard.audit.spool import Spool
from netguard.errors import AuditUnavailable

T = TypeVar("T")

DAY = 86_400

_READ_AT_ONCE = 1 << 27  # bytes; a call waits for this
_SAMPLE_EVERY = 1 << 20  # bytes, where the times of records are looked at
_LOADINGS = (ChangeKind.POLICY_LOADED, ChangeKind.POLICY_CHANGED, ChangeKind.MODE_SWITCH)
_TIME = re.compile(rb'^\{"time":([0-9]{1,15})', re.M)


class Expiry(NamedTuple):
    segments: list[tuple[int, Path]]  # the oldest ones, each with the number of its last record
    is_complete: bool = True  # false if more may follow
    kept: tuple[int, str] | None = None  # a segment past its time, and the other policy that still wants it


class _Own(msgspec.Struct, frozen=True):
    policy_file: str | None = None
    retain_days: int | None = None


class _Unmapped(msgspec.Struct, frozen=True):
    netguard: _Own | None = None


class _Policy(msgspec.Struct, frozen=True):
    name: str = ""


class _Author(msgspec.Struct, frozen=True):
    """The part of a record that says whose it is."""

    time: int = 0
    policy: _Policy = _Policy()
    unmapped: _Unmapped = _Unmapped()


class _Wish(NamedTuple):
    days: int | None
    time: int  # at which the policy was loaded


def expiry(spool: Spool, sender: Sender, days: int) -> Expiry:
    """Only a run of the oldest segments can go, as the chain explains a missing start and nothing else."""
    expired: list[tuple[int, Path]] = []
    read = 0
    with contextlib.suppress(OSError, AuditUnavailable):
        closed = [(number, Segment(path, path.stat())) for number, path in segments.numbered(spool.path)]
        now = functools.cache(lambda: _believed_time(spool, [segment for _, segment in closed]))
        wishes = functools.cache(lambda: _latest_wishes(spool.path))
        for number, segment in closed:
            written = segment.status.st_mtime
            if time.time() - written <= days * DAY or not _may_delete(segment) or now() - written <= days * DAY:
                break
            if read >= _READ_AT_ONCE:
                return Expiry(expired, is_complete=False)
            if other := _wanted_by(segment, sender, now() - written, wishes):
                return Expiry(expired, kept=(number, other))
            read += segment.status.st_size
            expired.append((number, segment.path))
    return Expiry(expired)


def _may_delete(segment: Segment) -> bool:
    """If not, the log would say every minute that it is gone, and a later one that did go would leave a gap."""
    folder = segment.path.parent
    status = folder.stat()
    if status.st_mode & stat.S_ISVTX and _account() not in (0, status.st_uid, segment.status.st_uid):
        return False
    return os.access(folder, os.W_OK)


def _account() -> int:
    return 0 if sys.platform == "win32" else os.geteuid()


def _believed_time(spool: Spool, closed: list[Segment]) -> float:
    """The clock's time, unless it leapt within the last day. Then it is the time before the leap.

    One write with the clock a year ahead would else delete everything. A weekend looks the same, and only delays.
    """
    now = time.time()
    live_a_day_ago = next((segment.path for segment in closed if segment.status.st_mtime > now - DAY), spool.path)
    firsts = (segments.first_line(segment) or b"" for segment in closed)
    text = b"\n".join([*firsts, *_samples(live_a_day_ago), spool.recent()])
    times = [int(found) / 1000 for found in _TIME.findall(text)]
    before = max((moment for moment in times if moment < now - DAY), default=now)
    after = min((moment for moment in times if moment > before), default=now)
    return before if after - before > DAY else now


def _samples(path: Path) -> Iterator[bytes]:
    """Lines from all through a file, so that its unread middle does not look like a leap."""
    with contextlib.suppress(FileNotFoundError), Segment(path, status := path.stat()).open_raw() as file:
        for offset in range(0, status.st_size, _SAMPLE_EVERY):
            file.seek(offset)
            segments.skip_line(file)
            yield file.readline(segments.MAX_LINE)


def _latest_wishes(spool: Path) -> dict[str, _Wish]:
    """Each policy file's `retainDays`, as it was when any account last loaded a new text of it."""
    files = segments.find(segments.events_beside(spool))
    changes = (line for file in files for line in _decoded(file, ChangeLine))
    loadings = sorted(
        (line for line in changes if line.unmapped.netguard.event in _LOADINGS), key=lambda line: line.time
    )
    return {line.unmapped.netguard.file: _Wish(line.unmapped.netguard.retain_days, line.time) for line in loadings}


def _wanted_by(segment: Segment, sender: Sender, age: float, wishes: Callable[[], dict[str, _Wish]]) -> str | None:
    """Another policy that wrote records here, and has not said that they may go by now."""
    last_written = {(line.policy, line.unmapped.netguard): line.time for line in _decoded(segment, _Author)}
    for (policy, own), written in last_written.items():
        if own is None:
            continue
        name = own.policy_file or policy.name
        if _names(name, sender.policy_file or "") or name == sender.policy.name:
            continue
        latest = [wish for file, wish in wishes().items() if _names(name, file)]
        asked = [wish.days for wish in latest]
        # An account notes only a text that is new to it, so an edit that was taken back may be the last one noted.
        if not latest or (own.policy_file and written > latest[-1].time):
            asked.append(own.retain_days)
        if any(days is None or age <= days * DAY for days in asked):
            return name
    return None


def _names(name: str, file: str) -> bool:
    """Records of 0.1.0 have the name of the policy's file without its folder, or `default` if there was no file."""
    if name == "default":
        return file == str(paths.default_policy_path(os.environ))
    return name in (file, os.path.basename(file))


def _decoded(segment: Segment, kind: type[T]) -> Iterator[T]:
    decode = msgspec.json.Decoder(kind).decode
    for line in segments.lines(segment):
        try:
            yield decode(line)
        except BAD_JSON:  # a torn line is nobody's
            continue
