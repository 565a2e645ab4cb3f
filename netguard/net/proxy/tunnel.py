"""A connection that is carried unread, but for the name that the client's first message asks for."""

import functools

from netguard.errors import EgressDenied
from netguard.model import Caller, Channel, Connection, Destination, Fault, Reason
from netguard.net.proxy import http, tls
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.passage import Passage
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.relay import Relay
from netguard.net.proxy.stream import Stream


def read_claimed_host(data: bytes) -> str | None:
    """The TLS server name or HTTP host: a shared front end sends the connection there, whatever was dialled."""
    if tls.is_tls(data):
        return tls.read_hello(data).server_name
    return http.read_named_host(data) if http.is_request(data) else None


async def carry(
    gate: Gate,
    client: Stream,
    destination: Destination,
    caller: Caller,
    data: bytes,
    go: bytes,
    opened: Passage | None = None,
) -> None:
    """`data` is what the client sent early, `go` tells it that the tunnel is open, and `opened` was admitted before.

    Raises EgressDenied or Unreachable only while the client still waits for its answer.
    """
    with opened or await gate.admit(destination, caller) as passage:
        passage.client = client
        server = await passage.connect()
        try:
            if passage.route.upstream:
                go += await passage.ask_upstream(server)
        except BaseException:
            server.close()
            raise
        relay = Relay(client, server, gate.pipes, gate.idle_seconds, gate.loop.task, gate.loop.now)
        try:
            relay.start(server, client, go)
            if not data:
                relay.start(client, server, screen=functools.partial(_is_as_admitted, gate, destination))
                data = await relay.finish()
            if data:
                relay.start(client, server, await _vet_opening(gate, passage, client, data))
                await relay.finish()
        except (EgressDenied, OSError):
            pass  # closing an unfinished relay resets both peers
        finally:
            relay.close()
            server.close()


def _is_as_admitted(gate: Gate, destination: Destination, data: bytes) -> bool:
    """Whether the client's first bytes leave nothing to vet, as they mostly do."""
    try:
        return read_claimed_host(data) in (None, destination.host) and not gate.credentials.secrets
    except Exception:  # vetting meets the same, and a crash there ends that connection alone
        return False


async def _vet_opening(gate: Gate, passage: Passage, client: Stream, data: bytes) -> bytes:
    destination, deadline = passage.route.destination, gate.loop.now + gate.request_seconds
    host = None
    while True:
        try:
            host = read_claimed_host(data)
        except Incomplete:
            if more := await client.receive(deadline):
                data += more
                continue
        except Malformed as error:
            gate.judge(Fault(Reason.INVALID_ARGUMENT, f"{error}.", destination), passage.caller, firm=False)
        break
    if host and host != destination.host:
        passage.claimed = Connection(Destination(host, destination.port, channel=Channel.PROXY))
        gate.admit_name(passage.claimed.destination, passage.caller, destination)
    if gate.credentials.secrets and data and _may_be_web(data, destination, host):
        _refuse_unread_credentials(gate, passage)
    return data


def _may_be_web(data: bytes, destination: Destination, claimed_host: str | None) -> bool:
    if data.startswith(b"SSH-"):
        return False
    return destination.port in (80, 443) or bool(claimed_host) or tls.is_tls(data[:2].ljust(2)) or b" HTTP/" in data


def _refuse_unread_credentials(gate: Gate, passage: Passage) -> None:
    """Unread, a request could carry anyone's key to a host that is to get only ours."""
    for question in filter(None, (passage.route.question, passage.claimed)):
        if gate.credentials.for_host(question.destination):
            gate.explain_missing_authority(question.destination)
            why = "the policy's `credentials` name this host, and netguard cannot read this connection."
            gate.judge(Fault(Reason.CREDENTIALS, why, question.destination), passage.caller, firm=False)
