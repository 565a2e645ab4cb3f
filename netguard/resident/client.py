"""The hook as a process: hands the payload to a resident and prints its reply. Every import here is felt."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os
import sys

from netguard.resident import address, wire
from netguard.resident.wire import Reply, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import NoReturn

HARNESSES = ("dsh", "claude", "codex", "gemini", "cursor", "copilot")
PATIENCE = 6  # seconds: the scanner's own deadline, and one more to record that it passed
WEB_PATIENCE = 600  # for a fetch or search, which the policy's own timeout ends


def main(arguments: list[str]) -> "NoReturn":
    try:
        options = read_options(arguments)
        reply = _decide(new_request(_read_payload(), options))
    except BaseException as error:  # any other status than 0 or 2 lets the call through
        reply = Reply.refusal(str(error) if type(error) is _Usage else f"internal error ({type(error).__name__})")
    try:
        _write(1, reply.out)
    except OSError:
        reply = Reply.refusal("stdout cannot be written")
    try:
        _write(2, reply.err)
    finally:
        os._exit(reply.status)


class _Usage(Exception):
    pass


def read_options(arguments: list[str]) -> dict[str, str]:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--harness", "--policy", "--home"}:
        raise _Usage("the hook's options are --harness NAME, --policy FILE and --home FOLDER")
    if options.get("--harness", "dsh").lower() not in HARNESSES:
        raise _Usage(f"--harness must be one of {', '.join(HARNESSES)}")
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
    if policy := options.get("--policy") or env.get("NETGUARD_POLICY", ""):
        policy = os.path.join(cwd, os.path.expanduser(policy))
    return Request(payload, cwd, env, options.get("--harness", "").lower(), policy)


def exchange(connection: "socket", request: Request) -> Reply:
    wire.send(connection, request.fields())
    return Reply.parse(wire.receive(connection))


def ask_supervisor(path: str, request: Request, patience: float = 2 * PATIENCE) -> Reply:
    """Under `netguard run` the policy and the log are outside, so there is nothing to fall back on."""
    try:
        connection = address.connect(path, patience)
        try:
            return exchange(connection, request)
        finally:
            connection.close()
    except (OSError, ValueError) as error:
        return Reply.refusal(f"`netguard run` does not answer at {path} ({error}). Ask the user to start it again.")


def _decide(request: Request) -> Reply:
    if supervisor := request.env.get("NETGUARD_SUPERVISOR"):
        return ask_supervisor(supervisor, request)
    if sys.platform != "win32" and request.env.get("NETGUARD_RESIDENT") != "0" and (reply := _ask_resident(request)):
        return reply
    from netguard.resident import alone

    return alone.decide(request)


def _ask_resident(request: Request) -> Reply | None:
    """Twice at most: a resident that was killed, or that left for an upgrade, gets one successor."""
    path = address.resident(request.env)
    for _ in range(2):
        if not (connection := _reach(path, request)):
            break
        try:
            return exchange(connection, request)
        except TimeoutError:
            from netguard.resident import launch

            launch.end_resident(connection)  # or it might wake, and record the call again
            break
        except (OSError, ValueError):
            continue
        finally:
            request.retry = True
            connection.close()
    return None


def _reach(path: str, request: Request) -> "socket | None":
    try:
        try:
            return address.connect(path, PATIENCE) if address.is_private(path) else None
        except (FileNotFoundError, ConnectionRefusedError):
            from netguard.resident import launch

            return launch.start_resident(path, request.env, PATIENCE)
    except OSError:
        return None


def _read_payload() -> bytes:
    """Keeps just enough to show that the limit is passed, but reads on: a harness may shrug off a broken pipe."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    payload = bytearray()
    try:
        if sys.platform != "win32":
            _signal.signal(_signal.SIGALRM, give_up)
            _signal.alarm(PATIENCE - 1)
        while chunk := os.read(0, 65536):
            if len(payload) <= wire.MAX_PAYLOAD:
                payload += chunk
    except OSError:  # stdin is closed, or never ends: what came is judged
        pass
    if sys.platform != "win32":
        _signal.alarm(0)
    return bytes(payload)


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
