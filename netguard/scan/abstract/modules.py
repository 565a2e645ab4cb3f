"""Loading local modules, and how much of each is read.

A module that is new or changed is read in full. The project's own modules share a small allowance, and those that
import a network library have another. In a large package nearly all would be left unread anyway, so the others are
opened only if the program itself imports them.

An unread module stands in as a library does, with two exceptions. It is opened after all if a new line calls into it.
And it may import files that have changed, so at the end those are read as if it had.
"""

import ast
import collections
import functools
import glob
import os
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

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

T = TypeVar("T")

UNREAD = "<unread>"  # the library that stands for the project's code that was not read
UNREAD_CLIENT = "<unread client>"  # the same, for a module that imports a network library

_UNREAD_PATH = "<path>"  # the key under which a stand-in keeps the path of its module
_STEPS_TO_OPEN = 25
_STEPS_FOR_A_NEW_CALL = 400
_MOST_FUNDED_CALLS = 30
_LARGEST_MODULE = 400_000
_FILES_OF_A_LARGE_PACKAGE = 60

_glanced: Cache[tuple[object, ...], Any] = Cache(30_000)  # by the question and the hash of a committed module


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
    repeated: Pool = field(default_factory=lambda: Pool(300, least=0))  # changed functions that had no effect
    followed: Pool = field(default_factory=lambda: Pool(1_000, least=0))  # the committed code that new lines call
    guessed: Pool = field(default_factory=lambda: Pool(3_000, least=80))


