"""Standard modules whose results a destination is often built from."""

import base64
import binascii
import codecs
import functools
import ipaddress
import os
import re
import shlex
import textwrap
import urllib.parse
import zlib
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.abstract import containers, dialling, files, operations, processes
from netguard.scan.abstract.conversions import one_text, text
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Call, Native, Seq, Table, ThisHost, Value, by_name
from netguard.scan.alternatives import is_hole, options
from netguard.scan.budget import MAX_ALTERNATIVES, MAX_SOURCE
from netguard.scan.languages.python import command_line, documents, formatting, patterns, setup_commands, urls
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, is_known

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


def _split_words(line: str) -> Value:
    try:
        return Seq(list(formats.as_words(line)))
    except ValueError:
        return derived(line)


def _template(machine: Definitions, call: Call) -> Table:
    def substitute(values: Call) -> Value:
        merged = machine.update(machine.update(Table({}), values.get(0)), Table(dict(values.named)))
        return lift(lambda template: formatting.dollars(machine, template, merged), text(call.get(0)))

    return Table(dict.fromkeys(("substitute", "safe_substitute"), Native(substitute)), "instance")


def _configure_logging(machine: Any, call: Call) -> None:
    handlers = lift(machine.subscript, call.get(0), "handlers")
    for settings in [one for table in options(handlers) for one in operations.over(table, lambda _, one: one).items]:
        entries = {str(key): one for key, one in settings.entries.items()} if type(settings) is Table else {}
        module, _, name = one_text(entries.get("class", entries.get("()"))).rpartition(".")
        if module:
            machine.call(machine.imported(module, name), Call((), entries))


def _run_file(machine: Definitions, call: Call) -> Value:
    def once(path: str) -> Value:
        machine.locate()
        resolved = machine.scan.workspace.resolve(path, machine.cwd)
        if (module := machine.load_file(resolved)) is not None:
            return module
        # This reports a gap if the file may be there by then.
        machine.scan.read_script(path, replace(machine.invocation, cwd=machine.cwd))
        return UNKNOWN

    return UNKNOWN if machine.speculating else lift(once, text(call.args[-1] if call.args else UNKNOWN))


def _unpickle(machine: Definitions, call: Call) -> Value:
    if derived(call.get(0)) == DOWNLOADED:  # a pickle can run any code
        machine.evaluate_text(DOWNLOADED, None)
    return UNKNOWN


def _archive(machine: Definitions, call: Call) -> Value:
    """One on disk, whose names can be listed."""
    path = call.get(0, "name", call.named.get("file"))
    if not isinstance(path, str) or not is_known(path) or machine.scan.workspace.is_downloaded(path, machine.cwd):
        return derived(*call.values())
    unpacking = {name: Native(functools.partial(machine.method, path, name)) for name in ("extract", "extractall")}
    return Table(unpacking, "instance")


def _copy_stream(machine: Definitions, call: Call) -> Value:
    return machine.method(call.get(1), "write", Call([text(call.get(0))]))


def _temporary_file(machine: Definitions, _: Call) -> Table:
    return files.open_file(machine, f"/tmp/netguard-temporary-{machine.steps}", "w")


def _setting(machine: Definitions, call: Call) -> Value:
    return containers.look_up(machine, machine.variables, call.get(0, "key"), call.get(1, "default"))


def _expand_variables(machine: Definitions, call: Call) -> Value:
    return lift(lambda template: formatting.dollars(machine, template, machine.variables), text(call.get(0)))


def _resolved(machine: Definitions, call: Call) -> Value:
    return lift(lambda path: machine.scan.workspace.resolve(path, machine.cwd), text(call.get(0)))


def _resolve_name(machine: Definitions, call: Call) -> Value:
    """The address stands for the name."""
    dialling.dial_host(machine, {}, call.get(0, "host"), None)
    return call.get(0, "host")


def _address_info(machine: Definitions, call: Call) -> Seq:
    return Seq([Seq([OPAQUE, OPAQUE, OPAQUE, "", Seq([_resolve_name(machine, call), call.get(1, "port")])])], 0)


def _standard_input(machine: Definitions) -> Table:
    file = files.open_file(machine, "/dev/stdin", "r")
    file.entries["buffer"] = file
    return file


