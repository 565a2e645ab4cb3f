"""The packet rules inside, written as netlink messages (linux/netfilter/nf_tables.h).

    sent to another machine   a SYN waits for the supervisor, and is then redirected to its listener or rejected;
                              DNS goes to its resolver; all else is reported to it and dropped
    sent to loopback          reaches the command's own server if there is one; otherwise a SYN waits for the
                              supervisor, which may have it led to a server of the host's

The rules are not what confines: the network has no device but loopback. They only lead packets to the supervisor.
"""

import socket
import struct
from collections.abc import Mapping
from socket import AF_INET, AF_INET6
from typing import NamedTuple

from netguard.confine import netlink
from netguard.confine.messages import Answer, Reach
from netguard.confine.netlink import ACK, APPEND, CREATE, attribute, message, nest

OWN_ADDRESS = "198.18.0.1"  # resolvers ask for no IPv4 answers on a machine that has only 127.0.0.1
LOOPBACK: Mapping[int, str] = {AF_INET: "127.0.0.1", AF_INET6: "::1"}

_TABLE = b"netguard\0"
_ARRIVING, _LEAVING = 0, 3  # the hooks prerouting and output
_META_MARK, _META_FAMILY, _META_PROTOCOL = 3, 15, 16
_IP_HEADER, _TRANSPORT_HEADER = 1, 2
_FIRST, _SECOND = 1, 2  # registers

Ports = Mapping[int, int]  # of the supervisor's listener in each address family


class Chain(NamedTuple):
    hook: int
    priority: int
    rules: list[bytes]
    kind: bytes = b"filter"


def install(ports: Ports, can_hold: bool) -> Reach:
    """The most that this kernel's modules allow."""
    # Kernels have one of two ways to queue a packet. A failed attempt is slow, so the commoner one comes first.
    queues = (_queue_as_iptables_does(), _expression(b"queue", attribute(1, bytes(2)))) if can_hold else ()
    for queue in queues:
        if _is_taken([_redirecting(ports, _report()), *_holding(queue), *_holding_loopback(ports, queue)]):
            return Reach.HELD
    return Reach.EVERY_PORT if _is_taken([_redirecting(ports, b"")]) else Reach.USUAL_PORTS


def _redirecting(ports: Ports, report: bytes) -> Chain:
    is_tcp, is_udp = _is_protocol(socket.IPPROTO_TCP), _is_protocol(socket.IPPROTO_UDP)
    rules = [
        *(is_local + _accept() for is_local in _local_addresses()),
        *(_is_family(family) + is_tcp + _redirect_to(port) for family, port in ports.items()),
        _is_family(AF_INET) + is_udp + _is_to_port(53) + _redirect_to(53),
        report + _verdict(0),
    ]
    return Chain(_LEAVING, -100, rules, b"nat")


def _holding(queue: bytes) -> list[Chain]:
    """A packet that leaves the queue goes on in the next chain. Both come before connections are tracked."""
    reset = _expression(b"reject", _number(1, 1))
    return [
        Chain(_LEAVING, -300, [*(is_local + _accept() for is_local in _local_addresses()), _is_syn() + queue]),
        Chain(_LEAVING, -290, [_is_marked(Answer.RESET) + reset]),
    ]


def _holding_loopback(ports: Ports, queue: bytes) -> list[Chain]:
    """Only an arriving packet can be matched with its socket, and it is then too late to redirect it by NAT."""
    has_socket = _expression(b"socket", _number(1, 0), _number(2, _FIRST)) + _equals(b"\0")
    is_udp = _is_protocol(socket.IPPROTO_UDP)
    waiting = [
        _is_marked(Answer.ACCEPT) + _accept(),
        *(_is_syn() + _is_family(family) + _is_to_port(port) + _accept() for family, port in ports.items()),
        _is_syn() + has_socket + _accept(),
        _is_syn() + queue,
        is_udp + has_socket + _accept(),
        is_udp + _report(),
    ]
    led = [_is_marked(Answer.ACCEPT) + _is_family(family) + _lead_to(family, port) for family, port in ports.items()]
    return [Chain(_ARRIVING, -150, waiting), Chain(_ARRIVING, -140, led)]


def _is_taken(chains: list[Chain]) -> bool:
    try:
        with netlink.open_channel(netlink.NETFILTER) as channel:
            netlink.ask(channel, _batch(chains))
    except OSError:
        return False
    return True


