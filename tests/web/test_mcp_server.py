"""The SDK's own client against `netguard mcp`."""

import asyncio
import os

from mcp import Client, StdioServerParameters

from tests.harness.payloads import objection, payload
from tests.net.mocks import api, decisions, page
from tests.support import NETGUARD, netguard, records


def test_a_real_client_fetches_searches_and_asks(site, home):
    hits = [{"url": "https://docs.example/a", "title": "A"}, {"url": "https://evil.example/"}]
    server = site({"/": page("<h1>Hi</h1>", kind="text/html"), "/v1/search": api({"data": hits})})
    policy = f"mode: enforce\nallow: ['{server.target}', docs.example]\n"
    policy += f"search: {{providers: [{{name: crw, baseUrl: '{server.url}'}}]}}\n"
    (home / "policy.yaml").write_text(policy)

    async def session():
        async with Client(StdioServerParameters(command=NETGUARD, args=["mcp"], env=dict(os.environ))) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            async def verdict(destination):
                answer = (await client.call_tool("check_destination", {"destination": destination})).structured_content
                return answer["allowed"], answer["reason"]

            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {"web_fetch", "web_search", "check_destination"}
            assert await call("web_fetch", url=server.url) == (False, f"HTTP 200 {server.url}/\n\n# Hi\n")
            assert await verdict("docs.example") == await verdict(server.url) == (True, None)
            assert await verdict("evil.example:22") == (False, "blocked-by-allowlist")
            assert await verdict("::1") == await verdict("[::1]:81") == (False, "blocked-by-private-address")
            assert await verdict("not a host") == (False, "blocked-by-invalid-url")
            assert len(decisions(home)) == 1

            failed, text = await call("web_search", query="q")
            assert not failed
            assert text.endswith("1. A\n   https://docs.example/a")
            assert "dropped 1 of 2" in text

            (home / "policy.yaml").write_text(f"{policy}deny: [127.0.0.1]")
            failed, text = await call("web_fetch", url=server.url)
            assert failed
            assert "deny:127.0.0.1" in text

            (home / "policy.yaml").write_text("alow: []")
            failed, text = await call("web_fetch", url=server.url)
            assert failed
            assert "did you mean `allow`" in text

    asyncio.run(session())
    assert len(server.seen) == 2


def test_the_command_that_the_hook_advises_lets_the_server_fetch_for_that_session(site, home):
    server = site({"/": page("Hi")})
    (home / "policy.yaml").write_text(f"mode: enforce\nask: ['{server.target}']\n")
    arguments = {"url": server.url}

    def hook():
        return objection(netguard("hook", stdin=payload("claude", "mcp__netguard__web_fetch", arguments)).stdout)

    verb, advice = hook()
    assert verb == "deny"  # after a yes, the server would still refuse
    netguard(*advice.split("`")[1].split()[1:])
    assert hook() is None

    async def fetch_twice():
        async with Client(StdioServerParameters(command=NETGUARD, args=["mcp"], env=dict(os.environ))) as client:
            return [(await client.call_tool("web_fetch", arguments)).is_error for _ in range(2)]

    assert asyncio.run(fetch_twice()) == [False, True]  # no hook has seen the second
    fetched = records(home)[-2]
    assert (fetched["actor"]["app_name"], fetched["actor"]["session"]["uid"]) == ("claude", "s-1")
