"""Cargo: registries, their replacements, and the dependencies in Cargo.toml."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, sources
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN

_MANIFEST = "Cargo.toml"
_DEFAULT = "crates-io"
_GROUPS = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
_MAX_INCLUDE_DEPTH = 4
_ADVISORIES = "https://github.com/RustSec/advisory-db"
_LOCAL_CHECKS = ("bans", "licenses", "sources")


class _Cargo:
    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
        self._scan, self._invocation = scan, invocation
        self._given: list[tuple[Any, str | None]] = []  # settings with their files, from the strongest
        self._saved: list[tuple[Any, str | None]] = []
        for word in reversed(arguments.all("--config")):
            if "=" in word:
                self._given.append((settings.parsed(scan, word, formats.as_toml), None))
            else:
                self._given += self._read(scan.workspace.resolve(word, invocation.cwd))
        folders = [f"{folder}/.cargo" for folder in settings.upwards(invocation.cwd)]
        for folder in (*folders, invocation.env.first("CARGO_HOME") or "~/.cargo"):
            name = "config" if scan.workspace.exists(f"{folder}/config", invocation.cwd) else "config.toml"
            self._saved += self._read(f"{folder}/{name}")
        self.is_offline = arguments.has("--offline", "--frozen") or self.get("net", "offline").value.lower() == "true"

    def _read(self, path: str, depth: int = 0) -> list[tuple[Any, str | None]]:
        """A file's settings, then those of the files that it includes, the last one first."""
        data = settings.load(self._scan, path, self._invocation.cwd, formats.as_toml)
        if not data:
            return []
        found: list[tuple[Any, str | None]] = [(data, self._scan.workspace.short_name(path, "/"))]
        for entry in reversed(settings.items(data, "include")):
            name = settings.string(entry) or settings.string(entry, "path")
            if depth < _MAX_INCLUDE_DEPTH:
                found += self._read(os.path.join(os.path.dirname(path), name), depth + 1)
        return found

    def get(self, *keys: str) -> Setting:
        """Options beat variables, which beat files. No variable can replace a source."""
        variable = "_".join(("cargo", *keys)).upper().replace("-", "_")
        from_variable = None if keys[0] == "source" else self._invocation.env.first(variable)
        layers = [(settings.dig(data, *keys), via) for data, via in self._given]
        layers += [(from_variable, None), *((settings.dig(data, *keys), via) for data, via in self._saved)]
        for value, via in layers:
            if value is not None:
                return Setting(" ".join(settings.strings(value)) or str(value), via)
        return Setting("")

    def reach_registry(self, name: str | None, *, replaced: bool = True) -> None:
        name = name or _DEFAULT
        if replaced:
            name = self._replacement(name)
        places = (self.get("source", name, "registry"), self.get("registries", name, "index"))
        if name == _DEFAULT:
            reach.registry(self._scan, self._invocation, "crates")
        elif index := next((place for place in places if place.value), None):
            self.reach_index(*index)
        elif not (self.get("source", name, "directory").value or self.get("source", name, "local-registry").value):
            reach.unknown(self._scan)
        reach.proxy(self._scan, *self.get("http", "proxy"))

    def _replacement(self, name: str) -> str:
        """The end of a chain of `replace-with`."""
        met = set()
        while name not in met:
            met.add(name)
            name = self.get("source", name, "replace-with").value or name
        return name

    def reach_project(self, path: str) -> None:
        """Patches in the settings, the manifest, the workspace whose dependencies it may inherit, and the lock file."""
        scan, invocation = self._scan, self._invocation
        for data, via in self._given + self._saved:
            for patches in settings.items(data, "patch"):
                sources.from_tables(scan, invocation, settings.items(patches), via)
        self.reach_dependencies(path)
        folder = os.path.dirname(scan.workspace.resolve(path, invocation.cwd))
        for above in settings.upwards(folder):
            manifest = settings.load(scan, _MANIFEST, above, formats.as_toml)
            if settings.dig(manifest, "workspace") is not None:
                self._reach_tables(_dependencies({"workspace": manifest["workspace"], "patch": manifest.get("patch")}))
                folder = above
                break
        if not self._vendors_repositories():
            locks.report(scan, invocation, "cargo", folder)

    def _vendors_repositories(self) -> bool:
        tables = (source for data, _ in self._given + self._saved for source in settings.items(data, "source"))
        return any(settings.dig(source, "git") and settings.dig(source, "replace-with") for source in tables)

    def _reach_tables(self, dependencies: Iterable[Any]) -> list[str]:
        """Gives back the folders of those that are local."""
        registries, folders = set(), []
        for dependency in dependencies:
            if settings.dig(dependency, "git"):
                sources.from_tables(self._scan, self._invocation, [dependency], _MANIFEST)
            elif folder := settings.string(dependency, "path"):
                folders.append(folder)
            elif index := settings.string(dependency, "registry-index"):
                self.reach_index(index, _MANIFEST)
            else:
                registries.add(settings.string(dependency, "registry"))
        for name in sorted(registries):
            self.reach_registry(name)
        return folders

    def reach_index(self, url: str, via: str | None = None) -> None:
        transport.reach_url(self._scan, self._invocation, url.removeprefix("sparse+"), via)

    def reach_dependencies(self, path: str) -> None:
        manifest = settings.load(self._scan, path, self._invocation.cwd, formats.as_toml)
        folder = os.path.dirname(self._scan.workspace.resolve(path, self._invocation.cwd))
        members = settings.strings(manifest, "workspace", "members")
        local = [one for pattern in members for one in settings.matching(self._scan, pattern, folder, _MANIFEST)]
        local += self._reach_tables(_dependencies(manifest))
        for inner in local:
            if notes.is_first(self._scan, "crate", id(self), inner := self._scan.workspace.resolve(inner, folder)):
                self.reach_dependencies(f"{inner}/{_MANIFEST}")


