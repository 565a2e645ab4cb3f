"""Reports as text for a terminal."""

import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from netguard.audit.counts.events import Event
from netguard.audit.counts.sightings import Seen, total
from netguard.audit.counts.tally import Tally
from netguard.model import Outcome, Reason
from netguard.report import formats, words
from netguard.report.machines import Machine
from netguard.report.objections import Objection, objections
from netguard.report.summary import Breakdown, Row, bytes_out
from netguard.report.today import Today, of_all
from netguard.report.words import local_time
from netguard.terminal import printable

from .colours import COLOURS
from .common import invoker, wrap

if TYPE_CHECKING:
    from netguard.report.replay import Replay

_COUNTS = tuple(word.capitalize() for word in words.OUTCOMES.values())
_EFFECTS = {
    "newly_refused": ("Newly refused", "red"),
    "newly_allowed": ("Newly allowed", "green"),
    "newly_asked": ("Newly asked about", "yellow"),
    "cannot_tell": ("Cannot tell: a path rule decides, and the log holds no paths", "yellow"),
    "still_stopped": ("Refused or asked about, as before", None),
}
_INDENT = " " * 6
_NAMED = 3  # commands or projects beside one objection


def summary(tally: Tally, top: int, fleet: list[Machine], today: Callable[[Event], Today]) -> Iterator[str]:
    breakdown = Breakdown(tally)
    whole = breakdown.overall()
    if not whole.decisions:
        yield "0 decisions. Nothing that was recorded matches."
        yield from _machines(fleet, top)
        return
    yield from _headline(whole, total(tally.totals.values()))
    found = objections(tally)
    for outcome, title in ((Outcome.LOGGED, "Enforce mode would stop"), (Outcome.BLOCKED, "Stopped")):
        yield from _objections(title, [each for each in found if each.outcome == outcome], top, today)
    yield from _machines(fleet, top)
    yield from _counts("Destination", breakdown.rows("destination"), top)
    yield from _table(
        ("Destination", "Sent"), [(name, words.size(sent)) for name, sent in bytes_out(tally).items()], top
    )
    yield from _table(("Reason", *_COUNTS), _reasons(tally), top)
    yield from _counts("Command", breakdown.rows("command"), top)
    if any(who.program and not who.command for who in tally.callers):  # connections have only a program
        yield from _counts("Program", breakdown.rows("program"), top)
    for field in ("project", "rule", "tool"):
        yield from _counts(field.title(), breakdown.rows(field), top)
    if len(fleet) > 1:
        yield from _counts("Machine", breakdown.rows("device.name"), top)
    if any(each.reason == Reason.ALLOWLIST for each in found):
        yield "\n`netguard report --suggest` turns these records into an allow list."


