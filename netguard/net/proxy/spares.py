"""TLS connections to servers, kept for a moment after their client has left: a handshake costs twenty requests."""

import contextlib

from netguard.net.dialler import Hop
from netguard.net.proxy.exchange import Peer
from netguard.net.proxy.loop import Loop, Task
from netguard.net.proxy.passage import Passage

KEEP_SECONDS = 1.5  # from its last answer; common servers close an idle connection after 2 seconds or more
PROVING_SECONDS = 0.5  # a server that serves one request a connection, and does not say so, has closed it by then
MAX_KEPT = 16
_MAX_PROVEN = 1024


class Spares:
    """A connection goes only to the client that had it, for the same name and port, at an address just admitted."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._kept: dict[object, tuple[Peer, Task, float]] = {}
        self._proven: set[object] = set()  # where a server has been seen to keep a connection open

    def keep(self, server: Peer, passage: Passage, hop: Hop, idle_since: float) -> None:
        key = _key(passage, hop)
        if key in self._kept or len(self._kept) >= MAX_KEPT or self._loop.now >= idle_since + KEEP_SECONDS:
            server.stream.wire.close()
        else:
            self._kept[key] = server, self._loop.spawn(self._wait(key, server, idle_since)), idle_since

    def take(self, passage: Passage, is_write: bool) -> tuple[Peer, Hop] | None:
        for hop in passage.route.hops:
            if found := self._kept.get(key := _key(passage, hop)):
                server, waiting, idle_since = found
                if server.stream.is_quiet() and (not is_write or self._is_proven(key, idle_since)):
                    del self._kept[key]
                    waiting.cancel()
                    return server, hop
        return None

    def _is_proven(self, key: object, idle_since: float) -> bool:
        """A write that lands unread just before a close is lost, as nobody can tell that it was not served."""
        if self._loop.now >= idle_since + PROVING_SECONDS:
            if len(self._proven) >= _MAX_PROVEN:
                self._proven.clear()
            self._proven.add(key)
        return key in self._proven

    async def _wait(self, key: object, server: Peer, idle_since: float) -> None:
        """Until the time is up, or the server closes or speaks unasked."""
        try:
            with contextlib.suppress(OSError):
                await server.stream.wire.receive(idle_since + KEEP_SECONDS)
        finally:
            if self._kept.pop(key, None):
                server.stream.wire.close()


def _key(passage: Passage, hop: Hop) -> object:
    destination, caller = passage.route.destination, passage.series.caller
    return destination.host, destination.port, hop, caller.client, caller.client_address
