"""`unittest.mock.patch`, as a `with` block or a decorator: while it holds, a library's function is not called.

    with patch("requests.get") as get:
        requests.get(URL)           reaches nothing
    requests.get(URL)               reaches URL

A mock that is given the real function, by `wraps` or `side_effect`, passes its calls on. Any other way of patching,
such as `patch(...).start()`, is not followed, so the request counts.
"""

from collections.abc import Callable, Sequence
from typing import Any

from netguard.scan.abstract import callbacks, foreign
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import lift
from netguard.scan.abstract.objects import BASE, Call, Native, Ref, Table, Value
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.values import is_known

_PASSES_ON = ("wraps", "side_effect")


def patch(machine: Expressions, call: Call) -> Value:
    target = call.get(0, "target")
    is_plain = len(call.args) <= 1 and call.named.keys().isdisjoint(("new", "new_callable")) and call.rest is ABSENT
    if not is_plain or not isinstance(target, str) or not is_known(target) or "." not in target.strip("."):
        return foreign.reference(machine, "mock")
    mock = Table({name: call.named[name] for name in _PASSES_ON if name in call.named}, "instance")
    mock.entries[BASE] = foreign.reference(machine, "mock")
    mock.entries["__call__"] = Native(lambda given: _call_mock(machine, mock, given))
    return Table({"target": target, "mock": mock, BASE: mock.entries[BASE]}, "patch")


def is_patch(value: Value) -> bool:
    return type(value) is Table and value.kind == "patch"


def while_patched(machine: Any, patches: Sequence[Table], run: Callable[[], int]) -> int:
    replaced: list[tuple[Table, str, Value]] = []
    for one in patches:
        module, _, name = one.entries["target"].rpartition(".")
        for holder in options(_holder(machine, module)):
            if type(holder) is Ref:
                place = holder.state, f"{holder.path}.{name}"
                replaced.append((*place, holder.state.entries.get(place[1], ABSENT)))
                machine.memory.put(place, one.entries["mock"])
    try:
        return run()
    finally:
        for state, key, value in reversed(replaced):
            machine.memory.put((state, key), value)


def _holder(machine: Any, dotted: str) -> Value:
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
    return mock.entries[BASE]
