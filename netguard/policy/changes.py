"""Allowing and denying entries. Afterwards the thing is so, or the result says why it is not."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from netguard import paths
from netguard.errors import InvalidPolicy, NetguardError
from netguard.model import Destination, Gap, Layer, Ruling, Verdict
from netguard.paths import ENVIRONMENT, PolicyPath
from netguard.policy import advice, editing, loading, review, trials
from netguard.policy.documents import parse_document
from netguard.policy.editing import WrittenEntry, as_text
from netguard.policy.grants import Grant, Grants
from netguard.policy.index import Written
from netguard.policy.lists import ListBuilder
from netguard.policy.model import Lists, Policy
from netguard.policy.places import Places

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
    file, policy = policy_in(path, env, cwd)
    _require_unlocked(policy)
    result, for_file, now = Result(file), [], time.time()
    if scope:
        entries = [as_mapping(entry) | scope.conditions() for entry in entries]
    wanted = [(entry, _read(entry, "allow", file, policy, env)) for entry in entries]
    if denials:
        result.denied = deny(denials, path, env).denied
        _, policy = policy_in(path, env, cwd)
    for entry, lists in wanted:
        (index,) = lists.allow
        trial = policy.with_lower(Lists(granted=lists.allow) if scope else lists)
        ruling = trials.best_ruling(trial, index, now)
        if ruling and ruling.verdict is Verdict.DENIED:
            result.failures.append(f"{_name(entry)} is not allowed: {trials.why_not(ruling)}")
        elif scope or (ruling and ruling.verdict is Verdict.ASK):  # only a grant outranks `ask`
            result.granted.append(as_mapping(entry))
        else:
            for_file.append(_simplest(entry))
            result.warnings += review.entry_warnings(policy, index.entries, now)
    if for_file:
        result.allowed = editing.add_entries(file, "allow", for_file, env)
    if result.granted:
        Grants(file, env).add(result.granted)
    return result


def deny(entries: Sequence[WrittenEntry], path: PolicyPath = None, env: Mapping[str, str] = ENVIRONMENT) -> Result:
    file, policy = policy_in(path, env, None)
    for entry in entries:
        _read(entry, "deny", file, policy, env)
    return Result(file, denied=editing.add_entries(file, "deny", entries, env))


def _require_unlocked(policy: Policy) -> None:
    if policy.lock:
        notice = f" {policy.config.message}" if policy.config.message else ""
        raise NetguardError(f"{policy.lock.place} locks the policy, so only its administrator can allow more.{notice}")


def policy_in(path: PolicyPath, env: Mapping[str, str], cwd: str | None) -> tuple[Path, Policy]:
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


def as_mapping(entry: WrittenEntry) -> dict[str, Any]:
    return {"host": entry.strip()} if isinstance(entry, str) else entry


def _simplest(entry: WrittenEntry) -> WrittenEntry:
    return str(entry["host"]) if isinstance(entry, dict) and entry.keys() == {"host"} else entry


def _name(entry: WrittenEntry) -> str:
    return f"`{entry if isinstance(entry, str) else entry.get('host') or entry.get('command') or as_text(entry)}`"
