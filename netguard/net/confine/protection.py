"""What the command must not read or change: the policy, the log, the key and the company proxy's password."""

import contextlib
import os
from pathlib import Path

from netguard import paths
from netguard.audit import keys
from netguard.errors import AuditUnavailable
from netguard.guard import Guard
from netguard.policy.workspace_files import WorkspaceFiles

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "no_proxy")


def environment(guard: Guard, proxy_port: int | None) -> dict[str, str | None]:
    """Changes to the command's variables. None removes one."""
    secret = ("NETGUARD_KEY", guard.policy.config.hmac_key.variable)
    changes: dict[str, str | None] = {
        name: None for name in os.environ if name.lower() in _PROXY_VARIABLES or name in secret
    }
    if proxy_port:
        # All are http:// URLs, as a SOCKS one breaks httpx and gRPC. curl reads only the lower-case `http_proxy`.
        values = dict.fromkeys(_PROXY_VARIABLES[:3], f"http://127.0.0.1:{proxy_port}")
        values["no_proxy"] = "localhost,127.0.0.1,::1"
        changes |= values | {name.upper(): value for name, value in values.items()} | {"NODE_USE_ENV_PROXY": "1"}
    return changes


def protected_paths(guard: Guard, cwd: str) -> tuple[list[str], list[str]]:
    """The read-only paths and the hidden files. Makes what is missing first, or the command could plant it."""
    state, log, config = paths.state_dir(), guard.log.path, guard.policy.config
    folders = dict.fromkeys([state, paths.default_policy_path().parent])
    for folder in (*folders, log.parent):
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(OSError, AuditUnavailable):  # the first record reports it
        keys.load_key(config.hmac_key, state, os.environ)
    with contextlib.suppress(OSError):
        os.close(os.open(log, os.O_CREAT | os.O_NONBLOCK, 0o600))
    logs = _files_of(log)
    if _is_only_for(log.parent, logs, cwd):  # then the files that rotation makes are safe too
        folders[log.parent] = None
    read_only: list[Path | str] = [*folders, *config.rule_files, *WorkspaceFiles(guard.policy).find(cwd)]
    hidden = [guard.file, paths.default_policy_path(), state / keys.KEY_FILE, *logs]
    return (
        [str(path) for path in read_only if os.path.exists(path)],
        [str(path) for path in dict.fromkeys(hidden) if os.path.isfile(path)],
    )


def open_to_swapping(guard: Guard, read_only: list[str]) -> bool:
    """Saving a file by renaming takes its cover off. The command could then write it, unless its folder is safe."""
    sealed = [os.path.realpath(path) for path in read_only]
    for path in {guard.file, Path(os.path.realpath(guard.file))}:
        folder = Path(os.path.realpath(path.parent))
        is_writable = os.access(folder, os.W_OK) or (folder.exists() and folder.stat().st_uid == os.geteuid())
        if is_writable and not any(map(folder.is_relative_to, sealed)):
            return True
    return False


def _files_of(log: Path) -> list[Path]:
    try:
        return [
            path
            for path in log.parent.iterdir()
            if path == log or path.name.startswith((f"{log.name}.", f"{log.stem}."))
        ]
    except OSError:
        return [log]


def _is_only_for(folder: Path, files: list[Path], cwd: str) -> bool:
    needed = (cwd, os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"))
    with contextlib.suppress(OSError):
        return len(os.listdir(folder)) == len(files) and not any(Path(path).is_relative_to(folder) for path in needed)
    return False
