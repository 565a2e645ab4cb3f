"""Database clients whose server can be named in more ways than a table can hold."""

import re
from urllib.parse import parse_qsl

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan import endpoints, formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import connection_strings, inputs, launch, reach, settings
from netguard.scan.values import DOWNLOADED, derived, is_known, is_open

_POSTGRES_URL = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?([^/?]*)[^?]*\??(.*)", re.S)
_POSTGRES_VARIABLES = {"host": "PGHOST", "hostaddr": "PGHOSTADDR", "port": "PGPORT", "service": "PGSERVICE"}
_TAKE_NO_DATABASE = ("pg_restore", "createdb", "dropdb", "createuser", "dropuser")  # as their operand
_MYSQL_INCLUDE = re.compile(r"!include(dir)?\s+(.+)")
_MYSQL_INCLUDE_DEPTH = 10  # MySQL's own limit
_SHELL_ESCAPE = re.compile(r"^[ \t]*(?:\\!|\.shell|\.system)[ \t]+(.+)", re.M)
_REMOTE_TABLE = re.compile(
    r"""(?:\b(?:from|join|attach|to)\s+|\b(?:read_\w+|\w+_scan)\s*\(\s*\[?)['"](\w+://[^'"]+)""", re.I
)
_CHANGES_ROWS = re.compile(r"\b(?:insert|update|delete|drop|alter|replace)\s", re.I)
_BROKERS = re.compile(r"^(?:bootstrap\.servers|brokers) ?= ?(\S+)", re.M)


