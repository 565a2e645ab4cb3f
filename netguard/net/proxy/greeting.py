"""A client that knows that it talks to a proxy: in HTTP, with CONNECT or in SOCKS5."""

from collections.abc import Awaitable

from netguard.errors import EgressDenied
from netguard.model import Caller, Channel, Destination, Fault, Reason
from netguard.net.proxy import http, opening, refusals, socks, tunnel
from netguard.net.proxy.clients import Login, read_login
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.passage import Unreachable
from netguard.net.proxy.reading import Malformed
from netguard.net.proxy.stream import Stream


async def serve(gate: Gate, client: Stream, caller: Caller) -> None:
    deadline = gate.loop.now + gate.request_seconds
    if not (data := client.receive_now() or await client.receive(deadline)):
        return
    if data[0] == socks.VERSION:
        await _serve_socks(gate, client, caller, data, deadline)
        return
    try:
        (destination, end), data = await client.read(http.read_greeting, data, deadline)
        if destination:
            gate.current()
            if gate.clients.names:
                login = read_login(http.read_field(data[:end], b"proxy-authorization"))
                caller = refusals.authenticated(gate, caller, login, destination)
            await _connect(gate, client, destination, caller, data[end:], http.ESTABLISHED)
        else:
            from netguard.net.proxy.conversation import Conversation
            from netguard.net.proxy.exchange import Peer

            await Conversation(gate, Peer(client, data), caller, None).serve()
    except refusals.ANSWERED as error:
        await client.send_last(refusals.http_reply(gate, error, caller))


def _connect(
    gate: Gate, client: Stream, destination: Destination, caller: Caller, data: bytes, go: bytes
) -> Awaitable[None]:
    """`go` tells the client that it is connected. Raises EgressDenied or Unreachable only before that."""
    port = destination.port
    can_be_read = port == 80 or (gate.decryptor and port != 22 and gate.decryptor_for(destination))
    if can_be_read and gate.is_decided_by_request(destination, caller):
        return _read_inside(gate, client, destination, caller, data, go)
    return tunnel.carry(gate, client, destination, caller, data, go)


async def _read_inside(
    gate: Gate, client: Stream, destination: Destination, caller: Caller, data: bytes, go: bytes
) -> None:
    await client.send(go, gate.loop.now + gate.request_seconds)
    await opening.serve(gate, client, destination, caller, data)


async def _serve_socks(gate: Gate, client: Stream, caller: Caller, data: bytes, deadline: float) -> None:
    (offered, end), data = await client.read(socks.read_greeting, data, deadline)
    method = _socks_method(gate, caller, offered)
    if method == socks.NO_ACCEPTABLE_METHOD:
        await client.send_last(socks.choice(method))
        return
    await client.send(socks.choice(method), deadline)
    login: Login | None = None
    if method == socks.PASSWORD:
        (login, end), data = await client.read(socks.read_login, data[end:], deadline)
        login = login if login.name else None
        try:
            caller = refusals.authenticated(gate, caller, login, None)
        except (refusals.LoginNeeded, EgressDenied):
            await client.send_last(socks.LOGIN_REFUSED)
            return
        await client.send(socks.LOGIN_ACCEPTED, deadline)
    try:
        (host, port, end), data = await client.read(socks.read_request, data[end:], deadline)
        destination = Destination(host, port, channel=Channel.PROXY)
        caller = refusals.authenticated(gate, caller, login, destination)
        await _connect(gate, client, destination, caller, data[end:], socks.reply(socks.SUCCEEDED))
    except Malformed as error:
        gate.record(Fault(Reason.INVALID_ARGUMENT, f"{error}."), caller)
        await client.send_last(socks.reply(error.code if isinstance(error, socks.NotSupported) else socks.FAILED))
    except (EgressDenied, refusals.LoginNeeded):
        await client.send_last(socks.reply(socks.NOT_ALLOWED))
    except Unreachable as error:
        await client.send_last(socks.reply(socks.failure_code(error.cause.errno)))


def _socks_method(gate: Gate, caller: Caller, offered: bytes) -> int:
    """Some clients offer a password whether or not they have one, and others offer nothing else."""
    gate.current()
    clients = gate.clients
    if socks.PASSWORD in offered and (clients.take_logins or socks.NO_AUTHENTICATION not in offered):
        return socks.PASSWORD
    if clients.take_logins and not clients.identify(caller.client_address, None):
        gate.record(
            Fault(Reason.CREDENTIALS, "a SOCKS client that is not among `proxy.clients` gave no login."), caller
        )
        return socks.NO_ACCEPTABLE_METHOD
    return socks.NO_AUTHENTICATION if socks.NO_AUTHENTICATION in offered else socks.NO_ACCEPTABLE_METHOD
