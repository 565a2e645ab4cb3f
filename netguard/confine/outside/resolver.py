"""The DNS server that the command sees. Only a name that the policy could allow is looked up outside."""

import contextlib
import functools
import socket
from collections.abc import Callable

from netguard import hosts
from netguard.confine import approval_socket
from netguard.confine.inside import system_files
from netguard.confine.outside import dns, system_resolver
from netguard.confine.outside.addresses import AddressBook
from netguard.confine.outside.session import Session
from netguard.model import Caller, Channel, Decision, Destination, Lookup, Reason, Verdict
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.stream import Stream

_FAMILIES = {dns.A: socket.AF_INET, dns.AAAA: socket.AF_INET6}
# SVCB and HTTPS records would have a client hide its server's name. The others ask for a whole zone.
_NEVER_PASSED_ON = (64, 65, 251, 252, 255)
_CONNECTION_FOLLOWS_SECONDS = 2.0
_MOST_AT_ONCE = 4096


class Resolver:
    """A connection's record stands for the look-up before it. A look-up that none follows gets a record of its own."""

    def __init__(self, session: Session, book: AddressBook) -> None:
        self._session, self._gate, self._book = session, session.server.gate, book
        self._unrecorded: dict[str, Caller] = {}
        self._refused: dict[str, set[int]] = {}
        self._in_hand = 0

    def serve_datagrams(self, sock: socket.socket, asker: Callable[[int], Caller]) -> None:
        """`asker` gives the caller behind a UDP port."""

        def read() -> None:
            with contextlib.suppress(OSError, Malformed):
                data, sender = sock.recvfrom(4096)
                if self._in_hand < _MOST_AT_ONCE:
                    self._gate.loop.spawn(reply(dns.read_query(data), sender))

        async def reply(query: dns.Query, sender: tuple[str, int]) -> None:
            self._in_hand += 1
            with contextlib.suppress(OSError):
                sock.sendto(dns.as_datagram(query, await self._answer(query, asker(sender[1]))), sender)
            self._in_hand -= 1

        sock.setblocking(False)
        Watch(self._gate.loop, sock).on_readable(read)

    async def serve_stream(self, client: Stream, caller: Caller) -> None:
        data = b""
        with contextlib.suppress(Malformed):
            while True:
                end, data = await client.read(_end_of_message, data, self._gate.loop.now + self._gate.request_seconds)
                reply, data = await self._answer(dns.read_query(data[2:end]), caller), data[end:]
                await client.send(len(reply).to_bytes(2) + reply, self._gate.loop.now + self._gate.request_seconds)

    def connected(self, host: str) -> None:
        self._book.connected(host)
        self._unrecorded.pop(host, None)

    def close(self) -> None:
        while self._unrecorded:
            self._record(*self._unrecorded.popitem())

    @functools.cached_property
    def _own_names(self) -> dict[str, tuple[str, ...]]:
        """The command has these in its /etc/hosts, but asks here too for an address of the other family."""
        found: dict[str, tuple[str, ...]] = {}
        for line in system_files.own_hosts().decode(errors="replace").lower().splitlines():
            written, *names = line.partition("#")[0].split()
            if address := hosts.canonical_address(written):
                found |= {name: (*found.get(name, ()), address) for name in names}
        return found

    async def _answer(self, query: dns.Query, caller: Caller) -> bytes:
        if query.host is None or hosts.as_address(query.host) is not None or query.kind == dns.PTR:
            return dns.answer(query, dns.NO_SUCH_NAME)
        if query.host.endswith(f".{system_files.NO_DOMAIN}"):  # the second try at a name that was answered already
            return dns.answer(query, dns.NO_SUCH_NAME)
        if query.host in self._own_names or hosts.is_loopback(query.host):
            return self._with_addresses(query, query.host, self._own_names.get(query.host, ("127.0.0.1", "::1")))
        host, decision = self._preview(query.host, query.kind, caller)
        if decision.blocked:
            # The person is asked once the port is known too. Until they say yes, the name stays here.
            if decision.rulings[0].verdict is Verdict.ASK and approval_socket.is_watched():
                return self._with_addresses(query, host, (self._book.stand_in(host),))
            self._record_refusal(host, query.kind, caller)
            return dns.answer(query, dns.NO_SUCH_NAME)
        if query.kind in _FAMILIES:
            return await self._look_up(query, host, caller)
        if query.kind in _NEVER_PASSED_ON:
            return dns.answer(query, dns.NO_ERROR)
        if self._record(host, caller).blocked:
            return dns.answer(query, dns.SERVER_FAILURE)
        deadline = self._gate.loop.now + self._gate.connect_seconds
        return await system_resolver.ask(self._gate.loop, query, deadline)

    def _preview(self, name: str, kind: int, caller: Caller) -> tuple[str, Decision]:
        """The host by which a query is decided, and the decision."""
        guard = self._gate.current()
        decision, host = guard.preview([Lookup(name)], caller), dns.host_behind(name, kind)
        if host != name and decision.rulings[0].reason is Reason.ALLOWLIST:
            return host, guard.preview([Lookup(host)], caller)
        return name, decision

    async def _look_up(self, query: dns.Query, host: str, caller: Caller) -> bytes:
        ways = Destination(host, 443, channel=Channel.PROXY), Destination(host, 80, "http", channel=Channel.PROXY)
        if any(map(self._gate.upstream_for, ways)):  # the company's proxy resolves names, and this machine may not
            return self._with_addresses(query, host, (self._book.stand_in(host),))
        is_first = host not in self._unrecorded
        self._unrecorded[host] = caller
        addresses = await self._gate.resolve(host)
        if is_first:
            self._gate.loop.spawn(self._record_unless_connected(host, caller))
        if addresses:
            return self._with_addresses(query, host, addresses)
        return dns.answer(query, dns.SERVER_FAILURE if addresses is None else dns.NO_SUCH_NAME)

    def _with_addresses(self, query: dns.Query, host: str, addresses: tuple[str, ...]) -> bytes:
        family = _FAMILIES.get(query.kind)
        wanted = tuple(one for one in addresses if family == (socket.AF_INET6 if ":" in one else socket.AF_INET))
        if not family or not wanted:
            return dns.answer(query, dns.NO_ERROR)
        self._book.add(host, wanted, self._gate.loop.now)
        return dns.answer(query, dns.NO_ERROR, [socket.inet_pton(family, address) for address in wanted])

    async def _record_unless_connected(self, host: str, caller: Caller) -> None:
        await self._gate.loop.sleep(_CONNECTION_FOLLOWS_SECONDS)
        if self._unrecorded.pop(host, None):
            self._record(host, caller)

    def _record_refusal(self, host: str, kind: int, caller: Caller) -> None:
        """One look-up asks for A and for AAAA. It is a new one when a kind comes again."""
        kinds = self._refused.get(host)
        if kinds and kind not in kinds:
            kinds.add(kind)
            return
        if len(self._refused) > 1024:
            self._refused.clear()
        self._refused[host] = {kind}
        self._record(host, caller)

    def _record(self, host: str, caller: Caller) -> Decision:
        return self._session.decide(Lookup(host), caller)


def _end_of_message(data: bytes) -> int:
    end = 2 + int.from_bytes(data[:2])
    if len(data) < max(end, 2):
        raise Incomplete
    return end
