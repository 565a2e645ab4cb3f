import json
import re
import shlex

import pytest
from click.testing import CliRunner

from netguard import Guard, NetguardError
from netguard.model import Caller, ToolCall
from netguard_cli.common import wrap
from netguard_cli.main import main
from tests.audit.support import visit


def run(*arguments, stdin=None):
    """Gives the status and all that was said."""
    done = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, standalone_mode=False)
    if isinstance(done.exception, NetguardError):
        return 1, str(done.exception)
    assert not done.exception, done.exception
    return done.return_value or 0, done.output


def decide(command, cwd=".", policy=None, session="s-1"):
    caller = Caller("bash", "hook", "claude", session)
    return Guard.load(policy).check_call(ToolCall(caller, {"command": command}, str(cwd), {}))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "shop/.git").mkdir(parents=True)
    (tmp_path / "shop/.git/HEAD").touch()
    (tmp_path / "shop/src").mkdir()
    monkeypatch.chdir(tmp_path / "shop/src")
    return tmp_path / "shop"


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("lists", "command"),
    [
        ("", "curl https://a.example"),
        ("", "ping intranet"),
        ("", "curl http://[2606:4700::1]:8080"),
        ("", "curl 10.1.2.3:8080"),
        ("", "aws s3 ls"),
        ("", "go mod download"),
        ("", 'curl "$(date)"'),
        ("allow: ['a.example:443']", "curl a.example:8443"),
        ("allow: [{host: a.example, until: 2001-01-01}]", "curl a.example"),
        ("allow: [{host: a.example, agent: codex}]", "curl a.example"),
        ("ask: [a.example]", "curl a.example"),
        ("ask: ['**.a.example']", "curl www.a.example"),
        ("ask: ['*']", "curl a.example"),
        ("allow: [a.example]\nask: [a.example/admin]", "curl a.example/admin/users"),
        ("allow: [a.example]\nask: [a.example/admin]", 'curl "a.example/$(date)"'),
        ("allow: [a.example]\nask: [{host: a.example, access: write}]", "git push https://a.example/shop"),
        ("allow: [a.example]\nask: [{host: a.example, access: write}]", "ssh a.example"),
        ("ask: [{host: a.example, agent: claude}]", "curl a.example"),
        ("ask: [{host: a.example, project: /}]", "curl a.example"),
        ("ask: ['a.example:22']", "ping a.example"),
        ("ask: [{command: terraform, agent: claude}]", "terraform plan"),
        ("unresolved: ask", 'curl "$(date)"'),
    ],
)
def test_following_the_advice_lets_that_call_pass_and_little_else(home, tmp_path, project, named, lists, command):
    policy = tmp_path / "a job's policy.yaml" if named else None
    (policy or home / "policy.yaml").write_text(f"mode: enforce\n{lists}")
    refusal = decide(command, project, policy)
    advised = re.search(r"`netguard (allow .*?)`", refusal.message)[1]
    assert run(*shlex.split(advised))[0] == 0
    assert not decide(command, project, policy).blocked
    assert decide(command, project, policy, session="s-2").blocked
    assert run(*shlex.split(refusal.rulings[0].remedy)[1:])[0] == 0
    assert not decide(command, project, policy, session="s-2").blocked
    assert decide('curl other.example; wget "$(date)"', project, policy).message.count("netguard refused") == 2


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ('curl "$(date)"', "curl --for 10m"),
        ('git clone "$(date)"', "'git clone' --for 10m"),
        ('eval "$(date)"', "bash --for 10m"),
        ("terraform plan", "'terraform plan'"),
        ('bash deploy.sh "$(date)"', "deploy.sh"),
    ],
)
def test_a_command_that_could_reach_any_host_is_offered_only_briefly(guard_with, project, command, remedy):
    guard_with("mode: enforce")
    (project / "deploy.sh").write_text('curl "$1"')
    assert decide(command, project).rulings[0].remedy == f"netguard allow --command {remedy}"


