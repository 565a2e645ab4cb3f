"""Control flow. Every branch counts, and loops are followed pass by pass while their items are known."""

import functools
from collections.abc import Callable, Sequence

from netguard.scan.alternatives import ABSENT, OneOf, is_hole, options
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.pwsh import nodes, values
from netguard.scan.languages.pwsh.machine import Machine, Output, Region
from netguard.scan.languages.pwsh.nodes import Body, Variable
from netguard.scan.languages.pwsh.state import Changes
from netguard.scan.languages.pwsh.values import Value
from netguard.scan.values import UNKNOWN

CURRENT = Variable("", "_")
PARAMETERS = "parameters:"  # in a scope, the values that its parameters began with


def region(shell: Machine, run: Callable[[], object], output: Output | None = None) -> list[Value]:
    """Run, and go on from the state at the end or at any jump out. Gives the values that were returned."""
    opened = Region(shell.state.depth, [], output, [])
    shell.regions.append(opened)
    try:
        changes = shell.state.changes_of(run, certain=True)
    finally:
        shell.regions.pop()
    shell.state.merge_all([changes, *opened.exits])
    return opened.returned


def jump(shell: Machine, node: nodes.Jump) -> Value:
    value = shell.value(node.value) if node.value else None
    leaves_loop = node.keyword in ("break", "continue")
    target = next((one for one in reversed(shell.regions) if (one.output is None) == leaves_loop), None)
    if target and node.keyword != "throw":
        if target is not shell.regions[0]:  # nothing follows the end of the outermost script
            target.exits.append(shell.state.changes_since(target.depth))
            shell.scan.budget.charge_items(len(target.exits[-1]))
        if node.keyword == "return":
            target.returned.append(values.collapsed([*(target.output or ()), *values.items(value)]))
    return None


def jumps(body: Body) -> bool:
    return bool(body) and type(body[-1]) is nodes.Jump


def _branches(shell: Machine, bodies: Sequence[Body], dead: Sequence[bool], *, may_skip: bool) -> Value:
    """A branch that is known not to run counts too, but what it leaves unknown stays as it was.

    In the project's own code it is skipped, so that `./build.ps1 test` is not refused for what `deploy` would do.
    """
    outcomes: list[Changes] = [{}] if may_skip else []
    results = []
    for body, is_dead in zip(bodies, dead, strict=True):
        if is_dead and shell.scan.in_project_code:
            continue
        output: Output = []
        changes = shell.state.changes_of(functools.partial(shell.run, body, output))
        if is_dead:
            changes = {place: value for place, value in changes.items() if not is_hole(value)}
            output = [item for item in output if not is_hole(item)]
        if not jumps(body):
            outcomes.append(changes)
        if output:
            results.append(values.collapsed(output))
    shell.state.merge_all(outcomes)
    return values.join(results)


def _settled(shell: Machine, condition: nodes.Node) -> bool | None:
    """Only a test of parameters is trusted: after `if ($c) { $x = 1 }`, `$x` is held as 1 but may be unset."""
    known = values.truth(shell.value(condition))
    return known if known is not None and _reads_only_parameters(shell, condition) else None


def _reads_only_parameters(shell: Machine, node: nodes.Node) -> bool:
    if isinstance(node, Variable):
        scope = shell.state.scopes[-1]
        bound = scope.get(PARAMETERS, {}).get(node.name, ABSENT)
        return node.name == "null" or (values.is_scalar(bound) and not node.scope and scope.get(node.name) is bound)
    if isinstance(node, nodes.Chain):
        return all(_reads_only_parameters(shell, one) for one in (node.first, *(right for _, right in node.rest)))
    return _reads_only_parameters(shell, node.operand) if isinstance(node, nodes.Unary) else type(node) is nodes.Const


def if_(shell: Machine, node: nodes.If) -> Value:
    truths = [_settled(shell, condition) for condition, _ in node.clauses]
    bodies = [body for _, body in node.clauses]
    taken = truths.index(True) if True in truths else len(truths)
    dead = [known is False or position > taken for position, known in enumerate(truths)]
    if node.otherwise is not None:
        return _branches(shell, [*bodies, node.otherwise], [*dead, True in truths], may_skip=False)
    return _branches(shell, bodies, dead, may_skip=True not in truths)


def switch(shell: Machine, node: nodes.Switch) -> Value:
    output: Output = []

    def one(item: Value) -> None:
        shell.state.set(CURRENT, item)
        labels = [shell.value(label) for label, _ in node.clauses]
        for label in labels:
            if type(label) is nodes.Script:
                shell.run(label.end, [])
        if "r" in node.flags:
            shell.state.set(Variable("", "matches"), values.join(shell.matches(item, label) for label in labels))
        written = [label.lower() for label in labels if type(label) is str]
        is_matched = "default" in written or (type(item) is str and item.lower() in written)
        bodies = [body[:-1] if _breaks(body) else body for _, body in node.clauses]
        output.extend(
            values.items(_branches(shell, bodies, _ruled_out(shell, node, item, labels), may_skip=not is_matched))
        )

    outer = shell.state.get(CURRENT)
    each(shell, values.items(shell.value(node.subject)) or [None], one)
    shell.state.set(CURRENT, outer)
    return values.collapsed(output)


