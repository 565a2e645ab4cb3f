"""SOCKS5 (RFC 1928): CONNECT with no authentication. No I/O."""

import errno
import ipaddress

from netguard.net.proxy.reading import Incomplete, Malformed, read_host

VERSION = 5
NO_AUTHENTICATION, NO_ACCEPTABLE_METHOD = b"\x05\x00", b"\x05\xff"
SUCCEEDED, FAILED, NOT_ALLOWED, HOST_UNREACHABLE, CONNECTION_REFUSED, NOT_SUPPORTED = 0, 1, 2, 4, 5, 7

_CONNECT = 1
_IPV4, _NAME, _IPV6 = 1, 3, 4


def read_greeting(data: bytes) -> tuple[bool, int]:
    """Whether the client can do without authentication, and the greeting's length."""
    if len(data) < 2 or len(data) < (end := 2 + data[1]):
        raise Incomplete
    return 0 in data[2:end], end


def read_request(data: bytes) -> tuple[str, int, int]:
    """The host, the port and the request's length."""
    if len(data) < 5:
        raise Incomplete
    if data[0] != VERSION or data[1] != _CONNECT:
        raise Malformed("of SOCKS, only version 5's CONNECT is served")
    kind = data[3]
    if kind not in (_IPV4, _NAME, _IPV6):
        raise Malformed("the SOCKS address type is unknown")
    end = 5 + data[4] if kind == _NAME else 8 if kind == _IPV4 else 20
    if len(data) < end + 2:
        raise Incomplete
    host = read_host(data[5:end] if kind == _NAME else str(ipaddress.ip_address(data[4:end])).encode())
    if not (port := int.from_bytes(data[end : end + 2])):
        raise Malformed("the port is 0")
    return host, port, end + 2


def reply(code: int) -> bytes:
    return bytes([VERSION, code, 0, _IPV4, 0, 0, 0, 0, 0, 0])


def failure_code(error_number: int | None) -> int:
    return CONNECTION_REFUSED if error_number == errno.ECONNREFUSED else HOST_UNREACHABLE
