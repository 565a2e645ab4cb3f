"""DNS queries and the few answers that the stub resolver gives (RFC 1035, 4.1). No I/O."""

import struct
from typing import NamedTuple

from netguard import hosts
from netguard.net.proxy.reading import Malformed

A, PTR = 1, 12
NO_ERROR, SERVER_FAILURE, NO_SUCH_NAME = 0, 2, 3

_HEADER = struct.Struct("!HHHHHH")
_IS_REPLY_OR_NO_QUERY, _REPLY_FLAGS, _RECURSION_DESIRED = 0xF800, 0x8480, 0x0100
_TTL = 5  # short, so that a change of policy shows


class Query(NamedTuple):
    host: str | None  # canonical; None if the name could be no host's
    kind: int
    identifier: int
    flags: int
    question: bytes  # as sent, to be echoed


def read_query(data: bytes) -> Query:
    if len(data) < _HEADER.size:
        raise Malformed("the DNS message is too short")
    identifier, flags, questions, _, _, _ = _HEADER.unpack_from(data)
    if flags & _IS_REPLY_OR_NO_QUERY or questions != 1:
        raise Malformed("the DNS message is not one query")
    labels, at = [], _HEADER.size
    while at < len(data) and 0 < data[at] < 64 and at < _HEADER.size + 255:
        labels.append(data[at + 1 : at + 1 + data[at]])
        at += 1 + data[at]
    if at + 5 > len(data) or data[at]:
        raise Malformed("the DNS question is cut short, compressed or too long")
    host = hosts.canonical_host(b".".join(labels).decode(errors="replace"))
    return Query(host, int.from_bytes(data[at + 1 : at + 3]), identifier, flags, data[_HEADER.size : at + 5])


def answer(query: Query, code: int, address: bytes = b"") -> bytes:
    """`address` is IPv4, packed."""
    flags = _REPLY_FLAGS | query.flags & _RECURSION_DESIRED | code
    record = struct.pack("!HHHIH", 0xC000 | _HEADER.size, A, 1, _TTL, 4) + address if address else b""
    return _HEADER.pack(query.identifier, flags, 1, bool(address), 0, 0) + query.question + record
