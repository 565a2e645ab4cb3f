"""What another policy would have said about the recorded decisions."""

from enum import StrEnum
from typing import NamedTuple

from netguard.audit.counts.events import PLAIN_HTTP, Event
from netguard.audit.counts.sightings import Seen, add_up
from netguard.audit.counts.tally import Tally
from netguard.model import (
    Channel,
    Layer,
    Reason,
    Ruling,
    Verdict,
)
from netguard.policy.model import Policy
from netguard.report import words
from netguard.report.judging import APPROVED, by_question, judge, path_rule


class Effect(StrEnum):
    NEWLY_REFUSED = "newly_refused"
    NEWLY_ALLOWED = "newly_allowed"
    NEWLY_ASKED = "newly_asked"
    CANNOT_TELL = "cannot_tell"  # a path rule decides, and records hold no path
    STILL_STOPPED = "still_stopped"


_NEWLY = {Verdict.DENIED: Effect.NEWLY_REFUSED, Verdict.ALLOWED: Effect.NEWLY_ALLOWED, Verdict.ASK: Effect.NEWLY_ASKED}


class Change(NamedTuple):
    target: str
    why: str  # the new rule, else the new reason
    command: str
    project: str


class Replay(NamedTuple):
    effects: dict[Effect, dict[Change, Seen]]
    unchanged: int  # those still allowed, and those still stopped

    def decisions(self, effect: Effect) -> int:
        return sum(seen.times for seen in self.effects[effect].values())

    @property
    def would_stop(self) -> int:
        """All that the policy would stop or ask about in enforce mode, whether or not that is new."""
        return sum(map(self.decisions, (Effect.NEWLY_REFUSED, Effect.NEWLY_ASKED, Effect.STILL_STOPPED)))


def replay(tally: Tally, policy: Policy) -> Replay:
    """Verdicts are compared, not outcomes, so the mode of neither policy matters."""
    effects: dict[Effect, dict[Change, Seen]] = {effect: {} for effect in Effect}
    unchanged = 0
    for event, seen in by_question(tally, policy, keep_commands=True).items():
        effect, why = _effect(event, policy)
        if effect:
            change = Change(event.what.target, why, words.command(event.who) or "", event.who.project or "")
            add_up([(change, seen)], effects[effect])
        if effect in (None, Effect.STILL_STOPPED):
            unchanged += seen.times
    return Replay(effects, unchanged)


def _effect(event: Event, policy: Policy) -> tuple[Effect | None, str]:
    recorded = Verdict.ASK if event.what.rule == APPROVED else event.what.verdict
    if (ruling := judge(event, policy)) is None:
        return None if recorded == Verdict.ALLOWED else Effect.STILL_STOPPED, event.what.reason or ""
    why = ruling.ground
    if ruling.reason is Reason.DENYLIST and why == event.what.rule:  # whatever its path was, that entry matches it
        return Effect.STILL_STOPPED, why
    is_tunnel = event.what.channel == Channel.PROXY and event.what.note != PLAIN_HTTP  # no path rule allows one
    if not is_tunnel and (rule := path_rule(ruling, event, policy)):
        return Effect.CANNOT_TELL, rule
    if _is_up_to_the_project(event, ruling, policy):
        why = event.what.rule or ""
    elif ruling.verdict != recorded:
        return _NEWLY[ruling.verdict], why
    return None if recorded == Verdict.ALLOWED else Effect.STILL_STOPPED, why


def _is_up_to_the_project(event: Event, ruling: Ruling, policy: Policy) -> bool:
    """A workspace file decided, and would again, as only the policy above it is being replaced."""
    if event.what.rule_layer != Layer.PROJECT or words.is_outside_its_entry(event.what):
        return False
    if event.what.verdict == Verdict.ALLOWED:
        return not policy.lock and ruling.verdict is Verdict.DENIED and ruling.reason is not Reason.DENYLIST
    return ruling.reason is not Reason.DENYLIST
