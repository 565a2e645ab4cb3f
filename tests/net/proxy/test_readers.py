import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard.confine.outside import dns
from netguard.net import requests
from netguard.net.proxy import http, messages, socks, tls
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.net.proxy.tunnel import read_claimed_host
from tests.lab.clients import hello, in_records

HELLO = hello("API.example.com")
SOCKS = b"\x05\x01\x00\x03\x0dA.example.com\x01\xbb"
CONNECT = b"CONNECT a.example.com:443 HTTP/1.1\r\nHost: x\r\n\r\n"
QUERY = b"\x12\x34\x01\x00\0\1\0\0\0\0\0\0\x01A\x07example\x03com\0\0\1\0\1"
SAMPLES = [
    (read_claimed_host, HELLO, "api.example.com"),
    (read_claimed_host, in_records(HELLO, 50), "api.example.com"),
    (read_claimed_host, hello(None), None),
    (socks.read_greeting, b"\x05\x02\x02\x00", (b"\x02\x00", 4)),
    (socks.read_login, b"\x01\x02ci\x01p", ((b"ci", b"p"), 6)),
    (socks.read_request, SOCKS, ("a.example.com", 443, len(SOCKS))),
    (socks.read_request, b"\x05\x01\x00\x01\xc0\x00\x02\x01\x00\x50", ("192.0.2.1", 80, 10)),
    (socks.read_request, b"\x05\x01\x00\x04" + bytes(10) + b"\xff\xff\xc0\0\2\1\0\x50", ("192.0.2.1", 80, 22)),
    (http.read_head, CONNECT, (b"CONNECT", b"a.example.com:443", len(CONNECT))),
    (http.read_named_host, b"GET / HTTP/1.1\nhOsT: B.example.com:81 \n\n", "b.example.com"),
    (http.read_named_host, b"GET http://c.example.com/ HTTP/1.1\r\nHost: b.example.com\r\n\r\n", "c.example.com"),
]


@pytest.mark.parametrize(("reader", "data", "expected"), SAMPLES, ids=range(len(SAMPLES)))
def test_a_reader_waits_for_the_whole_message_and_ignores_what_follows(reader, data, expected):
    assert reader(data) == reader(data + b"\x17junk\r\nHost: z\r\n\r\n") == expected
    for length in range(1, len(data)):
        with pytest.raises(Incomplete):
            reader(data[:length])


@given(st.data())
def test_damaged_input_gives_a_result_or_one_of_two_errors(draw):
    others = [
        (dns.read_query, QUERY),
        (http.read_authority, b"[::1]:1"),
    ]
    for reader, sample, *_ in SAMPLES + others:
        data = bytearray(sample)
        at = draw.draw(st.integers(0, len(data)))
        data[at : at + draw.draw(st.integers(0, 3))] = draw.draw(st.binary(max_size=3))
        with contextlib.suppress(Incomplete, Malformed):
            assert reader(bytes(data)) == reader(bytes(data))


@pytest.mark.parametrize(
    "data", [b"SSH-2.0-x\r\n", b"PING", b"GET /key\r\n", b"\0\0\0\x08\x04\xd2\x16\x2f", b"\x16\0\0\0", b""]
)
def test_other_protocols_claim_no_host_and_are_not_held_up(data):
    assert read_claimed_host(data) is None


def read_target(target):
    return http.read_target(messages.read_request(b"GET %b HTTP/1.1\r\n\r\n" % target)[0])


def with_extensions(*extensions):
    body = (
        b"\3\3"
        + bytes(32)
        + b"\0"
        + b"\0\2\x13\1"
        + b"\1\0"
        + sum(map(len, extensions)).to_bytes(2)
        + b"".join(extensions)
    )
    return b"\x16\3\1" + (len(body) + 4).to_bytes(2) + b"\1" + len(body).to_bytes(3) + body


def server_names(*names):
    entries = b"".join(b"\0" + len(name).to_bytes(2) + name for name in names)
    return b"\0\0" + (len(entries) + 2).to_bytes(2) + len(entries).to_bytes(2) + entries


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (with_extensions(server_names(b"a.example.com", b"b.example.com")), "more than one"),
        (with_extensions(server_names(b"a.example.com"), server_names(b"b.example.com")), "more than one"),
        (with_extensions(server_names(b"a.example.com\0.b.example.com")), "not a valid name"),
        (b"\x15\3\1\0\2\1\x5a" + HELLO, "does not start with a hello"),
        (b"\x16\3\1\0\4\1\xff\xff\xff", str(tls.MAX_HELLO)),
        (b"\x16\3\1\0\0" * 200, "records"),
        (b"GET / HTTP/1.1\r\nHost: a.example.com\r\nHost: b.example.com\r\n\r\n", "more than one"),
    ],
    ids=range(7),
)
def test_an_opening_that_a_server_might_read_otherwise_is_malformed(data, why):
    with pytest.raises(Malformed, match=why):
        read_claimed_host(data)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (b"http://A.example.com", ("a.example.com", 80, "/")),
        (b"http://user:secret@a.example.com:81/x/y?z", ("a.example.com", 81, "/x/y")),
        (b"http://0xc0000201/%7Ex", ("192.0.2.1", 80, "/%7Ex")),
        (b"http://a.example.com/other/../granted", ("a.example.com", 80, None)),
        (b"http://a.example.com/granted/%2e%2e/other", ("a.example.com", 80, None)),
        (b"http://a.example.com/granted#/../other", ("a.example.com", 80, None)),
    ],
)
def test_a_path_counts_only_where_every_server_reads_it_alike(target, expected):
    read = read_target(target)
    destination = requests.describe(read.destination, "GET", read.resource, {}, b"")
    assert (destination.host, destination.port, destination.path) == expected
    assert "secret" not in destination.url


@pytest.mark.parametrize(
    "target", [b"/", b"https://a.example.com/", b"http://a\\@b/", b"http://a:0/", b"http://a:70000/", b"http:///"]
)
def test_a_target_that_names_no_plain_http_server_is_malformed(target):
    with pytest.raises(Malformed):
        read_target(target)


def test_a_rule_stays_text_in_a_status_line():
    assert http.reply(403, "no", "a\r\nSet-Cookie: é").split(b"\r\n")[0].endswith(b"(a\\r\\nSet-Cookie: \\xe9)")


def test_a_dns_answer_echoes_the_question():
    query = dns.read_query(QUERY)
    assert (query.host, query.kind) == ("a.example.com", dns.A)
    answer = dns.answer(query, dns.NO_ERROR, [b"\1\2\3\4"])
    assert answer.startswith(b"\x12\x34\x85\x80\0\1\0\1\0\0\0\0" + QUERY[12:]) and answer.endswith(b"\0\4\1\2\3\4")
    for damaged in (answer, QUERY[:-1], QUERY[:12] + b"\xc0\x0c\0\1\0\1"):
        with pytest.raises(Malformed):
            dns.read_query(damaged)
