import csv

from netguard.model import ANY_PORT, Caller, Channel, Connection, Destination, Fault, Gap, GapKind, Reason
from netguard.report.replay import replay
from tests.audit.support import SPOOL, visit
from tests.report.support import report, tally
from tests.support import netguard


def changes(home, guard):
    result = replay(tally(home / SPOOL), guard.policy)
    return [sorted(change.target for change in table) for table in list(result.effects.values())[:4]]


def test_what_another_policy_would_change(guard_with, tmp_path):
    guard = guard_with("allow: [a.test, b.test, git.test, same.test]")
    visit(guard, "a.test", "a.test", "b.test", "c.test", "git.test", "same.test", Gap(GapKind.BUDGET))
    visit(guard, Fault(Reason.SCHEME, "", Destination("c.test", 21)))
    new = tmp_path / "new.yaml"
    new.write_text("{allow: ['a.test:22', c.test, git.test/acme, same.test], ask: [b.test], unresolved: allow}")
    found = report("--against", new)
    listed = [(change["change"], change["target"]) for change in found.pop("changes")]
    assert [change["target"] for change in found.pop("still_stopped")] == ["c.test:21"]
    assert found.pop("would_stop") == 4
    assert found == {"newly_refused": 2, "newly_allowed": 2, "newly_asked": 1, "cannot_tell": 1, "unchanged": 2}
    assert (listed[0], listed[-1]) == (("newly_refused", "a.test:443"), ("cannot_tell", "git.test:443"))
    assert "Newly refused: 2" in netguard("report", "--against", new).stdout
    assert len(list(csv.DictReader(netguard("report", "--against", new, "--csv").stdout.splitlines()))) == len(listed)


def test_the_same_policy_changes_nothing(guard_with, home):
    guard = guard_with("allow: ['a.test:443', git.test/acme, in.test, 'registry:go']")
    visit(guard, *(Destination("a.test", port) for port in (443, 80, None, ANY_PORT)), Destination("registry:go"))
    visit(guard, *(Destination("localhost", 80, channel=channel) for channel in Channel), "169.254.169.254", "::1")
    visit(guard, Destination("git.test", 443, path="/acme/x"), Gap(GapKind.BUDGET), confined=True)
    for address in ("10.0.0.1", "93.184.216.34"):
        guard.decide([Connection(Destination("in.test", 443, channel=Channel.FETCH), (address,))], Caller("fetch"))
    guard.decide(
        [Connection(Destination("search.test", 443, channel=Channel.FETCH), ("10.0.0.2",), listed=True)],
        Caller("search"),
    )
    assert changes(home, guard) == [[], [], [], []]


def test_the_recorded_address_is_judged_again(guard_with, home):
    guard = guard_with("allow: ['*']")
    for host, address in (("in.test", "10.0.0.1"), ("out.test", "93.184.216.34")):
        guard.decide([Connection(Destination(host, 443, channel=Channel.PROXY), (address,))], Caller("proxy"))
    new = guard_with("{allow: ['*'], allowPrivateAddresses: [10.0.0.0/8], deny: [93.184.216.0/24]}")
    assert changes(home, new) == [["out.test:443"], ["in.test:443"], [], []]


def test_a_path_rule_surely_refuses_a_tunnel_and_another_port(guard_with, home):
    visit(guard_with("allow: ['*']"), Destination("git.test", 443, channel=Channel.PROXY), Destination("git.test", 22))
    assert changes(home, guard_with("allow: ['git.test:443/acme']")) == [["git.test:22", "git.test:443"], [], [], []]


def test_a_plain_request_through_the_proxy_had_a_path(guard_with, home):
    visit(guard_with("allow: ['*']"), Destination("git.test", 80, "http", "/acme/x", Channel.PROXY))
    assert changes(home, guard_with("allow: [git.test/acme]")) == [[], [], [], ["git.test:80"]]


def test_what_a_workspace_file_denied_stays_denied(guard_with, home, tmp_path):
    (tmp_path / ".netguard.yml").write_text("v: 1\naddDeny: [ours.test]")
    visit(guard_with("allow: ['*']"), "ours.test", cwd=str(tmp_path))
    assert changes(home, guard_with("allow: [ours.test]")) == [[], [], [], []]


def test_a_denied_path_is_not_taken_for_the_whole_host(guard_with, home):
    visit(guard_with("allow: ['*']"), "api.test", "all.test")
    new = guard_with("{allow: ['*'], deny: [api.test/export, all.test, all.test/export]}")
    assert changes(home, new) == [["all.test:443"], [], [], ["api.test:443"]]


def test_conditions_are_judged_by_what_the_record_says(guard_with, home, tmp_path):
    guard = guard_with("allow: ['*']")
    for command in ("git fetch https://git.test/a", "git push https://git.test/a", 'git clone "$(cat url)"'):
        guard.check("bash", {"command": command}, cwd=tmp_path, agent="claude")
    new = f"allow: [{{host: git.test, access: read, agent: claude}}, {{command: git clone, project: '{tmp_path}'}}]"
    effects = replay(tally(home / SPOOL), guard_with(new).policy).effects
    assert [[change.command for change in table] for table in effects.values()] == [
        ["git push"],
        ["git clone"],
        [],
        [],
        [],
    ]


def test_calls_that_differ_only_in_who_made_them_are_judged_apart(guard_with, home):
    guard = guard_with("")
    for agent in ("claude", "codex", "codex"):
        visit(guard, "a.example", agent=agent)
    (home / "new.yaml").write_text("allow: [{host: a.example, agent: codex}]")
    assert report("--against", home / "new.yaml")["newly_allowed"] == 2
    assert [each["decisions"] for each in report("--suggest", "--policy", home / "new.yaml")["new"]] == [1]


def test_a_denied_path_below_an_allowed_one_may_have_been_visited(guard_with, home):
    visit(guard_with("allow: [git.test/acme]"), Destination("git.test", 443, path="/acme/payroll"))
    for denied, unknown in (("acme/payroll", ["git.test:443"]), ("other", [])):
        assert changes(home, guard_with(f"allow: [git.test/acme]\ndeny: [git.test/{denied}]")) == [[], [], [], unknown]


def test_a_request_that_an_entry_for_a_path_did_not_cover_is_not_taken_to_lie_there(guard_with, home):
    guard = guard_with("allow: [git.test/acme]\ndeny: [git.test/secret]")
    visit(guard, Destination("git.test", 443, path="/secret"))
    assert replay(tally(home / SPOOL), guard.policy).would_stop == 1
    visit(guard, Destination("git.test", 443, path="/other"))
    assert changes(home, guard_with("allow: [git.test/acme]")) == [[], [], [], ["git.test:443"]]
