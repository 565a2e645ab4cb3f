"""Calls that would change netguard itself. At the agent's own uid this is a guard rail, not a boundary."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from netguard import paths
from netguard.model import Fault

_HOOKS = "an agent's hook settings"

# Each harness's folder, the variable that moves it, and the files there that can switch a hook off.
_USER_SETTINGS = (
    (".claude", "CLAUDE_CONFIG_DIR", "settings.json"),
    (".codex", "CODEX_HOME", "hooks.json config.toml"),
    (".cursor", "", "hooks.json"),
    (".copilot", "COPILOT_HOME", "hooks settings.json config.json"),
    (".dsh", "DSH_HOME", "cordis.patch.yml profiles/*/cordis.patch.yml"),
    (".gemini", "", "settings.json"),
    ("", "GEMINI_CLI_HOME", ".gemini/settings.json"),  # this variable stands for the home folder itself
)
_PROJECT_SETTINGS = re.compile(
    r"/(?:\.claude(?:/settings(?:\.local)?\.json)?|\.codex(?:/hooks\.json|/config\.toml)?|\.gemini(?:/settings\.json)?"
    r"|\.cursor(?:/hooks\.json)?|\.github/hooks(?:/.*)?|\.github/copilot(?:/settings(?:\.local)?\.json)?)$",
    re.I,
)
_STATE_FILES = (
    "policy.yaml",
    "hmac.key",
    "install-uid",
    "alerts.sqlite*",
    "registries*",
    "resident",
    "heads",
    "rollups",
)


class ProtectedPaths:
    def __init__(self, policy_files: Sequence[Path], spool: Path, env: Mapping[str, str]) -> None:
        home, state = Path(env.get("HOME") or Path.home()), paths.state_dir(env)
        own = {state / name: "netguard's key or state" for name in _STATE_FILES}
        own |= dict.fromkeys([*policy_files, paths.default_policy_path(env)], "netguard's policy")
        own[spool.with_name(f"{spool.name}*")] = "netguard's log"
        for folder, variable, names in _USER_SETTINGS:
            own |= {
                Path(os.path.expanduser(env.get(variable) or home / folder), name): _HOOKS for name in names.split()
            }
        if (package := Path(__file__).parent).parent.name in ("site-packages", "dist-packages"):
            own[package.with_name("netguard*")] = "netguard's installation"
        self._own = [(parts, what) for path, what in own.items() for parts in _spellings(str(path))]
        self._state = _spellings(str(state))
        self._home = _spellings(str(home))

    def faults(self, changes: Iterable[str], cwd: str, workspace_files: Iterable[str]) -> Iterator[Fault]:
        protected = self._own + [
            (parts, "the project's policy") for file in workspace_files for parts in _spellings(file)
        ]
        # The whole state folder counts, unless people work in it.
        in_use = [*_spellings(cwd), *self._home]
        if not any(folder[: len(state)] == state for state in self._state for folder in in_use):
            protected += [(state, "netguard's key, log or state") for state in self._state]
        touched = {
            next((what for path, what in protected if _reaches(parts, path, change.endswith(os.sep))), None)
            or (_HOOKS if _PROJECT_SETTINGS.search("/".join(parts)) else None)
            for change in changes
            if os.path.isabs(change)
            for parts in _spellings(change)
        }
        return map(Fault.tampering, sorted(filter(None, touched)))


def _spellings(path: str) -> list[list[str]]:
    # realpath takes the square of a path's length, and the system takes no longer one than this.
    return [spelling.rstrip(os.sep).split(os.sep) for spelling in {path, os.path.realpath(path[:4096])}]


def _reaches(change: list[str], protected: list[str], removes: bool) -> bool:
    """The change is to the protected path or inside it, or removes a folder above it. Either may hold globs."""
    return (removes or len(change) >= len(protected)) and all(map(_may_be_same, protected, change))


def _may_be_same(protected: str, changed: str) -> bool:
    if protected == changed:
        return True
    if "*" in protected and fnmatch.fnmatch(changed, protected):
        return True
    is_glob = "*" in changed or "?" in changed
    return (
        is_glob and protected.startswith(".") == changed.startswith(".") and fnmatch.fnmatch(protected, changed[:200])
    )
