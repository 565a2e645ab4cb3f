"""One scan: how the front ends and handlers reach one another, and where one part of a call ends and the next begins.

A front end evaluates its language and calls `run` for each program and `code` for source in another language.
Both return what that would print, as partly known text.
"""

import functools
import importlib
import itertools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple, Protocol, TypeVar

from msgspec.structs import replace

from netguard.model import Destination, Fault, Findings, Gap, GapKind, Origin
from netguard.scan import cpython, generated, hosts_file
from netguard.scan.budget import MAX_DEPTH, MAX_SOURCE, STEPS, Budget, BudgetSpent, NestedTooDeeply, Pool
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.origins import Description, Origins
from netguard.scan.reporting import Reporter
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN, is_known, known_prefix
from netguard.scan.workspace import BINARY, Workspace

T = TypeVar("T")
F = TypeVar("F")

# `other` serves the interpreters that have no front end of their own: ruby, perl, php and the like.
LANGUAGES = frozenset({"bash", "pwsh", "python", "javascript", "cmd", "other"})

_BY_EXTENSION = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), "javascript"),
    **dict.fromkeys((".rb", ".pl", ".php", ".lua"), "other"),
    ".py": "python",
    ".ps1": "pwsh",
    ".bat": "cmd",
    ".cmd": "cmd",
}
_SHEBANG = re.compile(r"#![ \t]*(\S[^\n]*)")
_STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")
_SHORT_COMMAND = 2_000  # characters of bash, which are too few to gain from `cpython.run_deep`
_TIMES_OPEN = 3  # how often a script may run inside itself

# For the project's own code: each file that the call runs, and all of those together.
_PROJECT_FILE_STEPS = 7_000
_PROJECT_STEPS = 14_000


class Dispatcher(Protocol):
    """Knows programs and tools; the driver knows neither."""

    def run_program(self, scan: "Scan", invocation: Invocation) -> str: ...

    def describe(self, argv: Sequence[str]) -> Description: ...

    def run_unread(self, scan: "Scan", invocation: Invocation) -> str:
        """Report what the arguments of a program say, where nothing else is known of it."""

    def call_tool(self, scan: "Scan", name: str, arguments: Mapping[str, object], invocation: Invocation) -> None: ...


class CodeFile(NamedTuple):
    """A file whose code runs."""

    name: str | None  # as findings show it; None for the call's own text
    is_projects: bool  # committed or installed, and not touched by the call
    is_imported: bool = False
    size: int = 0
    pool: Pool | None = None  # what it draws on, if not the pool of its kind
    is_old: bool = False  # a committed function of an edited file, whose new lines give it nothing new to run
    is_repeat: bool = False  # a changed function that has been read in full before


_CALL_TEXT = CodeFile(None, is_projects=False)


@functools.cache
def _front_end(language: str) -> ModuleType:
    return importlib.import_module(f"netguard.scan.languages.{language}")


def _is_same_run(old: Invocation, new: Invocation) -> bool:
    if (old.argv, old.cwd, old.stdin) != (new.argv, new.cwd, new.stdin):
        return False
    return all(old.env.get(name) == new.env.get(name) for name in new.env.names_set_by_the_call())


