"""The proxy for many workloads."""

import base64
import configparser
import datetime
import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from netguard import InvalidPolicy
from tests.lab import ADDRESS, servers, until
from tests.lab.clients import status, tunnel
from tests.lab.servers import read_all, read_until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

CLIENTS = "proxy: {clients: [{name: ci, passwordEnv: CI_PASSWORD}, {name: lab, from: 127.0.0.2/31}]}"


def with_metrics(lab, *more, **options):
    """The proxy, and a function that asks its other port."""
    proxy = lab.start(NETGUARD, "proxy", "--listen", "0", "--metrics", "127.0.0.1:0", *more, **options)
    proxy.port, other = map(int, re.findall(r"127.0.0.1:(\d+)", proxy.stderr.readline()))

    def get(path):
        (client := lab.connect(other)).sendall(f"GET {path} HTTP/1.1\r\n\r\n".encode())
        head, _, text = read_all(client).decode().partition("\r\n\r\n")
        return int(head.split()[1]), text

    return proxy, get


def echoes(client):
    client.sendall(b"a")
    return client.recv(1) == b"a"


def test_clients_are_told_apart_by_login_or_address(lab):
    lab.serve(servers.web(), port=80)
    lab.policy({"host": "ci.example.com", "client": "ci"}, {"host": "lab.example.com", "client": "lab"}, more=CLIENTS)
    port = lab.proxy(env={"CI_PASSWORD": "p@ss:word"}).port

    def reaches(host, way, *options):
        scheme, *more = way
        return lab.call("curl", "-sf", "-x", f"{scheme}://127.0.0.1:{port}", *more, *options, host).returncode == 0

    for way in (["http"], ["http", "--proxytunnel"], ["socks5h"]):
        for name, proof in [("ci", ["-U", "ci:p@ss:word"]), ("lab", ["--interface", "127.0.0.2"])]:
            assert [reaches(f"{host}.example.com", way, *proof) for host in ("ci", "lab")] == [
                name == "ci",
                name == "lab",
            ]
        for proof in ([], ["-U", "ci:wrong"], ["-U", "lab:"], ["-U", "ci:wrong", "--interface", "127.0.0.2"]):
            assert not reaches("ci.example.com", way, *proof) and not reaches("lab.example.com", way, *proof)
    assert reaches("ci.example.com", ["http", "--proxy-anyauth"], "-U", "ci:p@ss:word")
    opened = [record["unmapped"]["netguard"]["client"] for record in lab.records("Open")]
    assert opened == ["ci", "lab"] * 3 + ["ci"]
    assert "p@ss" not in str(lab.records()) and "wrong" not in str(lab.records())


def test_a_stranger_is_not_served_in_audit_mode_either(lab):
    lab.policy(mode="audit", more="proxy: {clients: [{name: lab, from: [10.0.0.0/8]}]}")
    assert status(lab, lab.proxy(), "a.example.com:80") == 403
    assert (lab.network.queries, lab.records("Refuse")[0]["src_endpoint"]["ip"]) == ([], "127.0.0.1")


