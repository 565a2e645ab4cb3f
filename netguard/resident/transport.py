"""How a caller reaches its resident: by a Unix socket or, on Windows, a named pipe. Either has a file for its address.

It is part of the hook's client, so it imports next to nothing.
"""

import os
import sys

from netguard.resident import wire
from netguard.resident.deadlines import DEADLINE
from netguard.resident.wire import Reply, Request

if sys.platform == "win32":
    from netguard.resident.windows.pipe import PEEK, Connection, connect, is_private, peer, place
else:
    from netguard.resident.unix_socket import PEEK, Connection, connect, is_private, listen, peer, place

__all__ = ["PEEK", "Connection", "connect", "is_private", "listen", "peer"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# These settle where the default policy and state are, and how times are shown. A resident serves only callers that
# agree with it on them.
SHARED_VARIABLES = ("HOME", "NETGUARD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "TZ", "USERPROFILE", "LOCALAPPDATA")
ASKED = "asked"  # in the resident's folder: the calls that wait for a person's answer
FETCHING = "fetching"  # there too: the running calls that use `netguard fetch`

_SUFFIX = ".sock"
_PRIME = 2**64 - 59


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
    """One for each installation, set of folders and view of the files."""
    identity = [__file__, *place(), service, *[env.get(name, "") for name in SHARED_VARIABLES]]
    digest = int.from_bytes(os.fsencode("\0".join(identity))) % _PRIME  # hashlib is slow to import
    return f"{folder(env)}/{digest:016x}{_SUFFIX}"


def addresses(env: "Mapping[str, str]") -> list[str]:
    """Of every process that has listened in this state folder."""
    where = os.path.abspath(folder(env))
    return [f"{where}/{name}" for name in os.listdir(where) if name.endswith(_SUFFIX)] if os.path.isdir(where) else []


def make_folder(where: str) -> None:
    for each in (os.path.dirname(where), where):
        os.makedirs(each, 0o700, exist_ok=True)


def ask_supervisor(path: str, request: Request, patience: float = DEADLINE) -> Reply:
    """Under `netguard run` the policy and the log are outside, so there is nothing to fall back on."""
    try:
        connection = connect(path, patience)
        try:
            wire.send(connection, request.fields())
            return Reply.parse(wire.receive(connection))
        finally:
            connection.close()
    except (OSError, ValueError) as error:
        return Reply.refusal(f"`netguard run` does not answer at {path} ({error}). Ask the user to start it again.")
