import pytest
from msgspec.structs import replace

from netguard.model import ANY_PORT, Channel, Connection, Destination, Gap, GapKind, Verdict
from tests.policy.support import policy


def allows(entry, host, port=443, **fields):
    return policy(allow=[entry]).evaluate(Destination(host, port, **fields)).verdict is Verdict.ALLOWED


@pytest.mark.parametrize(
    ("entry", "matched", "unmatched"),
    [
        ("example.com", "example.com", "www.example.com notexample.com example.com.evil.test"),
        ("EXAMPLE.com.", "example.com", "example.org"),
        ("bücher.example", "xn--bcher-kva.example", "bucher.example"),
        ("*.example.com", "a.example.com a.b.example.com", "example.com aexample.com"),
        ("**.example.com", "example.com a.b.example.com", "badexample.com"),
        ("{api,cdn}.example.com", "api.example.com cdn.example.com", "www.example.com"),
        ("eu-*.example.com", "eu-1.example.com", "eu-1.x.example.com us-1.example.com x.eu-1.example.com"),
        ("api.*.example.com", "api.eu.example.com", "api.a.b.example.com api.example.com"),
        ("*.eu-*.example.com", "a.eu-1.example.com a.b.eu-1.example.com", "eu-1.example.com"),
        ("**.eu-*.example.com", "eu-1.example.com a.b.eu-1.example.com", "us.example.com"),
        ("*", "example.com 8.8.8.8 registry:npm", "10.0.0.1 169.254.169.254 db.internal 0.0.0.1 metadata"),
        ("0x0a010203", "10.1.2.3", "10.1.2.4"),
        ("10.0.0.0/8", "10.200.0.1", "11.0.0.1 192.168.0.1"),
        ("fd12::/16", "fd12::1", "fd13::1"),
        ("0.0.0.0/0", "10.0.0.1", "169.254.169.254 169.254.0.1 100.100.100.200"),
        ("*.corp.internal", "db.corp.internal", "metadata.google.internal"),
        ("registry:crates", "registry:crates static.crates.io", "registry:go"),
        ("index.crates.io", "registry:crates", "registry:go"),
        ("pack:github", "api.github.com", "gist.example.com"),
    ],
)
def test_pattern_matches_what_the_manual_says(entry, matched, unmatched):
    assert [host for host in matched.split() + unmatched.split() if allows(entry, host)] == matched.split()


@pytest.mark.parametrize(
    ("entry", "port", "allowed"),
    [
        ("a.example:443", 443, True),
        ("a.example:443", 9999, False),
        ("a.example:8000-8999", 8999, True),
        ("a.example:8000-8999", 9000, False),
        ("a.example:443", None, True),
        ("a.example:443", ANY_PORT, False),
        ("a.example", ANY_PORT, True),
    ],
)
def test_ports(entry, port, allowed):
    assert allows(entry, "a.example", port) is allowed


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        *[(path, True) for path in ("/org/repo", "/org/repo/", "/org/repo/x/y", "/org/repo.git/info/refs")],
        *[
            (path, False)
            for path in ("/org", "/org/repo2", "/Org/repo", "/org/repo/..%2fother", "/org/repo/..;/x", None)
        ],
    ],
)
def test_path_entry_covers_whole_segments(path, allowed):
    assert allows("example.com/org/repo", "example.com", path=path) is allowed


def test_search_needs_only_the_host_of_a_path_entry():
    assert allows("example.com/org/repo", "example.com", None, channel=Channel.SEARCH)


@pytest.mark.parametrize(
    ("entry", "destination", "advice"),
    [
        ("shop.example", Destination("www.shop.example", 443), "`**.shop.example`"),
        ("a.example:443", Destination("a.example", 9999), "netguard allow a.example:9999"),
        ("a.example/x", Destination("a.example", 443), "path of this request is not known"),
    ],
)
def test_refusal_says_what_was_near(entry, destination, advice):
    assert advice in policy(allow=[entry]).evaluate(destination).advice


@pytest.mark.parametrize(
    ("deny", "destination"),
    [
        ("api.github.com", Destination("api.github.com", 443)),
        ("static.crates.io", Destination("registry:crates")),
        ("localhost", Destination("127.0.0.1", 80)),
        ("8.8.8.0/24", Destination("64:ff9b::808:808", 53)),
        ("a.example:25", Destination("a.example", ANY_PORT)),
        ("*.com", Destination("example.com", 443)),
    ],
)
def test_deny_wins(deny, destination):
    ruling = policy(allow=["*", "pack:github", "registry:crates"], deny=[deny]).evaluate(destination)
    assert (ruling.verdict, ruling.reason, str(ruling.rule)) == ("denied", "blocked-by-denylist", f"deny:{deny}")


