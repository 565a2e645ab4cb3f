"""One request of netguard's own: no cookies, no redirects, a deadline, and a bounded body."""

import contextlib
import re
import ssl
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import ada_url
import httpcore
from msgspec.structs import replace

from netguard.guard import Guard
from netguard.model import Access, Caller, Destination
from netguard.net.dialler import Dialler
from netguard.web.connections import Ask, Connections, Link, Unresolved, authority
from netguard.web.results import Code, WebError
from netguard.web.streams import Stream

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_INFLATED = ("gzip", "x-gzip", "deflate")
_OTHER_CODINGS = ("br", "zstd", "compress", "x-compress", "dcb", "dcz", "aes128gcm")
_GZIP_START = 0x1F
_COMPRESSION_OVERHEAD = 65_536  # data that does not compress grows a little
_BROKEN = (httpcore.NetworkError, httpcore.ProtocolError)


class Job(NamedTuple):
    """What the requests of one fetch or search share."""

    caller: Caller
    env: Mapping[str, str]
    deadline: float  # monotonic
    warnings: list[str]


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]  # by name in lower case
    chunks: Iterable[bytes]

    def read(self, limit: int) -> tuple[bytes, bool]:
        """At most `limit` bytes after decompression, and whether that leaves something out."""
        # Like browsers, pass over a word that names no coding: some servers put the charset here.
        words = self.headers.get("content-encoding", "").lower().replace(",", " ").split()
        codings = [word for word in words if word in _INFLATED or word in _OTHER_CODINGS]
        if len(codings) == 1 and codings[0] in _INFLATED:
            return _inflate(self.chunks, limit)
        if codings:
            raise WebError(Code.UNSUPPORTED_CONTENT, f"the body is encoded as {', '.join(codings[:3])}, unasked")
        parts, size = [], 0
        for chunk in self.chunks:
            parts.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
        return b"".join(parts)[:limit], size > limit


class Client:
    def __init__(self, dialler: Dialler, tls: ssl.SSLContext | None) -> None:
        self.guard: Guard = dialler.guard
        self.connections = Connections(dialler, httpcore.HTTP11Connection, Stream, tls)
        self._headers = [
            (b"User-Agent", self.guard.config.fetch.user_agent.encode()),
            (b"Accept-Encoding", b"gzip"),
        ]

    @contextlib.contextmanager
    def request(
        self, destination: Destination, job: Job, headers: Mapping[str, str], body: bytes = b"", *, listed: bool = False
    ) -> Iterator[Reply]:
        """A POST if there is a body. Raises WebError."""
        fields = [(b"Host", authority(destination)), *self._headers]
        fields += [(name.encode(), value.encode()) for name, value in headers.items()]
        if body:
            fields.append((b"Content-Length", b"%d" % len(body)))
            destination = replace(destination, method="POST", access=Access.WRITE)
        try:
            link, response = self._send(Ask(destination, job.caller, listed), job, fields, body)
            try:
                named = {name.decode().lower(): _as_ascii(value) for name, value in response.headers}
                yield Reply(response.status, named, response.iter_stream())
            finally:
                response.close()
                self.connections.release(link)
        except (httpcore.TimeoutException, *_BROKEN) as error:
            raise _failure(destination, error) from None

    def _send(
        self, ask: Ask, job: Job, fields: list[tuple[bytes, bytes]], body: bytes
    ) -> tuple[Link[httpcore.HTTP11Connection, Stream], httpcore.Response]:
        reused = self.connections.reuse(ask)
        link = reused or self.connections.dial(ask, job.deadline)
        job.warnings.extend(link.route.decision.warnings)
        parts = ada_url.parse_url(ask.destination.url or "", attributes=("pathname", "search"))
        target = (parts["pathname"] + parts["search"]).encode()
        while True:
            link.stream.deadline = job.deadline
            try:
                response = link.http.handle_request(
                    link.request("POST" if body else "GET", target, fields, content=body)
                )
            except _BROKEN:
                if link is not reused or body:
                    raise
                # The server closed the idle connection just as it was taken: the same address again, once.
                link = self.connections.connect(link.route, ask.caller, job.deadline)
                continue
            if response.status == 407 and link.route.forwarder:
                response.close()
                raise httpcore.ConnectError(link.route.forwarder.refusal(response.status))
            return link, response


def token(text: str) -> str:
    """A server's word, such as a media type, made fit for a message."""
    return re.sub(r"[^\w.+/-]", "?", text[:60], flags=re.ASCII)


def _as_ascii(value: bytes) -> str:
    """As browsers read a `Location`, whose bytes may be in any charset."""
    return re.sub(rb"[\x80-\xff]", lambda found: b"%%%02X" % found[0][0], value).decode()


def _inflate(chunks: Iterable[bytes], limit: int) -> tuple[bytes, bool]:
    body, received = bytearray(), 0
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    for chunk in chunks:
        received += len(chunk)
        while chunk:
            if inflater.eof:
                if chunk[0] != _GZIP_START:  # gzip may have several members; browsers ignore anything else
                    return bytes(body), False
                inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                body += inflater.decompress(chunk, limit + 1 - len(body))
            except zlib.error:
                raise WebError(Code.FAILED, "the body says that it is compressed, and does not decompress") from None
            if len(body) > limit:
                return bytes(body[:limit]), True
            chunk = inflater.unused_data
        if received > limit + _COMPRESSION_OVERHEAD:  # endless input that inflates to nothing
            return bytes(body), True
    return bytes(body), received > 0 and not inflater.eof


def _failure(destination: Destination, error: Exception) -> WebError:
    if isinstance(error, httpcore.TimeoutException):
        return WebError(Code.TIMEOUT, f"{destination.target} timed out: it did not finish within `timeoutMs`")
    if isinstance(error, httpcore.ConnectError):
        code = Code.DNS_FAILED if isinstance(error, Unresolved) else Code.FAILED
        return WebError(code, f"cannot reach {destination.target}: {error}")
    # h11's own text quotes what the server sent.
    return WebError(Code.FAILED, f"{destination.target} broke off its reply, or does not speak HTTP")
