"""The hosts that `registry:NAME` stands for: shipped, or learned once and remembered in the state folder.

What was learned changes only on `refresh`, so a package source that an agent adds later does not widen the policy.
A user can change it, though. So it does not widen a locked policy, and cannot narrow an administrator's denial.
"""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from netguard import paths, shipped
from netguard.model import REGISTRY_PREFIX, SERVICE_PREFIX
from netguard.paths import ENVIRONMENT
from netguard.state import REGISTRIES

SYSTEM_ROOT = "/"
_SYSTEM_PROGRAMS = ("usr/local/bin", "usr/bin", "bin", "opt/conda/bin")


class NamedHosts(Mapping[str, Sequence[str]]):
    """The registries, and each `service:NAME` with its patterns, which are read when they are first asked for."""

    def __init__(self, registries: Mapping[str, Sequence[str]], is_locked: bool = False) -> None:
        self._registries, self._is_locked = registries, is_locked
        self._of_system = functools.cache(_of_system)

    def under_lock(self) -> "NamedHosts":
        """The same names, for a policy in which nothing that a user controls may allow."""
        return NamedHosts(self._registries, is_locked=True)

    def to_deny(self, name: str) -> Sequence[str]:
        """All that the name stands for by anybody's tools."""
        if name.startswith(SERVICE_PREFIX):
            return self[name]
        return list(dict.fromkeys([*self._registries[name], *self._of_system(name)]))

    def __getitem__(self, name: str) -> Sequence[str]:
        if name.startswith(SERVICE_PREFIX):
            return shipped.service_hosts(name.removeprefix(SERVICE_PREFIX))
        return self._of_system(name) if self._is_locked and name in self._registries else self._registries[name]

    def __iter__(self) -> Iterator[str]:
        yield from self._registries
        yield from (SERVICE_PREFIX + name for name in shipped.services())

    def __len__(self) -> int:
        return len(self._registries) + len(shipped.services())


def registry_hosts(
    state: Path, env: Mapping[str, str] = ENVIRONMENT, *, refresh: bool = False, root: str = "/"
) -> dict[str, list[str]]:
    """`root` is the folder that holds the system's `etc`."""
    memory = _recall(REGISTRIES.inside(state))
    learned = {name: _hosts(memory, name) for name, hosts in _shipped().items() if not hosts}
    wanted = tuple(name for name, hosts in learned.items() if refresh or not hosts)
    if wanted:
        search_path = tuple(env.get("PATH", "").split(os.pathsep))
        stamp = _stamp(search_path)
        # Installing a tool changes a folder on the PATH, so a search that failed is repeated only then.
        has_failed = stamp == memory.get("searched") and memory.keys() >= set(wanted)
        if refresh:
            _learn.cache_clear()
        if refresh or not has_failed:
            found = _learn(wanted, search_path, env.get("HOME") or os.path.expanduser("~"), root, stamp)
            learned |= {name: hosts for name, hosts in found.items() if hosts}
            _remember(REGISTRIES.inside(state), learned, stamp)
    return {REGISTRY_PREFIX + name: hosts for name, hosts in (_shipped() | learned).items()}


def _of_system(name: str) -> list[str]:
    """Learned from files that only root can change, whatever the variables say. It is not stored."""
    from netguard.policy import registry_sources

    short = name.removeprefix(REGISTRY_PREFIX)
    search_path = tuple(os.path.join(SYSTEM_ROOT, folder) for folder in _SYSTEM_PROGRAMS)
    machine = registry_sources.Machine(search_path, "", "", SYSTEM_ROOT, is_for_administrator=True)
    return _shipped()[short] or registry_sources.learn(short, machine)


@functools.cache
def _shipped() -> dict[str, list[str]]:
    return dict(shipped.load("registries"))


@functools.lru_cache(4)
def _learn(
    names: tuple[str, ...], search_path: tuple[str, ...], home: str, root: str, _stamp: str
) -> dict[str, list[str]]:
    from netguard.policy import registry_sources

    try:
        workspace = os.getcwd()
    except OSError:
        workspace = home
    machine = registry_sources.Machine(search_path, os.path.realpath(home), workspace, root)
    return {name: registry_sources.learn(name, machine) for name in names}


def _remember(file: Path, learned: dict[str, list[str]], stamp: str) -> None:
    with contextlib.suppress(OSError):  # with a read-only state folder each process learns them again
        paths.write_atomically(file, orjson.dumps({**learned, "searched": stamp}, option=orjson.OPT_INDENT_2))


def _recall(file: Path) -> dict[str, Any]:
    try:
        memory = orjson.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return memory if isinstance(memory, dict) else {}


def _hosts(memory: dict[str, Any], name: str) -> list[str]:
    hosts = memory.get(name)
    return [host for host in hosts if isinstance(host, str)] if isinstance(hosts, list) else []


def _stamp(folders: tuple[str, ...]) -> str:
    return f"{hash(tuple(paths.signature(folder) or () for folder in folders)):x}"
