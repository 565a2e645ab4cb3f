"""Starting and ending netguard's own processes. Standard library only, as it runs before `site`."""

import os
import sys
import time

from netguard import locks
from netguard.harness import boot
from netguard.resident import progress, transport

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# All else comes with each call: the first caller's variables must not colour later answers.
_INHERITED = (*transport.SHARED_VARIABLES, "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH")
_SIGKILL = 9

if sys.platform == "win32":
    from netguard.resident.windows import processes

    _INHERITED += processes.INHERITED


def start_resident(path: str, env: "Mapping[str, str]", patience: float) -> transport.Connection | None:
    inherited = {name: env[name] for name in _INHERITED if name in env}
    return start(path, [*boot.command("server"), path], inherited, patience)


def start(path: str, argv: list[str], env: "Mapping[str, str]", patience: float) -> transport.Connection | None:
    """Connect to the process at `path`, starting it unless a racing caller has. Callers queue while it loads.

    It gets the listening socket as its stdin; on Windows it listens by itself. None if the folder is not private.
    """
    transport.make_folder(os.path.dirname(path))
    if not transport.is_private(path):
        return None
    with locks.FolderLock(os.path.dirname(path), patience):
        try:
            return transport.connect(path, patience)
        except (FileNotFoundError, ConnectionRefusedError):
            if sys.platform == "win32":
                processes.spawn(argv, env, patience, lambda: transport.connect(path, patience).close())
            else:
                _spawn(path, argv, env)
            return transport.connect(path, patience)


def end(process: int, signal: int = _SIGKILL, patience: float = 2) -> bool:
    """True once it has ended."""
    if process <= 0:
        return False
    if sys.platform == "win32":
        return processes.end(process, signal == _SIGKILL, patience)
    deadline = time.monotonic() + patience
    try:
        os.kill(process, signal)
        while not progress.is_zombie(process):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
            os.kill(process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return True


def _spawn(path: str, argv: list[str], env: "Mapping[str, str]") -> None:
    """Returns once the socket listens. The new process binds it itself, so that the system names it as the peer."""
    started, unclosed = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _become(path, argv, env)
        finally:
            os._exit(0)
    os.close(unclosed)
    os.read(started, 1)
    os.close(started)
    os.waitpid(child, 0)


def _become(path: str, argv: list[str], env: "Mapping[str, str]") -> None:
    listener = transport.listen(path)
    # A harness waits until every copy of its pipes is closed.
    os.dup2(listener.fileno(), 0)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    for descriptor in map(int, os.listdir("/dev/fd")):
        os.closerange(max(descriptor, 3), descriptor + 1)
    os.chdir("/")
    os.execve(sys.executable, argv, env)
