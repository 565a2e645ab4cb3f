import os
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from netguard import Guard
from netguard.audit.counts.events import Event, What, Who
from netguard.audit.counts.sightings import Seen, Slot
from netguard.audit.counts.table import Table
from netguard.audit.counts.tally import Tally
from netguard.audit.event import Change, ChangeKind
from netguard.model import ANY_PORT, Caller, Channel, Connection, Destination, Fault, Gap, GapKind, Reason, Verdict
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate
from netguard.policy.lists import index_of
from netguard.policy.loading import load_policy, parse_policy
from netguard.policy.packs import pack_names
from netguard.report.formats import suggestions_yaml
from netguard.report.suggest import suggest
from tests.audit.support import SPOOL, T0, dsh_line, visit
from tests.report.support import tally
from tests.support import netguard


@pytest.fixture
def after(guard_with, home):
    def run(*targets, policy=""):
        guard = guard_with(policy)
        visit(guard, *targets)
        return suggest(tally(home / SPOOL), guard.policy)

    return run


def entries(found):
    return sorted(entry.entry for entry in found)


def test_audit_suggest_enforce(guard_with):
    urls = ["https://example.com/a", "http://api.example.org:8080/", "https://my_host.test/", "https://kept.example"]
    refused = ["https://bad.example/", "http://169.254.169.254/", "http://metadata.google.internal/", "https://a b/"]
    guard = guard_with("allow: [kept.example, unused.example]\ndeny: [bad.example]")
    for url in urls + refused:
        guard.check("web_fetch", {"url": url})
    block = netguard("report", "--suggest").stdout
    assert not any(word in block for word in ("bad.example", "169.254", "metadata.google", "a b"))
    assert "never used" in next(line for line in block.splitlines() if "unused.example" in line)
    guard = guard_with(f"mode: enforce\n{block}")
    blocked = [guard.check("web_fetch", {"url": url}).blocked for url in [*urls, *refused, "https://new.example/"]]
    assert blocked == [False] * 4 + [True] * 5


def test_with_nothing_to_suggest_the_output_is_still_a_policy(guard_with):
    visit(guard_with(""), "192.0.2.1", Gap(GapKind.PARSE_ERROR), Fault(Reason.INVALID_URL, ""))
    assert yaml.safe_load(netguard("report", "--suggest").stdout) == {"allow": []}


def test_entries_name_their_ports(after):
    found = after("a.test", Destination("a.test", 22), Destination("a.test"), Destination("b.test"), "c.test")
    assert entries(found.new) == ["a.test:22", "a.test:443", "b.test", "c.test:443"]
    assert "c.test" in entries(after(Destination("c.test", ANY_PORT)).new)


def test_three_siblings_get_a_wildcard_and_two_do_not(after):
    assert entries(after("east.cdn.example", "west.cdn.example").new) == [
        "east.cdn.example:443",
        "west.cdn.example:443",
    ]
    (entry,) = after("north.cdn.example").new
    assert (entry.entry, entry.seen.times, len(entry.covers)) == ("*.cdn.example:443", 3, 3)


@pytest.mark.parametrize(
    "parent", ["github.io", "s3.amazonaws.com", "amazonaws.com", "x.s3.amazonaws.com", "co.uk", "atlassian.net"]
)
def test_no_wildcard_over_shared_hosting(after, parent):
    found = after(*(f"{name}.{parent}" for name in ("ann", "bob", "eve")))
    assert len(found.new) == 3 and all("no wildcard" in entry.note for entry in found.new)


@pytest.mark.parametrize(("policy", "extra"), [("deny: [x.y.cdn.example]", []), ("", ["a1b2c3d4e5f6.cdn.example"])])
def test_no_wildcard_over_a_denied_or_held_host(after, policy, extra):
    assert len(after("a.cdn.example", "b.cdn.example", "c.cdn.example", *extra, policy=policy).new) == 3


def test_packs_and_registries(after):
    assert entries(after("github.com", "index.crates.io").new) == ["github.com:443", "registry:crates"]
    assert entries(after("api.github.com", Destination("registry:crates")).new) == ["pack:github", "registry:crates"]
    assert "pack:github" not in entries(after("ghcr.io", policy="deny: [ghcr.io]").new)


