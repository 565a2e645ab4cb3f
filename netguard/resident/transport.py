"""How a caller reaches its resident: a Unix socket in a private folder. All that knows of sockets' addresses is here.

It is part of the hook's client, so it imports next to nothing.
"""

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

# These settle where the default policy and state are, and how times are shown. A resident serves only callers that
# agree with it on them.
SHARED_VARIABLES = ("HOME", "NETGUARD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "TZ")

IS_AVAILABLE = sys.platform != "win32"
_SUFFIX = ".sock"


def folder(env: "Mapping[str, str]") -> str:
    """`state.RESIDENT` inside `paths.state_dir`, whose imports the client cannot afford."""
    if home := env.get("NETGUARD_HOME"):
        return f"{home}/resident"
    if sys.platform == "win32":
        states = env.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    elif not os.path.isabs(states := env.get("XDG_STATE_HOME", "")):
        usual = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
        states = f"{env.get('HOME') or os.path.expanduser('~')}/{usual}"
    return f"{states}/netguard/resident"


def address(env: "Mapping[str, str]", service: str = "") -> str:
    """One for each installation, set of folders and view of the files: machines and containers share homes."""
    try:
        mounts = os.readlink("/proc/self/ns/mnt")
    except OSError:
        mounts = ""
    identity = [__file__, os.uname().nodename, mounts, service, *[env.get(name, "") for name in SHARED_VARIABLES]]
    digest = int.from_bytes(os.fsencode("\0".join(identity))) % (2**64 - 59)
    return f"{folder(env)}/{digest:016x}{_SUFFIX}"


def addresses(env: "Mapping[str, str]") -> list[str]:
    """Of every process that has listened in this state folder."""
    where = os.path.abspath(folder(env))
    return [f"{where}/{name}" for name in os.listdir(where) if name.endswith(_SUFFIX)] if os.path.isdir(where) else []


def make_folder(where: str) -> None:
    for each in (os.path.dirname(where), where):
        os.makedirs(each, 0o700, exist_ok=True)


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
