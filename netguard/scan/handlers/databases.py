"""Database clients whose server can be named in more ways than a table can hold."""

import re
from urllib.parse import parse_qsl

from netguard.model import GapKind
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach
from netguard.scan.values import DOWNLOADED, derived, is_known, is_open

_KEYWORD = re.compile(r"\b(\w{1,40})\s*=\s*(?:'([^']*)'|(\S*))")
_POSTGRES_URL = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?([^/?]*)[^?]*\??(.*)", re.S)
_POSTGRES_VARIABLES = {"host": "PGHOST", "hostaddr": "PGHOSTADDR", "port": "PGPORT", "service": "PGSERVICE"}
_SHELL_ESCAPE = re.compile(r"^[ \t]*(?:\\!|\.shell|\.system)[ \t]+(.+)", re.M)
_REMOTE_TABLE = re.compile(
    r"""(?:\b(?:from|join|attach|to)\s+|\b(?:read_\w+|\w+_scan)\s*\(\s*\[?)['"](\w+://[^'"]+)""", re.I
)
_BROKERS = re.compile(r"^(?:bootstrap\.servers|brokers) ?= ?(\S+)", re.M)
_SQL_SERVER = re.compile(r"(?:tcp:|admin:)?([^\\,]*)(?:\\[^,]*)?(?:,\s*(.*))?", re.I | re.S)
_ORACLE_ADDRESS = re.compile(r"\(\s*HOST\s*=\s*([^)\s]+)\s*\)(?:\s*\(\s*PORT\s*=\s*(\d+))?", re.I)


