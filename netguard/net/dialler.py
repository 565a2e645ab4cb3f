"""The one way to a socket: decide the name, resolve once, check every answer, connect to that very address.

`vet` and `connect` block. An event loop takes the same steps apart: `needs_lookup`, then `resolve` on a thread,
then `admit`, then `start_connect` on each of the route's `hops` in turn.
"""

import errno
import os
import socket
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from msgspec import Struct

from netguard import hosts
from netguard.guard import Guard
from netguard.model import Caller, Connection, Decision, Destination
from netguard.net.upstream import Upstream, UpstreamRefused, Upstreams

Resolver = Callable[[str], Iterable[str]]  # a name to its addresses; raises OSError or gives none if it has none
Addresses = tuple[str, ...]
Hop = tuple[str, int]
S = TypeVar("S", bound=socket.SocketType)

ATTEMPT_SECONDS = 3.0  # for an address that has others behind it
_NONBLOCKING = int(getattr(socket, "SOCK_NONBLOCK", 0))
_BARE_STREAM = int(socket.SOCK_STREAM) | _NONBLOCKING
_CONNECTING = errno.EWOULDBLOCK if os.name == "nt" else errno.EINPROGRESS


class Route(Struct, frozen=True):
    """A decided and recorded connection."""

    question: Connection
    decision: Decision
    hops: tuple[Hop, ...]  # the only addresses to dial; none if it is refused or the name has none
    upstream: Upstream | None = None  # if set, `hops` lead to it, and it must be asked for a tunnel

    @property
    def destination(self) -> Destination:
        return self.question.destination

    @property
    def forwarder(self) -> Upstream | None:
        """The upstream proxy, if it takes the requests themselves and opens no tunnel."""
        return self.upstream if self.upstream and self.upstream.takes_requests_for(self.destination) else None

    @property
    def unresolved(self) -> str:
        """Why a route that is not refused has no hops."""
        name = f"the upstream proxy {self.upstream}" if self.upstream else "the name"
        return f"{name} does not resolve"


def system_resolver(name: str) -> list[str]:
    if name.endswith(".localhost"):  # RFC 6761, 6.3; glibc alone would ask a DNS server
        name = "localhost"
    return [str(answer[4][0]) for answer in socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)]


class Dialler:
    """Safe across threads. `listed` marks an endpoint that the policy configures, which needs no allow entry."""

    def __init__(
        self, guard: Guard, *, resolver: Resolver = system_resolver, env: Mapping[str, str] | None = None
    ) -> None:
        self.guard = guard
        self.upstreams = Upstreams(guard.config.upstream_proxy, os.environ if env is None else env)
        self._resolver = resolver

    def vet(self, destination: Destination, caller: Caller, *, listed: bool = False) -> Route:
        wanted = self.needs_lookup(destination, caller, listed=listed)
        addresses = self.resolve(self.dialled(destination)) if wanted else None
        return self.admit(destination, caller, addresses or (), listed=listed)

    def needs_lookup(self, destination: Destination, caller: Caller, *, listed: bool = False) -> bool:
        """False for an address, and for a refused name: a query for it would carry data out."""
        is_name = hosts.as_address(self.dialled(destination)) is None
        return is_name and not self.guard.preview([Connection(destination, listed=listed)], caller).blocked

    def resolve(self, name: str) -> Addresses | None:
        """Its canonical addresses, or None if DNS gave no answer either way. Blocks; never raises."""
        try:
            answers = tuple(dict.fromkeys(map(hosts.canonical_address, self._resolver(name))))
        except OSError as error:
            return None if error.errno == socket.EAI_AGAIN else ()
        addresses = tuple(answer for answer in answers if answer and hosts.as_address(answer) is not None)
        return addresses if addresses == answers else ()

    def admit(
        self, destination: Destination, caller: Caller, addresses: Addresses = (), *, listed: bool = False
    ) -> Route:
        """Decide with what `resolve` gave, if it was needed, and write the connection's one record."""
        upstream = self.upstreams.choose(destination)
        question = Connection(destination, () if upstream else addresses, listed)
        decision = self.guard.decide((question,), caller)
        if decision.blocked:
            return Route(question, decision, ())
        host, port = (upstream.host, upstream.port) if upstream else (destination.host, destination.port or 0)
        if not addresses and hosts.as_address(host) is not None:
            addresses = (host,)
        return Route(question, decision, tuple([(address, port) for address in addresses]), upstream)

    def dialled(self, destination: Destination) -> str:
        """The host itself, or the upstream proxy that leads to it."""
        return (self.upstreams.choose(destination) or destination).host


def start_connect(hop: Hop) -> socket.SocketType:
    """A non-blocking socket on its way to one address. Once it is writable, SO_ERROR tells how that went."""
    connection = _socket_for(hop, socket.SocketType, _BARE_STREAM)  # the bare type is cheaper to make and to close
    if not _NONBLOCKING:
        connection.setblocking(False)
    if (code := connection.connect_ex(hop)) not in (0, _CONNECTING):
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
    for step in upstream.steps(destination):
        connection.sendall(step.message)
        received = b""
        while step.read_reply(received) is None:
            connection.settimeout(time_left(deadline))
            if not (more := connection.recv(4096)):
                raise UpstreamRefused(f"the upstream proxy {upstream} closed the connection")
            received += more


def describe_failure(error: OSError) -> str:
    """In netguard's own words, or the system's. It knows TLS errors by their fields, as `ssl` is slow to import."""
    if problem := getattr(error, "verify_message", None):
        return f"its certificate is not trusted ({problem})"
    if problem := getattr(error, "reason", None):
        return "it wants a client certificate" if "CERTIFICATE_REQUIRED" in problem else f"TLS failed ({problem})"
    if isinstance(error, TimeoutError):
        return "timed out"
    return error.strerror or str(error)


def time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


def _socket_for(hop: Hop, kind: type[S], flags: int = socket.SOCK_STREAM) -> S:
    connection = kind(socket.AF_INET6 if ":" in hop[0] else socket.AF_INET, flags)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection
