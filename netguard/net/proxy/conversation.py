"""One client's HTTP/1 requests, plain or decrypted. Each is decided and recorded by itself."""

import contextlib
from typing import TYPE_CHECKING, NoReturn

from msgspec.structs import replace

from netguard import access
from netguard.model import Access, Caller, Destination, Fault, Reason
from netguard.net import requests
from netguard.net.proxy import http, messages, refusals
from netguard.net.proxy.clients import read_login
from netguard.net.proxy.credentials import Swap
from netguard.net.proxy.exchange import Exchange, Peer, offered_upgrade
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.link import Link
from netguard.net.proxy.messages import Body, Fields, Request
from netguard.net.proxy.passage import Passage, Unreachable
from netguard.net.proxy.reading import Malformed
from netguard.net.proxy.stream import Interruption

if TYPE_CHECKING:
    from netguard.net.proxy.decryptor import Decryptor

_CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"


class Conversation:
    """`dialled` is where the client believes that it is connected, if it does not speak to a proxy.

    With a `decryptor`, the client's requests came over TLS, and go on over TLS.
    """

    def __init__(
        self,
        gate: Gate,
        client: Peer,
        caller: Caller,
        dialled: Destination | None,
        decryptor: "Decryptor | None" = None,
    ) -> None:
        self._gate, self._client, self._caller = gate, client, caller
        self._dialled, self._decryptor = dialled, decryptor
        self._link = Link(gate, decryptor)
        self._types = ""  # the media types that the request in hand accepts or has

    async def serve(self, opened: Passage | None = None) -> None:
        """`opened` is a passage to `dialled` that is connected already. The first request takes it."""
        try:
            while await self._serve_request(opened) and await self._wait_for_more():
                opened = None
        except refusals.ANSWERED as error:
            self._link.release()
            reply = refusals.http_reply(self._gate, error, self._caller, self._dialled, self._types)
            await self._client.stream.send_last(reply)
        finally:
            self._link.release()

    async def _wait_for_more(self) -> bool:
        gate, client = self._gate, self._client
        if not client.ahead and not gate.is_draining:
            gate.resting.add(task := gate.loop.task)
            # A client that dialled its server may be waiting for that to hang up.
            server = self._link.server.stream.wire if self._dialled and self._link.server else None
            try:
                with Interruption(server):
                    client.ahead = await client.stream.receive(gate.loop.now + gate.idle_seconds)
            except TimeoutError:
                await client.stream.finish_sending(gate.loop.now + gate.request_seconds)
            finally:
                gate.resting.discard(task)
        client.stream.wire.drained = not client.ahead
        return bool(client.ahead)

    async def _serve_request(self, opened: Passage | None) -> bool:
        """Whether the client may send another."""
        gate, client = self._gate, self._client
        request = await client.read_head(self._read_request, gate.loop.now + gate.request_seconds)
        self._types = request.headers.get("accept", "") + request.headers.get("content-type", "")
        body = messages.request_body(request)
        target = http.read_target(request, self._dialled, is_encrypted=self._decryptor is not None)
        place, caller = target.destination, self._caller
        if self._dialled is None:
            caller = refusals.authenticated(gate, caller, read_login(request.headers.get("proxy-authorization")), place)
        payload = await self._peek(request, target, body, caller)
        destination = _described(request, target, payload if body.is_done else None)
        is_for_another = target.named_host != place.host
        if is_for_another:
            destination = self._vet_other_name(destination, target.named_host, caller)
        fields, swap = request.end_to_end("host", *(("expect",) if payload else ())), None
        if gate.credentials.secrets and (secrets := gate.credentials.for_host(place)):
            swap = Swap(secrets, caller.client, self._why_no_secret(request, is_for_another))
            fields = swap.apply(target.resource, fields)
            if swap.objection:
                gate.judge(Fault(Reason.CREDENTIALS, swap.objection, destination), caller, firm=False)
        with opened or await gate.admit(destination, caller) as passage:
            passage.client = client.stream.wire
            head = self._onward_head(request, target, fields, body, passage)
            exchange = await self._exchange(request, head, payload, body, swap, passage)
        if not exchange.keeps_client:
            await self._say_goodbye(exchange)
        return exchange.keeps_client

    def _read_request(self, data: bytes) -> tuple[Request, int]:
        """Odd headers are left to the server that the client dialled, where nothing depends on how it reads them."""
        try:
            return messages.read_request(data)
        except Malformed:
            dialled = self._dialled
            if not dialled or self._decryptor or self._gate.is_decided_by_request(dialled, self._caller):
                raise
            request, end = messages.read_odd_request(data)
            if http.read_target(request, dialled).named_host != dialled.host:
                raise
            return request, end

    async def _peek(self, request: Request, target: http.Target, body: Body, caller: Caller) -> bytes:
        """As much of the body as has arrived, or all of it where it tells a query from a change."""
        gate, client, headers = self._gate, self._client, request.headers
        payload = client.take(body)
        if body.is_done or (body.length or 0) > access.MAX_BODY:
            return payload
        is_form = request.method == "POST" and access.is_form(headers) and ("content-type" in headers or body.length)
        if not (is_form or access.needs_body(request.method, target.resource, headers)):
            return payload
        if not gate.is_decided_by_request(replace(target.destination, url=None), caller):
            return payload
        if not payload and "100-continue" in headers.get("expect", "").lower():
            await client.stream.send(_CONTINUE, gate.loop.now + gate.request_seconds)
        gathered = bytearray(payload)
        while not body.is_done and len(gathered) <= access.MAX_BODY:
            gathered += await client.read_body(body, gate.loop.now + gate.idle_seconds)
        return bytes(gathered)

    def _vet_other_name(self, destination: Destination, named: str, caller: Caller) -> Destination:
        """A front end that serves many names goes by the Host header, whatever was dialled."""
        gate, other = self._gate, replace(destination, host=named)
        if self._decryptor or gate.credentials.for_host(other):
            why = "the request's Host differs from the name that the connection was made to."
            gate.judge(Fault(Reason.INVALID_URL, why, destination), caller, firm=False)
        gate.admit_name(other, caller, destination)
        return replace(destination, path=None)

    def _why_no_secret(self, request: Request, is_for_another: bool) -> str | None:
        if not self._decryptor:
            return "over plain HTTP; use https"
        if request.method.upper() in ("TRACE", "TRACK"):
            return "with a request that the server would echo"
        return "with a request for another Host" if is_for_another else None

    def _onward_head(self, request: Request, target: http.Target, kept: Fields, body: Body, passage: Passage) -> bytes:
        fields, resource = [("Host", target.authority), *kept], target.resource
        if body.is_chunked:
            fields.append(("Transfer-Encoding", "chunked"))
        elif "content-length" in request.headers:
            fields.append(("Content-Length", str(body.length)))
        if upgrade := offered_upgrade(request):
            fields += [("Connection", "Upgrade"), ("Upgrade", upgrade)]
        if forwarder := passage.route.forwarder:
            resource = f"http://{passage.route.destination.target}{resource}"
            if forwarder.authorization:
                fields.append(("Proxy-Authorization", forwarder.authorization.decode()))
        elif self._dialled and not self._decryptor:  # what the client dialled may be a proxy itself
            resource = request.target
            fields += [field for field in request.fields if field[0].lower() == "proxy-authorization"]
        return messages.write_head(f"{request.method} {resource} HTTP/1.1", fields)

    async def _exchange(
        self, request: Request, head: bytes, payload: bytes, body: Body, swap: Swap | None, passage: Passage
    ) -> Exchange:
        gate, link = self._gate, self._link
        is_kept = link.is_good_for(passage)
        is_spare = not is_kept and body.is_done and link.take_spare(passage)  # only a whole body can be sent again
        while True:
            server = link.server or await self._connect(passage)
            exchange = Exchange(gate.loop, gate.idle_seconds, self._client, server, request, body)
            exchange.swap, exchange.upstream = swap, passage.route.forwarder
            exchange.is_transparent = self._dialled is not None
            exchange.keeps_client &= not gate.is_draining
            try:
                await exchange.run(head, payload)
            except (OSError, Malformed) as error:
                is_lost = is_spare and (self._client.stream.wire.drained or not link.may_send_again(passage, error))
                link.close()
                # A client tries again when a kept connection dies unanswered; it would not after a 502.
                if exchange.is_answered or is_kept or is_lost:
                    self._client.stream.wire.reset_on_close()
                    raise ConnectionError from None
                if not is_spare:
                    self._give_up(error, passage)
                is_spare = False
            else:
                link.finish(request, passage, exchange.keeps_server)
                return exchange

    async def _connect(self, passage: Passage) -> Peer:
        try:
            return await self._link.connect(passage)
        except Unreachable as error:
            if not self._dialled or passage.hop or passage.route.upstream:
                raise
            # The server is down. To a client that dialled it, a 502 would say that it is up.
            passage.end(error.why)
            self._client.stream.wire.reset_on_close()
            raise ConnectionError from None

    def _give_up(self, error: OSError | Malformed, passage: Passage) -> NoReturn:
        """The server took the connection, and gave no answer."""
        if self._dialled and isinstance(error, ConnectionError):
            # As outside: `until curl -s localhost:8080` would take a 502 for the server being ready.
            if isinstance(error, ConnectionResetError):
                self._client.stream.wire.reset_on_close()
            raise error
        cause = error if isinstance(error, OSError) else OSError("it gave no valid HTTP response")
        raise Unreachable(passage.route.destination, cause) from None

    async def _say_goodbye(self, exchange: Exchange) -> None:
        stream = self._client.stream
        with contextlib.suppress(OSError):
            await (stream.wire if exchange.may_be_cut_short else stream).send_last(b"")
        stream.wire.drained = True


def _described(request: Request, target: http.Target, body: bytes | None) -> Destination:
    destination = requests.describe(target.destination, request.method, target.resource, request.headers, body)
    return destination if destination.access else replace(destination, access=Access.WRITE)
