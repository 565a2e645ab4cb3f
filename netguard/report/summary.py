"""The figures of a report."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from netguard.audit.counts.events import Event
from netguard.audit.counts.query import FOREVER
from netguard.audit.counts.tally import Seen, Tally, merged
from netguard.model import Outcome
from netguard.report.machines import Machine, machines
from netguard.report.objections import Objection, objections

Counts = dict[str, int]

# The fields of an event that a report has rows for, in two halves that each have few distinct values.
_WHERE = ("destination", "reason", "rule")
_WHO = ("tool", "program", "command", "project", "device.name")


class ObjectionSummary(Struct, forbid_unknown_fields=True):
    outcome: Annotated[str, Meta(description="logged, asked or blocked.")]
    target: str
    reason: str | None
    why: Annotated[str, Meta(description="The reason in plain words.")]
    remedy: Annotated[str | None, Meta(description="The command that lifts it.")]
    decisions: int
    commands: list[str]
    projects: list[str]
    last_seen: str


class MachineSummary(Struct, forbid_unknown_fields=True):
    name: str
    hostname: str
    uid: str
    mode: str | None
    policy: str | None
    policy_uid: str | None
    last_seen: str
    silent: bool


class Summary(Struct, forbid_unknown_fields=True):
    """What `netguard report --json` prints. Each map runs from the highest count down."""

    decisions: Annotated[int, Meta(description="The sum of `allowed`, `would_stop`, `asked` and `blocked`.")]
    allowed: int
    would_stop: Annotated[int, Meta(description="They went ahead in audit mode, and enforce mode would stop them.")]
    asked: Annotated[int, Meta(description="Put to a person.")]
    blocked: Annotated[int, Meta(description="Stopped.")]
    denied: Annotated[int, Meta(description="The policy said no, whatever the mode, or nobody could be asked.")]
    unreadable_lines: Annotated[int, Meta(description="In all files read, whatever the filters.")]
    by_destination: Annotated[Counts, Meta(description="Without the port.")]
    by_reason: Counts
    by_rule: Counts
    by_tool: Counts
    by_program: Counts
    by_command: Counts
    by_project: Counts
    by_device: Counts
    bytes_out: Annotated[Counts, Meta(description="Sent to each destination, on connections that netguard carried.")]
    objections: list[ObjectionSummary]
    machines: Annotated[list[MachineSummary], Meta(description="As they are now, whatever --since and --until say.")]


class Row(NamedTuple):
    """The decisions that share a destination, a tool or the like."""

    name: str
    decisions: int
    allowed: int
    would_stop: int
    asked: int
    blocked: int
    denied: int
    first: int
    last: int


class Breakdown:
    """Events are many, so they are first added up by each half of the fields."""

    def __init__(self, tally: Tally) -> None:
        self._by_where = merged(tally.events, operator.attrgetter("outcome", "verdict", *_WHERE))
        self._by_who = merged(tally.events, operator.attrgetter("outcome", "verdict", *_WHO))

    def overall(self) -> Row:
        return _row("", self._by_who.items())

    def rows(self, field: str) -> list[Row]:
        """One for each value of a field, the busiest first."""
        name_of = operator.attrgetter(field)
        groups: defaultdict[str, list[tuple[Event, Seen]]] = defaultdict(list)
        for event, seen in self._having(field).items():
            if name := name_of(event):
                groups[name].append((event, seen))
        found = [_row(name, group) for name, group in groups.items()]
        return sorted(found, key=lambda row: (-row.decisions, row.name))

    def counts(self, field: str) -> Counts:
        name_of = operator.attrgetter(field)
        return _highest_first((name_of(event), seen.times) for event, seen in self._having(field).items())

    def _having(self, field: str) -> dict[Event, Seen]:
        return self._by_where if field in _WHERE else self._by_who


def summarise(tally: Tally, silent_since: int = 0) -> Summary:
    breakdown = Breakdown(tally)
    everything = breakdown.overall()
    return Summary(
        decisions=everything.decisions,
        allowed=everything.allowed,
        would_stop=everything.would_stop,
        asked=everything.asked,
        blocked=everything.blocked,
        denied=everything.denied,
        unreadable_lines=tally.unreadable.lines,
        by_destination=breakdown.counts("destination"),
        by_reason=breakdown.counts("reason"),
        by_rule=breakdown.counts("rule"),
        by_tool=breakdown.counts("tool"),
        by_program=breakdown.counts("program"),
        by_command=breakdown.counts("command"),
        by_project=breakdown.counts("project"),
        by_device=breakdown.counts("device.name"),
        bytes_out=bytes_out(tally),
        objections=list(map(_objection_summary, objections(tally))),
        machines=list(map(_machine_summary, machines(tally, silent_since))),
    )


def bytes_out(tally: Tally) -> Counts:
    return _highest_first((event.destination, seen.bytes_out) for event, seen in tally.traffic.items())


def _highest_first(amounts: Iterable[tuple[str | None, int]]) -> Counts:
    sums: defaultdict[str | None, int] = defaultdict(int)
    for name, amount in amounts:
        sums[name] += amount
    ranked = sorted((-amount, name) for name, amount in sums.items() if name and amount)
    return {name: -amount for amount, name in ranked}


def _objection_summary(found: Objection) -> ObjectionSummary:
    seen = found.seen
    return ObjectionSummary(
        outcome=found.outcome,
        target=found.target,
        reason=found.reason,
        why=found.why,
        remedy=found.remedy,
        decisions=seen.times,
        commands=found.commands,
        projects=found.projects,
        last_seen=utc_time(seen.last),
    )


def _machine_summary(machine: Machine) -> MachineSummary:
    return MachineSummary(
        name=machine.device.name,
        hostname=machine.device.hostname,
        uid=machine.device.uid,
        mode=machine.mode,
        policy=machine.policy,
        policy_uid=machine.policy_uid,
        last_seen=utc_time(machine.last_seen),
        silent=machine.is_silent,
    )


def _row(name: str, group: Iterable[tuple[Event, Seen]]) -> Row:
    by_outcome: defaultdict[str, int] = defaultdict(int)
    denied, first, last = 0, FOREVER, 0
    for event, seen in group:
        by_outcome[event.outcome] += seen.times
        if event.denied:
            denied += seen.times
        if seen.first < first:
            first = seen.first
        if seen.last > last:
            last = seen.last
    return Row(
        name,
        decisions=sum(by_outcome.values()),
        allowed=by_outcome[Outcome.ALLOWED],
        would_stop=by_outcome[Outcome.LOGGED],
        asked=by_outcome[Outcome.ASKED],
        blocked=by_outcome[Outcome.BLOCKED],
        denied=denied,
        first=first,
        last=last,
    )


def local_time(milliseconds: int, precision: str = "minutes") -> str:
    return datetime.fromtimestamp(milliseconds // 1000).isoformat(" ", precision)


def utc_time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).isoformat().replace("+00:00", "Z")
