"""Learning from sample lines how a log is laid out, and making a pattern of that.

A line is a row of varying values with gaps of other text between them. A layout knows the order of the values, and for
each gap how long it is and how it ends. So the pattern can jump a gap instead of reading it:

    (.{635,780}sion":\\{"uid":)"([^"]++)"
    '--------- a gap --------''a value-'

Nothing here has to be right for the counts to be right, as `cuts` checks what the pattern finds.
"""

import graphlib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from netguard.audit.counts import varying
from netguard.audit.counts.varying import Field, Span

_SPELT_OUT = 40  # bytes, up to which comparing a gap is quicker than keeping it
_SLACK = 8  # bytes by which the next gap may be longer or shorter than all so far, once two have differed
_WIDEST = 700  # bytes of a gap that are searched. Less than a line, so that no search finds the next line's value
_ENDING = 16  # bytes that are kept of a gap's end
_TELLING = 9  # bytes of an ending; enough to tell one `"uid":` from another
_KEY_END = 6  # bytes of an ending that are compared where it has only one place
_MOST_VALUES = 48
_ONLY_A_KEY = re.compile(rb', ?"[a-z_]+": ?')

_Gaps = dict[Field | None, "_Gap"]  # by the value before, which is None at the start of the line


class Step(NamedTuple):
    """A gap and the value after it."""

    field: Field
    gap: int | bytes  # the number of its group, or the text that it always has
    is_optional: bool


class Pattern(NamedTuple):
    regex: re.Pattern[bytes]
    steps: list[Step]
    gaps: list[tuple[int, bool]]  # their groups, and whether a line may lack them
    values: dict[Field, int]  # the groups of those that were wanted
    layout_id: int  # equal if the same gaps mean the same line


class _Piece(NamedTuple):
    gap: bytes
    field: Field
    beyond: bytes  # some of the text after the gap
    tail: bytes = b""


class _Gap:
    def __init__(self, text: bytes, beyond: bytes) -> None:
        self.constant = text if len(text) <= _SPELT_OUT else None
        self._least = self._most = len(text)
        self.ending = text[-_ENDING:]
        self._beyond = beyond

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
        """It jumps as far as the gap may go, and searches backwards for the byte of the ending that is rarest there."""
        if self.constant is not None:
            return re.escape(self.constant)
        ending = self.ending
        if self._least == self._most:
            return b".{%d}+" % (self._least - len(ending[-_KEY_END:])) + re.escape(ending[-_KEY_END:])
        passed = ending + self._beyond[: (self._most - self._least) // 2]
        start = min(range(len(ending)), key=lambda at: (passed.count(ending[at], at), _effort(len(ending) - at)))
        sought = ending[start:]
        jump = b".{%d,%d}" % (max(self._least - len(sought), 0), self._most - len(sought))
        is_telling = len(sought) >= min(_TELLING, len(ending)) or sought.endswith(b"\n")
        return jump + re.escape(sought) + (b"" if is_telling else b"(?<=%b)" % re.escape(ending[-_TELLING:]))


def _effort(sought: int) -> int:
    """Of comparing an ending, so many bytes of which were sought."""
    return sought if sought >= _TELLING else _ENDING + sought


class Layout:
    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self._earlier: defaultdict[Field, set[Field]] = defaultdict(set)  # the values that stood just before each
        self._gaps: dict[Field, _Gaps] = {}  # by the value after
        self._tails: dict[Field, set[bytes]] = {}  # patterns for the fields that follow a value with no gap
        self._always: set[Field] = set()  # the values that every sample had

    def learn(self, line: bytes) -> bool:
        """Whether the line showed anything new. One in another order, or spaced otherwise, starts the layout afresh."""
        spans = varying.spans(line)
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
        for text, field, beyond, tail in pieces:
            gaps, tails = self._gaps.setdefault(field, {}), self._tails.setdefault(field, set())
            is_new |= before not in gaps or tail not in tails
            is_new |= gaps.setdefault(before, _Gap(text, beyond)).widen(text)
            tails.add(tail)
            before = field
        return is_new

    def _order(self) -> list[Field]:
        """Empty if the samples disagree. Tails count, or the gap before a seal might jump a call's id."""
        try:
            return [field for field in graphlib.TopologicalSorter(self._earlier).static_order() if field in self._gaps]
        except graphlib.CycleError:
            return []

    def pattern(self, wanted: Collection[Field]) -> Pattern:
        # The brace at the start of a line. To begin with it lets `re` hurry through a line that does not fit.
        parts, steps, groups = [rb"\{(?<![^\n]\{)"], list[Step](), itertools.count(1)
        values: dict[Field, int] = {}
        for field in self._order():
            gaps, is_optional = self._gaps[field], field not in self._always
            value = field.value if field in wanted else field.value.replace(b"(", b"(?:")
            tails = sorted(self._tails[field], reverse=True)  # so each comes before those that it starts with
            value += b"(?:%b)" % b"|".join(tails)
            gap: int | bytes | None = None if is_optional else _constant(gaps)
            if isinstance(gap, bytes):
                parts.append(re.escape(gap) + value)
            else:
                gap = next(groups)
                # Atomic, so that a line which does not fit is given up at once.
                parts.append(b"(?>(%b)%b%b)" % (_after_whichever(steps, gaps), value, b"|" if is_optional else b""))
            if field in wanted:
                values[field] = next(groups)
            steps.append(Step(field, gap, is_optional))
        kept = [(step.gap, step.is_optional) for step in steps if isinstance(step.gap, int)]
        return Pattern(re.compile(b"".join(parts), re.DOTALL), steps, kept, values, abs(hash(tuple(steps))))


def _pieces(line: bytes, spans: list[Span]) -> list[_Piece]:
    pieces: list[_Piece] = []
    after_last = 1
    for start, end, field in spans:
        gap, after_last = line[after_last:start], end
        if pieces and field in varying.UNMISTAKABLE and _ONLY_A_KEY.fullmatch(gap):
            pieces[-1] = pieces[-1]._replace(tail=pieces[-1].tail + re.escape(gap) + field.value)
        else:
            pieces.append(_Piece(gap, field, (line[start:] + line)[:_WIDEST]))
    return pieces


def _constant(gaps: _Gaps) -> bytes | None:
    texts = {gap.constant for gap in gaps.values()}
    return texts.pop() if len(texts) == 1 else None


def _after_whichever(steps: list[Step], gaps: _Gaps) -> bytes:
    """The gap that goes with the last value which the line had."""

    def after(field: Field | None) -> bytes:
        return gaps[field].pattern() if field in gaps else b"(?!)"

    pattern = after(None)
    for step in steps:
        if step.is_optional and isinstance(step.gap, int):
            pattern = b"(?(%d)%b|%b)" % (step.gap, after(step.field), pattern)
        else:
            pattern = after(step.field)
    return pattern
