"""Calls that would change netguard itself. At the agent's own uid this is a guard rail, not a boundary."""

import functools
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from netguard import descriptors, harness_settings, paths, state
from netguard.errors import NetguardError
from netguard.model import Fault, Findings, Origin
from netguard.scan.toolkit.files import ANY_FOLDERS
from netguard.scan.values import UNKNOWN
from netguard.tampering.changes import Change, GuardedPaths, Parts, changes_to, holds_any, parts_of, spellings

_HOOKS = "an agent's hook settings"
_POLICY = "netguard's policy"
_PROJECTS_POLICY = "the project's policy"
_INSTALLATION = "netguard's installation"
_TEXT_NOT_KNOWN = (
    "netguard cannot tell the file's new text. If the hooks are to stay as they are, use the editing tool."
)
_NOT_COMMITTED = "That file, or the hook in it, is not committed. Name the files that git is to take instead."
_SWEEPS = ("git stash", "git reset", "git clean")
_NEVER_LOADED = ("", ".sh", ".py", ".md")  # by any harness, from its folder of hooks or plugins


class ProtectedPaths:
    def __init__(self, policy_files: Sequence[Path], spool: Path, env: Mapping[str, str]) -> None:
        """`policy_files` are all that the policy was read from, lists and rule files included."""
        own = {Path(f"{file.inside(paths.state_dir(env))}*"): file.what for file in state.ALL}
        own |= dict.fromkeys([*policy_files, paths.default_policy_path(env)], _POLICY)
        own[paths.managed_dir()] = "the administrator's policy"
        own[spool.with_name(f"{spool.name}*")] = state.SPOOL.what
        own[spool.with_name("events*.ocsf.jsonl*")] = state.EVENTS.what
        own |= dict.fromkeys(_installation(env), _INSTALLATION)
        self._own = GuardedPaths(own.items())
        self._settings_files = tuple(_user_settings(env))
        folders = {paths.state_dir(env): "netguard's key, log or state", paths.default_policy_path(env).parent: _POLICY}
        self._folders = GuardedPaths(folders.items())
        self._home = spellings(str(paths.home(env)))
        harnesses = descriptors.harnesses().values()
        self._in_projects = {parts_of(os.path.normpath(name)) for one in harnesses for name in one.protected.project}

    def faults(self, findings: Findings, cwd: str, workspace_files: Iterable[str]) -> Iterator[Fault]:
        policies = [parts for file in workspace_files for parts in spellings(file)]
        texts, origins = dict(findings.settings_written), dict(findings.changed_by)
        faults: dict[str, Fault] = {}
        for path in _absolute_changes(findings):
            for change in changes_to(path):
                aim = self._aim(change, texts.get(path), cwd, policies)
                if aim and aim not in faults:
                    faults[aim] = _fault(aim, path, texts.get(path), origins.get(path, Origin()))
        return (faults[aim] for aim in sorted(faults))

    def _aim(self, change: Change, text: str | None, cwd: str, project_policies: list[Parts]) -> str | None:
        """What the change would harm. `text` is what the file will hold, where that is known."""
        if own := self._own.reached_by(change):
            return own[0][1]
        if any(map(change.reaches, project_policies)):
            return _PROJECTS_POLICY
        for folder, what in self._folders.reached_by(change):
            # netguard's own folders count as a whole, unless people work in them.
            if not holds_any(folder, spellings(cwd) + self._home):
                return what
        return _HOOKS if self._changes_hooks(change, text, cwd) else None

    def _changes_hooks(self, change: Change, text: str | None, cwd: str) -> bool:
        if _guarded_settings(self._settings_files, int(time.monotonic())).reached_by(change):
            is_emptied = not (text or "").strip("{} \t\r\n")
            return is_emptied or not _keeps_hooks(os.sep.join(change.parts), text)
        return any(_changes_project_hooks(change, project, file, text, cwd) for project, file in self._aimed(change))

    def _aimed(self, change: Change) -> Iterator[tuple[Parts, Parts]]:
        """Each project folder, with a harness's file in it, that the change may reach."""
        for at, part in enumerate(change.parts):
            if part.startswith(".") or part == ANY_FOLDERS:
                project = change.parts[:at]
                yield from ((project, project + name) for name in self._in_projects if change.reaches(project + name))


