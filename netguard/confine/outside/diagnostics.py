"""Asking the kernel about sockets (linux/inet_diag.h). A channel tells of the network in which it was opened."""

import contextlib
import socket
import struct
from typing import NamedTuple

from netguard.confine import netlink
from netguard.confine.packets import Endpoint

_BY_FAMILY, _LISTENING, _ANY_STATE, _NO_COOKIE = 20, 1 << 10, 0xFFFFFFFF, b"\xff" * 8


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
    with contextlib.suppress(OSError):
        addresses = b"".join(socket.inet_pton(family, end[0]).ljust(16, b"\0") for end in (local, remote))
        request = _request(family, socket.IPPROTO_TCP, _ANY_STATE, struct.pack("!HH", local[1], remote[1]) + addresses)
        return _found(netlink.ask(channel, netlink.message(_BY_FAMILY, 0, request))[0]).inode
    return None


def _search(channel: socket.socket, protocol: int, states: int, port: int) -> list[Found]:
    bodies = []
    for family in (socket.AF_INET, socket.AF_INET6):
        request = _request(family, protocol, states, port.to_bytes(2) + bytes(34))
        with contextlib.suppress(OSError):
            bodies += netlink.ask(channel, netlink.message(_BY_FAMILY, netlink.DUMP, request))
    return [_found(body) for body in bodies]


def _request(family: int, protocol: int, states: int, ends: bytes) -> bytes:
    return struct.pack("=BBxxI", family, protocol, states) + ends + bytes(4) + _NO_COOKIE


def _found(body: bytes) -> Found:
    host = socket.inet_ntop(body[0], body[8:12] if body[0] == socket.AF_INET else body[8:24])
    return Found(host, int.from_bytes(body[4:6]), struct.unpack_from("=I", body, 68)[0])
