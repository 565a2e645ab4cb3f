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
from netguard.confine.messages import Plan, Reach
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
SHORT_REACH = {
    Reach.USUAL_PORTS: "this kernel has no nftables NAT, so a client that ignores proxy variables reaches only ports "
    "22, 80 and 443, and no server on the host's localhost",
    Reach.EVERY_PORT: "this kernel lacks one of the modules nfnetlink_queue, nfnetlink_log, nft_socket and nft_tproxy, "
    "so no server on the host's localhost can be reached, and a closed port looks open",
}


class ConfinementUnavailable(NetguardError):
    """Says the cause and the fix."""


class Support(NamedTuple):
    available: bool
    summary: str
    gaps: tuple[str, ...] = ()


class Inside(NamedTuple):
    """What the init process hands over. The receiver closes it."""

    reach: Reach
    has_landlock: bool
    proc: int  # the inner /proc
    diagnostics: socket.socket
    resolver: socket.socket
    resolver_listener: socket.socket
    packets: socket.socket | None
    listeners: list[socket.socket]

    @property
    def entrances(self) -> list[socket.socket]:
        """The sockets on which the command's traffic arrives."""
        return [self.resolver, self.resolver_listener, *filter(None, [self.packets]), *self.listeners]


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
                    from netguard.confine.inside import init

                    self.events.close()
                    self._requests.close()
                    init.keep(init.Job(command, unix_sockets, mask, inner_events, inner_requests))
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
        diagnostics, resolver, resolver_listener, *others = (socket.socket(fileno=fd) for fd in fds[1:])
        reach = Reach(value[0])
        packets = others.pop(0) if reach is Reach.HELD else None
        return Inside(reach, value[1], fds[0], diagnostics, resolver, resolver_listener, packets, others)

    def start(self, plan: Plan) -> None:
        messages.send(self.events, "start", tuple(plan))

    def next_event(self) -> tuple[str, Any, list[int]]:
        """`ready`, `stopped`, `not started`, `exited`; or `socket` or `listening`, whose call waits for `release`.

        Raises ConfinementUnavailable.
        """
        event = messages.receive(self.events)
        if event[0] == "failed":
            raise ConfinementUnavailable(_explain(*event[1]))
        if event[0] == "gone":
            raise NetguardError("the sandbox was killed, and the command with it")
        return event

    def has_ended(self) -> bool:
        """The next event is the last, and has come."""
        return messages.next_kind(self.events) in ("exited", "not started", "failed", "gone")

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(OSError):  # it has just ended
            messages.send(self.events, "signal", int(number))

    def release(self, call: int, is_refused: bool = False) -> None:
        with contextlib.suppress(OSError):
            messages.send(self.events, "refuse" if is_refused else "pass", call)

    def protect_again(self, path: str, cover: str | None) -> None:
        with contextlib.suppress(OSError):
            messages.send(self.events, "protect", (path, cover))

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
            for handed in (inside.diagnostics, *inside.entrances):
                handed.close()
            sandbox.start(Plan())
            sandbox.next_event()
    except (NetguardError, OSError) as error:
        return Support(False, str(error))
    ports = "every TCP port is caught" if inside.reach else "TCP leaves only through the proxy"
    sockets = "closed" if inside.has_landlock else "closed, if they exist when a run starts"
    gaps = [SHORT_REACH[inside.reach]] if inside.reach in SHORT_REACH else []
    if not inside.has_landlock:
        gaps.append(
            "a hostile command could still reach a Unix socket that an outside program opens during the run; "
            "`--unix-sockets refuse` prevents that, and so does Linux 7.1 or later"
        )
    return Support(True, f"commands can be confined: {ports}, and outside Unix sockets are {sockets}", tuple(gaps))


def _explain(step: str, number: int, why: str) -> str:
    cause = f"cannot confine the command ({step}: {why})." if step else f"cannot confine the command ({why})."
    for setting, forbidding, fix in _SWITCHES:
        with contextlib.suppress(OSError), open(f"/proc/sys/{setting}") as file:
            if file.read().strip() == forbidding and number in (errno.EPERM, errno.EACCES, errno.ENOSPC):
                return f"{cause} User namespaces are restricted here. {fix} {_ADVISORY}"
    return f"{cause} {_CONTAINER_FIX} {_ADVISORY}"
