"""`netguard doctor`."""

import os
from pathlib import Path

import click

from .common import echo_json, json_option, policy_option, say

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@policy_option
@json_option
def doctor(policy_path: str | None, as_json: bool) -> int:
    """Check the policy, the log and every installed hook. Exits 1 if something is wrong.

    Run it in a project's folder: settings there can turn hooks off.

    \b
    Examples:
      netguard doctor
      netguard doctor --json
    """
    from netguard.harness.doctor import examine

    report = examine(policy_path, Path.cwd(), os.environ)
    if as_json:
        echo_json(report.as_json())
    else:
        for subject, finding in report.findings:
            level = click.style(finding.level.ljust(7), fg=_COLOURS[finding.level])
            say(finding.text, f"{level}  {subject:8}  ")
    return 0 if report.is_ok else 1
