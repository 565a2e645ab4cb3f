"""All that the dashboard is told. Words, objections and suggestions are the terminal's; the page only adds up."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from netguard.audit.counts.columns import Column, column
from netguard.audit.counts.events import Device, Event, Noted
from netguard.audit.counts.query import FOREVER, VERDICTS, Query
from netguard.audit.counts.sightings import Seen, numbered
from netguard.audit.counts.tally import Tally
from netguard.model import ANY_PORT, Destination, Outcome, Reason
from netguard.policy.lists import COMMAND_PREFIX
from netguard.report import words
from netguard.report.formats import entry_yaml
from netguard.report.machines import Machine
from netguard.report.objections import cause, objections
from netguard.report.page_facts import ALERTING_REASONS, MOST_FACTS, Actor, facts, gravest_alert, objecting_rule_place
from netguard.report.sorting import STOPPED
from netguard.report.suggest import Entry, Suggestions
from netguard.report.today import Today, of_all

Row = dict[str, Any]

_NO_OBJECTION = (None, Today(False, None))


class Sources(NamedTuple):
    query: Query
    tally: Tally  # of that query, detailed
    history: Tally  # of the whole log, so that no filter makes an old host look new
    machines: list[Machine]
    suggestions: Suggestions
    today: Callable[[Event], Today]


class PageData(NamedTuple):
    """A table is stored by column: `texts` has a column's distinct values, and `numbers` which of them each row has."""

    texts: dict[str, Any]
    numbers: dict[str, dict[str, Column]]


def page_data(sources: Sources, most_facts: int = MOST_FACTS) -> PageData:
    objection_of = {
        objection.cause: (number, of_all(map(sources.today, objection.events)))
        for number, objection in enumerate(objections(sources.tally))
    }
    found = facts(sources.tally.hourly, most_facts)
    entries, first_seen = _Entries(sources.suggestions), _first_seen(sources.history)

    def deed(event: Event, is_summarised: bool) -> Row:
        objection, today = _NO_OBJECTION if event.what.is_ending else objection_of.get(cause(event), _NO_OBJECTION)
        return {
            **_described(event),
            "objection": objection,
            "isLifted": today.is_allowed,
            "remedy": today.remedy,
            "entry": None if objection is None or today.is_allowed else entries.lifting(event),
            "hostFirstSeen": first_seen.get(event.what.destination),
            "isSummarised": is_summarised,
        }

    tables = {
        "deeds": _by_column(itertools.starmap(deed, found.deeds)),
        "actors": _by_column(map(_actor, found.actors)),
    }
    texts = {
        **{name: values for name, (values, _) in tables.items()},
        "outcomes": words.OUTCOMES,
        "alerts": words.ALERTS,
        "entries": entries.rows,
        "privateAddresses": entry_yaml(sources.suggestions.shut) if sources.suggestions.shut else None,
        "machines": list(map(_machine, sources.machines)),
        "changes": [_change(*pair) for pair in sorted(sources.tally.changes.items(), key=_latest_first)],
        "tampering": _tampering(sources.tally),
        "unreadable": sources.tally.unreadable.lines,
        **_scope(sources.query, sources.history),
    }
    return PageData(texts, {**{name: codes for name, (_, codes) in tables.items()}, "facts": found.columns})


def _described(event: Event) -> Row:
    return {
        "host": event.what.destination,
        "target": event.what.target,
        "method": event.what.method,
        "outcome": event.what.outcome,
        "verdicts": tuple(word for word, holds in VERDICTS.items() if holds(event.what)),
        "isEnding": event.what.is_ending,
        "why": words.reason(event.what) or None,
        "alert": gravest_alert(event.what),
        "tool": event.who.tool,
        "program": event.who.program,
        "command": words.command(event.who),
        "rule": event.what.rule,
        "rulePlace": objecting_rule_place(event),
    }


def _tampering(tally: Tally) -> int:
    return sum(seen.times for what, seen in tally.totals.items() if what.reason == Reason.TAMPERING)


def _actor(actor: Actor) -> Row:
    session, agent, user, project, remote, device = actor
    return {**_device(device), "session": session, "agent": agent, "user": user, "project": project, "remote": remote}


