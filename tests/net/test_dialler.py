import base64
import json

import pytest

from netguard import NetguardError
from netguard.model import Caller, Channel, Destination
from netguard.net.dialler import Dialler
from netguard.net.upstream import UpstreamRefused, Upstreams, parse_upstream
from tests.net.mocks import Resolver, decisions
from tests.support import records

PUBLIC = "93.184.215.14"  # data only: `vet` opens no socket


def vet(guard, resolver, host="a.example", env=None):
    destination = Destination(host, 443, "https", "/", Channel.FETCH)
    return Dialler(guard, resolver=resolver, env=env or {}).vet(destination, Caller("test"))


def test_a_denied_name_is_never_looked_up(guard_with, home):
    resolver = Resolver([PUBLIC])
    route = vet(guard_with("mode: enforce"), resolver)
    assert (route.hops, resolver.asked) == ((), [])
    assert decisions(home) == [("a.example", "Blocked", "blocked-by-allowlist")]


def test_the_hops_are_the_answers_in_canonical_form(guard_with, home):
    resolver = Resolver([f"::ffff:{PUBLIC}", PUBLIC, "2606:2800:021f:0::1"])
    route = vet(guard_with("{mode: enforce, allow: [a.example]}"), resolver)
    assert route.hops == ((PUBLIC, 443), ("2606:2800:21f::1", 443))
    assert resolver.asked == ["a.example"]
    assert [record["dst_endpoint"]["ip"] for record in records(home)] == [PUBLIC]


@pytest.mark.parametrize("mode", ["audit", "enforce"])
@pytest.mark.parametrize("bad", ["10.0.0.1", "169.254.169.254", "::ffff:127.0.0.1", "fe80::1%eth0", "64:ff9b::a00:1"])
def test_one_bad_answer_refuses_all(guard_with, mode, bad):
    route = vet(guard_with(f"{{mode: {mode}, allow: [a.example]}}"), Resolver([PUBLIC, bad]))
    assert route.decision.blocked
    assert route.hops == ()


@pytest.mark.parametrize("answers", [[], ["b.example"], [PUBLIC, "not an address"]])
def test_an_answer_that_is_no_address_is_not_dialled(guard_with, answers):
    assert vet(guard_with("allow: [a.example]"), Resolver(answers)).hops == ()


def test_a_vpns_synthetic_answers_work_once_declared(guard_with):
    resolver = Resolver(["198.18.0.7"])
    message = vet(guard_with("allow: [a.example]"), resolver).decision.message
    assert "198.18.0.0/15" in message
    assert "allowPrivateAddresses" in message
    assert vet(guard_with("{allow: [a.example], allowPrivateAddresses: [198.18.0.0/15]}"), resolver).hops


def test_behind_a_company_proxy_only_the_proxy_is_looked_up(guard_with, home):
    resolver = Resolver(["10.0.0.8"])
    route = vet(guard_with("allow: [a.example]"), resolver, env={"HTTPS_PROXY": "me:hunter2@proxy.example:3128"})
    assert (route.hops, resolver.asked) == ((("10.0.0.8", 3128),), ["proxy.example"])
    assert "hunter2" not in repr(route) + json.dumps(records(home))


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("", "a.example", False),
        ("*", "a.example", True),
        ("b.example, .Corp.example", "git.corp.example", True),
        ("corp.example", "corp.example", True),
        ("corp.example", "notcorp.example", False),
        ("corp.example:443", "corp.example", True),
        ("corp.example:80", "corp.example", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("", "localhost", True),
    ],
)
def test_no_proxy(no_proxy, host, direct):
    upstreams = Upstreams(None, {"https_proxy": "http://proxy.example:3128", "NO_PROXY": no_proxy})
    assert (upstreams.choose(Destination(host, 443, "https")) is None) is direct


def test_the_policy_wins_over_the_variables():
    upstreams = Upstreams("http://own.example:8080", {"HTTP_PROXY": "socks5://other.example"})
    assert upstreams.choose(Destination("a.example", 80, "http")).host == "own.example"


def test_the_connect_request_carries_the_decoded_password():
    request = parse_upstream("http://me:p%40ss@proxy.example", "x").connect_request(Destination("2606:2800::1", 443))
    assert request.startswith(b"CONNECT [2606:2800::1]:443 HTTP/1.1\r\n")
    assert request.endswith(b"Proxy-Authorization: Basic %s\r\n\r\n" % base64.b64encode(b"me:p@ss"))


def test_the_reply_is_read_in_pieces():
    upstream, reply = parse_upstream("proxy.example:1", "x"), b"HTTP/1.0 200 OK\r\nA: b\r\n\r\n"
    assert all(upstream.read_reply(reply[:length]) is None for length in range(len(reply)))
    assert upstream.read_reply(reply + b"SSH-2.0") == b"SSH-2.0"
    for wrong, said in ((b"HTTP/1.1 407 No\r\n\r\n", "password"), (b"x" * 20_000, "HTTP"), (b"no\n\n", "HTTP")):
        with pytest.raises(UpstreamRefused, match=said):
            upstream.read_reply(wrong)


@pytest.mark.parametrize("text", ["socks4://me:hunter2@proxy.example:1080", "http://me:hunter2/x@proxy.example"])
def test_an_unusable_proxy_is_an_error_without_its_password(text):
    with pytest.raises(NetguardError, match="HTTPS_PROXY must be an HTTP or SOCKS5 proxy") as caught:
        Upstreams(None, {"HTTPS_PROXY": text})
    assert "hunter2" not in str(caught.value)


def test_a_bracket_in_the_upstream_password_is_part_of_it():
    assert parse_upstream("http://me:a[b@proxy.example:3128", "x").authorization == b"Basic bWU6YVti"
