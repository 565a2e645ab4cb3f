import asyncio

import httpx
import pytest

from netguard import EgressDenied
from netguard.web.transport import AsyncGuardedTransport, GuardedTransport
from tests.net.mocks import Resolver, decisions, page, raw, redirect, trusting

POLICY = """
mode: enforce
allow: [a.example, b.example/granted, {host: r.example, access: read}]
allowPrivateAddresses: [127.0.0.1]
"""


@pytest.fixture(params=["sync", "async"])
def send(request, guard_with):
    """One client's `request` method, of either kind, as a plain function."""
    guard, options = guard_with(POLICY), {"resolver": Resolver(), "ssl_context": trusting()}
    if request.param == "sync":
        with httpx.Client(transport=GuardedTransport(guard, **options), follow_redirects=True) as client:
            yield client.request
    else:
        client = httpx.AsyncClient(transport=AsyncGuardedTransport(guard, **options), follow_redirects=True)
        with asyncio.Runner() as runner:
            yield lambda *arguments, **more: runner.run(client.request(*arguments, **more))
            runner.run(client.aclose())


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_clients_own_requests_pass_and_are_recorded(send, site, home, scheme):
    large = bytes(range(256)) * 20_000
    server = site({"/": page(large, kind="image/png")}, certified="a.example" if scheme == "https" else None)
    for _ in range(2):
        response = send("POST", f"{scheme}://a.example:{server.port}/?q=1", content=large, headers={"Cookie": "a=b"})
        assert response.content == large
    assert (server.seen[1].path, server.seen[1].headers["cookie"], server.seen[1].body) == ("/?q=1", "a=b", large)
    assert (server.connections, len(decisions(home))) == (1, 2)


def test_a_redirect_is_decided(send, site, home):
    forbidden = site(address="127.0.0.2")
    server = site({"/": redirect(forbidden.url)})
    with pytest.raises(EgressDenied, match=forbidden.target):
        send("GET", f"http://a.example:{server.port}/")
    assert (forbidden.connections, [found[1] for found in decisions(home)]) == (0, ["Allowed", "Blocked"])


@pytest.mark.parametrize("path", ["/other", "/other/%2e%2e/granted", "/granted/%2e%2e/other"])
def test_a_granted_path_holds_on_a_kept_connection(send, site, path):
    server = site({"/granted": page()})
    send("GET", f"http://b.example:{server.port}/granted", extensions={"target": b"/other"})
    with pytest.raises(EgressDenied):
        send("GET", f"http://b.example:{server.port}{path}")
    assert [seen.path for seen in server.seen] == ["/granted"]


def test_read_access_goes_by_the_request(send, site):
    server = site({"/graphql": page()})
    url = f"http://r.example:{server.port}/graphql"
    assert send("GET", url).status_code == send("POST", url, json={"query": "{a}"}).status_code == 200
    for method, more in [
        ("POST", {"json": {"query": "mutation {a}"}}),
        ("GET", {"headers": {"X-HTTP-Method-Override": "DELETE"}}),
        ("GET", {"content": b"data"}),
        ("GET", {"headers": {"Host": "other.example"}}),
    ]:
        with pytest.raises(EgressDenied):
            send(method, url, **more)
    assert len(server.seen) == 2


def test_failures_are_httpxs_own(send, site):
    server = site({"/slow": raw(b"HTTP/1.1 200 OK\r\n\r\n", b"a", pause=30), "/shut": raw(b"")})
    with pytest.raises(httpx.ReadTimeout):
        send("GET", f"http://a.example:{server.port}/slow", timeout=httpx.Timeout(10, read=0.1))
    with pytest.raises(httpx.RemoteProtocolError):
        send("GET", f"http://a.example:{server.port}/shut")
    with pytest.raises(httpx.ConnectError, match="certificate"):
        send("GET", f"https://a.example:{site(certified='c.example').port}/")
