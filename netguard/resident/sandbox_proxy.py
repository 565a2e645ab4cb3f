"""netguard's proxy for a harness's sandbox, as a process that the hook starts. `netguard stop` ends it.

Before each sandboxed call the hook connects to the socket on stdin, and learns that the port is this process's.
"""

import contextlib
import json
import os
import signal
import socket
import threading
import time
from pathlib import Path

import netguard
from netguard import paths
from netguard.errors import NetguardError
from netguard.model import Caller
from netguard.net.proxy import service
from netguard.net.proxy.server import Server
from netguard.resident import wire

IDLE_SECONDS = 24 * 3600  # a command that an agent left running may need the network long after the last call
_SESSION_SECONDS = 600  # after its last call, a session may still be the one that connects
_TICK = 2.0


class _Control:
    def __init__(self, path: Path) -> None:
        self._path, self._signatures = path, self._look(path)
        self._listener = socket.socket(fileno=0)
        self._last_calls: dict[str | None, float] = {}

    def serve(self, server: Server) -> None:
        """Until the socket is removed, netguard is upgraded or no call has come for long."""
        last_call = time.monotonic()
        self._listener.settimeout(_TICK)
        while self._look(self._path) == self._signatures and time.monotonic() < last_call + IDLE_SECONDS:
            with contextlib.suppress(OSError, ValueError), self._listener.accept()[0] as connection:
                last_call = time.monotonic()
                connection.settimeout(_TICK)
                server.caller = self._caller(*json.loads(wire.receive(connection)[0]))
                wire.send(connection, [b""])
        self._withdraw()
        os.kill(os.getpid(), signal.SIGTERM)

    def refuse(self, problem: str) -> None:
        """Tells those that wait."""
        self._withdraw()
        self._listener.settimeout(0.1)
        with contextlib.suppress(OSError, ValueError):
            while True:
                with self._listener.accept()[0] as connection:
                    connection.settimeout(_TICK)
                    wire.receive(connection)
                    wire.send(connection, [problem.encode(errors="replace")])

    def _caller(self, agent: str | None, session: str | None, call_id: str | None) -> Caller:
        """A connection does not say whose it is, so it is given to a session only while there is just one."""
        now = time.monotonic()
        self._last_calls = {name: at for name, at in self._last_calls.items() if now < at + _SESSION_SECONDS}
        self._last_calls[session] = now
        if len(self._last_calls) > 1:
            return Caller("proxy", "proxy", agent=agent)
        return Caller("proxy", "proxy", agent=agent, session=session, call_id=call_id)

    def _withdraw(self) -> None:
        if self._look(self._path)[0] == self._signatures[0]:
            self._path.unlink(missing_ok=True)

    @staticmethod
    def _look(path: Path) -> tuple[object, object]:
        return paths.signature(path), paths.signature(netguard.__file__)


def main(arguments: list[str]) -> None:
    path, port, *policy = arguments
    control = _Control(Path(path))

    def on_ready(server: Server) -> None:
        threading.Thread(target=control.serve, args=(server,), daemon=True).start()

    try:
        service.serve(
            next(iter(policy), None), ("127.0.0.1", int(port)), print, print, on_ready=on_ready, is_shared=False
        )
    except (NetguardError, OSError) as error:
        control.refuse(str(error))
