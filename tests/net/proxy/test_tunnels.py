import hashlib
import random
import re
import socket
import sys
from pathlib import Path

import pytest
import yaml

from tests.lab import ADDRESS, servers, until
from tests.lab.clients import connect, hello, in_records, status, tunnel
from tests.lab.servers import read_all, read_until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]


def test_a_tunnel_is_recorded_with_its_bytes_and_passes_a_half_close(lab):
    server = lab.serve(lambda connection: connection.sendall(read_all(connection).upper() + b"!"))
    lab.policy("a.example.com")
    client = tunnel(lab, lab.proxy(), f"A.example.com.:{server.port}", early=b"one ")
    client.sendall(b"two")
    client.shutdown(socket.SHUT_WR)
    assert read_all(client) == b"ONE TWO!"
    [closed], [opened] = until(lambda: lab.records("Close")), lab.records("Open")
    assert opened["dst_endpoint"] == {"hostname": "a.example.com", "ip": ADDRESS, "port": server.port}
    assert opened["connection_info"]["uid"] == closed["connection_info"]["uid"]
    assert (closed["traffic"]["bytes_out"], closed["traffic"]["bytes_in"]) == (7, 8)


def test_a_refusal_names_the_rule_and_asks_no_dns(lab):
    server = lab.serve(servers.echo)
    lab.policy("**.example.com:443", more="deny: ['*.b.example.com']")
    proxy = lab.proxy()
    client, head = connect(lab, proxy, "note.b.example.com:443")
    assert head.startswith(b"HTTP/1.1 403 Forbidden (netguard, blocked-by-denylist, deny:*.b.example.com)")
    assert b"note.b.example.com:443" in read_all(client)
    assert status(lab, proxy, f"a.example.com:{server.port}") == status(lab, proxy, f"{ADDRESS}:{server.port}") == 403
    assert (lab.network.queries, server.connections, len(lab.records("Refuse"))) == ([], 0, 3)


def test_an_allowed_name_that_resolves_to_loopback_is_refused(lab):
    server = lab.serve(servers.echo, "127.0.0.1")
    lab.policy("*.example.com")
    assert b"blocked-by-private-address" in connect(lab, lab.proxy(), f"local.example.com:{server.port}")[1]
    assert server.connections == 0


def test_failures_are_answered_and_recorded_and_the_next_address_is_tried(lab):
    server = lab.serve(servers.echo)
    lab.policy("*.example.com")
    proxy = lab.proxy()
    assert status(lab, proxy, f"two.example.com:{server.port}") == 200
    assert status(lab, proxy, "a.example.com:1") == status(lab, proxy, "missing.example.com:1") == 502
    until(lambda: len(lab.records("Fail")) == 2)
    assert [record["status_detail"] for record in lab.records("Fail")] == [
        "Connection refused",
        "the name does not resolve",
    ]


def test_curl_over_socks_and_connect(lab):
    server = lab.serve(servers.web(tls=lab.tls("a.example.com", "b.example.com")))
    lab.policy("a.example.com")
    port = lab.proxy().port
    for scheme in ("socks5h", "http"):
        curl = ["curl", "-sS", "--cacert", "ca.pem", "--proxy", f"{scheme}://127.0.0.1:{port}"]
        assert lab.call(*curl, f"https://a.example.com:{server.port}/x").stdout == "GET /x "
        assert lab.call(*curl, f"https://b.example.com:{server.port}/x").returncode != 0
    assert (server.connections, lab.targets("Refuse")) == (2, [("b.example.com", server.port)] * 2)


def test_a_name_in_the_first_message_is_decided_too(lab):
    heard = []
    server = lab.serve(
        lambda connection: (heard.append(data := connection.recv(1)), connection.sendall(data), read_all(connection))
    )
    lab.policy("a.example.com", "c.example.com")
    proxy, fronted = lab.proxy(), hello("b.example.com")
    for opening in (fronted, in_records(fronted, 20), b"GET / HTTP/1.1\r\nHost: b.example.com\r\n\r\n"):
        client = tunnel(lab, proxy, f"a.example.com:{server.port}", early=opening[:20])
        client.sendall(opening[20:])
        with pytest.raises(ConnectionResetError):
            client.recv(1)
    assert (heard, lab.targets("Refuse")) == ([], [("b.example.com", server.port)] * 3)
    assert tunnel(lab, proxy, f"a.example.com:{server.port}", early=hello("c.example.com")).recv(1) == b"\x16"
    assert ("c.example.com", server.port) in lab.targets("Open")
    assert set(lab.network.queries) == {"a.example.com"}


def test_a_server_may_speak_first_and_its_reset_stays_a_reset(lab):
    server = lab.serve(lambda connection: (connection.sendall(b"hi"), connection.recv(1), servers.reset(connection)))
    lab.policy("a.example.com")
    client = tunnel(lab, lab.proxy(), f"a.example.com:{server.port}")
    assert client.recv(2) == b"hi"
    client.sendall(b"x")
    with pytest.raises(ConnectionResetError):
        client.recv(1)


PORTABLE = (
    "import select, sys; del select.epoll; from netguard.net.proxy import relay; relay._MAX_PIPES = 0;"
    "from netguard_cli.main import run; run()"
)