def postgres(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    parameters = _postgres_parameters(scan, invocation, arguments)
    ports = parameters.get("port", "").split(",")
    for at, host in enumerate((parameters.get("hostaddr") or parameters.get("host") or "").split(",")):
        if host and not host.startswith(("/", "@", "%2F", "%2f")):  # the folder or name of a Unix socket
            scan.host(host, ports[min(at, len(ports) - 1)] or 5432, scheme="postgresql")
    _run_escapes(scan, invocation, arguments.all("-c", "--command"))
    return derived(invocation.stdin)


def _postgres_parameters(scan: Scan, invocation: Invocation, arguments: Arguments) -> dict[str, str]:
    """As libpq has it: the connection string beats the options, which beat the service file and the variables."""
    env = invocation.env
    inherited = {name: value for name, variable in _POSTGRES_VARIABLES.items() if (value := env.get(variable))}
    options = {"host": arguments.last("-h", "--host"), "port": arguments.last("-p", "--port")}
    given = {name: value for name, value in options.items() if value}
    database = arguments.last("-d", "--dbname", "--maintenance-db") or ""
    if not database and arguments.operands and not invocation.argv[0].endswith(_TAKE_NO_DATABASE):
        database = arguments.operands[0]
    if database and database == derived(database) and "host" not in given | inherited:
        scan.gap(GapKind.COMPUTED_DESTINATION)
    given |= _connection_string(database)
    if service := given.get("service") or inherited.get("service"):
        services = settings.load(scan, env.get("PGSERVICEFILE") or "~/.pg_service.conf", invocation.cwd, formats.as_ini)
        inherited |= services.get(service) or {"host": derived()}
    return inherited | given


def _connection_string(text: str) -> dict[str, str]:
    found = _POSTGRES_URL.fullmatch(text)
    if not found:
        return dict(connection_strings.settings(text))
    query = dict(parse_qsl(found[2]))
    host = re.sub(r":\d+$", "", found[1]) if "port" in query else found[1]
    return {"host": host, **query} if host else query


def _run_escapes(scan: Scan, invocation: Invocation, statements: list[str]) -> None:
    for command in _SHELL_ESCAPE.findall("\n".join([*statements, invocation.stdin])):
        launch.shell(scan, replace(invocation, stdin=""), command)


def mysql(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    saved = _mysql_settings(scan, invocation, arguments)
    host, port = arguments.last("-h", "--host") or saved["host"], arguments.last("-P", "--port") or saved["port"]
    is_tcp = (arguments.last("--protocol") or saved.get("protocol", "")).lower() == "tcp" or (host and port)
    if url := arguments.last("--uri") or next(filter(endpoints.has_scheme, arguments.operands[:1]), None):
        reach.server(scan, url, port or 3306)
    elif host not in ("", "localhost") or is_tcp:  # `localhost` alone means the Unix socket
        scan.host(host or "localhost", port or 3306, scheme="mysql")
    _run_escapes(scan, invocation, arguments.all("-e", "--execute"))
    return derived(invocation.stdin)


def _mysql_settings(scan: Scan, invocation: Invocation, arguments: Arguments) -> dict[str, str]:
    env = invocation.env
    saved = {"host": env.get("MYSQL_HOST") or "", "port": env.get("MYSQL_TCP_PORT") or ""}
    if arguments.has("--no-defaults"):
        return saved
    groups = {"client", "client-server", "client-mariadb", "mariadb-client", invocation.argv[0].rpartition("/")[2]}
    suffix = arguments.last("--defaults-group-suffix") or env.get("MYSQL_GROUP_SUFFIX") or ""
    groups |= {group + suffix for group in groups}
    usual = [*arguments.all("--defaults-extra-file"), "~/.my.cnf"]
    for path in arguments.all("--defaults-file") or usual:
        saved |= _mysql_file(scan, path, invocation.cwd, groups)
    return saved


def _mysql_file(scan: Scan, path: str, cwd: str, groups: set[str], depth: int = 0) -> dict[str, str]:
    """Later lines win, those of included files too."""
    saved: dict[str, str] = {}
    is_wanted = False
    for line in inputs.listed(scan, settings.text(scan, path, cwd)):
        name, _, value = line.partition("=")
        if line.startswith("["):
            is_wanted = line[1:].partition("]")[0].strip().lower() in groups
        elif (included := _MYSQL_INCLUDE.fullmatch(line)) and depth < _MYSQL_INCLUDE_DEPTH:
            paths = settings.matching(scan, f"{included[2]}/*.cnf", cwd) if included[1] else [included[2]]
            for inner in paths:
                saved |= _mysql_file(scan, inner, cwd, groups, depth + 1)
        elif is_wanted:
            saved[name.strip().removeprefix("loose-")] = value.partition("#")[0].strip(" \t\"'")
    return saved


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
    place = arguments.last("-S", "--server") or invocation.env.get("SQLCMDSERVER") or "localhost"
    for host, port in connection_strings.servers(place) or [connection_strings.Server("localhost", None)]:
        scan.host(host, port or 1433, scheme="mssql")
    return DOWNLOADED


def oracle(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`user/password@//host:port/service`, or a descriptor. An alias is defined in a file elsewhere."""
    login = "".join(arguments.operands[:1])
    place = login.rpartition("@")[2].strip("'\"") if login.find("@") > 0 or not is_known(login) else ""
    if place.startswith("("):
        connection_strings.report(scan, place, 1521)
    elif re.search(r"[/:.]", place):
        reach.server(scan, place.removeprefix("//"), 1521)
    elif place:
        reach.unknown(scan)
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
    servers = servers or _BROKERS.findall("\n".join([*invocation.argv, *files]))
    for text in servers or [content for content in files if is_open(content)]:
        reach.server(scan, text if servers else derived(text), 9092)
    for text in arguments.all("--zookeeper"):
        reach.server(scan, text, 2181)
    return DOWNLOADED


def embedded(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """SQLite and DuckDB: a URL in a statement is data, unless DuckDB reads a table from it."""
    statements = [*arguments.all("-c", "-s", "-cmd"), *arguments.operands[1:]]
    _run_escapes(scan, invocation, statements)
    if arguments.operands and _CHANGES_ROWS.search("\n".join([*statements, invocation.stdin])):
        scan.workspace.touch(arguments.operands[0], invocation.cwd)
    if invocation.argv[0].endswith("duckdb"):
        for url in _REMOTE_TABLE.findall("\n".join([*statements, invocation.stdin])):
            reach.written_url(scan, url)
    return derived(invocation.stdin)
