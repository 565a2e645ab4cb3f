"""What the command must not read or change: the policy, the log, the key and the company proxy's password."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from netguard import paths
from netguard.audit import segments
from netguard.confine.remembered import Needs

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "no_proxy")
_MADE_FROM_THE_LOG = ("rollups", "alerts.sqlite", "alerts.sqlite-wal")


def environment(key_variable: str, proxy_port: int | None) -> dict[str, str | None]:
    """Changes to the command's variables. None removes one."""
    changes: dict[str, str | None] = {
        name: None for name in os.environ if name.lower() in _PROXY_VARIABLES or name in ("NETGUARD_KEY", key_variable)
    }
    if proxy_port:
        # All are http:// URLs, as a SOCKS one breaks httpx and gRPC. curl reads only the lower-case `http_proxy`.
        values = dict.fromkeys(_PROXY_VARIABLES[:3], f"http://127.0.0.1:{proxy_port}")
        values["no_proxy"] = "localhost,127.0.0.1,::1"
        changes |= values | {name.upper(): value for name, value in values.items()} | {"NODE_USE_ENV_PROXY": "1"}
    return changes


def protected_paths(policy: Path, needs: Needs, cwd: Path) -> tuple[list[str], list[str]]:
    """The read-only paths and the hidden files. Makes what is missing first, or the command could plant it."""
    log, default = Path(needs.log), paths.default_policy_path()
    folders = [paths.state_dir(), default.parent]
    for folder in (*folders, log.parent):
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    logs = [log]
    with contextlib.suppress(OSError):  # the first record reports it
        os.close(os.open(log, os.O_CREAT | os.O_NONBLOCK, 0o600))
        logs += segments.rotated(Path(os.path.realpath(log)))
        if _is_only_for(log.parent, logs, cwd):  # then the files that rotation makes are safe too
            folders.append(log.parent)
    workspace = [folder / name for folder in (cwd, *cwd.parents) for name in needs.workspace_names]
    read_only = dict.fromkeys([*map(str, folders), *needs.rule_files, *map(os.path.normpath, workspace)])
    derived = [folders[0] / name for name in _MADE_FROM_THE_LOG]
    files = filter(os.path.isfile, [policy, default, Path(needs.key_file), *logs])
    hidden = dict.fromkeys([*files, *derived])
    return list(filter(os.path.exists, read_only)), list(filter(os.path.exists, map(str, hidden)))


def sealed_around(path: str | Path, read_only: Sequence[str]) -> str | None:
    """The read-only folder that is this path or holds it."""
    real = Path(os.path.realpath(path))
    return next(filter(real.is_relative_to, map(os.path.realpath, read_only)), None)


def stays_writable(cwd: Path, read_only: Sequence[str], hidden: Sequence[str]) -> bool:
    """A project that merely lies below netguard's folder, as it does when NETGUARD_HOME is the home folder."""
    places = [place for path in hidden for place in (os.path.realpath(path), os.path.realpath(os.path.dirname(path)))]
    return sealed_around(cwd, read_only) not in (None, str(cwd)) and not any(
        Path(place).is_relative_to(cwd) for place in places
    )


def is_open_to_swapping(policy: Path, read_only: Sequence[str]) -> bool:
    """Saving a file by renaming takes its cover off. The command could then write it, unless its folder is safe."""
    for folder in (Path(os.path.realpath(policy.parent)), Path(os.path.realpath(policy)).parent):
        is_writable = os.access(folder, os.W_OK) or (folder.exists() and folder.stat().st_uid == os.geteuid())
        if is_writable and not sealed_around(folder, read_only):
            return True
    return False


def _is_only_for(folder: Path, files: list[Path], cwd: Path) -> bool:
    needed = (cwd, os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"))
    return len(os.listdir(folder)) == len(files) and not any(Path(path).is_relative_to(folder) for path in needed)
