"""HTTP connections from the dialler, kept alive between requests.

httpcore's pool would pick a connection after the decision. Here it is picked first, so that every request is
decided and recorded with the address that will carry it.
"""

import contextlib
import functools
import socket
import ssl
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import httpcore

from netguard import hosts
from netguard.audit.log import Ending, Series
from netguard.errors import AuditUnavailable
from netguard.model import Caller, Destination
from netguard.net import dialler
from netguard.net.dialler import Dialler, Route
from netguard.web.results import WebRefused
from netguard.web.streams import is_ready

H = TypeVar("H", bound=httpcore.HTTP11Connection | httpcore.AsyncHTTP11Connection)
S = TypeVar("S")

KEEP_SECONDS = 5.0
MAX_IDLE = 128


class Unresolved(httpcore.ConnectError):
    pass


class Ask(NamedTuple):
    """Who wants to reach what."""

    destination: Destination
    caller: Caller
    listed: bool = False


class Link(NamedTuple, Generic[H, S]):
    route: Route  # as decided for the request that holds the link
    addresses: tuple[str, ...]  # of its peer, where a name was resolved
    socket: socket.socket
    stream: S
    http: H

    def request(
        self, method: str, target: bytes, headers: list[tuple[bytes, bytes]], **options: object
    ) -> httpcore.Request:
        destination, upstream = self.route.destination, self.route.forwarder
        if upstream:
            target = b"http://%s%s" % (authority(destination), target)
            if upstream.authorization:
                headers = [*headers, (b"Proxy-Authorization", upstream.authorization)]
        url = httpcore.URL(scheme=str(destination.scheme), host=destination.host, port=destination.port, target=target)
        return httpcore.Request(method, url, headers=headers, **options)  # type: ignore[arg-type]


class Connections(Generic[H, S]):
    """Safe across threads. Raises WebRefused, or httpcore's errors in netguard's own words."""

    def __init__(
        self, dials: Dialler, http: type[H], stream: Callable[[socket.socket], S], tls: ssl.SSLContext | None = None
    ) -> None:
        self._dialler = dials
        self._http: type[H] = http
        self._stream = stream
        self._tls = tls
        self._idle: list[tuple[float, Link[H, S]]] = []  # oldest first
        self._lock = threading.Lock()

    def reuse(self, ask: Ask) -> Link[H, S] | None:
        """An open connection, with the request decided and recorded. None, and no record, if there is none."""
        if (link := self._take(ask.destination)) is None:
            return None
        try:
            return link._replace(route=self._admit(ask, link.addresses))
        except BaseException:
            link.socket.close()
            raise

    def dial(self, ask: Ask, deadline: float) -> Link[H, S]:
        return self.connect(self.vet(ask, deadline), ask.caller, deadline)

    def vet(self, ask: Ask, deadline: float) -> Route:
        """Decide and record, without connecting."""
        answers: list[str] = []
        if self._dialler.needs_lookup(ask.destination, ask.caller, listed=ask.listed):
            # The system's resolver takes no timeout, and cannot be interrupted.
            lookup = threading.Thread(
                target=lambda: answers.extend(self._dialler.resolve(self._dialler.dialled(ask.destination)) or ()),
                daemon=True,
            )
            lookup.start()
            lookup.join(deadline - time.monotonic())
        return self._admit(ask, tuple(answers))

    def connect(self, route: Route, caller: Caller, deadline: float) -> Link[H, S]:
        started = time.time_ns() // 1_000_000
        try:
            connection, peer = self._open(route, deadline)
        except OSError as error:
            failure = dialler.describe_failure(error)
            ending = Ending(started, failure=failure)
            with contextlib.suppress(AuditUnavailable):
                self._dialler.guard.log.record_endings([(Series(route.decision, caller), ending)])
            if isinstance(error, TimeoutError):
                raise httpcore.ConnectTimeout(failure) from error
            raise (httpcore.ConnectError if route.hops else Unresolved)(failure) from error
        addresses = (peer,) if route.upstream or hosts.as_address(route.destination.host) is None else ()
        stream = self._stream(connection)
        http = self._http(_origin(route.destination), stream)  # type: ignore[arg-type]
        return Link(route, addresses, connection, stream, http)

    def release(self, link: Link[H, S]) -> None:
        """Call once, when the response is closed."""
        if not link.http.is_idle():
            return link.socket.close()
        now = time.monotonic()
        with self._lock:
            self._idle.append((now + KEEP_SECONDS, link))
            while len(self._idle) > MAX_IDLE or self._idle[0][0] < now:
                self._idle.pop(0)[1].socket.close()
        return None

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[1].socket.close()

    def _take(self, wanted: Destination) -> Link[H, S] | None:
        while newest := self._pop_newest(wanted):
            expires, link = newest
            # An idle connection that is readable is closed, or has bytes that answer no request.
            if time.monotonic() < expires and not is_ready(link.socket, False, 0):
                return link
            link.socket.close()
        return None

    def _pop_newest(self, wanted: Destination) -> tuple[float, Link[H, S]] | None:
        with self._lock:
            for position in reversed(range(len(self._idle))):
                if same_origin(self._idle[position][1].route.destination, wanted):
                    return self._idle.pop(position)
        return None

    def _admit(self, ask: Ask, addresses: tuple[str, ...]) -> Route:
        route = self._dialler.admit(ask.destination, ask.caller, addresses, listed=ask.listed)
        if route.decision.blocked:
            raise WebRefused(route.decision)
        return route

    def _open(self, route: Route, deadline: float) -> tuple[socket.socket, str]:
        dialler.time_left(deadline)
        connection = dialler.connect(route, deadline)
        try:
            peer = hosts.canonical_address(connection.getpeername()[0]) or route.hops[0][0]
            if route.upstream and not route.forwarder:
                dialler.open_tunnel(connection, route.upstream, route.destination, deadline)
            if route.destination.scheme == "https":
                connection.settimeout(dialler.time_left(deadline))
                connection = (self._tls or _default_tls()).wrap_socket(
                    connection, server_hostname=route.destination.host
                )
        except BaseException:
            connection.close()
            raise
        return connection, peer


def same_origin(one: Destination, other: Destination) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def authority(destination: Destination) -> bytes:
    """As a Host header has it."""
    return destination.target.removesuffix(":443" if destination.scheme == "https" else ":80").encode()


def _origin(destination: Destination) -> httpcore.Origin:
    return httpcore.Origin(str(destination.scheme).encode(), destination.host.encode(), destination.port or 0)


_default_tls = functools.cache(httpcore.default_ssl_context)
