"""Runs a parsed script as far as that can be done without running anything."""

import functools
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Any, cast

from netguard.model import GapKind
from netguard.scan import drives, windows
from netguard.scan.budget import MAX_SOURCE
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.bash import builtins, conditions, declarations, lines, patterns, syntax
from netguard.scan.languages.bash.flow import Flow
from netguard.scan.languages.bash.inputs import JOINED, Input
from netguard.scan.languages.bash.machine import Machine, Status, no_regions
from netguard.scan.languages.bash.redirects import note_race, open_streams
from netguard.scan.languages.bash.simple_commands import DECLARATIONS
from netguard.scan.languages.bash.syntax import Assignment, Command, Function, ParseError, Redirect, Simple, Word
from netguard.scan.languages.bash.values import Linked, Plain, Value, array_of, distinct, join, options
from netguard.scan.languages.bash.variables import ARGUMENTS, ENDED, EXPORTED, FUNCTION, OUTPUT
from netguard.scan.toolkit import dotnet_sdk
from netguard.scan.values import UNKNOWN, derived, is_known

_MAX_RECURSION = 4  # calls of a function from itself that are followed with their own arguments
_FIRST_SPARE_DESCRIPTOR = 1_000_000
# Functions that a shell calls by itself.
_HOOKS = {
    FUNCTION + name: name
    for name in ("command_not_found_handle", "command_not_found_handler", "chpwd", "zshexit", "TRAPEXIT", "TRAPDEBUG")
}
_SEQUENCES = frozenset({syntax.Block, syntax.AndOr, syntax.If, syntax.Pipeline, syntax.Subshell, Function})


