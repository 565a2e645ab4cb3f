"""Loopback servers and a stub resolver for the tests of fetch and search."""

import contextlib
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import trustme

from tests.support import records

AUTHORITY = trustme.CA()


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def page(body=b"hello", status=200, kind="text/plain", **headers):
    """A route that gives one reply. Header names are written with underscores."""
    body = body.encode() if isinstance(body, str) else body

    def reply(handler):
        handler.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return reply


def api(body, status=200, **headers):
    return page(json.dumps(body), status, "application/json", **headers)


def redirect(location, status=302):
    return page("", status, Location=location)


def raw(head, repeat=b"", pause=0.0):
    """Sends `head`, then `repeat` until the client leaves."""

    def reply(handler):
        handler.close_connection = True
        handler.wfile.write(head)
        while repeat and not handler.server.stopping.wait(pause):
            handler.wfile.write(repeat)

    return reply


def tunnel(port):
    """A company proxy's answer to CONNECT: whatever was asked for, it leads to this loopback port."""

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def reply(handler):
        handler.close_connection = True
        with socket.create_connection(("127.0.0.1", port)) as far:
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=pump, args=(handler.connection, far), daemon=True).start()
            pump(far, handler.connection)

    return reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(Seen(self.command, self.path, headers, body))
        self.server.routes.get(self.path.partition("?")[0], page("no such page", 404))(self)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, routes, address="127.0.0.1", port=0, certified=None):
        super().__init__((address, port), _Handler)
        self.routes, self.seen, self.connections, self.server_names = routes, [], 0, []
        self.port = self.server_address[1]
        self.target = f"{address}:{self.port}"
        self.url = f"http://{self.target}"
        self.stopping = threading.Event()
        if certified:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            AUTHORITY.issue_cert(certified).configure_cert(context)
            context.sni_callback = lambda _socket, name, _context: self.server_names.append(name)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        pass  # clients hang up on purpose

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class Resolver:
    """Gives each of its answers once, and then the last one for ever."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers or [["127.0.0.1"]]), []

    def __call__(self, name):
        self.asked.append(name)
        return self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]


def trusting():
    context = ssl.create_default_context()
    AUTHORITY.configure_trust(context)
    return context


def decisions(home):
    """Destination, disposition and reason of each record that is a decision."""
    return [
        (record["unmapped"]["netguard"]["destination"], record["disposition"], record.get("status_code"))
        for record in records(home)
        if record["activity_name"] in ("Open", "Refuse")
    ]