def test_an_import_that_fails_adds_none_of_its_denials(home, managed):
    (home / "policy.yaml").write_text("mode: enforce\n")
    assert run("allow", "-", stdin="{allow: ['*.com'], deny: [b.example]}")[0] == 1
    managed("locked: true")
    assert "locks the policy" in run("allow", "-", stdin="{allow: [a.example], deny: [b.example]}")[1]
    assert (home / "policy.yaml").read_text() == "mode: enforce\n"


def test_policy_check_under_a_lock(home, managed):
    file = managed("locked: true\ndeny: [b.example]")
    (home / "policy.yaml").write_text("allow: [a.example]\n")
    assert f"has no effect, as {file}:1 locks" in run("policy", "check")[1]
    assert run("policy", "check", file)[1] == "The managed policy is valid: audit mode; 0 allow, 1 deny, 0 ask.\n"


@pytest.mark.parametrize(("word", "meant"), [("GitHub", "pack:github"), ("pypi", "registry:pypi")])
def test_the_bare_name_of_a_pack_or_registry_is_no_host(word, meant):
    status, said = run("allow", word)
    assert (status, f"`{meant}`" in said) == (1, True)


def test_a_project_grant_holds_in_that_checkout_alone(guard_with, project, tmp_path):
    guard_with("mode: enforce")
    assert run("allow", "a.example", "--project") == (0, f"Granted a.example in {project}.\n")
    assert [decide("curl a.example", cwd).blocked for cwd in (project, project / "src", tmp_path)] == [
        False,
        False,
        True,
    ]


def test_a_timed_grant_leaves_the_policy_alone_and_can_be_removed(guard_with, home):
    guard_with("mode: enforce\n")
    assert "until" in run("allow", "a.example:80", "--for", "10m")[1]
    assert not decide("curl a.example").blocked and (home / "policy.yaml").read_text() == "mode: enforce\n"
    assert "Removed from the grants" in run("remove", "a.example")[1]
    assert decide("curl a.example").blocked


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["terraform", "plan"], "--command 'terraform plan'"),
        (["terraform"], "--command terraform"),
        (["--command", "terraform", "plan"], "in quotes"),
        (["bad.example"], "deny:**.bad.example wins, in the user policy at"),
        (["www.bad.example:443", "--for", "1h"], "`netguard remove --from deny '**.bad.example'`"),
        (["good.example", "https://a.example"], "a URL is no pattern"),
        (["169.254.169.254"], "no entry can allow"),
    ],
)
def test_what_cannot_be_allowed_fails_and_changes_nothing(guard_with, home, arguments, said):
    guard_with(before := "mode: enforce\ndeny: ['**.bad.example']\n")
    status, output = run("allow", *arguments)
    assert status == 1 and said in output
    assert (home / "policy.yaml").read_text() == before and not (home / "grants").exists()


def test_a_command_is_stored_as_its_outline(guard_with, home):
    guard_with("mode: enforce")
    assert run("allow", "--command", "terraform plan -var token=s3cr3t")[0] == 0
    assert "{command: 'terraform plan'}" in (home / "policy.yaml").read_text()
    assert run("remove", "--command", "terraform plan -var token=s3cr3t")[0] == 0
    assert "terraform" not in (home / "policy.yaml").read_text()


def test_a_command_that_was_written_by_hand_is_removed_by_its_words(guard_with, home):
    guard_with("allow: [{command: terraform plan -out x}, {command: terraform plan}]")
    assert run("remove", "--command", "terraform plan -out x")[0] == 0
    assert "allow: [{command: terraform plan}]" in (home / "policy.yaml").read_text()