class Shell(Machine):
    def __init__(self, scan: Scan, invocation: Invocation, *, is_zsh: bool) -> None:
        super().__init__(scan, invocation, is_zsh=is_zsh)
        self.flow = Flow(self)
        self._inherited = invocation.env
        self._arguments_given = invocation.argv[1:]
        self._switches: conditions.Switches | None = None  # of a script that is a file
        self._calls: list[tuple[int, Sequence[str]]] = []
        self._has_spans = scan.in_call_text
        self._detached = 0  # above zero in text whose offsets are not those of the source

    def run_script(self, source: str) -> str:
        if self.scan.file.name and not self.scan.in_project_code:
            self._switches = conditions.Switches(self.variables, source, self._arguments_given)
        if not self.scan.in_call_text and (startup := self._inherited.get("BASH_ENV")):
            self.for_each_option(lambda: builtins.source(self, [startup]))
        self._run_source(source)
        if not self.variables.values.keys().isdisjoint(_HOOKS):
            self.traps += [f"{name} {UNKNOWN}" for key, name in _HOOKS.items() if key in self.variables]
        self._run_traps(0)
        del self.flow, self.expander  # with no cycle left, a scan's memory is freed at once
        return _as_text(self.variables.values.get(OUTPUT, ""))

    def _run_traps(self, first: int) -> None:
        """At the end of the shell or subshell that set them, while its functions and variables are there."""
        for trap in self.traps[first:]:
            self.variables.write(ENDED, None)
            self.evaluate(trap)
        del self.traps[first:]

    def evaluate(self, source: str, via: str | None = None) -> None:
        self.scan.nested(source, lambda: self._run_source(source), via=via)

    def _run_source(self, source: str) -> str:
        for command in lines.commands(source, self.variables.is_zsh, functools.partial(self._unreadable, source)):
            self.run(command)
        return ""

    def _unreadable(self, source: str, error: ParseError, position: int) -> bool:
        """Report it, and say whether to read on. In the project's own code no gap would explain a false finding."""
        self.scan.at(source.rfind("\n", 0, max(position - 1, 0)) + 1, min(position + 1, len(source)))
        if is_known(source):
            self.scan.gap(GapKind.PARSE_ERROR, str(error))
        else:
            self.scan.unknown_code(source)
        self.write(UNKNOWN)
        return not self.scan.in_project_code

    def run(self, command: Command) -> Status:
        scan, runner = self.scan, _RUNNERS[type(command)]
        scan.budget.step()
        if scan.in_project_code:
            return None if self.variables.values.get(ENDED) == "yes" else runner(self, command)
        if program := self._plain_program(command):
            return self.for_each_option(lambda: self._start(program))
        if type(command) in _SEQUENCES or self._calls or self.regions["break"]:
            return runner(self, command)
        return self._attempt(runner, command)

    def _plain_program(self, command: Command) -> Simple | None:
        """The command, if it only starts a program with words that need no expanding, as most do."""
        if type(command) is not Simple or command.assignments or command.redirects or self.aliases:
            return None
        name = command.words[0]
        if set(map(type, command.words)) != {str} or name in builtins.BUILTINS or name in DECLARATIONS:
            return None
        return None if f"{FUNCTION}{name}" in self.variables.values else command

    def _start(self, program: Simple) -> Status:
        """The driver gives each program a budget of its own, so none is opened here."""
        self._at(program)
        return self.dispatch(cast("list[str]", program.words))

    def _attempt(self, runner: Callable[["Shell", Any], Status], command: Command) -> Status:
        """A command that spends its budget ends alone. A loop or a function's call counts as one command."""
        status = self.scan.attempt(lambda: runner(self, command), UNKNOWN)
        if isinstance(status, str):
            self.write(status)
            return None
        return status

    def picks_branch(self, condition: Command) -> bool:
        return self.scan.in_project_code or bool(self._switches and self._switches.decide(condition))

    def write(self, text: str) -> None:
        if self.capturing and text:
            self._append_output(text)

    def substitute(self, substitution: syntax.Substitution) -> str:
        """A command that starts again for each possible output does not work them all out again."""
        origin = (id(substitution), len(self._calls))
        outputs = self.variables.just_offered(origin) or self._outputs(substitution.body)
        output = outputs[0] if len(outputs) == 1 else self.variables.choose(origin, outputs)
        return _as_text(output).rstrip("\n").replace("\0", "")

    def _outputs(self, body: Command) -> Sequence[Plain]:
        if isinstance(body, Simple) and not body.words and not body.assignments:  # `$(<file)`
            body = body._replace(words=["cat"])
        inputs, self.inputs = self.inputs, {name: each for name, each in self.inputs.items() if each is not JOINED}
        try:
            return distinct(options(self._capture(body, inputs["0"])))
        finally:
            self.inputs = inputs

    def substitute_process(self, substitution: syntax.ProcessSubstitution) -> str:
        output = self._capture(substitution.body, self.inputs["0"] if substitution.reads else Input(UNKNOWN))
        path = f"/dev/fd/{_FIRST_SPARE_DESCRIPTOR + len(self.scan.workspace.changes)}"
        self.scan.workspace.write(path, "/", _as_text(output))
        return path

    def expand_detached(self, word: Word) -> str:
        self._detached += 1
        try:
            return self.expander.text(word)
        finally:
            self._detached -= 1

    def dispatch(self, argv: Sequence[str], *, functions: bool = True) -> Status:
        name = argv[0].removeprefix("=")  # in zsh, `=curl` is the path of curl
        argv = argv if name == argv[0] else [name, *argv[1:]]
        if functions and (alias := self.aliases.pop(name, None)) is not None:
            try:
                self.evaluate(f"{alias} {shlex.join(argv[1:])}")
            finally:
                self.aliases[name] = alias
        if drives.ON_WINDOWS:
            argv = self._on_windows(argv)
        if functions and (function := self._function(name)):
            return self._call(function, argv[1:])
        if builtin := builtins.BUILTINS.get(name):
            return builtin(self, argv[1:])
        if name in DECLARATIONS:
            declarations.declare(self, name, argv[1:])
            return None
        invocation = self.invocation(argv)
        self.write(self.scan.run(invocation))
        if name == "dotnet" and self.scan.in_project_code and list(argv[1:]) == ["--version"]:
            return dotnet_sdk.is_ready(self.scan, invocation) or None
        return None

    def _on_windows(self, argv: Sequence[str]) -> list[str]:
        """Git Bash takes a backslash in a program's path, and any program opens a share that it is given."""
        if argv[0] not in ("echo", "printf"):
            for word in argv:
                if word.startswith(("//", "\\\\")):
                    windows.report_share(self.scan, word)
        return [windows.slashed(argv[0]), *argv[1:]]

    def _function(self, name: str) -> Function | None:
        key = FUNCTION + name
        if key not in self.variables.values:
            if self.scan.in_call_text or not (source := self._inherited.get(f"BASH_FUNC_{name}%%")):
                return None
            self.evaluate(f"{name}() {source.removeprefix('()')}")
        function = self.variables.get(key)
        if isinstance(function, str):
            self.scan.unknown_code(function)
        return function if isinstance(function, Function) else None

    def _call(self, function: Function, arguments: Sequence[str]) -> Status:
        if sum(called == id(function) for called, _ in self._calls) >= _MAX_RECURSION:
            arguments = [derived(*arguments)]
        if self._calls.count((id(function), arguments)) > 1:
            self.write(UNKNOWN)
            return None
        variables = self.variables
        self._calls.append((id(function), arguments))
        variables.frames.append({ARGUMENTS: variables.read(ARGUMENTS)})
        variables.write(ARGUMENTS, array_of(arguments))
        statuses: list[Status] = []
        try:
            self.region("return", lambda: statuses.append(self.run(function.body)))
        finally:
            self._calls.pop()
            for name, saved in variables.frames.pop().items():
                variables.write(name, saved)
        # As in `has() { command -v "$1"; }`. A `return` may have ended it with another status.
        return statuses[0] if self.scan.in_project_code and "return" not in function.source else None

    def _simple(self, command: Simple) -> Status:
        return self.for_each_option(lambda: self._simple_once(command))

    def _simple_once(self, command: Simple) -> Status:
        self._at(command)
        words = command.words
        if words and isinstance(name := words[0], str) and name in DECLARATIONS:
            return self._redirected(command, lambda: declarations.declare_words(self, name, words[1:]))
        argv = self._arguments(words)
        if not argv:
            for assignment in command.assignments:
                declarations.assign(self, assignment)
            return self._redirected(command, lambda: None)
        if command.assignments:
            return self._redirected(command, lambda: self._with_variables(command, argv))
        if argv == ["exec"]:
            self.inputs, files, _ = open_streams(self, command.redirects)
            for path, _ in files:
                self.scan.workspace.write(path, self.variables.cwd, UNKNOWN)
            return None
        return self._redirected(command, lambda: self.dispatch(argv))

    def _arguments(self, words: Sequence[Word | Assignment]) -> list[str]:
        variables = self.variables
        if len(words) == 2 and variables.values[ARGUMENTS] is None and words[1] == [syntax.Parameter("@", True)]:
            # `main "$@"` ends many a script that is pasted whole, and the harness's shell has no arguments.
            words = words[:1] if f"{FUNCTION}{words[0]}" in variables else words
        argv: list[str] = []
        for word in words:
            if isinstance(word, str):
                argv.append(word)
            elif isinstance(word, list):
                argv += self.expander.fields(word)
        if variables.is_zsh and argv and re.match(r"[\w.-]+ ", argv[0]):  # an option may make zsh split it after all
            argv[:1] = argv[0].split()
        return argv

    def _with_variables(self, command: Simple, argv: Sequence[str]) -> Status:
        variables = self.variables
        saved = {key: variables.read(key) for each in command.assignments for key in (each.name, EXPORTED + each.name)}
        try:
            for assignment in command.assignments:
                declarations.assign(self, assignment)
                variables.write(EXPORTED + assignment.name, "yes")
            self._at(command)
            return self.dispatch(argv)
        finally:
            for key, value in saved.items():
                variables.write(key, value)

    def _at(self, command: Simple | syntax.Redirected) -> None:
        if self._has_spans and not self._detached:
            self.scan.at(command.start, command.end)

    def _redirected(self, command: Simple | syntax.Redirected, action: Callable[[], Status]) -> Status:
        self._at(command)
        return self._with_streams(command, command.redirects, action) if command.redirects else action()

    def _with_streams(
        self, command: Simple | syntax.Redirected, redirects: Sequence[Redirect], action: Callable[[], Status]
    ) -> Status:
        streams, variables = open_streams(self, redirects), self.variables
        self._at(command)
        before, cwd = (self.inputs, self.capturing, variables.read(OUTPUT)), variables.cwd
        self.inputs = streams.inputs
        if streams.diverted:
            self.capturing = bool(streams.files)
            variables.write(OUTPUT, "")
        try:
            status = action()
            for path, appends in streams.files:
                self.scan.workspace.write(path, cwd, _as_text(variables.raw(OUTPUT)), append=appends)
            return status
        finally:
            self.inputs, self.capturing = before[:2]
            if streams.diverted:
                variables.write(OUTPUT, before[2])

    def _capture(self, command: Command, stdin: Input, *, capturing: bool = True) -> Value:
        """Run in a subshell, and give what it printed."""

        def run() -> None:
            self.variables.write(OUTPUT, "")
            self.variables.write(ENDED, None)
            if self.scan.in_call_text and self._plain_program(command):  # it cannot leave the subshell early
                self.run(command)
            else:
                outer_traps = len(self.traps)
                self.region("exit", lambda: self.run(command))
                self._run_traps(outer_traps)

        before = self.inputs, self.capturing, self.regions
        self.inputs, self.capturing = {**self.inputs, "0": stdin}, capturing
        self.regions = no_regions()
        try:
            output: Value = self.variables.branch(run, certain=True)[1][OUTPUT]
            return output
        finally:
            self.inputs, self.capturing, self.regions = before

    def _append_output(self, output: Value) -> None:
        earlier = self.variables.raw(OUTPUT)
        if isinstance(earlier, Linked) or isinstance(output, Linked):
            joined = [_as_text(a) + _as_text(b) for a in options(earlier) for b in options(output)]
            self.scan.budget.charge_copying(sum(map(len, joined)) // len(joined))
            self.variables.write(OUTPUT, join(joined))
        else:
            text = _as_text(earlier) + _as_text(output)
            self.scan.budget.charge_appending(len(text))
            self.variables.write(OUTPUT, text if len(text) <= MAX_SOURCE else derived(text))

    def _subshell(self, command: syntax.Subshell) -> None:
        output = self._capture(command.body, self.inputs["0"], capturing=self.capturing)
        if self.capturing:
            self._append_output(output)

    def _whole_pipeline(self, command: syntax.Pipeline) -> None:
        self._pipeline(command.commands, self.inputs["0"])
        self.for_each_option(lambda: note_race(self, command.commands))

    def _pipeline(self, stages: Sequence[Command], stdin: Input) -> None:
        for position, stage in enumerate(stages[:-1], 1):
            outputs = distinct(options(self._capture(stage, stdin)))
            if len(outputs) > 1:
                rest = stages[position:]
                self.branches(*(functools.partial(self._pipeline, rest, Input(_as_text(o))) for o in outputs))
                return
            stdin = Input(_as_text(outputs[0]))
        if self.variables.is_zsh:  # there the last stage runs in the shell itself, so `echo a | read x` sets x
            self._run_reading(stages[-1], stdin)
            return
        output = self._capture(stages[-1], stdin, capturing=self.capturing)
        if self.capturing:
            self._append_output(output)

    def _run_reading(self, command: Command, stdin: Input) -> None:
        inputs, self.inputs = self.inputs, {**self.inputs, "0": stdin}
        try:
            self.run(command)
        finally:
            self.inputs = inputs

    def _block(self, command: syntax.Block) -> Status:
        status = None
        for each in command.commands:
            status = self.run(each)
        return status

    def _test(self, command: syntax.Test) -> Status:
        if ["=~"] in command.words:
            return self.for_each_option(lambda: self._match(command.words))
        if self.scan.in_project_code and "(" not in command.words and ("&&" in command.words or "||" in command.words):
            return self.for_each_option(lambda: conditions.combined(command.words, self._compare))
        return self.for_each_option(lambda: self._compare(command.words))

    def _compare(self, words: Sequence[Word]) -> Status:
        texts = [self.expander.text(word) for word in words]
        if len(texts) == 3 and texts[1] in ("=", "==", "!=") and self.scan.in_project_code and is_known(texts[2]):
            matches = patterns.matches_in_any_case(self.expander.pattern(words[2]), texts[0])
            return None if matches is None else matches != (texts[1] == "!=")
        return builtins.test(self, texts)

    def _match(self, words: Sequence[Word]) -> Status:
        texts = [self.expander.text(word) for word in words[:2]] + [self.expander.regex(word) for word in words[2:]]
        groups = patterns.groups(self.scan.budget, texts[2], texts[0]) if len(words) == 3 else []
        self.variables.write("BASH_REMATCH", array_of(groups or [derived(*texts)]))
        return bool(groups) or None

    def _arithmetic(self, command: syntax.Arithmetic) -> Status:
        value = self.for_each_option(lambda: self.expander.calculate(self.expander.text(command.expression)))
        return None if value is None else bool(value)


_RUNNERS: dict[type, Callable[[Shell, Any], Status]] = {
    Simple: Shell._simple,
    syntax.Block: Shell._block,
    syntax.Pipeline: Shell._whole_pipeline,
    syntax.Subshell: Shell._subshell,
    syntax.Test: Shell._test,
    syntax.Arithmetic: Shell._arithmetic,
    syntax.AndOr: lambda shell, command: shell.flow.run_and_or(command),
    syntax.If: lambda shell, command: shell.flow.run_if(command),
    syntax.Case: lambda shell, command: shell.flow.run_case(command),
    syntax.For: lambda shell, command: shell.flow.run_for(command),
    syntax.While: lambda shell, command: shell.flow.run_while(command),
    syntax.Not: lambda shell, command: None if (status := shell.run(command.body)) is None else not status,
    Function: lambda shell, command: shell.variables.write(FUNCTION + command.name, command),
    syntax.Redirected: lambda shell, command: shell.for_each_option(
        lambda: shell._redirected(command, lambda: shell.run(command.body))
    ),
}


def _as_text(output: Value) -> str:
    """Where the output depends on a branch, each version on lines of its own."""
    if isinstance(output, str):
        return output
    texts = [text for text in distinct(options(output)) if isinstance(text, str) and text]
    return "".join(text if text.endswith("\n") or len(texts) == 1 else f"{text}\n" for text in texts)
