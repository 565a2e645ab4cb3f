"""`netguard why`."""

import contextlib
from typing import TYPE_CHECKING, Any

import click

from netguard.terminal import printable

from .common import echo_json, invoker, json_option, policy_option, say

if TYPE_CHECKING:
    from netguard.guard import Guard
    from netguard.report.today import Today
    from netguard.report.why import Refusal

# From the record into the JSON.
_OF_WHAT = "destination port outcome verdict reason gap aim rule rule_layer rule_line".split()
_OF_WHO = "program command project remote tool agent client rule_file".split()
_HEADLINES = {"logged": "Went ahead; enforce mode would stop it", "asked": "Asked", "blocked": "Stopped"}
_HTTPS = 443
_NOT_DECRYPTED = (
    "The answer depends on the request, and netguard did not read it. "
    "If the rule was added while `netguard run` was running, start the run again."
)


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
    explained = [(refusal, _today(refusal, guard)) for refusal in refusals]
    if as_json:
        echo_json({"refusals": [_as_json(*each) for each in explained]})
    elif refusals:
        for position, each in enumerate(explained):
            if position:
                click.echo()
            _show(*each)
    else:
        click.echo(printable(f"The log holds no refusal{f' of {host}' if host else ''}."))


def _today(refusal: "Refusal", guard: "Guard") -> "Today":
    """With the causes that lie outside the policy: a rule that is newer than its run, and a project that moved."""
    from netguard.policy import moves
    from netguard.report import judging
    from netguard.report.today import today

    event, project = refusal.event, refusal.event.who.project
    now = today(event, guard.policy_in, refusal.session)
    if now.is_allowed or not project:
        return now
    policy = guard.policy_in(project)
    ruling = judging.judge(event, policy, refusal.session)
    if ruling is None:
        return now
    if ruling.by_request and refusal.programs and event.what.port == _HTTPS and not event.what.method:
        return now._replace(obstacle=_NOT_DECRYPTED, remedy=None)
    moved = moves.advice(policy, ruling.subject, judging.context_of(event, refusal.session), project)
    return now._replace(obstacle=moved) if moved else now


def _show(refusal: "Refusal", today: "Today") -> None:
    from netguard.report import words
    from netguard.report.words import local_time

    from .colours import COLOURS

    event = refusal.event
    headline = click.style(_HEADLINES[event.what.outcome], fg=COLOURS[event.what.outcome], bold=True)
    repeats = f", {refusal.times:,} times lately" if refusal.times > 1 else ""
    click.echo(f"{headline}  {local_time(refusal.time, 'seconds')}{repeats}")
    place = words.rule_place(event)
    layer = f" ({event.what.rule_layer} policy)" if event.what.rule_layer else ""
    facts = {
        "What": refusal.story,
        "Why": refusal.why,
        "Rule": event.what.rule and event.what.rule + (f" in {place}{layer}" if place else ""),
        "Process": " > ".join(refusal.programs),
        "Who": ", ".join(filter(None, (event.who.agent, refusal.session and f"session {refusal.session}"))),
        "Now": today.obstacle,
    }
    for name, text in facts.items():
        if text:
            say(text, _label(name))
    if step := "nothing; the policy allows it now" if today.is_allowed else today.remedy:
        click.echo(_label("To lift") + printable(step))  # on one line, to be copied


def _label(name: str) -> str:
    return f"  {name + ':':9}"


def _as_json(refusal: "Refusal", today: "Today") -> dict[str, Any]:
    from netguard.report.words import utc_time

    event = refusal.event
    return {
        "time": utc_time(refusal.time),
        "times": refusal.times,
        "story": refusal.story,
        "why": refusal.why,
        **{name: getattr(event.what, name) for name in _OF_WHAT},
        **{name: getattr(event.who, name) for name in _OF_WHO},
        "started_by": refusal.typed,
        "processes": refusal.programs,
        "session": refusal.session,
        "remedy": today.remedy,
        "allowed_now": today.is_allowed,
    }
