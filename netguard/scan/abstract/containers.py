"""Methods of lists and mappings, and data formats, as far as the languages agree on them."""

import json
from collections.abc import Callable

from netguard.scan.abstract import json_text, operations
from netguard.scan.abstract.conversions import text, wrap
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Call, Seq, Serialised, Table, Unset, Value, assumed
from netguard.scan.alternatives import ABSENT
from netguard.scan.values import UNKNOWN


def append(machine: Expressions, sequence: Seq, call: Call) -> None:
    machine.memory.extend(sequence, Seq(list(call.args)))


def insert(machine: Expressions, sequence: Seq, position: Value, values: list[Value]) -> None:
    if type(position) is not int or not machine.memory.is_certain(sequence) or sequence.firm is not None:
        position = position if type(position) is int else len(sequence.items)
        sequence.loosen(0)
    machine.scan.budget.charge_copying(len(sequence.items))
    sequence.items[position:position] = values


def take(machine: Expressions, sequence: Seq, position: Value) -> Value:
    """Remove an item. Where that may or may not happen, any item may be next."""
    exact = type(position) is int and sequence.firm is None and machine.memory.is_certain(sequence)
    if exact and -len(sequence.items) <= position < len(sequence.items):
        sequence.taken = sequence.items.pop(position)
        return sequence.taken
    sequence.loosen(0)
    if not sequence.items and sequence.taken is not ABSENT:  # workers share a list, and the first has drained it here
        machine.wait_for(sequence)
        return sequence.taken
    if sequence.kind == "queue" and machine.wait_for(sequence) and not sequence.items:
        return ""
    return operations.element(sequence)


def shuffled(sequence: Seq) -> Seq:
    """Some of the items, in some order."""
    return Seq(list(sequence.items), 0)


def reverse(sequence: Seq) -> Seq:
    return Seq(sequence.items[::-1], None if sequence.firm is None else 0)


def reverse_in_place(machine: Expressions, sequence: Seq) -> Seq:
    if sequence.firm is not None or not machine.memory.is_certain(sequence):
        sequence.loosen(0)
    sequence.items.reverse()
    return machine.charged(sequence)  # type: ignore[no-any-return]


def fold(machine: Expressions, function: Value, sequence: Seq) -> Value:
    total = Table({"value": sequence.items[0] if sequence.items else UNKNOWN})

    def visit(value: Value, index: Value) -> None:
        machine.memory.store(total, "value", machine.call(function, Call([total.entries["value"], value, index])))

    rest = sequence.items[1:]
    if not rest and sequence.firm == 0:  # the one item may be repeated
        rest = sequence.items[:1]
    machine.each(Seq(rest, None if sequence.firm is None else 0), visit)
    return total.entries["value"]


def look_up(machine: Expressions, table: Table, key: Value, default: Value) -> Value:
    def once(name: Value) -> Value:
        found = machine.variable(name) if table is machine.variables else operations.entry(table, name)
        if found is ABSENT or (type(found) is Unset and default is not None):
            return assumed(default, found)
        exact = table is machine.variables or (operations.as_key(name) != UNKNOWN and name in table.entries)
        return found if exact or default is None else join(found, default)

    return lift(once, key)


def parse_data(parse: Callable[[str], object], source: Value) -> Value:
    def once(whole: str) -> Value:
        try:
            return wrap(parse(str.__str__(whole)))  # the YAML parser refuses a subclass
        except ValueError:
            return derived(whole)

    return lift(once, text(source))


def parse_json(source: Value) -> Value:
    return source.value if type(source) is Serialised else parse_data(json.loads, source)


def to_json(machine: Expressions, call: Call) -> Value:
    is_whole = call.get(1) is None  # `JSON.stringify` takes a list of the keys to keep
    return lift(lambda value: _as_json(machine.source if is_whole else "", value), call.get(0))


def _as_json(program: str, value: Value) -> Value:
    """A string in double quotes is the usual way to quote a word for the shell."""
    if isinstance(value, str) and '"' not in value:
        return f'"{value}"'
    found = Serialised(json_text.written_by(program, value) or derived(value))
    found.value = value
    return found
