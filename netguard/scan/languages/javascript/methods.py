"""Methods and properties of JavaScript's arrays, maps, functions and promises."""

import ast

from netguard.scan.abstract import containers, operations
from netguard.scan.abstract.conversions import text
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import OFF, Bound, Call, Class, Function, Native, Ref, Seq, Table, Value, by_name
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.languages.javascript import strings
from netguard.scan.languages.javascript.strings import Method
from netguard.scan.values import OPAQUE, UNKNOWN

TRAP = "<get>"
ITERATOR = "<iterator>"  # stands for `Symbol.iterator` and `Symbol.asyncIterator`


def prototype_of(machine: Expressions, function: Function) -> Class:
    found: Class = machine.modules.setdefault(f"<prototype {id(function.node)}>", Class({}, []))
    found.entries.setdefault("constructor", function)
    return found


def set_on_function(machine: Expressions, function: Function, key: Value, value: Value) -> None:
    if key == "prototype":
        inherit(machine, function, value)
    else:
        function.members = function.members or Table({})
        machine.put(function.members, key, value)


def inherit(machine: Expressions, function: Value, parent: Value) -> None:
    """`parent` is a constructor or a prototype."""
    if type(function) is Function:
        prototype = prototype_of(machine, function)
        machine.update(prototype, prototype_of(machine, parent) if type(parent) is Function else parent)
        prototype.entries["constructor"] = function


def _of_function(function: Function, name: str) -> Value:
    """ABSENT unless the program has set it. `default` is what `import()` calls `module.exports`."""
    found = function.members.entries.get(name, ABSENT) if function.members else ABSENT
    return function if found is ABSENT and name == "default" else found


def member(machine: Expressions, value: Value, name: str) -> Value:
    if value is machine.variables:
        return machine.variable(name)
    if name in ("length", "size") and isinstance(value, str | Seq):
        return operations.size(value)
    if isinstance(value, Table):
        return _of_table(machine, value, name)
    if type(value) is Function and name == "prototype":
        return prototype_of(machine, value)
    if type(value) is Function and (found := _of_function(value, name)) is not ABSENT:
        return found
    if name in ("port", "pathname"):  # of a URL that is not known
        return OPAQUE if name == "port" else f"/{derived(value)}"
    if name == "constructor" and type(value) in (Function, Bound, Native):  # `(() => {}).constructor` is `Function`
        return machine.global_name("Function")
    if name in ("stdout", "text") and isinstance(value, str):
        return value
    return None if value is None else derived(value)


def _of_table(machine: Expressions, table: Table, name: str) -> Value:
    if TRAP in table.entries:
        return machine.call(table.entries[TRAP], Call([name]))
    if name == "prototype":
        return table
    if (found := operations.entry(table, name)) is not ABSENT:
        return found
    if name == "default":  # what `import()` calls `module.exports`
        machine.scan.budget.charge_copying(len(machine.modules))
        if table in machine.modules.values():
            return table
    return None if table.kind in ("dict", "instance", "class") else derived(table)


def call_method(machine: Expressions, receiver: Value, name: str, call: Call) -> Value:
    kind = type(receiver)
    if kind is Function and (own := _of_function(receiver, name)) is not ABSENT:
        return machine.call(lift(_with_this, own, receiver), call)
    if name in _PROMISE:
        return _PROMISE[name](machine, receiver, call)
    if kind in (Function, Bound, Native, Ref):
        is_plain_call = kind is Ref and receiver.path.endswith(")")
        return _FUNCTION[name](machine, receiver, call) if name in _FUNCTION and not is_plain_call else ABSENT
    if kind is Seq or (is_hole(receiver) and name in _VISITING):
        method = _ARRAY.get(name)
        return method(machine, machine.elements(receiver), call) if method else ABSENT
    if isinstance(receiver, str):
        return strings.METHODS[name](machine, receiver, call) if name in strings.METHODS else ABSENT
    if isinstance(receiver, Table):
        return _table_method(machine, receiver, name, call)
    return (text(receiver) if not call.args else OPAQUE) if name in ("toString", "toFixed") else ABSENT


