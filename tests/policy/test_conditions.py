from datetime import datetime

import pytest

from netguard.model import (
    Access,
    Channel,
    Connection,
    Destination,
    Gap,
    GapKind,
    Lookup,
    Origin,
)
from netguard.policy import changes
from tests.policy.support import policy

HOST = Destination("a.example", 443, path="/")
CONDITIONS = [
    ({"agent": "Claude"}, {"agent": "claude"}, {"agent": "codex"}),
    ({"agent": ["claude", "dsh"]}, {"agent": "dsh"}, {"agent": "codex"}),
    ({"session": "s-1"}, {"session": "s-1"}, {"session": "s-2"}),
    ({"program": "git"}, {"program": "git"}, {"program": "curl"}),
    ({"client": "ci"}, {"client": "ci"}, {"client": "lab"}),
    ({"project": "/src/shop"}, {"folder": "/src/shop/api/"}, {"folder": "/src/shop2/"}),
]


@pytest.mark.parametrize(("condition", "meets", "misses"), CONDITIONS)
def test_a_condition_that_is_not_known_never_allows_and_always_denies(condition, meets, misses):
    entry = {"host": "a.example", **condition}
    allowing, denying = policy(allow=[entry]), policy(allow=["*"], deny=[entry])
    callers = (meets, misses, {})
    assert [allowing.evaluate(HOST, **who).verdict for who in callers] == ["allowed", "denied", "denied"]
    assert [denying.evaluate(HOST, **who).verdict for who in callers] == ["denied", "allowed", "denied"]


def test_an_ask_entry_that_may_apply_turns_a_yes_into_a_question_and_never_a_no():
    entry = {"host": "a.example", "agent": "claude"}
    assert policy(allow=["*"], ask=[entry]).evaluate(HOST).verdict == "ask"
    assert policy(ask=[entry]).evaluate(HOST).verdict == "denied"
    assert policy(ask=[entry]).evaluate(HOST, agent="claude").verdict == "ask"


@pytest.mark.parametrize("day", ["2027-03-01", "2027/03/01", "1 March 2027", "March 1, 2027", "20270301"])
def test_an_entry_lasts_to_the_end_of_its_day(day):
    timed = policy(allow=[{"host": "a.example", "until": day}])
    assert timed.evaluate(HOST, now=datetime(2027, 3, 1, 23, 59).timestamp()).verdict == "allowed"
    late = timed.evaluate(HOST, now=datetime(2027, 3, 2).timestamp())
    assert late.verdict == "denied" and "has expired" in late.advice


@pytest.mark.parametrize(
    "moment",
    [
        "1970-01-01T00:01:00Z",
        "1970-01-01T0001Z",
        "1 January 1970 02:01 UTC+2",
        "1 Jan 1970 00:01 GMT",
        "1 Jan 1970 1am +0059",
    ],
)
def test_a_time_ends_an_entry_at_that_moment(moment):
    timed = policy(allow=[{"host": "a.example", "until": moment}])
    assert [timed.evaluate(HOST, now=now).verdict for now in (59.9, 60)] == ["allowed", "denied"]


@pytest.mark.parametrize(
    ("entry", "sent", "verdict", "said"),
    [
        ({"access": "read"}, {"access": Access.READ}, "allowed", ""),
        ({"access": "read"}, {"access": Access.WRITE}, "denied", "this request sends data"),
        ({"access": "read"}, {}, "denied", "as over ssh"),
        ({"methods": ["get", "POST"]}, {"method": "GET"}, "allowed", ""),
        ({"methods": ["GET"]}, {"method": "DELETE"}, "denied", "allows only GET"),
        ({"methods": "GET"}, {}, "denied", "cannot see this request's method"),
    ],
)
def test_requests_and_no_advice_to_open_the_whole_host(entry, sent, verdict, said):
    ruling = policy(allow=[{"host": "a.example", **entry}]).evaluate(Destination("a.example", 443, **sent))
    assert (ruling.verdict, ruling.remedy) == (verdict, None) and said in ruling.advice


