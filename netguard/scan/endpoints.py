"""Partly known text, read as a URL or a host in the way that its client would read it."""

import functools
import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec.structs import replace

from netguard import hosts
from netguard.model import ANY_PORT, Channel, Destination, Fault, Gap, GapKind, Reason, Subject
from netguard.scan.secrets import is_token_like
from netguard.scan.values import HOLES, OPAQUE, UNKNOWN, is_known, is_open, known_prefix


class UrlReader(Enum):
    """Clients disagree on `http://a\\@b`."""

    BROWSER = auto()  # a backslash ends the authority: browsers, Node, urllib3
    RFC = auto()  # it does not: curl, wget, httpx
    EITHER = auto()


COMPUTED = Gap(GapKind.COMPUTED_DESTINATION)
COMPUTED_PORT = Gap(GapKind.COMPUTED_DESTINATION, "what stands for the port could also change the host")
_TOKEN_FOR_HOST = Gap(GapKind.COMPUTED_DESTINATION, "what stands for a host looks like a secret; check the quotes")
_MALFORMED = Fault(Reason.INVALID_URL, "a host name in the call is malformed. Correct it.")

_WEB_SCHEMES = ("http", "https", "ws", "wss", "ftp")
_LOCAL_SCHEMES = frozenset("file data unix npipe fd sqlite duckdb about chrome memory otpauth".split())
_SCHEME = re.compile(r"(?:jdbc:)?(?:(https?|wss?|ftp):(?:[/\\]+|(?![0-9]+(?:/|$)))|([a-z][a-z0-9+.-]*)://)", re.I)
# To curl, `data:x@example.com` is a login and a host, and `data:80` a host and a port.
_LOCAL_WITHOUT_SLASHES = re.compile(r"(?:file|data|about):(?![0-9]++(?:[/?#]|$)|[^/?#@]*+@)", re.I)
_MAY_GAIN_A_SCHEME = re.compile(rf"[a-z0-9+.-]*(?::/?)?[{HOLES}]", re.I)
_COMPUTED_PORT = re.compile(rf"(?:localhost|[\w-]+(?:\.[\w-]+)+):[0-9]*{OPAQUE}[0-9]*(?:[/?#]|$)", re.I)
_ONLY_PORT_IS_UNKNOWN = re.compile(rf"[\w.-]+:[0-9{OPAQUE}{UNKNOWN}]+", re.A)
_BARE_AUTHORITY = re.compile(r"(?:[^/?#@]*@)?(\[[^\]]*\]|[^/?#:]*)")
_AUTHORITY = re.compile(r"[^/?#]*")
_BROWSERS_AUTHORITY = re.compile(r"[^/\\?#]*")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(?::([^:]*))?", re.S)
_ENDS_LIKE_A_NAME = re.compile(r"(?:\.[^\W\d]|\w\.\\)[\w\\-]+\.?$")  # dig reads `\101` as a letter
_CUT_PASSWORD = re.compile(rf"[\w-]+:(?![0-9]*[/?#])[^@/?#{HOLES}]+[/?#][^@]*@")
_PATH = re.compile(r"[^?#]*")
_TIDY_PATH = re.compile(r"(?:/[\w~+@,=:-][\w.~+@,=:-]*)*/?", re.A)
_BROWSERS_IGNORE = dict.fromkeys(map(ord, "\t\r\n"))
_CONTROLS = "".join(map(chr, range(0x21)))

_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|\[[0-9a-f:.]+\]", re.I)
_USUAL_ENDINGS = frozenset(
    "com org net dev app example test invalid localhost local internal intranet lan corp home svc consul".split()
)

_SERVICES = {
    **hosts.DEFAULT_PORTS, "www": 80, "domain": 53, "ntp": 123, "whois": 43, "submission": 587, "daytime": 13,
    "echo": 7, "snmp": 161, "syslog": 514, "finger": 79, "http-alt": 8080, "imap2": 143, "microsoft-ds": 445,
}  # fmt: skip


def has_scheme(text: str) -> bool:
    return bool(_SCHEME.match(text))


def is_surely_a_place(word: str) -> bool:
    """A URL, an address, or a name with an ending that domains have. `Bearer` and `abc.def123` are not."""
    if "://" in word or word.startswith(("file:", "@")):
        return True
    found = _BARE_AUTHORITY.match(word[:2000])
    name = found[1] if found else ""
    return name.lower() == "localhost" or bool(_ADDRESS.fullmatch(name)) or has_known_ending(name)


def has_known_ending(name: str) -> bool:
    """Its last label is a top-level domain, or one that private networks commonly use."""
    _, dot, ending = name.rstrip(".").rpartition(".")
    ending = ending.lower()
    return bool(dot) and (ending in _USUAL_ENDINGS or not ending.isascii() or _is_top_level_domain(ending))


def _is_top_level_domain(label: str) -> bool:
    is_country = len(label) == 2 and label.isalpha()
    return is_country or label.startswith("xn--") or label in _top_level_domains()


