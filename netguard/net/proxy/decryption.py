"""Standing in for a server, so that the requests of a TLS connection can be decided."""

import functools
import ssl

from netguard.model import Caller, Destination, Fault, Mode, Reason
from netguard.net.proxy import refusals, tls
from netguard.net.proxy.authority import Authority
from netguard.net.proxy.conversation import Conversation
from netguard.net.proxy.encrypted import TlsStream
from netguard.net.proxy.exchange import Peer
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Loop
from netguard.net.proxy.passage import Unreachable
from netguard.net.proxy.roots import Roots
from netguard.net.proxy.spares import Spares
from netguard.net.proxy.stream import Stream

_WHY = "netguard decrypts this host for an entry with a path, `methods` or `access`, or for a credential"
_NEEDS_HTTP2 = f"the client does not offer HTTP/1.1: it needs HTTP/2, as gRPC does, or another protocol. {_WHY}."
_REJECTED = (
    "the client rejected netguard's certificate: it pins the server's own, or does not trust netguard's authority. "
    f"{_WHY}."
)
_HTTP2_PREFACE = b"PRI * HTTP/2"


class Decryptor:
    def __init__(self, authority: Authority, roots: Roots, loop: Loop) -> None:
        self.spares = Spares(loop)
        self.authority, self._roots = authority, roots
        self._rejected: set[tuple[str, str | None, str | None]] = set()

    async def serve(self, gate: Gate, client: Stream, destination: Destination, caller: Caller, data: bytes) -> bool:
        """`data` starts with a TLS hello. False, with nothing sent, if audit mode is to carry the connection unread.

        Raises EgressDenied before anything is sent.
        """
        hello, host = tls.read_hello(data), destination.host
        who = host, caller.program, caller.client
        is_http1 = not hello.offered or hello.offers(b"http/1.1") or hello.offers(b"http/1.0")
        if hello.server_name not in (None, host):
            why = "the name in the TLS hello differs from the name that the connection was made to."
            gate.judge(Fault(Reason.INVALID_ARGUMENT, why, destination), caller, firm=False)
            return False
        if (not is_http1 or who in self._rejected) and gate.current().policy_in(gate.cwd).mode is Mode.AUDIT:
            return False
        stream = TlsStream(client, self.authority.context_for(host), received=data)
        deadline = gate.loop.now + gate.request_seconds
        try:
            await stream.handshake(deadline)
        except OSError:
            self._rejected.add(who)
            _object(gate, _REJECTED if is_http1 else _NEEDS_HTTP2, destination, caller)
            return True
        if gate.metrics:
            gate.metrics.decrypted += 1
        first = await stream.receive(gate.loop.now + (gate.idle_seconds if is_http1 else gate.request_seconds))
        if first.startswith(_HTTP2_PREFACE) or not is_http1:
            _object(gate, _NEEDS_HTTP2, destination, caller)
            await stream.send_last(refusals.http2_goodbye(f"netguard: {_NEEDS_HTTP2}"))
        elif first:
            await Conversation(gate, Peer(stream, first), caller, destination, self).serve()
        return True

    async def connect(self, wire: Stream, destination: Destination, deadline: float) -> TlsStream:
        """With the server's certificate verified. Raises Unreachable."""
        try:
            stream = TlsStream(wire, self._context, destination.host)
            await stream.handshake(deadline)
        except OSError as error:
            raise Unreachable(destination, error) from None
        return stream

    @functools.cached_property
    def _context(self) -> ssl.SSLContext:
        context = self._roots.context()
        context.options |= ssl.OP_NO_RENEGOTIATION
        context.set_alpn_protocols(["http/1.1"])
        return context


def _object(gate: Gate, why: str, destination: Destination, caller: Caller) -> None:
    """The client cannot be told, so the person is."""
    gate.record(Fault(Reason.INVALID_ARGUMENT, why, destination), caller)
    gate.warn(f"{destination.target}: {why}")
