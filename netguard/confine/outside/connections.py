"""The command's TCP connections, from the first packet to the proxy that carries them.

The kernel holds a connection's first packet while netguard decides and dials. So the command's `connect` succeeds or
fails as it would outside, and one that is refused fails at once.
"""

import contextlib
import socket

from msgspec import Struct

from netguard import hosts
from netguard.confine import approval_socket, packets
from netguard.confine.inside.nftables import OWN_ADDRESS
from netguard.confine.messages import Answer
from netguard.confine.outside.addresses import AddressBook
from netguard.confine.outside.callers import Callers
from netguard.confine.outside.ports import Ports
from netguard.confine.outside.resolver import Resolver
from netguard.confine.outside.session import Session
from netguard.confine.packets import Endpoint, Packet
from netguard.errors import EgressDenied
from netguard.model import Caller, Channel, Connection, Destination, Fault, Reason, Verdict
from netguard.net.proxy.loop import Watch, pause
from netguard.net.proxy.passage import Passage, Unreachable
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.stream import CHUNK, Stream
from netguard.net.proxy.tunnel import read_claimed_host

_ORIGINAL_DESTINATION = 80  # SO_ORIGINAL_DST, for IPv4 and IPv6 alike
_HTTP_PORTS = (80, 8000, 8080)
_TOLD_WHY = (22, *_HTTP_PORTS)  # a refused connection is accepted there, so that a 403 or ssh itself can say why
_HANDSHAKE_SECONDS = 3.0
_SERVER_FIRST_SECONDS = 0.05  # a client that is silent for this long is waiting for its server's greeting
_CLIENT_FIRST_SECONDS = 1.0  # on the ports of TLS and HTTP
_SYN_RETRY_SECONDS = 130.0  # by then Linux has given up
_SAME_DATAGRAMS_SECONDS = 10.0
_PACKETS_PER_BUSY_TURN = 64
_VERDICTS_AT_ONCE = 256  # the kernel refuses a message that is larger than the socket's buffer
_NO_UDP = "UDP does not leave `netguard run`, whatever the policy allows. Use TCP, or run this outside."

Ends = tuple[Endpoint, Endpoint]


class _Expected(Struct, frozen=True):
    """A connection whose first packet has been let through."""

    destination: Destination
    caller: Caller
    opened: Passage | None


