"""Where netguard keeps the user's policy and its own state, and how it writes there."""

import importlib
import os
import stat
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from netguard.errors import InvalidPolicy

PolicyPath = str | os.PathLike[str] | None

COMMAND = "netguard.exe" if sys.platform == "win32" else "netguard"


class _Environment(Mapping[str, str]):
    """This process's variables, for a default: `help` prints defaults, and would print all of `os.environ`."""

    def __getitem__(self, name: str) -> str:
        return os.environ[name]

    def get(self, name: str, default: Any = None, /) -> Any:
        # A scan asks for dozens that are not set, and for each of those `os.environ` raises twice.
        stored = getattr(os.environ, "_data", None)
        if stored is not None and os.environ.encodekey(name) not in stored:
            return default
        return os.environ.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(os.environ)

    def __len__(self) -> int:
        return len(os.environ)

    def __repr__(self) -> str:
        return "os.environ"


ENVIRONMENT: Mapping[str, str] = _Environment()


def home(env: Mapping[str, str] = ENVIRONMENT) -> Path:
    return Path(env.get("USERPROFILE" if sys.platform == "win32" else "HOME") or Path.home())


def account_name() -> str:
    """The system's name for this process's account. `$USER` is no substitute, as anyone can set it."""
    if sys.platform == "win32":
        return os.getlogin()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container may run as a number that has no name
        return str(os.getuid())


def absolute(path: str | os.PathLike[str], env: Mapping[str, str] = ENVIRONMENT) -> Path:
    return Path(os.path.abspath(expand_home(path, env)))


def expand_home(path: str | os.PathLike[str], env: Mapping[str, str] = ENVIRONMENT) -> str:
    """`~` is the home folder that `env` names, which need not be this process's."""
    if not (text := os.fspath(path)).startswith("~"):
        return text
    first, *rest = Path(path).parts
    return str(home(env).joinpath(*rest)) if first == "~" else os.path.expanduser(path)


def state_dir(env: Mapping[str, str] = ENVIRONMENT) -> Path:
    return _own_folder(env, "XDG_STATE_HOME", ".local/state")


def default_policy_path(env: Mapping[str, str] = ENVIRONMENT) -> Path:
    return _own_folder(env, "XDG_CONFIG_HOME", ".config") / "policy.yaml"


def _own_folder(env: Mapping[str, str], xdg_variable: str, xdg_default: str) -> Path:
    if chosen := env.get("NETGUARD_HOME"):
        return absolute(chosen, env)
    if sys.platform == "win32":
        return Path(env.get("LOCALAPPDATA") or home(env) / "AppData" / "Local", "netguard")
    usual = "Library/Application Support" if sys.platform == "darwin" else xdg_default
    return Path(env.get(xdg_variable, "").strip() or home(env) / usual, "netguard")


def managed_dir() -> Path:
    """The administrator's folder. No option or variable moves it, and only an administrator can make it."""
    if sys.platform == "win32":
        return Path(r"C:\Program Files\netguard")
    return Path("/Library/Application Support/netguard" if sys.platform == "darwin" else "/etc/netguard")


def named_policy_path(given: PolicyPath, env: Mapping[str, str] = ENVIRONMENT) -> Path | None:
    """The policy that the user asked for by option or variable. Unlike the default one, it must exist.

    An empty name is an error: in `--policy "$POLICY"` it comes from a variable that was never set.
    """
    named = env.get("NETGUARD_POLICY") if given is None else os.fspath(given)
    if named is not None and not named.strip():
        what = "$NETGUARD_POLICY" if given is None else "the policy's path"
        raise InvalidPolicy(f"{what} is empty; name a file, or leave it out to use your own policy")
    return None if named is None else absolute(named, env)


def policy_path(given: PolicyPath = None, env: Mapping[str, str] = ENVIRONMENT) -> Path:
    return named_policy_path(given, env) or default_policy_path(env)


def is_installed() -> bool:
    """Whether this copy of netguard was put in place by an installer, and is not run from a clone."""
    return Path(__file__).parents[1].name in ("site-packages", "dist-packages")


