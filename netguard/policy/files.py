"""Reading a file of the policy whole, even while an editor is saving it in place."""

import os
import stat
import sys
import time
from pathlib import Path
from typing import BinaryIO

from netguard import paths, yamlfile
from netguard.errors import InvalidPolicy, why_unavailable

Sources = dict[str, tuple[int, ...] | None]  # each path that was looked at, with its signature from before

_PATIENCE = 1.0  # seconds
_QUIET = 0.05  # where the system cannot say whether a file is being written, this long after its last change it is not


def read_whole(file: Path, sources: Sources | None = None, limit: int = yamlfile.MAX_BYTES) -> bytes:
    """At most one byte more than `limit`. Half of a policy may parse, and lack its `deny`. Raises InvalidPolicy."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        before = paths.signature(file)
        if sources is not None:
            sources[str(file)] = before
        try:
            content = _read_unless_written(file, limit)
        except OSError as error:
            raise InvalidPolicy(f"{file}: {why_unavailable(error)}") from None
        if content is not None and paths.signature(file) == before:
            return content
        if time.monotonic() > deadline:
            raise InvalidPolicy(f"{file}: another program is still writing it")
        time.sleep(0.002)


def are_current(sources: Sources) -> bool:
    return all(paths.signature(name) == seen for name, seen in sources.items())


def _read_unless_written(file: Path, limit: int) -> bytes | None:
    if not stat.S_ISREG(os.stat(file).st_mode):
        raise InvalidPolicy(f"{file}: not a regular file")
    with file.open("rb") as stream:
        return None if _is_being_written(stream) else stream.read(limit + 1)


def _is_being_written(stream: BinaryIO) -> bool:
    if sys.platform == "linux":
        import fcntl
        import signal

        try:
            # The kernel refuses a read lease while anyone has the file open for writing.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # a writer's arrival would otherwise end this process
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return False
        except OSError:
            pass  # or it is another's file, or on a file system without leases, some of which answer as if it were open
    return abs(time.time() - os.fstat(stream.fileno()).st_mtime) < _QUIET
