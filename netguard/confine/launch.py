"""One confined run from start to end. The policy and the proxy load only when they are needed: see `start_note`."""

import contextlib
import functools
import gc
import os
import select
import signal
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from netguard import paths
from netguard.confine import job_control, protection, start_note
from netguard.confine.messages import Plan, Reach
from netguard.confine.request import Request
from netguard.confine.sandbox import SHORT_REACH, Sandbox
from netguard.confine.start_note import Needs
from netguard.errors import NetguardError
from netguard.policy.projects import Location, Remembered, locate

if TYPE_CHECKING:
    from netguard.confine.outside.session import Session
    from netguard.confine.outside.supervisor import Supervisor
    from netguard.guard import Guard

_LOAD_AFTER_MS = 100  # a command that has run for this long will probably want the network
_LONGEST_FOLDER = 70  # a Unix socket's whole name has 107 bytes


def launch(sandbox: Sandbox, request: Request) -> int:
    """Gives the exit status, or minus the signal that ended the command."""
    try:
        cwd = Path.cwd()
    except FileNotFoundError:
        raise NetguardError("the working folder has been removed; change to one that exists") from None
    gc.disable()  # start-up makes no garbage worth looking for
    with _private_folder() as folder, socket.create_server(str(folder / "hook"), family=socket.AF_UNIX) as hook:
        return _Launch(sandbox, request, cwd, folder, hook).run()


