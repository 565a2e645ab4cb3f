import json
import shlex

from netguard import Guard
from netguard.model import Caller, Channel, Connection, Destination, Process
from tests.audit.support import visit
from tests.support import netguard


def why(*arguments):
    return json.loads(netguard("why", "--json", *arguments).stdout)["refusals"]


def test_a_refusal_is_explained_and_its_remedy_lifts_it(guard_with, home, tmp_path):
    guard = guard_with("mode: enforce\ndeny:\n  - bad.example\n")
    for command in ("curl bad.example", "git fetch https://git.example.com/a", "git fetch https://git.example.com/b"):
        guard.check("bash", {"command": command}, cwd=tmp_path, session="s1")
    latest, earlier = why()
    assert (latest["story"], latest["times"]) == (f"`git fetch`, in {tmp_path}, tried git.example.com:443", 2)
    assert (earlier["rule"], earlier["rule_line"]) == ("deny:bad.example", 3)
    assert f"deny:bad.example in {home}/policy.yaml:3 (user policy)" in netguard("why", "bad.example").stdout
    assert netguard(*shlex.split(latest["remedy"])[1:]).returncode == 0
    assert not Guard.load().check("bash", {"command": "git fetch https://git.example.com/a"}, cwd=tmp_path).blocked
    assert [each["allowed_now"] for each in why("HTTPS://Git.Example.com:443/a")] == [True]


def test_a_connection_is_joined_to_the_tool_call_that_led_to_it(guard_with, tmp_path):
    guard = guard_with("{mode: enforce, allow: ['registry:npm']}")
    guard.check("bash", {"command": "npm install"}, cwd=tmp_path, session="s", call_id="7")
    guard.check("bash", {"command": "npm publish"}, cwd=tmp_path, session="s", call_id="70")
    process = Process(12, "/usr/bin/node", ("npm", "sh"))
    caller = Caller("run", "run", session="s", call_id="7", cwd=str(tmp_path), program="node", process=process)
    guard.decide([Connection(Destination("x.example", 443, channel=Channel.PROXY))], caller)
    (refusal,) = why("x.example")
    assert refusal["story"] == f"`npm install`, in {tmp_path}, started `node`, which tried x.example:443"
    assert refusal["processes"] == ["npm", "sh", "node"]


def test_what_audit_mode_let_through_is_found_behind_many_allowed_calls(guard_with):
    guard = guard_with("{allow: [ok.example], log: {maxSegmentBytes: 200000}}")
    visit(guard, "old.example", *["ok.example"] * 300)
    assert [(each["destination"], each["outcome"]) for each in why()] == [("old.example", "logged")]
    assert netguard("why", "ok.example").stdout == "The log holds no refusal of ok.example.\n"


def test_it_answers_while_the_policy_does_not_load(home):
    (home / "policy.yaml").write_text("mode: [")
    netguard("check", "curl a.example")
    assert "does not load" in netguard("why").stdout


def test_only_what_would_really_pass_is_said_to_be_allowed_now(guard_with, tmp_path):
    (tmp_path / ".netguard.yml").write_text("v: 1\naddDeny: [ours.example]")
    (tmp_path / "job.yaml").write_text("mode: enforce")
    guard = guard_with("{mode: enforce, allow: [ours.example, job.example]}")
    guard.check("bash", {"command": "curl ours.example later.example"}, cwd=tmp_path, session="s")
    Guard.load(tmp_path / "job.yaml").check("bash", {"command": "curl job.example"}, cwd=tmp_path)
    netguard("allow", "later.example", "--session", "s")
    assert [each["destination"] for each in why() if not each["allowed_now"]] == ["job.example", "ours.example"]
    assert len(why()) == 3