@pytest.mark.parametrize(
    ("host", "why"),
    [
        ("pastebin.com", "paste"),
        ("abc.ngrok-free.app", "tunnel"),
        ("93.184.216.34", "raw address"),
        ("2001:db8::1", "raw address"),
        ("db.internal", "not a public address"),
        ("examp1e.com", "looks like example.com"),
        ("exmaple.com", "looks like example.com"),
        ("api.exampe.com", "looks like example.com"),
        ("examples.com", "looks like example.com"),
        ("example.co", "looks like example.com"),
        ("example.com.files.test", "looks like example.com"),
        ("xn--xample-2of.com", "looks like example.com"),
        ("githuub.com", "looks like github.com"),
        ("4f9a1c77e0b2d835.files.test", "random"),
        ("mzxw6ytboi2dsnrq.files.test", "random"),
        ("qzkxjvhtrwpl.test", "random"),
        ("git.example.org", "path"),
        ("maybe.test", "asks a person"),
    ],
)
def test_held_back_with_the_reason(after, host, why):
    found = after(host, policy="allow: [docs.example.com, git.example.org/acme]\nask: [maybe.test]")
    assert found.new == [] and why in found.held[0].note
    assert yaml.safe_load(suggestions_yaml(found))["allow"] == ["docs.example.com", "git.example.org/acme"]


def test_ordinary_names_are_suggested(after):
    names = """example.org www.example.com shop2.test site-b.example us-east-1.api.example.net k8s-prod01.example
        fonts.gstatic.com stackoverflow.com gitlab.com developer.mozilla.org xn--bcher-kva.example buildserver
        w3schools.com python311.test strengths.example""".split()
    found = after(*names, policy="allow: [example.com, shop1.test, site-a.example, github.com]")
    assert entries(found.new) == sorted(f"{name}:443" for name in names)


def test_a_host_that_a_workspace_file_denied_is_not_suggested(guard_with, after):
    visit(guard_with("deny: [bad.example]"), "bad.example")
    found = after("bad.example")
    assert (found.new, found.held, found.never) == ([], [], 2)


def test_a_path_rule_is_suggested_again_as_it_was(guard_with, home):
    visit(
        guard_with("allow: [git.example/acme]"), Destination("git.example", 443, path="/acme/x", channel=Channel.FETCH)
    )
    assert entries(suggest(tally(home / SPOOL), guard_with("").policy).new) == ["git.example:443/acme"]


def test_dsh_netguards_markers_and_mentions_are_not_suggested(home):
    unlisted = {"disposition": 17, "reason": "blocked-by-allowlist"}
    lines = [
        dsh_line(host, **unlisted) for host in ("(unrecordable-host)", "a.example'\n- '*", "pack:github", "ok.test")
    ]
    (home / SPOOL).write_text("".join(lines) + dsh_line("main.py", host_mention="bare", **unlisted))
    assert yaml.safe_load(netguard("report", "--suggest").stdout) == {"allow": ["ok.test:443"]}


def test_every_pack_loads_and_none_allows_a_drop_site():
    registries = load_policy().registries
    drops = index_of("deny", ["pack:drop-sites"], registries)
    allowed = index_of("allow", [f"pack:{name}" for name in pack_names() if name != "drop-sites"], registries)
    assert len(allowed.entries) > 50 and not [
        entry for entry in allowed.entries if any(drops.for_host(entry.pattern.host))
    ]


LABELS = st.lists(st.sampled_from(["a", "b", "c", "cdn", "no", "1e3", "github", "x_y"]), min_size=1, max_size=2)
HOSTS = st.builds(lambda labels, end: ".".join([*labels, end]), LABELS, st.sampled_from(["example", "io", "cdn.test"]))


