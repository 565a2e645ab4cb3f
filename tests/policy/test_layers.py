import json
import os
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netguard import Guard, InvalidPolicy, NetguardError, paths
from netguard.model import Access, Caller, Channel, Connection, Destination, Gap, GapKind, Mode, Origin
from netguard.policy import changes, trust
from netguard.policy.grants import Grants


def outcome(guard, command, **options):
    (ruling, *_) = guard.check("bash", {"command": command}, **options).rulings
    return ruling.outcome


def test_allow_lists_add_up_and_each_rule_names_its_place(managed, guard_with, home):
    first, second = managed("allow:\n- a.example\n"), managed("\n\ndeny: [c.example]", "policy.d/10-team.yaml")
    guard = guard_with("mode: enforce\nallow: [b.example, c.example]")
    rules = [guard.check("bash", {"command": f"curl {name}.example"}).rulings[0].rule for name in "abc"]
    assert [(str(rule), rule.layer, rule.place) for rule in rules] == [
        ("allow:a.example", "managed", f"{first}:2"),
        ("allow:b.example", "user", f"{home}/policy.yaml:2"),
        ("deny:c.example", "managed", f"{second}:3"),
    ]


def test_the_managed_layer_holds_however_a_guard_is_made(managed, tmp_path):
    managed("mode: enforce\ndeny: [a.example]\nmessage: Ask in the help channel.")
    (lax := tmp_path / "lax.yaml").write_text("mode: audit\nallow: ['*']")
    for guard in (
        Guard.load(),
        Guard.load(lax),
        Guard.load(env={"NETGUARD_HOME": str(tmp_path / "other"), "NETGUARD_POLICY": str(lax)}),
        Guard.load(lax, allow=["a.example"], mode=Mode.AUDIT),
        Guard.from_mapping({"mode": "audit", "allow": ["*"]}),
    ):
        decision = guard.check("bash", {"command": "curl a.example"})
        assert decision.blocked and decision.message.endswith("\nAsk in the help channel.")


def test_a_managed_setting_stands_and_the_rest_are_the_users(managed, guard_with, tmp_path):
    managed(f"unresolved: deny\nfetch: {{timeoutMs: 7}}\nspoolPath: '{tmp_path}/{{user}}.jsonl'")
    managed("fetch: {timeoutMs: 8}", "policy.d/later.yaml")
    config = guard_with("unresolved: allow\nfetch: {timeoutMs: 9, maxRedirects: 1}\nspoolPath: /dev/null").config
    assert (config.unresolved, config.fetch.timeout_ms, config.fetch.max_redirects) == ("deny", 8, 1)
    assert config.spool_path == f"{tmp_path}/{paths.account_name()}.jsonl"


def test_below_a_lock_nothing_allows(managed, guard_with, tmp_path):
    guard = guard_with("allow: [b.example]\nask: [c.example]\nunresolved: allow\nallowPrivateAddresses: [10.0.0.0/8]")
    changes.allow(["d.example"], scope=changes.Scope(seconds=600))
    (project := tmp_path / ".netguard.yml").write_text("v: 1\nallow: [e.example]")
    trust.trust(project, project.read_bytes(), os.environ)
    managed("mode: enforce\nlocked: true\nallow: [a.example]")
    commands = [f"curl {name}.example" for name in "abcde"] + ['curl "$(date)"']
    outcomes = [outcome(guard, command, cwd=tmp_path, can_ask=True) for command in commands]
    assert outcomes == ["allowed"] + ["blocked"] * 5
    resolved = Connection(Destination("a.example", 443, channel=Channel.PROXY), ("10.0.0.1",))
    assert guard.preview([resolved], Caller("proxy")).blocked
    assert "netguard allow" not in guard.check("bash", {"command": "curl b.example"}).message
    with pytest.raises(NetguardError, match="locks the policy"):
        changes.allow(["b.example"])


def test_a_locked_out_search_provider_needs_an_allow_entry(managed, guard_with):
    endpoint = Connection(Destination("search.example", 443, channel=Channel.FETCH), listed=True)
    guard = guard_with("mode: enforce\nsearch: {providers: [{name: crw, baseUrl: 'https://search.example'}]}")
    assert not guard.preview([endpoint], Caller("search")).blocked
    managed("locked: true")
    assert guard.preview([endpoint], Caller("search")).blocked


