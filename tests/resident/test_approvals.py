"""A person's yes holds for the rest of the agent's session."""

import json
import os

import pytest

from netguard.resident import server, wire
from netguard.resident.service import Service
from netguard.resident.wire import Request
from tests.harness.payloads import POLICY, objection, shell
from tests.support import netguard

ASKS = "curl https://ask.example.com/a"
AFTER = {"hook_event_name": "PostToolUse", "tool_response": {}}


@pytest.fixture
def hook(home):
    (home / "policy.yaml").write_text(POLICY.replace("ask: [", "unresolved: ask\nask: [paths.example.com/one, "))
    service = Service(in_hooks_process=True)

    def answer(command, harness="claude", **fields):
        reply = service.answer(Request(shell(command, harness, **fields).encode(), "/", os.environ))
        assert (reply.status, reply.err) == (0, b"")
        return (objection(reply.out) or [None])[0]

    return answer


@pytest.mark.parametrize(
    ("harness", "after"),
    [
        ("claude", AFTER),
        ("claude", {"hook_event_name": "PostToolUseFailure", "error": "Exit code 6", "duration_ms": 9}),
        ("qwen", AFTER),
        ("copilot", {"toolResult": {}}),
    ],
)
def test_a_call_that_was_asked_about_and_ran_is_not_asked_about_again(hook, harness, after):
    assert hook(ASKS, harness) == "ask"
    assert hook(ASKS, harness, **after) is None
    assert hook("wget https://ask.example.com/b", harness, call_id="call-2") is None
    assert hook("curl https://ask.example.com:8443/", harness) == "ask"
    assert hook(ASKS, harness, session_id="s-2", sessionId="s-2") == "ask"


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        (ASKS, {**AFTER, "call_id": "call-2"}),
        (ASKS, {**AFTER, "session_id": "s-2"}),
        (f"{ASKS} # edited", AFTER),
        (ASKS, {"hook_event_name": "PostToolUseFailure", "error": "declined"}),
    ],
)
def test_no_other_event_counts_as_a_yes(hook, command, fields):
    hook(ASKS)
    hook(command, **fields)
    assert [hook(ASKS), hook(ASKS, session_id="s-2")] == ["ask", "ask"]


@pytest.mark.parametrize(("command", "harness"), [(ASKS, "codex"), (f"{ASKS}; curl https://a.example", "claude")])
def test_a_call_that_was_refused_is_not_approved_by_a_later_event(hook, command, harness):
    assert hook(command, harness) == "deny"
    hook(command, harness, **AFTER)
    assert hook(ASKS, harness) is not None


def test_a_yes_is_no_wider_than_the_question(hook):
    for command in ("curl https://paths.example.com/one/a", 'git push "$(date)"', 'eval "$(date)"'):
        assert hook(command) == "ask"
        hook(command, **AFTER)
    assert [hook("curl https://paths.example.com/one/b"), hook('git push "$(date -u)"')] == [None, None]
    assert hook("curl https://paths.example.com/two") == "deny"
    assert [hook('curl "$(date)"'), hook('eval "$(date -u)"')] == ["ask", "ask"]


@pytest.mark.parametrize("limit", ["access: write", "methods: [POST]"])
def test_a_yes_to_one_upload_is_for_that_upload_alone(hook, home, limit):
    (home / "policy.yaml").write_text(f"mode: enforce\nask: [{{host: git.example.com, {limit}}}]")
    assert hook("curl -d a https://git.example.com/ours") == "ask"
    hook("curl -d a https://git.example.com/ours", **AFTER)
    assert hook("curl -d a https://git.example.com/theirs") == "ask"
    assert hook("curl https://git.example.com/theirs") == "deny"


def test_the_residents_socket_is_no_way_to_approve(hook):
    hook(ASKS)
    reply = Service().answer(Request(shell(ASKS, **AFTER).encode(), "/", os.environ))
    assert reply.status == wire.DO_IT_YOURSELF
    assert hook(ASKS) == "ask"


@pytest.mark.parametrize("program", ["netguard hook", "python3 -I -S /opt/lib/netguard/harness/boot.py hook"])
def test_the_agent_may_not_call_the_hook_itself(hook, program):
    assert hook(f"echo '{shell(ASKS, **AFTER)}' | {program}") == "deny"


def test_through_the_resident_the_approval_is_kept_and_recorded(home, monkeypatch):
    (home / "policy.yaml").write_text(POLICY)
    monkeypatch.delenv("NETGUARD_RESIDENT")
    try:
        assert objection(netguard("hook", stdin=shell(ASKS)).stdout)[0] == "ask"
        assert netguard("hook", "--event", "after", stdin=shell(ASKS, **AFTER)).stderr == ""
        assert objection(netguard("hook", stdin=shell(ASKS, call_id="call-2")).stdout) is None
    finally:
        server.stop(os.environ)
    events = map(json.loads, (home / "events.ocsf.jsonl").read_text().splitlines())
    (approval,) = [own for event in events if (own := event["unmapped"]["netguard"])["event"] == "approval"]
    assert (approval["entries"], approval["scope"]) == (["ask.example.com:443"], "session")
