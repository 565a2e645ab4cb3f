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
from netguard.guard import PolicyPath
from netguard.model import Caller, Destination
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Loop
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.server import Server, listen
from netguard.net.upstream import Upstreams

ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")

Say = Callable[[str], None]


def once_each(warn: Say) -> Say:
    """The same trouble comes with every connection."""
    return functools.lru_cache(256)(warn)


def serve(policy_path: PolicyPath, host: str, port: int, say: Say, warn: Say) -> None:
    """Until SIGINT, SIGTERM or SIGHUP."""
    warn = once_each(warn)
    loop, policy = Loop(), LivePolicy(policy_path, warn)
    server = Server(Gate(loop, policy, warn), Caller("proxy", "proxy"))
    with contextlib.closing(server):
        listener = listen(host, port)
        _refuse_circle(policy, listener)
        server.accept_from(listener, server.serve_proxy)
        stopped: list[int] = []
        for name in ENDING_SIGNALS:
            if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, lambda *_: loop.post(lambda: stopped.append(1)))
        own = Destination(*listener.getsockname()[:2])
        if not hosts.is_loopback(own.host):
            warn(f"the proxy has no authentication: whoever can reach {own.target} can use it")
        guard = policy.guard
        say(f"listening on {own.target} (HTTP and SOCKS5) in {guard.policy.mode} mode; log: {guard.log.path}")
        gc.freeze()
        while not stopped:
            loop.turn()


def _refuse_circle(policy: LivePolicy, listener: socket.socket) -> None:
    """The shell that starts the proxy often has its address in HTTPS_PROXY already."""
    upstreams = Upstreams(policy.guard.config.upstream_proxy, os.environ)
    host, port = listener.getsockname()[:2]
    for scheme in ("http", None):
        upstream = upstreams.choose(Destination("proxy.invalid", 443, scheme))
        if upstream and upstream.port == port and (upstream.host == host or hosts.is_loopback(upstream.host)):
            raise NetguardError(
                f"the upstream proxy {upstream} is this proxy itself; "
                "start it without HTTP_PROXY and HTTPS_PROXY, or correct `upstreamProxy`"
            )
