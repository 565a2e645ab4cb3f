"""Running further source in the same process, such as the argument of `eval`."""

import os
from abc import ABC, abstractmethod

from netguard.model import GapKind
from netguard.scan.abstract.objects import Scope, Unit, Value
from netguard.scan.abstract.state import State
from netguard.scan.driver import LANGUAGES, Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import UNKNOWN, is_known


class Sources(State, ABC):
    _has_started = False

    @abstractmethod
    def run_source(self, source: str, path: str | None, scope: Scope | None) -> Value:
        """Run more source in this process: in `scope`, or as a module."""

    def evaluate_text(self, source: Value, scope: Scope | None, path: str | None = None) -> Value:
        """As `eval` does."""
        if self.speculating and not is_known(source):
            return UNKNOWN
        self.mark_place()
        return self.scan.nested(source, lambda: self.run_source(source, path, scope))

    def report_unparsed(self, source: str) -> None:
        if is_known(source):
            self.scan.gap(GapKind.PARSE_ERROR)
        else:
            self.scan.unknown_code(source)

    def open_scope(self, scope: Scope | None, path: str | None) -> Scope:
        """Where a text runs. Any but the program's own has no spans, even if it shares its variables."""
        if scope is self.main and not self._has_started:
            self._has_started = True
            return scope
        inner = Scope(scope, Unit(path, self.main.unit.span, self.scan.file), "module")
        if scope is not None:
            inner.entries, inner.serial = scope.entries, scope.serial
        elif path:
            self.imported_scopes[path] = inner
        return inner

    @staticmethod
    def script_path(scan: Scan, invocation: Invocation) -> str | None:
        name = invocation.argv[0] if invocation.argv else "-"
        is_inline = name.startswith("-") or name in LANGUAGES or not is_known(name)
        return None if is_inline else scan.workspace.resolve(name, invocation.cwd)

    def folder(self) -> str:
        """Where the running source lives."""
        path = self.scope.unit.path
        return os.path.dirname(path) if path else self.cwd
