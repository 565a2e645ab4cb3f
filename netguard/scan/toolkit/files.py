"""The files that a command overwrites without naming each: those in a folder, an archive or a patch.

Only those are noted that may hold settings. Noting every file of a tree would cost more than the rest of the scan.
"""

import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import UNKNOWN, is_known

# As one part of a path, any number of folders: `find src -name '*.c'` gives `src/ANY_FOLDERS/UNKNOWN.c`.
ANY_FOLDERS = UNKNOWN + "\u2026"

_MOST_UNPACKED = 20_000_000  # bytes of a compressed tar archive, which must be unpacked to be listed
_MOST_LISTED = 1_000
SETTINGS = (".netguard.y*ml", ".*/settings*.json", ".*/hooks.json", ".*/config.toml")  # globs, in a project or a home
_MAY_HOLD_SETTINGS = re.compile(r"(?:^|/)(?:\.[^/.]|netguard/)|\.ya?ml$")
_PATCHED = re.compile(r"^(?:\+\+\+|---|rename from|rename to) (?:[ab]/)?([^\t\n]+)", re.M)
_OUTPUT_OPTION = re.compile(
    r"-o|-o([/.].*)|--?(?:out(?:put)?(?:[-_]?file)?|log-?file|dest(?:ination)?)(?:=(.*))?", re.I
)


class _Listing(NamedTuple):
    names: list[str]
    is_whole: bool


_UNLISTED = _Listing([], is_whole=False)


def may_hold_settings(name: str) -> bool:
    return bool(_MAY_HOLD_SETTINGS.search(name))


def note_copied(scan: Scan, invocation: Invocation, source: str, target: str) -> None:
    """`target` names the new file or folder itself. A folder that exists keeps its other files."""
    workspace, cwd = scan.workspace, invocation.cwd
    source, target = workspace.resolve(source, cwd), workspace.resolve(target, cwd)
    for name in settings_below(scan, source, target):
        workspace.copy(os.path.join(source, name), os.path.join(target, name), cwd)
    if source != target:
        workspace.copy(source, target, cwd)


def settings_below(scan: Scan, source: str, target: str) -> list[str]:
    """The files below the folder `source` that may hold settings once they lie below `target`."""
    is_hidden = os.path.basename(target).startswith(".")
    if not is_known(source) or not (is_hidden or scan.workspace.is_folder(target, os.sep)):
        return []
    scan.budget.charge_items(len(scan.workspace.changes))
    inside = os.path.join(source, "")
    written = [path.removeprefix(inside) for path in scan.workspace.changes if path.startswith(inside)]
    names = [*itertools.islice(_files_below(source), _MOST_LISTED), *written]
    return [name for name in names if name and not name.endswith("/") and (is_hidden or may_hold_settings(name))]


def note_unpacked(
    scan: Scan, invocation: Invocation, archive: str, folder: str | None, members: list[str], stripped: int = 0
) -> None:
    """`members` are those that the command line picks. Each name loses its first `stripped` parts."""
    workspace, cwd = scan.workspace, invocation.cwd
    workspace.touch(folder or ".", cwd)
    workspace.has_downloads |= workspace.is_downloaded(archive, cwd)
    listing = _Listing(members, is_whole=True) if members else _archived(scan, archive, cwd)
    names = ["/".join(name.split("/")[stripped:]) for name in listing.names]
    _note_all(scan, (os.path.join(folder or "", name) for name in names), cwd)
    if listing.is_whole:
        return
    target = workspace.resolve(folder or ".", cwd)
    # An archive that starts with one folder, as a release does, is taken to keep to it.
    tops = {os.path.normpath(name).partition(os.sep)[0] for name in names} - {"."}
    is_loose = len(tops) > 1 or any(top.startswith(".") for top in tops)
    if os.path.basename(target).startswith("."):  # such as `~/.config`
        workspace.touch(os.path.join(target, "*"), cwd)
    elif is_loose and target == workspace.home:
        workspace.touch(os.path.join(target, ".*", "*"), cwd)


def note_patched(scan: Scan, invocation: Invocation, patch: str) -> None:
    _note_all(scan, _PATCHED.findall(patch), invocation.cwd)


def _note_all(scan: Scan, names: Iterable[str], folder: str) -> None:
    for name in names:
        if may_hold_settings(name) and not name.endswith("/"):
            scan.workspace.change(name, folder)


def _files_below(top: str) -> Iterator[str]:
    """Level by level, as settings lie near the top."""
    waiting = [""]
    for folder in itertools.islice(waiting, _MOST_LISTED):
        try:
            entries = list(itertools.islice(os.scandir(os.path.join(top, folder)), _MOST_LISTED))
        except OSError:
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield folder + entry.name
            elif entry.name not in (".git", "node_modules"):
                waiting.append(f"{folder}{entry.name}/")


def _archived(scan: Scan, archive: str, cwd: str) -> _Listing:
    """The names in a zip or tar archive on disk, as far as they can be told quickly."""
    path = scan.workspace.resolve(archive, cwd)
    if not is_known(path) or not scan.workspace.is_untouched(path, cwd) or not os.path.isfile(path):
        return _UNLISTED
    import lzma
    import tarfile
    import zipfile
    import zlib

    scan.budget.step(_MOST_LISTED)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                return _Listing(zipped.namelist(), is_whole=True)
        with tarfile.open(path) as packed:
            is_plain = isinstance(packed.fileobj, io.BufferedReader)  # then a member is skipped without reading it
            return _tar_names((one.name, 0 if is_plain else one.offset_data + one.size) for one in packed)
    except (OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        return _UNLISTED


def _tar_names(members: Iterable[tuple[str, int]]) -> _Listing:
    """Each member comes with where it ends, as a small archive can unpack to any size."""
    names: list[str] = []
    for name, end in members:
        names.append(name)
        if len(names) == _MOST_LISTED or end > _MOST_UNPACKED:
            return _Listing(names, is_whole=False)
    return _Listing(names, is_whole=True)


def note_outputs(scan: Scan, invocation: Invocation) -> None:
    """For a program whose options are not all known: `-o FILE` and its like nearly always overwrite that file."""
    for word, following in itertools.pairwise([*invocation.argv[1:], ""]):
        if word.startswith("-") and (found := _OUTPUT_OPTION.fullmatch(word)):
            path = found[1] or found[2] or following
            if path and is_known(path) and not path.startswith("-") and "://" not in path:
                scan.workspace.touch(path, invocation.cwd)
