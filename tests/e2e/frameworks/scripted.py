"""Runs a program beside a scripted model: `scripted.py FRAMEWORK PROGRAM.py CALLS.json`.

The program finds `model` and `prompt` defined. The model makes each call in turn, and all that it read is printed.
"""

import json
import sys
from pathlib import Path

read = []


def langchain(calls):
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            read.append(str(messages[-1].content))
            call = next(calls, None)
            tool_calls = [{"name": call[0], "args": call[1], "id": f"call_{len(read)}"}] if call else []
            return ChatResult(generations=[ChatGeneration(message=AIMessage("done", tool_calls=tool_calls))])

    return Scripted()


def pydantic_ai(calls):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def answer(messages, _info):
        read.append(str(messages[-1].parts[-1].content))
        call = next(calls, None)
        return ModelResponse([ToolCallPart(call[0], call[1], f"call_{len(read)}") if call else TextPart("done")])

    return FunctionModel(answer)


def openai_agents(calls):
    import agents
    from openai.types import responses

    agents.set_trace_processors([])

    def item(call):
        common = {"call_id": f"call_{len(read)}", "id": f"item_{len(read)}", "status": "completed"}
        if call is None:
            text = responses.ResponseOutputText(type="output_text", text="done", annotations=[])
            return responses.ResponseOutputMessage(
                id="end", type="message", role="assistant", status="completed", content=[text]
            )
        if call[0] == "shell":
            return responses.ResponseFunctionShellToolCall(type="shell_call", action=call[1], **common)
        if call[0] == "apply_patch":
            return responses.ResponseApplyPatchToolCall(type="apply_patch_call", operation=call[1], **common)
        arguments = json.dumps(call[1])
        return responses.ResponseFunctionToolCall(type="function_call", name=call[0], arguments=arguments, **common)

    class Scripted(agents.Model):
        async def get_response(self, *_, **given):
            read.append(json.dumps(given["input"][-1]))
            return agents.ModelResponse([item(next(calls, None))], agents.Usage(), None)

        def stream_response(self, *_, **__):
            raise NotImplementedError

    return Scripted()


if __name__ == "__main__":
    framework, program, script = sys.argv[1:]
    model = globals().get(framework, lambda _: None)(iter(json.loads(Path(script).read_text())))
    exec(Path(program).read_text(), {"model": model, "prompt": "go", "__name__": "__main__"})
    print(*read, sep="\n")
