"""Control flow. Every branch counts, and loops are followed pass by pass while their items are known."""

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.pwsh import nodes, values
from netguard.scan.languages.pwsh.nodes import Body, Variable
from netguard.scan.languages.pwsh.state import Changes
from netguard.scan.languages.pwsh.values import ABSENT, Value
from netguard.scan.values import UNKNOWN

if TYPE_CHECKING:
    from netguard.scan.languages.pwsh.interpreter import Interpreter

CURRENT = Variable("", "_")
PARAMETERS = "parameters:"  # in a scope, the values that its parameters began with
UNROLLED_STATEMENTS = 15_000  # in the later passes of all loops; after that, one pass stands for the rest

Output = list[Value]


class Region(NamedTuple):
    """What a jump leaves: a loop for `break` and `continue`, a function or script for `return` and `exit`."""

    depth: int
    exits: list[Changes]
    output: Output | None  # None for a loop
    returned: list[Value]


def region(shell: "Interpreter", run: Callable[[], object], output: Output | None = None) -> list[Value]:
    """Run, and go on from the state at the end or at any jump out. Gives the values that were returned."""
    opened = Region(shell.state.depth, [], output, [])
    shell.regions.append(opened)
    try:
        changes = shell.state.trial(run, certain=True)
    finally:
        shell.regions.pop()
    shell.state.merge([changes, *opened.exits])
    return opened.returned


def jump(shell: "Interpreter", node: nodes.Jump) -> Value:
    value = shell.value(node.value) if node.value else None
    leaves_loop = node.keyword in ("break", "continue")
    target = next((one for one in reversed(shell.regions) if (one.output is None) == leaves_loop), None)
    if target and node.keyword != "throw":
        if target is not shell.regions[0]:  # nothing follows the end of the outermost script
            target.exits.append(shell.state.since(target.depth))
        if node.keyword == "return":
            target.returned.append(values.collapsed([*(target.output or ()), *values.items(value)]))
    return None


def jumps(body: Body) -> bool:
    return bool(body) and type(body[-1]) is nodes.Jump


def _branches(shell: "Interpreter", bodies: Sequence[Body], may_skip: bool, dead: Sequence[bool] = ()) -> Value:
    """A branch that is known not to run counts too, but what it leaves unknown stays as it was."""
    outcomes: list[Changes] = [{}] * may_skip
    results = []
    for body, is_dead in itertools.zip_longest(bodies, dead):
        output: Output = []
        changes = shell.state.trial(lambda body=body, output=output: shell.run(body, output))  # type: ignore[misc]
        if is_dead:
            changes = {place: change for place, change in changes.items() if not values.is_hole(change[1])}
            output = [item for item in output if not values.is_hole(item)]
        outcomes += [] if jumps(body) else [changes]
        results += [values.collapsed(output)] if output else []
    shell.state.merge(outcomes)
    return values.either(results)


def _settled(shell: "Interpreter", condition: nodes.Node) -> bool | None:
    """Only a test of parameters is trusted: after `if ($c) { $x = 1 }`, `$x` is held as 1 but may be unset."""
    known = values.truth(shell.value(condition))
    return known if known is not None and _reads_only_parameters(shell, condition) else None


def _reads_only_parameters(shell: "Interpreter", node: nodes.Node) -> bool:
    if isinstance(node, Variable):
        scope = shell.state.scopes[-1]
        bound = scope.get(PARAMETERS, {}).get(node.name, ABSENT)
        return node.name == "null" or (values.is_scalar(bound) and not node.scope and scope.get(node.name) is bound)
    if isinstance(node, nodes.Chain):
        return all(_reads_only_parameters(shell, one) for one in (node.first, *(right for _, right in node.rest)))
    return _reads_only_parameters(shell, node.operand) if isinstance(node, nodes.Unary) else type(node) is nodes.Const


def if_(shell: "Interpreter", node: nodes.If) -> Value:
    truths = [_settled(shell, condition) for condition, _ in node.clauses]
    bodies = [body for _, body in node.clauses]
    taken = truths.index(True) if True in truths else len(truths)
    dead = [known is False or position > taken for position, known in enumerate(truths)]
    if node.otherwise is not None:
        return _branches(shell, [*bodies, node.otherwise], False, [*dead, True in truths])
    return _branches(shell, bodies, True not in truths, dead)


