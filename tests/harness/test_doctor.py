import os
import shutil
from pathlib import Path

import pytest

from netguard import descriptors
from netguard.harness.doctor import examine
from netguard.harness.install import install
from tests.harness.payloads import POLICY
from tests.support import netguard, records


@pytest.fixture(autouse=True)
def enforcing(home, monkeypatch):
    (home / "policy.yaml").write_text(POLICY)
    monkeypatch.setenv("PATH", "/bin")


def said(level, cwd="/"):
    return "\n".join(
        finding.text for _, finding in examine(None, Path(cwd), os.environ).findings if finding.level == level
    )


def test_working_hooks_pass_in_audit_mode_too_and_leave_no_record(home):
    (home / "policy.yaml").write_text("mode: audit")
    for name in descriptors.harnesses().keys() - {"codex"}:
        install(name)
    done = netguard("doctor")
    assert (done.returncode, done.stdout.count("refuses a test call")) == (0, len(descriptors.names()) - 1)
    assert "audit mode" in done.stdout
    assert "--bare" in done.stdout
    assert "  run  " in done.stdout
    assert records(home) == []


def test_no_hook_is_a_problem():
    done = netguard("doctor")
    assert done.returncode == 1
    assert "netguard install" in done.stdout


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("claude", " -I -S ", " -I ' -S ", "did not refuse a test call"),
        ("dsh", "command: [", "command: [[], ", "row is damaged"),
        ("claude", " -I -S ", " -I -S -c pass ", "did not refuse a test call"),
        ("claude", '"command": "/', '"command": "echo hello; /', "did not refuse a test call"),
        ("claude", '"matcher": "*"', '"matcher": "Bash"', "leaves tools out"),
        ("claude", '"block"', '"continue"', "without `onFailure`"),
        ("dsh", '["/', '["/gone/', "does not run"),
        ("dsh", "netguard.mjs", "other.mjs", "another installation"),
        ("codex", "", "", "untrusted"),
        ("claude", '"timeout"', '"async": true, "timeout"', "does not wait"),
        ("claude", '"timeout"', '"if": "Bash(git *)", "timeout"', "only some calls"),
        ("gemini", "120000", "5000", "timeout was lowered"),
        ("pi", "block: true", "block: false", "was changed"),
        ("opencode", "const COMMAND = [", "const COMMAND = [[", "is damaged"),
    ],
)
def test_a_hook_that_does_not_guard(name, old, new, problem):
    (change,) = install(name).edits
    change.file.write_text(change.after.replace(old, new))
    assert problem in said("problem")


@pytest.mark.parametrize(
    ("name", "file", "text", "problem"),
    [
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}', "disables hooks"),
        ("claude", ".claude/settings.json", '{"env": {"NETGUARD_POLICY": "x"}}', "sets NETGUARD_POLICY"),
        ("codex", ".codex/config.toml", "\ufeff[features]\r\nhooks = false", "disables hooks"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // off', "disables hooks"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["netguard"]}}', "disables the hook"),
        ("qwen", ".qwen/settings.json", '{"disableAllHooks": true}', "disables hooks"),
        ("copilot", ".claude/settings.json", '{"disableAllHooks": true}', "disables hooks"),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}', "disables hooks"),
    ],
)
def test_a_project_that_turns_hooks_off(tmp_path, name, file, text, problem):
    install(name)
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    assert f"{tmp_path / file} {problem}" in said("problem", tmp_path / "src")


@pytest.mark.parametrize(
    ("policy", "problem"),
    [
        ("alow: []", "policy.yaml:1"),
        (f"spoolPath: {os.devnull}/log", "cannot be written"),
        ("hmacKey: {source: env, variable: UNSET}", "UNSET"),
    ],
)
def test_the_policy_that_the_hook_was_installed_with(tmp_path, policy, problem):
    (tmp_path / "policy.yaml").write_text("mode: audit")
    install("claude", tmp_path / "policy.yaml")
    (tmp_path / "policy.yaml").write_text(policy)
    assert problem in said("problem")


def test_a_slip_in_a_workspace_file_is_a_problem(tmp_path):
    (tmp_path / ".netguard.yml").write_text("v: 1\nenforce: true\nalow: [example.com]\n")
    assert ".netguard.yml:3" in said("problem", tmp_path)


def test_full_disk_is_a_problem(monkeypatch):
    full = shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert "is full" in said("problem")


def test_a_variable_that_turns_hooks_off(tmp_path, monkeypatch):
    install("qwen")
    (tmp_path / ".env").write_text("# QWEN_CODE_SIMPLE=1\nQWEN_CODE_SAFE_MODE=1\n")
    assert said("problem", tmp_path).count("turns hooks off") == 1
    monkeypatch.setenv("QWEN_CODE_SIMPLE", "true")
    assert "$QWEN_CODE_SIMPLE turns" in said("problem")


def test_an_entry_that_has_expired_is_noted(home):
    (home / "policy.yaml").write_text("mode: enforce\nallow: [{host: a.example, until: 2020-01-01}]")
    assert "a.example" in said("note")
