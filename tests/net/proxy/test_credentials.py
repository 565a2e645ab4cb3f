import base64

import pytest

from netguard import InvalidPolicy
from netguard.model import Destination
from netguard.net.proxy.credentials import Credentials, Swap
from tests.lab import servers
from tests.lab.clients import hello, tunnel
from tests.lab.servers import read_all, read_until
from tests.net.proxy.decrypting import Decrypting, request, response
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

SECRET, HELD = "s3cret-0123456789", "netguard-placeholder-TOKEN"
POLICY = "credentials: [{env: TOKEN, hosts: [api.example.com]}]"


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


@pytest.fixture
def swap(guard_with):
    listed = "[{env: TOKEN, hosts: '*.example.com:443'}, {env: TOKEN_2, hosts: a.example.com, clients: ci}]"
    credentials = Credentials(guard_with(f"credentials: {listed}").config.credentials, {"TOKEN": f"{SECRET}\n"})
    elsewhere = [("example.com", 443), ("b.example.com", 80), ("badexample.com", 443)]
    assert not any(credentials.for_host(Destination(*place)) for place in elsewhere)
    return Swap(credentials.for_host(Destination("a.example.com", 443)), None, None)


@pytest.mark.parametrize(
    ("name", "value", "sent"),
    [
        ("Authorization", f"Bearer {HELD}", f"Bearer {SECRET}"),
        ("authorization", f'Token token="{HELD}"', f'Token token="{SECRET}"'),
        ("Authorization", basic(f"me@example.com:{HELD}"), basic(f"me@example.com:{SECRET}")),
        ("Authorization", basic(f"{HELD}:x-oauth-basic"), basic(f"{SECRET}:x-oauth-basic")),
        ("Authorization", f"Basic {HELD}", f"Basic {SECRET}"),
        ("PRIVATE-TOKEN", HELD, SECRET),
        ("x-api-key", f"{HELD} ", SECRET),
        ("Cookie", f"theirs=1; session={HELD}", f"session={SECRET}"),
        ("Cookie", "session=theirs", None),
        ("Idempotency-Key", "1234", "1234"),
        ("npm-auth-type", "web", "web"),
    ],
)
def test_the_placeholder_is_swapped(swap, name, value, sent):
    assert (swap.apply("/a?page_token=1&key=name", [(name, value)]), swap.objection) == (
        [(name, sent)] if sent else [],
        None,
    )
    assert SECRET.encode() not in swap.conceal(f"X: {sent}".encode()) and SECRET not in repr(vars(swap)["_secrets"])


@pytest.mark.parametrize(
    ("target", "name", "value", "why"),
    [
        ("/", "Authorization", "Bearer theirs", "only $TOKEN"),
        ("/", "Authorization", f"Bearer theirs, {HELD}", "only $TOKEN"),
        ("/", "Authorization", f"Bearer {HELD}theirs", "only $TOKEN"),
        ("/", "Authorization", basic(f"{HELD}:theirs"), "only $TOKEN"),
        ("/", "Authorization", "Basic é", "only $TOKEN"),
        ("/", "X_Api_Key", "theirs", "only $TOKEN"),
        ("/", "Job-Token", "theirs", "only $TOKEN"),
        ("/?a=1&access%5Ftoken=theirs", "Accept", "*/*", "the URL holds"),
        ("/?key=0123456789abcdefghijklmnop", "Accept", "*/*", "the URL holds"),
        (f"/?key={HELD}", "Accept", "*/*", "headers only"),
        ("/", "User-Agent", HELD, "not meant for a secret"),
        ("/", "x-goog-meta-token", HELD, "not meant for a secret"),
        ("/", "Authorization", f"Bearer {HELD}_2", "other clients"),
    ],
)
def test_any_other_credential_or_place_is_refused(swap, target, name, value, why):
    assert swap.apply(target, [(name, value)]) == [(name, value)] and why in swap.objection


def test_the_secret_reaches_only_its_host_and_only_over_verified_tls(lab):
    plain = []
    lab.serve(servers.web(plain), port=80)
    bench = Decrypting(lab, "api.example.com", "git.example.com/a", more=POLICY, env={"TOKEN": SECRET})
    ours, theirs = f"Authorization: Bearer {HELD}", "Authorization: Bearer theirs"
    assert bench.ask("GET /a", ours).status == bench.ask("GET /a", ours, host="git.example.com").status == 200
    assert bench.ask("GET /a").status == 200
    assert [fields.get("Authorization") for _, fields in bench.seen] == [f"Bearer {SECRET}", f"Bearer {HELD}", None]
    for line, *fields in [["GET /", theirs], ["GET /", ours, theirs], ["TRACE /", ours]]:
        assert bench.ask(line, *fields).status == 403
    assert bench.ask("GET /a", ours, "Host: git.example.com").status == 403
    for field in (ours, theirs):
        (client := lab.connect(bench.proxy.port)).sendall(request("GET http://api.example.com/", field))
        assert response(client).status == 403
    with pytest.raises(ConnectionResetError):  # not quite HTTP, which a server would answer all the same
        read_all(tunnel(lab, bench.proxy, "api.example.com:80", early=b"\r\n" + request("GET /", theirs)))
    assert (len(bench.seen), plain) == (3, [])
    bench.proxy.terminate()
    written = b"".join(file.read_bytes() for file in lab.state.rglob("*") if file.is_file())
    assert SECRET.encode() not in written and SECRET not in bench.proxy.stderr.read()


def test_its_host_cannot_be_reached_unread_by_way_of_another(lab):
    bench = Decrypting(lab, "api.example.com", "open.example.com", more=POLICY, env={"TOKEN": SECRET})
    with pytest.raises(ConnectionResetError):
        read_all(tunnel(lab, bench.proxy, "open.example.com:443", early=hello("api.example.com")))
    assert lab.records("Refuse")[0]["status_code"] == "blocked-by-credentials"


def test_a_response_header_that_quotes_the_secret_shows_the_placeholder(lab):
    def quote(connection):
        value = read_until(connection).partition(b"Authorization: ")[2].partition(b"\r\n")[0]
        connection.sendall(b"HTTP/1.1 401 %b\r\nX-Got: %b\r\nContent-Length: 0\r\n\r\n" % (value, value))

    bench = Decrypting(lab, "api.example.com", more=POLICY, env={"TOKEN": SECRET}, handle=quote)
    for value in (f"Bearer {HELD}", basic(f"me:{HELD}")):
        assert bench.ask("GET /", f"Authorization: {value}").headers["X-Got"] == value


def test_the_proxy_does_not_start_with_credentials_that_cannot_work(lab):
    lab.policy(more=POLICY)
    for env, said in [({}, "$TOKEN"), ({"TOKEN": "a\nb"}, "one line"), ({"TOKEN": SECRET}, "proxy.authority")]:
        done = lab.call(NETGUARD, "proxy", "--listen", "0", env=env)
        assert done.returncode == 1 and said in done.stderr


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{env: ghp-abc.def, hosts: [a.example.com]}", "name of an environment variable"),
        ("{env: A, hosts: []}", "is empty"),
        ("{env: A, hosts: ['*']}", "only names"),
        ("{env: A, hosts: [a.example.com/x]}", "only names"),
        ("{env: A, hosts: ['https://a.example.com']}", "a URL is no pattern"),
        ("{env: A, hosts: [a.example.com], placeholder: a}", "12 or more"),
    ],
)
def test_a_wrong_entry_does_not_load(guard_with, entry, said):
    with pytest.raises(InvalidPolicy, match=said) as caught:
        guard_with(f"credentials: [{entry}]")
    assert "ghp-abc" not in str(caught.value)
