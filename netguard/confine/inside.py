"""The keeper, the init process and the last steps before the command. Every signal is blocked on entry."""

import contextlib
import os
import select
import signal
import socket
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from netguard.confine import filters, kernel, messages, mounts, netlink, network
from netguard.confine.messages import Plan, UnixSockets
from netguard.errors import cause


class Job(NamedTuple):
    command: Sequence[str]  # empty for a trial, which stops short of running anything
    unix_sockets: UnixSockets
    signal_mask: Iterable[int]
    events: socket.socket
    requests: socket.socket  # for sockets of the inner network


class Prepared(NamedTuple):
    files: dict[str, bytes]
    seccomp: bytes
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
    seccomp = filters.seccomp_program(refuse_unix=job.unix_sockets is UnixSockets.REFUSE)
    prepared = Prepared(
        mounts.system_files(), seccomp, has_landlock, set() if has_landlock else mounts.outside_sockets()
    )
    _unshare()
    kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (init := os.fork()):
        _as_process(job, _init, job, prepared)
    os.closerange(0, os.sysconf("SC_OPEN_MAX"))
    os.waitpid(init, 0)


def _unshare() -> None:
    user, group = os.geteuid(), os.getegid()
    kernel.call("unshare", kernel.NEW_USER | kernel.NEW_NET | kernel.NEW_MOUNT | kernel.NEW_PID)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as setting:
            setting.write(text)


def _init(job: Job, prepared: Prepared) -> None:
    kernel.prctl(kernel.SET_PDEATHSIG, signal.SIGKILL)
    mounts.prepare(prepared.files)
    _hand_over(job, prepared)
    orders = _orders(job)
    plan = next(Plan(*value) for kind, value in orders if kind == "start")
    folder = os.getcwd()
    mounts.protect(plan, prepared.sockets - set(plan.open_sockets))
    with contextlib.suppress(PermissionError):  # then the same closed folder bars the way up from it
        os.chdir(folder)  # the old one lies under the new mounts, and leads past them
    kernel.prctl(kernel.SET_DUMPABLE, 0)  # this process holds the supervisor's variables
    if not (command := os.fork()):
        _as_process(job, _become_command, job, prepared, plan)
    status = _serve(job, command, orders)
    _end_every_process()
    messages.send(job.events, "exited", status)


def _hand_over(job: Job, prepared: Prepared) -> None:
    net = network.build()
    fds = [os.open("/proc", os.O_RDONLY), netlink.open_channel(netlink.SOCK_DIAG).detach(), net.resolver.detach()]
    fds += [listener.detach() for listener in net.listeners]
    messages.send(job.events, "ready", (net.is_transparent, prepared.has_landlock), fds)
    for fd in fds:
        os.close(fd)


def _become_command(job: Job, prepared: Prepared, plan: Plan) -> None:
    _withhold_descriptors()
    _drop_privileges()
    if prepared.has_landlock:
        filters.apply_landlock(plan.open_sockets)
    filters.apply_seccomp(prepared.seccomp)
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
    for fd in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if fd > 2 and stat.S_IFMT(os.fstat(fd).st_mode) not in (stat.S_IFIFO, stat.S_IFREG):
                os.set_inheritable(fd, False)


def _drop_privileges() -> None:
    """With an empty bounding set, not even user 0 has a capability after `exec`."""
    with open("/proc/sys/kernel/cap_last_cap") as last:
        for capability in range(int(last.read()) + 1):
            kernel.prctl(kernel.DROP_CAPABILITY, capability)
    kernel.prctl(kernel.SET_NO_NEW_PRIVS, 1)


def _orders(job: Job) -> Iterator[tuple[str, Any]]:
    """What the supervisor says, and `child` when a process has ended. Exits when the supervisor has gone."""
    woken, bell = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    poller = select.poll()
    for source in (woken, job.events.fileno(), job.requests.fileno()):
        poller.register(source, select.POLLIN)
    while True:
        for source, _ in poller.poll():
            if source == woken:
                yield "child", os.read(woken, 4096)
                continue
            kind, value, _ = messages.receive(job.events if source == job.events.fileno() else job.requests)
            if kind == "gone":
                os._exit(1)
            if kind == "socket":
                _make_socket(job.requests, value)
            else:
                yield kind, value


def _serve(job: Job, command: int, orders: Iterator[tuple[str, Any]]) -> int:
    """Until the command ends. Gives its wait status."""
    os.closerange(0, 3)
    while (status := _reap(job, command)) is None:
        kind, value = next(orders)
        if kind == "signal":
            _pass_signal(command, value)
    return status


def _reap(job: Job, command: int) -> int | None:
    while (found := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
        if found[0] == command:
            if not os.WIFSTOPPED(found[1]):
                return found[1]
            messages.send(job.events, "stopped", os.WSTOPSIG(found[1]))
    return None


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