def _device(device: Device) -> Row:
    installation = f"{device.hostname} {device.uid}"
    return {"device": device.name, "hostname": device.hostname, "uid": device.uid, "installation": installation}


def _machine(machine: Machine) -> Row:
    return {
        **_device(machine.device),
        "mode": machine.mode,
        "policy": f"{machine.policy or ''} {(machine.policy_uid or '').removeprefix('sha256:')[:8]}".strip(),
        "last": machine.last_seen // 1000,
        "isSilent": machine.is_silent,
    }


def _change(change: Noted, seen: Seen) -> Row:
    return {
        **_device(change.device),
        **{name: getattr(change, name) for name in ("kind", "mode", "scope", "project", "agent", "session", "program")},
        "entries": [*change.entries, *change.commands],
        "times": seen.times,
        "first": seen.first // 1000,
        "last": seen.last // 1000,
    }


def _latest_first(pair: tuple[Noted, Seen]) -> tuple[int, str]:
    return -pair[1].last, repr(pair[0])


def _first_seen(history: Tally) -> dict[str, int]:
    return {host: seen.first // 1000 for host, seen in history.by_destination().items() if not host.startswith("(")}


def _scope(query: Query, history: Tally) -> Row:
    """The filters that the file was written with, and the span of the whole log."""
    lists = {
        "host": query.hosts,
        "project": query.projects[: len(query.projects) // 2 or None],  # as given; the rest are their real paths
        "program": query.programs,
        "session": query.sessions,
        "machine": query.devices,
        "tool": query.tools,
        "verdict": query.verdicts,
    }
    return {
        "filters": [f"{name} {' or '.join(values)}" for name, values in lists.items() if values],
        "since": query.since // 1000 or None,
        "until": query.until // 1000 if query.until < FOREVER else None,
        "logStart": min((seen.first // 1000 for seen in history.totals.values()), default=None),
        "logEnd": max((seen.last // 1000 for seen in history.totals.values()), default=None),
    }


def _by_column(rows: Iterable[Row]) -> tuple[dict[str, list[Any]], dict[str, Column]]:
    table = list(rows)
    distinct, codes = {}, {}
    for name in table[0] if table else ():
        distinct[name], numbers = numbered(map(operator.itemgetter(name), table))
        codes[name] = column(numbers)
    return distinct, codes


class _Entries:
    """The suggested entries, and which of them is for which decision, so that they can follow a selection."""

    def __init__(self, suggestions: Suggestions) -> None:
        self.rows: list[Row] = []
        self._by_target: dict[str, int] = {}
        self._by_host: dict[str, int] = {}
        for is_held, entries in ((True, suggestions.held), (False, suggestions.new)):
            for entry in entries:
                self._add(entry, is_held)

    def _add(self, entry: Entry, is_held: bool) -> None:
        for target in _targets(entry):
            self._by_target.setdefault(target, len(self.rows))
            self._by_host.setdefault(_split_port(target)[0], len(self.rows))
        row = {"yaml": entry_yaml(entry.written), "note": entry.note, "covers": entry.covers, "isHeld": is_held}
        self.rows.append(row | {"isRisky": is_held and entry.note != STOPPED})  # that, the page says already

    def lifting(self, event: Event) -> int | None:
        if event.what.outcome == Outcome.ALLOWED or event.what.reason in ALERTING_REASONS:
            return None
        if event.what.gap:
            return self._by_target.get(f"{COMMAND_PREFIX}{event.who.started_by or event.who.command}")
        host = Destination(event.what.destination).target
        if event.what.port in (None, ANY_PORT):
            return self._by_target.get(host, self._by_host.get(host))
        return self._by_target.get(event.what.target, self._by_target.get(host))


def _targets(entry: Entry) -> Iterator[str]:
    if entry.entry.startswith(COMMAND_PREFIX):
        yield entry.entry
        return
    target = entry.entry.partition("/")[0]
    yield target
    yield from (Destination(host, _split_port(target)[1]).target for host in entry.covers)


def _split_port(target: str) -> tuple[str, int | None]:
    host, _, port = target.rpartition(":")
    return (host, int(port)) if port.isdecimal() else (target, None)
