"""Standing in for a server, so that the requests of a TLS connection can be decided."""

from netguard.model import Caller, Destination, Fault, Mode, Reason
from netguard.net.proxy import refusals, tls
from netguard.net.proxy.conversation import Conversation
from netguard.net.proxy.decryptor import Decryptor
from netguard.net.proxy.encrypted import TlsStream
from netguard.net.proxy.exchange import Peer
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.stream import Stream

_WHY = "netguard decrypts this host for an entry with a path, `methods` or `access`, or for a credential"
_NEEDS_HTTP2 = f"the client does not offer HTTP/1.1: it needs HTTP/2, as gRPC does, or another protocol. {_WHY}."
_REJECTED = (
    "the client left on seeing netguard's certificate: it pins the server's own, or does not trust netguard's "
    f"authority. {_WHY}."
)
_HTTP2_PREFACE = b"PRI * HTTP/2"
_VERDICT_SECONDS = 5.0  # a client that leaves later than this had opened the connection in case it needed one


async def serve(
    gate: Gate, decryptor: Decryptor, client: Stream, destination: Destination, caller: Caller, data: bytes
) -> bool:
    """`data` starts with a TLS hello. False, with nothing sent, if audit mode is to carry the connection unread.

    Raises EgressDenied only before anything is sent.
    """
    hello, host, started = tls.read_hello(data), destination.host, gate.loop.now
    if hello.server_name not in (None, host):
        why = "the name in the TLS hello differs from the name that the connection was made to."
        gate.judge(Fault(Reason.INVALID_ARGUMENT, why, destination), caller, firm=False)
        return False
    is_http1 = not hello.offered or hello.offers(b"http/1.1") or hello.offers(b"http/1.0")
    would_fail = not is_http1 or decryptor.rejected.has(caller, host)
    if would_fail and gate.current().policy_in(caller.cwd or gate.cwd).mode is Mode.AUDIT:
        return False
    stream = TlsStream(client, decryptor.authority.context_for(host), received=data)
    first = await _first_bytes(gate, stream, gate.idle_seconds if is_http1 else gate.request_seconds)
    if not is_http1 or (first and first.startswith(_HTTP2_PREFACE)):
        _object(gate, _NEEDS_HTTP2, destination, caller)
        await stream.send_last(refusals.http2_goodbye(f"netguard: {_NEEDS_HTTP2}"))
    elif first:
        decryptor.accepted.add(caller, host)
        await Conversation(gate, Peer(stream, first), caller, destination, decryptor).serve()
    elif first is None or (gate.loop.now < started + _VERDICT_SECONDS and not decryptor.accepted.has(caller, host)):
        # Node and most clients that pin look at the certificate only after the handshake, and then just leave.
        decryptor.rejected.add(caller, host)
        _object(gate, _REJECTED, destination, caller)
    return True


async def _first_bytes(gate: Gate, stream: TlsStream, seconds: float) -> bytes | None:
    """None if the handshake fails."""
    try:
        await stream.handshake(gate.loop.now + gate.request_seconds)
    except OSError:
        return None
    if gate.metrics:
        gate.metrics.decrypted += 1
    try:
        return await stream.receive(gate.loop.now + seconds)
    except OSError:
        return b""


def _object(gate: Gate, why: str, destination: Destination, caller: Caller) -> None:
    """The client cannot be told, so the person is: by whoever hears of refusals, or else by a warning."""
    gate.record(Fault(Reason.INVALID_ARGUMENT, why, destination), caller)
    if not gate.heard:
        gate.warn(f"{destination.target}: {why}")
