"""The plugin that OpenCode and pi get, in Node, with a hook that misbehaves and a person who answers."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from netguard.harness.install import install
from tests.harness.payloads import POLICY

# Stands in for pi: prints the plugin's answer to each command, and after one that may run, tells it that it has.
HOST = """
const handlers = {}
plugin({ on: (name, handler) => (handlers[name] = handler) })
const context = { cwd: '/', hasUI: true, sessionManager: { getSessionId: () => 's' } }
for (const [command, says] of JSON.parse(process.argv[2])) {
  const event = { toolName: 'bash', toolCallId: command, input: { command }, content: [] }
  const answer = await handlers.tool_call(event, { ...context, ui: { confirm: async () => says } })
  if (!answer) await handlers.tool_result(event, context)
  console.log(JSON.stringify(answer?.reason ?? null))
}
"""


def reasons(folder, calls, command=None):
    text = install("pi").edits[0].after.replace("export default function", "function plugin")
    if command:
        text = re.sub("COMMAND = .*", lambda _: f"COMMAND = {json.dumps(['sh', '-c', command])}", text)
        text = text.replace("120_000", "3_000")
    (folder / "host.mjs").write_text(text + HOST)
    node = Path(os.environ["NETGUARD_E2E_TOOLS"], "harness/node/bin/node")
    printed = subprocess.check_output([node, folder / "host.mjs", json.dumps(calls)], text=True, timeout=120)
    return list(map(json.loads, printed.splitlines()))


@pytest.mark.parametrize(
    "hook", ["exit 1", "kill -SEGV $$", "true", "echo junk", "echo null", "echo []", "exec sleep 60"]
)
def test_whatever_is_no_clear_answer_refuses_the_call(tmp_path, hook):
    (reason,) = reasons(tmp_path, [["ls", True]], hook)
    assert "netguard could not decide" in reason


def test_pi_asks_the_person_and_a_yes_holds(home, tmp_path):
    (home / "policy.yaml").write_text(POLICY)
    calls = [[f"curl https://ask.example.com/{number}", says] for number, says in enumerate([False, True, False])]
    refused, *passed, denied = reasons(tmp_path, [*calls, ["curl https://a.example", True]])
    assert ("netguard asks about" in refused, passed, "netguard refused" in denied) == (True, [None, None], True)
