"""HTTP/1 messages (RFC 9112): heads, and where a body ends. No I/O.

The proxy writes each head and each chunk anew from what it read here, so a server sees the very request that was
decided. Whatever two readers could take differently is Malformed. Text is Latin-1, so every byte survives.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from netguard.net.proxy.reading import Incomplete, Malformed

MAX_HEAD = 65_536

Fields = list[tuple[str, str]]

_TOKEN = r"[-!#$%&'*+.^_`|~0-9A-Za-z]++"
_FIELDS = rf"((?:{_TOKEN}:[^\0\r\n]*+\r?\n)*)\r?\n"
_REQUEST_LINE = rf"({_TOKEN}) ([!-~\x80-\xff]++) HTTP/1\.([01])\r?\n"
_REQUEST = re.compile(_REQUEST_LINE + _FIELDS)
_RESPONSE = re.compile(rf"HTTP/1\.([01]) ([1-9][0-9][0-9])(?: ([^\0\r\n]*+))?\r?\n{_FIELDS}")
_FIELD = re.compile(r"([^:]++):[ \t]*+([^\r\n]*+)\r?\n")
_FOLD = re.compile(r"\r?\n[ \t]+")
_ODD_REQUEST = re.compile(_REQUEST_LINE + r"((?:[^:\0\r\n]++:[^\0\r\n]*+\n)*)\r?\n")
_ODD_LINE_END = re.compile(r"(?<=[^\r\n])\r++\n")  # a token from a file with CRLF leaves one
_NOT_LETTERS = re.compile("[^a-z]+")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,15})[ \t]*(?:;[^\0\r\n]*)?\r\n")
_TRAILER = re.compile(rf"{_TOKEN}:[^\0\r\n]*\r\n".encode())
_NOT_HTTP = "the message is not valid HTTP/1"

# RFC 9110, 7.6.1. The framing is written anew as well.
_HOP_BY_HOP = frozenset(
    "connection proxy-connection keep-alive proxy-authorization proxy-authenticate upgrade transfer-encoding "
    "content-length".split()
)
_ROUTING = {name.replace("-", ""): name for name in ("host", *_HOP_BY_HOP)}


class Message(Struct):
    fields: Fields  # as written
    headers: dict[str, str]  # by name in lower case; repeated ones are joined with commas
    is_old: bool  # HTTP/1.0

    def wants_close(self) -> bool:
        return self.is_old or "close" in self.headers.get("connection", "").lower()

    def end_to_end(self, *also_dropped: str) -> Fields:
        dropped = _HOP_BY_HOP.union(also_dropped, _options(self.headers))
        return [field for field in self.fields if field[0].lower() not in dropped]


class Request(Message):
    method: str
    target: str


class Response(Message):
    status: int
    reason: str


def read_request(data: bytes) -> tuple[Request, int]:
    """The request, and the length of its head."""
    end = _end_of_head(data)
    if not (found := _REQUEST.fullmatch(data[:end].decode("latin-1").lstrip("\r\n"))):
        raise Malformed(_NOT_HTTP)
    return _request(found), end


def read_odd_request(data: bytes) -> tuple[Request, int]:
    """As a forgiving server would: any name for a header, folded lines, and a stray CR at the end of one."""
    end = _end_of_head(data)
    text = _FOLD.sub(" ", _ODD_LINE_END.sub("\n", data[:end].decode("latin-1").lstrip("\r\n")))
    if not (found := _ODD_REQUEST.fullmatch(text)):
        raise Malformed(_NOT_HTTP)
    request = _request(found)
    for name in request.headers:
        # Some servers take `Host : other.example.com` for the Host.
        if _ROUTING.get(_NOT_LETTERS.sub("", name), name) != name:
            raise Malformed(_NOT_HTTP)
    return request, end


def _request(found: re.Match[str]) -> Request:
    fields = _FIELD.findall(found[4])
    headers = _by_name(fields)
    # A header that `Connection` names is not sent on, so it must not count.
    for name in _options(headers):
        if name not in _HOP_BY_HOP and name != "host":
            headers.pop(name, None)
    for name in [name for name in headers if "_" in name]:
        # Behind CGI, `X_HTTP_Method` is `X-HTTP-Method`.
        if (twin := name.replace("_", "-")) in _HOP_BY_HOP:
            raise Malformed("a header's name differs from a framing header's only by an underscore")
        headers[twin] = f"{headers[twin]}, {headers[name]}" if twin in headers else headers[name]
    return Request(fields, headers, found[3] == "0", found[1], found[2])


def read_response(data: bytes) -> tuple[Response, int]:
    end = _end_of_head(data)
    text = data[:end].decode("latin-1")
    if not (found := _RESPONSE.fullmatch(text) or _RESPONSE.fullmatch(_FOLD.sub(" ", text))):
        raise Malformed(_NOT_HTTP)
    fields = _FIELD.findall(found[4])
    return Response(fields, _by_name(fields), found[1] == "0", int(found[2]), found[3] or ""), end


def write_head(first_line: str, fields: Iterable[tuple[str, str]]) -> bytes:
    return "\r\n".join([first_line, *map(": ".join, fields), "\r\n"]).encode("latin-1")


def chunk(payload: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(payload), payload) if payload else b""


class Body:
    """A body of a known length, or with None one that ends with the connection."""

    __slots__ = ("_left", "is_done", "length")
    is_chunked = False

    def __init__(self, length: int | None) -> None:
        self.length = self._left = length
        self.is_done = length == 0

    def take(self, data: bytes) -> tuple[bytes, bytes]:
        """The payload in `data`, and what lies past the body's end."""
        left = self._left
        if left is None:
            return data, b""
        if len(data) < left:
            self._left = left - len(data)
            return data, b""
        self._left, self.is_done = 0, True
        return data[:left], data[left:]