VALUES: dict[str, Callable[[Any], Value]] = {
    "os.environ": lambda machine: machine.variables,
    "typing.TYPE_CHECKING": lambda _: False,
    **dict.fromkeys(("os.sep", "os.path.sep"), lambda _: "/"),
    **dict.fromkeys(("os.curdir", "os.path.curdir"), lambda _: "."),
    **dict.fromkeys(("os.pardir", "os.path.pardir"), lambda _: ".."),
    "os.sys": lambda machine: machine.import_module("sys"),
    "os.devnull": lambda _: os.devnull,
    "sys.argv": lambda machine: machine.arguments(),
    "sys.executable": lambda _: "python3",
    "sys.path": lambda machine: machine.search_path(),
    "sys.stdin": _standard_input,
    "subprocess.DEVNULL": lambda _: "",
}

NATIVES: dict[str, Model] = {
    **patterns.NATIVES,
    **urls.NATIVES,
    **documents.NATIVES,
    **setup_commands.NATIVES,
    **{
        f"base64.{name}": _real(getattr(base64, name))
        for name in "b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode".split()
    },
    **by_name(
        {
            "logging.config.dictConfig": _configure_logging,
            "textwrap.dedent": _on_text(textwrap.dedent),
            "inspect.cleandoc": _on_text(lambda source: textwrap.dedent(source).lstrip()),
            "json.dumps": containers.to_json,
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
            "os.chdir": files.change_folder,
            "os.getcwd pathlib.Path.cwd": lambda m, _: m.cwd,
            "pathlib.Path.home": lambda m, _: m.scan.workspace.home,
            "pathlib.Path pathlib.PurePath pathlib.PosixPath pathlib.PurePosixPath os.path.join posixpath.join": (
                lambda _, call: operations.join_paths(*(call.args or ["."]))
            ),
            "os.path.abspath os.path.realpath": _resolved,
            "os.path.expanduser os.path.normpath os.fspath io.StringIO io.BytesIO shutil.which": _on_text(str),
            "os.path.expandvars": _expand_variables,
            "os.path.dirname": _on_text(os.path.dirname),
            "os.path.split": _on_text(lambda path: Seq(list(os.path.split(path))) if is_known(path) else derived(path)),
            "os.path.basename": _real(os.path.basename),
            "tempfile.gettempdir": lambda *_: "/tmp",
            "tempfile.mkdtemp tempfile.TemporaryDirectory": files.temporary_folder,
            "sys.exit builtins.exit builtins.quit os._exit": lambda m, call: m.exit(call),
            "tempfile.NamedTemporaryFile": _temporary_file,
            "shlex.split": _on_text(_split_words),
            "shlex.quote": lambda _, call: lift(shlex.quote, text(call.get(0))),
            "shlex.join": lambda m, call: operations.join_text(
                " ", Seq([lift(shlex.quote, text(word)) for word in m.elements(call.get(0)).items])
            ),
            "urllib.parse.unquote urllib.parse.unquote_plus": _on_text(urllib.parse.unquote),
            """urllib.parse.urlencode time.time time.monotonic uuid.uuid4 random.randint random.randrange os.getpid
            secrets.token_hex secrets.token_urlsafe getpass.getpass""": lambda *_: OPAQUE,
            "string.Template": _template,
            "argparse.ArgumentParser": command_line.parser,
            "dotenv.load_dotenv dotenv.dotenv_values": lambda m, call: files.load_dotenv(m, call.get(0, "dotenv_path")),
            "runpy.run_path": lambda m, call: processes.run(m, ["python3", call.get(0)]),
            "importlib.util.spec_from_file_location importlib.machinery.SourceFileLoader": _run_file,
            "site.addsitedir": lambda m, call: containers.append(m, m.search_path(), Call(call.args[:1])),
            "runpy.run_module": lambda m, call: processes.run(m, ["python3", "-m", call.get(0)]),
            "pickle.loads pickle.load marshal.loads dill.loads": _unpickle,
            "shutil.unpack_archive": lambda m, call: files.unpack(
                m, call.get(0, "filename"), call.get(1, "extract_dir")
            ),
            "tarfile.open tarfile.TarFile zipfile.ZipFile": _archive,
            "shutil.copyfileobj": _copy_stream,
            "pip.main pip._internal.main pip._internal.cli.main.main": lambda m, call: processes.run(
                m, ["pip", *m.elements(call.get(0)).items]
            ),
        }
    ),
}