@pytest.mark.parametrize(
    "path",
    [
        *("/v1/export", "/v1/export/all", "/V1/Export", "//v1//export", "/v1/%65xport", "/v1%2fexport", None),
        *("/v1/%2565xport", "/v1/export;a=b", "/v1;a/export", "/v1/./export", "/v1/x/..%2fexport", "/v1\\export"),
    ],
)
def test_a_denied_path_holds_however_a_server_may_read_it(path):
    denying = policy(allow=["a.example"], deny=["a.example/v1/export"])
    assert denying.evaluate(Destination("a.example", 443, path=path)).reason == "blocked-by-denylist"


@pytest.mark.parametrize("path", ["/", "/v1", "/v1/exports", "/v2/export", "/@scope%2fname"])
def test_a_denied_path_leaves_the_rest_of_its_host(path):
    denying = policy(allow=["a.example"], deny=["a.example/v1/export"])
    assert denying.evaluate(Destination("a.example", 443, path=path)).verdict == "allowed"
    assert denying.evaluate(Destination("a.example", channel=Channel.SEARCH)).verdict == "allowed"


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("/@acme%2fui", "allowed"),
        ("/@acme%2F..%2fother", "denied"),
        ("/@acme%2f..", "denied"),
        ("/@acme2%2fui", "denied"),
    ],
)
def test_a_scoped_package_lies_below_its_scope(path, verdict):
    assert policy(allow=["a.example/@acme"]).evaluate(Destination("a.example", 443, path=path)).verdict == verdict


def test_writing_can_be_denied_everywhere():
    reading = policy(allow=["*"], deny=[{"host": "*", "access": "write"}])
    verdicts = [reading.evaluate(Destination("a.example", 443, access=access)).verdict for access in (*Access, None)]
    assert verdicts == ["allowed", "denied", "denied"]


@pytest.mark.parametrize(
    ("lists", "unread", "by_request"),
    [
        ({"allow": ["a.example/org"]}, "denied", True),
        ({"allow": [{"host": "a.example", "access": "read"}]}, "denied", True),
        ({"allow": ["a.example"], "deny": ["a.example/admin"]}, "denied", True),
        ({"allow": ["a.example"], "ask": ["a.example/admin"]}, "ask", True),
        ({"allow": ["a.example/org", "a.example"]}, "allowed", False),
        ({"allow": ["a.example", "b.example/org"]}, "allowed", False),
    ],
)
def test_a_connection_says_when_its_requests_matter(lists, unread, by_request):
    tunnel = Destination("a.example", 443, channel=Channel.PROXY)
    closed, inspected = (policy(**lists).evaluate(Connection(tunnel, inspected=each)) for each in (False, True))
    assert (closed.verdict, inspected.verdict) == (unread, "allowed")
    assert closed.by_request == inspected.by_request == by_request


@pytest.mark.parametrize(
    ("lists", "verdict"),
    [
        ({"allow": ["a.example:25", "a.example:5432"], "deny": ["a.example:25"]}, "allowed"),
        ({"allow": ["a.example:5432", "a.example:25"], "deny": ["a.example:25"]}, "allowed"),
        ({"allow": ["a.example"], "deny": ["a.example:1-1024"]}, "allowed"),
        ({"allow": ["a.example/org"]}, "allowed"),
        ({"allow": ["*:8443"]}, "allowed"),
        ({"ask": ["a.example:22"]}, "ask"),
        ({"allow": ["**.a.example:443"], "deny": ["a.example:443"]}, "denied"),
        ({"allow": ["b.example"]}, "denied"),
    ],
)
def test_a_name_is_looked_up_only_if_some_connection_to_it_could_pass(lists, verdict):
    assert policy(**lists).evaluate(Lookup("a.example")).verdict == verdict


def gap(outline, typed=None):
    return Gap(GapKind.COMPUTED_DESTINATION, origin=Origin(outline.split()[0], outline, typed=typed or outline))


