"""Whether a change reaches a protected path.

A change is a path that a call writes, or, with a final slash, removes with all below it. It may hold globs, and `find`
gives one with a part that stands for any folders. Both it and each protected path are compared part by part, as written
and with their links followed.
"""

import fnmatch
import glob
import itertools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from netguard import paths
from netguard.scan.toolkit.files import ANY_FOLDERS
from netguard.scan.values import HOLE

Parts = tuple[str, ...]

_LONGEST_PATH = 4096  # realpath takes the square of a path's length, and the system takes no longer one than this
_PATTERN = re.compile(rf"[*?[]|{ANY_FOLDERS}")
_IGNORES_CASE = sys.platform in ("darwin", "win32")


class Change(NamedTuple):
    parts: Parts
    removes: bool
    is_pattern: bool

    def reaches(self, protected: Parts) -> bool:
        """It is to the protected path or inside it, or removes a folder above it."""
        if ANY_FOLDERS in self.parts:
            return self._finds(protected)
        return (self.removes or len(self.parts) >= len(protected)) and all(map(_may_be_same, protected, self.parts))

    def _finds(self, protected: Parts) -> bool:
        """A search finds only what exists, and its `*` matches a leading dot too."""
        root = self.parts[: self.parts.index(ANY_FOLDERS)]
        if not all(map(_may_be_same, protected, root)):
            return False
        if len(root) >= len(protected):
            return True
        wanted = HOLE.sub("*", glob.escape(self.parts[-1]))
        for path in glob.iglob(glob.escape(os.sep.join(protected)).replace("[*]", "*")):
            below = parts_of(path)[len(root) :]
            if fnmatch.filter(below if self.removes else below[-1:], wanted):
                return True
        return False


class GuardedPaths:
    """Paths, each with what it holds. Most changes are near none of them, which a few look-ups tell."""

    def __init__(self, named: Iterable[tuple[Path | str, str]]) -> None:
        self._paths = [(parts, what) for path, what in named for parts in spellings(str(path))]
        self._heads = {tuple(itertools.takewhile(lambda part: "*" not in part, parts)) for parts, _ in self._paths}
        self._depths = set(map(len, self._heads))
        self._above = {head[:depth] for head in self._heads for depth in range(len(head))}

    def reached_by(self, change: Change) -> list[tuple[Parts, str]]:
        parts = change.parts
        is_near = parts in self._above or not self._heads.isdisjoint([parts[:depth] for depth in self._depths])
        if not (is_near or change.is_pattern):
            return []
        return [(path, what) for path, what in self._paths if change.reaches(path)]


def changes_to(path: str) -> list[Change]:
    """One for each of its spellings."""
    removes = path.endswith(os.sep)
    return [Change(parts, removes, is_pattern=bool(_PATTERN.search("".join(parts)))) for parts in spellings(path)]


def spellings(path: str) -> list[Parts]:
    path = path[:_LONGEST_PATH]
    return [parts_of(spelling) for spelling in {path, paths.real(path)}]


def parts_of(path: str) -> Parts:
    return tuple((path.lower() if _IGNORES_CASE else path).rstrip(os.sep).split(os.sep))


def holds_any(folder: Parts, others: Iterable[Parts]) -> bool:
    return any(other[: len(folder)] == folder for other in others)


def _may_be_same(protected: str, changed: str) -> bool:
    """Either may be a glob. The shell's `*` does not match a leading dot."""
    if protected == changed:
        return True
    if "*" in protected and fnmatch.fnmatch(changed, protected):
        return True
    is_glob = "*" in changed or "?" in changed or "[" in changed
    is_as_hidden = protected.startswith(".") == changed.startswith(".")
    return is_glob and is_as_hidden and fnmatch.fnmatch(protected.removesuffix("*"), changed[:200])
