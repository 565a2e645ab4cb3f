"""What the supervisor and the init process say to each other."""

import marshal
import socket
from collections.abc import Sequence
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

_LARGEST = 200_000
_MOST_DESCRIPTORS = 16


class UnixSockets(StrEnum):
    """How Unix sockets that lead outside are closed."""

    AUTO = "auto"  # by Landlock where the kernel can, else as COVER
    COVER = "cover"  # those that exist at the start are covered by mounts
    REFUSE = "refuse"  # the command can make none


class Reach(IntEnum):
    """How much of the command's TCP this kernel lets netguard catch. Each level includes the one before."""

    USUAL_PORTS = 0  # no nftables
    EVERY_PORT = 1  # but a connection is accepted before it is decided, and the host's loopback is out of reach
    HELD = 2  # a connection's first packet waits for netguard's answer


class Answer(IntEnum):
    """What becomes of a held packet. It travels as the packet's mark."""

    ACCEPT = 1
    RESET = 2


class Plan(NamedTuple):
    """What the policy and the options add to the sandbox. Paths are absolute."""

    read_only: Sequence[str] = ()
    frozen: Sequence[str] = ()  # read-only folders that go on showing only what they hold at the start
    hidden: Sequence[str] = ()
    writable: Sequence[str] = ()  # though inside a read-only folder
    overlays: Sequence[tuple[str, str]] = ()  # a file, and the system's file that it stands in for
    open_sockets: Sequence[str] = ()
    environment: Sequence[tuple[str, str | None]] = ()  # None removes a variable
    reports_listening: bool = False


def send(channel: socket.socket, kind: str, value: Any = None, fds: Sequence[int] = ()) -> None:
    socket.send_fds(channel, [marshal.dumps((kind, value))], fds)


def next_kind(channel: socket.socket) -> str | None:
    """That of the message that waits to be received, if one does."""
    try:
        data = channel.recv(_LARGEST, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        return None
    except ConnectionError:
        data = b""
    return marshal.loads(data)[0] if data else "gone"


def receive(channel: socket.socket) -> tuple[str, Any, list[int]]:
    """The kind is `gone` once the other end has closed."""
    try:
        data, fds, _, _ = socket.recv_fds(channel, _LARGEST, _MOST_DESCRIPTORS)
    except ConnectionError:
        data = b""
    if not data:
        return "gone", None, []
    kind, value = marshal.loads(data)
    return kind, value, fds