class _Launch:
    def __init__(self, sandbox: Sandbox, request: Request, cwd: Path, folder: Path, hook: socket.socket) -> None:
        self._sandbox, self._request, self._cwd, self._folder, self._hook = sandbox, request, cwd, folder, hook
        self._policy = paths.policy_path(request.policy_path)
        self._workspace: dict[str, list[bytes]] = {}
        self._locations: dict[str, Location] = {}
        self._baseline: protection.Baseline | None = None

    def run(self) -> int:
        request = self._request
        needs = self._noted_needs() or self._loaded_needs()
        self._workspace |= protection.workspace_contents(needs.workspace_files(self._cwd))
        self._locations |= {folder: locate(folder) for folder in needs.workspace_folders(self._cwd)}
        plan = self._plan(needs)
        is_served = bool(needs.decrypts or request.published or request.publishes_all or request.summary)
        if is_served:
            plan = self._serve_before_start(plan)
        job_control.forward_signals(self._sandbox.send_signal)
        for number in (signal.SIGTTIN, signal.SIGTTOU):  # this process stops when the command does, and only then
            signal.signal(number, signal.SIG_IGN)
        self._sandbox.start(plan)
        status = None if is_served else self._quiet_ending()
        if status is not None and not self._has_traffic(0):
            self._finish(needs)
            return status
        with contextlib.closing(self._supervisor):
            if status is None:
                status = self._supervise()
            self._finish(needs)
        return self._session.end(status)

    def _noted_needs(self) -> Needs | None:
        """None if the command must wait for the policy."""
        request = self._request
        # No file may be a valid default policy, but not a valid named one.
        is_missing = not os.path.exists(self._policy) and (
            os.path.islink(self._policy) or paths.named_policy_path(request.policy_path)
        )
        return None if is_missing or request.allow or request.mode else start_note.read(self._policy, self._cwd)

    def _loaded_needs(self) -> Needs:
        needs = start_note.needs_of(self._guard, self._cwd)
        if not self._request.allow and not self._request.mode:
            start_note.write(self._policy, self._cwd, self._guard, needs)
        return needs

    @functools.cached_property
    def _guard(self) -> "Guard":
        """Raises NetguardError if the policy does not load."""
        guard = self._request.load_guard(Remembered(self._workspace, self._locations))
        if doubt := self._baseline and self._baseline.doubt():
            raise NetguardError(f"the policy changed just as the command started, and {doubt}; start the run again")
        return guard

    @functools.cached_property
    def _session(self) -> "Session":
        from netguard.confine.outside.run_policy import RunPolicy
        from netguard.confine.outside.session import Session
        from netguard.net.proxy.service import once_each

        assert self._baseline
        return Session(self._request, RunPolicy(self._guard, once_each(self._request.warn), self._baseline))

    @functools.cached_property
    def _supervisor(self) -> "Supervisor":
        from netguard.confine.outside.supervisor import Supervisor

        session = self._session
        gc.freeze()
        gc.enable()
        assert self._baseline
        return Supervisor(session, self._sandbox, self._hook, self._baseline)

    def _plan(self, needs: Needs) -> Plan:
        plan, inside = protection.plan_files(self._policy, needs, self._cwd), self._sandbox.inside
        self._baseline = protection.Baseline(plan, needs.sources)
        needed = [os.path.expanduser("~"), *([] if plan.writable else [str(self._cwd)])]
        for sealed in {protection.sealed_around(path, plan.frozen) for path in needed} - {None}:
            self._request.warn(
                f"{sealed} holds netguard's own files, so the command cannot write there; "
                "point NETGUARD_HOME at a folder of its own"
            )
        if inside.reach in SHORT_REACH:
            self._request.warn(SHORT_REACH[inside.reach])
        proxy_port = inside.listeners[0].getsockname()[1] if inside.reach is Reach.USUAL_PORTS else None
        hook = self._hook.getsockname()
        changes = protection.environment(needs.secret_variables, proxy_port) | {"NETGUARD_SUPERVISOR": hook}
        return plan._replace(
            read_only=[*plan.read_only, str(self._folder)],
            open_sockets=[os.path.realpath(path) for path in (hook, *self._request.open_sockets)],
            environment=[*changes.items(), *self._request.environment.items()],
            reports_listening=self._request.publishes_all,
        )

    def _serve_before_start(self, plan: Plan) -> Plan:
        """Ports must be in place before the command starts, and so must the authority that it is to trust."""
        from netguard.confine import trust

        self._supervisor.publish()
        changes, files = trust.provide(self._session.server.gate, str(self._folder))
        overlays = []
        for number, (path, content) in enumerate(files.items()):
            file = Path(path) if Path(path).parent == self._folder else self._folder / f"system-{number}"
            file.write_bytes(content)
            if file != Path(path):
                overlays.append((str(file), path))
        return plan._replace(environment=[*plan.environment, *changes.items()], overlays=overlays)

    def _quiet_ending(self) -> int | None:
        """The command's status, if it ends soon and before there is anything to decide."""
        if self._has_traffic(_LOAD_AFTER_MS, or_event=True) or not self._sandbox.has_ended():
            return None
        return self._status_after(*self._sandbox.next_event()[:2])

    def _has_traffic(self, milliseconds: int, or_event: bool = False) -> bool:
        poller, events = select.poll(), self._sandbox.events
        for source in (self._hook, *self._sandbox.inside.entrances, *([events] if or_event else [])):
            poller.register(source, select.POLLIN)
        return any(fd != events.fileno() for fd, _ in poller.poll(milliseconds))

    def _supervise(self) -> int:
        with contextlib.closing(self._supervisor.events()) as events:
            statuses = (self._status_after(*event) for event in events)
            return next(status for status in statuses if status is not None)

    def _status_after(self, kind: str, value: int) -> int | None:
        if kind == "stopped":
            job_control.stop_as(value)
            return None
        if kind == "not started":
            return job_control.not_started(self._request.command[0], value, self._request.say)
        return os.waitstatus_to_exitcode(value)

    def _finish(self, needs: Needs) -> None:
        job_control.take_terminal_back()
        now = protection.workspace_contents(needs.workspace_files(self._cwd))
        for path, contents in self._workspace.items():
            if now.get(path) != contents[:1]:
                self._request.warn(f"{path} changed during the run. The next run goes by what it holds now")
        cwd = str(self._cwd)
        location = locate(cwd)
        if location != self._locations[cwd] and (other := location.main or location.real) != cwd:
            self._request.warn(
                f"{cwd} came to count as {other} during the run. The next run gets that project's entries"
            )


@contextlib.contextmanager
def _private_folder() -> Iterator[Path]:
    """For the hook's socket and the run's certificates. `tempfile` and `shutil` are slow to import."""
    parent = os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
    is_usable = len(os.fsencode(parent)) <= _LONGEST_FOLDER and os.access(parent, os.W_OK)
    folder = Path(parent if is_usable else "/tmp", f"netguard-{os.urandom(8).hex()}")
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            for below, _, files in os.walk(folder, topdown=False):
                for name in files:
                    os.unlink(os.path.join(below, name))
                os.rmdir(below)