def test_an_entry_with_conditions_is_given_as_the_policy_writes_it(guard_with):
    guard_with("mode: enforce\nallow: ['a.example:22']")
    entry = "{host: a.example, access: read, reason: only to read docs}"
    assert run("allow", entry)[0] == 0
    assert [decide(command).blocked for command in ("curl a.example", "curl -d x a.example")] == [False, True]
    assert run("remove", entry)[0] == 0
    assert [decide(command).blocked for command in ("curl a.example", "ssh a.example")] == [True, False]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{host: a.example", "`{host: a.example`"),
        ("{host: a.example, until: }", "value"),
        ("{hots: a.example}", "`host`"),
    ],
)
def test_a_mapping_with_a_slip_is_an_error(entry, said):
    status, output = run("allow", entry)
    assert status == 1 and said in output


def test_a_quoted_command_is_told_from_a_host():
    assert "`netguard allow --command 'terraform plan'`" in run("allow", "terraform plan")[1]


def test_taking_back_an_approval_keeps_the_question(guard_with):
    guard_with("mode: enforce\nallow: ['*.a.example']\nask: [www.a.example]")
    run("allow", "www.a.example")
    assert not decide("curl www.a.example").blocked
    status, said = run("remove", "www.a.example")
    assert status == 0 and decide("curl www.a.example").blocked
    assert run(*shlex.split(re.search("`netguard (.*?)`", said)[1]))[0] == 0
    assert not decide("curl www.a.example").blocked


def test_a_denial_can_be_removed_alone(guard_with):
    guard_with("mode: enforce\nallow: [a.example]\ndeny: [{host: a.example, access: write}]")
    (refusal,) = decide("curl -d x a.example").rulings
    assert run(*shlex.split(refusal.remedy)[1:])[0] == 0
    assert not decide("curl -d x a.example").blocked
    assert run("remove", "--from", "deny", "a.example")[0] == 1


@pytest.mark.parametrize(
    ("denial", "is_idle"),
    [("a.example", True), ("{host: a.example, access: write}", False), ("{host: a.example, agent: codex}", False)],
)
def test_check_calls_an_entry_idle_only_if_it_is_always_denied(guard_with, denial, is_idle):
    guard_with(f"allow: [a.example]\ndeny: [{denial}]")
    assert ("cannot allow" in run("policy", "check")[1]) == is_idle


def test_init_says_that_the_managed_mode_holds(managed):
    file = managed("mode: enforce")
    assert f"{file}:1 keeps this machine in enforce mode" in run("init")[1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("allow:\n  # ours\n  - a.example  # why\n  - b.example\n", "allow:\n  # ours\n  - b.example\n"),
        ("allow:\r\n- b.example\r\n- A.example:443\r\nask:\r\n", "allow:\r\n- b.example\r\nask:\r\n"),
        ("allow:\n- host: a.example\n  agent: codex\n# end\n", "allow:\n# end\n"),
        ("allow: [a.example, b.example]\n", "allow: [b.example]\n"),
        ("allow: [b.example, {host: a.example}]  # c\n", "allow: [b.example]  # c\n"),
        ("deny: [a.example, a.example:25]\nask: [a.example]", "deny: [a.example:25]\nask: []"),
    ],
)
def test_remove_keeps_all_else(home, before, after):
    (home / "policy.yaml").write_bytes(before.encode())
    assert run("remove", "a.example")[0] == 0
    assert (home / "policy.yaml").read_bytes().decode() == after


def test_remove_says_why_it_cannot(managed, guard_with):
    file = managed("deny: [a.example]")
    guard_with("")
    assert run("remove", "a.example") == (
        1,
        f"netguard: deny:a.example stays, as it is in the managed policy at {file}:1\n",
    )
    assert run("remove", "b.example")[0] == 1


def test_trust_shows_what_it_accepts_and_can_be_revoked(guard_with, project):
    guard_with("mode: enforce")
    (project / ".netguard.yml").write_text("v: 1\nallow: [a.example]\n")
    assert "netguard trust" in run("policy", "check")[1]
    assert run("trust")[1].endswith("It allows:\n  a.example\n")
    assert not decide("curl a.example", project).blocked
    run("trust", "--revoke")
    assert decide("curl a.example", project).blocked


