import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from netguard import descriptors, jsonc
from netguard.errors import NetguardError
from netguard.harness import formats
from netguard.harness.install import found_harnesses, install, uninstall
from tests.harness.payloads import POLICY, objection, shell
from tests.support import netguard, records

HARNESSES = descriptors.harnesses()
HOOKED = [name for name, harness in HARNESSES.items() if harness.hooks.before]


def settings(name, text=None):
    file = HARNESSES[name].settings(os.environ)
    if text is not None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def entry(name):
    value = jsonc.load(settings(name).read_text())
    for step in installed(name).place:
        value = value[step]
    return value


def installed(name):
    (found,) = formats.of(settings(name)).find(HARNESSES[name], settings(name).read_text())
    return found


def run_installed(name, command):
    """With none of netguard's variables, as a harness started from a desktop would."""
    argv = installed(name).argv
    env = {"HOME": os.environ["HOME"], "NETGUARD_RESIDENT": "0"}
    return subprocess.run(argv, input=shell(command, name), capture_output=True, text=True, env=env, cwd="/")


@pytest.mark.parametrize("name", HOOKED)
def test_the_installed_command_guards_whatever_its_paths_hold(name, tmp_path, monkeypatch):
    odd = tmp_path / "it's a $HOME `id` é"
    odd.mkdir()
    (odd / "p.yaml").write_text(POLICY)
    monkeypatch.setenv("NETGUARD_HOME", str(odd))
    install(name, odd / "p.yaml")
    assert "$HOME" not in settings(name).read_text()
    assert "blocked-by-denylist" in objection(run_installed(name, "curl https://db.internal.example").stdout)[1]
    assert len(records(odd)) == 1
    assert not install(name, odd / "p.yaml").diff


@pytest.mark.parametrize("name", HOOKED)
def test_the_harness_waits_as_long_as_the_hook_is_told(name):
    install(name)
    seconds = int(installed(name).option("--timeout"))
    assert entry(name).get("timeout", entry(name).get("timeoutSec")) in (seconds, seconds * 1000)


def test_the_fail_closed_switches_are_set():
    for name in HOOKED:
        install(name)
    assert entry("claude")["onFailure"] == entry("codex")["onFailure"] == "block"
    assert entry("cursor")["failClosed"] is True
    assert json.loads(settings("cursor").read_text())["version"] == 1


@pytest.mark.parametrize("name", ["gemini", "copilot"])
def test_a_hook_whose_program_is_gone_stops_the_call_and_names_its_settings(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / 'it\'s "a" $HOME `id` é'))
    monkeypatch.setattr(sys, "executable", "/gone/python")
    install(name)
    done = run_installed(name, "ls")
    assert done.returncode == 2
    assert f"take its hook out of {settings(name)}" in (objection(done.stdout)[1] if done.stdout else done.stderr)


@pytest.mark.parametrize(
    "text",
    [
        "{}\n",
        '{"model": "x"}',
        '\ufeff{\r\n\t// mine\r\n\t"hooks": {\r\n\t\t"SessionEnd": [] /* too */\r\n\t}\r\n}\r\n',
        '{\n  "hooks": {\n    "BeforeTool": [\n      {"hooks": [{"command": "other"}]}, // mine\n    ],\n  },\n}\n',
    ],
)
def test_uninstall_gives_back_the_very_bytes(text):
    file = settings("gemini", text)
    file.chmod(0o640)
    install("gemini")
    assert entry("gemini")["name"] == "netguard"
    assert ("// mine" in file.read_text()) == ("// mine" in text)
    assert b"\n" not in file.read_bytes().replace(b"\r\n", b"") or "\r" not in text
    uninstall("gemini")
    assert (file.read_bytes().decode(), file.stat().st_mode & 0o777) == (text, 0o640)


def test_an_entry_written_by_hand_is_taken_over_and_its_neighbours_stay():
    other = {"type": "command", "command": "lint --not-netguard hook"}
    groups = [{"matcher": "Bash", "hooks": [{"type": "command", "command": "/opt/bin/netguard hook"}, other]}]
    file = settings("claude", json.dumps({"hooks": {"PreToolUse": groups}}))
    install("claude")
    first, second = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert (first, second["matcher"]) == ({"matcher": "Bash", "hooks": [other]}, "*")


