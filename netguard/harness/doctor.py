"""Checks that the guard really works: the policy, the log, and each installed hook run as its harness runs it."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from netguard import paths
from netguard.audit import keys
from netguard.errors import NetguardError
from netguard.guard import Guard
from netguard.harness import codex_trust, dsh_settings, hook_settings
from netguard.harness.catalogue import HARNESSES, TIMEOUT, Harness
from netguard.harness.install import errors_in, found_harnesses, read_settings, served_tools

Env = Mapping[str, str]

_PROBE_HOST = "doctor.netguard.invalid"


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Finding(NamedTuple):
    level: Level
    text: str


def examine(policy: str | None, cwd: Path, env: Env = os.environ) -> Iterator[tuple[str, Finding]]:
    """Each finding with its subject."""
    yield from (("policy", finding) for finding in _policy(policy, env, cwd))
    found, guarded = found_harnesses(env), False
    for name in found:
        try:
            findings = list(_dsh(env) if name == "dsh" else _hook(name, cwd, env))
        except (NetguardError, OSError) as error:
            findings = [Finding(Level.PROBLEM, str(error))]
        if findings:
            guarded = True
            findings.append(Finding(Level.NOTE, f"never shown to a hook: {HARNESSES[name].unseen}"))
        absent = Finding(Level.NOTE, f"found, and not guarded; run `netguard install {name}`")
        yield from ((name, finding) for finding in findings or [absent])
    if not guarded:
        yield "hooks", Finding(Level.PROBLEM, "no agent is guarded; run `netguard install HARNESS`")


def confinement() -> Iterator[Finding]:
    """How far `netguard run` goes here. Never a problem: the hooks work without it."""
    if sys.platform != "linux":
        yield Finding(Level.NOTE, "confinement needs Linux")
        return
    from netguard.confine import probe

    support = probe()
    yield Finding(Level.OK if support.available else Level.NOTE, support.summary)
    yield from (Finding(Level.NOTE, gap) for gap in support.gaps)


def _policy(policy: str | None, env: Env, cwd: Path | None = None) -> Iterator[Finding]:
    try:
        guard = Guard.load(policy, env=env)
        state = paths.state_dir(env)
        keys.load_key(guard.config.hmac_key, state, env)
    except (NetguardError, OSError) as error:
        yield Finding(Level.PROBLEM, str(error))
        return
    tightened = guard.policy_in(str(cwd) if cwd else None)
    void_files = (*tightened.warnings, *filter(None, [tightened.broken]))
    yield from (Finding(Level.PROBLEM, warning) for warning in void_files)
    if guard.policy.mode is not tightened.mode:
        yield Finding(Level.NOTE, "a workspace file turns enforce mode on in this folder; elsewhere it is audit mode")
    elif guard.policy.mode == "audit":
        yield Finding(Level.NOTE, f"audit mode: nothing is refused until {guard.file} says `mode: enforce`")
    else:
        yield Finding(Level.OK, f"{guard.file} loads, in enforce mode")
    log = guard.log.path
    nearest = next(each for each in (log, *log.parents) if os.path.lexists(each))
    if not (os.access(nearest, os.W_OK) and (nearest.is_file() if nearest == log else nearest.is_dir())):
        yield Finding(Level.PROBLEM, f"the log {log} cannot be written; check {nearest}, or set `spoolPath`")
    elif (disk := shutil.disk_usage(nearest)).total and not disk.free:
        yield Finding(Level.PROBLEM, f"the disk of the log {log} is full; free some space, or set `spoolPath`")
    else:
        yield Finding(Level.OK, f"the log {log} can be written")


def _hook(name: str, cwd: Path, env: Env) -> Iterator[Finding]:
    harness = HARNESSES[name]
    file = harness.settings(env)
    text = read_settings(file)
    with errors_in(file):
        entries = hook_settings.find(harness, text)
    again = f"run `netguard install {name}` again"
    for _, hook, matcher in entries:
        command = hook_settings.command_of(hook)
        yield _probe(name, _in_shell(command), env)
        with contextlib.suppress(ValueError):  # an unclosed quote, which the probe has reported
            yield from _own_policy(shlex.split(command) if sys.platform != "win32" else [], env)
        if not hook_settings.sees_every_tool(harness, matcher):
            yield Finding(Level.PROBLEM, f"the hook's matcher leaves tools out; {again}")
        for switch in ("onFailure", "failClosed"):
            if switch in harness.options and hook.get(switch) != harness.options[switch]:
                yield Finding(Level.PROBLEM, f"without `{switch}` a hook that fails lets the call through; {again}")
    if len(entries) > 1:
        yield Finding(Level.PROBLEM, f"the hook is there {len(entries)} times, and records each call as often; {again}")
    if entries:
        yield from _switches(harness, cwd, env)
    if entries and name == "codex":
        yield _trust(file, entries[0][0], cwd, env)


def _dsh(env: Env) -> Iterator[Finding]:
    file = HARNESSES["dsh"].settings(env)
    text = read_settings(file)
    with errors_in(file):
        row = dsh_settings.plugin_row(text)
    if not row:
        return
    again = "run `netguard install dsh` again"
    config = row.get("config")
    command = _at(config, ("command",))
    is_argv = command and isinstance(command, list) and all(isinstance(word, str) for word in command)
    if row.get("name") != dsh_settings.PLUGIN.as_uri() or not is_argv:
        yield Finding(Level.PROBLEM, f"the plugin's row is damaged, or belongs to another installation; {again}")
        return
    if row.get("disabled", "false") != "false":
        yield Finding(Level.PROBLEM, f"{file} disables the plugin; {again}")
    yield _probe("dsh", command, env)
    yield from _own_policy(command, env)
    policy, its_env = _pins(command, env)
    if served_tools(Guard.load_or_refuse(policy, env=its_env).policy.config) != _at(config, ("serves",)):
        yield Finding(Level.NOTE, f"the policy's `fetch` or `search` has changed since the install; {again}")


def _pins(argv: Sequence[str], env: Env) -> tuple[str | None, Env]:
    options = dict(zip(argv, argv[1:], strict=False))  # noqa: RUF007
    return options.get("--policy"), {**env, "NETGUARD_HOME": options["--home"]} if "--home" in options else env


def _own_policy(argv: Sequence[str], env: Env) -> Iterator[Finding]:
    """The hook may have been installed with another policy than this shell would find."""
    policy, its_env = _pins(argv, env)
    if (paths.policy_path(policy, its_env), paths.state_dir(its_env)) != (
        paths.policy_path(None, env),
        paths.state_dir(env),
    ):
        yield from _policy(policy, its_env)


def _probe(name: str, argv: Sequence[str], env: Env) -> Finding:
    """A fetch that a workspace file denies must be refused in either mode. It is neither made nor recorded."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".netguard.yml").write_text(f"v: 1\nenforce: true\naddDeny: [{_PROBE_HOST}]\n")
        call = {"cwd": folder, "tool_name": "web_fetch", "tool_input": {"url": f"https://{_PROBE_HOST}/"}}
        payload = json.dumps({**call, "netguard_probe": True})
        stdin = f"{0:016x} hook first {payload}\n" if name == "dsh" else payload
        try:
            done = subprocess.run(argv, input=stdin, capture_output=True, text=True, env=env, timeout=TIMEOUT)
        except (OSError, subprocess.TimeoutExpired) as error:
            return Finding(Level.PROBLEM, f"the hook does not run ({error}); run `netguard install {name}` again")
    reply = done.stdout.rpartition(f"{0:016x} ")[2] if name == "dsh" else done.stdout
    if done.returncode == 0 and _is_json(reply) and '"deny"' in reply and _PROBE_HOST in reply:
        return Finding(Level.OK, "the hook runs, and refuses a test call")
    said = next(iter(done.stderr.strip().splitlines() or done.stdout.splitlines()), "nothing")[:300]
    problem = f"the hook did not refuse a test call (status {done.returncode}; it said: {said})"
    return Finding(Level.PROBLEM, f"{problem}; run `netguard install {name}` again")


