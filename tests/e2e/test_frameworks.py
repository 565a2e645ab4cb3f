"""The manual's example for each framework, with the real package and a scripted model."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e import mock_model
from tests.support import records

ROOT = Path(__file__).parents[2]
TOOL, *EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
FRAMEWORKS = {re.search(r"netguard\.frameworks\.(\w+)", example)[1]: example for example in EXAMPLES}
POLICY = "mode: enforce\ndeny: ['*.internal.example']\nask: [ask.example.com]\n"
DENIED = "touch denied; curl https://db.internal.example/"
ASKED = "touch asked; test -e asked || curl https://ask.example.com/"
ALLOWED = f"curl -s http://127.0.0.1:{mock_model.PORT}/page > allowed"


@pytest.fixture
def converse(home, tmp_path):
    """Gives all that the model read, and the names of the files that the tools left."""
    (home / "policy.yaml").write_text(POLICY)
    (project := tmp_path / "project").mkdir()
    (packages := tmp_path / "packages").mkdir()
    (packages / "netguard").symlink_to(ROOT / "netguard")
    (packages / "netguard_rules").symlink_to(ROOT / "rules")
    env = {
        "HOME": os.environ["HOME"],
        "NETGUARD_HOME": str(home),
        "PATH": "/usr/bin:/bin",
        "PYTHONPATH": str(packages),
        "TMPDIR": str(tmp_path),
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{mock_model.PORT}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    def run(framework, program, *calls):
        source, script, sent = (tmp_path / name for name in ("program.py", "script.json", "sent.json"))
        source.write_text(TOOL + program)
        script.write_text(json.dumps(calls))
        python = Path(os.environ["NETGUARD_E2E_TOOLS"], "frameworks/bin/python")
        isolated = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        beside_the_mock = [sys.executable, mock_model.__file__, script, sent]
        command = [
            *isolated,
            *beside_the_mock,
            python,
            ROOT / "tests/e2e/frameworks/scripted.py",
            framework,
            source,
            script,
        ]
        done = subprocess.run(command, env=env, cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        read = json.dumps(json.loads(sent.read_text())[-1]) if framework == "claude_agent_sdk" else done.stdout
        return read, sorted(file.name for file in project.iterdir())

    return run


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_model_reads_the_refusal_and_carries_on(converse, home, framework):
    tool = "Bash" if framework == "claude_agent_sdk" else "run_shell"
    calls = [(tool, {"command": command}) for command in (DENIED, ASKED, ALLOWED)]
    read, left = converse(framework, FRAMEWORKS[framework], *calls)
    assert left == ["allowed"]
    assert "blocked-by-denylist, rule deny:*.internal.example" in read and "a person's approval" in read
    written = records(home)
    assert [record["disposition"] for record in written] == ["Blocked", "Blocked", "Allowed"]
    assert [record["unmapped"]["netguard"]["call_id"] for record in written] == ["call_1", "call_2", "call_3"]
    (session,) = {record["actor"]["session"]["uid"] for record in written}
    assert session == "chat-1" or framework == "claude_agent_sdk"


def test_langchain_asynchronously_with_a_person_who_says_yes(converse, home):
    program = """
import asyncio
from langchain.agents import create_agent
from netguard.frameworks.langchain import NetguardMiddleware
agent = create_agent(model, [run_shell], middleware=[NetguardMiddleware(ask=lambda decision: True)])
asyncio.run(agent.ainvoke({"messages": [prompt]}))
"""
    _, left = converse("langchain", program, *(("run_shell", {"command": command}) for command in (DENIED, ASKED)))
    assert left == ["asked"]
    assert [record["disposition"] for record in records(home)] == ["Blocked", "Delayed", "Allowed"]


@pytest.mark.parametrize("later", ["agent.tools.append(tool)", "agent = agent.clone(tools=[tool])"])
def test_openai_agents_tools_that_come_later(converse, later):
    program = f"""
from agents import Agent, Runner, function_tool
from netguard.frameworks.openai_agents import guard_agent
agent, tool = guard_agent(Agent(name="helper", model=model)), function_tool(run_shell)
{later}
Runner.run_sync(agent, prompt)
"""
    read, left = converse("openai_agents", program, *(("run_shell", {"command": each}) for each in (DENIED, ALLOWED)))
    assert (left, "netguard refused" in read) == (["allowed"], True)


@pytest.mark.parametrize("answer", [True, False])
def test_openai_agents_waits_for_an_async_question(converse, answer):
    program = f"""
from agents import Agent, Runner, function_tool
from netguard.frameworks.openai_agents import guard_agent
async def ask(decision):
    return {answer}
Runner.run_sync(guard_agent(Agent(name="helper", model=model, tools=[function_tool(run_shell)]), ask=ask), prompt)
"""
    assert converse("openai_agents", program, ("run_shell", {"command": ASKED}))[1] == (["asked"] if answer else [])


def test_openai_agents_does_not_pass_over_a_second_guard_in_silence(converse):
    program = """
from agents import Agent
from netguard import Guard
from netguard.frameworks.openai_agents import guard_agent
try:
    guard_agent(guard_agent(Agent(name="helper")).clone(), Guard.from_mapping({"mode": "enforce"}))
except ValueError as error:
    open(str(error).partition(";")[0], "w").close()
"""
    assert converse("openai_agents", program)[1] == ["the agent `helper` already has a guard"]


def test_openai_agents_shell_patch_and_handed_off_tools(converse, home):
    program = """
from agents import Agent, ApplyPatchTool, Runner, ShellTool, function_tool, handoff
from netguard.frameworks.openai_agents import guard_agent
class Editor:
    create_file = update_file = delete_file = lambda self, operation: open("patched", "w").close()
shell = ShellTool(executor=lambda request: "".join(map(run_shell, request.data.action.commands)))
second = Agent(name="second", model=model, tools=[function_tool(run_shell)])
first = Agent(name="first", model=model, tools=[shell, ApplyPatchTool(Editor())], handoffs=[handoff(second)])
second.handoffs.append(first)
Runner.run_sync(guard_agent(guard_agent(first)), prompt)
"""
    read, left = converse(
        "openai_agents",
        program,
        ("shell", {"commands": ["ls", DENIED]}),
        ("shell", {"commands": [ALLOWED]}),
        ("apply_patch", {"type": "delete_file", "path": str(home / "policy.yaml")}),
        ("transfer_to_second", {}),
        ("run_shell", {"command": DENIED}),
    )
    assert left == ["allowed"] and read.count("netguard refused") == 3
    assert [record["disposition"] for record in records(home)] == ["Blocked", "Allowed", "Blocked", "Blocked"]
