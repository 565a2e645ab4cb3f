"""One confined run from start to end. The policy and the proxy load only when they are needed: see `remembered`."""

import contextlib
import functools
import gc
import os
import select
import signal
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from netguard import paths
from netguard.confine import protection, remembered, shell
from netguard.confine.messages import Plan
from netguard.confine.remembered import Needs
from netguard.confine.sandbox import NOT_TRANSPARENT, Sandbox
from netguard.errors import NetguardError

if TYPE_CHECKING:
    from netguard.confine.supervisor import Supervisor
    from netguard.guard import Guard

_LOAD_AFTER_MS = 100  # a command that has run for this long will probably want the network
_LONGEST_FOLDER = 70  # a Unix socket's whole name has 107 bytes


class Request(NamedTuple):
    command: Sequence[str]
    policy_path: str | None
    published: Mapping[int, int]  # host port to inner port
    open_sockets: Sequence[str]
    # Entered at the first call. It gets the guard if the policy must not be loaded again.
    serve_hook: Callable[[socket.socket, "Guard | None"], contextlib.AbstractContextManager[object]]
    say: Callable[[str], None]
    warn: Callable[[str], None]


def launch(sandbox: Sandbox, request: Request) -> int:
    """Gives the exit status, or minus the signal that ended the command."""
    try:
        os.getcwd()
    except FileNotFoundError:
        raise NetguardError("the working folder has been removed; change to one that exists") from None
    gc.disable()  # start-up makes no garbage worth looking for
    with contextlib.ExitStack() as stack:
        return _Launch(sandbox, request, stack).run()


class _Launch:
    def __init__(self, sandbox: Sandbox, request: Request, stack: contextlib.ExitStack) -> None:
        self._sandbox, self._request, self._stack = sandbox, request, stack
        self._policy = paths.policy_path(request.policy_path)
        self._hook = stack.enter_context(_private_listener())
        self._status: int | None = None

    def run(self) -> int:
        noted = self._recall()
        plan = self._plan(noted or self._load_first())
        shell.forward_signals(self._sandbox.send_signal)
        for number in (signal.SIGTTIN, signal.SIGTTOU):  # this process stops when the command does, and only then
            signal.signal(number, signal.SIG_IGN)
        self._sandbox.start(plan)
        if not noted or not self._ends_quietly():
            is_fixed = protection.is_open_to_swapping(self._policy, plan.read_only)
            self._supervisor.serve(self._on_event, lambda: self._status is not None, is_fixed)
        shell.take_terminal_back()
        assert self._status is not None
        return self._status

    def _recall(self) -> Needs | None:
        """None if the command must wait for the policy. Ports have to be in place before it starts."""
        needs = remembered.recall(self._policy)
        is_named = paths.named_policy_path(self._request.policy_path)
        # No file is a valid default policy, but not a valid named one.
        has_no_file = not os.path.exists(self._policy) and (os.path.islink(self._policy) or is_named)
        return None if not needs or needs.has_host_ports or self._request.published or has_no_file else needs

    def _load_first(self) -> Needs:
        version = paths.signature(self._policy)
        needs = self._supervisor.needs()
        remembered.remember(self._policy, version, needs)
        return needs

    @functools.cached_property
    def _supervisor(self) -> "Supervisor":
        """Raises NetguardError if the policy does not load."""
        from netguard.confine.supervisor import Supervisor

        supervisor = Supervisor(self._sandbox, self._request, self._hook, self._stack)
        gc.freeze()
        gc.enable()
        return supervisor

    def _plan(self, needs: Needs) -> Plan:
        cwd, inside, hook = Path.cwd(), self._sandbox.inside, self._hook.getsockname()
        read_only, hidden = protection.protected_paths(self._policy, needs, cwd)
        writable = [str(cwd)] if protection.stays_writable(cwd, read_only, hidden) else []
        needed = [os.path.expanduser("~"), *([] if writable else [str(cwd)])]
        for sealed in {protection.sealed_around(path, read_only) for path in needed} - {None}:
            self._request.warn(
                f"{sealed} holds netguard's own files, so the command cannot write there; "
                "point NETGUARD_HOME at a folder of its own"
            )
        if not inside.is_transparent:
            self._request.warn(NOT_TRANSPARENT)
        proxy_port = None if inside.is_transparent else inside.listeners[0].getsockname()[1]
        changes = protection.environment(needs.key_variable, proxy_port) | {"NETGUARD_SUPERVISOR": hook}
        open_sockets = [os.path.realpath(path) for path in (hook, *self._request.open_sockets)]
        return Plan(read_only, hidden, writable, open_sockets, list(changes.items()))

    def _ends_quietly(self) -> bool:
        """The command ends soon, with nothing to decide."""
        events, inside, poller = self._sandbox.events, self._sandbox.inside, select.poll()
        for source in (events, self._hook, inside.resolver, *inside.listeners):
            poller.register(source, select.POLLIN)
        if [fd for fd, _ in poller.poll(_LOAD_AFTER_MS)] == [events.fileno()]:
            self._on_event()
        poller.unregister(events)
        return self._status is not None and not poller.poll(0)

    def _on_event(self) -> None:
        kind, value, _ = self._sandbox.next_event()
        if kind == "stopped":
            shell.stop_as(value)
        elif kind == "not started":
            line, self._status = shell.not_started(self._request.command[0], value)
            self._request.say(line)
        else:
            self._status = os.waitstatus_to_exitcode(value)


@contextlib.contextmanager
def _private_listener() -> Iterator[socket.socket]:
    """Where a harness's hook inside has its calls decided and recorded. `tempfile` is slow to import."""
    parent = os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
    is_usable = len(os.fsencode(parent)) <= _LONGEST_FOLDER and os.access(parent, os.W_OK)
    folder = Path(parent if is_usable else "/tmp", f"netguard-{os.urandom(8).hex()}")
    folder.mkdir(mode=0o700)
    try:
        with socket.create_server(str(folder / "hook"), family=socket.AF_UNIX) as listener:
            yield listener
    finally:
        with contextlib.suppress(OSError):
            (folder / "hook").unlink()
            folder.rmdir()
