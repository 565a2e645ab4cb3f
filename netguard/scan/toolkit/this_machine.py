"""What is certain of the machine that a command runs on. Set-up scripts ask it before they install anything."""

import os
import sys
from collections.abc import Callable

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import notes
from netguard.scan.values import is_known

_KERNELS = {"linux": "Linux", "darwin": "Darwin"}
# What these start has another PATH, or another system around it.
_LEAVES = frozenset("sudo doas su runuser pkexec chroot schroot bwrap nsenter nix nix-shell".split())
# These lie in a few fixed folders. Any other program may be on a PATH that only the agent's shell has.
_PACKAGE_MANAGERS = frozenset("apt apt-get dnf microdnf yum zypper pacman apk emerge xbps-install brew".split())
_THEIR_FOLDERS = (
    "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin",
    "~/.linuxbrew/bin", "~/homebrew/bin", "~/.homebrew/bin",
)  # fmt: skip
_LONGEST_PATH = 4096

FILE_TESTS: dict[str, Callable[[str], bool]] = {
    "-e": os.path.exists,
    "-f": os.path.isfile,
    "-d": os.path.isdir,
    "-x": lambda path: os.access(path, os.X_OK),
}


class _Found(set[str]):
    """The programs that the call has looked for on the PATH."""


def kernel(scan: Scan) -> str | None:
    """What `uname -s` prints."""
    return None if notes.is_in_container(scan) else _KERNELS.get(sys.platform)


def has_program(scan: Scan, invocation: Invocation, name: str) -> bool | None:
    """None if that is not certain."""
    if "/" in name:
        return all(passes_file_test(scan, option, name, invocation.cwd) for option in ("-f", "-x")) or None
    if _is_elsewhere(scan) or not is_known(name) or not (path := invocation.env.get("PATH")):
        return None
    if find_program(scan, invocation, name):
        return True
    if name not in _PACKAGE_MANAGERS or scan.workspace.has_downloads or not is_known(path):
        return None
    may_be_there = any(scan.workspace.exists(f"{folder}/{name}", "/") for folder in (*_folders(path), *_THEIR_FOLDERS))
    return None if may_be_there else False


def find_program(scan: Scan, invocation: Invocation, name: str) -> str | None:
    """Where it surely is on the PATH."""
    if _is_elsewhere(scan):
        return None
    folders = _folders(invocation.env.get("PATH") or "")
    scan.budget.step(len(folders))
    found = next((f"{folder}/{name}" for folder in folders if _stays(scan, f"{folder}/{name}")), None)
    if found:
        scan.state(_Found).add(found)
    return found


def was_found(scan: Scan, path: str) -> bool:
    """To start it is then the same as to start it by its bare name."""
    return path in scan.state(_Found)


def path_entries(path: str) -> list[str]:
    """The entries of a `PATH`, as they are written."""
    return path[:_LONGEST_PATH].split(":")


def _folders(path: str) -> list[str]:
    return [folder for folder in path_entries(path) if folder.startswith("/") and is_known(folder)]


def passes_file_test(scan: Scan, option: str, path: str, cwd: str) -> bool:
    """Whether `[ -x tool ]` or the like surely succeeds. It never surely fails, as any program may make the file."""
    if not path or not notes.sees_the_disk(scan) or _is_elsewhere(scan):
        return False
    path = scan.workspace.resolve(path, cwd)
    return is_known(path) and FILE_TESTS[option](path) and _is_kept(scan, path)


def _is_elsewhere(scan: Scan) -> bool:
    return not kernel(scan) or not _LEAVES.isdisjoint(map(os.path.basename, scan.programs))


def _stays(scan: Scan, path: str) -> bool:
    """It is a program on disk, and the call has not removed it."""
    workspace = scan.workspace
    return workspace.is_file(path, "/") and os.access(workspace.resolve(path, "/"), os.X_OK) and _is_kept(scan, path)


def _is_kept(scan: Scan, path: str) -> bool:
    changes = scan.workspace.changes
    scan.budget.charge_items(len(changes))
    return not any(f"{path}/".startswith(changed) or not is_known(changed) for changed in changes)
