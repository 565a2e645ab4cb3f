"""Two habits of CPython that are costly for a deep interpreter.

Frames lie in blocks of 16 kB. A block is asked of the system whenever a call crosses the end of one, and is given
back on return, which at a depth of some hundred frames happens all the time. A frame that is too large for a block
gets one of the next power of two, and the frames below it use what is left of that.

The values of a Python or JavaScript program refer to one another, and most live until it ends. Collecting garbage
before then frees little, and moves them to the oldest generation, where only a full collection finds them.
"""

import gc
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SLOTS = 2**15  # of 8 bytes each


def run_deep(evaluate: Callable[[], T]) -> T:
    """With room on the stack."""
    return evaluate()


run_deep.__code__ = run_deep.__code__.replace(co_stacksize=_SLOTS)


def collect_after(evaluate: Callable[[], T]) -> T:
    if not gc.isenabled():  # then whoever paused it, perhaps in another thread, also ends the pause
        return evaluate()
    try:
        gc.disable()
        return evaluate()
    finally:
        gc.enable()
