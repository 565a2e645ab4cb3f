"""The settings that git takes away without naming them, as `git stash`, `git reset --hard` and `git clean` do.

Two things count: a settings file that no commit has, and netguard's hook where it is an uncommitted edit. Other
uncommitted edits to settings go as any edit does, or few agents could use `git stash`.
"""

import fnmatch
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from netguard.scan.disk import is_checkout, upwards
from netguard.scan.driver import Scan
from netguard.scan.options import Arguments
from netguard.scan.toolkit import files

_FROM_THE_TOP = (":/", ":/.", ":(top)")
_FROM_HERE = (".", "./", "..", "../", "*", ":")


class _Sweep(NamedTuple):
    pathspecs: list[str]
    source: Literal["index", "HEAD", None]  # whose text tracked files get; None if they stay
    takes_untracked: bool = False
    takes_ignored: bool = False


class _Index:
    """What earlier commands of the call have done to it."""

    has_everything = False  # as after `git add -A`
    is_all_committed = False  # as after `git add -A && git commit`
    may_be_reset = False


def note_taken(scan: Scan, cwd: str, name: str, arguments: Arguments, words: list[str]) -> None:
    index = scan.state(_Index)
    if name == "reset" and arguments.operands:  # `git reset --hard HEAD~` takes a new commit back
        index.is_all_committed = False
    if name == "add":
        is_of_all = bool(_of_folders(arguments.operands)) if arguments.operands else arguments.has("-A", "--all")
        index.has_everything |= is_of_all
    elif name == "commit":
        index.is_all_committed |= index.has_everything and not arguments.operands
    elif sweep := _sweep(name, arguments, words):
        spared = [value.strip("/") for value in arguments.all("-e", "--exclude")]
        for path in _settings_in_reach(scan, cwd, sweep.pathspecs):
            relative = os.path.relpath(path, cwd)
            if not any(fnmatch.filter([relative, *relative.split(os.sep)], pattern) for pattern in spared):
                _note_swept(scan, path, sweep)
    index.may_be_reset |= name in ("reset", "restore")


def only_unstages(name: str, arguments: Arguments) -> bool:
    return name == "restore" and arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree")


def _sweep(name: str, arguments: Arguments, words: list[str]) -> _Sweep | None:
    operands = arguments.operands
    if name == "clean":
        return _Sweep(operands or ["."], None, not arguments.has("-X"), arguments.has("-x", "-X"))
    if name == "stash":
        return _stash(arguments, words)
    if name == "reset":
        return _Sweep([":/"], "HEAD") if arguments.has("--hard") else None
    if name == "restore" and not only_unstages(name, arguments):
        return _Sweep(operands, "HEAD" if arguments.has("-S", "--staged", "-s", "--source") else "index")
    if name not in ("checkout", "switch"):
        return None
    if _of_folders(operands):
        return _Sweep(operands, "index" if _of_folders(operands[:1]) else "HEAD")
    names_files = "--" in words or len(operands) > 1
    return _Sweep([":/"], "HEAD") if arguments.has("-f", "--force", "--discard-changes") and not names_files else None


def _stash(arguments: Arguments, words: list[str]) -> _Sweep | None:
    action, *rest = arguments.operands if words and not words[0].startswith("-") else ["push", *arguments.operands]
    if action not in ("push", "save"):
        return None
    takes_all = arguments.has("-a", "--all")
    return _Sweep(
        rest if rest and action == "push" else [":/"],
        "index" if arguments.has("-k", "--keep-index") else "HEAD",
        takes_untracked=takes_all or arguments.has("-u", "--include-untracked"),
        takes_ignored=takes_all,
    )


def _of_folders(pathspecs: list[str]) -> list[str]:
    return [one for one in pathspecs if one in _FROM_HERE or one in _FROM_THE_TOP]


def _settings_in_reach(scan: Scan, cwd: str, pathspecs: list[str]) -> Iterator[str]:
    """Those of the folder in which git runs, and of the folders above it that the pathspecs take in."""
    top = next(filter(is_checkout, upwards(cwd)), None)
    wanted = _of_folders(pathspecs)
    if not top or not wanted:
        return
    if any(one in _FROM_THE_TOP for one in wanted):
        highest = top
    else:
        highest = os.path.dirname(cwd) if any(one.startswith("..") for one in wanted) else cwd
    for folder in upwards(cwd):
        for pattern in files.SETTINGS:
            yield from (os.path.join(folder, path) for path in scan.workspace.glob(pattern, folder) or ())
        if folder in (highest, top):
            return


def _note_swept(scan: Scan, path: str, sweep: _Sweep) -> None:
    workspace, index = scan.workspace, scan.state(_Index)
    committed, staged = workspace.committed_text(path), workspace.staged_text(path)
    # Ignore files are not read. A harness has git ignore its `.local.` settings, and the others are seldom ignored.
    is_ignored = ".local." in os.path.basename(path)
    if index.is_all_committed and not (is_ignored or sweep.takes_ignored or index.may_be_reset):
        return
    is_from_index = sweep.source == "index" and bool(staged) and not index.may_be_reset
    if committed:
        earlier = staged if is_from_index else committed
        if sweep.source and "netguard" not in earlier and _may_hold_our_hook(scan, path):
            workspace.write(path, os.sep, workspace.committed_data(path, os.sep, staged=is_from_index))
        return
    if staged or (index.has_everything and not is_ignored):
        is_taken = sweep.source == "HEAD" or (sweep.takes_untracked and index.may_be_reset)
    else:
        is_taken = sweep.takes_ignored if is_ignored else sweep.takes_untracked
    if is_taken:
        workspace.remove(path, os.sep)


def _may_hold_our_hook(scan: Scan, path: str) -> bool:
    return path.endswith((".json", ".toml")) and "netguard" in (scan.workspace.read_large(path, os.sep) or "")
