"""The file operations that differ on Windows: access at an offset, and a lock that ends when its holder dies."""

import errno
import os
import sys
import time

PATIENCE = 4.0  # seconds; the hook must still answer within its own five

if sys.platform == "win32":
    import msvcrt

    def _lock_far_byte(descriptor: int, how: int) -> None:
        os.lseek(descriptor, 2**31 - 2, os.SEEK_SET)  # Windows locks bar readers too, so lock where no record is
        msvcrt.locking(descriptor, how, 1)

    def _try_lock(descriptor: int) -> None:
        _lock_far_byte(descriptor, msvcrt.LK_NBLCK)

    def unlock(descriptor: int) -> None:
        _lock_far_byte(descriptor, msvcrt.LK_UNLCK)

    def read_at(descriptor: int, length: int, offset: int, /) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)

    def write_at(descriptor: int, content: bytes, offset: int, /) -> int:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, content)

else:
    import fcntl

    read_at, write_at = os.pread, os.pwrite

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def read_before(descriptor: int, end: int, length: int) -> bytes:
    return read_at(descriptor, length, end - length) if end > length else read_at(descriptor, end, 0)


def lock(descriptor: int, deadline: float) -> None:
    """Polls, because a blocking wait would never end behind a holder that was stopped with Ctrl-Z."""
    pause = 0.000_05
    while True:
        try:
            return _try_lock(descriptor)
        except (BlockingIOError, PermissionError):
            if time.monotonic() > deadline:
                raise busy() from None
        time.sleep(pause)
        pause = min(pause * 2, 0.002)


def busy() -> OSError:
    return OSError(errno.ETIMEDOUT, f"another writer has held its lock for {PATIENCE:g} seconds")
