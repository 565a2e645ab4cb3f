"""An agent inside: its hook, who is told of a refusal, and one story in the log."""

import json
import os
import pty
import select
import sys
import tty

import pytest

from netguard.confine.outside.tool_calls import ToolCall, ToolCalls
from tests.confine.support import hook, replies
from tests.lab import servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]


def test_a_hook_inside_is_recorded_outside_and_a_gap_passes(lab):
    lab.policy("a.example.com")
    script = "; ".join(hook(lab, "Pre", command) for command in ("curl $(cat url)", "curl https://b.example.com"))
    done = lab.run("sh", "-c", script, options=["--fail-on-refusal"])
    gap, refusal = replies(done.stdout)
    assert (gap, refusal["hookSpecificOutput"]["permissionDecision"], done.returncode) == ({}, "deny", 2)
    assert [record.get("firewall_rule", {}).get("uid") for record in lab.records()] == ["unresolved:confined", None]


def test_a_call_that_a_guard_inside_refuses_fails_the_job(lab):
    lab.policy()
    agent = "import netguard; netguard.Guard.load().check('bash', {'command': 'curl https://b.example.com'})"
    assert lab.python(agent, options=["--fail-on-refusal", "--summary", "summary.md"]).returncode == 2
    assert "| `b.example.com:443` | 1 |" in (lab.work / "summary.md").read_text()


def test_the_person_is_told_while_the_command_runs_and_once(lab):
    lab.policy()
    process = lab.start(NETGUARD, "run", "sh", "-c", "curl -s b.example.com/secret; curl -s b.example.com; read go")
    line = process.stderr.readline()
    assert "refused b.example.com (blocked-by-allowlist)" in line and "`netguard allow b.example.com`" in line
    assert "netguard why" in process.communicate("\n", timeout=30)[1]
    assert {(r["actor"]["app_name"], r["unmapped"]["netguard"]["tool"]) for r in lab.records()} == {("sh", "curl")}
    assert "secret" not in json.dumps(lab.records())


def test_a_full_screen_program_is_not_disturbed(lab):
    terminal, theirs = pty.openpty()
    tty.setraw(theirs)
    lab.policy()
    process = lab.start(NETGUARD, "run", "sh", "-c", "curl -s b.example.com; echo up; read go", stderr=theirs)
    assert process.stdout.readline() == "up\n" and not select.select([terminal], [], [], 0)[0]
    process.communicate("\n", timeout=30)
    assert b"refused b.example.com" in os.read(terminal, 4096)
    for fd in (terminal, theirs):
        os.close(fd)


def test_the_model_is_told_with_the_call_that_was_refused_and_the_log_joins_them(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    steps = [
        hook(lab, "Pre", "./first", "call-1"),
        "sleep 0.02; sh -c 'curl -s b.example.com; true'; sleep 0.02",
        hook(lab, "Post", "./first", "call-1"),
        hook(lab, "Pre", "./other", "call-2"),
        "sleep 0.02; curl -s a.example.com >/dev/null",
        hook(lab, "Post", "./other", "call-2"),
    ]
    _, first, _, second = replies(lab.run("sh", "-c", "; ".join(steps)).stdout)
    assert "netguard allow b.example.com" in json.dumps(first) and second == {}
    for activity, call in (("Refuse", "call-1"), ("Open", "call-2")):
        (record,) = [record for record in lab.records(activity) if record["unmapped"]["netguard"]["source"] == "run"]
        assert (record["actor"]["session"]["uid"], record["actor"]["app_name"]) == ("session-1", "claude")
        assert (record["unmapped"]["netguard"]["call_id"], record["actor"]["process"]["name"]) == (call, "curl")


MANY_AT_ONCE = """
import collections, socket
held = collections.deque()
for _ in range(300):
    held.append(socket.create_connection(("a.example.com", 80)))
    if len(held) > 16:
        held.popleft().close()
"""


def test_each_of_many_connections_at_once_names_its_process(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    assert lab.python(MANY_AT_ONCE).returncode == 0
    pids = [record["actor"].get("process", {}).get("pid") for record in lab.records("Open")]
    assert len(pids) == 300 and len(set(pids)) == 1 and pids[0]


def test_an_entry_for_a_program_covers_that_program_and_its_helpers(lab):
    lab.serve(servers.web(), port=80)
    lab.policy({"host": "a.example.com", "program": "git"})
    lab.run("sh", "-c", "git ls-remote http://a.example.com/x; curl a.example.com")
    assert [(r["activity_name"], r["unmapped"]["netguard"]["tool"][:10]) for r in lab.records("Refuse")] == [
        ("Refuse", "curl")
    ]
    assert lab.targets("Open")


def test_a_hook_that_is_stuck_holds_up_no_connection(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    # A regular expression keeps the interpreter's lock for as long as it runs, as a large parse does.
    stuck = """
import os, re
from netguard.scan.scanner import Scanner
def scan(*_):
    open("scanning", "w").write(str(os.getpid()))
    re.match("(a*)*b", "a" * 64)
Scanner.scan = scan
from netguard_cli.main import run
run()"""
    script = (
        f"({hook(lab, 'Pre', 'ls')}) & until [ -s scanning ]; do sleep 0.05; done; curl -s a.example.com; echo; wait"
    )
    process = lab.start(sys.executable, "-c", stuck, "run", "sh", "-c", script)
    try:
        assert process.stdout.readline() == "GET / \n"
    finally:
        os.kill(int((lab.work / "scanning").read_text()), 9)
    assert "netguard refused the call" in process.communicate(timeout=30)[1]


def calls(*spans):
    """Each span is a call's name, start, end and hosts."""
    made = ToolCalls()
    for name, start, _, hosts in spans:
        made.start(ToolCall("claude", "s", name, frozenset(hosts), start))
    for name, _, end, _ in spans:
        if end:
            made.end("s", name, end)
    return made


@pytest.mark.parametrize(
    ("spans", "starts", "expected"),
    [
        ([("a", 10, 20, ""), ("b", 30, None, "")], [1, 31, 35], "b"),
        ([("a", 10, 20, ""), ("b", 30, None, "")], [1, 11, 35], "a"),  # a server that an earlier call left running
        ([("a", 10, 20, ""), ("b", 30, None, "")], [1], None),  # the agent's own connection
        ([("a", 10, 20, ""), ("b", 30, None, "h")], [1], "b"),  # its fetch tool
        ([("z", 1, 2, ""), ("a", 10, None, ""), ("b", 11, None, "")], [12], None),
        ([("z", 1, 2, ""), ("a", 10, None, "h"), ("b", 11, None, "")], [12], "a"),
        ([("turned down", 1, None, ""), ("a", 10, 20, ""), ("b", 30, None, "")], [31], "b"),
        ([("a", 10, None, ""), ("b", 30, None, "")], [31], "b"),  # no end is ever reported
    ],
)
def test_a_process_belongs_to_the_call_that_started_it(spans, starts, expected):
    owner = calls(*spans).owner(starts, "h")
    assert (owner and owner.identifier) == expected


def test_the_closing_advice_names_the_runs_own_policy(lab):
    (file := lab.home / "job.yaml").write_text(f"mode: enforce\nspoolPath: {lab.state}/job.jsonl")
    said = lab.run("curl", "-s", "b.example.com", options=["--policy", file]).stderr
    why = said.splitlines()[-1].split("`")[1].split()
    assert "tried b.example.com" in lab.call(NETGUARD, *why[1:]).stdout
