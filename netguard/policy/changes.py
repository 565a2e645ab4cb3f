"""Allowing and denying entries. Afterwards the thing is so, or the result says why it is not."""

import os
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from netguard import paths
from netguard.errors import InvalidPolicy, NetguardError
from netguard.model import Access, Channel, Destination, Gap, Layer, Rule, Ruling, Verdict
from netguard.paths import ENVIRONMENT, PolicyPath
from netguard.policy import advice, editing, loading, managed, review, trials
from netguard.policy.files import read_whole
from netguard.policy.grants import Grant, Grants
from netguard.policy.index import Written
from netguard.policy.lists import ListBuilder
from netguard.policy.model import Lists, Policy
from netguard.policy.places import Places
from netguard.policy.projects import in_main_checkout
from netguard.policy.written import WrittenEntry, add_to, as_mapping, as_text, name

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
        project = self.project and (in_main_checkout(self.project) or self.project)  # a worktree is soon gone
        written = {"session": self.session, "project": project, "agent": self.agent, "until": until}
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
    if not isinstance(subject, Destination):
        return None
    is_unread = subject.channel is Channel.PROXY and subject.path is None  # as over ssh, where no path would match
    entry: Grant = {"host": subject.target + ("" if is_unread else advice.path_of(ruling.rule))}
    if (asked := ruling.asked_about) and subject.method in asked.methods:
        entry["methods"] = list(asked.methods)
    if asked and asked.access is subject.access is Access.READ:
        entry["access"] = Access.READ.value
    return entry


def allow(
    entries: Sequence[WrittenEntry],
    path: PolicyPath = None,
    env: Mapping[str, str] = ENVIRONMENT,
    scope: Scope | None = None,
    cwd: str | None = None,
) -> Result:
    """With a scope they become grants. Raises NetguardError, with nothing changed, for a bad entry or a lock."""
    file, policy = policy_in(path, env, cwd, scope)
    return _allow(_read_wanted(entries, scope, file, policy, env), scope, file, policy, env)


def allow_list(
    entries: Sequence[WrittenEntry],
    denials: Sequence[WrittenEntry],
    path: PolicyPath,
    env: Mapping[str, str],
    scope: Scope | None,
    cwd: str | None,
) -> Result:
    """As `allow`, for a whole list. Its denials are written first, so that no moment allows more than it did.

    `report --suggest` repeats the policy's own entries. They are passed over, as one that an `ask` entry outranks
    would become a grant, and one that has expired would be a failure.
    """
    file, policy = policy_in(path, env, cwd, scope)
    listed = (entry for index in policy.lists.allow for entry in index.written)
    known = {_spelling(entry.value) for entry in listed if entry.rule.layer is not Layer.PROJECT}
    wanted = _read_wanted([entry for entry in entries if _spelling(entry) not in known], scope, file, policy, env)
    denied = deny(denials, path, env).denied if denials else []
    if denied:
        _, policy = policy_in(path, env, cwd, scope)
    return replace(_allow(wanted, scope, file, policy, env), denied=denied)


def deny(entries: Sequence[WrittenEntry], path: PolicyPath = None, env: Mapping[str, str] = ENVIRONMENT) -> Result:
    file, policy = policy_in(path, env, None)
    result = Result(file)
    for entry in entries:
        _read(entry, "deny", file, policy, env)
        if "command" in as_mapping(entry):
            result.warnings.append(f"{name(entry)} is denied only when it does not say where it connects")
    result.denied = _add(entries, "deny", result, env)
    return result


def policy_in(
    path: PolicyPath, env: Mapping[str, str], cwd: str | None, scope: Scope | None = None
) -> tuple[Path, Policy]:
    """The file to change, and the policy that it is part of. One that is named and is not there is about to be made."""
    file = paths.policy_path(path, env)
    # A lock does not bind whoever can write the managed file. It binds every grant, which is no part of that file.
    if managed.is_managed_path(file) and os.access(file, os.W_OK) and not scope:
        return file, structs.replace(loading.parse_policy(read_whole(file), file, env), lock=None)
    is_new = paths.named_policy_path(path, env) and not os.path.lexists(file)
    policy = loading.load(path, env, b"{}" if is_new else None).policy
    if policy.broken:
        raise InvalidPolicy(policy.broken)
    in_folder = Places(policy, None, env).now(cwd).policy
    return file, policy if in_folder.broken else in_folder


