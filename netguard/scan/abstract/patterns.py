"""Regular expressions from the scanned text, run only where their worst case is small."""

import re

from netguard.scan.abstract.objects import Value
from netguard.scan.budget import Budget
from netguard.scan.values import is_known

_MAX_LENGTH = 200
_MAX_WORK = 50_000_000  # a loose bound on backtracking
_WORK_PER_STEP = 20_000
_ATOM = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:P?<\w+>|[:=!]|<[=!])", re.S)
# A repeated group can take exponential time; the rest make `re` print a warning or turn on verbose mode.
_REFUSED = re.compile(r"\)[*+{]|\(\?")
_WARNED_OF = re.compile(r"\[\[|--|&&|~~|\|\|")


def compiled(budget: Budget, pattern: Value, subject: Value, flags: int = 0) -> re.Pattern[str] | None:
    """None if the result of matching must stay unknown."""
    if not isinstance(pattern, str) or not isinstance(subject, str) or len(pattern) > _MAX_LENGTH:
        return None
    shape = _ATOM.sub("a", pattern)
    if not is_known(pattern) or _REFUSED.search(shape) or _WARNED_OF.search(pattern):
        return None
    repeats = sum(map(shape.count, "*+{"))
    work = (len(subject) + 1) ** (repeats + 1) << sum(map(shape.count, "?|"))
    if work > _MAX_WORK:
        return None
    budget.step(1 + work // _WORK_PER_STEP)
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError):
        return None
