"""Reading and writing at an offset, which Windows has no single call for."""

import os
import sys

if sys.platform == "win32":

    def read_at(descriptor: int, length: int, offset: int, /) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)

    def write_at(descriptor: int, content: bytes, offset: int, /) -> int:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, content)

else:
    read_at, write_at = os.pread, os.pwrite


def read_before(descriptor: int, end: int, length: int) -> bytes:
    return read_at(descriptor, length, end - length) if end > length else read_at(descriptor, end, 0)
