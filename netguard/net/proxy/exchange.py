"""One admitted request and its response. Bodies stream in both directions at once."""

import contextlib
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from netguard.net.proxy import messages
from netguard.net.proxy.loop import NEVER, Loop
from netguard.net.proxy.messages import Body, ChunkedBody, Fields, Request, Response
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.stream import Stream
from netguard.net.upstream import Upstream

if TYPE_CHECKING:
    from netguard.net.proxy.credentials import Swap
    from netguard.net.proxy.encrypted import TlsStream

T = TypeVar("T")

_POLL_SECONDS = 0.1


class ClosedUnanswered(ConnectionError):
    """The peer ended its stream in good order, before a whole head."""


class Peer:
    """One end of a conversation, with what it has sent ahead."""

    __slots__ = ("ahead", "stream")

    def __init__(self, stream: "Stream | TlsStream", ahead: bytes = b"") -> None:
        self.stream, self.ahead = stream, ahead

    async def read_head(self, reader: Callable[[bytes], tuple[T, int]], deadline: float) -> T:
        while True:
            if self.ahead:
                try:
                    message, end = reader(self.ahead)
                except Incomplete:
                    pass
                else:
                    self.ahead = self.ahead[end:]
                    return message
            if not (more := await self.stream.receive(deadline)):
                raise ClosedUnanswered("it closed the connection without a valid HTTP response")
            self.ahead += more

    def take(self, body: Body) -> bytes:
        """As much of the body as has arrived."""
        if body.is_done or not self.ahead:
            return b""
        payload, self.ahead = body.take(self.ahead)
        return payload

    async def read_body(self, body: Body, deadline: float) -> bytes:
        """The next part, which may be empty."""
        if not self.ahead:
            self.ahead = await self.stream.receive(deadline)
        if self.ahead:
            return self.take(body)
        if body.is_chunked or body.length is not None:
            raise ConnectionError("it closed the connection in the middle of a body")
        body.is_done = True
        return b""


