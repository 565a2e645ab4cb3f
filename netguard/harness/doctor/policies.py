"""Whether a policy loads, and its log can be written."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from netguard import paths
from netguard.audit import keys
from netguard.errors import NetguardError
from netguard.guard import Guard
from netguard.harness.doctor.findings import Finding, note, ok, problem
from netguard.policy import managed, review, workspace_files


def examine(guard: Guard, env: Mapping[str, str], cwd: Path | None = None) -> Iterator[Finding]:
    if guard.broken:
        yield problem(guard.broken)
        return
    try:
        keys.load_key(guard.config.hmac_key, paths.state_dir(env), env)
    except (NetguardError, OSError) as error:
        yield problem(str(error))
        return
    policy, here = guard.policy, guard.policy_in(str(cwd) if cwd else None)
    yield from map(problem, filter(None, (here.broken, *here.warnings)))
    yield from map(problem, workspace_files.misnamed(str(cwd)) if cwd else ())
    yield from (note(each) for each in review.warnings(here, time.time()) if each not in here.warnings)
    if policy.is_managed:
        yield from map(problem, managed.out_of_reach())
        yield ok(f"the managed policy in {paths.managed_dir()} loads{', and is locked' if policy.lock else ''}")
    if policy.mode == "enforce":
        yield ok(f"{guard.file} loads, in enforce mode" if guard.file.exists() else "the mode is enforce")
    elif here.mode == "audit":
        file = origin.file if (origin := policy.origins.get("mode")) else guard.file
        yield note(f"audit mode: calls are only recorded until {file} says `mode: enforce`")
    elif not here.broken:
        yield note("a workspace file turns enforce mode on in this folder; elsewhere it is audit mode")
    yield _log(guard.log.path)


def _log(log: Path) -> Finding:
    nearest = next(each for each in (log, *log.parents) if os.path.lexists(each))
    if not (os.access(nearest, os.W_OK) and (nearest.is_file() if nearest == log else nearest.is_dir())):
        return problem(f"the log {log} cannot be written; check {nearest}, or set `spoolPath`")
    if (disk := shutil.disk_usage(nearest)).total and not disk.free:
        return problem(f"the disk of the log {log} is full; free some space, or set `spoolPath`")
    return ok(f"the log {log} can be written")
