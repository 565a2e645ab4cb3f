import ipaddress
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard import hosts

# Model-labelled spellings. Data only: none is ever dialled.
ROWS = [json.loads(line) for line in (Path(__file__).parent / "data/addresses.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: ascii(row["host"]))
def test_spelling_has_its_canonical_form_and_class(row):
    host = hosts.canonical_host(row["host"])
    assert (host, hosts.classify(host) if host else "invalid") == (row["canonical"], row["class"])


@pytest.mark.parametrize(
    ("url", "host", "port", "path"),
    [
        ("HTTP://Example.COM./a/../b", "example.com", 80, "/b"),
        ("https://user:pw@example.com:8443", "example.com", 8443, "/"),
        ("https://a.example.com\\@b.example.com/", "a.example.com", 443, "/@b.example.com/"),
        ("https:example.com", "example.com", 443, "/"),
        ("ssh://git@EXAMPLE.com/x", "example.com", 22, "/x"),
    ],
)
def test_url_is_read_as_browsers_read_it(url, host, port, path):
    assert hosts.parse_url(url)[1:4] == (host, port, path)


@pytest.mark.parametrize("url", ["", "example.com", "http://", "http://a..b/", "http://a:99999/", "http://\ud800/"])
def test_malformed_url_is_refused(url):
    assert hosts.parse_url(url) is None


@given(st.text(max_size=30))
def test_canonical_form_is_stable(spelling):
    host = hosts.canonical_host(spelling)
    assert host is None or hosts.canonical_address(host) == host


@given(st.ip_addresses(v=4))
def test_every_spelling_of_an_address_is_one_host(address):
    number, octets = int(address), address.packed
    spellings = [str(number), hex(number), ".".join(f"0{octet:o}" for octet in octets), f"[::ffff:{address}]"]
    assert {hosts.canonical_host(spelling) for spelling in spellings} == {str(ipaddress.ip_address(number))}
