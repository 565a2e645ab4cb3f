"""Tavily's search API."""

from netguard.web.providers.api import Api, Endpoint, field, source, text
from netguard.web.results import Code, SearchResult

API = Api("Tavily", "https://api.tavily.com", is_credit_spent=lambda answer: answer.status in (432, 433))

_LONGEST_QUERY = 400


def search(endpoint: Endpoint, query: str, count: int) -> SearchResult:
    if len(query) > _LONGEST_QUERY:
        raise endpoint.error(Code.INVALID_QUERY, f"it takes a query of at most {_LONGEST_QUERY} characters; shorten it")
    body = endpoint.call("/search", {"query": query, "max_results": count})
    found = endpoint.listed(field(body, "results"))
    sources = (source(item, text(item, "content"), text(item, "published_date")) for item in found)
    return SearchResult(tuple(sources), text(body, "answer"))
