"""Verdicts. Pure: no socket, clock, file or environment.

For a destination the order is: deny; link-local and metadata; grants; ask; allow; loopback in a command; `*`.
"""

import itertools

from msgspec.structs import replace

from netguard import hosts
from netguard.hosts import AddressClass
from netguard.model import (
    REGISTRY_PREFIX,
    SERVICE_PREFIX,
    Channel,
    Connection,
    Destination,
    Fault,
    Gap,
    Lookup,
    Question,
    Reason,
    Rule,
    Ruling,
    Verdict,
)
from netguard.policy import advice
from netguard.policy.conditions import Context, Doubt
from netguard.policy.index import Entry, lineage
from netguard.policy.model import Indexes, Policy
from netguard.policy.patterns import parse_entry

LOOPBACK = Rule("address", "loopback")
CONFIGURED_ENDPOINT = Rule("configured-endpoint")

_GAP_VERDICTS = {"deny": Verdict.DENIED, "ask": Verdict.ASK, "allow": Verdict.ALLOWED}
_LOCALHOST = ("localhost", "127.0.0.1", "::1")
_RANK = {Verdict.ALLOWED: 0, Verdict.ASK: 1, Verdict.DENIED: 2}


def evaluate(policy: Policy, question: Question, context: Context) -> Ruling:
    if policy.broken:
        return _unanswered(question, policy.broken)
    if isinstance(question, Destination):
        return _Inquiry(policy, context).destination(question)
    if isinstance(question, Connection):
        return _connection(policy, question, context)
    if isinstance(question, Gap):
        return _gap(policy, question, context)
    if isinstance(question, Fault):
        return Ruling(question, Verdict.DENIED, question.reason, advice=question.detail)
    return _lookup(policy, question.host, context)


def _unanswered(question: Question, why: str) -> Ruling:
    if isinstance(question, Lookup):
        question = Destination(question.host, channel=Channel.PROXY)
    subject = question.destination if isinstance(question, Connection) else question
    return Ruling(subject, Verdict.DENIED, Reason.ERROR, advice=advice.broken(why))


def _gap(policy: Policy, gap: Gap, context: Context) -> Ruling:
    def rule_in(indexes: Indexes, doubt: Doubt) -> Rule | None:
        return next(filter(None, (index.match_gap(gap, context, doubt) for index in indexes)), None)

    lists = policy.lists
    firm = rule_in(lists.firm_deny, Doubt.MATCHES)
    if rule := firm or rule_in(lists.deny, Doubt.MATCHES):
        return advice.denied(policy, gap, rule, firm=firm is not None)
    if rule := rule_in(lists.granted, Doubt.FAILS):
        return Ruling(gap, Verdict.ALLOWED, rule=rule)
    if rule := rule_in(lists.ask, Doubt.FAILS):
        return advice.unresolved(policy, gap, Verdict.ASK, rule, context)
    verdict = Verdict.ALLOWED
    if not (rule := rule_in(lists.allow, Doubt.FAILS)):
        setting = policy.config.unresolved
        verdict, rule = _GAP_VERDICTS[setting], policy.origins.get("unresolved") or Rule("unresolved", setting)
    if verdict is Verdict.ALLOWED and (asking := rule_in(lists.ask + lists.curbs, Doubt.MATCHES)):
        verdict, rule = Verdict.ASK, asking
    if verdict is Verdict.ALLOWED:
        return Ruling(gap, verdict, rule=rule)
    return advice.unresolved(policy, gap, verdict, rule, context)


def _connection(policy: Policy, connection: Connection, context: Context) -> Ruling:
    """With its request unread, a connection gets the worst verdict of any request; if it is inspected, the best."""
    worst = _Inquiry(policy, context).connection(connection)
    if not any(index.decided_by_request for index in policy.lists.in_force):
        return worst
    best = _Inquiry(policy, context, hopeful=True).connection(connection)
    # The reason counts too: audit mode must not record every request to an unlisted host as one for its denied path.
    if (best.verdict, best.firm, best.reason) == (worst.verdict, worst.firm, worst.reason):
        return worst
    return replace(best if connection.inspected else worst, by_request=True)


def _lookup(policy: Policy, host: str, context: Context) -> Ruling:
    """The verdict can change only at the edge of some entry's ports, so those stand for all."""
    ports = {443}
    for index in policy.lists.in_force:
        for entry in index.for_host(host, any_too=True):
            if edges := entry.pattern.ports:
                ports |= {edges.start - 1, edges.start, edges.stop}
    inquiry = _Inquiry(policy, context, hopeful=True)
    tries = [Connection(Destination(host, port, channel=Channel.PROXY)) for port in sorted(ports) if 0 < port < 65536]
    best = min(map(inquiry.connection, tries), key=lambda ruling: (_RANK[ruling.verdict], ruling.firm))
    nameless = Destination(host, channel=Channel.PROXY)
    if best.verdict is Verdict.DENIED and (whole := inquiry.destination(nameless)).reason is best.reason:
        return whole  # its advice names no port that nobody has asked for
    return replace(best, subject=nameless)


