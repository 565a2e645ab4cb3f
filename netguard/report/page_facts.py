"""The dashboard's table of facts: how often one actor did one deed within one hour.

A deed is what was tried and how it was decided. An actor is a session, with its agent, project and machine. Each is
stored once and a fact holds its number, which is how a million records fit into a few megabytes.
"""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

from netguard.audit.counts.events import Device, Event
from netguard.audit.counts.sightings import HOUR, Slot, add_up, numbered
from netguard.audit.counts.tally import Tally
from netguard.model import Outcome

T = TypeVar("T")

MOST_FACTS = 1_200_000
RARE = 1000  # a host with no more facts than this is never summarised

_DAY = 24 * HOUR
_PLACE = operator.attrgetter("who.agent", "who.user", "who.project", "who.remote", "who.device")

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
    summarised = _too_many(tally.slots, most)
    events, event_of_slot = numbered([slot.event for slot in tally.slots])
    deeds, deed_of_event = _deeds(events, lambda event: (deed_of(event), event in summarised))
    places, place_of_event = numbered(map(_PLACE, events))
    is_by_day = [event in summarised for event in events]
    sessions = [
        None if is_by_day[event] else slot.session for event, slot in zip(event_of_slot, tally.slots, strict=True)
    ]
    actors, actor_of_slot = _actors(places, zip(map(place_of_event.__getitem__, event_of_slot), sessions, strict=True))
    sums = add_up(
        ((deed_of_event[event], actor, slot.seen.first // (_DAY if is_by_day[event] else HOUR)), slot.seen)
        for event, actor, slot in zip(event_of_slot, actor_of_slot, tally.slots, strict=True)
    )
    rows = [
        (seen.first // 1000, deed, actor, seen.last // 1000, seen.times, seen.bytes_out)
        for (deed, actor, _), seen in sums.items()
    ]
    return Facts(deeds, actors, _columns(sorted(rows)), summarised)


def _deeds(events: list[Event], deed_of: Callable[[Event], Hashable]) -> tuple[list[Event], list[int]]:
    """An event for each deed, and each event's deed.

    Those of one host stand together, which compresses well. The host with the most events comes first.
    """
    deeds, numbers = numbered(map(deed_of, events))
    examples = list(dict(zip(numbers, events, strict=True)).values())
    sizes = Counter(event.what.destination for event in events)
    hosts = [event.what.destination for event in examples]
    return _in_order(
        examples, numbers, [(-sizes[host], host, repr(deed)) for host, deed in zip(hosts, deeds, strict=True)]
    )


def _actors(places: list[_Place], of_slots: Iterable[tuple[int, str | None]]) -> tuple[list[Actor], list[int]]:
    """All actors, and each slot's. `of_slots` has each slot's position in `places`, and its session."""
    distinct, numbers = numbered(of_slots)
    names = list(map(repr, places))
    actors = [Actor(session, *places[place]) for place, session in distinct]
    return _in_order(actors, numbers, [(names[place], repr(session)) for place, session in distinct])


def _in_order(values: list[T], numbers: list[int], ranks: list[Any]) -> tuple[list[T], list[int]]:
    """The values sorted by their ranks, and the numbers that then point at the same values."""
    order = sorted(range(len(values)), key=ranks.__getitem__)
    moved_to = dict(zip(order, itertools.count()))
    return list(map(values.__getitem__, order)), list(map(moved_to.__getitem__, numbers))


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


def _too_many(slots: list[Slot], most: int) -> set[Event]:
    """The allowed decisions on as few of the busiest hosts as bring the table down to `most` facts."""
    if len(slots) <= most:
        return set()
    hourly = {(slot.event, slot.session, slot.hour) for slot in slots}
    routine: defaultdict[str, list[tuple[Event, int]]] = defaultdict(list)  # by host, with the day
    for event, _, hour in hourly:
        if event.what.outcome == Outcome.ALLOWED and not event.what.alerts and not event.what.is_ending:
            routine[event.what.destination].append((event, hour * HOUR // _DAY))
    excess = len(hourly) - most
    chosen: set[Event] = set()
    for host in sorted(routine, key=lambda host: (-len(routine[host]), host)):
        if excess <= 0 or len(routine[host]) <= RARE:
            break
        chosen.update(event for event, _ in routine[host])
        excess -= len(routine[host]) - len(set(routine[host]))
    return chosen
