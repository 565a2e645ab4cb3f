"""Whether Codex trusts a hook. Only Codex can tell, as trust is a hash of its own reading of the entry."""

import json
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from netguard import __version__, harness_settings
from netguard.descriptors import value_at
from netguard.harness.doctor.findings import Finding, note, ok, problem

_SECONDS = 15


def examine(file: Path, place: Sequence[str | int], cwd: Path, env: Mapping[str, str]) -> Finding:
    untrusted = problem("the hook is untrusted, so Codex skips it: start Codex, type /hooks and trust it")
    position = f":pre_tool_use:{place[2]}:{place[-1]}"
    names = {f"{file}{position}", f"{file.parent.resolve() / file.name}{position}"}
    states = value_at(harness_settings.load(file.with_name("config.toml")), "hooks.state")
    state = next((states[name] for name in names if isinstance(states, dict) and name in states), None)
    if not value_at(state, "trusted_hash"):
        return untrusted
    if value_at(state, "enabled") is False:
        return problem("the hook is turned off: start Codex, type /hooks and turn it on")
    program = shutil.which("codex", path=env.get("PATH", ""))
    # On Windows `which` looks in the current folder first, and a project's own `codex.cmd` must not be run.
    hooks = ask(program, str(cwd), env) if program and Path(program).is_absolute() else None
    if hooks is None:
        return note("the hook was trusted once; `codex` could not be asked whether that still holds")
    is_trusted = any(hook.get("key") in names and hook.get("trustStatus") == "trusted" for hook in hooks)
    return ok("Codex trusts the hook") if is_trusted else untrusted


def ask(program: str, cwd: str, env: Mapping[str, str]) -> list[dict[str, Any]] | None:
    """Codex's own list of the hooks in `cwd`, each with its `key` and `trustStatus`. None if it gives none."""
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "netguard", "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [cwd]}},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=cwd, env=env
    ) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(_SECONDS, server.terminate)
        watchdog.start()
        try:
            server.stdin.write("".join(f"{json.dumps(message)}\n" for message in messages).encode())
            server.stdin.flush()
            answer = next(reply for line in server.stdout if (reply := json.loads(line)).get("id") == 2)
            return [hook for folder in answer["result"]["data"] for hook in folder["hooks"]]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration):
            return None
        finally:
            watchdog.cancel()
            server.terminate()