class _Inquiry:
    """One caller's questions about hosts. `hopeful` gives a request that is not known the benefit of the doubt."""

    __slots__ = ("_context", "_for_allowing", "_for_denying", "_lists", "_policy")

    def __init__(self, policy: Policy, context: Context, hopeful: bool = False) -> None:
        self._policy, self._lists, self._context = policy, policy.lists, context
        self._for_allowing = Doubt.FAILS_BUT_FOR_REQUEST if hopeful else Doubt.FAILS
        self._for_denying = Doubt.MATCHES_BUT_FOR_REQUEST if hopeful else Doubt.MATCHES

    def destination(self, destination: Destination) -> Ruling:
        host, lists = destination.host, self._lists
        if denial := self._denial(host, destination):
            return denial
        kind = hosts.classify(host)
        if kind in hosts.NEVER_ALLOWED:
            return advice.not_public(self._policy, destination, host, self._context)
        if lists.granted and (entry := self._covering(lists.granted, host, destination)):
            return Ruling(destination, Verdict.ALLOWED, None, entry.rule)
        asking = self._touching(lists.ask, host, destination) if lists.ask else None
        if asking and (entry := self._covering(lists.ask, host, destination)):
            return advice.ask(self._policy, destination, entry, self._context)
        ruling = self._by_allow_lists(destination, kind)
        # An ask entry that may or may not apply turns a yes into a question, and never a no.
        if ruling.verdict is Verdict.ALLOWED:
            asking = asking or (self._touching(lists.curbs, host, destination) if lists.curbs else None)
            if asking:
                return advice.ask(self._policy, destination, asking, self._context, is_sure=False)
        # Only with hope: the best that a request to an unlisted host can get is the question for its path or method.
        elif lists.ask and (entry := self._covering(lists.ask, host, destination)):
            return advice.ask(self._policy, destination, entry, self._context)
        return ruling

    def connection(self, connection: Connection) -> Ruling:
        """The name, then each address that it resolved to."""
        destination, addresses = connection.destination, connection.addresses
        listed = connection.listed and self._policy.trusts_endpoints
        ruling = self.destination(destination)
        if listed and ruling.reason is not Reason.DENYLIST and not _is_never_allowed(destination.host):
            ruling = Ruling(destination, Verdict.ALLOWED, rule=CONFIGURED_ENDPOINT)
        for address in addresses or (destination.host,):
            is_unsafe = self._is_unsafe(address, destination, listed)
            if is_unsafe and self._is_asked_about(address, destination, ruling):
                is_unsafe, ruling = False, replace(ruling, firm=_is_firm(address, destination))
            if is_unsafe and _is_firm(address, destination):
                return replace(advice.not_public(self._policy, destination, address, self._context), firm=True)
            if address == destination.host or ruling.firm:
                continue
            denial = self._denial(address, destination)
            if denial and (denial.firm or ruling.verdict is not Verdict.DENIED):
                ruling = replace(denial, address=address)
            elif is_unsafe and ruling.verdict is not Verdict.DENIED:
                ruling = advice.not_public(self._policy, destination, address, self._context)
        return replace(ruling, address=addresses[0]) if addresses and not ruling.address else ruling

    def _by_allow_lists(self, destination: Destination, kind: AddressClass) -> Ruling:
        host, lists = destination.host, self._lists
        if entry := self._covering(lists.allow, host, destination):
            return Ruling(destination, Verdict.ALLOWED, None, entry.rule)
        if kind is not AddressClass.PUBLIC:
            if _is_local_use(destination, kind):
                return Ruling(destination, Verdict.ALLOWED, None, LOOPBACK)
            if not self._may_be_opened(host, kind, destination):
                if advice.limit_on_requests(self._policy, destination, self._context):
                    return advice.unlisted(self._policy, destination, self._context, None)
                return advice.not_public(self._policy, destination, host, self._context)
        if entry := self._star(lists.granted + lists.allow, destination, self._for_allowing):
            return Ruling(destination, Verdict.ALLOWED, None, entry.rule)
        if lists.ask and (entry := self._star(lists.ask, destination, self._for_allowing)):
            return advice.ask(self._policy, destination, entry, self._context)
        waiting = self._covering(lists.untrusted, host, destination) if lists.untrusted else None
        return advice.unlisted(self._policy, destination, self._context, waiting)

    def _denial(self, host: str, destination: Destination) -> Ruling | None:
        lists, inner = self._lists, _inner_address(host)
        for indexes in (lists.firm_deny, lists.deny):
            if not indexes:
                continue
            entry = self._touching(indexes, host, destination) or (
                inner and self._touching(indexes, inner, destination)
            )
            if not entry:
                entry = self._star(indexes, destination, self._for_denying)
                entry = entry if entry and hosts.classify(host) is AddressClass.PUBLIC else None
            if entry:
                return advice.denied(self._policy, destination, entry.rule, firm=indexes is lists.firm_deny)
        return None

    def _covering(self, indexes: Indexes, host: str, destination: Destination) -> Entry | None:
        """An entry that surely applies. For a service, entries must cover every one of its hosts."""
        entry = self._matching(indexes, host, destination, self._for_allowing)
        if entry or not host.startswith(SERVICE_PREFIX):
            return entry
        entries = [self._matching(indexes, sample, destination, self._for_allowing) for sample in self._samples(host)]
        return entries[0] if entries and all(entries) else None

    def _touching(self, indexes: Indexes, host: str, destination: Destination) -> Entry | None:
        """An entry that may apply. For a service, it is enough that one of its patterns is covered."""
        entry = self._matching(indexes, host, destination, self._for_denying)
        if entry or not host.startswith(SERVICE_PREFIX):
            return entry
        entries = (self._matching(indexes, sample, destination, self._for_denying) for sample in self._samples(host))
        return next(filter(None, entries), None)

    def _matching(self, indexes: Indexes, host: str, destination: Destination, doubt: Doubt) -> Entry | None:
        names = lineage(host)
        for index in indexes:
            if index.names is not None and index.names.isdisjoint(names):
                continue  # as for most, and this is quicker than asking it
            if entry := index.match(host, destination, self._context, doubt):
                return entry
        if host not in _LOCALHOST and not host.startswith(REGISTRY_PREFIX):
            return None
        aliases = _LOCALHOST if host in _LOCALHOST else self._policy.registries.get(host, ())
        pairs = itertools.product(indexes, aliases)
        return next(
            filter(None, (index.match(alias, destination, self._context, doubt) for index, alias in pairs)), None
        )

    def _star(self, indexes: Indexes, destination: Destination, doubt: Doubt) -> Entry | None:
        for index in indexes:
            if index.star and (entry := index.match_any(destination, self._context, doubt)):
                return entry
        return None

    def _samples(self, service: str) -> list[str]:
        written = self._policy.registries.get(service, ())
        return [pattern.sample for entry in written for pattern in parse_entry(entry, grants=False)]

    def _may_be_opened(self, host: str, kind: AddressClass, destination: Destination) -> bool:
        opened = self._policy.opened
        if kind is AddressClass.PRIVATE and hosts.as_address(host) is None:
            return bool(opened)  # only resolving `db.internal` could say more
        return self._covering((opened,), host, destination) is not None

    def _is_asked_about(self, address: str, destination: Destination, ruling: Ruling) -> bool:
        """A yes to `localhost:5432` is a yes to that address. A yes to another name is none to what lies behind it."""
        if ruling.verdict is not Verdict.ASK or self._denial(address, destination):
            return False
        host = destination.host
        return address == host or (hosts.is_loopback(address) and hosts.is_loopback(host))

    def _is_unsafe(self, address: str, destination: Destination, listed: bool) -> bool:
        kind = hosts.classify(address)
        if kind is AddressClass.PUBLIC or kind in hosts.NEVER_ALLOWED:
            return kind is not AddressClass.PUBLIC
        if listed or (kind is AddressClass.PRIVATE and hosts.as_address(address) is None):
            return False
        if kind is AddressClass.LOOPBACK and hosts.classify(destination.host) is kind:
            address = destination.host  # an entry for `app.localhost` opens what that name means
        opening = (self._policy.opened, *self._lists.granted, *self._lists.allow)
        return self._covering(opening, address, destination) is None


def _inner_address(host: str) -> str | None:
    """The IPv4 address that another spelling leads to."""
    if host == "0.0.0.0":
        return "127.0.0.1"
    address = hosts.as_address(host) if ":" in host else None
    inner = address and hosts.embedded_ipv4(address)
    return None if inner is None else str(inner)


def _is_never_allowed(host: str) -> bool:
    return hosts.classify(host) in hosts.NEVER_ALLOWED


def _is_firm(address: str, destination: Destination) -> bool:
    """Audit mode relaxes the lists, not the safety of netguard's own sockets."""
    return destination.channel is not Channel.PROXY or _is_never_allowed(address)


def _is_local_use(destination: Destination, kind: AddressClass) -> bool:
    # Servers print `http://0.0.0.0:8000` as their address, and a client that dials it reaches this machine.
    if destination.host == "0.0.0.0":
        return destination.channel is Channel.COMMAND
    # `[2001:0:SERVER::80ff:fffe]` wraps 127.0.0.1, but its packets go to a Teredo server of the writer's choice.
    tunnelled = ":" in destination.host and destination.host != "::1"
    return kind is AddressClass.LOOPBACK and destination.channel in (Channel.COMMAND, Channel.SEARCH) and not tunnelled
