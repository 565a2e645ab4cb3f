"""Taking entries out of the user's policy, and ending grants."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from netguard.model import Layer, Rule
from netguard.paths import PolicyPath
from netguard.policy import editing, loading
from netguard.policy.changes import Result, policy_in
from netguard.policy.files import read_whole
from netguard.policy.grants import Grants
from netguard.policy.index import Written
from netguard.policy.lists import COMMAND_PREFIX
from netguard.policy.model import Lists, Policy
from netguard.policy.patterns import InvalidPattern, Pattern, Shape, parse_entry
from netguard.policy.written import WrittenEntry, as_mapping, as_text

_PLAIN_NAME = re.compile(r"[a-z0-9.-]+\.[a-z]+")  # which is its host's one spelling


def remove(
    names: Sequence[str], path: PolicyPath, env: Mapping[str, str], cwd: str | None, kind: str | None = None
) -> Result:
    """Takes each out of the user's lists and the grants. A bare host also takes its allowed ports and paths along.

    `kind` limits that to one list; grants count as `allow`. Without it, a name that is allowed keeps its `ask` and
    `deny` entries: taking back an approval must not leave the host open under some wider allow entry.
    """
    file, policy = policy_in(path, env, cwd)
    grants, result = Grants(file, env), Result(file)
    removable = _users_entries(file, policy, env) + _written(grants.lists(policy.registries)[0])
    others = [entry for entry in _written(policy.lists) if entry.rule.layer in (Layer.MANAGED, Layer.PROJECT)]
    for name in dict.fromkeys(names):
        found, fixed = _named(removable, name, kind), [entry.rule for entry in _named(others, name, kind)]
        if found:
            _plan_removal(name, found, policy, result)
        elif not fixed:
            result.failures.append(_not_found(name, kind, file, policy))
        result.failures += [f"{rule} stays, as it is in the {rule.layer} policy at {rule.place}" for rule in fixed]
    _take_out(result.removed, file, grants, env)
    return result


def _plan_removal(name: str, found: Sequence[Written], policy: Policy, result: Result) -> None:
    going = [entry for entry in found if entry.rule.kind == "allow"] or found
    result.removed += [entry for entry in going if entry not in result.removed]
    result.warnings += [_left_in_place(entry, policy) for entry in found if entry not in going]
    if wider := _wider_entry(policy, name, going[0].rule.kind):
        result.warnings.append(f"{wider}, at {wider.place}, still matches `{name}`")


def _not_found(name: str, kind: str | None, file: Path, policy: Policy) -> str:
    where = f"`{kind}` in {file}" if kind else f"{file}, and no grant"
    wider = _wider_entry(policy, name, kind)
    step = f"it is part of {wider}, at {wider.place}" if wider else "`netguard policy show` lists them"
    return f"`{name}` is no entry of {where}; {step}"


def _users_entries(file: Path, policy: Policy, env: Mapping[str, str]) -> list[Written]:
    if policy.lock and file.exists():  # the user's allow list is not in force, and can be edited all the same
        policy = loading.parse_policy(read_whole(file), file, env)
    return [entry for entry in _written(policy.lists) if entry.rule.layer is Layer.USER]


def _wider_entry(policy: Policy, name: str, kind: str | None) -> Rule | None:
    """A wildcard, a pack or the like that matches this one host."""
    match _patterns(name):
        case [Pattern(Shape.EXACT, host, ports)]:
            entries = (entry for index in policy.lists.in_force for entry in index.for_host(host, any_too=True))
        case _:
            return None
    for entry in entries:
        is_wider = entry.pattern.shape is not Shape.EXACT or entry.is_of_a_set
        shares_a_port = not ports or not entry.pattern.ports or ports[0] in entry.pattern.ports
        if is_wider and shares_a_port and kind in (None, entry.rule.kind) and entry.rule.entry.lower() != name.lower():
            return entry.rule
    return None


def _left_in_place(entry: Written, policy: Policy) -> str:
    rule = entry.rule
    return f"{rule} stays; `netguard remove --from {rule.kind} {shlex.quote(rule.entry)}{policy.option}` takes it out"


def _take_out(entries: Sequence[Written], file: Path, grants: Grants, env: Mapping[str, str]) -> None:
    revoked = [as_mapping(entry.value) for entry in entries if entry.rule.layer is Layer.GRANT]
    if revoked:
        grants.remove(revoked)
    by_key: dict[str, list[WrittenEntry]] = {}
    for entry in entries:
        if entry.rule.layer is Layer.USER:
            by_key.setdefault(entry.rule.kind, []).append(entry.value)
    if by_key:
        editing.remove_entries(file, by_key, env)


def _written(lists: Lists) -> list[Written]:
    return [entry for index in lists.in_force for entry in index.written]


def _named(entries: Sequence[Written], name: str, kind: str | None) -> list[Written]:
    patterns = _patterns(name)
    return [entry for entry in entries if kind in (None, entry.rule.kind) and _is_named(entry, name, patterns)]


def _patterns(entry: str) -> list[Pattern]:
    try:
        return list(parse_entry(entry, grants=False))
    except InvalidPattern:
        return []


def _is_named(entry: Written, name: str, named: list[Pattern]) -> bool:
    written = entry.rule.entry
    if isinstance(entry.value, dict) and as_text(entry.value) == name:
        return True
    if written.lower() == name.lower() or written == COMMAND_PREFIX + " ".join(name.split()):
        return True
    if not named or (_PLAIN_NAME.fullmatch(written) and written != named[0].host):
        return False  # as for nearly all of a long list, which need not be parsed again
    patterns = _patterns(written)
    if not patterns or patterns[0].host != named[0].host:
        return False
    if entry.rule.kind == "allow" and not any(pattern.ports or pattern.path for pattern in named):
        patterns = [pattern._replace(ports=None, path=None) for pattern in patterns]
    return patterns == named
