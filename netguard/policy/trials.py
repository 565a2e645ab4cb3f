"""Trying a new allow entry on the calls that it is meant for, before it is written."""

from collections.abc import Iterator

from msgspec.structs import replace

from netguard import hosts
from netguard.model import (
    ANY_PORT,
    NAMED_SETS,
    Access,
    Destination,
    Gap,
    GapKind,
    Origin,
    Reason,
    Rule,
    Ruling,
    Verdict,
)
from netguard.policy.conditions import Conditions, Context
from netguard.policy.evaluator import evaluate
from netguard.policy.index import Entry, PatternIndex
from netguard.policy.model import Policy
from netguard.policy.patterns import Pattern, Shape

_SAMPLES = 50  # of the hosts of a pack


def best_ruling(policy: Policy, index: PatternIndex, now: float) -> Ruling | None:
    """What becomes of the calls that a new entry is meant for. None if there is no telling, as for a list file."""
    rulings = [evaluate(policy, subject, _context(conditions, now)) for subject, conditions in _meant_for(index)]
    return min(
        rulings, key=lambda ruling: (ruling.verdict is Verdict.DENIED, ruling.verdict is Verdict.ASK), default=None
    )


def exceptions(policy: Policy, index: PatternIndex, now: float) -> list[Rule]:
    """The deny and ask entries that outrank a new entry for some of its calls.

    Whatever the new entry leaves open is tried as not known, and so meets the conditions of those.
    """
    lists = policy.lists
    if not (lists.deny or lists.firm_deny or lists.ask):
        return []
    rulings = []
    for entry in _samples(index):
        ports, conditions = entry.pattern.ports, entry.conditions or Conditions()
        agent, session, client = map(_one_of, (conditions.agents, conditions.sessions, conditions.clients))
        context = Context(now, agent, session, None, client, conditions.folder)
        rulings.append(evaluate(policy, _request(entry, ports[0] if ports else ANY_PORT), context))
    return list(dict.fromkeys(each.rule for each in rulings if each.rule and each.rule.kind in ("deny", "ask")))


def _samples(index: PatternIndex) -> list[Entry]:
    """A registry's or a service's own name comes first, and is what a tool call yields."""
    is_a_name = index.entries and index.written[0].rule.entry.lower().startswith(NAMED_SETS)
    return index.entries[: 1 if is_a_name else _SAMPLES]


def _meant_for(index: PatternIndex) -> Iterator[tuple[Destination | Gap, Conditions]]:
    for command in index.commands:
        origin = Origin(_one_of(command.conditions.programs), typed=" ".join(command.words))
        yield Gap(GapKind.COMPUTED_DESTINATION, origin=origin), command.conditions
    for entry in _samples(index):
        ports = entry.pattern.ports
        for port in (ports[0], ports[-1]) if ports else (443, 1):
            request = _request(entry, port)
            path, method, access = request.path or "/", request.method or "GET", request.access or Access.READ
            yield replace(request, path=path, method=method, access=access), entry.conditions or Conditions()


def _request(entry: Entry, port: int) -> Destination:
    """One that the entry matches. What the entry leaves open is not known."""
    pattern, conditions = entry.pattern, entry.conditions or Conditions()
    origin, method = Origin(_one_of(conditions.programs)), _one_of(conditions.methods)
    return Destination(
        _sample(pattern), port, path=pattern.path, origin=origin, method=method, access=conditions.access
    )


def _sample(pattern: Pattern) -> str:
    if pattern.block:
        return str(pattern.block[-1])
    return "any-name.example" if pattern.shape is Shape.ANY else pattern.sample


def _context(conditions: Conditions, now: float) -> Context:
    """A caller who meets the entry's conditions, and no other entry's."""
    agent, session, client = (_one_of(names) for names in (conditions.agents, conditions.sessions, conditions.clients))
    return Context(now, agent or "", session or "", "", client or "", conditions.folder or "")


def _one_of(names: frozenset[str] | None) -> str | None:
    return min(names) if names else None


def why_not(ruling: Ruling) -> str:
    if ruling.reason is Reason.DENYLIST and ruling.rule:
        step = f" `{ruling.remedy}` takes that out." if ruling.remedy else ""
        return f"{ruling.rule} wins, in the {ruling.rule.layer} policy at {ruling.rule.place}.{step}"
    if ruling.reason is Reason.PRIVATE_ADDRESS and hosts.classify(ruling.subject.name) in hosts.NEVER_ALLOWED:
        return ruling.advice
    return "its `until` has passed"
