"""Names inside: an allowed one is answered as it is outside, and no other is looked up."""

import select
import socket
import struct
import sys

import pytest

from netguard.confine.outside import addresses
from netguard.confine.outside.addresses import AddressBook
from tests.confine.support import attempts
from tests.lab import ADDRESS, PUBLIC_ADDRESS, servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

TXT, SRV = 16, 33
QUERY = """
import socket, struct, sys
def query(name, kind, server="127.0.0.1", over_tcp=False):
    message = b"xx\\1\\0\\0\\1" + bytes(6) + b"".join(bytes([len(p)]) + p.encode() for p in name.split("."))
    message += struct.pack("!BHH", 0, kind, 1)
    with socket.socket(type=socket.SOCK_STREAM if over_tcp else socket.SOCK_DGRAM) as sock:
        sock.connect((server, 53))
        sock.send(len(message).to_bytes(2) + message if over_tcp else message)
        reply = sock.recv(4096)[2 * over_tcp :]
    return reply[3] & 15, bool(reply[2] & 2), reply[len(message) + 12 :]
"""


def query(lab, *arguments):
    """The reply's code, whether it is truncated, and its data from the first record on."""
    done = lab.python(f"{QUERY}\nprint(query(*{arguments}))")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_allowed_name_has_its_real_addresses(lab):
    lab.policy("*.example.com")
    script = "for name in public two missing; do getent ahostsv4 $name.example.com | sort; echo $name; done"
    inside = lab.run("sh", "-c", script).stdout
    assert inside == lab.call("sh", "-c", script).stdout and PUBLIC_ADDRESS in inside


def test_a_refused_name_is_not_tried_again_under_the_machines_domain(lab):
    lab.policy("wiki")
    look_up = f"{sys.executable} -c 'import socket, sys; print(socket.gethostbyname(sys.argv[1]))'"
    script = f"for name in wiki b.example.com; do {look_up} $name; done"
    renamed = ("unshare", "-Uru", "sh", "-c", 'hostname laptop.corp.example && exec "$@"', "-")
    done = lab.call(*renamed, NETGUARD, "run", "sh", "-c", script)
    assert done.stdout == f"{ADDRESS}\n"
    assert lab.targets("Refuse") == [("b.example.com", None)]


def test_a_failure_of_dns_is_not_taken_for_a_name_that_does_not_exist(lab):
    lab.policy("*.example.com")
    for name, error in [("failing", socket.EAI_AGAIN), ("missing", socket.EAI_NONAME)]:
        done = lab.python(f"import socket; socket.getaddrinfo('{name}.example.com', 80)")
        assert f"[Errno {error}]" in done.stderr


def test_a_look_up_that_no_connection_follows_is_recorded(lab):
    lab.policy(mode="audit")
    done = lab.run("getent", "ahosts", "note.example.com")
    (record,) = lab.records()
    assert (record["dst_endpoint"]["hostname"], record["unmapped"]["netguard"]["verdict"]) == (
        "note.example.com",
        "denied",
    )
    assert "would refuse note.example.com" in done.stderr


@pytest.mark.parametrize(
    "allowed", [("a.example.com:25", "a.example.com:993"), ("a.example.com:993", "a.example.com:25")]
)
def test_a_name_resolves_if_any_port_is_allowed(lab, allowed):
    lab.serve(servers.echo, port=993)
    lab.policy(*allowed, more="deny: ['a.example.com:25']")
    assert attempts(lab, ("a.example.com", 993), ("a.example.com", 25)) == ["hi", "refused"]


def test_srv_and_txt_records_of_an_allowed_name_are_answered_and_recorded(lab):
    service = struct.pack("!HHH", 0, 0, 27017) + b"\2db\7example\3com\0"
    lab.network.records.update({("_mongodb._tcp.a.example.com", SRV): [service], ("a.example.com", TXT): [b"\2hi"]})
    lab.policy("a.example.com:27017")
    assert query(lab, "_mongodb._tcp.a.example.com", SRV) == str((0, False, service))
    assert query(lab, "A.example.com", TXT) == str((0, False, b"\2hi"))
    assert query(lab, "a.example.com", 15) == str((0, False, b""))
    assert [record["dst_endpoint"]["hostname"] for record in lab.records()] == ["a.example.com"] * 3


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("b.example.com", TXT),
        ("_mongodb._tcp.b.example.com", SRV),
        ("_note._tcp.a.example.com", TXT),
        ("_a-note-that-is-too-long._tcp.a.example.com", SRV),
        ("_denied._tcp.a.example.com", SRV),
    ],
)
def test_no_other_name_leaves_whichever_server_is_asked(lab, name, kind):
    lab.policy("a.example.com", more="deny: [_denied._tcp.a.example.com]")
    assert query(lab, name, kind, ADDRESS) == str((3, False, b""))
    assert (lab.network.queries, len(lab.records("Refuse"))) == ([], 1)


def test_a_long_answer_comes_over_tcp(lab):
    text = (b"\xff" + b"x" * 255) * 3
    lab.network.records["a.example.com", TXT] = [text]
    lab.policy("a.example.com")
    assert query(lab, "a.example.com", TXT) == str((0, True, b""))
    assert query(lab, "a.example.com", TXT, "127.0.0.1", True) == str((0, False, text))


def test_udp_goes_nowhere_and_is_recorded_by_name(lab):
    listeners = [lab.stack.enter_context(lab.network.socket(kind=socket.SOCK_DGRAM)) for _ in range(2)]
    listeners[0].bind((ADDRESS, 123))
    listeners[1].bind(("127.0.0.1", 8125))
    lab.policy("time.example.com")
    done = lab.python("""
import socket
udp = socket.socket(type=socket.SOCK_DGRAM)
for port in 8125, 8126:
    udp.sendto(b"count", ("127.0.0.1", port))
socket.socket(type=socket.SOCK_DGRAM).sendto(b"note", ("time.example.com", 123))
""")
    assert "PermissionError" in done.stderr and "refused time.example.com:123" in done.stderr and "UDP" in done.stderr
    assert select.select(listeners, [], [], 0)[0] == []
    assert lab.targets("Refuse") == [("127.0.0.1", 8125), ("time.example.com", 123)]
    assert {record["connection_info"]["protocol_name"] for record in lab.records()} == {"udp"}


def test_the_latest_look_up_that_no_connection_has_followed_names_an_address():
    book = AddressBook()
    for name in "abc":
        book.add(name, (ADDRESS,), now=0)
    book.connected("c")
    assert (book.likely_names(ADDRESS, now=1), book.likely_names(ADDRESS, now=60)) == (["b", "a"], ["c", "b", "a"])


def test_past_its_limit_the_address_book_forgets_the_oldest_name(monkeypatch):
    monkeypatch.setattr(addresses, "MAX_NAMES", 2)
    book = AddressBook()
    for name in "abac":
        book.add(name, (ADDRESS,), now=0)
    assert book.likely_names(ADDRESS, now=60) == ["c", "a"]
