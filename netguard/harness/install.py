"""Putting the hook into a harness's settings, the user's or the administrator's, and taking it out."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import descriptors, harness_settings, paths
from netguard.descriptors import Harness
from netguard.errors import NetguardError
from netguard.harness import formats, ownership
from netguard.harness.edits import Edit
from netguard.harness.formats.hook import Hook
from netguard.paths import PolicyPath
from netguard.policy.loading import load_policy
from netguard.policy.model import Policy
from netguard.policy.schema import Config

Env = Mapping[str, str]


class Result(NamedTuple):
    edits: tuple[Edit, ...]  # the first is of the file that holds the hook
    summary: tuple[str, ...]  # lines for the user: what happened, and what to do next
    warnings: tuple[str, ...] = ()

    @property
    def diff(self) -> list[str]:
        return [line for edit in self.edits for line in edit.diff]


def found_harnesses(env: Env | None = None) -> list[str]:
    """Those that have a settings folder, an administrator's file, or a program on the path."""
    env = os.environ if env is None else env
    return [name for name, harness in descriptors.harnesses().items() if _is_present(harness, env)]


def install(
    name: str, policy: PolicyPath = None, env: Env | None = None, *, dry_run: bool = False, managed: bool = False
) -> Result:
    """Raises InvalidPolicy before it touches anything: with a broken policy the hook would refuse every download."""
    env = os.environ if env is None else env
    harness = descriptors.harnesses()[name]
    loaded = load_policy(policy, env)
    file = settings_file(harness, env, managed)
    options = _managed_options(policy, env) if managed else _user_options(policy, env)
    hook = Hook(harness, file, options, harness.managed.settings if managed else {}, served_tools(loaded.config))
    before = harness_settings.read(file)
    with harness_settings.errors_in(file):
        edit = Edit(file, before, formats.of(file).with_hook(hook, before), is_public=managed)
    if edit.is_needed:
        summary = [f"{'Would install' if dry_run else 'Installed'} netguard for {harness.title}, in {file}."]
    else:
        summary = [f"netguard is already installed for {harness.title}, in {file}."]
    summary += _for_administrator(harness, loaded, policy) if managed else _for_user(harness, loaded)
    warnings = tuple(ownership.faults_of_installation()) if managed else ()
    result = Result((edit,), tuple(summary), warnings)
    return result if dry_run else _carry_out(result)


def uninstall(name: str, env: Env | None = None, *, dry_run: bool = False, managed: bool = False) -> Result:
    env = os.environ if env is None else env
    harness = descriptors.harnesses()[name]
    file = settings_file(harness, env, managed)
    before = harness_settings.read(file)
    with harness_settings.errors_in(file):
        after = formats.of(file).without_hook(harness, before)
        is_own_file = (
            file.name == "netguard.json" and harness_settings.parse(after).keys() <= harness.hooks.header.keys()
        )
    if after == before:
        return Result((Edit(file, before, after),), (f"netguard is not installed for {harness.title}, in {file}.",))
    edit = Edit(file, before, "" if is_own_file else after, is_public=managed)
    summary = f"{'Would remove' if dry_run else 'Removed'} netguard from {file}. The policy and the log stay."
    result = Result((edit,), (summary,))
    if dry_run:
        return result
    return _carry_out(result)


def settings_file(harness: Harness, env: Env, managed: bool) -> Path:
    file = harness.managed_file() if managed else harness.settings(env)
    if file is None:
        raise NetguardError(f"netguard knows of no administrator's settings for {harness.title}; leave out --managed")
    return file


def served_tools(config: Config) -> list[str]:
    """With no search provider in the policy, dsh keeps its own."""
    wanted = {"web_fetch": config.fetch.enabled, "web_search": config.search.enabled and config.search.providers}
    return [tool for tool, served in wanted.items() if served]


def _is_present(harness: Harness, env: Env) -> bool:
    managed = harness.managed_file()
    is_on_path = shutil.which(harness.program, path=env.get("PATH", ""))
    return bool(harness.home(env).is_dir() or is_on_path or (managed and os.path.exists(managed)))


def _user_options(policy: PolicyPath, env: Env) -> list[str]:
    """A harness started from a desktop, or one that strips variables, would fall back on an empty audit policy."""
    named = paths.named_policy_path(policy, env)
    home = ["--home", str(paths.state_dir(env))] if env.get("NETGUARD_HOME") else []
    return [*home, "--policy", str(named)] if named else home


def _managed_options(policy: PolicyPath, env: Env) -> list[str]:
    """None of the administrator's own variables: each account keeps its own state and records."""
    named = [] if policy is None else ["--policy", str(paths.named_policy_path(policy, env))]
    return ["--tier", "managed", *named]


def _for_user(harness: Harness, policy: Policy) -> list[str]:
    audit = f"Audit mode: calls are recorded, none refused. The policy is {policy.file}."
    return [audit, harness.next_step] if policy.mode == "audit" else [harness.next_step]


def _for_administrator(harness: Harness, policy: Policy, named: PolicyPath) -> list[str]:
    lines = [f"It holds for every account, from the next start of {harness.title}."]
    if not policy.is_managed and named is None:
        lines.append(f"Each user's own policy decides until you write {paths.managed_dir() / 'policy.yaml'}.")
    return lines


def _carry_out(result: Result) -> Result:
    for edit in result.edits:
        if edit.is_needed:
            edit.write()
    return result
