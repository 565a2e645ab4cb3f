"""What a TLS ClientHello asks for (RFC 8446, 4.1.2 and 5.1; RFC 6066, 3; RFC 7301, 3.1). No I/O."""

import functools
import struct
from typing import NamedTuple

from netguard.net.proxy.reading import Incomplete, Malformed, read_host

MAX_HELLO = 65_536
MAX_RECORDS = 128

_HANDSHAKE, _CLIENT_HELLO, _SERVER_NAME, _PROTOCOLS = 22, 1, 0, 16
_EXTENSION = struct.Struct("!HH")  # its kind and its length
_OVERRUN = "a field of the TLS hello runs past its end"


class Hello(NamedTuple):
    server_name: str | None
    offered: bytes  # the list of protocols, as written

    def offers(self, protocol: bytes) -> bool:
        return bytes([len(protocol)]) + protocol in self.offered


def is_tls(data: bytes) -> bool:
    """An alert or another record before the hello counts too, as some servers skip those."""
    if data == b"\x16":
        raise Incomplete
    return len(data) > 1 and 20 <= data[0] <= 23 and data[1] == 3


@functools.lru_cache(1)  # each step in serving a connection asks
def read_hello(data: bytes) -> Hello:
    hello = _first_message(data)
    at = 34  # past the version and the random bytes
    for width in (1, 2, 1):  # the session, the cipher suites, the compression methods
        _, at = _vector(hello, at, width)
    extensions = _vector(hello, at, 2)[0] if at < len(hello) else b""
    lists, offered, at, last = [], b"", 0, len(extensions) - _EXTENSION.size
    while at <= last:
        kind, length = _EXTENSION.unpack_from(extensions, at)
        start = at + 4
        at = start + length
        if kind == _SERVER_NAME:
            lists.append(extensions[start:at])
        elif kind == _PROTOCOLS:
            offered = extensions[start + 2 : at]
    if at != len(extensions):
        raise Malformed(_OVERRUN)
    if not lists:
        return Hello(None, offered)
    name, end = _vector(lists[0], 3, 2)
    # Given two names, the server might read the one that was not decided.
    if len(lists) > 1 or end != len(lists[0]):
        raise Malformed("the TLS hello names more than one server")
    return Hello(read_host(name), offered)


def _first_message(data: bytes) -> bytes:
    """A hello may be split over records, even within the name."""
    message, at = b"", 0
    for _ in range(MAX_RECORDS):
        end = at + 5 + int.from_bytes(data[at + 3 : at + 5])
        if len(data) > at and data[at] != _HANDSHAKE:
            raise Malformed("the TLS stream does not start with a hello")
        if len(data) < end:
            raise Incomplete
        message, at = message + data[at + 5 : end], end
        if len(message) < 4:
            continue
        length = int.from_bytes(message[1:4])
        if message[0] != _CLIENT_HELLO or length > MAX_HELLO:
            raise Malformed(f"the TLS stream does not start with a hello of at most {MAX_HELLO} bytes")
        if len(message) >= 4 + length:
            return message[4 : 4 + length]
    raise Malformed(f"the TLS hello is split over more than {MAX_RECORDS} records")


def _vector(data: bytes, at: int, width: int) -> tuple[bytes, int]:
    """A field that starts with its length, and where it ends."""
    end = at + width + int.from_bytes(data[at : at + width])
    if end > len(data):
        raise Malformed(_OVERRUN)
    return data[at + width : end], end
