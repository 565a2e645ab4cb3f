"""Whether a test succeeds, where its words are known."""

import operator
from collections.abc import Callable, Sequence

from netguard.scan.languages.bash import arithmetic, patterns
from netguard.scan.languages.bash.machine import Status
from netguard.scan.values import is_known

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


def test(words: Sequence[str]) -> Status:
    """The simple forms of `[ ... ]`, such as `-n x`, `a = b` and `1 -lt 2`."""
    if not all(map(is_known, words)):
        return None
    if len(words) > 2 and words[0] == "!":
        return None if (inner := test(words[1:])) is None else not inner
    if len(words) == 2 and words[0] in ("-n", "-z"):
        return bool(words[1]) == (words[0] == "-n")
    if len(words) == 3 and words[1] in ("=", "==", "!=") and patterns.escape(words[2]) == words[2]:
        return (words[0] == words[2]) != (words[1] == "!=")
    if len(words) == 3 and words[1] in _COMPARISONS:
        left, right = (arithmetic.number(f"10#{word}") for word in words[::2])
        return None if left is None or right is None else _COMPARISONS[words[1]](left, right)
    return None
