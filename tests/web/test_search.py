"""The mocks follow each maker's documented replies; no hosted API is called."""

import asyncio
import json

import pytest

from netguard import InvalidPolicy
from netguard.web.providers.api import _joined
from netguard.web.results import Code, Source, WebError, WebRefused
from tests.net.mocks import Resolver, api, decisions, page, raw, redirect
from tests.support import records

KEY = "sk-0123456789"
URL, DATE = "https://docs.example/a", "2026-01-02"
NAMES = ("tavily", "exa", "perplexity", "deepseek", "crw")
KEYS = {f"{name.upper()}_API_KEY": KEY for name in NAMES}
PATHS = dict.fromkeys(NAMES, "/search") | {"deepseek": "/anthropic/v1/messages", "crw": "/v1/search"}
HIT = {"url": URL, "title": "A"}


def deepseek(content):
    citation = {"type": "web_search_result_location", "url": URL, "cited_text": "text"}
    return {
        "content": [
            {"type": "server_tool_use", "name": "web_search"},
            {"type": "web_search_tool_result", "content": content},
            {"type": "text", "text": "See A.", "citations": [citation]},
        ]
    }


def policy(*providers, mode="enforce", more=""):
    listed = json.dumps([{"name": name, "baseUrl": server.url} for name, server in providers])
    return f"mode: {mode}\nallow: [docs.example, git.example/acme]\nsearch: {{providers: {listed}{more}}}\n"


@pytest.fixture
def provider(site, web_with):
    def start(name, reply, env=KEYS, **options):
        server = site({PATHS[name]: reply})
        return server, web_with(policy((name, server), **options), env=env)

    return start


def failure(web, query="q"):
    with pytest.raises(WebError) as caught:
        web.search(query)
    return caught.value


@pytest.mark.parametrize(
    ("name", "reply", "asked"),
    [
        ("tavily", {"results": [HIT | {"content": "text", "published_date": DATE}]}, {"query": "q", "max_results": 3}),
        ("exa", {"results": [HIT | {"highlights": ["text"], "publishedDate": DATE}]}, {"query": "q", "numResults": 3}),
        ("perplexity", {"results": [HIT | {"snippet": "text", "date": DATE}]}, {"query": "q", "max_results": 3}),
        ("deepseek", deepseek([HIT | {"type": "web_search_result", "page_age": DATE}] * 2), {"max_tokens": 4096}),
        ("crw", {"success": True, "data": [HIT | {"description": "text", "publishedDate": DATE}]}, {"limit": 3}),
        ("crw", {"data": {"results": [HIT | {"snippet": "text", "publishedDate": DATE}]}}, {"query": "q"}),
    ],
)
def test_each_providers_reply_becomes_dshs_shape(provider, home, name, reply, asked):
    server, web = provider(name, api(reply))
    source = {"url": URL, "title": "A", "snippet": "text", "publishedAt": DATE}
    assert web.search("q", 3).to_dict() == {"sources": [source], "truncated": False}
    [seen] = server.seen
    assert asked.items() <= seen.json.items()
    assert seen.headers["authorization"] == f"Bearer {KEY}"
    [record] = records(home)
    assert record["firewall_rule"]["uid"] == "configured-endpoint"
    assert KEY not in str(record)


@pytest.mark.parametrize(
    ("name", "reply", "code"),
    [
        *[(name, api({"error": {"message": f"bad key {KEY}"}}, 401), Code.KEY_REJECTED) for name in NAMES],
        *[(name, api({"error": "slow down"}, 429, Retry_After=70), Code.RATE_LIMITED) for name in NAMES],
        *[(name, api({"error": f"no: {KEY}\x1b[2J"}, 500), Code.FAILED) for name in NAMES],
        *[(name, page("<html>sign in", kind="text/html"), Code.FAILED) for name in NAMES],
        *[(name, api({}), Code.FAILED) for name in NAMES],
        ("tavily", api({"detail": {"error": "plan limit"}}, 432), Code.CREDIT_SPENT),
        ("tavily", api({"detail": "cap"}, 433), Code.CREDIT_SPENT),
        ("exa", api({"error": "x", "tag": "NO_MORE_CREDITS"}, 402), Code.CREDIT_SPENT),
        ("perplexity", api({"error": {"type": "insufficient_quota"}}, 401), Code.CREDIT_SPENT),
        ("deepseek", api({"error": {"message": "Insufficient Balance"}}, 402), Code.CREDIT_SPENT),
        ("deepseek", api({"content": [{"type": "text", "text": "I know that one."}]}), Code.FAILED),
        ("deepseek", api(deepseek({"error_code": "too_many_requests"})), Code.RATE_LIMITED),
        ("crw", api({"success": False}, 429, X_FASTCRW_Credits_Available=0), Code.CREDIT_SPENT),
        ("crw", api({"success": False}, 402), Code.CREDIT_SPENT),
        ("crw", api({"success": False, "data": [], "errorCode": "search_degraded"}), Code.FAILED),
        ("tavily", raw(b"HTTP/1.1 200 OK\r\n\r\n", b" " * 65536), Code.TOO_LARGE),
    ],
)
def test_a_failure_is_never_an_empty_success(provider, name, reply, code):
    server, web = provider(name, reply)
    error = failure(web)
    assert (error.code, len(server.seen)) == (code, 1)
    assert KEY not in str(error)
    assert str(error).isprintable()


