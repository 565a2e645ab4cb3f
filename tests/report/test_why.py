import json
import shlex

import pytest

from netguard import Guard
from netguard.model import Caller, Channel, Connection, Destination, Fault, Lookup, Process, Reason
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


def test_a_request_outside_its_entry_is_not_said_to_be_unlisted(guard_with, home):
    guard = guard_with("mode: enforce\nallow:\n- {host: git.test, access: read}\ndeny: [git.test/acme/payroll]")
    guard.check("bash", {"command": "git push https://git.test/other/shop"})
    explained = netguard("why").stdout
    assert f"allow:git.test in {home}/policy.yaml:3" in explained and "allows only reading" in explained
    for shown in (explained, netguard("tail", "--no-follow").stdout, netguard("report", "--top", 1).stdout):
        assert "its allow entry covers only other requests" in shown and "not on the allow list" not in shown


def test_an_entry_that_has_expired_is_named(guard_with):
    visit(guard_with("allow: [{host: a.example, until: 2020-01-01}]"), "a.example")
    assert "allow:a.example has expired" in netguard("why").stdout


def test_a_connection_that_could_not_be_decrypted_is_not_called_a_malformed_argument(guard_with):
    cause = "the client pins the server's certificate."
    pinned = Fault(Reason.INVALID_ARGUMENT, cause, Destination("a.example", 443, channel=Channel.PROXY))
    visit(guard_with("mode: enforce"), pinned, Fault(Reason.INVALID_ARGUMENT, cause, Destination("b.example", 443)))
    assert ["pins the server's certificate" in refusal["why"] for refusal in why()] == [False, True]


def test_a_refused_look_up_is_not_blamed_on_a_denial_of_uploads(guard_with):
    visit(guard_with("mode: enforce\ndeny: [{host: a.example, access: write}]"), Lookup("a.example"))
    assert [refusal["remedy"] for refusal in why()] == ["netguard allow a.example"]


def test_a_client_of_the_proxy_is_named(guard_with):
    guard = guard_with("mode: enforce")
    for client in ("ci", "lab"):
        visit(guard, "a.example", tool="proxy", client=client, client_address="10.1.2.3")
    stories = [f"the proxy's client {client} at 10.1.2.3 tried a.example:443" for client in ("lab", "ci")]
    assert [refusal["story"] for refusal in why()] == stories
    assert "for ci, lab" in netguard("report").stdout


@pytest.mark.parametrize("command", [["report"], ["tail", "--no-follow"], ["export"]])
def test_the_log_can_be_read_while_the_policy_does_not_load_unless_that_hides_it(home, command):
    (home / "policy.yaml").write_text("mode: [")
    netguard("check", "curl a.example")
    done = netguard(*command)
    assert (done.returncode, "a.example" in done.stdout, done.stderr.count("does not load")) == (0, True, 1)
    assert netguard(*command, "--policy", home / "mistyped.yaml").returncode == 1
    (home / "policy.yaml").write_text(f"spoolPath: {home}/other.jsonl\nmode: [")
    done = netguard(*command)
    assert (done.returncode, done.stdout, "--spool" in done.stderr) == (1, "", True)


def test_the_dashboard_is_written_while_the_policy_does_not_load(home):
    netguard("check", "curl a.example")
    (home / "policy.yaml").write_text("mode: [")
    done = netguard("report", "--html", home / "page.html")
    assert (done.returncode, "suggests no entries" in done.stderr, (home / "page.html").exists()) == (0, True, True)
