"""Waiting for sockets, with the system call that costs least for their number."""

import math
import select
import selectors
from collections.abc import Callable
from typing import Any

from msgspec import Struct

READ, WRITE = 1, 4  # the values of poll and epoll

# poll is told of a socket with no system call, but looks at every socket in each wait. epoll is the other way round.
# The two ranges overlap, so that a steady load does not change back and forth.
_MOST_FOR_POLL, _FEWEST_FOR_EPOLL = 48, 24


class Poller(Struct, frozen=True):
    register: Callable[[int, int], Any]
    modify: Callable[[int, int], Any]
    unregister: Callable[[int], Any]
    wait: Callable[[float], list[tuple[int, int]]]
    close: Callable[[], None]
    second: int = 1  # in the unit that `wait` takes
    fewest: int = 0  # sockets for which it is the right choice
    most: float = math.inf


def poller_for(sockets: int) -> Poller:
    if not hasattr(select, "epoll"):  # the poll of macOS fails on some kinds of file
        return _portable()
    if sockets <= _MOST_FOR_POLL:
        poll = select.poll()
        return Poller(poll.register, poll.modify, poll.unregister, poll.poll, lambda: None, 1000, most=_MOST_FOR_POLL)
    epoll = select.epoll()
    return Poller(epoll.register, epoll.modify, epoll.unregister, epoll.poll, epoll.close, fewest=_FEWEST_FOR_EPOLL)


def _portable() -> Poller:
    selector = selectors.DefaultSelector()

    def register(fd: int, events: int) -> None:
        selector.register(fd, events & READ | (selectors.EVENT_WRITE if events & WRITE else 0))

    def modify(fd: int, events: int) -> None:
        selector.unregister(fd)
        register(fd, events)

    def wait(seconds: float) -> list[tuple[int, int]]:
        found = selector.select(seconds)
        return [(key.fd, events & READ | (WRITE if events & selectors.EVENT_WRITE else 0)) for key, events in found]

    return Poller(register, modify, selector.unregister, wait, selector.close)
