"""`netguard doctor`."""

from itertools import chain, repeat
from pathlib import Path

import click

from netguard.terminal import printable

from .common import policy_option

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@policy_option
def doctor(policy_path: str | None) -> None:
    """Check the policy, the log and every installed hook. Exits 1 if something is wrong.

    Run it in a project's folder: settings there can turn hooks off.

    \b
    Example:
      netguard doctor
    """
    from netguard.harness.doctor import Level, confinement, examine

    problems = 0
    for subject, finding in chain(examine(policy_path, Path.cwd()), zip(repeat("run"), confinement())):
        problems += finding.level is Level.PROBLEM
        level = click.style(finding.level.ljust(7), fg=_COLOURS[finding.level])
        click.echo(f"{level}  {subject:7}  {printable(finding.text)}")
    if problems:
        raise click.exceptions.Exit(1)