@pytest.mark.parametrize(
    ("command", "found", "verdict"),
    [
        ("terraform plan", gap("terraform plan"), "allowed"),
        ("terraform plan", gap("terraform apply"), "denied"),
        ("terraform", gap("terraform apply"), "allowed"),
        ("terraform plan", gap("terraform plan", "make check"), "allowed"),
        ("make check", gap("curl", "make check"), "allowed"),
        ("bash", gap("bash", "deploy.sh"), "denied"),
        ("terraform", Gap(GapKind.PARSE_ERROR), "denied"),
    ],
)
def test_a_command_entry_passes_that_commands_gaps(command, found, verdict):
    assert policy(allow=[{"command": command}]).evaluate(found).verdict == verdict


def test_a_command_entry_leaves_its_destinations_to_the_lists():
    found = Destination("a.example", 443, origin=Origin("terraform", "terraform plan"))
    assert policy(allow=[{"command": "terraform plan"}]).evaluate(found).verdict == "denied"


def test_a_commands_gaps_can_be_denied_where_others_pass():
    lenient = policy(unresolved="allow", deny=[{"command": "terraform apply"}])
    assert [lenient.evaluate(gap(f"terraform {word}")).verdict for word in ("plan", "apply")] == ["allowed", "denied"]


@pytest.mark.parametrize(
    ("lists", "host", "verdict"),
    [
        ({"allow": ["service:aws"]}, "service:aws", "allowed"),
        ({"allow": ["service:aws"]}, "s3.eu-west-1.amazonaws.com", "allowed"),
        ({"allow": ["service:aws"]}, "service:gcp", "denied"),
        ({"allow": ["**.amazonaws.com"]}, "service:aws", "allowed"),
        ({"allow": ["s3.amazonaws.com"]}, "service:aws", "denied"),
        ({"allow": ["service:aws"], "deny": ["**.amazonaws.com"]}, "service:aws", "denied"),
        ({"allow": ["service:aws"], "deny": ["one-bucket.s3.amazonaws.com"]}, "service:aws", "allowed"),
        ({"allow": ["*"], "deny": ["service:aws"]}, "s3.amazonaws.com", "denied"),
    ],
)
def test_a_service_and_its_hosts_stand_for_each_other(lists, host, verdict):
    assert policy(**lists).evaluate(Destination(host)).verdict == verdict


def test_a_request_to_a_private_host_is_refused_for_its_own_reason():
    limited = policy(allow=[{"host": "10.0.0.1:8443", "methods": ["GET"]}])
    ruling = limited.evaluate(Destination("10.0.0.1", 8443, method="POST", channel=Channel.PROXY))
    assert (ruling.reason, ruling.remedy) == ("blocked-by-allowlist", None) and "allows only GET" in ruling.advice


def test_ssh_to_a_read_only_host_is_offered_its_port_alone():
    reading = policy(allow=[{"host": "a.example", "access": "read"}])
    ruling = reading.evaluate(Connection(Destination("a.example", 22, channel=Channel.PROXY)))
    assert ruling.remedy == "netguard allow a.example:22" and "as over ssh" in ruling.advice


def test_no_advice_lets_every_download_run():
    piped = Gap(GapKind.DOWNLOADED_CODE, origin=Origin("sh", "sh", typed="sh"))
    assert policy().evaluate(piped).remedy is None


def test_an_entry_for_another_port_does_not_hide_the_read_only_one():
    entries = [
        {"host": "git.test:22", "agent": "claude"},
        {"host": "git.test:443", "agent": "claude", "access": "read"},
    ]
    ruling = policy(allow=entries).evaluate(Destination("git.test", 443, access=Access.WRITE), agent="claude")
    assert (str(ruling.rule), ruling.remedy) == ("allow:git.test:443", None)


@pytest.mark.parametrize(
    ("limit", "asked", "other"),
    [("methods: [DELETE]", "-X DELETE", "-X PUT"), ("access: read", "", "-d a")],
)
def test_a_lasting_yes_keeps_the_limit_of_the_ask_entry(guard_with, limit, asked, other):
    guard = guard_with(f"mode: enforce\nask: [{{host: api.example.com, {limit}}}]")

    def ruling(options):
        return guard.check("bash", {"command": f"curl {options} https://api.example.com/a"}).rulings[0]

    changes.allow([changes.entry_for(ruling(asked))], scope=changes.Scope(reason="approved"))
    assert (ruling(asked).verdict, ruling(other).verdict) == ("allowed", "denied")
