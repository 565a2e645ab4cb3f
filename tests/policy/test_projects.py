"""A git worktree counts as the project that it was made from."""

import os
import shlex
import subprocess

import pytest

from netguard.policy import changes, trust
from tests.support import netguard

WORKSPACE_FILE = b"v: 1\nallow: [a.example]\n"


@pytest.fixture
def checkouts(tmp_path):
    main, worktree = tmp_path / "shop", tmp_path / "elsewhere" / "task"
    (main / "api").mkdir(parents=True)
    (main / "api" / ".netguard.yml").write_bytes(WORKSPACE_FILE)
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-C", main]
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"], ["worktree", "add", worktree]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    return main, worktree


def is_blocked(guard, cwd, command="curl a.example"):
    return guard.check("bash", {"command": command}, cwd=cwd).blocked


def test_a_projects_allow_entry_holds_in_the_same_folder_of_its_worktree(guard_with, checkouts):
    main, worktree = checkouts
    guard = guard_with(f"mode: enforce\nallow: [{{host: a.example, project: {main}/api}}]")
    assert [is_blocked(guard, cwd) for cwd in (worktree / "api", worktree, worktree.parent)] == [False, True, True]


def test_a_projects_denial_holds_in_its_worktree(guard_with, checkouts):
    main, worktree = checkouts
    guard = guard_with(f"mode: enforce\nallow: ['*']\ndeny: [{{host: a.example, project: {main}}}]")
    assert is_blocked(guard, worktree) and not is_blocked(guard, worktree.parent)
    assert is_blocked(guard, worktree.parent, "cd task && curl a.example")


def test_a_grant_made_in_a_worktree_is_for_the_project(guard_with, checkouts):
    main, worktree = checkouts
    guard = guard_with("mode: enforce")
    changes.allow(["a.example"], scope=changes.Scope(project=str(worktree)))
    assert [is_blocked(guard, cwd) for cwd in (main, worktree, main.parent)] == [False, False, True]


def test_why_sees_that_the_projects_grant_has_lifted_a_refusal_in_its_worktree(guard_with, checkouts):
    main, worktree = checkouts
    assert is_blocked(guard_with("mode: enforce"), worktree)
    assert "netguard allow" in netguard("why").stdout
    changes.allow(["a.example"], scope=changes.Scope(project=str(main)))
    assert "netguard allow" not in netguard("why").stdout


def test_trust_holds_for_the_same_content_in_a_worktree(guard_with, checkouts):
    main, worktree = checkouts
    guard, copy = guard_with("mode: enforce"), worktree / "api" / ".netguard.yml"
    assert is_blocked(guard, copy.parent)
    trust.trust(main / "api" / ".netguard.yml", WORKSPACE_FILE, os.environ)
    assert not is_blocked(guard, copy.parent)
    copy.write_bytes(WORKSPACE_FILE + b"# edited\n")
    assert is_blocked(guard, copy.parent)
    copy.write_bytes(WORKSPACE_FILE)
    assert trust.revoke(copy, os.environ) and is_blocked(guard, copy.parent)


@pytest.mark.parametrize("pointer", ["gitdir: {main}/.git/worktrees/task", "gitdir: {main}/.git", "", "gitdir: \0"])
def test_a_folder_that_git_does_not_know_cannot_claim_to_be_a_worktree(guard_with, checkouts, tmp_path, pointer):
    main, _ = checkouts
    (stranger := tmp_path / "stranger").mkdir()
    (stranger / ".git").write_text(pointer.format(main=main))
    guard = guard_with(f"mode: enforce\nallow: [{{host: a.example, project: {main}}}]")
    decision = guard.check("bash", {"command": "curl a.example"}, cwd=stranger)
    assert decision.blocked and "holds only for another project" in decision.message


