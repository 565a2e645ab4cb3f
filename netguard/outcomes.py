"""From the policy's verdicts to what happens: the mode, a person's approval, confinement, and a second policy."""

from collections.abc import Iterable

from msgspec.structs import replace

from netguard.model import Caller, Decision, Gap, Layer, Mode, Outcome, Reason, Rule, Ruling, Verdict
from netguard.policy.model import Policy

CONFINED = Rule("unresolved", "confined")
APPROVAL = Rule("approval")
DECLINED = "the user was asked, and said no. Do not try another route to it."

_RUN_ADVICE = "Or run it as `netguard run -- COMMAND`, which decides each connection as it is made."


def with_confinement(ruling: Ruling, gap: Gap, caller: Caller, may_wrap: bool) -> Ruling:
    if caller.confined or (gap.confined and may_wrap):
        return Ruling(gap, Verdict.ALLOWED, rule=CONFINED)
    if may_wrap and ruling.verdict is not Verdict.ALLOWED:
        return replace(ruling, advice=f"{ruling.advice} {_RUN_ADVICE}")
    return ruling


def with_outcome(ruling: Ruling, mode: Mode, caller: Caller) -> Ruling:
    if ruling.verdict is Verdict.ASK and caller.approved:
        return Ruling(
            ruling.subject,
            Verdict.ALLOWED,
            rule=APPROVAL,
            address=ruling.address,
            outcome=Outcome.ALLOWED,
            by_request=ruling.by_request,
        )
    if ruling.verdict is Verdict.ASK and caller.approved is False:
        ruling = replace(ruling, advice=DECLINED)
    if ruling.verdict is Verdict.ALLOWED:
        outcome = Outcome.ALLOWED
    elif mode is Mode.AUDIT and not ruling.firm:
        outcome = Outcome.LOGGED
    elif ruling.verdict is Verdict.ASK and _a_yes_would_hold(ruling, caller):
        outcome = Outcome.ASKED
    else:
        outcome = Outcome.BLOCKED
    return replace(ruling, outcome=outcome)


def _a_yes_would_hold(ruling: Ruling, caller: Caller) -> bool:
    """`netguard fetch` decides for itself, and hears nothing of a yes in the agent's own prompt."""
    return caller.can_ask and (caller.confined or not ruling.is_deferred)


def warnings_for(policy: Policy, rulings: Iterable[Ruling]) -> tuple[str, ...]:
    if policy.broken:
        return (*policy.warnings, f"the policy does not load: {policy.broken}")
    return (*policy.warnings, *[ruling.advice for ruling in rulings if ruling.reason is Reason.ERROR])


def binds_the_user(ruling: Ruling, policy: Policy) -> bool:
    """What the user's scanner settings may not hide: the administrator's denials, and under a lock any objection.

    Where a file does not load, every ruling is an error, and any of them may stand for such a denial.
    """
    if ruling.verdict is Verdict.ALLOWED:
        return False
    return (
        bool(policy.lock)
        or ruling.reason in (Reason.TAMPERING, Reason.ERROR)
        or bool(ruling.rule and ruling.rule.layer is Layer.MANAGED)
    )


def stricter(first: Decision, second: Decision) -> Decision:
    """For each subject of either, the ruling with the harsher outcome."""
    harshness: list[Outcome | None] = [Outcome.ALLOWED, Outcome.LOGGED, Outcome.ASKED, Outcome.BLOCKED]
    rulings = {ruling.subject: ruling for ruling in first.rulings}
    mode = first.mode
    for ruling in second.rulings:
        known = rulings.get(ruling.subject)
        if known is None or harshness.index(ruling.outcome) > harshness.index(known.outcome):
            rulings[ruling.subject] = ruling
            mode = Mode.ENFORCE if second.mode is Mode.ENFORCE else mode
    notice, project = first.notice or second.notice, first.project or second.project
    return Decision(tuple(rulings.values()), mode, first.warnings, project, notice)
