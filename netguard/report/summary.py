"""The figures of a report."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from netguard.audit.counts.events import What, Who
from netguard.audit.counts.tally import Tally, grouped, total
from netguard.model import Outcome
from netguard.report.machines import Machine, machines
from netguard.report.objections import Objection, objections

Counts = dict[str, int]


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


class _Share(Struct, gc=False):
    """The decisions of one kind that have one half of their event in common."""

    half: What | Who
    outcome: str
    is_denied: bool
    times: int


class Breakdown:
    """Events are many, so they are first added up by each of their halves."""

    def __init__(self, tally: Tally) -> None:
        self._by_what = [_Share(what, what.outcome, what.denied, seen.times) for what, seen in tally.totals.items()]
        by_kind: defaultdict[tuple[str, bool], defaultdict[Who, int]] = defaultdict(lambda: defaultdict(int))
        for share, callers in zip(self._by_what, tally.table.values(), strict=True):
            by_who = by_kind[share.outcome, share.is_denied]
            for who, seen in callers.items():
                by_who[who] += seen.times
        self._by_who = [_Share(who, *kind, times) for kind, by_who in by_kind.items() for who, times in by_who.items()]

    def overall(self) -> Row:
        return _row("", self._by_who)

    def rows(self, field: str) -> list[Row]:
        """One for each value of a field of `What` or `Who`, the busiest first."""
        found = [_row(name, shares) for name, shares in grouped(*self._named(field)).items() if name]
        return sorted(found, key=lambda row: (-row.decisions, row.name))

    def counts(self, field: str) -> Counts:
        names, shares = self._named(field)
        return _highest_first(zip(names, [share.times for share in shares], strict=True))

    def _named(self, field: str) -> tuple[Iterable[str | None], list[_Share]]:
        shares = self._by_what if field in What.__struct_fields__ else self._by_who
        return map(operator.attrgetter(f"half.{field}"), shares), shares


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
    return _highest_first(
        (what.destination, total(callers.values()).bytes_out) for what, callers in tally.traffic.items()
    )


def _highest_first(amounts: Iterable[tuple[str | None, int]]) -> Counts:
    sums: defaultdict[str, int] = defaultdict(int)
    for name, amount in amounts:
        if name and amount:
            sums[name] += amount
    return {name: sums[name] for name in sorted(sorted(sums), key=sums.__getitem__, reverse=True)}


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


def _row(name: str, shares: Iterable[_Share]) -> Row:
    by_outcome: defaultdict[str, int] = defaultdict(int)
    denied = 0
    for share in shares:
        by_outcome[share.outcome] += share.times
        if share.is_denied:
            denied += share.times
    return Row(
        name,
        decisions=sum(by_outcome.values()),
        allowed=by_outcome[Outcome.ALLOWED],
        would_stop=by_outcome[Outcome.LOGGED],
        asked=by_outcome[Outcome.ASKED],
        blocked=by_outcome[Outcome.BLOCKED],
        denied=denied,
    )


def local_time(milliseconds: int, precision: str = "minutes") -> str:
    return datetime.fromtimestamp(milliseconds // 1000).isoformat(" ", precision)


def utc_time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).isoformat().replace("+00:00", "Z")
