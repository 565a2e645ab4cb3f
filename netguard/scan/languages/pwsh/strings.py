"""Regular expressions, wildcards and format strings, as .NET reads them."""

import fnmatch
import re
from collections.abc import Sequence

from netguard.scan import regexes
from netguard.scan.budget import Budget
from netguard.scan.languages.pwsh import values
from netguard.scan.languages.pwsh.values import Table, Value
from netguard.scan.values import OPAQUE

_MAX_REPLACED = 4_000_000  # characters that a replacement may give at worst
_FIELD = re.compile(r"\{\{|\}\}|\{([0-9]{1,4})\s*(?:,\s*(-?[0-9]{1,3}))?(?::([^{}]*))?\}")
_REFERENCE = re.compile(r"\$(?:([0-9]{1,2})|\{(\w+)\}|([$&]))")


def regex(pattern: str, subject: str, budget: Budget, ignore_case: bool = True) -> re.Pattern[str] | None:
    return regexes.compiled(budget, pattern, subject, re.I if ignore_case else 0)


def substitute(pattern: re.Pattern[str], subject: str, replacement: str) -> str:
    def expand(found: re.Match[str]) -> str:
        groups = captures(found).entries | {"$": "$", "&": found[0]}
        return _REFERENCE.sub(lambda name: groups.get((name[1] or name[2] or name[3]).lower(), name[0]), replacement)

    is_small = len(subject) * (len(replacement) + len(subject) * replacement.count("$")) < _MAX_REPLACED
    return pattern.sub(expand, subject) if is_small else values.derived(subject, replacement)


def captures(found: re.Match[str]) -> Table:
    numbered = [(str(number), group) for number, group in enumerate((found[0], *found.groups("")))]
    return Table("hashtable", [*numbered, *found.groupdict("").items()])


def is_like(subject: str, wildcard: str) -> bool:
    return fnmatch.fnmatchcase(subject.lower(), wildcard.lower())


def formatted(template: str, arguments: Sequence[Value]) -> str:
    pieces, position = [], 0
    for found in _FIELD.finditer(template):
        pieces += [template[position : found.start()], _field(found, arguments)]
        position = found.end()
    return values.joined_text("", [*pieces, template[position:]])


def _field(found: re.Match[str], arguments: Sequence[Value]) -> str:
    if found[1] is None:
        return found[0][0]
    if int(found[1]) >= len(arguments):
        return values.derived(*arguments)
    written, width = styled(arguments[int(found[1])], found[3] or ""), int(found[2] or 0)
    return written.rjust(width) if width > 0 else written.ljust(-width)


def styled(value: Value, style: str) -> str:
    if not style or type(value) not in (int, float):
        return values.text(value)
    if found := re.fullmatch(r"[dD]([0-9]?)|(0{1,9})", style):
        return values.text(value).zfill(len(found[2]) if found[2] else int(found[1] or 0))
    return OPAQUE
