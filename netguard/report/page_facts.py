"""The dashboard's table of facts: how often one actor did one deed within one hour.

A deed is what was tried and how it was decided. An actor is a session, with its agent, project and machine. Each is
stored once and a fact holds its number, which is how a million records fit into a few megabytes.
"""

import operator
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from netguard.audit.counts.events import Device, Event
from netguard.audit.counts.tally import HOUR, Seen, Tally
from netguard.model import Outcome

MOST_FACTS = 1_200_000
RARE = 1000  # a host with no more facts than this is never summarised

_DAY = 24 * HOUR
_ACTOR = operator.attrgetter("agent", "user", "project", "remote", "device")


class Actor(NamedTuple):
    session: str | None
    agent: str | None
    user: str | None
    project: str | None
    remote: str | None
    device: Device


class Facts(NamedTuple):
    deeds: list[Event]  # one event that stands for each
    actors: list[Actor]
    columns: dict[str, list[int]]
    summarised: set[Event]  # counted by the day, and without their sessions


def facts(tally: Tally, deed_of: Callable[[Event], Hashable], most: int = MOST_FACTS) -> Facts:
    """In order of time. The same records give the same table, in whatever order they were read."""
    summarised = _too_many(tally, most)
    groups: dict[Hashable, list[Event]] = {}
    for event in tally.slots:
        groups.setdefault((deed_of(event), event in summarised), []).append(event)
    # The commonest get the shortest numbers.
    ranked = sorted(groups, key=lambda deed: (-sum(len(tally.slots[event]) for event in groups[deed]), repr(deed)))
    met: dict[tuple[object, ...], dict[str | None, int]] = {}  # actors, numbered as they were met
    actors: list[Actor] = []
    rows = []
    for number, deed in enumerate(ranked):
        for event in groups[deed]:
            sessions = met.setdefault(_ACTOR(event), {})
            for session, seen in _sightings(tally, event, event in summarised):
                if session not in sessions:
                    sessions[session] = len(actors)
                    actors.append(Actor(session, *_ACTOR(event)))
                rows.append((seen.first, number, sessions[session], seen.last, seen.times, seen.bytes_out))
    order = sorted(range(len(actors)), key=lambda number: repr(actors[number]))
    columns = _columns(rows, {old: new for new, old in enumerate(order)})
    return Facts([groups[deed][0] for deed in ranked], [actors[old] for old in order], columns, summarised)


def _columns(rows: list[tuple[int, int, int, int, int, int]], renumbered: dict[int, int]) -> dict[str, list[int]]:
    """Times are in seconds, and written as differences, which compress well."""
    rows = sorted((first, deed, renumbered[actor], last, times, sent) for first, deed, actor, last, times, sent in rows)
    firsts, deeds, actors, lasts, times, sent = ([row[position] for row in rows] for position in range(6))
    firsts, lasts = [time // 1000 for time in firsts], [time // 1000 for time in lasts]
    return {
        "wait": list(map(operator.sub, firsts, [0, *firsts])),
        "span": list(map(operator.sub, lasts, firsts)),
        "deed": deeds,
        "actor": actors,
        "times": times,
        "sent": sent,
    }


def _sightings(tally: Tally, event: Event, by_day: bool) -> list[tuple[str | None, Seen]]:
    if not by_day:
        return [(slot.session, seen) for slot, seen in tally.slots[event].items()]
    days: dict[int, Seen] = {}
    for seen in tally.slots[event].values():
        day = seen.first // _DAY
        days[day] = days.get(day, Seen()).plus(seen)
    return [(None, seen) for seen in days.values()]


def _too_many(tally: Tally, most: int) -> set[Event]:
    """The allowed decisions on as few of the busiest hosts as bring the table down to `most` facts."""
    excess = sum(map(len, tally.slots.values())) - most
    if excess <= 0:
        return set()
    routine: dict[str, list[Event]] = {}
    sizes: Counter[str] = Counter()
    for event, slots in tally.slots.items():
        if event.outcome == Outcome.ALLOWED and not event.alerts and not event.is_ending:
            routine.setdefault(event.destination, []).append(event)
            sizes[event.destination] += len(slots)
    chosen: set[Event] = set()
    for host in sorted(sizes, key=lambda host: (-sizes[host], host)):
        if excess <= 0 or sizes[host] <= RARE:
            break
        chosen.update(routine[host])
        excess -= sizes[host] - sum(len(_sightings(tally, event, by_day=True)) for event in routine[host])
    return chosen
