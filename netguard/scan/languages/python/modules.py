"""Standard modules whose results a destination is often built from."""

import base64
import binascii
import codecs
import ipaddress
import os
import re
import shlex
import textwrap
import urllib.parse
import zlib
from collections.abc import Callable
from typing import Any

from netguard import yamlfile
from netguard.scan import formats, regexes
from netguard.scan.abstract import connections, containers, effects, operations
from netguard.scan.abstract.objects import (
    Call,
    Native,
    Seq,
    Table,
    ThisHost,
    Unset,
    Value,
    blur,
    by_name,
    is_hole,
    join,
    lift,
    one_text,
    options,
    text,
    wrap,
)
from netguard.scan.budget import MAX_ALTERNATIVES, MAX_SOURCE
from netguard.scan.languages.python import arguments, formatting
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, is_open

_URL_FIELDS = ("scheme", "netloc", "path", "params", "query", "fragment")
_TEXT_CODECS = re.compile(r"rot.?13|hex|base64|utf.?8|ascii|latin.?1", re.I)


def _real(function: Callable[..., Any]) -> Model:
    return lambda _, call: operations.computed(function, call)


def _on_text(function: Callable[[str], Value]) -> Model:
    """For functions that leave a hole as it is."""
    return lambda _, call: lift(lambda one: one if is_hole(one) else function(one), text(call.get(0, default="")))


def _recode(convert: Callable[..., Any]) -> Model:
    def once(value: str, codec: str = "utf-8") -> Any:
        if not _TEXT_CODECS.fullmatch(codec):
            raise ValueError(codec)
        return convert(value if codec.lower().startswith("rot") else value.encode(), codec)

    return _real(once)


def _inflate(packed: str) -> bytes:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either header
    try:
        unpacked = stream.decompress(operations.encoded(packed), MAX_SOURCE)
    except zlib.error as error:
        raise ValueError from error
    if not stream.eof:
        raise ValueError("too long")
    return unpacked


def _network(_: Definitions, call: Call) -> Table:
    def addresses(written: str, *, hosts_only: bool) -> list[str]:
        block = ipaddress.ip_network(written, strict=False)
        if block.num_addresses > MAX_ALTERNATIVES:
            raise ValueError("too many")
        return list(map(str, block.hosts() if hosts_only else block))

    def listed(*, hosts_only: bool) -> Seq:
        return operations.elements(operations.computed(addresses, Call(call.args[:1], {"hosts_only": hosts_only})))

    network = Table({"hosts": Native(lambda _: listed(hosts_only=True))}, "instance")
    network.items = lambda: listed(hosts_only=False)
    return network


def _split_url(fields: tuple[str, ...]) -> Model:
    def once(url: str) -> Table:
        parts = containers.url_parts(url)
        port = operations.numeric(int, Call([parts["port"]])) if parts["port"] else None
        extra = {"netloc": parts["authority"], "params": "", "hostname": parts["host"].strip("[]"), "port": port}
        return _url_record(fields, {**parts, **extra})

    return lambda _, call: lift(once, text(call.get(0, "url")))


def _url_record(fields: tuple[str, ...], entries: dict[str, Value]) -> Table:
    record = Table(entries, "instance")
    record.items = lambda: Seq([entries[name] for name in fields])
    entries["geturl"] = Native(lambda _: _unsplit(record))
    entries["_replace"] = Native(lambda call: _url_record(fields, entries | call.named))
    return record


def _unsplit(parts: Value) -> Value:
    items = operations.elements(parts)
    if items.firm is not None or len(items.items) < 5:
        return blur(parts)
    scheme, authority, path = map(text, items.items[:3])
    return lift(lambda *one: "{}://{}/{}".format(*one[:2], one[2].lstrip("/")), scheme, authority, path)


def _url_object(machine: Definitions, call: Call) -> Value:
    """Of httpx or yarl."""

    def build(changes: Call, url: str = "") -> Value:
        parts = containers.url_parts(url) | {key: one_text(value) for key, value in changes.named.items()}
        port = f":{parts['port']}" if parts["port"] else ""
        return once(f"{parts['scheme']}://{parts['host']}{port}/{parts['path'].lstrip('/')}")

    def once(url: str) -> Table:
        found = Table(dict(containers.url_parts(url)), "url")
        found.show = lambda: url
        found.entries["copy_with"] = Native(lambda changes: build(changes, url))
        found.entries["join"] = Native(lambda other: lift(once, lift(operations.join_url, url, text(other.get(0)))))
        for name in ("host", "scheme", "port", "path", "query"):
            found.entries[f"with_{name}"] = Native(lambda one, name=name: build(Call((), {name: one.get(0)}), url))  # type: ignore[misc]
        return found

    return lift(once, text(call.get(0))) if call.args else build(call)


