"""The changed files that unread code may import. They are read at the end, as if it had.

Imports are found at a glance, and matched by their last name alone: `from "@/lib/db.js"` stands for each `db.ts` and
`db/index.ts` in the project. So a setting that says where `@/` leads need not be known.
"""

import collections
import contextlib
import functools
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Set
from typing import ClassVar

from netguard.scan.abstract.modules import Modules, is_large
from netguard.scan.disk import Package
from netguard.scan.values import is_known

ANY_MODULE = "<any>"  # among a module's imports, if it computes the name of one

_FOLDERS_OWN = ("index", "__init__")


class Importers(Modules):
    has_plugins: ClassVar[bool] = False  # frameworks import modules that no import names

    @functools.cached_property
    def _plain_files(self) -> set[str]:
        return set()

    @staticmethod
    @abstractmethod
    def imported_stems(source: str) -> set[str]:
        """The last names of the modules that one seems to import."""

    def load_changed_files(self) -> None:
        """Loading one may leave more unread, and so bring in others."""
        tried = {*self.modules, self.main.unit.path}
        while waiting := self._importable_changes(tried):
            tried.update(waiting)
            for path in sorted(waiting):
                self._load_changed(path)
            tried.update(self.modules)

    def has_only_plain_text(self) -> bool:
        """Code that was not read may also get text from any changed module."""
        if not super().has_only_plain_text():
            return False
        for path in self._importable_changes(self._plain_files):
            if not self.is_plain(self.scan.workspace.read_large(path, self.cwd) or "", path):
                return False
            self._plain_files.add(path)
        return True

    def _importable_changes(self, excepted: Set[str | None]) -> set[str]:
        """The changed files that the unread code may import. In a large package with plugins that is any of its own."""
        workspace = self.scan.workspace
        projects = dict.fromkeys(map(self.project, self.unread_packages))
        edited: set[str] = set()
        for project in projects:
            edited.update(project.changed, workspace.written_below(project.folder, self.extensions))
        wanted = edited - excepted
        packages = [workspace.package(folder, self.extensions) for folder in self.unread_packages]
        found = _below(wanted, [one for one in packages if self.has_plugins and is_large(one)])
        if found == wanted:
            return found
        opened = [path for path, module in self.modules.items() if module is not None and os.path.isabs(path)]
        starts = [*opened, *filter(None, [self.main.unit.path])]
        modules = [*(path for project in projects for path in project.committed), *edited]
        reached, computing = _reached(
            starts, modules, wanted - found, lambda path: self.glanced(path, self.imported_stems)
        )
        beside = _below(wanted, list(map(self.package, computing)))
        return found | reached | {path for path in beside if not self._is_a_task(path)}

    def _is_a_task(self, path: str) -> bool:
        """A command in the project's manifest starts it, as in `node scripts/release.js`, so it is no plugin."""
        top = self.project(self.package(path).folder).folder
        name = os.path.relpath(path, top).replace(os.sep, "/")
        manifest = self.scan.workspace.read_large(self.manifest, top) or ""
        return f" {name}" in manifest or f" ./{name}" in manifest

    def _load_changed(self, path: str) -> None:
        """A patch may have left its text partly unknown, which is no gap while nothing is seen to import it."""
        source = self.scan.workspace.read_large(path, self.cwd) or ""
        with contextlib.nullcontext() if is_known(source) else self.scan.guessing():
            self.memory.maybe(lambda: self.load_file(path))


def _below(paths: set[str], packages: list[Package]) -> set[str]:
    folders = tuple([os.path.join(package.folder, "") for package in packages])
    return {path for path in paths if path.startswith(folders)}


def _reached(
    starts: Iterable[str], modules: Iterable[str], wanted: set[str], imports_of: Callable[[str], set[str]]
) -> tuple[set[str], set[str]]:
    """The `wanted` modules that imports lead to from `starts`, and the modules on the way that compute an import."""
    by_stem = collections.defaultdict(list)
    for path in modules:
        for stem in _stems(path):
            by_stem[stem].append(path)
    waiting, seen, computing = list(starts), set[str](), set[str]()
    while waiting and not wanted <= seen:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            for stem in imports_of(path):
                waiting += by_stem.pop(stem, ())
                if stem == ANY_MODULE:
                    computing.add(path)
    return wanted & seen, computing


def _stems(path: str) -> list[str]:
    folder, _, name = path.rpartition(os.sep)
    stem = name.partition(".")[0]
    return [stem, folder.rpartition(os.sep)[2].partition(".")[0]] if stem in _FOLDERS_OWN else [stem]
