"""A decision for a person to read: each line of the text, with marks under the words that a destination came from."""

import re
import unicodedata

import click

from netguard.model import Decision, Destination, Fault, Findings, Gap, GapKind, Mode, Ruling, Span, Verdict
from netguard.terminal import printable

from .common import invoker, say

_COLOURS = {Verdict.ALLOWED: "green", Verdict.DENIED: "red", Verdict.ASK: "yellow"}
_UNREAD = {
    GapKind.BUDGET: "too large to read in full",
    GapKind.PARSE_ERROR: "does not parse",
    GapKind.COMPUTED_COMMAND: "runs a command that is computed",
    GapKind.COMPUTED_DESTINATION: "may connect to a host that is computed",
    GapKind.UNKNOWN_LANGUAGE: "is in a language that netguard does not read",
}
_UNREAD_SHOWN = 5
_WIDTH = 100  # of the text that is shown, where no terminal says
_MARGIN = 11  # the line's number, and a mark for what is cut at each end
_WORD = re.compile(r"""[^\s"'`;|&(),<>]+""")


def explain(decision: Decision, findings: Findings) -> None:
    text = findings.text
    _say_what_was_not_read(findings)
    if not decision.rulings:
        click.echo(f"Nothing {'that was read' if findings.unread else 'here'} reaches the network.")
        return
    shown = {(ruling.subject.target, ruling.verdict, ruling.subject.span): ruling for ruling in decision.rulings}
    for ruling in shown.values():
        colour = _COLOURS[ruling.verdict]
        say(_headline(ruling), click.style(f"{ruling.verdict:7}", fg=colour, bold=True) + "  ")
        spans = _spans(ruling, text)
        on_one_line = len(spans) == 2 and spans[1][1] - text.rfind("\n", 0, spans[0][0]) <= _width()
        for group in [spans] if on_one_line and "\n" not in text[spans[0][0] : spans[1][0]] else [[s] for s in spans]:
            _point(text, group, colour)
        if ruling.verdict is not Verdict.ALLOWED:
            say(ruling.advice[:1].upper() + ruling.advice[1:], " " * 9)
        click.echo()
    objections = any(ruling.verdict is not Verdict.ALLOWED for ruling in decision.rulings)
    if decision.mode is Mode.AUDIT:
        click.echo("Audit mode: this would go ahead" + (", and enforce mode would refuse it." if objections else "."))
    else:
        click.echo(f"Enforce mode: this would {'be refused' if objections else 'go ahead'}.")


def _say_what_was_not_read(findings: Findings) -> None:
    reasons = {gap.origin.file or "the project's code": _UNREAD.get(gap.kind, gap.kind) for gap in findings.unread}
    if not reasons:
        return
    say("This is committed or installed code, so it passes although netguard did not follow all of it:")
    for file, reason in list(reasons.items())[:_UNREAD_SHOWN]:
        click.echo(f"  {printable(file)}: {reason}")
    if len(reasons) > _UNREAD_SHOWN:
        click.echo(f"  and {len(reasons) - _UNREAD_SHOWN} more files")
    click.echo()


def _headline(ruling: Ruling) -> str:
    subject = ruling.subject
    name = f"{subject.target} {subject.kind}" if isinstance(subject, Gap) else subject.target
    without_rule = ruling.reason if isinstance(subject, Fault) else "no rule allows it"
    rule = f"rule {ruling.rule}" if ruling.rule else without_rule
    place = f" at {ruling.rule.place}" if ruling.rule and ruling.rule.place else ""
    via = f", from {subject.origin.file}" if isinstance(subject, Destination) and subject.origin.file else ""
    return f"{name}  ({rule}{place}{via})"


def _spans(ruling: Ruling, text: str) -> list[Span]:
    """The word that holds the host, if the command has it; else the command, after any word elsewhere that holds it."""
    span, destination = ruling.subject.span, ruling.destination
    if span is None or span[0] >= len(text):
        return []
    if destination is None or destination.origin.file:
        return [span]
    host = re.compile(rf"(?<![\w.-]){re.escape(destination.host)}(?![\w-]|\.\w)", re.I)
    if inside := host.search(text, *span):
        return [_word_around(text, inside)]
    earlier = list(host.finditer(text, max(span[0] - 100_000, 0), span[0]))
    return [_word_around(text, earlier[-1]), span] if earlier else [span]


def _word_around(text: str, found: re.Match[str]) -> Span:
    words = _WORD.finditer(text, max(found.start() - _WIDTH, 0), found.end() + _WIDTH)
    return next((word.span() for word in words if word.end() >= found.end()), found.span())


def _point(text: str, spans: list[Span], colour: str) -> None:
    start = spans[0][0]
    line_start = text.rfind("\n", 0, start) + 1
    line_end = found if (found := text.find("\n", start)) >= 0 else len(text)
    left = line_start if spans[-1][1] - line_start <= _width() else max(line_start, start - 20)
    right = min(line_end, left + _width())
    shown, marks = ("…", " ") if left > line_start else ("", "")
    for position, character in enumerate(text[left:right].removesuffix("\r").replace("\t", " "), left):
        shown += (visible := printable(character))
        marks += ("^" if any(first <= position < end for first, end in spans) else " ") * _columns(visible)
    number = text.count("\n", 0, start) + 1 if "\n" in text.rstrip() else ""
    click.echo(f"{number:>6} | {shown}{'…' if right < line_end else ''}")
    click.echo(f"       | {click.style(marks.rstrip(), fg=colour)}")


def _width() -> int:
    columns = invoker().widths[0]
    return max(columns - _MARGIN, 40) if columns else _WIDTH


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