@given(st.sets(st.builds(Destination, HOSTS, st.sampled_from([None, ANY_PORT, 22, 443])), max_size=25))
def test_exactly_what_is_not_held_back_passes_afterwards(seen):
    def load(text):
        return parse_policy(text.encode(), Path("policy.yaml"), os.environ)

    denial = (None, "command", "denied", "logged", "blocked-by-allowlist", None)
    counts = Tally()
    counts.table = Table.of(
        Slot(Event(What(d.host, d.port, *denial), Who("bash")), None, Seen(1, T0, T0)) for d in seen
    )
    found = suggest(counts, load("mode: audit"))
    policy = load(suggestions_yaml(found))
    refused = {d.target for d in seen if evaluate(policy, d, Context()).verdict is not Verdict.ALLOWED}
    assert refused == set(entries(found.held))


@pytest.mark.parametrize("request_parts", [(80, "http", "/other"), (443, None, None)])
def test_a_connection_does_not_undo_a_path_rule(after, request_parts):
    found = after(Destination("git.test", *request_parts, Channel.PROXY), policy="allow: [git.test/acme]")
    assert (found.new, entries(found.held)) == ([], [f"git.test:{request_parts[0]}"])


def test_private_addresses_that_would_still_refuse_a_name_are_pointed_out(guard_with):
    guard = guard_with("allowPrivateAddresses: [10.1.0.0/16]")
    for host, address in (("a.test", "10.1.0.1"), ("b.test", "10.2.0.1"), ("c.test", "93.184.216.34")):
        guard.decide([Connection(Destination(host, 443, channel=Channel.PROXY), (address,))], Caller("curl"))
    block = netguard("report", "--suggest").stdout
    assert yaml.safe_load(block) == {"allow": ["a.test:443", "b.test:443", "c.test:443"]}
    assert "# allowPrivateAddresses: ['10.2.0.1']\n" in block


def follow_the_suggestions():
    block = netguard("report", "--suggest").stdout
    result = netguard("allow", "-", stdin=block)
    assert result.returncode == 0, result.stderr
    return block


def passes(command, cwd, **caller):
    return not Guard.load().check("bash", {"command": command}, cwd=cwd, **caller).blocked


def test_what_enforce_mode_stopped_is_only_a_comment(guard_with, tmp_path):
    upload = "curl -T notes.txt https://files.example.org/"
    guard_with("mode: audit").check("bash", {"command": "curl https://files.example.org/ https://a.test"}, cwd=tmp_path)
    guard_with("mode: enforce")
    assert not passes(upload, tmp_path)
    assert re.search(r"# - 'files.example.org:443' +# enforce mode stopped it", follow_the_suggestions())
    assert not passes(upload, tmp_path) and passes("curl https://a.test", tmp_path)


def test_a_day_passes_afterwards_and_little_else(guard_with, tmp_path):
    shop, blog = tmp_path / "it's a #shop", tmp_path / "blog"
    day = [
        (shop, "curl https://docs.test/a"),
        (blog, "curl https://docs.test/b"),
        (shop, "git push https://git.test/shop"),
        (blog, "git fetch ssh://git@code.test/blog"),
        *[(shop, 'git clone "$(cat remote)"')] * 2,
    ]
    guard = guard_with("allow:\n  - {host: kept.test, methods: [GET], until: 2999-01-01, owner: me}")
    for project, command in [*day, *[(shop, 'curl "$(cat url)"')] * 2, (shop, "sh once.sh")]:
        (project / ".git").mkdir(parents=True, exist_ok=True)
        (project / "once.sh").write_text('curl "$(cat url)"')
        guard.check("bash", {"command": command}, cwd=project)
    assert yaml.safe_load(follow_the_suggestions())["allow"] == [
        {"host": "kept.test", "methods": ["GET"], "until": "2999-01-01", "owner": "me"},
        {"command": "git clone", "project": str(shop)},
        {"host": "docs.test:443", "access": "read"},
        {"host": "code.test:22", "project": str(blog)},
        {"host": "git.test:443", "project": str(shop)},
    ]
    netguard("policy", "mode", "enforce")
    assert all(passes(command, project) for project, command in day)
    others = ["curl -d x https://docs.test", "git push https://git.test/shop", 'curl "$(cat url)"', "curl new.test"]
    assert not any(passes(command, blog) for command in others)
    assert "  # New" not in netguard("report", "--suggest").stdout