class Modules(Edits):
    extensions: ClassVar[tuple[str, ...]]
    manifest: ClassVar[str]  # the file at the top of a project
    skimmed_per_step: ClassVar[int]  # characters of a module, whose functions are parsed only if they run

    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        super().__init__(scan, invocation, unit, size)
        self.unread_packages: list[str] = []
        self.is_following = False  # in a call that a new line makes
        self._imported: dict[str | None, dict[str, None]] = collections.defaultdict(dict)  # by each importer
        self._reopened: dict[str, Value] = {}
        self._projects: dict[str, Package] = {}  # by the folder of each package
        self._packages: dict[str, Package] = {}  # by each folder in them
        self._skimmed: dict[CodeFile, CodeFile] = {}
        self._read_again: dict[CodeFile, CodeFile] = {}
        self._guessed: dict[CodeFile, CodeFile] = {}
        self._followed: dict[CodeFile, CodeFile] = {}
        self._funded: set[ast.AST] = set()
        self._parsed: set[ast.AST] = set()

    @abstractmethod
    def package_of(self, path: str) -> str:
        """The folder of the modules that this one belongs with."""

    def load_file(self, path: str) -> Value:
        """The module in this file, which runs only once. None if there is no such file."""
        if path not in self.modules:
            self.modules[path] = self._load_module(path) if self.scan.workspace.is_file(path, self.cwd) else None
        if self.modules[path] is not None:
            self._imported[self.scope.unit.path][path] = None
        return self.modules[path]

    def load_matching(self, path: str) -> list[Value]:
        """What new code may mean by `plugins/` and a name that is not known, as in a loop over that folder."""
        folder, name = os.path.split(path)
        is_own_folder = folder == os.path.dirname(self.main.unit.path or "")  # whose other scripts are no plugins
        if self.scan.in_project_code or is_own_folder or not is_known(folder):
            return []
        pattern = os.path.join(glob.escape(folder), "".join(one if is_known(one) else "*" for one in glob.escape(name)))
        paths = sorted(self.scan.workspace.glob(pattern, self.cwd) or ())
        loaded = [self.load_file(one) for one in paths if one.endswith(self.extensions)]
        return [module for module in loaded if module is not None]

    def unread_path(self, ref: Ref) -> str | None:
        """Of the module that has this name, if it was not read. The result of a call is no such name."""
        return ref.state.entries.get(_UNREAD_PATH) if "()" not in ref.path else None

    def module_with(self, path: str, name: str) -> Value:
        """The unread module, opened for a new line that uses this name. After `export *`, the one that defines it."""
        waiting, seen = [path], {path}
        while waiting:
            module = self._reopen(one := waiting.pop())
            if isinstance(module, Table) and name in module.entries:
                return module
            if self.glanced(one, glances.hands_all_on):
                for inner in self._imported[one]:
                    self.scan.budget.step()
                    if inner not in seen and self.glanced(inner, glances.may_offer, name):
                        seen.add(inner)
                        waiting.append(inner)
        return self._reopen(path)

    def fund_new_call(self, call: ast.AST) -> None:
        """Each gets a few steps once, so that a costly helper does not hide the one on the next line."""
        pool = self.scan.state(_Pools).followed
        if pool.left < _STEPS_FOR_A_NEW_CALL and call not in self._funded and len(self._funded) < _MOST_FUNDED_CALLS:
            self._funded.add(call)
            pool.left = _STEPS_FOR_A_NEW_CALL

    def followed(self, file: CodeFile) -> CodeFile:
        """How a committed function is read when a new line calls it, whatever other code has spent."""
        pools = self.scan.state(_Pools)
        is_short = file.pool is not None and file.pool is not pools.guessed and file.pool.left < pools.followed.left
        if not is_short:
            return file
        return self._followed.setdefault(file, file._replace(pool=pools.followed))

    def note_unread(self, path: str | None, file: CodeFile, *, may_reopen: bool = False) -> Ref:
        """Gives what stands in for the code that was not read."""
        if path and (file.is_projects or file.pool):
            self._note_package(self.package(path))
        pools = self.scan.state(_Pools)
        is_client = file.pool in (pools.small_connecting, pools.large_connecting)
        return self._stand_in(UNREAD_CLIENT if is_client else UNREAD, path if may_reopen else None)

    def skimmed(self, unit: Unit) -> CodeFile:
        """How the unchanged functions of a changed file are read."""
        if unit.file not in self._skimmed:
            pool = self._pool_for_unchanged(unit)
            is_old = unit.path in self.plain_edits
            self._skimmed[unit.file] = unit.file._replace(pool=pool, is_old=is_old) if pool else unit.file
        return self._skimmed[unit.file]

    def read_again(self, unit: Unit) -> CodeFile:
        """How a changed function is read that has run before, to no effect."""
        if unit.file not in self._read_again:
            is_module = unit is not self.main.unit and unit.path in self.light_edits
            is_limited = is_module and is_large(self.package(unit.path or "")) and not self._may_need_results
            pool = self.scan.state(_Pools).repeated
            self._read_again[unit.file] = unit.file._replace(pool=pool, is_repeat=True) if is_limited else unit.file
        return self._read_again[unit.file]

    @functools.cached_property
    def _may_need_results(self) -> bool:
        """The program is new, and might make a command or a request of what a function gives."""
        return not self.main.unit.file.is_projects and self.may_reach_out(self.main_text)

    def guessed(self, file: CodeFile) -> CodeFile:
        """How a changed function is read that nothing was seen to call, and those that it calls."""
        if file not in self._guessed:
            has_a_limit = file.is_projects or file.pool
            self._guessed[file] = file if has_a_limit else file._replace(pool=self.scan.state(_Pools).guessed)
        return self._guessed[file]

    def glanced(self, path: str, question: Callable[..., T], *details: str) -> T:
        """What `question` says of a module's text. Of one that is as it was committed, it is asked only once."""
        workspace = self.scan.workspace

        def ask(_: object) -> T:
            if path in workspace.changes:
                return question(workspace.read_large(path, self.cwd) or "", *details)
            return question(workspace.glance(path, _LARGEST_MODULE), *details)

        name = self._committed_hash(path)
        return _glanced.get((question, details, name), ask) if name else ask(None)

    def _committed_hash(self, path: str) -> bytes | None:
        """None unless it is as the commit has it."""
        workspace = self.scan.workspace
        if path in workspace.changes:
            return None
        for project in map(self.project, self.unread_packages):  # which answers for all its files at once
            if path in project.committed:
                return None if path in project.changed else project.committed[path]
        return workspace.committed_hash(path)

    @classmethod
    def _connects(cls, source: str) -> bool:
        return glances.names_a_downloader(source) or bool(cls.imported_clients(source))

    def charge_body(self, body: ast.AST, length: int) -> None:
        """For a function that is parsed when it first runs, whether or not an earlier scan has done so."""
        if body not in self._parsed:
            self.scan.budget.charge_parsing(length)
            self._parsed.add(body)

    def _load_module(self, path: str) -> Value:
        self.source = ""
        if self._is_not_worth_opening(path):
            self.scan.budget.step()
            return Table({BASE: self._stand_in(UNREAD, path)}, "module")
        return self._open_module(path)

    def _reopen(self, path: str) -> Value:
        """Nothing but new lines sees this copy."""
        first = self.modules[path]
        base = first.entries.get(BASE) if isinstance(first, Table) else None
        if type(base) is not Ref or self.unread_path(base) != path:
            return first
        if path not in self._reopened:
            self._reopened[path] = Table({BASE: self._stand_in(UNREAD)}, "module")
            del self.modules[path]
            try:
                self._reopened[path] = self._open_module(path, is_reopened=True)
            finally:
                self.modules[path] = first
        return self._reopened[path]

    def _open_module(self, path: str, *, is_reopened: bool = False) -> Value:
        outer = self.speculating, self.is_following
        self.speculating = self.is_following = False
        self.mark_place()
        try:
            file = self.scan.code_file(path, self.cwd, is_imported=True)
            if file.is_projects:
                file = file._replace(pool=self.scan.state(_Pools).followed if is_reopened else self._pool(path))
            module = self.scan.within(file, lambda: self._run_module(path, file), ABSENT)
        finally:
            self.speculating, self.is_following = outer
        if module is not ABSENT:
            base = module.entries.get(BASE) if type(module) is Table else None
            if type(base) is Ref and self.unread_path(base) and file.is_projects and not is_reopened:
                self._reopened[path] = module  # it hands on the names of unread modules, of which `base` is the last
                module = Table({**module.entries, BASE: self._stand_in(base.library, path)}, module.kind)
                self.modules[path] = module
            return module
        part: Table = self.modules.get(path) or Table({}, "module")
        part.entries[BASE] = self.note_unread(path, file, may_reopen=file.is_projects and not is_reopened)
        return part

    def _is_not_worth_opening(self, path: str) -> bool:
        """Once one module of a large package has been cut short, its other quiet ones would only cost time."""
        package = self.package(path)
        if package.folder not in self.unread_packages or not is_large(package):
            return False
        if self.scope.unit is self.main.unit and self.scan.state(_Pools).large.left > 2 * _STEPS_TO_OPEN:
            return False
        return bool(self._committed_hash(path)) and not self.glanced(path, self._connects)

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
        if unit.path and is_large(self.package(unit.path)) and not (is_light and unit is self.main.unit):
            return pools.large_unchanged
        if not is_light:
            return None
        return pools.lightly_edited if unit is self.main.unit else pools.small_unchanged

    def _pool(self, path: str) -> Pool:
        pools, is_in_large = self.scan.state(_Pools), is_large(self.package(path))
        if self.glanced(path, self._connects):
            return pools.large_connecting if is_in_large else pools.small_connecting
        return pools.large if is_in_large else pools.small

    def project(self, folder: str) -> Package:
        if folder not in self._projects:
            package = self.scan.workspace.package(folder, self.extensions)
            self._projects[folder] = self.scan.workspace.project(package, self.manifest, self.extensions)
        return self._projects[folder]

    def package(self, path: str) -> Package:
        folder = path.rpartition(os.sep)[0]
        if folder not in self._packages:
            self._packages[folder] = self.scan.workspace.package(self.package_of(path), self.extensions)
        return self._packages[folder]

    def _note_package(self, package: Package) -> None:
        if package.folder not in self.unread_packages:
            self.unread_packages.append(package.folder)

    def _stand_in(self, library: str, path: str | None = None) -> Ref:
        state = Table({_UNREAD_PATH: path}) if path else self.modules.setdefault(library, Table({}))
        return Ref(library, library, state)


def is_large(package: Package) -> bool:
    return len(package.committed) > _FILES_OF_A_LARGE_PACKAGE
