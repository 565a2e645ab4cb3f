"""From a request to its reply: the one path that the resident, a lone hook and the dsh plugin all take."""

import os
import threading
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from netguard.errors import InvalidPayload, NetguardError, cause
from netguard.guard import Guard, unexamined
from netguard.harness import adapters
from netguard.harness.catalogue import HARNESSES
from netguard.model import Caller, Decision, ToolCall
from netguard.resident.wire import Reply, Request
from netguard.scan.scanner import Scanner

_GUARDS_KEPT = 16
# A guard reads these when it loads, to know which files to protect.
_PLACES = ("NETGUARD_HOME", *(harness.variable for harness in HARNESSES.values() if harness.variable))


class Confinement(NamedTuple):
    """The supervisor's own policy and variables, which hold whatever a confined caller says."""

    policy: str
    env: Mapping[str, str]
    fixed: Guard | None  # if the command could write the policy, which is then not loaded again


class _Loaded(NamedTuple):
    guard: Guard
    key: str | None  # the value that the policy's key variable had


class _Reading(NamedTuple):
    payload: adapters.Payload
    caller: Caller
    cwd: str
    problem: InvalidPayload | None

    def call(self, env: Mapping[str, str]) -> ToolCall:
        if self.problem:
            raise self.problem
        return adapters.tool_call(self.payload, self.caller, self.cwd, env)


def warm_up() -> None:
    """Load the rules once, before a burst of threads would each load them."""
    Scanner().scan(ToolCall(Caller("bash"), {"command": "curl example.com"}, os.sep, {}))


class Service:
    """Keeps guards loaded between requests. Safe across threads."""

    def __init__(self, confinement: Confinement | None = None) -> None:
        self._confinement = confinement
        self._loaded: dict[tuple[str | None, ...], _Loaded] = {}
        self._loading = threading.Lock()

    def answer(self, request: Request) -> Reply:
        try:
            guard, reading = self.guard(request), self._read(request)
            if request.operation in ("fetch", "search"):
                from netguard.resident import provider

                return provider.answer(guard, request.operation, reading.call(request.env))
            return adapters.reply(_decide(guard, reading, request.env), reading.caller.agent)
        except Exception as error:
            return Reply.refusal(f"{cause(error)}. Ask the user to run `netguard doctor`.")

    def give_up(self, request: Request, problem: str, record: bool = True) -> Reply:
        """The reply to a call that hung or crashed the process that examined it."""
        guard, reading = self.guard(request), self._read(request)
        decision = (guard.decide if record else guard.preview)(
            [unexamined(NetguardError(problem))], replace(reading.caller, cwd=reading.cwd)
        )
        return adapters.reply(decision, reading.caller.agent)

    def guard(self, request: Request) -> Guard:
        policy, env, fixed = self._confinement or (request.policy, request.env, None)
        if fixed:
            return fixed
        name = (policy, *map(env.get, _PLACES))
        if guard := self._current(name, env):
            return guard
        with self._loading:
            if guard := self._current(name, env):
                return guard
            if len(self._loaded) >= _GUARDS_KEPT:
                self._loaded.clear()
            guard = Guard.load_or_refuse(policy or None, env=env)
            self._loaded[name] = _Loaded(guard, env.get(guard.config.hmac_key.variable))
            return guard

    def _current(self, name: tuple[str | None, ...], env: Mapping[str, str]) -> Guard | None:
        guard, key = self._loaded.get(name) or (None, None)
        return guard if guard and key == env.get(guard.config.hmac_key.variable) and guard.is_current() else None

    def _read(self, request: Request) -> _Reading:
        try:
            payload, problem = adapters.parse(request.payload), None
        except InvalidPayload as error:
            payload, problem = {}, error
        caller = adapters.caller(payload, adapters.recognise(payload, request), request)
        if self._confinement:
            caller = replace(caller, confined=True)
        return _Reading(payload, caller, adapters.folder(payload, request), problem)


def _decide(guard: Guard, reading: _Reading, env: Mapping[str, str]) -> Decision:
    try:
        call = reading.call(env)
    except InvalidPayload as error:
        return guard.decide([unexamined(error)], replace(reading.caller, cwd=reading.cwd))
    # `netguard doctor`'s test call, which no harness will run.
    is_probe = reading.payload.get("netguard_probe") is True and not reading.caller.confined
    return guard.preview_call(call)[0] if is_probe else guard.check_call(call)