def _split_words(line: str) -> Value:
    try:
        return Seq(list(formats.as_words(line)))
    except ValueError:
        return blur(line)


def _regex(name: str) -> Model:
    def model(machine: Definitions, call: Call) -> Value:
        def once(pattern: Value, *rest: Value) -> Value:
            subject = rest[name == "sub"] if len(rest) > (name == "sub") else None
            found = regexes.compiled(machine.scan.budget, pattern, subject) if not call.named else None
            if found is None or len(rest) > 1 + (name == "sub") or not isinstance(rest[0], str) or is_hole(subject):
                return blur(*rest)
            if is_open(str(subject)) and name != "sub":
                return blur(subject)
            try:
                result = getattr(found, name)(*rest)
            except (re.error, IndexError):
                return blur(*rest)
            return _match(result) if isinstance(result, re.Match) else wrap(result)

        if name == "sub" and not isinstance(call.get(1), str):
            machine.call(call.get(1), Call([blur(call.get(2))]))
        return lift(once, *call.args) if call.args else UNKNOWN

    return model


def _match(found: re.Match[str]) -> Table:
    match = Table({**dict(enumerate([found[0], *found.groups()])), **found.groupdict()}, "instance")
    for name in ("group", "groups", "groupdict"):
        match.entries[name] = Native(lambda call, name=name: operations.computed(getattr(found, name), call))  # type: ignore[misc]
    return match


_REGEX = {name: _regex(name) for name in ("sub", "findall", "search", "match", "fullmatch", "split")}


def _compile(machine: Definitions, call: Call) -> Table:
    pattern = call.get(0) if len(call.values()) == 1 else UNKNOWN

    def method(model: Model) -> Native:
        return Native(lambda later: model(machine, later._replace(args=[pattern, *later.args])))

    return Table({name: method(model) for name, model in _REGEX.items()}, "instance")


def _template(machine: Definitions, call: Call) -> Table:
    def substitute(values: Call) -> Value:
        merged = machine.update(machine.update(Table({}), values.get(0)), Table(dict(values.named)))
        return lift(lambda template: formatting.dollars(machine, template, merged), text(call.get(0)))

    return Table(dict.fromkeys(("substitute", "safe_substitute"), Native(substitute)), "instance")


def _settings_parser(machine: Definitions, _: Call) -> Table:
    import configparser

    parser = Table({}, "instance")

    def sections(source: str) -> dict[str, dict[str, str]]:
        reader = configparser.ConfigParser(interpolation=None)
        try:
            reader.read_string(source)
        except configparser.Error as error:
            raise ValueError from error
        return {name: dict(section) for name, section in reader.items()}

    def load(source: Value) -> None:
        if type(found := containers.parse_data(sections, source)) is Table:
            machine.update(parser, found)

    def get(call: Call) -> Value:
        return lift(machine.subscript, lift(machine.subscript, parser, call.get(0)), call.get(1))

    parser.entries = {
        "read": Native(lambda call: load(effects.read(machine, call.get(0)))),
        **dict.fromkeys(("read_string", "read_file"), Native(lambda call: load(call.get(0)))),
        **dict.fromkeys(("get", "getint"), Native(get)),
    }
    return parser


def _configure_logging(machine: Any, call: Call) -> None:
    handlers = lift(machine.subscript, call.get(0), "handlers")
    for settings in [one for table in options(handlers) for one in operations.over(table, lambda _, one: one).items]:
        entries = {str(key): one for key, one in settings.entries.items()} if type(settings) is Table else {}
        module, _, name = one_text(entries.get("class", entries.get("()"))).rpartition(".")
        if module:
            machine.call(machine.imported(module, name), Call((), entries))


