"""Accepting clients, learning where each wants to go, and answering those that cannot."""

import contextlib
import os
import socket
import sys
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from netguard import hosts
from netguard.errors import EgressDenied, NetguardError, cause
from netguard.model import Caller, Channel, Connection, Destination, Fault, Reason
from netguard.net.proxy import http, socks, tunnel
from netguard.net.proxy.gate import Gate, Unreachable
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.stream import Stream

Handler = Callable[[Stream], Awaitable[None]]

_RESERVED_DESCRIPTORS = 128  # for the log, look-ups, pipes and listeners
_ACCEPTS_PER_TURN = 64
_SERVER_FIRST_SECONDS = 0.05  # a client that is silent for this long is waiting for its server's greeting


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        why = os.strerror(number) if number > 0 else "no such host"
        raise NetguardError(f"cannot listen on {host} port {port}: {why}") from None


class Server:
    def __init__(self, gate: Gate, caller: Caller) -> None:
        self.gate, self.caller = gate, caller
        self.clients: set[Stream] = set()
        self._loop = gate.loop
        self._capacity = (_raise_descriptor_limit() - _RESERVED_DESCRIPTORS) // 2

    def accept_from(self, listener: socket.socket, handler: Handler) -> Watch:
        _tune(listener)
        watch, family = Watch(self._loop, listener), int(listener.family)

        def accept() -> None:
            for _ in range(_ACCEPTS_PER_TURN):
                try:
                    fd, _ = listener._accept()  # type: ignore[attr-defined]  # `accept` takes three times as long
                except (BlockingIOError, ConnectionError):
                    return
                except OSError as error:
                    self._loop.spawn(self._rest(watch, error))
                    return
                sock = socket.SocketType(family, socket.SOCK_STREAM, 0, fd)
                sock.setblocking(False)
                self._loop.spawn(self._serve(Stream(self._loop, sock), handler))

        watch.on_readable(accept)
        return watch

    def close(self) -> None:
        """Cut what is still open, and record it."""
        self._loop.close()
        self.gate.close()

    async def serve_proxy(self, client: Stream, caller: Caller | None = None) -> None:
        """A client that knows that it talks to a proxy."""
        caller, deadline = caller or self.caller, self._loop.now + self.gate.request_seconds
        if not (data := client.receive_now() or await client.receive(deadline)):
            return
        if data[0] == socks.VERSION:
            await self._serve_socks(client, caller, data, deadline)
            return
        try:
            (method, target, end), data = await client.read(http.read_head, data, deadline)
            if method == b"CONNECT":
                destination = http.read_tunnel_target(target)
                await tunnel.carry(self.gate, client, destination, caller, data[end:], http.ESTABLISHED)
            else:
                await self._serve_plain(client, caller, data, None)
        except (Malformed, EgressDenied, Unreachable) as error:
            await client.send_last(self._http_reply(error, caller))

    async def serve_redirected(self, client: Stream, destination: Destination, caller: Caller) -> None:
        """A client that believes that it is connected to `destination`."""
        preview = self.gate.current().preview([Connection(destination)], replace(caller, cwd=self.gate.cwd))
        expects_http = destination.port == 80 or preview.rulings[0].by_request
        deadline = self._loop.now + (self.gate.request_seconds if expects_http else _SERVER_FIRST_SECONDS)
        data, is_http = b"", False
        with contextlib.suppress(OSError):  # a client that left is decided and recorded all the same
            while more := await client.receive(deadline):
                data += more
                with contextlib.suppress(Incomplete):
                    is_http = http.is_request(data) and not data.startswith(b"CONNECT ")
                    break
        try:
            if is_http:
                await self._serve_plain(client, caller, data, destination)
            else:
                await tunnel.carry(self.gate, client, destination, caller, data, b"")
        except (Malformed, EgressDenied, Unreachable) as error:
            if is_http:
                await client.send_last(self._http_reply(error, caller, destination))
            else:
                client.reset_on_close()

    async def _serve(self, client: Stream, handler: Handler) -> None:
        try:
            if len(self.clients) < self.gate.max_connections and len(self.clients) < self._capacity:
                self.clients.add(client)
                await handler(client)
            else:
                self._turn_away(client)
        except OSError:
            pass  # the client left, or was too slow
        except Exception as error:  # one connection's crash closes that connection alone
            client.reset_on_close()
            self._record_fault(Fault(Reason.ERROR, f"{cause(error)}."), self.caller)
            self.gate.warn(f"a connection was cut: {cause(error)}")
        finally:
            self.clients.discard(client)
            client.close()

    async def _serve_plain(self, client: Stream, caller: Caller, data: bytes, dialled: Destination | None) -> None:
        from netguard.net.proxy.plain import Conversation

        await Conversation(self.gate, client, caller, dialled).serve(data)

    async def _serve_socks(self, client: Stream, caller: Caller, data: bytes, deadline: float) -> None:
        (is_acceptable, end), data = await client.read(socks.read_greeting, data, deadline)
        if not is_acceptable:
            await client.send_last(socks.NO_ACCEPTABLE_METHOD)
            return
        await client.send(socks.NO_AUTHENTICATION, deadline)
        try:
            (host, port, end), data = await client.read(socks.read_request, data[end:], deadline)
            destination = Destination(host, port, channel=Channel.PROXY)
            await tunnel.carry(self.gate, client, destination, caller, data[end:], socks.reply(socks.SUCCEEDED))
        except Malformed as error:
            self._record_fault(Fault(Reason.INVALID_ARGUMENT, f"{error}."), caller)
            await client.send_last(socks.reply(socks.NOT_SUPPORTED))
        except EgressDenied:
            await client.send_last(socks.reply(socks.NOT_ALLOWED))
        except Unreachable as error:
            await client.send_last(socks.reply(socks.failure_code(error.cause.errno)))

    def _http_reply(self, error: Exception, caller: Caller, dialled: Destination | None = None) -> bytes:
        if isinstance(error, EgressDenied):
            ruling = error.decision.rulings[-1]
            return http.reply(
                403, str(error), ", ".join(filter(None, ("netguard", ruling.reason, str(ruling.rule or ""))))
            )
        if isinstance(error, Unreachable):
            return http.reply(504 if isinstance(error.cause, TimeoutError) else 502, str(error))
        self._record_fault(Fault(Reason.INVALID_URL, f"{error}.", dialled), caller)
        return http.reply(400, f"netguard: {error}.")

    def _turn_away(self, client: Stream) -> None:
        by_policy = self.gate.max_connections <= self._capacity
        limit = (
            f"{self.gate.max_connections} (`proxy.maxConnections`)" if by_policy else f"{self._capacity} (`ulimit -n`)"
        )
        why = f"open connections are at the limit of {limit}."
        self.gate.warn(why)
        self._record_fault(Fault(Reason.ERROR, why), self.caller)
        if self.caller.source == "proxy":
            client.sock.send(http.reply(503, f"netguard: {why}"))
            client.sock.recv(http.MAX_HEAD)  # left unread, the request would turn the close into a reset
        else:
            client.reset_on_close()

    def _record_fault(self, fault: Fault, caller: Caller) -> None:
        with contextlib.suppress(EgressDenied):
            self.gate.judge(fault, caller)

    async def _rest(self, watch: Watch, error: OSError) -> None:
        """Out of descriptors or memory: the listener would wake the loop without end."""
        self.gate.warn(f"cannot accept a connection: {error.strerror}")
        accept, watch.reader = watch.reader, None
        await self._loop.sleep(0.2)
        if accept and watch.sock.fileno() >= 0:
            watch.on_readable(accept)


def _tune(listener: socket.socket) -> None:
    """Accepted sockets inherit the options."""
    listener.setblocking(False)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if sys.platform == "linux" and hosts.is_loopback(listener.getsockname()[0]):
        with contextlib.suppress(OSError):  # where BBR is the default, its pacing is costly and gains nothing here
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")


def _raise_descriptor_limit() -> int:
    if sys.platform == "win32":
        return 512  # what `select` takes there
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, 10_240):  # macOS refuses its own hard limit
        with contextlib.suppress(OSError, ValueError):
            if wanted > soft:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return wanted
    return soft
