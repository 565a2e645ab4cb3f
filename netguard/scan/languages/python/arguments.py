"""`argparse`: each option has what the command line gives it, or else its default."""

import itertools

from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.objects import Assumed, Call, Native, Seq, Table, Value, by_name, join, one_text
from netguard.scan.values import UNKNOWN, is_known

_VALUELESS = frozenset({"store_true", "store_false", "store_const", "count", "version", "help"})


def parser(machine: Expressions, _: Call) -> Table:
    declared: list[Call] = []
    defaults: list[Call] = []

    def parse(call: Call) -> Table:
        given, own = call.get(0, "args"), machine.arguments()
        words = machine.elements(given).items if given is not None else own.items[1 : own.firm]
        machine.step(len(declared) * len(words) >> 3)
        found = _parse(declared, list(map(one_text, words)))
        for name, value in [entry for one in defaults for entry in one.named.items()]:
            machine.memory.add(found, name, value)
        return found

    found = Table({}, "parser")
    found.entries = by_name(
        {
            "add_argument": Native(declared.append),
            "set_defaults": Native(defaults.append),
            "parse_args": Native(parse),
            "parse_known_args": Native(lambda call: Seq([parse(call), UNKNOWN])),
            "add_subparsers add_parser add_argument_group add_mutually_exclusive_group": Native(lambda _: found),
        }
    )
    return found


def _parse(declared: list[Call], words: list[str]) -> Table:
    switches = {flag for call in declared if _is_switch(call) for flag in map(one_text, call.args)}
    pairs = list(itertools.pairwise(["", *words]))
    operands = [
        word for before, word in pairs if word[:1] != "-" and (before[:1] != "-" or before in switches or "=" in before)
    ]
    found = Table({}, "instance")
    for call in declared:
        flags = [one_text(flag) for flag in call.args] or [UNKNOWN]
        many = call.named.get("nargs") not in (None, "?")
        if flags[0].startswith("-"):
            given = [word for before, word in pairs if _spells(before, flags)]
            given += [
                word.partition("=")[2] for word in words if "=" in word and _spells(word.partition("=")[0], flags)
            ]
            given += operands if given and many else []
        else:
            given = operands[:] if many else [operands.pop(0)] if operands else []
        if any(not is_known(word[:1]) for word in operands):
            given.append(UNKNOWN)
        name = one_text(call.named.get("dest") or max(flags, key=len).lstrip("-").replace("-", "_"))
        value = _value(call, given, many=many or call.named.get("action") == "append")
        found.entries[name] = join(found.entries[name], value) if name in found.entries else value
    return found


def _is_switch(call: Call) -> bool:
    return one_text(call.named.get("action")) in _VALUELESS


def _spells(word: str, flags: list[str]) -> bool:
    """A long option may be cut short."""
    return word in flags or (len(word) > 2 and word[:2] == "--" and any(flag.startswith(word) for flag in flags))


def _value(call: Call, given: list[str], *, many: bool) -> Value:
    default = call.named.get("default")
    if _is_switch(call) or (not given and default is None):
        return UNKNOWN
    if not given:
        return Assumed(default) if type(default) is str else default
    return Seq(list(given), 0) if many else join(*given)
