"""What a command's output goes to. The resident's client imports this, so it imports next to nothing."""

import os


def widths() -> tuple[int, int]:
    """The columns of stdout and of stderr; 0 where it is no terminal."""
    return _width(1), _width(2)


def _width(descriptor: int) -> int:
    try:
        return os.get_terminal_size(descriptor).columns
    except (OSError, ValueError):
        return 0
