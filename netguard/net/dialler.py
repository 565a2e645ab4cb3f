"""The one way to a socket: decide the name, resolve once, check every answer, connect to that very address.

`vet` and `connect` block. An event loop takes the same steps apart: `needs_lookup`, then `look_up` on a thread,
then `admit`, then `start_connect` on each of the route's `hops` in turn.
"""

import errno
import os
import socket
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from netguard import hosts
from netguard.guard import Guard
from netguard.model import Caller, Connection, Decision, Destination
from netguard.net.upstream import Upstream, UpstreamRefused, Upstreams

Resolver = Callable[[str], Iterable[str]]  # a name to its addresses; raises OSError or gives none if it has none
Hop = tuple[str, int]
S = TypeVar("S", bound=socket.SocketType)

ATTEMPT_SECONDS = 3.0  # for an address that has others behind it


class Route(NamedTuple):
    """A decided and recorded connection."""

    destination: Destination
    decision: Decision
    hops: tuple[Hop, ...]  # the only addresses to dial; none if it is refused or the name has none
    upstream: Upstream | None = None  # if set, `hops` lead to it, and it must be asked for a tunnel

    @property
    def unresolved(self) -> str:
        """Why a route that is not refused has no hops."""
        name = f"the upstream proxy {self.upstream}" if self.upstream else "the name"
        return f"{name} does not resolve"


def system_resolver(name: str) -> list[str]:
    return [str(answer[4][0]) for answer in socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)]


class Dialler:
    """Safe across threads. `listed` marks an endpoint that the policy configures, which needs no allow entry."""

    def __init__(
        self,
        guard: Guard,
        *,
        resolver: Resolver = system_resolver,
        env: Mapping[str, str] = os.environ,
    ) -> None:
        self.guard = guard
        self._resolver = resolver
        self._upstreams = Upstreams(guard.config.upstream_proxy, env)

    def vet(self, destination: Destination, caller: Caller, *, cwd: str | None = None, listed: bool = False) -> Route:
        wanted = self.needs_lookup(destination, caller, cwd=cwd, listed=listed)
        return self.admit(destination, caller, self.look_up(destination) if wanted else (), cwd=cwd, listed=listed)

    def needs_lookup(
        self, destination: Destination, caller: Caller, *, cwd: str | None = None, listed: bool = False
    ) -> bool:
        """False for an address, and for a refused name: a query for it would carry data out."""
        is_name = hosts.as_address(self.dialled(destination)) is None
        question = Connection(destination, listed=listed)
        return is_name and not self.guard.preview([question], replace(caller, cwd=cwd)).blocked

    def look_up(self, destination: Destination) -> tuple[str, ...]:
        """The canonical addresses of the host, or of the upstream proxy that leads to it. Blocks; never raises."""
        name = self.dialled(destination)
        try:
            answers = tuple(dict.fromkeys(map(hosts.canonical_address, self._resolver(name))))
        except OSError:
            answers = ()
        addresses = tuple(answer for answer in answers if answer and hosts.as_address(answer) is not None)
        return addresses if addresses == answers else ()

    def admit(
        self,
        destination: Destination,
        caller: Caller,
        addresses: Sequence[str] = (),
        *,
        cwd: str | None = None,
        listed: bool = False,
    ) -> Route:
        """Decide with what `look_up` gave, if it was needed, and write the connection's one record."""
        upstream = self._upstreams.choose(destination)
        question = Connection(destination, () if upstream else tuple(addresses), listed)
        decision = self.guard.decide([question], replace(caller, cwd=cwd))
        if decision.blocked:
            return Route(destination, decision, ())
        host, port = (upstream.host, upstream.port) if upstream else (destination.host, destination.port or 0)
        if hosts.as_address(host) is not None:
            addresses = (host,)
        return Route(destination, decision, tuple([(address, port) for address in addresses]), upstream)

    def dialled(self, destination: Destination) -> str:
        """The host itself, or the upstream proxy that leads to it."""
        return (self._upstreams.choose(destination) or destination).host


def start_connect(hop: Hop) -> socket.SocketType:
    """A non-blocking socket on its way to one address. Once it is writable, SO_ERROR tells how that went."""
    connection = _socket_for(hop, socket.SocketType)  # the bare type is cheaper to make and to close
    connection.setblocking(False)
    if (code := connection.connect_ex(hop)) not in (0, errno.EINPROGRESS):
        connection.close()
        raise OSError(code, os.strerror(code))
    return connection


def connect(route: Route, deadline: float) -> socket.socket:
    """A blocking socket to the first of the hops that answers by `deadline` (monotonic). Raises OSError."""
    failure = OSError(route.unresolved)
    for position, hop in enumerate(route.hops, 1):
        connection = None
        try:
            connection = _socket_for(hop, socket.socket)
            left = time_left(deadline)
            connection.settimeout(left if position == len(route.hops) else min(left / 2, ATTEMPT_SECONDS))
            connection.connect(hop)
            return connection
        except OSError as error:
            failure = error
            if connection:
                connection.close()
    raise failure


def open_tunnel(connection: socket.socket, upstream: Upstream, destination: Destination, deadline: float) -> None:
    """For a protocol in which the client speaks first. Raises OSError."""
    connection.sendall(upstream.connect_request(destination))
    received = b""
    while upstream.read_reply(received) is None:
        connection.settimeout(time_left(deadline))
        if not (more := connection.recv(4096)):
            raise UpstreamRefused(f"the upstream proxy {upstream} closed the connection")
        received += more


def time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


def _socket_for(hop: Hop, kind: type[S]) -> S:
    connection = kind(socket.AF_INET6 if ":" in hop[0] else socket.AF_INET)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection
