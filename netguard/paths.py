"""Where netguard keeps the user's policy and its own state."""

import importlib
import os
from collections.abc import Mapping
from pathlib import Path


def state_dir(env: Mapping[str, str] = os.environ) -> Path:
    if home := env.get("NETGUARD_HOME"):
        return Path(os.path.abspath(os.path.expanduser(home)))
    import platformdirs

    return platformdirs.user_state_path("netguard", appauthor=False)


def default_policy_path(env: Mapping[str, str] = os.environ) -> Path:
    if env.get("NETGUARD_HOME"):
        return state_dir(env) / "policy.yaml"
    import platformdirs

    return platformdirs.user_config_path("netguard", appauthor=False) / "policy.yaml"


def named_policy_path(given: str | os.PathLike[str] | None, env: Mapping[str, str] = os.environ) -> Path | None:
    """The policy that the user asked for by option or variable. Unlike the default one, it must exist."""
    named = given or env.get("NETGUARD_POLICY")
    return Path(os.path.abspath(os.path.expanduser(named))) if named else None


def policy_path(given: str | os.PathLike[str] | None = None, env: Mapping[str, str] = os.environ) -> Path:
    return named_policy_path(given, env) or default_policy_path(env)


def rules_dir() -> Path:
    """The data that ships with netguard."""
    return Path(importlib.import_module("netguard_rules").__path__[0])


def is_possible(path: str) -> bool:
    """JSON and YAML can spell a NUL or a lone surrogate, for which the system calls raise."""
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def signature(path: str | os.PathLike[str]) -> tuple[int, ...] | None:
    """Changes whenever the file does. None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace a file, or the target of a link, so that no reader sees half of it. An existing file keeps its mode."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.exists():
        mode = path.stat().st_mode & 0o777
    draft = _draft(path, content, mode)
    try:
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_or_create(path: Path, content: bytes) -> bytes:
    """The file's content, which is `content` if this is the first of any racing processes to ask."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = _draft(path, content, 0o600)
        try:
            os.link(draft, path)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_bytes()


def _draft(path: Path, content: bytes, mode: int) -> Path:
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        draft.chmod(mode)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
    return draft
