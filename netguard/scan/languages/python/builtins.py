"""Python's built-in functions, and the standard library's helpers for sequences and functions."""

import builtins
import itertools
import math
from collections.abc import Callable
from typing import Any

from netguard.scan.abstract import containers, files, foreign, operations
from netguard.scan.abstract.conversions import one_text, plain, text
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Call, Native, Ref, Scope, Seq, Table, Value, by_name, is_number
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.python import formatting
from netguard.scan.languages.python.definitions import Definitions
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


def _listed(machine: Definitions, call: Call) -> Value:
    return lift(lambda value: operations.chain(machine.elements(value)), call.get(0, default=Seq([])))


def _sorted(machine: Definitions, call: Call) -> Value:
    items = machine.elements(call.get(0))
    if (key := call.named.get("key")) is not None:
        machine.each(items, lambda value, _: machine.call(key, Call([value])))
    elif type(found := operations.computed(sorted, call._replace(args=[items]))) is Seq:
        return found
    return containers.shuffled(items)


def _chosen(machine: Definitions, call: Call) -> Value:
    found = operations.element(
        _sorted(machine, call if len(call.args) == 1 else call._replace(args=[Seq([*call.args])]))
    )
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


def _product(machine: Definitions, call: Call) -> Seq:
    columns = [machine.elements(value) for value in call.args]
    if call.named or math.prod(len(column.items) for column in columns) > MAX_ALTERNATIVES:
        return Seq([Seq([operations.element(column) for column in columns], 0 if call.named else None)], 0)
    rows = [Seq(list(row)) for row in itertools.product(*[column.items for column in columns])]
    return Seq(rows, None if all(column.firm is None for column in columns) else 0)


def _reduce(machine: Definitions, call: Call) -> Value:
    items = operations.chain(Seq(list(call.args[2:3])), machine.elements(call.get(1)))
    return containers.fold(machine, call.get(0), items)


def _getattr(machine: Definitions, call: Call) -> Value:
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


def _evaluate(machine: Definitions, call: Call) -> Value:
    scope = machine.scope
    if len(call.args) > 1 and not isinstance(call.args[1], Scope):
        scope = Scope(None, scope.unit, "module")
        given = call.args[1]
        scope.entries = given.entries if type(given) is Table else {}
        machine.update(scope, call.get(2))
    return lift(lambda source: machine.evaluate_text(source, scope), text(call.get(0, "source")))


def _open(machine: Definitions, call: Call) -> Table:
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


def _partial(machine: Definitions, call: Call) -> Native:
    def run(later: Call) -> Value:
        return machine.call(call.get(0), Call([*call.args[1:], *later.args], call.named | later.named, later.rest))

    return Native(run)


def _record_type(machine: Definitions, call: Call) -> Native:
    names = call.get(1)
    fields = names.replace(",", " ").split() if isinstance(names, str) else machine.elements(names).items

    def make(values: Call) -> Table:
        record = Table({**dict(zip(map(one_text, fields), values.args, strict=False)), **values.named}, "instance")
        record.items = lambda: Seq(list(record.entries.values()))
        return record

    return Native(make)


def _field(machine: Definitions, call: Call) -> Value:
    factory = call.named.get("default_factory")
    return machine.call(factory, Call(())) if factory else call.get(0, "default", UNKNOWN)


def _default_mapping(machine: Definitions, call: Call) -> Table:
    return Table({UNKNOWN: machine.call(call.get(0), Call(()))} if call.args else {})


def _mapping(machine: Definitions, call: Call) -> Table:
    table = machine.update(machine.update(Table({}), call.get(0)), Table(dict(call.named)))
    return table if call.rest is ABSENT else machine.update(table, derived(call.rest))


def _standard_input(machine: Definitions, _: Call) -> Value:
    return operations.element(files.lines(machine.invocation.stdin))


def first(_: Definitions, call: Call) -> Value:
    return next(iter(call.values()), UNKNOWN)


