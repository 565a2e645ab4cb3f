"""The administrator's files: `policy.yaml` in the managed folder, then `policy.d/*.yaml`, sorted by name."""

import os
import stat
import sys
from pathlib import Path

from netguard import paths
from netguard.errors import InvalidPolicy
from netguard.policy.files import Sources

ADMINISTRATOR = 0  # the uid

_MAIN_NAMES = ("policy.yaml", "policy.yml")


def managed_files(sources: Sources) -> list[Path]:
    """Raises InvalidPolicy if one cannot be listed, or if others than root could change what they say."""
    folder = paths.managed_dir()
    names = _names_in(folder, sources)
    found = [folder / name for name in _MAIN_NAMES if name in names]
    if "policy.d" in names:
        drop_ins = _names_in(folder / "policy.d", sources)
        found += [folder / "policy.d" / name for name in drop_ins if _is_policy(name)]
    for file in found:
        _require_protected(file)
    return found


def out_of_reach() -> list[str]:
    """What root, who can read anything, would not notice. Raises InvalidPolicy."""
    found: dict[Path, int] = {}
    for file in managed_files({}) if sys.platform != "win32" else ():
        found |= dict.fromkeys((paths.managed_dir(), file.parent), stat.S_IROTH | stat.S_IXOTH) | {file: stat.S_IROTH}
    return [
        f"other accounts cannot read {path}, so all their calls to the network are refused; run `chmod a+rX {path}`"
        for path, needed in found.items()
        if path.stat().st_mode & needed != needed
    ]


def is_managed_path(file: Path) -> bool:
    """Whether a policy there is part of the managed one, or would be."""
    folder = paths.managed_dir()
    if file.parent == folder:
        return file.name in _MAIN_NAMES
    return file.parent == folder / "policy.d" and _is_policy(file.name)


def make_public_folder(folder: Path) -> None:
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir()
            each.chmod(0o755)  # whatever the umask says


def is_administrators(status: os.stat_result) -> bool:
    """Only root can write it. On Windows the status does not tell."""
    if sys.platform == "win32":
        return False
    # Inside a user namespace, as under `netguard run`, root has no number of its own, but it still owns /etc.
    owners = (ADMINISTRATOR, os.stat("/etc").st_uid or ADMINISTRATOR)
    return status.st_uid in owners and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _is_policy(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


def _names_in(folder: Path, sources: Sources) -> list[str]:
    sources[str(folder)] = paths.signature(folder)
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    except OSError as error:  # a folder that cannot be read may hold anything
        raise InvalidPolicy(f"{folder}: {error.strerror}; the managed policy must be readable by everyone") from None


def _require_protected(file: Path) -> None:
    """Whoever can write the file's folder can replace it."""
    if sys.platform == "win32":
        return  # only administrators can write below Program Files
    real = Path(os.path.realpath(file))
    for path in dict.fromkeys((real, file.parent, paths.managed_dir(), real.parent)):
        try:
            status = path.stat()
        except OSError as error:
            raise InvalidPolicy(f"{path}: {error.strerror}") from None
        if not is_administrators(status):
            raise InvalidPolicy(
                f"{path}: others than root can write it, so the managed policy does not load; "
                f"an administrator must run `chown root {path}` and `chmod go-w {path}`"
            )
