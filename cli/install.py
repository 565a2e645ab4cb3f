"""`netguard install` and `netguard uninstall`."""

from typing import TYPE_CHECKING

import click

from netguard.resident.client import HARNESSES
from netguard.terminal import printable

from .common import policy_option

if TYPE_CHECKING:
    from netguard.harness.install import Change

_harness = click.argument("harness", type=click.Choice(HARNESSES, case_sensitive=False))
_dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")


@click.command()
@_harness
@policy_option
@_dry_run
def install(harness: str, policy_path: str | None, dry_run: bool) -> None:
    """Put netguard before every tool call of a harness, in your user settings.

    Other settings and comments are kept. A policy named by --policy or $NETGUARD_POLICY, and $NETGUARD_HOME, are
    written into the hook's command.

    \b
    Example:
      netguard install claude
    """
    from netguard.harness import install

    _show(install.install(harness, policy_path, dry_run=dry_run), dry_run)


@click.command()
@_harness
@_dry_run
def uninstall(harness: str, dry_run: bool) -> None:
    """Take netguard out of a harness's user settings.

    \b
    Example:
      netguard uninstall claude --dry-run
    """
    from netguard.harness import install

    _show(install.uninstall(harness, dry_run=dry_run), dry_run)


def _show(change: "Change", dry_run: bool) -> None:
    for line in [*(change.diff if dry_run else ()), *change.summary]:
        click.echo(printable(line.expandtabs(4)))
