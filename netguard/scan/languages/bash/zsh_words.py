"""zsh's glob qualifiers, and the flags and modifiers of its parameters (zsh manual, 14.1.4, 14.3.1 and 14.8.7)."""

import os
import re
from collections.abc import Callable

from netguard.scan.values import derived

_CODE = (
    r"e(?:\{(?P<braced>.{0,2000}?)\}|\[(?P<bracketed>.{0,2000}?)\]|(?P<mark>[:_|!#'\"])(?P<marked>.{0,2000}?)(?P=mark))"
)
_QUALIFIER = re.compile(
    rf"""{_CODE}|\+(?P<function>\w+)|[oO][nLlamcdN]|[amc][Mwhmsd]?[-+]?(?:[0-9]+|\$\w+)
    |L[kmgtpKMGTP]?[-+]?[0-9]+|[lugY][-+]?[0-9]+
    |[ugfP]:[^:]*:|f[-+=]?[0-7?]+|\[[-\w$,]+\]|%[bc]?|[-/F.@=p*rwxAIERWXsStUG^MTNDn,]""",
    re.X | re.S,
)
_MODIFIERS = re.compile(r"(?>(?::(?:[aAcehlPqQrtu]|g?s[/:][^()`\n]*))*)")
_FLAG = re.compile(r"([sj])([:./_|])(.*?)\2|([sj])[({\[](.*?)[)}\]]|.", re.S)
_MODIFY: dict[str, Callable[[str], str]] = {
    "h": lambda path: os.path.dirname(path.rstrip("/")) or ("/" if path.startswith("/") else "."),
    "t": lambda path: os.path.basename(path.rstrip("/")),
    "r": lambda path: re.sub(r"\.[^./]*$", "", path),
    "l": str.lower,
    "u": str.upper,
}


def qualifiers(source: str, position: int) -> tuple[int, list[str], bool] | None:
    """At `(`: where the qualifiers end, the code that they run for each file, and whether they change its name.

    `(.om[1])` runs nothing, and `(e:'curl $REPLY':)` runs curl. None if this is not a list of qualifiers.
    """
    start = position = position + (3 if source.startswith("(#q", position) else 1)
    code = []
    while found := _QUALIFIER.match(source, position):
        position = found.end()
        if written := found["braced"] or found["bracketed"] or found["marked"] or found["function"]:
            code.append(written[1:-1] if written[0] == written[-1] and written[0] in "'\"" else written)
    modifiers = _MODIFIERS.match(source, position)
    assert modifiers
    if modifiers.end() == start or not source.startswith(")", modifiers.end()):
        return None
    return modifiers.end() + 1, code, bool(code or modifiers[0]) or "P:" in source[start:position]


def flagged(flags: str, value: str | list[str]) -> str | list[str]:
    """`${(f)text}` splits at newlines, `${(s:,:)text}` at commas, and `${(j:,:)array}` joins with them."""
    given = {found[1] or found[4] or found[0]: found[3] or found[5] or "" for found in _FLAG.finditer(flags)}
    words = [value] if isinstance(value, str) else value
    if not given.keys() <= set("fsj@LUue=~v") or given.get("s") == "":
        return derived(*words)
    if "j" in given:
        words = [given["j"].join(words)]
    if separator := "\n" if "f" in given else given.get("s"):
        words = [part for part in " ".join(words).split(separator) if part]
    elif "=" in given:
        words = " ".join(words).split()
    if "L" in given or "U" in given:
        words = [word.lower() if "L" in given else word.upper() for word in words]
    return list(dict.fromkeys(words)) if "u" in given else words


def modified(text: str, modifiers: str, resolve: Callable[[str], str]) -> str:
    """`${0:A:h}` is the folder of the script."""
    for letter in modifiers.split(":"):
        change = resolve if letter in "aAP" else _MODIFY.get(letter, derived)
        text = change(text)
    return text
