"""A client that believes that it has reached its server. Its first bytes tell how it is served."""

from netguard.errors import EgressDenied
from netguard.model import Caller, Connection, Destination, Outcome
from netguard.net.proxy import http, refusals, tls, tunnel
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.passage import Passage, Unreachable
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.stream import Interruption, Stream

_WEB_PORTS = (80, 443)
# A client that is silent for this long is waiting for its server's greeting.
_SERVER_FIRST_SECONDS, _SERVER_FIRST_SECONDS_IF_READ = 0.05, 2.0


async def serve(
    gate: Gate, client: Stream, destination: Destination, caller: Caller, data: bytes, opened: Passage | None = None
) -> None:
    """`data` is what it has sent so far. `opened` is its passage, if that was admitted and connected ahead of it."""
    is_read = opened is None and gate.is_decided_by_request(destination, caller)
    seconds = gate.idle_seconds if opened else _patience(gate, destination, caller, is_read)
    data, protocol = await _read_opening(client, data, gate.loop.now + seconds, opened.server if opened else None)
    decryptor = gate.decryptor_for(destination) if is_read and protocol == "tls" else None
    try:
        if protocol == "http":
            from netguard.net.proxy.conversation import Conversation
            from netguard.net.proxy.exchange import Peer

            await Conversation(gate, Peer(client, data), caller, destination).serve(opened)
            return
        if decryptor:
            from netguard.net.proxy import decryption

            if await decryption.serve(gate, decryptor, client, destination, caller, data):
                return
        await tunnel.carry(gate, client, destination, caller, data, b"", opened)
    except (EgressDenied, Unreachable) as error:
        if data.startswith(b"SSH-"):
            await client.send_last(refusals.ssh_goodbye(str(error)))
        else:
            client.reset_on_close()


def _patience(gate: Gate, destination: Destination, caller: Caller, is_read: bool) -> float:
    """How long to wait for the client to speak."""
    if not is_read:
        return gate.request_seconds if destination.port == 80 else _SERVER_FIRST_SECONDS
    if destination.port in _WEB_PORTS or gate.preview(Connection(destination), caller).outcome is Outcome.BLOCKED:
        return gate.request_seconds
    return _SERVER_FIRST_SECONDS_IF_READ


async def _read_opening(client: Stream, data: bytes, deadline: float, server: Stream | None) -> tuple[bytes, str]:
    """The first bytes, and `http`, `tls` or `other`. The wait also ends when `server` speaks."""
    try:
        with Interruption(server):
            while not (protocol := _protocol(data) if data else None):
                if not (more := await client.receive(deadline)):
                    break
                data += more
        return data, protocol or "other"
    except (OSError, Malformed):  # a client that left is decided and recorded all the same
        return data, "other"


def _protocol(data: bytes) -> str | None:
    """None until there are enough bytes to tell."""
    try:
        if tls.is_tls(data):
            tls.read_hello(data)
            return "tls"
        return "http" if http.is_request(data) and not data.startswith(b"CONNECT ") else "other"
    except Incomplete:
        return None