def test_ask_beats_allow_but_its_star_takes_only_the_rest():
    asking = policy(allow=["**.example.com"], ask=["upload.example.com", "*"])
    hosts = ("upload.example.com", "www.example.com", "example.org", "10.0.0.1")
    assert [asking.evaluate(Destination(host, 443)).verdict for host in hosts] == ["ask", "allowed", "ask", "denied"]


@pytest.mark.parametrize(("setting", "verdict"), [("deny", "denied"), ("ask", "ask"), ("allow", "allowed")])
def test_gap_gets_the_verdict_that_the_policy_names(setting, verdict):
    assert policy(unresolved=setting).evaluate(Gap(GapKind.PARSE_ERROR)).verdict == verdict


def test_loopback_is_free_in_a_command_and_must_be_opened_for_a_fetch():
    fetch = Destination("localhost", 3000, channel=Channel.FETCH)
    assert policy().evaluate(Destination("localhost", 3000)).verdict == "allowed"
    assert policy(allow=["*"]).evaluate(fetch).reason == "blocked-by-private-address"
    assert policy(allow=["127.0.0.1:3000"]).evaluate(fetch).verdict == "allowed"
    assert policy(allow=["*"], allowPrivateAddresses=["127.0.0.0/8"]).evaluate(fetch).verdict == "allowed"


def test_the_address_that_servers_print_is_loopback_in_a_command_only():
    printed = Destination("0.0.0.0", 8000)
    assert str(policy().evaluate(printed).rule) == "address:loopback"
    assert policy(deny=["localhost"]).evaluate(printed).reason == "blocked-by-denylist"
    assert policy(allow=["*"]).evaluate(replace(printed, channel=Channel.FETCH)).verdict == "denied"


def test_private_block_opens_only_on_top_of_a_match():
    private = Destination("10.0.0.1", 80)
    assert policy(allowPrivateAddresses=["10.0.0.0/8"]).evaluate(private).verdict == "denied"
    assert policy(allow=["*"], allowPrivateAddresses=["10.0.0.0/8"]).evaluate(private).verdict == "allowed"


@pytest.mark.parametrize(
    ("channel", "answers", "opened", "verdict", "firm"),
    [
        (Channel.FETCH, ["8.8.8.8"], [], "allowed", False),
        (Channel.FETCH, ["8.8.8.8", "10.0.0.1"], [], "denied", True),
        (Channel.FETCH, ["10.0.0.1"], ["10.0.0.0/8"], "allowed", False),
        (Channel.PROXY, ["10.0.0.1"], [], "denied", False),
        (Channel.PROXY, ["10.0.0.1", "169.254.169.254"], ["0.0.0.0/0"], "denied", True),
        (Channel.FETCH, ["198.18.0.7"], ["198.18.0.0/15"], "allowed", False),
    ],
)
def test_every_answer_is_checked(channel, answers, opened, verdict, firm):
    dialling = policy(allow=["a.example"], allowPrivateAddresses=opened)
    ruling = dialling.evaluate(Connection(Destination("a.example", 443, channel=channel), tuple(answers)))
    assert (ruling.verdict, ruling.firm) == (verdict, firm)


def test_refusal_of_a_vpn_address_names_the_setting():
    ruling = policy(allow=["a.example"]).evaluate(Connection(Destination("a.example", 443), ("198.18.0.7",)))
    assert "VPN" in ruling.advice and "allowPrivateAddresses" in ruling.advice


def test_only_globs_that_could_match_are_compiled(monkeypatch):
    from wcmatch import glob

    tried, real = [], glob.globmatch
    monkeypatch.setattr(glob, "globmatch", lambda *given, **flags: tried.append(given) or real(*given, **flags))
    many = policy(allow=[f"h{n}-*.example.com" for n in range(500)])
    assert many.evaluate(Destination("h499-a.example.com", 443)).verdict == "allowed"
    assert len(tried) == 1


@pytest.mark.parametrize("host", ["localhost", "10.1.2.3"])
def test_a_private_address_on_the_ask_list_is_asked_about_and_audit_mode_does_not_fetch_it(host):
    addresses = ("127.0.0.1",) if host == "localhost" else ()
    ruling = policy(ask=[host]).evaluate(Connection(Destination(host, 80, channel=Channel.FETCH), addresses))
    assert (ruling.verdict, ruling.firm) == (Verdict.ASK, True)


def test_no_yes_reaches_a_denied_address():
    fetch = Connection(Destination("app.localhost", 80, channel=Channel.FETCH), ("127.0.0.1",))
    ruling = policy(ask=["app.localhost"], deny=["127.0.0.0/8"]).evaluate(fetch)
    assert (ruling.verdict, ruling.firm) == (Verdict.DENIED, True)
