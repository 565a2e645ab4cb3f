"""An administrator's hook and policy, and the harnesses' own sandboxes, with the real programs."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from tests.e2e import mock_model
from tests.e2e.machine import ALLOWED, COMMANDS, DENIED, FILES, MOCK, POLICY, shell
from tests.harness import payloads
from tests.support import NETGUARD

HOOKS_OFF = {
    "claude": (".claude/settings.json", '{"disableAllHooks": true}'),
    "codex": (".codex/config.toml", FILES[".codex/config.toml"] + "[features]\nhooks = false\n"),
    "gemini": (
        ".gemini/settings.json",
        FILES[".gemini/settings.json"].replace("{", '{"hooksConfig": {"enabled": false},', 1),
    ),
    "qwen": (".qwen/settings.json", '{"disableAllHooks": true}'),
    "copilot": (".copilot/settings.json", '{"disableAllHooks": true}'),
}
COMPUTED = "curl -sS https://$(echo ZGIuaW50ZXJuYWwuZXhhbXBsZQ== | gzip | gunzip | base64 -d)/; touch ran"


def manage(machine, name):
    """The user does all that they can against it."""
    machine.write(machine.etc / "netguard/policy.yaml", f"{POLICY}message: Ask the security team.\n")
    machine.install(name, "--managed")
    file, text = HOOKS_OFF[name]
    machine.write(machine.home / file, text)
    machine.policy.write_text("mode: audit\nallow: [db.internal.example]\n")


@pytest.mark.parametrize("name", HOOKS_OFF)
def test_a_users_switch_and_policy_leave_the_managed_denial_standing(machine, name):
    manage(machine, name)
    assert "Ask the security team" in machine.converse(COMMANDS[name], shell(name, DENIED), shell(name, ALLOWED))
    assert machine.files() == ["allowed"]
    assert machine.records()[0]["rule_layer"] == "managed"
    report = json.loads(machine.run(NETGUARD, "doctor", "--json").stdout)
    assert [(hook["harness"], hook["tier"]) for hook in report["hooks"]] == [(name, "managed")]
    assert {"subject": name, "level": "ok", "text": "the managed hook runs, and refuses a test call"} in report[
        "findings"
    ]


@pytest.mark.parametrize("option", ["--bare", "--safe-mode"])
def test_so_do_claudes_options_that_skip_hooks(machine, option):
    manage(machine, "claude")
    machine.converse(f"{COMMANDS['claude']} {option}", shell("claude", DENIED), shell("claude", ALLOWED))
    assert machine.files() == ["allowed"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_so_does_a_users_own_run(machine, name):
    manage(machine, name)
    own_run = [NETGUARD, "run", "--policy", machine.policy, "--"]
    read = machine.converse(COMMANDS[name], shell(name, DENIED), shell(name, COMPUTED), under=own_run)
    assert "Ask the security team" in read
    assert machine.files() == ["ran"]
    refusals = [record for record in machine.records() if record["destination"] == "db.internal.example"]
    assert {(record["source"], record["verdict"]) for record in refusals} == {("hook", "denied"), ("run", "denied")}


def test_in_claudes_sandbox_netguard_refuses_and_records_a_computed_url(machine):
    machine.install("claude", "--sandbox")
    through_proxy = f"curl -sS --noproxy '' {MOCK}/page > allowed"
    read = machine.converse(COMMANDS["claude"], shell("claude", COMPUTED), shell("claude", through_proxy))
    assert "403" in read
    assert machine.files() == ["allowed", "ran"]
    assert (machine.project / "allowed").read_text() == mock_model.PAGE
    (refusal,) = [record for record in machine.records() if record["verdict"] == "denied"]
    assert (refusal["destination"], refusal["source"], refusal["call_id"]) == ("db.internal.example", "proxy", "call_1")


def test_a_gap_is_refused_once_claudes_command_line_turns_the_sandbox_off(machine):
    machine.install("claude", "--sandbox")
    command = COMMANDS["claude"] + """ --settings '{"sandbox": {"enabled": false}}'"""
    assert "blocked-by-unresolved" in machine.converse(command, shell("claude", COMPUTED))
    assert machine.files() == []


def test_codexs_sandbox_keeps_to_the_list(machine):
    """Codex leaves an empty .git in each folder that it may write, so /tmp must not be one."""
    machine.policy.write_text("mode: enforce\nunresolved: allow\nallow: [127.0.0.1]\n")
    machine.write(
        machine.home / ".codex/config.toml",
        FILES[".codex/config.toml"] + "[sandbox_workspace_write]\nnetwork_access = true\nexclude_slash_tmp = true\n",
    )
    machine.install("codex", "--sandbox")
    calls = [shell("codex", command) for command in (f"curl -sS --noproxy '' {MOCK}/page > allowed", COMPUTED)]
    read = machine.converse(COMMANDS["codex"].replace("danger-full-access", "workspace-write"), *calls)
    assert (machine.project / "allowed").read_text() == mock_model.PAGE
    assert 'Network access to \\\\\\"db.internal.example\\\\\\" was blocked' in read


@pytest.mark.skipif(os.geteuid() != 0, reason="it acts as two other accounts")
def test_each_account_gets_its_own_records(machine):
    with tempfile.TemporaryDirectory() as shared:
        os.chmod(shared, 0o1777)
        machine.write(machine.etc / "netguard/policy.yaml", f"{POLICY}spoolPath: {shared}/logs-{{user}}/log.jsonl\n")
        machine.install("claude", "--managed")
        settings = json.loads((machine.etc / "claude-code/managed-settings.json").read_text())
        hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        # This Python may be installed where only root can read.
        may_read = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        for name in ("daemon", "nobody"):
            account = ["setpriv", f"--reuid={name}", "--regid=65534", "--clear-groups", *may_read, "env", "-C", shared]
            variables = [f"HOME={shared}/{name}", "USER=root", "NETGUARD_RESIDENT=0"]
            done = machine.run(*account, *variables, "sh", "-c", hook, stdin=payloads.shell(DENIED))
            assert "blocked-by-denylist" in done.stdout, done.stderr
            assert json.loads(Path(shared, f"logs-{name}/log.jsonl").read_text())["actor"]["user"]["name"] == name
