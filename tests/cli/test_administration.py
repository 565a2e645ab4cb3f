"""An administrator's own use of the commands, on a machine that has the managed policy."""

import json
import os

import pytest

from netguard import paths
from tests.cli.test_entries import decide, run


def test_the_commands_write_a_managed_policy_that_all_can_read(managed):
    file, former = paths.managed_dir() / "policy.yaml", os.umask(0o077)
    try:
        assert run("init", "--policy", file)[0] == 0
    finally:
        os.umask(former)
    assert [each.stat().st_mode & 0o777 for each in (file.parent, file)] == [0o755, 0o644]


def test_a_managed_policy_that_only_root_can_read_is_a_problem(managed):
    file = managed("mode: enforce")
    assert "cannot read" not in run("policy", "check")[1] + run("doctor")[1]
    file.chmod(0o600)
    assert f"chmod a+rX {file}" in run("policy", "check", file)[1]
    assert f"problem  policy    other accounts cannot read {file}" in run("doctor")[1]


def test_the_managed_policy_can_be_edited_by_whoever_can_write_it(managed):
    file = managed("mode: enforce\nlocked: true\nallow: [a.example]\n")
    assert "locks the policy" in run("allow", "b.example", "--for", "1h", "--policy", file)[1]
    assert f"`--policy {file}`" in run("allow", "b.example")[1]
    for command in ("allow b.example", "remove a.example", "policy mode audit"):
        assert run(*command.split(), "--policy", file)[0] == 0
    assert file.read_text() == "mode: audit\nlocked: true\nallow: ['b.example']\n"


def test_the_next_managed_policy_is_tried_in_place_of_the_present_one(managed, tmp_path):
    managed("locked: true\nallow: [a.example]")
    managed("allow: [c.example]", "policy.d/team.yaml")
    decide("curl a.example b.example c.example")
    (new := tmp_path / "new.yaml").write_text("mode: enforce\nlocked: true\nallow: [b.example]")
    assert "add --managed" in run("report", "--against", new)[1]
    replay = json.loads(run("report", "--against", new, "--managed", "--json")[1])
    changes = {row["target"]: row["change"] for row in replay["changes"]}
    assert changes == {"a.example:80": "newly_refused", "b.example:80": "newly_allowed"}
    said = run("policy", "check", "--managed", new)[1]
    assert said == f"{new} is valid as the managed policy: enforce mode; 2 allow, 0 deny, 0 ask.\n"


@pytest.mark.parametrize(
    ("company", "own", "said"),
    [
        ("unresolved: deny", "unresolved: allow", "`unresolved` has no effect"),
        ("fetch: {timeoutMs: 7}", "fetch: {timeoutMs: 8}", "`fetch.timeoutMs` has no effect"),
        ("locked: true", "allowPrivateAddresses: [10.0.0.0/8]", "`allowPrivateAddresses` has no effect"),
        ("mode: enforce\nlocked: true", "mode: audit\nunresolved: deny", None),
        ("fetch: {timeoutMs: 7}", "fetch: {timeoutMs: 7, maxRedirects: 1}", None),
        ("", "deny: [{host: a.example, agent: Claude-Code}]", "the name of Claude Code is `claude`"),
        ("", "deny: [{host: a.example, agent: [claude, Codex, claude-agent-sdk]}]", None),
    ],
)
def test_check_names_what_the_user_writes_in_vain(managed, guard_with, company, own, said):
    managed(company or "mode: audit")
    guard_with(own)
    output = run("policy", "check")[1]
    assert said in output if said else "warning" not in output


def test_a_report_offers_no_command_that_a_lock_has_since_ruled_out(managed, guard_with):
    guard_with("mode: enforce").check("bash", {"command": "curl https://b.example"})
    assert "netguard allow b.example:443" in run("report")[1]
    managed("locked: true")
    shown = run("report")[1]
    assert "netguard allow" not in shown and "only its administrator" in shown


def test_a_refusal_under_a_lock_that_is_gone_gets_its_command_once(managed, guard_with):
    file = managed("locked: true")
    guard_with("mode: enforce").check("bash", {"command": "curl https://b.example"})
    file.unlink()
    assert run("report")[1].count("netguard allow b.example:443") == 1


def test_doctor_names_the_managed_file_that_sets_audit_mode(managed):
    file = managed("mode: audit")
    assert f"until {file} says" in run("doctor")[1]