def _read_wanted(
    entries: Sequence[WrittenEntry], scope: Scope | None, file: Path, policy: Policy, env: Mapping[str, str]
) -> list[tuple[WrittenEntry, Lists]]:
    if policy.lock:
        raise NetguardError(_locked(policy.lock, policy.config.message))
    limited = [_within(entry, scope) for entry in entries] if scope else entries
    return [(entry, _read(entry, "allow", file, policy, env)) for entry in limited]


def _locked(lock: Rule, message: str | None) -> str:
    said = f"{lock.place} locks the policy, so only its administrator can allow more."
    if lock.layer is Layer.MANAGED and lock.file and os.access(lock.file, os.W_OK):
        said += f" To allow it for every account, give `--policy {shlex.quote(lock.file)}` and no other option."
    return f"{said} {message}" if message else said


def _within(entry: WrittenEntry, scope: Scope) -> Grant:
    """An entry's own condition is never widened by an option."""
    own = as_mapping(entry)
    for key, option, is_given in (
        ("until", "--for", scope.seconds),
        ("project", "--project", scope.project),
        ("session", "--session", scope.session),
    ):
        if is_given and key in own:
            raise NetguardError(f"{name(entry)} has its own `{key}`; give that or {option}, not both")
    return own | {key: value for key, value in scope.conditions().items() if key not in own}


def _allow(
    wanted: Sequence[tuple[WrittenEntry, Lists]],
    scope: Scope | None,
    file: Path,
    policy: Policy,
    env: Mapping[str, str],
) -> Result:
    result, for_file, now = Result(file), [], time.time()
    for entry, lists in wanted:
        (index,) = lists.allow
        as_grant = policy.with_lower(Lists(granted=lists.allow))
        as_entry = policy.with_lower(lists)
        ruling = trials.best_ruling(as_grant if scope else as_entry, index, now)
        if ruling and ruling.verdict is Verdict.DENIED:
            result.failures.append(f"{name(entry)} is not allowed: {trials.why_not(ruling)}")
            continue
        is_grant = scope or (ruling and ruling.verdict is Verdict.ASK)  # only a grant outranks `ask`
        if is_grant:
            result.granted.append(as_mapping(entry))
        else:
            for_file.append(_simplest(entry))
            result.warnings += review.entry_warnings(policy, index.entries, now)
        for rule in trials.exceptions(as_grant if is_grant else as_entry, index, now):
            result.warnings.append(f"{rule}, at {rule.place}, still applies to some calls to {name(entry)}")
    result.allowed = _add(for_file, "allow", result, env)
    if result.granted:
        Grants(file, env).add(result.granted)
    return result


def _add(entries: Sequence[WrittenEntry], kind: str, result: Result, env: Mapping[str, str]) -> list[WrittenEntry]:
    if not entries:
        return []
    if not os.path.lexists(result.file) and result.file != paths.default_policy_path(env):  # it may be mistyped
        result.warnings.append(f"{result.file} was not there, so it was made, with `mode: audit`")
    return editing.add_entries(result.file, kind, entries, env)


def _read(entry: WrittenEntry, kind: str, file: Path, policy: Policy, env: Mapping[str, str]) -> Lists:
    builder = ListBuilder(file, Layer.USER, policy.registries, env, {})
    add_to(builder, kind, entry)
    return builder.lists()


def _simplest(entry: WrittenEntry) -> WrittenEntry:
    return str(entry["host"]) if isinstance(entry, dict) and entry.keys() == {"host"} else entry


def _spelling(entry: WrittenEntry) -> str:
    return as_text(_simplest(entry))
