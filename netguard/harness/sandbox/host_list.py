"""The policy as a list of hosts for a sandbox that knows no ports, paths or conditions. It never allows more.

An allow entry that such a list would widen is left out. A denial that it would widen is written widened.
"""

from collections.abc import Iterator
from typing import NamedTuple

from netguard import hosts
from netguard.descriptors import HostList
from netguard.guard import Guard
from netguard.model import ANY_PORT, NAMED_SETS, Caller, Destination, Layer, Verdict
from netguard.policy.index import Entry
from netguard.policy.model import Indexes
from netguard.policy.patterns import Pattern, Shape

_NAMED_SHAPES = (Shape.EXACT, Shape.BELOW, Shape.TREE)


class Carried(NamedTuple):
    allow: list[str]
    deny: list[str]
    left_out: dict[str, str]  # an entry, to the reason

    def settings(self, shape: HostList) -> dict[str, object]:
        if shape.table:
            return {shape.table: dict.fromkeys(self.allow, "allow") | dict.fromkeys(self.deny, "deny")}
        switch = {shape.any_allowed: bool(self.allow)} if shape.any_allowed else {}
        return {shape.allow: self.allow, shape.deny: self.deny, **switch}


def carry(guard: Guard, shape: HostList) -> Carried:
    lists = guard.policy.lists
    objecting = lists.firm_deny + lists.deny + lists.ask + lists.curbs
    objections = [entry.pattern for entry in _entries(objecting)]
    is_boundless = bool(_files(objecting)) or any(pattern.shape is Shape.ANY for pattern in objections)
    kept: list[Pattern] = []
    left_out = dict.fromkeys(_files(lists.allow), "it is a file")
    for entry in _entries(lists.allow):
        if why := _too_fine(entry, shape, is_boundless) or _objected_to(guard, entry.pattern):
            left_out.setdefault(entry.rule.entry, f"for some of its hosts, {why}" if entry.is_of_a_set else why)
        else:
            kept.append(entry.pattern)
    return Carried(_written(kept), _written(_below_wildcards(objections, kept)), left_out)


def _entries(indexes: Indexes) -> list[Entry]:
    """Without the names of registries and services, whose hosts are entries too."""
    return [entry for index in indexes for entry in index.entries if not entry.pattern.host.startswith(NAMED_SETS)]


def _files(indexes: Indexes) -> list[str]:
    written = (each.rule.entry for index in indexes for each in index.written)
    return [entry for entry in written if entry.lower().startswith("list:")]


def _below_wildcards(objections: list[Pattern], allowed: list[Pattern]) -> list[Pattern]:
    """Those that may match a host under an allowed wildcard."""
    trees = {pattern.host for pattern in allowed if pattern.shape is not Shape.EXACT}
    above = {name for tree in trees for name in _upwards(tree)}
    return [
        pattern
        for pattern in objections
        if not trees.isdisjoint(_upwards(pattern.host)) or (pattern.shape is Shape.GLOB and pattern.host in above)
    ]


def _too_fine(entry: Entry, shape: HostList, is_boundless: bool) -> str | None:
    pattern = entry.pattern
    if pattern.ports or pattern.path:
        return "the list knows no ports or paths"
    if entry.conditions:
        return "the list knows no conditions"
    if pattern.shape not in _NAMED_SHAPES:
        return "the list has no such pattern"
    if pattern.shape is Shape.BELOW and not shape.wildcard_is_below:
        return f"there a wildcard may cover {pattern.host} too"
    if pattern.shape is not Shape.EXACT and is_boundless:
        return "the denials that may lie below it cannot be listed"
    return None


def _objected_to(guard: Guard, pattern: Pattern) -> str | None:
    """With its port, path and method unknown, a host passes only if every request to it would."""
    names = [pattern.sample, pattern.host] if pattern.shape is Shape.TREE else [pattern.sample]
    decision = guard.preview([Destination(name, ANY_PORT) for name in names], Caller("sandbox"))
    objections = [ruling for ruling in decision.rulings if ruling.verdict is not Verdict.ALLOWED]
    if guard.policy.lists.ask and any(each.rule and each.rule.layer is Layer.GRANT for each in decision.rulings):
        return "it may pass only while a grant lasts"
    return f"{objections[0].rule or 'the policy'} objects to some of it" if objections else None


def _written(patterns: list[Pattern]) -> list[str]:
    names: list[str] = []
    for pattern in patterns:
        if pattern.shape in (Shape.EXACT, Shape.TREE):
            names.append(pattern.host)
        if pattern.shape is not Shape.EXACT:
            names.append(f"*.{pattern.host}")
    return list(dict.fromkeys(names))


def _upwards(host: str) -> Iterator[str]:
    while host and not hosts.as_address(host):
        yield host
        host = host.partition(".")[2]
