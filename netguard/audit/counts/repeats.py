"""Records that stand in more than one chunk, as they do when a shipper sends a part of a log again.

Two copies have the same time and the same sign of life. So only chunks that overlap in both are compared, and in a log
as it was written there are few of those.
"""

import array
from collections.abc import Callable, Sequence

from netguard.audit.counts.cache import Cache
from netguard.audit.counts.chunks import Chunk
from netguard.audit.counts.tally import Sign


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
            shared = set().union(*(_common(own, ids_of(other)) for other in earlier))
            repeated = array.array("Q", sorted(shared)).tobytes()
            cache.put(key, repeated)
        found[position] = repeated
    return found


def _common(ids: bytes, others: bytes) -> set[int]:
    fewer, more = sorted((ids, others), key=len)  # a set is slower to fill than to search
    return set(array.array("Q", fewer)).intersection(array.array("Q", more))