def _headline(whole: Row, seen: Seen) -> Iterator[str]:
    zone = time.strftime("%Z", time.localtime(seen.last // 1000))
    decisions = click.style(words.counted(whole.decisions, "decision"), bold=True)
    yield f"{decisions} from {local_time(seen.first)} to {local_time(seen.last)} {zone}"
    parts = {
        Outcome.ALLOWED: (whole.allowed, "allowed"),
        Outcome.LOGGED: (whole.would_stop, "went ahead that enforce mode would stop"),
        Outcome.ASKED: (whole.asked, "asked"),
        Outcome.BLOCKED: (whole.blocked, "stopped"),
    }
    yield ", ".join(
        click.style(f"{number:,} {said}", fg=COLOURS[outcome] if number else None)
        for outcome, (number, said) in parts.items()
        if number or outcome in (Outcome.ALLOWED, Outcome.BLOCKED)
    )


def _objections(title: str, found: list[Objection], top: int, today: Callable[[Event], Today]) -> Iterator[str]:
    """Those that the policy has come to allow need no decision, and are only counted."""
    if not found:
        return
    yield "\n" + click.style(title, bold=True, fg=COLOURS[found[0].outcome])
    waiting, shown, lifted = iter(found), 0, 0
    while (not top or shown < top) and (objection := next(waiting, None)):
        now = of_all(map(today, objection.events))
        if now.is_allowed:
            lifted += objection.seen.times
        else:
            shown += 1
            yield from _objection(objection, now)
    if lifted:
        yield f"  Left out: {words.counted(lifted, 'call')} that the policy has allowed since."
    yield from _more(sum(1 for _ in waiting))


def _objection(objection: Objection, now: Today) -> Iterator[str]:
    clients = sorted(filter(None, {event.who.client for event in objection.events}))
    origin = {"from": _some(objection.commands), "in": _some(objection.projects), "for": _some(clients)}
    yield from _finding(objection.target, objection.seen.times, objection.why, origin)
    if now.obstacle:
        yield from _indented(now.obstacle)
    if now.remedy:
        yield _INDENT + click.style(printable(now.remedy), fg="cyan")  # on one line, to be copied


def _finding(target: str, calls: int, why: str, origin: dict[str, str]) -> Iterator[str]:
    """`origin` has the words that follow `from`, `in` and the like. A call with no destination goes by its command."""
    if target.startswith("(") and origin["from"]:
        target, origin = origin["from"], origin | {"from": ""}
    subject = printable(target)
    first, *more = _lines(f"  {subject}, {words.counted(calls, 'call')}: {printable(why)}")
    yield first.replace(subject, click.style(subject, bold=True), 1)
    yield from more
    if context := " ".join(f"{word} {text}" for word, text in origin.items() if text):
        yield from _indented(context)


def _indented(text: str) -> list[str]:
    return _lines(_INDENT + printable(text))


def _lines(text: str) -> list[str]:
    width = invoker().widths[0]
    return wrap(text, width, _INDENT) if width else [text]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _machines(fleet: list[Machine], top: int) -> Iterator[str]:
    """Those that need a look come first."""
    if len(fleet) < 2:
        return
    lines = [
        (
            machine.device.name,
            machine.mode or "",
            f"{machine.policy or ''} {(machine.policy_uid or '').removeprefix('sha256:')[:8]}",
            local_time(machine.last_seen),
            "SILENT" if machine.is_silent else "",
        )
        for machine in sorted(fleet, key=lambda machine: (not machine.is_silent, machine.mode != "audit"))
    ]
    yield from _table(("Machine", "Mode", "Policy", "Last sign of life", ""), lines, top)


def _reasons(tally: Tally) -> list[Sequence[str | int]]:
    """By their words, as one code stands for an unlisted host, a question and a request that its entry leaves out."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for what, seen in tally.totals.items():
        if what.reason:
            counts[words.reason(what)][what.outcome] += seen.times
    busiest_first = sorted(counts, key=lambda why: (-counts[why].total(), why))
    return [(why, *(counts[why][outcome] for outcome in words.OUTCOMES)) for why in busiest_first]


def _counts(title: str, found: list[Row], top: int) -> Iterator[str]:
    lines = [(row.name, row.allowed, row.would_stop, row.asked, row.blocked) for row in found]
    return _table((title, *_COUNTS), lines, top)


def replay(result: "Replay", top: int) -> Iterator[str]:
    from netguard.report.replay import Effect

    yield click.style(f"In enforce mode this policy would stop {words.counted(result.would_stop, 'call')}.", bold=True)
    if unknown := result.decisions(Effect.CANNOT_TELL):
        yield f"It may stop up to {unknown:,} more, depending on their paths."
    for effect in result.effects:
        title, colour = _EFFECTS[effect]
        found = formats.ranked(result, effect)
        if found or effect in ("newly_refused", "newly_allowed"):
            yield "\n" + click.style(f"{title}: {result.decisions(effect):,}", bold=True, fg=colour if found else None)
            for change, seen in found[: top or None]:
                origin = {"from": change.command, "in": change.project}
                yield from _finding(change.target, seen.times, words.REASONS.get(change.why, change.why), origin)
            yield from _more(max(len(found) - top, 0) if top else 0)
    yield f"\nUnchanged: {result.unchanged:,}"


def _table(header: Sequence[str], body: Sequence[Sequence[str | int]], top: int) -> Iterator[str]:
    """Names are never cut or wrapped, so that they can be copied and searched for."""
    if not body:
        return
    shown = list(itertools.islice(body, top or None))
    cells = [header, *([f"{v:,}" if isinstance(v, int) else printable(v) for v in row] for row in shown)]
    widths = [min(max(map(len, column)), 42) for column in zip(*cells, strict=True)]
    sides = [">" if isinstance(value, int) else "<" for value in body[0]]
    heading, *lines = ("  ".join(map("{:{}{}}".format, row, sides, widths)).rstrip() for row in cells)
    yield "\n" + click.style(heading, bold=True)
    yield from lines
    yield from _more(len(body) - len(shown))


def _more(number: int) -> Iterator[str]:
    if number:
        yield click.style(f"... and {number:,} more; --top 0 shows all", dim=True)
