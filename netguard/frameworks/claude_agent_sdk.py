"""The Claude Agent SDK: `ClaudeAgentOptions(hooks=netguard_hooks())`."""

from typing import Any, Unpack

from claude_agent_sdk import HookMatcher

from netguard.frameworks.checker import Checker, Options
from netguard.guard import Guard

_PATIENCE_WITH_A_PERSON = 86_400  # seconds; the SDK's default would end the wait after a minute


def netguard_hooks(guard: Guard | None = None, **options: Unpack[Options]) -> dict[str, list[HookMatcher]]:
    """A hook that checks every tool call. It never grants a permission, and if it fails the call is refused."""
    checker = Checker("claude-agent-sdk", guard, **options)

    async def before_tool(event: dict[str, Any], call_id: str | None, _context: object) -> dict[str, Any]:
        tool, arguments = event["tool_name"], event["tool_input"]
        refusal = await checker.refusal_async(tool, arguments, event["session_id"], call_id, event["cwd"])
        if not refusal:
            return {}
        denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": refusal}
        return {"hookSpecificOutput": denial}

    timeout = _PATIENCE_WITH_A_PERSON if "ask" in options else None
    return {"PreToolUse": [HookMatcher(hooks=[before_tool], timeout=timeout, on_failure="block")]}