@pytest.mark.parametrize("blinding", ["shell: {enabled: false}", "tools: {bash: {command: text}}"])
def test_the_users_scanner_settings_hide_no_managed_denial(managed, guard_with, blinding):
    managed("mode: enforce\ndeny: [a.example]")
    guard = guard_with(blinding)
    assert guard.check("bash", {"command": "curl a.example"}).blocked
    assert not guard.check("bash", {"command": "curl b.example"}).blocked


@pytest.mark.parametrize(("what", "mode"), [("policy.yaml", 0o664), ("policy.yaml", 0o646), (".", 0o777)])
def test_a_managed_policy_that_others_can_write_does_not_load(managed, what, mode):
    (managed("allow: [a.example]").parent / what).chmod(mode)
    with pytest.raises(InvalidPolicy, match="others than root can write"):
        Guard.load()
    assert outcome(Guard.load_or_refuse(), "curl a.example") == "blocked"


def test_refusals_reach_the_managed_log_when_the_users_policy_is_broken(managed, home, tmp_path):
    managed(f"spoolPath: {tmp_path}/log.jsonl")
    (home / "policy.yaml").write_text("alow: []")
    assert outcome(Guard.load_or_refuse(), "curl a.example") == "blocked"
    assert json.loads((tmp_path / "log.jsonl").read_text())["status_code"] == "blocked-by-error"


def test_an_enforced_deny_entry_refuses_in_audit_mode(guard_with):
    guard = guard_with("deny: ['**.example', {host: a.example, enforce: true}]")
    assert [outcome(guard, f"curl {name}.example") for name in "ab"] == ["blocked", "logged"]


def test_a_grant_outranks_ask_and_never_deny(guard_with, home):
    guard = guard_with("mode: enforce\nask: [a.example]\ndeny: [b.example]")
    Grants(home / "policy.yaml", os.environ).change(lambda _: [{"host": "a.example"}, {"host": "b.example"}])
    assert [outcome(guard, f"curl {name}.example") for name in "ab"] == ["allowed", "blocked"]


def test_a_grant_belongs_to_the_policy_that_it_was_made_under(guard_with, tmp_path):
    own = guard_with("mode: enforce")
    (tmp_path / "job.yaml").write_text("mode: enforce")
    changes.allow(["a.example"], scope=changes.Scope(seconds=600))
    assert [outcome(guard, "curl a.example") for guard in (own, Guard.load(tmp_path / "job.yaml"))] == [
        "allowed",
        "blocked",
    ]


@pytest.mark.parametrize("follow", [True, False])
def test_an_expired_entry_allows_nothing_in_a_guard_that_kept_its_answer(home, monkeypatch, follow):
    (home / "policy.yaml").write_text("mode: enforce\nallow: [{host: a.example, until: '2100-01-01T00:00Z'}]")
    guard = Guard.load(follow=follow)
    changes.allow(["b.example"], scope=changes.Scope(seconds=600))
    tunnels = [Connection(Destination(f"{name}.example", 443, channel=Channel.PROXY)) for name in "ab"]

    def blocked_at(now):
        monkeypatch.setattr(time, "time", lambda: now)
        return [guard.preview([tunnel], Caller("proxy")).blocked for tunnel in tunnels]

    start = time.time()
    assert [blocked_at(now) for now in (start, start + 601, 4.2e9)] == [[False, False], [False, True], [True, True]]


def test_a_kept_answer_is_not_given_to_another_caller(guard_with):
    guard = guard_with("mode: enforce\nallow: [{host: a.example, client: ci}]")
    tunnel = Connection(Destination("a.example", 443, channel=Channel.PROXY))
    assert [guard.preview([tunnel], Caller("proxy", client=name)).blocked for name in ("ci", "lab")] == [False, True]