def test_a_linked_settings_file_stays_a_link(tmp_path):
    (tmp_path / "dotfile").write_text("{}")
    settings("claude").parent.mkdir()
    settings("claude").symlink_to(tmp_path / "dotfile")
    install("claude")
    assert "PreToolUse" in (tmp_path / "dotfile").read_text()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("claude", '{\n"a": }', "line 2: not valid JSON"),
        ("claude", "[]", "must be a JSON object"),
        ("codex", '{"hooks": {"PreToolUse": {}}}', "a list"),
        ("claude", "{}".encode("utf-16"), "not UTF-8"),
        ("pi", "export default 1", "did not write"),
        ("dsh", "a: b", "list of rows"),
        ("dsh", "[{id: a}]", "in brackets"),
    ],
)
def test_settings_that_cannot_be_read_are_named_and_left_alone(name, text, cause):
    before = settings(name, text).read_bytes()
    with pytest.raises(NetguardError, match=f"{settings(name)}: .*{cause}"):
        install(name)
    assert settings(name).read_bytes() == before


def test_the_commands():
    dry = netguard("install", "Codex", "--dry-run")
    assert '+    "PreToolUse": [' in dry.stdout
    assert not settings("codex").parent.exists()
    assert "/hooks" in netguard("install", "codex").stdout
    assert found_harnesses({**os.environ, "PATH": ""}) == ["codex"]
    assert "Removed" in netguard("uninstall", "codex").stdout
    assert json.loads(settings("codex").read_text()) == {}
    assert netguard("install", "codex", "--policy", "missing.yaml").returncode == 1


@pytest.mark.parametrize("name", ["copilot", "opencode", "pi"])
def test_a_file_that_is_netguards_own_goes_whole(name):
    install(name)
    assert installed(name).has_after
    uninstall(name)
    assert not settings(name).exists()


@pytest.mark.parametrize("command", [["install", "claude"], ["hook"], ["doctor"]])
def test_an_empty_policy_option_is_an_error(command):
    done = netguard(*command, "--policy", "", stdin=shell("curl https://a.example"))
    assert done.returncode in (1, 2)
    assert "is empty" in done.stdout + done.stderr
    assert not settings("claude").exists()


@pytest.mark.parametrize(
    "text", ["[]\n", "# mine\n[]\n", "\ufeff- id: a # é\r\n  config: {b: !!js process.env.B}\r\n", "---\n  - id: a\n"]
)
def test_dsh_rows_come_and_go(text):
    file = settings("dsh", text)
    install("dsh")
    rows = yaml.load(file.read_bytes(), yaml.BaseLoader)
    assert Path(rows[-3]["insert"][0]["config"]["command"][3]).is_file()
    assert rows[-2]["config"] == {"searchProvider": "deepseek-official", "fetchProvider": "netguard"}
    assert not install("dsh").diff
    uninstall("dsh")
    assert file.read_bytes().decode() == text


def test_dsh_keeps_the_users_web_settings_and_serves_search_if_the_policy_can(home):
    own = "# é\n- id: web\n  config: {searchProvider: exa}\n"
    own += "- id: tool-web\n  config:\n    fetch: false\n    n: !!js 1+1\n"
    settings("dsh", own)
    assert "    searchProvider: exa\n" in install("dsh").edits[0].after
    assert "    fetch: false\n    n: !!js 1+1\n# netguard ends" in settings("dsh").read_text()
    (home / "policy.yaml").write_text("search: {providers: [tavily]}")
    assert "    searchProvider: netguard\n" in install("dsh").edits[0].after


@pytest.mark.parametrize("name", HARNESSES)
def test_installing_again_keeps_the_hooks_policy_and_home(name, tmp_path, monkeypatch, home):
    (policy := tmp_path / "a $team.yaml").write_text(POLICY)
    install(name, policy)
    monkeypatch.delenv("NETGUARD_HOME")
    again = install(name)
    assert not again.diff
    assert "keeps its `--policy" in again.summary[1]
    (other := tmp_path / "other.yaml").write_text(POLICY)
    install(name, other)
    assert [installed(name).option(option) for option in ("--policy", "--home")] == [str(other), str(home)]
    other.unlink()
    with pytest.raises(NetguardError, match=f"run `netguard uninstall {name}` first"):
        install(name)


def test_a_policy_that_was_named_by_hand_is_kept(tmp_path):
    (policy := tmp_path / "team.yaml").write_text(POLICY)
    hook = {"type": "command", "command": f"netguard hook --policy={policy}"}
    settings("claude", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    install("claude")
    assert installed("claude").option("--policy") == str(policy)


def test_installing_again_keeps_a_status_message_and_drops_what_weakens_the_hook():
    (change,) = install("claude").edits
    change.file.write_text(change.after.replace('"timeout"', '"statusMessage": "Checking", "async": true, "timeout"'))
    install("claude")
    (entry,) = json.loads(change.file.read_text())["hooks"]["PreToolUse"][0]["hooks"]
    assert (entry["statusMessage"], "async" in entry) == ("Checking", False)
