import hashlib
import json
import random
import ssl
import sys
import threading
import time
from pathlib import Path
from socket import SHUT_WR

import pytest
import trustme

from netguard.net.proxy import spares
from tests.lab import servers, until
from tests.lab.clients import connect, tunnel
from tests.lab.servers import read_all, read_until
from tests.net.proxy.decrypting import Decrypting, request, response
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

READ_ONLY = {"host": "api.example.com", "access": "read"}
JSON = "Content-Type: application/json"


def test_only_a_host_whose_answer_depends_on_the_request_is_decrypted(lab):
    bench = Decrypting(lab, "api.example.com/acme", "open.example.com", "open.example.com/acme")
    unread = bench.connect("open.example.com", trusts_proxy=False)
    assert bench.ask("GET /any", host="open.example.com", over=unread).text == "GET /any "
    kept = bench.connect()
    assert bench.ask("GET /acme/hush?key=hush", over=kept).text == "GET /acme/hush?key=hush "
    assert bench.ask("POST /acme", body=b"hi", over=kept).text == "POST /acme hi"
    refused = bench.ask("GET /other", over=kept)
    assert refused.status == 403 and "netguard refused api.example.com:443" in refused.text
    assert (len(bench.seen), bench.server.connections) == (3, 2)
    until(lambda: len(lab.records("Close")) == 2)
    decided = [record for record in lab.records() if record["activity_name"] in ("Open", "Refuse")][1:]
    assert [record["unmapped"]["netguard"]["method"] for record in decided] == ["GET", "POST", "GET"]
    assert decided[0]["firewall_rule"]["uid"] == "allow:api.example.com/acme" and "hush" not in str(lab.records())
    assert connect(lab, bench.proxy, "git.example.com:443")[1].startswith(b"HTTP/1.1 403")


def test_a_path_rule_holds_against_other_spellings(lab):
    only_get = {"host": "git.example.com/acme", "methods": ["GET", "POST"]}
    bench = Decrypting(lab, only_get, "api.example.com", "open.example.com", more="deny: [api.example.com/v1/export]")
    outside = [
        "/acme/../x",
        "/acme/%2e%2e/x",
        "/acme/..%2fx",
        "/acme%2f..%2fx",
        "/acme/..;/x",
        "/acme\\..\\x",
        "/acmex",
    ]
    outside += ["/acme/%252e%252e/x", "/x?/acme", "/acme#/../x", "https://git.example.com/x"]
    denied = ["/v1/export", "/v1/x/../export", "/v1/%65xport", "//v1//export/", "/V1/Export", "/v1%2fexport"]
    denied += ["/v1/export;a", "/v1/./export", "/v1/export?a", "/v1\\export"]
    tries = [("git.example.com", f"GET {path}", []) for path in outside]
    tries += [("api.example.com", f"GET {path}", []) for path in denied]
    for field in (
        "X-HTTP-Method-Override: DELETE",
        "x_http_method: PUT",
        "X-Original-URL: /x",
        "Host: open.example.com",
    ):
        tries.append(("git.example.com", "POST /acme", [field]))
    tries += [("git.example.com", line, []) for line in ("POST /acme?_method=delete", "DELETE /acme")]
    tries.append(("git.example.com", "GET https://open.example.com/acme", []))
    passed = [each for each in tries if bench.ask(each[1], *each[2], host=each[0]).status != 403]
    form = "Content-Type: application/x-www-form-urlencoded"
    assert bench.ask("POST /acme", form, body=b"_method=DELETE", host="git.example.com").status == 403
    unsaid = [JSON, "Connection: Content-Type"]
    assert bench.ask("POST /acme", *unsaid, body=b"_method=DELETE", host="git.example.com").status == 403
    assert (passed, bench.seen) == ([], [])
    assert bench.ask("GET /acme/a%20b", host="git.example.com").status == bench.ask("GET /v1/items").status == 200


