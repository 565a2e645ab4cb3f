"""The tightest allow list that lets the recorded calls through, less what a person should look at first."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from netguard import hosts
from netguard.hosts import AddressClass
from netguard.model import ANY_PORT, REGISTRY_PREFIX, Channel, Connection, Destination, Gap, Reason, Ruling, Verdict
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate
from netguard.policy.index import PatternIndex
from netguard.policy.lists import index_of
from netguard.policy.model import Policy
from netguard.policy.packs import PACK_PREFIX, pack_names
from netguard.policy.patterns import InvalidPattern, Shape, parse_entry
from netguard.policy.tenants import is_shared
from netguard.report import replay, suspicion
from netguard.report.events import MENTION, Event
from netguard.report.tally import Seen, Tally, add_up, total

DROP_SITES = PACK_PREFIX + "drop-sites"
SIBLINGS = 3  # hosts under one parent before a wildcard is offered
PACK_MEMBERS = 2  # one host is no reason to allow a whole pack

_USUAL_PORTS = (None, 22, 80, 443)

Wanted = dict[Destination, Seen]  # host, port and granted path only


class Entry(NamedTuple):
    entry: str
    seen: Seen
    note: str = ""
    covers: tuple[str, ...] = ()


class Suggestions(NamedTuple):
    kept: list[Entry]  # the policy's own
    new: list[Entry]
    held: list[Entry]
    gaps: int  # refused calls with no known destination
    never: int  # decisions on denied, metadata and malformed destinations
    shut: list[str]  # private addresses that new or held names resolved to, and that the policy does not open


def suggest(tally: Tally, policy: Policy) -> Suggestions:
    sorter = _Sorter(policy)
    sorter.sort(replay.by_question(tally))
    wanted = sorter.wanted
    new = [
        *_packs(wanted, sorter),
        *_registries(wanted, policy),
        *_wildcards(wanted, sorter),
        *_exact(wanted, sorter),
    ]
    kept = [Entry(entry, sorter.used.get(f"allow:{entry}", Seen())) for entry in map(str, policy.config.allow)]
    held = [Entry(target, seen, why) for (target, why), seen in sorter.held.items()]
    return Suggestions(kept, _busiest_first(new), _busiest_first(held), sorter.gaps, sorter.never, sorted(sorter.shut))


class _Sorter:
    """Puts each recorded decision where it belongs: covered already, wanted, held back or never suggested."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.used: dict[str, Seen] = {}
        self.wanted: Wanted = {}
        self.held: dict[tuple[str, str], Seen] = {}
        self.unwanted: set[str] = set()  # hosts that no pack or wildcard may cover
        self.shut: set[str] = set()
        self.gaps = self.never = 0
        self.drop_sites = index_of("deny", [DROP_SITES], policy.registries)
        names = [PACK_PREFIX + name for name in pack_names() if PACK_PREFIX + name != DROP_SITES]
        self.packs = {name: index_of("allow", [name], policy.registries) for name in names}
        self._known = suspicion.KnownNames(_names([*policy.lists.allow, *self.packs.values()]))
        self._doubts: dict[str, str | None] = {}

    def sort(self, events: dict[Event, Seen]) -> None:
        # A workspace file's denial is in the log, though not in the policy.
        denied = {(event.destination, event.port) for event in events if event.reason == Reason.DENYLIST}
        for event, seen in events.items():
            ruling = replay.judge(event, self.policy)
            if ruling is None:
                self.never += seen.times if event.denied else 0
            elif ruling.verdict is Verdict.ALLOWED:
                add_up([(str(ruling.rule or ""), seen)], self.used)
            elif isinstance(ruling.subject, Gap):
                self.gaps += seen.times
            elif _is_out_of_the_question(ruling) or (event.destination, event.port) in denied:
                self.never += seen.times
                self.unwanted.add(ruling.subject.name)
            elif destination := ruling.destination:
                self._weigh(event, seen, ruling, destination)
                self._note_address(destination, ruling.address)

    def _note_address(self, destination: Destination, address: str | None) -> None:
        """An unlisted name is refused before its address is looked at, so allowing the name may not be enough."""
        fetched = replace(destination, channel=Channel.FETCH)
        if address and evaluate(self.policy, Connection(fetched, (address,)), Context()).firm:
            self.shut.add(address)

    def _weigh(self, event: Event, seen: Seen, ruling: Ruling, destination: Destination) -> None:
        if ruling.verdict is Verdict.ASK or event.verdict == Verdict.ASK:
            why: str | None = "the policy asks a person about it"
        elif rule := replay.path_rule(ruling, self.policy):
            why = f"{rule} limits it to a path, and the log holds no paths"
        elif hosts.as_address(destination.host) is not None:
            why = "a raw address"
        elif ruling.reason is Reason.PRIVATE_ADDRESS or event.reason == Reason.PRIVATE_ADDRESS:
            why = "not a public address; see allowPrivateAddresses"
        elif event.note == MENTION:
            why = "only a word in a search query"
        else:
            why = self._doubt(destination)
        if why:
            self.unwanted.add(destination.host)
            add_up([((destination.target, why), seen)], self.held)
        else:
            add_up([(Destination(destination.host, destination.port, path=destination.path), seen)], self.wanted)

    def _doubt(self, destination: Destination) -> str | None:
        host = destination.host
        if host not in self._doubts:
            self._doubts[host] = None if host.startswith(REGISTRY_PREFIX) else self._examine(host)
        return self._doubts[host]

    def _examine(self, host: str) -> str | None:
        if any(self.drop_sites.for_host(host)):
            return "a paste, tunnel or webhook service, where anyone can receive data"
        if imitated := self._known.imitated_by(host):
            return f"looks like {imitated}"
        if suspicion.looks_random(host) and not any(any(pack.for_host(host)) for pack in self.packs.values()):
            return "has a random-looking label"
        return None


