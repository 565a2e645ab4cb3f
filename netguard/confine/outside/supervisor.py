"""Serving the sandbox's sockets from outside."""

import functools
import shlex
import socket
from collections.abc import Callable, Generator

from netguard.confine.outside.addresses import AddressBook
from netguard.confine.outside.callers import Callers
from netguard.confine.outside.connections import Connections
from netguard.confine.outside.hook_events import HookEvents
from netguard.confine.outside.ports import Ports
from netguard.confine.outside.resolver import Resolver
from netguard.confine.outside.session import Session
from netguard.confine.outside.tool_calls import ToolCalls
from netguard.confine.protection import Baseline
from netguard.confine.sandbox import Sandbox
from netguard.model import Channel, Destination, Fault, Reason
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.stream import Stream

_SAME_SOCKET_SECONDS = 1.0
_PROTECT_SECONDS = 0.1


class Supervisor:
    def __init__(self, session: Session, sandbox: Sandbox, hook: socket.socket, baseline: Baseline) -> None:
        self._session, self._sandbox, self._server = session, sandbox, session.server
        inside, calls, book = sandbox.inside, ToolCalls(), AddressBook()
        self._hooks = HookEvents(session, hook, calls)
        self._callers = Callers(inside.proc, inside.diagnostics, session.caller, calls)
        self._ports = Ports(session, sandbox)
        self._resolver = Resolver(session, book)
        self._connections = Connections(session, book, self._resolver, self._callers, self._ports)
        self._last_socket: tuple[str, float] = "", 0.0
        self._resolver.serve_datagrams(inside.resolver, self._callers.of_datagram)
        self._server.accept_from(inside.resolver_listener, self._serve_resolver)
        serve = functools.partial(self._connections.serve, proxy=inside.listeners[0].getsockname())
        for listener in inside.listeners:
            self._server.accept_from(listener, serve)
        if inside.packets:
            self._connections.answer_packets(inside.packets)
        if baseline.has_loose_files:
            session.loop.spawn(self._keep_protecting(baseline))

    def publish(self) -> None:
        """Raises NetguardError if a port that was named is taken."""
        request = self._session.request
        for host_port, inner_port in request.published.items():
            self._ports.publish(host_port, inner_port)
        if request.publishes_all:
            self._session.loop.spawn(self._ports.keep_publishing())

    def events(self) -> Generator[tuple[str, int], None, None]:
        """Serves the command, and yields what becomes of it: `stopped`, `not started` or `exited`."""
        arrived: list[tuple[str, int]] = []
        handlers: dict[str, Callable[..., None]] = {"socket": self._refuse_socket, "listening": self._publish_now}

        def read() -> None:
            kind, value, _ = self._sandbox.next_event()
            if kind in handlers:
                handlers[kind](*value)
            else:
                arrived.append((kind, value))

        watch = Watch(self._session.loop, self._sandbox.events)
        watch.on_readable(read)
        try:
            while True:
                self._session.loop.turn()
                while arrived:
                    yield arrived.pop(0)
        finally:
            watch.stop()

    def close(self) -> None:
        try:
            self._session.deliver(has_senders=False)
            self._connections.close()
            self._resolver.close()
            self._hooks.close()
        finally:
            self._session.close()
            self._ports.close()

    async def _keep_protecting(self, baseline: Baseline) -> None:
        while True:
            await self._session.loop.sleep(_PROTECT_SECONDS)
            for path, cover in baseline.replaced():
                self._sandbox.protect_again(path, cover)

    async def _serve_resolver(self, client: Stream) -> None:
        caller = self._callers.of_stream(client.peer, client.sock.getsockname())
        client.drained = True  # it has nothing to deliver
        await self._resolver.serve_stream(client, caller)

    def _publish_now(self, call: int) -> None:
        self._ports.publish_all()
        self._sandbox.release(call)

    def _refuse_socket(self, call: int, pid: int, path: str) -> None:
        now = self._session.loop.now
        if path != self._last_socket[0] or now > self._last_socket[1] + _SAME_SOCKET_SECONDS:
            self._last_socket = path, now
            advice = (
                f"the Unix socket {path} leads out of `netguard run`. "
                f"To open it, the user can start the run with `--allow-socket {shlex.quote(path)}`."
            )
            fault = Fault(Reason.SCHEME, advice, Destination("localhost", scheme="unix", channel=Channel.PROXY))
            self._session.decide(fault, self._callers.of_process(pid), firm=True)
        self._sandbox.release(call, is_refused=True)
