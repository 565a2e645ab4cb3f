"""Opening the files of a repository, any of which may be missing or damaged."""

import mmap
import os
import stat


class Unreadable(Exception):
    """The repository does not say, so the file in question counts as changed."""


def mapped(path: str) -> mmap.mmap | bytes | None:
    """The content of a regular file, of which only the parts that are used are read. None if there is no such file."""
    try:
        # Opening a FIFO would hang.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    except (OSError, ValueError):
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size <= mmap.PAGESIZE * 16:
            return os.read(descriptor, status.st_size)
        return mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
    except OSError:
        return None
    finally:
        os.close(descriptor)


def whole(path: str, limit: int) -> bytes | None:
    """None unless it is a regular file of at most `limit` bytes. Unlike a mapping, it may shrink while it is read."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return None
        with open(path, "rb", buffering=0) as file:
            return file.read(status.st_size + 1)
    except (OSError, ValueError):
        return None


def lines(path: str) -> list[str]:
    """Of a small file such as `HEAD`. Empty if there is no such file."""
    return os.fsdecode((mapped(path) or b"")[:65_536]).splitlines()
