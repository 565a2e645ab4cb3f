"""LangChain: `create_agent(model, tools, middleware=[NetguardMiddleware()])`."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import ToolMessage

from netguard.frameworks.checker import Checker, Options
from netguard.guard import Guard


class NetguardMiddleware(AgentMiddleware):
    """Checks every tool call. Put it last, so that it sees the arguments as other middleware leaves them."""

    def __init__(self, guard: Guard | None = None, **options: Unpack[Options]) -> None:
        super().__init__()
        self._checker = Checker("langchain", guard, **options)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        call = request.tool_call
        refusal = self._checker.refusal(call["name"], call["args"], _session(request), call["id"])
        return _failure(request, refusal) if refusal else handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        call = request.tool_call
        refusal = await self._checker.refusal_async(call["name"], call["args"], _session(request), call["id"])
        return _failure(request, refusal) if refusal else await handler(request)


def _session(request: ToolCallRequest) -> object:
    run = request.runtime.execution_info
    return run and (run.thread_id or run.run_id)


def _failure(request: ToolCallRequest, refusal: str) -> ToolMessage:
    return ToolMessage(refusal, tool_call_id=request.tool_call["id"], name=request.tool_call["name"], status="error")
