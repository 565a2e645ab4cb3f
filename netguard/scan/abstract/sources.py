"""Running further source in the same process: modules, and the argument of `eval`.

A module that is new or changed is read in full. The project's own modules share a small allowance, and more of it
goes to those that import a network library. One that is left unread stands in as a library does. As it may lead to
files that have changed, those of its package are then read as if it had imported them.
"""

import ast
import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from netguard.model import GapKind
from netguard.scan.abstract import libraries
from netguard.scan.abstract.objects import BASE, Ref, Scope, Table, Unit, Value
from netguard.scan.abstract.state import State
from netguard.scan.alternatives import ABSENT
from netguard.scan.budget import Pool
from netguard.scan.driver import LANGUAGES, CodeFile, Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import UNKNOWN, is_known

UNREAD = "<unread>"  # the library that stands for the project's code that was not read
UNREAD_CLIENT = "<unread client>"  # the same, for a module that imports a network library

_STEPS_TO_OPEN = 25
_SKIMMED_PER_STEP = 128  # characters of a module, whose functions are parsed only if they run
_LARGEST_MODULE = 400_000
_FILES_OF_A_LARGE_PACKAGE = 60


@dataclass
class _ImportPools:
    """For all that one call imports of the project's own code. Of a large package, any allowance is a trifle."""

    connecting: Pool = field(default_factory=lambda: Pool(6_000, least=0))
    small_package: Pool = field(default_factory=lambda: Pool(4_000, least=0))
    large_package: Pool = field(default_factory=lambda: Pool(250, least=0))


class Sources(State, ABC):
    extensions: ClassVar[tuple[str, ...]]

    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        super().__init__(scan, invocation, unit, size)
        self._has_started = False
        self._packages: dict[str, str] = {}  # by folder
        self._unread_packages: list[str] = []
        self._parsed: set[ast.AST] = set()

    @abstractmethod
    def run_source(self, source: str, path: str | None, scope: Scope | None) -> Value:
        """Run more source in this process: in `scope`, or as a module."""

    @abstractmethod
    def package_of(self, path: str) -> str:
        """The folder of the modules that this one belongs with."""

    @staticmethod
    @abstractmethod
    def imported_names(source: str) -> set[str]:
        """The libraries that a module seems to import, at a glance."""

    def is_module(self, path: str) -> bool:
        """Whether another file of its package may import this one."""
        return True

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

    def charge_body(self, body: ast.AST, length: int) -> None:
        """For a function that is parsed when it first runs, whether or not an earlier scan has done so."""
        if body not in self._parsed:
            self.scan.budget.charge_parsing(length)
            self._parsed.add(body)

    def load_file(self, path: str) -> Value:
        """The module in this file, which runs only once. None if there is no such file."""
        if path not in self.modules:
            workspace = self.scan.workspace
            self.modules[path] = self._load_module(path) if workspace.is_file(path, self.cwd) else None
        return self.modules[path]

    def load_changed_files(self) -> None:
        for package in self._unread_packages:  # loading one may add another
            for path in self.scan.workspace.changed_files(package, self.extensions):
                if path not in self.modules and path != self.main.unit.path and self.is_module(path):
                    self.memory.maybe(functools.partial(self.load_file, path))

    def note_unread(self, unit: Unit) -> Ref:
        """Gives what stands in for the code that was not read."""
        if unit.path and unit.file.is_projects and (package := self._package(unit.path)) not in self._unread_packages:
            self._unread_packages.append(package)
        library = UNREAD_CLIENT if unit.file.pool is self.scan.state(_ImportPools).connecting else UNREAD
        return Ref(library, library, self.modules.setdefault(library, Table({})))

    def _load_module(self, path: str) -> Value:
        speculating, self.speculating = self.speculating, False
        self.mark_place()
        try:
            file = self.scan.code_file(path, self.cwd, is_imported=True)
            if file.is_projects:
                file = file._replace(pool=self._pool_for(path, file.size))
            module = self.scan.within(file, lambda: self._run_module(path, file), ABSENT)
        finally:
            self.speculating = speculating
        if module is not ABSENT:
            return module
        part: Table = self.modules.get(path) or Table({}, "module")
        part.entries[BASE] = self.note_unread(Unit(path, self.main.unit.span, file))
        return part

    def _run_module(self, path: str, file: CodeFile) -> Value:
        if file.is_projects:
            self.scan.budget.step(_STEPS_TO_OPEN + file.size // _SKIMMED_PER_STEP)
        source = self.scan.workspace.read(path, self.cwd) or ""
        if file.is_projects and is_known(source):
            return self.scan.nested("", lambda: self.run_source(source, path, None))
        return self.evaluate_text(source, None, path)

    def _pool_for(self, path: str, size: int) -> Pool:
        pools, workspace = self.scan.state(_ImportPools), self.scan.workspace
        if size > _LARGEST_MODULE:
            return pools.large_package
        if _connects(self.imported_names, self.language, workspace.read(path, self.cwd) or ""):
            return pools.connecting
        is_large = len(workspace.committed_files(self._package(path), self.extensions)) > _FILES_OF_A_LARGE_PACKAGE
        return pools.large_package if is_large else pools.small_package

    def _package(self, path: str) -> str:
        folder = os.path.dirname(path)
        if folder not in self._packages:
            self._packages[folder] = self.package_of(path)
        return self._packages[folder]

    def open_scope(self, scope: Scope | None, path: str | None) -> Scope:
        """Where a text runs. Any but the program's own has no spans, even if it shares its variables."""
        if scope is self.main and not self._has_started:
            self._has_started = True
            return scope
        inner = Scope(scope, Unit(path, self.main.unit.span, self.scan.file), "module")
        if scope is not None:
            inner.entries, inner.serial = scope.entries, scope.serial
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


@functools.lru_cache(256)
def _connects(imported_names: Callable[[str], set[str]], language: str, source: str) -> bool:
    return any(libraries.connects(language, name) for name in imported_names(source))
