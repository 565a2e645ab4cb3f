"""The `git` command: its own options, aliases and hooks, and the subcommands that stay on this machine.

A subcommand with a rule of its own is started as `git-NAME`, with git's options turned into variables, as git does.
"""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.scan import rules
from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import gitconfig, worktree
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import conceal, is_secret_name
from netguard.scan.toolkit import inputs, launch, notes
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

# An alias cannot hide one of these, so they need no look at any file.
_LOCAL = frozenset(
    """add am annotate apply blame bugreport bundle cat-file check-attr check-ignore check-mailmap check-ref-format
    checkout-index cherry cherry-pick clean column commit-graph commit-tree count-objects credential daemon describe
    diagnose diff diff-files diff-index diff-tree fast-export fast-import fmt-merge-msg for-each-ref format-patch fsck
    gc grep gui hash-object help index-pack instaweb interpret-trailers log ls-files ls-tree mailinfo maintenance
    merge-base merge-file merge-tree mergetool mktag mktree mv name-rev notes pack-objects pack-refs patch-id prune
    range-diff read-tree reflog repack replace rerere reset restore rev-list revert rm shortlog show show-branch
    show-ref sparse-checkout stage stash status stripspace symbolic-ref tag unpack-objects update-index update-ref
    update-server-info var verify-commit verify-pack verify-tag version whatchanged write-tree filter-repo""".split()
)
_KEEP_THE_COMMIT = frozenset("show diff status log grep ls-files rev-parse add stash".split())
_COMMAND_VARIABLES = ("GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_EXTERNAL_DIFF")
_SCOPES = {"--global": "~/.gitconfig", "--system": "/etc/gitconfig"}
_HARMLESS = ("cat", "true", ":")  # what harnesses set them to
_COMMAND_KEYS = re.compile(
    r"core\.(?:pager|editor|fsmonitor|askpass)|sequence\.editor|diff\.external|gpg\.program|pager\..*"
    r"|credential\.(?:.*\.)?helper|filter\..*\.(?:clean|smudge|process)|diff\..*\.(?:textconv|command)"
)


class _ConfiguredCommands(list[str]):
    """Commands that `git config` has set earlier in the call, and that any later subcommand may run."""


class _History:
    may_have_moved = False  # an earlier command of the call may have made another commit the current one


