"""Allowing, denying and removing entries. Afterwards the thing is so, or the result says why it is not."""

import json
import os
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from netguard import hosts, paths
from netguard.errors import InvalidPolicy, NetguardError
from netguard.model import NAMED_SETS, Access, Destination, Gap, GapKind, Layer, Origin, Reason, Ruling, Verdict
from netguard.paths import ENVIRONMENT, PolicyPath
from netguard.policy import advice, editing, loading, review
from netguard.policy.conditions import Conditions, Context
from netguard.policy.documents import parse_document
from netguard.policy.editing import WrittenEntry, as_text
from netguard.policy.evaluator import evaluate
from netguard.policy.files import read_whole
from netguard.policy.grants import Grant, Grants
from netguard.policy.index import PatternIndex, Written
from netguard.policy.lists import COMMAND_PREFIX, ListBuilder
from netguard.policy.model import Lists, Policy
from netguard.policy.patterns import InvalidPattern, Pattern, Shape, parse_entry
from netguard.policy.places import Places

_SAMPLES = 50
SESSION_SECONDS = 7 * 86_400  # a session's grant ends by itself, as nobody tells netguard that the session has


class Scope(NamedTuple):
    """What limits a grant."""

    seconds: float | None = None
    session: str | None = None
    project: str | None = None
    agent: str | None = None
    reason: str | None = None

    def conditions(self) -> Grant:
        seconds = self.seconds or (SESSION_SECONDS if self.session else None)
        until = seconds and datetime.fromtimestamp(time.time() + seconds, UTC).isoformat(timespec="milliseconds")
        written = {"session": self.session, "project": self.project, "agent": self.agent, "until": until}
        return {key: value for key, value in (written | {"reason": self.reason}).items() if value}


@dataclass
class Result:
    file: Path
    allowed: list[WrittenEntry] = field(default_factory=list)  # newly, in the policy file
    denied: list[WrittenEntry] = field(default_factory=list)
    granted: list[Grant] = field(default_factory=list)
    removed: list[Written] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # one for each entry that did not take effect
    warnings: list[str] = field(default_factory=list)


def entry_for(ruling: Ruling) -> Grant | None:
    """The narrowest entry that covers what a ruling was about, without any word of the call.

    None for a gap such as that of `curl "$URL"`: one yes must not pass every later one.
    """
    subject = ruling.subject
    if isinstance(subject, Gap):
        outline = subject.origin.typed or subject.origin.outline
        return {"command": outline} if outline and not advice.is_open_ended(subject) else None
    return {"host": subject.target} if isinstance(subject, Destination) else None


def allow(
    entries: Sequence[WrittenEntry],
    path: PolicyPath = None,
    env: Mapping[str, str] = ENVIRONMENT,
    scope: Scope | None = None,
    cwd: str | None = None,
    denials: Sequence[WrittenEntry] = (),
) -> Result:
    """With a scope they become grants. Raises NetguardError, with nothing changed, for a bad entry or a lock.

    `denials` came with them from another list. They are written first, so that no moment allows more than it did.
    """
    file, policy = _policy_in(path, env, cwd)
    _require_unlocked(policy)
    result, for_file, now = Result(file), [], time.time()
    if scope:
        entries = [_as_mapping(entry) | scope.conditions() for entry in entries]
    wanted = [(entry, _read(entry, "allow", file, policy, env)) for entry in entries]
    if denials:
        result.denied = deny(denials, path, env).denied
        _, policy = _policy_in(path, env, cwd)
    for entry, lists in wanted:
        (index,) = lists.allow
        trial = policy.with_lower(Lists(granted=lists.allow) if scope else lists)
        ruling = _best_ruling(trial, index, now)
        if ruling and ruling.verdict is Verdict.DENIED:
            result.failures.append(f"{_name(entry)} is not allowed: {_why_not(ruling)}")
        elif scope or (ruling and ruling.verdict is Verdict.ASK):  # only a grant outranks `ask`
            result.granted.append(_as_mapping(entry))
        else:
            for_file.append(_simplest(entry))
            result.warnings += review.entry_warnings(policy, index.entries, now)
    if for_file:
        result.allowed = editing.add_entries(file, "allow", for_file, env)
    if result.granted:
        Grants(file, env).add(result.granted)
    return result


