"""The whole policy spelled out, with where each setting and entry comes from. No secret is shown."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from netguard.model import Rule
from netguard.policy.index import Written
from netguard.policy.layers import LIST_KEYS
from netguard.policy.model import Indexes, Policy
from netguard.policy.packs import PACK_PREFIX, pack_entries, pack_names
from netguard.policy.written import as_text
from netguard.terminal import printable


def as_json(policy: Policy, spool: str) -> dict[str, Any]:
    """Every setting with its default. `sources` has the layer, file and line of each that a file makes."""
    shown = _settings(policy, spool)
    entries = []
    for key, written in _lists(policy).items():
        spelled = (value for entry in written for value in (entry.value, *_members(entry.rule.entry, policy)))
        shown[key] = list({as_text(value): value for value in spelled}.values())
        entries += [{"list": key, "entry": entry.value, **_source(entry.rule)} for entry in written]
    shown["sources"] = {"settings": {key: _source(rule) for key, rule in policy.origins.items()}, "entries": entries}
    return shown


def as_yaml(policy: Policy, spool: str) -> Iterator[str]:
    """Lines that load as a policy."""
    lists = _lists(policy)
    for key, value in _settings(policy, spool).items():
        if key in lists:
            yield f"{key}:" if lists[key] else f"{key}: []"
            for entry in lists[key]:
                yield f"- {as_text(entry.value)}{_comment(entry.rule)}"
                members = dict.fromkeys(_members(entry.rule.entry, policy))
                yield from (f"  # {member}" for member in members)
        elif isinstance(value, dict) and value and key not in policy.origins:
            yield f"{key}:"
            for name, inner in value.items():
                yield from (f"  {line}" for line in _setting(name, inner, policy.origins.get(f"{key}.{name}")))
        else:
            yield from _setting(key, value, policy.origins.get(key))


def _settings(policy: Policy, spool: str) -> dict[str, Any]:
    shown = msgspec.to_builtins(policy.config)
    del shown["hmacKey"]["value"], shown["search"]["delegate"]
    return dict(_presentable(shown | {"mode": str(policy.mode), "spoolPath": spool}))


def _lists(policy: Policy) -> dict[str, list[Written]]:
    lists = policy.lists
    indexes: tuple[Indexes, ...] = (lists.allow + lists.granted, lists.ask + lists.curbs, lists.firm_deny + lists.deny)
    return {
        key: [entry for index in group for entry in index.written]
        for key, group in zip(LIST_KEYS, indexes, strict=True)
    }


def _setting(key: str, value: object, origin: Rule | None) -> list[str]:
    first, *rest = yaml.safe_dump({key: value}, sort_keys=False, width=1_000_000).splitlines()
    return [first + _comment(origin), *rest]


def _comment(rule: Rule | None) -> str:
    return f"  # {rule.layer}, {printable(rule.place or 'an option')}" if rule else ""


def _source(rule: Rule) -> dict[str, object]:
    return {"layer": rule.layer, "file": rule.file, "line": rule.line}


def _members(entry: str, policy: Policy) -> Iterator[str]:
    """What a pack, a registry or a service stands for."""
    name = entry.lower()
    yield from policy.registries.get(name, ())
    if name.startswith(PACK_PREFIX) and name.removeprefix(PACK_PREFIX) in pack_names():
        for member in pack_entries(name.removeprefix(PACK_PREFIX)):
            yield member
            yield from _members(member, policy)


def _presentable(value: Any) -> Any:
    """Without what is not set, and without the password in a URL."""
    if isinstance(value, dict):
        return {key: _presentable(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple):
        return [_presentable(inner) for inner in value]
    return re.sub(r"^((?:\w+://)?)\S*:\S*@", r"\1***@", value) if isinstance(value, str) and "@" in value else value