def git(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not arguments.operands or arguments.operands[1:2] == ["--help"] or arguments.operands[1:] == ["-h"]:
        return UNKNOWN
    name, *words = arguments.operands
    if arguments.options:
        invocation = _apply_options(scan, invocation, arguments)
    for command in (*map(invocation.env.get, _COMMAND_VARIABLES), *scan.state(_ConfiguredCommands)):
        if command and command not in _HARMLESS and notes.is_first(scan, "git command", command):
            launch.shell(scan, replace(invocation, stdin=""), command)
    worktree.note_changes(scan, invocation, name, words)
    if name not in _KEEP_THE_COMMIT:
        scan.state(_History).may_have_moved = True
    if name == "show" and len(words) == 1 and words[0].startswith("HEAD:") and invocation.captured:
        return _committed_file(scan, invocation, words[0].removeprefix("HEAD:"))
    if name in _LOCAL:
        return UNKNOWN
    if not is_known(name):
        scan.unknown_code(name)
        return UNKNOWN
    entry = rules.shipped().entries.get(f"git-{name}")
    is_built_in = entry is not None and entry.file.stem != "git-addons"
    if not is_built_in and (alias := Config(scan, invocation).last(f"alias.{name.lower()}")):
        if alias.value.startswith("!"):
            return launch.shell(scan, _at_top(scan, invocation), alias.value[1:], words, alias.via)
        return launch.program(scan, invocation, ["git", *inputs.split(alias.value), *words], alias.via)
    return scan.run(invocation.running(f"git-{name}", *words))


def _apply_options(scan: Scan, invocation: Invocation, arguments: Arguments) -> Invocation:
    invocation = launch.in_folder(scan, invocation, *arguments.all("-C"))
    if folder := arguments.last("--git-dir"):
        invocation = launch.with_variables(invocation, {"GIT_DIR": scan.workspace.resolve(folder, invocation.cwd)})
    if folder := arguments.last("--work-tree"):
        invocation = launch.with_variables(invocation, {"GIT_WORK_TREE": folder})
    from_variables = inputs.pairs(arguments.all("--config-env")).items()
    given = arguments.all("-c") + [f"{key}={invocation.env.get(name) or UNKNOWN}" for key, name in from_variables]
    for key, value in inputs.pairs(given).items():
        if _COMMAND_KEYS.fullmatch(key.lower()) and value:
            launch.shell(scan, invocation, value.removeprefix("!"))
    return gitconfig.with_settings(invocation, given)


def _at_top(scan: Scan, invocation: Invocation) -> Invocation:
    repository = gitconfig.find_repository(scan, invocation)
    return replace(invocation, cwd=repository.top) if repository else invocation


def _committed_file(scan: Scan, invocation: Invocation, name: str) -> str:
    """Agents compare with the old code: `git show HEAD:app.py > old.py && python old.py`."""
    if scan.state(_History).may_have_moved or scan.workspace.has_downloads or invocation.env.get("GIT_DIR"):
        return UNKNOWN
    folder = invocation.cwd if name.startswith(".") else _at_top(scan, invocation).cwd
    return scan.workspace.committed_data(name, folder)


def run_hooks(scan: Scan, invocation: Invocation, config: Config, names: str, words: Sequence[str] = ()) -> None:
    if not (repository := config.repository):
        return
    folder = scan.workspace.resolve(config.get("core.hookspath") or f"{repository.common}/hooks", repository.top)
    folder = folder.removesuffix("/_")  # husky's stubs there only run the file of the same name one level up
    for name in names.split():
        path = f"{folder}/{name}"
        if scan.workspace.exists(path, "/") and notes.is_first(scan, "hook", path):
            scan.script(replace(invocation, argv=[path, *words], cwd=repository.top, stdin=UNKNOWN))


def commit(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    checks = "" if arguments.has("-n", "--no-verify") else "pre-commit commit-msg"
    names = f"{checks} prepare-commit-msg post-commit"
    run_hooks(scan, invocation, Config(scan, invocation), names, [".git/COMMIT_EDITMSG"])
    return UNKNOWN


def merge(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    run_hooks(scan, invocation, Config(scan, invocation), "pre-merge-commit post-merge")
    return UNKNOWN


def checkout(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The branch decides which remote a later `git pull` or `git push` uses."""
    config = Config(scan, invocation)
    fresh = arguments.last("-b", "-B", "-c", "-C", "--create", "--orphan")
    target = arguments.operands[0] if arguments.operands else ""
    if repository := config.repository:
        remote, slash, rest = target.partition("/")
        if slash and config.all(f"remote.{remote}.url") and (fresh or arguments.has("-t", "--track")):
            fresh = fresh or rest
            gitconfig.assign(scan, repository.config_file, f"branch.{fresh}.remote", remote)
        if branch := fresh or (target if config.all(f"branch.{target}.remote") else None):
            scan.workspace.write("HEAD", repository.folder, f"ref: refs/heads/{branch}\n")
    run_hooks(scan, invocation, config, "post-checkout")
    return UNKNOWN


def _current_branch(scan: Scan, invocation: Invocation) -> str:
    branches = Config(scan, invocation).branches if invocation.captured else []
    return f"{branches[0]}\n" if len(branches) == 1 else UNKNOWN


def branch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("--show-current"):
        return _current_branch(scan, invocation)
    if upstream := arguments.last("-u", "--set-upstream-to"):
        config = Config(scan, invocation)
        name = (arguments.operands or config.branches or ["main"])[-1]
        gitconfig.assign(scan, own_file(scan, invocation), f"branch.{name}.remote", upstream.partition("/")[0])
    return UNKNOWN


def note_folder(scan: Scan, folder: str) -> None:
    """Only a folder that is sure to be made: a `cd` that fails leaves the next command in the outer repository."""
    if not scan.workspace.uncertain and not scan.workspace.exists(folder, "/"):
        scan.workspace.new_folders.add(folder)


def init(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    folder = launch.in_folder(scan, invocation, *arguments.operands[:1]).cwd
    note_folder(scan, folder)
    if arguments.has("--bare"):
        for name in ("HEAD", "config"):
            scan.workspace.write(name, folder, "\n", append=True)
    elif not scan.workspace.exists(".git", folder):
        scan.workspace.write(".git/config", folder, "\n", append=True)
    return UNKNOWN


def worktree_add(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands and (repository := gitconfig.find_repository(scan, invocation)):
        scan.workspace.write(f"{arguments.operands[0]}/.git", invocation.cwd, f"gitdir: {repository.common}\n")
    return UNKNOWN


def rev_parse(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    asked = [name for name, _ in arguments.options]
    if asked in (["--show-toplevel"], ["--git-dir"], ["--absolute-git-dir"]) and not arguments.operands:
        if repository := gitconfig.find_repository(scan, invocation):
            return (repository.top if asked == ["--show-toplevel"] else repository.folder) + "\n"
        return invocation.cwd + "\n" if asked == ["--show-toplevel"] else UNKNOWN
    if asked == ["--abbrev-ref"] and arguments.operands == ["HEAD"]:
        return _current_branch(scan, invocation)
    is_hash = len(arguments.operands) == 1 and set(asked) <= {"--short", "--verify", "-q", "--quiet"}
    return OPAQUE + "\n" if is_hash else UNKNOWN


def own_file(scan: Scan, invocation: Invocation) -> str:
    repository = gitconfig.find_repository(scan, invocation)
    return repository.config_file if repository else os.path.join(invocation.cwd, ".git/config")


def printed(key: str, value: str) -> str:
    """A setting as output, without any secret in it."""
    if is_secret_name(key.rpartition(".")[2]) or key.endswith("extraheader"):
        return conceal(value) + "\n"
    return re.sub(r"^(https?://)[^/@]*@", rf"\1{OPAQUE}@", value) + "\n"


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    action, *words = arguments.operands or [""]
    if action not in ("get", "set", "unset"):
        action, words = "", arguments.operands
    if not words or arguments.has("--get-regexp", "--get-urlmatch", "--rename-section", "--remove-section"):
        return UNKNOWN
    key = gitconfig.normal_key(words[0])
    named = arguments.last("-f", "--file")
    scoped = next((file for option, file in _SCOPES.items() if arguments.has(option)), None)
    path = scan.workspace.resolve(named or scoped or own_file(scan, invocation), invocation.cwd)
    if action == "unset" or arguments.has("--unset", "--unset-all"):
        gitconfig.assign(scan, path, key, None)
    elif len(words) > 1 and action != "get" and not arguments.has("--get", "--get-all"):
        gitconfig.assign(scan, path, key, words[1], add=arguments.has("--add", "--append"))
        if _COMMAND_KEYS.fullmatch(key):  # the next git command may run it
            scan.state(_ConfiguredCommands).append(words[1].removeprefix("!"))
    elif not named and (value := Config(scan, invocation).get(key)):
        return printed(key, value)
    return UNKNOWN
