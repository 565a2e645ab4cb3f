"""The resident's side of the named pipe, which `select` and `accept` can use as they would a listening socket."""

import _winapi
import contextlib
import ctypes
import os
import queue
import socket
import sys
import threading

from netguard.resident.windows import pipe, system

assert sys.platform == "win32"

_THIS_MACHINE_ONLY = 8  # PIPE_REJECT_REMOTE_CLIENTS


class Listener:
    """Each caller takes one instance of the pipe. A thread keeps a fresh one waiting, and rings once it is taken."""

    def __init__(self, path: str) -> None:
        ending, account = os.urandom(16), system.account()
        self._name = pipe.name(path, ending.hex())
        # Owned by this account; open to it alone; and neither read nor written from a lower integrity level.
        rights = f"O:{account}D:P(A;;GA;;;{account})S:(ML;;NRNW;;;{system.integrity_level()})"
        self._attributes = system.security_attributes(rights)
        self._taken: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        first = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        threading.Thread(target=self._admit, args=(first,), daemon=True).start()
        with open(path, "wb") as file:
            file.write(ending)

    def fileno(self) -> int:
        return self._bell.fileno()

    def setblocking(self, blocks: bool) -> None:
        self._bell.setblocking(blocks)

    def accept(self) -> tuple[pipe.Connection, None]:
        self._bell.recv(1)
        return pipe.Connection(self._taken.get(), 0), None

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, *_: object) -> None:
        """Those who still wait are hung up on, and so ask elsewhere."""
        self._ringer.close()
        self._bell.close()
        while not self._taken.empty():
            _winapi.CloseHandle(self._taken.get())

    def _new_instance(self, flags: int = 0) -> int:
        flags |= _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
        limits = (_winapi.PIPE_UNLIMITED_INSTANCES, pipe.BUFFER, pipe.BUFFER, 0)
        return _winapi.CreateNamedPipe(
            self._name, flags, _THIS_MACHINE_ONLY, *limits, ctypes.addressof(self._attributes)
        )

    def _admit(self, instance: int) -> None:
        with contextlib.suppress(OSError):  # the listener has closed
            while True:
                with contextlib.suppress(OSError):  # the caller has left already, which reading will show
                    _winapi.ConnectNamedPipe(instance, overlapped=True).GetOverlappedResult(True)
                # The next comes first: with no instance left, the name would be free for anyone.
                taken, instance = instance, self._new_instance()
                self._taken.put(taken)
                self._ringer.send(b".")
