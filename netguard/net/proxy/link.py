"""A conversation's connection to its server, from one request to the next."""

from typing import TYPE_CHECKING

from netguard.model import Access
from netguard.net.dialler import Hop
from netguard.net.proxy.exchange import ClosedUnanswered, Peer
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.messages import Request
from netguard.net.proxy.passage import Passage
from netguard.net.proxy.stream import CAN_TELL_WHAT_ARRIVED

if TYPE_CHECKING:
    from netguard.net.proxy.decryptor import Decryptor

_CONNECTION_LOGINS = ("ntlm", "negotiate")  # these schemes log in the connection, not the request


class Link:
    def __init__(self, gate: Gate, decryptor: "Decryptor | None") -> None:
        self.server: Peer | None = None
        self._gate, self._decryptor = gate, decryptor
        self._hop: Hop | None = None
        self._served: Passage | None = None  # the last one, while no request is under way
        self._idle_since = 0.0
        self._is_private = False

    def is_good_for(self, passage: Passage) -> bool:
        """If the connection leads to where this request was admitted, it now serves that. If not, it is closed."""
        server, served, self._served = self.server, self._served, None
        if server and served and self._hop in passage.route.hops:
            before, wanted = served.route.destination, passage.route.destination
            if (before.host, before.port) == (wanted.host, wanted.port) and server.stream.is_quiet():
                passage.count(server.stream.wire)
                return True
        self.close()
        return False

    def take_spare(self, passage: Passage) -> bool:
        """A spare may die just as it is taken, so a write gets one only where `may_send_again` can judge that."""
        route = passage.route
        is_write = route.destination.access is not Access.READ
        if is_write and (route.upstream or not CAN_TELL_WHAT_ARRIVED):
            return False
        if not (self._decryptor and (found := self._decryptor.spares.take(passage, is_write))):
            return False
        self.server, self._hop = found
        passage.count(self.server.stream.wire)
        return True

    def may_send_again(self, passage: Passage, failure: Exception) -> bool:
        """After a spare has died unanswered. A write is repeated only if the server had closed before it arrived."""
        if passage.route.destination.access is Access.READ:
            return True
        # An orderly close says how much the server had got by then, and a reset or a silence does not.
        return isinstance(failure, ClosedUnanswered) and not passage.may_have_arrived()

    async def connect(self, passage: Passage) -> Peer:
        """Raises Unreachable."""
        gate, route = self._gate, passage.route
        wire = await passage.connect()
        wire.keep_alive()  # between two requests it belongs to no passage
        self.server, self._hop = Peer(wire), passage.hop
        if route.upstream and not route.forwarder:
            self.server.ahead = await passage.ask_upstream(wire)
        if self._decryptor:
            deadline = gate.loop.now + gate.connect_seconds
            self.server = Peer(await self._decryptor.connect(wire, route.destination, deadline))
        return self.server

    def finish(self, request: Request, passage: Passage, is_reusable: bool) -> None:
        self._is_private |= request.headers.get("authorization", "").lower().startswith(_CONNECTION_LOGINS)
        self._served, self._idle_since = passage, self._gate.loop.now
        if not is_reusable:
            self.close()

    def release(self) -> None:
        """The client has no more use for it."""
        if self._decryptor and self.server and self._served and self._hop and not self._is_private:
            self._decryptor.spares.keep(self.server, self._served, self._hop, self._idle_since)
            self.server = None
        self.close()

    def close(self) -> None:
        if self.server:
            self.server.stream.wire.close()
        self.server = self._served = None
