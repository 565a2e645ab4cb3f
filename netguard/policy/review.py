"""What is worth saying about a policy that loads: entries that are risky, idle or about to expire."""

import re
import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import replace

from netguard import descriptors, shipped
from netguard.model import REGISTRY_PREFIX, SERVICE_PREFIX, Access, Destination, Layer, Reason, Rule
from netguard.policy import moves
from netguard.policy.conditions import Conditions, Context, Doubt
from netguard.policy.evaluator import evaluate
from netguard.policy.index import Entry, PatternIndex, Written
from netguard.policy.model import Policy
from netguard.policy.patterns import Shape, parse_entry
from netguard.policy.tenants import covers_shared_hosting

SOON_DAYS = 14

_READS_BY_POST = ", which also refuses the many cloud APIs that read by POST"


def warnings(policy: Policy, now: float) -> list[str]:
    found = [*policy.warnings, *policy.notes, *_about_settings(policy)]
    for index in policy.lists.allow + policy.lists.granted:
        found += entry_warnings(policy, index.entries, now)
        found += upload_warnings(policy, index.entries)
    for index in policy.lists.in_force:
        for rule, conditions in index.timed:
            found += _about_expiry(rule, conditions, now)
        found += _about_projects(index)
        found += _about_agents(index.written)
        found += _about_clients(index.written, policy)
    for index in policy.lists.untrusted:
        rule = index.written[0].rule
        effect = "has no effect" if rule.kind == "allow" else "applies only to hosts that are allowed anyway,"
        command = f"netguard trust {shlex.quote(rule.file or '')}"
        found.append(f"a project's {rule.kind} list {effect} until you run `{command}`")
    return list(dict.fromkeys(found))


def entry_warnings(policy: Policy, entries: Iterable[Entry], now: float) -> Iterator[str]:
    """For allow entries."""
    for entry in entries:
        rule, pattern = entry.rule, entry.pattern
        if pattern.host.startswith(REGISTRY_PREFIX) and not policy.registries[pattern.host]:
            where = " where only root can change it" if policy.lock else ""
            yield f"{pattern.host} has no known host, as its tool is not installed{where}; list its hosts beside it"
        yield from _about_breadth(entry)
        if pattern.shape in (Shape.EXACT, Shape.BELOW) and not entry.is_of_a_set and not entry.conditions:
            ports = (pattern.ports[0], pattern.ports[-1]) if pattern.ports else (1, 65535)
            tries = [Destination(pattern.sample, port, path=pattern.path or "/") for port in ports]
            anyone = Context(now, agent="", session="", program="", client="", folder="")  # meets no condition
            rulings = [evaluate(policy, replace(each, method="GET", access=Access.READ), anyone) for each in tries]
            if all(ruling.reason is Reason.DENYLIST for ruling in rulings):
                yield f"{rule} cannot allow {pattern.host}, because {rulings[0].rule} wins"


def _about_projects(index: PatternIndex) -> Iterator[str]:
    """A checkout that was moved leaves its entries behind, denials included."""
    for folder, rules in moves.lost_folders(index).items():
        if rules[0].layer is Layer.GRANT:
            step = f"if it was moved, run `netguard trust --moved {shlex.quote(folder)} NEW_FOLDER`"
            yield f"there are grants for the project {folder}, which is not there; {step}"
        else:
            yield from (f"{rule}, at {rule.place}, is for the project {folder}, which is not there" for rule in rules)


def _about_breadth(entry: Entry) -> Iterator[str]:
    rule, pattern = entry.rule, entry.pattern
    if pattern.shape is Shape.ANY and not (entry.conditions and entry.conditions.access is Access.READ):
        yield f"{rule} allows every public host that no other list names, so data can be sent anywhere"
    if pattern.shape in (Shape.BELOW, Shape.TREE, Shape.GLOB) and covers_shared_hosting(pattern.host):
        whom = "other customers" if pattern.shape is Shape.GLOB else "every customer"
        step = "" if entry.is_of_a_set else "; name your own hosts"  # a service has no narrower name
        yield f"{rule} covers {whom} of the shared hosting at {pattern.host}{step}"


def upload_warnings(policy: Policy, entries: Iterable[Entry]) -> Iterator[str]:
    """One for each allow entry under which data can be sent to a stranger's account on a public host."""
    open_hosts: dict[str, str] = shipped.load("open-uploads")["hosts"]
    unlimited = PatternIndex(grants=True)
    for entry in entries:
        if not entry.pattern.path and entry.pattern.shape is not Shape.ANY:
            unlimited.add(entry)
    warned = set()
    # Services first, as a cloud also holds other vendors' hosts, and its own row says more.
    for written, what in sorted(open_hosts.items(), key=lambda row: not row[0].startswith(SERVICE_PREFIX)):
        host = parse_entry(written, grants=False)[0].sample
        upload = Destination(host, 443, path="/anyone", method="POST", access=Access.WRITE)
        found = unlimited.match(host, upload, Context(), Doubt.MATCHES)
        if found and found.rule not in warned and evaluate(policy, upload, Context()).reason is not Reason.DENYLIST:
            warned.add(found.rule)
            entry_to_write = f"{{host: '{found.rule.entry}', access: read}}"
            where = "" if written == found.rule.entry else f", at {written}"
            catch = _READS_BY_POST if written.startswith(SERVICE_PREFIX) else ""
            yield f"{found.rule} lets data leave as {what}{where}; to only read, write `{entry_to_write}`{catch}"


def _about_settings(policy: Policy) -> Iterator[str]:
    for key in policy.config.keys_without_effect():
        yield f"`{key}` is a key of dsh-netguard and has no effect here"
    if policy.config.hmac_key.source == "ephemeral":
        yield "with an ephemeral `hmacKey` digests do not join across processes, and `verify` cannot work"


def _about_agents(entries: Iterable[Written]) -> Iterator[str]:
    """A program may call itself anything, so only a harness's title is taken for a slip, as in `claude-code`."""
    for entry in entries:
        for agent in _names(entry, "agent"):
            for name, harness in descriptors.harnesses().items():
                if agent.lower() != name and re.sub("[-_]", " ", agent.lower()) == harness.title.lower():
                    yield f"{entry.rule.place}: no agent is called `{agent}`; the name of {harness.title} is `{name}`"


def _about_clients(entries: Iterable[Written], policy: Policy) -> Iterator[str]:
    if not (known := {client.name for client in policy.config.proxy.clients}):
        return
    for entry in entries:
        for client in _names(entry, "client"):
            if client not in known:
                yield f"{entry.rule.place}: no entry of `proxy.clients` is called `{client}`"


def _names(entry: Written, condition: str) -> list[str]:
    names = entry.value.get(condition, []) if isinstance(entry.value, dict) else []
    return [names] if isinstance(names, str) else names


def _about_expiry(rule: Rule, conditions: Conditions, now: float) -> Iterator[str]:
    until = conditions.until
    if until is None or rule.layer is Layer.GRANT or until > now + SOON_DAYS * 86_400:
        return
    when = f"{datetime.fromtimestamp(max(until - 1, 0)):%Y-%m-%d}"
    yield f"{rule.place}: {rule} {'has expired: its last day was' if until <= now else 'expires soon, on'} {when}"
