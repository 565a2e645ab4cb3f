"""One running shell: its state, and the ways to run something once for each thing that may be so.

What a command does is left to `shell`, so that the modules in between can run commands without importing it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

from netguard.scan import options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.languages.bash.expansion import Expander
from netguard.scan.languages.bash.inputs import Input
from netguard.scan.languages.bash.state import Changes, Fork
from netguard.scan.languages.bash.syntax import Command, ProcessSubstitution, Substitution, Word
from netguard.scan.languages.bash.variables import ENDED, Exported, Variables
from netguard.scan.options import Arguments, OptionTable

Status = bool | None  # whether a command succeeds; None if that is not known
T = TypeVar("T")

_MERGED_PER_STEP = 32


class Region:
    """A stretch that may be left early: a function, a loop, one pass of it, or a chain of `&&`.

    In `f() { h=a; c && return; h=b; }`, the state at `return` is kept as an exit. When the region ends, its exits are
    merged with the state at its end, so `h` may be `a` or `b`.
    """

    def __init__(self, variables: Variables) -> None:
        self.exits: list[Changes] = []
        self._variables = variables
        self._depth = variables.depth

    def may_leave_here(self) -> None:
        changes = self._variables.changes_since(self._depth)
        if not has_ended(changes) and changes not in self.exits[-1:]:
            self.exits.append(changes)


def no_regions() -> dict[str, list[Region]]:
    return {"exit": [], "return": [], "break": [], "continue": [], "and": []}


def has_ended(changes: Changes) -> bool:
    return changes.get(ENDED) == "yes"


class Machine(ABC):
    def __init__(self, scan: Scan, invocation: Invocation, *, is_zsh: bool) -> None:
        self.scan = scan
        self.variables = Variables(scan, invocation, is_zsh=is_zsh)
        self.expander = Expander(scan, self.variables, self)
        self.inputs = {"0": Input(invocation.stdin)}
        self.capturing = invocation.captured  # something reads what is printed
        self.regions = no_regions()
        self.aliases: dict[str, str] = {}
        self.traps: list[str] = []
        self.folders: list[str] = []  # of `pushd`
        self._environment = Environment(Exported(self.variables), set_earlier=self.variables.exported_by_the_call)

    @abstractmethod
    def run(self, command: Command) -> Status: ...

    @abstractmethod
    def evaluate(self, source: str, via: str | None = None) -> None:
        """Run more source in this same shell, as `eval` does."""

    @abstractmethod
    def dispatch(self, argv: Sequence[str], *, functions: bool = True) -> Status:
        """Run an alias, a function, a builtin or a program."""

    @abstractmethod
    def picks_branch(self, condition: Command) -> bool:
        """Whether a branch that this condition rules out is skipped."""

    @abstractmethod
    def write(self, text: str) -> None:
        """Print to standard output."""

    @abstractmethod
    def substitute(self, substitution: Substitution) -> str: ...

    @abstractmethod
    def substitute_process(self, substitution: ProcessSubstitution) -> str: ...

    @abstractmethod
    def expand_detached(self, word: Word) -> str:
        """Expand text whose offsets are not those of the source: a here-document."""

    def invocation(self, argv: Sequence[str]) -> Invocation:
        return Invocation(argv, self._environment, self.variables.cwd, self.inputs["0"].rest, self.capturing)

    def for_each_option(self, action: Callable[[], T]) -> T | None:
        """Run `action`; if it reads a name that has several values, run it for each and give None."""
        try:
            return action()
        except Fork as raised:
            if raised.state is not self.variables:
                raise
            fork = raised
        # What is set from a name varies with it. A choice made at a place in the source may fall differently next time.
        origin = None if isinstance(fork.origin, int | tuple) else fork.origin
        self.merge(self.variables.each_pick(fork, lambda: self.for_each_option(action)), origin)
        return None

    def branch(self, action: Callable[[], object]) -> Changes:
        """Run what may not run, and undo it."""
        return self.variables.branch(action)[1]

    def branches(self, *actions: Callable[[], object]) -> None:
        """Exactly one of these runs."""
        self.merge([self.branch(action) for action in actions])

    def merge(self, outcomes: Sequence[Changes], origin: object = None) -> None:
        if not any(outcomes):
            return
        going_on = [outcome for outcome in outcomes if not has_ended(outcome)] or outcomes
        self.scan.budget.step(len(going_on) * sum(map(len, going_on)) // _MERGED_PER_STEP)
        self.variables.merge_linked(going_on, origin if len(going_on) == len(outcomes) else None)

    def region(self, how: str, action: Callable[[], object]) -> None:
        self.regions[how].append(region := Region(self.variables))
        try:
            _, last = self.variables.branch(action, certain=True)
        finally:
            self.regions[how].pop()
        self.merge([*region.exits, last])

    def leave(self, how: str, levels: int = 1) -> None:
        """`exit`, `return`, `break` or `continue`. The commands after it are still scanned."""
        if regions := self.regions.get(how):
            region = regions[-min(max(levels, 1), len(regions))]
            region.may_leave_here()
            self.scan.budget.charge_items(sum(map(len, region.exits[-1:])))
        if regions or how == "exit":
            self.variables.write(ENDED, "yes")


Builtin = Callable[[Machine, Sequence[str]], Status]


def parse_options(words: Sequence[str], with_values: str = "") -> Arguments:
    """A builtin's arguments. The letters in `with_values` each take a value."""
    return options.parse(words, OptionTable({f"-{letter}": 1 for letter in with_values}, operands_end_options=1))
