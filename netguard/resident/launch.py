"""Starting and ending netguard's own processes. Standard library only, as it runs before `site`."""

import _socket
import os
import sys
import time

from netguard.resident import address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

BOOT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "harness", "boot.py")

# All else comes with each call: the first caller's variables must not colour later answers.
_INHERITED = (*address.FOLDER_VARIABLES, "PATH", "LANG", "LC_ALL", "LC_CTYPE", "USER", "LOGNAME", "LD_LIBRARY_PATH")
_SIGKILL = 9


def command(role: str) -> list[str]:
    return [sys.executable, "-I", "-S", BOOT, role]


def load_site() -> None:
    """Make the installed packages importable, after `python -S`."""
    if sys.flags.no_site:
        import site

        site.main()


def start_resident(path: str, env: "Mapping[str, str]", patience: float) -> _socket.socket | None:
    """Connect to the resident, starting it unless a racing caller has. Callers queue while it loads."""
    import fcntl

    folder = os.path.dirname(path)
    for each in (os.path.dirname(folder), folder):
        os.makedirs(each, 0o700, exist_ok=True)
    if not address.is_private(path):
        return None
    lock = os.open(folder, os.O_RDONLY)
    try:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return address.connect(path, patience)
            except BlockingIOError:
                time.sleep(0.01)
            except (FileNotFoundError, ConnectionRefusedError):
                _spawn(path, env)
                return address.connect(path, patience)
        return None
    finally:
        os.close(lock)


def end_resident(connection: _socket.socket, signal: int = _SIGKILL) -> bool:
    """Signal the process at the other end. True once it has let go of the connection."""
    try:
        if sys.platform == "darwin":
            pid = connection.getsockopt(0, 2)  # SOL_LOCAL, LOCAL_PEERPID
        else:
            pid = int.from_bytes(connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)[:4], sys.byteorder)
        if pid <= 0:  # it lives in another pid namespace
            return False
        os.kill(pid, signal)
        connection.settimeout(2)
        while connection.recv(65536):
            pass
    except OSError as error:
        return isinstance(error, ConnectionResetError | ProcessLookupError)
    return True


def _spawn(path: str, env: "Mapping[str, str]") -> None:
    """Returns once the socket listens. The resident binds it itself, so that the system names it as the peer."""
    started, unclosed = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _become_resident(path, env)
        finally:
            os._exit(0)
    os.close(unclosed)
    os.read(started, 1)
    os.close(started)
    os.waitpid(child, 0)


def _become_resident(path: str, env: "Mapping[str, str]") -> None:
    os.chdir(os.path.dirname(path))
    name = os.path.basename(path)
    if os.path.lexists(name):
        os.unlink(name)
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    listener.bind(name)
    os.chmod(name, 0o600)
    listener.listen(1024)
    # A harness waits until every copy of its pipes is closed.
    os.dup2(listener.fileno(), 0)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    for descriptor in map(int, os.listdir("/dev/fd")):
        os.closerange(max(descriptor, 3), descriptor + 1)
    os.chdir("/")
    os.execve(sys.executable, [*command("server"), path], {name: env[name] for name in _INHERITED if name in env})