@pytest.mark.parametrize("program", [[NETGUARD], [sys.executable, "-c", PORTABLE]], ids=["linux", "portable"])
def test_a_stalled_reader_stalls_the_writer_and_then_gets_every_byte(lab, program):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com")
    client = tunnel(lab, lab.proxy(program=program), f"a.example.com:{server.port}")
    block, sent, total = b"\0" + random.Random(1).randbytes(999_999), hashlib.sha256(), 0
    client.settimeout(0.5)
    with pytest.raises(TimeoutError):
        while total < 300_000_000:
            total += (count := client.send(block))
            sent.update(block[:count])
    client.settimeout(20)
    client.shutdown(socket.SHUT_WR)
    assert hashlib.sha256(read_all(client)).digest() == sent.digest()
    assert until(lambda: lab.records("Close"))[0]["traffic"]["bytes_in"] == total


def test_slow_idle_and_surplus_clients_are_cut(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com", more="proxy: {requestTimeoutMs: 300, idleTimeoutMs: 500}")
    proxy, target = lab.proxy(), f"a.example.com:{server.port}"
    slow, idle = lab.connect(proxy.port), tunnel(lab, proxy, target)
    slow.sendall(b"CONNECT a.exa")
    assert slow.recv(1) == b""
    with pytest.raises(ConnectionResetError):
        idle.recv(1)
    lab.policy("a.example.com", more="proxy: {maxConnections: 1}")
    kept = tunnel(lab, proxy, target)
    surplus = lab.connect(proxy.port)
    assert b"503" in read_until(surplus) and b"`proxy.maxConnections`" in surplus.recv(200)
    kept.close()
    until(lambda: len(lab.records("Close")) == 2)
    assert status(lab, proxy, target) == 200


def test_a_silent_connection_to_a_server_is_probed(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com")
    with tunnel(lab, lab.proxy(), f"a.example.com:{server.port}"):
        listing = until(lambda: re.search(r"keepalive,(\d+)sec", lab.call("ss", "-tno", "dst", ADDRESS).stdout))
    assert int(listing[1]) <= 30


def test_the_policy_reloads_and_never_falls_open_on_the_way(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com")
    proxy, file = lab.proxy(), lab.state / "policy.yaml"

    def statuses():
        return [status(lab, proxy, f"{name}.example.com:{server.port}") for name in "ab"]

    assert statuses() == [200, 403]
    lab.policy("b.example.com")
    assert statuses() == [403, 200]
    file.write_text("")  # as in the middle of a save
    assert status(lab, proxy, f"a.example.com:{server.port}") == 403
    file.write_text("alow: []")
    assert statuses() == [403, 403]
    assert "it is empty" in proxy.stderr.readline()
    assert "policy.yaml:1" in proxy.stderr.readline()
    lab.policy(mode="audit")
    until(lambda: statuses() == [200, 200])


def test_nothing_passes_in_enforce_mode_when_the_log_cannot_be_written(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com")
    (lab.state / "decisions.ocsf.jsonl").mkdir()
    client, head = connect(lab, lab.proxy(), f"a.example.com:{server.port}")
    assert b" 403 " in head and b"cannot be recorded" in read_all(client)
    assert server.connections == 0


def test_a_company_proxy_gets_allowed_traffic_only(lab):
    heads = []

    def company(connection):
        heads.append(head := read_until(connection))
        if b"Proxy-Authorization: Basic dTpodW50ZXIy\r\n" not in head or b"c.example.com" in head:
            connection.sendall(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
        elif head.startswith(b"CONNECT"):
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\nearly")
            read_all(connection)
        else:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nplain")

    url = f"http://u:hunter2@{ADDRESS}:{lab.serve(company).port}"
    lab.policy("a.example.com", "c.example.com")
    proxy = lab.proxy(env={"HTTPS_PROXY": url, "http_proxy": url})
    curl = ["curl", "-s", "--proxy", f"127.0.0.1:{proxy.port}"]
    assert tunnel(lab, proxy, "a.example.com:443").recv(5) == b"early"
    assert lab.call(*curl, "a.example.com/x").stdout == "plain"
    assert [status(lab, proxy, f"{name}.example.com:443") for name in "bc"] == [403, 502]
    assert "answered 407" in lab.call(*curl, "c.example.com").stdout
    assert [head.split()[1] for head in heads[:3]] == [
        b"a.example.com:443",
        b"http://a.example.com:80/x",
        b"c.example.com:443",
    ]
    assert "hunter2" not in str(lab.records()) and lab.network.queries == []


def test_a_bad_start_is_a_clear_error(lab):
    taken = lab.listen("127.0.0.1").getsockname()[1]
    for listen, env, said in [
        (taken, {}, "Address already in use"),
        ("x:y", {}, "write a port"),
        (3128, {"https_proxy": "http://localhost:3128"}, "this proxy itself"),
        (0, {"NETGUARD_POLICY": "absent.yaml"}, "absent.yaml"),
    ]:
        done = lab.call(NETGUARD, "proxy", "--listen", listen, env=env)
        assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_settings_in_the_manual_are_the_defaults(guard_with):
    manual = (Path(__file__).parents[3] / "docs/proxy.md").read_text().partition("## Settings")[2]
    example = manual.split("```yaml")[1].split("```")[0]
    settings, written = guard_with(example).config.proxy, set(yaml.safe_load(example)["proxy"])
    assert settings == guard_with("").config.proxy
    assert written == set(settings.__struct_encode_fields__) - {"authority"}
