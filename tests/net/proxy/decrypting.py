"""A proxy with an authority, a TLS server behind it, and a client that controls every byte."""

import http.client
import ssl
from typing import NamedTuple

import trustme

from tests.lab import servers
from tests.lab.clients import tunnel

NAMES = ("api.example.com", "git.example.com", "open.example.com")


class Reply(NamedTuple):
    status: int
    text: str
    headers: dict


class Decrypting:
    def __init__(self, lab, *allow, more="", mode="enforce", env=None, handle=None, proxy_settings="", **options):
        self.lab, self.seen, self.authority = lab, [], trustme.CA()
        self.authority.cert_pem.write_to_path(lab.home / "proxy.pem")
        self.authority.private_key_pem.write_to_path(lab.home / "proxy.key")
        context = lab.tls(*NAMES)
        lab.own(lab.home)

        def serve(connection):
            with context.wrap_socket(connection, server_side=True) as secured:
                handle(secured)

        self.server = lab.serve(serve if handle else servers.web(self.seen, tls=context), port=443)
        files = f"{{certificate: {lab.home}/proxy.pem, key: {lab.home}/proxy.key}}"
        self.settings = f"proxy: {{authority: {files}, {proxy_settings}}}\n"
        lab.policy(*allow, mode=mode, more=self.settings + more)
        self.proxy = lab.proxy(env={"SSL_CERT_FILE": str(lab.work / "ca.pem")} | (env or {}), **options)

    def connect(self, host="api.example.com", *, name=None, trusts_proxy=True, protocols=("h2", "http/1.1")):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        context.set_alpn_protocols(protocols)
        context.load_verify_locations(self.lab.home / "proxy.pem" if trusts_proxy else self.lab.work / "ca.pem")
        secured = context.wrap_socket(tunnel(self.lab, self.proxy, f"{host}:443"), server_hostname=name or host)
        return self.lab.stack.enter_context(secured)

    def ask(self, line, *fields, body=b"", host="api.example.com", over=None):
        connection = over or self.connect(host)
        connection.sendall(request(line, *fields, body=body, host=host))
        return response(connection)


def request(line, *fields, body=b"", host="api.example.com"):
    if not any(field.startswith("Host:") for field in fields):
        fields = (f"Host: {host}", *fields)
    if body:
        fields = (*fields, f"Content-Length: {len(body)}")
    return "\r\n".join([f"{line} HTTP/1.1", *fields, "\r\n"]).encode() + body


def response(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return Reply(reply.status, reply.read().decode(), dict(reply.headers))