def _dependencies(manifest: Any) -> Iterator[Any]:
    for table in (manifest, settings.dig(manifest, "workspace"), *settings.items(manifest, "target")):
        for group in _GROUPS:
            yield from settings.items(table, group)
    for patches in (*settings.items(manifest, "patch"), settings.table(manifest, "replace")):
        yield from settings.items(patches)


def _manifest(scan: Scan, invocation: Invocation, arguments: Arguments) -> str | None:
    return arguments.last("--manifest-path") or settings.nearest(scan, invocation.cwd, _MANIFEST)


def build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A build fetches only if the project depends on something."""
    if not (cargo := _Cargo(scan, invocation, arguments)).is_offline:
        if sources.is_unread(scan, invocation, _MANIFEST):
            cargo.reach_registry(None)
        if path := _manifest(scan, invocation, arguments):
            cargo.reach_project(path)
    return UNKNOWN


def fetch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return (build if _manifest(scan, invocation, arguments) else install)(scan, invocation, arguments)


def install(scan: Scan, invocation: Invocation, arguments: Arguments, *, replaced: bool = True) -> str:
    cargo = _Cargo(scan, invocation, arguments)
    if cargo.is_offline:
        return UNKNOWN
    if (folder := arguments.last("--path")) and scan.workspace.exists(f"{folder}/{_MANIFEST}", invocation.cwd):
        cargo.reach_project(f"{folder}/{_MANIFEST}")
    elif index := arguments.last("--index"):
        cargo.reach_index(index)
    else:
        cargo.reach_registry(arguments.last("--registry") or cargo.get("registry", "default").value, replaced=replaced)
    for url in arguments.all("--git"):
        transport.reach_url(scan, invocation, url)
    return UNKNOWN


def publish(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    manifest = settings.load(scan, _manifest(scan, invocation, arguments) or _MANIFEST, invocation.cwd, formats.as_toml)
    only = [("--registry", name) for name in settings.strings(manifest, "package", "publish")[:1]]
    return install(scan, invocation, replace(arguments, options=only + arguments.options), replaced=False)


def advisories(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`cargo audit` and `cargo deny check` clone a database of advisories."""
    is_left_out = bool(arguments.operands) and all(word in _LOCAL_CHECKS for word in arguments.operands)
    if not is_left_out and not arguments.has("--offline", "--frozen", "--disable-fetch"):
        saved = settings.load(scan, "deny.toml", invocation.cwd, formats.as_toml) if "deny" in invocation.argv else {}
        for url in arguments.all("-u", "--url") or settings.strings(saved, "advisories", "db-urls") or [_ADVISORIES]:
            transport.reach_url(scan, invocation, url)
    return build(scan, invocation, arguments)


def other(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A toolchain, an alias, or a subcommand that another package provides."""
    name, *words = arguments.operands or [""]
    if re.fullmatch(r"\+.+", name):
        return launch.program(scan, invocation, ["cargo", *words])
    if (alias := _Cargo(scan, invocation, arguments).get("alias", name)).value and notes.is_first(scan, "cargo", name):
        return launch.program(scan, invocation, ["cargo", *inputs.split(alias.value), *words], alias.via)
    return launch.program(scan, invocation, [f"cargo-{name}", *words])
