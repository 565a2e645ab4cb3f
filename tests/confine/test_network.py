import json
import select
import socket
import sys
import threading

import pytest

from tests.lab import ADDRESS, ADDRESS6, OPENED, servers, until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

ATTEMPT = """
import socket
def attempt(host, port):
    try:
        with socket.create_connection((host, port), 10) as connection:
            connection.sendall(b"hi")
            return connection.recv(2).decode() or "closed"
    except socket.gaierror:
        return "unknown"
    except OSError:
        return "refused"
"""


def attempts(lab, *targets, **options):
    done = lab.python(f"{ATTEMPT}\nprint(*(attempt(*target) for target in {targets}))", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_raw_socket_reaches_only_what_is_allowed(lab):
    allowed, other, six = (
        lab.serve(servers.echo, port=5432),
        lab.serve(servers.echo, port=22),
        lab.serve(servers.echo, ADDRESS6, 22),
    )
    lab.policy("db.example.com:5432")
    denied = [("db.example.com", 22), (ADDRESS, 5432), (ADDRESS6, 22), (f"::ffff:{ADDRESS}", 22)]
    assert (
        attempts(lab, ("db.example.com", 5432), ("b.example.com", 5432), *denied) == ["hi", "unknown"] + ["refused"] * 4
    )
    assert (allowed.connections, other.connections, six.connections) == (1, 0, 0)
    assert lab.targets("Refuse") == [("b.example.com", None), *denied[:3], (ADDRESS, 22)]
    assert lab.targets("Open") == lab.targets("Close") == [("db.example.com", 5432)]
    assert set(lab.network.queries) == {"db.example.com"}


def test_allowed_addresses_and_a_host_with_one_denied_port(lab):
    lab.serve(servers.echo, port=443), lab.serve(servers.echo, ADDRESS6, 443), lab.serve(servers.echo, port=25)
    lab.policy(f"{ADDRESS}:443", f"[{ADDRESS6}]", "a.example.com", more="deny: ['a.example.com:25']")
    targets = (ADDRESS, 443), (ADDRESS6, 443), ("a.example.com", 443), ("a.example.com", 25)
    assert attempts(lab, *targets) == ["hi", "hi", "hi", "refused"]


def test_udp_goes_nowhere_and_any_dns_server_is_the_stub(lab):
    listeners = [lab.stack.enter_context(lab.network.socket(kind=2)) for _ in range(2)]
    for listener, port in zip(listeners, (53, 123), strict=True):
        listener.bind((ADDRESS, port))
        listener.setblocking(False)
    lab.policy(ADDRESS)
    done = lab.python(f"""
import socket
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.sendto(b"xx\\1\\0\\0\\1" + bytes(6) + b"\\4note\\7example\\3com\\0\\0\\x10\\0\\1", ({ADDRESS!r}, 53))
print(udp.recv(512)[3] & 15)
udp.sendto(b"note", ({ADDRESS!r}, 123))
""")
    assert done.stdout == "3\n" and "PermissionError" in done.stderr
    assert select.select(listeners, [], [], 0)[0] == []
    assert (lab.network.queries, lab.targets("Refuse")) == ([], [("note.example.com", None)])


def test_plain_http_is_decided_by_path_and_host_with_no_proxy_variables(lab):
    seen = []
    port = lab.serve(servers.web(seen)).port
    lab.policy(f"a.example.com:{port}/org/repo")
    base = f"a.example.com:{port}"
    done = lab.run(
        "sh", "-c", f"curl -s {base}/org/repo/x {base}/other; curl -s -H 'Host: b.example.com' {base}/org/repo"
    )
    assert done.stdout.startswith("GET /org/repo/x netguard refused a.example.com") and len(seen) == 1
    assert lab.targets("Refuse") == [("a.example.com", port), ("b.example.com", port)]


def test_a_server_may_speak_first_and_last_words_are_delivered(lab):
    heard = []
    port = lab.serve(lambda connection: (connection.sendall(b"220\n"), heard.append(servers.read_all(connection)))).port
    silent = lab.serve(lambda connection: heard.append(servers.read_all(connection))).port
    lab.policy("a.example.com")
    done = lab.run("bash", "-c", f"head -1 </dev/tcp/a.example.com/{port}; echo bye >/dev/tcp/a.example.com/{silent}")
    assert done.stdout == "220\n"
    until(lambda: b"bye\n" in heard)
    assert len(lab.records("Close")) == 2


def test_a_host_port_needs_an_entry_in_audit_mode_too(lab):
    allowed, other = lab.serve(servers.echo, "127.0.0.1", 543), lab.serve(servers.echo, "127.0.0.1")
    lab.policy("localhost:543", mode="audit")
    targets = [
        ("localhost", 543),
        ("::1", 543),
        *((host, other.port) for host in ("localhost", "0.0.0.0", "local.example.com")),
    ]
    assert attempts(lab, *targets) == ["hi", "hi", "refused", "refused", "refused"]
    assert (allowed.connections, other.connections) == (2, 0)
    assert lab.targets("Refuse") == [("local.example.com", other.port)]


def test_a_host_server_that_starts_later_is_reached(lab):
    lab.policy("localhost:5432")
    job = f"{ATTEMPT}\nprint(attempt('localhost', 5432), flush=True)\nwhile attempt('localhost', 5432) != 'hi': pass"
    process = lab.start(NETGUARD, "run", sys.executable, "-c", job)
    assert process.stdout.readline() == "refused\n"
    lab.serve(servers.echo, "127.0.0.1", 5432)
    assert process.wait(20) == 0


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


def test_hidden_refusals_are_told_at_exit_and_name_the_process(lab):
    lab.policy("a.example.com:443")
    done = lab.run(
        "sh", "-c", "curl -s b.example.com/secret; curl -s b.example.com; curl -s a.example.com >/dev/null; true"
    )
    first, second, last = done.stderr.splitlines()
    assert (
        "refused b.example.com (blocked-by-allowlist)" in first and "`netguard allow b.example.com`. (2 times)" in first
    )
    assert "`netguard allow a.example.com:80`" in second and str(lab.state / "decisions.ocsf.jsonl") in last
    assert {(r["actor"]["app_name"], r["unmapped"]["netguard"]["tool"]) for r in lab.records()} == {("sh", "curl")}
    assert done.returncode == 0 and "secret" not in json.dumps(lab.records())


def test_one_audit_run_suggests_a_policy_under_which_the_job_passes(lab):
    lab.serve(servers.echo, port=443)
    job = [("a.example.com", 443), ("b.example.org", 443), ("c.example.org", 443)]
    lab.policy(mode="audit")
    assert attempts(lab, *job) == ["hi"] * 3
    suggested = lab.call(NETGUARD, "report", "--suggest").stdout
    (lab.state / "policy.yaml").write_text(
        f"mode: enforce\n{'' if 'allowPrivateAddresses:' in suggested else OPENED}{suggested}"
    )
    assert attempts(lab, *job, ("d.example.net", 443)) == ["hi", "hi", "hi", "unknown"]
    assert lab.targets("Refuse") == [("d.example.net", None)]


def test_the_company_proxy_is_used_and_its_password_stays_outside(lab):
    heads = []

    def company(connection):
        heads.append(servers.read_until(connection))
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        servers.echo(connection)

    env = {
        "HTTPS_PROXY": f"http://u:hunter2@localhost:{lab.serve(company, '127.0.0.1').port}",
        "NETGUARD_KEY": "hunter3",
    }
    lab.policy("a.example.com")
    assert attempts(lab, ("a.example.com", 443), ("b.example.com", 443), env=env) == ["hi", "unknown"]
    assert len(heads) == 1 and heads[0].startswith(b"CONNECT a.example.com:443 ") and b"dTpodW50ZXIy" in heads[0]
    seen = lab.run("sh", "-c", "cat /proc/*/environ", env=env).stdout
    assert "HOME=" in seen and "hunter" not in seen + json.dumps(lab.records())


def test_without_nftables_usual_ports_and_proxy_variables_still_work(lab):
    lab.serve(servers.echo, port=443)
    port = lab.serve(servers.web()).port
    lab.policy("a.example.com")
    no_nat = "from netguard.confine import netlink; netlink.NETFILTER = 31; from netguard_cli.main import run; run()"
    job = f"""{ATTEMPT}
from urllib.request import urlopen
print(attempt('a.example.com', 443), attempt({ADDRESS!r}, 443), attempt('a.example.com', {port}))
print(urlopen('http://a.example.com:{port}/x').read())"""
    done = lab.call(sys.executable, "-c", no_nat, "run", sys.executable, "-c", job)
    assert done.stdout == "hi refused refused\nb'GET /x '\n" and "no nftables NAT" in done.stderr


def test_an_advisory_run_uses_proxy_variables_and_says_so(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    done = lab.run("sh", "-c", "curl -s a.example.com/x b.example.com; exit 7", options=["--advisory"])
    assert done.returncode == 7 and done.stdout.startswith("GET /x netguard refused b.example.com")
    assert "not confined" in done.stderr and "netguard allow b.example.com" in done.stderr


def test_what_was_sent_reaches_a_slow_server_after_the_command_has_gone(lab):
    ended, heard = threading.Event(), []
    listener = lab.listen()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    server = servers.Server(listener, lambda connection: (ended.wait(), heard.append(servers.read_all(connection))))
    lab.stack.callback(server.close)
    lab.policy("a.example.com")
    lab.run("bash", "-c", f"head -c 20000 /dev/zero >/dev/tcp/a.example.com/{server.port}")
    ended.set()
    assert until(lambda: heard) == [bytes(20000)]
