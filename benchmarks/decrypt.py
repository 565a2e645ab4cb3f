"""`netguard proxy` beside mitmproxy, both decrypting.

    NETGUARD_E2E_TOOLS=/tmp/e2e-tools .ci/e2e.d/requests.sh
    NETGUARD_E2E_TOOLS=/tmp/e2e-tools .venv/bin/python benchmarks/decrypt.py [PART...]

The parts are `requests`, `connections`, `posts`, `closed` and `bulk`.

Both verify the server and speak HTTP/1.1. netguard also decides each request by its path, swaps a credential and
writes two records for it; mitmproxy streams bodies, runs no addon and logs nothing. One client sends one request at a
time. Figures are medians of interleaved rounds, and CPU is that of the proxy's process. `--quick` is a
quarter of the work.

netguard gives a client's next connection the server's last one. In `closed` the server closes each, so both proxies
shake hands twice. OPENSSL_CONF is passed on, as the key exchange that it prefers sets much of that cost.
"""

import contextlib
import os
import socket
import ssl
import sys
import time
from collections.abc import Callable
from pathlib import Path

import trustme
from proxy import compare, cpu_seconds

from tests.lab import ADDRESS, Lab, Network, until

HOST = "api.example.com"
ROUNDS, REQUESTS, CONNECTIONS, MEGABYTES = 7, 2000, 200, 500
BLOCK = bytes(1_000_000)
REQUEST = (
    f"%s /acme/%d HTTP/1.1\r\nHost: {HOST}\r\nUser-Agent: benchmark/1.0\r\nAccept: application/json\r\n"
    "Accept-Encoding: gzip\r\nAuthorization: Bearer netguard-placeholder-TOKEN\r\n\r\n"
).encode()
HEAD = (
    b"HTTP/1.1 200 OK\r\nServer: benchmark\r\nDate: Fri, 01 Jan 2027 00:00:00 GMT\r\nContent-Type: application/json\r\n"
    b"Cache-Control: no-cache\r\nContent-Length: %d\r\n\r\n"
)


def origin(context: ssl.SSLContext) -> Callable[[socket.socket], None]:
    """Answers `/acme/N` with N megabytes, and `/acme/0` with a kilobyte. A DELETE ends its connection."""

    def serve(connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with context.wrap_socket(connection, server_side=True) as secured:
            while request := secured.recv(4096):
                if request.startswith(b"DELETE"):
                    secured.sendall(
                        HEAD.replace(b"Cache-Control: no-cache", b"Connection: close") % 1000 + BLOCK[:1000]
                    )
                    return
                megabytes = int(request.split()[1].rpartition(b"/")[2])
                secured.sendall(HEAD % (megabytes * len(BLOCK)) if megabytes else HEAD % 1000 + BLOCK[:1000])
                for _ in range(megabytes):
                    secured.sendall(BLOCK)

    return serve


class Client:
    def __init__(self, lab: Lab, port: int) -> None:
        self._network, self._port = lab.network, port
        self._context = ssl.create_default_context(cafile=lab.work / "authority.pem")
        self._buffer = bytearray(len(BLOCK))

    def connect(self) -> ssl.SSLSocket:
        connection = self._network.socket()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.connect(("127.0.0.1", self._port))
        connection.sendall(f"CONNECT {HOST}:443 HTTP/1.1\r\nHost: {HOST}:443\r\n\r\n".encode())
        assert b" 200 " in connection.recv(4096)
        return self._context.wrap_socket(connection, server_hostname=HOST)

    def ask(self, connection: ssl.SSLSocket, megabytes: int, method: bytes = b"GET") -> None:
        connection.sendall(REQUEST % (method, megabytes))
        head, _, start = connection.recv(65536).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200 "), head + start
        left = (megabytes * len(BLOCK) or 1000) - len(start)
        while left:
            count = connection.recv_into(self._buffer)
            assert count
            left -= count

    def requests(self, count: int) -> None:
        with self.connect() as connection:
            for _ in range(count):
                self.ask(connection, 0)

    def connections(self, count: int, method: bytes = b"GET") -> None:
        for _ in range(count):
            with self.connect() as connection:
                self.ask(connection, 0, method)

    def posts(self, count: int) -> None:
        self.connections(count, b"POST")

    def closed(self, count: int) -> None:
        self.connections(count, b"DELETE")

    def bulk(self, megabytes: int) -> None:
        with self.connect() as connection:
            self.ask(connection, megabytes)


def start_proxies(lab: Lab) -> dict[str, tuple[int, Client]]:
    lab.serve(origin(lab.tls(HOST)), port=443)
    authority, work = trustme.CA(), lab.work
    authority.cert_pem.write_to_path(work / "authority.pem")
    (work / "mitmproxy-ca.pem").write_bytes(authority.private_key_pem.bytes() + authority.cert_pem.bytes())
    lab.own(lab.home)
    files = f"{{certificate: {work}/authority.pem, key: {work}/mitmproxy-ca.pem}}"
    lab.policy(f"{HOST}/acme", more=f"proxy: {{authority: {files}}}\ncredentials: [{{env: TOKEN, hosts: [{HOST}]}}]")
    ours = lab.proxy(env={"SSL_CERT_FILE": str(work / "ca.pem"), "TOKEN": "0123456789abcdef"})
    settings = [f"confdir={work}", "ssl_verify_upstream_trusted_ca=ca.pem", "stream_large_bodies=1m", "http2=false"]
    mitmdump = Path(os.environ["NETGUARD_E2E_TOOLS"], "requests/mitmproxy/bin/mitmdump")
    theirs = lab.start(mitmdump, "-q", "-p", "8080", *(f"--set={setting}" for setting in settings))
    until(lambda: lab.call("bash", "-c", ": </dev/tcp/127.0.0.1/8080").returncode == 0, 60)
    return {"netguard": (ours.pid, Client(lab, ours.port)), "mitmproxy": (theirs.pid, Client(lab, 8080))}


def compare_load(proxies: dict[str, tuple[int, Client]], title: str, kind: str, amount: int, rounds: int) -> None:
    def measure(name: str) -> tuple[float, float]:
        pid, client = proxies[name]
        client.connections(2)
        cpu, wall = cpu_seconds(pid), time.perf_counter()
        getattr(client, kind)(amount)
        wall = time.perf_counter() - wall
        time.sleep(0.1)  # for the last closes and their records
        return (cpu_seconds(pid) - cpu) * 1e6 / amount, wall * 1e6 / amount

    compare(title, list(proxies), rounds, measure)


def main(words: list[str]) -> None:
    rounds, share = (3, 4) if "--quick" in words else (ROUNDS, 1)
    loads = {
        "requests": ("microseconds per request", REQUESTS),
        "connections": ("microseconds per connection", CONNECTIONS),
        "posts": ("the same, with a POST", CONNECTIONS),
        "closed": ("the same, closed by the server", CONNECTIONS),
        "bulk": ("ms per GB", MEGABYTES),
    }
    with contextlib.closing(Network(f"{ADDRESS} {HOST}\n")) as network, contextlib.closing(Lab(network)) as lab:
        lab.env |= {name: value for name, value in os.environ.items() if name == "OPENSSL_CONF"}
        proxies = start_proxies(lab)
        for kind in [word for word in words if word in loads] or loads:
            compare_load(proxies, loads[kind][0], kind, loads[kind][1] // share, rounds)


if __name__ == "__main__":
    main(sys.argv[1:])
