import http.client
import socket
import threading

import pytest

from tests.lab import servers, until
from tests.lab.servers import read_all, read_until

pytest_plugins = ["tests.lab.fixtures"]


@pytest.fixture
def ask(lab):
    """Sends bytes on a new connection to a proxy that allows a.example.com, and one path of b.example.com."""
    lab.policy("a.example.com", "b.example.com/org/repo")
    port = lab.proxy().port

    def send(text):
        connection = lab.connect(port)
        connection.sendall(text.encode())
        return connection

    return send


def response(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, reply.read().decode()


def test_each_request_on_one_connection_is_decided_by_its_path(lab, ask):
    seen = []
    server = lab.serve(servers.web(seen), port=80)
    client = ask("")
    for path, expected in [("/org/repo/a?k=secret", 200), ("/org/repo.git/b", 200), ("/org/repo/../other", 403)]:
        fields = "Host: z.example.com\r\nProxy-Authorization: x\r\nConnection: x-hop\r\nX-Hop: 1\r\nX-Kept: 1"
        client.sendall(f"GET http://b.example.com{path} HTTP/1.1\r\n{fields}\r\n\r\n".encode())
        assert response(client)[0] == expected
    assert seen[0] == ("GET /org/repo/a?k=secret HTTP/1.1", {"Host": "b.example.com", "X-Kept": "1"})
    assert (len(seen), server.connections) == (2, 1)
    until(lambda: len(lab.records("Close")) == 2)
    assert len({record["connection_info"]["uid"] for record in lab.records()}) == 3
    assert "secret" not in str(lab.records())
    assert response(ask("CONNECT b.example.com:443 HTTP/1.1\r\n\r\n"))[0] == 403


def test_a_pipelined_request_is_decided_too(lab, ask):
    seen = []
    lab.serve(servers.web(seen), port=80)
    first = "POST http://a.example.com/ HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhi"
    replies = read_all(ask(f"{first}GET http://c.example.com/ HTTP/1.1\r\nHost: a.example.com\r\n\r\n"))
    assert b"POST / hiHTTP/1.1 403 " in replies and len(seen) == 1


def test_what_a_server_might_read_otherwise_is_refused(lab, ask):
    server = lab.serve(servers.web(), port=80)
    start = "POST http://a.example.com/ HTTP/1.1\r\nHost: a\r\n"
    requests = {
        f"{start}Content-Length: 4\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n": "both Content-Length",
        f"{start}Content-Length: 1\r\nContent-Length: 2\r\n\r\n": "not valid HTTP/1",
        f"{start}X: {'x' * 70_000}\r\n\r\n": "65536 bytes",
        "GET / HTTP/1.1\r\nHost: a.example.com\r\n\r\n": "this is a proxy",
        "CONNECT a.example.com HTTP/1.1\r\n\r\n": "port",
        "\x04\x01\x00\x50": "SOCKS5",
    }
    for request, why in requests.items():
        status, text = response(ask(request))
        assert status == 400 and why in text
    assert (server.connections, len(lab.records("Refuse"))) == (0, len(requests))


def test_events_arrive_as_they_are_sent_and_a_client_that_leaves_is_noticed(lab, ask):
    left = threading.Event()

    def events(connection):
        read_until(connection)
        connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\ndata: 1\n\n\r\n")
        connection.recv(1)
        left.set()

    lab.serve(events, port=80)
    client = ask("GET http://a.example.com/ HTTP/1.1\r\nHost: a\r\n\r\n")
    assert read_until(client, b"data: 1\n\n").endswith(b"data: 1\n\n") and not left.is_set()
    client.close()
    assert left.wait(20)


def test_a_websocket_is_carried_and_a_switch_to_http2_is_not_offered(lab, ask):
    def upgrade(connection):
        if b"upgrade: websocket" not in read_until(connection).lower():
            connection.sendall(b"HTTP/1.1 204 None\r\n\r\n")
            return
        connection.sendall(b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n\x81\x01a")
        servers.echo(connection)

    lab.serve(upgrade, port=80)
    request = "GET http://a.example.com/ HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: {}\r\n\r\n"
    client = ask(request.format("websocket"))
    assert b"Upgrade: websocket" in read_until(client)
    client.sendall(b"\x81\x01b")
    client.shutdown(socket.SHUT_WR)
    assert read_all(client) == b"\x81\x01a\x81\x01b"
    assert response(ask(request.format("websocket, h2c")))[0] == 204
    assert response(ask(request.format("websocket").replace("1.1", "1.0")))[0] == 204


def test_a_large_upload_waits_for_continue(lab, ask):
    lab.serve(servers.web(), port=80)
    client = ask(
        "POST http://a.example.com/ HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 5000000\r\n\r\n"
    )
    assert read_until(client).startswith(b"HTTP/1.1 100 ")
    client.sendall(b"x" * 5_000_000)
    assert response(client) == (200, "POST / " + "x" * 5_000_000)


def test_old_clients_and_broken_servers(lab, ask):
    def serve(connection):
        replies = {
            b"/chunked": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nX: 1\r\n\r\n",
            b"/cut": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\nhi",
            b"/junk": b"junk\r\n\r\n",
        }
        connection.sendall(replies[read_until(connection).split()[1]])

    lab.serve(serve, port=80)
    assert read_all(ask("GET http://a.example.com/chunked HTTP/1.0\r\n\r\n")).endswith(b"\r\n\r\nhi")
    assert response(ask("GET http://a.example.com/junk HTTP/1.0\r\n\r\n"))[0] == 502
    with pytest.raises(ConnectionResetError):  # a clean end would pass for a whole body
        read_all(ask("GET http://a.example.com/cut HTTP/1.0\r\n\r\n"))
