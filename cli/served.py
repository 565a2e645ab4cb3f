"""The resident process, which also runs `check`, `scan` and `why` on behalf of another process."""

import io
import os
import sys
import threading
from typing import TYPE_CHECKING, Any

from netguard.resident import server, wire
from netguard.resident.wire import Reply, Request

if TYPE_CHECKING:
    from netguard.guard import Guard
    from netguard.resident.service import Service


class _ByThread(threading.local):
    """Stands for stdout or stderr, and gives each thread a stream of its own."""

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> io.BytesIO:
        written = io.BytesIO()
        self._stream = io.TextIOWrapper(written, "utf-8", "backslashreplace", write_through=True)
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_OUT, _ERR = _ByThread(), _ByThread()


def main(arguments: list[str]) -> None:
    sys.stdout, sys.stderr = _OUT, _ERR
    server.main(arguments, answer)


def answer(request: Request, service: "Service") -> Reply:
    """Whatever goes wrong is left to the caller's own process, which has the words for it."""
    from netguard.audit.segments import stream_descriptor
    from netguard.errors import NetguardError

    from .common import Invoker
    from .entry import SERVED
    from .main import main as commands

    colour, out_width, err_width, *arguments = request.words
    out, err = _OUT.renew(), _ERR.renew()

    def guard_for(policy: str | None) -> "Guard":
        guard = service.guard(policy and os.path.join(request.cwd, policy), request.env)
        if stream_descriptor(guard.config):
            raise NetguardError("records belong on the caller's own output")
        return guard

    invoker = Invoker(
        request.env, request.cwd, io.BytesIO(request.payload), guard_for, (int(out_width), int(err_width))
    )
    try:
        if arguments[0] in SERVED:
            status = commands(arguments, "netguard", standalone_mode=False, color=colour == "colour", obj=invoker)
            return Reply(out.getvalue(), err.getvalue(), status or 0)
    except (Exception, SystemExit):
        pass
    return Reply(b"", b"", wire.DO_IT_YOURSELF)
