"""Whether a harness's installed hooks guard: each is run on a test call, and what could turn it off is looked for."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from netguard import harness_settings, paths
from netguard.descriptors import Harness, value_at
from netguard.guard import Guard
from netguard.harness import formats, ownership, project_variables
from netguard.harness.doctor import codex_trust, policies
from netguard.harness.doctor.findings import Finding, note, ok, problem
from netguard.harness.formats import dsh_rows
from netguard.harness.formats.hook import TIMEOUT, Found
from netguard.harness.install import served_tools
from netguard.harness.sandbox import coverage
from netguard.harness.sandbox import settings as sandbox_settings

Env = Mapping[str, str]

_PROBE_HOST = "doctor.netguard.invalid"
_PROBE_ID = "0" * 16


class Installed(NamedTuple):
    harness: Harness
    tier: str  # user or managed
    file: Path
    entries: list[Found]

    @property
    def is_managed(self) -> bool:
        return self.tier == "managed"

    @property
    def is_relay(self) -> bool:
        """Its command is the long-lived process behind the dsh plugin."""
        return formats.of(self.file) is dsh_rows

    @property
    def label(self) -> str:
        return "the managed hook" if self.is_managed else "the hook"

    @property
    def again(self) -> str:
        return f"run `netguard install {self.harness.name}{' --managed' if self.is_managed else ''}` again"


def find(harness: Harness, env: Env) -> list[Installed]:
    found = []
    for tier, file in (("managed", harness.managed_file()), ("user", harness.settings(env))):
        if file:
            text = harness_settings.read(file)
            with harness_settings.errors_in(file):
                found.append(Installed(harness, tier, file, formats.of(file).find(harness, text)))
    return [each for each in found if each.entries]


def examine(installed: list[Installed], cwd: Path, env: Env) -> Iterator[Finding]:
    for each in installed:
        for entry in each.entries:
            yield from _entry(each, entry, env)
            yield from _sandbox(each, entry, cwd, env)
        if len(each.entries) > 1:
            yield problem(f"the hook is there {len(each.entries)} times, and records each call as often; {each.again}")
        if each.is_managed:
            yield from _managed(each, env)
        elif each.harness.hooks.needs_trust and len(installed) == 1:
            yield codex_trust.examine(each.file, each.entries[0].place, cwd, env)
    if installed:
        yield from _switches(installed[0], cwd, env)
    if installed and not (installed[0].is_managed and installed[0].harness.managed.sees_all):
        yield from _variables(installed[0].harness, cwd, env)
        yield note(f"never shown to a hook: {installed[0].harness.unseen}")


def _entry(installed: Installed, entry: Found, env: Env) -> Iterator[Finding]:
    yield from (problem(f"{fault}; {installed.again}") for fault in entry.faults)
    if not entry.argv:
        return
    yield _probe(installed, entry, env)
    if not entry.has_after:
        yield note(f"no hook runs after a call, which approvals and `netguard run` make use of; {installed.again}")
    policy, its_env = entry.pins(env)
    guard = Guard.load_or_refuse(policy, env=its_env)
    # The hook may have been installed with another policy than this shell would find.
    if (guard.file, paths.state_dir(its_env)) != (paths.policy_path(None, env), paths.state_dir(env)):
        yield from policies.examine(guard, its_env)
    if installed.is_relay and served_tools(guard.config) != dsh_rows.served_tools(
        harness_settings.read(installed.file)
    ):
        yield note(f"the policy's `fetch` or `search` has changed since the install; {installed.again}")


def _sandbox(installed: Installed, entry: Found, cwd: Path, env: Env) -> Iterator[Finding]:
    harness, option = installed.harness, entry.option("--sandbox")
    if not option or not harness.sandbox:
        return
    if harness.sandbox.proxy and option.isdecimal():
        openings = list(coverage.openings(harness, int(option), cwd, env))
        yield from (problem(f"{opening}, so commands may go round netguard's proxy") for opening in openings)
        if not openings:
            yield ok(f"the sandbox's only way out is netguard's proxy, on port {option}")
        return
    policy, its_env = entry.pins(env)
    guard = Guard.load_or_refuse(policy, env=its_env)
    edit = sandbox_settings.renewed_list(harness, guard, env)
    if edit.is_needed:
        yield note(f"the list of hosts in {edit.file} is behind the policy, until the next tool call")
    else:
        yield ok(f"the list of hosts in {edit.file} follows the policy")
    for left_out, why in sandbox_settings.plan(harness, guard, option).left_out.items():
        yield note(f"the sandbox's list leaves out {left_out} ({why})")


def _probe(installed: Installed, entry: Found, env: Env) -> Finding:
    """A fetch that a workspace file denies must be refused in either mode. It is neither made nor recorded."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".netguard.yml").write_text(f"v: 1\nenforce: true\naddDeny: [{_PROBE_HOST}]\n")
        call = {"cwd": folder, "tool_name": "web_fetch", "tool_input": {"url": f"https://{_PROBE_HOST}/"}}
        payload = json.dumps({**call, "netguard_probe": True})
        stdin = f"{_PROBE_ID} hook first {payload}\n" if installed.is_relay else payload
        try:
            done = subprocess.run(
                entry.argv,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=env,
                timeout=TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return problem(f"{installed.label} does not run ({error}); {installed.again}")
    reply = done.stdout.rpartition(f"{_PROBE_ID} ")[2].partition("\n")[0] if installed.is_relay else done.stdout
    if done.returncode == 0 and _is_json(reply) and '"deny"' in reply and _PROBE_HOST in reply:
        return ok(f"{installed.label} runs, and refuses a test call")
    said = next(iter(done.stderr.strip().splitlines() or done.stdout.splitlines()), "nothing")[:300]
    failure = f"did not refuse a test call (status {done.returncode}; it said: {said})"
    return problem(f"{installed.label} {failure}; {installed.again}")


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _managed(installed: Installed, env: Env) -> Iterator[Finding]:
    shape, settings = installed.harness.managed, harness_settings.load(installed.file)
    programs = [word for word in installed.entries[0].words[:4] if Path(word).is_absolute()]
    faults = [fault for file in (installed.file, *map(Path, programs)) for fault in ownership.faults(file)]
    yield from map(problem, dict.fromkeys(faults))
    for key, value in shape.settings.items():
        if value_at(settings, key) != value:
            yield problem(f"without `{key}` in {installed.file} a user can turn hooks off; {installed.again}")
    if shape.variable and env.get(shape.variable):
        yield problem(f"${shape.variable} makes {installed.harness.title} skip {installed.file}; unset it")


def _switches(strongest: Installed, cwd: Path, env: Env) -> Iterator[Finding]:
    """A managed hook is beyond most of a user's and a project's settings."""
    harness, managed = strongest.harness, strongest.harness.managed_file()
    own = harness_settings.user_files(harness, env)
    projects = [file for file in harness_settings.project_files(harness, cwd) if file not in own]
    for file in filter(None, (managed, *own, *projects)):
        settings = harness_settings.load(file)
        for key, off in harness.protected.switches.items():
            reaches = file == managed or not strongest.is_managed or key in harness.managed.overruled_by
            if reaches and (finding := _switch(file, key, value_at(settings, key), off)):
                yield finding
        if file == managed and not strongest.is_managed and value_at(settings, harness.managed.exclusive) is True:
            yield problem(f"{file} lets only managed hooks run; run `netguard install {harness.name} --managed`")
        if file in projects:
            yield from _chosen_by_project(file, settings.get("env"))


def _chosen_by_project(file: Path, variables: object) -> Iterator[Finding]:
    for name in ("NETGUARD_POLICY", "NETGUARD_HOME", "NETGUARD_SUPERVISOR"):
        if isinstance(variables, dict) and name in variables:
            yield problem(f"{file} sets {name}, which is not a project's to choose; remove it")


def _variables(harness: Harness, cwd: Path, env: Env) -> Iterator[Finding]:
    for name in harness.protected.variables:
        if env.get(name, "").lower() not in ("", "0", "false"):
            yield problem(f"${name} turns {harness.title}'s hooks off; unset it")
        for folder in (cwd, *cwd.parents):
            if name in project_variables.variables_in(str(folder), harness):
                yield problem(f"the settings or the .env file in {folder} set {name}, which turns hooks off; remove it")


def _switch(file: Path, key: str, value: object, off: bool | str) -> Finding | None:
    if isinstance(value, list) and off in value:
        return problem(f"{file} disables the hook; take {off} out of `{key}`")
    return problem(f"{file} disables hooks; remove `{key}`") if value is off else None
