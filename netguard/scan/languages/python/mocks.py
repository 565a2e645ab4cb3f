"""`unittest.mock.patch` and `patch.object`, as a `with` block or a decorator: what they replace is not called.

    with patch("requests.get") as get:
        requests.get(URL)           reaches nothing
    requests.get(URL)               reaches URL

A mock that is given the real function, by `wraps` or `side_effect`, passes its calls on. Any other way of patching,
such as `patch(...).start()`, is not followed, so the request counts.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from netguard.scan.abstract import callbacks, foreign
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import lift
from netguard.scan.abstract.memory import Place
from netguard.scan.abstract.objects import BASE, Call, Native, Ref, Table, Value
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.values import is_known

_PASSES_ON = ("wraps", "side_effect")


def patch(machine: Expressions, call: Call) -> Value:
    target = call.get(0, "target")
    if not isinstance(target, str) or not is_known(target) or "." not in target.strip("."):
        return foreign.reference(machine, "mock")
    module, _, name = target.rpartition(".")
    return _patch(machine, module, name, call.with_args(call.args[1:]))


def patch_object(machine: Expressions, call: Call) -> Value:
    holder, name = call.get(0, "target"), call.get(1, "attribute")
    if not isinstance(holder, Ref | Table) or not isinstance(name, str):
        return foreign.reference(machine, "mock")
    return _patch(machine, holder, name, call.with_args(call.args[2:]))


def _patch(machine: Expressions, holder: Value, name: str, rest: Call) -> Value:
    """`holder` is an object, or the dotted name of one."""
    if rest.args or not rest.named.keys().isdisjoint(("new", "new_callable")) or rest.rest is not ABSENT:
        return foreign.reference(machine, "mock")
    mock = Table({key: rest.named[key] for key in _PASSES_ON if key in rest.named}, "instance")
    mock.entries[BASE] = rest.named.get("wraps") or foreign.reference(machine, "mock")
    mock.entries["__call__"] = Native(lambda given: _call_mock(machine, mock, given))
    return Table({"holder": holder, "name": name, "mock": mock, BASE: foreign.reference(machine, "mock")}, "patch")


def is_patch(value: Value) -> bool:
    return type(value) is Table and value.kind == "patch"


def while_patched(machine: Any, patches: Sequence[Table], run: Callable[[], int]) -> int:
    replaced: list[tuple[Table, str, Value]] = []
    for one in patches:
        for place in _places(machine, one.entries["holder"], one.entries["name"]):
            replaced.append((*place, machine.memory.read(place)))
            machine.memory.put(place, one.entries["mock"])
    try:
        return run()
    finally:
        for state, key, value in reversed(replaced):
            machine.memory.put((state, key), value)
        if replaced:
            machine.memory.epoch += 1  # a call that reached nothing under the patch must be followed again


def _places(machine: Any, holder: Value, name: str) -> Iterator[Place]:
    for one in options(_named(machine, holder) if isinstance(holder, str) else holder):
        if isinstance(one, Table):
            yield one, name
        elif type(one) is Ref and "()" not in one.path:  # all sessions of a library look alike here
            yield one.state, f"{one.path}.{name}"


def _named(machine: Any, dotted: str) -> Value:
    """As `patch` finds it: `shop.api.requests` is what the module `shop.api` has under that name."""
    first, *names = dotted.split(".")
    found = machine.import_module(first)
    for name in names:
        found = lift(machine.take, found, name)
    return found


def _call_mock(machine: Expressions, mock: Table, call: Call) -> Value:
    for name in _PASSES_ON:
        if callbacks.is_callable(machine, real := mock.entries.get(name)):
            machine.call(real, call)
    return foreign.reference(machine, "mock")
