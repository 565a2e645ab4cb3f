"""The hook as a process: hands the payload to a resident and prints its reply. Every import here is felt."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os
import sys
import time

from netguard.resident import transport, wire
from netguard.resident.wire import Reply, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

PATIENCE = 6  # seconds without any work, after which a process counts as hung
DEADLINE = 22  # seconds for a call, where nothing tells how long the harness waits; some wait only 30
MARGIN = 8  # seconds before the harness's timeout, after which some let the call through
WEB_PATIENCE = 600  # for a fetch or search, which the policy's own timeout ends
ASKED = "asked"  # in the resident's folder: the calls that wait for a person's answer

_OPTIONS = ("--harness", "--policy", "--home", "--event", "--timeout", "--tier", "--sandbox")
_STDIN_SECONDS = 5
_OVERDUE_SECONDS = 3
_AT_ONCE = 0.25  # seconds; a longer wait loads the code that watches the resident
_LOOK_UP_AFTER = 1  # seconds; a call that ends sooner need not load the code that reads a harness's settings


class Deadline:
    """When a call must be answered. With a `request`, the harness's settings may correct the `seconds`."""

    def __init__(self, seconds: float, request: Request | None = None) -> None:
        self._start, self._seconds, self._request = time.monotonic(), seconds, request

    def left(self) -> float:
        """Seconds; less than none once it has passed."""
        if self._request and time.monotonic() - self._start >= _LOOK_UP_AFTER:
            request, self._request = self._request, None
            self._seconds = _seconds_by_settings(request) or self._seconds
        return self._start + self._seconds - time.monotonic()


def main(arguments: list[str]) -> "NoReturn":
    options: dict[str, str] = {}
    try:
        options = read_options(arguments)
        reply = _decide(new_request(_read_payload(), options))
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


def new_request(payload: bytes, options: dict[str, str]) -> Request:
    """Paths are made absolute here, as whoever answers stands in another folder."""
    try:
        cwd = os.getcwd()
    except OSError:  # the agent removed it; the payload names its own
        cwd = os.sep
    env = dict(os.environ)
    if home := options.get("--home") or env.get("NETGUARD_HOME"):
        env["NETGUARD_HOME"] = os.path.normpath(os.path.join(cwd, os.path.expanduser(home)))
    if env.get("NETGUARD_POLICY", "").strip():
        env["NETGUARD_POLICY"] = os.path.join(cwd, os.path.expanduser(env["NETGUARD_POLICY"]))
    if policy := options.get("--policy", ""):
        policy = os.path.join(cwd, os.path.expanduser(policy))
    request = Request(payload, cwd, env, options.get("--harness", "").lower(), policy)
    request.words = [word for pair in options.items() for word in pair]
    if options.get("--event") == "after":
        request.operation = "after"
    return request


def ask_supervisor(path: str, request: Request, patience: float = DEADLINE) -> Reply:
    """Under `netguard run` the policy and the log are outside, so there is nothing to fall back on."""
    try:
        connection = transport.connect(path, patience)
        try:
            wire.send(connection, request.fields())
            return Reply.parse(wire.receive(connection))
        finally:
            connection.close()
    except (OSError, ValueError) as error:
        return Reply.refusal(f"`netguard run` does not answer at {path} ({error}). Ask the user to start it again.")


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
    deadline = Deadline(int(timeout) - MARGIN) if timeout else Deadline(DEADLINE, request)
    if supervisor := request.env.get("NETGUARD_SUPERVISOR"):
        return ask_supervisor(supervisor, request, deadline.left())
    if request.operation == "after" and not _has_asked(request):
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


def _seconds_by_settings(request: Request) -> float | None:
    from netguard.harness import boot

    boot.load_site()
    from netguard.harness import timeouts

    timeout = timeouts.in_settings(request.payload, request.harness, request.cwd, request.env)
    return timeout and max(timeout - MARGIN, timeout * 0.7)  # a short one cannot spare the whole margin


def _has_asked(request: Request) -> bool:
    try:
        return bool(os.listdir(f"{transport.folder(request.env)}/{ASKED}"))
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
            progress.wait_until(has_answered, transport.peer(connection), PATIENCE, deadline.left)
        except progress.Stalled:
            launch.end(transport.peer(connection))
            return False
        except progress.Overdue:
            return False
    connection.settimeout(PATIENCE)
    return True


def _reach(path: str, request: Request, may_start: bool) -> transport.Connection | None:
    try:
        try:
            return transport.connect(path, PATIENCE) if transport.is_private(path) else None
        except (FileNotFoundError, ConnectionRefusedError):
            if not may_start:
                return None
            from netguard.resident import launch

            return launch.start_resident(path, request.env, PATIENCE)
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
