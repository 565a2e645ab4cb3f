"""What the frameworks share. `tests/e2e` runs the frameworks themselves."""

import asyncio

import pytest

from netguard.frameworks.checker import Checker

pytest_plugins = ["tests.lab.fixtures"]

ASK_AND_SAY_YES = """
from netguard.frameworks.checker import Checker
checker = Checker("ours", None, ask=lambda decision: True)
for host in "ab":
    print(checker.refusal("bash", {"command": f"curl {host}.example.com"}, "s-1", host) is None)
"""


def test_after_a_yes_inside_a_run_the_tool_starts_and_a_refusal_still_holds(lab):
    lab.policy("c.example.com", more="ask: [a.example.com]")
    assert lab.python(ASK_AND_SAY_YES).stdout.split() == ["True", "False"]


ASKED = ("bash", {"command": "curl https://a.example.com"}, "s-1", "c-1")


@pytest.fixture
def guard(guard_with):
    return guard_with("mode: enforce\nask: [a.example.com]")


@pytest.mark.parametrize("answer", [True, False])
def test_an_async_question_is_waited_for(guard, answer):
    async def ask(decision):
        await asyncio.sleep(0)
        return answer

    assert (asyncio.run(Checker("ours", guard, ask=ask).refusal_async(*ASKED)) is None) == answer


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("ask", [lambda decision: "n", lambda decision: asyncio.sleep(0, True)])
def test_text_or_a_question_that_nothing_can_await_is_no_yes(guard, ask):
    with pytest.warns(RuntimeWarning, match="must give True or False"):
        assert "said no" in Checker("ours", guard, ask=ask).refusal(*ASKED)


def test_an_unknown_option_is_not_passed_over(guard):
    with pytest.raises(TypeError, match="no option `policy`"):
        Checker("ours", guard, policy="strict.yaml")