@pytest.mark.parametrize("command", ["curl b.example", "terraform plan"])
def test_after_a_move_the_refusal_and_why_give_the_command_that_mends_it(guard_with, tmp_path, command):
    old, new = tmp_path / "shop", tmp_path / "my shop"
    old.mkdir()
    (old / ".netguard.yml").write_bytes(WORKSPACE_FILE)
    guard = guard_with("mode: enforce")
    netguard("allow", "b.example", "--command", "terraform plan", "--project", cwd=old)
    netguard("trust", cwd=old)
    assert "still there" in netguard("trust", "--moved", str(old), str(tmp_path)).stderr
    old.rename(new)
    assert "edited or moved" in guard.check("bash", {"command": "curl a.example"}, cwd=new).message
    assert "--moved" not in guard.check("bash", {"command": "curl c.example"}, cwd=new).message
    advised = guard.check("bash", {"command": command}, cwd=new).message.split("`")[-2]
    assert advised in " ".join(netguard("why", "-n", "1").stdout.split())
    assert "which is not there" in " ".join(netguard("policy", "check").stderr.split())
    assert netguard(*shlex.split(advised)[1:]).returncode == 0
    assert not is_blocked(guard, new, f"{command}; curl a.example")
    old.mkdir()
    (old / ".netguard.yml").write_bytes(WORKSPACE_FILE)
    assert is_blocked(guard, old, command) and is_blocked(guard, old)


def test_a_file_that_was_edited_since_is_not_trusted_by_a_move(guard_with, checkouts):
    main, _ = checkouts
    guard = guard_with("mode: enforce")
    netguard("trust", cwd=main / "api")
    (main / "api").rename(main / "web")
    (main / "web" / ".netguard.yml").write_bytes(WORKSPACE_FILE + b"# edited\n")
    assert netguard("trust", "--moved", str(main / "api"), str(main / "web")).returncode == 1
    assert is_blocked(guard, main / "web")


def test_a_project_can_ask_about_what_is_allowed_and_opens_nothing_until_it_is_trusted(guard_with, tmp_path):
    (project := tmp_path / "shop").mkdir()
    (project / ".netguard.yml").write_text("v: 1\nask: [a.example, b.example, c.example]\n")
    guard = guard_with("mode: enforce\nallow: [a.example]\ndeny: [c.example]")

    def verdicts(cwd, before=""):
        command = f"{before}curl a.example b.example c.example"
        return [ruling.verdict for ruling in guard.check("bash", {"command": command}, cwd=cwd).rulings]

    assert verdicts(project) == ["ask", "denied", "denied"]
    assert "asks about a.example, b.example" in " ".join(netguard("trust", cwd=project).stdout.split())
    assert verdicts(project) == ["ask", "ask", "denied"]
    assert verdicts(tmp_path, "cd shop; ") == ["ask", "denied", "denied"]
    assert verdicts(tmp_path) == ["allowed", "denied", "denied"]
    remedy = guard.check("bash", {"command": "curl b.example"}, cwd=project).rulings[0].remedy
    netguard(*remedy.split()[1:], cwd=tmp_path)
    assert verdicts(project) == ["ask", "allowed", "denied"]


def test_a_projects_ask_entry_that_is_written_as_a_url_still_asks(guard_with, tmp_path):
    (tmp_path / ".netguard.yml").write_text("ask: ['https://a.example/', 'https://b.example/']\n")
    decision = guard_with("mode: enforce\nallow: [a.example]").check(
        "bash", {"command": "curl a.example b.example"}, cwd=tmp_path
    )
    assert [ruling.verdict for ruling in decision.rulings] == ["ask", "denied"]


def test_a_move_names_the_lines_of_the_policy_that_stay_behind(guard_with, tmp_path):
    (old := tmp_path / "shop").mkdir()
    entries = f"allow:\n- {{host: a.example, project: {old}}}\ndeny:\n- {{host: c.example, project: {old}/api}}"
    guard = guard_with(f"mode: enforce\n{entries}")
    netguard("allow", "b.example", "--project", cwd=old)
    new = old.rename(tmp_path / "store")
    assert "--moved" not in guard.check("bash", {"command": "curl a.example"}, cwd=new).message
    warned = " ".join(netguard("trust", "--moved", str(old), str(new)).stderr.split())
    assert f"allow:a.example, at {guard.file}:3," in warned and f"deny:c.example, at {guard.file}:5," in warned
    assert "b.example" not in warned
