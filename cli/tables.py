"""Reports as tables for a terminal."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from netguard.report import formats
from netguard.report.summary import Row, local_time, overall, rows
from netguard.report.tally import Tally, total
from netguard.terminal import printable

if TYPE_CHECKING:
    from netguard.report.replay import Replay

_COUNTS = ("Decisions", "Allowed", "Denied", "Blocked")
_CHANGES = {
    "newly_refused": ("Newly refused", "red"),
    "newly_allowed": ("Newly allowed", "green"),
    "newly_asked": ("Newly asked about", "yellow"),
    "cannot_tell": ("Cannot tell: a path rule decides, and the log holds no paths", "yellow"),
}


def summary(tally: Tally, top: int) -> Iterator[str]:
    whole = overall(tally)
    if not whole.decisions:
        yield "0 decisions. Nothing that was recorded matches."
        return
    zone = time.strftime("%Z", time.localtime(whole.last // 1000))
    headline = click.style(f"{whole.decisions:,} decision{'' if whole.decisions == 1 else 's'}", bold=True)
    yield f"{headline} from {local_time(whole.first)} to {local_time(whole.last)} {zone}"
    asked = whole.decisions - whole.allowed - whole.denied
    denied = click.style(f"{whole.denied:,} denied", fg="red" if whole.denied else None)
    split = f" ({whole.blocked:,} blocked, {whole.denied - whole.blocked:,} let through by audit mode)"
    parts = [click.style(f"{whole.allowed:,} allowed", fg="green"), denied + (split if whole.denied else "")]
    yield ", ".join(parts + ([f"{asked:,} for a person to approve"] if asked else []))
    destinations = rows(tally, "destination")
    yield from _table(("Destination", *_COUNTS, "Last seen"), _with_last(destinations), top)
    if top and any(row.denied for row in destinations[top:]):
        refused = sorted((row for row in destinations if row.denied), key=lambda row: -row.denied)
        yield from _table(("Most denied", *_COUNTS, "Last seen"), _with_last(refused), top)
    for field in ("reason", "rule", "tool"):
        yield from _table((field.title(), *_COUNTS), [row[:5] for row in rows(tally, field)], top)
    if any(event.reason == "blocked-by-allowlist" for event in tally.events):
        yield "\n`netguard report --suggest` turns these records into an allow list."


def _with_last(found: list[Row]) -> list[Sequence[str | int]]:
    return [(*row[:5], local_time(row.last)) for row in found]


def replay(result: "Replay", top: int) -> Iterator[str]:
    for name, found in formats.changes(result):
        title, colour = _CHANGES[name]
        number = total(seen for _, seen in found).times
        if found or name in ("newly_refused", "newly_allowed"):
            yield click.style(f"{title}: {number:,}", bold=True, fg=colour if found else None)
            lines = [(change.target, seen.times, change.why, local_time(seen.last)) for change, seen in found]
            yield from _table(("Destination", "Decisions", "Under the new policy", "Last seen"), lines, top)
            yield ""
    yield f"Unchanged: {result.unchanged:,}"


def _table(header: Sequence[str], body: Sequence[Sequence[str | int]], top: int) -> Iterator[str]:
    """Names are never cut or wrapped, so that they can be copied and searched for."""
    if not body:
        return
    shown = body[: top or None]
    cells = [header, *([f"{v:,}" if isinstance(v, int) else printable(v) for v in row] for row in shown)]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    sides = [">" if isinstance(value, int) else "<" for value in body[0]]
    lines = ["  ".join(map("{:{}{}}".format, row, sides, widths)).rstrip() for row in cells]
    yield "\n" + click.style(lines[0], bold=True)
    yield from lines[1:]
    if len(body) > len(shown):
        yield click.style(f"... and {len(body) - len(shown):,} more; --top 0 shows all", dim=True)
