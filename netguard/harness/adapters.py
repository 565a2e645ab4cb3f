"""A harness's payload as a tool call, and a decision in that harness's words. Nothing here judges."""

import functools
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from netguard import descriptors, paths
from netguard.descriptors import Harness
from netguard.errors import InvalidPayload
from netguard.model import Caller, Decision, ToolCall
from netguard.scan import drives
from netguard.terminal import printable

Fields = dict[str, Any]

_OWN_MCP_TOOL = re.compile(r"(?:mcp_+)?netguard[_-]+web_(?:fetch|search)")  # each harness joins these its own way


class Payload(NamedTuple):
    """One hook's input, as far as it could be read, so that the record of a bad one still has its ids."""

    fields: Fields
    harness: Harness  # whose shapes are used
    agent: str | None  # None if nothing tells who sent it
    env: Mapping[str, str] = {}  # the hook's

    @property
    def event(self) -> str:
        return self._text("hook_event_name") or ""

    @property
    def is_after_call(self) -> bool:
        if self.event:
            return self.event.lower() in _events(after=True)
        return self.harness.payload.result in self.fields.keys() - {""}

    @property
    def did_run(self) -> bool:
        """After a call. A failure that has no duration may be of a call that never started."""
        return "error" not in self.fields or "duration_ms" in self.fields

    @property
    def is_for_own_mcp_server(self) -> bool:
        return _OWN_MCP_TOOL.fullmatch(self._tool() or "") is not None

    def caller(self) -> Caller:
        shape, tool = self.harness.payload, self._tool()
        return Caller(
            tool or "unknown",
            source="hook",
            agent=self.agent,
            session=self._text(*shape.session),
            call_id=self._text(*shape.call_id),
            can_ask=self.harness.reply.asks and not self.is_for_own_mcp_server,  # which would not hear of a yes
            precheck=self.fields.get("netguard_serves") is True or self.is_for_own_mcp_server,
        )

    def folder(self, hooks_folder: str) -> str:
        roots = self.fields.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        named = (self._text("cwd") or root).replace("\0", "")
        if drives.ON_WINDOWS:
            named = drives.with_drive(named, str(paths.home(self.env)))
        return os.path.normpath(os.path.join(hooks_folder, named))

    def tool_call(self, who: Caller, cwd: str, env: Mapping[str, str]) -> ToolCall:
        """Raises InvalidPayload."""
        if self.event and self.event.lower() not in _events(after=False):
            raise InvalidPayload("`hook_event_name` is no event of a tool call; `netguard install` sets those up")
        return ToolCall(who, self.arguments(), cwd, env)

    def arguments(self) -> Fields:
        """Raises InvalidPayload."""
        shape, tool = self.harness.payload, self._tool()
        if not tool:
            raise InvalidPayload("the payload has no `tool_name`")
        if self.event and self.event == shape.shell_event:
            return {"command": self.fields.get("command")}
        arguments = next((self.fields[key] for key in shape.arguments if key in self.fields), None)
        if isinstance(arguments, str):
            is_patch = arguments.lstrip().startswith("*** Begin Patch")
            arguments = {"patch": arguments} if is_patch else _object(arguments, "`tool_input`")
        if not isinstance(arguments, dict):
            raise InvalidPayload("`tool_input` is missing, or is not a JSON object")
        return {key: value for key, value in arguments.items() if key != shape.unread.get(tool)}

    def _tool(self) -> str | None:
        shape = self.harness.payload
        name = "Shell" if self.event and self.event == shape.shell_event else self._text(*shape.tool)
        if name and self.event and self.event == shape.mcp_event:  # a server's `read` is not the built-in one
            return f"mcp__{self._text('mcp_server_name') or 'server'}__{name}"
        if sys.platform != "win32" or not name:
            return name
        if name == shape.comspec_on_windows:
            return _usual_shell(self.env)
        return "powershell" if name == shape.powershell_on_windows else name

    def _text(self, *keys: str) -> str | None:
        return next((value for key in keys if isinstance(value := self.fields.get(key), str) and value), None)