class Scan(Reporter):
    def __init__(
        self, dispatcher: Dispatcher, workspace: Workspace, budget: Budget, registries: Mapping[str, Sequence[str]]
    ) -> None:
        super().__init__(Origins(dispatcher.describe), functools.partial(hosts_file.means_this_machine, workspace))
        self.registries = registries  # `registry:NAME` to its hosts
        self.workspace = workspace
        self.inherited = Environment({})  # the variables that the call starts with
        self.unread_setups: list[str] = []  # scripts such as `activate` that have run, and may have set the PATH
        self._changed_by: dict[str, Origin] = {}
        self.programs: list[str] = []  # those that are running, outermost first
        self.commands_started = 0  # the programs that code other than the project's has started
        self.budget = budget
        self._dispatcher = dispatcher
        self._states: dict[type, Any] = {}
        self._depth = 0
        self._sources = 0  # how many sources are open; only the outermost one is the call's own text
        self.file = _CALL_TEXT  # the innermost one that is running
        self._files: list[str | None] = []  # the names of all that are, outermost first
        self._running_scripts: list[tuple[str, Invocation]] = []  # each with its language
        self._probing: str | None = None  # the running script whose computed commands are routine
        self._project_pool = Pool(_PROJECT_STEPS)

    def findings(self, text: str) -> Findings:
        found = self._found.values()
        if not (found or self._unread or self.workspace.changes):  # as for most calls
            return Findings(text=text, folders=self.workspace.other_folders())
        by_kind: dict[type, list[Any]] = {Destination: [], Gap: [], Fault: []}
        for subject in found:
            by_kind[type(subject)].append(subject)
        return Findings(
            destinations=tuple(by_kind[Destination]),
            gaps=tuple(by_kind[Gap]),
            faults=tuple(by_kind[Fault]),
            changes=tuple(self.workspace.changes),
            changed_by=tuple(self._changed_by.items()),
            settings_written=tuple(self.workspace.settings_written()),
            text=text,
            folders=self.workspace.other_folders(),
            unread=tuple({(gap.origin.file, gap.kind): gap for gap in self._unread}.values()),
        )

    def state(self, kind: type[T]) -> T:
        """This call's one instance of `kind`, in which a handler keeps what earlier commands have set up."""
        if kind not in self._states:
            self._states[kind] = kind()
        found: T = self._states[kind]
        return found

    @property
    def in_call_text(self) -> bool:
        """The source being scanned is the call's own text, not a script or a nested string."""
        return self._sources <= 1 and self._context.file is None

    def at(self, start: int, end: int) -> None:
        """What is reported next comes from these characters of the source being scanned."""
        if self.in_call_text:
            self._span = (start, end)

    def unknown_code(self, text: str) -> None:
        """`text` would be run, and is not known."""
        if DOWNLOADED in text:
            self.gap(GapKind.DOWNLOADED_CODE)
        elif not self._probing or self._context.file != self._probing:
            self.gap(GapKind.COMPUTED_COMMAND)

    def run(self, invocation: Invocation) -> str:
        """Start a program, with no shell involved."""
        self.budget.step()
        self.workspace.work_in(invocation.cwd)
        outer = self.origins.context
        self.origins.enter_program(invocation.argv, is_typed=self._context.file is None and outer.script is None)
        self.programs.append(invocation.argv[0])
        if not self.in_project_code:
            self.commands_started += 1
        changes = len(self.workspace.changes)
        start = functools.partial(self._dispatcher.run_program, self, invocation)
        try:
            return self.attempt(functools.partial(self._deeper, start), UNKNOWN)
        finally:
            self.programs.pop()
            if len(self.workspace.changes) > changes:
                self._note_changer(len(self.workspace.changes) - changes)
            self.origins.context = outer

    def _note_changer(self, count: int) -> None:
        """The running program made the last `count` changes, unless one that it started did."""
        origin = self.origins.origin()
        for path in itertools.islice(reversed(self.workspace.changes), count):
            self._changed_by.setdefault(path, origin)

    def tool(self, name: str, arguments: Mapping[str, object], invocation: Invocation) -> None:
        """Call an agent's tool, as dsh's `tools.bash(...)` does."""
        self._dispatcher.call_tool(self, name, arguments, invocation)

    def code(self, language: str, source: str, invocation: Invocation, *, via: str | None = None) -> str:
        """Run source code in a process of its own."""
        if language not in LANGUAGES:
            self.gap(GapKind.UNKNOWN_LANGUAGE)
            return UNKNOWN
        front_end = _front_end(language)
        self.workspace.work_in(invocation.cwd)
        outer = self.origins.context
        self.origins.enter_language(language)
        evaluate = functools.partial(front_end.scan_source, self, source, invocation)
        if language != "bash" or len(source) > _SHORT_COMMAND:
            evaluate = functools.partial(cpython.run_deep, evaluate)
        try:
            return self.nested(source, evaluate, via=via)
        finally:
            self.origins.context = outer

    def nested(self, source: str, evaluate: Callable[[], T], *, via: str | None = None) -> T | str:
        """Evaluate further source, such as the argument of `eval`, within the limits and with spans left alone."""
        if len(source) > MAX_SOURCE:
            raise BudgetSpent(f"source longer than {MAX_SOURCE:,} characters")
        is_all_unknown = not is_known(source) and not source.strip(f"{HOLES} \t\n")
        if is_all_unknown or DOWNLOADED in source:
            self.unknown_code(source)
        if is_all_unknown:
            return UNKNOWN
        self.budget.step()
        self.budget.charge_parsing(len(source))
        outer = self.origins.context
        if via:
            self._note_script(via)
        self.origins.enter_code()
        self._sources += 1
        try:
            return self._deeper(evaluate, via)
        finally:
            self._sources -= 1
            self.origins.context = outer

    def attempt(self, evaluate: Callable[[], T], fallback: F) -> T | F:
        """Evaluate one command or statement. If it passes a limit, report a gap and give `fallback`.

        What it spends is not taken from the commands after it. The project's own code has only its file's allowance.
        """
        is_outermost = self._depth <= 1 and not self._files
        if self._context.is_skimmed:
            return self._caught(evaluate, fallback, ends_recursion=False)
        outer = self.budget.open(self.budget.left, self.budget.shared)
        try:
            return self._caught(evaluate, fallback, ends_recursion=is_outermost)
        finally:
            self.budget.close(outer)

    def code_file(self, path: str, cwd: str, *, is_imported: bool = False) -> CodeFile:
        workspace = self.workspace
        size = min(workspace.size(path, cwd), MAX_SOURCE)
        file = CodeFile(workspace.short_name(path, cwd), workspace.is_projects(path, cwd), is_imported, size)
        if not file.is_projects:
            self.budget.grant(size)
        return file

    def in_file(self, path: str, cwd: str, evaluate: Callable[[], str]) -> str:
        """Evaluate the code of a script, a makefile or the like. A limit that it passes ends that file alone."""
        return self.within(self.code_file(path, cwd), evaluate, UNKNOWN)

    def within(self, file: CodeFile, evaluate: Callable[[], T], fallback: T) -> T:
        """As `in_file`, for a file that is entered again and again, as a module is by calls to its functions."""
        is_first = file.name not in self._files
        is_skimmed = file.is_projects or file.pool is not None
        previous = self.file, self._context, self.origins.context
        if file.name and file.size and not file.is_imported:
            self._note_script(file.name)
        outer = self.budget.open(*self._allowance(file))
        self._context = replace(
            self._context, file=file.name, in_project_code=file.is_projects, is_skimmed=is_skimmed, is_old=file.is_old
        )
        self.workspace.is_project_running = file.is_projects
        self.file = file
        self._files.append(file.name)
        try:
            return self._caught(evaluate, fallback, ends_recursion=is_first)
        finally:
            self._files.pop()
            self.file, self._context, self.origins.context = previous
            self.workspace.is_project_running = self.file.is_projects
            self.budget.close(outer)

    def read_script(self, path: str, invocation: Invocation) -> str | None:
        """The text of a script that is about to run. None if there is none, with a gap where there may be by then."""
        if path in _STANDARD_INPUT:
            return invocation.stdin
        if generated.sets_up_a_shell(self.workspace, path, invocation.cwd):
            self.unread_setups.append(self.workspace.resolve(path, invocation.cwd))
            return None
        text = self.workspace.read(path, invocation.cwd)
        if text is None and self.workspace.has_downloads:
            self.gap(GapKind.DOWNLOADED_CODE, "a script that does not exist yet")
        elif text is None and not is_known(path):
            self.unknown_code(path)
        elif text == BINARY or (text and generated.is_generated(self.workspace, path, invocation.cwd, text)):
            return None
        return text

    def script(self, invocation: Invocation, language: str | None = None) -> str:
        """Run the file `argv[0]`: in `language`, or else as its first line or its extension says."""
        path = invocation.argv[0]
        file = self.code_file(path, invocation.cwd)
        if not file.size and not is_known(self.workspace.resolve(path, invocation.cwd)):
            return self._run_script(invocation, language, file.name, False)  # any gap is that of the starting code
        unread = len(self._unread)
        is_typed = self._context.file is None
        output = self.within(file, lambda: self._run_script(invocation, language, file.name, is_typed), UNKNOWN)
        if len(self._unread) > unread:  # what was skipped may be what fetches the URL in its arguments
            self._dispatcher.run_unread(self, invocation)
        return output

    def _run_script(self, invocation: Invocation, language: str | None, name: str | None, is_typed: bool) -> str:
        path = invocation.argv[0]
        text = self.read_script(path, invocation)
        if text is None:
            return UNKNOWN
        if is_typed:
            self.origins.enter_script(path)
        if language is None and (shebang := _SHEBANG.match(known_prefix(text))):
            return self.run(invocation.running(*shebang[1].split(), *invocation.argv))
        language = language or _BY_EXTENSION.get(os.path.splitext(path)[1].lower(), "bash")
        alike = [one for its_language, one in self._running_scripts if its_language == language]
        if not self.workspace.changes and any(_is_same_run(one, invocation) for one in alike):
            return UNKNOWN  # as after `exec sudo "$0" "$@"`: it can find nothing that the running one does not
        if self._files.count(name) > 2 * _TIMES_OPEN:  # once for its first line, and once for its interpreter
            raise NestedTooDeeply("a script that runs itself")
        outer = self._probing
        self._probing = name if generated.probes_for_tools(self.workspace, path, invocation.cwd) else None
        self._running_scripts.append((language, invocation))
        try:
            return self.code(language, text, invocation)
        finally:
            self._running_scripts.pop()
            self._probing = outer

    def _note_script(self, name: str) -> None:
        if self._context.file is None and self._depth == 1:  # the call's own code reads a file in, as `source` does
            self.origins.enter_script(name)

    def _allowance(self, file: CodeFile) -> tuple[int, Pool]:
        if file.pool:
            return self.budget.share_of(file.pool), file.pool
        if file.is_projects:
            return _PROJECT_FILE_STEPS, self._project_pool
        return STEPS + file.size, self.budget.shared

    def _caught(self, evaluate: Callable[[], T], fallback: F, *, ends_recursion: bool) -> T | F:
        try:
            return evaluate()
        except (NestedTooDeeply, RecursionError) as error:
            if not ends_recursion:
                raise
            self.gap(GapKind.BUDGET, str(error) if isinstance(error, BudgetSpent) else "nested too deeply")
        except BudgetSpent as spent:
            self.gap(GapKind.BUDGET, str(spent))
        return fallback

    def _deeper(self, evaluate: Callable[[], T], file: str | None = None) -> T:
        if self._depth >= MAX_DEPTH:
            raise NestedTooDeeply(f"programs nested more than {MAX_DEPTH} deep")
        context = self._context
        if file or context.access or context.method:
            self._context = replace(context, file=file or context.file, access=None, method=None)
        self._depth += 1
        try:
            return evaluate()
        finally:
            self._depth -= 1
            self._context = context
