"""`netguard run`."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from netguard.terminal import printable

from .common import policy_option, warn

if TYPE_CHECKING:
    import socket

    from netguard.guard import Guard
    from netguard.model import Caller, Decision


class _Supervisor:
    def __init__(self, guard: "Guard") -> None:
        self._guard = guard

    def guard(self) -> "Guard":
        return self._guard

    def call_starts(self, caller: "Caller", decision: "Decision") -> "Decision":
        return decision

    def call_ends(self, caller: "Caller") -> Sequence[str]:
        return ()


def _ports(_context: click.Context, _parameter: click.Parameter, given: Sequence[str]) -> dict[int, int]:
    port = click.IntRange(1, 65535)
    return {port(text.partition(":")[0]): port(text.split(":", 1)[-1]) for text in given}


@click.command(context_settings={"allow_interspersed_args": False})
@policy_option
@click.option(
    "--publish",
    metavar="[HOST_PORT:]PORT",
    multiple=True,
    callback=_ports,
    help="Make a port of the command's reachable on the host's 127.0.0.1.",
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
    help="auto: Landlock where the kernel has it, else cover. cover: only those that exist at the start are closed, "
    "and a sandbox can be nested. refuse: the command can make none.",
)
@click.option("--advisory", is_flag=True, help="Do not confine: only set proxy variables.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(
    policy_path: str | None,
    publish: dict[int, int],
    open_sockets: tuple[str, ...],
    unix_sockets: str,
    advisory: bool,
    command: tuple[str, ...],
) -> None:
    """Run a command so that every connection of it and its children is decided and recorded.

    Needs Linux, but no root. Exits with the command's status.

    \b
    Example:
      netguard run -- npm install
      netguard run --publish 3000 -- claude
    """
    if not command[0]:
        raise click.UsageError("the command's name is empty")
    if advisory and (publish or open_sockets or unix_sockets != "auto"):
        raise click.UsageError("--advisory confines nothing, so it takes no option about ports or sockets")
    if open_sockets and unix_sockets == "refuse":
        raise click.UsageError("--unix-sockets refuse leaves no way to use --allow-socket")
    from netguard.confine.shell import exit_as

    if advisory:
        from netguard.confine.advisory import advise

        exit_as(advise(command, policy_path, _say, _warn))

    def serve_hook(listener: "socket.socket", fixed: "Guard | None") -> contextlib.AbstractContextManager[object]:
        from netguard.guard import Guard
        from netguard.resident.server import serve_confined

        return serve_confined(listener, _Supervisor(fixed or Guard.load_or_refuse(policy_path)))

    from netguard.confine.sandbox import Sandbox, UnixSockets

    with contextlib.closing(Sandbox(command, UnixSockets(unix_sockets))) as sandbox:
        from netguard.confine.launch import Request, launch

        status = launch(sandbox, Request(command, policy_path, publish, open_sockets, serve_hook, _say, _warn))
    exit_as(status)


def _say(line: str) -> None:
    with contextlib.suppress(OSError):  # a closed stderr must not take the command's network with it
        click.echo(f"netguard: {printable(line)}", err=True)


def _warn(line: str) -> None:
    with contextlib.suppress(OSError):
        warn([line])
