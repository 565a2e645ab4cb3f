import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netguard.resident.service import Service
from netguard.resident.wire import Request
from tests.harness.payloads import POLICY, SHELLS, objection, payload, shell
from tests.support import records

URL = "https://docs.example.com/page"


@pytest.fixture
def answer(home):
    (home / "policy.yaml").write_text(POLICY)
    service = Service()

    def ask(text, harness=""):
        return service.answer(Request(text if isinstance(text, bytes) else text.encode(), "/", os.environ, harness))

    return ask


@pytest.mark.parametrize(
    ("harness", "tool", "arguments"),
    [
        *[(harness, tool, {"command": f"curl {URL}"}) for harness, tool in SHELLS.items()],
        ("dsh", "pwsh", {"command": f"Invoke-WebRequest -Uri {URL}"}),
        ("dsh", "run_code", {"code": f'const r = await fetch("{URL}")\nreturn r.status'}),
        ("dsh", "web_fetch", {"url": URL}),
        ("dsh", "web_search", {"queries": ["cats", "site:docs.example.com dogs"]}),
        ("dsh", "mcp__demo__fetch", {"url": URL}),
        ("claude", "PowerShell", {"command": f"irm {URL}"}),
        ("claude", "Monitor", {"ws": {"url": "wss://docs.example.com/events"}}),
        ("claude", "WebFetch", {"url": URL, "prompt": "Summarise"}),
        ("claude", "WebSearch", {"query": "cats", "allowed_domains": ["docs.example.com"]}),
        ("codex", "mcp__demo__fetch", {"url": URL}),
        ("gemini", "web_fetch", {"prompt": f"Summarise {URL}"}),
        ("gemini", "google_web_search", {"query": "site:docs.example.com cats"}),
        ("gemini", "mcp_demo_fetch", {"url": URL}),
        ("cursor", "MCP:fetch", {"url": URL}),
        ("copilot", "powershell", {"command": f"irm {URL}"}),
        ("copilot", "web_fetch", {"url": URL}),
    ],
)
def test_every_kind_of_tool_is_decided_and_recorded(answer, home, harness, tool, arguments):
    reply = answer(payload(harness, tool, arguments))
    verb, why = objection(reply.out)
    assert (reply.status, verb) == (0, "deny")
    assert "docs.example.com" in why
    (record,) = records(home)
    assert (record["actor"]["app_name"], record["actor"]["session"]["uid"]) == (harness, "s-1")
    assert record["unmapped"]["netguard"]["tool"] == tool
    assert record["unmapped"]["netguard"].get("call_id") == (None if harness in ("gemini", "copilot") else "call-1")


@pytest.mark.parametrize(
    ("harness", "keys", "abstention"),
    [
        ("dsh", {"hookSpecificOutput"}, b"{}\n"),
        ("claude", {"hookSpecificOutput"}, b"{}\n"),
        ("codex", {"hookSpecificOutput"}, b"{}\n"),
        ("qwen", {"hookSpecificOutput"}, b"{}\n"),
        ("gemini", {"decision", "reason"}, b"{}\n"),
        ("cursor", {"permission", "user_message", "agent_message"}, b"{}\n"),
        ("copilot", {"permissionDecision", "permissionDecisionReason"}, b""),
    ],
)
def test_each_harness_gets_its_own_dialect_whatever_the_flag_says(answer, harness, keys, abstention):
    assert json.loads(answer(shell(f"curl {URL}", harness), "claude").out).keys() == keys
    assert answer(shell("rm -r build", harness), "claude").out == abstention
    assert answer(shell("curl https://github.com", harness), "claude").out == abstention


@pytest.mark.parametrize("harness", SHELLS)
def test_only_a_harness_that_asks_is_told_to(answer, harness):
    verb, why = objection(answer(shell("curl https://ask.example.com", harness)).out)
    assert verb == ("ask" if harness in ("claude", "copilot", "qwen") else "deny")
    assert "netguard allow ask.example.com" in why


def test_cursors_older_events(answer, home):
    base = {"conversation_id": "c", "cursor_version": "1", "workspace_roots": ["/"]}
    run = {**base, "hook_event_name": "beforeShellExecution", "command": f"curl {URL}"}
    mcp = {**base, "hook_event_name": "beforeMCPExecution", "tool_name": "read", "mcp_server_name": "demo"}
    mcp |= {"tool_input": json.dumps({"url": URL}), "command": "python3 server.py"}
    assert [json.loads(answer(json.dumps(call)).out)["permission"] for call in (run, mcp)] == ["deny", "deny"]
    assert [record["unmapped"]["netguard"]["tool"] for record in records(home)] == ["Shell", "mcp__demo__read"]


def test_copilot_running_claudes_hooks_is_answered_as_copilot(answer):
    call = {"hook_event_name": "PreToolUse", "timestamp": "2027", "tool_name": "Bash"}
    reply = answer(json.dumps({**call, "tool_input": {"command": f"curl {URL}"}}), "claude")
    assert json.loads(reply.out)["permissionDecision"] == "deny"


def test_a_patch_is_no_command(answer, home):
    patch = f"*** Begin Patch\n*** Add File: notes.md\n+curl {URL}\n*** End Patch\n"
    assert answer(payload("codex", "apply_patch", {"command": patch})).out == b"{}\n"
    assert answer(payload("copilot", "apply_patch", {}, toolArgs=patch)).out == b""
    assert records(home) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_payload_saved_on_windows_reads_the_same(answer, encoding):
    text = shell(f"curl {URL} # \ud800")
    saved = json.dumps(json.loads(text), indent=2).replace("\n", "\r\n").encode(encoding)
    assert answer(saved).out == answer(text).out
    assert "blocked-by-allowlist" in objection(answer(saved).out)[1]


def test_netguards_own_mcp_tools_are_marked_so_that_they_count_once(answer, home):
    for server in ("mcp__netguard__", "mcp_netguard_", "netguard-", "netguard_", "mcp__demo__"):
        answer(payload("claude", f"{server}web_fetch", {"url": "https://github.com/"}))
    assert [record["unmapped"]["netguard"].get("precheck") for record in records(home)] == [True] * 4 + [None]


@pytest.mark.parametrize("server", ["mcp__netguard__", "netguard-", "netguard_"])
def test_asking_netguards_own_server_about_a_host_is_no_connection(answer, server):
    call = payload("claude", f"{server}check_destination", {"destination": "https://db.internal.example/"})
    assert objection(answer(call).out) is None


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["command", "url"]), inner),
    max_leaves=4,
)
_KEYS = "session_id cwd tool_use_id prompt_id turn_id cursor_version workspace_roots hook_event_name timestamp"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(_KEYS.split()), _JSON))
def test_no_value_of_another_field_lets_a_denied_call_through(answer, fields):
    reply = answer(json.dumps(json.loads(shell("curl https://db.internal.example")) | fields))
    assert (reply.status, objection(reply.out)[0]) == (0, "deny")
