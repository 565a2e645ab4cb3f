import errno
import json
import sys

import pytest

from tests.confine.support import ATTEMPT, attempts
from tests.lab import ADDRESS, ADDRESS6, OPENED, servers, until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]


def test_a_raw_socket_reaches_only_what_is_allowed(lab):
    allowed, other, six = (
        lab.serve(servers.echo, port=5432),
        lab.serve(servers.echo, port=22),
        lab.serve(servers.echo, ADDRESS6, 22),
    )
    lab.policy("db.example.com:5432")
    denied = [(ADDRESS, 5432), (ADDRESS6, 22), (f"::ffff:{ADDRESS}", 22), ("db.example.com", 22)]
    assert attempts(lab, *denied, ("b.example.com", 5432), ("db.example.com", 5432)) == [
        *["refused"] * 4,
        "unknown",
        "hi",
    ]
    assert (allowed.connections, other.connections, six.connections) == (1, 0, 0)
    assert lab.targets("Refuse") == [*denied[:2], (ADDRESS, 22), denied[3], ("b.example.com", None)]
    assert lab.targets("Open") == lab.targets("Close") == [("db.example.com", 5432)]
    assert set(lab.network.queries) == {"db.example.com"}


def test_allowed_addresses_and_a_host_with_one_denied_port(lab):
    lab.serve(servers.echo, port=443), lab.serve(servers.echo, ADDRESS6, 443), lab.serve(servers.echo, port=25)
    lab.policy(f"{ADDRESS}:443", f"[{ADDRESS6}]", "a.example.com", more="deny: ['a.example.com:25']")
    targets = (ADDRESS, 443), (ADDRESS6, 443), ("a.example.com", 443), ("a.example.com", 25)
    assert attempts(lab, *targets) == ["hi", "hi", "hi", "refused"]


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


def test_odd_headers_reach_a_server_unless_a_rule_depends_on_how_it_reads_them(lab):
    def serve(client):
        while head := servers.read_until(client):
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(head), head))

    lab.serve(serve, port=80)
    lab.policy("a.example.com", "b.example.com/org")

    def ask(host, *headers):
        return lab.run("curl", "-s", *(f"-H{header}" for header in headers), f"{host}.example.com/org").stdout

    got = ask("a", "X Key (é) : 1", "X-Token: 2\r", "X-List: 3,\r\n\t4")
    assert got.endswith("X Key (é) : 1\nX-Token: 2\nX-List: 3, 4\n\n")
    assert lab.targets("Open") == [("a.example.com", 80)] and not lab.records("Refuse")
    unsafe = ["Host : b.example.com", "Host: b.example.com", "Content-Length\v: 0", "X: 1\rHost: b.example.com"]
    for host, header in [("b", "X: 1"), *(("a", header) for header in unsafe)]:
        assert ask(host, "X Key: 1", header) == "netguard: the message is not valid HTTP/1.\n"


def test_an_odd_answer_or_none_reaches_the_client_as_it_does_outside(lab):
    answers = [
        b"",
        b"ICY 200 OK\r\n\r\nhi",
        b"no empty line",
        b"HTTP/1.1 200 OK\r\nA B : c\r\nContent-Length: 2\r\n\r\nhi",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: identity\r\n\r\nhi",
    ]
    server = lab.serve(lambda client: client.sendall(answers[int(servers.read_until(client).split()[1][1:])]))
    lab.policy("a.example.com")
    script = f'for n in 0 1 2 3 4; do curl -sS --http0.9 a.example.com:{server.port}/$n 2>&1; echo " $?"; done'
    outside = lab.call("sh", "-c", script).stdout
    assert lab.run("sh", "-c", script).stdout == outside
    assert "Empty reply" in outside and outside.count("hi 0") == 3


def test_a_client_that_reads_to_the_end_sees_the_server_hang_up(lab):
    def serve(client):
        version = servers.read_until(client).split()[1][1:]
        client.sendall(b"HTTP/%b 200 OK\r\nContent-Length: 3\r\n\r\nhi\n" % version)

    port = lab.serve(serve).port
    lab.policy("a.example.com")
    ask = f"exec 3<>/dev/tcp/a.example.com/{port}; printf 'GET /%s HTTP/1.1\\r\\n\\r\\n' $v >&3; tail -1 <&3"
    assert lab.run("bash", "-c", f"for v in 1.0 1.1; do {ask}; done").stdout == "hi\nhi\n"


def test_a_server_that_is_down_gives_no_answer_even_where_its_requests_are_read(lab):
    lab.policy("a.example.com:81/org")
    done = lab.run("curl", "-s", "a.example.com:81/org")
    assert done.returncode and not done.stdout and lab.targets("Fail") == [("a.example.com", 81)]


def test_no_request_follows_an_answer_that_was_passed_on_unread(lab):
    seen = []

    def serve(client):
        while head := servers.read_until(client):
            seen.append(head.split()[1])
            client.sendall(b"HTTP/1.1 200 OK\r\nA B : c\r\nContent-Length: 3\r\n\r\nhi ")

    base = f"a.example.com:{lab.serve(serve).port}"
    lab.policy(f"{base}/org")
    done = lab.run("curl", "-sS", f"{base}/org/a", f"{base}/org/b", f"{base}/other")
    assert done.stdout.startswith("hi hi netguard refused a.example.com") and seen == [b"/org/a", b"/org/b"]


