"""Edits to a module of a large package that can lead nowhere. Such a module is read as if it were committed.

Most bug fixes are of this kind, and to parse the module and try its changed functions would be most of a scan. The
ways in which that could find something are ruled out at a glance:

    the new lines   show no way out, read nothing, touch no file, and use no library that may do so
    the old lines   show no way out, and name no host
    its imports     are committed modules that import no network library, or edited ones that pass these same tests
    those it uses   also start no program, and import no module that imports a network library
"""

import functools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from netguard.scan.abstract import glances, libraries
from netguard.scan.abstract.modules import Modules
from netguard.scan.disk import Package
from netguard.scan.history.content import Cache

_IMPORT = re.compile(r"\n[ \t]*+(?:from ([\w.]++) ++)?import (?:\(([^)]{0,20000})|((?>(?:\\\n|[^\n#;])*)))")
_LISTED_NAME = re.compile(r"(?:^|,)[\s\\]*+([\w.*]+)(?: +as +(\w+))?")
_COMMENT = re.compile(r"#.*")
_INIT = f"{os.sep}__init__.py"

_quiet: Cache[bytes, bool] = Cache(1024)  # by the hash of a committed module


class _Import(NamedTuple):
    level: int  # its leading dots
    parts: tuple[str, ...]  # `from a.b import c` has a, b and c
    name: str  # what it binds


class Search:
    """Looks for a way out from one edited module."""

    def __init__(self, machine: Modules, package: Package) -> None:
        self._machine = machine
        self._workspace = machine.scan.workspace
        self._package = package
        self._words: set[str] = set()  # of the new lines
        self._seen: set[str | tuple[str, _Import]] = set()

    def leads_out(self, path: str) -> bool:
        if path in self._seen:
            return False
        self._seen.add(path)
        self._machine.scan.budget.step()
        if path not in self._package.committed or self._workspace.is_stale(path, os.sep):
            return True
        if not self._machine.is_edited(path):
            return self._machine.connects(path)
        source = self._workspace.read_large(path, os.sep) or ""
        edit = self._machine.light_edit(source, path)
        if edit is None or edit.brings_text or glances.changes_files(edit.added) or glances.names_a_path(edit.added):
            return True
        if not _quiet.get(self._package.committed[path], lambda _: self._was_quiet(path)):
            return True
        self._words |= edit.words
        return any(self._import_leads_out(one, path) for one in _imports(source))

    def _was_quiet(self, path: str) -> bool:
        old = self._workspace.committed_text(path)
        return not (self._machine.shows_a_way_out(old) or glances.names_a_host(old) or glances.names_a_downloader(old))

    def _import_leads_out(self, one: _Import, path: str, *, is_used: bool = False) -> bool:
        is_used = is_used or one.name in self._words or one.name == "*"
        if not self._is_own(one):
            return self._library_leads_out(one.parts[0], is_used=is_used)
        files = list(self._files(one, path))
        if any(map(self.leads_out, files)):
            return True
        if not (is_used and files):
            return False
        if files[-1].endswith(_INIT):
            return self._hands_on_a_way(files[-1], one.parts[-1])
        return self._is_a_go_between(files[-1])

    def _is_own(self, one: _Import) -> bool:
        return bool(one.level) or one.parts[0] == os.path.basename(self._package.folder)

    def _is_a_go_between(self, path: str) -> bool:
        """A helper may run the command that a new line gives it, or call a module that connects."""
        source = self._machine.glance_at(path)
        if glances.starts_a_program(source):
            return True
        files = {file for one in _imports(source) if self._is_own(one) for file in self._files(one, path)}
        return any(self._machine.connects(file) for file in files if file in self._package.committed)

    def _hands_on_a_way(self, init: str, name: str) -> bool:
        """A package may offer, under its own name, what one of its modules defines."""
        for one in _imports(self._machine.glance_at(init)):
            if (one.name in self._words or one.name in (name, "*")) and (init, one) not in self._seen:
                self._seen.add((init, one))
                if self._import_leads_out(one, init, is_used=True):
                    return True
        return False

    def _library_leads_out(self, name: str, *, is_used: bool) -> bool:
        if libraries.find("python", name) is not None:
            return is_used and libraries.acts("python", name)
        return (
            is_used or self._holds(os.path.dirname(self._package.folder), name) or self._holds(self._machine.cwd, name)
        )

    def _files(self, one: _Import, path: str) -> Iterator[str]:
        """Those that the import runs. A folder that is no package stands as a file that is not committed."""
        folder = path.rsplit(os.sep, one.level)[0] if one.level else os.path.dirname(self._package.folder)
        if one.level:
            yield folder + _INIT
        for part in one.parts:
            stem = f"{folder}{os.sep}{part}"
            if stem + _INIT not in self._package.committed:
                if f"{stem}.py" in self._package.committed or self._holds(folder, part):
                    yield f"{stem}.py"
                return
            yield stem + _INIT
            folder = stem

    def _holds(self, folder: str, module: str) -> bool:
        names = (module, f"{module}.py")
        return self._workspace.may_hold(folder, names) and any(self._workspace.exists(name, folder) for name in names)


@functools.lru_cache(128)
def _imports(source: str) -> list[_Import]:
    found = []
    for module, bracketed, plain in _IMPORT.findall(f"\n{source}"):
        level = len(module) - len(module.lstrip("."))
        for name, alias in _LISTED_NAME.findall(_COMMENT.sub("", bracketed or plain)):
            if parts := tuple(filter(None, f"{module}.{name}".split("."))):
                found.append(_Import(level, parts, alias or name.partition(".")[0]))
    return list(dict.fromkeys(found))
