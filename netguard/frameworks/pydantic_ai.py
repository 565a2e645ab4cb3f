"""pydantic-ai: `Agent(model, capabilities=[Netguard()])`."""

from typing import Any, Unpack

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from netguard.frameworks.checker import Checker, Options
from netguard.guard import Guard


class Netguard(AbstractCapability[Any]):
    """Checks every tool call."""

    def __init__(self, guard: Guard | None = None, **options: Unpack[Options]) -> None:
        self._checker = Checker("pydantic-ai", guard, **options)

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # so that it sees the arguments as the others leave them

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        arguments = to_jsonable_python(args, fallback=str)  # they may have become models, URLs or paths
        session = ctx.conversation_id or ctx.run_id
        if refusal := await self._checker.refusal_async(call.tool_name, arguments, session, call.tool_call_id):
            raise ToolFailed(refusal)  # the model reads it, and it uses up no retry
        return args
