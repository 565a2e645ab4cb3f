"""Where a caller's resident listens, and connecting to it. Part of the hook's client, so it imports next to nothing."""

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# These settle where the default policy and state are. A resident serves only callers that agree with it on them.
FOLDER_VARIABLES = ("HOME", "NETGUARD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


def folder(env: "Mapping[str, str]") -> str:
    """Inside `paths.state_dir`, whose imports the client cannot afford."""
    if home := env.get("NETGUARD_HOME"):
        return f"{home}/resident"
    if not (states := env.get("XDG_STATE_HOME", "")).startswith("/"):
        states = os.path.expanduser("~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state")
    return f"{states}/netguard/resident"


def resident(env: "Mapping[str, str]") -> str:
    """One for each installation, set of folders and view of the files: machines and containers share homes."""
    try:
        mounts = os.readlink("/proc/self/ns/mnt")
    except OSError:
        mounts = ""
    identity = [__file__, os.uname().nodename, mounts, *[env.get(name, "") for name in FOLDER_VARIABLES]]
    digest = int.from_bytes(os.fsencode("\0".join(identity))) % (2**64 - 59)
    return f"{folder(env)}/{digest:016x}.sock"


def is_private(path: str) -> bool:
    """Whoever can put a socket in this folder gets the caller's environment, and decides its calls."""
    status = os.stat(os.path.dirname(path))
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def connect(path: str, timeout: float) -> _socket.socket:
    """Leaves the process in the socket's folder if the path is past the 104 bytes that some systems take."""
    if len(os.fsencode(path)) > 100:
        os.chdir(os.path.dirname(path))
        path = os.path.basename(path)
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(timeout)
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection
