"""Records on standard output, for a container whose runtime collects them. Each process has a chain of its own."""

import errno
import functools
import os
import select
import sys
import threading
from collections.abc import Sequence

from netguard import locks
from netguard.audit import chain
from netguard.audit.keys import Key
from netguard.audit.stretches import STREAM, Stretch
from netguard.audit.written import Written


class Stream:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._mutex = threading.Lock()
        self._link = chain.origin(0)
        self._written, self._offset = Written(), 0
        self._torn = False

    def append(self, bodies: Sequence[bytes], key: Key) -> None:
        """Raises OSError, also where nobody reads the stream for too long."""
        with self._mutex:
            for body in bodies:
                line, link = chain.seal([body], self._link, key)
                self._write(b"\n" + line if self._torn else line)
                self._written.add(line, self._link, link, self._offset)
                self._link, self._offset = link, self._offset + len(line)

    def take_unsigned(self) -> list[Stretch]:
        return [Stretch.of(STREAM, run) for run in self._written.take()[0]]

    def _write(self, text: bytes) -> None:
        """In pieces that a pipe takes whole, so that no write blocks and other writers do not cut into a record."""
        while text:
            if not select.select([], [self._descriptor], [], locks.PATIENCE)[1]:
                raise OSError(errno.ETIMEDOUT, "nothing reads it")
            text = text[os.write(self._descriptor, text[: select.PIPE_BUF]) :]
            self._torn = bool(text)


@functools.cache
def of_process(descriptor: int, _pid: int) -> Stream | None:
    """None where it is closed or leads nowhere, as in netguard's resident process."""
    if sys.platform == "win32":  # it cannot tell whether a write would block
        return None
    try:
        return None if os.path.samestat(os.fstat(descriptor), os.stat(os.devnull)) else Stream(descriptor)
    except OSError:
        return None
