"""A connection that is carried unread, but for the name that the client's first message asks for."""

from netguard.errors import EgressDenied
from netguard.model import Caller, Channel, Destination, Fault, Reason
from netguard.net.proxy import http, tls
from netguard.net.proxy.gate import Gate, Passage
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.relay import Relay
from netguard.net.proxy.stream import Stream


def read_claimed_host(data: bytes) -> str | None:
    """The TLS server name or HTTP host: a shared front end sends the connection there, whatever was dialled."""
    if tls.is_tls(data):
        return tls.read_server_name(data)
    return http.read_named_host(data) if http.is_request(data) else None


async def carry(gate: Gate, client: Stream, destination: Destination, caller: Caller, data: bytes, go: bytes) -> None:
    """`data` is what the client sent early, and `go` tells it that the tunnel is open.

    Raises EgressDenied or Unreachable only while the client still waits for its answer.
    """
    with await gate.admit(destination, caller) as passage:
        server, _ = await passage.connect()
        relay = Relay(client, server, gate.pipes, gate.idle_seconds)
        try:
            relay.down.start(go + await passage.ask_upstream(server) if passage.route.upstream else go)
        except BaseException:
            server.close()
            raise
        try:
            relay.up.start(await _vet_opening(gate, passage, client, data or await relay.first_bytes()))
            await relay.finish()
        except (EgressDenied, OSError):
            pass  # closing an unfinished relay resets both peers
        finally:
            relay.close()
            server.close()


async def _vet_opening(gate: Gate, passage: Passage, client: Stream, data: bytes) -> bytes:
    destination, deadline = passage.route.destination, gate.loop.now + gate.request_seconds
    while True:
        try:
            host = read_claimed_host(data)
        except Incomplete:
            if more := await client.receive(deadline):
                data += more
                continue
        except Malformed as error:
            gate.judge(Fault(Reason.INVALID_ARGUMENT, f"{error}.", destination), passage.caller, firm=False)
        else:
            if host and host != destination.host:
                gate.admit_name(Destination(host, destination.port, channel=Channel.PROXY), passage.caller)
        return data
