"""Putting the hook into a harness's settings, the user's or the administrator's, and taking it out."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import descriptors, harness_settings, paths
from netguard.audit.event import Change, ChangeKind
from netguard.audit.log import record_changes
from netguard.descriptors import Harness
from netguard.errors import InvalidPolicy, NetguardError
from netguard.guard import Guard
from netguard.harness import formats, ownership, project_variables
from netguard.harness.edits import Edit
from netguard.harness.formats.hook import Found, Hook
from netguard.harness.sandbox import settings as sandbox_settings
from netguard.paths import PolicyPath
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


def hook_files(name: str, env: Env) -> list[Path]:
    """The administrator's file and the user's, where they hold the hook. `doctor` names one that cannot be read."""
    harness, found = descriptors.harnesses()[name], []
    for file in filter(None, (harness.managed_file(), harness.settings(env))):
        with contextlib.suppress(NetguardError, OSError):
            if _hooks_in(harness, Edit.of(file)):
                found.append(file)
    return found


def install(
    name: str,
    policy: PolicyPath = None,
    env: Env | None = None,
    *,
    dry_run: bool = False,
    managed: bool = False,
    sandbox: bool = False,
) -> Result:
    """Raises InvalidPolicy before it touches anything: with a broken policy the hook would refuse every download.

    A hook that is there keeps its policy, its home and its sandbox, unless others are named. Installing again, as after
    an upgrade, must not move it to an empty policy in audit mode.
    """
    env, harness = _variables(env, managed), descriptors.harnesses()[name]
    file = settings_file(harness, env, managed)
    edit = Edit.of(file, is_public=managed)
    present = next(iter(_hooks_in(harness, edit)), Found((), ()))
    kept = _kept_options(present, policy, env, managed)
    policy = kept.get("--policy", policy)
    env = {**env, "NETGUARD_HOME": kept["--home"]} if "--home" in kept else env
    guard = _guard(policy, env, _about_kept(harness, kept, managed))
    tied_by = present.option("--sandbox")
    plan = sandbox_settings.plan(harness, guard, tied_by) if sandbox or tied_by else None
    options = _managed_options(policy, env) if managed else _user_options(policy, env)
    options += ["--sandbox", plan.option] if plan else []
    hook = Hook(harness, file, options, harness.managed.settings if managed else {}, served_tools(guard.config))
    with harness_settings.errors_in(file):
        edits: tuple[Edit, ...] = (edit._replace(after=formats.of(file).with_hook(hook, edit.before)),)
    if plan:
        edits = _with_sandbox(
            harness, edits[0], env, lambda each: sandbox_settings.tie(harness, each, plan.settings, env)
        )
    summary = [_headline(harness, edits, dry_run), *_about_kept(harness, kept, managed)]
    summary += _for_administrator(harness, guard.policy, policy) if managed else _for_user(harness, guard.policy)
    summary += _about_sandbox(harness, plan, guard.policy) if plan else []
    result = Result(edits, tuple(summary), tuple(dict.fromkeys(ownership.faults_of_installation())) if managed else ())
    return result if dry_run else _carry_out(result, _event(ChangeKind.INSTALL, edit, name), env, policy)


def uninstall(name: str, env: Env | None = None, *, dry_run: bool = False, managed: bool = False) -> Result:
    env = _variables(env, managed)
    harness = descriptors.harnesses()[name]
    file = settings_file(harness, env, managed)
    edit = Edit.of(file, is_public=managed)
    hooks = _hooks_in(harness, edit)
    with harness_settings.errors_in(file):
        after = formats.of(file).without_hook(harness, edit.before)
    others = [f"The hook in {other} stays." for other in hook_files(name, env) if other != file]
    if after == edit.before:
        return Result((edit,), (f"{file} holds no hook of netguard's.", *others))
    is_own_file = file.name == "netguard.json" and harness_settings.parse(after).keys() <= harness.hooks.header.keys()
    edits: tuple[Edit, ...] = (edit._replace(after="" if is_own_file else after),)
    # The removal belongs in the log that the hook wrote to.
    policy, its_env = hooks[0].pins(env) if hooks else (None, env)
    if any(hook.option("--sandbox") for hook in hooks):
        edits = _with_sandbox(harness, edits[0], env, lambda each: sandbox_settings.untie(harness, each, its_env))
    summary = f"{'Would remove' if dry_run else 'Removed'} netguard from {file}. The policy and the log stay."
    result = Result(edits, (summary, *others))
    return result if dry_run else _carry_out(result, _event(ChangeKind.UNINSTALL, edit, name), its_env, policy)


def settings_file(harness: Harness, env: Env, managed: bool) -> Path:
    file = harness.managed_file() if managed else harness.settings(env)
    if file is None:
        raise NetguardError(f"netguard knows of no administrator's settings for {harness.title}; leave out --managed")
    return file


def served_tools(config: Config) -> list[str]:
    """With no search provider in the policy, dsh keeps its own."""
    wanted = {"web_fetch": config.fetch.enabled, "web_search": config.search.enabled and config.search.providers}
    return [tool for tool, served in wanted.items() if served]


def _variables(env: Env | None, managed: bool) -> Env:
    """`sudo` may keep the user's HOME, where files of root's would stop the user's own records."""
    env = os.environ if env is None else env
    if not managed or not ownership.is_anothers(paths.home(env)):
        return env
    own = {name: value for name, value in env.items() if not name.startswith(("XDG_", "NETGUARD_"))}
    return {**own, "HOME": project_variables.home_of_account()}


