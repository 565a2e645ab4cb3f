"""Exa's search API."""

from netguard.web.providers.api import Api, Endpoint, field, items, source, text
from netguard.web.results import SearchResult

API = Api(
    "Exa",
    "https://api.exa.ai",
    is_credit_spent=lambda answer: text(answer.body, "tag") in ("NO_MORE_CREDITS", "API_KEY_BUDGET_EXCEEDED"),
    headers=lambda key: {"x-api-key": key},
)


def search(endpoint: Endpoint, query: str, count: int) -> SearchResult:
    request = {"query": query, "type": "auto", "numResults": count, "contents": {"highlights": {"maxCharacters": 500}}}
    found = endpoint.listed(field(endpoint.call("/search", request), "results"))
    return SearchResult(tuple(source(item, _highlights(item), text(item, "publishedDate")) for item in found))


def _highlights(item: object) -> str | None:
    return " ".join(filter(None, map(text, items(item, "highlights")))) or None
