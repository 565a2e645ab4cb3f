"""What the frameworks share. `tests/e2e` runs the frameworks themselves."""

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
