"""The figures of a report."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec

from netguard.model import Outcome, Verdict
from netguard.report.events import Event
from netguard.report.tally import Seen, Tally, total

Counts = dict[str, int]


class Summary(msgspec.Struct, forbid_unknown_fields=True):
    """What `netguard report --json` prints. Each map runs from the highest count down."""

    decisions: Annotated[int, msgspec.Meta(description="Allowed, denied, and those the policy asks a person about.")]
    allowed: int
    denied: Annotated[int, msgspec.Meta(description="The policy said no, whatever the mode.")]
    blocked: Annotated[int, msgspec.Meta(description="Denied, and really refused.")]
    unreadable_lines: Annotated[int, msgspec.Meta(description="In all files read, whatever the filters.")]
    by_destination: Annotated[Counts, msgspec.Meta(description="Without the port.")]
    by_reason: Counts
    by_rule: Counts
    by_tool: Counts


class Row(NamedTuple):
    """The decisions that share a destination, a tool or the like."""

    name: str
    decisions: int
    allowed: int
    denied: int
    blocked: int
    first: int
    last: int


def summarise(tally: Tally) -> Summary:
    def counts(name_of: Callable[[Event], str | None]) -> Counts:
        found: Counter[str] = Counter()
        for event, seen in tally.events.items():
            if name := name_of(event):
                found[name] += seen.times
        return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))

    everything = overall(tally)
    return Summary(
        everything.decisions,
        everything.allowed,
        everything.denied,
        everything.blocked,
        tally.unreadable.lines,
        by_destination=counts(lambda event: event.destination),
        by_reason=counts(lambda event: event.reason),
        by_rule=counts(lambda event: event.rule),
        by_tool=counts(lambda event: event.tool),
    )


def overall(tally: Tally) -> Row:
    return _row("", tally.events.items())


def rows(tally: Tally, field: str) -> list[Row]:
    """One for each value of a field of `Event`, the busiest first."""
    groups: dict[str, list[tuple[Event, Seen]]] = {}
    for event, seen in tally.events.items():
        if name := getattr(event, field):
            groups.setdefault(name, []).append((event, seen))
    return sorted((_row(name, group) for name, group in groups.items()), key=lambda row: (-row.decisions, row.name))


def _row(name: str, group: Iterable[tuple[Event, Seen]]) -> Row:
    allowed = denied = blocked = 0
    sightings = []
    for event, seen in group:
        sightings.append(seen)
        if event.denied:
            denied += seen.times
            blocked += seen.times if event.outcome == Outcome.BLOCKED else 0
        elif event.verdict == Verdict.ALLOWED:
            allowed += seen.times
    decisions, first, last = total(sightings)
    return Row(name, decisions, allowed, denied, blocked, first, last)


def local_time(milliseconds: int, precision: str = "minutes") -> str:
    return datetime.fromtimestamp(milliseconds // 1000).isoformat(" ", precision)


def utc_time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).isoformat().replace("+00:00", "Z")