def _kept_options(present: Found, policy: PolicyPath, env: Env, managed: bool) -> dict[str, str]:
    """Those that this install would not write by itself. A managed hook takes nothing from the variables."""
    options = [] if paths.named_policy_path(policy, {} if managed else env) else ["--policy"]
    if not managed and not env.get("NETGUARD_HOME"):
        options.append("--home")
    return {option: value for option in options if (value := present.option(option))}


def _about_kept(harness: Harness, kept: Mapping[str, str], managed: bool) -> list[str]:
    options = shlex.join(word for pair in kept.items() for word in pair)
    step = f"netguard uninstall {harness.name}{' --managed' if managed else ''}"
    return [f"The hook keeps its `{options}`. To drop that, run `{step}` first."] if kept else []


def _guard(policy: PolicyPath, env: Env, explanation: list[str]) -> Guard:
    try:
        return Guard.load(policy, env=env)
    except InvalidPolicy as error:
        raise InvalidPolicy("\n".join([str(error), *explanation])) from None


def _is_present(harness: Harness, env: Env) -> bool:
    managed = harness.managed_file()
    is_on_path = shutil.which(harness.program, path=env.get("PATH", ""))
    return bool(harness.home(env).is_dir() or is_on_path or (managed and os.path.exists(managed)))


def _hooks_in(harness: Harness, edit: Edit) -> list[Found]:
    with harness_settings.errors_in(edit.file):
        return formats.of(edit.file).find(harness, edit.before)


def _with_sandbox(
    harness: Harness, hooks: Edit, env: Env, change: Callable[[Edit], tuple[Edit, ...]]
) -> tuple[Edit, ...]:
    """The sandbox's settings are in the hook's file, or in another of the user's."""
    shape = sandbox_settings.shape_of(harness)
    if shape.file == harness.hooks.file:
        return change(hooks)
    if hooks.is_public:
        raise NetguardError(
            "a list of hosts is kept current in each user's own settings; leave out --managed or --sandbox"
        )
    return hooks, *change(Edit.of(harness.home(env) / shape.file))


def _headline(harness: Harness, edits: tuple[Edit, ...], dry_run: bool) -> str:
    if not any(edit.is_needed for edit in edits):
        return f"netguard is already installed for {harness.title}, in {edits[0].file}."
    return f"{'Would install' if dry_run else 'Installed'} netguard for {harness.title}, in {edits[0].file}."


def _about_sandbox(harness: Harness, plan: sandbox_settings.Plan, policy: Policy) -> list[str]:
    shape = sandbox_settings.shape_of(harness)
    lines = [f"Left out of the sandbox's list of hosts: {entry} ({why})." for entry, why in plan.left_out.items()]
    if not shape.proxy and policy.mode == "audit":
        lines.append("The sandbox refuses hosts that are not on its list in audit mode too.")
    return [*lines, shape.next_step]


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


def _event(kind: ChangeKind, edit: Edit, name: str) -> Change:
    return Change(kind, scope="managed" if edit.is_public else "user", agent=name, file=str(edit.file))


def _carry_out(result: Result, event: Change, env: Env, policy: PolicyPath) -> Result:
    edits = [edit for edit in result.edits if edit.is_needed]
    for edit in reversed(edits):  # the hook comes last, once all that it counts on is there
        edit.write()
    warnings = record_changes([event], policy, env) if edits else []
    return result._replace(warnings=(*result.warnings, *warnings))
