"""Which closed segments `retainDays` lets a writer delete. In any doubt they are kept."""

import contextlib
import re
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from netguard.audit import segments
from netguard.audit.ocsf import Sender
from netguard.audit.segments import Segment
from netguard.audit.spool import Spool
from netguard.errors import AuditUnavailable

DAY = 86_400

_READ_AT_ONCE = 1 << 27  # bytes; a call waits for this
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

    policy: _Policy = _Policy()
    unmapped: _Unmapped = _Unmapped()


_decode_author = msgspec.json.Decoder(_Author).decode


def expiry(spool: Spool, sender: Sender, days: int) -> Expiry:
    """Only a run of the oldest segments can go, as the chain explains a missing start and nothing else."""
    expired: list[tuple[int, Path]] = []
    now, read = None, 0
    with contextlib.suppress(OSError, AuditUnavailable):
        closed = [(number, Segment(path, path.stat())) for number, path in segments.numbered(spool.path)]
        for number, segment in closed:
            written = segment.status.st_mtime
            if time.time() - written <= days * DAY:
                break
            now = now or _believed_time(spool, [segment for _, segment in closed])
            if now - written <= days * DAY:
                break
            if read >= _READ_AT_ONCE:
                return Expiry(expired, is_complete=False)
            if other := _wanted_by(segment, sender, now - written):
                return Expiry(expired, kept=(number, other))
            read += segment.status.st_size
            expired.append((number, segment.path))
    return Expiry(expired)


def _believed_time(spool: Spool, closed: list[Segment]) -> float:
    """The clock's time, unless it leapt within the last day. Then it is the time before the leap.

    One write with the clock a year ahead would else delete everything. A weekend looks the same, and only delays.
    """
    now = time.time()
    text = b"\n".join([*(segments.first_line(segment) or b"" for segment in closed), spool.recent()])
    times = [int(found) / 1000 for found in _TIME.findall(text)]
    before = max((moment for moment in times if moment < now - DAY), default=now)
    after = min((moment for moment in times if moment > before), default=now)
    return before if after - before > DAY else now


def _wanted_by(segment: Segment, sender: Sender, age: float) -> str | None:
    """Another policy that wrote records here, and has not said that they may go by now."""
    authors = set()
    for line in segments.lines(segment):
        with contextlib.suppress(ValueError, msgspec.DecodeError, RecursionError):  # a torn line is nobody's
            authors.add(_decode_author(line))
    for author in authors:
        if (own := author.unmapped.netguard) is None:
            continue
        # Records of 0.1.0 have only the name of the policy's file.
        is_ours = own.policy_file == sender.policy_file if own.policy_file else author.policy.name == sender.policy.name
        if not is_ours and (own.retain_days is None or age <= own.retain_days * DAY):
            return own.policy_file or author.policy.name
    return None
