"""One spelling of a host, and the class of an address. Nothing here resolves a name."""

import functools
import ipaddress
import re
from enum import StrEnum
from typing import NamedTuple

import ada_url

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class AddressClass(StrEnum):
    PUBLIC = "public"
    LOOPBACK = "loopback"
    PRIVATE = "private"
    LINK_LOCAL = "link-local"
    METADATA = "metadata"
    RESERVED = "reserved"
    MULTICAST = "multicast"


NEVER_ALLOWED = frozenset({AddressClass.LINK_LOCAL, AddressClass.METADATA})

# From the IANA special-purpose registries and the cloud vendors' manuals; the first match wins.
# `ipaddress.is_global` is no substitute: it passes multicast and NAT64, and differs between Python versions.
_BLOCKS = {
    AddressClass.METADATA: """169.254.169.254 169.254.170.2 169.254.170.23 169.254.0.23 169.254.42.42 100.100.100.200
        168.63.129.16 192.0.0.192 fd00:ec2::254 fd00:ec2::23 fd20:ce::254 fd00:c1::a9fe:a9fe fd00:42::42
        fd00:a9fe:a9fe::1 fd00:100::100:200""",
    AddressClass.LINK_LOCAL: "169.254.0.0/16 fe80::/10",
    AddressClass.LOOPBACK: "127.0.0.0/8 ::1",
    AddressClass.PRIVATE: "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fec0::/10",
    AddressClass.MULTICAST: "224.0.0.0/4 ff00::/8",
    AddressClass.RESERVED: """0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 192.88.99.0/24
        198.18.0.0/15 240.0.0.0/4 2001::/23 2001:db8::/32 2002::/16 3ffe::/16 3fff::/20 ::/3 4000::/2 8000::/1""",
}
_NAMES = {
    **dict.fromkeys(("localhost.localdomain", "ip6-localhost", "ip6-loopback", "localhost"), AddressClass.LOOPBACK),
    **dict.fromkeys(
        (
            *("metadata", "metadata.google.internal", "metadata.goog", "metadata.tencentyun.com"),
            *("instance-data", "instance-data.ec2.internal"),
        ),
        AddressClass.METADATA,
    ),
}
_PRIVATE_SUFFIXES = (".local", ".internal", ".home.arpa")
_NAT64 = 0x64FF9B << 64  # the top 96 bits of 64:ff9b::/96

DEFAULT_PORTS = {
    "http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21, "ftps": 990, "sftp": 22, "scp": 22, "ssh": 22,
    "git": 9418, "svn": 3690, "rsync": 873, "telnet": 23, "tftp": 69, "gopher": 70, "gophers": 70, "dict": 2628,
    "smtp": 25, "smtps": 465, "imap": 143, "imaps": 993, "pop3": 110, "pop3s": 995, "nntp": 119, "irc": 6667,
    "ircs": 6697, "ldap": 389, "ldaps": 636, "smb": 445, "smbs": 445, "nfs": 2049, "rtsp": 554, "rtsps": 322,
    "rtmp": 1935, "rtmps": 443, "mqtt": 1883, "mqtts": 8883, "amqp": 5672, "amqps": 5671, "nats": 4222,
    "redis": 6379, "rediss": 6379, "valkey": 6379, "postgres": 5432, "postgresql": 5432, "mysql": 3306,
    "mariadb": 3306, "mssql": 1433, "sqlserver": 1433, "oracle": 1521, "mongodb": 27017, "neo4j": 7687, "bolt": 7687,
    "clickhouse": 9000, "oci": 443, "docker": 443, "socks": 1080, "socks4": 1080, "socks4a": 1080, "socks5": 1080,
    "socks5h": 1080, "vnc": 5900, "rdp": 3389,
}  # fmt: skip

_DNS_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# Already canonical: no punycode, and a last label that cannot be read as a number.
_PLAIN_NAME = re.compile(r"(?=.{,253}$)(?:(?!xn--)[a-z0-9_-]{1,63}+\.)+[a-z]{2,63}")
_NOT_IN_A_HOST = re.compile(r"[\x00-\x20/\\?#@]")
_LONGEST_SPELLING = 2048  # percent-escapes and ignorable characters make a spelling longer than its name


class Url(NamedTuple):
    scheme: str
    host: str  # canonical
    port: int | None  # the scheme's default where none is written
    path: str  # dot segments resolved
    has_credentials: bool


