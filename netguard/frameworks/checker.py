"""What the frameworks share: from a tool's name and arguments to the words that the model should read, if any."""

import functools
import os
import warnings
from collections.abc import Callable, Mapping
from typing import TypedDict, Unpack

import anyio.to_thread
from msgspec.structs import replace

from netguard.guard import Guard
from netguard.loaded import tool_settings
from netguard.model import Caller, Decision, ToolCall
from netguard.paths import ENVIRONMENT
from netguard.scan.tools import name_arguments


class Options(TypedDict, total=False):
    cwd: str | os.PathLike[str]  # where the tools run; by default, this process's folder
    env: Mapping[str, str]  # the variables that they run with
    session: str  # for the records, where the framework has no id for the conversation
    ask: Callable[[Decision], bool]  # puts `decision.message` to a person; True lets the call go ahead


class Checker:
    def __init__(self, framework: str, guard: Guard | None, **options: Unpack[Options]) -> None:
        self._framework = framework
        self._guard = guard or Guard.load()
        self._options = options

    def refusal(
        self, tool: str, arguments: Mapping[str, object], session: object, call_id: object, cwd: str | None = None
    ) -> str | None:
        """Decides and records. None if the call may go ahead."""
        if not _holds_text(arguments):  # such as a shell tool's `{"restart": true}`
            return None
        ask = self._options.get("ask")
        session = self._options.get("session") or session
        caller = Caller(tool, "api", self._framework, _label(session), _label(call_id), can_ask=ask is not None)
        call = ToolCall(
            caller,
            name_arguments(tool, arguments, tool_settings(self._guard.config)),
            os.path.abspath(cwd or self._options.get("cwd") or os.curdir),
            self._options.get("env", ENVIRONMENT),
        )
        decision = self._guard.check_call(call)
        for warning in decision.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        if ask and decision.needs_approval:
            if not ask(decision):
                return f"{decision.message}\nThe person said no."
            decision = self._guard.check_call(replace(call, caller=replace(caller, approved=True)))
            if decision.needs_approval:  # `netguard run` takes no yes from inside, and asks when the tool connects
                return None
        return decision.message if decision.blocked else None

    async def refusal_async(
        self, tool: str, arguments: Mapping[str, object], session: object, call_id: object, cwd: str | None = None
    ) -> str | None:
        """On a thread, as a long script or a person would hold up the event loop."""
        return await anyio.to_thread.run_sync(functools.partial(self.refusal, tool, arguments, session, call_id, cwd))


def _holds_text(arguments: Mapping[str, object]) -> bool:
    return any(not isinstance(value, bool | int | float | None) for value in arguments.values())


def _label(value: object) -> str | None:
    return None if value is None else str(value)
