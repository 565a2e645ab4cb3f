"""The dashboard's table of facts: how often one actor did one deed within one hour.

A deed is what was tried and how it was decided. An actor is a session, with its agent, project and machine. Each is
stored once and a fact holds its number, which is how a million records fit into a few megabytes.
"""

import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from netguard.audit.counts.columns import Column, Groups, Mask, column, picked
from netguard.audit.counts.events import Device, Event, What
from netguard.audit.counts.sightings import HOUR, numbered
from netguard.audit.counts.table import Table
from netguard.audit.event import Alert
from netguard.model import Outcome, Reason
from netguard.report import words

T = TypeVar("T")

MOST_FACTS = 1_200_000
RARE = 1000  # a host with no more facts than this is never summarised
ALERTING_REASONS: dict[str | None, Alert] = {Reason.TAMPERING: Alert.TAMPERING, Reason.DENYLIST: Alert.DENY_LIST}

_DAY = 24 * HOUR
_ALLOWED = Outcome.ALLOWED.value
_PLACE = operator.attrgetter("agent", "user", "project", "remote", "device")  # an actor without its session
_HOST = operator.attrgetter("destination")
_TRIED = operator.attrgetter(
    *("destination", "port", "outcome", "verdict", "reason", "gap", "aim", "is_ending", "method", "remedy", "rule")
)
_RAN = operator.attrgetter("tool", "program", "command", "started_by")


class Actor(NamedTuple):
    session: str | None
    agent: str | None
    user: str | None
    project: str | None
    remote: str | None
    device: Device


class Deed(NamedTuple):
    event: Event  # one that stands for all
    is_summarised: bool  # counted by the day, and without its sessions


class Facts(NamedTuple):
    deeds: list[Deed]
    actors: list[Actor]
    columns: dict[str, Column]


def facts(hourly: Table, most: int = MOST_FACTS) -> Facts:
    """In order of time. The same records give the same table, in whatever order they were read."""
    is_summarised = _too_many(hourly, most)
    deeds, deed = _deeds(hourly, is_summarised)
    actors, actor = _actors(hourly, is_summarised)
    groups = Groups.by(deed, actor, hourly.rows.seen.first // np.where(is_summarised, _DAY, HOUR))
    seen = hourly.rows.seen.added_up(groups.of_rows, len(groups.starts))
    first, last = seen.first // 1000, seen.last // 1000
    order = Groups.by(first).order  # the groups are in order of deed and actor already
    rows = groups.examples[order]
    # Times are in seconds, and written as differences, which compress well.
    columns = {
        "wait": np.diff(first[order], prepend=0),
        "span": (last - first)[order],
        "deed": deed[rows],
        "actor": actor[rows],
        "times": seen.times[order],
        "sent": seen.bytes_out[order],
    }
    return Facts(deeds, actors, columns)


def gravest_alert(what: What) -> Alert | None:
    """The reason counts too, as older records have no alert for it. A first sighting is left to the new hosts."""
    if what.is_ending:
        return None
    return ALERTING_REASONS.get(what.reason) or (Alert.MANY_URLS if Alert.MANY_URLS in what.alerts else None)


def objecting_rule_place(event: Event) -> str | None:
    return None if event.what.outcome == _ALLOWED else words.rule_place(event)


def _description(deed: Deed) -> tuple[object, ...]:
    """Deeds for which this is equal are one."""
    what, who = deed.event.what, deed.event.who
    return (_TRIED(what) + _RAN(who), gravest_alert(what), objecting_rule_place(deed.event)), deed.is_summarised


def _deeds(table: Table, is_summarised: Mask) -> tuple[list[Deed], Column]:
    """All deeds, and each row's.

    Those of one host stand together, which compresses well. The host with the most events comes first.
    """
    rows = table.rows
    _, ran = _numbers(_RAN, table.whos, rows.who)
    _, rule_file = _numbers(operator.attrgetter("rule_file"), table.whos, rows.who)
    is_objection = table.of_whats(lambda what: what.outcome != _ALLOWED)
    alike = Groups.by(rows.what, ran, rule_file * is_objection, is_summarised.astype(np.int64))
    events = table.events_of(rows.what[alike.examples], rows.who[alike.examples])
    candidates = list(map(Deed, events, is_summarised[alike.examples].tolist()))
    descriptions, numbers = numbered(map(_description, candidates))
    deeds = list(dict(zip(numbers, candidates, strict=True)).values())

    hosts, host = _numbers(_HOST, table.whats, rows.what)
    sizes = dict(zip(hosts, np.bincount(host[Groups.by(rows.what, rows.who).examples]).tolist(), strict=True))
    names = [deed.event.what.destination for deed in deeds]
    ranks = [(-sizes[name], name, repr(description)) for name, description in zip(names, descriptions, strict=True)]
    return _in_order(deeds, column(numbers)[alike.of_rows], ranks)


def _actors(table: Table, is_summarised: Mask) -> tuple[list[Actor], Column]:
    """All actors, and each row's."""
    places, place = _numbers(_PLACE, table.whos, table.rows.who)
    sessions, numbers = numbered([None, *(session for session, _ in table.periods)])
    session = column(numbers[1:])[table.rows.period] * ~is_summarised
    groups = Groups.by(place, session)
    pairs = list(zip(place[groups.examples].tolist(), picked(sessions, session[groups.examples]), strict=True))
    names = list(map(repr, places))
    actors = [Actor(its_session, *places[its_place]) for its_place, its_session in pairs]
    return _in_order(actors, groups.of_rows, [(names[at], repr(its_session)) for at, its_session in pairs])


def _numbers(get: Callable[[T], Hashable], halves: Iterable[T], of_rows: Column) -> tuple[list[Any], Column]:
    """The distinct values that the halves have, and the position of each row's among those."""
    values, numbers = numbered(map(get, halves))
    return values, column(numbers)[of_rows]


def _in_order(values: list[T], numbers: Column, ranks: list[Any]) -> tuple[list[T], Column]:
    """The values sorted by their ranks, and the numbers that then point at the same values."""
    order = column(sorted(range(len(values)), key=ranks.__getitem__))
    return list(picked(values, order)), np.argsort(order)[numbers]


def _too_many(table: Table, most: int) -> Mask:
    """The rows of allowed decisions on as few of the busiest hosts as bring the table down to `most` facts."""
    rows = table.rows
    if len(rows.what) <= most:
        return np.zeros(len(rows.what), bool)
    hosts, host = _numbers(_HOST, table.whats, rows.what)
    is_routine = table.of_whats(lambda what: what.outcome == _ALLOWED and not what.alerts and not what.is_ending)

    def routine_facts(groups: Groups) -> Column:
        return np.bincount(host[groups.examples[is_routine[groups.examples]]], minlength=len(hosts))

    by_hour = Groups.by(rows.what, rows.who, rows.period)
    hourly = routine_facts(by_hour).tolist()
    daily = routine_facts(Groups.by(rows.what, rows.who, rows.seen.first // _DAY)).tolist()
    excess = len(by_hour.starts) - most
    is_chosen = np.zeros(len(hosts), bool)
    for number in sorted(range(len(hosts)), key=lambda number: (-hourly[number], hosts[number])):
        if excess <= 0 or hourly[number] <= RARE:
            break
        is_chosen[number] = True
        excess -= hourly[number] - daily[number]
    return is_chosen[host] & is_routine
