"""A guarded search: the query is decided, the providers are tried in order, and the results are filtered."""

import time
from collections.abc import Iterable

import ada_url
from msgspec.structs import replace

from netguard.model import Fault, Outcome, Reason, ToolCall, Verdict
from netguard.scan.tools import read_fetch_url
from netguard.web.client import Client, Job
from netguard.web.providers import crw, deepseek, exa, perplexity, tavily
from netguard.web.providers.api import Endpoint
from netguard.web.results import Code, SearchResult, Source, WebError, WebRefused

MAX_RESULTS = 20  # the most that every provider takes
MAX_SOURCES = 200  # looked at, of one reply
MAX_SNIPPET = 2000  # characters

_PROVIDERS = {
    "crw": (crw.API, crw.search),
    "deepseek": (deepseek.API, deepseek.search),
    "exa": (exa.API, exa.search),
    "perplexity": (perplexity.API, perplexity.search),
    "tavily": (tavily.API, tavily.search),
}


class Searcher:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._guard = client.guard
        self._settings = client.guard.config.search

    def search(self, query: str, max_results: int, job: Job) -> SearchResult:
        if max_results < 1:
            raise WebError(Code.INVALID_QUERY, "the number of results must be at least 1")
        count = min(max_results, MAX_RESULTS)
        self._check_query(query, job)
        found = self._ask_in_turn(query, count, job)
        unique: dict[str, Source] = {}
        for source in found.sources[:MAX_SOURCES]:
            unique.setdefault(source.url, source._replace(snippet=source.snippet and source.snippet[:MAX_SNIPPET]))
        kept = self._permitted(unique.values(), job)
        if dropped := len(unique) - len(kept):
            job.warnings.append(f"dropped {dropped} of {len(unique)} results, which the policy would not let you fetch")
        unjudged = len(found.sources) > MAX_SOURCES
        # An answer may quote a source that was dropped.
        return SearchResult(tuple(kept[:count]), None if dropped or unjudged else found.content, len(kept) > count)

    def _check_query(self, query: str, job: Job) -> None:
        limit = self._settings.max_query_length
        if len(query) > limit:
            fault = Fault(Reason.QUERY_LENGTH, f"the query is longer than {limit:,} characters. Shorten it.")
            raise WebRefused(self._guard.decide([fault], job.caller, firm=True))
        if not query.strip() or query.encode(errors="replace").decode() != query:
            raise WebError(Code.INVALID_QUERY, "the query is empty, or is not valid Unicode text")
        caller = replace(job.caller, tool="web_search")  # the name by which the scanner knows a query
        decision = self._guard.check_call(ToolCall(caller, {"query": query}, job.caller.cwd or "", {}))
        job.warnings.extend(decision.warnings)
        if decision.blocked:
            raise WebRefused(decision)

    def _ask_in_turn(self, query: str, count: int, job: Job) -> SearchResult:
        providers = self._settings.providers
        failures: list[WebError] = []
        for position, provider in enumerate(providers):
            # One that hangs must leave time for those behind it.
            now = time.monotonic()
            turn = job._replace(deadline=now + (job.deadline - now) / (len(providers) - position))
            api, search = _PROVIDERS[provider.name]
            try:
                found = search(Endpoint(api, provider, self._client, turn), query, count)
            except WebError as error:
                failures.append(error)
            else:
                job.warnings.extend(f"{error} [{error.code}]; {api.title} answered instead" for error in failures)
                return found
        raise _together(failures)

    def _permitted(self, sources: Iterable[Source], job: Job) -> list[Source]:
        """Those that could be fetched. Nothing connects to a result, so only objections are recorded."""
        pages = [
            (source._replace(url=url), read_fetch_url(url, self._guard.config.fetch.max_url_length))
            for source in sources
            if (url := _as_browsers_read(source.url))
        ]
        rulings = self._guard.preview([subject for _, subject in pages], job.caller).rulings
        objections = [ruling.subject for ruling in rulings if ruling.verdict is not Verdict.ALLOWED]
        decision = self._guard.decide(objections, job.caller)
        job.warnings.extend(decision.warnings)
        refused = {ruling.subject for ruling in decision.rulings if ruling.outcome is Outcome.BLOCKED}
        return [source for source, subject in pages if subject not in refused]


def _as_browsers_read(url: str) -> str | None:
    # `https://allowed.example\@denied.example` must not mean one host here and another to whoever opens it.
    try:
        normal = ada_url.normalize_url(url)
    except ValueError:
        return None
    return (url if normal == f"{url}/" else normal) if normal.startswith(("http://", "https://")) else None


def _together(failures: list[WebError]) -> WebError:
    if not failures:
        return WebError(
            Code.UNAVAILABLE,
            f"the policy names no search provider; set `search.providers` to any of {', '.join(_PROVIDERS)}",
        )
    if len(failures) == 1:
        return failures[0]
    chief = min(failures, key=lambda error: error.code is Code.KEY_MISSING)
    lines = "".join(f"\n  {error} [{error.code}]" for error in failures)
    return WebError(chief.code, f"every search provider failed:{lines}")
