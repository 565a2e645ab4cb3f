"""Walk the hash chain, and name the first record that is not as it was written."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson

from netguard.audit import chain, prefixes, segments
from netguard.audit.chain import Link
from netguard.audit.keys import Key
from netguard.audit.prefixes import Prefix
from netguard.audit.problems import Broken, Place, Problem, span
from netguard.audit.segments import Segment
from netguard.audit.signatures import Coverage
from netguard.audit.stretches import STREAM, Stretch
from netguard.errors import NetguardError

_RECORD_START = b'{"time":'


class Head(NamedTuple):
    """A record that is known to have been written."""

    uid: bytes
    sequence: int
    fingerprint: bytes
    may_be_torn: bool = False


class Verified(NamedTuple):
    """The result for one chain."""

    records: int
    head: Link | None
    torn: list[Place]
    unsealed: int  # lines from before the chain began
    problem: Problem | None
    other_key: int = 0  # records whose seals no given key could check, where that is no failure
    signed: int | None = None  # records that a checkpoint vouches for, if signatures were checked


class Evidence(NamedTuple):
    """What the files are held against."""

    keys: Sequence[Key]
    heads: Sequence[Head] = ()
    stretches: Sequence[Stretch] | None = None  # from checkpoints whose signatures hold
    partial: bool = False  # accept a chain whose first records are not among the files
    needs_keys: bool = True  # a record under another key is a failure
    is_whole_folder: bool = False  # no spool that the checkpoints name was left out on purpose


def parse_head(text: str) -> Head:
    found = re.fullmatch(r"([0-9a-f]{16}):([0-9]{1,18}):([0-9a-f]{32})", text.strip().lower())
    if not found:
        raise NetguardError(f"`{text}` is not a head; give the CHAIN:NUMBER:SEAL that `netguard verify` printed")
    return Head(found[1].encode(), int(found[2]), found[3].encode())


def verify(
    files: Sequence[Segment], evidence: Evidence, advance: Callable[[int], None] = lambda _: None, workers: int = 1
) -> list[Verified]:
    """One result for each chain in the files, or that the evidence says should be there."""
    chains: dict[bytes, list[tuple[Link, Segment]]] = {head.uid: [] for head in evidence.heads}
    unsealed = []
    for file in files:
        if first := _first_link(file):
            chains.setdefault(first.uid, []).append((first, file))
        else:
            unsealed.append(file)
    names = {file.path.name for members in chains.values() for _, file in members}
    for stretch in evidence.stretches or ():
        if _is_expected(stretch, names, evidence):
            chains.setdefault(stretch.chain.encode(), [])
    known: dict[Segment, Prefix | None] = {}
    if evidence.stretches is None:  # a signature needs every line
        known = prefixes.find(files, evidence.keys, {head.sequence for head in evidence.heads}, workers, advance)
    results = [_Walk(uid, evidence, known).through(members, advance) for uid, members in chains.items()]
    return results + [result for file in unsealed if (result := _without_seals(file))]


def _is_expected(stretch: Stretch, sealed_files: set[str], evidence: Evidence) -> bool:
    """Spools in one folder share their checkpoints. Where one is checked, those of another are no sign of a loss."""
    if evidence.partial or stretch.log == STREAM:
        return False
    if stretch.holds_events or evidence.is_whole_folder or not sealed_files:
        return True
    return any(name.startswith(stretch.log) for name in sealed_files)


def _lines(file: Segment, after: Prefix | None = None) -> Iterator[tuple[Place, bytes]]:
    with contextlib.closing(segments.lines(file._replace(start=after.size) if after else file)) as lines:
        for number, line in enumerate(lines, after.lines + 1 if after else 1):
            if text := segments.bare(line):
                yield Place(file.path, number), text


def _first_link(file: Segment) -> Link | None:
    return next(filter(None, (chain.last_link(line) for _, line in _lines(file))), None)


def _without_seals(file: Segment) -> Verified | None:
    torn = []
    for place, line in _lines(file):
        if not _looks_torn(line):
            problem = Problem("unsealed", "the file has no hash chain, so nothing in it can be verified", place)
            return Verified(0, None, [], 0, problem)
        torn.append(place)
    return Verified(0, None, torn, 0, None) if torn else None


def _looks_torn(line: bytes) -> bool:
    """The start of a record and no more; after a power cut, perhaps with zeros for the rest."""
    line = line.strip(b"\0")
    if not line.startswith(_RECORD_START[: len(line)]) or chain.last_link(line):
        return False
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return True
    return False


class _Walk:
    def __init__(self, uid: bytes, evidence: Evidence, known: Mapping[Segment, Prefix | None]) -> None:
        self._prefixes = known
        self._keys, self._partial, self._needs_keys = evidence.keys, evidence.partial, evidence.needs_keys
        self._heads = [head for head in evidence.heads if head.uid == uid]
        self._coverage = None if evidence.stretches is None else Coverage(uid.decode(), evidence.stretches)
        self._files: list[Segment] = []
        self._first: tuple[Link, Place] | None = None
        self._last: Link | None = None
        self._torn: list[Place] = []
        self._strays: list[tuple[Place, bool]] = []  # the first few lines since the last seal, and whether torn
        self._stray_count = self._unsealed = self._other_key = 0

    def through(self, members: list[tuple[Link, Segment]], advance: Callable[[int], None]) -> Verified:
        members.sort(key=lambda member: member[0].sequence)
        self._files = [file for _, file in members]
        problem = None
        try:
            self._read_all(members, advance)
            self._check_end()
        except Broken as broken:
            problem = broken.problem
        records = self._last.sequence - self._first[0].sequence + 1 if self._first and self._last else 0
        signed = self._coverage.signed if self._coverage else None
        return Verified(records, self._last, self._torn, self._unsealed, problem, self._other_key, signed)

    def _read_all(self, members: list[tuple[Link, Segment]], advance: Callable[[int], None]) -> None:
        opening = before = None
        for first, file in members:
            furthest = self._last
            if first == opening:  # a copy of the file before, perhaps a shorter one: it must hold up as well
                self._last, self._strays, self._stray_count = before, [], 0
            opening, before = first, self._last
            if prefix := self._prefixes.get(file):
                self._step(*next(_lines(file)))
                self._last = prefix.last
            for place, line in _lines(file, after=prefix):
                self._step(place, line)
            self._last = max(filter(None, (furthest, self._last)), key=lambda link: link.sequence, default=None)
            if file not in self._prefixes:
                advance(file.status.st_size)

    def _step(self, place: Place, line: bytes) -> None:
        if (link := chain.last_link(line)) is None:
            self._stray_count += 1
            if not self._strays or self._strays[-1][1]:
                self._strays.append((place, _looks_torn(line)))
            return
        expected = self._last.sequence + 1 if self._last else link.sequence
        if not any(chain.is_intact(line, link, key) for key in self._keys):
            if self._needs_keys or not chain.is_under_other_key(line, link, self._keys):
                raise Broken(self._bad_seal(place, line, expected))
            self._other_key += 1
        if self._last is None:
            self._begin(link, place)
        elif (link.uid, link.sequence, link.prev) != (self._last.uid, expected, self._last.fingerprint):
            raise Broken(self._out_of_line(place, link, self._last))
        self._accept_strays()
        if any(head.sequence == link.sequence and head.fingerprint != link.fingerprint for head in self._heads):
            said = f"record {link.sequence} is not the one that the earlier head names: the log was rewritten"
            raise Broken(Problem("edited", said, place, link.sequence))
        if self._coverage:
            self._coverage.add(line, link, place)
        self._last = link

    def _begin(self, link: Link, place: Place) -> None:
        self._first = (link, place)
        if link.sequence == 1 and int(link.prev, 16):  # the writer found these lines there
            self._unsealed, self._strays, self._stray_count = self._stray_count, [], 0
        elif link.sequence > 1 and self._strays and not self._strays[-1][1]:
            number = link.sequence - 1
            raise Broken(Problem("edited", f"record {number} was edited: its seal is gone", self._strays[0][0], number))
        elif link.sequence > 1 and (moved := self._find(link.sequence - 1)):
            said = f"record {link.sequence} is out of order: it stands before record {link.sequence - 1} ({moved})"
            raise Broken(Problem("reordered", said, place, link.sequence))

    def _accept_strays(self) -> None:
        """The chain runs on past them, so none was ever a record."""
        for place, torn in self._strays:
            if not torn:
                raise Broken(Problem("inserted", "this line was inserted, or edited so that its seal is gone", place))
            self._torn += [] if place in self._torn[-1:] else [place]
        self._strays, self._stray_count = [], 0

    def _bad_seal(self, place: Place, line: bytes, number: int) -> Problem:
        if (key_id := chain.key_id(line)) and key_id not in [key.id for key in self._keys]:
            said = f"record {number} names another key ({key_id}): pass that key with --key, or else it was forged"
            said += ". If that key is lost, --public-key can still check the log"
            return Problem("other-key", said, place, number)
        return Problem("edited", f"record {number} was edited: it does not match its seal", place, number)

    def _out_of_line(self, place: Place, link: Link, last: Link) -> Problem:
        number = last.sequence + 1
        if link.uid != last.uid or link.sequence == number:
            return Problem("inserted", f"record {number} was replaced by one from another chain", place, number)
        if link.sequence < number:
            said = f"record {link.sequence} is out of order, or repeated: it follows record {last.sequence}"
            return Problem("reordered", said, place, link.sequence)
        if self._strays:
            return Problem("edited", f"record {number} was edited: its seal is gone", self._strays[0][0], number)
        if moved := self._find(number):
            return Problem("reordered", f"record {number} belongs here, but was moved to {moved}", place, number)
        return Problem("removed", f"{span(number, link.sequence - 1)} removed before this line", place, number)

    def _find(self, sequence: int) -> Place | None:
        mark = b'","sequence":%d,"oldest":' % sequence
        return next((place for file in self._files for place, line in _lines(file) if mark in line), None)

    def _check_end(self) -> None:
        ends_torn = bool(self._strays)
        self._accept_strays()
        oldest = self._coverage.oldest if self._coverage else self._last.oldest if self._last else 1
        if self._first and not self._partial and self._first[0].sequence > oldest:
            gone = span(oldest, self._first[0].sequence - 1)
            said = f"{gone} removed before this line; if you keep older segments elsewhere, pass --partial"
            raise Broken(Problem("removed", said, self._first[1], oldest))
        reached = self._last.sequence if self._last else 0
        for head in self._heads:
            if head.sequence > reached + (head.may_be_torn and ends_torn):
                said = f"the end was cut: {span(reached + 1, head.sequence)} written, but not in the log"
                raise Broken(Problem("cut", said, None, reached + 1))
        if self._coverage:
            self._coverage.finish(reached)
