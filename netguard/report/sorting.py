"""Put each recorded decision where it belongs: covered already, wanted, held back, or never to be suggested."""

import functools
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from netguard import hosts
from netguard.audit.counts.events import MENTION, Event
from netguard.audit.counts.sightings import Seen, add_up
from netguard.audit.counts.tally import Tally
from netguard.audit.event import ChangeKind
from netguard.model import (
    NAMED_SETS,
    Channel,
    Connection,
    Destination,
    Gap,
    Layer,
    Outcome,
    Reason,
    Rule,
    Ruling,
    Verdict,
)
from netguard.policy.conditions import Context, Doubt
from netguard.policy.evaluator import evaluate
from netguard.policy.index import PatternIndex
from netguard.policy.lists import index_of
from netguard.policy.model import Policy
from netguard.policy.packs import PACK_PREFIX, pack_names
from netguard.policy.patterns import Shape
from netguard.report import judging, suspicion

DROP_SITES = PACK_PREFIX + "drop-sites"
STOPPED = "enforce mode stopped it"

Uses = dict[Event, Seen]


class Sorted:
    def __init__(self, tally: Tally, policy: Policy) -> None:
        self.policy = policy
        self.used: dict[Rule | None, Seen] = {}
        self.wanted: dict[Destination, Uses] = {}  # by host, port and granted path
        self.held: dict[tuple[str, str], Seen] = {}  # by target and reason
        self.gaps: Uses = {}
        self.unwanted: set[str] = set()  # hosts that no pack or wildcard may cover
        self.shut: set[str] = set()  # private addresses behind names, which the policy does not open
        self.still_asked: set[str] = set()  # approved hosts that an `ask` entry names
        self.never = 0
        self.approved, self.approved_commands = _approvals(tally)
        self.drop_sites = index_of("deny", [DROP_SITES], policy.registries)
        names = [PACK_PREFIX + name for name in pack_names() if PACK_PREFIX + name != DROP_SITES]
        self.packs = {name: index_of("allow", [name], policy.registries) for name in names}
        self._known = suspicion.KnownNames(names_in([*policy.lists.allow, *self.packs.values()]))
        self._doubts: dict[str, str | None] = {}
        self._sort(judging.by_question(tally, policy, keep_commands=False))

    def is_approved(self, destination: Destination) -> bool:
        return destination.target in self.approved or destination.host in self.approved

    def _sort(self, events: Uses) -> None:
        denied = {(event.what.destination, event.what.port) for event in events if self._is_denied_elsewhere(event)}
        alike = judging.alike_to(self.policy)
        judge = functools.cache(lambda event: judging.judge_off_guarded_paths(event, self.policy))
        objections = []
        for event, seen in events.items():
            ruling = judge(question := alike(event))
            if ruling is None:
                self.never += seen.times if event.what.denied else 0
            elif ruling.verdict is Verdict.ALLOWED:
                add_up([(ruling.rule, seen)], self.used)
            elif event.what.rule_layer == Layer.PROJECT and event.what.verdict == Verdict.ALLOWED:
                continue  # a trusted project's file allows it, for that project alone
            elif isinstance(ruling.subject, Gap) and Reason.DENYLIST not in (ruling.reason, event.what.reason):
                self.gaps[event] = seen
            elif _is_out_of_the_question(ruling) or (event.what.destination, event.what.port) in denied:
                self.never += seen.times
                self.unwanted.add(ruling.subject.name)
            elif destination := ruling.destination:
                objections.append((event, seen, question, ruling, destination))
        # The whole host is held: an entry for its other calls would let the stopped one through too.
        stopped = {destination.host for event, *_, destination in objections if event.what.outcome == Outcome.BLOCKED}
        reasons: dict[Event, str | None] = {}
        for event, seen, question, ruling, destination in objections:
            if question not in reasons:
                self._note_address(destination, ruling.address)
                reasons[question] = self._reason_to_hold(question, ruling, destination, destination.host in stopped)
            if why := reasons[question]:
                self.unwanted.add(destination.host)
                add_up([((destination.target, why), seen)], self.held)
            else:
                plain = Destination(destination.host, destination.port, path=judging.granted_path(event))
                self.wanted.setdefault(plain, {})[event] = seen

    def _is_denied_elsewhere(self, event: Event) -> bool:
        """A workspace file's denial is in the log, though not in the policy."""
        if event.what.reason != Reason.DENYLIST:
            return False
        ruling = judging.judge(event, self.policy)
        return ruling is None or ruling.reason is not Reason.DENYLIST

    def _note_address(self, destination: Destination, address: str | None) -> None:
        """An unlisted name is refused before its address is looked at, so allowing the name may not be enough."""
        if hosts.is_loopback(destination.host) or address == destination.host:
            return  # its own entry is enough, and opens less
        fetched = replace(destination, channel=Channel.FETCH)
        if address and evaluate(self.policy, Connection(fetched, (address,)), Context()).firm:
            self.shut.add(address)

    def _reason_to_hold(self, event: Event, ruling: Ruling, destination: Destination, was_stopped: bool) -> str | None:
        rule = judging.path_rule(ruling, event, self.policy)
        if rule and (rule.startswith("allow:") or judging.was_guarded(event)):
            return f"{rule} limits it to a path, and the log holds no paths"
        if rule := self._limiting_rule(destination):
            return f"{rule} allows only some requests, and this was another"
        if hosts.as_address(destination.host) is not None:
            return "a raw address"
        if hosts.is_loopback(destination.host):
            return "a server on this machine"
        if Reason.PRIVATE_ADDRESS in (ruling.reason, event.what.reason):
            return "not a public address; see allowPrivateAddresses"
        if event.what.note == MENTION:
            return "only a word in a search query"
        if doubt := self._doubt(destination.host):
            return doubt
        if self.is_approved(destination):
            if ruling.rule and ruling.rule.kind == "ask" and ruling.rule.entry != "*":
                self.still_asked.add(destination.host)
            return None
        if Verdict.ASK in (ruling.verdict, event.what.verdict):
            return "the policy asks a person about it"
        return STOPPED if was_stopped else None

    def _limiting_rule(self, destination: Destination) -> str | None:
        for index in self.policy.lists.allow:
            for entry in index.for_host(destination.host):
                if entry.conditions and not entry.conditions.hold_for_request(destination, Doubt.FAILS):
                    return str(entry.rule)
        return None

    def _doubt(self, host: str) -> str | None:
        if host not in self._doubts:
            self._doubts[host] = None if host.startswith(NAMED_SETS) else self._examine(host)
        return self._doubts[host]

    def _examine(self, host: str) -> str | None:
        if any(self.drop_sites.for_host(host)):
            return "a paste, tunnel or webhook service, where anyone can receive data"
        if imitated := self._known.imitated_by(host):
            return f"looks like {imitated}"
        if suspicion.looks_random(host) and not any(any(pack.for_host(host)) for pack in self.packs.values()):
            return "has a random-looking label"
        return None


def _approvals(tally: Tally) -> tuple[set[str], set[str]]:
    """The destinations and the commands to which a person's latest answer was yes."""
    destinations = {what.target for what in tally.table.whats if what.rule == judging.APPROVED}
    commands: set[str] = set()
    answers = [change for change in tally.changes if change.kind == ChangeKind.APPROVAL]
    for answer in sorted(answers, key=lambda answer: tally.changes[answer].last):
        if answer.scope == "deny":
            destinations.difference_update(answer.entries)
            commands.difference_update(answer.commands)
        else:
            destinations.update(answer.entries)
            commands.update(answer.commands)
    return destinations, commands


def _is_out_of_the_question(ruling: Ruling) -> bool:
    if ruling.reason is Reason.DENYLIST or isinstance(ruling.subject, Gap):
        return True
    return hosts.classify(ruling.address or ruling.subject.name) in hosts.NEVER_ALLOWED


def names_in(indexes: Iterable[PatternIndex]) -> Iterator[str]:
    named = (entry.pattern for index in indexes for entry in index.entries if entry.pattern.shape is not Shape.BLOCK)
    return (pattern.host for pattern in named if hosts.as_address(pattern.host) is None)
