"""Where an HTTP request wants to go, and the proxy's own replies. No I/O."""

import functools
import re
from typing import NamedTuple
from urllib.parse import unquote

from netguard import hosts
from netguard.model import Channel, Destination
from netguard.net.proxy.reading import Incomplete, Malformed, read_host

MAX_HEAD = 65_536
ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(rb"([!-~]+) ([!-~]+) HTTP/1\.[01]\r?\n")
_UNFINISHED_LINE = re.compile(rb"[A-Z]{3,16} (?:/|http://)[^\n]*")
_HOST_FIELD = re.compile(rb"\nhost:([^\r\n]*)", re.I)
_AUTHORITY = re.compile(rb"(\[[^\]]*\]|[^:\[\]]*)(?::([0-9]{0,5}))?")
_ABSOLUTE = re.compile(rb"(?:http|ws)://(?:[^/?#\\]*@)?([^/?#]*)(.*)", re.I)
_REASONS = {
    400: "Bad Request",
    403: "Forbidden",
    408: "Request Timeout",
    502: "Bad Gateway",
    503: "Service Unavailable",
    504: "Gateway Timeout",
}


class Target(NamedTuple):
    destination: Destination
    authority: bytes  # as written, less any credentials
    resource: bytes  # the path and query, as written


def is_request(data: bytes) -> bool:
    """For a stream that may speak any protocol: waits for more only when a request line has clearly begun."""
    if _REQUEST_LINE.match(data):
        return True
    if len(data) < MAX_HEAD and _UNFINISHED_LINE.fullmatch(data):
        raise Incomplete
    return False


def read_head(data: bytes) -> tuple[bytes, bytes, int]:
    """The method, the target and the head's length."""
    line, end = _REQUEST_LINE.match(data), _END_OF_HEAD.search(data, 0, MAX_HEAD)
    if line and end:
        return line[1], line[2], end.end()
    if not line and (b"\n" in data or (data and not data[:1].isalpha())):
        raise Malformed("this is neither an HTTP/1 request nor SOCKS5; give the proxy as an http:// or socks5h:// URL")
    if len(data) >= MAX_HEAD:
        raise Malformed(f"the request's head is over the limit of {MAX_HEAD} bytes")
    raise Incomplete


def read_named_host(data: bytes) -> str | None:
    """The host that a request asks its server for."""
    method, target, end = read_head(data)
    if method == b"CONNECT":
        return read_authority(target)[0]
    if absolute := _ABSOLUTE.fullmatch(target):
        return read_authority(absolute[1], 80)[0]
    fields = _HOST_FIELD.findall(data, 0, end)
    if len(fields) > 1:
        raise Malformed("the request has more than one Host")
    return read_authority(fields[0].strip(), 80)[0] if fields and fields[0].strip() else None


def read_authority(text: bytes, default_port: int = 0) -> tuple[str, int]:
    found = _AUTHORITY.fullmatch(text)
    port = int(found[2] or default_port) if found else 0
    if not found or not 0 < port <= 65535:
        raise Malformed("the target is not a host and a port from 1 to 65535")
    return read_host(found[1]), port


def read_tunnel_target(text: bytes) -> Destination:
    return _tunnel_target(text) if len(text) < 300 else _tunnel_target.__wrapped__(text)


@functools.lru_cache(1024)
def _tunnel_target(text: bytes) -> Destination:
    return Destination(*read_authority(text), channel=Channel.PROXY)


def read_target(target: bytes, host_field: bytes | None = None) -> Target:
    """A request to a proxy has a whole URL. One to a server has a path, and its host in `host_field`."""
    if absolute := _ABSOLUTE.fullmatch(target):
        authority, resource = absolute[1], absolute[2] if absolute[2].startswith(b"/") else b"/" + absolute[2]
    elif host_field is not None and (target.startswith(b"/") or target == b"*"):
        authority, resource = host_field, target
    else:
        raise Malformed("this is a proxy: it takes a whole http:// URL, or CONNECT for anything else")
    host, port = read_authority(authority, 80)
    text = resource.decode("latin-1")
    url = f"http://{Destination(host, None if port == 80 else port).target}{text}"
    return Target(Destination(host, port, "http", _settled_path(text), Channel.PROXY, url), authority, resource)


def _settled_path(resource: str) -> str | None:
    # Servers differ on `/other/../granted` and `/granted#/../other`, and the request goes on as it was written.
    url = hosts.parse_url(f"http://example.com{resource}") if resource.startswith("/") else None
    return url.path if url and unquote(url.path) == unquote(resource.partition("?")[0]) else None


def reply(status: int, text: str, reason: str | None = None) -> bytes:
    """`reason` joins the status line, which is all that most clients show of a refused CONNECT."""
    body = f"{text}\n".encode()
    phrase = f"{_REASONS[status]} ({ascii(reason)[1:-1]})" if reason else _REASONS[status]
    head = (
        f"HTTP/1.1 {status} {phrase}\r\nContent-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    return head.encode() + body
