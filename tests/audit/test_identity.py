import os
import pwd
import subprocess

import pytest

from netguard.audit.identity import without_credentials
from tests.audit.support import SPOOL, ocsf_problems, own
from tests.support import netguard, records


def git(folder, *words):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *settings, *words], check=True, capture_output=True)


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "shop" / "src").mkdir(parents=True)
    git(folder.parent, "init")
    git(folder, "remote", "add", "fork", "https://git.example.com/me/shop.git")
    git(folder, "remote", "add", "origin", "https://me:s3cret@git.example.com/acme/shop.git")
    return folder.parent


def test_a_record_says_who_where_what_and_why(guard_with, home, project):
    guard = guard_with("mode: enforce\ndeny:\n  - a.example\n  - bad.example\n")
    command = "git push https://bad.example/s3cret s3cret-branch"
    guard.check("bash", {"command": command}, cwd=project / "src", agent="claude")
    (record,) = records(home)
    assert own(record) | {"remote": None} == own(record) | {
        "project": str(project),
        "remote": None,
        "program": "git",
        "command": "git push",
        "access": "write",
        "rule_layer": "user",
        "rule_file": str(home / "policy.yaml"),
        "rule_line": 4,
    }
    assert own(record)["remote"] == "https://git.example.com/acme/shop.git"
    assert ocsf_problems(record) == [] and "s3cret" not in (home / SPOOL).read_text()


def test_a_worktree_has_its_repositorys_remote(guard_with, home, project, tmp_path):
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "worktree", "add", tmp_path / "other")
    guard_with("mode: audit").check("bash", {"command": "curl a.example"}, cwd=tmp_path / "other")
    assert own(records(home)[0])["remote"] == "https://git.example.com/acme/shop.git"


def test_a_pipe_in_place_of_gits_settings_holds_up_no_call(guard_with, home, project):
    (project / ".git" / "config").unlink()
    os.mkfifo(project / ".git" / "config")
    guard_with("mode: audit").check("web_fetch", {"url": "https://a.example"}, cwd=project)
    assert "remote" not in own(records(home)[0])


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://s3cret@git.example.com/a/b", "https://git.example.com/a/b"),
        ("https://me:s3@cret@git.example.com:8443/a.git?token=s3cret#s3cret", "https://git.example.com:8443/a.git"),
        ("ssh://git@[2001:db8::1]:22/a/b", "ssh://[2001:db8::1]:22/a/b"),
        ("git@git.example.com:a/b.git", "git.example.com:a/b.git"),
        ("me:s3cret@git.example.com:a/b.git", "git.example.com:a/b.git"),
        ("https://me:12/s3cret@git.example.com/a", None),
        ("https://me:12/s3?cret@git.example.com/a", None),
        ("ext::helper --token s3cret", None),
        ("/srv/git/a.git", None),
        (r"C:\git\a", None),
    ],
)
def test_a_remote_loses_its_credentials(url, kept):
    assert without_credentials(url) == kept


def test_the_account_is_the_real_one_whatever_the_variables_say(home, monkeypatch):
    for name in ("USER", "LOGNAME", "LNAME", "USERNAME"):
        monkeypatch.setenv(name, "bob")
    netguard("check", "curl a.example")
    assert records(home)[0]["actor"]["user"] == {"name": pwd.getpwuid(os.getuid()).pw_name, "uid": str(os.getuid())}


def test_a_call_in_ci_names_its_job(guard_with, home):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "77", "GITHUB_JOB": "test", "GITHUB_TOKEN": "s3cret"}
    guard_with("mode: audit").check("bash", {"command": "curl a.example"}, env=env)
    assert own(records(home)[0])["job"] == {"system": "github-actions", "uid": "77", "name": "test"}
