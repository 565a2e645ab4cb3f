"""DeepSeek's search: one model turn with the web search tool, in Anthropic's message format."""

from netguard.web.client import token
from netguard.web.providers.api import Api, Endpoint, field, items, source, text
from netguard.web.results import Code, SearchResult

API = Api(
    "DeepSeek",
    "https://api.deepseek.com",
    headers=lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
)

_MODEL = "deepseek-flash"  # DeepSeek keeps this name for its current small model


def search(endpoint: Endpoint, query: str, count: int) -> SearchResult:
    """The API takes no count."""
    request = {
        "model": endpoint.model or _MODEL,
        "max_tokens": 4096,
        "messages": [{"role": "user", "content": f"Search the web for: {query}"}],
        "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 5}],
    }
    blocks = items(endpoint.call("/anthropic/v1/messages", request), "content")
    found = _results(blocks, endpoint)
    cited = [citation for block in blocks for citation in items(block, "citations")]
    snippets = {text(citation, "url"): text(citation, "cited_text") for citation in reversed(cited)}
    return SearchResult(tuple(source(item, snippets.get(text(item, "url")), text(item, "page_age")) for item in found))


def _results(blocks: list[object], endpoint: Endpoint) -> list[object]:
    """The content of each search is a list of results, or an object with an `error_code`."""
    searches = [field(block, "content") for block in blocks if text(block, "type") == "web_search_tool_result"]
    found = [item for results in searches for item in items(results) if text(item, "type") == "web_search_result"]
    problems = list(filter(None, (text(each, "error_code") for each in searches)))
    if problems and not found:
        code = Code.RATE_LIMITED if problems[0] == "too_many_requests" else Code.FAILED
        raise endpoint.error(code, f"its search failed ({token(problems[0])})")
    if not any(isinstance(results, list) for results in searches):
        raise endpoint.error(Code.FAILED, "the model answered without searching")
    return found
