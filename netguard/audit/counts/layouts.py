"""Learning from sample lines how a log is laid out, and making a pattern of that.

A line is a row of varying values with gaps of other text between them. A layout knows the order of the values, and for
each gap how long it is and how it ends. So the pattern can jump a gap instead of reading it:

    (.{635}.{0,145}?sion":\\{"uid":)"([^"]++)"
    '------------ a gap -----------''a value-'

Nothing here has to be right for the counts to be right, as `cuts` checks what the pattern finds.
"""

import graphlib
import itertools
import re
from collections import defaultdict
from typing import NamedTuple

from netguard.audit.counts import varying
from netguard.audit.counts.varying import Field, Span

OPENING = 1  # the group of the brace at the start, which only a line that fits has

_SPELT_OUT = 40  # bytes, up to which comparing a gap is quicker than keeping it
_SLACK = 8  # bytes by which the next gap may be longer or shorter than all so far, once two have differed
_WIDEST = 700  # bytes of a gap that are searched. Less than a line, so that no search finds the next line's value
_ENDING = 16  # bytes that are kept of a gap's end
_TELLING = 9  # bytes of an ending; enough to tell one `"uid":` from another
_MOST_VALUES = 64
_NEVER = b"(?!)"
_ONLY_A_KEY = re.compile(rb', ?"[a-z_]+": ?')

_Gaps = dict[Field | None, "_Gap"]  # by the value before, which is None at the start of the line


class Step(NamedTuple):
    """A gap and the value after it."""

    field: Field
    gap: int | bytes  # the number of its group, or the text that it always has
    is_optional: bool


class Pattern(NamedTuple):
    regex: bytes  # for a whole line, in the syntax of PCRE2
    steps: list[Step]
    values: dict[Field, int]  # the groups of those that reports want


class _Piece(NamedTuple):
    gap: bytes
    field: Field
    tail: bytes = b""


class _Gap:
    def __init__(self, text: bytes) -> None:
        self.constant = text if len(text) <= _SPELT_OUT else None
        self._least = self._most = len(text)
        key = text[text.rfind(b",") :]
        self.ending = (key if len(key) >= _TELLING else text)[-_ENDING:]

    def widen(self, text: bytes) -> bool:
        """Whether it took a change to hold that text too."""
        before = (self.constant, self._least, self._most, self.ending)
        if text != self.constant:
            self.constant = None
        if not self._least <= len(text) <= self._most:
            self._least = min(self._least, len(text) - _SLACK)
            self._most = min(max(self._most, len(text) + _SLACK), self._least + _WIDEST)
        while not text.endswith(self.ending):
            self.ending = self.ending[1:]
        return before != (self.constant, self._least, self._most, self.ending)

    def pattern(self) -> bytes:
        """It jumps as far as the gap surely goes, and searches for the ending from there."""
        if self.constant is not None:
            return re.escape(self.constant)
        jump = max(self._least - len(self.ending), 0)
        search = self._most - len(self.ending) - jump
        return b".{%d}.{0,%d}?%b" % (jump, search, re.escape(self.ending))


class Layout:
    def __init__(self, *, with_machine: bool = False) -> None:
        self.with_machine = with_machine
        self._forget()

    def _forget(self) -> None:
        self._earlier: defaultdict[Field, set[Field]] = defaultdict(set)  # the values that stood just before each
        self._gaps: dict[Field, _Gaps] = {}  # by the value after
        self._tails: dict[Field, set[bytes]] = {}  # patterns for the fields that follow a value with no gap
        self._always: set[Field] = set()  # the values that every sample had

    def learn(self, line: bytes) -> bool:
        """Whether the line showed anything new. One in another order, or spaced otherwise, starts the layout afresh."""
        spans = varying.spans(line, self.with_machine)
        if not (spans and self._add(line, spans)):
            return False
        has_endings = all(gap.ending for gaps in self._gaps.values() for gap in gaps.values())
        if not (has_endings and len(self._gaps) <= _MOST_VALUES and self._order()):
            self._forget()
            self._add(line, spans)
        return True

    def _add(self, line: bytes, spans: list[Span]) -> bool:
        for earlier, later in itertools.pairwise(spans):
            self._earlier[later.field].add(earlier.field)
        pieces = _pieces(line, spans)
        present = {piece.field for piece in pieces}
        self._always = self._always & present if self._gaps else present
        is_new, before = False, None
        for text, field, tail in pieces:
            gaps, tails = self._gaps.setdefault(field, {}), self._tails.setdefault(field, set())
            is_new |= before not in gaps or tail not in tails
            is_new |= gaps.setdefault(before, _Gap(text)).widen(text)
            tails.add(tail)
            before = field
        return is_new

    def _order(self) -> list[Field]:
        """Empty if the samples disagree. Tails count, or the gap before a seal might jump a call's id."""
        try:
            return [field for field in graphlib.TopologicalSorter(self._earlier).static_order() if field in self._gaps]
        except graphlib.CycleError:
            return []

    def pattern(self) -> Pattern:
        parts, steps, groups = [rb"(\{)"], list[Step](), itertools.count(OPENING + 1)
        values: dict[Field, int] = {}
        for field in self._order():
            gaps, is_optional = self._gaps[field], field not in self._always
            tails = sorted(self._tails[field], reverse=True)  # so each comes before those that it starts with
            value = field.value + b"(?:%b)" % b"|".join(tails)
            gap: int | bytes | None = None if is_optional else _constant(gaps)
            if isinstance(gap, bytes):
                parts.append(re.escape(gap) + value)
            else:
                gap = next(groups)
                # Atomic, so that a line which does not fit is given up at once.
                parts.append(b"(?>(%b)%b%b)" % (_after_whichever(steps, gaps), value, b"|" if is_optional else b""))
            if field in varying.WANTED:
                values[field] = next(groups)
            steps.append(Step(field, gap, is_optional))
        return Pattern(b"".join(parts), steps, values)


def _pieces(line: bytes, spans: list[Span]) -> list[_Piece]:
    pieces: list[_Piece] = []
    after_last = 1
    for start, end, field in spans:
        gap, after_last = line[after_last:start], end
        if pieces and field in varying.UNMISTAKABLE and _ONLY_A_KEY.fullmatch(gap):
            pieces[-1] = pieces[-1]._replace(tail=pieces[-1].tail + re.escape(gap) + field.value)
        else:
            pieces.append(_Piece(gap, field))
    return pieces


def _constant(gaps: _Gaps) -> bytes | None:
    texts = {gap.constant for gap in gaps.values()}
    return texts.pop() if len(texts) == 1 else None


def _after_whichever(steps: list[Step], gaps: _Gaps) -> bytes:
    """The gap that goes with the last value which the line had."""
    pattern = gaps[None].pattern() if None in gaps else _NEVER
    for step in steps:
        after = gaps[step.field].pattern() if step.field in gaps else _NEVER
        if not (step.is_optional and isinstance(step.gap, int)):
            pattern = after
        elif after != pattern:
            pattern = b"(?(%d)%b|%b)" % (step.gap, after, pattern)
    return pattern
