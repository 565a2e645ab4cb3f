"""Where an HTTP request wants to go, and the proxy's own replies. No I/O."""

import functools
import re
from typing import NamedTuple

from netguard.model import Channel, Destination
from netguard.net.proxy.messages import MAX_HEAD, Request
from netguard.net.proxy.reading import Incomplete, Malformed, read_host

ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"

_LONGEST_KEPT = 300
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(rb"([!-~]+) ([!-~\x80-\xff]+) HTTP/1\.[01]\r?\n")
_UNFINISHED_LINE = re.compile(rb"[A-Z]{3,16} (?:/|http://)[^\n]*")
_HOST_FIELD = re.compile(rb"\nhost:([^\r\n]*)", re.I)
_AUTHORITY = re.compile(rb"(\[[^\]]*\]|[^:\[\]]*)(?::([0-9]{0,5}))?")
_ABSOLUTE = re.compile(rb"(?:http|ws)://(?:[^/?#\\]*@)?([^/?#]*)(.*)", re.I)
_ABSOLUTE_TEXT = re.compile(r"(?:http|ws)(s)?://(?:[^/?#\\]*@)?([^/?#]*)(.*)", re.I)
_REASONS = {
    200: "OK",
    400: "Bad Request",
    403: "Forbidden",
    404: "Not Found",
    407: "Proxy Authentication Required",
    408: "Request Timeout",
    502: "Bad Gateway",
    503: "Service Unavailable",
    504: "Gateway Timeout",
}


class Target(NamedTuple):
    destination: Destination
    named_host: str  # it may differ from the destination's, where the client dialled that
    authority: str  # as written, less any credentials
    resource: str  # the path and query, as written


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
    return _authority(text, default_port) if len(text) < _LONGEST_KEPT else _authority.__wrapped__(text, default_port)


@functools.lru_cache(1024)
def _authority(text: bytes, default_port: int) -> tuple[str, int]:
    found = _AUTHORITY.fullmatch(text)
    port = int(found[2] or default_port) if found else 0
    if not found or not 0 < port <= 65535:
        raise Malformed("the target is not a host and a port from 1 to 65535")
    return read_host(found[1]), port


def read_greeting(data: bytes) -> tuple[Destination | None, int]:
    """Where a proxy's client wants a tunnel to, if it wants one, and the length of its request's head."""
    return _greeting(data) if len(data) < _LONGEST_KEPT else _greeting.__wrapped__(data)


@functools.lru_cache(1024)
def _greeting(data: bytes) -> tuple[Destination | None, int]:
    method, target, end = read_head(data)
    return Destination(*read_authority(target), channel=Channel.PROXY) if method == b"CONNECT" else None, end


def read_target(request: Request, dialled: Destination | None = None, *, is_encrypted: bool = False) -> Target:
    """A request to a proxy has a whole URL. One to the server `dialled` has a path, and its host in a header."""
    target = request.target
    if (absolute := _ABSOLUTE_TEXT.fullmatch(target)) and (is_encrypted or not absolute[1]):
        authority, resource = absolute[2], absolute[3] if absolute[3].startswith("/") else f"/{absolute[3]}"
    elif dialled and (target.startswith("/") or target == "*"):
        authority, resource = request.headers.get("host") or dialled.target, target
    elif dialled:
        raise Malformed("the request's target is not a path")
    else:
        raise Malformed("this is a proxy: it takes a whole http:// URL, or CONNECT for anything else")
    named_host, port = read_authority(authority.encode("latin-1"), 80)
    host, port = (dialled.host, dialled.port or port) if dialled else (named_host, port)
    if is_encrypted:  # not even a digest of its URL is recorded
        return Target(Destination(host, port, "https", channel=Channel.PROXY), named_host, authority, resource)
    url = f"http://{Destination(host, None if port == 80 else port).target}{resource}"
    return Target(Destination(host, port, "http", None, Channel.PROXY, url), named_host, authority, resource)


def read_field(head: bytes, name: bytes) -> str | None:
    """The first header of that name, in lower case."""
    found = re.search(rb"\n%b:([^\r\n]*)" % name, head, re.I)
    return found[1].decode("latin-1") if found else None


def reply(status: int, text: str, reason: str | None = None, content_type: str = "text/plain; charset=utf-8") -> bytes:
    """`reason` joins the status line, which is all that most clients show of a refused CONNECT."""
    body = f"{text}\n".encode()
    phrase = f"{_REASONS[status]} ({ascii(reason)[1:-1]})" if reason else _REASONS[status]
    challenge = 'Proxy-Authenticate: Basic realm="netguard"\r\n' if status == 407 else ""
    head = (
        f"HTTP/1.1 {status} {phrase}\r\nContent-Type: {content_type}\r\nX-Content-Type-Options: nosniff\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n{challenge}\r\n"
    )
    return head.encode() + body