def test_an_upload_never_undoes_a_read_only_entry(guard_with, home):
    guard = guard_with("allow: [{host: git.test, access: read}]")
    guard.check("bash", {"command": "git push https://git.test/a"})
    found = suggest(tally(home / SPOOL), guard.policy)
    assert (found.new, entries(found.held)) == ([], ["git.test:443"])


def test_what_a_person_approved_is_offered(guard_with, home):
    guard = guard_with("{mode: enforce, ask: ['*']}")
    visit(guard, "yes.test", "no.test", "unanswered.test", can_ask=True)
    visit(guard, "held.test", approved=True)
    for host, scope in (("yes.test:443", "session"), ("no.test:443", "deny")):
        guard.log.record_change(Change(ChangeKind.APPROVAL, (host,), scope=scope))
    found = suggest(tally(home), guard.policy)
    assert (entries(found.new), found.new[0].note) == (["held.test:443", "yes.test:443"], "a person approved it")
    assert entries(found.held) == ["no.test:443", "unanswered.test:443"]


def test_a_denied_path_does_not_hide_the_rest_of_its_host(after):
    calls = [Destination(host, 443, path=path) for host in ("kept.test", "new.test") for path in ("/a", "/secret")]
    found = after(*calls, policy="allow: [kept.test]\ndeny: [kept.test/secret, new.test/secret]")
    assert ([entry.seen.times for entry in found.kept], entries(found.new), found.never) == ([1], ["new.test:443"], 2)


def test_a_host_that_one_client_used_is_offered_to_that_client(guard_with, home):
    guard = guard_with("")
    visit(guard, "deploy.test", "docs.test", client="ci")
    visit(guard, "docs.test", client="lab")
    written = [entry.written for entry in suggest(tally(home), guard.policy).new]
    assert written == ["docs.test:443", {"host": "deploy.test:443", "client": "ci"}]


def test_a_no_takes_back_an_earlier_yes(guard_with, home):
    guard = guard_with("{mode: enforce, ask: ['*']}")
    visit(guard, "a.test", approved=True)
    guard.log.record_change(Change(ChangeKind.APPROVAL, ("a.test:443",), scope="deny"))
    found = suggest(tally(home), guard.policy)
    assert (found.new, entries(found.held)) == ([], ["a.test:443"])


def test_a_local_server_is_no_reason_to_open_loopback_to_every_name(after):
    found = after(Connection(Destination("localhost", 5432, channel=Channel.PROXY), ("127.0.0.1",)))
    assert (entries(found.held), found.shut) == (["localhost:5432"], [])


def test_one_upload_or_one_use_of_ssh_does_not_open_a_whole_pack_or_wildcard(guard_with, home):
    guard = guard_with("")
    day = ["curl https://github.com https://raw.githubusercontent.com", "git clone git@github.com:a/b"]
    day += ["curl https://{a,b,c}.cdn.example.com", "curl -d x https://up.cdn.example.com"]
    more = ["gh gist create notes.txt", "git push https://github.com/a/b", "curl -d x https://a.cdn.example.com"]
    for command in day:
        guard.check("bash", {"command": command})
    guard = guard_with(f"mode: enforce\n{netguard('report', '--suggest').stdout}")
    blocked = [guard.check("bash", {"command": command}).blocked for command in day + more]
    assert blocked == [False] * len(day) + [True] * len(more)


def test_a_path_that_is_asked_about_does_not_hide_the_rest_of_its_host(after):
    calls = [Destination(host, 443, path="/a") for host in ("kept.test", "new.test")]
    found = after(*calls, policy="allow: [kept.test]\nask: [kept.test/admin, new.test/admin]")
    assert ([entry.seen.times for entry in found.kept], entries(found.new), found.held) == ([1], ["new.test:443"], [])


def test_a_denial_for_one_session_does_not_hide_the_calls_of_another(guard_with, home):
    guard = guard_with("deny: [{host: a.test, session: bad}]")
    for session in ("good", "bad"):
        visit(guard, "a.test", session=session)
    found = suggest(tally(home), guard.policy)
    assert ([(entry.entry, entry.seen.times) for entry in found.new], found.never) == ([("a.test:443", 1)], 1)
