"""DNS queries, and the answers that netguard words itself (RFC 1035, 4.1). No I/O."""

import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

from netguard import hosts
from netguard.net.proxy.reading import Malformed

A, PTR, AAAA, SRV = 1, 12, 28, 33
NO_ERROR, SERVER_FAILURE, NO_SUCH_NAME = 0, 2, 3

_HEADER = struct.Struct("!HHHHHH")
_IS_REPLY_OR_NO_QUERY, _REPLY_FLAGS, _TRUNCATED, _RECURSION_DESIRED = 0xF800, 0x8480, 0x0200, 0x0100
_TTL = 5  # short, so that a change of policy shows
_LONGEST_DATAGRAM = 512
_SERVICE = re.compile(r"_[a-z0-9-]{1,15}\._(?:tcp|udp|tls|sctp)\.")  # RFC 2782, with the names of RFC 6335, 5.1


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


def host_behind(name: str, kind: int) -> str:
    """The host that a query is about: an SRV query for `_mongodb._tcp.db.example.com` is about `db.example.com`."""
    service = _SERVICE.match(name) if kind == SRV else None
    return name[service.end() :] if service else name


def answer(query: Query, code: int, addresses: Sequence[bytes] = ()) -> bytes:
    """`addresses` are packed, and of the kind that was asked for."""
    flags = _REPLY_FLAGS | query.flags & _RECURSION_DESIRED | code
    records = [struct.pack("!HHHIH", 0xC000 | _HEADER.size, query.kind, 1, _TTL, len(one)) + one for one in addresses]
    return _HEADER.pack(query.identifier, flags, 1, len(records), 0, 0) + query.question + b"".join(records)


def passed_on(query: Query, reply: bytes) -> bytes:
    """Another server's reply to the same question, as a reply to this query."""
    end = _HEADER.size + len(query.question)
    if reply[_HEADER.size : end].lower() != query.question.lower():
        return answer(query, SERVER_FAILURE)
    return query.identifier.to_bytes(2) + reply[2 : _HEADER.size] + query.question + reply[end:]


def as_datagram(query: Query, reply: bytes) -> bytes:
    """A reply that is too long tells the client to ask again over TCP."""
    return reply if len(reply) <= _LONGEST_DATAGRAM else answer(query, _TRUNCATED)
