"""What the interpreter knows of one process, and how it counts its work."""

import ast
from collections.abc import Callable
from typing import Any, ClassVar

from netguard.scan.abstract import subcommands
from netguard.scan.abstract.effort import effort
from netguard.scan.abstract.memory import Memory
from netguard.scan.abstract.objects import Call, Function, Scope, Seq, Table, Unit, Unset, Value
from netguard.scan.alternatives import ABSENT, OneOf, options
from netguard.scan.budget import ITEMS_PER_STEP, BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.secrets import is_secret_name
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

_EXACT_STEPS = 20_000  # after these, loops and repeated calls are summarised
_EXACT_PROJECT_STEPS = 600  # the same in the project's own code, which has few steps in all
_QUIET_STEPS = 400
_CHARACTERS_PER_EXACT_STEP = 8  # a longer program gets more
_NODES_PER_CHARGE = 256
_NODES_PER_STEP = 4


class SpeculationEnded(Exception):
    """Code that nothing calls is not worth a spent budget."""


class ProgramEnded(Exception):
    """The program has shown its help, and goes no further."""


class Frame:
    __slots__ = ("function", "returned", "this", "yielded")

    def __init__(self, function: Function | None, this: Value) -> None:
        self.function = function
        self.this = this
        self.returned: list[Value] = []
        self.yielded: list[Value] = []