def deny(entries: Sequence[WrittenEntry], path: PolicyPath = None, env: Mapping[str, str] = ENVIRONMENT) -> Result:
    file, policy = _policy_in(path, env, None)
    for entry in entries:
        _read(entry, "deny", file, policy, env)
    return Result(file, denied=editing.add_entries(file, "deny", entries, env))


def remove(
    names: Sequence[str], path: PolicyPath, env: Mapping[str, str], cwd: str | None, kind: str | None = None
) -> Result:
    """Takes each out of the user's lists and the grants. A bare host also takes its allowed ports and paths along.

    `kind` limits that to one list; grants count as `allow`. Without it, a name that is allowed keeps its `ask` and
    `deny` entries: taking back an approval must not leave the host open under some wider allow entry.
    """
    file, policy = _policy_in(path, env, cwd)
    grants, result = Grants(file, env), Result(file)
    # Below a lock the user's allow list is not in force, and can be edited all the same.
    own = loading.parse_policy(read_whole(file), file, env).lists if policy.lock and file.exists() else policy.lists
    removable = [entry for entry in _written(own) if entry.rule.layer is Layer.USER]
    removable += _written(grants.lists(policy.registries)[0])
    others = [entry for entry in _written(policy.lists) if entry.rule.layer in (Layer.MANAGED, Layer.PROJECT)]
    where = f"`{kind}` in {file}" if kind else f"{file}, and no grant"
    for name in dict.fromkeys(names):
        found = _named(removable, name, kind)
        fixed = [entry.rule for entry in _named(others, name, kind)]
        if allowing := [entry for entry in found if entry.rule.kind == "allow"]:
            result.warnings += [_left_in_place(entry, policy) for entry in found if entry not in allowing]
            found = allowing
        result.removed += [entry for entry in found if entry not in result.removed]
        result.failures += [f"{rule} stays, as it is in the {rule.layer} policy at {rule.place}" for rule in fixed]
        if not found and not fixed:
            result.failures.append(f"`{name}` is no entry of {where}; `netguard policy show` lists them")
    _take_out(result.removed, file, grants, env)
    return result


def _require_unlocked(policy: Policy) -> None:
    if policy.lock:
        notice = f" {policy.config.message}" if policy.config.message else ""
        raise NetguardError(f"{policy.lock.place} locks the policy, so only its administrator can allow more.{notice}")


def _left_in_place(entry: Written, policy: Policy) -> str:
    rule = entry.rule
    return f"{rule} stays; `netguard remove --from {rule.kind} {shlex.quote(rule.entry)}{policy.option}` takes it out"


def _take_out(entries: Sequence[Written], file: Path, grants: Grants, env: Mapping[str, str]) -> None:
    revoked = [_as_mapping(entry.value) for entry in entries if entry.rule.layer is Layer.GRANT]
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


def _policy_in(path: PolicyPath, env: Mapping[str, str], cwd: str | None) -> tuple[Path, Policy]:
    """A policy that is named and does not exist yet is about to be made."""
    file = paths.policy_path(path, env)
    is_new = paths.named_policy_path(path, env) and not os.path.lexists(file)
    policy = loading.load(path, env, b"{}" if is_new else None).policy
    if policy.broken:
        raise InvalidPolicy(policy.broken)
    in_folder = Places(policy, None, env).now(cwd).policy
    return file, policy if in_folder.broken else in_folder