def postgres(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """As libpq has it: the connection string beats the options, which beat the service file and the variables."""
    given = {"host": arguments.last("-h", "--host"), "port": arguments.last("-p", "--port")}
    settings = {name: value for name, value in given.items() if value}
    takes_operand = not invocation.argv[0].endswith(("pg_restore", "createdb", "dropdb", "createuser", "dropuser"))
    database = arguments.last("-d", "--dbname", "--maintenance-db") or "".join(arguments.operands[:takes_operand])
    inherited = {
        name: value for name, variable in _POSTGRES_VARIABLES.items() if (value := invocation.env.get(variable))
    }
    if database and database == derived(database) and "host" not in settings | inherited:
        scan.gap(GapKind.COMPUTED_DESTINATION)
    settings |= _connection_string(database)
    if service := settings.get("service") or inherited.get("service"):
        path = invocation.env.get("PGSERVICEFILE") or "~/.pg_service.conf"
        inherited |= _section(scan.workspace.read(path, invocation.cwd) or "", {service}) or {"host": derived()}
    settings = inherited | settings
    ports = settings.get("port", "").split(",")
    for at, host in enumerate((settings.get("hostaddr") or settings.get("host") or "").split(",")):
        if host and not host.startswith(("/", "@", "%2F", "%2f")):
            scan.host(host, ports[min(at, len(ports) - 1)] or 5432, scheme="postgresql")
    _run_escapes(scan, invocation, arguments.all("-c", "--command"))
    return derived(invocation.stdin)


def _connection_string(text: str) -> dict[str, str]:
    if found := _POSTGRES_URL.fullmatch(text):
        settings = dict(parse_qsl(found[2]))
        if "port" in settings:
            return {"host": re.sub(r":\d+$", "", found[1])} | settings
        return ({"host": found[1]} if found[1] else {}) | settings
    return {found[1]: found[2] or found[3] or "" for found in _KEYWORD.finditer(text)}


def _section(text: str, names: set[str]) -> dict[str, str]:
    """The settings under these headings of an INI file."""
    settings, is_wanted = {}, False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            is_wanted = line.strip("[]") in names
        elif is_wanted and "=" in line:
            name, _, value = line.partition("=")
            settings[name.strip()] = value.partition(" #")[0].strip(" \t\"'")
    return settings


def _run_escapes(scan: Scan, invocation: Invocation, statements: list[str]) -> None:
    for command in _SHELL_ESCAPE.findall("\n".join([*statements, invocation.stdin])):
        launch.shell(scan, invocation._replace(stdin=""), command)


def mysql(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    settings = {"host": invocation.env.get("MYSQL_HOST") or "", "port": invocation.env.get("MYSQL_TCP_PORT") or ""}
    paths = arguments.all("--defaults-file") or [*arguments.all("--defaults-extra-file"), "~/.my.cnf"]
    for path in () if arguments.has("--no-defaults") else paths:
        groups = {"client", "client-server", "client-mariadb", invocation.argv[0].rpartition("/")[2]}
        settings |= _section(scan.workspace.read(path, invocation.cwd) or "", groups)
    host, port = arguments.last("-h", "--host") or settings["host"], arguments.last("-P", "--port") or settings["port"]
    if url := arguments.last("--uri") or next(filter(endpoints.has_scheme, arguments.operands[:1]), None):
        reach.server(scan, url, port or 3306)
    elif (
        (host or "localhost") != "localhost" or (arguments.last("--protocol") or "").lower() == "tcp" or (host and port)
    ):
        scan.host(host or "localhost", port or 3306, scheme="mysql")  # `localhost` alone means the Unix socket
    _run_escapes(scan, invocation, arguments.all("-e", "--execute"))
    return derived(invocation.stdin)


def redis(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("--cluster"):
        for word in arguments.operands:
            if ":" in word or not is_known(word):
                scan.host(word, 6379)
    elif not arguments.has("-s"):
        server = arguments.last("-h", "-u", "--url") or "127.0.0.1"
        reach.server(scan, server, arguments.last("-p") or 6379, "redis")
    return DOWNLOADED


def mongo(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The shell's operand is a URL, `host/database`, `host:port` or only a database."""
    server = arguments.last("--uri", "--host", "-h")
    first = "".join(arguments.operands[:1])
    is_shell = invocation.argv[0].endswith(("mongo", "mongosh"))
    names_server = is_open(first[:1]) or (re.search(r"[/:.]", first) and not first.endswith(".js"))
    if endpoints.has_scheme(first) or (is_shell and names_server and not server):
        server = first
    elif server and not endpoints.has_scheme(server):
        server = server.rpartition("/")[2]  # `replicaSet/host,host`
    reach.server(scan, server or "127.0.0.1", arguments.last("--port") or (None if "+srv" in (server or "") else 27017))
    return DOWNLOADED


def sql_server(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    server = arguments.last("-S", "--server") or invocation.env.get("SQLCMDSERVER") or "localhost"
    if found := _SQL_SERVER.fullmatch(server):
        host = "localhost" if found[1].lower() in ("", ".", "(local)", "(localdb)") else found[1]
        scan.host(host, found[2] or 1433, scheme="mssql")
    return DOWNLOADED


def oracle(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`user/password@//host:port/service`, or a descriptor. An alias is defined in a file elsewhere."""
    login = "".join(arguments.operands[:1])
    place = login.rpartition("@")[2].strip("'\"") if login.find("@") > 0 or not is_known(login) else ""
    if addresses := _ORACLE_ADDRESS.findall(place):
        for host, port in addresses:
            scan.host(host, port or 1521)
    elif re.search(r"[/:.]", place):
        reach.server(scan, place.removeprefix("//"), 1521)
    elif place:
        scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    return DOWNLOADED


def clickhouse(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    port = arguments.last("--port") or (9440 if arguments.has("-s", "--secure") else 9000)
    servers = [*arguments.all("-h", "--host"), *filter(endpoints.has_scheme, arguments.operands[:1])]
    for server in servers or [invocation.env.get("CLICKHOUSE_HOST") or "localhost"]:
        reach.server(scan, server, port)
    return DOWNLOADED


def mosquitto(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    usual = 8883 if arguments.has("--cafile", "--capath", "--psk", "--tls-use-os-certs") else 1883
    server = arguments.last("-h", "--host", "-L", "--url") or "localhost"
    reach.server(scan, server, arguments.last("-p", "--port") or usual, "mqtt")
    for proxy in arguments.all("--proxy"):
        scan.url(proxy, scheme="socks5h")
    return DOWNLOADED


def kafka(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Brokers are named by an option, a property, or a file of properties."""
    files = [scan.workspace.data(path, invocation.cwd) for name, path in arguments.options if name.endswith("config")]
    servers = arguments.all("--bootstrap-server", "--broker-list", "--bootstrap-controller", "--brokers")
    for text in servers or _BROKERS.findall("\n".join([*invocation.argv, *files])):
        reach.server(scan, text, 9092)
    for text in arguments.all("--zookeeper"):
        reach.server(scan, text, 2181)
    return DOWNLOADED


def embedded(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """SQLite and DuckDB: a URL in a statement is data, unless DuckDB reads a table from it."""
    statements = [*arguments.all("-c", "-s", "-cmd"), *arguments.operands[1:]]
    _run_escapes(scan, invocation, statements)
    if invocation.argv[0].endswith("duckdb"):
        for url in _REMOTE_TABLE.findall("\n".join([*statements, invocation.stdin])):
            reach.written_url(scan, url)
    return derived(invocation.stdin)
