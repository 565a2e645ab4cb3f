"""What the lab's servers do with one connection."""

import contextlib
import http.server
import socket
import struct
import threading


def echo(connection):
    while data := connection.recv(65536):
        connection.sendall(data)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def read_until(connection, end=b"\r\n\r\n"):
    data = b""
    while not data.endswith(end) and (more := connection.recv(1)):
        data += more
    return data


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def web(seen=None, folder=None, tls=None):
    """Serves a folder, or else answers `METHOD PATH BODY`. Adds each request to `seen`."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            if seen is not None:
                seen.append((self.requestline, dict(self.headers)))
            if folder:
                super().do_GET()
                return
            body = f"{self.command} {self.path} ".encode() + self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

        do_POST = do_GET

        def log_message(self, *_):
            pass

    def serve(connection):
        with tls.wrap_socket(connection, server_side=True) if tls else connection as ready:
            Handler(ready, ("lab", 0), None, directory=folder)

    return serve


class Server:
    """A thread for each connection."""

    def __init__(self, listener, handle):
        self.listener, self.port, self.connections = listener, listener.getsockname()[1], 0
        threading.Thread(target=self._accept, args=(handle,), daemon=True).start()

    def _accept(self, handle):
        def serve(connection):
            with connection, contextlib.suppress(OSError):
                handle(connection)

        with contextlib.suppress(OSError):
            while True:
                connection, _ = self.listener.accept()
                self.connections += 1
                threading.Thread(target=serve, args=(connection,), daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


def resolve(sock, address_of, queries, others=None):
    """A DNS server. `address_of` gives a name's IPv4 addresses or None to fail; `others` is by name and kind."""
    with contextlib.suppress(OSError):
        while (received := sock.recvfrom(512))[0]:
            query, at, labels = received[0], 12, []
            while query[at]:
                labels.append(query[at + 1 : at + 1 + query[at]].decode())
                at += 1 + query[at]
            queries.append(name := ".".join(labels))
            addresses = address_of(name)
            kind = int.from_bytes(query[at + 1 : at + 3])
            answers = [*map(socket.inet_aton, addresses or ())] if kind == 1 else (others or {}).get((name, kind), [])
            code = 0 if addresses else 2 if addresses is None else 3
            head = query[:2] + struct.pack("!5H", 0x8180 | code, 1, len(answers), 0, 0)
            records = [struct.pack("!HHHIH", 0xC00C, kind, 1, 0, len(data)) + data for data in answers]
            sock.sendto(head + query[12 : at + 5] + b"".join(records), received[1])