def _read(entry: WrittenEntry, kind: str, file: Path, policy: Policy, env: Mapping[str, str]) -> Lists:
    builder = ListBuilder(file, Layer.USER, policy.registries, env, {})
    try:
        node = parse_document(json.dumps(entry, ensure_ascii=False).encode(errors="replace"), file)
        assert node
        builder.add(kind, node, ())
    except InvalidPolicy as error:
        problem = str(error).removeprefix(f"{file}:1: ").removeprefix("the file: ")
        raise InvalidPolicy(f"{_name(entry)}: {problem}") from None
    return builder.lists()


def _best_ruling(policy: Policy, index: PatternIndex, now: float) -> Ruling | None:
    """What becomes of the calls that a new entry is meant for. None if there is no telling, as for a list file."""
    rulings = [evaluate(policy, subject, _context(conditions, now)) for subject, conditions in _meant_for(index)]
    return min(
        rulings, key=lambda ruling: (ruling.verdict is Verdict.DENIED, ruling.verdict is Verdict.ASK), default=None
    )


def _meant_for(index: PatternIndex) -> Iterator[tuple[Destination | Gap, Conditions]]:
    for command in index.commands:
        origin = Origin(_one_of(command.conditions.programs), typed=" ".join(command.words))
        yield Gap(GapKind.COMPUTED_DESTINATION, origin=origin), command.conditions
    # A registry's or a service's own name comes first, and is what a tool call yields.
    is_a_name = index.entries and index.written[0].rule.entry.lower().startswith(NAMED_SETS)
    for entry in index.entries[: 1 if is_a_name else _SAMPLES]:
        pattern, conditions = entry.pattern, entry.conditions or Conditions()
        origin, method = Origin(_one_of(conditions.programs)), _one_of(conditions.methods)
        for port in (pattern.ports[0], pattern.ports[-1]) if pattern.ports else (443, 1):
            request = Destination(_sample(pattern), port, path=pattern.path or "/", origin=origin)
            yield replace(request, method=method or "GET", access=conditions.access or Access.READ), conditions


def _sample(pattern: Pattern) -> str:
    if pattern.block:
        return str(pattern.block[-1])
    return "any-name.example" if pattern.shape is Shape.ANY else pattern.sample


def _context(conditions: Conditions, now: float) -> Context:
    """A caller who meets the entry's conditions, and no other entry's."""
    agent, session, client = (_one_of(names) for names in (conditions.agents, conditions.sessions, conditions.clients))
    return Context(now, agent or "", session or "", "", client or "", conditions.folder or "")


def _one_of(names: frozenset[str] | None) -> str | None:
    return min(names) if names else None


def _why_not(ruling: Ruling) -> str:
    if ruling.reason is Reason.DENYLIST and ruling.rule:
        step = f" `{ruling.remedy}` takes that out." if ruling.remedy else ""
        return f"{ruling.rule} wins, in the {ruling.rule.layer} policy at {ruling.rule.place}.{step}"
    if ruling.reason is Reason.PRIVATE_ADDRESS and hosts.classify(ruling.subject.name) in hosts.NEVER_ALLOWED:
        return ruling.advice
    return "its `until` has passed"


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
    patterns = _patterns(written)
    if not patterns or not named or patterns[0].host != named[0].host:
        return False
    if entry.rule.kind == "allow" and not any(pattern.ports or pattern.path for pattern in named):
        patterns = [pattern._replace(ports=None, path=None) for pattern in patterns]
    return patterns == named


def _as_mapping(entry: WrittenEntry) -> dict[str, Any]:
    return {"host": entry.strip()} if isinstance(entry, str) else entry


def _simplest(entry: WrittenEntry) -> WrittenEntry:
    return str(entry["host"]) if isinstance(entry, dict) and entry.keys() == {"host"} else entry


def _name(entry: WrittenEntry) -> str:
    return f"`{entry if isinstance(entry, str) else entry.get('host') or entry.get('command') or as_text(entry)}`"
