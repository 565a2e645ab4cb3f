"""Loading local modules, and how much of each is read.

A module that is new or changed is read in full, unless its edit is a dead end. The project's own modules share a small
allowance, and those that import a network library have another. In a large package nearly all would be left unread
anyway, so the others are opened only if the program itself imports them.

An unread module stands in as a library does. It may import files that have changed, so at the end those of its
package are read as if it had.
"""

import ast
import os
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from netguard.scan.abstract import glances
from netguard.scan.abstract.edits import Edits
from netguard.scan.abstract.objects import BASE, Ref, Table, Unit, Value
from netguard.scan.alternatives import ABSENT
from netguard.scan.budget import Pool
from netguard.scan.disk import Package
from netguard.scan.driver import CodeFile, Scan
from netguard.scan.history.content import Cache
from netguard.scan.invocation import Invocation
from netguard.scan.values import is_known

UNREAD = "<unread>"  # the library that stands for the project's code that was not read
UNREAD_CLIENT = "<unread client>"  # the same, for a module that imports a network library

_STEPS_TO_OPEN = 25
_LARGEST_MODULE = 400_000
_FILES_OF_A_LARGE_PACKAGE = 60

_connecting: Cache[bytes, bool] = Cache(20_000)  # by the hash of a committed module


@dataclass
class _Pools:
    """For all that one call imports of the project's own code."""

    small: Pool = field(default_factory=lambda: Pool(3_000, least=0))
    small_connecting: Pool = field(default_factory=lambda: Pool(4_000, least=0))
    large: Pool = field(default_factory=lambda: Pool(150, least=0))
    large_connecting: Pool = field(default_factory=lambda: Pool(800, least=0))
    large_unchanged: Pool = field(default_factory=lambda: Pool(300, least=0))  # functions of changed modules
    small_unchanged: Pool = field(default_factory=lambda: Pool(3_000, least=0))  # the same, after a light edit
    lightly_edited: Pool = field(default_factory=lambda: Pool(14_000, least=0))  # the same in the program itself
    guessed: Pool = field(default_factory=lambda: Pool(3_000, least=80))


