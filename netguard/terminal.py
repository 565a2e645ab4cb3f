"""Text from outside, on its way to a terminal."""


def printable(text: str) -> str:
    """With nothing left in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
