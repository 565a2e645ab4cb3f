"""Putting the hook into a harness's user settings, and taking it out."""

import contextlib
import difflib
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import paths
from netguard.errors import NetguardError
from netguard.harness import dsh_settings, hook_settings
from netguard.harness.catalogue import HARNESSES
from netguard.policy.loading import load_policy
from netguard.policy.schema import Config
from netguard.resident import launch

PolicyPath = str | os.PathLike[str] | None

MAX_SETTINGS = 4_000_000


class Change(NamedTuple):
    file: Path
    before: str
    after: str
    summary: tuple[str, ...]  # lines for the user: what happened, and what to do next

    @property
    def diff(self) -> list[str]:
        old, new, name = self.before.splitlines(), self.after.splitlines(), str(self.file)
        return list(difflib.unified_diff(old, new, name, name, lineterm=""))


def found_harnesses(env: Mapping[str, str] = os.environ) -> list[str]:
    """Those that have a settings folder, or a program on the path."""
    return [
        name
        for name, harness in HARNESSES.items()
        if harness.home(env).is_dir() or shutil.which(harness.program, path=env.get("PATH", ""))
    ]


def install(name: str, policy: PolicyPath = None, env: Mapping[str, str] = os.environ, dry_run: bool = False) -> Change:
    """Raises InvalidPolicy before it touches anything: with a broken policy the hook would refuse every download."""
    harness = HARNESSES[name]
    config = load_policy(policy, env).config
    file = harness.settings(env)
    before = read_settings(file)
    pinned = _pinned(policy, env)
    with errors_in(file):
        if name == "dsh":
            profiles = [read_settings(each) for each in sorted(file.parent.glob(f"profiles/*/{file.name}"))]
            after = dsh_settings.with_plugin(before, [*launch.command("dsh"), *pinned], served_tools(config), profiles)
        else:
            hook = hook_settings.entry(harness, [*launch.command("hook"), "--harness", name, *pinned])
            after = hook_settings.with_hook(harness, before, hook)
    if after == before:
        summary = [f"netguard is already installed for {harness.title}, in {file}."]
    else:
        summary = [f"{'Would install' if dry_run else 'Installed'} netguard for {harness.title}, in {file}."]
    if config.mode == "audit":
        summary.append(f"Audit mode: calls are recorded, none refused. The policy is {paths.policy_path(policy, env)}.")
    return _apply(Change(file, before, after, (*summary, harness.next_step)), dry_run)


def uninstall(name: str, env: Mapping[str, str] = os.environ, dry_run: bool = False) -> Change:
    harness = HARNESSES[name]
    file = harness.settings(env)
    before = read_settings(file)
    with errors_in(file):
        after = dsh_settings.without_plugin(before) if name == "dsh" else hook_settings.without_hook(harness, before)
    if after == before:
        return Change(file, before, after, (f"netguard is not installed for {harness.title}, in {file}.",))
    if name == "copilot" and hook_settings.read(after).keys() <= {"version"}:  # the file is netguard's own
        after = ""
    summary = f"{'Would remove' if dry_run else 'Removed'} netguard from {file}. The policy and the log stay."
    return _apply(Change(file, before, after, (summary,)), dry_run)


def served_tools(config: Config) -> list[str]:
    """With no search provider in the policy, dsh keeps its own."""
    wanted = {"web_fetch": config.fetch.enabled, "web_search": config.search.enabled and config.search.providers}
    return [tool for tool, served in wanted.items() if served]


def read_settings(file: Path) -> str:
    """Empty if there is no such file. A BOM and the line endings are kept."""
    if not file.exists():
        return ""
    with errors_in(file):
        if not file.is_file() or file.stat().st_size > MAX_SETTINGS:
            raise NetguardError(f"not a regular file of at most {MAX_SETTINGS:,} bytes")
        return file.read_bytes().decode()


@contextlib.contextmanager
def errors_in(file: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise NetguardError(f"{file}: not UTF-8 text") from None
    except NetguardError as error:
        raise NetguardError(f"{file}: {error}") from None


def _pinned(policy: PolicyPath, env: Mapping[str, str]) -> list[str]:
    """A harness started from a desktop, or one that strips variables, would fall back on an empty audit policy."""
    named = paths.named_policy_path(policy, env)
    home = ["--home", str(paths.state_dir(env))] if env.get("NETGUARD_HOME") else []
    return [*home, "--policy", str(named)] if named else home


def _apply(change: Change, dry_run: bool) -> Change:
    if not dry_run and change.after != change.before:
        if change.after:
            paths.write_atomically(change.file, change.after.encode())
        else:
            change.file.unlink()
    return change