def test_a_request_cannot_hide_behind_another(lab):
    bench = Decrypting(lab, "api.example.com/acme", "open.example.com")
    hidden = request("GET /other")
    pipelined = bench.connect()
    pipelined.sendall(request("GET /acme") + hidden)
    assert b"GET /acme HTTP/1.1 403 " in read_all(pipelined)
    for fields in (["Content-Length: 0", "Transfer-Encoding: chunked"], ["Transfer_Encoding: chunked"], ["A : b"]):
        client = bench.connect()
        client.sendall(request("POST /acme", *fields) + b"0\r\n\r\n" + hidden)
        assert response(client).status == 400
    assert bench.ask("POST /acme", "Connection: Content-Length", body=hidden).text.endswith(hidden.decode())
    assert [line for line, _ in bench.seen] == ["GET /acme HTTP/1.1", "POST /acme HTTP/1.1"]
    for dialled, named in [("open.example.com", "api.example.com"), ("api.example.com", "open.example.com")]:
        with pytest.raises(ConnectionResetError):
            bench.connect(dialled, name=named, trusts_proxy=False)


def test_read_access_tells_a_query_from_a_change(lab):
    bench = Decrypting(lab, READ_ONLY)
    query, mutation = (json.dumps({"query": text}).encode() for text in ("{a}" + " " * 100_000, "mutation {a}"))
    assert bench.ask("POST /graphql", JSON, body=query).text == f"POST /graphql {query.decode()}"
    waiting = bench.connect()
    waiting.sendall(request("POST /graphql", JSON, "Expect: 100-continue", f"Content-Length: {len(query)}"))
    assert read_until(waiting).startswith(b"HTTP/1.1 100 ")
    waiting.sendall(query)
    assert response(waiting).status == 200
    refused = bench.ask("POST /graphql", JSON, "Accept: application/json", body=mutation)
    assert refused.status == 403 and "netguard refused" in json.loads(refused.text)["message"]
    assert bench.ask("POST /graphql", JSON, body=query + b" " * 2_000_000).status == 403
    assert bench.ask("GET /", body=b"data").status == bench.ask("GET /", "Upgrade: websocket").status == 403
    assert len(bench.seen) == 2


def test_audit_mode_reads_and_records_and_refuses_nothing(lab):
    bench = Decrypting(lab, READ_ONLY, mode="audit")
    assert bench.ask("POST /gists", body=b"hi").text == "POST /gists hi"
    assert [record["disposition"] for record in lab.records("Open")] == ["Logged"]
    assert bench.connect(trusts_proxy=False, protocols=["h2"]).getpeercert()
    with pytest.raises(ssl.SSLCertVerificationError):
        bench.connect(trusts_proxy=False)
    assert "pins" in bench.proxy.stderr.readline() and bench.connect(trusts_proxy=False).getpeercert()


def test_what_cannot_be_read_is_refused_with_its_cause(lab):
    bench = Decrypting(lab, READ_ONLY, "git.example.com/acme")
    with pytest.raises(ssl.SSLCertVerificationError):
        bench.connect(trusts_proxy=False)
    assert "pins the server's own" in bench.proxy.stderr.readline()
    bench.connect("git.example.com").close()
    assert "git.example.com:443: the client left on seeing" in bench.proxy.stderr.readline()
    modern = bench.connect(protocols=["h2"])
    modern.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
    assert b"needs HTTP/2" in read_all(modern) and "needs HTTP/2" in bench.proxy.stderr.readline()
    assert b"netguard refused" in read_all(tunnel(lab, bench.proxy, "api.example.com:443", early=b"SSH-2.0-a\r\n"))
    assert connect(lab, bench.proxy, "api.example.com:22")[1].startswith(b"HTTP/1.1 403")
    assert (bench.server.connections, len(lab.records("Refuse"))) == (0, 5)
    assert "pins the server's own" in lab.records("Refuse")[0]["status_detail"]


def test_the_server_is_verified_before_anything_is_sent(lab):
    bench = Decrypting(lab, "api.example.com/acme", "wrong.example.com/acme", env={"SSL_CERT_FILE": "/dev/null"})
    untrusted = bench.ask("GET /acme")
    assert untrusted.status == 502 and "its certificate is not trusted" in untrusted.text
    bench.proxy = lab.proxy(env={"SSL_CERT_FILE": str(lab.work / "ca.pem")})
    assert "mismatch" in bench.ask("GET /acme", host="wrong.example.com").text
    assert bench.seen == [] and until(lambda: len(lab.records("Fail")) == 2)


