"""Guarded fetch and search as MCP tools."""

import contextlib
import os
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
from netguard.model import Verdict
from netguard.net.results import FetchResult, SearchResult, WebError
from netguard.net.search import MAX_RESULTS
from netguard.net.web import DEFAULT_RESULTS, Web
from netguard.scan.tools import read_fetch_url

_READS_THE_WEB = ToolAnnotations(read_only_hint=True, open_world_hint=True)


class Tools:
    """The docstrings of the public methods are what the model reads."""

    def __init__(self, policy_path: PolicyPath) -> None:
        self._policy_path = policy_path
        self._web = Web(Guard.load(policy_path))
        self._session = str(uuid.uuid4())

    async def web_fetch(
        self,
        url: Annotated[str, Field(description="An absolute http or https URL.")],
        format: Annotated[Literal["markdown", "html"], Field(description="For an HTML page.")] = "markdown",
    ) -> CallToolResult:
        """Fetch a web page, if the network policy allows it. Text, HTML, JSON and XML only."""
        with self._current() as web:
            page = await web.afetch(url, markdown=format == "markdown", session=self._session)
        cut = " (cut short at the size limit)" if page.truncated else ""
        return _reply(f"HTTP {page.status_code} {page.url}{cut}\n\n{page.content}", page)

    async def web_search(
        self, query: str, max_results: Annotated[int, Field(ge=1, le=MAX_RESULTS)] = DEFAULT_RESULTS
    ) -> CallToolResult:
        """Search the web. Results that the network policy refuses are left out."""
        with self._current() as web:
            found = await web.asearch(query, max_results, session=self._session)
        return _reply(found.to_text(), found)

    async def check_destination(
        self, destination: Annotated[str, Field(description="A URL, a host, or host:port.")]
    ) -> dict[str, Any]:
        """Ask whether the network policy allows a destination. Nothing is looked up, contacted or recorded."""
        with self._current() as web:
            policy, _ = web.guard.policy_in(os.getcwd())
        written = destination.strip()
        if "://" not in written:
            address = hosts.canonical_address(written) if written.count(":") > 1 else None
            written = f"https://[{address}]" if address and ":" in address else f"https://{address or written}"
        ruling = policy.evaluate(read_fetch_url(written, policy.config.fetch.max_url_length))
        allowed = ruling.verdict is Verdict.ALLOWED
        return {
            "destination": ruling.subject.target,
            "allowed": allowed,
            "verdict": ruling.verdict,
            "mode": policy.mode,
            "reason": ruling.reason,
            "rule": ruling.rule,
            "advice": None if allowed else ruling.advice,
        }

    @contextlib.contextmanager
    def _current(self) -> Iterator[Web]:
        """Under the policy as it is now, so that `netguard allow` and `deny` need no restart."""
        try:
            if not self._web.guard.is_current():
                self._web.close()
                self._web = Web(Guard.load(self._policy_path))
            yield self._web
        except WebError as error:
            raise ToolError(f"{error} [{error.code}]") from None
        except NetguardError as error:
            raise ToolError(str(error)) from None


def build_server(policy_path: PolicyPath = None) -> MCPServer[Any]:
    tools = Tools(policy_path)
    server: MCPServer[Any] = MCPServer("netguard", version=__version__, log_level="WARNING")
    server.add_tool(tools.web_fetch, annotations=_READS_THE_WEB)
    server.add_tool(tools.web_search, annotations=_READS_THE_WEB)
    server.add_tool(tools.check_destination, annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    return server


def _reply(text: str, result: FetchResult | SearchResult) -> CallToolResult:
    notes = "".join(f"netguard: {warning}\n" for warning in result.warnings)
    return CallToolResult(content=[TextContent(type="text", text=notes + text)])
