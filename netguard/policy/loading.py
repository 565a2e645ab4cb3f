"""Find and read the managed policy and the user's."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from netguard import paths, state
from netguard.errors import InvalidPolicy
from netguard.model import Layer, Mode
from netguard.paths import ENVIRONMENT, PolicyPath
from netguard.policy import layers, seen
from netguard.policy.documents import config_node, validate
from netguard.policy.files import Sources, read_whole
from netguard.policy.layers import PolicyFile
from netguard.policy.lists import ListBuilder, items, opened_blocks
from netguard.policy.managed import managed_files
from netguard.policy.model import Lists, Policy
from netguard.policy.registries import NamedHosts, registry_hosts
from netguard.policy.schema import Config
from netguard.yamlfile import Node


class Loaded(NamedTuple):
    policy: Policy
    files: tuple[PolicyFile, ...]
    sources: Sources  # once one of them changes, the policy is out of date

    @property
    def user_file(self) -> PolicyFile | None:
        return next((file for file in self.files if file.layer is Layer.USER), None)


def load_policy(path: PolicyPath = None, env: Mapping[str, str] = ENVIRONMENT) -> Policy:
    """The managed policy with the one at `path`, else `$NETGUARD_POLICY`, else the user's. Raises InvalidPolicy."""
    loaded = load(path, env)
    if loaded.policy.broken:
        raise InvalidPolicy(loaded.policy.broken)
    return loaded.policy


def load(path: PolicyPath, env: Mapping[str, str], text: bytes | None = None, *, with_lists: bool = True) -> Loaded:
    """If a file does not load, the policy is `broken`, with the settings of the files before it.

    `text` stands in for the user's file. Without its lists, a policy is good only for its settings, such as the log's.
    """
    reader = _Reader(env, with_lists)
    own_path = None
    try:
        reader.read_managed(managed_files(reader.sources))
        if text is not None:
            reader.files.append(reader.parse(text, Path(path or "policy"), Layer.USER))
        else:
            own_path = paths.policy_path(path, env)
            reader.read_users(own_path, is_named=paths.named_policy_path(path, env) is not None)
        policy = layers.combine(reader.files, reader.named, env)
    except InvalidPolicy as error:
        managed = [file for file in reader.files if file.layer is Layer.MANAGED]
        policy = layers.combine(managed, reader.named, env).failed(str(error))
    if own_path:
        is_default = own_path == paths.default_policy_path(env)
        policy = replace(policy, file=own_path, option="" if is_default else f" --policy {shlex.quote(str(own_path))}")
    sources = reader.sources | {name: paths.signature(name) for name in policy.config.rule_files}
    return Loaded(replace(policy, is_in_code=text is not None), tuple(reader.files), sources)


def load_managed(main: Path | None = None, env: Mapping[str, str] = ENVIRONMENT) -> Policy:
    """The managed policy alone, with `main` in place of its `policy.yaml`. Raises InvalidPolicy."""
    reader, files = _Reader(env), managed_files({})
    if main:
        files = [main, *(file for file in files if file.parent != paths.managed_dir())]
    reader.read_managed(files)
    return layers.combine(reader.files, reader.named, env)


def parse_policy(source: bytes, file: Path, env: Mapping[str, str] = ENVIRONMENT) -> Policy:
    """One file by itself, without the managed layer. Raises InvalidPolicy."""
    reader = _Reader(env)
    return layers.combine([reader.parse(source, file, Layer.USER)], reader.named, env)


class _Reader:
    """Gathers the files of one policy, the highest layer first. Its methods raise InvalidPolicy."""

    def __init__(self, env: Mapping[str, str], with_lists: bool = True) -> None:
        self.files: list[PolicyFile] = []
        self.sources: Sources = {}
        self.named = named_sets(env, self.sources)
        self._env, self._with_lists = env, with_lists

    def parse(self, source: bytes, path: Path, layer: Layer) -> PolicyFile:
        node = config_node(source, path)
        config = validate(Config, node, path, self._env)
        builder = ListBuilder(path, layer, self.named, self._env, self.sources)
        lists = builder.add_all(node) if self._with_lists else Lists()
        opened = opened_blocks(items(node, "allowPrivateAddresses"), path, layer)
        notes, deny_lists = tuple(builder.notes), tuple(builder.deny_lists)
        return PolicyFile(path, layer, source, node, config, lists, opened, notes, deny_lists)

    def read_managed(self, files: Sequence[Path]) -> None:
        for file in files:
            self.files.append(self.parse(read_whole(file, self.sources), file, Layer.MANAGED))
        if any(file.config.locked for file in self.files):  # only now is it known whose registries count
            self.named = self.named.under_lock()
            self.files = [self._with_registries(file) for file in self.files]

    def read_users(self, file: Path, is_named: bool) -> None:
        self.sources[str(file)] = paths.signature(file)
        if not is_named and _is_absent(file):
            require_unchanged_mode(file, None, self._env)
            return
        found = self.parse(read_whole(file, self.sources), file, Layer.USER)
        require_unchanged_mode(file, found.node, self._env)
        self.files.append(found)

    def _with_registries(self, file: PolicyFile) -> PolicyFile:
        builder = ListBuilder(file.path, file.layer, self.named, self._env, self.sources)
        return file._replace(lists=builder.add_all(file.node))


def require_unchanged_mode(file: Path, content: Node | None, env: Mapping[str, str]) -> None:
    """A policy that is lost, or cut short by a full disk, must not read as a switch to audit mode."""
    last_mode = seen.last_mode(file, paths.state_dir(env))
    if last_mode and content is None:
        raise InvalidPolicy(f"{file}: it was in use and is now missing; put it back, or run `netguard init`")
    if last_mode is Mode.ENFORCE and content and not content.get("mode"):
        raise InvalidPolicy(f"{file}: it said `mode: enforce` and now names no mode; write that, or `mode: audit`")


def _is_absent(file: Path) -> bool:
    """Not merely out of reach, as it is in a folder that may not be entered."""
    try:
        os.lstat(file)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def named_sets(env: Mapping[str, str], sources: Sources) -> NamedHosts:
    folder = paths.state_dir(env)
    named = registry_hosts(folder, env)
    sources[str(state.REGISTRIES.inside(folder))] = paths.signature(state.REGISTRIES.inside(folder))
    return NamedHosts(named)