def test_a_login_counts_for_its_own_request_alone(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com", more=CLIENTS)
    client = lab.connect(lab.proxy(env={"CI_PASSWORD": "word"}).port)
    line, login = b"GET http://a.example.com/ HTTP/1.1\r\n", base64.b64encode(b"ci:word")
    client.sendall(b"%bProxy-Authorization: Basic %b\r\n\r\n%b\r\n" % (line, login, line))
    assert re.findall(rb"HTTP/1.1 (\d+)", read_all(client)) == [b"200", b"407"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [("{name: a}", "passwordEnv"), ("{name: 'a b', from: '::1'}", "letters"), ("{name: a, from: 10.0.0.1/8}", "bits")],
)
def test_a_wrong_client_does_not_load(guard_with, entry, said):
    with pytest.raises(InvalidPolicy, match=said):
        guard_with(f"proxy: {{clients: [{entry}]}}")


def test_health_and_metrics(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com", more="proxy: {clients: [{name: lab, from: 127.0.0.1}]}")
    proxy, get = with_metrics(lab)
    assert (get("/healthz"), get("/")[0]) == ((200, "ok\n"), 404)
    with tunnel(lab, proxy, f"a.example.com:{server.port}") as client:
        assert echoes(client) and [status(lab, proxy, f"{name}.example.com:1") for name in "ab"] == [502, 403]
    until(lambda: lab.records("Close"))
    families = text_string_to_metric_families(get("/metrics")[1])
    samples = {(each.name[15:], *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["decisions_total", "allowed", "lab"] == 2
    assert samples["decisions_total", "blocked", "blocked-by-allowlist", "lab"] == 1
    assert samples["bytes_total", "out", "lab"] == samples["failures_total", "lab"] == samples["healthy",] == 1
    (lab.state / "policy.yaml").write_text("alow: []")
    until(lambda: get("/healthz") == (503, "the policy does not load\n"))


def test_records_go_to_standard_output(lab):
    lab.policy(more="spoolPath: /dev/stdout")
    proxy = lab.proxy()
    assert status(lab, proxy, "a.example.com:1") == 403
    proxy.terminate()
    records = [record for record in map(json.loads, proxy.stdout) if record["class_uid"] == 4001]
    assert [record["dst_endpoint"]["hostname"] for record in records] == ["a.example.com"]


def test_sigterm_lets_open_connections_finish(lab):
    echo = lab.serve(servers.echo)
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com", more="proxy: {drainTimeoutMs: 600000}")
    proxy, get = with_metrics(lab)
    busy, resting = tunnel(lab, proxy, f"a.example.com:{echo.port}"), lab.connect(proxy.port)
    resting.sendall(b"GET http://a.example.com/ HTTP/1.1\r\n\r\n")
    read_until(resting, b"GET / ")
    proxy.terminate()
    until(lambda: get("/healthz") == (503, "draining\n"))
    with pytest.raises(ConnectionRefusedError):
        lab.connect(proxy.port)
    assert resting.recv(1) == b"" and echoes(busy) and proxy.poll() is None
    busy.close()
    assert (proxy.wait(20), len(lab.records("Close"))) == (0, 2)


@pytest.mark.parametrize(("milliseconds", "then"), [(100, None), (600_000, signal.SIGINT)])
def test_draining_ends_at_its_time_or_at_a_second_signal(lab, milliseconds, then):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com", more=f"proxy: {{drainTimeoutMs: {milliseconds}}}")
    proxy, get = with_metrics(lab)
    assert echoes(tunnel(lab, proxy, f"a.example.com:{server.port}"))
    proxy.terminate()
    if then:
        until(lambda: get("/healthz")[0] == 503)
        proxy.send_signal(then)
    assert (proxy.wait(20), proxy.stderr.read()) == (0, "")
    assert [record["traffic"]["bytes_in"] for record in lab.records("Close")] == [1]


def test_a_new_deny_closes_the_tunnels_that_it_covers_and_a_broken_policy_closes_none(lab):
    server = lab.serve(servers.echo)
    lab.policy("*.example.com")
    proxy = lab.proxy()
    kept, cut = (tunnel(lab, proxy, f"{name}.example.com:{server.port}") for name in "ab")
    (lab.state / "policy.yaml").write_text("alow: []")
    assert "does not load" in proxy.stderr.readline()
    cut.settimeout(1.2)
    with pytest.raises(TimeoutError):
        cut.recv(1)
    cut.settimeout(20)
    lab.policy("*.example.com", more="deny: [b.example.com]")
    with pytest.raises(ConnectionResetError):
        cut.recv(1)
    assert echoes(kept) and lab.targets("Refuse") == [("b.example.com", server.port)]
    assert until(lambda: lab.targets("Close")) == [("b.example.com", server.port)]
    lab.policy("*.example.com", more=f"deny: [{ADDRESS}]")
    with pytest.raises(ConnectionResetError):
        kept.recv(1)


def test_an_entry_that_expires_closes_its_tunnels(lab):
    server = lab.serve(servers.echo)
    lab.policy()
    proxy = lab.proxy()
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=4)
    lab.policy({"host": "a.example.com", "until": f"{soon:%Y-%m-%dT%H:%M:%SZ}"})
    client = tunnel(lab, proxy, f"a.example.com:{server.port}")
    with pytest.raises(ConnectionResetError):
        client.recv(1)
    assert lab.records("Refuse")[0]["time"] >= soon.replace(microsecond=0).timestamp() * 1000


SLOW_LOADS = """
import os, time
from netguard import Guard
from netguard_cli.main import run

def reloaded(guard, real=Guard.reloaded):
    while not os.path.exists("go"):
        time.sleep(0.01)
    return real(guard)

Guard.reloaded = reloaded
run()
"""


def test_a_slow_reload_holds_up_no_connection(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com")
    proxy, target = lab.proxy(program=[sys.executable, "-c", SLOW_LOADS]), f"a.example.com:{server.port}"
    lab.policy()
    assert echoes(tunnel(lab, proxy, target))
    (lab.work / "go").touch()
    until(lambda: status(lab, proxy, target) == 403)


def test_an_emptied_or_removed_policy_and_an_unusable_setting_refuse(lab):
    target = f"a.example.com:{lab.serve(servers.echo).port}"
    lab.policy("a.example.com")
    proxy, file = lab.proxy(), lab.state / "policy.yaml"
    for spoil in (lambda: file.write_text(""), file.unlink, lambda: lab.policy("*", more="upstreamProxy: 'ftp://a'")):
        spoil()
        until(lambda: status(lab, proxy, target) == 403)
        assert status(lab, proxy, "b.example.com:1") == 403
        lab.policy("a.example.com")
        until(lambda: status(lab, proxy, target) == 200)


def test_it_serves_under_a_low_limit_of_open_files(lab):
    target = f"a.example.com:{lab.serve(servers.echo).port}"
    lab.policy("a.example.com")
    proxy = lab.proxy(program=["sh", "-c", 'ulimit -n 100; exec "$0" "$@"', NETGUARD])
    assert all(echoes(tunnel(lab, proxy, target)) for _ in range(25))
    assert b"limit of 25 (`ulimit -n`)" in read_all(lab.connect(proxy.port))


def test_socks_names_what_it_does_not_support(lab):
    lab.policy()
    port = lab.proxy().port
    for request, code in [(b"\5\2\0\1" + bytes(6), 7), (b"\5\1\0\x09" + bytes(6), 8), (b"\5\1\0\1" + bytes(6), 1)]:
        (client := lab.connect(port)).sendall(b"\5\1\0" + request)
        assert read_all(client)[:4] == bytes([5, 0, 5, code])


def test_one_proxy_can_go_through_another_by_socks(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com", more=CLIENTS)
    outer = lab.proxy(env={"CI_PASSWORD": "word"})
    (lab.work / "inner.yaml").write_text(f"mode: audit\nspoolPath: {lab.work}/inner.jsonl")
    for password, answered in [("word", "GET /x "), ("wrong", "refused SOCKS5")]:
        env = {"ALL_PROXY": f"socks5://ci:{password}@127.0.0.1:{outer.port}", "NETGUARD_POLICY": "inner.yaml"}
        assert answered in lab.call("curl", "-sx", f"127.0.0.1:{lab.proxy(env=env).port}", "a.example.com/x").stdout


def test_the_shipped_unit_starts_the_proxy_as_systemd_would(lab):
    file = Path(__file__).parents[3] / "docs/examples/netguard-proxy.service"
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(file)
    program, *arguments = unit["Service"]["ExecStart"].split()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := str(lab.home / "notify"))
        manager.settimeout(20)
        lab.own(lab.home)
        proxy = lab.start(NETGUARD, *arguments, env={"NOTIFY_SOCKET": address})
        assert manager.recv(100) == b"READY=1"
        proxy.terminate()
        assert (manager.recv(100), proxy.wait(20)) == (b"STOPPING=1", 0)
    (copy := lab.work / file.name).write_text(file.read_text().replace(program, str(NETGUARD)))
    if Path("/usr/bin/systemd-analyze").exists():
        checked = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True, text=True)
        assert (checked.returncode, file.name in checked.stderr) == (0, False), checked.stderr
