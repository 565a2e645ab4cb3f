"""fastCRW, hosted or self-hosted: search, and pages as Markdown."""

import time
from collections.abc import Callable

import ada_url

from netguard.model import Destination
from netguard.policy.schema.web import Provider
from netguard.web.client import Client, Job
from netguard.web.providers.api import MAX_REPLY, Answer, Api, Endpoint, field, items, source, text
from netguard.web.results import Code, FetchResult, SearchResult

API = Api(
    "fastCRW",
    "https://api.fastcrw.com",
    is_credit_spent=lambda answer: answer.status == 429 and "x-fastcrw-credits-available" in answer.headers,
    key_domain="fastcrw.com",
    retried=(429, 502, 503, 504),
)

_LONGEST_DEADLINE_MS = 60_000
_REDIRECTED = "redirected_to:"
_NOT_WALLS = (None, "structural_failure", "parked_domain", "http_error")  # an empty page, one for sale, an error page


def search(endpoint: Endpoint, query: str, count: int) -> SearchResult:
    body = endpoint.call("/v1/search", {"query": query, "limit": count})
    data = field(body, "data")  # the list itself from the hosted API
    found = endpoint.listed(data if isinstance(data, list) else field(data, "results"))
    sources = (
        source(item, text(item, "snippet") or text(item, "description"), text(item, "publishedDate")) for item in found
    )
    return SearchResult(tuple(sources), text(body, "answer") or text(data, "answer"))


def scrape(
    client: Client, provider: Provider, destination: Destination, job: Job, check_redirect: Callable[[str], None]
) -> FetchResult:
    url = ada_url.normalize_url(destination.url or "")  # the spelling that was judged, which every parser reads alike
    max_bytes = client.guard.config.fetch.max_response_bytes
    left_ms = max(1, min(int((job.deadline - time.monotonic()) * 1000), _LONGEST_DEADLINE_MS))
    endpoint = Endpoint(API, provider, client, job)
    request = {"url": url, "formats": ["markdown"], "deadlineMs": left_ms}
    answer = endpoint.post("/v1/scrape", request, max(MAX_REPLY, 2 * max_bytes))
    for reported in _reported_urls(answer.body):
        if reported not in (url, destination.url):
            check_redirect(reported)
            url = reported
    if _is_bot_wall(answer):
        raise endpoint.error(
            Code.BOT_CHALLENGE, f"{destination.host} answered with a bot challenge in place of the page"
        )
    status = field(answer.body, "data", "metadata", "statusCode")
    if answer.status != 200 or not isinstance(status, int):  # a page's 404 comes as `success: false`, with a status
        if (text(answer.body, "error") or "").startswith("Unsupported content type"):
            raise endpoint.error(Code.UNSUPPORTED_CONTENT, "the page is not of a type that it can read")
        raise endpoint.failure(answer)
    content = (text(answer.body, "data", "markdown") or "").encode()
    if not content and field(answer.body, "success") is False:
        job.warnings.append("fastCRW found nothing usable in the page")
    return FetchResult(url, status, "text", content[:max_bytes].decode(errors="ignore"), len(content) > max_bytes)


def _reported_urls(body: object) -> list[str]:
    """`sourceURL` stays the URL that was asked for; a change of host shows only among the warnings."""
    data = field(body, "data")
    notes = [text(note) for part in (data, body) for note in (*items(part, "warnings"), field(part, "warning"))]
    moved = [note.removeprefix(_REDIRECTED).strip() for note in notes if note and note.startswith(_REDIRECTED)]
    return list(dict.fromkeys(filter(None, (text(data, "metadata", "sourceURL"), *moved))))


def _is_bot_wall(answer: Answer) -> bool:
    vendor = text(answer.body, "data", "block", "vendor")
    code = text(answer.body, "errorCode") or text(answer.body, "error_code")
    return code == "anti_bot" or (vendor not in _NOT_WALLS and not field(answer.body, "success"))
