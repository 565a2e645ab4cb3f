"""`netguard fetch` and `netguard search`, and the examples of docs/web.md."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.payloads import objection, shell
from tests.net.mocks import api, page
from tests.support import NETGUARD, netguard, records

DOCS = (Path(__file__).parents[2] / "docs" / "web.md").read_text()


@pytest.fixture
def server(site, home):
    routes = {"/": page("a\x1b[2Jb\n"), "/search": api({"results": [{"url": "https://docs.example/a", "title": "A"}]})}
    started = site(routes)
    (home / "policy.yaml").write_text(
        f"mode: enforce\nallow: ['{started.target}', docs.example]\n"
        f"search: {{providers: [{{name: tavily, baseUrl: '{started.url}', apiKeyEnv: MY_KEY}}]}}"
    )
    return started


def test_fetch_prints_the_body_as_it_is_into_a_pipe(server):
    done = netguard("fetch", server.url)
    assert (done.returncode, done.stdout, done.stderr) == (0, "a\x1b[2Jb\n", "")


def test_a_terminal_gets_no_escape_codes(server):
    ours, theirs = pty.openpty()
    subprocess.run([NETGUARD, "fetch", server.url], stdout=theirs, check=True)
    assert os.read(ours, 100) == b"a\\x1b[2Jb\r\n"
    os.close(ours)
    os.close(theirs)


def test_a_404_is_a_result(server):
    done = netguard("fetch", "--json", f"{server.url}/missing")
    assert (done.returncode, json.loads(done.stdout)["statusCode"]) == (0, 404)


def test_a_refusal_exits_2(server, site):
    done = netguard("fetch", "--json", site().url)
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (2, "WEB_BLOCKED_URL")
    assert done.stderr.startswith("netguard refused 127.0.0.1:")


def test_a_policy_that_does_not_load_is_an_error_in_json_too(server, home):
    (home / "policy.yaml").write_text("alow: []")
    done = netguard("fetch", "--json", server.url)
    assert (done.returncode, server.connections) == (1, 0)
    assert "policy.yaml:1" in json.loads(done.stdout)["error"]["message"]


def test_search(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "s3cret")
    assert netguard("search", "two", "words").stdout == "1. A\n   https://docs.example/a\n"
    assert server.seen[0].json["query"] == "two words"
    server.routes["/search"] = api({}, 432)
    done = netguard("search", "--json", "q")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "WEB_PROVIDER_CREDIT_SPENT")
    assert "credit is spent" in done.stderr


def test_mcp_without_the_extra_names_it():
    program = "import sys; sys.modules['mcp'] = None; from netguard_cli.main import run; run()"
    done = subprocess.run([sys.executable, "-c", program, "mcp"], capture_output=True, text=True)
    assert (done.returncode, "install 'mcp>=" in done.stderr) == (1, True)


def test_the_policies_in_the_docs_load(guard_with):
    examples = re.findall(r"```yaml\n(.*?)```", DOCS, re.S)
    assert examples
    for example in examples:
        assert guard_with(example).policy.origins.keys() - {"mode"}


def test_the_python_in_the_docs_runs(server, monkeypatch, capsys):
    monkeypatch.setenv("MY_KEY", "s3cret")
    for example in re.findall(r"```python\n(.*?)```", DOCS, re.S):
        exec(example.replace("https://example.com", server.url), {})
    assert capsys.readouterr().out == "200 a\x1b[2Jb\n\nhttps://docs.example/a A\n200\n"


def test_the_command_that_the_hook_advises_lets_an_agents_shell_fetch_for_that_session(site, home):
    server = site({"/": page("Hi")})
    (home / "policy.yaml").write_text(f"mode: enforce\nask: ['{server.target}']\n")

    def hook():
        return objection(netguard("hook", stdin=shell(f"{NETGUARD} fetch {server.url}")).stdout)

    verb, advice = hook()
    assert verb == "deny"  # after a yes, the fetch would still be refused
    netguard(*advice.split("`")[1].split()[1:])
    assert hook() is None
    assert netguard("fetch", server.url).returncode == 0
    fetched = records(home)[-1]
    assert (fetched["actor"]["app_name"], fetched["actor"]["session"]["uid"]) == ("claude", "s-1")


@pytest.mark.parametrize("url", ["{url}/", "{url}/$(date +%s)", "$(head -1 /urls)"], ids=["same", "path", "whole"])
def test_each_fetch_of_a_call_has_its_session_until_the_call_ends(site, home, url):
    server = site({"/": page("Hi")})
    (home / "policy.yaml").write_text("mode: enforce\nunresolved: allow\n")
    for session in ("s-1", "s-2"):
        netguard("allow", server.target, "--session", session)
    base = f"http://{server.target}"
    call = json.loads(shell(f'for i in 1 2; do {NETGUARD} fetch "{url.format(url=base)}"; done'))

    def hook(session, *options):
        assert netguard("hook", *options, stdin=json.dumps(call | {"session_id": session})).stdout in ("{}\n", "")

    def fetch():
        return netguard("fetch", f"{base}/").returncode

    hook("s-1")
    assert [fetch(), fetch()] == [0, 0]
    assert records(home)[-1]["actor"]["session"]["uid"] == "s-1"
    hook("s-2")
    assert [fetch(), fetch()][-1] == 2  # it could be either's
    hook("s-1", "--event", "after")
    assert (fetch(), records(home)[-1]["actor"]["session"]["uid"]) == (0, "s-2")
    hook("s-2", "--event", "after")
    assert fetch() == 2
