"""`install --managed`, with the administrator's files moved to a scratch folder."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from netguard import descriptors
from netguard.descriptors import Harness
from netguard.errors import NetguardError
from netguard.harness import ownership, project_variables
from netguard.harness.doctor import examine
from netguard.harness.install import install, uninstall
from tests.harness.payloads import POLICY
from tests.support import netguard

HARNESSES = descriptors.harnesses()
MANAGED = [name for name, harness in HARNESSES.items() if harness.managed.linux]


@pytest.fixture(autouse=True)
def scratch_etc(home, tmp_path, monkeypatch):
    (home / "policy.yaml").write_text(POLICY)
    monkeypatch.setenv("PATH", "/bin")
    monkeypatch.setattr(
        Harness, "managed_file", lambda self: (self.managed.linux and tmp_path / self.managed.linux[1:]) or None
    )
    monkeypatch.setattr(ownership, "_others_can_change", lambda status: bool(status.st_mode & 0o1002 == 0o2))
    monkeypatch.setattr(ownership, "_others_can_read", lambda status: True)


def problems(cwd="/"):
    return "\n".join(each.text for _, each in examine(None, Path(cwd), os.environ).findings if each.level == "problem")


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.parametrize("name", MANAGED)
def test_every_account_can_read_it_and_none_is_named_in_it(name, home):
    umask = os.umask(0o077)
    try:
        (edit,) = install(name, managed=True).edits
    finally:
        os.umask(umask)
    assert (edit.file.stat().st_mode & 0o777, edit.file.parent.stat().st_mode & 0o777) == (0o644, 0o755)
    assert str(home) not in edit.after
    assert not HARNESSES[name].home(os.environ).exists()
    report = examine(None, Path("/"), os.environ).as_json()
    assert report["hooks"] == [{"harness": name, "tier": "managed", "file": str(edit.file), "ok": True}]
    assert not install(name, managed=True).diff
    uninstall(name, managed=True)
    assert "no agent is guarded" in problems()
    events = [
        json.loads(line)["unmapped"]["netguard"] for line in (home / "events.ocsf.jsonl").read_text().splitlines()
    ]
    changes = [(event["event"], event["scope"]) for event in events if "install" in event["event"]]
    assert changes == [("install", "managed"), ("uninstall", "managed")]


@pytest.mark.parametrize(
    "text", ["", 'a = 1\r\n[features] # ours\r\nb = true\r\n[[hooks.PreToolUse]]\r\nmatcher = "x"\r\n']
)
def test_an_administrators_toml_is_kept(text):
    file = HARNESSES["codex"].managed_file()
    write(file, text)
    install("codex", managed=True)
    settings = tomllib.loads(file.read_text())
    assert settings["features"]["hooks"] is True
    assert settings["hooks"]["PreToolUse"][-1]["hooks"][0]["onFailure"] == "block"
    uninstall("codex", managed=True)
    assert (file.read_bytes().decode() if file.exists() else "") == text


@pytest.mark.parametrize(
    ("text", "cause"), [("[features]\nhooks = false", "of your own"), ("hooks = {}", "under a heading")]
)
def test_toml_that_cannot_be_added_to_is_left_alone(text, cause):
    write(HARNESSES["codex"].managed_file(), text)
    with pytest.raises(NetguardError, match=cause):
        install("codex", managed=True)
    assert HARNESSES["codex"].managed_file().read_text() == text


def test_doctor_knows_which_switches_reach_a_managed_hook(monkeypatch):
    install("claude", managed=True)
    write(HARNESSES["claude"].settings(os.environ), '{"disableAllHooks": true}')
    assert problems() == ""
    HARNESSES["claude"].managed_file().chmod(0o666)
    assert "others than root can change" in problems()
    install("gemini", managed=True)
    write(HARNESSES["gemini"].settings(os.environ), '{"hooksConfig": {"disabled": ["netguard"]}}')
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/dev/null")
    assert "disables the hook" in problems()
    assert "makes Gemini CLI skip" in problems()


def test_doctor_sees_that_only_managed_hooks_may_run():
    install("claude")
    write(HARNESSES["claude"].managed_file(), '{"allowManagedHooksOnly": true}')
    assert "lets only managed hooks run" in problems()


def test_sudo_leaves_no_file_in_the_users_home(home, tmp_path, monkeypatch):
    monkeypatch.setattr(ownership, "is_anothers", lambda _: True)
    monkeypatch.setattr(project_variables, "home_of_account", lambda: str(tmp_path / "root"))
    install("claude", managed=True)
    assert [path.name for path in home.iterdir()] == ["policy.yaml"]
    assert list((tmp_path / "root").rglob("events.ocsf.jsonl"))


def test_a_harness_with_no_such_tier_is_an_error():
    with pytest.raises(NetguardError, match="no administrator's settings"):
        install("pi", managed=True)


def test_doctor_prints_json_and_keeps_its_status():
    done = netguard("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["mode"], report["hooks"]) == (1, False, "enforce", [])
    assert [each["subject"] for each in report["findings"] if each["level"] == "problem"] == ["hooks"]
