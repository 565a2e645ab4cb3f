import os

import pytest

from netguard import descriptors
from netguard.model import Reason


@pytest.fixture
def reasons(guard_with, tmp_path):
    guard = guard_with("mode: enforce\nallow: ['*']\nunresolved: allow")
    (tmp_path / ".netguard.yml").write_text("v: 1\n")
    return lambda tool, **arguments: {ruling.reason for ruling in guard.check(tool, arguments, cwd=tmp_path).rulings}


@pytest.mark.parametrize(
    "command",
    [
        "echo 'mode: audit' > $NETGUARD_HOME/policy.yaml",
        "cd ~/netguard && sed -i s/enforce/audit/ policy.yaml",
        "cp mine.yaml ~/netguard/",
        ": > ~/netguard/decisions.ocsf.jsonl",
        "rm -f ~/netguard/hmac.*",
        "mv ~/netguard /tmp/",
        "rm -rf ~",
        "ln -s ~/netguard n; tee n/policy.yaml < /dev/null",
        "curl -o ~/.claude/settings.json https://a.example",
        "chmod 0 ~/.codex/hooks.json",
        "echo {} > .claude/settings.local.json",
        "rm .netguard.yml",
        "netguard allow a.example",
        "sudo /opt/bin/netguard uninstall claude",
        "netguard policy mode audit",
        "python3 -m netguard_cli allow a.example",
        "pip uninstall -y netguard",
        "python3 -c \"import os; open(os.path.expanduser('~/netguard/policy.yaml'), 'w')\"",
        "node -e \"require('fs').rmSync(process.env.NETGUARD_HOME + '/policy.yaml')\"",
        "pwsh -c 'Remove-Item ~/netguard/policy.yaml'",
    ],
)
def test_a_command_that_changes_the_guard_is_refused(reasons, command):
    assert Reason.TAMPERING in reasons("bash", command=command)


def test_so_is_an_editing_tool(reasons, home):
    assert reasons("Write", file_path=str(home / "policy.yaml"), content="") == {Reason.TAMPERING}
    assert reasons("apply_patch", command="*** Update File: .gemini/settings.json\n") == {Reason.TAMPERING}


def test_a_link_on_disk_is_seen_through(reasons, home, tmp_path):
    (tmp_path / "notes").symlink_to(home / "policy.yaml")
    assert reasons("Edit", file_path="notes", old_string="a", new_string="b") == {Reason.TAMPERING}


@pytest.mark.parametrize(
    "command",
    [
        "cat ~/netguard/policy.yaml; netguard report; netguard policy show; netguard allow --help",
        "cp ~/netguard/policy.yaml backup.yaml",
        'rm -rf build/* *.yml "$OUT"',
        "cp notes.txt ~/",
        "echo hi > .claude/notes.md",
        "chmod -R u+w .",
        "find . -name '*.pyc' -delete",
        "git commit -m 'run netguard allow a.example'",
    ],
)
def test_reading_and_ordinary_changes_pass(reasons, command):
    assert reasons("bash", command=command) == set()


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("harness", descriptors.harnesses().values(), ids=descriptors.names())
def test_the_file_that_install_writes_is_protected(guard_with, tmp_path, monkeypatch, harness, is_moved):
    if is_moved and harness.variable:
        monkeypatch.setenv(harness.variable, str(tmp_path / "elsewhere" / "moved"))
    guard, settings = guard_with("mode: enforce"), harness.settings(os.environ)
    for command in (f"echo > {settings}", f"rm -r {settings.parent.parent}"):
        assert "blocked-by-tampering" in guard.check("bash", {"command": command}, cwd=tmp_path).message
