"""The keeper, the init process and the last steps before the command. Every signal is blocked on entry."""

import contextlib
import os
import select
import signal
import socket
import stat
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, NoReturn

from netguard.confine import messages, netlink
from netguard.confine.inside import filters, kernel, mounts, network, system_files
from netguard.confine.inside.calls import Calls
from netguard.confine.messages import Plan, UnixSockets
from netguard.errors import cause

# SETPCAP, NET_ADMIN, SYS_CHROOT, SYS_ADMIN and SETFCAP: what bubblewrap needs when root starts it.
_FOR_ROOTS_SANDBOXES = (8, 12, 18, 21, 31)


class Job(NamedTuple):
    command: Sequence[str]  # empty for a trial, which stops short of running anything
    unix_sockets: UnixSockets
    signal_mask: Iterable[int]
    events: socket.socket
    requests: socket.socket  # for sockets of the inner network


class Prepared(NamedTuple):
    files: dict[str, bytes]
    refusing: bytes
    has_landlock: bool
    sockets: set[str]  # to cover


def keep(job: Job) -> NoReturn:
    _as_process(job, _keep, job)


def _as_process(job: Job, body: Callable[..., None], *arguments: object) -> NoReturn:
    """A forked process must never return into its parent's code."""
    try:
        body(*arguments)
        os._exit(0)
    except OSError as error:
        messages.send(job.events, "failed", (error.filename or "", error.errno, error.strerror or str(error)))
    except Exception as error:
        messages.send(job.events, "failed", ("", 0, cause(error)))
    finally:
        os._exit(1)


def _keep(job: Job) -> None:
    has_landlock = job.unix_sockets is UnixSockets.AUTO and filters.landlock_closes_sockets()
    prepared = Prepared(
        system_files.replacements(),
        filters.refusing_program(refuse_unix=job.unix_sockets is UnixSockets.REFUSE),
        has_landlock,
        set() if has_landlock else system_files.outside_sockets(),
    )
    kernel.enter_user_namespace(kernel.NEW_NET | kernel.NEW_MOUNT | kernel.NEW_PID)
    kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    highest = max(kernel.open_descriptors())  # init is about to mount a /proc that does not show this process
    if not (init := os.fork()):
        _as_process(job, _init, job, prepared)
    os.closerange(0, highest + 1)
    os.waitpid(init, 0)


def _init(job: Job, prepared: Prepared) -> None:
    kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)
    mounts.prepare(prepared.files)
    _hand_over(job, prepared)
    kind, value, _ = messages.receive(job.events)
    while kind == "signal":  # there is no command yet
        kind, value, _ = messages.receive(job.events)
    if kind != "start":
        return
    plan, folder = Plan(*value), os.getcwd()
    covered = prepared.sockets - set(plan.open_sockets)
    mounts.protect(plan, covered)
    with contextlib.suppress(PermissionError):  # then the same closed folder bars the way up from it
        os.chdir(folder)  # the old one lies under the new mounts, and leads past them
    kernel.prctl(kernel.SET_DUMPABLE, 0)  # this process holds the supervisor's variables
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if not (command := os.fork()):
        _as_process(job, _become_command, job, prepared, plan, theirs)
    theirs.close()
    with ours:
        listeners = messages.receive(ours)[2]
    calls = Calls(listeners[0], job.events, plan, covered) if listeners else None
    status = _Init(job, command, calls).serve()
    _end_every_process()
    messages.send(job.events, "exited", status)


def _hand_over(job: Job, prepared: Prepared) -> None:
    net = network.build()
    sockets = [netlink.open_channel(netlink.SOCK_DIAG), net.resolver, net.resolver_listener]
    sockets += [net.packets, *net.listeners] if net.packets else net.listeners
    fds = [os.open("/proc", os.O_RDONLY), *(each.detach() for each in sockets)]
    messages.send(job.events, "ready", (int(net.reach), prepared.has_landlock), fds)
    for fd in fds:
        os.close(fd)