def parse(source: bytes) -> Fields:
    if not source.strip():
        raise InvalidPayload("the payload is empty; the hook reads a tool call as JSON on stdin")
    return _object(source, "the payload")


def recognise(fields: Fields, named: str, env: Mapping[str, str]) -> Payload:
    """The payload's own marks outrank `named`, which is `--harness`: some harnesses run another's hooks too."""
    harnesses = descriptors.harnesses()
    closeness = {name: _closeness(harness, fields) for name, harness in harnesses.items()}
    agent: str | None = named or None
    if any(closeness.values()) and not closeness.get(named):
        agent = max(closeness, key=closeness.__getitem__)
    unmarked = next(harness for harness in harnesses.values() if harness.payload.unmarked)
    if fields and not agent:
        by_variable = (name for name, each in harnesses.items() if each.payload.variable in env.keys() - {""})
        agent = next(by_variable, unmarked.name)
    return Payload(fields, harnesses.get(agent or "", unmarked), agent, env)


def reply(decision: Decision, harness: Harness) -> bytes:
    """One dialect only: Codex lets the call through if it meets another's keys."""
    if not decision.blocked:
        return harness.reply.abstention.encode()
    verb = "ask" if decision.needs_approval and harness.reply.asks else "deny"
    return _fill(harness.reply.objection, {"$verb": verb, "$text": shown(decision.message)})


def denial(text: str, harness: Harness) -> bytes:
    return _fill(harness.reply.objection, {"$verb": "deny", "$text": text})


def notice(text: str, payload: Payload) -> bytes:
    """Words for the model, and for the person where the harness has a way, after a call."""
    shape = payload.harness.reply
    if not text or not shape.notice:
        return shape.abstention.encode()
    return _fill(shape.notice, {"$event": payload.event, "$text": shown(text)})


def shown(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def warning_lines(warnings: Iterable[str]) -> bytes:
    return "".join(f"netguard: warning: {printable(text)}\n" for text in warnings).encode()


def _closeness(harness: Harness, fields: Fields) -> int:
    """The length of its longest list of marks that all hold."""
    return max((len(marks) for marks in harness.payload.marks if all(_holds(m, fields) for m in marks)), default=0)


def _holds(mark: str, fields: Fields) -> bool:
    key, _, value = mark.partition("=")
    if key.startswith("!"):
        return key[1:] not in fields
    return fields.get(key) == value if value else key in fields


@functools.cache
def _events(after: bool) -> frozenset[str]:
    names: list[str] = []
    for each in descriptors.harnesses().values():
        names += each.hooks.after if after else (each.hooks.before, each.payload.shell_event, each.payload.mcp_event)
    return frozenset(name.lower() for name in names if name)


def _fill(template: Fields, values: Mapping[str, str]) -> bytes:
    def filled(part: Any) -> Any:
        return {key: filled(inner) for key, inner in part.items()} if isinstance(part, dict) else values.get(part, part)

    return f"{json.dumps(filled(template))}\n".encode()


def _usual_shell(env: Mapping[str, str]) -> str:
    if env.get("MSYSTEM", "").startswith(("MINGW", "MSYS")) or re.search("msys|cygwin", env.get("TERM", "")):
        return "bash"
    return "powershell" if env.get("COMSPEC", "").lower().endswith(("powershell.exe", "pwsh.exe")) else "cmd.exe"


def _object(source: bytes | str, what: str) -> Fields:
    # Not orjson: `json` takes a BOM, UTF-16 from PowerShell, and the lone surrogates that JavaScript writes.
    try:
        value = json.loads(source)
    except json.JSONDecodeError as error:
        raise InvalidPayload(f"{what} is not JSON (line {error.lineno}, column {error.colno})") from None
    except ValueError:
        raise InvalidPayload(f"{what} is not UTF-8 text, or holds a number too long to read") from None
    except RecursionError:
        raise InvalidPayload(f"{what} is nested too deeply") from None
    if not isinstance(value, dict):
        raise InvalidPayload(f"{what} is not a JSON object")
    return value
