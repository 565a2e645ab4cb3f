"""Cargo: registries, their replacements, and the dependencies in Cargo.toml."""

import os
import re
from collections.abc import Iterator
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN

_MANIFEST = "Cargo.toml"
_DEFAULT = "crates-io"


class _Cargo:
    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
        self._scan, self._invocation = scan, invocation
        self._given = {
            key.strip(): value.strip(" '\"") for key, value in inputs.pairs(arguments.all("--config")).items()
        }
        folders = [f"{folder}/.cargo" for folder in settings.upwards(invocation.cwd)]
        folders.append(invocation.env.first("CARGO_HOME") or "~/.cargo")
        paths = [word for word in arguments.all("--config") if "=" not in word]
        paths += [f"{folder}/{name}" for folder in folders for name in ("config.toml", "config")]
        self._files = [
            (data, path) for path in paths if (data := settings.load(scan, path, invocation.cwd, formats.as_toml))
        ]
        self.is_offline = arguments.has("--offline", "--frozen") or self.get("net", "offline").value.lower() == "true"

    def get(self, *keys: str) -> Setting:
        variable = "_".join(("cargo", *keys)).upper().replace("-", "_")
        if value := self._given.get(".".join(keys)) or self._invocation.env.get(variable):
            return Setting(value)
        for data, path in self._files:
            if value := settings.dig(data, *keys):
                return Setting(
                    " ".join(settings.strings(value)) or str(value), self._scan.workspace.short_name(path, "/")
                )
        return Setting("")

    def reach_registry(self, name: str | None, *, replaced: bool = True) -> None:
        name = name or _DEFAULT
        for _ in range(8 * replaced):
            name = self.get("source", name, "replace-with").value or name
        index = next(
            (one for one in (self.get("source", name, "registry"), self.get("registries", name, "index")) if one.value),
            None,
        )
        if name == _DEFAULT:
            reach.registry(self._scan, self._invocation, "crates")
        elif index:
            self.reach_index(*index)
        elif not (self.get("source", name, "directory").value or self.get("source", name, "local-registry").value):
            reach.unknown(self._scan)
        reach.proxy(self._scan, *self.get("http", "proxy"))

    def reach_index(self, url: str, via: str | None = None) -> None:
        transport.reach_url(self._scan, self._invocation, url.removeprefix("sparse+"), via)

    def reach_dependencies(self, path: str) -> None:
        manifest = settings.load(self._scan, path, self._invocation.cwd, formats.as_toml)
        folder = os.path.dirname(self._scan.workspace.resolve(path, self._invocation.cwd))
        members = settings.strings(manifest, "workspace", "members")
        local = [one for pattern in members for one in self._scan.workspace.glob(pattern, folder) or ()]
        registries = set()
        for dependency in _dependencies(manifest):
            if settings.dig(dependency, "git"):
                sources.from_tables(self._scan, self._invocation, [dependency], _MANIFEST)
            elif inner := settings.string(dependency, "path"):
                local.append(inner)
            else:
                registries.add(settings.string(dependency, "registry"))
        for name in sorted(registries):
            self.reach_registry(name)
        for inner in local:
            if notes.is_first(self._scan, "crate", id(self), inner := self._scan.workspace.resolve(inner, folder)):
                self.reach_dependencies(f"{inner}/{_MANIFEST}")


def _dependencies(manifest: Any) -> Iterator[Any]:
    for table in (manifest, settings.dig(manifest, "workspace"), *settings.items(manifest, "target")):
        for group in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from settings.items(table, group)
    for patches in settings.items(manifest, "patch"):
        yield from settings.items(patches)


def _manifest(scan: Scan, invocation: Invocation, arguments: Arguments) -> str | None:
    return arguments.last("--manifest-path") or settings.nearest(scan, invocation.cwd, _MANIFEST)


def build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A build fetches only if the project depends on something."""
    if not (cargo := _Cargo(scan, invocation, arguments)).is_offline:
        if sources.is_unread(scan, invocation, _MANIFEST):
            cargo.reach_registry(None)
        if path := _manifest(scan, invocation, arguments):
            cargo.reach_dependencies(path)
    return UNKNOWN


def fetch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return (build if _manifest(scan, invocation, arguments) else install)(scan, invocation, arguments)


def install(scan: Scan, invocation: Invocation, arguments: Arguments, *, replaced: bool = True) -> str:
    cargo = _Cargo(scan, invocation, arguments)
    if cargo.is_offline:
        return UNKNOWN
    if (folder := arguments.last("--path")) and scan.workspace.exists(f"{folder}/{_MANIFEST}", invocation.cwd):
        cargo.reach_dependencies(f"{folder}/{_MANIFEST}")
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
    return install(scan, invocation, arguments._replace(options=only + arguments.options), replaced=False)


def other(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A toolchain, an alias, or a subcommand that another package provides."""
    name, *words = arguments.operands or [""]
    if re.fullmatch(r"\+.+", name):
        return launch.program(scan, invocation, ["cargo", *words])
    if (alias := _Cargo(scan, invocation, arguments).get("alias", name)).value and notes.is_first(scan, "cargo", name):
        return launch.program(scan, invocation, ["cargo", *inputs.split(alias.value), *words], alias.via)
    return launch.program(scan, invocation, [f"cargo-{name}", *words])
