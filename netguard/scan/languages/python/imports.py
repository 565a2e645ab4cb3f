"""`import`: local files are followed, whatever their name, and everything else is a library."""

import ast
import functools
import os
import re
import sys

from netguard.model import GapKind
from netguard.scan.abstract import dialling, foreign, libraries
from netguard.scan.abstract.importers import ANY_MODULE
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import BASE, Ref, Seq, Table, Value
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.disk import upwards
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import UNKNOWN, is_known

_STARRED = "<*>"  # the key of the libraries that a module has imported everything from
_PATH = "<sys.path>"
_IMPORT = re.compile(r"\n[ \t]*+(?:from ([\w.]++) ++)?import\b *+(?:\(([^)]{0,20000})|((?>(?:\\\n|[^\n#])*)))")
_LISTED_NAME = re.compile(r"(?:^|,)(?>(?:[\s\\]|#.*+)*)([\w.*]+)")
_IMPORTS_BY_NAME = ("importlib", "import_module", "__import__", "pkgutil", "runpy")
_LOADED_AT_START = frozenset({*sys.builtin_module_names, "os", "abc", "codecs", "encodings", "io", "site", "stat"})


class Imports(Definitions):
    extensions = (".py",)
    manifest = "pyproject.toml"
    has_plugins = True
    skimmed_per_step = 128

    @staticmethod
    def imported_names(source: str) -> set[str]:
        found = set()
        lines = source.replace(";", "\n").replace(": import ", "\nimport ").replace(": from ", "\nfrom ")
        for module, bracketed, plain in _IMPORT.findall(f"\n{lines}"):
            for name in _LISTED_NAME.findall(bracketed or plain):
                found.add(f"{module}.{name}" if module else name)
        return found

    @staticmethod
    def imported_stems(source: str) -> set[str]:
        stems = {part for name in Imports.imported_names(source) for part in name.split(".")}
        return stems | {ANY_MODULE} if any(mark in source for mark in _IMPORTS_BY_NAME) else stems

    @functools.cached_property
    def _places(self) -> dict[object, list[str]]:
        return {}

    def package_of(self, path: str) -> str:
        package = os.path.dirname(path)
        for folder in upwards(package):
            if not self.scan.workspace.exists(os.path.join(folder, "__init__.py"), folder):
                break
            package = folder
        return package

    def starred(self, name: str) -> list[Value]:
        """What `name` may be, by `from LIBRARY import *`."""
        modules = options(self.module_scope().entries.get(_STARRED))
        return [foreign.member(self, module, name) for module in modules if module]

    def _import(self, node: ast.Import) -> int:
        self.point_at(node)
        for alias in node.names:
            module = self.import_module(alias.name)
            first = alias.name.partition(".")[0]
            if alias.asname or first == alias.name:
                self.set_name(alias.asname or first, module)
            else:
                self.set_name(first, self.import_module(first))
        return 0

    def _importfrom(self, node: ast.ImportFrom) -> int:
        self.point_at(node)
        module = self.import_module("." * node.level + (node.module or ""))
        for alias in node.names:
            if alias.name == "*":
                self._import_all(module)
            else:
                self.set_name(alias.asname or alias.name, lift(self.take, module, alias.name))
        return 0

    def _import_all(self, module: Value) -> None:
        for one in options(module):
            if isinstance(one, Table):
                self.update(
                    self.scope, Table({key: value for key, value in one.entries.items() if str(key)[:1] != "<"})
                )
                one = join(one.entries.get(BASE, ABSENT), one.entries.get(_STARRED, ABSENT))
            if one is not ABSENT:
                self.memory.add(self.module_scope(), _STARRED, join(*[ref for ref in options(one) if type(ref) is Ref]))

    def imported(self, module: str, name: str) -> Value:
        return lift(self.take, self.import_module(module), name)

    def take(self, module: Value, name: str) -> Value:
        """A name that a package lacks may be one of its modules."""
        if isinstance(module, Table) and name not in module.entries:
            if _PATH in module.entries and (inner := self._load(module.entries[_PATH], [name], module)) is not None:
                return inner
            if BASE not in module.entries and "__getattr__" not in module.entries:
                return foreign.member(self, foreign.reference(self, "local"), name)
        return self.member(module, name)

    def import_module(self, dotted: str) -> Value:
        names = dotted.lstrip(".").split(".")
        if level := len(dotted) - len(dotted.lstrip(".")):
            return self._relative(level, [name for name in names if name])
        library = libraries.find(self.language, names[0])
        local = self._local(names, is_a_librarys_name=library is not None)
        is_modelled = names[0] in sys.stdlib_module_names or (library is not None and library.calls)
        if local is not None and not is_modelled:
            return local
        found = foreign.reference(self, names[0])
        for name in names[1:]:
            found = self.member(found, name)
        # A local `requests/` may be the library's own source, and may be anything else.
        return found if local is None else join(local, found)

    def dynamic_import(self, name: Value) -> Value:
        if isinstance(name, str) and is_known(name) and name.strip("."):
            return self.import_module(name)
        if derived(name) != UNKNOWN:
            dialling.gap(self, GapKind.DOWNLOADED_CODE)
        return join(foreign.reference(self, "unknown"), *self._plugins(name))

    def _plugins(self, name: Value) -> list[Value]:
        """What `f"plugins.{name}"` may be."""
        parent, _, last = name.rpartition(".") if isinstance(name, str) else ("", "", "")
        package = self.import_module(parent) if parent.strip(".") and is_known(parent) else None
        if not isinstance(package, Table) or _PATH not in package.entries:
            return []
        return self.load_matching(os.path.join(package.entries[_PATH], f"{last}.py"))

    def search_path(self) -> Seq:
        """The script's folder, and what the program adds to `sys.path`."""
        if _PATH not in self.modules:
            self.modules[_PATH] = Seq([os.path.dirname(self.main.unit.path or "")])
        found: Seq = self.modules[_PATH]
        return found

    def _relative(self, level: int, names: list[str]) -> Value:
        folder = os.path.normpath(os.path.join(self.folder(), *[".."] * (level - 1)))
        package = self._load_package(folder)
        found = None if package is None else self._load(folder, names, package)
        return foreign.reference(self, "local") if found is None else found

    def _local(self, names: list[str], *, is_a_librarys_name: bool) -> Value:
        """None if there is no such local module. A folder with no `__init__.py` gives way to an installed library."""
        if names[0] in _LOADED_AT_START:
            return None
        key = (names[0], self.cwd, len(self.search_path().items), self.outside_effects)  # all that the answer rests on
        if key not in self._places:
            folders = self._folders(is_standard=names[0] in sys.stdlib_module_names)
            self._places[key] = [one for one in folders if self._has(one, names[0], is_a_librarys_name)]
        for folder in self._places[key]:
            if (found := self._load(folder, names, None)) is not None:
                return found
        return None

    def _has(self, folder: str, name: str, is_a_librarys_name: bool) -> bool:
        if not self.scan.workspace.may_hold(folder, (name, f"{name}.py")):
            return False
        stem = os.path.join(folder, name)
        return not is_a_librarys_name or self._exists(f"{stem}.py") or self._exists(f"{stem}/__init__.py")

    def _folders(self, *, is_standard: bool) -> list[str]:
        """A project that is installed for development is found after the standard library."""
        added = [one for item in self.search_path().items for one in options(item) if isinstance(one, str) and one]
        script = self.main.unit.path
        folders = [*added, os.path.dirname(script) if script else self.cwd]
        folders += filter(None, (self.invocation.env.get("PYTHONPATH") or "").split(os.pathsep))
        if not is_standard:
            folders += [self.cwd, "src"]
        return list(dict.fromkeys(self.scan.workspace.resolve(one, self.cwd) for one in folders if is_known(one)))

    def _exists(self, path: str) -> bool:
        return self.scan.workspace.exists(path, self.cwd)

    def _load(self, folder: str, names: list[str], package: Value) -> Value:
        """None if there is no such module."""
        for name in names:
            folder = f"{folder.rstrip(os.sep)}{os.sep}{name}"
            module = self.load_file(f"{folder}.py") or self._load_package(folder)
            if module is None:
                return None
            if isinstance(package, Table):
                package.entries.setdefault(name, module)
            package = module
        return package

    def _load_package(self, folder: str) -> Value:
        package = self.load_file(f"{folder}{os.sep}__init__.py")
        if package is None and self.scan.workspace.is_folder(folder, self.cwd):
            package = self.modules.setdefault(folder, Table({}, "module"))
        if isinstance(package, Table):
            package.entries[_PATH] = folder
        return package