@functools.cache
def _top_level_domains() -> frozenset[str]:
    """From the file of the public suffix list, as building its whole tree would take longer than a hook."""
    import publicsuffixlist

    with open(publicsuffixlist.PSLFILE, encoding="utf-8") as file:
        return frozenset(re.findall(r"(?m)^[a-z0-9-]+$", file.read()))


def read_url(
    text: str, scheme: str | None, port: int | None, reader: UrlReader, channel: Channel = Channel.COMMAND
) -> Iterator[Subject]:
    """`scheme` is assumed where none is written; without it such text is a local path. `port` beats the scheme's."""
    url = text.strip(_CONTROLS)
    if reader is not UrlReader.RFC and not url.isprintable():
        url = url.translate(_BROWSERS_IGNORE)
    if found := _SCHEME.match(url):
        scheme, rest = (found[1] or found[2]).lower(), url[found.end() :]
    elif _MAY_GAIN_A_SCHEME.match(url) and (scheme or is_open(url)) and not _COMPUTED_PORT.match(url):
        yield COMPUTED
        return
    elif scheme and not _LOCAL_WITHOUT_SLASHES.match(url):
        rest = url.removeprefix("//")
    else:
        return
    if not _LOCAL_SCHEMES.isdisjoint(scheme.split("+")):
        return
    if "@" in rest and scheme in _WEB_SCHEMES and _CUT_PASSWORD.match(rest):
        # Read by the book, `https://TOKEN:a/b@example.com` would put the token in the log as a host.
        yield Fault(Reason.INVALID_URL, "the password in a URL holds `/`, `?` or `#`. Percent-encode it.")
        return
    for one in _readers(reader, rest):
        authority = _matched(_BROWSERS_AUTHORITY if one is UrlReader.BROWSER else _AUTHORITY, rest)
        template = Destination("", _port(scheme, port), scheme, _path(rest[len(authority) :]), channel, url)
        yield from _read_authority(authority, template)


def _readers(reader: UrlReader, rest: str) -> tuple[UrlReader, ...]:
    if reader is not UrlReader.EITHER:
        return (reader,)
    return (UrlReader.BROWSER, UrlReader.RFC) if "\\" in rest else (UrlReader.RFC,)


def _port(scheme: str, given: int | None) -> int | None:
    """In `git+ssh` the transport sets it, in `postgresql+psycopg2` the first part, and in `mongodb+srv` the DNS."""
    if "+" not in scheme:
        return given or hosts.DEFAULT_PORTS.get(scheme)
    parts = scheme.split("+")
    if "srv" in parts:
        return None
    return given or next(filter(None, map(hosts.DEFAULT_PORTS.get, reversed(parts))), None)


def read_host(text: str, port: int | None, scheme: str | None, path: str | None = None) -> Iterator[Subject]:
    """`host`, `host:port`, `user@host`, `[::1]:80`, `::1`, or several of them with commas."""
    return _read_authority(text.strip(), Destination("", port, scheme, path and _path(path)))


def read_port(text: str | int | None) -> int | None:
    """A number or a service name; ANY_PORT for anything else, such as a range or a computed value."""
    if text is None or text == "":
        return None
    text = str(text).strip()
    if text.isascii() and text.isdigit() and len(text) < 20:
        return int(text) if int(text) < 65536 else ANY_PORT
    return _SERVICES.get(text.lower(), ANY_PORT)


def _read_authority(authority: str, template: Destination) -> Iterator[Subject]:
    # In "https://docs.example.com$X", X may be "@evil.test"; in "https://$X@example.com", "evil.test/" (RFC 3986, 3.2).
    if is_open(authority):
        yield COMPUTED_PORT if _ONLY_PORT_IS_UNKNOWN.fullmatch(authority) else COMPUTED
    after_user = authority.rpartition("@")[2]
    places = [after_user] if template.scheme in _WEB_SCHEMES else after_user.split(",")
    for place in places:
        found = _HOST_AND_PORT.fullmatch(place.partition(";")[0] if template.scheme == "sqlserver" else place)
        spelling, written_port = found.groups() if found else (place, None)
        if not is_known(spelling):
            yield COMPUTED
        elif written_port and not template.url and _ENDS_LIKE_A_NAME.search(written_port[-300:]):
            yield _MALFORMED  # `dig allowed.example:x.evil.test` asks evil.test
        elif spelling.startswith("-") and "." not in spelling:
            continue  # the next option, after `-h $HOST` with an empty value
        elif is_token_like(spelling) and not has_known_ending(spelling):
            yield _TOKEN_FOR_HOST
        elif host := hosts.canonical_address(spelling):
            yield replace(template, host=host, port=read_port(written_port) if written_port else template.port)
        elif _ENDS_LIKE_A_NAME.search(spelling[-300:]):
            # No URL parser takes `a+b.example.com`, but dig and ping send it to that domain's name server.
            yield _MALFORMED


def _path(tail: str) -> str | None:
    path = _matched(_PATH, tail)
    if _TIDY_PATH.fullmatch(path):
        return path or "/"
    if known_prefix(path) != path:  # the rest may be `/../..`
        return None
    url = hosts.parse_url(f"https://example.com/{path.removeprefix('/')}")
    return url.path if url and "\\" not in path else None


def _matched(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""
