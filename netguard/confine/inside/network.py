"""The network inside: loopback alone, with every other address leading to the supervisor's listeners."""

import contextlib
import socket
import struct
from socket import AF_INET, AF_INET6
from typing import NamedTuple

from netguard.confine import netlink, packets
from netguard.confine.inside import nftables
from netguard.confine.inside.nftables import LOOPBACK, OWN_ADDRESS
from netguard.confine.messages import Reach
from netguard.confine.netlink import ACK, CREATE, attribute, message

USUAL_PORTS = (22, 80, 443)  # caught even where the kernel cannot redirect

_LOOPBACK_INDEX = 1
_TRANSPARENT = {AF_INET: (socket.IPPROTO_IP, 19), AF_INET6: (socket.IPPROTO_IPV6, 75)}


class Network(NamedTuple):
    reach: Reach
    resolver: socket.socket
    resolver_listener: socket.socket  # for answers that are too long for UDP
    packets: socket.socket | None  # only where the reach is HELD
    listeners: list[socket.socket]  # the first is on 127.0.0.1, and also serves as an ordinary proxy


def build() -> Network:
    with open("/proc/sys/net/ipv4/ip_unprivileged_port_start", "w") as setting:
        setting.write("0")  # root has no capability here, and could not otherwise serve on port 80
    with netlink.open_channel(netlink.ROUTE) as routes:
        _raise_loopback(routes)
        listeners = [_listen_transparently(AF_INET)]
        with contextlib.suppress(OSError):  # IPv6 may be off
            listeners.append(_listen_transparently(AF_INET6))
        channel = None
        with contextlib.suppress(OSError):
            channel = packets.open_channel()
        ports = {int(listener.family): listener.getsockname()[1] for listener in listeners}
        reach = nftables.install(ports, can_hold=channel is not None)
        if reach is Reach.USUAL_PORTS:
            _route_everything(routes, AF_INET, is_local=True)
            listeners += [_listen("0.0.0.0", port, AF_INET) for port in USUAL_PORTS]
        else:
            for family in ports:
                _route_everything(routes, family, is_local=False)
    resolver = socket.socket(AF_INET, socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.1", 53))
    held = channel if reach is Reach.HELD else None
    return Network(reach, resolver, _listen("127.0.0.1", 53, AF_INET), held, listeners)


def _listen_transparently(family: socket.AddressFamily) -> socket.socket:
    """Such a listener can be given connections that were meant for another port."""
    listener = _listen(LOOPBACK[family], 0, family)
    listener.setsockopt(*_TRANSPARENT[family], 1)
    return listener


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
