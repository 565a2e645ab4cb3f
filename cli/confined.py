"""Starting `netguard run`, inside another run or not. It imports click only once it has something to say."""

import contextlib
import functools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from netguard.confine.job_control import exit_as
from netguard.confine.request import Request
from netguard.confine.sandbox import Sandbox, UnixSockets
from netguard.errors import NetguardError

if TYPE_CHECKING:
    import socket

    from netguard.confine.outside.hook_worker import HookLink
    from netguard.resident.service import Service


def request_for(command: Sequence[str]) -> Request:
    """With no option."""
    return Request(command, None, _say, _warn, _serve_hooks)


def start(request: Request, advisory: bool = False, unix_sockets: UnixSockets = UnixSockets.AUTO) -> NoReturn:
    outer = os.environ.get("NETGUARD_SUPERVISOR")
    if not outer or not os.path.exists(outer):
        exit_as(_confine(request, advisory, unix_sockets))
    from netguard.confine.nested import run_inside

    # The outer run has closed the sockets already, and Landlock here would stop the command from building sandboxes.
    if unix_sockets is UnixSockets.AUTO:
        unix_sockets = UnixSockets.COVER
    ask_outer_run = functools.partial(_ask_outer_run, outer)
    exit_as(run_inside(request, ask_outer_run, lambda inner: _confine(inner, advisory, unix_sockets)))


def _confine(request: Request, advisory: bool, unix_sockets: UnixSockets) -> int:
    if advisory:
        from netguard.confine.advisory import advise

        return advise(request)
    with contextlib.closing(Sandbox(request.command, unix_sockets)) as sandbox:
        from netguard.confine.launch import launch

        return launch(sandbox, request)


def _ask_outer_run(path: str, query: bytes) -> bytes:
    from netguard.resident import transport, wire

    request = wire.Request(query, os.sep, {})
    request.operation, request.words = "command", ["run"]
    reply = transport.ask_supervisor(path, request)
    if reply.status:
        raise NetguardError(f"this is inside another `netguard run`, which does not answer at {path}")
    return reply.out


def _serve_hooks(listener: "socket.socket", link: "HookLink") -> None:
    from netguard.resident import wire
    from netguard.resident.server import serve_confined

    def answer_command(request: wire.Request, service: "Service") -> wire.Reply:
        if request.words != ["run"]:
            return wire.Reply(b"", b"", wire.DO_IT_YOURSELF)
        return wire.Reply(link.answer_inner_run(request.payload))

    with serve_confined(listener, link, answer_command):
        link.wait_until_closed()


def _say(line: str) -> None:
    from .common import say

    with contextlib.suppress(OSError):  # a closed stderr must not take the command's network with it
        say(f"netguard: {line}", err=True)


@functools.lru_cache(256)  # the same trouble comes at the start, and again with every connection
def _warn(line: str) -> None:
    from .common import warn

    with contextlib.suppress(OSError):
        warn([line])
