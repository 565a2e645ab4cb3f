"""Putting a recorded call to a policy again, though the record holds no path and the counts hold no session."""

import functools
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from netguard import hosts
from netguard.audit.counts.events import Device, Event, What
from netguard.audit.counts.sightings import Seen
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
from netguard.policy.lists import as_folder
from netguard.policy.model import Policy
from netguard.policy.patterns import InvalidPattern, parse_entry
from netguard.policy.projects import in_main_checkout

if TYPE_CHECKING:  # `why` needs no tally, and so no NumPy
    from netguard.audit.counts.tally import Tally

APPROVED = "approval"  # the rule of a connection that a person let through

_GAP = Gap(GapKind.COMPUTED_DESTINATION)  # a policy gives every kind of gap the same verdict
_CHANNELS = {channel.value: channel for channel in Channel}
_ACCESSES = {access.value: access for access in Access}
_BY_THE_LISTS = (None, Reason.ALLOWLIST, Reason.DENYLIST, Reason.PRIVATE_ADDRESS, Reason.UNRESOLVED)


def by_question(tally: "Tally", policy: Policy, *, keep_commands: bool) -> dict[Event, Seen]:
    """Without the fields that this policy does not look at, so that fewer events are judged."""
    ignored_in_gaps: dict[str, Any] = {"tool": "", "device": Device()}
    ignored_in_gaps |= dict.fromkeys(("user", "mode", "remote", "rule_file", "policy_file"))
    ignored = dict(ignored_in_gaps)
    if not _may_ask_who(policy):
        ignored["agent"] = None
        ignored |= {} if keep_commands else dict.fromkeys(("program", "command", "started_by"))

    def plain_what(what: What) -> What:
        return replace(what, alerts=(), remedy=None, rule_line=None)

    is_gap = tally.table.of_whats(lambda what: what.destination == _GAP.name)
    gaps = tally.table.only(is_gap).respelt(plain_what, lambda who: replace(who, **ignored_in_gaps))
    others = tally.table.only(~is_gap).respelt(plain_what, lambda who: replace(who, **ignored))
    return others.events() | gaps.events()


def alike_to(policy: Policy) -> Callable[[Event], Event]:
    """For an event, the one that stands for all on which the policy rules alike in any project."""
    if _may_ask_who(policy):
        return lambda event: event
    in_no_project = functools.cache(functools.partial(replace, project=None))
    return lambda event: Event(event.what, in_no_project(event.who))


def _may_ask_who(policy: Policy) -> bool:
    """Only an entry that is a mapping can ask who made the call, or where."""
    indexes = policy.lists.in_force + policy.lists.untrusted
    return not all(isinstance(written.value, str) for index in indexes for written in index.written)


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


def judge(event: Event, policy: Policy, session: str | None = None) -> Ruling | None:
    """None where the lists play no part: a malformed URL, tampering, a crash, a gap under `netguard run`."""
    question = _question(event, policy)
    return evaluate(policy, question, context_of(event, session)) if question else None


def judge_off_guarded_paths(event: Event, policy: Policy, session: str | None = None) -> Ruling | None:
    """As `judge`, but a call that met no deny or ask entry is not taken to have been for the path of one."""
    ruling = judge(event, policy, session)
    if not ruling or not ruling.rule or ruling.rule.kind not in ("deny", "ask") or was_guarded(event):
        return ruling
    question = _question(event, policy, usual_path="/") if path_rule(ruling, event, policy) else None
    return evaluate(policy, question, context_of(event, session)) if question else ruling


def was_guarded(event: Event) -> bool:
    """A deny or an ask entry decided."""
    return event.what.reason == Reason.DENYLIST or event.what.verdict == Verdict.ASK or event.what.rule == APPROVED


def context_of(event: Event, session: str | None = None) -> Context:
    who = event.who
    folder, main_folder = _folders(who.project) if who.project else (None, None)
    if session is None and not was_guarded(event):
        session = ""  # the counts hold no sessions, and one that is not known would meet every session's denials
    return Context(time.time(), who.agent, session, who.program, who.client, folder, main_folder=main_folder)


def _folders(project: str) -> tuple[str, str | None]:
    """The project's, and the main checkout's if it is a worktree that is still there."""
    is_a_share = project.replace("\\", "/").startswith("//")  # to look there, Windows would log in to that host
    main = None if is_a_share else in_main_checkout(project)
    return as_folder(project), main and as_folder(main)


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
    likeliest_first = (lists.ask + lists.allow) if ruling.verdict is Verdict.ASK else (lists.allow + lists.ask)
    for index in likeliest_first:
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
