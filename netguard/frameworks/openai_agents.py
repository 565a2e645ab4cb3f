"""The OpenAI Agents SDK: `agent = guard_agent(Agent(...))`.

The SDK has guardrails only for function tools, and sets them tool by tool. So each kind of tool is wrapped here.
"""

import copy
import inspect
import json
import shlex
from collections.abc import Callable
from typing import Any, TypeVar, Unpack

import agents

from netguard.frameworks.checker import Checker, Options
from netguard.guard import Guard

A = TypeVar("A", bound=agents.Agent[Any])

_MARK = "_netguard_guarded"


def guard_agent(agent: A, guard: Guard | None = None, **options: Unpack[Options]) -> A:
    """Checks every call of its tools and MCP servers, and those of the agents that it hands off to or uses as tools.

    It changes these agents in place. Tools that are added later, or given to a clone, are checked too.
    An agent keeps its first guard, as do its clones, so another guard or other options for it raise ValueError.
    """
    if hasattr(agent, _MARK) and (guard or options):
        raise ValueError(f"the agent `{agent.name}` already has a guard; call `guard_agent` on an agent that has none")
    _Wrapper(Checker("openai-agents", guard, **options)).agent(agent)
    return agent


class _Wrapper:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._guardrail = agents.ToolInputGuardrail(self._check_function, name="netguard")

    def agent(self, agent: agents.Agent[Any]) -> None:
        """The SDK asks an agent for its tools before each turn. A subclass that hears of it also outlives `clone`."""
        if hasattr(agent, _MARK):  # agents may hand off to each other
            return
        kind = type(agent)

        async def get_all_tools(asked: agents.Agent[Any], context: Any) -> Any:
            self._parts_of(asked)
            return await kind.get_all_tools(asked, context)

        agent.__class__ = type(kind.__name__, (kind,), {"get_all_tools": get_all_tools, _MARK: True})
        self._parts_of(agent)

    def _parts_of(self, agent: agents.Agent[Any]) -> None:
        if not all(hasattr(tool, _MARK) for tool in agent.tools):
            agent.tools = [tool if hasattr(tool, _MARK) else self._tool(tool) for tool in agent.tools]
        for server in agent.mcp_servers:
            server.tool_input_guardrails = self._with_guardrail(server.tool_input_guardrails)
        for inner in (*agent.handoffs, *(getattr(tool, "_agent_instance", None) for tool in agent.tools)):
            if isinstance(inner, agents.Agent):
                self.agent(inner)
            elif isinstance(inner, agents.Handoff) and not hasattr(inner, _MARK):
                self._handoff(inner)

    def _tool(self, original: Any) -> Any:
        tool = copy.copy(original)  # another agent may share it
        setattr(tool, _MARK, True)
        if isinstance(tool, agents.FunctionTool):
            tool.tool_input_guardrails = self._with_guardrail(tool.tool_input_guardrails)
        elif isinstance(tool, agents.ShellTool) and tool.executor:
            tool.executor = self._before(tool.executor, _shell_call)
        elif isinstance(tool, agents.LocalShellTool):
            tool.executor = self._before(tool.executor, _local_shell_call)
        elif isinstance(tool, agents.CustomTool):
            tool.on_invoke_tool = self._before(
                tool.on_invoke_tool, lambda context, text: (tool.name, {"input": text}, context.tool_call_id)
            )
        elif isinstance(tool, agents.ApplyPatchTool):
            tool.editor = _Editor(tool.editor, self._checker)
        return tool

    def _handoff(self, handoff: agents.Handoff[Any, Any]) -> None:
        """Its agent is known only once it is invoked."""
        invoke = handoff.on_invoke_handoff

        async def guarded(context: Any, arguments: str) -> Any:
            self.agent(agent := await invoke(context, arguments))
            return agent

        handoff.on_invoke_handoff = guarded
        setattr(handoff, _MARK, True)

    def _with_guardrail(self, guardrails: list[Any] | None) -> list[Any]:
        return [*(each for each in guardrails or () if each.name != self._guardrail.name), self._guardrail]

    def _before(self, run: Callable[..., Any], read: Callable[..., tuple[str, dict[str, object], str]]) -> Any:
        """`read` gives the tool's name, its arguments and the call's id. A refusal becomes the tool's output."""

        async def guarded(*given: Any) -> Any:
            name, arguments, call_id = read(*given)
            refusal = await self._checker.refusal_async(name, arguments, _session(), call_id)
            return refusal or await _result(run(*given))

        return guarded

    async def _check_function(self, data: agents.ToolInputGuardrailData) -> agents.ToolGuardrailFunctionOutput:
        context = data.context
        try:
            arguments = json.loads(context.tool_arguments or "{}")
        except ValueError:
            arguments = context.tool_arguments  # a tool of the user's own may read it all the same
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
        session = (context.run_config and context.run_config.group_id) or _session()
        if refusal := await self._checker.refusal_async(context.tool_name, arguments, session, context.tool_call_id):
            return agents.ToolGuardrailFunctionOutput.reject_content(refusal)
        return agents.ToolGuardrailFunctionOutput.allow()


class _Editor:
    """An `ApplyPatchEditor` that will not touch netguard's own files."""

    def __init__(self, editor: Any, checker: Checker) -> None:
        self._editor, self._checker = editor, checker

    async def create_file(self, operation: Any) -> Any:
        return await self._apply("Add", operation, self._editor.create_file)

    async def update_file(self, operation: Any) -> Any:
        return await self._apply("Update", operation, self._editor.update_file)

    async def delete_file(self, operation: Any) -> Any:
        return await self._apply("Delete", operation, self._editor.delete_file)

    async def _apply(self, verb: str, operation: Any, run: Callable[[Any], Any]) -> Any:
        moved = f"*** Move to: {operation.move_to}\n" if operation.move_to else ""
        patch = f"*** Begin Patch\n*** {verb} File: {operation.path}\n{moved}{operation.diff or ''}\n*** End Patch"
        if refusal := await self._checker.refusal_async("apply_patch", {"patch": patch}, _session(), None):
            return agents.ApplyPatchResult("failed", refusal)
        return await _result(run(operation))


def _shell_call(request: Any) -> tuple[str, dict[str, object], str]:
    return "run_shell_commands", {"commands": list(request.data.action.commands)}, request.data.call_id


def _local_shell_call(request: Any) -> tuple[str, dict[str, object], str]:
    action = request.data.action
    command = shlex.join(["env", *(f"{name}={value}" for name, value in action.env.items()), *action.command])
    return "bash", {"command": command, "workdir": action.working_directory}, request.data.call_id


def _session() -> str | None:
    """The conversation's id if the run has one, else its trace's. With tracing off there is neither."""
    trace = agents.get_current_trace()
    if trace is None or trace.trace_id == "no-op":
        return None
    return str(getattr(trace, "group_id", None) or trace.trace_id)


async def _result(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
