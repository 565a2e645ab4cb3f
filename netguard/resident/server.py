"""The process that keeps netguard loaded between tool calls, and the same service for `netguard run`."""

import contextlib
import faulthandler
import functools
import gc
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from netguard import paths
from netguard.resident import launch, transport, wire
from netguard.resident.deadlines import PATIENCE
from netguard.resident.wire import Reply, Request

if TYPE_CHECKING:
    from netguard.resident.service import Commands, Service, Supervisor

IDLE_SECONDS = 600.0
_IDLE_WITHOUT_HOOKS = 60.0  # where only commands such as `netguard check` have come
MAX_CALLS = 64  # at once; more wait in the socket's queue
_TICK = 1.0
_YOUNG_COLLECTIONS = 10  # after which Python would consider a full one
_FROZEN_SECONDS = 45  # for so long no thread but one could run, as inside a parser's C code

Answer = Callable[[Request], Reply | None]  # None hangs up, and the client tries elsewhere


class Server:
    """Answers each connection in a thread, until `stop` is called or `wanted` turns false."""

    def __init__(self, listener: socket.socket, answer: Answer) -> None:
        self._listener = listener
        self._answer = answer
        self._slots = threading.Semaphore(MAX_CALLS)
        self._stopped, self._stopper = socket.socketpair()
        self._last_call = time.monotonic()

    def serve(self, wanted: Callable[[float], bool] = lambda _idle_seconds: True) -> None:
        self._listener.setblocking(False)
        with self._stopped, self._stopper:
            while self._stopped not in (ready := select.select([self._listener, self._stopped], [], [], _TICK)[0]):
                if ready:
                    self._accept()
                elif not wanted(time.monotonic() - self._last_call):
                    break
                elif gc.get_count()[2] > _YOUNG_COLLECTIONS:  # while no call waits
                    gc.collect()

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self._stopper.send(b".")

    def finish(self) -> None:
        """Wait for the calls in hand."""
        deadline = time.monotonic() + PATIENCE
        for _ in range(MAX_CALLS):
            self._slots.acquire(timeout=max(deadline - time.monotonic(), 0))

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            connection, _ = self._listener.accept()
            self._last_call = time.monotonic()
            self._slots.acquire()
            threading.Thread(target=self._handle, args=(connection,), daemon=True).start()

    def _handle(self, connection: socket.socket) -> None:
        try:
            with connection, contextlib.suppress(OSError, ValueError):
                connection.settimeout(PATIENCE)
                request = Request.parse(wire.receive(connection))
                if not _has_left(connection) and (reply := self._answer(request)):
                    wire.send(connection, reply.fields())
        finally:
            self._slots.release()


class Installation:
    """Notices when netguard's own files change."""

    def __init__(self) -> None:
        package = Path(__file__).parents[1]
        files = [package / "__init__.py"]  # an upgrade rewrites every file, so one is enough to look at
        if not paths.is_installed():  # in a clone, any one may be edited
            roots = (package, paths.rules_dir())
            files = [file for root in roots for pattern in ("*.py", "*.yaml") for file in root.rglob(pattern)]
        self._seen = {file: paths.signature(file) for file in map(str, files)}

    def is_current(self) -> bool:
        return all(paths.signature(file) == seen for file, seen in self._seen.items())


def main(arguments: list[str], commands: "Commands | None" = None) -> None:
    """Serves at the address that is the argument."""
    path = Path(arguments[0])
    listener = _listener(path)
    mine = paths.signature(path)
    installation = Installation()  # before the code loads, so that an upgrade meanwhile is not missed
    loading, has_hooks = threading.Lock(), threading.Event()
    load_once = functools.cache(lambda: _load(commands))

    def answer(request: Request) -> Reply | None:
        if request.operation != "command":
            has_hooks.set()
        with loading:
            service = load_once()
        if installation.is_current():
            return service.answer(request)
        withdraw()
        return None

    def withdraw() -> None:
        if paths.signature(path) == mine:
            with contextlib.suppress(OSError):  # on Windows, while a caller reads it
                path.unlink()
        server.stop()

    def is_wanted(idle_seconds: float) -> bool:
        limit = IDLE_SECONDS if has_hooks.is_set() else min(IDLE_SECONDS, _IDLE_WITHOUT_HOOKS)
        return idle_seconds < limit and paths.signature(path) == mine

    with listener:
        server = Server(listener, answer)
        signal.signal(signal.SIGTERM, lambda *_: withdraw())
        threading.Thread(target=_end_if_frozen, daemon=True).start()
        server.serve(is_wanted)
        withdraw()
    server.finish()


def stop(env: Mapping[str, str]) -> int:
    """End every process that keeps its socket in this state folder. Gives how many there were."""
    stopped = 0
    for path in transport.addresses(env):
        try:
            with contextlib.closing(transport.connect(path, PATIENCE)) as connection:
                process = transport.peer(connection)
        except (ConnectionRefusedError, FileNotFoundError):
            process = 0
        Path(path).unlink(missing_ok=True)
        stopped += launch.end(process, signal.SIGTERM, PATIENCE) or launch.end(process)
    return stopped


@contextlib.contextmanager
def serve_confined(
    listener: socket.socket, supervisor: "Supervisor", commands: "Commands | None" = None
) -> Iterator[None]:
    """Answer the hooks of a confined process tree, by the supervisor's policy and into its log."""
    from netguard.resident.service import Service

    server = Server(listener, Service(supervisor, commands).answer)
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.stop()
        thread.join(PATIENCE)
        server.finish()


def _listener(path: Path) -> socket.socket:
    if sys.platform == "win32":
        from netguard.resident.windows.listener import Listener

        return Listener(str(path))
    return socket.socket(fileno=0)  # whoever started this process has bound it


def _load(commands: "Commands | None") -> "Service":
    """The rules too, before a burst of threads would each load them."""
    from netguard.model import Caller, ToolCall
    from netguard.resident.service import Service
    from netguard.scan.scanner import Scanner

    Scanner().scan(ToolCall(Caller("bash"), {"command": "curl example.com"}, os.sep, {}))
    gc.freeze()
    # With a project's parsed files in memory, a full collection takes longer than a scan. So it waits for a lull.
    gc.set_threshold(*gc.get_threshold()[:2], 50 * _YOUNG_COLLECTIONS)
    return Service(commands=commands)


def _end_if_frozen() -> None:
    """A caller never ends a resident that is at work, so one that spins must end itself. That timer needs no Python."""
    while True:
        faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True, file=2)
        time.sleep(_FROZEN_SECONDS / 4)


def _has_left(connection: socket.socket) -> bool:
    """A client that gave up waiting has decided and recorded the call by other means."""
    connection.settimeout(0)
    try:
        return not connection.recv(1, transport.PEEK)
    except BlockingIOError:
        return False
    finally:
        connection.settimeout(PATIENCE)