def _is_out_of_the_question(ruling: Ruling) -> bool:
    never_allowed = hosts.classify(ruling.address or ruling.subject.name) in hosts.NEVER_ALLOWED
    return ruling.reason is Reason.DENYLIST or never_allowed


def _names(indexes: Iterable[PatternIndex]) -> Iterator[str]:
    named = (entry.pattern for index in indexes for entry in index.entries if entry.pattern.shape is not Shape.BLOCK)
    return (pattern.host for pattern in named if hosts.as_address(pattern.host) is None)


def _take(wanted: Wanted, entry: str, covered: list[Destination]) -> Entry:
    names = tuple(sorted({destination.host for destination in covered} - {entry}))
    return Entry(entry, total([wanted.pop(destination) for destination in covered]), covers=names)


def _is_ordinary(destination: Destination) -> bool:
    return destination.port in _USUAL_PORTS and destination.path is None


def _registry_names(policy: Policy) -> dict[str, str]:
    return {host: name for name, members in policy.registries.items() for host in (name, *members)}


def _packs(wanted: Wanted, sorter: _Sorter) -> Iterator[Entry]:
    registry_of = _registry_names(sorter.policy)
    for name, pack in sorter.packs.items():
        listed = set(_names([pack]))
        covered = [found for found in wanted if found.host in listed and _is_ordinary(found)]
        members = {registry_of.get(found.host, found.host) for found in covered}
        if len(members) >= PACK_MEMBERS and listed.isdisjoint(sorter.unwanted):
            yield _take(wanted, name, covered)


def _registries(wanted: Wanted, policy: Policy) -> Iterator[Entry]:
    registry_of = _registry_names(policy)
    groups: dict[str, list[Destination]] = {}
    for found in wanted:
        if found.host in registry_of and (_is_ordinary(found) or found.host in policy.registries):
            groups.setdefault(registry_of[found.host], []).append(found)
    return (_take(wanted, name, covered) for name, covered in groups.items())


def _wildcards(wanted: Wanted, sorter: _Sorter) -> Iterator[Entry]:
    families: dict[tuple[str, int | None], list[Destination]] = {}
    for found in wanted:
        if found.path is None and found.port != ANY_PORT and hosts.classify(found.host) is AddressClass.PUBLIC:
            families.setdefault((found.host.partition(".")[2], found.port), []).append(found)
    guarded = _names([sorter.drop_sites, *sorter.policy.lists.ask, *sorter.policy.lists.deny])
    by_path = (
        entry.pattern.host for index in sorter.policy.lists.allow for entry in index.entries if entry.pattern.path
    )
    barred = {parent for host in (*sorter.unwanted, *guarded, *by_path) for parent in _parents(host)}
    for (parent, port), family in families.items():
        if len(family) >= SIBLINGS and parent not in barred and not is_shared(parent):
            entry = Destination(f"*.{parent}", port).target
            if _loads(entry):
                yield _take(wanted, entry, family)


def _parents(host: str) -> Iterator[str]:
    while host := host.partition(".")[2]:
        yield host


def _exact(wanted: Wanted, sorter: _Sorter) -> Iterator[Entry]:
    ports: dict[str, set[int | None]] = {}
    siblings: dict[str, set[str]] = {}
    for found in wanted:
        ports.setdefault(found.host, set()).add(found.port)
        siblings.setdefault(found.host.partition(".")[2], set()).add(found.host)
    entries = add_up(((found.host, _entry(found, ports[found.host])), seen) for found, seen in wanted.items())
    for (host, entry), seen in entries.items():
        parent = host.partition(".")[2]
        shared = len(siblings[parent]) >= SIBLINGS and "." in parent and is_shared(parent)
        if _loads(entry):
            yield Entry(entry, seen, f"warning: {parent} is shared with others, so no wildcard" if shared else "")


def _entry(found: Destination, ports: set[int | None]) -> str:
    """A computed port needs the whole host. A request with no port matches an entry for any port."""
    port = None if ANY_PORT in ports else found.port or min(filter(None, ports), default=None)
    return Destination(found.host, port).target + (found.path or "")


def _loads(entry: str) -> bool:
    try:
        return bool(parse_entry(entry, grants=True))
    except InvalidPattern:
        return False


def _busiest_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (-entry.seen.times, entry.entry))
