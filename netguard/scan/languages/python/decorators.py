"""What a decorator does to a Python function, and so whether a library may call it."""

import ast
import functools
import re

from netguard.scan.abstract import subcommands
from netguard.scan.abstract.load_checks import last_name, only_looks
from netguard.scan.abstract.objects import Bound, Call, Class, Function, Ref, Table, Value
from netguard.scan.abstract.program import Interpreter
from netguard.scan.alternatives import ABSENT
from netguard.scan.languages.python import mocks, registrations

PASSIVE_LIBRARIES = ("builtins", "abc", "enum", "typing", "collections", "pydantic", "dataclasses")
_PASSIVE_DECORATORS = frozenset(
    "contextlib.contextmanager contextlib.asynccontextmanager functools.cache functools.lru_cache".split()
)
_DECLARES_A_SUBCOMMAND = frozenset({"command", "group", "task", "session"})  # click, Typer, Invoke and Nox


class Decorators(Interpreter):
    program: ast.Module  # the tree of the main text
    _decorated: Value = ABSENT  # the function that one of the program's own decorators is working on

    @functools.cached_property
    def _calls_no_method(self) -> bool:
        return registrations.calls_no_method(self.program)

    @functools.cached_property
    def _applications(self) -> registrations.Applications:
        return registrations.Applications()

    @functools.cached_property
    def _commands(self) -> set[ast.AST]:
        """The functions that are declared to a library such as click."""
        return set()

    def call_arguments(self, node: ast.Call) -> Call:
        if self._applications.names:
            self._applications.note_arguments(node)
        if self.scope.unit is self.main.unit and not self._applications.is_past_imports:
            self._applications.is_past_imports = not only_looks(node)
        return super().call_arguments(node)

    def call_foreign(self, callee: Value, name: str | None, call: Call) -> Value:
        self._applications.note_foreign_call(callee.path if type(callee) is Ref else name or "")
        is_result = callee.path.endswith(")") if type(callee) is Ref else name is None
        if is_result and call.get(0) is self._decorated and len(call.values()) == 1:
            return self._hand_to_library(self._decorated)  # as in `click.option("--all")(command)`
        return super().call_foreign(callee, name, call)

    def decorate(self, node: ast.expr, value: Value) -> Value:
        """A library's decorator is taken to keep the function's behaviour, and perhaps to call it itself."""
        decorator = self.run(node)
        if type(value) is Function and isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "option":
            self._add_option(value, self.call_arguments(node))
        if type(value) is Function and mocks.is_patch(decorator):
            value.patches = [*value.patches, decorator]
        if type(decorator) in (Function, Bound, Class) or (type(decorator) is Table and decorator.cls):
            return self._call_decorator(decorator, value)
        if type(value) is Function and not _is_passive(decorator):
            self._register(node, value)
        return value

    def shows_help_instead(self, function: Function) -> bool:
        return self.only_asks and function.node in self._commands and not self.is_guessing

    def _register(self, decorator: ast.expr, function: Function) -> None:
        is_imported = self.scope.unit is not self.main.unit
        if names := _subcommand_names(decorator, function.node):
            self._commands.add(function.node)
            if self.picks_subcommands:
                self.subcommands.append(subcommands.Subcommand(names, functools.partial(self.call_blindly, function)))
            elif is_imported and self.only_imports:
                self.later[decorator] = functools.partial(self._escape_if_started, function)
            else:
                self.escaped.add(function.node)
        elif registrations.only_registers(decorator) and is_imported and self._calls_no_method:
            self._applications.add(decorator)
            self.later[decorator] = functools.partial(self._escape_if_served, function)
        else:
            self._hand_to_library(function)

    def _hand_to_library(self, function: Function) -> Function:
        """Whether a command runs is not up to the decorators that declare its options."""
        decorators = getattr(function.node, "decorator_list", ())
        if not any(_subcommand_names(one, function.node) for one in decorators):
            self.escaped.add(function.node)
        return function

    def _call_decorator(self, decorator: Value, value: Value) -> Value:
        outer, self._decorated = self._decorated, value if type(value) is Function else ABSENT
        try:
            return self.call(decorator, Call([value]))
        finally:
            self._decorated = outer

    def _escape_if_started(self, command: Function) -> None:
        if not self.only_imports or not self._commands.isdisjoint(self.called):
            self._escape(command)

    def _escape_if_served(self, handler: Function) -> None:
        if self._applications.may_be_served():
            self._escape(handler)

    def _escape(self, function: Function) -> None:
        self.escaped.add(function.node)
        self.define(function)

    def _add_option(self, function: Function, call: Call) -> None:
        """click's `option`. Its default holds unless the command line has the flag."""
        flags = [flag for flag in call.args if isinstance(flag, str)]
        given = any(str(word).startswith(tuple(flags)) for word in self.invocation.argv[1:])
        if flags and "default" in call.named and not given:
            function.defaults[max(flags, key=len).lstrip("-").replace("-", "_")] = call.named["default"]


def _is_passive(decorator: Value) -> bool:
    """It never calls the function of its own accord."""
    if type(decorator) is not Ref:
        return False
    return decorator.library in PASSIVE_LIBRARIES or decorator.path.removesuffix("()") in _PASSIVE_DECORATORS


def _subcommand_names(decorator: ast.expr, function: ast.AST) -> list[str]:
    """`@cli.command()` over `def sync_all` declares `sync-all`. Empty if the decorator declares none."""
    callee = decorator.func if isinstance(decorator, ast.Call) else decorator
    if last_name(callee) not in _DECLARES_A_SUBCOMMAND:
        return []
    given = [node.value for node in ast.walk(decorator) if isinstance(node, ast.Constant)]
    own = getattr(function, "name", "")
    words = own.replace("_", "-")
    return [own, words, re.sub("-(?:command|cmd|group|grp)$", "", words), *filter(None, map(str, given))]
