"""Verdicts. Pure: no socket, clock, file or environment.

For a destination the order is: deny list; link-local and metadata; ask list; allow list; loopback in a command; `*`.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from netguard import hosts
from netguard.hosts import AddressClass
from netguard.model import REGISTRY_PREFIX, Channel, Destination, Fault, Gap, Mode, Reason, Ruling, Subject, Verdict
from netguard.policy import advice
from netguard.policy.index import PatternIndex

if TYPE_CHECKING:
    from netguard.policy.schema import Config

_GAP_VERDICTS = {"deny": Verdict.DENIED, "ask": Verdict.ASK, "allow": Verdict.ALLOWED}
_LOCALHOST = ("localhost", "127.0.0.1", "::1")


class Policy(NamedTuple):
    config: "Config"
    mode: Mode
    allow: PatternIndex
    ask: PatternIndex
    deny: tuple[PatternIndex, ...]  # the policy's own list, then those of workspace files
    opened: PatternIndex  # allowPrivateAddresses
    registries: Mapping[str, Sequence[str]]  # `registry:NAME` to its hosts
    name: str = "default"
    uid: str = ""

    def evaluate(self, subject: Subject) -> Ruling:
        if isinstance(subject, Fault):
            return Ruling(subject, Verdict.DENIED, subject.reason, advice=subject.detail)
        if isinstance(subject, Gap):
            verdict = _GAP_VERDICTS[self.config.unresolved]
            reason = None if verdict is Verdict.ALLOWED else Reason.UNRESOLVED
            return Ruling(subject, verdict, reason, f"unresolved:{self.config.unresolved}", advice.gap(subject))
        return self._evaluate_host(subject)

    def evaluate_dial(self, destination: Destination, addresses: Sequence[str] = (), *, listed: bool = False) -> Ruling:
        """The ruling on a connection that netguard itself opens: the name, then each canonical address it resolved to.

        `listed` is for an endpoint that the policy configures elsewhere, and so needs no allow entry.
        """
        ruling = self._evaluate_host(destination)
        if listed and ruling.reason is not Reason.DENYLIST and not _is_never_allowed(destination.host):
            ruling = Ruling(destination, Verdict.ALLOWED, rule="configured-endpoint")
        for address in addresses or (destination.host,):
            unsafe = self._is_unsafe(address, destination, listed)
            if unsafe and _is_firm(address, destination):
                return replace(_private(destination, address), firm=True)
            if ruling.verdict is not Verdict.DENIED and address != destination.host:
                if rule := self._denied_by(address, destination):
                    ruling = Ruling(destination, Verdict.DENIED, Reason.DENYLIST, rule, advice.DENIED, address=address)
                elif unsafe:
                    ruling = _private(destination, address)
        return replace(ruling, address=addresses[0]) if addresses and not ruling.address else ruling

    def _evaluate_host(self, destination: Destination) -> Ruling:
        host = destination.host
        if rule := self._denied_by(host, destination):
            return Ruling(destination, Verdict.DENIED, Reason.DENYLIST, rule, advice.DENIED)
        kind = hosts.classify(host)
        if kind in hosts.NEVER_ALLOWED:
            return _private(destination, host)
        if rule := self._listed_in(self.ask, host, destination):
            return Ruling(destination, Verdict.ASK, Reason.ALLOWLIST, rule, advice.ask(destination))
        if rule := self._listed_in(self.allow, host, destination):
            return Ruling(destination, Verdict.ALLOWED, None, rule)
        if _is_local_use(destination, kind):
            return Ruling(destination, Verdict.ALLOWED, None, "address:loopback")
        if kind is not AddressClass.PUBLIC and not self._may_be_opened(host, kind, destination):
            return _private(destination, host)
        if rule := self.allow.match_any(destination):
            return Ruling(destination, Verdict.ALLOWED, None, rule)
        if rule := self.ask.match_any(destination):
            return Ruling(destination, Verdict.ASK, Reason.ALLOWLIST, rule, advice.ask(destination))
        return Ruling(destination, Verdict.DENIED, Reason.ALLOWLIST, None, advice.unlisted(destination, self.allow))

    def _listed_in(self, index: PatternIndex, host: str, destination: Destination) -> str | None:
        if not index.entries:
            return None
        rule = index.match(host, destination)
        if rule or not (host in _LOCALHOST or host.startswith(REGISTRY_PREFIX)):
            return rule
        same = _LOCALHOST if host in _LOCALHOST else self.registries.get(host, ())
        return next(filter(None, (index.match(other, destination) for other in same)), None)

    def _denied_by(self, host: str, destination: Destination) -> str | None:
        address = hosts.as_address(host)
        inner = "127.0.0.1" if host == "0.0.0.0" else address and hosts.embedded_ipv4(address)
        for index in self.deny:
            if rule := self._listed_in(index, host, destination):
                return rule
            if inner is not None and (rule := self._listed_in(index, str(inner), destination)):
                return rule
        return None

    def _may_be_opened(self, host: str, kind: AddressClass, destination: Destination) -> bool:
        if kind is AddressClass.PRIVATE and hosts.as_address(host) is None:
            return bool(self.opened.entries)  # only resolving `db.internal` could say more
        return bool(self._listed_in(self.opened, host, destination))

    def _is_unsafe(self, address: str, destination: Destination, listed: bool) -> bool:
        kind = hosts.classify(address)
        if kind is AddressClass.PUBLIC or kind in hosts.NEVER_ALLOWED:
            return kind is not AddressClass.PUBLIC
        if listed or (kind is AddressClass.PRIVATE and hosts.as_address(address) is None):
            return False
        if kind is AddressClass.LOOPBACK and hosts.classify(destination.host) is kind:
            address = destination.host  # an entry for `app.localhost` opens what that name means
        return not (
            self._listed_in(self.opened, address, destination) or self._listed_in(self.allow, address, destination)
        )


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


def _private(destination: Destination, address: str) -> Ruling:
    kind = hosts.classify(address)
    resolved = None if address == destination.host else address
    said = advice.not_public(destination, kind, resolved)
    return Ruling(destination, Verdict.DENIED, Reason.PRIVATE_ADDRESS, f"address:{kind}", said, address=resolved)