class Connections:
    def __init__(self, session: Session, book: AddressBook, resolver: Resolver, callers: Callers, ports: Ports) -> None:
        self._session, self._server, self._gate = session, session.server, session.server.gate
        self._book, self._resolver, self._callers, self._ports = book, resolver, callers, ports
        self._held: set[Ends] = set()
        self._unanswered: set[Ends] = set()  # whose server was silent
        self._expected: dict[Ends, _Expected] = {}
        self._datagrams: dict[Endpoint, float] = {}  # until when more of the same need no record
        self._verdicts: list[bytes] = []
        self._channel: socket.socket

    def answer_packets(self, channel: socket.socket) -> None:
        self._channel = channel
        channel.setblocking(False)
        Watch(self._gate.loop, channel).on_readable(self._read_packets)
        self._gate.loop.spawn(self._close_unclaimed())

    async def serve(self, client: Stream, proxy: Endpoint) -> None:
        """A connection that the kernel has led to one of our listeners. `proxy` is that of the proxy variables."""
        source, target = client.peer, _dialled(client.sock)
        if target == proxy:
            await self._server.serve_proxy(client, self._callers.of_stream(source, target))
            return
        expected = self._expected.pop((source, target), None) or _Expected(*self._identify(source, target), None)
        destination, caller, opened = expected.destination, expected.caller, expected.opened
        try:
            if self._book.is_shared(target[0]) and (named := await self._name_in_opening(client, target)):
                destination = Destination(named, destination.port, channel=Channel.PROXY)
        except BaseException:
            if opened:
                opened.close()
            raise
        if opened and destination != expected.destination:
            opened.close()
            opened = None
        self._resolver.connected(destination.host)
        await self._server.serve_redirected(client, destination, caller, opened=opened)

    def close(self) -> None:
        self._drop_expected(list(self._expected))

    def _read_packets(self) -> None:
        # Finding the queue empty is costly, and a quiet loop is back at once for any that is left.
        for _ in range(_PACKETS_PER_BUSY_TURN if self._gate.loop.is_busy else 1):
            try:
                data = self._channel.recv(CHUNK)
            except OSError:
                return
            for packet in packets.read(data):
                if packet.number is None:
                    self._record_datagram(packet)
                elif (ends := (packet.source, packet.target)) in self._expected:  # sent again
                    self._release(packet.number, Answer.ACCEPT)
                elif ends in self._held or ends in self._unanswered:
                    self._release(packet.number, None)
                else:
                    self._gate.loop.spawn(self._hold(packet.number, ends))

    async def _hold(self, number: bytes, ends: Ends) -> None:
        self._held.add(ends)
        answer: Answer | None = Answer.RESET
        try:
            answer = await self._decide(*ends)
        except Exception as error:  # one connection's crash refuses that connection alone
            self._session.crashed(error)
        self._release(number, answer)
        self._held.discard(ends)
        if answer is None:
            self._unanswered.add(ends)
            await self._gate.loop.sleep(_SYN_RETRY_SECONDS)
            self._unanswered.discard(ends)

    async def _decide(self, source: Endpoint, target: Endpoint) -> Answer | None:
        """None if the server is silent: the client then waits for as long as it would outside."""
        address, port = target
        is_local = address == OWN_ADDRESS or hosts.is_loopback(address)
        if is_local and (address == OWN_ADDRESS or not self._ports.host_serves(address, port)):
            return Answer.RESET
        destination, caller = self._identify(source, target)
        server, opened = self._server, None
        if len(server.clients) + len(self._expected) + len(self._held) > self._gate.max_connections:
            self._resolver.connected(destination.host)
            self._session.decide(Fault(Reason.ERROR, server.why_full(), destination), caller, firm=True)
            return Answer.RESET
        if self._can_dial_first(destination, caller, address):
            self._resolver.connected(destination.host)
            try:
                opened = await server.open_ahead(destination, caller, first=address)
            except EgressDenied:
                return Answer.RESET
            except Unreachable as error:
                return None if isinstance(error.cause, TimeoutError) else Answer.RESET
        self._expected[source, target] = _Expected(destination, caller, opened)
        return Answer.ACCEPT

    def _can_dial_first(self, destination: Destination, caller: Caller, address: str) -> bool:
        """Not if only the client's first message will tell what to decide, or if it should be told of a refusal."""
        if not hosts.is_loopback(address) and len(self._book.likely_names(address, self._gate.loop.now)) > 1:
            return False
        return destination.port not in _TOLD_WHY or self._would_pass(destination, caller)

    def _identify(self, source: Endpoint, target: Endpoint) -> tuple[Destination, Caller]:
        address, port = hosts.canonical_address(target[0]) or target[0], target[1]
        if hosts.is_loopback(address):
            names = self._ports.loopback_names(address, self._book.likely_names(address, self._gate.loop.now))
        else:
            names = self._book.likely_names(address, self._gate.loop.now) or [address]
        caller = self._callers.of_stream(source, target, names[0])
        first = Destination(names[0], port, channel=Channel.PROXY)
        if len(names) > 1 and not self._would_pass(first, caller):  # each leads to the same server, so any will do
            others = (Destination(name, port, channel=Channel.PROXY) for name in names[1:])
            return next((other for other in others if self._would_pass(other, caller)), first), caller
        return first, caller

    def _would_pass(self, destination: Destination, caller: Caller) -> bool:
        decision = self._gate.current().preview([Connection(destination, inspected=True)], caller)
        is_question = decision.rulings[0].verdict is Verdict.ASK
        return not decision.blocked or (is_question and approval_socket.is_watched())

    async def _name_in_opening(self, client: Stream, target: Endpoint) -> str | None:
        """The name in the client's first message, if that is one of the address's names. The message stays unread."""
        patience = _CLIENT_FIRST_SECONDS if target[1] in (443, *_HTTP_PORTS) else _SERVER_FIRST_SECONDS
        client.on_readable(self._gate.loop.task.wake)
        try:
            await pause(self._gate.loop.now + patience)
            named = read_claimed_host(client.sock.recv(CHUNK, socket.MSG_PEEK))
        except (OSError, Incomplete, Malformed):
            return None
        finally:
            client.reader = None
        return named if named and self._book.is_named(target[0], named) else None

    def _record_datagram(self, packet: Packet) -> None:
        (address, port), now = packet.target, self._gate.loop.now
        if packet.protocol != socket.IPPROTO_UDP or self._datagrams.get(packet.target, 0) > now:
            return
        if len(self._datagrams) > 1024:
            self._datagrams.clear()
        self._datagrams[packet.target] = now + _SAME_DATAGRAMS_SECONDS
        if address == OWN_ADDRESS or (hosts.is_loopback(address) and not self._ports.host_receives(port)):
            return  # it would go unheard outside too
        host = next(iter(self._book.likely_names(address, now)), hosts.canonical_address(address) or address)
        self._resolver.connected(host)
        fault = Fault(Reason.SCHEME, _NO_UDP, Destination(host, port, "udp", channel=Channel.PROXY))
        self._session.decide(fault, self._callers.of_datagram(packet.source[1], host), firm=True)

    def _release(self, number: bytes, answer: Answer | None) -> None:
        if not self._verdicts:
            self._gate.loop.at_end_of_turn.append(self._send_verdicts)
        self._verdicts.append(packets.verdict(number, answer))

    def _send_verdicts(self) -> None:
        """Those of one turn go together, as each message wakes the command."""
        verdicts, self._verdicts = self._verdicts, []
        with contextlib.suppress(OSError):  # the command has ended
            for at in range(0, len(verdicts), _VERDICTS_AT_ONCE):
                self._channel.send(b"".join(verdicts[at : at + _VERDICTS_AT_ONCE]))

    async def _close_unclaimed(self) -> None:
        """A client may give up while its packet is held."""
        while True:
            waiting = dict(self._expected)
            await self._gate.loop.sleep(_HANDSHAKE_SECONDS)
            self._drop_expected([ends for ends, expected in waiting.items() if self._expected.get(ends) is expected])

    def _drop_expected(self, unclaimed: list[Ends]) -> None:
        for ends in unclaimed:
            expected = self._expected.pop(ends)
            if expected.opened:
                expected.opened.close("the client gave up before it was connected")
            else:
                self._session.decide(Connection(expected.destination, inspected=True), expected.caller)


def _dialled(sock: socket.SocketType) -> Endpoint:
    """Where the client meant to connect, before the kernel redirected it."""
    is_ipv4 = sock.family == socket.AF_INET
    try:
        found = sock.getsockopt(socket.IPPROTO_IP if is_ipv4 else socket.IPPROTO_IPV6, _ORIGINAL_DESTINATION, 28)
    except OSError:
        address, port = sock.getsockname()[:2]
        return address, port
    return socket.inet_ntop(sock.family, found[4:8] if is_ipv4 else found[8:24]), int.from_bytes(found[2:4])
