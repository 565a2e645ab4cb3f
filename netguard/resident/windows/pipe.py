"""One end of a named pipe, with the few methods of a socket that netguard uses. Part of the hook's client."""

import _winapi
import os
import sys
import time

from netguard.resident.windows import system

assert sys.platform == "win32"

PEEK = 2  # a flag of `recv`
BUFFER = 65536

_BUSY, _PENDING = _winapi.ERROR_PIPE_BUSY, _winapi.ERROR_IO_PENDING
_NO_IMPERSONATION = 0x0010_0000  # SECURITY_SQOS_PRESENT, and the level "anonymous": the other end cannot act as us


class Connection:
    def __init__(self, handle: int, timeout: float) -> None:
        self.handle = handle
        self._timeout = timeout
        self._unread = b""

    def settimeout(self, seconds: float) -> None:
        self._timeout = seconds

    def sendall(self, data: bytes) -> None:
        self._finish(*_winapi.WriteFile(self.handle, data, overlapped=True))

    def recv(self, size: int, flags: int = 0) -> bytes:
        """Empty once the other end has closed."""
        if not self._unread:
            try:
                reading, error = _winapi.ReadFile(self.handle, BUFFER, overlapped=True)
                self._finish(reading, error)
            except BrokenPipeError:
                return b""
            self._unread = reading.getbuffer() or b""
        data = self._unread[:size]
        if not flags & PEEK:
            self._unread = self._unread[size:]
        return data

    def _finish(self, operation: "_winapi.Overlapped", error: int) -> None:
        if error == _PENDING and _winapi.WaitForSingleObject(operation.event, int(self._timeout * 1000)):
            operation.cancel()  # it may still complete, and then what it read counts
        if operation.GetOverlappedResult(True)[1] == _winapi.ERROR_OPERATION_ABORTED:
            raise TimeoutError("timed out") if self._timeout else BlockingIOError()

    def close(self) -> None:
        if handle := self.handle:
            self.handle = 0
            _winapi.CloseHandle(handle)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def place() -> list[str]:
    """What a caller and its resident must share. One that runs as administrator must serve no ordinary process."""
    return [os.environ.get("COMPUTERNAME", ""), system.account(), system.integrity_level()]


def name(path: str, ending: str) -> str:
    return rf"\\.\pipe\netguard-{os.path.basename(path)}-{ending}"


def is_private(path: str) -> bool:
    """The folder need not be: `connect` looks at the pipe itself."""
    return True


def connect(path: str, timeout: float) -> Connection:
    """Raises FileNotFoundError or ConnectionRefusedError if no process of this account listens."""
    with open(path, "rb", buffering=0) as file:
        ending = file.read(16).hex()
    connection = Connection(_open(name(path, ending), time.monotonic() + timeout), timeout)
    try:
        # Once a resident has died, any account can make a pipe of the same name.
        if system.owner(connection.handle) != system.account():
            raise ConnectionRefusedError("another account owns the pipe")
    except OSError:
        connection.close()
        raise
    return connection


def peer(connection: Connection) -> int:
    """The id of the process that listens."""
    return system.server_of(connection.handle)


def _open(pipe: str, deadline: float) -> int:
    access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
    while True:
        try:
            return _winapi.CreateFile(pipe, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, _winapi.NULL)
        except PermissionError:
            raise ConnectionRefusedError("the pipe does not admit this account") from None
        except OSError as error:
            if error.winerror != _BUSY or time.monotonic() >= deadline:
                raise
        _winapi.WaitNamedPipe(pipe, max(int((deadline - time.monotonic()) * 1000), 1))
