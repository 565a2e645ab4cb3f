"""Many tunnels, and peers that misbehave."""

import contextlib
import os
import random
import re
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.lab import servers, until
from tests.lab.clients import hello
from tests.net.proxy.decrypting import Decrypting, request
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

OPEN_AT_ONCE, SOAK_ROUNDS, PER_ROUND = 5000, 6, 1000


def sockets_of(pid):
    return sum(fd.is_socket() for fd in Path(f"/proc/{pid}/fd").iterdir())


def resident_kib(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def stall(sender):
    """Send until everything on the way is full."""
    sender.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        for _ in range(8):
            sender.send(bytes(1 << 20))


def misbehave(client, server, choose):
    """Gives what is to stay open until the round ends."""
    one, other = choose.sample([client, server], 2)
    kind = choose.randrange(20)
    if kind == 0:
        stall(one)
        return [one, other]
    if kind == 1:
        stall(one)
    elif kind < 6:
        client.sendall(hello("a.example.com")[: choose.randrange(1, 100)])
    elif kind < 12:
        one.shutdown(socket.SHUT_WR)
    (servers.reset if choose.random() < 0.5 else socket.socket.close)(one)
    return [other]


def test_five_thousand_tunnels_then_a_soak(lab):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    listener = lab.listen()
    listener.settimeout(20)
    lab.policy("a.example.com")
    proxy, choose = lab.proxy(), random.Random(7)
    idle_sockets = sockets_of(proxy.pid)

    def tunnel():
        client = lab.network.socket()
        client.settimeout(20)
        client.connect(("127.0.0.1", proxy.port))
        client.sendall(b"CONNECT a.example.com:%d HTTP/1.1\r\n\r\n" % listener.getsockname()[1])
        assert client.recv(100).startswith(b"HTTP/1.1 200")
        return client, listener.accept()[0]

    def settle(ends):
        for end in ends:
            end.close()
        until(lambda: sockets_of(proxy.pid) == idle_sockets)
        return resident_kib(proxy.pid)

    pairs = [tunnel() for _ in range(OPEN_AT_ONCE)]
    for client, server in pairs:
        client.sendall(b"up")
        server.sendall(b"down")
        assert (server.recv(2), client.recv(4)) == (b"up", b"down")
    assert sockets_of(proxy.pid) == idle_sockets + 2 * OPEN_AT_ONCE
    peak = resident_kib(proxy.pid)
    settle(end for pair in pairs for end in pair)
    sizes = [
        settle([end for _ in range(PER_ROUND) for end in misbehave(*tunnel(), choose)]) for _ in range(SOAK_ROUNDS)
    ]
    print(f"resident KiB: {peak} with {OPEN_AT_ONCE} open, then {sizes}")
    assert sizes[-1] < sizes[1] + 2048
    assert len(os.listdir(f"/proc/{proxy.pid}/fd")) <= idle_sockets + 2 * 16 + 16  # the pipes that it keeps, and files
    proxy.terminate()
    assert (proxy.wait(), proxy.stderr.read()) == (0, "")
    opened, closed = ([record["connection_info"]["uid"] for record in lab.records(kind)] for kind in ("Open", "Close"))
    assert len(set(opened)) == OPEN_AT_ONCE + SOAK_ROUNDS * PER_ROUND and sorted(opened) == sorted(closed)
    assert lab.call(NETGUARD, "verify").returncode == 0


REQUESTS = [
    request("GET /acme"),
    request("GET /other"),
    request("POST /graphql", "Content-Type: application/json", body=b'{"query": "{a}"}'),
    request("PUT /acme", "Transfer-Encoding: chunked") + b"5\r\nhello\r\n0\r\n\r\n",
    request("PUT /acme", "Expect: 100-continue", body=bytes(300_000)),
    request("GET /acme", "Connection: Upgrade", "Upgrade: websocket", "Authorization: Bearer netguard-placeholder-T"),
]
RESPONSES = [
    b"HTTP/1.1 200 OK\r\nContent-Length: 300000\r\n\r\n" + bytes(300_000),
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    b"HTTP/1.1 101 Go\r\nUpgrade: websocket\r\n\r\nframes",
    b"HTTP/1.0 200 OK\r\n\r\nto the end",
    b"HTTP/1.1 204 None\r\n\r\n",
    b"junk\r\n\r\n",
]


def test_decrypted_connections_that_break_anywhere_leave_nothing_behind(lab):
    chance = random.Random(1)

    def send_some(connection, messages):
        message = chance.choice(messages)
        connection.sendall(message if chance.random() < 0.7 else message[: chance.randrange(1, len(message))])

    def serve(connection):
        connection.settimeout(0.2)
        while connection.recv(65536) and chance.random() < 0.9:
            send_some(connection, RESPONSES)
        if chance.random() < 0.5:
            servers.reset(connection)

    def visit(_):
        with bench.connect() as client, contextlib.suppress(OSError):
            client.settimeout(0.1)
            while chance.random() < 0.8:
                send_some(client, REQUESTS)
                if chance.random() < 0.7:
                    client.recv(65536)
            if chance.random() < 0.5:
                servers.reset(client)

    entries = [{"host": "api.example.com", "access": "read"}, "api.example.com/acme"]
    bench = Decrypting(
        lab, *entries, more="credentials: [{env: T, hosts: api.example.com}]", env={"T": "s"}, handle=serve
    )
    at_rest = sockets_of(bench.proxy.pid)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(visit, range(200)))
    until(lambda: sockets_of(bench.proxy.pid) == at_rest)
    bench.proxy.terminate()
    assert (bench.proxy.wait(20), "internal error" in bench.proxy.stderr.read()) == (0, False)
    assert len(lab.records("Open")) == len(lab.records("Close")) + len(lab.records("Fail")) > 100
