"""Asking the kernel about sockets (linux/inet_diag.h). A channel tells of the network in which it was opened."""

import contextlib
import socket
import struct
import sys
from typing import NamedTuple

from netguard.confine import netlink
from netguard.confine.packets import Endpoint

_BY_FAMILY, _LISTENING, _ANY_STATE, _NO_COOKIE = 20, 1 << 10, 0xFFFFFFFF, b"\xff" * 8
_ENDS = struct.Struct("!HH16s16s")  # the local and the remote port, then their addresses


class Found(NamedTuple):
    host: str
    port: int
    inode: int


def listening(channel: socket.socket, port: int = 0) -> list[Found]:
    """The TCP servers on one port, or on any."""
    return _search(channel, socket.IPPROTO_TCP, _LISTENING, port)


def datagram_sockets(channel: socket.socket, port: int) -> list[Found]:
    return _search(channel, socket.IPPROTO_UDP, _ANY_STATE, port)


def stream_socket(channel: socket.socket, local: Endpoint, remote: Endpoint) -> int | None:
    """The inode of the socket with these ends."""
    family = socket.AF_INET6 if ":" in local[0] else socket.AF_INET
    try:
        ends = _ENDS.pack(local[1], remote[1], socket.inet_pton(family, local[0]), socket.inet_pton(family, remote[0]))
        request = _request(family, socket.IPPROTO_TCP, _ANY_STATE, ends)
        return _inode(netlink.ask(channel, netlink.message(_BY_FAMILY, 0, request))[0])
    except OSError:
        return None


def _search(channel: socket.socket, protocol: int, states: int, port: int) -> list[Found]:
    bodies = []
    for family in (socket.AF_INET, socket.AF_INET6):
        request = _request(family, protocol, states, _ENDS.pack(port, 0, b"", b""))
        with contextlib.suppress(OSError):
            bodies += netlink.ask(channel, netlink.message(_BY_FAMILY, netlink.DUMP, request))
    return [_found(body) for body in bodies]


def _request(family: int, protocol: int, states: int, ends: bytes) -> bytes:
    return struct.pack("=BBxxI", family, protocol, states) + ends + bytes(4) + _NO_COOKIE


def _found(body: bytes) -> Found:
    host = socket.inet_ntop(body[0], body[8:12] if body[0] == socket.AF_INET else body[8:24])
    return Found(host, int.from_bytes(body[4:6]), _inode(body))


def _inode(body: bytes) -> int:
    return int.from_bytes(body[68:72], sys.byteorder)
