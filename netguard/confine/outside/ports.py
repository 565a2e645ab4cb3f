"""Loopback across the border: which of the host's servers the command means, and its own servers published outside."""

import contextlib
import functools
import socket

from netguard import hosts
from netguard.confine import netlink
from netguard.confine.outside import diagnostics
from netguard.confine.outside.session import Session
from netguard.confine.sandbox import Sandbox
from netguard.errors import NetguardError
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.relay import Relay
from netguard.net.proxy.server import listen
from netguard.net.proxy.stream import Stream
from netguard.policy.model import Policy

_POLL_SECONDS = 0.5
_LOCALHOST = ("127.0.0.1", "::1")
_ANY = ("0.0.0.0", "::")


class Ports:
    def __init__(self, session: Session, sandbox: Sandbox) -> None:
        self._session, self._sandbox, self._gate = session, sandbox, session.server.gate
        self._host = netlink.open_channel(netlink.SOCK_DIAG)
        self._published: dict[int, int] = {}  # host port to inner port
        self._automatic: dict[int, Watch | None] = {}  # None if the host's port was taken
        self._netguards_own = {
            each.getsockname()[1] for each in sandbox.inside.entrances if each.family != socket.AF_NETLINK
        }
        self._named: tuple[Policy | None, list[str]] = None, []

    def close(self) -> None:
        self._host.close()

    def host_serves(self, address: str, port: int) -> bool:
        """Of a loopback connection that no server inside took. A client that waits for a server is no refusal."""
        if port in self._published or self._automatic.get(port):
            return False
        meant = (*_ANY, *_LOCALHOST) if address in _LOCALHOST else (*_ANY, address)
        if not any(_plain(found.host) in meant for found in diagnostics.listening(self._host, port)):
            return False
        # A client tries `localhost` as ::1 first, and must go on to a server of the command's that has only IPv4.
        inner = diagnostics.listening(self._sandbox.inside.diagnostics, port)
        return not any(_plain(found.host) in meant for found in inner)

    def host_receives(self, port: int) -> bool:
        return bool(diagnostics.datagram_sockets(self._host, port))

    def loopback_names(self, address: str, looked_up: list[str]) -> list[str]:
        """The names by which the policy might know this address. curl resolves `app.localhost` without asking."""
        if address not in _LOCALHOST:
            return [address, *looked_up]
        policy = self._gate.current().policy
        if policy is not self._named[0]:
            written = {entry.pattern.host for index in policy.lists.allow for entry in index.entries}
            self._named = policy, sorted(name for name in written if name.endswith(".localhost") and "*" not in name)
        return list(dict.fromkeys(["localhost", *looked_up, *self._named[1]]))

    def publish(self, host_port: int, inner_port: int) -> None:
        """Raises NetguardError if the host's port is taken."""
        self._listen(host_port, inner_port)
        self._published[host_port] = inner_port

    def publish_all(self) -> None:
        """Bring the host's ports into line with the servers that listen inside now."""
        inner = {found.port for found in diagnostics.listening(self._sandbox.inside.diagnostics)}
        inner -= {*self._netguards_own, *self._published, *self._published.values()}
        for port in self._automatic.keys() - inner:
            if watch := self._automatic.pop(port):
                watch.close()
        for port in inner - self._automatic.keys():
            try:
                self._automatic[port] = self._listen(port, port)
            except NetguardError as error:
                self._automatic[port] = None
                self._session.warn(f"the command's port {port} is not published: {error}")

    async def keep_publishing(self) -> None:
        """Init tells of a server that starts, but not of one that ends."""
        while True:
            self.publish_all()
            await self._gate.loop.sleep(_POLL_SECONDS)

    def _listen(self, host_port: int, inner_port: int) -> Watch:
        carry = functools.partial(self._carry_in, inner_port)
        return self._session.server.accept_from(listen("127.0.0.1", host_port), carry)

    async def _carry_in(self, port: int, client: Stream) -> None:
        servers = diagnostics.listening(self._sandbox.inside.diagnostics, port)
        if not servers:
            client.reset_on_close()
            return
        address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(servers[0].host) or _plain(servers[0].host)
        gate, family = self._gate, socket.AF_INET6 if ":" in address else socket.AF_INET
        with contextlib.closing(Stream(gate.loop, self._sandbox.make_socket(family))) as inner:
            inner.sock.setblocking(False)
            inner.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with contextlib.suppress(BlockingIOError):
                inner.sock.connect((address, port))
            await inner.connected(gate.loop.now + gate.connect_seconds)
            # At the end of the run, what the command has sent is waited for, and here its side is `inner`.
            clients = self._session.server.clients
            clients.discard(client)
            clients.add(inner)
            try:
                relay = Relay(client, inner, gate.pipes, gate.idle_seconds, gate.loop.task, gate.loop.now)
                with contextlib.closing(relay):
                    relay.start(inner, client)
                    relay.start(client, inner)
                    await relay.finish()
            finally:
                clients.discard(inner)


def _plain(address: str) -> str:
    """Java listens on `::ffff:127.0.0.1`."""
    return hosts.canonical_address(address) or address
