"""What another policy would have said about the recorded decisions."""

import functools
import os
import time
from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec.structs import replace

from netguard import hosts
from netguard.audit.counts.events import PLAIN_HTTP, Device, Event, What, Who
from netguard.audit.counts.tally import Seen, Tally, add_up
from netguard.model import (
    NAMED_SETS,
    Access,
    Channel,
    Connection,
    Destination,
    Gap,
    GapKind,
    Layer,
    Lookup,
    Origin,
    Question,
    Reason,
    Ruling,
    Verdict,
)
from netguard.policy.conditions import Context, Doubt
from netguard.policy.evaluator import evaluate
from netguard.policy.model import Policy
from netguard.policy.patterns import InvalidPattern, parse_entry
from netguard.report import words

APPROVED = "approval"  # the rule of a connection that a person let through

_GAP = Gap(GapKind.COMPUTED_DESTINATION)  # a policy gives every kind of gap the same verdict
_CHANNELS = {channel.value: channel for channel in Channel}
_ACCESSES = {access.value: access for access in Access}
_BY_THE_LISTS = (None, Reason.ALLOWLIST, Reason.DENYLIST, Reason.PRIVATE_ADDRESS, Reason.UNRESOLVED)


class Effect(StrEnum):
    NEWLY_REFUSED = "newly_refused"
    NEWLY_ALLOWED = "newly_allowed"
    NEWLY_ASKED = "newly_asked"
    CANNOT_TELL = "cannot_tell"  # a path rule decides, and records hold no path
    STILL_STOPPED = "still_stopped"


_NEWLY = {Verdict.DENIED: Effect.NEWLY_REFUSED, Verdict.ALLOWED: Effect.NEWLY_ALLOWED, Verdict.ASK: Effect.NEWLY_ASKED}


class Change(NamedTuple):
    target: str
    why: str  # the new rule, else the new reason
    command: str
    project: str


class Replay(NamedTuple):
    effects: dict[Effect, dict[Change, Seen]]
    unchanged: int  # those still allowed, and those still stopped

    def decisions(self, effect: Effect) -> int:
        return sum(seen.times for seen in self.effects[effect].values())

    @property
    def would_stop(self) -> int:
        """All that the policy would stop or ask about in enforce mode, whether or not that is new."""
        return sum(map(self.decisions, (Effect.NEWLY_REFUSED, Effect.NEWLY_ASKED, Effect.STILL_STOPPED)))


def replay(tally: Tally, policy: Policy) -> Replay:
    """Verdicts are compared, not outcomes, so the mode of neither policy matters."""
    effects: dict[Effect, dict[Change, Seen]] = {effect: {} for effect in Effect}
    unchanged = 0
    for event, seen in by_question(tally, policy, keep_commands=True).items():
        effect, why = _effect(event, policy)
        if effect:
            change = Change(event.what.target, why, words.command(event.who) or "", event.who.project or "")
            add_up([(change, seen)], effects[effect])
        if effect in (None, Effect.STILL_STOPPED):
            unchanged += seen.times
    return Replay(effects, unchanged)


def _effect(event: Event, policy: Policy) -> tuple[Effect | None, str]:
    recorded = Verdict.ASK if event.what.rule == APPROVED else event.what.verdict
    if (ruling := judge(event, policy)) is None:
        return None if recorded == Verdict.ALLOWED else Effect.STILL_STOPPED, event.what.reason or ""
    why = str(ruling.rule or ruling.reason or "")
    if ruling.reason is Reason.DENYLIST and why == event.what.rule:  # whatever its path was, that entry matches it
        return Effect.STILL_STOPPED, why
    is_tunnel = event.what.channel == Channel.PROXY and event.what.note != PLAIN_HTTP  # no path rule allows one
    if not is_tunnel and (rule := path_rule(ruling, event, policy)):
        return Effect.CANNOT_TELL, rule
    if ruling.reason and ruling.rule and ruling.rule.kind == "allow":
        why = f"not covered by {why}"
    if _is_up_to_the_project(event, ruling, policy):
        why = event.what.rule or ""
    elif ruling.verdict != recorded:
        return _NEWLY[ruling.verdict], why
    return None if recorded == Verdict.ALLOWED else Effect.STILL_STOPPED, why


def _is_up_to_the_project(event: Event, ruling: Ruling, policy: Policy) -> bool:
    """A workspace file decided, and would again, as only the policy above it is being replaced."""
    if event.what.rule_layer != Layer.PROJECT or words.is_outside_its_entry(event.what):
        return False
    if event.what.verdict == Verdict.ALLOWED:
        return not policy.lock and ruling.verdict is Verdict.DENIED and ruling.reason is not Reason.DENYLIST
    return ruling.reason is not Reason.DENYLIST


def by_question(tally: Tally, policy: Policy, *, keep_commands: bool) -> dict[Event, Seen]:
    """Without the fields that this policy does not look at, so that fewer events are judged."""
    ignored_in_gaps: dict[str, Any] = {"tool": "", "device": Device()}
    ignored_in_gaps |= dict.fromkeys(("user", "mode", "remote", "rule_file", "policy_file"))
    ignored = dict(ignored_in_gaps)
    lists = policy.lists
    if all(isinstance(written.value, str) for index in lists.in_force + lists.untrusted for written in index.written):
        # Only an entry that is a mapping can ask who made the call.
        ignored["agent"] = None
        ignored |= {} if keep_commands else dict.fromkeys(("program", "command", "started_by"))

    @functools.cache
    def plain_what(what: What) -> What:
        return replace(what, alerts=(), remedy=None, rule_line=None)

    @functools.cache
    def plain_who(who: Who, is_gap: bool) -> Who:
        return replace(who, **(ignored_in_gaps if is_gap else ignored))

    gap = _GAP.name
    return add_up(
        (Event(plain_what(what), plain_who(who, what.destination == gap)), seen)
        for what, callers in tally.table.items()
        for who, seen in callers.items()
    )


