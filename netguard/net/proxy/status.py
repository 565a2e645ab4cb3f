"""`/healthz` and `/metrics`, on a port of their own."""

import contextlib
import socket

from netguard.net.proxy import http, metrics
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.reading import Malformed
from netguard.net.proxy.server import Server
from netguard.net.proxy.stream import Stream

_SECONDS = 5.0
_MAX_CLIENTS = 16


class Status:
    """Its clients do not count as the proxy's, so it answers when the proxy is full, and while it drains."""

    def __init__(self, server: Server, listener: socket.socket) -> None:
        self._server, self._gate, self._listener = server, server.gate, listener
        self._metrics = self._gate.metrics = self._gate.passages.metrics = metrics.Metrics()
        self._clients = 0
        listener.setblocking(False)
        Watch(self._gate.loop, listener).on_readable(self._accept)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            sock, _ = self._listener.accept()
            sock.setblocking(False)
            self._gate.loop.spawn(self._serve(Stream(self._gate.loop, sock)))

    async def _serve(self, client: Stream) -> None:
        self._clients += 1
        try:
            if self._clients <= _MAX_CLIENTS:
                (method, target, _), _ = await client.read(http.read_head, b"", self._gate.loop.now + _SECONDS)
                reply = self._answer(target.partition(b"?")[0])
                await client.send_last(reply.partition(b"\r\n\r\n")[0] + b"\r\n\r\n" if method == b"HEAD" else reply)
        except (OSError, Malformed):
            pass
        finally:
            self._clients -= 1
            client.close()

    def _answer(self, path: bytes) -> bytes:
        guard, trouble = self._gate.current(), self._trouble()
        if path == b"/healthz":
            return http.reply(503, trouble) if trouble else http.reply(200, "ok")
        if path != b"/metrics":
            return http.reply(404, "netguard serves /healthz and /metrics here")
        text = self._metrics.render(
            connections=len(self._server.clients),
            mode=guard.policy.mode,
            is_healthy=not trouble,
            reloads=self._gate.policy.reloads,
        )
        return http.reply(200, text.rstrip(), content_type=metrics.CONTENT_TYPE)

    def _trouble(self) -> str | None:
        """It names no file: anyone may ask."""
        self._gate.current()
        if self._gate.is_draining:
            return "draining"
        if self._gate.policy.problem:
            return "the policy does not load"
        return "the log cannot be written" if self._metrics.is_log_failing(self._gate.loop.now) else None
