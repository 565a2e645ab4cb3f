"""The regular expressions of grep, sed and `[[ =~ ]]` as Python's, where both agree and matching cannot take long.

The pattern is cut into tokens, and each becomes one piece: the basic `^\\(a\\+\\)+$` is `^`, `(`, `a`, `+`, `)`, `\\+`,
`\\Z`. A token on which GNU, BSD and Python differ, such as `\\d`, makes the whole pattern unknown.
"""

import functools
import re
from collections.abc import Sequence

from netguard.scan.regexes import POSIX_CLASSES
from netguard.scan.values import is_known

_MAX_WORK = 20_000_000  # over all lines, the length to the power of the number of repeats
_MAX_PATTERN = 2000
_MAX_CHOICES = 12  # `|` and `?` together
_LONGEST_CHECKED = 500  # characters of a line on which a match is checked to be the longest

BRACKETS = r"\[\^?\]?(?>(?:\[:\w{1,9}:\]|[^\]\n]){0,200})\]"
_TOKEN = re.compile(rf"\\.|{BRACKETS}|.", re.S)
_MEMBER = re.compile(r"\[:(\w+):\]|([^\\]-[^\\\[])|(.)", re.S)
_RANGE = re.compile(r"[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]")
_BAD_INTERVAL = re.compile(r"\{(?![0-9]+(?:,[0-9]*)?\})")
_REPEATS = ("*", "+", "{", "?")
_STARTS = ("", "(", "|")
_ESCAPES = {
    **{escape: escape for escape in (r"\w", r"\W", r"\s", r"\S", r"\b")},
    r"\<": r"(?:\b(?=\w))",
    r"\>": r"(?:\b(?<=\w))",
}


class _NotUnderstood(Exception):
    pass


def compile_for(
    lines: Sequence[str], patterns: Sequence[str], syntax: str, *, ignore_case: bool = False, frame: str = "{}"
) -> re.Pattern[str] | None:
    """`syntax` is `basic`, `extended` or `fixed`. None for a pattern that is not understood or may take long."""
    written = "\n".join(patterns)
    if len(written) >= _MAX_PATTERN or not is_known(written):
        return None
    found = _translate(written, syntax, ignore_case, frame)
    if found is None:
        return None
    regex, repeats = found
    return regex if sum(len(line) ** repeats for line in lines) <= _MAX_WORK else None


def matches(regex: re.Pattern[str], line: str) -> list[re.Match[str]] | None:
    """Each match as POSIX finds them. None where it would take a longer one than Python: `a|ab` in `ab`."""
    has_choices = "|" in regex.pattern or ")?" in regex.pattern
    found: list[re.Match[str]] = []
    for match in regex.finditer(line):
        if has_choices and not _is_longest(match, line):
            return None
        if match[0] or not found or found[-1].end() != match.start():
            found.append(match)
    return found


def _is_longest(match: re.Match[str], line: str) -> bool:
    ends = range(match.end() + 1, len(line) + 1)
    return len(line) <= _LONGEST_CHECKED and not any(match.re.fullmatch(line, match.start(), end) for end in ends)


@functools.lru_cache(256)
def _translate(written: str, syntax: str, ignore_case: bool, frame: str) -> tuple[re.Pattern[str], int] | None:
    pieces: list[str] = []
    try:
        for pattern in written.split("\n"):
            pieces += [*(map(re.escape, pattern) if syntax == "fixed" else _pieces(pattern, syntax == "extended")), "|"]
        pieces.pop()
        repeats = _repeats(pieces)
        if frame == "{}" and "|" not in pieces:  # `^` leaves one place to start, and a last `.*` never gives back
            repeats = max(repeats - (pieces[:1] == ["^"]) - (pieces[-2:] == [".", "*"]), 1)
        return re.compile(frame.format("".join(pieces)), re.S | re.I if ignore_case else re.S), repeats
    except (_NotUnderstood, re.error, OverflowError):
        return None


def _repeats(pieces: list[str]) -> int:
    """The power of a line's length that backtracking may cost."""
    if pieces.count("?") + pieces.count("|") > _MAX_CHOICES:
        raise _NotUnderstood
    weight = 1.0
    for before, piece in zip(["", *pieces], pieces, strict=False):
        if piece in _REPEATS and before in (*_STARTS, *_REPEATS, "}", "^"):  # to Python `+?` is lazy, and `(?` special
            raise _NotUnderstood
        if piece in ("*", "+", "{"):
            if before == ")":
                raise _NotUnderstood
            # A repeat of a narrow set seldom has much to give back, so only wide ones count in full.
            weight += 1 if before[:2] in (".", "[^") else 0.5
    return min(int(weight), 11)


def _pieces(pattern: str, extended: bool) -> list[str]:
    pieces = [_piece(token, extended) for token in _TOKEN.findall(pattern)]
    if _BAD_INTERVAL.search("".join(piece for piece in pieces if len(piece) == 1)):
        raise _NotUnderstood
    if not extended:  # there an anchor in the middle is a plain character
        for at, (before, piece, after) in enumerate(zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False)):
            if (piece == "^" and before not in _STARTS) or (piece == "$" and after not in ("", ")", "|")):
                pieces[at] = re.escape(piece)
    return [r"\Z" if piece == "$" else piece for piece in pieces]


def _piece(token: str, extended: bool) -> str:
    if token in ("[", "\\"):
        raise _NotUnderstood
    if token[0] == "[":
        negation = "^" if token[1] == "^" else ""
        return f"[{negation}{_MEMBER.sub(_member, token[1 + len(negation) : -1])}]"
    is_escaped = token[0] == "\\"
    if token[-1] in "(){}|+?":
        return token[-1] if extended != is_escaped else re.escape(token[-1])
    if token in _ESCAPES:
        return _ESCAPES[token]
    if is_escaped and (token[1].isalnum() or token[1] in "`'"):
        raise _NotUnderstood
    return token if token in ".*^$," else re.escape(token[-1])


def _member(found: re.Match[str]) -> str:
    name, span, character = found.groups()
    if name in POSIX_CLASSES:
        return POSIX_CLASSES[name]
    if span and _RANGE.fullmatch(span):
        return span
    following = found.string[found.end() : found.end() + 1]
    if not character or (character == "[" and following in ("=", ".", ":")):
        raise _NotUnderstood
    if character == "\\" and following.isalpha():  # `[\t]` is a tab to GNU sed, and two characters to grep
        raise _NotUnderstood
    return re.escape(character)