def test_a_lock_stops_every_command_that_would_loosen(managed, guard_with, project):
    managed("mode: enforce\nlocked: true\nmessage: Ask the security team.")
    (project / ".netguard.yml").write_text("v: 1\nallow: [a.example]\n")
    said = run("allow", "a.example")[1]
    assert "only its administrator can allow more." in said and said.endswith("Ask the security team.")
    for arguments in (["allow", "a.example", "--for", "1m"], ["trust"], ["policy", "mode", "audit"]):
        assert run(*arguments)[0] == 1
    assert run("deny", "a.example")[0] == 0


def test_stdin_carries_denials_along(guard_with):
    guard_with("mode: enforce")
    settings = {"network": {"allowedDomains": ["*.a.example"], "deniedDomains": ["bad.a.example"]}}
    assert run("allow", "-", stdin=json.dumps(settings))[0] == 0
    assert [decide(f"curl {name}.a.example").blocked for name in ("www", "bad")] == [False, True]


def test_show_says_where_everything_comes_from(managed, guard_with, home, project):
    company = managed("mode: enforce\ndeny: [a.example]\nfetch: {timeoutMs: 7}")
    guard_with("mode: audit\nallow: [{host: b.example, owner: shop}]")
    (project / ".netguard.yml").write_text("v: 1\naddDeny: [c.example]\n")
    run("allow", "d.example", "--for", "1h")
    shown = json.loads(run("policy", "show", "--json")[1])
    assert shown["sources"]["settings"]["mode"] == {"layer": "managed", "file": str(company), "line": 1}
    assert [entry["layer"] for entry in shown["sources"]["entries"]] == ["user", "grant", "managed", "project"]
    text = run("policy", "show")[1]
    assert f"- {{host: 'b.example', owner: 'shop'}}  # user, {home}/policy.yaml:2\n" in text
    assert f"  timeoutMs: 7  # managed, {company}:3\n" in text
    (home / "policy.yaml").write_text(text)
    assert run("policy", "check")[0] == 0


def test_check_names_entries_that_expire_and_lines_that_are_skipped(guard_with, home):
    from datetime import date, timedelta

    (home / "feed.txt").write_text("a.example\nno host\n")
    days = [date.today() + timedelta(days) for days in (-1, 3, 300)]
    entries = [{"host": f"h{n}.example", "until": str(day)} for n, day in enumerate(days)]
    guard_with(json.dumps({"allow": [*entries, "*-aiplatform.googleapis.com"], "deny": ["list:feed.txt"]}))
    status, output = run("policy", "check")
    assert status == 0 and "h2.example" not in output
    assert f"allow:h0.example has expired: its last day was {days[0]}" in output
    assert f"allow:h1.example expires soon, on {days[1]}" in output
    assert "feed.txt:2: this line is skipped" in output and "shared hosting at googleapis.com" in output


def test_each_change_is_recorded(home, project):
    (project / ".netguard.yml").write_text("v: 1\nallow: [b.example]\n")
    for command in (
        "init",
        "allow a.example --for 1h",
        "remove a.example",
        "trust",
        "deny c.example",
        "policy mode enforce",
    ):
        assert run(*command.split())[0] == 0
    events = [
        json.loads(line)["unmapped"]["netguard"] for line in (home / "events.ocsf.jsonl").read_text().splitlines()
    ]
    kinds = [event["event"] for event in events if event["event"] != "checkpoint"]
    assert kinds == ["policy-loaded", "grant", "revocation", "trust", "policy-changed", "mode-switch"]


@pytest.mark.parametrize(
    ("lists", "warns"),
    [
        ("allow: [pack:github]", True),
        ("allow: [registry:npm]", True),
        ("allow: [{host: pack:github, access: read}, github.com/acme]", False),
        ("allow: [github.com]\ndeny: [{host: github.com, access: write}]", False),
    ],
)
def test_check_warns_of_a_whole_host_that_takes_uploads_from_anyone(guard_with, lists, warns):
    guard_with(lists)
    assert run("policy", "check")[1].count("access: read") == warns