def _rows(machine: Definitions, call: Call, *, keyed: bool) -> Seq:
    """Only CSV without quoting is followed."""
    lines = machine.elements(call.get(0))
    if lines.firm is not None or call.named or not all(isinstance(one, str) and '"' not in one for one in lines.items):
        return Seq([blur(lines)], 0)
    rows = [line.split(",") for line in lines.items if line]
    return wrap([dict(zip(rows[0], row, strict=False)) for row in rows[1:]] if keyed else rows)  # type: ignore[no-any-return]


def _run_file(machine: Definitions, call: Call) -> Value:
    def once(path: str) -> Value:
        machine.locate()
        source = machine.scan.read_script(path, machine.invocation._replace(cwd=machine.cwd))
        return (
            UNKNOWN
            if source is None
            else machine.load_module(source, machine.scan.workspace.resolve(path, machine.cwd))
        )

    return UNKNOWN if machine.speculating else lift(once, text(call.args[-1] if call.args else UNKNOWN))


def _unpickle(machine: Definitions, call: Call) -> Value:
    if blur(call.get(0)) == DOWNLOADED:  # a pickle can run any code
        machine.evaluate_text(DOWNLOADED, None)
    return UNKNOWN


def _copy_stream(machine: Definitions, call: Call) -> Value:
    return machine.method(call.get(1), "write", Call([text(call.get(0))]))


def _dump(machine: Definitions, call: Call) -> Value:
    return machine.method(call.get(1, "stream"), "write", Call([blur(call.get(0))])) if len(call.args) > 1 else UNKNOWN


def _temporary_file(machine: Definitions, _: Call) -> Table:
    return effects.open_file(machine, f"/tmp/netguard-temporary-{machine.steps}", "w")


def _setting(machine: Definitions, call: Call) -> Value:
    return containers.look_up(machine, machine.variables, call.get(0, "key"), call.get(1, "default"))


def _expand_variables(machine: Definitions, call: Call) -> Value:
    return lift(lambda template: formatting.dollars(machine, template, machine.variables), text(call.get(0)))


def _resolved(machine: Definitions, call: Call) -> Value:
    return lift(lambda path: machine.scan.workspace.resolve(path, machine.cwd), text(call.get(0)))


def _encoded(_: Definitions, call: Call) -> Value:
    known = operations.computed(urllib.parse.quote, Call(call.args[:1], call.named))
    return join(*[OPAQUE if is_hole(one) or type(one) is Unset else one for one in options(known)])


def _resolve_name(machine: Definitions, call: Call) -> Value:
    """The address stands for the name."""
    connections.dial_host(machine, {}, call.get(0, "host"), None)
    return call.get(0, "host")


def _address_info(machine: Definitions, call: Call) -> Seq:
    return Seq([Seq([OPAQUE, OPAQUE, OPAQUE, "", Seq([_resolve_name(machine, call), call.get(1, "port")])])], 0)


def _standard_input(machine: Definitions) -> Table:
    file = effects.open_file(machine, "/dev/stdin", "r")
    file.entries["buffer"] = file
    return file


VALUES: dict[str, Callable[[Any], Value]] = {
    "os.environ": lambda machine: machine.variables,
    "os.sep": lambda _: "/",
    "os.devnull": lambda _: os.devnull,
    "sys.argv": lambda machine: machine.arguments(),
    "sys.executable": lambda _: "python3",
    "sys.path": lambda machine: machine.search_path(),
    "sys.stdin": _standard_input,
    "subprocess.DEVNULL": lambda _: "",
}

