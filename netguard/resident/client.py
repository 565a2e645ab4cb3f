"""The hook as a process: hands the payload to a resident and prints its reply. Every import here is felt."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os
import sys

from netguard.resident import deadlines, transport, wire
from netguard.resident.deadlines import MARGIN, Deadline
from netguard.resident.wire import Reply, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


_OPTIONS = ("--harness", "--policy", "--home", "--event", "--timeout", "--tier", "--sandbox")
_AWAITING_AN_END = (transport.ASKED, transport.FETCHING)
_STDIN_SECONDS = 5
_OVERDUE_SECONDS = 3
_AT_ONCE = 0.25  # seconds; a longer wait loads the code that watches the resident


def main(arguments: list[str]) -> "NoReturn":
    options: dict[str, str] = {}
    try:
        options = read_options(arguments)
        reply = _decide(wire.new_request(_read_payload(), options))
    except BaseException as error:  # any other status than 0 or 2 lets the call through
        reply = Reply.refusal(str(error) if type(error) is _Usage else f"internal error ({type(error).__name__})")
    if reply.status and options.get("--event") == "after":  # nothing is left to refuse
        reply = Reply(b"")
    try:
        write(1, reply.out)
    except OSError:
        reply = Reply.refusal("stdout cannot be written")
    try:
        write(2, reply.err)
    finally:
        os._exit(reply.status)


class _Usage(Exception):
    pass


def read_options(arguments: list[str]) -> dict[str, str]:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - _OPTIONS or options.get("--event", "after") not in ("before", "after"):
        raise _Usage("`netguard hook --help` lists the hook's options, such as --harness NAME and --policy FILE")
    if not (timeout := options.get("--timeout", "30")).isdecimal() or not MARGIN < int(timeout) <= 3600:
        raise _Usage(f"the hook's --timeout must be from {MARGIN + 1} to 3600 seconds")
    for name, value in options.items():
        if not value.strip():
            raise _Usage(f"the hook's {name} is empty, as when a variable is not set; give a value or leave it out")
    return options


def wants_resident(request: Request) -> bool:
    return request.env.get("NETGUARD_RESIDENT") != "0"


def ask_resident(request: Request, deadline: Deadline, may_start: bool = True) -> Reply | None:
    """None if the caller must do the work itself.

    It asks twice at most: a resident that was killed, or that left for an upgrade, gets one successor.
    """
    path = transport.address(request.env)
    for _ in range(2):
        if not (connection := _reach(path, request, may_start)):
            break
        try:
            wire.send(connection, request.fields())
            if not _answers(connection, deadline):
                break
            reply = Reply.parse(wire.receive(connection))
            return None if reply.status == wire.DO_IT_YOURSELF else reply
        except TimeoutError:
            break
        except (OSError, ValueError):
            continue
        finally:
            request.retry = True
            connection.close()
    return None


def _decide(request: Request) -> Reply:
    timeout = request.option("--timeout")
    deadline = Deadline(int(timeout) - MARGIN) if timeout else Deadline(deadlines.DEADLINE, request)
    if supervisor := request.env.get("NETGUARD_SUPERVISOR"):
        return transport.ask_supervisor(supervisor, request, deadline.left())
    if request.operation == "after" and not any(_has_notes(request, kind) for kind in _AWAITING_AN_END):
        return Reply(b"")
    if wants_resident(request):
        reply = ask_resident(request, deadline)
        if not reply and deadline.left() <= 0 and request.operation == "hook":
            # It knows the mode already, and on a machine so busy a new process would not load in time.
            request.operation = "overdue"
            reply = ask_resident(request, Deadline(_OVERDUE_SECONDS), may_start=False)
        if reply:
            return reply
    from netguard.resident import alone

    return alone.decide(request, deadline)


def _has_notes(request: Request, kind: str) -> bool:
    try:
        return bool(os.listdir(f"{transport.folder(request.env)}/{kind}"))
    except OSError:
        return False


def _answers(connection: transport.Connection, deadline: Deadline) -> bool:
    """A resident that is loading or busy is waited for. One that has hung is ended, lest it record the call later."""

    def has_answered(seconds: float) -> bool:
        try:
            connection.settimeout(seconds)
            connection.recv(1, transport.PEEK)
        except (TimeoutError, BlockingIOError):
            return False
        return True

    if not has_answered(_AT_ONCE):
        from netguard.resident import launch, progress

        try:
            progress.wait_until(has_answered, transport.peer(connection), deadlines.PATIENCE, deadline.left)
        except progress.Stalled:
            launch.end(transport.peer(connection))
            return False
        except progress.Overdue:
            return False
    connection.settimeout(deadlines.PATIENCE)
    return True


def _reach(path: str, request: Request, may_start: bool) -> transport.Connection | None:
    try:
        try:
            return transport.connect(path, deadlines.PATIENCE) if transport.is_private(path) else None
        except (FileNotFoundError, ConnectionRefusedError):
            if not may_start:
                return None
            from netguard.resident import launch

            return launch.start_resident(path, request.env, deadlines.PATIENCE)
    except OSError:
        return None


def _read_payload() -> bytes:
    """Keeps just enough to show that the limit is passed, but reads on: a harness may shrug off a broken pipe."""
    payload = bytearray()

    def read() -> None:
        try:
            while chunk := os.read(0, 65536):
                if len(payload) <= wire.MAX_PAYLOAD:
                    payload.extend(chunk)
        except OSError:  # stdin is closed, or never ends: what came is judged
            pass

    _for_at_most(_STDIN_SECONDS, read)
    return bytes(payload)


def _for_at_most(seconds: int, work: "Callable[[], None]") -> None:
    """Interrupts the work with a TimeoutError. Windows has no alarm, so there it is left behind in a thread."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    if sys.platform == "win32":
        import _thread

        (unfinished := _thread.allocate_lock()).acquire()
        _thread.start_new_thread(lambda: (work(), unfinished.release()), ())
        unfinished.acquire(timeout=seconds)
    else:
        _signal.signal(_signal.SIGALRM, give_up)
        _signal.alarm(seconds)
        work()
        _signal.alarm(0)


def write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
