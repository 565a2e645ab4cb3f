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

_PATIENCE = 3.0  # seconds
# How long after its last change a file counts as whole, where the system cannot say that nobody is writing it.
_QUIET_IF_UNKNOWN = 0.05
_QUIET_IF_OPEN = 2.0  # some network file systems say so of every file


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
    return all(map(paths.is_unchanged, sources, sources.values()))


def changed_bytes(sources: Sources) -> int:
    now = {name: paths.signature(name) for name in sources}
    return sum(signature[1] for name, signature in now.items() if signature and signature != sources[name])


def _read_unless_written(file: Path, limit: int) -> bytes | None:
    if not stat.S_ISREG(os.stat(file).st_mode):
        raise InvalidPolicy(f"{file}: not a regular file")
    with file.open("rb") as stream:
        return None if _is_being_written(stream) else stream.read(limit + 1)


def _is_being_written(stream: BinaryIO) -> bool:
    quiet = _QUIET_IF_UNKNOWN
    if sys.platform == "linux":
        import fcntl
        import signal

        try:
            # The kernel refuses a read lease while anyone has the file open for writing.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # a writer's arrival would otherwise end this process
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return False
        except BlockingIOError:
            quiet = _QUIET_IF_OPEN
        except OSError:
            pass  # only a file's owner gets a lease
    return abs(time.time() - os.fstat(stream.fileno()).st_mtime) < quiet
