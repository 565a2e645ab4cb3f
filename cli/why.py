"""`netguard why`."""

import contextlib
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from netguard.terminal import printable

from .common import echo_json, invoker, json_option, policy_option, say

if TYPE_CHECKING:
    from netguard.audit.counts.events import Event
    from netguard.guard import Guard
    from netguard.policy.model import Policy
    from netguard.report.why import Refusal

# From the record into the JSON.
_OF_WHAT = "destination port outcome verdict reason gap aim rule rule_layer rule_line".split()
_OF_WHO = "program command project remote tool agent client rule_file".split()
_HEADLINES = {"logged": "Went ahead; enforce mode would stop it", "asked": "Asked", "blocked": "Stopped"}


class _Today(NamedTuple):
    """What the present policy makes of a recorded refusal."""

    is_allowed: bool
    remedy: str | None
    obstacle: str | None = None  # where the record does not say it all


@click.command()
@click.argument("host", required=False)
@click.option(
    "-n", "--lines", "limit", metavar="N", type=click.IntRange(0), default=5, help="Show the last N. Default: 5."
)
@click.option("--session", "sessions", metavar="ID", multiple=True, help="Only this agent session.")
@json_option
@policy_option
def why(host: str | None, limit: int, sessions: tuple[str, ...], as_json: bool, policy_path: str | None) -> None:
    """Explain the latest refusals, and those that audit mode let through.

    HOST is a host, a URL or a pattern with `*`.

    \b
    Example:
      netguard why api.example.com
    """
    from netguard import paths
    from netguard.audit.counts.query import Query, host_named_in
    from netguard.audit.segments import spool_path
    from netguard.report.follow import Follower
    from netguard.report.why import latest_refusals

    env = invoker().env
    query = Query(hosts=(host_named_in(host),) if host else (), sessions=sessions)
    paths.named_policy_path(policy_path, env)  # an empty name is an error
    guard = invoker().guard(policy_path)  # a policy that does not load may be the very reason
    with contextlib.closing(Follower(spool_path(guard.policy_in(None).config, paths.state_dir(env)))) as follower:
        refusals = latest_refusals(follower.backlog(), query, limit)
    if as_json:
        echo_json({"refusals": [_as_json(refusal, _today(refusal, guard)) for refusal in refusals]})
    elif refusals:
        for position, refusal in enumerate(refusals):
            if position:
                click.echo()
            _show(refusal, _today(refusal, guard))
    else:
        click.echo(printable(f"The log holds no refusal{f' of {host}' if host else ''}."))


def _show(refusal: "Refusal", today: _Today) -> None:
    from netguard.report import words
    from netguard.report.summary import local_time

    from .tables import COLOURS

    event = refusal.event
    headline = click.style(_HEADLINES[event.what.outcome], fg=COLOURS[event.what.outcome], bold=True)
    repeats = f", {refusal.times:,} times lately" if refusal.times > 1 else ""
    click.echo(f"{headline}  {local_time(refusal.time, 'seconds')}{repeats}")
    place = words.rule_place(event)
    layer = f" ({event.what.rule_layer} policy)" if event.what.rule_layer else ""
    facts = {
        "What": refusal.story,
        "Why": refusal.error or words.reason(event.what),
        "Rule": event.what.rule and event.what.rule + (f" in {place}{layer}" if place else ""),
        "Process": " > ".join(refusal.programs),
        "Who": ", ".join(
            filter(None, (event.who.agent, event.who.client, refusal.session and f"session {refusal.session}"))
        ),
        "Now": today.obstacle,
    }
    for name, text in facts.items():
        if text:
            say(text, _label(name))
    if step := "nothing; the policy allows it now" if today.is_allowed else today.remedy:
        click.echo(_label("To lift") + printable(step))  # on one line, to be copied


def _label(name: str) -> str:
    return f"  {name + ':':9}"


def _today(refusal: "Refusal", guard: "Guard") -> _Today:
    """The record's remedy stands unless it surely no longer works: the record knew the call's path, and we do not."""
    from netguard.model import Reason
    from netguard.report.replay import is_allowed_now, judge, path_rule

    event, recorded = refusal.event, refusal.event.what
    if is_allowed_now(event, guard.policy_in, refusal.session):
        return _Today(True, recorded.remedy)
    policy = guard.policy_in(event.who.project)
    ruling = judge(event, policy) if event.who.policy_file in (None, str(policy.file)) else None
    if ruling is None or ruling.reason in (None, Reason.ERROR):
        return _Today(False, recorded.remedy)
    if ruling.reason is Reason.DENYLIST and ruling.rule:
        if str(ruling.rule) == recorded.rule or path_rule(ruling, event, policy):
            return _Today(False, recorded.remedy)
        return _Today(False, ruling.remedy, f"{ruling.rule} denies it, at {ruling.rule.place}")
    if recorded.reason == Reason.DENYLIST:
        if _is_gone(event, policy):
            return _Today(False, ruling.remedy, f"{recorded.rule} is gone, and nothing allows it yet")
    elif policy.lock or (not recorded.remedy and ruling.reason is Reason.ALLOWLIST):
        return _Today(False, ruling.remedy, " ".join(filter(None, (ruling.advice, policy.config.message))))
    return _Today(False, recorded.remedy)


def _is_gone(event: "Event", policy: "Policy") -> bool:
    """The user's own deny entry that refused it."""
    indexes = policy.lists.deny + policy.lists.firm_deny
    rules = {str(entry.rule) for index in indexes for entry in index.written}
    return event.what.rule_layer == "user" and event.what.rule not in rules


def _as_json(refusal: "Refusal", today: _Today) -> dict[str, Any]:
    from netguard.report import words
    from netguard.report.summary import utc_time

    event = refusal.event
    return {
        "time": utc_time(refusal.time),
        "times": refusal.times,
        "story": refusal.story,
        "why": refusal.error or words.reason(event.what),
        **{name: getattr(event.what, name) for name in _OF_WHAT},
        **{name: getattr(event.who, name) for name in _OF_WHO},
        "started_by": refusal.typed,
        "processes": refusal.programs,
        "session": refusal.session,
        "remedy": today.remedy,
        "allowed_now": today.is_allowed,
    }
