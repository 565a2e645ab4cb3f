"""`netguard run`."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

import click

from .common import policy_option, printable, warn

if TYPE_CHECKING:
    from netguard.net.proxy.loop import Loop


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
    if advisory:
        from netguard.net.confine.advisory import advise

        _exit_as(advise(command, policy_path, _say, _warn))
    _confine(command, policy_path, publish, open_sockets, unix_sockets)


def _confine(
    command: Sequence[str], policy_path: str | None, publish: Mapping[int, int], open_sockets: Sequence[str], unix: str
) -> NoReturn:
    gc.disable()  # start-up makes no garbage worth looking for
    from netguard.net.confine.sandbox import Sandbox, UnixSockets

    with contextlib.closing(Sandbox(command, UnixSockets(unix))) as sandbox:
        from netguard.net.confine.session import Session
        from netguard.net.confine.supervisor import Supervisor

        with (
            contextlib.closing(Session(command, policy_path, _say, _warn, confined=True)) as session,
            _hook_socket(session.loop, policy_path) as hook,
        ):
            supervisor = Supervisor(session, sandbox)
            gc.freeze()
            gc.enable()
            status = supervisor.run(publish, [hook, *open_sockets], {"NETGUARD_SUPERVISOR": hook})
    _exit_as(status)


@contextlib.contextmanager
def _hook_socket(loop: "Loop", policy_path: str | None) -> Iterator[str]:
    """Where a harness's hook inside has its calls decided and recorded. Its server loads at the first call."""
    import socket
    import tempfile

    from netguard.net.proxy.loop import Watch

    with contextlib.ExitStack() as stack:
        # TMPDIR may be too long for a socket's name.
        parent = None if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory("", "netguard-", parent, True)), "hook")
        listener = stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
        watch = Watch(loop, listener)

        def serve() -> None:
            from netguard.harness.resident import serve_confined

            watch.reader = None
            watch.update()
            stack.enter_context(serve_confined(listener, policy_path))

        watch.on_readable(serve)
        try:
            yield path
        finally:
            watch.reader = None
            watch.update()


def _say(line: str) -> None:
    with contextlib.suppress(OSError):  # a closed stderr must not take the command's network with it
        click.echo(f"netguard: {printable(line)}", err=True)


def _warn(line: str) -> None:
    with contextlib.suppress(OSError):
        warn([line])


def _exit_as(status: int) -> NoReturn:
    """Die of the command's signal too, as a shell's loop stops only for that. Waits for no name look-up."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(128 - status if status < 0 else status)