NATIVES: dict[str, Model] = {
    **{f"re.{name}": model for name, model in _REGEX.items()},
    **{
        f"base64.{name}": _real(getattr(base64, name))
        for name in "b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode".split()
    },
    **by_name(
        {
            "re.compile": _compile,
            "logging.config.dictConfig": _configure_logging,
            "textwrap.dedent": _on_text(textwrap.dedent),
            "inspect.cleandoc": _on_text(lambda source: textwrap.dedent(source).lstrip()),
            "json.dumps": lambda _, call: lift(containers.to_json, call.get(0)),
            "zlib.decompress gzip.decompress": _real(_inflate),
            "ipaddress.ip_network ipaddress.IPv4Network": _network,
            "ipaddress.ip_address ipaddress.IPv4Address": _on_text(str),
            "socket.gethostbyname": _resolve_name,
            "socket.getaddrinfo": _address_info,
            "socket.gethostname platform.node": lambda *_: ThisHost(UNKNOWN),
            "base64.decodebytes binascii.a2b_base64": _real(base64.b64decode),
            "binascii.unhexlify binascii.a2b_hex": _real(binascii.unhexlify),
            "codecs.decode": _recode(codecs.decode),
            "codecs.encode": _recode(codecs.encode),
            "os.getenv": _setting,
            "os.putenv": lambda m, call: m.put(m.variables, call.get(0), call.get(1)),
            "os.chdir": effects.change_folder,
            "os.getcwd pathlib.Path.cwd": lambda m, _: m.cwd,
            "pathlib.Path.home": lambda m, _: m.scan.workspace.home,
            "pathlib.Path pathlib.PurePath pathlib.PosixPath pathlib.PurePosixPath os.path.join posixpath.join": (
                lambda _, call: operations.join_paths(*(call.args or ["."]))
            ),
            "os.path.abspath os.path.realpath": _resolved,
            "os.path.expanduser os.path.normpath os.fspath io.StringIO io.BytesIO shutil.which": _on_text(str),
            "os.path.expandvars": _expand_variables,
            "os.path.dirname": _on_text(os.path.dirname),
            "os.path.basename": _real(os.path.basename),
            "tempfile.mkdtemp tempfile.gettempdir tempfile.TemporaryDirectory": lambda *_: "/tmp",
            "tempfile.NamedTemporaryFile": _temporary_file,
            "shlex.split": _on_text(_split_words),
            "shlex.quote": lambda _, call: lift(shlex.quote, text(call.get(0))),
            "shlex.join": lambda m, call: operations.join_text(
                " ", Seq([lift(shlex.quote, text(word)) for word in m.elements(call.get(0)).items])
            ),
            "urllib.parse.urljoin requests.compat.urljoin": lambda _, call: lift(
                operations.join_url, text(call.get(0, "base")), text(call.get(1, "url"))
            ),
            "urllib.parse.urlparse": _split_url(_URL_FIELDS),
            "urllib.parse.urlsplit": _split_url(tuple(name for name in _URL_FIELDS if name != "params")),
            "urllib.parse.urlunparse urllib.parse.urlunsplit": lambda _, call: lift(_unsplit, call.get(0)),
            "urllib.parse.quote urllib.parse.quote_plus requests.utils.quote": _encoded,
            "urllib.parse.unquote urllib.parse.unquote_plus": _on_text(urllib.parse.unquote),
            "httpx.URL yarl.URL yarl.URL.build": _url_object,
            """urllib.parse.urlencode time.time time.monotonic uuid.uuid4 random.randint random.randrange os.getpid
            secrets.token_hex secrets.token_urlsafe getpass.getpass""": lambda *_: OPAQUE,
            "string.Template": _template,
            "json.loads json.load orjson.loads ujson.loads": lambda _, call: containers.parse_json(call.get(0)),
            "yaml.safe_load yaml.load yaml.full_load": lambda _, call: containers.parse_data(
                yamlfile.load, call.get(0)
            ),
            "tomllib.load tomllib.loads tomli.load toml.loads": lambda _, call: containers.parse_data(
                formats.as_toml, call.get(0)
            ),
            "json.dump yaml.dump yaml.safe_dump pickle.dump": _dump,
            "csv.reader": lambda m, call: _rows(m, call, keyed=False),
            "csv.DictReader": lambda m, call: _rows(m, call, keyed=True),
            "configparser.ConfigParser configparser.RawConfigParser": _settings_parser,
            "argparse.ArgumentParser": arguments.parser,
            "dotenv.load_dotenv dotenv.dotenv_values": lambda m, call: effects.load_dotenv(
                m, call.get(0, "dotenv_path")
            ),
            "runpy.run_path": lambda m, call: effects.run(m, ["python3", call.get(0)]),
            "importlib.util.spec_from_file_location": _run_file,
            "runpy.run_module": lambda m, call: effects.run(m, ["python3", "-m", call.get(0)]),
            "pickle.loads pickle.load marshal.loads dill.loads": _unpickle,
            "shutil.copyfileobj": _copy_stream,
            "pip.main pip._internal.main pip._internal.cli.main.main": lambda m, call: effects.run(
                m, ["pip", *m.elements(call.get(0)).items]
            ),
        }
    ),
}
