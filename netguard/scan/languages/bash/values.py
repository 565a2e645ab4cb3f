"""The values of bash's names: text, arrays and functions, and `Linked` for one that depends on a branch.

The other front ends use `OneOf` for that. Shell scripts pass a host and its port in separate variables, with no object
to hold them together, so here each set of options also says which others it varies with.
"""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from netguard.scan.alternatives import ABSENT
from netguard.scan.languages.bash.syntax import Function
from netguard.scan.values import OPAQUE, UNKNOWN, derived

MAX_OPTIONS = 64  # values of one name, and runs of one command; past that a value is unknown
_SETTLES_A_HOST = re.compile(r"https?://[\w.-]+/")

Array: TypeAlias = dict[str, str]  # never changed in place
Plain: TypeAlias = str | Array | Function | None  # None: unset


class Linked(NamedTuple):
    origin: object  # the same for names that vary together
    options: Sequence[Plain]


Value: TypeAlias = Plain | Linked


def options(value: Value) -> Sequence[Plain]:
    if value is ABSENT:
        return ()
    return value.options if isinstance(value, Linked) else (value,)


def distinct(values: Iterable[Plain]) -> list[Plain]:
    return list({value if isinstance(value, str) else _identity(value): value for value in values}.values())


def _identity(value: Plain) -> object:
    return (*value, *value.values()) if isinstance(value, dict) else id(value)


def join(values: Iterable[Plain]) -> Value:
    kept = distinct(values)
    if len(kept) == 1:
        return kept[0]
    return Linked(object(), kept) if len(kept) <= MAX_OPTIONS else widen(kept)


def widen(values: Sequence[Plain]) -> Plain:
    """One partly known value that covers all of these: `h/1` and `h/2` give `h/` and an unknown rest."""
    arrays = [list(value.values()) for value in values if isinstance(value, dict)]
    if arrays:
        shared = os.path.commonprefix(arrays)
        rest = [item for array in arrays for item in array[len(shared) :]]
        if rest and _SETTLES_A_HOST.match(start := os.path.commonprefix(rest)):  # a list of URLs to try in turn
            return array_of([*shared, *[start + derived(*rest)] * (max(map(len, arrays)) - len(shared))])
        return array_of([*shared, derived(*map("".join, arrays))])
    texts = [value or "" for value in values if not isinstance(value, Function | dict)]
    if len(texts) < len(values):
        return UNKNOWN
    if all(text.strip(f"{OPAQUE}-0123456789") == "" for text in texts):
        return OPAQUE
    return os.path.commonprefix(texts).rstrip(UNKNOWN) + derived(*texts)


def array_of(texts: Iterable[str]) -> Array:
    return dict(zip(map(str, itertools.count()), texts, strict=False))
