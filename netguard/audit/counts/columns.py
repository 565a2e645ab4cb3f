"""Grouping and adding up columns of integers, with no Python loop over their rows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from netguard.audit.counts.query import FOREVER
from netguard.audit.counts.sightings import Seen

T = TypeVar("T")

Column = NDArray[np.int64]
Mask = NDArray[np.bool_]

_LARGEST = 1 << 62


def column(values: Iterable[int], length: int = -1) -> Column:
    return np.fromiter(values, np.int64, length)


def column_of_hashes(digests: Iterable[bytes]) -> Column:
    """Each has eight bytes. Joining them is quicker than converting as many integers."""
    return np.frombuffer(bytearray().join(digests), np.int64)


def picked(values: Sequence[T], positions: Column) -> Iterable[T]:
    return map(values.__getitem__, positions.tolist())


def starts_of_runs(values: NDArray[np.integer]) -> Mask:
    """Whether each differs from the one before it."""
    is_start = np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    return is_start


def distinct(values: NDArray[np.integer]) -> NDArray[np.integer]:
    """In ascending order. Several times as quick as `np.unique`."""
    ascending = np.sort(values)
    return ascending[starts_of_runs(ascending)]


class Groups(NamedTuple):
    of_rows: Column  # the number of each row's group
    order: Column  # the rows, group by group
    starts: Column  # of each group, in `order`

    @classmethod
    def by(cls, keys: Column, *more_keys: Column) -> "Groups":
        """Of the rows that agree in all of these columns. If there are several, none holds a negative number."""
        room = _LARGEST >> len(keys).bit_length()  # for `_in_order` to be quick
        for others in filter(np.any, more_keys):
            if _span(keys) * _span(others) >= room:
                keys = cls.by(keys).of_rows
            if _span(keys) * _span(others) >= _LARGEST:
                others = cls.by(others).of_rows
            keys = keys * _span(others) + others
        order, ascending = _in_order(keys)
        is_start = starts_of_runs(ascending)
        of_rows = np.empty_like(order)
        of_rows[order] = np.cumsum(is_start) - 1
        return cls(of_rows, order, np.flatnonzero(is_start))

    @property
    def examples(self) -> Column:
        """The first row of each group."""
        return self.order[self.starts]


def _span(numbers: Column) -> int:
    return int(numbers.max(initial=0)) + 1


def _in_order(keys: Column) -> tuple[Column, Column]:
    """The positions that sort them stably, and the result. To sort each key with its position is far the quicker."""
    bits = len(keys).bit_length()
    if keys.min(initial=0) < 0 or _span(keys) << bits >= _LARGEST:
        order = np.argsort(keys, kind="stable")
        return order, keys[order]
    both = keys << bits
    both |= np.arange(len(keys))
    both.sort()
    return both & ((1 << bits) - 1), both >> bits


def sums(amounts: Column, groups: Column, size: int) -> Column:
    """By group. They are added as floats, which are exact up to 9 * 10**15, and beyond that cannot wrap round."""
    if not amounts.any():
        return np.zeros(size, np.int64)
    return np.minimum(np.bincount(groups, amounts, size), _LARGEST).astype(np.int64)


class Sightings(NamedTuple):
    """Many of `Seen`."""

    times: Column
    first: Column
    last: Column
    bytes_out: Column
    bytes_in: Column

    def added_up(self, groups: Column, size: int) -> "Sightings":
        first, last = np.full(size, FOREVER, np.int64), np.zeros(size, np.int64)
        np.minimum.at(first, groups, self.first)
        np.maximum.at(last, groups, self.last)
        times, sent, received = (sums(each, groups, size) for each in (self.times, self.bytes_out, self.bytes_in))
        return Sightings(times, first, last, sent, received)

    def listed(self) -> list[Seen]:
        return list(map(Seen, *(each.tolist() for each in self)))
