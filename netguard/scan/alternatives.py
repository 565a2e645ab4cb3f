"""Values that depend on which branch ran, and the words that every front end uses for them.

After `if c: x = "a" else: x = "b"`, `x` holds `OneOf(["a", "b"])`. Languages differ in when two values are the same
and in what covers them, so each value model defines these for itself, under the same names:

    join     the value that may be any of these: `join("a", "b")` is that `OneOf`
    widen    one value that covers them, so that a loop settles: "h/1" and "h/2" become "h/" and an unknown rest
    lift     apply an operation to each combination of options
    derived  the result of a computation that is not followed
"""

from collections.abc import Sequence
from typing import Any

from netguard.scan.values import HOLES

ABSENT: Any = object()  # what a variable, key or argument that does not exist holds


class OneOf:
    """One of several values, none of which is a OneOf itself."""

    __slots__ = ("options",)

    def __init__(self, options: Sequence[Any]) -> None:
        self.options = options


def options(value: Any) -> Sequence[Any]:
    return value.options if type(value) is OneOf else (value,)


def is_hole(value: object) -> bool:
    """Text that is one unknown part and nothing else. It stands for a value of any type."""
    return isinstance(value, str) and len(value) == 1 and value in HOLES