def _become_command(job: Job, prepared: Prepared, plan: Plan, to_init: socket.socket) -> None:
    _withhold_descriptors()
    _drop_privileges()
    if prepared.has_landlock:
        filters.apply_landlock(plan.open_sockets)
    filters.apply_seccomp(prepared.refusing)
    listener = filters.apply_asking(filters.asking_program(prepared.has_landlock))
    messages.send(to_init, "calls", None, [] if listener is None else [listener])
    if not job.command:
        return
    environment = {name: value for name, value in (os.environ | dict(plan.environment)).items() if value is not None}
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, job.signal_mask)
    try:
        os.execvpe(job.command[0], list(job.command), environment)
    except OSError as error:
        messages.send(job.events, "not started", error.errno)


def _withhold_descriptors() -> None:
    """A socket or folder that was opened outside still leads there. Pipes and files pass, as `<(...)` needs."""
    for fd in kernel.open_descriptors():
        with contextlib.suppress(OSError):
            if fd > 2 and stat.S_IFMT(os.fstat(fd).st_mode) not in (stat.S_IFIFO, stat.S_IFREG):
                os.set_inheritable(fd, False)


def _drop_privileges() -> None:
    """With an empty bounding set, not even user 0 has a capability after `exec`.

    Any other user can make a user namespace to build a sandbox in. Root needs capabilities for that, and gets them in
    a further namespace, where they give no power over this one's network, mounts or processes.
    """
    kept: Sequence[int] = ()
    if os.geteuid() == 0:
        kernel.enter_user_namespace()
        kept = _FOR_ROOTS_SANDBOXES
    with open("/proc/sys/kernel/cap_last_cap") as last:
        for capability in set(range(int(last.read()) + 1)).difference(kept):
            kernel.prctl(kernel.DROP_CAPABILITY, capability)
    kernel.prctl(kernel.SET_NO_NEW_PRIVS, 1)


class _Init:
    """Process 1 while the command runs."""

    def __init__(self, job: Job, command: int, calls: Calls | None) -> None:
        self._job, self._command, self._calls = job, command, calls

    def serve(self) -> int:
        """Until the command ends. Gives its wait status."""
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):  # whoever reads the command's output waits until every copy is closed
            os.dup2(nowhere, standard)
        woken, bell = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        handlers: dict[int, Callable[[], object]] = {
            woken: lambda: os.read(woken, 4096),
            self._job.events.fileno(): lambda: self._obey(self._job.events),
            self._job.requests.fileno(): lambda: self._obey(self._job.requests),
        }
        if self._calls:
            handlers[self._calls.listener] = self._calls.serve_one
        poller = select.poll()
        for source in handlers:
            poller.register(source, select.POLLIN)
        while (status := self._reap()) is None:
            for source, events in poller.poll():
                if events & select.POLLIN:
                    handlers[source]()
        return status

    def _obey(self, channel: socket.socket) -> None:
        kind, value, _ = messages.receive(channel)
        if kind == "gone":
            os._exit(1)
        if kind == "signal":
            _pass_signal(self._command, value)
        elif kind == "socket":
            _make_socket(channel, value)
        elif kind == "protect":
            mounts.protect_again(*value)
        elif self._calls and kind == "pass":
            self._calls.let_pass(value)
        elif self._calls and kind == "refuse":
            self._calls.refuse(value)

    def _reap(self) -> int | None:
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG | os.WUNTRACED)
            if not pid:
                return None
            if os.WIFSTOPPED(status):
                if pid == self._command:
                    messages.send(self._job.events, "stopped", os.WSTOPSIG(status))
            elif pid == self._command:
                return status
            elif self._calls:
                self._calls.child_ended(pid, status)


def _pass_signal(command: int, number: int) -> None:
    """Ctrl-C goes to the whole process group. If this process has it too, the command needs no second one."""
    went_to_group = signal.sigtimedwait([number], 0) is not None
    if not went_to_group or os.getpgid(command) != os.getpgid(0):
        os.kill(command, number)


def _make_socket(requests: socket.socket, family: int) -> None:
    try:
        with socket.socket(family) as made:
            messages.send(requests, "socket", None, [made.fileno()])
    except OSError as error:
        messages.send(requests, "failed", error.errno)


def _end_every_process() -> None:
    """The kernel does this when process 1 ends, but the supervisor would then wait for the namespaces to go too."""
    assert os.getpid() == 1  # so that -1 means this namespace
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
