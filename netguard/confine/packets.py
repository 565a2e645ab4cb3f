"""The packets that the kernel shows to netguard (linux/netfilter/nfnetlink_queue.h and nfnetlink_log.h).

A held packet waits for an answer. A reported one is only a copy.
"""

import functools
import socket
import struct
from typing import NamedTuple

from netguard.confine import netlink
from netguard.confine.messages import Answer
from netguard.confine.netlink import ACK, attribute, message

Endpoint = tuple[str, int]

_HELD, _VERDICT, _CONFIGURE_QUEUE = 0x300, 0x301, 0x302
_REPORTED, _CONFIGURE_LOG = 0x400, 0x401
_PAYLOAD = {_HELD: 10, _REPORTED: 9}
_HEADERS_ONLY = struct.pack("!IB", 64, 2)
_MOST_HELD = 8192
_SOL_NETLINK, _NO_ENOBUFS = 270, 5
_DROP, _GO_ON = 0, 1


class Packet(NamedTuple):
    protocol: int
    source: Endpoint
    target: Endpoint
    number: bytes | None  # of a held packet, for the answer


def open_channel() -> socket.socket:
    """Call it inside. Raises OSError if the kernel lacks the modules."""
    channel = netlink.open_channel(netlink.NETFILTER)
    try:
        channel.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
        channel.setsockopt(_SOL_NETLINK, _NO_ENOBUFS, 1)  # a SYN that finds no room is sent again
        queue = attribute(1, b"\1\0\0\0") + attribute(2, _HEADERS_ONLY) + attribute(3, _MOST_HELD.to_bytes(4))
        log = attribute(1, b"\1") + attribute(2, _HEADERS_ONLY + b"\0") + attribute(5, (1).to_bytes(4))
        netlink.ask(channel, message(_CONFIGURE_QUEUE, ACK, bytes(4) + queue))
        netlink.ask(channel, message(_CONFIGURE_LOG, ACK, bytes(4) + log))
    except OSError:
        channel.close()
        raise
    return channel


def read(data: bytes) -> list[Packet]:
    """The packets in one datagram from the channel."""
    found = []
    for kind, _, body in netlink.messages(data):
        if kind in _PAYLOAD:
            fields = netlink.attributes(body[4:])
            found.append(_parse(fields[_PAYLOAD[kind]], fields[1][:4] if kind == _HELD else None))
    return found


def verdict(number: bytes, answer: Answer | None) -> bytes:
    """The message that releases a held packet. With no answer it is dropped."""
    return _verdict_before_number(answer) + number


@functools.cache
def _verdict_before_number(answer: Answer | None) -> bytes:
    no_number = bytes(4)
    mark = attribute(3, (answer or 0).to_bytes(4))
    header = attribute(2, (_GO_ON if answer else _DROP).to_bytes(4) + no_number)
    return message(_VERDICT, 0, bytes(4) + mark + header).removesuffix(no_number)


def _parse(data: bytes, number: bytes | None) -> Packet:
    if data[0] >> 4 == 4:
        family, protocol, source, target, at = socket.AF_INET, data[9], data[12:16], data[16:20], (data[0] & 15) * 4
    else:
        family, protocol, source, target, at = socket.AF_INET6, data[6], data[8:24], data[24:40], 40
    return Packet(
        protocol,
        (socket.inet_ntop(family, source), int.from_bytes(data[at : at + 2])),
        (socket.inet_ntop(family, target), int.from_bytes(data[at + 2 : at + 4])),
        number,
    )