class State:
    language: ClassVar[str]
    _handlers: ClassVar[dict[type, Callable[[Any, Any], Any]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {}

    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        self.scan = scan
        self.invocation = invocation
        self.main_text = ""
        self.source = ""  # the program's text, as long as it has imported no file
        self.memory = Memory(scan.workspace)
        self.main = self.scope = Scope(None, unit, "module")
        self.frame = Frame(None, None)
        self.variables = Table({}, "environment")  # only those that the program sets
        self.process = Table({"cwd": invocation.cwd})
        self.modules: dict[str, Value] = {}
        self.imported_scopes: dict[str | None, Scope] = {}  # the variables of each module that has run
        self.files: dict[tuple[str, str, int], str] = {}
        self.node: ast.AST | None = None  # what a finding is attributed to
        self.steps = 0
        self.outside_effects = 0  # how often a library was asked for something outside the process
        self.speculating = False  # in a function that nothing calls: its parameters are no reason for a gap
        self.is_quiet = False  # all its code so far is the project's own, and shows no way to reach out
        self.only_imports = unit.path is None  # so far it has called nothing, and no import has started anything
        self.only_asks = False  # the project's program is asked for its help or its version
        self.light_edits: set[str | None] = set()  # changed files whose new lines show no way to reach out
        argv = list(invocation.argv)
        self._arguments = Seq([*argv, UNKNOWN], 1) if argv == [self.language] else Seq(argv)  # a tool's are not known
        self._nodes = 0
        effort.values = 0  # what an earlier scan left must not change this one's answer
        self._exact_steps = _EXACT_STEPS + size // _CHARACTERS_PER_EXACT_STEP

    @property
    def cwd(self) -> str:
        found = self.process.entries["cwd"]
        return str(options(found)[-1])

    @property
    def picks_branches(self) -> bool:
        """A branch that surely does not run is skipped. In new code all count, as it may be written to mislead."""
        return self.scan.in_project_code or self.scope.unit.path in self.light_edits

    @property
    def picks_subcommands(self) -> bool:
        """Not in an edited module: its importer may start a new subcommand, whatever the command line says."""
        return self.scan.in_project_code or (self.picks_branches and self.scope.unit is self.main.unit)

    @property
    def is_hurried(self) -> bool:
        """The project's own code has few steps in all, and a light edit to one of its modules changes little."""
        unit = self.scope.unit
        return self.scan.in_project_code or (unit.path in self.light_edits and unit is not self.main.unit)

    @property
    def summarising(self) -> bool:
        return self.steps > (_EXACT_PROJECT_STEPS if self.is_hurried else self._exact_steps)

    def step(self, count: int = 1) -> None:
        count += effort.take_steps()
        self.steps += count
        self.scan.budget.step(count)
        if self.is_quiet and self.steps > _QUIET_STEPS:
            raise BudgetSpent("too many steps")
        if self.speculating and self.steps > self._exact_steps:
            raise SpeculationEnded

    def charge_items(self, count: int) -> None:
        self.step(count // ITEMS_PER_STEP)

    def charged(self, value: Value) -> Value:
        """Charge for a value that was just built."""
        for one in options(value):
            if isinstance(one, str):
                self.scan.budget.text(one)
            elif type(one) is Seq:
                self.charge_items(len(one.items) // 2)  # copying an item is quicker than visiting it
        if type(value) is OneOf:
            self.charge_items(2 * len(value.options))  # each was made, and then compared
        return value

    def run(self, node: ast.AST) -> Any:
        """An expression gives its value, and a statement says how control leaves it.

        A node of type `BinOp` is handled by the method `_binop`, and so on.
        """
        self._nodes += 1
        if self._nodes == _NODES_PER_CHARGE:  # `a[a[a[0]++]++]++` evaluates its target several times at each level
            self._nodes = 0
            self.scan.budget.step(_NODES_PER_CHARGE // _NODES_PER_STEP)
        try:
            handler = self._handlers[type(node)]
        except KeyError:
            handler = self._handlers[type(node)] = getattr(type(self), f"_{type(node).__name__.lower()}")
        return handler(self, node)

    def point_at(self, node: ast.AST) -> None:
        if self.scope.unit is self.main.unit:
            self.node = node

    def locate(self) -> None:
        """Call before reporting."""
        self.outside_effects += 1
        self.mark_place()

    def mark_place(self) -> None:
        if self.node is not None and self.scan.in_call_text:
            self.scan.at(*self.main.unit.span(self.node))

    def end_program(self) -> None:
        """Only where that is certain: in a branch, the other branches go on."""
        if not self.memory.depth:
            raise ProgramEnded

    def exit(self, _: Call) -> Value:
        """What follows `exit()` counts as any branch does, unless the project's program was only asked for help."""
        if self.picks_branches and subcommands.only_asks(self.arguments()):
            self.end_program()
        return UNKNOWN

    def variable(self, name: Value) -> Value:
        if not isinstance(name, str) or not is_known(name):
            return UNKNOWN
        found = self.variables.entries.get(name, self.invocation.env.get(name))
        return Unset(OPAQUE if is_secret_name(name) or name.endswith("PORT") else UNKNOWN) if found is None else found

    @property
    def given_words(self) -> list[str] | None:
        """The arguments of a script that is a file. None unless all are known."""
        arguments = self.arguments()
        words = arguments.items[1:]
        is_exact = arguments.firm is None and all(type(word) is str and is_known(word) for word in words)
        return words if is_exact and self.main.unit.path else None

    def lacks_switch(self, words: Value, switch: Value) -> bool:
        """For `"--push" in sys.argv`: this list is the script's command line, which does not have that word."""
        if not (type(switch) is str and switch.startswith("-") and is_known(switch) and type(words) is Seq):
            return False
        given, listed = self.given_words, words.items
        if given is None or words.firm is not None or words.taken is not ABSENT or switch in listed:
            return False
        before = listed[: max(len(listed) - len(given), 0)]
        names_the_script = bool(before) and before[-1] in (self.invocation.argv[0], self.main.unit.path)
        return listed[len(before) :] == given and (names_the_script or (bool(given) and not before))

    def arguments(self) -> Seq:
        """The script's name and arguments, as the program has left them."""
        library: Table | None = self.modules.get("<sys>")
        replaced = library.entries.get("sys.argv") if library else None
        if replaced is None:
            return self._arguments
        return replaced if type(replaced) is Seq else Seq([UNKNOWN], 0)
