"""Guarded fetch and search as MCP tools."""

import contextlib
import uuid
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from netguard import __version__, hosts
from netguard.errors import NetguardError
from netguard.guard import Guard, PolicyPath
from netguard.model import Caller, Verdict
from netguard.scan.tools import read_fetch_url
from netguard.web.results import FetchResult, SearchResult, WebAccess, WebError
from netguard.web.search import MAX_RESULTS
from netguard.web.web import DEFAULT_RESULTS, Web, context_from_hook, on_a_thread, working_folder

_READS_THE_WEB = ToolAnnotations(read_only_hint=True, open_world_hint=True)


class Tools:
    """The docstrings of the public methods are what the model reads."""

    def __init__(self, web: WebAccess) -> None:
        self._web = web
        self._session = str(uuid.uuid4())

    async def web_fetch(
        self,
        url: Annotated[str, Field(description="An absolute http or https URL.")],
        format: Annotated[Literal["markdown", "html"], Field(description="For an HTML page.")] = "markdown",
    ) -> CallToolResult:
        """Fetch a web page, if the network policy allows it. Text only, such as HTML, JSON or source code."""
        with _as_tool_errors():
            who = context_from_hook(self._web, "fetch", url, self._session)
            page = await on_a_thread(lambda: self._web.fetch(url, markdown=format == "markdown", **who))
        cut = " (cut short at the size limit)" if page.truncated else ""
        return _reply(f"HTTP {page.status_code} {page.url}{cut}\n\n{page.content}", page)

    async def web_search(
        self, query: str, max_results: Annotated[int, Field(ge=1, le=MAX_RESULTS)] = DEFAULT_RESULTS
    ) -> CallToolResult:
        """Search the web. Results that the network policy refuses are left out."""
        with _as_tool_errors():
            who = context_from_hook(self._web, "search", query, self._session)
            found = await on_a_thread(lambda: self._web.search(query, max_results, **who))
        return _reply(found.to_text(), found)

    async def check_destination(
        self, destination: Annotated[str, Field(description="A URL, a host, or host:port.")]
    ) -> dict[str, Any]:
        """Ask whether the network policy allows a destination. Nothing is looked up, contacted or recorded."""
        assert isinstance(self._web, Web)
        guard = self._web.guard
        written = destination.strip()
        if "://" not in written:
            address = hosts.canonical_address(written) if written.count(":") > 1 else None
            written = f"https://[{address}]" if address and ":" in address else f"https://{address or written}"
        with _as_tool_errors():
            caller = Caller("check_destination", "fetch", session=self._session, cwd=working_folder())
        decision = guard.preview([read_fetch_url(written, guard.config.fetch.max_url_length)], caller)
        ruling = decision.rulings[0]
        allowed = ruling.verdict is Verdict.ALLOWED
        return {
            "destination": ruling.subject.target,
            "allowed": allowed,
            "verdict": ruling.verdict,
            "mode": decision.mode,
            "reason": ruling.reason,
            "rule": ruling.rule and str(ruling.rule),
            "advice": None if allowed else ruling.advice,
        }


def build_server(policy_path: PolicyPath = None, outside: WebAccess | None = None) -> MCPServer[Any]:
    """`outside` does the work where the policy is out of reach; `check_destination` is then left out."""
    tools = Tools(outside or Web(Guard.load(policy_path)))
    server: MCPServer[Any] = MCPServer("netguard", version=__version__, log_level="WARNING")
    server.add_tool(tools.web_fetch, annotations=_READS_THE_WEB)
    server.add_tool(tools.web_search, annotations=_READS_THE_WEB)
    if not outside:
        server.add_tool(
            tools.check_destination, annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False)
        )
    return server


@contextlib.contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except WebError as error:
        raise ToolError(f"{error} [{error.code}]") from None
    except NetguardError as error:
        raise ToolError(str(error)) from None


def _reply(text: str, result: FetchResult | SearchResult) -> CallToolResult:
    notes = "".join(f"netguard: {warning}\n" for warning in result.warnings)
    return CallToolResult(content=[TextContent(type="text", text=notes + text)])
