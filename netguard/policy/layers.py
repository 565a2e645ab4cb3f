"""One policy from the managed files and the user's.

A deny or `mode: enforce` in any file holds. Allow lists add up, down to the first layer that says `locked: true`.
Any other setting stands as the highest layer makes it; among the managed files a later one overrides an earlier.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from netguard import paths
from netguard.errors import InvalidPolicy
from netguard.model import Layer, Mode, Rule
from netguard.policy import written
from netguard.policy.documents import validate
from netguard.policy.index import PatternIndex
from netguard.policy.lists import ListBuilder
from netguard.policy.model import Indexes, Lists, NamedSets, Policy
from netguard.policy.schema import Config
from netguard.yamlfile import Node

LIST_KEYS = ("allow", "ask", "deny")

_MERGED_BY_KEY = ("shell", "fetch", "search", "proxy", "log", "alerts", "fleet", "tools")
_ENDPOINTS = ("fetch.provider", "fetch.fallback", "search.providers")
# These allow as surely as an entry does, so below a lock they keep their defaults.
_OPENING = ("unresolved", "allowPrivateAddresses")


class PolicyFile(NamedTuple):
    path: Path
    layer: Layer
    source: bytes
    node: Node
    config: Config
    lists: Lists
    opened: PatternIndex
    notes: tuple[str, ...]  # about the lines that its list files skip
    deny_lists: tuple[Path, ...]


def combine(files: Sequence[PolicyFile], named: NamedSets, env: Mapping[str, str]) -> Policy:
    """`files` are the managed ones in their order, then the user's."""
    managed = [file for file in files if file.layer is Layer.MANAGED]
    locks_user_out = any(file.config.locked for file in managed)
    settings = _settings(files, locks_user_out)
    origins = {key: _origin(key, node, file) for key, (node, file) in settings.items()}
    lists, entries = _lists(files, locks_user_out)
    config = files[0].config if len(files) == 1 else _config(settings, entries, env)
    opening = settings.get("allowPrivateAddresses")
    endpoints_layers = {origins[key].layer for key in _ENDPOINTS if key in origins}
    digest = hashlib.sha256(b"".join(file.source for file in files)).hexdigest()
    notes = [note for file in files for note in file.notes]
    if managed and len(files) > len(managed):
        notes += _overruled(files[-1], origins["locked"] if locks_user_out else None, origins, settings)
    return Policy(
        _with_account_name(config),
        config.mode,
        lists,
        opening[1].opened if opening else PatternIndex(grants=True),
        named,
        origins,
        name=files[-1].path.name if files else "default",
        uid=f"sha256:{digest[:32]}",
        is_managed=bool(managed),
        lock=origins["locked"] if config.locked else None,
        trusts_endpoints=not (locks_user_out and Layer.USER in endpoints_layers),
        notes=tuple(notes),
    )


def _overruled(
    user: PolicyFile, lock: Rule | None, origins: Mapping[str, Rule], settings: Mapping[str, tuple[Node, PolicyFile]]
) -> Iterator[str]:
    """What the user's file says in vain. Its mode is left out, as every first policy has one."""
    if lock and user.config.allow:
        yield f"the allow list of {user.path} has no effect, as {lock.place} locks the policy"
    for key, node in _written(user.node):
        if key in settings and key != "mode" and settings[key][0].plain() != node.plain():
            yield f"{user.path}:{node.line}: `{key}` has no effect, as {origins[key].place} sets it"
        elif lock and key not in settings and node.plain() not in ("deny", []):
            yield f"{user.path}:{node.line}: `{key}` has no effect, as {lock.place} locks the policy"


