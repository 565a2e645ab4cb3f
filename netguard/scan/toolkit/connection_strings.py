"""Connection strings made of settings, whatever language or program they are given to.

    Server=tcp:db.example.com,1433;Database=app          ADO.NET, ODBC, OLE DB
    host=a.example.com,b.example.com port=5432,5433      libpq
    mysql:host=db.example.com;port=3306                  PDO, DBI
    (DESCRIPTION=(ADDRESS=(HOST=db.example.com)(PORT=1521)))   Oracle

The text is cut into settings first, so `Password='x;Server=y'` names no server and a password never becomes a host.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from netguard.model import Subject
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.values import UNKNOWN, is_open

# Keys are compared without case, spaces and underscores.
_SERVER_KEYS = frozenset(
    """server servername servernode datasource address addr networkaddress host hostname hostaddr failoverpartner
    contactpoints bootstrapservers bootstrap.servers endpoint accountendpoint blobendpoint queueendpoint tableendpoint
    fileendpoint""".split()
)
_LONGEST = 10_000  # the search for a closing brace starts again at each opening one
_PORT_KEYS = ("port", "portnumber")
# Each of these says where to connect in a file that is not read.
_INDIRECT_KEYS = frozenset({"dsn", "filedsn", "service"})

_KEY = r"((?:data|network|failover|contact|port|server|host) (?=\w+\s*=)\w+|[\w.]++)\s*+=\s*+"
_QUOTED = r"""'((?>(?:[^'\\]++|\\.|'')*))'|"((?>(?:[^"]++|"")*))"|\{((?>(?:[^}]++|\}\})*))\}"""
_UP_TO_SEMICOLON = re.compile(rf"(?<![\w.]){_KEY}(?:{_QUOTED}|([^;]*+))", re.I | re.S)
_UP_TO_SPACE = re.compile(rf"(?<![\w.]){_KEY}(?:{_QUOTED}|((?>(?:\S|(?<=,) )*)))", re.I | re.S)
_NEXT_SETTING = re.compile(r";\s*+[\w. ]++=|;\s*$")
_ORACLE_ADDRESS = re.compile(r"\(\s*+ADDRESS\s*+=((?>(?:\s*+\([^()]*+\))+))", re.I)
_ORACLE_SETTING = re.compile(r"\(\s*+(\w++)\s*+=\s*+([^()\s]*+)")
_PROTOCOL = re.compile(r"(?:tcp|np|lpc|admin):(?!//)|\\\\|//", re.I)
_LOCAL_FILE = re.compile(
    r":memory:|file:|[/~|@]|\.[./\\]|[a-z]:[\\/]|.*\.(?:db3?|sqlite3?|duckdb|mdb|accdb|xls[xm]?|csv|mdf|sdf|fdb)$", re.I
)
_THIS_COMPUTER = frozenset({"", ".", "(local)", "(localdb)"})


class Server(NamedTuple):
    host: str  # or a whole URL; it may be partly known
    port: str | None  # None where the driver's usual one applies, and empty where the server picks it


def settings(text: str) -> list[tuple[str, str]]:
    """Each key and value in order. Keys are in lower case, with no spaces or underscores."""
    if len(text) > _LONGEST:
        return [("host", UNKNOWN)]
    unquoted = re.sub(_QUOTED, "", text) if ";" in text else text
    pattern = _UP_TO_SEMICOLON if _NEXT_SETTING.search(unquoted) else _UP_TO_SPACE
    return [(re.sub("[ _]", "", key.lower()), "".join(value).strip()) for key, *value in pattern.findall(text)]


def servers(text: str) -> list[Server]:
    """Every server that the text names. None at all means a local file or socket, or the driver's default."""
    if addresses := _ORACLE_ADDRESS.findall(text):
        return [server for address in addresses for server in _named(_oracle_settings(address))]
    if "=" not in text:
        return list(_places(text, []))
    given = settings(text)
    found = _named(given)
    if found or any(key in _SERVER_KEYS for key, _ in given):
        return found
    may_name_one = is_open(text) or any(key in _INDIRECT_KEYS for key, _ in given)
    return [Server(UNKNOWN, None)] if may_name_one else []


def read(text: str, port: str | int | None = None, scheme: str | None = None) -> Iterator[Subject]:
    """`port` is the driver's usual one."""
    for host, own_port in servers(text):
        if endpoints.has_scheme(host):
            yield from endpoints.read_url(host, None, None, UrlReader.EITHER)
        else:
            yield from endpoints.read_host(host, endpoints.read_port(port if own_port is None else own_port), scheme)


def report(scan: Scan, text: str, port: str | int | None = None, scheme: str | None = None) -> None:
    scan.report(read(text, port, scheme))


def _oracle_settings(address: str) -> list[tuple[str, str]]:
    return [(key.lower(), value) for key, value in _ORACLE_SETTING.findall(address)]


def _named(given: list[tuple[str, str]]) -> list[Server]:
    """Drivers disagree on which of two such keys wins, so each counts."""
    written_port = next((value for key, value in reversed(given) if key in _PORT_KEYS), "")
    ports = [port.strip() for port in written_port.split(",") if port.strip()]
    return [server for key, value in given if key in _SERVER_KEYS for server in _places(value, ports)]


def _places(value: str, ports: list[str]) -> Iterator[Server]:
    """`a,b` lists two hosts, each with the port at its own position, but in `a,1433` the number is a port."""
    if endpoints.has_scheme(value):
        yield Server(value, None)
        return
    parts = [part.strip() for part in value.split(",")]
    if len(parts) == 2 and (parts[1].isdecimal() or (len(parts[1]) == 1 and not parts[1].isascii())):
        parts, ports = parts[:1], parts[1:]
    for position, part in enumerate(parts):
        if protocol := _PROTOCOL.match(part):
            part = part[protocol.end() :].lstrip("\\")
        host, _, instance = part.partition("\\")
        if _LOCAL_FILE.match(part) or host.lower() in _THIS_COMPUTER:
            continue
        if ports:
            yield Server(host.partition("/")[0], ports[min(position, len(ports) - 1)])
        else:
            yield Server(host.partition("/")[0], "" if instance else None)