def _table_method(machine: Expressions, table: Table, name: str, call: Call) -> Value:
    if method := {"map": _MAP, "pattern": strings.PATTERN_METHODS}.get(table.kind, {}).get(name):
        return method(machine, table, call)
    if table.show and name in ("toString", "toJSON", "text", "json", "pipe"):
        return machine.method(table.show(), name.replace("toJSON", "toString"), call)
    return (
        machine.call_foreign(derived(table), name, call)
        if machine.base_of(table) is None and TRAP not in table.entries
        else ABSENT
    )


def _then(machine: Expressions, value: Value, call: Call) -> Value:
    """A promise is the value that it settles to."""
    result = value if call.get(0) is None else machine.call(call.get(0), Call([value]))
    return _catch(machine, result, Call(call.args[1:]))


def _catch(machine: Expressions, value: Value, call: Call) -> Value:
    if not call.args:
        return value
    recovered = machine.memory.maybe(lambda: machine.call(call.get(0), Call([UNKNOWN])))
    return value if recovered is None else join(value, recovered)


def _finally(machine: Expressions, value: Value, call: Call) -> Value:
    machine.call(call.get(0), Call(()))
    return value


def _with_this(function: Value, this: Value) -> Value:
    return Bound(function, this) if type(function) is Function else function


def _bind(machine: Expressions, function: Value, call: Call) -> Value:
    bound = _with_this(function, call.get(0))
    if len(call.args) < 2:
        return bound
    return Native(lambda later: machine.call(bound, later.with_args([*call.args[1:], *later.args])))


def apply(machine: Expressions, function: Value, call: Call) -> Value:
    args = machine.elements(call.get(1, default=Seq([])))
    return machine.call(
        _with_this(function, call.get(0)), Call(args.items, {}, ABSENT if args.firm is None else UNKNOWN)
    )


def visit(machine: Expressions, items: Seq, call: Call) -> Seq:
    function = _with_this(call.get(0), call.args[1]) if len(call.args) > 1 else call.get(0)
    return machine.each(items, lambda value, index: machine.call(function, Call([value, index, items])))


def _filter(machine: Expressions, items: Seq, call: Call) -> Seq:
    kept = Seq([])

    def once(value: Value, index: Value) -> None:
        verdict = machine.truth(machine.call(call.get(0), Call([value, index, items])))
        if verdict is None:
            kept.loosen(len(kept.items))
        if verdict is not False:
            machine.memory.extend(kept, Seq([value]))

    machine.each(items, once)
    return kept


def _find(machine: Expressions, items: Seq, call: Call) -> Value:
    kept = _filter(machine, items, call)
    return operations.item_or_hole(kept, 0)


def flatten(machine: Expressions, items: Seq) -> Seq:
    parts = [
        machine.elements(item) if any(type(one) is Seq for one in options(item)) else Seq([item])
        for item in items.items
    ]
    flat = operations.chain(*parts)
    return flat if items.firm is None and not any(map(is_hole, items.items)) else containers.shuffled(flat)


def _push(machine: Expressions, items: Seq, call: Call) -> Value:
    containers.append(machine, items, call)
    return items if items.kind == "set" else OPAQUE


def _splice(machine: Expressions, items: Seq, call: Call) -> Seq:
    items.loosen(0)
    removed = containers.shuffled(items)
    containers.append(machine, items, Call(call.args[2:]))
    return removed


def _sort(machine: Expressions, items: Seq, call: Call) -> Seq:
    if call.args:
        machine.call(call.get(0), Call([operations.element(items)] * 2))
    items.loosen(0)
    return items


def numbered(items: Seq) -> list[tuple[Value, Value]]:
    return [(at if items.firm is None else OPAQUE, one) for at, one in enumerate(items.items)]


