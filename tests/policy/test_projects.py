"""A git worktree counts as the project that it was made from."""

import os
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