def _lists(files: Sequence[PolicyFile], locks_user_out: bool) -> tuple[Lists, dict[str, list[Any]]]:
    """The indexes, and the entries in them as they are written."""
    lists = Lists()
    entries: dict[str, list[Any]] = {key: [] for key in LIST_KEYS}
    for file in files:
        is_locked_out = locks_user_out and file.layer is Layer.USER
        lists += file.lists.tightening() if is_locked_out else file.lists
        for key in ("deny",) if is_locked_out else LIST_KEYS:
            entries[key] += getattr(file.config, key)
    return lists, entries


def with_options(policy: Policy, managed: Sequence[PolicyFile], allow: Sequence[str], mode: Mode | None) -> Policy:
    """With what one command's options add. They stand in for the user, so the managed layer outranks them."""
    if policy.broken:
        return policy
    if allow:
        try:
            policy = policy.with_lower(Lists(granted=_allowed_by_option(allow, policy.registries)))
        except InvalidPolicy as problem:
            raise InvalidPolicy(f"--allow {problem}") from None
        if policy.lock:
            policy = policy.warning(f"--allow has no effect, as {policy.lock.place} locks the policy")
    mode = mode and Mode(mode)
    enforcing = next((file for file in managed if file.config.mode is Mode.ENFORCE), None)
    if mode is Mode.AUDIT and enforcing:
        return policy.warning(f"--mode audit has no effect, as {enforcing.path} says `mode: enforce`")
    return replace(policy, mode=mode) if mode else policy


def _allowed_by_option(words: Sequence[str], named: NamedSets) -> Indexes:
    builder = ListBuilder(None, Layer.GRANT, named, paths.ENVIRONMENT, {})
    for word in words:
        written.add_to(builder, "allow", written.from_word(word))
    return builder.lists().allow


def _settings(files: Sequence[PolicyFile], locks_user_out: bool) -> dict[str, tuple[Node, PolicyFile]]:
    """Each setting that is written, by its dotted key, as the file that prevails makes it."""
    found: dict[str, tuple[Node, PolicyFile]] = {}
    lowest_first = sorted(files, key=lambda file: file.layer is Layer.MANAGED)
    for file in lowest_first:
        is_locked_out = locks_user_out and file.layer is Layer.USER
        for key, node in _written(file.node):
            if not (is_locked_out and key in _OPENING):
                found[key] = node, file
    for file in lowest_first:  # what tightens holds, whichever file says it
        for key, tightens in (("mode", file.config.mode is Mode.ENFORCE), ("locked", file.config.locked)):
            if tightens and (tightening := file.node.get(key)):
                found[key] = tightening, file
    return found


def _written(root: Node) -> Iterator[tuple[str, Node]]:
    for key, node in root.value.items() if isinstance(root.value, dict) else ():
        if key in _MERGED_BY_KEY and isinstance(node.value, dict):
            yield from ((f"{key}.{name}", inner) for name, inner in node.value.items() if inner.value is not None)
        elif key not in LIST_KEYS and node.value is not None:
            yield key, node


def _origin(key: str, node: Node, file: PolicyFile) -> Rule:
    value = str(node.value).lower() if key in ("unresolved", "mode") else ""
    return Rule(key, value, file.layer, str(file.path), node.line)


def _config(
    settings: Mapping[str, tuple[Node, PolicyFile]], entries: Mapping[str, list[Any]], env: Mapping[str, str]
) -> Config:
    merged: dict[str, Node] = {}
    sections: dict[str, dict[str, Node]] = {}
    for key, (node, _) in settings.items():
        section, dot, name = key.partition(".")
        if dot:
            sections.setdefault(section, {})[name] = node
        else:
            merged[key] = node
    merged |= {section: Node(values, 1, None, None) for section, values in sections.items()}
    config = validate(Config, Node(merged, 1, None, None), paths.managed_dir(), env)
    return replace(config, **{key: tuple(listed) for key, listed in entries.items()})


def _with_account_name(config: Config) -> Config:
    if not config.spool_path or "{user}" not in config.spool_path:
        return config
    return replace(config, spool_path=config.spool_path.replace("{user}", paths.account_name()))