def test_a_connection_to_the_server_outlives_its_client_for_a_moment(lab):
    heads = []

    def serve(connection):
        while head := read_until(connection):
            heads.append(head.split()[1].decode())
            if heads.count("/acme/dies") == 1 and b"dies" in head:
                return
            connection.sendall(b"HTTP/1.1 204 Done\r\n\r\n")

    bench, opened = Decrypting(lab, "api.example.com/acme", handle=serve), []
    for line, *fields in [["GET /acme"], ["GET /acme"], ["GET /acme/dies", "Authorization: NTLM x"], ["GET /acme"]]:
        with bench.connect() as client:
            assert bench.ask(line, *fields, over=client).status == 204
            client.shutdown(SHUT_WR)
            read_all(client)
        opened.append(bench.server.connections)
    assert opened == [1, 1, 2, 3] and heads.count("/acme/dies") == 2


def proxy_with(changes):
    imports = "from netguard.net.proxy import encrypted, spares; from netguard_cli.entry import main"
    return [sys.executable, "-c", f"{imports}\n{changes}\nmain()"]


def post_and_leave(bench, after=0.0):
    with bench.connect() as client:
        assert bench.ask("POST /acme", over=client).status == 204
        time.sleep(after)
        client.shutdown(SHUT_WR)
        read_all(client)
    return bench.server.connections


def test_a_server_that_serves_one_request_and_is_slow_to_close_loses_no_write(lab):
    def serve(connection):
        read_until(connection)
        connection.sendall(b"HTTP/1.1 204 Done\r\n\r\n")
        time.sleep(0.1)

    bench = Decrypting(lab, "api.example.com/acme", handle=serve)
    assert [post_and_leave(bench) for _ in range(3)] == [1, 2, 3]


def test_writes_share_a_connection_once_the_server_has_kept_one_open_and_until_it_has_idled_too_long(lab):
    def serve(connection):
        while read_until(connection):
            connection.sendall(b"HTTP/1.1 204 Done\r\n\r\n")

    bench = Decrypting(lab, "api.example.com/acme", handle=serve)
    waits = [spares.PROVING_SECONDS, 0, spares.KEEP_SECONDS, 0]
    assert [post_and_leave(bench, after) for after in waits] == [1, 1, 1, 2]


def test_a_write_that_the_server_got_on_the_last_clients_connection_is_not_sent_twice(lab):
    heads = []

    def serve(connection):
        while head := read_until(connection):
            heads.append(head.split()[1].decode())
            if b"dies" in head:
                return
            connection.sendall(b"HTTP/1.1 204 Done\r\n\r\n")

    bench = Decrypting(lab, "api.example.com/acme", handle=serve, program=proxy_with("spares.PROVING_SECONDS = 0"))
    with bench.connect() as client:
        assert bench.ask("POST /acme", over=client).status == 204
        client.shutdown(SHUT_WR)
        read_all(client)
    with pytest.raises(OSError):
        bench.ask("POST /acme/dies")
    assert (heads, bench.server.connections) == (["/acme", "/acme/dies"], 1)


# On loopback no close is ever under way, so this proxy overlooks one that has arrived.
OVERLOOKING = """
encrypted.TlsStream.is_quiet = lambda stream: True
spares.Spares._wait = lambda self, *_: self._loop.sleep(60)
spares.PROVING_SECONDS = 0
"""


def test_a_write_that_crosses_the_servers_close_is_sent_on_a_new_connection(lab):
    heads, closed = [], threading.Semaphore(0)

    def serve(connection):
        heads.append(read_until(connection).split()[1].decode())
        connection.sendall(b"HTTP/1.1 204 Done\r\n\r\n")
        connection.close()
        closed.release()

    bench = Decrypting(lab, "api.example.com/acme", handle=serve, program=proxy_with(OVERLOOKING))
    for path in ("/acme/1", "/acme/2"):
        with bench.connect() as client:
            assert bench.ask(f"POST {path}", over=client).status == 204
            client.shutdown(SHUT_WR)
            read_all(client)
        assert closed.acquire(timeout=20)
    assert (heads, bench.server.connections) == (["/acme/1", "/acme/2"], 2)


