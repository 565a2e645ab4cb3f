"""`netguard install` and `netguard uninstall`."""

from typing import TYPE_CHECKING

import click

from netguard import descriptors
from netguard.terminal import printable

from .common import policy_option, say, warn

if TYPE_CHECKING:
    from netguard.harness.install import Result

_HARNESSES = f"HARNESS is one of {', '.join(descriptors.names())}."

_harness = click.argument("harness", metavar="HARNESS", type=click.Choice(descriptors.names(), case_sensitive=False))
_dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
_managed = click.option(
    "--managed", is_flag=True, help="Use the administrator's settings, which hold for all accounts."
)


@click.command(epilog=_HARNESSES)
@_harness
@policy_option
@_managed
@click.option("--sandbox", is_flag=True, help="Also turn the harness's own sandbox on, and tie it to the policy.")
@_dry_run
def install(harness: str, policy_path: str | None, managed: bool, sandbox: bool, dry_run: bool) -> None:
    """Put netguard before every tool call of a harness, in your user settings.

    Other settings and comments are kept. A policy named by --policy or $NETGUARD_POLICY, and $NETGUARD_HOME, are
    written into the hook's command.

    \b
    Examples:
      netguard install claude
      netguard install claude --sandbox
      sudo netguard install codex --managed
    """
    from netguard.harness import install

    _show(install.install(harness, policy_path, dry_run=dry_run, managed=managed, sandbox=sandbox), dry_run)


@click.command(epilog=_HARNESSES)
@_harness
@_managed
@_dry_run
def uninstall(harness: str, managed: bool, dry_run: bool) -> None:
    """Take netguard out of a harness's user settings.

    \b
    Example:
      netguard uninstall claude --dry-run
    """
    from netguard.harness import install

    _show(install.uninstall(harness, dry_run=dry_run, managed=managed), dry_run)


def _show(result: "Result", dry_run: bool) -> None:
    for line in result.diff if dry_run else ():
        click.echo(printable(line.expandtabs(4)))
    for line in result.summary:
        say(line)
    warn(result.warnings)
