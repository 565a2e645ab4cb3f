"""Remembering a number for each of many texts that recur."""

import itertools
import os
from collections.abc import Callable

import numpy as np
from xxhash import xxh3_64_digest

from netguard.audit.counts.columns import Column, column, column_of_hashes

SEED = int.from_bytes(os.urandom(8))  # secret, so that no one can make two texts collide

_PLACES = 1 << 16


class Memo:
    """It knows a text by its hash. Each hash has one place in an array, so a whole block is looked up at once.

    One that loses its place to another is still found in a dictionary.
    """

    def __init__(self) -> None:
        self._all: dict[int, int] = {}
        self._hashes, self._numbers = np.zeros((2, _PLACES), np.int64)
        self.last_new = 0  # the position of that text among its fellows

    def __len__(self) -> int:
        return len(self._all)

    def numbers(self, texts: list[bytes], work_out: Callable[[bytes], int], context: int = 0) -> Column:
        """The same text in another context is another text."""
        hashes = column_of_hashes(map(xxh3_64_digest, texts, itertools.repeat(SEED ^ context)))
        places = hashes & (_PLACES - 1)
        numbers: Column = self._numbers[places]
        (missed,) = (self._hashes[places] != hashes).nonzero()
        if len(missed):
            hashes, places = hashes[missed], places[missed]
            keys = hashes.tolist()
            for key, position in zip(keys, missed.tolist(), strict=True):
                if key not in self._all:
                    self._all[key], self.last_new = work_out(texts[position]), position
            numbers[missed] = found = column(map(self._all.__getitem__, keys))
            self._hashes[places] = hashes
            has_place = self._hashes[places] == hashes  # two of them may want one
            self._numbers[places[has_place]] = found[has_place]
        return numbers
