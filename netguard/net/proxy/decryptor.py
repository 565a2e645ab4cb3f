"""What decrypting takes: an authority to stand in for a server, and a verified connection to the real one."""

import functools
import ssl

from netguard.model import Caller, Destination
from netguard.net.proxy.authority import Authority
from netguard.net.proxy.encrypted import TlsStream
from netguard.net.proxy.loop import Loop
from netguard.net.proxy.passage import Unreachable
from netguard.net.proxy.roots import Roots
from netguard.net.proxy.spares import Spares
from netguard.net.proxy.stream import Stream

_MAX_NOTED = 4096


class Seen:
    """Programs, each with a host, as far as the proxy can tell them apart."""

    def __init__(self, *, by_process: bool) -> None:
        self._by_process = by_process
        self._keys: set[object] = set()

    def add(self, caller: Caller, host: str) -> None:
        if len(self._keys) >= _MAX_NOTED:
            self._keys.clear()
        self._keys.add(self._key(caller, host))

    def has(self, caller: Caller, host: str) -> bool:
        return self._key(caller, host) in self._keys

    def _key(self, caller: Caller, host: str) -> object:
        return host, caller.program, caller.client, caller.client_address, self._by_process and caller.process


class Decryptor:
    def __init__(self, authority: Authority, roots: Roots, loop: Loop) -> None:
        self.authority, self._roots = authority, roots
        self.spares = Spares(loop)
        self.accepted = Seen(by_process=True)  # who has taken our certificate
        self.rejected = Seen(by_process=False)

    async def connect(self, wire: Stream, destination: Destination, deadline: float) -> TlsStream:
        """With the server's certificate verified. Raises Unreachable."""
        try:
            stream = TlsStream(wire, self._context, destination.host)
            await stream.handshake(deadline)
        except OSError as error:
            raise Unreachable(destination, error) from None
        return stream

    @functools.cached_property
    def _context(self) -> ssl.SSLContext:
        context = self._roots.context()
        context.options |= ssl.OP_NO_RENEGOTIATION
        context.set_alpn_protocols(["http/1.1"])
        return context
