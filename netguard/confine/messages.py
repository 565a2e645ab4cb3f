"""What the supervisor and the init process say to each other."""

import marshal
import socket
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

_LARGEST = 200_000


class UnixSockets(StrEnum):
    """How Unix sockets that lead outside are closed."""

    AUTO = "auto"  # by Landlock where the kernel can, else as COVER
    COVER = "cover"  # those that exist at the start are covered by mounts
    REFUSE = "refuse"  # the command can make none


class Plan(NamedTuple):
    """What the policy adds to the sandbox. Paths are absolute."""

    read_only: Sequence[str] = ()
    hidden: Sequence[str] = ()
    writable: Sequence[str] = ()  # though inside a read-only folder
    open_sockets: Sequence[str] = ()
    environment: Sequence[tuple[str, str | None]] = ()  # None removes a variable


def send(channel: socket.socket, kind: str, value: Any = None, fds: Sequence[int] = ()) -> None:
    socket.send_fds(channel, [marshal.dumps((kind, value))], fds)


def receive(channel: socket.socket) -> tuple[str, Any, list[int]]:
    """The kind is `gone` once the other end has closed."""
    try:
        data, fds, _, _ = socket.recv_fds(channel, _LARGEST, 8)
    except ConnectionError:
        data = b""
    if not data:
        return "gone", None, []
    kind, value = marshal.loads(data)
    return kind, value, fds
