"""Backslash escapes as `$'...'`, `printf` and `echo -e` read them."""

import re

from netguard.scan.values import derived

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))", re.S)
_IN_ECHO = re.compile(r"\\(?:0([0-7]{0,3})|.)", re.S)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # Octal and hexadecimal escapes give bytes, which together may spell one character.
    return _ESCAPE.sub(_character, text).encode(errors="surrogateescape").decode(errors="replace")


def unescape_as_echo(text: str) -> str:
    """There an octal escape is a zero and then three digits, and a quote keeps its backslash."""
    # `\c` ends the output, and the shells disagree on `\101`.
    if any(found[0][1] in "c1234567" for found in _IN_ECHO.finditer(text)):
        return derived(text)
    return unescape(_IN_ECHO.sub(_as_in_printf, text))


def _as_in_printf(found: re.Match[str]) -> str:
    if found[1] is not None:
        return f"\\{found[1]:0>3}"
    return f"\\{found[0]}" if found[0][1] in "'\"?" else found[0]


def _character(found: re.Match[str]) -> str:
    octal, byte, short, long, control, letter = found.groups()
    if octal or byte:
        return bytes([int(octal, 8) & 0xFF if octal else int(byte, 16)]).decode(errors="surrogateescape")
    if short or long:
        number = int(short or long, 16)
        return chr(number) if number < 0xD800 or 0xDFFF < number <= 0x10FFFF else "\ufffd"
    return chr(ord(control) & 0x1F) if control else _LETTERS.get(letter, found[0])
