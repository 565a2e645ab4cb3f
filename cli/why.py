"""`netguard why`."""

import contextlib
from typing import TYPE_CHECKING, Any

import click

from netguard.terminal import printable

from .common import echo_json, invoker, json_option, policy_option, say

if TYPE_CHECKING:
    from netguard.guard import Guard
    from netguard.report.why import Refusal

# From the record into the JSON.
_OF_WHAT = "destination port outcome verdict reason gap aim rule rule_layer rule_line remedy".split()
_OF_WHO = "program command project remote tool agent client rule_file".split()
_HEADLINES = {"logged": "Went ahead; enforce mode would stop it", "asked": "Asked", "blocked": "Stopped"}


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
    from netguard.report.replay import is_allowed_now
    from netguard.report.why import latest_refusals

    env = invoker().env
    query = Query(hosts=(host_named_in(host),) if host else (), sessions=sessions)
    paths.named_policy_path(policy_path, env)  # an empty name is an error
    guard = invoker().guard(policy_path)  # a policy that does not load may be the very reason
    with contextlib.closing(Follower(spool_path(guard.policy_in(None).config, paths.state_dir(env)))) as follower:
        refusals = latest_refusals(follower.backlog(), query, limit)
    judged = [(each, is_allowed_now(each.event, guard.policy_in, each.session)) for each in refusals]
    if as_json:
        echo_json({"refusals": [_as_json(*pair) for pair in judged]})
    elif refusals:
        for position, (refusal, is_allowed) in enumerate(judged):
            if position:
                click.echo()
            _show(refusal, is_allowed, guard)
    else:
        click.echo(printable(f"The log holds no refusal{f' of {host}' if host else ''}."))


def _show(refusal: "Refusal", is_allowed: bool, guard: "Guard") -> None:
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
        "Now": None if is_allowed else _what_stands_in_the_way(refusal, guard),
    }
    for name, text in facts.items():
        if text:
            say(text, _label(name))
    if step := "nothing; the policy allows it now" if is_allowed else event.what.remedy:
        click.echo(_label("To lift") + printable(step))  # on one line, to be copied


def _label(name: str) -> str:
    return f"  {name + ':':9}"


def _what_stands_in_the_way(refusal: "Refusal", guard: "Guard") -> str | None:
    """The policy's own words, where the record names no command that helps, as under a read-only entry or a lock."""
    from netguard.model import Reason
    from netguard.report.replay import judge

    event = refusal.event
    if event.what.remedy or event.what.reason != Reason.ALLOWLIST:
        return None
    policy = guard.policy_in(event.who.project)
    ruling = judge(event, policy) if event.who.policy_file in (None, str(policy.file)) else None
    return ruling.advice if ruling and ruling.reason is Reason.ALLOWLIST else None


def _as_json(refusal: "Refusal", is_allowed: bool) -> dict[str, Any]:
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
        "allowed_now": is_allowed,
    }
