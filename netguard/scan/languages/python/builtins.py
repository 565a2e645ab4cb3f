"""Python's built-in functions."""

import builtins
from collections.abc import Callable
from typing import Any

from netguard.scan.abstract import containers, files, operations
from netguard.scan.abstract.conversions import one_text, plain, text
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Call, Class, Ref, Scope, Seq, Table, Value, by_name, is_number
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.python import formatting, printed
from netguard.scan.languages.python.definitions import Definitions, with_kind
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

Model = Callable[[Any, Call], Value]

NAMES = frozenset(dir(builtins))


def _range(_: Definitions, call: Call) -> Seq:
    try:
        numbers = range(*map(plain, call.args))
        if len(numbers) <= MAX_ALTERNATIVES:
            return Seq(list(numbers))
    except operations.FAILURES:
        pass
    return Seq([OPAQUE], 0)


def listed(machine: Definitions, call: Call) -> Value:
    return lift(lambda value: operations.chain(machine.elements(value)), call.get(0, default=Seq([])))


def _sorted(machine: Definitions, call: Call) -> Value:
    items = machine.elements(call.get(0))
    if (key := call.named.get("key")) is not None:
        machine.each(items, lambda value, _: machine.call(key, Call([value])))
    elif type(found := operations.computed(sorted, call.with_args([items]))) is Seq:
        return found
    return containers.shuffled(items)


def _chosen(machine: Definitions, call: Call) -> Value:
    found = operations.element(_sorted(machine, call if len(call.args) == 1 else call.with_args([Seq([*call.args])])))
    return OPAQUE if any(map(is_number, options(found))) else found


def _zip(machine: Definitions, call: Call) -> Seq:
    columns = [machine.elements(value) for value in call.args]
    if all(column.firm is None for column in columns):
        return Seq([Seq(list(row)) for row in zip(*[column.items for column in columns], strict=False)])
    exact = min((len(column.items) for column in columns if column.firm is None), default=1)
    rows = range(exact) if exact > 1 else [OPAQUE]
    picked = [[operations.item(column, row) for column in columns] for row in rows]
    return Seq([Seq([UNKNOWN if one is ABSENT else one for one in row]) for row in picked], 0)


def _enumerate(machine: Definitions, call: Call) -> Seq:
    items, start = machine.elements(call.get(0, "iterable")), call.get(1, "start", 0)
    exact = items.firm is None and type(start) is int
    return Seq([Seq([start + at if exact else OPAQUE, one]) for at, one in enumerate(items.items)], items.firm)


def _map(machine: Definitions, call: Call) -> Seq:
    rows = _zip(machine, Call(call.args[1:]))
    return machine.each(rows, lambda row, _: machine.call(call.get(0), Call(machine.elements(row).items)))


def _filter(machine: Definitions, call: Call) -> Seq:
    items = machine.elements(call.get(1))
    if call.get(0) is None:
        return Seq([one for one in items.items if machine.truth(one) is not False], 0)
    machine.each(items, lambda value, _: machine.call(call.get(0), Call([value])))
    return containers.shuffled(items)


def get_attribute(machine: Definitions, call: Call) -> Value:
    def once(holder: Value, name: str) -> Value:
        found = machine.member(holder, name)
        return call.args[2] if len(call.args) > 2 and is_hole(found) and type(holder) is Table else found

    return lift(once, call.get(0), text(call.get(1)))


def _isinstance(_: Definitions, call: Call) -> Value:
    value, kinds = call.get(0), call.get(1)
    names = {one.path if type(one) is Ref else "" for one in (kinds.items if type(kinds) is Seq else [kinds])}
    if is_hole(value) or not names <= {"builtins.str", "builtins.list", "builtins.tuple", "builtins.dict"}:
        return UNKNOWN
    if isinstance(value, str):  # it may be a path or bytes
        return "builtins.str" in names and ("://" in value or UNKNOWN)
    if type(value) is Seq:
        return bool(names & {"builtins.list", "builtins.tuple"}) and UNKNOWN
    return "builtins.dict" in names if type(value) is Table and value.kind == "dict" else UNKNOWN


def _type(_: Definitions, call: Call) -> Value:
    if len(call.args) == 3 and type(bases := call.args[1]) is Seq and type(members := call.args[2]) is Table:
        return Class(dict(members.entries), list(bases.items))
    return lift(lambda value: value.cls if type(value) is Table and value.cls else UNKNOWN, call.get(0))


