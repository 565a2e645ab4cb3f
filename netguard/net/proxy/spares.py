"""TLS connections to servers, kept for a moment after their client has left: a handshake costs twenty requests."""

import contextlib

from netguard.net.dialler import Hop
from netguard.net.proxy.exchange import Peer
from netguard.net.proxy.loop import Loop, Task
from netguard.net.proxy.passage import Passage

KEEP_SECONDS = 1.5  # common servers close an idle connection after 2 seconds or more
MAX_KEPT = 16


class Spares:
    """A connection goes only to the client that had it, for the same name and port, at an address just admitted."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._kept: dict[object, tuple[Peer, Task]] = {}

    def keep(self, server: Peer, passage: Passage, hop: Hop) -> None:
        key = _key(passage, hop)
        if key in self._kept or len(self._kept) >= MAX_KEPT:
            server.stream.wire.close()
        else:
            self._kept[key] = server, self._loop.spawn(self._wait(key, server))

    def take(self, passage: Passage) -> tuple[Peer, Hop] | None:
        for hop in passage.route.hops:
            if found := self._kept.get(key := _key(passage, hop)):
                server, waiting = found
                if server.stream.is_quiet():
                    del self._kept[key]
                    waiting.cancel()
                    return server, hop
        return None

    async def _wait(self, key: object, server: Peer) -> None:
        """Until the time is up, or the server closes or speaks unasked."""
        try:
            with contextlib.suppress(OSError):
                await server.stream.wire.receive(self._loop.now + KEEP_SECONDS)
        finally:
            if self._kept.pop(key, None):
                server.stream.wire.close()


def _key(passage: Passage, hop: Hop) -> object:
    destination, caller = passage.route.destination, passage.series.caller
    return destination.host, destination.port, hop, caller.client, caller.client_address
