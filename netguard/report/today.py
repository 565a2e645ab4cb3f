"""What the present policy makes of a recorded refusal."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from netguard.audit.counts.events import Event
from netguard.model import Layer, Reason, Ruling, Verdict

if TYPE_CHECKING:  # a report on other machines' records does without the policy layer
    from netguard.policy.model import Policy


class Today(NamedTuple):
    is_allowed: bool
    remedy: str | None
    obstacle: str | None = None  # where the record does not say it all


def as_recorded(event: Event) -> Today:
    """For another machine's record, whose policy is not at hand."""
    return Today(False, event.what.remedy)


def today(event: Event, policy_in: Callable[[str | None], "Policy"], session: str | None = None) -> Today:
    """The record's remedy stands unless it surely no longer works: the record knew the call's path, and we do not."""
    from netguard.policy.advice import near_miss
    from netguard.report import judging

    recorded = event.what
    if judging.is_allowed_now(event, policy_in, session):
        return Today(True, recorded.remedy)
    policy = policy_in(event.who.project)
    is_its_policy = event.who.policy_file in (None, str(policy.file))
    ruling = judging.judge_off_guarded_paths(event, policy, session) if is_its_policy else None
    if ruling is None or ruling.reason is Reason.ERROR:
        return as_recorded(event)
    if ruling.reason is Reason.DENYLIST and ruling.rule:
        if str(ruling.rule) == recorded.rule or judging.path_rule(ruling, event, policy):
            return as_recorded(event)
        return Today(False, ruling.remedy, f"{ruling.rule} denies it, at {ruling.rule.place}")
    if recorded.reason == Reason.DENYLIST:
        if ruling.reason and _is_gone(event, policy):
            return Today(False, ruling.remedy, f"{recorded.rule} is gone, and nothing allows it yet")
        return as_recorded(event)
    if ruling.verdict is Verdict.ALLOWED:
        return Today(False, None, "The policy allows it, unless it was for a path that it denies or asks about.")
    if not policy.lock and ruling.reason is not Reason.ALLOWLIST:
        return as_recorded(event)
    remedy = None if policy.lock else recorded.remedy or ruling.remedy
    if not remedy:
        return Today(False, None, _obstacle(ruling, judging.path_rule(ruling, event, policy), policy))
    if ruling.destination and not ruling.rule:
        return Today(False, remedy, near_miss(policy, ruling.destination, judging.context_of(event, session)))
    return Today(False, remedy)


def of_all(group: Iterable[Today]) -> Today:
    """Refusals that share a cause are lifted only once each of them is."""
    return next((each for each in group if not each.is_allowed), Today(True, None))


def _obstacle(ruling: Ruling, path_rule: str | None, policy: "Policy") -> str:
    advice = ruling.advice
    if ruling.rule and ruling.rule.kind == "allow":
        advice = advice.replace("that entry", str(ruling.rule), 1)
        if path_rule == str(ruling.rule):
            advice = f"{ruling.rule} covers one path, and the log holds no paths. Another path needs its own entry."
    return " ".join(filter(None, (advice, policy.config.message)))


def _is_gone(event: Event, policy: "Policy") -> bool:
    """The user's own deny entry that refused it."""
    indexes = policy.lists.deny + policy.lists.firm_deny
    rules = {str(entry.rule) for index in indexes for entry in index.written}
    return event.what.rule_layer == Layer.USER and event.what.rule not in rules
