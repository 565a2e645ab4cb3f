"""The Unix socket in a private folder by which a caller reaches its resident. Part of the hook's client."""

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Connection = _socket.socket
PEEK = _socket.MSG_PEEK


def place() -> list[str]:
    """What a caller and its resident must share: machines and containers may have one home, and other files."""
    try:
        mounts = os.readlink("/proc/self/ns/mnt")
    except OSError:
        mounts = ""
    return [os.uname().nodename, mounts]


def is_private(path: str) -> bool:
    """Whoever can put a socket in this folder gets the caller's environment, and decides its calls."""
    status = os.stat(os.path.dirname(path))
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def connect(path: str, timeout: float) -> _socket.socket:
    """Raises FileNotFoundError or ConnectionRefusedError if nobody listens."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(timeout)
        _at_short_path(path, connection.connect)
    except OSError:
        connection.close()
        raise
    return connection


def listen(path: str) -> _socket.socket:
    if os.path.lexists(path):
        os.unlink(path)
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    _at_short_path(path, listener.bind)
    os.chmod(path, 0o600)
    listener.listen(1024)
    return listener


def peer(connection: _socket.socket) -> int:
    """The id of the process that made the other end. 0 if it lives in another pid namespace."""
    if sys.platform == "darwin":
        return connection.getsockopt(0, 2)  # SOL_LOCAL, LOCAL_PEERPID
    return int.from_bytes(connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)[:4], sys.byteorder)


def _at_short_path(path: str, use: "Callable[[str], None]") -> None:
    """Some systems take no more than 104 bytes."""
    if len(os.fsencode(path)) <= 100:
        return use(path)
    where = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        if sys.platform == "linux":
            return use(f"/proc/self/fd/{where}/{os.path.basename(path)}")
        before = os.getcwd()
        os.fchdir(where)
        try:
            return use(os.path.basename(path))
        finally:
            os.chdir(before)
    finally:
        os.close(where)
