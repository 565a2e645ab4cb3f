"""Control flow. Every branch counts, whatever its condition; a condition only says how often a loop runs."""

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.bash import arithmetic, patterns
from netguard.scan.languages.bash.state import Changes, Plain, alternatives, distinct, one_of, widen
from netguard.scan.languages.bash.syntax import AndOr, Case, Command, For, If, Simple, Test, While
from netguard.scan.languages.bash.variables import ARGUMENTS, ENDED, OUTPUT, Variables
from netguard.scan.values import OPAQUE, is_known, is_open

if TYPE_CHECKING:
    from netguard.scan.languages.bash.shell import Shell

Status = bool | None  # None: not known

MAX_PASSES = 4 * MAX_ALTERNATIVES  # of nested loops together
_STABLE_PASSES = 8
_UNROLLED_STEPS = 50_000  # a `while` loop that has cost more is summarised from there on
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


class Region:
    """A stretch that may be left early: a function, a loop, one pass of it, or a chain of `&&`."""

    def __init__(self, variables: Variables) -> None:
        self.exits: list[Changes] = []
        self._variables = variables
        self._depth = variables.depth

    def may_leave_here(self) -> None:
        changes = self._variables.changes_since(self._depth)
        if not changes.get(ENDED) and changes not in self.exits[-1:]:
            self.exits.append(changes)


def no_regions() -> dict[str, list[Region]]:
    return {"exit": [], "return": [], "break": [], "continue": [], "and": []}


