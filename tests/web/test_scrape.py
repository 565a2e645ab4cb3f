"""Fetching through a mock of fastCRW."""

import pytest

from netguard.web.results import Code, WebError
from tests.net.mocks import Resolver, api, decisions, page

URL = "https://docs.example/a"
PUBLIC = ["93.184.215.14"]  # data only: it is fastCRW that would connect


def scraped(markdown="# Hello", status=200, success=True, code=None, **data):
    metadata = {"sourceURL": URL, "statusCode": status}
    return api({"success": success, "errorCode": code, "data": {"markdown": markdown, "metadata": metadata, **data}})


@pytest.fixture
def scraper(site, web_with):
    def start(reply, mode="enforce", answers=PUBLIC):
        server = site({"/v1/scrape": reply})
        fetch = f"{{provider: {{name: crw, baseUrl: '{server.url}'}}, maxBodyChars: 10}}"
        return server, web_with(f"{{mode: {mode}, allow: ['**.docs.example'], fetch: {fetch}}}", Resolver(answers))

    return start


def failure(web, url=URL):
    with pytest.raises(WebError) as caught:
        web.fetch(url)
    return caught.value


def test_a_page_and_the_endpoint_are_recorded(scraper, home):
    server, web = scraper(scraped("# Hello, world"))
    assert web.fetch("https://DOCS.example\\a")[:5] == (URL, 200, "text", "# Hello, w", True)
    assert (server.seen[0].json["url"], server.seen[0].json["formats"]) == (URL, ["markdown"])
    assert [found[:2] for found in decisions(home)] == [("docs.example", "Allowed"), ("127.0.0.1", "Allowed")]


def test_a_parked_domain_is_an_empty_page_and_no_bot_wall(scraper):
    page = scraper(scraped("", 200, False, "no_usable_content", block={"vendor": "parked_domain"}))[1].fetch(URL)
    assert (page.content, page.warnings) == ("", ("fastCRW found nothing usable in the page",))


def test_a_host_with_a_rule_for_paths_is_fetched_by_netguard_itself(site, web_with):
    crw, docs = site({"/v1/scrape": scraped()}), site({"/open": page("direct")})
    lists = "allow: [docs.example], deny: [docs.example/shut], allowPrivateAddresses: [127.0.0.1]"
    web = web_with(f"{{mode: enforce, {lists}, fetch: {{provider: {{name: crw, baseUrl: '{crw.url}'}}}}}}")
    assert (web.fetch(f"http://docs.example:{docs.port}/open").content, crw.seen) == ("direct", [])


def test_a_404_is_a_result(scraper):
    _, web = scraper(scraped("gone", 404, False, "http_error", block={"vendor": "structural_failure"}))
    assert web.fetch(URL)[1:4] == (404, "text", "gone")


@pytest.mark.parametrize(
    ("url", "mode", "answers"),
    [("https://evil.example/", "enforce", PUBLIC), ("http://10.0.0.1/", "audit", PUBLIC), (URL, "audit", ["10.0.0.1"])],
)
def test_the_policy_comes_first(scraper, url, mode, answers):
    server, web = scraper(scraped(), mode, answers)
    assert (failure(web, url).code, server.connections) == (Code.BLOCKED_URL, 0)


def test_a_reported_redirect_is_decided(scraper, home):
    error = failure(scraper(scraped("secret", warnings=["redirected_to: https://evil.example/x"]))[1])
    assert (error.code, decisions(home)[-1][:2]) == (Code.REDIRECT_BLOCKED, ("evil.example", "Blocked"))
    moved = "https://www.docs.example/a"
    assert scraper(scraped(warnings=[f"redirected_to: {moved}"]))[1].fetch(URL).url == moved


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (scraped(None, 200, False, "anti_bot"), Code.BOT_CHALLENGE),
        (api({"success": False, "error_code": "anti_bot"}), Code.BOT_CHALLENGE),
        (api({"success": False, "error": "Unsupported content type: image/png"}, 422), Code.UNSUPPORTED_CONTENT),
        (api({"success": False, "errorCode": "invalid_request", "error": "host is not allowed"}, 400), Code.FAILED),
        (api({"success": True}), Code.FAILED),
        (api({}, 429, X_FASTCRW_Credits_Available=0), Code.CREDIT_SPENT),
    ],
)
def test_failures(scraper, reply, code):
    assert failure(scraper(reply)[1]).code is code


def test_as_a_fallback_only_after_a_bot_wall(site, web_with, home):
    walled = site({"/": page("wait", 403, "text/html", Cf_Mitigated="challenge"), "/denied": page("no", 403)})
    crw = site({"/v1/scrape": api({"success": True, "data": {"markdown": "# In", "metadata": {"statusCode": 200}}})})
    web = web_with(f"{{allow: ['{walled.target}'], fetch: {{fallback: {{name: crw, baseUrl: '{crw.url}'}}}}}}")
    assert (web.fetch(f"{walled.url}/denied").content, crw.connections) == ("no", 0)
    result = web.fetch(walled.url)
    assert (result.content, len(decisions(home))) == ("# In", 3)
    assert "bot challenge" in result.warnings[0]
