"""`netguard scan` and `netguard check`."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from netguard.errors import InvalidPolicy, cause

from .common import echo_json, invoker, json_option, policy_option, say, warn

if TYPE_CHECKING:
    from netguard.model import Decision, Findings, ToolCall

# Each language, with the tool and the argument that stand for it.
_TOOLS = {
    "bash": ("bash", "command"),
    "pwsh": ("pwsh", "command"),
    "python": ("python", "code"),
    "javascript": ("javascript", "code"),
    "search": ("web_search", "query"),
    "url": ("web_fetch", "url"),
}
_language_option = click.option(
    "--lang",
    type=click.Choice(list(_TOOLS), case_sensitive=False),
    default="bash",
    show_default=True,
    help="What TEXT is.",
)


class _TakesText(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not isinstance(error, click.BadParameter):
                ctx.fail(f"{error.format_message()}\nPut TEXT in quotes: {ctx.command_path} 'curl -s example.com'")
            raise


@click.command(cls=_TakesText)
@_language_option
@json_option
@policy_option
@click.option("--batch", is_flag=True, help='Read {"id","lang","source","cwd"} lines on stdin; answer each in JSON.')
@click.argument("text", required=False)
def scan(lang: str, as_json: bool, policy_path: str | None, batch: bool, text: str | None) -> None:
    """Show where TEXT would connect, and which rule decides. Runs and records nothing; `-` reads stdin.

    \b
    Examples:
      netguard scan 'H=api.example.com; curl "https://$H/v1" && git push'
      netguard scan --lang python - < script.py
    """
    if batch == (text is not None):
        raise click.UsageError("Give either TEXT, in quotes, or --batch.")
    guard = invoker().guard(policy_path)
    if not guard.is_current() and (broken := guard.policy_in(None).broken):
        raise InvalidPolicy(broken)
    if text is None:
        _scan_batch(guard.preview_call)
        return
    decision, findings = guard.preview_call(_call(lang, _read(text)))
    warn(decision.warnings)
    if as_json:
        echo_json(_as_json(None, decision, findings))
    else:
        from .explain import explain

        explain(decision, findings)


@click.command(cls=_TakesText)
@_language_option
@json_option
@policy_option
@click.argument("text")
def check(lang: str, as_json: bool, policy_path: str | None, text: str) -> int:
    """Decide and record TEXT without running it. Exit status 0 lets it through and 2 refuses it; `-` reads stdin.

    \b
    Example:
      netguard check "$command" && bash -c "$command"
    """
    decision = invoker().guard(policy_path).check_call(_call(lang, _read(text)))
    warn(decision.warnings)
    if as_json:
        echo_json({**_as_json(None, decision), "blocked": decision.blocked, "message": decision.message})
    if decision.blocked:
        for line in decision.message.split("\n"):
            say(line, err=True)
    return 2 if decision.blocked else 0


def _read(text: str) -> str:
    from netguard.scan.budget import MAX_SOURCE
    from netguard.scan.workspace import decode

    # Whatever lies past the limit need not be read: the scanner refuses the text by its length.
    return decode(invoker().stdin.read(4 * MAX_SOURCE + 8)) if text == "-" else text


def _call(lang: str, text: object, cwd: str | None = None) -> "ToolCall":
    from netguard.model import Caller, ToolCall

    tool, argument = _TOOLS.get(lang.lower(), ("run_code", "code"))
    arguments = {argument: text, "language": lang}
    here = invoker()
    return ToolCall(Caller(tool, "cli"), arguments, os.path.abspath(os.path.join(here.cwd, cwd or "")), here.env)


def _scan_batch(preview: "Callable[[ToolCall], tuple[Decision, Findings]]") -> None:
    import json

    for number, line in enumerate(invoker().stdin, 1):
        if not line.strip():
            continue
        request: Any = None
        try:
            request = json.loads(line)
            call = _call(request.get("lang") or "bash", request["source"], request.get("cwd"))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            _batch_error(request, number, 'not a JSON object with a "source"')
            continue
        try:
            click.echo(json.dumps(_as_json(request.get("id"), *preview(call))))
        except Exception as error:  # one line must not cost the answers to the rest
            _batch_error(request, number, cause(error))


def _batch_error(request: object, number: int, problem: str) -> None:
    import json

    warn([f"line {number}: {problem}"])
    identity = request.get("id") if isinstance(request, dict) else None
    click.echo(json.dumps({"id": identity, "unresolved": True, "destinations": [], "error": problem}))


def _as_json(identity: object, decision: "Decision", findings: "Findings | None" = None) -> dict[str, object]:
    from netguard.model import Gap

    rows = {
        (ruling.subject.target, ruling.verdict, ruling.reason, ruling.rule and str(ruling.rule)): None
        for ruling in decision.rulings
        if not isinstance(ruling.subject, Gap)
    }
    unread = [{"file": gap.origin.file, "kind": gap.kind} for gap in findings.unread] if findings else []
    return {
        "id": identity,
        "unresolved": bool(decision.gaps),
        "destinations": [dict(zip(("target", "verdict", "reason", "rule"), row, strict=True)) for row in rows],
        "gaps": list(dict.fromkeys(gap.kind for gap in decision.gaps)),
        **({"unread": unread} if unread else {}),
    }
