"""Which policies answer a request, and keeping them loaded."""

import functools
import os
import threading
from collections.abc import Mapping
from typing import NamedTuple

from netguard import descriptors, paths
from netguard.descriptors import Harness
from netguard.errors import NetguardError
from netguard.guard import Guard
from netguard.harness import project_variables
from netguard.resident.wire import Request

_KEPT = 16
# A guard protects each `netguard` on its PATH. Callers whose PATHs differ only otherwise can share it.
_commands_on = functools.lru_cache(_KEPT)(paths.commands_on)
_CHOOSING = ("NETGUARD_POLICY", "NETGUARD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "LOCALAPPDATA")

Env = Mapping[str, str]


class Deciders(NamedTuple):
    guard: Guard  # decides and records
    also: Guard | None = None  # a second policy that the call must pass


class Guards:
    """Safe across threads. Each guard follows edits to its policy by itself."""

    def __init__(self) -> None:
        self._loaded: dict[tuple[object, ...], tuple[Guard, str | None]] = {}
        self._loading = threading.Lock()

    def load(self, policy: str | None, env: Env) -> Guard:
        """The caller's variables may name another key, or other files to protect."""
        name = (policy, _commands_on(env.get("PATH", "")), *map(env.get, _read_when_loading()))
        with self._loading:
            guard, key = self._loaded.get(name) or (None, None)
            if guard is None or key != env.get(guard.config.hmac_key.variable):
                if len(self._loaded) >= _KEPT:
                    self._loaded.clear()
                guard = Guard.load_or_refuse(policy, env=env)
                self._loaded[name] = guard, env.get(guard.config.hmac_key.variable)
            return guard

    def for_hook(self, request: Request, harness: Harness, cwd: str) -> Deciders:
        """A project can set variables for its hooks. The policy that it picks with them holds only as a second one."""
        policy, env = request.policy or None, request.env
        unpinned = [name for name in _CHOOSING if name != "NETGUARD_HOME" or not request.option("--home")]
        users = project_variables.without_the_projects(unpinned, harness, [request.cwd, cwd], env)
        own = self.load(policy, users)
        return Deciders(own, None if users is env else self._second(policy, env, own))

    def under_run(self, run: Guard, policy: str | None, env: Env) -> Deciders:
        """`policy` and `env` come from inside, so what they name is only read, and can only tighten."""
        names_one = policy or env.get("NETGUARD_POLICY") or _names_another_home(env)
        return Deciders(run, self._second(policy, env, run) if names_one else None)

    def _second(self, policy: str | None, env: Env, first: Guard) -> Guard | None:
        file = paths.policy_path(policy, env)
        is_named = policy or env.get("NETGUARD_POLICY")
        if os.path.realpath(file) == os.path.realpath(first.file) or not (is_named or file.exists()):
            return None
        second = self.load(str(file), os.environ)
        if second.policy_in(None).broken:  # the reason might quote a file that the caller may not read
            raise NetguardError(f"{file} does not load; `netguard policy check --policy FILE` says why")
        return second


def _names_another_home(env: Env) -> bool:
    return bool(env.get("NETGUARD_HOME")) and paths.state_dir(env) != paths.state_dir(os.environ)


@functools.cache
def _read_when_loading() -> tuple[str, ...]:
    of_harnesses = (harness.variable for harness in descriptors.harnesses().values() if harness.variable)
    return (*_CHOOSING, "HOME", "USERPROFILE", *of_harnesses)
