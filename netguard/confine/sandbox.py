"""The supervisor's handle on the namespaces, and whether this machine offers them."""

import contextlib
import errno
import functools
import os
import signal
import socket
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from netguard.confine import messages
from netguard.confine.messages import Plan
from netguard.confine.messages import UnixSockets as UnixSockets
from netguard.errors import NetguardError

_ADVISORY = "`netguard run --advisory` only sets proxy variables, which a program is free to ignore."
_SWITCHES = (  # a kernel setting, the value that forbids user namespaces, and the fix
    ("user/max_user_namespaces", "0", "Have root run `sysctl user.max_user_namespaces=15000`."),
    ("kernel/unprivileged_userns_clone", "0", "Have root run `sysctl kernel.unprivileged_userns_clone=1`."),
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "Have root give netguard's Python an AppArmor profile with `userns,`, "
        "or run `sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
    ),
)
_CONTAINER_FIX = (
    "A container or sandbox around netguard must permit user namespaces and mounts; for Docker, give `--security-opt` "
    "`seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`."
)


class ConfinementUnavailable(NetguardError):
    """Says the cause and the fix."""


class Support(NamedTuple):
    available: bool
    summary: str
    gaps: tuple[str, ...] = ()


class Inside(NamedTuple):
    """What the init process hands over. The receiver closes it."""

    is_transparent: bool
    has_landlock: bool
    proc: int  # the inner /proc
    diagnostics: socket.socket
    resolver: socket.socket
    listeners: list[socket.socket]


class Sandbox:
    """Starts to build the namespaces at once, in other processes. The command waits for `start`."""

    def __init__(self, command: Sequence[str], unix_sockets: UnixSockets = UnixSockets.AUTO) -> None:
        if sys.platform != "linux":
            raise ConfinementUnavailable(
                f"cannot confine a command on {sys.platform}: that takes Linux namespaces. "
                f"Use a Linux virtual machine or WSL 2. {_ADVISORY}"
            )
        while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # a closed standard stream must not become a channel
            os.set_inheritable(spare, True)
        os.close(spare)
        self.events, inner_events = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._requests, inner_requests = socket.socketpair(type=socket.SOCK_SEQPACKET)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self._keeper = os.fork()
            if not self._keeper:
                try:
                    from netguard.confine import inside

                    self.events.close()
                    self._requests.close()
                    inside.keep(inside.Job(command, unix_sockets, mask, inner_events, inner_requests))
                finally:
                    os._exit(1)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            inner_events.close()
            inner_requests.close()

    @functools.cached_property
    def inside(self) -> Inside:
        """Waits until the namespaces are ready."""
        _, value, fds = self.next_event()
        resolver, *listeners = (socket.socket(fileno=fd) for fd in fds[2:])
        return Inside(value[0], value[1], fds[0], socket.socket(fileno=fds[1]), resolver, listeners)

    def start(self, plan: Plan) -> None:
        messages.send(self.events, "start", tuple(plan))

    def next_event(self) -> tuple[str, Any, list[int]]:
        """`ready`, `stopped`, `not started` or `exited`. Raises ConfinementUnavailable."""
        event = messages.receive(self.events)
        if event[0] == "failed":
            raise ConfinementUnavailable(_explain(*event[1]))
        if event[0] == "gone":
            raise NetguardError("the sandbox was killed, and the command with it")
        return event

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(OSError):  # it has just ended
            messages.send(self.events, "signal", int(number))

    def make_socket(self, family: int) -> socket.socket:
        """A TCP socket of the inner network. Raises OSError."""
        messages.send(self._requests, "socket", int(family))
        _, number, fds = messages.receive(self._requests)
        if not fds:
            raise OSError(number or errno.EPIPE, os.strerror(number or errno.EPIPE))
        return socket.socket(fileno=fds[0])

    def close(self) -> None:
        """Ends whatever still runs inside."""
        self.events.close()
        self._requests.close()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._keeper, 0)


def probe() -> Support:
    """Whether `netguard run` works here, and how far. Builds a whole sandbox to find out."""
    try:
        with contextlib.closing(Sandbox(())) as sandbox:
            inside = sandbox.inside
            os.close(inside.proc)
            for handed in (inside.diagnostics, inside.resolver, *inside.listeners):
                handed.close()
            sandbox.start(Plan())
            sandbox.next_event()
    except (NetguardError, OSError) as error:
        return Support(False, str(error))
    ports = "every TCP port is caught" if inside.is_transparent else "TCP leaves only through the proxy"
    sockets = "closed by Landlock" if inside.has_landlock else "covered if they exist at the start"
    gaps = [] if inside.is_transparent else [NOT_TRANSPARENT]
    if not inside.has_landlock:
        gaps.append(
            "a Unix socket that an outside program makes after the start can be reached; closing those takes "
            "Landlock on Linux 7.1, or `--unix-sockets refuse`"
        )
    return Support(True, f"commands can be confined: {ports}, and outside Unix sockets are {sockets}", tuple(gaps))


NOT_TRANSPARENT = (
    "this kernel has no nftables NAT, so a client that ignores proxy variables reaches only ports 22, 80 and 443"
)


def _explain(step: str, number: int, why: str) -> str:
    cause = f"cannot confine the command ({step}: {why})." if step else f"cannot confine the command ({why})."
    for setting, forbidding, fix in _SWITCHES:
        with contextlib.suppress(OSError), open(f"/proc/sys/{setting}") as file:
            if file.read().strip() == forbidding and number in (errno.EPERM, errno.EACCES, errno.ENOSPC):
                return f"{cause} User namespaces are restricted here. {fix} {_ADVISORY}"
    if os.environ.get("NETGUARD_SUPERVISOR"):
        return f"{cause} This is already inside `netguard run`; run the command as it is."
    return f"{cause} {_CONTAINER_FIX} {_ADVISORY}"