def is_allowed_now(event: Event, policy_in: Callable[[str | None], Policy], session: str | None = None) -> bool:
    """By the policy that wrote the record, as it is today, with its grants and the project's files."""
    own_file = event.who.rule_file if event.what.rule_layer == Layer.PROJECT else None
    policy = policy_in(os.path.dirname(own_file) if own_file else event.who.project)
    question = _question(event, policy) if event.who.policy_file in (None, str(policy.file)) else None
    context = context_of(event, session)
    # The entry may be for a folder in which the call worked, which no record names.
    if event.what.reason == Reason.DENYLIST:
        context = replace(context, visited=None)
    return question is not None and evaluate(policy, question, context).verdict is Verdict.ALLOWED


def judge(event: Event, policy: Policy) -> Ruling | None:
    """None where the lists play no part: a malformed URL, tampering, a crash, a gap under `netguard run`."""
    question = _question(event, policy)
    return evaluate(policy, question, context_of(event)) if question else None


def judge_off_denied_paths(event: Event, policy: Policy) -> Ruling | None:
    """As `judge`, but a call that no deny entry refused is not taken to have been for a denied path."""
    ruling = judge(event, policy)
    if not ruling or ruling.reason is not Reason.DENYLIST or event.what.reason == Reason.DENYLIST:
        return ruling
    question = _question(event, policy, usual_path="/") if path_rule(ruling, event, policy) else None
    return evaluate(policy, question, context_of(event)) if question else ruling


def context_of(event: Event, session: str | None = None) -> Context:
    folder = os.path.join(os.path.normcase(event.who.project), "") if event.who.project else None
    return Context(time.time(), event.who.agent, session, event.who.program, event.who.client, folder)


def _question(event: Event, policy: Policy, usual_path: str | None = None) -> Question | None:
    if event.what.reason not in _BY_THE_LISTS or event.what.rule == "unresolved:confined":
        return None
    name = event.what.destination
    origin = Origin(event.who.program, event.who.command, typed=event.who.started_by or event.who.command)
    if name == _GAP.name:
        return replace(_GAP, origin=origin)
    host = name if name.startswith(NAMED_SETS) and name in policy.registries else hosts.canonical_address(name)
    if host is None:
        return None
    if event.what.channel == Channel.PROXY and event.what.port is None:
        return Lookup(host)
    destination = Destination(
        host,
        event.what.port,
        path=granted_path(event) or usual_path,
        channel=_CHANNELS.get(event.what.channel, Channel.COMMAND),
        origin=origin,
        method=event.what.method,
        access=_ACCESSES.get(event.what.access or ""),
    )
    address = event.what.address and hosts.canonical_address(event.what.address)
    listed = event.what.rule == "configured-endpoint"
    if address or listed or destination.channel is Channel.PROXY:
        return Connection(destination, (address,) if address else (), listed)
    return destination


def granted_path(event: Event) -> str | None:
    """A request that a path rule allowed lay at or below that path. The log says no more about any path."""
    kind, _, entry = (event.what.rule or "").partition(":")  # a record names its rule in OCSF's one string
    if kind != "allow" or "/" not in entry or event.what.reason or event.what.channel == Channel.SEARCH:
        return None
    try:
        paths = {pattern.path for pattern in parse_entry(entry, grants=True)}
    except InvalidPattern:
        return None
    return paths.pop() if len(paths) == 1 else None


def path_rule(ruling: Ruling, event: Event, policy: Policy) -> str | None:
    """The entry that would give another verdict, if the request's path were a certain one."""
    destination, lists = ruling.destination, policy.lists
    if not destination:
        return None
    host, context = destination.host, context_of(event)
    if ruling.verdict is Verdict.ALLOWED:
        return _rule_below(destination, policy, context)
    if ruling.reason is Reason.DENYLIST:
        indexes = lists.firm_deny + lists.deny
        is_sure = any(index.match(host, destination, context, Doubt.MATCHES_BUT_FOR_REQUEST) for index in indexes)
        by_path = any(entry.pattern.path for index in indexes for entry in index.for_host(host))
        return str(ruling.rule) if by_path and not is_sure else None
    anywhere = replace(destination, path=granted_path(event))
    for index in lists.ask + lists.allow:
        entry = index.match(host, anywhere, context, Doubt.FAILS_BUT_FOR_REQUEST)
        if entry and entry.pattern.path and not index.match(host, anywhere, context, Doubt.FAILS):
            return str(entry.rule)
    return None


def _rule_below(destination: Destination, policy: Policy, context: Context) -> str | None:
    """A request that `git.example.com/acme` allowed may have been for `/acme/payroll`."""
    if destination.path is None:
        return None
    lists, inside = policy.lists, f"{destination.path.lower().rstrip('/')}/"
    for index in lists.firm_deny + lists.deny + lists.ask:
        for entry in index.for_host(destination.host):
            below = replace(destination, path=entry.pattern.path)
            if (below.path or "").lower().startswith(inside) and index.match(below.host, below, context, Doubt.MATCHES):
                return str(entry.rule)
    return None
