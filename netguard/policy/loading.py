"""Find and read the managed policy and the user's."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from netguard import paths, state
from netguard.errors import InvalidPolicy
from netguard.model import Layer, Mode
from netguard.paths import ENVIRONMENT, PolicyPath
from netguard.policy import layers, seen
from netguard.policy.files import Sources, read_whole
from netguard.policy.layers import PolicyFile
from netguard.policy.lists import ListBuilder
from netguard.policy.managed import managed_files
from netguard.policy.model import NamedSets, Policy
from netguard.policy.registries import NamedHosts, registry_hosts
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


def load(path: PolicyPath, env: Mapping[str, str], text: bytes | None = None) -> Loaded:
    """If a file does not load, the policy is `broken`, with the settings of the files before it.

    `text` stands in for the user's file.
    """
    sources: Sources = {}
    named = named_sets(env, sources)
    files: list[PolicyFile] = []
    own_path = None
    try:
        for file in managed_files(sources):
            files.append(layers.read_policy_file(read_whole(file, sources), file, Layer.MANAGED, named, env, sources))
        if any(file.config.locked for file in files):  # only now is it known whose registries count
            named = named.under_lock()
            files = [_with_registries(file, named, env, sources) for file in files]
        if text is not None:
            files.append(layers.read_policy_file(text, Path(path or "policy"), Layer.USER, named, env, sources))
        else:
            own_path = paths.policy_path(path, env)
            files += filter(None, [_read_user_file(path, named, env, sources)])
        policy = layers.combine(files, named, env)
    except InvalidPolicy as error:
        managed = [file for file in files if file.layer is Layer.MANAGED]
        policy = layers.combine(managed, named, env).failed(str(error))
    if own_path:
        is_default = own_path == paths.default_policy_path(env)
        policy = replace(policy, file=own_path, option="" if is_default else f" --policy {shlex.quote(str(own_path))}")
    sources |= {name: paths.signature(name) for name in policy.config.rule_files}
    return Loaded(policy, tuple(files), sources)


def parse_policy(source: bytes, file: Path, env: Mapping[str, str] = ENVIRONMENT) -> Policy:
    """One file by itself, without the managed layer. Raises InvalidPolicy."""
    named = named_sets(env, {})
    return layers.combine([layers.read_policy_file(source, file, Layer.USER, named, env, {})], named, env)


def _with_registries(file: PolicyFile, named: NamedSets, env: Mapping[str, str], sources: Sources) -> PolicyFile:
    return file._replace(lists=ListBuilder(file.path, file.layer, named, env, sources).add_all(file.node))


def _read_user_file(path: PolicyPath, named: NamedSets, env: Mapping[str, str], sources: Sources) -> PolicyFile | None:
    file = paths.policy_path(path, env)
    sources[str(file)] = paths.signature(file)
    if not paths.named_policy_path(path, env) and _is_absent(file):
        require_unchanged_mode(file, None, env)
        return None
    found = layers.read_policy_file(read_whole(file, sources), file, Layer.USER, named, env, sources)
    require_unchanged_mode(file, found.node, env)
    return found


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
