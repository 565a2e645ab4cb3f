"""The client's side of each protocol, by hand, so that a test controls every byte."""

import contextlib
import ssl

from tests.lab.servers import read_all, read_until


def connect(lab, proxy, target, early=b""):
    """The connection, and the head of the proxy's reply."""
    connection = lab.connect(proxy.port)
    connection.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode() + early)
    return connection, read_until(connection)


def tunnel(lab, proxy, target, early=b""):
    connection, head = connect(lab, proxy, target, early)
    assert head.startswith(b"HTTP/1.1 200 "), head + read_all(connection)
    return connection


def status(lab, proxy, target):
    connection, head = connect(lab, proxy, target)
    connection.close()
    return int(head.split()[1])


def hello(name):
    """What OpenSSL sends first."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    outgoing = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=name).do_handshake()
    return outgoing.read()


def in_records(record, size):
    """The same handshake, split over records of this size."""
    parts = [record[at : at + size] for at in range(5, len(record), size)]
    return b"".join(record[:3] + len(part).to_bytes(2) + part for part in parts)
