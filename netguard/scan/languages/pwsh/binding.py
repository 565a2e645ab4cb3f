"""Binding a command's arguments to its parameters: by name, by a prefix of the name, and by position."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from netguard.scan.alternatives import ABSENT, options
from netguard.scan.languages.pwsh import values
from netguard.scan.languages.pwsh.nodes import Const, Formal, Variable
from netguard.scan.languages.pwsh.values import Flag, Value

_COMMON_SWITCHES = "verbose vb debug db whatif wi confirm cf force passthru asjob recurse wait".split()
_COMMON_VALUES = """erroraction ea errorvariable ev warningaction wa warningvariable wv informationaction infa
    informationvariable iv outvariable ov outbuffer ob pipelinevariable pv progressaction proga credential""".split()


class Signature(NamedTuple):
    """All names are in lower case."""

    names: Mapping[str, str]  # each name and alias, to its parameter; the earlier wins where a prefix fits two
    positional: Sequence[str]
    switches: frozenset[str]
    others: str  # what a parameter that is not listed is: a `switch`, a `value`, or just `text`


class Bound(NamedTuple):
    named: dict[str, Value]
    rest: list[Value]


def signature(positional: str = "", switches: str = "", named: str = "", others: str = "value") -> Signature:
    """Each is a list with spaces, in which `Name|Alias` is one parameter."""
    groups = [[name.split("|") for name in written.lower().split()] for written in (positional, named, switches)]
    names = {alias: spellings[0] for group in groups for spellings in group for alias in spellings}
    common = {name: name for name in _COMMON_SWITCHES + _COMMON_VALUES if name not in names}
    flags = frozenset(spellings[0] for spellings in groups[2]) | common.keys() & _COMMON_SWITCHES
    return Signature(names | common, [spellings[0] for spellings in groups[0]], frozenset(flags), others)


def declared(formals: Sequence[Formal]) -> Signature:
    names = {formal.name: formal.name for formal in formals}
    names |= {str(alias).lower(): formal.name for formal in formals for alias in setting(formal, "alias", "")}
    switches = frozenset(formal.name for formal in formals if formal.type.endswith(("switch", "switchparameter")))
    placed = [(str(at[0]), formal.name) for formal in formals if (at := setting(formal, "parameter", "position"))]
    positional = [name for _, name in sorted(placed)] or [one.name for one in formals if one.name not in switches]
    return Signature(names, positional, switches, "text")


def setting(formal: Formal, attribute: str, key: str) -> list[Value]:
    """The constants that a parameter's attributes give under this key."""
    found = (node for one in formal.attributes if one.name == attribute for name, node in one.arguments if name == key)
    return [node.value if isinstance(node, Const) else True for node in found if node != Variable("", "false")]


def bind(known: Signature, arguments: Sequence[Value]) -> Bound:
    named: dict[str, Value] = {}
    loose: list[Value] = []
    position = 0
    while position < len(arguments):
        argument = arguments[position]
        position += 1
        if type(argument) is not Flag:
            loose += [] if argument == "--" else [argument]
            continue
        name = _resolve(known, argument.name.lower())
        if name is None and known.others == "text" and argument.name.lower() not in _COMMON_VALUES:
            loose.append(argument)
            continue
        is_switch = name in known.switches if name else known.others == "switch"
        value = argument.value
        if value is ABSENT and not is_switch and position < len(arguments) and type(arguments[position]) is not Flag:
            value = arguments[position]
            position += 1
        named[name or argument.name.lower()] = True if value is ABSENT else value
    free = [name for name in known.positional if name not in named]
    while free and loose and type(loose[0]) is not Flag:
        named[free.pop(0)] = loose.pop(0)
    return Bound(named, loose)


def _resolve(known: Signature, written: str) -> str | None:
    if written in known.names:
        return known.names[written]
    return next((name for spelling, name in known.names.items() if spelling.startswith(written)), None)


def splatted(value: Value) -> list[Value]:
    tables = [option for option in options(value) if type(option) is values.Table]
    if not tables:
        return values.items(value)
    merged: dict[str, list[Value]] = {}
    for name, entry in (pair for table in tables for pair in table.pairs()):
        merged.setdefault(name, []).append(entry)
    return [Flag(name, values.join(found)) if values.is_certain(name) else name for name, found in merged.items()]
