"""Records that stand in more than one chunk, as they do when a shipper sends a part of a log again.

Two copies have the same time and the same sign of life. So only chunks that overlap in both are compared, and in a log
as it was written there are few of those.
"""

from collections.abc import Callable, Sequence

import numpy as np

from netguard.audit.counts.cache import Cache
from netguard.audit.counts.chunks import Chunk
from netguard.audit.counts.columns import Column, distinct, starts_of_runs
from netguard.audit.counts.sightings import Sign


def find(chunks: Sequence[Chunk], cache: Cache, ids_of: Callable[[int], bytes]) -> list[bytes]:
    """For each chunk, the ids that an earlier one holds too. `ids_of` takes a position in `chunks`."""
    found = [b""] * len(chunks)
    open_by_sign: dict[Sign, list[int]] = {}
    for position in sorted(range(len(chunks)), key=lambda position: (chunks[position].lowest, chunks[position].digest)):
        chunk, earlier = chunks[position], set()
        for sign in chunk.signs:
            overlapping = [other for other in open_by_sign.get(sign, ()) if chunks[other].highest >= chunk.lowest]
            earlier.update(overlapping)
            open_by_sign[sign] = [*overlapping, position]
        earlier = {other for other in earlier if not set(chunk.hours).isdisjoint(chunks[other].hours)}
        if not earlier:
            continue
        key = ("repeats", chunk.digest, sorted(chunks[other].digest for other in earlier))
        if (repeated := cache.get(key, bytes)) is None:
            own = ids_of(position)
            repeated = distinct(np.concatenate([_common(own, ids_of(other)) for other in earlier])).tobytes()
            cache.put(key, repeated)
        found[position] = repeated
    return found


def _common(ids: bytes, others: bytes) -> Column:
    """Each is in ascending order, so that a stable sort has only to merge them."""
    both = np.sort(np.frombuffer(ids + others, np.int64), kind="stable")
    return both[~starts_of_runs(both)]