def _in_shell(command: str) -> list[str]:
    return ["powershell", "-NoProfile", "-Command", command] if command.startswith("& ") else ["sh", "-c", command]


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _switches(harness: Harness, cwd: Path, env: Env) -> Iterator[Finding]:
    for switch in harness.switches:
        own = [harness.home(env) / name[1:] for name in switch.files if name.startswith("@")]
        projects = [folder / name for name in switch.files if name[0] != "@" for folder in (cwd, *cwd.parents)]
        for file in dict.fromkeys([*own, *projects]):
            settings = _settings(file)
            if _at(settings, switch.location) is switch.off:
                yield Finding(Level.PROBLEM, f"{file} disables hooks; remove `{'.'.join(switch.location)}`")
            if isinstance(disabled := _at(settings, ("hooksConfig", "disabled")), list) and "netguard" in disabled:
                yield Finding(Level.PROBLEM, f"{file} disables the hook; take netguard out of `hooksConfig.disabled`")
            variables = _at(settings, ("env",)) if file not in own else None
            for variable in variables if isinstance(variables, dict) else ():
                if variable in ("NETGUARD_POLICY", "NETGUARD_HOME", "NETGUARD_SUPERVISOR"):
                    yield Finding(Level.PROBLEM, f"{file} sets {variable}, so the project chooses its own policy")


def _trust(file: Path, place: Sequence[str | int], cwd: Path, env: Env) -> Finding:
    key = f":pre_tool_use:{place[2]}:{place[-1]}"
    untrusted = Finding(
        Level.PROBLEM, "the hook is untrusted, so Codex skips it: start Codex, type /hooks and trust it"
    )
    program = shutil.which("codex", path=env.get("PATH", ""))
    names = {f"{file}{key}", f"{file.parent.resolve() / file.name}{key}"}
    states = _at(_settings(file.with_name("config.toml")), ("hooks", "state"))
    state = next(filter(None, (_at(states, (name,)) for name in names)), None)
    if not _at(state, ("trusted_hash",)):
        return untrusted
    if _at(state, ("enabled",)) is False:
        return Finding(Level.PROBLEM, "the hook is turned off: start Codex, type /hooks and turn it on")
    hooks = codex_trust.ask(program, str(cwd), env) if program else None
    if hooks is None:
        return Finding(Level.NOTE, "the hook was trusted once; `codex` could not be asked whether that still holds")
    trusted = any(hook.get("key") in names and hook.get("trustStatus") == "trusted" for hook in hooks)
    return Finding(Level.OK, "Codex trusts the hook") if trusted else untrusted


def _settings(file: Path) -> Any:
    text = read_settings(file)
    with errors_in(file):
        try:
            return tomllib.loads(text.removeprefix("\ufeff")) if file.suffix == ".toml" else hook_settings.read(text)
        except tomllib.TOMLDecodeError as error:
            raise NetguardError(f"not valid TOML ({error})") from None


def _at(value: Any, location: Sequence[str]) -> Any:
    for step in location:
        value = value.get(step) if isinstance(value, dict) else None
    return value
