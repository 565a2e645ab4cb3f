"""Whether an administrator's hook is out of the users' hands, and within their reach."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from netguard.harness import boot


def faults_of_installation() -> Iterator[str]:
    """Of this Python and this copy of netguard, which a hook installed now would name."""
    for program in (sys.executable, boot.__file__):
        yield from faults(Path(program))


def faults(file: Path) -> Iterator[str]:
    """The first step of its path that a user can change, and the first that a user cannot pass."""
    if not file.exists():
        return
    if sys.platform == "win32":
        # The rights are not read: by default everyone can read an administrator's file below these, and not change it.
        # In ProgramData anyone can add a file, which beside Python would be code.
        names = ["PROGRAMFILES", "PROGRAMFILES(X86)", *([] if file.suffix in (".exe", ".py") else ["PROGRAMDATA"])]
        folders = filter(None, map(os.environ.get, names))
        if not any(map(file.is_relative_to, folders)):
            yield f"{file} is outside Program Files, where other accounts may be able to change it or unable to run it"
        return
    real = Path(os.path.realpath(file))
    steps = {path: path.stat() for path in (*reversed(file.parents), *reversed(real.parents), real)}
    if changeable := next((path for path, status in steps.items() if _others_can_change(status)), None):
        yield f"others than root can change {changeable}, and so what the managed hook does"
    if closed := next((path for path, status in steps.items() if not _others_can_read(status)), None):
        yield f"other accounts cannot read {closed}, so the managed hook fails for them"


def is_anothers(path: Path) -> bool:
    return sys.platform != "win32" and path.exists() and path.stat().st_uid != os.geteuid()


def _others_can_change(status: os.stat_result) -> bool:
    is_shared = status.st_mode & stat.S_IWOTH or (status.st_mode & stat.S_IWGRP and status.st_gid != 0)
    return status.st_uid != 0 or bool(is_shared and not status.st_mode & stat.S_ISVTX)


def _others_can_read(status: os.stat_result) -> bool:
    return bool(status.st_mode & (stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH))