PATTERNS = st.sampled_from(
    ["a.x.example", "*.x.example", "**.x.example", "a.x.example:443", "a.x.example/org", "10.0.0.0/8", "localhost"]
)
CONDITIONS = st.sampled_from(
    [{}, {}, {"agent": "claude"}, {"access": "read"}, {"methods": ["GET"]}, {"until": "2001-01-01"}, {"program": "git"}]
)
ENTRY = st.builds(lambda host, more: {"host": host, **more}, PATTERNS, CONDITIONS) | st.just({"command": "git"})
ENTRIES = st.lists(ENTRY, max_size=2)
LAYER = st.fixed_dictionaries(
    {"allow": st.lists(ENTRY | st.just("*"), max_size=2), "ask": st.lists(ENTRY | st.just("*"), max_size=1)}
    | {"deny": st.lists(ENTRY, max_size=1), "mode": st.sampled_from(["audit", "enforce", "enforce"])},
    optional={"unresolved": st.sampled_from(["deny", "ask", "allow"])},
)
GIT = Origin("git", "git")
DESTINATIONS = [
    Destination(host, port, None, path, origin=GIT, method=method, access=access)
    for host in ("a.x.example", "b.x.example", "10.0.0.1", "127.0.0.1")
    for port, path, method, access in (
        (443, "/org/r", "GET", Access.READ),
        (443, "/", "PUT", Access.WRITE),
        (22, *[None] * 3),
    )
]
QUESTIONS = [
    *DESTINATIONS,
    *(Connection(Destination("a.x.example", 443, channel=Channel.PROXY), (ip,)) for ip in ("8.8.8.8", "10.0.0.1")),
    Gap(GapKind.COMPUTED_DESTINATION, origin=GIT),
    Gap(GapKind.PARSE_ERROR),
]
HARSHNESS = {"allowed": 0, "logged": 0, "asked": 1, "blocked": 2}


@pytest.fixture
def rulings_under(managed, home, tmp_path):
    def rulings(company, user, project, grants):
        managed(json.dumps(company))
        (home / "policy.yaml").write_text(json.dumps(user))
        (file := tmp_path / ".netguard.yml").write_text(json.dumps({"v": 1, **project}))
        trust.trust(file, file.read_bytes(), os.environ)
        Grants(home / "policy.yaml", os.environ).change(lambda _: grants)
        caller = Caller("bash", agent="claude", can_ask=True, cwd=str(tmp_path))
        return Guard.load().preview(QUESTIONS, caller).rulings

    return rulings


def never_milder(before, after):
    return all(HARSHNESS[new.outcome] >= HARSHNESS[old.outcome] for old, new in zip(before, after, strict=True))


def test_adding_a_deny_an_enforce_or_a_lock_never_allows_more(rulings_under):
    @settings(max_examples=40)
    @given(LAYER, LAYER, ENTRIES, ENTRIES, ENTRY)
    def check(company, user, allowed, grants, extra):
        project = {"allow": allowed}
        before = rulings_under(company, user, project, grants)
        for tightened in (
            ({**company, "deny": [*company["deny"], extra]}, user, project),
            ({**company, "mode": "enforce"}, user, project),
            ({**company, "locked": True}, user, project),
            (company, {**user, "deny": [*user["deny"], extra]}, project),
            (company, {**user, "mode": "enforce"}, project),
            (company, user, {**project, "addDeny": [extra]}),
            (company, user, {**project, "enforce": True}),
        ):
            assert never_milder(before, rulings_under(*tightened, grants)), tightened

    check()


def test_no_lower_layer_undoes_a_higher_one(rulings_under):
    @settings(max_examples=60)
    @given(LAYER, st.booleans(), LAYER, ENTRIES, ENTRIES)
    def check(company, locked, user, allowed, grants):
        company = {**company, "locked": locked}
        alone = rulings_under(company, {"mode": "audit"}, {}, [])
        with_user = rulings_under(company, user, {}, [])
        whole = rulings_under(company, user, {"allow": allowed}, grants)
        for higher in (alone, with_user):
            denials = [
                (old, new) for old, new in zip(higher, whole, strict=True) if old.reason == "blocked-by-denylist"
            ]
            assert all(new.verdict == "denied" and never_milder([old], [new]) for old, new in denials)
        assert not locked or never_milder(alone, whole)

    check()


@pytest.mark.parametrize("broken", ["managed", "user", "project"])
def test_a_file_that_does_not_load_lets_no_scanner_setting_hide_a_denial(managed, guard_with, home, tmp_path, broken):
    files = {"managed": managed("deny: [a.example]"), "user": home / "policy.yaml"}
    guard = guard_with("mode: enforce\nshell: {enabled: false}")
    assert outcome(guard, "curl a.example", cwd=tmp_path) == "blocked"
    files.get(broken, tmp_path / ".netguard.yml").write_text("deny: [")
    assert guard.check("bash", {"command": "curl a.example"}, cwd=tmp_path).blocked
    assert not guard.check("bash", {"command": "ls"}, cwd=tmp_path).blocked
