"""The one lock between processes. It ends when its holder dies, and nobody waits for it for ever.

The hook's launcher loads this before `site`, so it imports only modules that are built in.
"""

import errno
import os
import sys
import time

PATIENCE = 4.0  # seconds; the hook must still answer within its own five

if sys.platform == "win32":
    import msvcrt

    def _lock_far_byte(descriptor: int, how: int) -> None:
        os.lseek(descriptor, 2**31 - 2, os.SEEK_SET)  # Windows locks bar readers too, so lock where no content is
        msvcrt.locking(descriptor, how, 1)

    def try_lock(descriptor: int) -> bool:
        try:
            _lock_far_byte(descriptor, msvcrt.LK_NBLCK)
        except OSError as error:  # Windows says EACCES of a lock that is taken, and Wine names no cause
            if error.errno and error.errno != errno.EACCES:
                raise
            return False
        return True

    def release(descriptor: int) -> None:
        _lock_far_byte(descriptor, msvcrt.LK_UNLCK)

    def _open_folder(folder: str) -> int:
        return os.open(os.path.join(folder, ".netguard-lock"), os.O_RDWR | os.O_CREAT, 0o600)

else:
    import fcntl

    _AT_ONCE = fcntl.LOCK_EX | fcntl.LOCK_NB

    def try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, _AT_ONCE)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def release(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _open_folder(folder: str) -> int:
        return os.open(folder, os.O_RDONLY)


def acquire(descriptor: int, deadline: float) -> None:
    """Lock an open file, or raise TimeoutError at the `time.monotonic()` given.

    It polls, because a blocking wait would never end behind a holder that was stopped with Ctrl-Z.
    """
    pause = 0.000_05
    while not try_lock(descriptor):
        if time.monotonic() > deadline:
            raise busy()
        time.sleep(pause)
        pause = min(pause * 2, 0.002)


def busy(path: str | None = None) -> TimeoutError:
    return TimeoutError(errno.ETIMEDOUT, "another process has held its lock for too long", path)


class FolderLock:
    """`with FolderLock(folder):` keeps out every other process and thread that does the same.

    It is for files that are replaced as a whole, on which a lock would not outlast the change. The folder must exist.
    """

    def __init__(self, folder: "str | os.PathLike[str]", patience: float = PATIENCE) -> None:
        self._folder = os.fspath(folder)
        self._patience = patience

    def __enter__(self) -> None:
        descriptor = _open_folder(self._folder)
        try:
            acquire(descriptor, time.monotonic() + self._patience)
        except BaseException as error:
            os.close(descriptor)
            if isinstance(error, TimeoutError):
                raise busy(self._folder) from None
            raise
        self._descriptor = descriptor

    def __exit__(self, *_: object) -> None:
        try:
            release(self._descriptor)  # closing alone would not free it while a forked child has a copy
        finally:
            os.close(self._descriptor)