class ChunkedBody(Body):
    """Chunk extensions are dropped."""

    __slots__ = ("_expects", "_in_chunk", "_line", "trailers")
    is_chunked = True

    def __init__(self) -> None:
        super().__init__(None)
        self.trailers = bytearray()
        self._in_chunk = 0
        self._line = b""
        self._expects = "size"  # then "end of chunk" and "size" again, or at last "trailer"

    def take(self, data: bytes) -> tuple[bytes, bytes]:
        parts, at = [], 0
        while at < len(data) and not self.is_done:
            if self._in_chunk:
                parts.append(part := data[at : at + self._in_chunk])
                self._in_chunk -= len(part)
                at += len(part)
                continue
            end = data.find(b"\n", at) + 1 or len(data)
            line, at = self._line + data[at:end], end
            if len(line) + len(self.trailers) > MAX_HEAD:
                raise Malformed(f"a chunk's size or the trailers are over the limit of {MAX_HEAD} bytes")
            if line.endswith(b"\n"):
                self._read_line(line)
                line = b""
            self._line = line
        return b"".join(parts), data[at:]

    def _read_line(self, line: bytes) -> None:
        if self._expects == "size" and (found := _CHUNK_SIZE.fullmatch(line)):
            self._in_chunk = int(found[1], 16)
            self._expects = "end of chunk" if self._in_chunk else "trailer"
        elif self._expects == "end of chunk" and line == b"\r\n":
            self._expects = "size"
        elif self._expects == "trailer" and line == b"\r\n":
            self.is_done = True
        elif self._expects == "trailer" and _TRAILER.fullmatch(line):
            self.trailers += line
        else:
            raise Malformed("the body's chunks are not valid")


def request_body(request: Request) -> Body:
    headers = request.headers
    if "transfer-encoding" not in headers:
        return Body(_length(headers["content-length"]) if "content-length" in headers else 0)
    if "content-length" in headers:  # the server might see a second, undecided request
        raise Malformed("the request has both Content-Length and Transfer-Encoding")
    return _chunked(request)


def response_body(response: Response, method: str) -> Body:
    headers = response.headers
    if method == "HEAD" or response.status in (204, 304):
        return Body(0)
    if "transfer-encoding" in headers:
        return _chunked(response)
    return Body(_length(headers["content-length"]) if "content-length" in headers else None)


def _options(headers: dict[str, str]) -> list[str]:
    return headers.get("connection", "").lower().replace(",", " ").split()


def _chunked(message: Message) -> ChunkedBody:
    if message.is_old or message.headers["transfer-encoding"].lower() != "chunked":
        raise Malformed("the only Transfer-Encoding that is served is HTTP/1.1's `chunked`")
    return ChunkedBody()


def _length(text: str) -> int:
    if "," in text and len(stated := {part.strip(" \t") for part in text.split(",")}) == 1:
        text = stated.pop()
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise Malformed(f"{_NOT_HTTP}: its Content-Length is not one number")
    return int(text)


def _end_of_head(data: bytes) -> int:
    if found := _END_OF_HEAD.search(data, 0, MAX_HEAD):
        return found.end()
    if len(data) >= MAX_HEAD:
        raise Malformed(f"the message's head is over the limit of {MAX_HEAD} bytes")
    raise Incomplete


def _by_name(fields: Fields) -> dict[str, str]:
    headers = {name.lower(): value.rstrip(" \t") for name, value in fields}
    if len(headers) == len(fields):
        return headers
    listed: dict[str, list[str]] = {}
    for name, value in fields:
        listed.setdefault(name.lower(), []).append(value.rstrip(" \t"))
    return {name: ", ".join(values) for name, values in listed.items()}
