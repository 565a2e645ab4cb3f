"""The dsh plugin in Node, while the process behind it is killed, hung or upgraded."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from netguard.harness import boot
from netguard.harness.formats import dsh_rows
from tests.harness.payloads import POLICY
from tests.support import records

ALLOWED, DENIED = "curl https://github.com", "curl https://db.internal.example"


class Host:
    def __init__(self, command):
        node = Path(os.environ["NETGUARD_E2E_TOOLS"], "harness/node/bin/node")
        script = Path(__file__).with_name("dsh_plugin_host.mjs")
        argv = [node, script, dsh_rows.PLUGIN.as_uri(), json.dumps({"command": command})]
        self.node = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def refusal(self, command):
        print(command, file=self.node.stdin, flush=True)
        return json.loads(self.node.stdout.readline()).get("reason")

    def child(self):
        return int(subprocess.check_output(["pgrep", "-P", str(self.node.pid)]))


@pytest.fixture
def start(home):
    (home / "policy.yaml").write_text(POLICY)
    hosts = []
    yield lambda command=None: hosts.append(Host(command or boot.command("dsh"))) or hosts[-1]
    for host in hosts:
        host.node.communicate(timeout=30)  # an idle plugin does not keep Node up


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_one_process_serves_until_it_fails_and_its_successor_takes_the_call(start, home, number):
    host = start()
    assert host.refusal(ALLOWED) is None
    first = host.child()
    assert "blocked-by-denylist" in host.refusal(DENIED)
    assert host.child() == first
    os.kill(first, number)
    assert host.refusal(ALLOWED) is None
    assert [record["unmapped"]["netguard"]["call_id"] for record in records(home)] == ["call-1", "call-2", "call-3"]


@pytest.mark.parametrize("mode", ["enforce", "audit"])
def test_a_call_that_always_crashes_it_is_refused_only_in_enforce_mode(start, home, mode):
    (home / "policy.yaml").write_text(f"mode: {mode}")
    crash = "import os; from netguard.resident import dsh; dsh.Service.answer = lambda *_: os._exit(1); dsh.main([])"
    assert bool(start([sys.executable, "-c", crash]).refusal("ls")) == (mode == "enforce")
    assert [record["status_code"] for record in records(home)] == ["blocked-by-error"]


def test_a_payload_past_the_limit_is_refused_and_the_next_is_read(start):
    host = start()
    assert "larger than the limit" in host.refusal("x" * 20_000_000)
    assert host.refusal(ALLOWED) is None


def test_a_policy_edit_and_an_upgrade_hold_on_the_next_call(start, home, tmp_path):
    copy = shutil.copytree(Path(boot.__file__).parents[1], tmp_path / "netguard")
    host = start([sys.executable, "-I", "-S", str(copy / "harness/boot.py"), "dsh"])
    assert host.refusal(ALLOWED) is None
    (home / "policy.yaml").write_text("mode: enforce")
    assert host.refusal(ALLOWED)
    with (copy / "__init__.py").open("a") as file:
        file.write('__version__ = "99.0"\n')
    assert host.refusal(ALLOWED)
    assert [record["metadata"]["product"]["version"] == "99.0" for record in records(home)] == [False, False, True]
