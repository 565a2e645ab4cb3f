"""Hooks as release 0.1.0 wrote them."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import netguard
from netguard.harness.doctor import examine
from netguard.harness.install import install, uninstall
from tests.harness.payloads import POLICY, objection, shell

BOOT = Path(netguard.__file__).with_name("harness") / "boot.py"
OR_REFUSE = """ || sh -c 'echo "netguard could not decide. Ask the user to run: netguard doctor" >&2; exit 2'"""


def test_an_old_hook_guards_and_is_replaced_in_its_place(home):
    (home / "policy.yaml").write_text(POLICY)
    command = shlex.join([sys.executable, "-I", "-S", str(BOOT), "hook", "--harness", "claude", "--home", str(home)])
    old = {"command": command + OR_REFUSE, "type": "command", "timeout": 30, "onFailure": "block"}
    other = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
    file = Path.home() / ".claude/settings.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [old]}, other]}}))

    call = shell("curl https://db.internal.example")
    done = subprocess.run(["sh", "-c", old["command"]], input=call, capture_output=True, text=True)
    assert objection(done.stdout)[0] == "deny"
    report = examine(None, Path("/"), {**os.environ, "PATH": "/bin"})
    assert report.is_ok
    assert "no hook runs after a call" in str(report.findings)

    install("claude")
    ours, kept = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert (str(file) in ours["hooks"][0]["command"], kept) == (True, other)
    uninstall("claude")
    assert json.loads(file.read_text()) == {"hooks": {"PreToolUse": [other]}}