def _evaluate(machine: Definitions, call: Call) -> Value:
    if printed.is_the_projects(machine, call.get(0, "source")):
        with machine.scan.guessing():
            return machine.evaluate_text(UNKNOWN, None)
    scope = machine.scope
    if len(call.args) > 1 and not isinstance(call.args[1], Scope):
        scope = Scope(None, scope.unit, "module")
        given = call.args[1]
        scope.entries = given.entries if type(given) is Table else {}
        machine.update(scope, call.get(2))
    return lift(lambda source: machine.evaluate_text(source, scope), text(call.get(0, "source")))


def open_file(machine: Definitions, call: Call) -> Table:
    return files.open_file(machine, call.get(0, "file"), one_text(call.get(1, "mode", "r")))


def _print(machine: Definitions, call: Call) -> None:
    line = (
        operations.concatenate([operations.join_text(" ", Seq(list(call.args))), "\n"]) if "file" in call.named else ""
    )
    for file in options(call.named.get("file")):
        if type(file) is Table:
            machine.method(file, "write", Call([line]))


def _bytes(machine: Definitions, call: Call) -> Value:
    return call.get(0) if isinstance(call.get(0), str) else operations.computed(lambda codes: bytes(list(codes)), call)


def mapping(machine: Definitions, call: Call) -> Table:
    table = machine.update(machine.update(Table({}), call.get(0)), Table(dict(call.named)))
    return table if call.rest is ABSENT else machine.update(table, derived(call.rest))


def _standard_input(machine: Definitions, _: Call) -> Value:
    return operations.element(files.lines(machine.invocation.stdin))


def first(_: Definitions, call: Call) -> Value:
    return next(iter(call.values()), UNKNOWN)


_BUILTINS: dict[str, Model] = {
    "range": _range,
    "list tuple set frozenset aiter": listed,
    "iter": lambda m, call: Seq([m.call(call.get(0), Call(()))], 0) if len(call.args) == 2 else listed(m, call),
    "type": _type,
    "sorted": _sorted,
    "min max": _chosen,
    "zip": _zip,
    "enumerate": _enumerate,
    "map": _map,
    "filter": _filter,
    "reversed": lambda m, call: containers.reverse(m.elements(call.get(0))),
    "next anext": lambda m, call: join(operations.element(m.elements(call.get(0))), *call.args[1:]),
    "dict": mapping,
    "dict.fromkeys": lambda m, call: m.update(Table({}), _zip(m, Call([call.get(0), Seq([call.get(1)], 0)]))),
    "len": lambda _, call: lift(operations.size, call.get(0)),
    "str": lambda m, call: printed.as_text(call.get(0), m.to_text(call.get(0, default=""))),
    "repr": lambda m, call: printed.as_representation(m, call.get(0), formatting.field(m, call.get(0), "r", "")),
    "format": lambda m, call: formatting.field(m, call.get(0), None, call.get(1, default="")),
    "int": lambda _, call: operations.numeric(int, call),
    "ord": lambda _, call: operations.numeric(ord, call),
    "float abs round sum hash id divmod pow": lambda *_: OPAQUE,
    "chr": lambda _, call: operations.computed(chr, call),
    "bytes bytearray": _bytes,
    "bytes.fromhex bytearray.fromhex": lambda _, call: operations.computed(bytes.fromhex, call),
    "str.maketrans": lambda _, call: operations.computed(str.maketrans, call),
    "callable hasattr issubclass dir": lambda *_: UNKNOWN,  # a function that these are given is not called
    "getattr": get_attribute,
    "setattr": lambda m, call: m.put(call.get(0), call.get(1), call.get(2)),
    "isinstance": _isinstance,
    "eval exec": _evaluate,
    "compile": first,
    "staticmethod": lambda _, call: lift(with_kind, call.get(0), "static"),
    "classmethod": lambda _, call: lift(with_kind, call.get(0), "class"),
    "open": open_file,
    "print": _print,
    "input": _standard_input,
    "super": lambda m, _: m.parent(),
    "globals": lambda m, _: m.module_scope(),
    "locals": lambda m, _: m.scope,
    "vars": lambda m, call: m.member(call.get(0, default=m.scope), "__dict__"),
    "__import__": lambda m, call: _import(m, call),
}


def _import(machine: Any, call: Call) -> Value:
    def once(name: Value) -> Value:
        module = machine.dynamic_import(name)
        whole = call.get(3, "fromlist") is not None or not isinstance(name, str) or not is_known(name)
        return module if whole else machine.dynamic_import(name.partition(".")[0])

    return lift(once, call.get(0, "name"))


def _unbound(name: str) -> Model:
    return lambda machine, call: machine.method(call.get(0), name, Call(call.args[1:], call.named))


NATIVES: dict[str, Model] = {
    **{f"builtins.{name}": model for name, model in by_name(_BUILTINS).items()},
    **{f"builtins.str.{name}": _unbound(name) for name in "strip lower upper format join split replace".split()},
}
