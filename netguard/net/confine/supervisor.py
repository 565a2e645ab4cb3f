"""The process that stays outside: it serves the sandbox's sockets, and stands in for the command towards the shell."""

import contextlib
import os
import signal
import socket
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from netguard import hosts
from netguard.model import Caller, Channel, Destination
from netguard.net.confine import diagnostics, ports, protection
from netguard.net.confine.diagnostics import Endpoint
from netguard.net.confine.messages import FORWARDED_SIGNALS, Plan
from netguard.net.confine.names import Names
from netguard.net.confine.processes import Processes
from netguard.net.confine.sandbox import NOT_TRANSPARENT, Sandbox
from netguard.net.confine.session import Session
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.server import listen
from netguard.net.proxy.service import on_signals
from netguard.net.proxy.stream import Stream

_ORIGINAL_DESTINATION = 80  # SO_ORIGINAL_DST, for IPv4 and IPv6 alike


class Supervisor:
    def __init__(self, session: Session, sandbox: Sandbox) -> None:
        self._session, self._sandbox, self._server = session, sandbox, session.server
        self._inside = inside = sandbox.wait_until_ready()
        self._processes = Processes(inside.proc, session.caller)
        self._names = Names(self._server.gate, inside.resolver, session.caller, self._asker)
        self._proxy: Endpoint = inside.listeners[0].getsockname()
        self._status: int | None = None
        for listener in inside.listeners:
            self._server.accept_from(listener, self._serve_caught)

    def run(self, published: Mapping[int, int], open_sockets: Sequence[str], variables: Mapping[str, str]) -> int:
        """`published` maps host ports to inner ones. Gives the exit status, or minus the signal that ended it."""
        loop = self._session.loop
        for host_port, inner_port in published.items():
            ports.publish(self._server, self._sandbox, listen("127.0.0.1", host_port), inner_port)
        loop.spawn(ports.HostPorts(self._server, self._sandbox, self._serve_forwarded, published).follow())
        plan = self._plan(open_sockets, variables)
        events = Watch(loop, self._sandbox.events)
        events.on_readable(self._on_event)
        on_signals(loop, FORWARDED_SIGNALS, self._sandbox.send_signal)
        for number in (signal.SIGTTIN, signal.SIGTTOU):  # this process stops when the command does, and only then
            signal.signal(number, signal.SIG_IGN)
        self._sandbox.start(plan)
        while self._status is None:
            loop.turn()
        _take_terminal_back()
        events.close()
        return os.waitstatus_to_exitcode(self._status)

    def _plan(self, open_sockets: Sequence[str], variables: Mapping[str, str]) -> Plan:
        session, guard = self._session, self._session.policy.guard
        read_only, hidden = protection.protected_paths(guard, session.cwd)
        if protection.open_to_swapping(guard, read_only):
            session.policy.fixed_because = "the command can write to its folder. Start the run again to apply it"
        if sealed := next(filter(Path(session.cwd).is_relative_to, read_only), None):
            session.warn(f"{sealed} holds netguard's own files, so the command cannot write there")
        if not self._inside.is_transparent:
            session.warn(NOT_TRANSPARENT)
        changes = protection.environment(guard, None if self._inside.is_transparent else self._proxy[1])
        return Plan(
            read_only, hidden, list(map(os.path.realpath, open_sockets)), [*changes.items(), *variables.items()]
        )

    def _on_event(self) -> None:
        kind, value, _ = self._sandbox.next_event()
        if kind == "exited":
            self._status = value
        elif kind == "not started":
            self._session.say_not_started(value)
        elif value != signal.SIGSTOP:
            before = signal.signal(value, signal.SIG_DFL)
            signal.raise_signal(value)
            signal.signal(value, before)
        elif _is_in_foreground():  # elsewhere, whoever stopped the command would not know to continue netguard
            signal.raise_signal(signal.SIGSTOP)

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


@contextlib.contextmanager
def _terminal() -> Iterator[int]:
    """Raises OSError if there is none."""
    terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    try:
        yield terminal
    finally:
        os.close(terminal)


def _is_in_foreground() -> bool:
    with contextlib.suppress(OSError), _terminal() as terminal:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    return False


def _take_terminal_back() -> None:
    """A shell inside takes the terminal, and cannot return it to a process group that it cannot see."""
    with contextlib.suppress(OSError), _terminal() as terminal:
        try:
            os.killpg(os.tcgetpgrp(terminal), 0)
        except ProcessLookupError:
            os.tcsetpgrp(terminal, os.getpgrp())
