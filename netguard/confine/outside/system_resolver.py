"""Queries for other records than addresses, put to the machine's own DNS servers by the C library."""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable

from netguard.confine.outside import dns
from netguard.net.proxy.loop import Loop, pause

_INTERNET = 1
_threads = threading.BoundedSemaphore(32)


async def ask(loop: Loop, query: dns.Query, deadline: float) -> bytes:
    """The reply for the client. Only the name and the kind leave, and nothing else of the client's message."""
    if not _threads.acquire(blocking=False):
        return dns.answer(query, dns.SERVER_FAILURE)
    waiting, replies = [loop.task], []

    def wake() -> None:
        while waiting:
            waiting.pop().wake()

    def work() -> None:
        replies.append(_ask_now(query))
        _threads.release()
        loop.post(wake)

    threading.Thread(target=work, daemon=True).start()
    try:
        with contextlib.suppress(TimeoutError):
            await pause(deadline)
    finally:
        waiting.clear()
    return replies[0] if replies else dns.answer(query, dns.SERVER_FAILURE)


def _ask_now(query: dns.Query) -> bytes:
    reply = ctypes.create_string_buffer(65_535)
    size = _res_query()(f"{query.host}.".encode(), _INTERNET, query.kind, reply, len(reply))
    if size > 0:
        return dns.passed_on(query, reply.raw[:size])
    # It fails when there are no such records too, and leaves the server's header, which tells why.
    is_reply, code = reply.raw[2] & 0x80, reply.raw[3] & 0x0F
    return dns.answer(query, code if is_reply else dns.SERVER_FAILURE)


@functools.cache
def _res_query() -> Callable[..., int]:
    """glibc has had it in the C library itself since 2.34."""
    found: Callable[..., int] | None = getattr(ctypes.CDLL(None), "res_query", None)
    return found or ctypes.CDLL("libresolv.so.2")["__res_query"]
