"""What Windows has no single call for: reading and writing at an offset, and opening a file that may be renamed."""

import contextlib
import os
import sys

if sys.platform == "win32":
    _SHARE_ALL = 7  # reading, writing, and also renaming, which `os.open` leaves out
    _OPEN_ALWAYS = 4

    def open_movable(path: str | os.PathLike[str], flags: int, _mode: int = 0, /) -> int:
        import _winapi
        import msvcrt

        access = _winapi.GENERIC_READ | (_winapi.GENERIC_WRITE if flags & os.O_RDWR else 0)
        how = _OPEN_ALWAYS if flags & os.O_CREAT else _winapi.OPEN_EXISTING
        try:
            handle = _winapi.CreateFile(os.fspath(path), access, _SHARE_ALL, _winapi.NULL, how, 0, _winapi.NULL)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        return msvcrt.open_osfhandle(handle, flags & os.O_APPEND | os.O_NOINHERIT)

    def read_at(descriptor: int, length: int, offset: int, /) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)

    def write_at(descriptor: int, content: bytes, offset: int, /) -> int:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, content)

else:
    open_movable, read_at, write_at = os.open, os.pread, os.pwrite


def leave_access_time(descriptor: int) -> None:
    """Otherwise each read that follows a write changes the file's inode. Only the file's owner may ask for this."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETFL, fcntl.fcntl(descriptor, fcntl.F_GETFL) | os.O_NOATIME)


def read_before(descriptor: int, end: int, length: int) -> bytes:
    return read_at(descriptor, length, end - length) if end > length else read_at(descriptor, end, 0)
