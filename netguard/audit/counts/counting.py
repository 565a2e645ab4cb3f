"""From blocks of lines to a tally."""

import array
import itertools
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import Event
from netguard.audit.counts.lines import NO_ID, Rows
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.tally import HOUR, Seen, Slot, Tally, add_change, grouped, signs_in, table_of

K = TypeVar("K", bound=Hashable)


class Counted(NamedTuple):
    tally: Tally  # of what the query wants
    lowest: int  # the time of any line, wanted or not
    highest: int
    ids: bytes  # eight bytes for each record


def count(blocks: Iterable[bytes], query: Query, elsewhere: Collection[int] = ()) -> Counted:
    """Each record once, and none whose id is counted `elsewhere`."""
    reader = lines.reader()
    rows = Rows.joined(reader.read(block, with_sessions=query.needs_sessions) for block in blocks)
    changes, ids = rows.changes, rows.ids + list(map(lines.identity, rows.changes))
    times = sorted(rows.times + [line.time for line in changes])  # nearly in order, so quicker than `min` and `max`
    lowest, highest = (times[0], times[-1]) if times else (FOREVER, 0)

    tally = Tally()
    tally.unreadable = rows.unreadable
    if elsewhere or len(distinct := set(ids)) < len(ids) or NO_ID in distinct:
        is_new = _first_copies(ids, elsewhere)
        changes, rows = list(itertools.compress(changes, is_new[len(rows.ids) :])), rows.only(is_new)
        ids = list(filter(None, ids))
    for line in changes:
        add_change(tally, shapes.noted(line), Seen(1, line.time, line.time), query)
    if not (query.covers(lowest) and query.covers(highest)):
        rows = rows.only(list(map(query.covers, rows.times)))
    if query.sessions:
        rows = rows.only(list(map(query.wants_session, rows.sessions)))
    _add_records(tally, rows, reader.events, query.detailed)
    return Counted(tally, lowest, highest, array.array("Q", ids).tobytes())


def _first_copies(ids: list[int], elsewhere: Collection[int]) -> list[bool]:
    """For each line, whether it is new."""
    known, is_new = set(elsewhere), []
    for identity in ids:
        is_new.append(identity == NO_ID or identity not in known)
        known.add(identity)
    return is_new


def _add_records(tally: Tally, rows: Rows, events: Mapping[int, Event | None], is_detailed: bool) -> None:
    sightings = _sightings(rows.keys, rows)
    tally.table = table_of(zip(map(events.__getitem__, sightings), sightings.values(), strict=True))
    tally.note_signs(signs_in(tally.table))
    if is_detailed:
        keys = list(zip(rows.keys, rows.sessions, [time // HOUR for time in rows.times], strict=True))
        for (key, session, _), seen in _sightings(keys, rows).items():
            if event := events[key]:
                tally.slots.append(Slot(event, session, seen))


def _sightings(keys: Sequence[K], rows: Rows) -> dict[K, Seen]:
    """`keys` has one for each row."""
    sightings = {}
    for key, times in grouped(keys, rows.times).items():
        times.sort()
        sightings[key] = Seen(len(times), times[0], times[-1])
    for key, traffic in zip(itertools.compress(keys, rows.traffic), filter(None, rows.traffic), strict=True):
        seen = sightings[key]
        sent, received = seen.bytes_out + traffic.bytes_out, seen.bytes_in + traffic.bytes_in
        sightings[key] = Seen(seen.times, seen.first, seen.last, sent, received)
    return sightings