class Exchange:
    """Raises OSError or Malformed. Afterwards its flags tell what may be done with the two connections."""

    __slots__ = (
        *("_body", "_client", "_idle_seconds", "_is_unread", "_is_uploaded", "_loop", "_request", "_server"),
        *("is_answered", "is_transparent", "keeps_client", "keeps_server", "may_be_cut_short", "swap", "upstream"),
    )

    def __init__(
        self, loop: Loop, idle_seconds: float, client: Peer, server: Peer, request: Request, body: Body
    ) -> None:
        self._loop, self._idle_seconds = loop, idle_seconds
        self._client, self._server, self._request, self._body = client, server, request, body
        self._is_uploaded = self._is_unread = False
        self.is_answered = False
        self.is_transparent = False  # the client believes that it talks to the server, so it may get any answer
        self.keeps_client = not request.wants_close()
        self.keeps_server = False
        self.may_be_cut_short = False  # the body ended with a TLS connection that was not closed in due form
        self.swap: Swap | None = None
        self.upstream: Upstream | None = None  # if the request goes to a company proxy as it is

    async def run(self, head: bytes, payload: bytes) -> None:
        """`payload` is the start of the request's body."""
        server = self._server
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # its answer may still be there to read
            await server.stream.send(head + _framed(payload, self._body), self._deadline())
        self._is_uploaded = self._body.is_done
        upload = self._loop.spawn(self._upload())
        try:
            try:
                response, body = await self._read_response()
            except (ConnectionError, Malformed):
                if not (self.is_transparent and server.ahead) or self.swap:  # it may quote the secret
                    raise
                await self._download_unread()
                return
            if response.status != 101:
                await self._download(response, body)
                return
        finally:
            upload.cancel()
        await self._switch(response)

    async def _upload(self) -> None:
        client, server, body = self._client, self._server, self._body
        try:
            while not body.is_done:
                payload = await client.read_body(body, self._deadline())
                try:
                    await server.stream.send(_framed(payload, body), self._deadline())
                except OSError:
                    return  # its answer may still be there to read
            self._is_uploaded = True
            # Listen on, so that a client that leaves does not keep a silent server's connection open.
            client.ahead = client.ahead or await client.stream.receive(NEVER)
            if not client.ahead:
                client.stream.wire.drained = True
                await server.stream.finish_sending(self._deadline())
            elif self._is_unread:  # it took the answer for whole, and its next request needs a new connection
                self._hang_up_on_server()
        except (OSError, Malformed):
            self._hang_up_on_server()

    def _hang_up_on_server(self) -> None:
        """The task that reads from it then wakes, and ends the exchange."""
        with contextlib.suppress(OSError):
            self._server.stream.wire.sock.shutdown(socket.SHUT_RDWR)

    async def _read_response(self) -> tuple[Response, Body]:
        """The final one. Those before it are passed on."""
        wire = self._server.stream.wire
        while True:
            sent = wire.sent
            try:
                response, body = await self._server.read_head(self._parse_response, self._deadline())
            except TimeoutError:
                if wire.sent == sent:
                    raise
                continue
            if response.status == 407 and self.upstream:
                raise self.upstream.refusal(407)
            if response.status >= 200 or response.status == 101:
                return response, body
            if not self._request.is_old:
                await self._client.stream.send(self._head(response, []), self._deadline())

    def _parse_response(self, data: bytes) -> tuple[tuple[Response, Body], int]:
        response, end = messages.read_response(data)
        return (response, messages.response_body(response, self._request.method)), end

    async def _download_unread(self) -> None:
        """Clients forgive more than netguard's reader. Where the answer ends is not known, so no request follows it."""
        self.is_answered, self._is_unread, self.keeps_client = True, True, False
        until_closed = Body(None)
        while not until_closed.is_done:
            payload = await self._server.read_body(until_closed, self._deadline())
            await self._client.stream.send(payload, self._deadline())
        self.may_be_cut_short = not self._server.stream.has_said_goodbye

    async def _download(self, response: Response, body: Body) -> None:
        client, server = self._client.stream, self._server
        is_chunked = body.is_chunked and not self._request.is_old
        ends_with_connection = body.length is None and not is_chunked
        self.keeps_client &= self._body.is_done and not ends_with_connection
        self.keeps_client &= not (self.is_transparent and response.wants_close())
        head, payload = self._head(response, self._framing(response, body, is_chunked)), server.take(body)
        self.is_answered = True
        while True:
            await client.send(head + (_framed(payload, body, True) if is_chunked else payload), self._deadline())
            if body.is_done:
                break
            head, payload = b"", await server.read_body(body, self._deadline())
        self.may_be_cut_short = ends_with_connection and not (body.is_chunked or server.stream.has_said_goodbye)
        self.keeps_client &= self._is_uploaded
        is_spent = response.wants_close() or server.ahead or ends_with_connection or client.wire.drained
        self.keeps_server = self._is_uploaded and not is_spent

    def _framing(self, response: Response, body: Body, is_chunked: bool) -> Fields:
        fields = [] if self.keeps_client else [("Connection", "close")]
        if is_chunked:
            fields.append(("Transfer-Encoding", "chunked"))
        elif "content-length" in response.headers and not body.is_chunked:
            # The answer to HEAD has the length of a body that it does not have.
            fields.append(("Content-Length", str(body.length or response.headers["content-length"])))
        return fields

    async def _switch(self, response: Response) -> None:
        if not (offered_upgrade(self._request) and self._is_uploaded):
            raise Malformed("the server switched to a protocol that was not asked for")
        fields = [("Connection", "Upgrade"), ("Upgrade", response.headers.get("upgrade", ""))]
        self.is_answered, self.keeps_client = True, False
        await self._client.stream.send(self._head(response, fields), self._deadline())
        upward = self._loop.spawn(self._pump_up())
        try:
            await self._pump(self._server, self._client)
            while upward in self._loop.deadlines:  # the server has finished, and the client may still be sending
                await self._loop.sleep(_POLL_SECONDS)
        finally:
            upward.cancel()

    async def _pump_up(self) -> None:
        try:
            await self._pump(self._client, self._server)
        except OSError:
            self._hang_up_on_server()

    async def _pump(self, source: Peer, sink: Peer) -> None:
        data, source.ahead = source.ahead, b""
        while True:
            await sink.stream.send(data, self._deadline())
            sent = source.stream.wire.sent
            try:
                data = await source.stream.receive(self._deadline())
            except TimeoutError:
                if source.stream.wire.sent == sent:  # the other direction is idle too
                    raise
                data = b""
                continue
            if not data:
                source.stream.wire.drained = True
                await sink.stream.finish_sending(self._deadline())
                return

    def _head(self, response: Response, own_fields: Fields) -> bytes:
        # Alt-Svc would send the client to HTTP/3 or another port, round the rules.
        fields = response.end_to_end("alt-svc") + own_fields
        head = messages.write_head(f"HTTP/1.1 {response.status} {response.reason}", fields)
        return self.swap.conceal(head) if self.swap else head

    def _deadline(self) -> float:
        return self._loop.now + self._idle_seconds


def offered_upgrade(request: Request) -> str | None:
    """The protocols that the client would switch to. After a switch to HTTP/2 or TLS, requests could not be decided."""
    offered = request.headers.get("upgrade", "")
    is_passed_on = offered and not request.is_old and not any(word in offered.lower() for word in ("h2", "http", "tls"))
    return offered if is_passed_on else None


def _framed(payload: bytes, body: Body, with_trailers: bool = False) -> bytes:
    """A request's trailers are dropped: a server may take them for headers, which were not decided."""
    if not isinstance(body, ChunkedBody):
        return payload
    if not body.is_done:
        return messages.chunk(payload)
    return b"%b0\r\n%b\r\n" % (messages.chunk(payload), bytes(body.trailers) if with_trailers else b"")
