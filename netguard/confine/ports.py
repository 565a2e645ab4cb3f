"""Loopback across the border: allowed host ports appear inside, and published inner ports appear outside."""

import contextlib
import functools
import socket
from collections.abc import Awaitable, Callable, Collection, Iterator

from netguard import hosts
from netguard.confine import diagnostics, netlink
from netguard.confine.diagnostics import Endpoint
from netguard.confine.sandbox import Sandbox
from netguard.model import Channel, Connection, Destination, Verdict
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.relay import Relay
from netguard.net.proxy.server import Server
from netguard.net.proxy.stream import Stream
from netguard.policy.model import Policy

_POLL_SECONDS = 0.25
_LOCALHOST = ("127.0.0.1", "::1")


class HostPorts:
    """A port is taken inside only while a host server has it, so the command's own servers can have the rest."""

    def __init__(
        self,
        server: Server,
        sandbox: Sandbox,
        serve: Callable[[Stream, Destination], Awaitable[None]],
        published: Collection[int],
    ) -> None:
        self._server, self._sandbox, self._serve, self._published = server, sandbox, serve, published
        self._open: dict[tuple[Endpoint, str], Watch] = {}
        self._policy: Policy | None = None
        self._names: list[str] = []

    async def follow(self) -> None:
        with netlink.open_channel(netlink.SOCK_DIAG) as host:
            while True:
                wanted = dict.fromkeys(self._wanted(host))
                for key in self._open.keys() - wanted.keys():
                    self._open.pop(key).close()
                for key in [key for key in wanted if key not in self._open]:
                    with contextlib.suppress(OSError):  # the command's own server was there first
                        self._open[key] = self._forward(*key)
                await self._server.gate.loop.sleep(_POLL_SECONDS)

    def _wanted(self, host: socket.socket) -> Iterator[tuple[Endpoint, str]]:
        """Each inner address and port to listen on, with the name that its connections are decided by."""
        guard = self._server.gate.current()
        policy = guard.policy
        if policy is not self._policy:
            self._policy, self._names = policy, loopback_names(policy)
        for found in diagnostics.listening(host) if self._names else ():
            is_wildcard = found.host in ("0.0.0.0", "::")
            if found.port in self._published or not (
                is_wildcard or hosts.is_loopback(found.host.removeprefix("::ffff:"))
            ):
                continue
            for name in self._names:
                question = Connection(Destination(name, found.port, channel=Channel.PROXY), inspected=True)
                if guard.preview([question], self._server.caller).rulings[0].verdict is Verdict.ALLOWED:
                    is_own_address = hosts.as_address(name) is not None and name not in _LOCALHOST
                    yield from (((inner, found.port), name) for inner in ((name,) if is_own_address else _LOCALHOST))

    def _forward(self, inner: Endpoint, name: str) -> Watch:
        listener = self._sandbox.make_socket(_family(inner[0]))
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(inner)
            listener.listen(socket.SOMAXCONN)
        except OSError:
            listener.close()
            raise
        destination = Destination(name, inner[1], channel=Channel.PROXY)
        return self._server.accept_from(listener, lambda client: self._serve(client, destination))


def publish(server: Server, sandbox: Sandbox, listener: socket.socket, inner_port: int) -> None:
    server.accept_from(listener, functools.partial(_carry_in, server, sandbox, inner_port))


async def _carry_in(server: Server, sandbox: Sandbox, port: int, client: Stream) -> None:
    gate = server.gate
    for address in _LOCALHOST:
        with contextlib.closing(Stream(gate.loop, sandbox.make_socket(_family(address)))) as inner:
            try:
                inner.sock.setblocking(False)
                inner.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with contextlib.suppress(BlockingIOError):
                    inner.sock.connect((address, port))
                await inner.connected(gate.loop.now + gate.connect_seconds)
            except OSError:
                continue
            with contextlib.closing(Relay(client, inner, gate.pipes, gate.idle_seconds)) as relay:
                relay.down.start()
                relay.up.start()
                await relay.finish()
                return
    client.reset_on_close()


def loopback_names(policy: Policy) -> list[str]:
    patterns = [entry.pattern for index in policy.lists.allow for entry in index.entries]
    names = {pattern.host for pattern in patterns if not pattern.block and hosts.is_loopback(pattern.host)}
    if any(pattern.block and pattern.block.is_loopback for pattern in patterns):
        names.add("localhost")
    return sorted(names, key=lambda name: (name != "localhost", name))


def _family(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET
