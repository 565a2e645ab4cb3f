"""Partly known text: an ordinary string in which a noncharacter stands for each part that is not known.

Joining, slicing and formatting therefore work as they do on any string.
"""

import re

UNKNOWN = "\ufdd0"  # any text
DOWNLOADED = "\ufdd1"  # any text, from the network
OPAQUE = "\ufdd2"  # a number or a secret: not known, but free of spaces and of the delimiters of a URL

HOLES = UNKNOWN + DOWNLOADED + OPAQUE
HOLE = re.compile(f"[{HOLES}]")


def is_known(text: str) -> bool:
    return text.isascii() or not HOLE.search(text)


def is_open(text: str) -> bool:
    """Some part could be anything, delimiters included."""
    return UNKNOWN in text or DOWNLOADED in text


def known_prefix(text: str) -> str:
    return HOLE.split(text, 1)[0]


def derived(*sources: str) -> str:
    """The result of a computation that is not followed. What came from the network stays marked."""
    return DOWNLOADED if DOWNLOADED in "".join(sources) else UNKNOWN
