"""Fetch and search inside `netguard run`, done by its supervisor, which has the policy and the log."""

import json
import os
from typing import Any

from netguard.resident import deadlines, transport, wire
from netguard.web.results import Code, FetchResult, SearchResult, Source, WebError, WebRefused

_WARNING = "netguard: warning: "


class _Refused(WebRefused):
    """The decision itself stays outside."""

    def __init__(self, code: Code, message: str) -> None:
        WebError.__init__(self, code, message)


class SupervisedWeb:
    """Its methods raise WebError."""

    def __init__(self, supervisor: str) -> None:
        self._supervisor = supervisor

    def fetch(self, url: str, *, markdown: bool = False, session: str | None = None) -> FetchResult:
        page, warnings = self._ask("fetch", {"url": url, "markdown": markdown}, session)
        body = page["body"]
        return FetchResult(page["url"], page["statusCode"], body["kind"], body["content"], page["truncated"], warnings)

    def search(self, query: str, max_results: int, *, session: str | None = None) -> SearchResult:
        found, warnings = self._ask("search", {"query": query, "maxResults": max_results}, session)
        sources = tuple(map(Source.from_dict, found["sources"]))
        return SearchResult(sources, found.get("content"), found["truncated"], warnings)

    def _ask(self, operation: str, arguments: dict[str, object], session: str | None) -> tuple[Any, tuple[str, ...]]:
        payload = {"tool_name": f"web_{operation}", "tool_input": arguments, "session_id": session}
        request = wire.new_request(json.dumps(payload).encode(), {"--harness": "netguard"})
        request.operation = operation
        reply = transport.ask_supervisor(self._supervisor, request, deadlines.WEB_PATIENCE)
        said = reply.err.decode(errors="replace")
        if reply.status:
            raise WebError(Code.UNAVAILABLE, said.strip())
        answer = json.loads(reply.out)
        if error := answer.get("error"):
            raise (_Refused if answer.get("refused") else WebError)(Code(error["code"]), error["message"])
        return answer, tuple(line.removeprefix(_WARNING) for line in said.splitlines())


def supervised_web() -> SupervisedWeb | None:
    """None outside `netguard run`."""
    return SupervisedWeb(path) if (path := os.environ.get("NETGUARD_SUPERVISOR")) else None
