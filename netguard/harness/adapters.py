"""Each harness's payload as a tool call, and a decision in that harness's words. Nothing here judges."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from netguard.errors import InvalidPayload
from netguard.model import Caller, Decision, ToolCall
from netguard.resident.wire import MAX_PAYLOAD, Reply, Request
from netguard.terminal import printable

Payload = dict[str, Any]

_EVENTS = ("pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution")
_OWN_MCP_TOOL = re.compile(r"(?:mcp_+netguard_+|netguard-)web_(?:fetch|search)")  # Copilot writes the second
_DEFAULT_SHELLS = {"codex": "Bash", "copilot": "Bash", "gemini": "run_shell_command", "cursor": "Shell"}


def parse(payload: bytes) -> Payload:
    if len(payload) > MAX_PAYLOAD:
        raise InvalidPayload(f"the payload is larger than the limit of {MAX_PAYLOAD:,} bytes")
    if not payload.strip():
        raise InvalidPayload("the payload is empty; the hook reads a tool call as JSON on stdin")
    return _object(payload, "the payload")


def recognise(payload: Payload, request: Request) -> str | None:
    """The payload's own marks outrank `--harness`: Cursor and Copilot also run the hooks in Claude's settings."""
    event = payload.get("hook_event_name")
    if "cursor_version" in payload:
        return "cursor"
    if event == "BeforeTool":
        return "gemini"
    if "toolName" in payload:
        return "copilot"
    if "turn_id" in payload:
        return "codex"
    if "prompt_id" in payload:
        return "claude"
    if event == "PreToolUse" and "timestamp" in payload and "tool_use_id" not in payload:
        return "copilot"
    if request.harness or not payload:
        return request.harness or None
    return "claude" if request.env.get("CLAUDECODE") == "1" else "dsh"


def caller(payload: Payload, harness: str | None, request: Request) -> Caller:
    """As much as the payload tells, so that the record of a bad one still has its ids."""
    tool = _tool(payload, harness)
    return Caller(
        tool or "unknown",
        source="hook",
        agent=harness,
        session=_text(payload, "conversation_id", "session_id", "sessionId"),
        call_id=_text(payload, "tool_use_id"),
        can_ask=harness in ("claude", "copilot"),  # Codex and Cursor would run the call, and headless Gemini hang
        precheck=payload.get("netguard_serves") is True or bool(tool and _OWN_MCP_TOOL.fullmatch(tool)),
        request=request.id,
        retry=request.retry,
    )


def folder(payload: Payload, request: Request) -> str:
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    return os.path.normpath(os.path.join(request.cwd, (_text(payload, "cwd") or root).replace("\0", "")))


def tool_call(payload: Payload, who: Caller, cwd: str, env: Mapping[str, str]) -> ToolCall:
    event = (_text(payload, "hook_event_name") or _EVENTS[0]).lower()
    if event not in _EVENTS:
        raise InvalidPayload("`hook_event_name` is not the event before a tool call; `netguard install` sets that up")
    if not _tool(payload, who.agent):
        raise InvalidPayload("the payload has no `tool_name`")
    if event == "beforeshellexecution":
        return ToolCall(who, {"command": payload.get("command")}, cwd, env)
    arguments = payload.get("tool_input", payload.get("toolArgs"))
    if isinstance(arguments, str):
        is_patch = arguments.lstrip().startswith("*** Begin Patch")
        arguments = {"patch": arguments} if is_patch else _object(arguments, "`tool_input`")
    if not isinstance(arguments, dict):
        raise InvalidPayload("`tool_input` is missing, or is not a JSON object")
    return ToolCall(who, arguments, cwd, env)


def reply(decision: Decision, harness: str | None) -> Reply:
    warnings = warning_lines(decision.warnings)
    if not decision.blocked:
        # Cursor has no way to abstain, and its `allow` leaves the user's own prompts in place.
        return Reply({"cursor": b'{"permission":"allow"}\n', "copilot": b""}.get(harness or "", b"{}\n"), warnings)
    message = "\n".join(map(printable, decision.message.split("\n")))
    out = f"{json.dumps(_objection(harness, 'ask' if decision.needs_approval else 'deny', message))}\n".encode()
    return Reply(out, warnings) if harness else Reply(out, f"{message}\n".encode(), 2)


def warning_lines(warnings: Iterable[str]) -> bytes:
    return "".join(f"netguard: warning: {printable(text)}\n" for text in warnings).encode()


def _objection(harness: str | None, verb: str, why: str) -> Payload:
    """One dialect only: Codex lets the call through if it meets another's keys."""
    if harness == "gemini":
        return {"decision": verb, "reason": why}
    if harness == "cursor":
        return {"permission": verb, "user_message": why, "agent_message": why}
    shared = {"permissionDecision": verb, "permissionDecisionReason": why}
    return shared if harness == "copilot" else {"hookSpecificOutput": {"hookEventName": "PreToolUse", **shared}}


def _tool(payload: Payload, harness: str | None) -> str | None:
    event = payload.get("hook_event_name")
    name = "Shell" if event == "beforeShellExecution" else _text(payload, "tool_name", "toolName")
    if name and event == "beforeMCPExecution":  # a server's `read` or `search` is not the built-in one
        return f"mcp__{_text(payload, 'mcp_server_name') or 'server'}__{name}"
    if sys.platform == "win32" and name and name == _DEFAULT_SHELLS.get(harness or ""):
        return "powershell"
    return name


def _object(source: bytes | str, what: str) -> Payload:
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


def _text(payload: Payload, *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := payload.get(key), str) and value), None)
