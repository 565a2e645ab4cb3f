"""The dashboard's table of facts: how often one actor did one deed within one hour.

A deed is what was tried and how it was decided. An actor is a session, with its agent, project and machine. Each is
stored once and a fact holds its number, which is how a million records fit into a few megabytes.
"""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from netguard.audit.counts.events import Device, Event
from netguard.audit.counts.tally import HOUR, Seen, Tally
from netguard.model import Outcome

MOST_FACTS = 1_200_000
RARE = 1000  # a host with no more facts than this is never summarised

_DAY = 24 * HOUR
_PLACE = operator.attrgetter("agent", "user", "project", "remote", "device")
_SESSION = operator.attrgetter("session")

_Place = tuple[str | None, str | None, str | None, str | None, Device]  # an actor without its session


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
    deeds = _by_deed(tally, lambda event: (deed_of(event), event in summarised))
    actors, numbers = _actors(tally, summarised)
    rows = []
    for deed, events in enumerate(deeds):
        for event in events:
            actor_of = numbers[_PLACE(event)]
            for session, seen in _sightings(tally, event, event in summarised):
                rows.append(
                    (seen.first // 1000, deed, actor_of[session], seen.last // 1000, seen.times, seen.bytes_out)
                )
    return Facts([events[0] for events in deeds], actors, _columns(sorted(rows)), summarised)


def _by_deed(tally: Tally, deed_of: Callable[[Event], Hashable]) -> list[list[Event]]:
    """Those of one host stand together, which compresses well, and the busiest host comes first."""
    groups: defaultdict[Hashable, list[Event]] = defaultdict(list)
    sizes: defaultdict[str, int] = defaultdict(int)
    for event, slots in tally.slots.items():
        groups[deed_of(event)].append(event)
        sizes[event.destination] += len(slots)

    def rank(deed: Hashable) -> tuple[int, str, str]:
        host = groups[deed][0].destination
        return -sizes[host], host, repr(deed)

    return [groups[deed] for deed in sorted(groups, key=rank)]


def _actors(tally: Tally, summarised: set[Event]) -> tuple[list[Actor], dict[_Place, dict[str | None, int]]]:
    """All actors, and their positions by place and session."""
    sessions: defaultdict[_Place, set[str | None]] = defaultdict(set)
    for event, slots in tally.slots.items():
        sessions[_PLACE(event)].update([None] if event in summarised else map(_SESSION, slots))
    actors: list[Actor] = []
    numbers = {}
    for place in sorted(sessions, key=repr):
        in_order = sorted(sessions[place], key=repr)
        numbers[place] = dict(zip(in_order, itertools.count(len(actors)), strict=False))
        actors += [Actor(session, *place) for session in in_order]
    return actors, numbers


def _columns(rows: list[tuple[int, int, int, int, int, int]]) -> dict[str, list[int]]:
    """Times are in seconds, and written as differences, which compress well."""
    firsts, deeds, actors, lasts, times, sent = (list(map(operator.itemgetter(column), rows)) for column in range(6))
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