def test_a_call_that_enters_a_project_meets_its_denials_and_gains_nothing(guard_with, project):
    guard_with(
        f"mode: enforce\nallow: [a.example, {{host: b.example, project: {project}/src}}]\n"
        f"deny: [{{host: a.example, project: {project}/src}}]"
    )
    assert not decide("curl a.example", project).blocked
    assert decide("cd src && curl b.example", project).blocked
    assert decide("cd src && curl a.example", project).blocked
    assert not json.loads(run("why", "a.example", "--json")[1])["refusals"][0]["allowed_now"]


def test_lifting_a_question_about_a_path_keeps_the_host_read_only(guard_with):
    guard_with("mode: enforce\nallow: [{host: a.example, access: read}]\nask: [a.example/admin]")
    assert run(*shlex.split(decide("curl a.example/admin").rulings[0].remedy)[1:])[0] == 0
    assert [decide(command).blocked for command in ("curl a.example/admin", "curl -d x a.example")] == [False, True]


@pytest.mark.parametrize(
    ("lists", "entry", "warns"),
    [
        ("deny: [{host: a.example, project: /srv}]", "a.example", True),
        ("deny: [a.example/export]", "a.example", True),
        ("ask: [{host: a.example, access: write}]", "a.example", True),
        ("deny: [{host: a.example, access: write}]", "{host: a.example, access: read}", False),
        ("deny: ['a.example:25']", "a.example:443", False),
        ("ask: ['*']", "{host: a.example, methods: [GET], agent: claude}", False),
        ("ask: [a.example]", "a.example", False),
    ],
)
def test_allow_names_the_entries_that_still_win_for_some_calls(guard_with, lists, entry, warns):
    guard_with(lists)
    status, said = run("allow", entry)
    assert (status, "still applies" in said) == (0, warns)


@pytest.mark.parametrize(
    ("condition", "option"), [("until: 2999-01-01", ["--for", "1w"]), ("project: /srv", ["--project"])]
)
def test_an_option_does_not_replace_a_condition_of_the_entry(guard_with, home, condition, option):
    guard_with("")
    status, said = run("allow", f"{{host: a.example, {condition}}}", *option)
    assert (status, "not both" in said, (home / "grants").exists()) == (1, True, False)


def test_taking_the_suggestions_changes_nothing_that_the_policy_holds_already(guard_with, managed, home):
    managed("allow: [company.example]\nask: ['**.a.example']")
    guard_with("mode: audit\nallow: [www.a.example, {host: old.example, until: 2001-01-01}]\n")
    decide("curl -d x new.example")
    suggested = run("report", "--suggest")[1]
    assert "www.a.example" in suggested and "old.example" in suggested
    assert run("allow", "-", stdin=suggested) == (0, f"Added to `allow` in {home}/policy.yaml: new.example:80\n")


def test_a_mistyped_policy_is_not_made_in_silence(tmp_path):
    assert "was not there" in run("allow", "a.example", "--policy", tmp_path / "tpyo.yaml")[1]
    assert "was not there" not in run("allow", "b.example", "--policy", tmp_path / "tpyo.yaml")[1]


def test_denying_a_command_says_how_far_that_goes(guard_with):
    guard_with("")
    assert "only when it does not say where it connects" in run("deny", "--command", "git push")[1]


def test_a_list_file_is_removed_by_the_path_that_added_it(guard_with, project, home):
    guard_with("")
    (project / "src/feed.txt").write_text("a.example\n")
    assert run("deny", "list:feed.txt")[0] == run("remove", "list:feed.txt")[0] == 0
    assert "feed.txt" not in (home / "policy.yaml").read_text()


