"""Regular expressions from the scanned text. A match cannot be interrupted, so only a cheap one is tried."""

import math
import re

from netguard.scan.budget import Budget
from netguard.scan.values import is_known

# `[:alpha:]` and its kin, as the members of a set.
POSIX_CLASSES = {
    "alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r"\s",
    "blank": r" \t", "xdigit": "0-9a-fA-F", "punct": r"!-/:-@\[-`{-~", "cntrl": r"\x00-\x1f", "print": " -~",
}  # fmt: skip

_MAX_LENGTH = 500
_MAX_WORK = 25_000_000
_WORK_PER_STEP = 10_000
_ATOM = re.compile(r"\\[^1-9]|\[\^?\]?(?>(?:\\.|[^\]\\])*)\]", re.S)
_GROUP = re.compile(r"\(\?(?:P<\w+>|[:=!]|<[=!]|[ims]+[:)])")
_REFUSED = re.compile(r"\)[*+{]|\(\?")  # a repeated group can take exponential time, and `(?x)` could hide one
_WARNED_OF = re.compile(r"\[(?:\[|.*(?:--|&&|~~|\|\|))", re.S)  # `re` prints a warning for these sets
_NAMED_GROUP = re.compile(r"\(\?<(?=\w)")


def compiled(budget: Budget, pattern: object, subject: object, flags: int = 0) -> re.Pattern[str] | None:
    """A pattern of Python, JavaScript or .NET. None if the result of matching it must stay unknown."""
    if not isinstance(pattern, str) or not isinstance(subject, str) or len(pattern) > _MAX_LENGTH:
        return None
    pattern = _NAMED_GROUP.sub("(?P<", pattern)
    shape = _GROUP.sub("(", _ATOM.sub("a", pattern))
    if not is_known(pattern) or _REFUSED.search(shape) or any(map(_WARNED_OF.match, _ATOM.findall(pattern))):
        return None
    if (work := _worst_case(shape, len(subject))) > _MAX_WORK:
        return None
    budget.step(1 + work // _WORK_PER_STEP)
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError):
        return None


def _worst_case(shape: str, length: int) -> int:
    repeats = sum(map(shape.count, "*+{\\"))  # a back-reference costs as much as a repeat
    bars = shape.count("|")
    branches: int = min(2**bars, (1 + bars) ** (shape.count("(") or 1))
    optional: int = 2 ** shape.count("?")
    return math.comb(length + repeats, repeats + 1) * branches * optional
