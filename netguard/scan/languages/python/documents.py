"""The readers of JSON, YAML, TOML, CSV and INI, as a destination often comes from such a file."""

from netguard import yamlfile
from netguard.scan import formats
from netguard.scan.abstract import containers, files
from netguard.scan.abstract.conversions import wrap
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Call, Native, Seq, Table, Value, by_name
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import UNKNOWN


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
        "read": Native(lambda call: load(files.read(machine, call.get(0)))),
        **dict.fromkeys(("read_string", "read_file"), Native(lambda call: load(call.get(0)))),
        **dict.fromkeys(("get", "getint"), Native(get)),
    }
    return parser


def _rows(machine: Definitions, call: Call, *, keyed: bool) -> Seq:
    """Only CSV without quoting is followed."""
    lines = machine.elements(call.get(0))
    if lines.firm is not None or call.named or not all(isinstance(one, str) and '"' not in one for one in lines.items):
        return Seq([derived(lines)], 0)
    rows = [line.split(",") for line in lines.items if line]
    return wrap([dict(zip(rows[0], row, strict=False)) for row in rows[1:]] if keyed else rows)  # type: ignore[no-any-return]


def _dump(machine: Definitions, call: Call) -> Value:
    if len(call.args) < 2:
        return UNKNOWN
    return machine.method(call.args[1], "write", Call([derived(call.get(0))]))


def _dump_json(machine: Definitions, call: Call) -> Value:
    return machine.method(call.get(1, "fp"), "write", Call([containers.to_json(machine, Call(call.args[:1]))]))


NATIVES: dict[str, Model] = by_name(
    {
        "json.loads json.load orjson.loads ujson.loads": lambda _, call: containers.parse_json(call.get(0)),
        "yaml.safe_load yaml.load yaml.full_load": lambda _, call: containers.parse_data(yamlfile.load, call.get(0)),
        "tomllib.load tomllib.loads tomli.load toml.loads": lambda _, call: containers.parse_data(
            formats.as_toml, call.get(0)
        ),
        "json.dump": _dump_json,
        "yaml.dump yaml.safe_dump pickle.dump": _dump,
        "csv.reader": lambda m, call: _rows(m, call, keyed=False),
        "csv.DictReader": lambda m, call: _rows(m, call, keyed=True),
        "configparser.ConfigParser configparser.RawConfigParser": _settings_parser,
    }
)