def test_remove_names_the_wider_entry_that_matches_too(guard_with):
    guard_with("allow: [www.a.example, '**.a.example', b.example, pack:github]")
    assert "allow:**.a.example, at " in run("remove", "www.a.example")[1]
    assert "warning" not in run("remove", "b.example")[1]
    status, said = run("remove", "github.com")
    assert (status, "it is part of allow:pack:github" in said) == (1, True)


def remedy_of_why():
    return json.loads(run("why", "--json")[1])["refusals"][0]["remedy"]


def test_why_leads_on_when_its_first_step_was_not_enough(guard_with):
    guard_with("mode: enforce\ndeny: [a.example]")
    decide("curl a.example")
    for expected in ("netguard remove --from deny a.example", "netguard allow a.example:80"):
        assert remedy_of_why() == expected
        assert run(*shlex.split(expected)[1:])[0] == 0
    assert not decide("curl a.example").blocked


def test_why_offers_no_command_that_would_fail_today(guard_with, managed):
    guard_with("mode: enforce\ndeny: [a.example/export]")
    decide("curl a.example/items")
    assert remedy_of_why() == "netguard allow a.example:80"
    guard_with("mode: enforce\ndeny: ['**.a.example']")
    assert remedy_of_why() == "netguard remove --from deny '**.a.example'"
    guard_with("mode: enforce")
    managed("locked: true\nmessage: Ask the security team.")
    assert remedy_of_why() is None
    assert "only its administrator can allow it. Ask the security team." in run("why")[1]


def test_a_policy_in_a_program_advises_no_command():
    guard = Guard.from_mapping({"mode": "enforce", "deny": ["b.example"]})
    decision = guard.check("bash", {"command": "curl a.example b.example"})
    assert [ruling.remedy for ruling in decision.rulings] == [None, None]
    assert "only its author" in decision.message


def test_an_entry_for_one_run_may_have_conditions(guard_with):
    guard_with("mode: enforce")
    guard = Guard.load(allow=["{host: a.example, access: read}"])
    assert [guard.check("bash", {"command": f"curl {more} a.example"}).blocked for more in ("", "-d x")] == [
        False,
        True,
    ]
    with pytest.raises(NetguardError, match="only a policy can name a `list:`"):
        Guard.load(allow=["list:/etc/hosts"])


def test_a_project_file_that_is_never_read_is_pointed_out(guard_with, project):
    guard_with("mode: enforce")
    (file := project / ".netguard.yaml").write_text("v: 1\naddDeny: [a.example]\n")
    for command in (["policy", "check"], ["doctor"]):
        assert f"{file} has no effect; rename it to .netguard.yml" in run(*command)[1]
    status, said = run("trust", file)
    assert (status, "never reads" in said) == (1, True)


def test_a_second_forced_init_loses_no_policy(home):
    (home / "policy.yaml").write_text(own := "mode: enforce\nallow: [a.example]\n")
    assert run("init", "--force")[0] == run("init", "--force")[0] == 0
    assert (home / "policy.yaml.bak.1").read_text() == own


def test_an_entry_is_not_broken_across_lines():
    assert wrap("Added: {host: a.example, access: read}", 20, "  ") == ["Added:", "  {host: a.example, access: read}"]


def test_the_remedy_for_one_client_does_not_open_the_host_to_all(guard_with):
    guard = guard_with("mode: enforce\nallow: [{host: a.example, client: ci}]")
    (ruling,) = visit(guard, "a.example", client="lab").rulings
    assert run(*shlex.split(ruling.remedy)[1:])[0] == 0
    assert [visit(Guard.load(), "a.example", client=client).blocked for client in ("lab", "other")] == [False, True]


def test_the_form_that_a_refusal_gives_for_a_path_allows_that_request(guard_with):
    guard = guard_with("mode: enforce\nallow: [{host: a.example, access: read}]")
    call = {"command": "git push https://a.example/acme/shop"}
    advised = guard.check("bash", call).message.split("`")[1]
    assert run(*advised.replace("PATH", "acme").split()[1:])[0] == 0
    assert not guard.check("bash", call).blocked
