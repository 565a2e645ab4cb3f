"""`localhost` inside: the command's own servers first, then the host's; and ports published to the host."""

import socket
import sys

import pytest

from tests.confine.support import ATTEMPT, attempts
from tests.lab import servers, until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]


@pytest.mark.parametrize(("mode", "unlisted"), [("enforce", "refused"), ("audit", "hi")])
def test_a_host_port_is_decided_and_recorded(lab, mode, unlisted):
    lab.serve(servers.echo, "127.0.0.1", 543)
    other = lab.serve(servers.echo, "127.0.0.1").port
    lab.policy("localhost:543", mode=mode)
    targets = ("localhost", 543), ("::1", 543), ("127.0.0.1", other), ("0.0.0.0", other)
    assert attempts(lab, *targets) == ["hi", "hi", unlisted, unlisted]
    decided = [record for record in lab.records() if record["activity_name"] != "Close"]
    assert [record["dst_endpoint"]["port"] for record in decided] == [543, 543, other, other]
    assert [record["unmapped"]["netguard"]["verdict"] for record in decided] == ["allowed"] * 2 + ["denied"] * 2


def test_waiting_for_a_server_that_nobody_runs_is_no_refusal(lab):
    lab.policy()
    assert (attempts(lab, ("localhost", 3000), options=["--fail-on-refusal"]), lab.records()) == (["refused"], [])


def test_a_host_server_is_reached_as_soon_as_it_opens(lab):
    lab.policy("localhost")
    job = f"{ATTEMPT}\nimport sys\nfor port in sys.stdin: print(attempt('localhost', int(port)), flush=True)"
    process = lab.start(NETGUARD, "run", sys.executable, "-c", job)
    for _ in range(10):
        print(lab.serve(servers.echo, "127.0.0.1").port, file=process.stdin, flush=True)
        assert process.stdout.readline() == "hi\n"


@pytest.mark.parametrize("name", ["localhost", "shop.test", "local.example.com", "app.localhost"])
def test_the_commands_own_server_comes_before_the_hosts_by_any_name(lab, name):
    host = lab.serve(servers.echo, "::", 3000)
    lab.policy("localhost", "local.example.com")
    done = lab.python(f"""
import socket
with socket.create_server(("127.0.0.1", 3000)) as server, socket.create_connection(({name!r}, 3000)):
    print(server.accept()[1][0])
""")
    assert (done.stdout, done.stderr, host.connections) == ("127.0.0.1\n", "", 0)


def test_an_entry_for_a_name_under_localhost_reaches_the_host(lab):
    port = lab.serve(servers.web(), "127.0.0.1").port
    lab.policy(f"app.localhost:{port}")
    assert lab.run("curl", "-s", f"app.localhost:{port}/x").stdout == "GET /x "


def test_own_servers_work_inside_and_outside_once_published(lab):
    host = lab.serve(servers.echo, "127.0.0.1", 3000)
    lab.policy("localhost:3001", "localhost:3002")
    job = """
import socket
servers = [socket.create_server(("127.0.0.1", port)) for port in (3000, 3001, 3002)]
with socket.create_connection(("localhost", 3000)), servers[0].accept()[0]:
    print("inside", flush=True)
for server in servers[:2]:
    with server.accept()[0] as connection:
        connection.sendall(b"%d" % server.getsockname()[1])
"""
    process = lab.start(NETGUARD, "run", "--publish", "8000:3000", "--publish", 3001, sys.executable, "-c", job)
    assert process.stdout.readline() == "inside\n"
    with pytest.raises(ConnectionRefusedError):
        lab.connect(3002)
    assert [servers.read_all(lab.connect(port)) for port in (8000, 3001)] == [b"3000", b"3001"]
    assert (process.wait(20), host.connections, lab.records()) == (0, 0, [])


def test_ports_are_published_as_they_open_and_withdrawn_as_they_close(lab):
    taken = lab.serve(servers.echo, "127.0.0.1").port
    lab.policy()
    job = f"""
import socket
shadowed = socket.create_server(("127.0.0.1", {taken}))
for host, family in ("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6), ("0.0.0.0", socket.AF_INET):
    with socket.create_server((host, 0), family=family) as server:
        print(server.getsockname()[1], flush=True)
        server.accept()[0].sendall(host.encode())
input()
"""
    process = lab.start(NETGUARD, "run", "--publish", "auto", sys.executable, "-c", job)
    for host in (b"127.0.0.1", b"::1", b"0.0.0.0"):
        port = int(process.stdout.readline())
        assert servers.read_all(lab.connect(port)) == host

    def is_withdrawn():
        with lab.network.socket(socket.AF_INET) as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    until(is_withdrawn)
    assert f"port {taken} is not published" in process.communicate("\n", timeout=30)[1]


@pytest.mark.parametrize("ports", [["http"], ["0"], ["80:1", "80:2"], [""]])
def test_a_bad_port_is_named(lab, ports):
    done = lab.run("true", options=[word for port in ports for word in ("--publish", port)])
    assert (done.returncode, "--publish" in done.stderr) == (1, True)
