"""`netguard hook` and `netguard stop`."""

import os

import click

from netguard import descriptors
from netguard.resident import client

from .common import policy_option


@click.command()
@click.option("--harness", type=click.Choice(descriptors.names()), help="Who calls, where the payload does not show.")
@policy_option
@click.option("--home", type=click.Path(file_okay=False), help="Stands in for $NETGUARD_HOME.")
@click.option("--event", type=click.Choice(["before", "after"]), help="Whether the call is still to run.")
@click.option("--timeout", metavar="SECONDS", help="How long the harness waits. Default: as its settings say.")
def hook(**options: str | None) -> None:
    """Decide and record the tool call on stdin.

    Prints the harness's denial, or its way of abstaining, and exits 0. It never grants a permission. If no reply
    can be formed it exits 2, which stops the call. `netguard install` sets up a faster form of this command.

    \b
    Example:
      netguard hook < docs/examples/claude-bash.json
    """
    client.main([f"--{name.removesuffix('_path')}={value}" for name, value in options.items() if value is not None])


@click.command()
def stop() -> None:
    """End the resident process. The next tool call starts a new one, unless NETGUARD_RESIDENT=0.

    \b
    Example:
      netguard stop
    """
    from netguard.resident import server

    click.echo("Stopped the resident process." if server.stop(os.environ) else "No resident process is running.")