def test_events_and_websockets_flow_as_they_come(lab):
    left = threading.Event()

    def serve(connection):
        if b"Upgrade: websocket" in read_until(connection):
            connection.sendall(b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n\x81\x01a")
            servers.echo(connection)
        else:
            connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\ndata: 1\n\n\r\n")
            connection.recv(1)
            left.set()

    bench = Decrypting(lab, "api.example.com/acme", handle=serve)
    (events := bench.connect()).sendall(request("GET /acme"))
    assert read_until(events, b"data: 1\n\n").endswith(b"data: 1\n\n") and not left.is_set()
    events.close()
    assert left.wait(20)
    (socket := bench.connect()).sendall(request("GET /acme", "Connection: Upgrade", "Upgrade: websocket"))
    assert b" 101 " in read_until(socket) and read_until(socket, b"a") == b"\x81\x01a"
    socket.sendall(b"\x81\x01b")
    assert read_until(socket, b"b") == b"\x81\x01b"
    socket.close()
    until(lambda: len(lab.records("Close")) == 2)


def test_a_large_upload_and_download_arrive_whole_in_little_memory(lab):
    block, count = random.Random(1).randbytes(1_000_000), 100

    def serve(connection):
        read_until(connection)
        reader, digest = connection.makefile("rb"), hashlib.sha256()
        while size := int(reader.readline(), 16):
            digest.update(reader.read(size))
            reader.readline()
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (32 + count * len(block)))
        for part in (digest.digest(), *[block] * count):
            connection.sendall(part)

    bench = Decrypting(lab, "api.example.com/acme", handle=serve)
    (client := bench.connect()).sendall(request("PUT /acme", "Transfer-Encoding: chunked"))
    sent = hashlib.sha256()
    for _ in range(count):
        client.sendall(b"%x\r\n%b\r\n" % (len(block), block))
        sent.update(block)
    client.sendall(b"0\r\n\r\n")
    read_until(client)
    reader = client.makefile("rb")
    assert reader.read(32) == sent.digest() and all(reader.read(len(block)) == block for _ in range(count))
    with open(f"/proc/{bench.proxy.pid}/status") as status:
        assert next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) < 100_000  # kB


def test_a_tls_request_goes_through_a_company_proxy(lab):
    heads = []

    def company(connection):
        heads.append(read_until(connection))
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        servers.web(tls=context)(connection)

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("api.example.com").configure_cert(context)
    authority.cert_pem.write_to_path(lab.home / "company.pem")
    env = {"ALL_PROXY": f"127.0.0.1:{lab.serve(company, '127.0.0.1').port}", "PIP_CERT": f"{lab.home}/company.pem"}
    assert Decrypting(lab, "api.example.com/acme", env=env).ask("GET /acme").text == "GET /acme "
    assert heads[0].startswith(b"CONNECT api.example.com:443 ")


def test_the_manuals_command_makes_an_authority_that_works(lab):
    manual = (Path(__file__).parents[3] / "docs/requests.md").read_text()
    bench = Decrypting(lab, "api.example.com/acme")
    command = manual[manual.index("openssl req") :].partition("```")[0]
    assert lab.call("sh", "-c", f"cd ..; {command} mv ca.pem proxy.pem; mv ca.key proxy.key").returncode == 0
    lab.policy("api.example.com/acme", more=bench.settings)
    assert bench.ask("GET /acme").status == 200


def test_an_authority_that_cannot_work_is_a_clear_error(lab):
    authority, other = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(lab.work / "ca.pem")
    other.private_key_pem.write_to_path(lab.work / "other.key")
    other.issue_cert("a.example.com").cert_chain_pems[0].write_to_path(lab.work / "leaf.pem")
    for certificate, key, said in [
        ("absent", "other.key", "cannot read"),
        ("other.key", "other.key", "no certificate"),
        ("leaf.pem", "other.key", "CA:TRUE"),
        ("ca.pem", "ca.pem", "no RSA or ECDSA key"),
        ("ca.pem", "other.key", "is not the key of"),
    ]:
        lab.policy(more=f"proxy: {{authority: {{certificate: {lab.work / certificate}, key: {lab.work / key}}}}}")
        done = lab.call(NETGUARD, "proxy", "--listen", "0")
        assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (1, True, False)