def test_a_server_may_speak_first_and_last_words_are_delivered(lab):
    heard = []
    port = lab.serve(lambda connection: (connection.sendall(b"220\n"), heard.append(servers.read_all(connection)))).port
    silent = lab.serve(lambda connection: heard.append(servers.read_all(connection))).port
    lab.policy("a.example.com")
    done = lab.run("bash", "-c", f"head -1 </dev/tcp/a.example.com/{port}; echo bye >/dev/tcp/a.example.com/{silent}")
    assert done.stdout == "220\n"
    until(lambda: b"bye\n" in heard)
    assert len(lab.records("Close")) == 2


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
print(attempt({ADDRESS!r}, 443), attempt('a.example.com', 443), attempt('a.example.com', {port}))
print(urlopen('http://a.example.com:{port}/x').read())"""
    done = lab.call(sys.executable, "-c", no_nat, "run", sys.executable, "-c", job)
    assert done.stdout == "refused hi refused\nb'GET /x '\n" and "no nftables NAT" in done.stderr


def test_an_advisory_run_uses_proxy_variables_and_says_so(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    done = lab.run("sh", "-c", "curl -s a.example.com/x b.example.com; exit 7", options=["--advisory"])
    assert done.returncode == 7 and done.stdout.startswith("GET /x netguard refused b.example.com")
    assert "not confined" in done.stderr and "netguard allow b.example.com" in done.stderr


def test_without_a_packet_queue_every_port_is_still_decided(lab):
    port = lab.serve(servers.echo).port
    lab.policy(f"a.example.com:{port}")
    no_queue = "from netguard.confine import packets; packets._CONFIGURE_QUEUE = 0x3FF"
    job = f"{ATTEMPT}\nprint(attempt('a.example.com', {port}), attempt('a.example.com', 1))"
    done = lab.call(
        sys.executable, "-c", f"{no_queue}; from netguard_cli.main import run; run()", "run", sys.executable, "-c", job
    )
    assert done.stdout == "hi refused\n" and "nfnetlink_queue" in done.stderr


PROBE = """
import socket, sys
print(*(socket.socket().connect_ex((host, int(port))) for host, port in zip(sys.argv[1::2], sys.argv[2::2])))
"""


def test_a_closed_port_looks_closed_and_so_does_a_refused_one(lab):
    server = lab.serve(servers.echo)
    lab.policy("a.example.com", more="deny: ['a.example.com:2']")
    ports = [word for port in (server.port, 1, 80, 2) for word in ("a.example.com", port)]
    assert lab.run(sys.executable, "-c", PROBE, *ports).stdout.split() == ["0", *[str(errno.ECONNREFUSED)] * 3]
    assert lab.targets("Fail") == [("a.example.com", 1), ("a.example.com", 80)]
    assert (lab.targets("Refuse"), server.connections) == ([("a.example.com", 2)], 1)


def test_names_that_share_an_address_are_told_apart(lab):
    lab.serve(servers.web(tls=lab.tls("a.example.com", "b.example.com")), port=443)
    lab.serve(servers.echo, port=22)
    lab.policy("a.example.com:443", "b.example.com")
    assert attempts(lab, ("b.example.com", 22), ("a.example.com", 22)) == ["hi", "refused"]
    done = lab.python("""
import socket, ssl
def fetch(name, address):
    context = ssl.create_default_context(cafile="ca.pem")
    with context.wrap_socket(socket.create_connection((address, 443)), server_hostname=name) as connection:
        connection.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
        print(connection.recv(12).decode())
address, _ = map(socket.gethostbyname, ("a.example.com", "b.example.com"))
fetch("a.example.com", address), fetch("b.example.com", address), fetch("a.example.com", address)
""")
    assert done.stdout == "HTTP/1.1 200\n" * 3, done.stderr
    assert [host for host, _ in lab.targets("Open")[1:]] == ["a.example.com", "b.example.com", "a.example.com"]


def test_it_works_with_few_descriptors(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    done = lab.call("sh", "-c", f"ulimit -n 100; {NETGUARD} run sh -c 'ulimit -n; curl -s a.example.com/[1-3]'")
    assert (done.stdout, done.stderr) == ("100\nGET /1 GET /2 GET /3 ", "")


@pytest.mark.parametrize("denial", ["a.example.com/export", "{host: a.example.com, access: write}"])
def test_a_list_drafted_beside_a_denial_of_some_requests_lets_the_others_pass(lab, denial):
    lab.serve(servers.web(tls=lab.tls("a.example.com")), port=443)
    lab.env["SSL_CERT_FILE"] = str(lab.work / "ca.pem")
    job = ("sh", "-c", "curl -sf https://a.example.com/items; curl -sf -d x https://a.example.com/export")
    lab.policy(mode="audit", more=f"deny: [{denial}]")
    assert lab.run(*job).stdout == "GET /items POST /export x"
    assert lab.call(NETGUARD, "allow", "-", stdin=lab.call(NETGUARD, "report", "--suggest").stdout).returncode == 0
    assert lab.run(*job, options=["--mode", "enforce"]).stdout == "GET /items "


def test_a_connection_past_the_limit_is_refused_by_name_and_recorded_once(lab):
    port = lab.serve(servers.echo).port
    lab.policy("a.example.com", more="proxy: {maxConnections: 3}")
    done = lab.python(f"""
import socket
held = [socket.socket() for _ in range(5)]
print(*(each.connect_ex(("a.example.com", {port})) == 0 for each in held))
""")
    assert done.stdout == "True True True False False\n" and "limit of 3 (`proxy.maxConnections`)" in done.stderr
    assert (lab.targets("Open"), lab.targets("Refuse")) == (
        [("a.example.com", port)] * 3,
        [("a.example.com", port)] * 2,
    )
