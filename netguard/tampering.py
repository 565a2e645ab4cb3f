"""Calls that would change netguard itself. At the agent's own uid this is a guard rail, not a boundary."""

import fnmatch
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from netguard.model import Fault, Reason
from netguard.policy.workspace_files import FILE_NAMES

_ADVICE = "Only the user may change that; ask them to."


class ProtectedPaths:
    def __init__(self, own: Mapping[Path, str]) -> None:
        """`own` maps each file or folder to what it is, in words."""
        self._own = {spelling: what for path, what in own.items() for spelling in _spellings(str(path))}

    def faults(self, changes: Iterable[str], workspace_files: Iterable[str]) -> Iterator[Fault]:
        protected = self._own | dict.fromkeys(workspace_files, FILE_NAMES[0])
        touched = (what for change in changes for path, what in protected.items() if _reaches(change, path))
        for what in dict.fromkeys(touched):
            yield Fault(Reason.TAMPERING, f"the call would change {what}. {_ADVICE}")


def _spellings(path: str) -> set[str]:
    return {path, os.path.realpath(path)}


def _reaches(change: str, protected: str) -> bool:
    """One is the other or lies inside it. `change` may hold globs."""
    return any(
        all(map(fnmatch.fnmatch, protected.split(os.sep), spelling.split(os.sep))) for spelling in _spellings(change)
    )
