"""The proxy as a process of its own."""

import contextlib
import functools
import gc
import os
import signal
import socket
from collections.abc import Callable

from netguard import hosts
from netguard.errors import NetguardError
from netguard.guard import Guard, PolicyPath
from netguard.model import Caller, Destination
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Loop, Watch
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.server import Server, listen

ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_LAST_ACCEPTS = 128
_CHECKPOINT_SECONDS = 3600

Say = Callable[[str], None]
Endpoint = tuple[str, int]


def once_each(warn: Say) -> Say:
    """The same trouble comes with every connection."""
    return functools.lru_cache(256)(warn)


def serve(
    policy_path: PolicyPath,
    address: Endpoint,
    say: Say,
    warn: Say,
    metrics: Endpoint | None = None,
    *,
    on_ready: Callable[[Server], None] | None = None,
    is_shared: bool = True,
) -> None:
    """Until SIGINT or SIGHUP, or until it has drained after SIGTERM. `on_ready` is called once it listens.

    Unless `is_shared`, it serves one user's sandbox: it asks for no login, and starts even if a secret is missing.
    """
    warn = once_each(warn)
    gate = Gate(Loop(), LivePolicy(Guard.load(policy_path, follow=False), warn), warn, is_shared=is_shared)
    server = Server(gate, Caller("proxy", "proxy"))
    with contextlib.closing(server):
        for problem in _apply_settings(gate):
            if is_shared:
                raise NetguardError(problem)
            warn(problem)
        gate.after_reload = lambda: _take_up_new_policy(gate)
        listener = listen(*address)
        own = Destination(*listener.getsockname()[:2])
        _refuse_circle(gate, own)
        accepting = server.accept_from(listener, server.serve_proxy, client_speaks_first=True)
        status = _serve_status(server, metrics) if metrics else ""
        signals = _catch_signals(gate.loop)
        guard = gate.policy.guard
        say(f"listening on {own.target} (HTTP and SOCKS5) in {guard.policy.mode} mode; log: {guard.log.path}{status}")
        if not hosts.is_loopback(own.host) and not gate.clients.names:
            warn(f"whoever can reach {own.target} can use the proxy; `proxy.clients` limits that")
        if on_ready:
            on_ready(server)
        _tell_systemd("READY=1")
        gate.loop.spawn(_show_signs_of_life(gate))
        gc.freeze()
        while not signals:
            gate.loop.turn()
        _tell_systemd("STOPPING=1")
        if signals == [signal.SIGTERM]:
            _drain(server, accepting, signals)


def _drain(server: Server, accepting: Watch, signals: list[int]) -> None:
    """Until the clients are done, the time is up, or another signal comes."""
    loop = server.gate.loop
    deadline = loop.now + server.gate.policy.guard.config.proxy.drain_timeout_ms / 1000
    for _ in range(_LAST_ACCEPTS):  # closing the listener would reset those that the kernel has let in
        if accepting.reader:
            accepting.reader()
    accepting.close()
    server.drain()
    while server.clients and len(signals) == 1 and loop.now < deadline:
        loop.turn(deadline - loop.now)


def _apply_settings(gate: Gate) -> list[str]:
    """Load the authority. Gives what keeps the settings from working."""
    problems = [*gate.clients.missing(), *gate.credentials.missing()]
    if configured := gate.policy.guard.config.proxy.authority:
        from netguard.net.proxy.authority import Authority
        from netguard.net.proxy.decryptor import Decryptor
        from netguard.net.proxy.roots import Roots

        try:
            authority = Authority.load(configured.certificate, configured.key)
        except NetguardError as error:
            return [str(error), *problems]
        gate.decryptor = gate.decryptor or Decryptor(authority, Roots(os.environ), gate.loop)
        gate.decryptor.authority = authority
        return problems
    gate.decryptor = None
    if gate.credentials.secrets:
        problems.append("`credentials` need `proxy.authority`, with which the proxy decrypts their hosts")
    return problems


def _take_up_new_policy(gate: Gate) -> None:
    for problem in filter(None, (*_apply_settings(gate), gate.policy.guard.log.note_policy())):
        gate.warn(problem)


async def _show_signs_of_life(gate: Gate) -> None:
    """So that a fleet's report can tell an idle proxy from a dead one."""
    while True:
        await gate.loop.sleep(_CHECKPOINT_SECONDS)
        if problem := gate.policy.guard.log.checkpoint():
            gate.warn(problem)


def _serve_status(server: Server, address: Endpoint) -> str:
    from netguard.net.proxy.status import Status

    listener = listen(*address)
    Status(server, listener)
    return f"; metrics: http://{Destination(*listener.getsockname()[:2]).target}/metrics"


def _catch_signals(loop: Loop) -> list[int]:
    """The list to which each is added."""
    caught: list[int] = []
    for name in ENDING_SIGNALS:
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: loop.post(lambda: caught.append(number)))
    return caught


def _tell_systemd(state: str) -> None:
    """For a unit of `Type=notify` (sd_notify(3))."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)


def _refuse_circle(gate: Gate, own: Destination) -> None:
    """The shell that starts the proxy often has its address in HTTPS_PROXY already."""
    for scheme in ("http", None):
        upstream = gate.upstream_for(Destination("proxy.invalid", 443, scheme))
        if upstream and upstream.port == own.port and (upstream.host == own.host or hosts.is_loopback(upstream.host)):
            raise NetguardError(
                f"the upstream proxy {upstream} is this proxy itself; "
                "start it without HTTP_PROXY, HTTPS_PROXY and ALL_PROXY, or correct `upstreamProxy`"
            )
