"""The files that a git subcommand removes or overwrites by name, as `git rm .netguard.yml` does.

A subcommand that changes whatever differs between two commits, such as `git switch`, names no file. `git clean`,
`git stash` and `git reset --hard` name none either, but what they take away can be told: what no commit has.
Where a settings file gets back the text that is staged or committed, the tamper check is given that text.
"""

import fnmatch
import os
import re

from netguard.scan import options
from netguard.scan.disk import is_checkout, upwards
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.toolkit import files, inputs, notes
from netguard.scan.values import is_open

_OPTIONS = OptionTable(dict.fromkeys("-s --source -b -B -m --message -e --exclude --directory -C".split(), 1))
_PLAIN_OPTIONS = frozenset("-q --quiet -f --force -S --staged -W --worktree -s --source -m --message".split())
_ONLY_READ = frozenset("show diff status log grep ls-files rev-parse".split())
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_PATHSPEC_MAGIC = re.compile(r"^:(?:\([^)]*\)|/)")


class _Repository:
    """What earlier commands of the call have done, which the disk does not yet show."""

    def __init__(self) -> None:
        self.may_have_changed = False
        self.unstaged: set[str] = set()  # the files for which the index now has what HEAD has


def note_changes(scan: Scan, invocation: Invocation, name: str, words: list[str]) -> None:
    _note_changes(scan, invocation, name, words)
    workspace, cwd = scan.workspace, invocation.cwd
    unstages = name == "restore" and words[:1] in (["--staged"], ["-S"]) and not workspace.uncertain
    if unstages and all(not path.startswith(("-", ":")) and workspace.is_file(path, cwd) for path in words[1:]):
        scan.state(_Repository).unstaged.update(workspace.resolve(path, cwd) for path in words[1:])
        scan.state(_Repository).may_have_changed |= any(map(invocation.env.get, _OTHER_REPOSITORY))
    elif name not in _ONLY_READ:
        scan.state(_Repository).may_have_changed = True


def _note_changes(scan: Scan, invocation: Invocation, name: str, words: list[str]) -> None:
    folder = invocation.env.first("GIT_WORK_TREE") or invocation.cwd
    if "netguard" in folder and name in ("checkout", "switch", "restore", "reset", "clean", "stash", "pull", "merge"):
        scan.workspace.touch(folder, invocation.cwd)  # in netguard's own folder, this puts back another policy
    if name not in ("rm", "mv", "clean", "checkout", "restore", "stash", "apply", "reset"):
        return
    arguments = options.parse(words, _OPTIONS)
    if arguments.has("-n", "--dry-run", "--cached", "--check", "--stat"):
        return
    if name in ("clean", "stash"):
        notes.note_sweep(scan)
    if _puts_all_back(name, arguments):
        _remove_uncommitted_hooks(scan, invocation.cwd, from_index=_source(name, arguments, words) == "index")
    if name == "mv":
        scan.run(invocation.running("mv", "--", *arguments.operands))
    elif name == "apply":
        for path in arguments.operands or ["-"]:
            files.note_patched(scan, invocation, inputs.read(scan, invocation, path))
    elif name == "rm":
        for path in _paths(arguments.operands):
            scan.workspace.remove(path, invocation.cwd)
            if path.startswith("*"):  # unlike the shell's, git's `*` matches a leading dot
                scan.workspace.remove(f".{path}", invocation.cwd)
    elif _sweeps_untracked_files(name, arguments):
        _remove_uncommitted_settings(scan, invocation.cwd, arguments)
    elif name != "reset":
        for path in _paths(_put_back(name, arguments)):
            if files.may_hold_settings(path) and scan.workspace.exists(path, invocation.cwd):
                _note_put_back(scan, invocation, path, _source(name, arguments, words))


def _note_put_back(scan: Scan, invocation: Invocation, path: str, source: str | None) -> None:
    workspace, cwd = scan.workspace, invocation.cwd
    if workspace.is_folder(path, cwd):
        workspace.remove(path, cwd)
        return
    repository = scan.state(_Repository)
    is_as_on_disk = not (repository.may_have_changed or any(map(invocation.env.get, _OTHER_REPOSITORY)))
    if source and is_as_on_disk and path.endswith((".json", ".toml")) and not workspace.has_downloads:
        is_staged = source == "index" and workspace.resolve(path, cwd) not in repository.unstaged
        text = workspace.committed_data(path, cwd, staged=is_staged)
        if not is_open(text):
            workspace.write(path, cwd, text)
            return
    if path.endswith((".json", ".toml")):  # a text that the call has written is not the one that stays
        workspace.change(path, cwd)
    else:
        workspace.touch(path, cwd)