class Flow:
    def __init__(self, shell: "Shell") -> None:
        self.regions = no_regions()
        self._shell = shell
        self._variables = shell.variables
        self._passes = 1

    def leave(self, how: str, levels: int = 1) -> None:
        """`exit`, `return`, `break` or `continue`. The commands after it are still scanned."""
        if regions := self.regions.get(how):
            regions[-min(max(levels, 1), len(regions))].may_leave_here()
            self._shell.scan.budget.step(len(regions[-1].exits[-1]) >> 3 if regions[-1].exits else 0)
        if regions or how == "exit":
            self._variables.set(ENDED, "yes")

    def region(self, how: str, action: Callable[[], object]) -> None:
        self.regions[how].append(region := Region(self._variables))
        try:
            last = self._variables.attempt(action)
        finally:
            self.regions[how].pop()
        self.join([*region.exits, last])

    def branches(self, *actions: Callable[[], object]) -> None:
        self.join([self._uncertain(action) for action in actions])

    def join(self, outcomes: Sequence[Changes], origin: object = None) -> None:
        going_on = [outcome for outcome in outcomes if not outcome.get(ENDED)] or outcomes
        self._shell.scan.budget.step(len(going_on) * sum(map(len, going_on)) >> 5)
        self._variables.merge(going_on, origin if len(going_on) == len(outcomes) else None)

    def run_if(self, command: If) -> None:
        run = self._shell.run
        (condition, body), *rest = command.clauses
        otherwise = If(rest, command.otherwise) if rest else command.otherwise
        if run(condition) and _is_match(condition):  # what is set from its groups is then set for certain
            self._uncertain(lambda: run(otherwise))
            run(body)
        else:
            self.branches(lambda: run(body), lambda: run(otherwise))

    def run_and_or(self, command: AndOr) -> Status:
        run, rest = self._shell.run, command.rest
        output = self._variables.raw(OUTPUT)
        statuses = [run(command.first)]
        while len(statuses) <= len(rest) and statuses[-1] and rest[len(statuses) - 1][0] == "&&":
            statuses.append(run(rest[len(statuses) - 1][1]))
        undecided = rest[len(statuses) - 1 :]
        if [symbol for symbol, _ in undecided] == ["&&", "||"] and _cannot_fail(undecided[0][1]):
            self.branches(lambda: run(undecided[0][1]), lambda: run(undecided[1][1]))
            return None

        def chain(start: int) -> None:
            for symbol, step in rest[start:]:
                if symbol != rest[start][0]:
                    break
                self.regions["and"][-1].may_leave_here()
                if symbol == "||" and self._shell.capturing:
                    self._variables.set(OUTPUT, output)  # what failed has printed nothing
                statuses.append(run(step))

        self._shell.scan.workspace.uncertain += 1
        try:
            while len(statuses) <= len(rest):
                self.region("and", lambda: chain(len(statuses) - 1))
        finally:
            self._shell.scan.workspace.uncertain -= 1
        status = statuses[0]
        for (symbol, _), following in zip(rest, statuses[1:], strict=True):
            settles = symbol == "||"
            status = settles if settles in (status, following) else following if status is not None else None
        return status

    def run_case(self, command: Case) -> None:
        expander, arms = self._shell.expander, command.arms
        always_matches: list[bool] = []
        possible: set[int] = set()

        def match() -> None:
            subject = expander.text(command.subject)
            settled = False
            for number, arm in enumerate(arms):
                written = [expander.pattern(pattern) for pattern in arm.patterns]
                results = {patterns.matches(each, subject) for each in written}
                folded = {patterns.matches(each.lower(), subject.lower()) for each in written}  # as with `nocasematch`
                if not settled and results | folded != {False}:
                    possible.add(number)
                settled |= "*" in written or True in results & folded
            always_matches.append(settled)

        def run_from(first: int) -> None:
            for arm in arms[first:]:
                self._shell.run(arm.body)
                if not arm.falls_through:
                    break

        self._shell.for_each_choice(match)
        outcomes = [self._uncertain(lambda first=first: run_from(first)) for first in range(len(arms))]  # type: ignore[misc]
        if self._is_option_loop(command):
            outcomes = [outcome for number, outcome in enumerate(outcomes) if number in possible]
        self.join(outcomes if all(always_matches) and outcomes else [*outcomes, {}])

    def _is_option_loop(self, command: Case) -> bool:
        """There, an arm that does not match would take another option's value: a port for a host."""
        if not self.regions["break"] or self._variables.raw(ARGUMENTS) is None:
            return False
        return not any(arm.falls_through for arm in command.arms)

    def run_for(self, command: For) -> None:
        fields = self._shell.expander.fields
        lists: dict[tuple[str, ...], None] = {}
        self._shell.for_each_choice(lambda: lists.setdefault(tuple(f for word in command.words for f in fields(word))))
        items = [item for each in lists for item in each]

        def one_pass(item: Plain) -> None:
            self._variables.set(command.name, item)
            self._pass(command.body)

        def loop() -> None:
            if len(items) * self._passes > MAX_PASSES:
                self._until_stable(lambda: one_pass(widen(items)))
                return
            outer, self._passes = self._passes, self._passes * max(len(items), 1)
            try:
                for item in items:
                    if is_open(item) or item == OPAQUE or len(lists) > 1:  # it stands for any number of items
                        self._until_stable(lambda item=item: one_pass(item))  # type: ignore[misc]
                    else:
                        one_pass(item)
                if not items:
                    self._variables.attempt(lambda: one_pass(""))
            finally:
                self._passes = outer

        self.region("break", loop)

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
            elif not count:
                self._uncertain(lambda: self._pass(command.body))

        self.region("break", loop)

    def _pass(self, body: Command) -> None:
        self.region("continue", lambda: self._shell.run(body))

    def _until_stable(self, one_pass: Callable[[], object]) -> None:
        """Repeat until a pass brings no new value. A name that keeps changing becomes unknown."""
        variables = self._variables
        count = reading = 0
        while count < _STABLE_PASSES:
            inputs = [(stream, stream.left) for stream in self._shell.inputs.values()]
            changes, grown = self._uncertain(one_pass), False
            if changes.get(ENDED):
                return
            for name, value in changes.items():
                before = distinct(alternatives(variables.raw(name)))
                both = distinct([*before, *alternatives(value)])
                if len(both) > len(before):
                    variables.set(name, widen(both) if count and name != OUTPUT else one_of(both))
                    grown |= name != OUTPUT and distinct(alternatives(variables.raw(name))) != before
            # A pass that used up a line settles nothing: after two blank ones may come a host.
            if unfinished := [stream for stream, left in inputs if 0 < stream.left < left]:
                reading += 1
                for stream in unfinished if reading >= _STABLE_PASSES else ():
                    stream.forget()
            elif not grown:
                return
            count += bool(not unfinished or not count)

    def _uncertain(self, action: Callable[[], object]) -> Changes:
        workspace = self._shell.scan.workspace
        workspace.uncertain += 1
        try:
            return self._variables.attempt(action)
        finally:
            workspace.uncertain -= 1


def test(words: Sequence[str]) -> Status:
    """The simple forms of `[ ... ]`, as loops use them."""
    if not all(map(is_known, words)):
        return None
    if len(words) > 2 and words[0] == "!":
        return None if (inner := test(words[1:])) is None else not inner
    if len(words) == 2 and words[0] in ("-n", "-z"):
        return bool(words[1]) == (words[0] == "-n")
    if len(words) == 3 and words[1] in ("=", "==", "!=") and patterns.escape(words[2]) == words[2]:
        return (words[0] == words[2]) != (words[1] == "!=")
    if len(words) == 3 and words[1] in _COMPARISONS:
        left, right = (arithmetic.number(f"10#{word}") for word in words[::2])
        return None if left is None or right is None else _COMPARISONS[words[1]](left, right)
    return None


def _is_match(command: Command) -> bool:
    return isinstance(command, Test) and ["=~"] in command.words


def _cannot_fail(command: Command) -> bool:
    return isinstance(command, Simple) and (not command.words or command.words[0] in ("echo", "printf", "export"))
