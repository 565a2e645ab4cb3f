"""Plain HTTP. Each request is decided and recorded by itself, and bodies stream in both directions at once."""

import contextlib
import socket
from collections.abc import Iterable

import h11
from msgspec.structs import replace

from netguard.model import Caller, Destination
from netguard.net.dialler import Hop
from netguard.net.proxy import http
from netguard.net.proxy.gate import Gate, Passage, Unreachable
from netguard.net.proxy.reading import Malformed
from netguard.net.proxy.relay import Relay
from netguard.net.proxy.stream import Stream

Fields = list[tuple[bytes, bytes]]

# RFC 9110, 7.6.1. Transfer-Encoding stays, as h11 frames the body again by it.
_HOP_BY_HOP = frozenset(
    b"connection proxy-connection keep-alive proxy-authorization proxy-authenticate upgrade".split()
)
_FRAMING = frozenset(b"content-length transfer-encoding".split())


class Peer:
    def __init__(self, stream: Stream, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.stream = stream
        self.state = h11.Connection(role, http.MAX_HEAD)

    async def next_event(self, deadline: float) -> object:
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(await self.stream.receive(deadline))
        return event

    async def send(self, event: h11.Event, deadline: float) -> None:
        await self.stream.send(self.state.send(event) or b"", deadline)


class Conversation:
    """One client's requests. `dialled` is where it believes that it is connected, if it does not know of the proxy."""

    def __init__(self, gate: Gate, client: Stream, caller: Caller, dialled: Destination | None) -> None:
        self._gate, self._caller, self._dialled = gate, caller, dialled
        self._client = Peer(client, h11.SERVER)
        self._server: Peer | None = None
        self._reached: tuple[str, Hop] | None = None

    async def serve(self, data: bytes) -> None:
        """Raises Malformed, EgressDenied or Unreachable only while the client still waits for its answer."""
        client = self._client
        client.state.receive_data(data)
        try:
            while request := await self._next_request():
                await self._serve_request(request)
                if not _start_next_cycle(client.state):
                    return
        finally:
            self._drop_server()

    async def _next_request(self) -> h11.Request | None:
        try:
            request = await self._client.next_event(self._gate.loop.now + self._gate.request_seconds)
        except h11.RemoteProtocolError:  # its text quotes the request
            raise Malformed(f"the request is not valid HTTP/1, or its head is over {http.MAX_HEAD} bytes") from None
        if not isinstance(request, h11.Request):
            return None
        if {name for name, _ in request.headers} >= _FRAMING:  # the server might see a second, undecided request
            raise Malformed("the request has both Content-Length and Transfer-Encoding")
        return request

    async def _serve_request(self, request: h11.Request) -> None:
        dialled = self._dialled
        host_field = (dict(request.headers).get(b"host") or dialled.target.encode()) if dialled else None
        target = http.read_target(request.target, host_field)
        destination = target.destination
        if dialled:
            if destination.host != dialled.host:
                self._gate.admit_name(replace(destination, port=dialled.port), self._gate.identify(self._caller))
            destination = replace(destination, host=dialled.host, port=dialled.port)
        with await self._gate.admit(destination, self._caller) as passage:
            server, is_reused = await self._reach(passage)
            try:
                await self._exchange(server, self._onward(request, target, passage), passage)
            except (OSError, h11.ProtocolError) as error:
                self._client.stream.reset_on_close()
                # A client tries again when a kept connection dies unanswered; it would not after a 502.
                if self._client.state.our_state is not h11.SEND_RESPONSE or is_reused:
                    raise ConnectionError from None
                cause = error if isinstance(error, OSError) else OSError("it gave no valid HTTP response")
                raise Unreachable(destination, cause) from None
        if not _start_next_cycle(server.state) or any(server.state.trailing_data):
            self._drop_server()

    async def _reach(self, passage: Passage) -> tuple[Peer, bool]:
        host, server = passage.route.destination.host, self._server
        if server and any(self._reached == (host, hop) for hop in passage.route.hops) and server.stream.is_quiet():
            passage.count(server.stream)
            return server, True
        self._drop_server()
        stream, hop = await passage.connect()
        self._server, self._reached = Peer(stream, h11.CLIENT), (host, hop)
        return self._server, False

    def _onward(self, request: h11.Request, target: http.Target, passage: Passage) -> h11.Request:
        kept = [field for field in _end_to_end(request) if field[0].lower() != b"host"]
        fields = [(b"Host", target.authority), *kept]
        # After a switch to HTTP/2, later requests could not be decided.
        upgrades = [value for name, value in request.headers if name == b"upgrade" and b"h2" not in value.lower()]
        if upgrades and request.http_version != b"1.0":
            fields += _upgrade(upgrades)
        resource = request.target if self._dialled else target.resource
        if upstream := passage.route.upstream:
            resource = b"http://%s%s" % (passage.route.destination.target.encode(), target.resource)
            fields += [(b"Proxy-Authorization", upstream.authorization)] if upstream.authorization else []
        elif self._dialled:  # they are meant for whatever the client dialled
            fields += [field for field in request.headers if field[0] == b"proxy-authorization"]
        return h11.Request(method=request.method, target=resource, headers=fields)

    async def _exchange(self, server: Peer, request: h11.Request, passage: Passage) -> None:
        await server.send(request, self._idle_deadline())
        upload = self._gate.loop.spawn(self._upload(server))
        try:
            await self._download(server, passage)
        finally:
            upload.cancel()
        if server.state.their_state is h11.SWITCHED_PROTOCOL:
            relay = Relay(self._client.stream, server.stream, self._gate.pipes, self._gate.idle_seconds)
            try:
                relay.down.start(server.state.trailing_data[0])
                relay.up.start(self._client.state.trailing_data[0])
                await relay.finish()
            finally:
                relay.close()
        elif self._client.state.their_state is h11.SEND_BODY:  # answered early
            with contextlib.suppress(OSError):
                await self._client.stream.send_last(b"")

    async def _upload(self, server: Peer) -> None:
        client, how = self._client, socket.SHUT_RDWR
        try:
            while client.state.their_state is h11.SEND_BODY:
                event = await client.next_event(self._idle_deadline())
                assert isinstance(event, h11.Event)
                try:
                    await server.send(event, self._idle_deadline())
                except OSError:
                    return  # its answer may still be there to read
            if any(client.state.trailing_data):
                return
            # Listen on, so that a client that leaves does not keep a silent server's connection open.
            client.state.receive_data(more := await client.stream.receive(float("inf")))
            if more:
                return
            client.stream.drained, how = True, socket.SHUT_WR
        except (OSError, h11.ProtocolError):
            pass
        with contextlib.suppress(OSError):
            server.stream.sock.shutdown(how)

    async def _download(self, server: Peer, passage: Passage) -> None:
        client = self._client
        while client.state.our_state in (h11.SEND_RESPONSE, h11.SEND_BODY):
            sent = server.stream.sent
            try:
                event = await server.next_event(self._idle_deadline())
            except TimeoutError:
                if server.stream.sent == sent:
                    raise
                continue
            if isinstance(event, h11.Response | h11.InformationalResponse):
                if event.status_code == 407 and passage.route.upstream:
                    raise passage.route.upstream.refusal(407)
                if event.status_code < 200 and client.state.their_http_version == b"1.0":
                    continue
                fields = _end_to_end(event)
                if event.status_code == 101:
                    fields += _upgrade(value for name, value in event.headers if name == b"upgrade")
                event = type(event)(status_code=event.status_code, reason=event.reason, headers=fields)
            elif isinstance(event, h11.EndOfMessage) and client.state.their_http_version == b"1.0":
                event = h11.EndOfMessage()  # it cannot take trailers
            assert isinstance(event, h11.Event)
            await client.send(event, self._idle_deadline())

    def _idle_deadline(self) -> float:
        return self._gate.loop.now + self._gate.idle_seconds

    def _drop_server(self) -> None:
        if self._server:
            self._server.stream.close()
            self._server = None


def _start_next_cycle(state: h11.Connection) -> bool:
    if is_done := state.our_state is state.their_state is h11.DONE:
        state.start_next_cycle()
    return is_done


def _end_to_end(message: h11.Request | h11.Response | h11.InformationalResponse) -> Fields:
    listed = {
        word.strip() for name, value in message.headers if name == b"connection" for word in value.lower().split(b",")
    }
    dropped = (_HOP_BY_HOP | listed) - _FRAMING
    return [field for field in message.headers.raw_items() if field[0].lower() not in dropped]


def _upgrade(protocols: Iterable[bytes]) -> Fields:
    return [(b"Connection", b"Upgrade"), *((b"Upgrade", protocol) for protocol in protocols)]
