"""What the frameworks share: from a tool's name and arguments to the words that the model should read, if any."""

import contextlib
import functools
import inspect
import os
import warnings
from collections.abc import Awaitable, Callable, Mapping
from typing import TypedDict, Unpack

import anyio.from_thread
import anyio.to_thread
from msgspec.structs import replace

from netguard.guard import Guard, as_label
from netguard.loaded import tool_settings
from netguard.model import Caller, Decision, ToolCall
from netguard.paths import ENVIRONMENT
from netguard.scan.tools import name_arguments


class Options(TypedDict, total=False):
    cwd: str | os.PathLike[str]  # where the tools run; by default, this process's folder
    env: Mapping[str, str]  # the variables that they run with
    session: str  # for the records, where the framework has no id for the conversation
    ask: Callable[[Decision], bool | Awaitable[bool]]  # puts `decision.message` to a person; True is a yes


class Checker:
    def __init__(self, framework: str, guard: Guard | None, **options: Unpack[Options]) -> None:
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            known = ", ".join(Options.__annotations__)
            raise TypeError(f"there is no option `{unknown[0]}`; give a Guard, as from `Guard.load(path)`, or {known}")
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
        caller = Caller(tool, "api", self._framework, as_label(session), as_label(call_id), can_ask=ask is not None)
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
            if not _says_yes(ask(decision)):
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


def _says_yes(answer: object) -> bool:
    """A coroutine and the text "no" are true values too."""
    if inspect.isawaitable(answer):
        with contextlib.suppress(RuntimeError):  # the agent was not started with `await`
            answer = anyio.from_thread.run(_awaited, answer)
    if not isinstance(answer, bool | None):
        advice = "`ask` must give True or False, and may be async only if the agent runs asynchronously"
        warnings.warn(f"{advice}; its {type(answer).__name__} counts as a no", RuntimeWarning, stacklevel=3)
    return answer is True


async def _awaited(answer: Awaitable[object]) -> object:
    return await answer


def _holds_text(arguments: Mapping[str, object]) -> bool:
    return any(not isinstance(value, bool | int | float | None) for value in arguments.values())
