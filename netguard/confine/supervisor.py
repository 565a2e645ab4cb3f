"""Serving the sandbox's sockets from outside."""

import contextlib
import os
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

from netguard import hosts, paths
from netguard.audit import keys
from netguard.confine import diagnostics, ports
from netguard.confine.diagnostics import Endpoint
from netguard.confine.names import Names
from netguard.confine.processes import Processes
from netguard.confine.remembered import Needs
from netguard.confine.sandbox import Sandbox
from netguard.confine.session import Session
from netguard.errors import AuditUnavailable
from netguard.model import Caller, Channel, Destination
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.server import listen
from netguard.net.proxy.stream import Stream
from netguard.policy.workspace_files import FILE_NAMES

if TYPE_CHECKING:
    from netguard.confine.launch import Request

_ORIGINAL_DESTINATION = 80  # SO_ORIGINAL_DST, for IPv4 and IPv6 alike


class Supervisor:
    """Raises NetguardError if the policy does not load. `stack` gets what must be closed."""

    def __init__(self, sandbox: Sandbox, request: "Request", hook: socket.socket, stack: contextlib.ExitStack) -> None:
        session = Session(request.command, request.policy_path, request.say, request.warn, confined=True)
        stack.callback(session.close)
        self._session, self._sandbox, self._server = session, sandbox, session.server
        self._inside = inside = sandbox.inside
        self._processes = Processes(inside.proc, session.caller)
        self._names = Names(self._server.gate, inside.resolver, session.caller, self._asker)
        self._proxy: Endpoint = inside.listeners[0].getsockname()
        for listener in inside.listeners:
            self._server.accept_from(listener, self._serve_caught)
        for host_port, inner_port in request.published.items():
            ports.publish(self._server, sandbox, listen("127.0.0.1", host_port), inner_port)
        session.loop.spawn(ports.HostPorts(self._server, sandbox, self._serve_forwarded, request.published).follow())
        waiting = Watch(session.loop, hook)

        def start_hook() -> None:
            waiting.stop()
            stack.enter_context(
                request.serve_hook(hook, session.policy.guard if session.policy.fixed_because else None)
            )

        waiting.on_readable(start_hook)
        stack.callback(waiting.stop)

    def needs(self) -> Needs:
        guard, state = self._session.policy.guard, paths.state_dir()
        config = guard.config
        with contextlib.suppress(OSError, AuditUnavailable):  # the first record reports it
            keys.load_key(config.hmac_key, state, os.environ)  # a key file made later would not be hidden
        return Needs(
            str(guard.log.path),
            str(state / keys.KEY_FILE),
            config.hmac_key.variable,
            config.rule_files,
            (*FILE_NAMES, os.path.expanduser(config.policy_file)) if config.policy_file else FILE_NAMES,
            has_host_ports=bool(ports.loopback_names(guard.policy)),
        )

    def serve(self, on_event: Callable[[], None], is_over: Callable[[], bool], is_policy_fixed: bool) -> None:
        loop = self._session.loop
        if is_policy_fixed:
            self._session.policy.fixed_because = "the command can write to its folder. Start the run again to apply it"
        events = Watch(loop, self._sandbox.events)
        events.on_readable(on_event)
        try:
            while not is_over():
                loop.turn()
        finally:
            events.stop()

    async def _serve_caught(self, client: Stream) -> None:
        address, port = dialled = _dialled(client.sock)
        caller = self._caller(client, dialled)
        if dialled == self._proxy:
            await self._server.serve_proxy(client, caller)
            return
        host = hosts.canonical_address(address) or address
        destination = Destination(self._names.by_address.get(host, host), port, channel=Channel.PROXY)
        await self._server.serve_redirected(client, destination, caller)

    async def _serve_forwarded(self, client: Stream, destination: Destination) -> None:
        await self._server.serve_redirected(client, destination, self._caller(client, client.sock.getsockname()[:2]))

    def _caller(self, client: Stream, dialled: Endpoint) -> Caller:
        try:
            peer = client.sock.getpeername()[:2]
        except OSError:
            return self._session.caller
        return self._processes.caller_of(diagnostics.stream_socket(self._inside.diagnostics, peer, dialled))

    def _asker(self, port: int) -> Caller:
        return self._processes.caller_of(diagnostics.datagram_socket(self._inside.diagnostics, port))


def _dialled(sock: socket.SocketType) -> Endpoint:
    """Where the client meant to connect, before the kernel redirected it."""
    is_ipv4 = sock.family == socket.AF_INET
    try:
        found = sock.getsockopt(socket.IPPROTO_IP if is_ipv4 else socket.IPPROTO_IPV6, _ORIGINAL_DESTINATION, 28)
    except OSError:
        address, port = sock.getsockname()[:2]
        return address, port
    return socket.inet_ntop(sock.family, found[4:8] if is_ipv4 else found[8:24]), int.from_bytes(found[2:4])
