"""The standard library's helpers for sequences, mappings and functions."""

import functools
import itertools
import math
from typing import Any

from netguard.scan.abstract import callbacks, containers, foreign, operations
from netguard.scan.abstract.conversions import one_text
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Call, Native, Seq, Table, Value, by_name
from netguard.scan.alternatives import ABSENT
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.python import builtins, mocks
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import OPAQUE, UNKNOWN, is_known


def _product(machine: Definitions, call: Call) -> Seq:
    columns = [machine.elements(value) for value in call.args]
    if call.named or math.prod(len(column.items) for column in columns) > MAX_ALTERNATIVES:
        return Seq([Seq([operations.element(column) for column in columns], 0 if call.named else None)], 0)
    rows = [Seq(list(row)) for row in itertools.product(*[column.items for column in columns])]
    return Seq(rows, None if all(column.firm is None for column in columns) else 0)


def _reduce(machine: Definitions, call: Call) -> Value:
    items = operations.chain(Seq(list(call.args[2:3])), machine.elements(call.get(1)))
    return containers.fold(machine, call.get(0), items)


def _partial(machine: Definitions, call: Call) -> Native:
    def run(later: Call) -> Value:
        return machine.call(call.get(0), Call([*call.args[1:], *later.args], call.named | later.named, later.rest))

    return Native(run)


def _cached(machine: Definitions, call: Call) -> Value:
    is_given_the_function = callbacks.is_callable(machine, call.get(0))
    return call.get(0) if is_given_the_function else Native(lambda inner: inner.get(0))


def _import_module(machine: Any, call: Call) -> Value:
    def once(name: Value, package: Value) -> Value:
        is_below = isinstance(name, str) and isinstance(package, str) and name[:1] == "." and name[:2] != ".."
        return machine.dynamic_import(package + name if is_below and is_known(package) else name)

    return lift(once, call.get(0, "name"), call.get(1, "package"))


def _members(machine: Definitions, call: Call) -> Value:
    if not isinstance(holder := call.get(0), Table):
        return derived(holder)
    return Seq([Seq([UNKNOWN, machine.member(holder, UNKNOWN)])], 0)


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


def _chained(machine: Definitions, call: Call) -> Table:
    """A ChainMap, as it is now."""
    return functools.reduce(machine.update, reversed(call.args), Table({}))


def _context_variable(machine: Definitions, call: Call) -> Table:
    """A value that was set may have been reset since."""
    held = Table({"value": call.named.get("default", ABSENT)})

    def get(later: Call) -> Value:
        found = join(held.entries["value"], *later.args)
        return UNKNOWN if found is ABSENT else found

    return Table({"get": Native(get), "set": Native(lambda later: machine.memory.add(held, "value", later.get(0)))})


NATIVES: dict[str, Model] = by_name(
    {
        """asyncio.run asyncio.create_task asyncio.ensure_future asyncio.wait_for asyncio.shield
            asyncio.as_completed
            concurrent.futures.as_completed contextlib.closing contextlib.aclosing contextlib.nullcontext
            contextlib.contextmanager functools.cache tqdm.tqdm tqdm.auto.tqdm rich.progress.track copy.copy
            types.MappingProxyType io.TextIOWrapper""": builtins.first,
        "copy.deepcopy dataclasses.asdict": lambda m, call: m.method(call.get(0), "copy", Call(())),
        "dataclasses.replace": lambda m, call: m.method(call.get(0), "copy", Call((), call.named)),
        "unittest.mock.Mock unittest.mock.MagicMock unittest.mock.AsyncMock": lambda m, _: foreign.reference(m, "mock"),
        "operator.methodcaller": lambda m, call: Native(
            lambda on: m.method(on.get(0), one_text(call.get(0)), Call(call.args[1:], call.named))
        ),
        "operator.attrgetter": lambda m, call: Native(
            lambda on: builtins.get_attribute(m, Call([on.get(0), call.get(0)]))
        ),
        "operator.itemgetter": lambda m, call: Native(lambda on: lift(m.subscript, on.get(0), call.get(0))),
        "importlib.util.module_from_spec importlib.reload": builtins.first,
        """inspect.signature inspect.getfullargspec inspect.getsource inspect.getdoc inspect.isfunction
            inspect.ismethod inspect.isclass inspect.iscoroutinefunction
            asyncio.iscoroutinefunction typing.get_type_hints""": (lambda *_: UNKNOWN),
        "inspect.getmembers": _members,
        "functools.update_wrapper": builtins.first,
        "unittest.mock.patch mock.patch": mocks.patch,
        "unittest.mock.patch.object mock.patch.object": mocks.patch_object,
        "typing.cast": lambda _, call: call.get(1),
        "functools.lru_cache": _cached,
        "functools.wraps": lambda m, call: Native(lambda inner: inner.get(0)),
        "functools.partial": _partial,
        "functools.reduce": _reduce,
        "asyncio.gather": lambda _, call: Seq(list(call.args), None if call.rest is ABSENT else 0),
        "collections.deque": builtins.listed,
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
        "collections.OrderedDict": builtins.mapping,
        "collections.ChainMap": _chained,
        "contextvars.ContextVar": _context_variable,
        "collections.defaultdict": _default_mapping,
        "collections.namedtuple": _record_type,
        "types.SimpleNamespace argparse.Namespace": lambda _, call: Table(dict(call.named), "instance"),
        "dataclasses.field pydantic.Field attr.ib attrs.field": _field,
        "typer.Option typer.Argument": builtins.first,
        "importlib.import_module": _import_module,
        "io.open codecs.open aiofiles.open": builtins.open_file,
    }
)
