"""What the command must not read or change: the policy, the log, the keys, netguard itself and the proxy's password."""

import contextlib
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from netguard import paths, state
from netguard.confine.messages import Plan
from netguard.confine.start_note import Needs

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "no_proxy")
_TOOL_RECEIPTS = ("pipx_metadata.json", "uv-receipt.toml")  # an environment with one of these holds netguard alone
_LARGEST_WORKSPACE_FILE = 16 << 20


def environment(secrets: Sequence[str], proxy_port: int | None) -> dict[str, str | None]:
    """Changes to the command's variables. None removes one."""
    changes: dict[str, str | None] = {
        name: None for name in os.environ if name.lower() in _PROXY_VARIABLES or name in ("NETGUARD_KEY", *secrets)
    }
    if proxy_port:
        # All are http:// URLs, as a SOCKS one breaks httpx and gRPC. curl reads only the lower-case `http_proxy`.
        values = dict.fromkeys(_PROXY_VARIABLES[:3], f"http://127.0.0.1:{proxy_port}")
        values["no_proxy"] = "localhost,127.0.0.1,::1"
        changes |= values | {name.upper(): value for name, value in values.items()} | {"NODE_USE_ENV_PROXY": "1"}
    return changes


def plan_files(policy: Path, needs: Needs, cwd: Path) -> Plan:
    """Makes netguard's folders and the log first if they are missing, or the command could plant them."""
    own, default = paths.state_dir(), paths.default_policy_path()
    frozen = [own, default.parent]
    for folder in (*frozen, *(Path(log).parent for log in needs.logs)):
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    logs = _log_files(needs.logs, own)
    if logs and _is_only_for(logs[0].parent, logs, cwd):  # then the files that rotation makes are safe too
        frozen.append(logs[0].parent)
    folders = [str(folder) for folder in dict.fromkeys(frozen) if folder.is_dir()]
    sources = [source for source in needs.sources if not sealed_around(source, folders)]
    read_only = list(filter(os.path.exists, (*folders, *sources, *_installation(cwd))))
    hidden = _hidden_files(own, (policy, default, *logs, *map(Path, needs.secret_files)))
    writable = [str(cwd)] if _stays_writable(cwd, read_only, hidden) else []
    return Plan(read_only, folders, hidden, writable)


def _hidden_files(state_folder: Path, elsewhere: Iterable[Path]) -> list[str]:
    own = [str(file.inside(state_folder)) for file in state.ALL if file.hidden]
    others = [str(file) for file in elsewhere if os.path.isfile(file)]
    return list(dict.fromkeys(own + others))


def workspace_contents(files: Iterable[str]) -> dict[str, list[bytes]]:
    """The workspace files as they are now. The command may change them, as `git checkout` does."""
    contents = {}
    for path in files:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            contents[path] = [file.read(_LARGEST_WORKSPACE_FILE)]
    return contents


class Baseline:
    """How things stood before the command started, to tell later whether it could have changed the policy."""

    def __init__(self, plan: Plan, sources: Iterable[str]) -> None:
        self._folders, self._hidden = _identities(filter(os.path.isdir, plan.read_only)), plan.hidden
        loose = [path for path in (*plan.hidden, *plan.read_only) if not sealed_around(path, list(self._folders))]
        self._loose = dict.fromkeys(loose, (0, 0)) | _identities(loose)  # files whose own mount is all their protection
        self.exposed: dict[str, tuple[int, ...] | None] = {}  # files of the policy, with their signatures
        self.add(sources)

    def add(self, sources: Iterable[str]) -> None:
        for source in sources:
            if source not in self.exposed and _is_open_to_swapping(Path(source), list(self._folders)):
                self.exposed[source] = paths.signature(source)

    @property
    def has_loose_files(self) -> bool:
        return bool(self._loose)

    def replaced(self) -> list[tuple[str, str | None]]:
        """Each file that needs its mount again, with a hidden file to cover it with if it must not be read."""
        changed = dict(_identities(self._loose).items() - self._loose.items())
        self._loose |= changed
        cover = str(state.KEY.inside(paths.state_dir()))
        return [(path, cover if path in self._hidden else None) for path in changed]

    def doubt(self) -> str | None:
        """Why the policy's files can no longer be believed."""
        for source, seen in self.exposed.items():
            if paths.signature(source) != seen:
                return f"the command can write to {os.path.dirname(source)}"
        return None if _identities(self._folders) == self._folders else "one of netguard's folders has been replaced"


def sealed_around(path: str | Path, read_only: Sequence[str]) -> str | None:
    """The read-only folder that is this path or holds it."""
    real = Path(os.path.realpath(path))
    return next(filter(real.is_relative_to, map(os.path.realpath, read_only)), None)


def _is_open_to_swapping(file: Path, read_only: Sequence[str]) -> bool:
    """Saving a file by renaming unprotects it. The command could then write it, unless its folder is safe."""
    for folder in (Path(os.path.realpath(file.parent)), Path(os.path.realpath(file)).parent):
        is_writable = os.access(folder, os.W_OK) or (folder.exists() and folder.stat().st_uid == os.geteuid())
        if is_writable and not sealed_around(folder, read_only):
            return True
    return False


def _identities(places: Iterable[str]) -> dict[str, tuple[int, int]]:
    """The device and inode of each that exists."""
    found = {}
    for place in places:
        with contextlib.suppress(OSError):
            status = os.stat(place)
            found[place] = status.st_dev, status.st_ino
    return found


def _log_files(logs: Sequence[str], own: Path) -> list[Path]:
    """Those that lie outside the state folder's table, with their rotated segments."""
    files = []
    for log in map(Path, logs):
        if log.parent != own or log.name not in (file.name for file in state.ALL):
            with contextlib.suppress(OSError):  # the first record reports it
                os.close(os.open(log, os.O_CREAT | os.O_NONBLOCK, 0o600))
                real = Path(os.path.realpath(log))
                rotated = [real.with_name(name) for name in os.listdir(real.parent) if _is_rotated(name, real.name)]
                files += [log, *rotated]
    return files


def _is_rotated(name: str, log: str) -> bool:
    return name.startswith(log) and name[len(log) + 1 :][:1].isdigit()


def _installation(cwd: Path) -> list[str]:
    """The supervisor loads parts of netguard while the command runs. Work on netguard's own source is left free."""
    if any(os.path.exists(os.path.join(sys.prefix, receipt)) for receipt in _TOOL_RECEIPTS):
        return [sys.prefix]
    package = Path(__file__).parents[1]
    if not paths.is_installed():
        return [] if cwd.is_relative_to(package.parent) else [str(package), str(paths.rules_dir())]
    return [str(package.with_name(name)) for name in ("netguard", "netguard_cli", "netguard_rules")]


def _stays_writable(cwd: Path, read_only: Sequence[str], hidden: Sequence[str]) -> bool:
    """A project that merely lies below netguard's folder, as it does when NETGUARD_HOME is the home folder."""
    if sealed_around(cwd, read_only) in (None, str(cwd)):
        return False
    places = [place for path in hidden for place in (os.path.realpath(path), os.path.realpath(os.path.dirname(path)))]
    return not any(Path(place).is_relative_to(cwd) for place in places)


def _is_only_for(folder: Path, files: list[Path], cwd: Path) -> bool:
    needed = (cwd, os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"))
    is_needed = any(Path(path).is_relative_to(folder) for path in needed)
    return not is_needed and set(os.listdir(folder)) <= {file.name for file in files}
