"""Each parser as a function of bytes that may raise only its own errors, with inputs to start from."""

import contextlib
import functools
import json
import os
from pathlib import Path

from netguard import access
from netguard.confine.outside import dns
from netguard.errors import InvalidPolicy, NetguardError
from netguard.model import Caller, Destination, Gap, GapKind, Lookup, ToolCall
from netguard.net import requests
from netguard.net.proxy import http, messages, socks, tls
from netguard.net.proxy.reading import Incomplete, Malformed
from netguard.policy import importing, workspace_files
from netguard.policy.conditions import Context, Doubt
from netguard.policy.evaluator import evaluate
from netguard.policy.list_files import ListFile
from netguard.policy.lists import index_of
from netguard.policy.loading import parse_policy
from netguard.policy.patterns import InvalidPattern
from netguard.scan import rules
from netguard.scan.tools import name_arguments
from tests.support import SCANNER

CORPUS = Path(__file__).parents[1] / "scan/corpus"
NOWHERE = "/nonexistent/project"
HELLO = b"\x03\x03" + bytes(32) + b"\0\0\2\x13\1\1\0\0\x12\0\0\0\x0e\0\x0c\0\0\x09a.example"


def patterns(data):
    for key in ("allow", "deny"):
        with contextlib.suppress(InvalidPattern):
            index = index_of(key, [data.decode(errors="replace")], {"registry:go": ["go.example"]})
            for entry in index.entries:
                for host in ("eu-1.a.example.com", "10.1.2.3", entry.pattern.host):
                    index.match(host, Destination(host, 443, path="/a/b"), Context(), Doubt.MATCHES)


def policy_text(data):
    with contextlib.suppress(InvalidPolicy):
        loaded = parse_policy(data, Path("/nowhere/policy.yaml"))
        for question in (Destination("a.example", 443, path="/a/%2e"), Lookup("a.example"), Gap(GapKind.BUDGET)):
            evaluate(loaded, question, Context())


def workspace_file(data):
    workspace_files.read(Path("/nowhere/.netguard.yml"), {}, os.environ, data)


def host_list(data):
    for grants in (True, False):
        ListFile(data, grants=grants).line_of("a.example")
    with contextlib.suppress(NetguardError):
        importing.read(data, "allow")


def language(name, data):
    arguments = name_arguments(name, {"": data.decode(errors="replace")}, SCANNER.settings)
    SCANNER.scan(ToolCall(Caller(name), arguments, NOWHERE, {"HOME": NOWHERE}))


def option_tables(data):
    """The first two bytes choose a program; NULs part its arguments."""
    program = program_names()[int.from_bytes(data[:2]) % len(program_names())]
    words = [program, *data[2:].decode(errors="replace").split("\0")]
    SCANNER.scan(ToolCall(Caller("bash"), {"command": words}, NOWHERE, {"HOME": NOWHERE}))


@functools.cache
def program_names():
    return sorted(rules.shipped())


def wire(*readers):
    def read(data):
        for reader in readers:
            with contextlib.suppress(Incomplete, Malformed):
                reader(data)

    return read


def http_requests(data):
    """As the proxy reads a kept connection. What it would send on must read back as the same requests."""
    while data:
        try:
            request, end = messages.read_request(data)
            payload, data = messages.request_body(request).take(data[end:])
            target = http.read_target(request, Destination("a.example", 443), is_encrypted=True)
        except (Incomplete, Malformed):
            return
        requests.describe(target.destination, request.method, target.resource, request.headers, payload)
        sent = messages.write_head(f"{request.method} {target.resource} HTTP/1.1", request.end_to_end())
        again, length = messages.read_request(sent)
        assert (again.fields, length, messages.request_body(again).length) == (request.end_to_end(), len(sent), 0)


def http_response(data):
    response, end = messages.read_response(data)
    messages.response_body(response, "GET").take(data[end:])


def sources(name):
    lines = [line for file in sorted(CORPUS.glob(f"{name}*.jsonl")) for line in file.read_text().split("\n") if line]
    return [json.loads(line)["source"].encode() for line in lines]


def command_lines():
    split = (source.split() for source in sources("bash"))
    known = (words for words in split if words and words[0].decode() in rules.shipped())
    return [program_names().index(words[0].decode()).to_bytes(2) + b"\0".join(words[1:]) for words in known]


TARGETS = {
    "patterns": (
        patterns,
        [b"**.example.com:443/a", b"{a,b}.eu-*.example.com", b"10.0.0.0/8", b"[::1]:1-9", b"registry:go"],
    ),
    "policy": (
        policy_text,
        [
            b"mode: enforce\nallow:\n- {host: a.example/a, until: 1 March 2027, methods: GET, agent: [a]}\n",
            b"deny: [{command: git push, enforce: yes}, 'service:aws']\nfetch: {provider: http, timeoutMs: 5}\n",
            b"credentials: [{env: A, hosts: a.example}]\nproxy: {clients: [{name: a, from: 10.0.0.0/8}]}\n",
        ],
    ),
    "workspace": (
        workspace_file,
        [b"v: 1\naddDeny: [{host: a.example}, 'https://b.example']\nallow: [c.d]"],
    ),
    "lists": (
        host_list,
        [
            b"0.0.0.0 a.example b.example # c\n*.d.example\n.e.example\n10.0.0.0/8 ; f\n",
            b'{"permissions": {"allow": ["WebFetch(domain:a.example)"]}, "network": {"deniedDomains": ["*"]}}',
            b'[network.domains]\n"a.example" = "allow"\n',
            b"acl a dstdomain .a.example\nhttp_access deny a\n",
        ],
    ),
    "options": (option_tables, command_lines()),
    **{
        name: (functools.partial(language, name), sources(name))
        for name in ("bash", "pwsh", "python", "javascript", "search")
    },
    "http": (
        wire(http.is_request, http.read_named_host, http.read_greeting),
        [b"GET http://a.example:80/x HTTP/1.1\r\nHost: a.example\r\n\r\n", b"http://u@a.example/x", b"[::1]:443"],
    ),
    "requests": (
        http_requests,
        [
            b"POST /a/b?c=d HTTP/1.1\r\nHost: a.example\r\nContent-Length: 2\r\n\r\nhiGET / HTTP/1.0\r\n\r\n",
            b"PUT https://a.example/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nhi\r\n0\r\nA: b\r\n\r\n",
            b'POST /graphql HTTP/1.1\r\nX_HTTP_Method: PUT\r\nContent-Length: 15\r\n\r\n{"query":"{a}"}',
        ],
    ),
    "responses": (
        wire(http_response),
        [b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nA:\r\n b\r\n\r\n1\r\na\r\n"],
    ),
    "graphql": (
        lambda data: access.of_graphql(data.decode(errors="replace")),
        [b'query Q($a: I = {b: "c"}) { d(e: """f""") } # g\nmutation { h }'],
    ),
    "socks": (
        wire(socks.read_greeting, socks.read_login, socks.read_request),
        [b"\5\1\0", b"\5\1\0\3\x09a.example\1\xbb"],
    ),
    "tls": (
        wire(tls.is_tls, tls.read_hello),
        [b"\x16\3\1" + (len(HELLO) + 4).to_bytes(2) + b"\1" + len(HELLO).to_bytes(3) + HELLO],
    ),
    "dns": (wire(lambda data: dns.answer(dns.read_query(data), 0)), [b"ab\1\0\0\1\0\0\0\0\0\0\1a\7example\0\0\1\0\1"]),
}
