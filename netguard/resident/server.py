"""The process that keeps netguard loaded between tool calls, and the same service for `netguard run`."""

import contextlib
import gc
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from netguard import paths
from netguard.resident import address, launch, wire
from netguard.resident.client import PATIENCE
from netguard.resident.wire import Reply, Request

if TYPE_CHECKING:
    from netguard.guard import Guard

IDLE_SECONDS = 600.0
MAX_CALLS = 64  # at once; more wait in the socket's queue
_TICK = 1.0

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
    """Notices when any of netguard's own files changes."""

    def __init__(self) -> None:
        roots = (Path(__file__).parents[1], paths.rules_dir())
        files = [str(file) for root in roots for pattern in ("*.py", "*.yaml") for file in root.rglob(pattern)]
        self._seen = {file: paths.signature(file) for file in files}

    def is_current(self) -> bool:
        return all(paths.signature(file) == seen for file, seen in self._seen.items())


def main(arguments: list[str]) -> None:
    """Serves the listening socket on stdin, whose path is the argument."""
    path = Path(arguments[0])
    mine = paths.signature(path)
    installation = Installation()  # before the code loads, so that an upgrade meanwhile is not missed
    from netguard.resident.service import Service, warm_up

    service = Service()
    warm_up()
    gc.freeze()

    def answer(request: Request) -> Reply | None:
        if installation.is_current():
            return service.answer(request)
        withdraw()
        return None

    def withdraw() -> None:
        if paths.signature(path) == mine:
            path.unlink(missing_ok=True)
        server.stop()

    with socket.socket(fileno=0) as listener:
        server = Server(listener, answer)
        signal.signal(signal.SIGTERM, lambda *_: withdraw())
        server.serve(lambda idle_seconds: idle_seconds < IDLE_SECONDS and paths.signature(path) == mine)
        withdraw()
    server.finish()


def stop(env: Mapping[str, str] = os.environ) -> int:
    """End every resident that keeps its socket in this state folder. Gives how many there were."""
    stopped = 0
    for path in Path(address.folder(env)).absolute().glob("*.sock"):
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ConnectionRefusedError, FileNotFoundError):
                connection = address.connect(str(path), PATIENCE)
                connection.shutdown(socket.SHUT_WR)
                stopped += number == signal.SIGTERM
                ended = launch.end_resident(connection, number)
                connection.close()
                if ended:
                    break
        path.unlink(missing_ok=True)
    return stopped


@contextlib.contextmanager
def serve_confined(
    listener: socket.socket, policy: str | os.PathLike[str] | None, fixed: "Guard | None" = None
) -> Iterator[None]:
    """Answer the hooks of a confined process tree, by this process's policy and into its log."""
    from netguard.resident.service import Confinement, Service

    service = Service(Confinement(str(paths.named_policy_path(policy) or ""), dict(os.environ), fixed))
    server = Server(listener, service.answer)
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.stop()
        thread.join(PATIENCE)
        server.finish()


def _has_left(connection: socket.socket) -> bool:
    """A client that gave up waiting has decided and recorded the call by other means."""
    connection.settimeout(0)
    try:
        return not connection.recv(1, socket.MSG_PEEK)
    except BlockingIOError:
        return False
    finally:
        connection.settimeout(PATIENCE)
