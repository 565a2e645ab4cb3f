"""Backslash escapes as `$'...'`, `printf` and `echo -e` read them."""

import re

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))", re.S)
_ECHO_OCTAL = re.compile(r"(\\\\)|\\0([0-7]{1,3})")
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    # Octal and hexadecimal escapes give bytes, which together may spell one character.
    return _ESCAPE.sub(_character, text).encode(errors="surrogateescape").decode(errors="replace")


def unescape_as_echo(text: str) -> str:
    """There an octal escape is a zero and then three digits."""
    return unescape(_ECHO_OCTAL.sub(lambda found: found[1] or f"\\{found[2]:0>3}", text))


def _character(found: re.Match[str]) -> str:
    octal, byte, short, long, control, letter = found.groups()
    if octal or byte:
        return bytes([int(octal, 8) & 0xFF if octal else int(byte, 16)]).decode(errors="surrogateescape")
    if short or long:
        number = int(short or long, 16)
        return chr(number) if number < 0xD800 or 0xDFFF < number <= 0x10FFFF else "\ufffd"
    return chr(ord(control) & 0x1F) if control else _LETTERS.get(letter, found[0])
