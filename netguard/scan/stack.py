"""Room on Python's own stack for a deep interpreter.

CPython keeps frames in blocks of 16 kB. It asks the system for a block whenever a call crosses the end of one, and gives
it back on return. A tree is evaluated some hundred frames deep, so that happens all the time, and takes a fifth of a scan.
A frame that is too large for a block gets one of the next power of two, and the frames below it use what is left of that.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SLOTS = 2**15  # of 8 bytes each


def with_room(evaluate: Callable[[], T]) -> T:
    return evaluate()


with_room.__code__ = with_room.__code__.replace(co_stacksize=_SLOTS)