def switch(shell: "Interpreter", node: nodes.Switch) -> Value:
    output: Output = []

    def one(item: Value) -> None:
        shell.state.set(CURRENT, item)
        labels = [shell.value(label) for label, _ in node.clauses]
        for label in labels:
            if type(label) is nodes.Script:
                shell.run(label.end, [])
        if "r" in node.flags:
            shell.state.set(Variable("", "matches"), values.either(shell.matches(item, label) for label in labels))
        written = [label.lower() for label in labels if type(label) is str]
        is_matched = "default" in written or (type(item) is str and item.lower() in written)
        bodies = [body[:-1] if _breaks(body) else body for _, body in node.clauses]
        output.extend(values.items(_branches(shell, bodies, not is_matched)))

    outer = shell.state.get(CURRENT)
    each(shell, values.items(shell.value(node.subject)) or [None], one)
    shell.state.set(CURRENT, outer)
    return values.collapsed(output)


def _breaks(body: Body) -> bool:
    return jumps(body) and body[-1][0] in ("break", "continue")


def try_(shell: "Interpreter", node: nodes.Try) -> Value:
    state = shell.state
    outputs: list[Output] = [[]]
    tried = state.trial(lambda: shell.run(node.body, outputs[0]), certain=not node.handlers)

    def handle(body: Body) -> None:
        state.merge([tried, {}])
        state.set(CURRENT, UNKNOWN)
        outputs.append([])
        shell.run(body, outputs[-1])

    outer = state.get(CURRENT)
    caught = [(body, state.trial(lambda body=body: handle(body))) for body in node.handlers]  # type: ignore[misc]
    state.merge([tried, *(changes for body, changes in caught if not jumps(body))])
    state.set(CURRENT, outer)
    output = values.items(values.either(values.collapsed(output) for output in outputs if output))
    shell.run(node.final, output)
    return values.collapsed(output)


def foreach(shell: "Interpreter", node: nodes.Foreach) -> Value:
    output: Output = []

    def one(item: Value) -> None:
        shell.state.set(node.variable, item)
        shell.run(node.body, output)

    each(shell, values.items(shell.value(node.items)), one, node.variable.name)
    return values.collapsed(output)


def each(shell: "Interpreter", items: Sequence[Value], run: Callable[[Value], object], name: str = "_") -> None:
    """`name` is the variable that `run` sets to the item."""
    if len(items) > 1 and type(items[0]) is values.Either and items[0] is items[1]:  # see `values.shuffled`
        items = [*items[0].options, *(item for item in items if item is not items[0])]

    def passes() -> None:
        for position, item in enumerate(items):
            is_last = position > 0 and (position >= MAX_ALTERNATIVES or shell.fuel <= 0)
            if is_last or values.is_hole(item):  # an unknown item may be any number of items
                covering = values.widened(items[position:]) if is_last else item
                repeat(shell, lambda covering=covering: run(covering), name)  # type: ignore[misc]
                if is_last:
                    return
            else:
                before = shell.steps
                run(item)
                shell.fuel -= (shell.steps - before + 1) * (position > 0)

    region(shell, passes)


def loop(shell: "Interpreter", node: nodes.Loop) -> Value:
    output: Output = []

    def goes_on() -> bool | None:
        if node.condition is None or type(node.condition) in (nodes.Const, Variable):
            return None
        known = values.truth(shell.value(node.condition))
        return known if known is None else known != (node.keyword == "dountil")

    def one() -> bool | None:
        shell.run(node.body, output)
        return goes_on()

    def passes() -> None:
        count = 0
        known = node.keyword.startswith("do") or goes_on()
        while known and count < MAX_ALTERNATIVES // 4 and shell.fuel > 0:
            before = shell.steps
            known = one()
            count += 1
            shell.fuel -= shell.steps - before + 1
        if known is not False or not count:
            repeat(shell, one, "")

    shell.run(node.setup, [])
    region(shell, passes)
    return values.collapsed(output)


def repeat(shell: "Interpreter", run: Callable[[], object], ignored: str) -> None:
    """Any number of passes: again while the last changed something, and then with that made unknown."""
    for turn in range(3):
        changes = shell.state.trial(run)
        moving = {
            place: (store, old, new)
            for place, (store, new) in changes.items()
            if (old := store.get(place[1], ABSENT)) is not ABSENT and place[1] != ignored and _is_new(new, old)
        }
        shell.state.merge([changes, {}])
        if not moving:
            return
        for (_, key), (store, old, new) in moving.items():
            if turn or type(new) is int:
                shell.state.write(store, key, _covering(old, new))


def _is_new(new: Value, old: Value) -> bool:
    known = values.options(old)
    return any(
        type(option) in (str, int, float) and option not in known and not any(map(values.is_hole, known))
        for option in values.options(new)
    ) or (type(new) is list and type(old) is list and len(new) > len(old) and not old)


def _covering(old: Value, new: Value) -> Value:
    return new if type(new) is list else values.widened([old, new])
