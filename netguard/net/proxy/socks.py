"""SOCKS5 (RFC 1928): CONNECT, with no authentication or a password (RFC 1929). No I/O."""

import errno
import ipaddress

from netguard.net.proxy.clients import Login
from netguard.net.proxy.reading import Incomplete, Malformed, read_host

VERSION = 5
NO_AUTHENTICATION, PASSWORD, NO_ACCEPTABLE_METHOD = 0, 2, 255
LOGIN_ACCEPTED, LOGIN_REFUSED = b"\x01\x00", b"\x01\x01"
SUCCEEDED, FAILED, NOT_ALLOWED, HOST_UNREACHABLE, CONNECTION_REFUSED = 0, 1, 2, 4, 5
COMMAND_NOT_SUPPORTED, ADDRESS_TYPE_NOT_SUPPORTED = 7, 8

_CONNECT = 1
_IPV4, _NAME, _IPV6 = 1, 3, 4


class NotSupported(Malformed):
    def __init__(self, text: str, code: int) -> None:
        super().__init__(text)
        self.code = code


def read_greeting(data: bytes) -> tuple[bytes, int]:
    """The methods of authentication that the client offers, and the greeting's length."""
    return _counted(data, 1)


def read_login(data: bytes) -> tuple[Login, int]:
    name, at = _counted(data, 1)
    password, end = _counted(data, at)
    return Login(name, password), end


def read_request(data: bytes) -> tuple[str, int, int]:
    """The host, the port and the request's length."""
    if len(data) < 5:
        raise Incomplete
    if data[0] != VERSION or data[1] != _CONNECT:
        raise NotSupported("of SOCKS, only version 5's CONNECT is served", COMMAND_NOT_SUPPORTED)
    kind = data[3]
    if kind not in (_IPV4, _NAME, _IPV6):
        raise NotSupported("the SOCKS address type is unknown", ADDRESS_TYPE_NOT_SUPPORTED)
    end = 5 + data[4] if kind == _NAME else 8 if kind == _IPV4 else 20
    if len(data) < end + 2:
        raise Incomplete
    host = read_host(data[5:end] if kind == _NAME else str(ipaddress.ip_address(data[4:end])).encode())
    if not (port := int.from_bytes(data[end : end + 2])):
        raise Malformed("the port is 0")
    return host, port, end + 2


def choice(method: int) -> bytes:
    return bytes([VERSION, method])


def reply(code: int) -> bytes:
    return bytes([VERSION, code, 0, _IPV4, 0, 0, 0, 0, 0, 0])


def failure_code(error_number: int | None) -> int:
    return CONNECTION_REFUSED if error_number == errno.ECONNREFUSED else HOST_UNREACHABLE


def _counted(data: bytes, at: int) -> tuple[bytes, int]:
    """A field that starts with its length, and where it ends."""
    if len(data) <= at or len(data) < (end := at + 1 + data[at]):
        raise Incomplete
    return data[at + 1 : end], end
