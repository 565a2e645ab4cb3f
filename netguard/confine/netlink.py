"""Just enough netlink that neither `ip` nor `nft` has to be installed (linux/netlink.h)."""

import os
import socket
import struct

ROUTE, SOCK_DIAG, NETFILTER = 0, 4, 12
ACK, DUMP, CREATE, APPEND = 0x4, 0x300, 0x400, 0x800

_HEADER = struct.Struct("=IHHII")
_ATTRIBUTE = struct.Struct("=HH")
_REQUEST, _ERROR, _DONE, _MULTIPART, _NESTED = 1, 2, 3, 2, 0x8000


def open_channel(protocol: int) -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)


def message(kind: int, flags: int, body: bytes) -> bytes:
    return _HEADER.pack(_HEADER.size + len(body), kind, _REQUEST | flags, 0, 0) + body


def attribute(kind: int, value: bytes) -> bytes:
    return _ATTRIBUTE.pack(4 + len(value), kind) + value + b"\0" * (-len(value) % 4)


def nest(kind: int, *attributes: bytes) -> bytes:
    return attribute(kind | _NESTED, b"".join(attributes))


def messages(data: bytes) -> list[tuple[int, int, bytes]]:
    """The kind, flags and body of each message in a datagram."""
    found, at = [], 0
    while at < len(data):
        length, kind, flags, _, _ = _HEADER.unpack_from(data, at)
        found.append((kind, flags, data[at + _HEADER.size : at + length]))
        at += length + -length % 4
    return found


def attributes(data: bytes) -> dict[int, bytes]:
    found, at = {}, 0
    while at < len(data):
        length, kind = _ATTRIBUTE.unpack_from(data, at)
        found[kind] = data[at + 4 : at + length]
        at += length + -length % 4
    return found


def ask(channel: socket.socket, request: bytes) -> list[bytes]:
    """The bodies of the answer, up to an acknowledgement, the end of a dump or a lone reply. Raises OSError."""
    channel.send(request)
    bodies: list[bytes] = []
    while True:
        for kind, flags, body in messages(channel.recv(65_536)):
            if kind in (_ERROR, _DONE):
                if number := -struct.unpack_from("=i", body)[0]:
                    raise OSError(number, os.strerror(number), "netlink")
                return bodies
            bodies.append(body)
            if not flags & _MULTIPART:
                return bodies
