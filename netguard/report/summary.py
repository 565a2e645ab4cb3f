"""The figures of a report."""

import functools
import operator
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from netguard.audit.counts.columns import Column, Mask, column, sums
from netguard.audit.counts.events import What
from netguard.audit.counts.sightings import numbered
from netguard.audit.counts.table import Table
from netguard.audit.counts.tally import Tally
from netguard.model import Outcome
from netguard.report.machines import Machine, machines
from netguard.report.objections import Objection, objections
from netguard.report.words import utc_time

Counts = dict[str, int]

_OUTCOMES = (Outcome.ALLOWED.value, Outcome.LOGGED.value, Outcome.ASKED.value, Outcome.BLOCKED.value)  # as in a `Row`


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


class Breakdown:
    """Events are many, so they are first added up by each of their halves."""

    def __init__(self, tally: Tally) -> None:
        self._table = tally.table

    def overall(self) -> Row:
        return Row("", *(int(amounts.sum()) for amounts in self._of_whats))

    def rows(self, field: str) -> list[Row]:
        """One for each value of a field of `What` or `Who`, the busiest first."""
        figures = self._of_whats if field in What.__struct_fields__ else self._of_whos
        names, by_name = _by_name(self._table, field, figures)
        found = [row for row in map(Row, names, *by_name) if row.name]
        return sorted(found, key=lambda row: (-row.decisions, row.name))

    def counts(self, field: str) -> Counts:
        decisions = self._decisions_of_whats if field in What.__struct_fields__ else self._decisions_of_whos
        return _highest_first(self._table, field, decisions)

    @functools.cached_property
    def _decisions_of_whats(self) -> Column:
        return sums(self._table.rows.seen.times, self._table.rows.what, len(self._table.whats))

    @functools.cached_property
    def _decisions_of_whos(self) -> Column:
        return sums(self._table.rows.seen.times, self._table.rows.who, len(self._table.whos))

    @functools.cached_property
    def _shares(self) -> list[Mask]:
        """For each figure of a `Row` after its decisions, whether each `What` counts towards it."""
        whats = self._table.whats
        outcomes = np.array([what.outcome for what in whats], object)
        is_denied = np.array([what.denied for what in whats], bool)
        return [*(outcomes == outcome for outcome in _OUTCOMES), is_denied]

    @functools.cached_property
    def _of_whats(self) -> list[Column]:
        return [self._decisions_of_whats, *(self._decisions_of_whats * share for share in self._shares)]

    @functools.cached_property
    def _of_whos(self) -> list[Column]:
        rows, size = self._table.rows, len(self._table.whos)
        parts = (sums(rows.seen.times * share[rows.what], rows.who, size) for share in self._shares)
        return [self._decisions_of_whos, *parts]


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
    whats, rows = tally.traffic.whats, tally.traffic.rows
    return _highest_first(tally.traffic, "destination", sums(rows.seen.bytes_out, rows.what, len(whats)))


def _highest_first(table: Table, field: str, amounts: Column) -> Counts:
    names, (by_name,) = _by_name(table, field, [amounts])
    found = {name: amount for name, amount in zip(names, by_name, strict=True) if name and amount}
    return {name: found[name] for name in sorted(sorted(found), key=found.__getitem__, reverse=True)}


def _by_name(table: Table, field: str, figures: list[Column]) -> tuple[list[str], list[list[int]]]:
    """The values of a field of `What` or `Who`, and the figures of that half added up for each value."""
    halves = table.whats if field in What.__struct_fields__ else table.whos
    names, numbers = numbered(map(operator.attrgetter(field), halves))
    groups = column(numbers)
    return names, [sums(amounts, groups, len(names)).tolist() for amounts in figures]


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