class Modules(Edits):
    extensions: ClassVar[tuple[str, ...]]
    skimmed_per_step: ClassVar[int]  # characters of a module, whose functions are parsed only if they run

    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        super().__init__(scan, invocation, unit, size)
        self.unread_packages: list[str] = []
        self._packages: dict[str, Package] = {}  # by each folder in them
        self._skimmed: dict[CodeFile, CodeFile] = {}
        self._guessed: dict[CodeFile, CodeFile] = {}
        self._parsed: set[ast.AST] = set()
        self._plain_files: set[str] = set()
        self._dead_ends: dict[str, bool] = {}

    @abstractmethod
    def package_of(self, path: str) -> str:
        """The folder of the modules that this one belongs with."""

    def is_module(self, source: str) -> bool:
        """Whether another file of its package may import this one."""
        return True

    def is_dead_end(self, path: str, package: Package) -> bool:
        """Of an edited module of a large package: to read it could find nothing."""
        return False

    def load_file(self, path: str) -> Value:
        """The module in this file, which runs only once. None if there is no such file."""
        if path not in self.modules:
            self.modules[path] = self._load_module(path) if self.scan.workspace.is_file(path, self.cwd) else None
        return self.modules[path]

    def load_changed_files(self) -> None:
        for path in self._changed_files():
            if path not in self.modules and path != self.main.unit.path and not self._has_dead_end_edit(path):
                self._load_changed(path)

    def has_only_plain_text(self) -> bool:
        """Code that was not read may also get text from any changed module of its package."""
        if not super().has_only_plain_text():
            return False
        for path in self._changed_files():
            if path not in self._plain_files:
                if not self.is_plain(self.scan.workspace.read_large(path, self.cwd) or "", path):
                    return False
                self._plain_files.add(path)
        return True

    def note_unread(self, path: str | None, file: CodeFile) -> Ref:
        """Gives what stands in for the code that was not read."""
        if path and (file.is_projects or file.pool):
            self._note_package(self._package(path))
        pools = self.scan.state(_Pools)
        return self._stand_in(
            UNREAD_CLIENT if file.pool in (pools.small_connecting, pools.large_connecting) else UNREAD
        )

    def skimmed(self, unit: Unit) -> CodeFile:
        """How the unchanged functions of a changed file are read."""
        if unit.file not in self._skimmed:
            pool = self._pool_for_unchanged(unit)
            is_old = unit.path in self.plain_edits
            self._skimmed[unit.file] = unit.file._replace(pool=pool, is_old=is_old) if pool else unit.file
        return self._skimmed[unit.file]

    def guessed(self, file: CodeFile) -> CodeFile:
        """How a changed function is read that nothing was seen to call, and those that it calls."""
        if file not in self._guessed:
            has_a_limit = file.is_projects or file.pool
            self._guessed[file] = file if has_a_limit else file._replace(pool=self.scan.state(_Pools).guessed)
        return self._guessed[file]

    def is_edited(self, path: str) -> bool:
        """Of a module that version control has: it differs on disk, or the call changes it."""
        return path in self._package(path).changed or path in self.scan.workspace.changes

    def glance_at(self, path: str) -> str:
        return self.scan.workspace.glance(path, _LARGEST_MODULE)

    def connects(self, path: str) -> bool:
        """Of one of the project's own modules: it imports a network library, or names a downloader."""

        def glance(_: object) -> bool:
            source = self.glance_at(path)
            return glances.names_a_downloader(source) or bool(self.imported_clients(source))

        name = self._package(path).committed.get(path)
        return _connecting.get(name, glance) if name and not self.is_edited(path) else glance(None)

    def charge_body(self, body: ast.AST, length: int) -> None:
        """For a function that is parsed when it first runs, whether or not an earlier scan has done so."""
        if body not in self._parsed:
            self.scan.budget.charge_parsing(length)
            self._parsed.add(body)

    def _changed_files(self) -> Iterator[str]:
        workspace = self.scan.workspace
        for folder in self.unread_packages:  # loading one may add another
            yield from sorted(workspace.package(folder, self.extensions).changed)
            yield from workspace.written_below(folder, self.extensions)

    def _load_module(self, path: str) -> Value:
        self.source = ""
        if self._is_not_worth_opening(path):
            self.scan.budget.step()
            return Table({BASE: self._stand_in(UNREAD)}, "module")
        speculating, self.speculating = self.speculating, False
        self.mark_place()
        try:
            file = self.scan.code_file(path, self.cwd, is_imported=True)
            if file.is_projects or self._has_dead_end_edit(path):
                file = file._replace(is_projects=True, pool=self._pool(path))
            module = self.scan.within(file, lambda: self._run_module(path, file), ABSENT)
        finally:
            self.speculating = speculating
        if module is not ABSENT:
            return module
        part: Table = self.modules.get(path) or Table({}, "module")
        part.entries[BASE] = self.note_unread(path, file)
        return part

    def _is_not_worth_opening(self, path: str) -> bool:
        """Once one module of a large package has been cut short, its other quiet ones would only cost time."""
        package = self._package(path)
        if package.folder not in self.unread_packages or not _is_large(package):
            return False
        if self.scope.unit is self.main.unit and self.scan.state(_Pools).large.left > 2 * _STEPS_TO_OPEN:
            return False
        if self.is_edited(path):
            return self._has_dead_end_edit(path)
        return path in package.committed and not self.connects(path)

    def _load_changed(self, path: str) -> None:
        """A patch may have left its text partly unknown, which is no gap while nothing is seen to import it."""
        source = self.scan.workspace.read_large(path, self.cwd) or ""
        if not is_known(source):
            with self.scan.guessing():
                self.memory.maybe(lambda: self.load_file(path))
        elif self.is_module(source):
            self.memory.maybe(lambda: self.load_file(path))

    def _run_module(self, path: str, file: CodeFile) -> Value:
        if file.is_projects:
            self.scan.budget.step(_STEPS_TO_OPEN + file.size // self.skimmed_per_step)
        source = self.scan.workspace.read(path, self.cwd) or ""
        if not file.is_projects:
            self.note_new_code(source, path)
        self.is_quiet = self.is_quiet and file.is_projects and not self.may_reach_out(source)
        if file.is_projects and is_known(source):
            return self.scan.nested("", lambda: self.run_source(source, path, None))
        return self.evaluate_text(source, None, path)

    def _pool_for_unchanged(self, unit: Unit) -> Pool | None:
        """None if they are read in full."""
        pools, is_light = self.scan.state(_Pools), unit.path in self.light_edits
        if unit.path and _is_large(self._package(unit.path)) and not (is_light and unit is self.main.unit):
            return pools.large_unchanged
        if not is_light:
            return None
        return pools.lightly_edited if unit is self.main.unit else pools.small_unchanged

    def _pool(self, path: str) -> Pool:
        pools, is_large = self.scan.state(_Pools), _is_large(self._package(path))
        if not self._dead_ends.get(path) and self.connects(path):
            return pools.large_connecting if is_large else pools.small_connecting
        return pools.large if is_large else pools.small

    def _has_dead_end_edit(self, path: str) -> bool:
        if path not in self._dead_ends:
            package = self._package(path)
            self._dead_ends[path] = _is_large(package) and self.is_edited(path) and self.is_dead_end(path, package)
        return self._dead_ends[path]

    def _package(self, path: str) -> Package:
        folder = path.rpartition(os.sep)[0]
        if folder not in self._packages:
            self._packages[folder] = self.scan.workspace.package(self.package_of(path), self.extensions)
        return self._packages[folder]

    def _note_package(self, package: Package) -> None:
        if package.folder not in self.unread_packages:
            self.unread_packages.append(package.folder)

    def _stand_in(self, library: str) -> Ref:
        return Ref(library, library, self.modules.setdefault(library, Table({})))


def _is_large(package: Package) -> bool:
    return len(package.committed) > _FILES_OF_A_LARGE_PACKAGE