_BUILTINS: dict[str, Model] = {
    "range": _range,
    "list tuple set frozenset iter aiter": _listed,
    "sorted": _sorted,
    "min max": _chosen,
    "zip": _zip,
    "enumerate": _enumerate,
    "map": _map,
    "filter": _filter,
    "reversed": lambda m, call: containers.reverse(m.elements(call.get(0))),
    "next anext": lambda m, call: join(operations.element(m.elements(call.get(0))), *call.args[1:]),
    "dict": _mapping,
    "dict.fromkeys": lambda m, call: m.update(Table({}), _zip(m, Call([call.get(0), Seq([call.get(1)], 0)]))),
    "len": lambda _, call: lift(operations.size, call.get(0)),
    "str": lambda m, call: m.to_text(call.get(0, default="")),
    "repr": lambda m, call: formatting.field(m, call.get(0), "r", ""),
    "format": lambda m, call: formatting.field(m, call.get(0), None, call.get(1, default="")),
    "int": lambda _, call: operations.numeric(int, call),
    "ord": lambda _, call: operations.numeric(ord, call),
    "float abs round sum hash id divmod pow": lambda *_: OPAQUE,
    "chr": lambda _, call: operations.computed(chr, call),
    "bytes bytearray": _bytes,
    "bytes.fromhex bytearray.fromhex": lambda _, call: operations.computed(bytes.fromhex, call),
    "str.maketrans": lambda _, call: operations.computed(str.maketrans, call),
    "callable hasattr issubclass dir": lambda *_: UNKNOWN,  # a function that these are given is not called
    "getattr": _getattr,
    "setattr": lambda m, call: m.put(call.get(0), call.get(1), call.get(2)),
    "isinstance": _isinstance,
    "eval exec": _evaluate,
    "compile staticmethod classmethod": first,
    "open": _open,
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
    **by_name(
        {
            """asyncio.run asyncio.create_task asyncio.ensure_future asyncio.wait_for asyncio.shield
            asyncio.as_completed
            concurrent.futures.as_completed contextlib.closing contextlib.aclosing contextlib.nullcontext
            contextlib.contextmanager functools.cache tqdm.tqdm tqdm.auto.tqdm rich.progress.track copy.copy
            types.MappingProxyType io.TextIOWrapper""": first,
            "copy.deepcopy dataclasses.asdict": lambda m, call: m.method(call.get(0), "copy", Call(())),
            "dataclasses.replace": lambda m, call: m.method(call.get(0), "copy", Call((), call.named)),
            "unittest.mock.Mock unittest.mock.MagicMock unittest.mock.AsyncMock": lambda m, _: foreign.reference(
                m, "mock"
            ),
            "operator.methodcaller": lambda m, call: Native(
                lambda on: m.method(on.get(0), one_text(call.get(0)), Call(call.args[1:], call.named))
            ),
            "operator.attrgetter": lambda m, call: Native(lambda on: _getattr(m, Call([on.get(0), call.get(0)]))),
            "operator.itemgetter": lambda m, call: Native(lambda on: lift(m.subscript, on.get(0), call.get(0))),
            "importlib.util.module_from_spec": first,
            """inspect.signature inspect.getfullargspec inspect.getsource inspect.getdoc inspect.isfunction
            inspect.ismethod inspect.isclass inspect.iscoroutinefunction
            asyncio.iscoroutinefunction typing.get_type_hints""": (lambda *_: UNKNOWN),
            "functools.update_wrapper": first,
            "typing.cast": lambda _, call: call.get(1),
            "functools.lru_cache": lambda m, call: Native(lambda inner: inner.get(0)),
            "functools.wraps": lambda m, call: Native(lambda inner: inner.get(0)),
            "functools.partial": _partial,
            "functools.reduce": _reduce,
            "asyncio.gather": lambda _, call: Seq(list(call.args), None if call.rest is ABSENT else 0),
            "collections.deque": _listed,
            "queue.Queue queue.LifoQueue queue.PriorityQueue asyncio.Queue multiprocessing.Queue": lambda *_: Seq(
                [], 0, "queue"
            ),
            "heapq.heappush": lambda m, call: m.method(call.get(0), "append", Call(call.args[1:])),
            "heapq.heappop random.choice secrets.choice": lambda m, call: operations.element(m.elements(call.get(0))),
            "random.shuffle": lambda m, call: m.method(call.get(0), "sort", Call(())),
            "random.sample random.choices itertools.cycle itertools.islice": lambda m, call: containers.shuffled(
                m.elements(call.get(0))
            ),
            "itertools.chain": lambda m, call: operations.chain(*map(m.elements, call.args)),
            "itertools.chain.from_iterable": lambda m, call: operations.chain(
                *map(m.elements, m.elements(call.get(0)).items)
            ),
            "itertools.product": _product,
            "itertools.count": lambda *_: Seq([OPAQUE], 0),
            "itertools.repeat": lambda _, call: Seq([call.get(0)], 0),
            "collections.OrderedDict": _mapping,
            "collections.defaultdict": _default_mapping,
            "collections.namedtuple": _record_type,
            "types.SimpleNamespace argparse.Namespace": lambda _, call: Table(dict(call.named), "instance"),
            "dataclasses.field pydantic.Field attr.ib attrs.field": _field,
            "typer.Option typer.Argument": first,
            "importlib.import_module": lambda m, call: lift(m.dynamic_import, call.get(0, "name")),
            "io.open codecs.open aiofiles.open": _open,
        }
    ),
}
