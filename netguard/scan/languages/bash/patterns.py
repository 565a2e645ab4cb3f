"""Shell patterns, and the parameter operators that use them (`${x%.*}`, `${x//a/b}`)."""

import functools
import re
from collections.abc import Iterable

from netguard.scan.budget import Budget
from netguard.scan.posix_regex import compile_for
from netguard.scan.regexes import POSIX_CLASSES
from netguard.scan.values import HOLES, derived, is_known, known_prefix

_MAX_WORK = 3_000_000  # text length to the power of the number of stars: what backtracking may cost

_PIECE = re.compile(r"\\(.)|(\*+)|(\?)|\[([!^]?)(\]?(?>(?:\[:\w+:\]|\\.|[^\]])*))\]|(.)", re.S)


def escape(text: str) -> str:
    return re.sub(r"([][*?\\(])", r"\\\1", text)


def matches(pattern: str, text: str) -> bool | None:
    regex = _compile(pattern, text) if is_known(text) else None
    return None if regex is None else bool(regex.fullmatch(text))


def matches_in_any_case(pattern: str, text: str) -> bool | None:
    """None also where `nocasematch` would change the answer."""
    exact = matches(pattern, text)
    return exact if exact == matches(pattern.lower(), text.lower()) else None


def groups(budget: Budget, regex: str, text: str) -> list[str]:
    """`BASH_REMATCH`, if it is certain. Of alternatives, POSIX takes the longest and Python the first."""
    if not is_known(text) or "\n" in text + regex or re.search(r"\||\\[\w<>]|[*+?}][?+]", regex):
        return []
    budget.step(len(text))
    readings = [compile_for([text], [regex], "extended", ignore_case=nocasematch) for nocasematch in (False, True)]
    exact, folded = (reading and reading.search(text) for reading in readings)
    if not exact or not folded or exact.regs != folded.regs:
        return []
    return [exact[0], *exact.groups("")]


def trim(text: str, operator: str, pattern: str) -> str:
    """`#`, `##`, `%` or `%%`."""
    regex = _compile(pattern, text, extra_stars=1)
    if regex is None:
        return derived(text, pattern)
    from_start, longest = operator[0] == "#", len(operator) == 2
    cut = _cut(regex, text, from_start, longest)
    if cut is None:
        return text if is_known(text) or "*" not in pattern else derived(text)
    kept = text[cut:] if from_start else text[:cut]
    if is_known(text) or "*" not in pattern:
        return kept
    # The match may have ended inside a part that is not known, unless that would not change what is kept.
    is_certain = longest and is_known(kept) if from_start else not longest or cut <= len(known_prefix(text))
    return kept if is_certain else derived(text)


def _cut(regex: re.Pattern[str], text: str, from_start: bool, longest: bool) -> int | None:
    """Where a matching start ends, or a matching end starts."""
    cuts: Iterable[int] = range(len(text) + 1) if from_start != longest else range(len(text), -1, -1)
    if from_start:
        return next((at for at in cuts if regex.fullmatch(text, 0, at)), None)
    return next((at for at in cuts if regex.fullmatch(text, at)), None)


def replace(text: str, operator: str, pattern: str, replacement: str) -> str:
    """`/`, `//`, `/#` or `/%`."""
    regex = _compile(pattern, text, extra_stars=1 if "*" in pattern else 0)
    if regex is None or ("&" in replacement and pattern):  # since bash 5.2, `&` may stand for the match
        return derived(text, pattern, replacement)
    if operator in ("/#", "/%"):
        regex = re.compile(rf"\A{regex.pattern}" if operator == "/#" else rf"{regex.pattern}\Z", re.S)
    elif not pattern:
        return text
    if len(text) * len(replacement) > _MAX_WORK:
        return derived(text, replacement)
    return regex.sub(
        lambda found: replacement if found[0] or not found.start() or operator != "//" else "",
        text,
        count=0 if operator == "//" else 1,
    )


def _compile(pattern: str, text: str, extra_stars: int = 0) -> re.Pattern[str] | None:
    """None for a pattern that is not known, has an extended form, or could take long."""
    stars = pattern.strip("*").count("*") + extra_stars
    if "*" in pattern:
        stars += 1
    if len(pattern) > 1000 or not is_known(pattern) or len(text) ** min(stars, 30) > _MAX_WORK:
        return None
    return _translate(pattern)


@functools.lru_cache(512)
def _translate(pattern: str) -> re.Pattern[str] | None:
    if re.search(r"[?*+@!]\(|(?<!\\)\(.*\|", pattern):
        return None
    try:
        return re.compile("".join(map(_piece, _PIECE.finditer(pattern))), re.S)
    except re.error:
        return None


def _piece(found: re.Match[str]) -> str:
    escaped, star, question, negated, members, plain = found.groups()
    if star or question:
        return ".*" if star else f"[^{HOLES}]"
    if members is None:
        return re.escape(escaped or plain)
    members = re.sub(
        r"\[:(\w+):\]|\\(.)|([^-])|(?<=-)-",
        lambda member: POSIX_CLASSES.get(member[1], "") if member[1] else re.escape(member[2] or member[0]),
        members,
    )
    return f"[^{members}{HOLES}]" if negated else f"[{members}]"
