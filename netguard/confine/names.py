"""The resolver that the command sees. It forwards nothing: an admitted name gets a stand-in address."""

import contextlib
import socket
from collections.abc import Callable

from msgspec.structs import replace

from netguard import hosts
from netguard.confine import dns
from netguard.errors import EgressDenied
from netguard.model import Caller, Channel, Destination, Lookup
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Watch
from netguard.net.proxy.reading import Malformed

MAX_NAMES = 130_000

_FIRST_STAND_IN = 0xC6120100  # 198.18.1.0, in the block set aside for benchmarks (RFC 2544)


class Names:
    """`asker` gives the caller behind a UDP port."""

    def __init__(self, gate: Gate, sock: socket.socket, caller: Caller, asker: Callable[[int], Caller]) -> None:
        self.by_address: dict[str, str] = {}
        self._by_name: dict[str, bytes] = {}
        self._refused: dict[str, set[int]] = {}
        self._gate, self._socket, self._caller, self._asker = gate, sock, caller, asker
        sock.setblocking(False)
        Watch(gate.loop, sock).on_readable(self._serve)

    def _serve(self) -> None:
        with contextlib.suppress(OSError, Malformed):
            data, sender = self._socket.recvfrom(4096)
            self._socket.sendto(self._answer(dns.read_query(data), sender[1]), sender)

    def _answer(self, query: dns.Query, port: int) -> bytes:
        host = query.host
        if host is None or hosts.as_address(host) is not None or query.kind == dns.PTR:
            return dns.answer(query, dns.NO_SUCH_NAME)
        is_own = hosts.is_loopback(host)
        if not is_own and not self._may_be_reached(host):
            self._record_refusal(host, query.kind, port)
            return dns.answer(query, dns.NO_SUCH_NAME)
        if query.kind != dns.A:
            return dns.answer(query, dns.NO_ERROR)
        address = socket.inet_aton("127.0.0.1") if is_own else self._stand_in(host)
        if not address:
            self._gate.warn(f"the command has looked up {MAX_NAMES} names, which is the limit of one run")
        return dns.answer(query, dns.NO_ERROR if address else dns.SERVER_FAILURE, address)

    def _may_be_reached(self, host: str) -> bool:
        """The port and path are not known yet, and the connection is decided again once they are."""
        return not self._gate.current().preview([Lookup(host)], replace(self._caller, cwd=self._gate.cwd)).blocked

    def _record_refusal(self, host: str, kind: int, port: int) -> None:
        """One look-up asks for A and for AAAA. It is a new one when a kind comes again."""
        kinds = self._refused.get(host)
        if kinds and kind not in kinds:
            kinds.add(kind)
            return
        if len(self._refused) > 1024:
            self._refused.clear()
        self._refused[host] = {kind}
        with contextlib.suppress(EgressDenied):
            self._gate.admit_name(Destination(host, channel=Channel.PROXY), self._gate.identify(self._asker(port)))

    def _stand_in(self, host: str) -> bytes:
        if host not in self._by_name and len(self._by_name) < MAX_NAMES:
            address = self._by_name[host] = (_FIRST_STAND_IN + len(self._by_name)).to_bytes(4)
            self.by_address[socket.inet_ntoa(address)] = host
        return self._by_name.get(host, b"")
