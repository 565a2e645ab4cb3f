"""Which checkout a folder belongs to. Agents work in linked worktrees, which count as the project itself."""

import functools
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import paths

_LONGEST_POINTER = 8192


class Location(NamedTuple):
    real: str
    main: str | None  # in a linked worktree, the same folder in the checkout from which that was made


class Remembered(NamedTuple):
    """What a run keeps of its project. Its command can swap a folder for a link, or make it another's worktree."""

    contents: dict[str, list[bytes]]  # each that a workspace file has had, by its path
    locations: Mapping[str, Location]  # of the run's folders, before the command started


def locate(folder: str) -> Location:
    real = os.path.realpath(folder)
    for top in paths.upwards(real):
        if main := _main_checkout(Path(top)):
            return Location(real, str(main / Path(real).relative_to(top)))
    return Location(real, None)


def in_main_checkout(real_folder: str) -> str | None:
    """For a folder in a linked worktree, the same folder in the checkout from which that was made."""
    return _in_main_checkout(real_folder, int(time.monotonic()))


@functools.lru_cache(1024)
def _in_main_checkout(real_folder: str, _second: int) -> str | None:
    """Finding it costs more than a decision, so an answer may be a second old."""
    return locate(real_folder).main if paths.is_possible(real_folder) else None


def _main_checkout(top: Path) -> Path | None:
    """`TOP/.git` names `MAIN/.git/worktrees/NAME`, whose file `gitdir` names `TOP/.git` (gitrepository-layout(5))."""
    own_folder = _pointed_at(top / ".git")
    if not own_folder or own_folder.parts[-3:-1] != (".git", "worktrees"):
        return None
    # Without the way back, an unpacked archive could claim any project's entries.
    return own_folder.parents[2] if _pointed_at(own_folder / "gitdir") == top / ".git" else None


def _pointed_at(file: Path) -> Path | None:
    if not os.path.isfile(file):
        return None
    try:
        with file.open("rb") as stream:
            target = os.fsdecode(stream.read(_LONGEST_POINTER)).strip().removeprefix("gitdir: ")
        return Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None
