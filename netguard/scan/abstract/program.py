"""A whole program: its own statements, and then the code that may run though nothing was seen to call it."""

import ast
import contextlib
import functools
from collections.abc import Sequence

from netguard.scan.abstract import constants, load_checks, subcommands
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.objects import Bound, Call, Function, Passed, Table
from netguard.scan.abstract.state import ProgramEnded, SpeculationEnded
from netguard.scan.abstract.statements import Statements
from netguard.scan.alternatives import options
from netguard.scan.budget import BudgetSpent
from netguard.scan.values import UNKNOWN


class Interpreter(Statements):
    def top_level(self, body: Sequence[ast.stmt]) -> None:
        """The statements of the call's own code. One that passes a limit does not hide those after it."""
        if not self.scan.in_call_text or self.scope is not self.main:
            self.block(body)
            return
        statements = iter(body)
        while self.scan.attempt(lambda: self._rest(statements, 0), None) is None:
            self.step()

    def run_main(self, source: str) -> str:
        """Gives what the program would print."""
        self.main_text = self.source = source
        given = repr(self.invocation.argv)
        self.is_quiet = self.scan.file.is_projects and not (self.may_reach_out(source) or self.may_reach_out(given))
        if not self.scan.file.is_projects:
            self.note_new_code(source, self.main.unit.path)
        is_projects = self.scan.file.is_projects or self.main.unit.path in self.light_edits
        self.only_asks = is_projects and subcommands.only_asks(self.arguments())
        with self.scan.watch() as watch, contextlib.suppress(ProgramEnded):
            try:
                self.run_source(source, self.main.unit.path, self.main)
                self._finish()
            except BudgetSpent:
                self.note_unread(self.main.unit.path, self.main.unit.file)
                raise
            finally:
                self._run_changes()
        return watch.output(self.invocation.stdin)

    def _run_changes(self) -> None:
        """Code that was not read may import any changed module, and call any changed function.

        A library may call those that it was handed, such as a route.
        """
        if not (self.unread_packages or self.changed):
            return
        self.speculating = self.is_quiet = False
        if self.unread_packages:
            self.load_changed_files()
            self._report_constants()
        self.is_guessing = True
        only_loads = self.only_imports or self.only_asks
        done: set[ast.AST] = set()
        with self.scan.guessing():
            while waiting := [node for node in self.changed if node not in done and self._may_run_unseen(node)]:
                for node in filter(self._may_run_unseen, waiting):
                    done.add(node)
                    self.read_in_earnest.discard(node)  # so this is no repeat
                    self.is_unlikely_guess = only_loads and self._is_left_alone_by_loading(self.changed[node])
                    run = functools.partial(self.call_blindly, self.changed[node])
                    self.scan.attempt(functools.partial(self.memory.maybe, run), None)

    def _is_left_alone_by_loading(self, function: Function) -> bool:
        """Unread code may well call it on import, so an edit that gives a module its way out gets no such trust."""
        return self.had_its_way_out(function.scope.unit.path) and not self._is_called_on_import(function)

    def _is_called_on_import(self, function: Function) -> bool:
        """Some module of the project calls its name outside any function. After a light edit none is searched."""
        path = function.scope.unit.path
        if path in self.light_edits:
            return False
        holders = [one for one in (function.scope, self.modules.get(path or "")) if isinstance(one, Table)]
        names = {name for holder in holders for name, value in holder.entries.items() if value is function}
        modules = (module for folder in self.unread_packages for module in self.project(folder).committed)
        return bool(names) and any(names & self.glanced(one, load_checks.called_on_import) for one in modules)

    def _may_run_unseen(self, function: ast.AST) -> bool:
        if function in self.read_in_earnest:
            return function in self.cut_short
        was_only_tried = function in self.escaped and function in self.called  # for its destinations
        return bool(self.unread_packages) or was_only_tried

    def _report_constants(self) -> None:
        for path, edit in list(self.edits.items()):
            if module := self.imported_scopes.get(path):
                report = functools.partial(constants.report_changed, self, module, edit)
                self.scan.within(module.unit.file, report, None)

    def _finish(self) -> None:
        """Run callbacks again in the final state, and then the functions that nothing was seen to call."""
        self.has_ended = True
        done: set[object] = set()
        self._run_callbacks(done)
        self._run_subcommands()
        if self.main.unit.file.is_projects:
            self._finish_project_script(done)
            return
        for function in self.defined.values():
            if function.scope.unit is self.main.unit and self.is_unchanged(function):
                function.file = self.skimmed(self.main.unit)
        while waiting := [
            one for node, one in self.defined.items() if node in self.escaped and node not in self.called
        ]:
            for function in waiting:
                self._run_uncalled(function)
        self._run_callbacks(done)
        self.speculating = True
        is_light = self.main.unit.path in self.light_edits
        with contextlib.suppress(SpeculationEnded):
            for method, call in self.untraced.likely_calls(self.escaped, self.called):
                self.memory.maybe(functools.partial(self.call, method, call))
            for function in list(self.defined.values()):
                if not (is_light and function.file.pool):  # what is as it was committed runs only if it is called
                    self._run_uncalled(function)

    def _finish_project_script(self, done: set[object]) -> None:
        """Only what a library may call is run. Its arguments are not known, which is no reason for a gap."""
        self._run_callbacks(done)
        if subcommands.only_asks(self.arguments()):
            return
        self.speculating = True
        with contextlib.suppress(SpeculationEnded):
            for function in list(self.defined.values()):
                if function.node in self.escaped:
                    self._run_uncalled(function)

    def _run_subcommands(self) -> None:
        """Importing a module that declares some does not run them."""
        if self.main.unit.path or self.arguments().items[1:]:
            for subcommand in subcommands.chosen(self.subcommands, self.arguments()):
                self.memory.maybe(subcommand.run)

    def _run_callbacks(self, done: set[object]) -> None:
        while waiting := [key for key in self.later if key not in done]:
            done.update(waiting)
            for key in waiting:
                self.step()
                if key in self.later:
                    self.memory.maybe(self.later[key])

    def _run_uncalled(self, function: Function) -> None:
        if function.node not in self.called:
            self.memory.maybe(lambda: self.call_blindly(function))
            self.called.add(function.node)

    def call_blindly(self, function: Function) -> None:
        call = Call((), {}, Passed(UNKNOWN) if self.is_guessing or function.node in self.replacements else UNKNOWN)
        if (cls := function.owner) is None or function.kind == "static":
            self.call(function, call)
        elif function.kind == "class":
            self.call(Bound(function, cls), call)
        else:
            for this in options(join(*(cls.instances or [self.call(cls, call)]))):
                self.call(Bound(function, this), call)
