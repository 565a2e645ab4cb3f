"""The regular expressions of grep and sed as Python's, where matching cannot take long."""

import functools
import re
from collections.abc import Sequence

from netguard.scan.regexes import POSIX_CLASSES
from netguard.scan.values import is_known

_MAX_WORK = 20_000_000  # over all lines, the length to the power of the number of repeats

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|.", re.S)
_SPECIAL_WHEN_EXTENDED = "(){}|+?"
_MEMBER = re.compile(r"\[:(\w+):\]|(\\[nt])|([^-])|(?<=-)-")


def compile_for(
    lines: Sequence[str], patterns: Sequence[str], syntax: str, *, ignore_case: bool = False, frame: str = "{}"
) -> re.Pattern[str] | None:
    """`syntax` is `basic`, `extended` or `fixed`. None for a pattern that is not understood or may take long."""
    written = "\n".join(patterns)
    found = _translate(written, syntax, ignore_case, frame) if len(written) < 2000 and is_known(written) else None
    if found is None:
        return None
    regex, repeats = found
    return regex if sum(len(line) ** repeats for line in lines) <= _MAX_WORK else None


@functools.lru_cache(256)
def _translate(written: str, syntax: str, ignore_case: bool, frame: str) -> tuple[re.Pattern[str], int] | None:
    if syntax == "fixed":
        pieces = ["|".join(map(re.escape, written.split("\n")))]
    else:
        pieces = [_piece(token, syntax == "extended") for token in _TOKEN.findall(written)]
    pairs = list(zip(["", *pieces], pieces, strict=False))
    if (
        any(before in (")", "*", "+", "}") and piece in ("*", "+", "{") for before, piece in pairs)
        or pieces.count("?") + pieces.count("|") > 12
    ):
        return None
    # A repeat of a narrow set seldom has much to give back, so only wide ones count in full.
    repeats = sum(1 if before[:2] in (".", "[^") else 0.5 for before, piece in pairs if piece in ("*", "+", "{"))
    try:
        return re.compile(frame.format("".join(pieces)), re.I if ignore_case else 0), min(int(repeats + 1), 9)
    except (re.error, OverflowError):
        return None


def _piece(token: str, extended: bool) -> str:
    if token == "\n":
        return "|"
    if token[0] == "[" and len(token) > 1:
        negation = "^" if token[1] == "^" else ""
        members = _MEMBER.sub(
            lambda m: POSIX_CLASSES.get(m[1], "") if m[1] else m[2] or re.escape(m[0]), token[1 + len(negation) : -1]
        )
        return f"[{negation}{members}]"
    if token[-1] in _SPECIAL_WHEN_EXTENDED:
        return token[-1] if extended != (token[0] == "\\") else re.escape(token[-1])
    if token in (r"\<", r"\>"):
        return r"\b"
    return token if token in ".*^$," or (token[0] == "\\" and token[1:].isalnum()) else re.escape(token[-1])
