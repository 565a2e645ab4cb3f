"""Functions that are handed to code out of sight, which may call them."""

import functools
import re
from collections.abc import Sequence

from netguard.scan.abstract import libraries, operations
from netguard.scan.abstract.joining import derived, fingerprint
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import OFF, Bound, Call, Class, Function, Native, Ref, Seq, Table, Value
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.values import UNKNOWN

_MAPPERS = re.compile(r"(?:\w*_|[ip])?(?:star)?map(?:_async|_unordered)?|apply_?map|for_?each|each", re.I)
_TAKES_ARGUMENTS_PACKED = frozenset({"Timer", "apply", "apply_async", "start_new_thread"})
_CHECKS_A_TYPE = frozenset({"any", "instanceOf", "toBeInstanceOf"})  # as in `expect.any(Function)`


def is_modelled(machine: Machine, ref: Ref) -> bool:
    library = libraries.find(machine.language, ref.library)
    return ref.path in machine.natives or bool(library and not ref.path.endswith(")") and library.rule(ref.path))


def is_callable(machine: Machine, value: Value) -> bool:
    if type(value) is Ref:
        return not value.path.startswith("builtins.") and is_modelled(machine, value)
    return any(type(one) in (Function, Bound, Native) for one in options(value))


def hand_over(machine: Machine, name: str, arguments: Call, result: Value) -> Value:
    """Functions among the arguments may be called. Gives what they return where that is the call's own result."""
    if _checks_a_type(name, arguments):
        return result
    for position, value in enumerate(arguments.values()):
        machine.untraced.note_driven(value)
        if isinstance(value, Class):
            machine.escaped.update(one.node for one in value.entries.values() if type(one) is Function)
        elif type(value) is Table and value.kind == "dict":
            for inner in [one for one in value.entries.values() if type(one) is Function]:
                call_back(machine, inner, Call((), {}, result))
        elif type(value) is Table and value.kind == "instance" and not value.cls:  # it may set any of these options
            for key in [key for key, inner in value.entries.items() if inner is OFF]:
                machine.memory.store(value, key, UNKNOWN)
        elif is_callable(machine, value):
            found = _call_with_neighbours(machine, name, value, position, arguments)
            if found is not ABSENT:
                result = found
            else:
                call_back(machine, value, Call([result], {}, derived(result)))
    return result


def _checks_a_type(name: str, arguments: Call) -> bool:
    return name in _CHECKS_A_TYPE and all(type(value) in (Ref, Native) for value in arguments.values())


def _call_with_neighbours(machine: Machine, name: str, function: Value, position: int, arguments: Call) -> Value:
    """As pools, threads and timers do: `map(f, items)`, `submit(f, a)`, `Thread(target=f, args=(a,))`."""
    after, named = arguments.args[position + 1 :], arguments.named
    before = [one for one in arguments.args[:position] if type(one) is Seq]
    if "args" in named or "kwargs" in named or (name in _TAKES_ARGUMENTS_PACKED and after):
        return _call_packed(machine, function, named.get("args", after[0] if after else None), named.get("kwargs"))
    if before or (after and _MAPPERS.fullmatch(name)):
        return _call_for_each(machine, function, before or after, spreads="star" in name)
    if machine.language == "python" and (after or name in ("submit", "to_thread")):
        return machine.call(function, Call(after, named))
    return ABSENT


def _call_packed(machine: Machine, function: Value, positional: Value, keywords: Value) -> Value:
    packed = machine.elements(positional)
    named = dict(keywords.entries) if type(keywords) is Table else {}
    return machine.call(function, Call(packed.items, named, ABSENT if packed.firm is None else UNKNOWN))


def _call_for_each(machine: Machine, function: Value, lists: Sequence[Value], *, spreads: bool) -> Seq:
    first, *others = map(machine.elements, lists)

    def visit(item: Value, index: Value) -> Value:
        values = [item, *[operations.item(column, index) for column in others]]
        if spreads:
            values = machine.elements(item).items
        return machine.call(function, Call([UNKNOWN if one is ABSENT else one for one in values], {}, UNKNOWN))

    return machine.each(first, visit)


def call_back(machine: Machine, function: Value, arguments: Call) -> None:
    """Now, and again at the end of the program, since it may run at any time."""
    run = functools.partial(machine.call, function, arguments)
    machine.memory.maybe(run)
    if not machine.speculating:
        machine.later[fingerprint(function)] = run