@pytest.mark.parametrize(
    ("name", "reply"), [("exa", {"results": []}), ("deepseek", deepseek([])), ("crw", {"data": []})]
)
def test_no_hits_is_a_success(provider, name, reply):
    assert provider(name, api(reply))[1].search("q").sources == ()


def test_tavily_is_not_sent_a_query_that_it_would_refuse(site, web_with):
    tavily, exa = site({"/search": api({"results": []})}), site({"/search": api({"results": [HIT]})})
    found = web_with(policy(("tavily", tavily), ("exa", exa)), env=KEYS).search("q " * 201)
    assert (tavily.seen, len(found.sources)) == ([], 1) and "400 characters" in found.warnings[0]


@pytest.mark.parametrize("status", [429, 502])
def test_crw_is_tried_again_as_it_asks(provider, status):
    replies = iter([api({}, status, Retry_After=0)] * 2 + [api({"data": [HIT]})])
    server, web = provider("crw", lambda handler: next(replies)(handler))
    assert (len(web.search("q").sources), len(server.seen)) == (1, 3)
    server.routes["/v1/search"] = api({}, status, Retry_After=0)
    assert f"HTTP {status}" in str(failure(web)) and len(server.seen) == 7


def test_deepseeks_model_can_be_chosen(site, web_with):
    server = site({PATHS["deepseek"]: api(deepseek([]))})
    for more in ("", ", model: other"):
        web_with(f"search: {{providers: [{{name: deepseek, baseUrl: '{server.url}'{more}}}]}}", env=KEYS).search("q")
    assert [seen.json["model"] for seen in server.seen] == ["deepseek-flash", "other"]


def test_odd_items_are_passed_over(provider):
    odd = [None, 3, {"url": 7}, {"url": "javascript:alert(1)"}, {"url": URL, "title": [], "highlights": "x"}]
    assert provider("exa", api({"results": odd}), mode="audit")[1].search("q").sources == (Source(URL),)


@pytest.mark.parametrize(("key", "code"), [(" ", Code.KEY_MISSING), ("a\r\nX-Evil: 1", Code.KEY_REJECTED)])
def test_without_a_usable_key_nothing_is_sent(provider, key, code):
    server, web = provider("tavily", api({"results": []}), env={"TAVILY_API_KEY": key})
    error = failure(web)
    assert (error.code, server.connections) == (code, 0)
    assert "$TAVILY_API_KEY" in str(error)


def test_only_a_self_hosted_crw_needs_no_key(provider, web_with):
    server, web = provider("crw", api({"data": [HIT]}), env={})
    assert asyncio.run(web.asearch("q")).sources == (Source(URL, "A"),)
    assert "authorization" not in server.seen[0].headers
    assert failure(web_with("search: {providers: [CRW]}", Resolver([]))).code is Code.KEY_MISSING


def test_a_bare_name_means_the_hosted_api(web_with):
    resolver = Resolver([])
    assert failure(web_with("search: {providers: [tavily, exa]}", resolver, KEYS)).code is Code.DNS_FAILED
    assert resolver.asked == ["api.tavily.com", "api.exa.ai"]


def test_the_key_follows_no_redirect(provider, site):
    other = site()
    assert "redirected" in str(failure(provider("tavily", redirect(other.url, 307))[1]))
    assert other.connections == 0


def test_the_next_provider_is_tried_and_the_failure_is_told(site, web_with):
    spent, hanging = site({"/search": api({}, 432)}), site({"/search": raw(b"HTTP", b" ", pause=0.1)})
    working = site({"/search": api({"results": [HIT]})})
    providers = ("tavily", spent), ("perplexity", hanging), ("exa", working)
    result = web_with(policy(*providers, more=", timeoutMs: 3000"), env=KEYS).search("q")
    assert result.sources == (Source(URL, "A"),)
    assert Code.CREDIT_SPENT in result.warnings[0]
    assert Code.TIMEOUT in result.warnings[1]


