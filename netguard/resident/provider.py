"""netguard's own fetch and search, served to dsh and to commands inside `netguard run`."""

import functools
import json

from msgspec.structs import replace

from netguard.guard import Guard
from netguard.harness import adapters
from netguard.model import ToolCall
from netguard.resident.wire import Reply
from netguard.web.results import FetchResult, SearchResult, WebError, WebRefused
from netguard.web.web import DEFAULT_RESULTS, Web


def answer(guard: Guard, operation: str, call: ToolCall) -> Reply:
    """The result in dsh's shape, or `{"error": {"code", "message"}, "refused": bool}`."""
    caller = replace(call.caller, source=operation, request=None)
    web, arguments = _web(guard), call.arguments
    result: FetchResult | SearchResult
    try:
        if operation == "fetch":
            markdown = arguments.get("markdown") is True
            result = web.fetch(str(arguments.get("url")), markdown=markdown, caller=caller, cwd=call.cwd)
        else:
            limit = arguments.get("maxResults")
            count = limit if isinstance(limit, int) else DEFAULT_RESULTS
            result = web.search(str(arguments.get("query")), count, caller=caller, cwd=call.cwd)
    except WebError as error:
        return Reply(json.dumps(error.to_dict() | {"refused": isinstance(error, WebRefused)}).encode())
    return Reply(json.dumps(result.to_dict()).encode(), adapters.warning_lines(result.warnings))


@functools.lru_cache(1)
def _web(guard: Guard) -> Web:
    """Keys and proxy settings come from this process: under `netguard run`, the confined side has no say in them."""
    return Web(guard)