def rules_dir() -> Path:
    """The data that ships with netguard."""
    return Path(importlib.import_module("netguard_rules").__path__[0])


def is_possible(path: str) -> bool:
    """JSON and YAML can spell a NUL or a lone surrogate, for which the system calls raise."""
    if path.isascii():
        return "\0" not in path
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def real(path: str) -> str:
    """`os.path.realpath`. Most paths hold no link, and seeing that takes half as long."""
    if os.name != "posix" or not path.startswith("/") or path.startswith("//") or os.path.normpath(path) != path:
        return os.path.realpath(path)
    end = 0
    while end < len(path):
        end = f"{path}/".index("/", end + 1)
        try:
            if stat.S_ISLNK(os.lstat(path[:end]).st_mode):
                return os.path.realpath(path)
        except OSError:
            break  # nothing below it can be seen either
    return path


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_checkout(folder: str) -> bool:
    """Of git. Sandboxes leave an empty `.git` behind, in `/tmp` for one. In a worktree or a submodule it is a file."""
    git = os.path.join(folder, ".git")
    return os.path.lexists(os.path.join(git, "HEAD")) or (os.path.isfile(git) and os.path.getsize(git) > 0)


def commands_on(search_path: str) -> tuple[str, ...]:
    """Each `netguard` on a PATH."""
    files = (os.path.join(folder, COMMAND) for folder in search_path.split(os.pathsep) if os.path.isabs(folder))
    return tuple(filter(os.path.exists, files))


def signature(path: str | os.PathLike[str]) -> tuple[int, ...] | None:
    """Changes whenever the file does. None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def is_unchanged(path: str, seen: tuple[int, ...] | None) -> bool:
    """Since it had this signature. Most files that are followed do not exist, and a `stat` that fails is slow."""
    if seen is not None:
        return signature(path) == seen
    try:
        return not os.access(path, os.F_OK)
    except ValueError:
        return True


class Pace:
    """When to look whether a file has changed: each time, but once in 5 ms during a long rush of calls.

    Looking is a tenth of the cost of a tunnel, and a busy proxy cannot tell an edit from one that came 5 ms later.
    """

    _SECONDS = 0.005
    _RUSH = 100  # calls

    def __init__(self) -> None:
        self._asked = self._resting_until = 0.0
        self._rushed = 0

    def is_due(self) -> bool:
        now = time.monotonic()
        before, self._asked = self._asked, now
        if now < self._resting_until:
            return False
        self._rushed = self._rushed + 1 if now - before < self._SECONDS else 0
        if self._rushed > self._RUSH:
            self._resting_until = now + self._SECONDS
        return True


def remove_old_files(folder: Path, seconds: float) -> None:
    """Those that were last changed longer ago than that. It gives up at the first that it cannot remove."""
    try:
        for file in folder.iterdir():
            if file.stat().st_mtime < time.time() - seconds:
                file.unlink()
    except OSError:
        pass


def write_atomically(path: Path, content: bytes, mode: int = 0o600, *, synced: bool = False) -> None:
    """Replace a file, or the target of a link, so that no reader sees half of it. An existing file keeps its mode.

    `synced` is for what cannot be made again: without it a power cut may leave the file empty.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.exists():
        mode = path.stat().st_mode & 0o777
    draft = _draft(path, content, mode, synced)
    try:
        _replace(path, draft)
    finally:
        draft.unlink(missing_ok=True)
    if synced and sys.platform != "win32":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(path: Path, draft: Path) -> None:
    """Windows refuses while any process has the file open, which a reader or a virus scanner does for a moment."""
    for _ in range(100 if sys.platform == "win32" else 0):
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(0.02)
    draft.replace(path)


def read_or_create(path: Path, content: bytes) -> bytes:
    """The file's content, which is `content` if this is the first of any racing processes to ask."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = _draft(path, content, 0o600, synced=True)
        try:
            os.link(draft, path)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_bytes()


def _draft(path: Path, content: bytes, mode: int, synced: bool) -> Path:
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            if synced:
                file.flush()
                os.fsync(file.fileno())
        draft.chmod(mode)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
    return draft
