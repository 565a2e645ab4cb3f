"""Keeping a syntax tree in proportion to its text: `[1,1,1,...]` takes 500 bytes of memory for each character."""

import re

from netguard.scan.budget import BudgetSpent
from netguard.scan.values import OPAQUE

_MAX_MARKS = 250_000
_MARKS = b"\n!%&(*+,-.:;<=>?@[^{|~"  # there are about as many nodes in a tree as there are of these in its text
_NUMBERS = re.compile(r"(?:-?[0-9][\w.]{0,30}+,[ \n]{0,40}+){1,4096}")
_MOST_NUMBERS = 256


def fitted(source: str, spread: str) -> str:
    """The source, if need be with each long run of numbers as one unknown spread. Raises if it is still too large."""
    if len(source) <= _MAX_MARKS or _marks(source) <= _MAX_MARKS:
        return source

    def folded(found: re.Match[str]) -> str:
        if found[0].count(",") <= _MOST_NUMBERS:
            return found[0]
        lines = "\n" * found[0].count("\n")
        return f"{spread}{OPAQUE},{lines}".ljust(len(found[0]))

    source = _NUMBERS.sub(folded, source)
    if _marks(source) > _MAX_MARKS:
        raise BudgetSpent(f"a program with more than {_MAX_MARKS:,} operators and lines")
    return source


def _marks(source: str) -> int:
    encoded = source.encode(errors="replace")
    return len(encoded) - len(encoded.translate(None, _MARKS))