def canonical_host(spelling: str) -> str | None:
    """Lower case, punycode, no brackets or final dot, addresses in standard form. None if it names no host.

    An IPv6 address must be in brackets, as in a URL.
    """
    if _PLAIN_NAME.fullmatch(spelling):
        return spelling
    return _canonical_host(spelling) if len(spelling) <= _LONGEST_SPELLING else None


@functools.lru_cache(4096)
def _canonical_host(spelling: str) -> str | None:
    if _NOT_IN_A_HOST.search(spelling) or (":" in spelling and not spelling.endswith("]")):
        return None
    try:
        host = ada_url.parse_url(f"http://{spelling}/", attributes=("hostname",))["hostname"]
    except ValueError:
        return None
    if host.startswith("["):
        mapped = ipaddress.IPv6Address(host[1:-1]).ipv4_mapped
        return host[1:-1] if mapped is None else str(mapped)
    host = host.removesuffix(".")
    if len(host) > 253 or not _DNS_NAME.fullmatch(host) or ("xn--" in host and not _is_sound_punycode(host)):
        return None
    return host


def _is_sound_punycode(host: str) -> bool:
    """The URL parser leaves ASCII names unchecked, so decode, and see whether the name encodes back."""
    try:
        labels = [
            label[4:].encode().decode("punycode") if label.startswith("xn--") else label for label in host.split(".")
        ]
        return ada_url.parse_url(f"http://{'.'.join(labels)}/", attributes=("hostname",))["hostname"] == host
    except ValueError:
        return False


def canonical_address(answer: str) -> str | None:
    """The same for a host as sockets and programs write it: IPv6 needs no brackets, and a zone is dropped."""
    return canonical_host(f"[{answer.strip('[]').partition('%')[0]}]" if ":" in answer else answer)


def parse_url(text: str) -> Url | None:
    """Read an absolute URL as browsers do (the WHATWG standard). None if it is malformed or has no valid host."""
    try:
        parts = ada_url.parse_url(text, attributes=("protocol", "hostname", "port", "pathname", "username", "password"))
    except ValueError:
        return None
    host = canonical_host(parts["hostname"])
    if host is None:
        return None
    scheme = parts["protocol"][:-1]
    port = int(parts["port"]) if parts["port"] else DEFAULT_PORTS.get(scheme)
    return Url(scheme, host, port, parts["pathname"], bool(parts["username"] or parts["password"]))


def as_address(host: str) -> Address | None:
    """The address that a canonical host spells, or None for a name."""
    return _address(host) if host[-1:].isdigit() or ":" in host else None


@functools.lru_cache(4096)
def _address(host: str) -> Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def embedded_ipv4(address: Address) -> ipaddress.IPv4Address | None:
    """The IPv4 address that a NAT64, 6to4, Teredo or IPv4-compatible address leads to."""
    if isinstance(address, ipaddress.IPv4Address):
        return None
    number = int(address)
    if number > 1 and number >> 32 in (0, 0xFFFF0000, _NAT64):
        return ipaddress.IPv4Address(number & 0xFFFFFFFF)
    return address.teredo[1] if address.teredo else address.sixtofour


@functools.lru_cache(4096)
def classify(host: str) -> AddressClass:
    """The class of a canonical host. A public name's resolved addresses still need checking."""
    if (address := as_address(host)) is not None:
        return _classify_address(address)
    if known := _NAMES.get(host):
        return known
    if host.endswith(".localhost"):
        return AddressClass.LOOPBACK
    return AddressClass.PRIVATE if host.endswith(_PRIVATE_SUFFIXES) else AddressClass.PUBLIC


def is_loopback(host: str) -> bool:
    return classify(host) is AddressClass.LOOPBACK


def _classify_address(address: Address) -> AddressClass:
    if (inner := embedded_ipv4(address)) is not None:
        inner_class = _classify_address(inner)
        # DNS64 networks reach every public IPv4 host through NAT64; the other wrappers are obsolete.
        if inner_class is not AddressClass.PUBLIC or int(address) >> 32 == _NAT64:
            return inner_class
    return next((kind for network, kind in _networks() if address in network), AddressClass.PUBLIC)


@functools.cache
def _networks() -> list[tuple[Network, AddressClass]]:
    return [(ipaddress.ip_network(block), kind) for kind, blocks in _BLOCKS.items() for block in blocks.split()]
