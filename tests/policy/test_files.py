"""A policy that is missing, empty or half written never reads as audit mode."""

import pydoc
import shutil
import subprocess
import sys

import pytest

from netguard import Guard, InvalidPolicy
from netguard.policy import files
from tests.support import netguard

POLICY = "allow: ['*']\nmode: enforce\n# " + "padding " * 20 + "\ndeny: [a.example]\n"
SAVER = """
import sys, time
text = open(sys.argv[1]).read()
while True:
    with open(sys.argv[1], "w") as file:
        for start in range(0, len(text), 13):
            file.write(text[start : start + 13])
            file.flush()
            time.sleep(0.0002)
    time.sleep(0.02)
"""


def blocked(guard):
    return guard.check("bash", {"command": "curl a.example"}).blocked


def test_no_denied_call_passes_while_the_policy_is_saved_in_place(guard_with, home):
    guard, versions = guard_with(POLICY), set()
    saver = subprocess.Popen([sys.executable, "-c", SAVER, home / "policy.yaml"])
    try:
        calls = passed = 0
        while calls < 2000 or len(versions) < 10:
            calls += 1
            passed += not blocked(guard)
            versions.add((home / "policy.yaml").stat().st_mtime_ns)
    finally:
        saver.kill()
        saver.wait()
    assert passed == 0


def test_a_file_that_stays_open_for_writing_is_read_once_it_is_quiet(monkeypatch, home):
    monkeypatch.setattr(files, "_QUIET_IF_OPEN", 0.01)
    with open(home / "policy.yaml", "w") as file:
        file.write(POLICY)
        file.flush()
        assert files.read_whole(home / "policy.yaml") == POLICY.encode()


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda file: file.write_text(""), "it is empty"),
        (lambda file: file.write_text("allow: ['*']\n"), "now names no mode"),
        (lambda file: file.unlink(), "now missing"),
    ],
)
def test_a_policy_that_was_in_force_and_is_damaged_refuses(guard_with, home, damage, said):
    running = guard_with(POLICY)
    damage(home / "policy.yaml")
    assert blocked(running)
    fresh = netguard("check", "curl b.example")
    assert fresh.returncode == 2 and said in fresh.stderr
    assert netguard("allow", "b.example").returncode == 1
    assert netguard("policy", "mode", "audit").returncode == 0
    assert not blocked(running)


def test_a_running_guard_outlasts_the_loss_of_its_whole_folder(guard_with, home):
    running = guard_with(POLICY)
    shutil.rmtree(home)
    assert blocked(running)


def test_a_policy_that_was_only_written_counts_as_seen(home):
    netguard("init", "--mode", "enforce")
    (home / "policy.yaml").unlink()
    assert netguard("check", "curl a.example").returncode == 2


@pytest.mark.parametrize("arguments", [("check", "ls"), ("scan", "ls"), ("run", "--", "true"), ("allow", "a.example")])
def test_an_empty_option_is_an_error(arguments):
    done = netguard(arguments[0], "--policy", "", *arguments[1:])
    assert done.returncode == 1 and "it is empty" in done.stderr


def test_an_empty_path_or_variable_is_an_error(monkeypatch):
    with pytest.raises(InvalidPolicy, match="is empty"):
        Guard.load("")
    monkeypatch.setenv("NETGUARD_POLICY", "")
    assert blocked(Guard.load_or_refuse())


def test_a_guard_finds_the_policy_by_the_variables_that_it_is_given(tmp_path):
    folder = tmp_path / ("Library/Application Support" if sys.platform == "darwin" else ".config") / "netguard"
    folder.mkdir(parents=True)
    (folder / "policy.yaml").write_text("mode: enforce\nspoolPath: ~/log.jsonl")
    assert blocked(Guard.load(env={"HOME": str(tmp_path)})) and (tmp_path / "log.jsonl").exists()


def test_help_prints_no_variable(monkeypatch):
    import netguard as package

    monkeypatch.setenv("API_TOKEN", "s3cr3t")
    for name in package.__all__:
        assert "s3cr3t" not in pydoc.render_doc(getattr(package, name)), name
