"""Accepting clients, as many as there is room for, and letting go of them at the end."""

import contextlib
import functools
import os
import socket
import sys
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from netguard import hosts
from netguard.errors import NetguardError, cause
from netguard.model import Caller, Destination, Fault, Reason
from netguard.net.proxy import greeting, http, opening
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.messages import MAX_HEAD
from netguard.net.proxy.passage import Passage, Unreachable
from netguard.net.proxy.stream import Stream

Handler = Callable[[Stream], Awaitable[None]]

_ACCEPTS_PER_BUSY_TURN = 64
_RESERVED_DESCRIPTORS = 128  # for the log, look-ups, pipes and listeners; half of a low limit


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
        limit = _raise_descriptor_limit()
        reserved = min(_RESERVED_DESCRIPTORS, limit // 2)
        gate.limit_connections(max((limit - reserved) // 2, 1))
        gate.pipes.limit_to(reserved // 8)

    def accept_from(self, listener: socket.socket, handler: Handler, *, client_speaks_first: bool = False) -> Watch:
        _tune(listener, client_speaks_first)
        watch, family = Watch(self._loop, listener), int(listener.family)

        def accept() -> None:
            # Finding the queue empty is costly, and a quiet loop is back at once for any that is left.
            for _ in range(_ACCEPTS_PER_BUSY_TURN if self._loop.is_busy else 1):
                try:
                    fd, peer = listener._accept()  # type: ignore[attr-defined]  # `accept` takes three times as long
                except (BlockingIOError, ConnectionError):
                    return
                except OSError as error:
                    self._loop.spawn(self._rest(watch, error))
                    return
                sock = socket.SocketType(family, socket.SOCK_STREAM, 0, fd)
                sock.setblocking(False)
                self._loop.spawn(self._serve(Stream(self._loop, sock, peer=peer[:2]), handler))

        watch.on_readable(accept)
        return watch

    def why_full(self) -> str:
        limit = self.gate.max_connections
        by_policy = limit == self.gate.policy.guard.config.proxy.max_connections
        setting = "proxy.maxConnections" if by_policy else "ulimit -n"
        return f"open connections are at the limit of {limit} (`{setting}`)."

    def drain(self) -> None:
        """Let go of each client as soon as it has nothing under way."""
        self.gate.is_draining = True
        for task in list(self.gate.resting):
            task.wake(TimeoutError())

    def close(self, failure: str | None = None) -> None:
        """Cut what is still open, and record it: as `failure`, if given, where the client's bytes did not all leave."""
        for passage in list(self.gate.passages.open) if failure else ():
            if passage.client and not passage.client.drained:
                passage.end(failure)
        self._loop.close()
        self.gate.close()

    def serve_proxy(self, client: Stream, caller: Caller | None = None) -> Awaitable[None]:
        """A client that knows that it talks to a proxy."""
        return greeting.serve(self.gate, client, caller or _coming_from(self.caller, client.peer[0]))

    async def open_ahead(self, destination: Destination, caller: Caller, first: str | None = None) -> Passage | None:
        """Admit, record and dial before there is a client, the address `first` before the name's others.

        Raises EgressDenied or Unreachable. None if the client's first bytes are needed. The passage is for
        `serve_redirected`, and must be closed if no client comes.
        """
        gate = self.gate
        if gate.is_decided_by_request(destination, caller):
            return None
        if gate.has_upstream_for(destination):
            return None  # plain HTTP takes another way than a tunnel
        passage = await gate.admit(destination, caller)
        try:
            await passage.connect(first)
        except Unreachable as error:
            passage.end(error.why)
            raise
        return passage

    async def serve_redirected(
        self, client: Stream, destination: Destination, caller: Caller, opened: Passage | None = None
    ) -> None:
        """A client that believes that it is connected to `destination`."""
        if opened is None:
            await opening.serve(self.gate, client, destination, caller, b"")
        elif opened in self.gate.passages.open and opened.server:
            with opened, contextlib.closing(opened.server):
                opened.client = client
                await opening.serve(self.gate, client, destination, opened.caller, b"", opened)
        else:  # the policy has closed it meanwhile
            client.reset_on_close()

    async def _serve(self, client: Stream, handler: Handler) -> None:
        try:
            if len(self.clients) < self.gate.max_connections:
                self.clients.add(client)
                await handler(client)
            else:
                self._turn_away(client)
        except OSError:
            pass  # the client left, or was too slow
        except Exception as error:  # one connection's crash closes that connection alone
            client.reset_on_close()
            self.gate.record(Fault(Reason.ERROR, f"a connection was cut: {cause(error)}."), self.caller)
        finally:
            self.clients.discard(client)
            client.close()

    def _turn_away(self, client: Stream) -> None:
        why = self.why_full()
        self.gate.record(Fault(Reason.ERROR, why), _coming_from(self.caller, client.peer[0]))
        if self.caller.source == "proxy":
            client.sock.send(http.reply(503, f"netguard: {why}"))
            client.sock.recv(MAX_HEAD)  # left unread, the request would turn the close into a reset
        else:
            client.reset_on_close()

    async def _rest(self, watch: Watch, error: OSError) -> None:
        """Out of descriptors or memory: the listener would wake the loop without end."""
        self.gate.warn(f"cannot accept a connection: {error.strerror}")
        accept, watch.reader = watch.reader, None
        await self._loop.sleep(0.2)
        if accept and watch.sock.fileno() >= 0:
            watch.on_readable(accept)


@functools.lru_cache(1024)
def _coming_from(caller: Caller, address: str) -> Caller:
    """Only a shared proxy tells its clients apart by their addresses."""
    return replace(caller, client_address=hosts.canonical_address(address)) if caller.source == "proxy" else caller


def _tune(listener: socket.socket, client_speaks_first: bool) -> None:
    """Accepted sockets inherit the options."""
    listener.setblocking(False)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if sys.platform == "linux" and client_speaks_first:  # one waking for a client and its request, not two
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 1)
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
