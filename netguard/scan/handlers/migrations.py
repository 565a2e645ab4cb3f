"""Tools that change a database's schema, and find that database in a variable or in `.env`."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.values import DOWNLOADED, is_open

_USUAL_VARIABLE = "DATABASE_URL"
_ENDINGS = ("ts", "js", "mts", "mjs", "cts", "cjs", "json")
_COMMENT_LINE = re.compile(r"^[ \t]*+(?://|/?\*).*", re.M)
_VARIABLE = re.compile(r"""\benv(?:\.|[(\[]\s*+["'])([A-Z_][A-Z0-9_]*+)""")
_WRITTEN_URL = re.compile(r"""(?:[uU]rl|connectionString)["']?\s*+[:=]\s*+["']([^"'\n]++)""")
_ENV_FILE = re.compile(r"""["']((?:[\w./]{0,200}/)?\.env[\w.]*+)["']""")
_DATASOURCE = re.compile(r"^datasource\s[^}]*+", re.M)


def from_variable(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """dbmate, sqlx and Diesel. The latter two also look for `.env` in the folders above."""
    nearest = settings.nearest(scan, invocation.cwd, ".env") or ".env"
    names = arguments.all("-e", "--env") if invocation.argv[0].endswith("dbmate") else []
    if not _reach_named(scan, arguments):
        _reach_variables(scan, invocation, names or [_USUAL_VARIABLE], arguments.all("--env-file") or [nearest])
    return DOWNLOADED


def prisma(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Up to version 6 the schema names the database, and from 7 on a file of settings does."""
    schema = arguments.last("--schema") or "prisma"
    paths = [schema] if schema.endswith(".prisma") else [f"{schema}/schema.prisma", f"{schema}/schema/schema.prisma"]
    schemas = "\n".join(settings.text(scan, path, invocation.cwd) for path in [*paths, "schema.prisma"])
    source = "\n".join([*_DATASOURCE.findall(schemas), _settings_source(scan, invocation, arguments, "prisma")])
    if not _reach_named(scan, arguments):
        _reach_configured(scan, invocation, source, [".env", os.path.join(os.path.dirname(paths[0]), ".env")])
    return DOWNLOADED


def drizzle(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return DOWNLOADED if _reach_named(scan, arguments) else drizzle_studio(scan, invocation, arguments)


def drizzle_studio(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Its `--host` is where it listens."""
    _reach_configured(scan, invocation, _settings_source(scan, invocation, arguments, "drizzle"), [".env"])
    return DOWNLOADED


def _settings_source(scan: Scan, invocation: Invocation, arguments: Arguments, tool: str) -> str:
    paths = arguments.all("--config") or [f"{tool}.config.{ending}" for ending in _ENDINGS]
    return "\n".join(settings.text(scan, path, invocation.cwd) for path in paths)


def _reach_named(scan: Scan, arguments: Arguments) -> bool:
    """Whether the command itself names the database."""
    if host := arguments.last("--host"):
        reach.server(scan, host, arguments.last("--port"))
    if url := arguments.last("-u", "--url", "-D", "--database-url"):
        _reach_database(scan, url)
    return bool(host or url)


def _reach_configured(scan: Scan, invocation: Invocation, source: str, env_files: list[str]) -> None:
    """The settings are a program, which is only searched. So each variable and each `.env` file in it counts."""
    source = _COMMENT_LINE.sub("", source)
    urls = _WRITTEN_URL.findall(source)
    for url in urls:
        _reach_database(scan, url)
    names = _VARIABLE.findall(source) or ([] if urls else [_USUAL_VARIABLE])
    _reach_variables(scan, invocation, names, [*env_files, *_ENV_FILE.findall(source)])


def _reach_variables(scan: Scan, invocation: Invocation, names: Sequence[str], env_files: Sequence[str]) -> None:
    """A variable that is set beats the files."""
    already_set = {name: invocation.env.get(name) or "" for name in invocation.env.names()}
    for path in dict.fromkeys(env_files):
        saved = formats.as_written_dotenv(settings.with_secrets(scan, path, invocation.cwd))
        variables = dict(already_set)
        loaded = replace(invocation, env=Environment(variables))  # it sees each line as that is added
        for name, value in saved.items():
            if name not in already_set:
                variables[name] = settings.expand(value, loaded)
        for name in dict.fromkeys(names):
            _reach_value(scan, name, loaded.env.get(name) or "")


def _reach_value(scan: Scan, name: str, value: str) -> None:
    if value and name.endswith("HOST"):
        reach.server(scan, value)
    elif re.search("UR[LI]|DSN|CONNECTION", name):
        _reach_database(scan, value)
    else:
        reach.written_url(scan, value)


def _reach_database(scan: Scan, url: str) -> None:
    """Without `://` it is the path of an SQLite file."""
    if is_open(url[:1]):
        scan.url(url)
    else:
        reach.written_url(scan, url.partition(";")[0] if url.startswith("sqlserver:") else url)
