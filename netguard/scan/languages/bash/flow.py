"""Control flow. Every branch counts, whatever its condition; a condition only says how often a loop runs.

The project's own code is the exception. There a branch that surely does not run is skipped, so that `./dev.sh test`
is not refused for what `./dev.sh deploy` would do. In any other script that holds only where the command line decides.
"""

import functools
import itertools
from collections.abc import Callable, Sequence

from netguard.scan.alternatives import ABSENT
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.bash import patterns
from netguard.scan.languages.bash.machine import Machine, Status, has_ended
from netguard.scan.languages.bash.state import Changes
from netguard.scan.languages.bash.syntax import AndOr, Arm, Case, Command, For, If, Simple, Substitution, Test, While
from netguard.scan.languages.bash.values import Plain, Value, distinct, join, options, widen
from netguard.scan.languages.bash.variables import ARGUMENTS, OUTPUT
from netguard.scan.values import OPAQUE, is_open

MAX_PASSES = 4 * MAX_ALTERNATIVES  # of nested loops together
_STABLE_PASSES = 8
_FEW_PASSES = 8
_UNROLLED_STEPS = 50_000  # a `while` loop that has cost more is summarised from there on


class Flow:
    def __init__(self, shell: Machine) -> None:
        self._shell = shell
        self._variables = shell.variables
        self._passes = 1

    def run_if(self, command: If) -> None:
        run = self._shell.run
        (condition, body), *rest = command.clauses
        otherwise = If(rest, command.otherwise) if rest else command.otherwise
        picks = self._shell.picks_branch(condition)
        status = run(condition)
        if status is not None and picks:
            run(body if status else otherwise)
        elif status and _is_match(condition):  # what is set from its groups is then set for certain
            self._shell.branch(lambda: run(otherwise))
            run(body)
        else:
            self._shell.branches(lambda: run(body), lambda: run(otherwise))

    def run_and_or(self, command: AndOr) -> Status:
        """The steps of `a && b || c` run for certain as long as each outcome is known. The rest may or may not run."""
        run, rest = self._shell.run, list(command.rest)
        output = self._variables.raw(OUTPUT)
        picks = self._shell.picks_branch(command.first)
        status = run(command.first)
        while rest and status is not None:
            is_reached = status == (rest[0][0] == "&&")
            if not (picks or (is_reached and status)):
                break
            _, step = rest.pop(0)
            if is_reached:
                picks = picks and self._shell.picks_branch(step)
                status = run(step)
                if status is None and _only_assigns(step):
                    status = True
        if [symbol for symbol, _ in rest] == ["&&", "||"] and _cannot_fail(rest[0][1]):
            self._shell.branches(lambda: run(rest[0][1]), lambda: run(rest[1][1]))
            return None
        for symbol, chain in itertools.groupby(rest, key=lambda step: step[0]):
            settling = symbol == "||"  # the outcome that ends such a chain
            for following in self._chain([step for _, step in chain], output if settling else ABSENT):
                if settling in (status, following):
                    status = settling
                elif status is not None:
                    status = following
        return status

    def _chain(self, steps: Sequence[Command], output: Value) -> list[Status]:
        """Each step may be the first that does not run. After `||`, the output is as before the step that failed."""
        shell, statuses = self._shell, list[Status]()

        def run_all() -> None:
            for step in steps:
                shell.regions["and"][-1].may_leave_here()
                if output is not ABSENT and shell.capturing:
                    self._variables.write(OUTPUT, output)
                statuses.append(shell.run(step))

        with shell.scan.workspace.maybe():
            shell.region("and", run_all)
        return statuses

    def run_case(self, command: Case) -> None:
        shell, arms = self._shell, command.arms
        readings: list[tuple[set[int], bool]] = []
        shell.for_each_option(lambda: readings.append(self._matching_arms(command)))
        possible = {number for numbers, _ in readings for number in numbers}
        skips_others = shell.picks_branch(command) and not any(arm.falls_through for arm in arms)
        drops_others = self._is_option_loop(command)
        outcomes: list[Changes] = []
        for number in range(len(arms)):
            if number in possible or not skips_others:
                changes = shell.branch(functools.partial(self._run_arms, arms[number:]))
                if number in possible or not drops_others:
                    outcomes.append(changes)
        always_matches = all(settled for _, settled in readings)
        shell.merge(outcomes if always_matches and outcomes else [*outcomes, {}])

    def _matching_arms(self, command: Case) -> tuple[set[int], bool]:
        """The arms that may be the first to match, and whether one surely does."""
        expander = self._shell.expander
        subject = expander.text(command.subject)
        possible, settled = set(), False
        for number, arm in enumerate(command.arms):
            written = [expander.pattern(pattern) for pattern in arm.patterns]
            results = {patterns.matches(each, subject) for each in written}
            folded = {patterns.matches(each.lower(), subject.lower()) for each in written}  # as with `nocasematch`
            if not settled and results | folded != {False}:
                possible.add(number)
            settled = settled or "*" in written or True in results & folded
        return possible, settled

    def _run_arms(self, arms: Sequence[Arm]) -> None:
        for arm in arms:
            self._shell.run(arm.body)
            if not arm.falls_through:
                break

    def _is_option_loop(self, command: Case) -> bool:
        """There, an arm that does not match would take another option's value: a port for a host."""
        if not self._shell.regions["break"] or self._variables.raw(ARGUMENTS) is None:
            return False
        return not any(arm.falls_through for arm in command.arms)

    def run_for(self, command: For) -> None:
        fields = self._shell.expander.fields
        lists: dict[tuple[str, ...], None] = {}
        self._shell.for_each_option(lambda: lists.setdefault(tuple(f for word in command.words for f in fields(word))))
        items = [item for each in lists for item in each]

        def one_pass(item: Plain) -> None:
            self._variables.write(command.name, item)
            self._pass(command.body)

        def loop() -> None:
            if len(items) * self._passes > MAX_PASSES:
                self._until_stable(lambda: one_pass(widen(items)))
                return
            outer, self._passes = self._passes, self._passes * max(len(items), 1)
            try:
                is_count = len(lists) == 1 and len(items) > _FEW_PASSES and all(map(str.isdigit, items))
                for item in self._unless_polling(command.name, items, one_pass) if is_count else items:
                    if is_open(item) or item == OPAQUE or len(lists) > 1:  # it stands for any number of items
                        self._until_stable(functools.partial(one_pass, item))
                    else:
                        one_pass(item)
                if not items and not self._shell.scan.in_project_code:
                    self._variables.branch(lambda: one_pass(""), certain=True)
            finally:
                self._passes = outer

        self._shell.region("break", loop)

    def _unless_polling(self, counter: str, numbers: list[str], one_pass: Callable[[Plain], None]) -> list[str]:
        """Run two passes, and give the numbers that are left. If both did the same, any number stands for those."""
        first, second = (self._effect(functools.partial(one_pass, number), counter) for number in numbers[:2])
        return [OPAQUE, numbers[-1]] if first is not None and first == second else numbers[2:]

    def _effect(self, one_pass: Callable[[], object], counter: str) -> object:
        """What a pass reports and leaves in the other variables. None if it may also leave text elsewhere."""
        shell = self._shell
        start = len(shell.scan.trail)
        one_pass()
        if shell.capturing or shell.scan.workspace.changes or shell.scan.in_project_code:
            return None
        shell.scan.budget.charge_items(len(self._variables.values))
        values = {name: distinct(options(value)) for name, value in self._variables.values.items() if name != counter}
        return shell.scan.trail[start:], values, [stream.left for stream in shell.inputs.values()]

    def run_while(self, command: While) -> None:
        run = self._shell.run

        def another_pass() -> None:
            self._pass(command.body)
            run(command.condition)

        def loop() -> None:
            outer, count, budget = self._passes, 0, self._shell.scan.budget
            enough = budget.spent + _UNROLLED_STEPS
            endless = isinstance(command.condition, Simple) and command.condition.words in (["true"], [":"])
            try:
                while (status := run(command.condition)) and not endless and self._passes < MAX_PASSES:
                    if budget.spent > enough:
                        break
                    count += 1
                    self._passes = outer * count
                    self._pass(command.body)
            finally:
                self._passes = outer
            if status is not False:
                self._until_stable(another_pass)
            elif not count and not self._shell.scan.in_project_code:
                self._shell.branch(lambda: self._pass(command.body))

        self._shell.region("break", loop)

    def _pass(self, body: Command) -> None:
        self._shell.region("continue", lambda: self._shell.run(body))

    def _until_stable(self, one_pass: Callable[[], object]) -> None:
        """Any number of passes: repeat until one brings no new value.

        For `u=h/a; while c; do u=$u/b; done`, the first pass adds `h/a/b` to the options of `u`. The second brings
        another, so `u` is widened to `h/a` and an unknown rest. The third brings nothing that this does not cover.
        """
        count = reading = 0
        while count < _STABLE_PASSES:
            inputs = [(stream, stream.left) for stream in self._shell.inputs.values()]
            changes = self._shell.branch(one_pass)
            if has_ended(changes):
                return
            grown = self._take_in(changes, widens=count > 0)
            # A pass that used up a line settles nothing: after two blank ones may come a host.
            unfinished = [stream for stream, left in inputs if 0 < stream.left < left]
            if not unfinished and not grown:
                return
            if unfinished:
                reading += 1
            if reading >= _STABLE_PASSES:
                for stream in unfinished:
                    stream.forget()
            if not unfinished or not count:
                count += 1

    def _take_in(self, changes: Changes, *, widens: bool) -> bool:
        """Add the values from one more pass. True if some variable may now hold more than it did."""
        variables, grown = self._variables, False
        for name, value in changes.items():
            before = distinct(options(variables.raw(name)))
            both = distinct([*before, *options(value)])
            if len(both) > len(before):
                variables.write(name, widen(both) if widens and name != OUTPUT else join(both))
                grown = grown or (name != OUTPUT and distinct(options(variables.raw(name))) != before)
        return grown


def _is_match(command: Command) -> bool:
    return isinstance(command, Test) and ["=~"] in command.words


def _only_assigns(command: Command) -> bool:
    """`NAME=value` succeeds, but `NAME=$(program)` ends as that program does."""
    if not isinstance(command, Simple) or command.words or command.redirects:
        return False
    waiting: list[object] = [command.assignments]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Substitution):
            return False
        if isinstance(part, list | tuple):
            waiting += part
    return True


def _cannot_fail(command: Command) -> bool:
    return isinstance(command, Simple) and (not command.words or command.words[0] in ("echo", "printf", "export"))
