"""The client's side of a command that the resident answers, such as `netguard check`. Every import here is felt."""

import io
import os
import sys
import time

from netguard.resident import client, deadlines, terminals, transport, wire
from netguard.resident.wire import Request

_SOON = 60  # seconds; a command that is run once, as in a CI job, leaves no process behind


def try_resident(arguments: list[str]) -> None:
    """Exits with the command's status, or returns if this process must do the work."""
    request = wire.new_request(b"", {})
    if not client.wants_resident(request) or not _is_ordinary(request):
        return
    colour = os.isatty(1) and not os.environ.get("NO_COLOR")
    request.operation = "command"
    request.words = ["colour" if colour else "plain", *map(str, terminals.widths()), *arguments]
    try:
        if "-" in arguments:
            request.payload = sys.stdin.buffer.read(wire.MAX_PAYLOAD)
            sys.stdin = io.TextIOWrapper(io.BytesIO(request.payload))
        deadline = deadlines.Deadline(float("inf"))  # no harness waits, and doing it again here would record it twice
        reply = client.ask_resident(request, deadline, may_start=False)
        if not reply and not request.retry and _was_run_lately(request):
            reply = client.ask_resident(request, deadline)
        if reply:
            client.write(2, reply.err)
            client.write(1, reply.out)
            os._exit(reply.status)
    except KeyboardInterrupt:
        os._exit(130)
    except OSError:  # nobody reads the answer
        os._exit(1)


def _is_ordinary(request: Request) -> bool:
    """It has its streams, writes UTF-8, and stands in a folder that still exists."""
    if not (sys.stdin and sys.stdout and sys.stderr):
        return False
    if sys.platform == "win32" and sys.stdout.isatty():  # a console takes neither UTF-8 nor colours as plain bytes
        return False
    return sys.stdout.encoding == "utf-8" and (request.cwd != os.sep or os.path.samefile(".", os.sep))


def _was_run_lately(request: Request) -> bool:
    folder = transport.folder(request.env)
    mark = f"{folder}/last-command"
    try:
        if os.path.exists(mark) and 0 <= time.time() - os.stat(mark).st_mtime < _SOON:
            return True
        transport.make_folder(folder)
        open(mark, "w").close()
    except OSError:
        pass
    return False