def _source(name: str, arguments: Arguments, words: list[str]) -> str | None:
    """Where the files' text comes from: `index` or `HEAD`. None for any other commit, a merge or chosen hunks."""
    given = {option for option, _ in arguments.options}
    if not given <= _PLAIN_OPTIONS or (name != "stash" and arguments.has("-m")):
        return None
    first = next(iter(arguments.operands), None)
    if name == "stash":
        return "HEAD" if (first == "push" or words[:1] == ["--"]) and not arguments.has("-S", "--staged") else None
    if name == "restore":
        commit = arguments.last("-s", "--source")
        if commit is None and not arguments.has("-S", "--staged"):
            return "index"
        return "HEAD" if commit in (None, "HEAD") else None
    if name != "checkout":
        return None
    # git takes the first word for a commit if it can, and no commit's name starts with a dot.
    if words[:1] == ["--"] or (first and first.startswith(".")):
        return "index"
    return "HEAD" if first == "HEAD" else None


def _puts_all_back(name: str, arguments: Arguments) -> bool:
    if name == "reset":
        return arguments.has("--hard")
    if name == "stash":
        return set(arguments.operands) <= {"push", "."} or arguments.operands[0] == "save"
    if name == "checkout" and arguments.has("-f", "--force"):
        return len(arguments.operands) < 2
    return (
        name in ("checkout", "restore")
        and not _only_unstages(name, arguments)
        and any(map(_is_all, arguments.operands))
    )


def _remove_uncommitted_hooks(scan: Scan, cwd: str, *, from_index: bool) -> None:
    """Other uncommitted edits to settings go as any edit does, or few agents could use `git stash`."""
    workspace = scan.workspace
    for path in (path for pattern in files.SETTINGS for path in workspace.glob(pattern, cwd) or ()):
        if "netguard" in (workspace.read_large(path, cwd) or "") and workspace.committed_text(
            workspace.resolve(path, cwd)
        ):
            earlier = workspace.committed_data(path, cwd, staged=from_index)
            if "netguard" not in earlier and path.endswith((".json", ".toml")):
                workspace.write(path, cwd, earlier)


def _sweeps_untracked_files(name: str, arguments: Arguments) -> bool:
    if name == "stash":
        return arguments.has("-u", "--include-untracked", "-a", "--all") and set(arguments.operands) <= {"push", "."}
    return name == "clean" and set(arguments.operands) <= {".", "./"}


def _remove_uncommitted_settings(scan: Scan, cwd: str, arguments: Arguments) -> None:
    """Ignore files are not read. A harness has git ignore its `.local.` settings, and the others are seldom ignored."""
    workspace = scan.workspace
    if not any(map(is_checkout, upwards(cwd))):
        return
    takes_ignored, takes_others = arguments.has("-x", "-X", "-a", "--all"), not arguments.has("-X")
    spared = [value.strip("/") for option, value in arguments.options if option in ("-e", "--exclude")]
    for path in (path for pattern in files.SETTINGS for path in workspace.glob(pattern, cwd) or ()):
        is_taken = takes_ignored if ".local." in path else takes_others
        is_spared = any(fnmatch.filter([path, *path.split(os.sep)], pattern) for pattern in spared)
        if is_taken and not is_spared and not workspace.committed_text(workspace.resolve(path, cwd)):
            workspace.remove(path, cwd)


def _put_back(name: str, arguments: Arguments) -> list[str]:
    """The operands that may name files which get an earlier text, or go."""
    return [] if _only_unstages(name, arguments) else [word for word in arguments.operands if not _is_all(word)]


def _only_unstages(name: str, arguments: Arguments) -> bool:
    return name == "restore" and arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree")


def _is_all(pathspec: str) -> bool:
    return pathspec.rstrip("/") in (".", "..", ":")


def _paths(pathspecs: list[str]) -> list[str]:
    return [_PATHSPEC_MAGIC.sub("", one) for one in pathspecs if not one.startswith((":!", ":^", ":(exclude"))]