def _ruled_out(shell: Machine, node: nodes.Switch, item: Value, labels: Sequence[Value]) -> list[bool]:
    """For each clause, whether a plain `switch ($Parameter)` in the project's own code surely passes it by."""
    is_plain = not node.flags and _reads_only_parameters(shell, node.subject) and shell.scan.in_project_code
    if not is_plain or not all(type(one) is str and values.is_certain(one) for one in (item, *labels)):
        return [False] * len(labels)
    written = [label.lower() for label in labels]
    chosen = item.lower() if item.lower() in written else "default"
    return [label != chosen for label in written]


def _breaks(body: Body) -> bool:
    return jumps(body) and body[-1][0] in ("break", "continue")


def try_(shell: Machine, node: nodes.Try) -> Value:
    state = shell.state
    outputs: list[Output] = [[]]
    tried = state.changes_of(lambda: shell.run(node.body, outputs[0]), certain=not node.handlers)

    def handle(body: Body) -> None:
        state.merge_all([tried, {}])
        state.set(CURRENT, UNKNOWN)
        outputs.append([])
        shell.run(body, outputs[-1])

    outer = state.get(CURRENT)
    caught = [(body, state.changes_of(functools.partial(handle, body))) for body in node.handlers]
    state.merge_all([tried, *(changes for body, changes in caught if not jumps(body))])
    state.set(CURRENT, outer)
    output = values.items(values.join(values.collapsed(output) for output in outputs if output))
    shell.run(node.final, output)
    return values.collapsed(output)


def foreach(shell: Machine, node: nodes.Foreach) -> Value:
    output: Output = []

    def one(item: Value) -> None:
        shell.state.set(node.variable, item)
        shell.run(node.body, output)

    each(shell, values.items(shell.value(node.items)), one, node.variable.name)
    return values.collapsed(output)


def each(shell: Machine, items: Sequence[Value], run: Callable[[Value], object], name: str = "_") -> None:
    """`name` is the variable that `run` sets to the item."""
    if len(items) > 1 and type(items[0]) is OneOf and items[0] is items[1]:  # see `values.shuffled`
        items = [*items[0].options, *(item for item in items if item is not items[0])]

    def passes() -> None:
        for position, item in enumerate(items):
            is_last = position > 0 and (position >= MAX_ALTERNATIVES or shell.statements_to_unroll <= 0)
            if is_last or is_hole(item):  # an unknown item may be any number of items
                covering = values.widen(items[position:]) if is_last else item
                repeat(shell, functools.partial(run, covering), name)
                if is_last:
                    return
            else:
                before = shell.statements_run
                run(item)
                if position > 0:
                    shell.statements_to_unroll -= shell.statements_run - before + 1

    region(shell, passes)


def loop(shell: Machine, node: nodes.Loop) -> Value:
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
        while known and count < values.MAX_OPTIONS and shell.statements_to_unroll > 0:
            before = shell.statements_run
            known = one()
            count += 1
            shell.statements_to_unroll -= shell.statements_run - before + 1
        if known is not False or not count:
            repeat(shell, one, "")

    shell.run(node.setup, [])
    region(shell, passes)
    return values.collapsed(output)


def repeat(shell: Machine, run: Callable[[], object], ignored: str) -> None:
    """Any number of passes: again while the last changed something, and then with that made unknown.

    For `$u = "h/a"; while ($c) { $u += "/b" }`, the first pass adds `h/a/b` to the options of `$u`. The second brings
    another, so `$u` is widened to `h/a` and an unknown rest. The third runs the body with that.
    """
    state = shell.state
    for turn in range(3):
        changes = state.changes_of(run)
        moving = {
            place: (old, new)
            for place, new in changes.items()
            if (old := state.read(place)) is not ABSENT and place[1] != ignored and _is_new(new, old)
        }
        state.merge_all([changes, {}])
        if not moving:
            return
        for place, (old, new) in moving.items():
            if turn or type(new) is int:
                state.write(place, _covering(old, new))


def _is_new(new: Value, old: Value) -> bool:
    known = options(old)
    return any(
        type(option) in (str, int, float) and option not in known and not any(map(is_hole, known))
        for option in options(new)
    ) or (type(new) is list and type(old) is list and len(new) > len(old) and not old)


def _covering(old: Value, new: Value) -> Value:
    return new if type(new) is list else values.widen([old, new])
