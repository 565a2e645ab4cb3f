"""Perplexity's search API."""

from netguard.web.providers.api import Api, Endpoint, field, source, text
from netguard.web.results import SearchResult

API = Api(
    "Perplexity",
    "https://api.perplexity.ai",
    is_credit_spent=lambda answer: text(answer.body, "error", "type") == "insufficient_quota",  # sent as a 401
)


def search(endpoint: Endpoint, query: str, count: int) -> SearchResult:
    body = endpoint.call("/search", {"query": query, "max_results": count, "max_tokens_per_page": 256})
    found = endpoint.listed(field(body, "results"))
    return SearchResult(tuple(source(item, text(item, "snippet"), text(item, "date")) for item in found))
