"""The hook and the library inside `netguard run`, with a stand-in for the run."""

import json
import os
import socket

import pytest

from netguard import Guard, Web, WebRefused
from netguard.model import GapKind
from netguard.resident import server, transport
from tests.harness.payloads import POLICY, objection, shell
from tests.support import netguard, records

ALLOWED, DENIED, GAP = "curl https://github.com", "curl https://db.internal.example", 'curl "$(date)"'


class Run:
    def __init__(self):
        self._guard = Guard.load()
        self.calls = []

    def guard(self):
        return self._guard

    def can_ask(self):
        return False

    def call_starts(self, caller, decision):
        self.calls.append(caller.call_id)
        return decision

    def fetch_starts(self, caller):
        return caller

    def call_ends(self, caller):
        return [f"refused during {caller.call_id}"]


@pytest.fixture
def inside(home, tmp_path):
    """The variables of a confined process."""
    (home / "policy.yaml").write_text(POLICY)
    path = str(tmp_path / "s")
    with socket.socket(fileno=transport.listen(path).detach()) as listener, server.serve_confined(listener, Run()):
        yield {**os.environ, "NETGUARD_SUPERVISOR": path}


def verb(command, env, *arguments):
    done = netguard("hook", *arguments, stdin=shell(command), env=env)
    assert done.returncode == 0, done.stderr
    return (objection(done.stdout) or [None])[0]


def test_the_run_answers_by_its_own_policy_and_keeps_the_record(inside, home, tmp_path):
    (tmp_path / "lax.yaml").write_text(f"mode: audit\nspoolPath: {tmp_path}/log\n")
    inside |= {"NETGUARD_HOME": str(tmp_path / "other"), "NETGUARD_POLICY": str(tmp_path / "lax.yaml")}
    assert [verb(DENIED, inside), verb(GAP, inside)] == ["deny", None]
    assert records(home)[0]["firewall_rule"]["uid"] == "deny:*.internal.example"
    assert {path.name for path in tmp_path.iterdir()} == {"lax.yaml", "s"}


@pytest.mark.parametrize("option", ["--policy", "--home"])
def test_a_hook_that_names_another_policy_passes_both(inside, home, tmp_path, option):
    (tmp_path / "policy.yaml").write_text("mode: enforce\nallow: [db.internal.example, gist.github.com]\n")
    pinned = [option, tmp_path / "policy.yaml" if option == "--policy" else tmp_path]
    commands = [ALLOWED, DENIED, GAP, "curl https://gist.github.com"]
    assert [verb(command, inside, *pinned) for command in commands] == ["deny", "deny", "deny", None]
    assert len(records(home)) == 4
    assert verb(GAP, inside, "--policy", home / "policy.yaml") is None


def test_a_file_that_is_named_as_a_policy_from_inside_is_not_quoted(inside, tmp_path):
    (tmp_path / "secret").write_text("s3cret: 1\n")
    done = netguard("hook", "--policy", tmp_path / "secret", stdin=shell("ls"), env=inside)
    assert done.returncode == 2
    assert "s3cret" not in done.stdout + done.stderr


@pytest.mark.parametrize("options", [[], ["--event", "after"]])
def test_after_a_call_the_model_and_the_person_read_what_was_refused(inside, options):
    done = netguard("hook", *options, stdin=shell("make", hook_event_name="PostToolUseFailure"), env=inside)
    said = "refused during call-1"
    context = {"hookEventName": "PostToolUseFailure", "additionalContext": said}
    assert json.loads(done.stdout) == {"systemMessage": said, "hookSpecificOutput": context}


def test_a_run_that_is_gone_stops_the_call(tmp_path):
    env = {**os.environ, "NETGUARD_SUPERVISOR": str(tmp_path / "gone")}
    done = netguard("hook", stdin=shell("ls"), env=env)
    assert done.returncode == 2
    assert "`netguard run` does not answer" in done.stderr
    assert netguard("hook", "--event", "after", stdin=shell("ls"), env=env).returncode == 0
    assert Guard.load(env=env).check("bash", {"command": "ls"}).blocked


def test_a_guard_inside_gives_the_runs_decisions(inside, home):
    guard = Guard.load(env=inside)
    decision = guard.check("bash", {"command": f"{DENIED}; {GAP}"}, agent="mine", session="s-9")
    assert decision.blocked
    assert (decision.destinations[0].host, decision.gaps[0].kind) == (
        "db.internal.example",
        GapKind.COMPUTED_DESTINATION,
    )
    assert str(decision.rulings[0].rule) == "deny:*.internal.example"
    assert records(home)[0]["actor"]["app_name"] == "mine"
    assert guard.check("bash", {"command": "curl https://ask.example.com"}, can_ask=True).needs_approval


def test_a_fetch_from_python_inside_is_made_by_the_run(inside, home, tmp_path):
    with Web(env=inside | {"NETGUARD_HOME": str(tmp_path / "other")}) as web, pytest.raises(WebRefused, match="deny:"):
        web.fetch("https://db.internal.example/")
    assert len(records(home)) == 1


def test_check_and_scan_inside_are_answered_by_the_run(inside, home, tmp_path):
    inside["NETGUARD_HOME"] = str(tmp_path / "other")
    assert [netguard("check", command, env=inside).returncode for command in (DENIED, ALLOWED)] == [2, 0]
    assert "deny:*.internal.example" in netguard("scan", DENIED, env=inside).stdout
    assert [record["unmapped"]["netguard"]["source"] for record in records(home)] == ["cli", "cli"]
    assert not (tmp_path / "other").exists()