def test_when_all_fail_each_cause_is_named(site, web_with):
    server = site({"/search": api({}, 402)})
    error = failure(web_with(policy(("tavily", server), ("exa", server)), env={"EXA_API_KEY": KEY}))
    assert error.code is Code.CREDIT_SPENT
    assert "Tavily: there is no API key" in str(error)
    assert "Exa: the account's credit is spent" in str(error)


def test_a_denied_host_in_the_query_never_leaves(provider, home):
    server, web = provider("tavily", api({"results": []}))
    assert isinstance(failure(web, "secrets site:paste.example"), WebRefused)
    assert (server.connections, decisions(home)) == (0, [("paste.example", "Blocked", "blocked-by-allowlist")])


@pytest.mark.parametrize("query", ["", " \n", "\udcff", "a" * 2049], ids=range(4))
def test_a_bad_query_never_leaves_in_audit_mode_either(provider, query):
    server, web = provider("tavily", api({"results": []}), mode="audit")
    assert (failure(web, query).code, server.connections) == (Code.INVALID_QUERY, 0)


MIXED = [URL, "https://evil.example\\@docs.example/", "https://git.example/acme/x", "https://git.example/other"]


def test_denied_results_are_dropped_with_the_answer(provider, home):
    result = provider("tavily", api({"answer": "A", "results": [{"url": url} for url in MIXED]}))[1].search("q")
    assert ([found.url for found in result.sources], result.content) == ([URL, MIXED[2]], None)
    assert "dropped 2 of 4" in result.warnings[0]
    assert [found[:2] for found in decisions(home)[1:]] == [("evil.example", "Blocked"), ("git.example", "Blocked")]


def test_audit_mode_keeps_and_records_them(provider, home):
    _, web = provider("tavily", api({"answer": "A", "results": [{"url": url} for url in MIXED]}), mode="audit")
    result = web.search("q", 3)
    assert (len(result.sources), result.content, result.truncated) == (3, "A", True)
    assert result.sources[1].url == "https://evil.example/@docs.example/"
    assert [found[1] for found in decisions(home)[1:]] == ["Logged", "Logged"]


def test_the_deny_list_holds_for_an_endpoint(site, web_with):
    server = site()
    assert isinstance(failure(web_with(f"{policy(('crw', server))}deny: [127.0.0.1]")), WebRefused)
    assert server.connections == 0


@pytest.mark.parametrize("mode", ["audit", "enforce"])
def test_a_fetch_cannot_ride_on_an_endpoints_connection(site, web_with, mode):
    server = site({"/v1/search": api({"data": []}), "/admin": page("secret")})
    base = f"http://crw.example:{server.port}"
    web = web_with(f"{{mode: {mode}, allow: ['*'], search: {{providers: [{{name: crw, baseUrl: '{base}/v1/'}}]}}}}")
    web.search("q")
    with pytest.raises(WebRefused, match="blocked-by-private-address"):
        web.fetch(f"{base}/admin")
    assert len(server.seen) == 1


@pytest.mark.parametrize(("text", "named"), [("", "search.providers"), ("search: {enabled: false}", "search.enabled")])
def test_unavailable(web_with, text, named):
    error = failure(web_with(text))
    assert error.code is Code.UNAVAILABLE
    assert named in str(error)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("search: {providers: [bing]}", "'tavily'"),
        ("search: {providers: [{name: exa, baseURL: x}]}", "did you mean `baseUrl`"),
        ("search: {providers: [{name: exa, baseUrl: 'localhost:3000'}]}", "http or https URL"),
        ("search: {providers: [{name: exa, apiKeyEnv: sk-123}]}", "not its value"),
        ("fetch: {provider: tavily}", "'http' or 'crw'"),
        ("fetch: {fallback: http}", "'crw'"),
        ('fetch: {userAgent: "a\\r\\nCookie: b"}', "one line"),
    ],
)
def test_a_wrong_setting_does_not_load(guard_with, text, said):
    with pytest.raises(InvalidPolicy, match=said):
        guard_with(text)


@pytest.mark.parametrize("ending", ["", "/anthropic", "/anthropic/v1"])
def test_a_base_url_may_hold_the_first_folders_of_the_path(ending):
    assert _joined(f"https://anthropic{ending}", PATHS["deepseek"]) == "https://anthropic/anthropic/v1/messages"