def _includes(machine: Expressions, items: Seq, call: Call) -> Value:
    if not machine.picks_branches and machine.lacks_switch(items, call.get(0)):
        return OFF
    return operations.compare_exactly(ast.In, call.get(0), items) if machine.picks_branches else UNKNOWN


def _next(machine: Expressions, items: Seq, _: Call) -> Table:
    return Table({"value": operations.element(items), "done": UNKNOWN})


def _set(machine: Expressions, table: Table, call: Call) -> Table:
    machine.put(table, call.get(0), call.get(1))
    return table


def _visit_entries(machine: Expressions, table: Table, call: Call) -> Seq:
    entries = operations.over(table, lambda key, value: operations.pair(value, key))
    return machine.each(entries, lambda entry, _: machine.call(call.get(0), Call(machine.elements(entry).items)))


_PROMISE: dict[str, Method] = {"then": _then, "catch": _catch, "finally": _finally}
_FUNCTION: dict[str, Method] = {
    "call": lambda m, function, call: m.call(_with_this(function, call.get(0)), call.with_args(call.args[1:])),
    "apply": apply,
    "bind": _bind,
}
_VISITING = frozenset("map forEach flatMap filter find findLast some every reduce".split())
_ARRAY: dict[str, Method] = by_name(
    {
        "map forEach": visit,
        "some every findIndex findLastIndex": lambda m, items, call: derived(visit(m, items, call)),
        "flatMap": lambda m, items, call: flatten(m, visit(m, items, call)),
        "flat": lambda m, items, call: flatten(m, items),
        "filter": _filter,
        "find": _find,
        "findLast": lambda m, items, call: operations.element(_filter(m, items, call)),
        "reduce": lambda m, items, call: containers.fold(
            m, call.get(0), operations.chain(Seq([*call.args[1:2]]), items)
        ),
        "reduceRight": lambda m, items, call: m.method(containers.reverse(items), "reduce", call),
        "push add": _push,
        "unshift": lambda m, items, call: containers.insert(m, items, 0, list(call.args)),
        "pop": lambda m, items, call: containers.take(m, items, -1),
        "shift": lambda m, items, call: containers.take(m, items, 0),
        "splice": _splice,
        "delete clear": lambda _, items, call: items.loosen(0),
        "sort toSorted": _sort,
        "fill": lambda _, items, call: Seq([call.get(0)] * len(items.items), items.firm),
        "reverse": lambda m, items, call: containers.reverse_in_place(m, items),
        "toReversed": lambda _, items, call: containers.reverse(items),
        "concat": lambda m, items, call: operations.chain(items, flatten(m, Seq(list(call.args)))),
        "slice": lambda _, items, call: lift(operations.sliced, items, call.get(0), call.get(1)),
        "at": lambda _, items, call: lift(operations.item_or_hole, items, call.get(0)),
        "join toString": lambda _, items, call: operations.join_text(text(call.get(0, default=",")), items),
        f"values toArray {ITERATOR}": lambda _, items, call: items,
        "keys": lambda _, items, call: Seq([at for at, _ in numbered(items)], items.firm),
        "entries": lambda _, items, call: Seq([Seq(list(one)) for one in numbered(items)], items.firm),
        "next": _next,
        "indexOf": lambda _, items, call: operations.position(items, call, missing=-1),
        "lastIndexOf": lambda *_: OPAQUE,
        "includes has": _includes,
    }
)
_MAP: dict[str, Method] = {
    "get": lambda m, table, call: containers.look_up(m, table, call.get(0), None),
    "set": _set,
    "keys": lambda _, table, call: operations.over(table, lambda key, _: key),
    "values": lambda _, table, call: operations.over(table, lambda _, value: value),
    "entries": lambda _, table, call: operations.over(table, operations.pair),
    "forEach": _visit_entries,
    "has": lambda *_: UNKNOWN,
    "delete": lambda *_: UNKNOWN,
}
