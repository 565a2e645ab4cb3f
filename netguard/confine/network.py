"""The network inside: loopback alone, with every other address leading to the supervisor's listeners."""

import contextlib
import socket
import struct
from socket import AF_INET, AF_INET6
from typing import NamedTuple

from netguard.confine import netlink
from netguard.confine.netlink import ACK, APPEND, CREATE, attribute, message, nest

OWN_ADDRESS = "198.18.0.1"  # resolvers ask for no IPv4 answers on a machine that has only 127.0.0.1
FIXED_PORTS = (22, 80, 443)  # caught even where the kernel cannot redirect

_LOOPBACK_INDEX = 1
_TABLE, _CHAIN = b"netguard\0", b"out\0"
_NFPROTO = {AF_INET: 2, AF_INET6: 10}


class Network(NamedTuple):
    is_transparent: bool
    resolver: socket.socket
    listeners: list[socket.socket]  # the first is on 127.0.0.1, and also serves as an ordinary proxy


def build() -> Network:
    with open("/proc/sys/net/ipv4/ip_unprivileged_port_start", "w") as setting:
        setting.write("0")  # the supervisor binds the host ports that it forwards, low ones too
    with netlink.open_channel(netlink.ROUTE) as routes:
        _raise_loopback(routes)
        resolver = socket.socket(AF_INET, socket.SOCK_DGRAM)
        resolver.bind(("127.0.0.1", 53))
        listeners = [_listen("127.0.0.1", 0, AF_INET)]
        with contextlib.suppress(OSError):  # IPv6 may be off
            listeners.append(_listen("::1", 0, AF_INET6))
        ports = {listener.family: listener.getsockname()[1] for listener in listeners}
        try:
            _redirect(ports)
        except OSError:
            _route_everything(routes, AF_INET, is_local=True)
            return Network(False, resolver, listeners + [_listen("0.0.0.0", port, AF_INET) for port in FIXED_PORTS])
        for family in ports:
            _route_everything(routes, family, is_local=False)
    return Network(True, resolver, listeners)


def _listen(host: str, port: int, family: int) -> socket.socket:
    return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)


def _raise_loopback(routes: socket.socket) -> None:
    """The structures are those of linux/rtnetlink.h."""
    new_link, new_address, is_up, local = 16, 20, 1, 2
    netlink.ask(routes, message(new_link, ACK, struct.pack("=BxHiII", 0, 0, _LOOPBACK_INDEX, is_up, is_up)))
    address = struct.pack("=BBBBI", AF_INET, 32, 0, 0, _LOOPBACK_INDEX) + attribute(
        local, socket.inet_aton(OWN_ADDRESS)
    )
    netlink.ask(routes, message(new_address, ACK | CREATE, address))


def _route_everything(routes: socket.socket, family: int, is_local: bool) -> None:
    """`ip route add [local] default dev lo`. With no route, a connection fails before any rule sees it."""
    new_route, main_table, at_boot, device = 24, 254, 3, 4
    scope, kind = (254, 2) if is_local else (0, 1)
    route = struct.pack("=8BI", family, 0, 0, 0, main_table, at_boot, scope, kind, 0)
    netlink.ask(routes, message(new_route, ACK | CREATE, route + attribute(device, struct.pack("=I", _LOOPBACK_INDEX))))


def _redirect(ports: dict[socket.AddressFamily, int]) -> None:
    """One nftables chain (linux/netfilter/nf_tables.h): loopback passes, TCP and DNS come to us, the rest fails."""
    meta_family, meta_protocol, network_header, transport_header, accept, drop = 15, 16, 1, 2, 1, 0
    is_family = {family: _meta_is(meta_family, number) for family, number in _NFPROTO.items()}
    is_tcp, is_udp = _meta_is(meta_protocol, socket.IPPROTO_TCP), _meta_is(meta_protocol, socket.IPPROTO_UDP)
    rules = [
        is_family[AF_INET] + _bytes_are(network_header, 16, b"\x7f") + _verdict(accept),
        is_family[AF_INET] + _bytes_are(network_header, 16, socket.inet_aton(OWN_ADDRESS)) + _verdict(accept),
        is_family[AF_INET6] + _bytes_are(network_header, 24, socket.inet_pton(AF_INET6, "::1")) + _verdict(accept),
        *(is_family[family] + is_tcp + _redirect_to(port) for family, port in ports.items()),
        is_family[AF_INET] + is_udp + _bytes_are(transport_header, 2, (53).to_bytes(2)) + _redirect_to(53),
        _verdict(drop),
    ]
    with netlink.open_channel(netlink.NETFILTER) as channel:
        netlink.ask(channel, _batch(rules))


def _batch(rules: list[bytes]) -> bytes:
    nftables, begin, end, new_table, new_chain, new_rule, inet, output_hook = 10, 16, 17, 0, 3, 6, 1, 3
    table = attribute(1, _TABLE)
    hook = nest(4, _number(1, output_hook), _number(2, -100))
    steps = [(new_table, table), (new_chain, table + attribute(3, _CHAIN) + hook + attribute(7, b"nat\0"))]
    steps += [(new_rule, table + attribute(2, _CHAIN) + nest(4, rule)) for rule in rules]
    messages = [
        # Errors are always reported, and in order, so only the last step asks for an acknowledgement.
        message(nftables << 8 | kind, CREATE | APPEND | (ACK if at == len(steps) else 0), bytes([inet, 0, 0, 0]) + body)
        for at, (kind, body) in enumerate(steps, 1)
    ]
    edge = struct.pack("!BBH", 0, 0, nftables)
    return b"".join([message(begin, 0, edge), *messages, message(end, 0, edge)])


def _meta_is(key: int, value: int) -> bytes:
    return _expression(b"meta", _number(1, 1), _number(2, key)) + _equals(bytes([value]))


def _bytes_are(header: int, offset: int, value: bytes) -> bytes:
    load = _expression(b"payload", _number(1, 1), _number(2, header), _number(3, offset), _number(4, len(value)))
    return load + _equals(value)


def _equals(value: bytes) -> bytes:
    return _expression(b"cmp", _number(1, 1), _number(2, 0), nest(3, attribute(1, value)))


def _verdict(code: int) -> bytes:
    return _expression(b"immediate", _number(1, 0), nest(2, nest(2, _number(1, code))))


def _redirect_to(port: int) -> bytes:
    load = _expression(b"immediate", _number(1, 1), nest(2, attribute(1, port.to_bytes(2))))
    return load + _expression(b"redir", _number(1, 1))


def _expression(name: bytes, *fields: bytes) -> bytes:
    return nest(1, attribute(1, name + b"\0"), nest(2, *fields))


def _number(kind: int, value: int) -> bytes:
    return attribute(kind, struct.pack("!i", value))
