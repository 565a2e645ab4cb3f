"""TLS over a stream, with a stream's own methods.

It goes through memory buffers: on a socket, OpenSSL would make a system call for each record of 16 kB.
"""

import contextlib
import ssl

from netguard.net.proxy.stream import Stream

_RECORD = 16_384
_BULK_CHUNK = 1 << 18


class TlsStream:
    """The server's side unless `hostname` is given. `received` is what the peer has sent already."""

    __slots__ = ("_incoming", "_outgoing", "_size", "_tls", "has_said_goodbye", "wire")

    def __init__(
        self, wire: Stream, context: ssl.SSLContext, hostname: str | None = None, received: bytes = b""
    ) -> None:
        self.wire = wire
        self.has_said_goodbye = False  # the peer sent `close_notify`, so its data was not cut short
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._incoming.write(received)
        self._tls = context.wrap_bio(self._incoming, self._outgoing, not hostname, hostname)
        self._size = _RECORD

    async def handshake(self, deadline: float) -> None:
        """Raises OSError, of which ssl.SSLError is a kind. A client's last message waits for its first `send`."""
        while True:
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                await self.wire.send(self._outgoing.read(), deadline)
            except ssl.SSLError:
                with contextlib.suppress(OSError):
                    self.wire.sock.send(self._outgoing.read())  # the alert
                raise
            else:
                if self._tls.server_side:
                    await self.wire.send(self._outgoing.read(), deadline)
                return
            if not (more := await self.wire.receive(deadline)):
                raise ConnectionError("it closed the connection during the TLS handshake")
            self._incoming.write(more)

    async def receive(self, deadline: float) -> bytes:
        while not (self._incoming.pending and (data := self._decrypt())):
            if self.has_said_goodbye or not (more := await self.wire.receive(deadline, self._size)):
                return b""
            self._size = _BULK_CHUNK if len(more) >= _RECORD else _RECORD
            self._incoming.write(more)
        return data

    async def send(self, data: bytes, deadline: float) -> None:
        if data:
            self._tls.write(data)
            await self.wire.send(self._outgoing.read(), deadline)

    async def send_last(self, data: bytes) -> None:
        if data:
            self._tls.write(data)
        await self.wire.send_last(self._goodbye())

    async def finish_sending(self, deadline: float) -> None:
        await self.wire.send(self._goodbye(), deadline)
        await self.wire.finish_sending(deadline)

    def is_quiet(self) -> bool:
        return not (self._incoming.pending or self.has_said_goodbye) and self.wire.is_quiet()

    def _goodbye(self) -> bytes:
        with contextlib.suppress(ssl.SSLError):  # it would go on to wait for the peer's
            self._tls.unwrap()
        return self._outgoing.read()

    def _decrypt(self) -> bytes:
        read, incoming, parts = self._tls.read, self._incoming, []
        try:
            while incoming.pending:
                if not (part := read(_RECORD)):
                    self.has_said_goodbye = True
                    break
                parts.append(part)
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self.has_said_goodbye = True
        return b"".join(parts)
