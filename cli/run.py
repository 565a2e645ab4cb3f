"""The options of `netguard run`."""

from collections.abc import Sequence
from typing import TextIO

import click

from netguard.confine.sandbox import UnixSockets
from netguard.terminal import printable

from . import confined
from .common import not_empty, policy_option

_AUTO = "auto"


def _ports(given: Sequence[str]) -> dict[int, int]:
    port = click.IntRange(1, 65535)
    ports: dict[int, int] = {}
    for text in given:
        try:
            outer, inner = port(text.partition(":")[0]), port(text.split(":", 1)[-1])
        except click.BadParameter:
            raise click.UsageError(f"--publish takes PORT, HOST_PORT:PORT or auto, not {text!r}") from None
        if ports.setdefault(outer, inner) != inner:
            raise click.UsageError(f"--publish names the host's port {outer} twice")
    return ports


def _open_summary(context: click.Context, parameter: click.Parameter, path: str | None) -> TextIO | None:
    """Before the command starts, which could otherwise put a link to any file in its place."""
    if (path := not_empty(context, parameter, path)) is None:
        return None
    try:
        return open(path, "a", encoding="utf-8")
    except OSError as error:
        raise click.BadParameter(f"{printable(path)}: {error.strerror}") from None


@click.command(context_settings={"allow_interspersed_args": False})
@policy_option
@click.option("--allow", metavar="ENTRY", multiple=True, help="Allow this too, for this run only.")
@click.option("--mode", type=click.Choice(["audit", "enforce"], case_sensitive=False), help="For this run only.")
@click.option("--fail-on-refusal", is_flag=True, help="Exit with 2 if the command succeeds but something was refused.")
@click.option(
    "--summary", metavar="FILE", callback=_open_summary, help="Append what was reached and refused, as Markdown."
)
@click.option(
    "--publish",
    metavar="[HOST_PORT:]PORT|auto",
    multiple=True,
    help="Make a port of the command's reachable on the host's 127.0.0.1. With auto, each port as it opens.",
)
@click.option(
    "--allow-socket",
    "open_sockets",
    type=click.Path(exists=True, dir_okay=False, readable=False),
    multiple=True,
    help="Leave this Unix socket reachable. What its server does is not decided.",
)
@click.option(
    "--unix-sockets",
    type=click.Choice(["auto", "cover", "refuse"]),
    default="auto",
    help="How outside Unix sockets are closed. auto uses the kernel's Landlock where it can, cover hides those that "
    "exist at the start, and refuse lets the command make no socket at all.",
)
@click.option("--advisory", is_flag=True, help="Do not confine: only set proxy variables.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(
    policy_path: str | None,
    allow: tuple[str, ...],
    mode: str | None,
    fail_on_refusal: bool,
    summary: TextIO | None,
    publish: tuple[str, ...],
    open_sockets: tuple[str, ...],
    unix_sockets: str,
    advisory: bool,
    command: tuple[str, ...],
) -> None:
    """Run a command so that every connection of it and its children is decided and recorded.

    Needs Linux, but no root. Exits with the command's status.

    \b
    Examples:
      netguard run -- npm install
      netguard run --publish auto -- claude
      netguard run --mode enforce --allow example.com --fail-on-refusal -- make
    """
    if not command[0]:
        raise click.UsageError("the command's name is empty")
    if advisory and (publish or open_sockets or unix_sockets != _AUTO):
        raise click.UsageError("--advisory confines nothing, so it takes no option about ports or sockets")
    if open_sockets and unix_sockets == "refuse":
        raise click.UsageError("--unix-sockets refuse leaves no way to use --allow-socket")
    named_ports = [text for text in publish if text.lower() != _AUTO]
    request = confined.request_for(command)._replace(
        policy_path=policy_path,
        allow=allow,
        mode=mode,
        published=_ports(named_ports),
        publishes_all=len(named_ports) < len(publish),
        open_sockets=open_sockets,
        fails_on_refusal=fail_on_refusal,
        summary=summary,
    )
    confined.start(request, advisory, UnixSockets(unix_sockets))
