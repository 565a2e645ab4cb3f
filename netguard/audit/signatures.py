"""Holding a log against its signed checkpoints, which needs no secret."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from netguard.audit import segments
from netguard.audit.chain import Link
from netguard.audit.problems import Broken, Place, Problem, span
from netguard.audit.segments import Segment
from netguard.audit.stretches import Stretch


class _Own(msgspec.Struct):
    covers: list[Stretch]


class _Unmapped(msgspec.Struct):
    netguard: _Own


class _Checkpoint(msgspec.Struct):
    unmapped: _Unmapped


def signed_stretches(event_files: Iterable[Segment], public_keys: Sequence[Path]) -> list[Stretch]:
    """What the checkpoints in these files vouch for. Raises Broken at one that none of the keys signed."""
    from netguard.audit import signing

    keys = [signing.read_public_key(file) for file in public_keys]
    stretches: dict[Stretch, None] = {}
    for file in event_files:
        for number, line in enumerate(map(segments.bare, segments.lines(file)), 1):
            if b'"event":"checkpoint"' not in line or not line.endswith(b"}}}}"):  # a torn one vouches for nothing
                continue
            if not signing.is_signed(line, keys):
                said = "this checkpoint was edited, or signed with another key; --public-key may be repeated"
                raise Broken(Problem("other-key", said, Place(file.path, number)))
            checkpoint = msgspec.json.decode(signing.signed_part(line), type=_Checkpoint)
            stretches |= dict.fromkeys(checkpoint.unmapped.netguard.covers)
    return list(stretches)


class Coverage:
    """Follows one chain's records in order, and checks each signed stretch as it ends."""

    def __init__(self, chain: str, stretches: Iterable[Stretch]) -> None:
        self.signed = 0
        self.oldest = 1  # the first record that retention had not deleted, by the word of a signed record
        self._starts: dict[int, list[Stretch]] = {}
        for stretch in stretches:
            if stretch.chain == chain:
                self._starts.setdefault(stretch.first, []).append(stretch)
        self._open: dict[Stretch, tuple[hashlib._Hash, Place]] = {}
        self._signed_up_to = 0
        self._last_promised = max((each.last for group in self._starts.values() for each in group), default=0)

    def add(self, line: bytes, link: Link, place: Place) -> None:
        for stretch in self._starts.get(link.sequence, ()):
            self._open[stretch] = hashlib.sha256(), place
        if not self._open and 0 < self._signed_up_to < link.sequence < self._last_promised:
            said = f"no checkpoint signs record {link.sequence}, though later ones are signed"
            raise Broken(Problem("unsigned", said, place, link.sequence))
        for stretch, (digest, start) in list(self._open.items()):
            digest.update(line + b"\n")
            if link.sequence == stretch.last:
                del self._open[stretch]
                self._close(stretch, digest.hexdigest(), start)
                self.oldest = max(self.oldest, link.oldest)

    def _close(self, stretch: Stretch, digest: str, start: Place) -> None:
        if stretch.altered:
            said = f"record {stretch.altered} no longer matched its seal when it was signed"
            raise Broken(Problem("edited", said, start, stretch.altered))
        if digest != stretch.sha256:
            which = f"one of records {stretch.first} to {stretch.last}"
            which = f"record {stretch.first}" if stretch.first == stretch.last else which
            raise Broken(Problem("edited", f"{which} is not as it was signed", start, stretch.first))
        self.signed += max(stretch.last - max(self._signed_up_to, stretch.first - 1), 0)
        self._signed_up_to = max(self._signed_up_to, stretch.last)

    def finish(self, reached: int) -> None:
        if reached < self._last_promised:
            said = f"the end was cut: {span(reached + 1, self._last_promised)} signed, but not in the log"
            raise Broken(Problem("cut", said, None, reached + 1))
        if not self.signed:
            said = "no checkpoint signs these records; keep events.ocsf.jsonl beside the spool"
            raise Broken(Problem("unsigned", said))
