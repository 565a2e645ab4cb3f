"""What another policy would have said about the recorded decisions."""

import time
from typing import NamedTuple

from msgspec.structs import replace

from netguard import hosts
from netguard.model import REGISTRY_PREFIX, Channel, Connection, Destination, Gap, GapKind, Reason, Ruling, Verdict
from netguard.policy.conditions import Context, Doubt
from netguard.policy.evaluator import evaluate
from netguard.policy.model import Policy
from netguard.policy.patterns import InvalidPattern, parse_entry
from netguard.report.events import PLAIN_HTTP, Event
from netguard.report.tally import Seen, Tally, add_up

GAP = Gap(GapKind.COMPUTED_DESTINATION)  # a policy gives every kind of gap the same verdict

_CHANNELS = {channel.value: channel for channel in Channel}
_BY_THE_LISTS = (None, Reason.ALLOWLIST, Reason.DENYLIST, Reason.PRIVATE_ADDRESS, Reason.UNRESOLVED)


class Change(NamedTuple):
    target: str
    why: str  # the new rule, else the new reason


class Replay(NamedTuple):
    newly_refused: dict[Change, Seen]
    newly_allowed: dict[Change, Seen]
    newly_asked: dict[Change, Seen]
    cannot_tell: dict[Change, Seen]  # a path rule decides, and records hold no path
    unchanged: int


def replay(tally: Tally, policy: Policy) -> Replay:
    """Verdicts are compared, not outcomes, so the mode of neither policy matters."""
    result = Replay({}, {}, {}, {}, 0)
    tables = {
        Verdict.DENIED: result.newly_refused,
        Verdict.ALLOWED: result.newly_allowed,
        Verdict.ASK: result.newly_asked,
    }
    unchanged = 0
    for event, seen in by_question(tally).items():
        ruling = judge(event, policy)
        is_tunnel = event.channel == Channel.PROXY and event.note != PLAIN_HTTP  # no path rule allows one
        if ruling and not is_tunnel and (rule := path_rule(ruling, policy)):
            add_up([(Change(ruling.subject.target, rule), seen)], result.cannot_tell)
        elif ruling and ruling.verdict != event.verdict:
            add_up(
                [(Change(ruling.subject.target, str(ruling.rule or ruling.reason or "")), seen)], tables[ruling.verdict]
            )
        else:
            unchanged += seen.times
    return result._replace(unchanged=unchanged)


def by_question(tally: Tally) -> dict[Event, Seen]:
    """Without the tool and the outcome, which no policy looks at."""
    return add_up((Event(*event[:5], "", *event[6:8], "", event.note), seen) for event, seen in tally.events.items())


def judge(event: Event, policy: Policy) -> Ruling | None:
    """None where the lists play no part: a malformed URL, tampering, a crash, a gap under `netguard run`."""
    if event.reason not in _BY_THE_LISTS or event.rule == "unresolved:confined":
        return None
    context = Context(time.time())
    if event.destination == GAP.name:
        return evaluate(policy, GAP, context)
    name = event.destination
    host = name if name.startswith(REGISTRY_PREFIX) and name in policy.registries else hosts.canonical_address(name)
    if host is None:
        return None
    channel = _CHANNELS.get(event.channel, Channel.COMMAND)
    destination = Destination(host, event.port, None, granted_path(event), channel)
    address, listed = event.address and hosts.canonical_address(event.address), event.rule == "configured-endpoint"
    if address or listed or channel is Channel.PROXY:
        return evaluate(policy, Connection(destination, (address,) if address else (), listed), context)
    return evaluate(policy, destination, context)


def granted_path(event: Event) -> str | None:
    """A request that a path rule allowed lay at or below that path. The log says no more about any path."""
    label, _, entry = (event.rule or "").partition(":")
    if label != "allow" or "/" not in entry or event.channel == Channel.SEARCH:
        return None
    try:
        paths = {pattern.path for pattern in parse_entry(entry, grants=True)}
    except InvalidPattern:
        return None
    return paths.pop() if len(paths) == 1 else None


def path_rule(ruling: Ruling, policy: Policy) -> str | None:
    """The entry that would allow an unlisted destination, if its path were the right one."""
    destination = ruling.destination
    unlisted = ruling.verdict is not Verdict.ALLOWED and ruling.reason in (Reason.ALLOWLIST, Reason.PRIVATE_ADDRESS)
    if not destination or not unlisted:
        return None
    context = Context(time.time())
    for index in policy.lists.ask + policy.lists.allow:
        any_path = index.match(destination.host, replace(destination, channel=Channel.SEARCH), context, Doubt.FAILS)
        if any_path and not index.match(destination.host, destination, context, Doubt.FAILS):
            return str(any_path.rule)
    return None
