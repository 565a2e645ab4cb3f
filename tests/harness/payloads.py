"""Tool calls as each harness words them, and reading its replies."""

import json

POLICY = """
mode: enforce
allow: ['**.github.com', 'pkgs.example.com:443']
deny: ['*.internal.example']
ask: [ask.example.com]
"""
SHELLS = {
    "dsh": "bash",
    "claude": "Bash",
    "codex": "Bash",
    "gemini": "run_shell_command",
    "cursor": "Shell",
    "copilot": "bash",
    "qwen": "run_shell_command",
}


def payload(harness, tool, arguments, cwd="/", call_id="call-1", **more):
    shared = {"session_id": "s-1", "cwd": str(cwd), "tool_name": tool, "tool_input": arguments}
    usual = {**shared, "hook_event_name": "PreToolUse", "tool_use_id": call_id}
    cursor = {"conversation_id": "s-1", "cursor_version": "1", "hook_event_name": "preToolUse", "session_id": None}
    forms = {
        "dsh": usual,
        "claude": {**usual, "prompt_id": "p-1", "permission_mode": "default"},
        "codex": {**usual, "turn_id": "t-1"},
        "gemini": {**shared, "hook_event_name": "BeforeTool", "timestamp": "2027-01-02T12:00:00Z"},
        "cursor": {**usual, **cursor},
        "qwen": {**usual, "prompt_id": "p-1", "permission_mode": "default", "timestamp": "2027-01-02T12:00:00Z"},
        "copilot": {"sessionId": "s-1", "cwd": str(cwd), "toolName": tool, "toolArgs": json.dumps(arguments)},
    }
    return json.dumps({**forms[harness], **more})


def shell(command, harness="claude", **more):
    return payload(harness, SHELLS[harness], {"command": command}, **more)


def objection(out):
    """(`deny` or `ask`, the reason), or None where the hook abstains."""
    reply = json.loads(out or "{}")
    reply = reply.get("hookSpecificOutput", reply)
    verb = reply.get("permissionDecision") or reply.get("decision") or reply.get("permission")
    if not verb:
        return None
    return verb, reply.get("permissionDecisionReason") or reply.get("reason") or reply["agent_message"]
