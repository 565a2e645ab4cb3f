"""The grammar of one list entry."""

import ipaddress
import re
from enum import Enum, auto
from typing import NamedTuple

from netguard import hosts
from netguard.model import NAMED_SETS
from netguard.policy.suffixes import is_icann_suffix

MAX_ALTERNATIVES = 1000

_ENTRY = re.compile(r"(\[[^\]]*\]|[^:/]*)(?::([^/]*))?(/.*)?", re.S)
_PLAIN_NAME = re.compile(r"[a-z0-9.-]+")
_PORTS = re.compile(r"([0-9]{1,5})(?:-([0-9]{1,5}))?")
_TYPOGRAPHY = re.compile("[\u2010-\u201f]")  # valid in a name, so a pasted deny entry would load and match nothing
_SET_NAME = re.compile(rf"(?:{'|'.join(NAMED_SETS)})[a-z0-9-]*[a-z][a-z0-9-]*", re.I)  # `registry:5000` is a host
_GLOB_LABEL = re.compile(r"[a-z0-9_*-]+")
# A server may split `..%2f`, `..%5c` or `..;` into segments that climb out of a granted path.
AMBIGUOUS_PATH = re.compile(r"%2f|%5c|%25(?:2f|5c|2e)|/(?:\.|%2e){2};", re.I)


class InvalidPattern(ValueError):
    pass


class Shape(Enum):
    EXACT = auto()  # a name, an address, a registry or a service
    BELOW = auto()  # *.example.com
    TREE = auto()  # **.example.com
    GLOB = auto()  # eu-*.example.com
    BLOCK = auto()  # 10.0.0.0/8
    ANY = auto()  # *


class Pattern(NamedTuple):
    shape: Shape
    host: str  # for a wildcard, the literal labels after it
    ports: range | None = None
    path: str | None = None
    glob: str | None = None  # the labels before `host`, for a GLOB
    block: hosts.Network | None = None

    @property
    def sample(self) -> str:
        """A host that it matches and that nobody would list, so that only a pattern as wide matches it too."""
        if self.shape in (Shape.BELOW, Shape.TREE):
            return f"any-name.any-name.{self.host}"
        return f"{re.sub('[*]+', 'any-name', self.glob)}.{self.host}" if self.glob else self.host


def parse_entry(entry: str, *, grants: bool) -> list[Pattern]:
    """The patterns that an entry stands for. `grants` is False for a deny entry, which may be as wide as it likes."""
    entry = entry.strip()
    if _PLAIN_NAME.fullmatch(entry):  # as nearly all of a long list are
        return [_parse_host(entry, grants)]
    if _SET_NAME.fullmatch(entry):
        return [Pattern(Shape.EXACT, entry.lower())]
    if found := _TYPOGRAPHY.search(entry):
        raise InvalidPattern(f"`{found[0]}` is a typographic quote or dash; write a plain `'` or `-`")
    if "://" in entry:
        raise InvalidPattern(f"a URL is no pattern; write `{without_url_parts(entry)}`")
    if "@" in entry.partition("/")[0]:
        place = re.sub(r"^([\w.-]+):(?=[^\W\d])", r"\1/", entry.rpartition("@")[2])  # git's `git@host:org/repo`
        raise InvalidPattern(f"an entry holds no credentials; write `{place}`")
    return [_parse_alternative(text, grants) for text in _alternatives(entry)]


def parse_block(text: str) -> hosts.Network:
    """An address or CIDR block, in any spelling."""
    spelling, _, length = text.strip().partition("/")
    address = hosts.canonical_address(spelling)
    if address is None or hosts.as_address(address) is None or (length and not length.isdecimal()):
        raise InvalidPattern(f"`{text}` is not an address or a CIDR block such as `10.0.0.0/8`")
    if length and ":" in spelling and ":" not in address:
        length = str(int(length) - 96)  # an IPv4-mapped block
    try:
        block = ipaddress.ip_network(f"{address}/{length}" if length else address, strict=False)
    except ValueError:
        raise InvalidPattern(f"`{text}` has an impossible prefix length") from None
    if block.network_address != hosts.as_address(address):
        raise InvalidPattern(f"`{text}` has bits set past its prefix; write `{block}`, or the address alone")
    return block


def refuse_never_allowed(host: str) -> None:
    if (kind := hosts.classify(host)) in hosts.NEVER_ALLOWED:
        raise InvalidPattern(f"`{host}` is a {kind} address, which no entry can allow; remove it")


def without_url_parts(url: str) -> str:
    authority, slash, path = re.split(r"[?#]", url.partition("://")[2])[0].partition("/")
    return authority.rpartition("@")[2] + f"{slash}{path}".rstrip("/")