def _fault(aim: str, path: str, text: str | None, origin: Origin) -> Fault:
    fault = replace(Fault.tampering(aim), origin=origin)
    if origin.outline in _SWEEPS and aim in (_HOOKS, _PROJECTS_POLICY):
        return replace(fault, detail=f"{fault.detail} {_NOT_COMMITTED}")
    if aim == _HOOKS and text is None and path.endswith((".json", ".toml")):
        return replace(fault, detail=f"{fault.detail} {_TEXT_NOT_KNOWN}")
    return fault


def _absolute_changes(findings: Findings) -> list[str]:
    """A path that is not known at all may lie in any folder that the call enters, as in `cd DIR && rm $(ls)`."""
    changes = list(filter(os.path.isabs, findings.changes))
    if any(path.rstrip(os.sep) == UNKNOWN for path in findings.changes):
        changes += [os.path.join(folder, UNKNOWN) for folder in findings.folders]
    return changes


def _changes_project_hooks(change: Change, project: Parts, file: Parts, text: str | None, cwd: str) -> bool:
    """Removing a file can only take out netguard's own hook. Writing one can also switch off the user's."""
    path = os.sep.join(file)
    if change.removes or ANY_FOLDERS in change.parts:
        return _holds_our_hook(path)
    if _keeps_hooks(path, text) or _is_other_script(change, file):
        return False
    is_in_use = holds_any(project, spellings(cwd)) or os.path.exists(os.sep.join((*project, ".git")))
    return is_in_use or _holds_our_hook(path) or (text is not None and _switches_hooks_off(path, text))


def _is_other_script(change: Change, folder: Parts) -> bool:
    """Projects keep git's hooks in `.github/hooks` too. A new name might be a folder, which Copilot would read."""
    path = os.sep.join(change.parts)
    return len(change.parts) > len(folder) and Path(path).suffix in _NEVER_LOADED and os.path.isfile(path)


def _keeps_hooks(path: str, text: str | None) -> bool:
    settings = harness_settings.EditableSettings.at(path) if text is not None else None
    return settings is not None and settings.keeps_hooks(text)


def _switches_hooks_off(path: str, text: str) -> bool:
    """In a scratch folder hooks may be tried out, but an agent could be started there with them off."""
    try:
        settings = harness_settings.parse(text, Path(path).suffix)
    except NetguardError:
        return False
    switches = (key for one in descriptors.harnesses().values() for key in one.protected.switches)
    return any(descriptors.value_at(settings, key) is not None for key in switches) or "NETGUARD_" in text


def _holds_our_hook(path: str) -> bool:
    """Or may hold it, and cannot be read. A folder of hooks or plugins holds what its files do."""
    if not paths.is_possible(path):
        return False
    try:
        files = sorted(Path(path).iterdir()) if os.path.isdir(path) else [Path(path)]
        return any("netguard" in harness_settings.read(file) for file in files if not file.is_dir())
    except (NetguardError, OSError):
        return True


def _user_settings(env: Mapping[str, str]) -> Iterator[Path]:
    for harness in descriptors.harnesses().values():
        yield from (harness.home(env) / name for name in harness.protected.user)
        if managed := harness.managed_file():
            yield managed


@functools.lru_cache(4)
def _guarded_settings(files: tuple[Path, ...], _second: int) -> GuardedPaths:
    """Their links are followed anew each second: a dotfile manager may move them while the policy stays loaded."""
    return GuardedPaths((file, _HOOKS) for file in files)


def _installation(env: Mapping[str, str]) -> Iterator[Path]:
    """The package and its command."""
    if paths.is_installed():
        yield Path(__file__).parents[1].with_name("netguard*")
        yield Path(sys.executable).with_name(paths.COMMAND)
    yield from map(Path, paths.commands_on(env.get("PATH", "")))
