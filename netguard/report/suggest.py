"""The tightest allow list that lets the recorded calls through, less what a person should look at first."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from netguard import hosts
from netguard.audit.counts.events import Event
from netguard.audit.counts.sightings import Seen, total
from netguard.audit.counts.tally import Tally
from netguard.hosts import AddressClass
from netguard.model import (
    ANY_PORT,
    REGISTRY_PREFIX,
    SERVICE_PREFIX,
    Access,
    Destination,
    GapKind,
    Layer,
    Outcome,
    Verdict,
)
from netguard.policy.lists import COMMAND_PREFIX
from netguard.policy.model import Policy
from netguard.policy.patterns import InvalidPattern, parse_entry
from netguard.policy.tenants import is_shared
from netguard.report.sorting import STOPPED, Sorted, Uses, names_in

SIBLINGS = 3  # hosts under one parent before a wildcard is offered
PACK_MEMBERS = 2  # one host is no reason to allow a whole pack
RECURRING = 2  # calls before a script's gaps are offered

_USUAL_PORTS = (None, 22, 80, 443)
# Each reaches whatever it is told to, so an entry for it would be an entry for everything.
_GENERAL_PURPOSE = frozenset(
    """bash sh zsh dash ksh fish pwsh powershell cmd eval source xargs env sudo python python3 node deno bun ruby
    perl php curl wget http https xh aria2c nc ncat netcat socat telnet ssh scp sftp rsync ftp dig nslookup host
    openssl invoke-webrequest invoke-restmethod invoke-expression""".split()
)

Written = str | Mapping[str, object]  # an entry as a policy holds it


class Entry(NamedTuple):
    written: Written
    seen: Seen
    note: str = ""
    covers: tuple[str, ...] = ()

    @property
    def entry(self) -> str:
        """Without its conditions: a pattern, or `command:OUTLINE`."""
        written = self.written
        if isinstance(written, str):
            return written
        return str(written["host"]) if "host" in written else f"{COMMAND_PREFIX}{written.get('command')}"


class Suggestions(NamedTuple):
    kept: list[Entry]  # the policy's own
    new: list[Entry]
    held: list[Entry]
    gaps: int  # refused calls with no known destination, which no new entry covers
    never: int  # decisions on denied, metadata and malformed destinations
    shut: list[str]  # private addresses that new or held names resolved to, and that the policy does not open


def suggest(tally: Tally, policy: Policy) -> Suggestions:
    found = Sorted(tally, policy)
    writer = _Writer(found, tally)
    new = [*writer.packs(), *writer.registries(), *writer.wildcards(), *writer.exact()]
    held = [Entry(target, seen, why) for (target, why), seen in found.held.items()]
    uncovered = total(found.gaps.values()).times
    for entry, is_held in writer.commands():
        (held if is_held else new).append(entry)
        uncovered -= 0 if is_held else entry.seen.times
    kept = list(_kept(found))
    return Suggestions(kept, _busiest_first(new), _busiest_first(held), uncovered, found.never, sorted(found.shut))


def _kept(found: Sorted) -> Iterator[Entry]:
    uses: dict[str, list[Seen]] = {}
    for rule, seen in found.used.items():
        if rule and rule.kind == "allow" and rule.layer is Layer.USER:
            uses.setdefault(rule.entry, []).append(seen)
    rules = (written.rule for index in found.policy.lists.allow for written in index.written)
    managed = Counter(rule.entry for rule in rules if rule.layer is Layer.MANAGED)
    for written in found.policy.config.allow:  # the managed layer's come first
        entry = Entry(written.strip() if isinstance(written, str) else written, Seen())
        managed[entry.entry] -= 1
        if managed[entry.entry] < 0:
            yield entry._replace(seen=total(uses.get(entry.entry, ())))


class _Writer:
    """Each method takes the wanted destinations that it has entries for. The widest goes first."""

    def __init__(self, found: Sorted, tally: Tally) -> None:
        self._found, self._policy, self._wanted = found, found.policy, found.wanted
        self._registry_of = {
            host: name
            for name in found.policy.registries
            if name.startswith(REGISTRY_PREFIX)
            for host in (name, *found.policy.registries[name])
        }
        # With one project there is nothing to keep apart, and a folder's name means nothing on another machine.
        projects, machines = {who.project for who in tally.callers}, {who.device.uid for who in tally.callers}
        self._tells_projects = len(projects - {None}) > 1 and len(machines) == 1
        self._clients = {who.client for who in tally.callers} - {None}

    def packs(self) -> Iterator[Entry]:
        for name, pack in self._found.packs.items():
            listed = set(names_in([pack]))
            covered = [wanted for wanted in self._wanted if wanted.host in listed and _is_ordinary(wanted)]
            if self._members(read := self._only_read(covered)) >= PACK_MEMBERS:
                covered = read
            if self._members(covered) >= PACK_MEMBERS and listed.isdisjoint(self._found.unwanted):
                yield self._take(name, covered, by_project=False)

    def _members(self, covered: list[Destination]) -> int:
        return len({self._registry_of.get(wanted.host, wanted.host) for wanted in covered})

    def _only_read(self, covered: list[Destination]) -> list[Destination]:
        """One upload to one host is no reason to allow uploads to a whole pack or wildcard."""
        return [wanted for wanted in covered if all(map(_only_reads, self._wanted[wanted]))]

    def registries(self) -> Iterator[Entry]:
        barred = {self._registry_of.get(host) for host in self._found.unwanted}
        groups: dict[str, list[Destination]] = {}
        for wanted in self._wanted:
            name = self._registry_of.get(wanted.host)
            if name and (wanted.host == name or (_is_ordinary(wanted) and name not in barred)):
                groups.setdefault(name, []).append(wanted)
        return (self._take(name, covered, by_project=False) for name, covered in groups.items())

    def wildcards(self) -> Iterator[Entry]:
        families: dict[tuple[str, int | None], list[Destination]] = {}
        for wanted in self._wanted:
            if wanted.path is None and wanted.port != ANY_PORT and hosts.classify(wanted.host) is AddressClass.PUBLIC:
                families.setdefault((wanted.host.partition(".")[2], wanted.port), []).append(wanted)
        barred = self._parents_of_guarded_hosts()
        for (parent, port), family in families.items():
            pattern = Destination(f"*.{parent}", port).target
            if len(family) >= SIBLINGS and parent not in barred and not is_shared(parent) and _loads(pattern):
                read = self._only_read(family)
                yield self._take(pattern, read if len(read) >= SIBLINGS else family)

    def _parents_of_guarded_hosts(self) -> set[str]:
        lists = self._policy.lists
        guarded = names_in([self._found.drop_sites, *lists.ask, *lists.deny, *lists.firm_deny])
        allowed = (entry for index in lists.allow for entry in index.entries)
        limited = (entry.pattern.host for entry in allowed if entry.pattern.path or entry.conditions)
        return {parent for host in (*self._found.unwanted, *guarded, *limited) for parent in _parents(host)}

    def exact(self) -> Iterator[Entry]:
        ports: dict[str, set[int | None]] = {}
        siblings: dict[str, set[str]] = {}
        for wanted in self._wanted:
            ports.setdefault(wanted.host, set()).add(wanted.port)
            siblings.setdefault(wanted.host.partition(".")[2], set()).add(wanted.host)
        groups: dict[str, list[Destination]] = {}
        for wanted in self._wanted:
            groups.setdefault(_pattern(wanted, ports[wanted.host]), []).append(wanted)
        for pattern, group in groups.items():
            parent = group[0].host.partition(".")[2]
            entry = self._take(pattern, group)._replace(covers=())
            if len(siblings[parent]) >= SIBLINGS and "." in parent and is_shared(parent):
                entry = entry._replace(note=f"warning: {parent} is shared with others, so no wildcard")
            if _loads(pattern):
                yield entry

    def commands(self) -> Iterator[tuple[Entry, bool]]:
        """An entry for each command that had gaps, and whether it is held back."""
        groups: dict[str, Uses] = {}
        for event, seen in self._found.gaps.items():
            if outline := event.who.started_by or event.who.command:
                groups.setdefault(outline, {})[event] = seen
        for outline, uses in groups.items():
            is_approved = outline in self._found.approved_commands
            why = _reason_to_hold_command(outline, uses, is_approved)
            note = why or ("a person approved it" if is_approved else "")
            yield Entry({"command": outline, **self._project(uses)}, total(uses.values()), note), why is not None

    def _take(self, pattern: str, covered: list[Destination], by_project: bool = True) -> Entry:
        uses = {event: seen for destination in covered for event, seen in self._wanted.pop(destination).items()}
        conditions = self._client(uses) | (self._project(uses) if by_project else {})
        if all(map(_only_reads, uses)):
            conditions["access"] = Access.READ.value
        names = tuple(sorted({destination.host for destination in covered} - {pattern}))
        note = "a person approved it" if any(map(self._found.is_approved, covered)) else ""
        if not self._found.still_asked.isdisjoint(destination.host for destination in covered):
            note += "; take it off `ask` too, which outranks `allow`"
        return Entry({"host": pattern, **conditions} if conditions else pattern, total(uses.values()), note, names)

    def _client(self, uses: Uses) -> dict[str, str]:
        client, *others = {event.who.client for event in uses}
        return {"client": client} if len(self._clients) > 1 and client and not others else {}

    def _project(self, uses: Uses) -> dict[str, str]:
        project, *others = {event.who.project for event in uses}
        return {"project": project} if self._tells_projects and project and not others else {}


def _only_reads(event: Event) -> bool:
    """And visibly so: over ssh, netguard cannot tell reading from writing, and `access: read` would refuse both."""
    is_http = event.what.scheme in ("http", "https") or (
        event.what.scheme is None and event.what.port in (None, 80, 443)
    )
    is_service = event.what.destination.startswith(SERVICE_PREFIX)  # many of their calls read with POST
    return event.what.access == Access.READ and is_http and not is_service


def _reason_to_hold_command(outline: str, uses: Uses, is_approved: bool) -> str | None:
    if outline.lower() in _GENERAL_PURPOSE:
        return "it can reach any host; write the host out in the call instead"
    if any(event.what.gap == GapKind.DOWNLOADED_CODE for event in uses):
        return "it runs downloaded code"
    if is_approved:
        return None
    if any(event.what.verdict == Verdict.ASK for event in uses):
        return "the policy asks a person about it"
    if any(event.what.outcome == Outcome.BLOCKED for event in uses):
        return STOPPED
    # `terraform plan` names a tool's own job. A bare name may be a script that the agent wrote for the moment.
    return "seen only once" if " " not in outline and total(uses.values()).times < RECURRING else None


def _is_ordinary(destination: Destination) -> bool:
    return destination.port in _USUAL_PORTS and destination.path is None


def _parents(host: str) -> Iterator[str]:
    while host := host.partition(".")[2]:
        yield host


def _pattern(wanted: Destination, ports: set[int | None]) -> str:
    """A computed port needs the whole host. A request with no port matches an entry for any port."""
    port = None if ANY_PORT in ports else wanted.port or min(filter(None, ports), default=None)
    return Destination(wanted.host, port).target + (wanted.path or "")


def _loads(pattern: str) -> bool:
    try:
        return bool(parse_entry(pattern, grants=True))
    except InvalidPattern:
        return False


def _busiest_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (-entry.seen.times, entry.entry, entry.note))