def _alternatives(entry: str) -> list[str]:
    if "{" not in entry:
        return [entry]
    import bracex

    try:
        return bracex.expand(entry, limit=MAX_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise InvalidPattern(f"its braces give more than the limit of {MAX_ALTERNATIVES} alternatives") from None


def _parse_alternative(text: str, grants: bool) -> Pattern:
    if text.count(":") > 1 and not text.startswith("["):
        address, slash, length = text.partition("/")
        if hosts.canonical_address(address) and slash:
            text = f"[{address}]/{length}"
        elif hosts.canonical_address(address):
            raise InvalidPattern(f"`{text}` is an IPv6 address without brackets; write `[{text}]`")
    found = _ENTRY.fullmatch(text)
    if not found:
        raise InvalidPattern(f"`{text}` is not a host, with an optional `:port` and `/path`")
    pattern = _parse_host(found[1], grants)
    ports, path = None if found[2] is None else _parse_ports(found[2]), found[3]
    if path and pattern.shape is Shape.EXACT and hosts.as_address(pattern.host) is not None:
        address, _, length = f"{found[1]}{path}".partition("/")
        length, colon, written_ports = length.partition(":")
        if not ports and length.replace(".", "").isdecimal():
            block = parse_block(f"{address}/{length}")
            return Pattern(Shape.BLOCK, text, _parse_ports(written_ports) if colon else None, block=block)
    if path:
        path = _parse_path(text, path, pattern)
    return pattern._replace(ports=ports, path=path) if ports or path else pattern


def _parse_ports(text: str) -> range:
    found = _PORTS.fullmatch(text)
    if not found or not 0 < int(found[1]) <= int(found[2] or found[1]) <= 65535:
        raise InvalidPattern(f"`{text}` is not a port or range of ports from 1 to 65535, such as `443` or `8000-8999`")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _parse_path(text: str, path: str, pattern: Pattern) -> str | None:
    host = text.removesuffix(path)
    if not (path := path.rstrip("/")):
        return None
    if pattern.shape is Shape.ANY:
        raise InvalidPattern("`*` takes no path; name the host")
    segments = set(path.split("/")[1:])
    url = hosts.parse_url(f"https://example.com{path}")
    if not url or re.search(r"[*?#\\]", path) or AMBIGUOUS_PATH.search(path) or segments & {"", ".", ".."}:
        raise InvalidPattern(
            f"the path of an entry for `{host}` covers all below it and takes no wildcard, query or dot segment; "
            f"write it like `{host}/org/repo`"
        )
    return url.path.removesuffix(".git")


def _parse_host(text: str, grants: bool) -> Pattern:
    if text == "*":
        return Pattern(Shape.ANY, "*")
    if "*" not in text:
        host = _name(text, text)
        if grants:
            refuse_never_allowed(host)
        return Pattern(Shape.EXACT, host)
    return _parse_wildcard(text, grants)


def _parse_wildcard(text: str, grants: bool) -> Pattern:
    """`eu-*.example.com` has the wild labels `eu-*` and the suffix `example.com`."""
    before, _, after = text.rpartition("*")
    label_end, _, literal = after.partition(".")
    wild = f"{before}*{label_end}".lower()
    suffix = _name(literal, text) if literal else ""
    if suffix and hosts.as_address(suffix) is not None:
        raise InvalidPattern(f"`{text}` puts a wildcard in an address; write a block such as `10.0.0.0/8`")
    if wild in ("*", "**") and suffix:
        if grants and is_icann_suffix(suffix):
            raise InvalidPattern(f"anyone can register a name under `{suffix}`; write `{wild}.NAME.{suffix}`")
        return Pattern(Shape.BELOW if wild == "*" else Shape.TREE, suffix)
    if "**" in wild.removeprefix("**."):
        raise InvalidPattern(f"`{text}` is no pattern: `**` stands only as the first label, as in `**.example.com`")
    if not all(map(_GLOB_LABEL.fullmatch, wild.split("."))):
        raise InvalidPattern(f"`{text}` is no pattern: up to its last `*` it takes ASCII letters, digits, `-` and `_`")
    if re.fullmatch(r"[0-9.*]+", text):
        raise InvalidPattern(f"`{text}` puts a wildcard in an address; write a block such as `10.0.0.0/8`")
    if grants and (not suffix or is_icann_suffix(suffix) or is_icann_suffix(f"any-name.{suffix}")):
        raise InvalidPattern(f"anyone can register a name that matches `{text}`; list the names, as in `{{a,b}}`")
    return Pattern(Shape.GLOB, suffix, glob=wild)


def _name(spelling: str, text: str) -> str:
    if (host := hosts.canonical_host(spelling)) is not None:
        return host
    if text.startswith(".") and hosts.canonical_host(text[1:]):
        raise InvalidPattern(f"`{text}` starts with a dot; write `**{text}` for that domain and all below it")
    raise InvalidPattern(f"`{text}` is not a host name or address")