def _batch(chains: list[Chain]) -> bytes:
    nftables, begin, end, new_table, new_chain, new_rule, inet = 10, 16, 17, 0, 3, 6, 1
    table = attribute(1, _TABLE)
    steps = [(new_table, table)]
    for number, chain in enumerate(chains):
        name = b"chain%d\0" % number
        hook = nest(4, _number(1, chain.hook), _number(2, chain.priority))
        steps.append((new_chain, table + attribute(3, name) + hook + attribute(7, chain.kind + b"\0")))
        steps += [(new_rule, table + attribute(2, name) + nest(4, rule)) for rule in chain.rules]
    messages = [
        # Errors are always reported, and in order, so only the last step asks for an acknowledgement.
        message(nftables << 8 | kind, CREATE | APPEND | (ACK if at == len(steps) else 0), bytes([inet, 0, 0, 0]) + body)
        for at, (kind, body) in enumerate(steps, 1)
    ]
    edge = struct.pack("!BBH", 0, 0, nftables)
    return b"".join([message(begin, 0, edge), *messages, message(end, 0, edge)])


def _local_addresses() -> list[bytes]:
    return [
        _is_family(AF_INET) + _bytes_are(_IP_HEADER, 16, b"\x7f"),
        _is_family(AF_INET) + _bytes_are(_IP_HEADER, 16, socket.inet_aton(OWN_ADDRESS)),
        _is_family(AF_INET6) + _bytes_are(_IP_HEADER, 24, socket.inet_pton(AF_INET6, "::1")),
    ]


def _is_family(family: int) -> bytes:
    return _meta_is(_META_FAMILY, bytes([family]))


def _is_protocol(protocol: int) -> bytes:
    return _meta_is(_META_PROTOCOL, bytes([protocol]))


def _is_marked(answer: Answer) -> bytes:
    return _meta_is(_META_MARK, struct.pack("=I", answer))


def _is_to_port(port: int) -> bytes:
    return _bytes_are(_TRANSPORT_HEADER, 2, port.to_bytes(2))


def _is_syn() -> bytes:
    syn, syn_and_ack = b"\x02", b"\x12"
    registers = _number(1, _FIRST), _number(2, _FIRST), _number(3, 1)
    masked = _expression(b"bitwise", *registers, nest(4, attribute(1, syn_and_ack)), nest(5, attribute(1, b"\0")))
    return _is_protocol(socket.IPPROTO_TCP) + _load(_TRANSPORT_HEADER, 13, 1) + masked + _equals(syn)


def _meta_is(key: int, value: bytes) -> bytes:
    return _expression(b"meta", _number(1, _FIRST), _number(2, key)) + _equals(value)


def _bytes_are(header: int, offset: int, value: bytes) -> bytes:
    return _load(header, offset, len(value)) + _equals(value)


def _load(header: int, offset: int, size: int) -> bytes:
    return _expression(b"payload", _number(1, _FIRST), _number(2, header), _number(3, offset), _number(4, size))


def _equals(value: bytes) -> bytes:
    return _expression(b"cmp", _number(1, _FIRST), _number(2, 0), nest(3, attribute(1, value)))


def _accept() -> bytes:
    return _verdict(1)


def _verdict(code: int) -> bytes:
    return _expression(b"immediate", _number(1, 0), nest(2, nest(2, _number(1, code))))


def _set(register: int, value: bytes) -> bytes:
    return _expression(b"immediate", _number(1, register), nest(2, attribute(1, value)))


def _redirect_to(port: int) -> bytes:
    return _set(_FIRST, port.to_bytes(2)) + _expression(b"redir", _number(1, _FIRST))


def _lead_to(family: int, port: int) -> bytes:
    where = _set(_FIRST, socket.inet_pton(family, LOOPBACK[family])) + _set(_SECOND, port.to_bytes(2))
    return where + _expression(b"tproxy", _number(1, family), _number(2, _FIRST), _number(3, _SECOND))


def _queue_as_iptables_does() -> bytes:
    return _expression(b"target", attribute(1, b"NFQUEUE\0"), _number(2, 0), attribute(3, bytes(8)))


def _report() -> bytes:
    return _expression(b"log", attribute(1, bytes(2)))


def _expression(name: bytes, *fields: bytes) -> bytes:
    return nest(1, attribute(1, name + b"\0"), nest(2, *fields))


def _number(kind: int, value: int) -> bytes:
    return attribute(kind, struct.pack("!i", value))
