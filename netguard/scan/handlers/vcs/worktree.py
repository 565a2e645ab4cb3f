"""The files that a git subcommand removes or overwrites by name, as `git rm .netguard.yml` does.

A subcommand that changes whatever differs between two commits, such as `git switch`, names no file. Where a settings
file gets back the text that is staged or committed, the tamper check is given that text.
"""

import re

from netguard.scan import options
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import sweeps
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.toolkit import files, inputs, notes
from netguard.scan.values import is_open

_OPTIONS = OptionTable(dict.fromkeys("-s --source -b -B -m --message -e --exclude --directory -C".split(), 1))
_PLAIN_OPTIONS = frozenset("-q --quiet -f --force -S --staged -W --worktree -s --source -m --message".split())
_CHANGE_FILES_OR_INDEX = frozenset("rm mv clean checkout restore stash apply reset switch add commit".split())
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
    if name not in _CHANGE_FILES_OR_INDEX:
        return
    arguments = options.parse(words, _OPTIONS)
    if arguments.has("-n", "--dry-run", "--cached", "--check", "--stat"):
        return
    if name in ("clean", "stash"):
        notes.note_sweep(scan)
    sweeps.note_taken(scan, invocation.cwd, name, arguments, words)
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
    elif name in ("checkout", "restore", "stash", "clean"):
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


def _put_back(name: str, arguments: Arguments) -> list[str]:
    """The operands that may name files which get an earlier text, or go."""
    if sweeps.only_unstages(name, arguments):
        return []
    return [word for word in arguments.operands if word.rstrip("/") not in (".", "..", ":")]


def _paths(pathspecs: list[str]) -> list[str]:
    return [_PATHSPEC_MAGIC.sub("", one) for one in pathspecs if not one.startswith((":!", ":^", ":(exclude"))]
