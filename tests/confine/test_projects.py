"""A run stays in the project in which it started, whatever its command does to the folders."""

import pytest

from tests.confine.support import hook
from tests.lab import servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

REACHED = "for name in entry trusted denied; do curl -sfo /dev/null $name.example.com && echo $name; done; echo -"


@pytest.fixture(autouse=True)
def other_project(lab):
    lab.serve(servers.web(), port=80)
    project = str(lab.home / "other")
    allowed, denied = ({"host": f"{name}.example.com", "project": project} for name in ("entry", "denied"))
    lab.policy(allowed, "denied.example.com", more=f"deny: [{denied}]")
    script = f"""git init -q {project} && cd {project} && echo 'allow: [trusted.example.com]' > .netguard.yml &&
        git add . && git -c user.name=a -c user.email=a@example.com commit -qm first && {NETGUARD} trust"""
    assert lab.call("sh", "-c", script).returncode == 0


@pytest.mark.parametrize("change", ["git -C ../other worktree add -q $PWD", "cd ..; mv work old; ln -s other work"])
def test_the_command_cannot_move_its_run_into_another_project(lab, change):
    done = lab.run("sh", "-c", f"{change}; {REACHED}; sleep 1.2; {REACHED}")
    assert done.stdout.split() == ["denied", "-"] * 2
    assert f"{lab.work} came to count as {lab.home}/other" in done.stderr


def test_a_run_in_a_worktree_has_the_projects_entries_to_the_end(lab):
    assert lab.call("git", "-C", "../other", "worktree", "add", "-q", lab.work).returncode == 0
    done = lab.run("sh", "-c", f"{REACHED}; rm .git; sleep 1.2; {REACHED}")
    assert done.stdout.split() == ["entry", "trusted", "-"] * 2
    assert "came to count" not in done.stderr


def test_netguards_own_fetch_goes_by_the_runs_project_and_not_by_its_folder(lab):
    fetch = f"{NETGUARD} fetch http://$name.example.com >/dev/null && echo $name"
    assert lab.run("sh", "-c", f"cd ../other; for name in entry trusted denied; do {fetch}; done").stdout == "denied\n"


def test_netguards_own_fetch_has_the_agents_session(lab):
    assert lab.call(NETGUARD, "allow", "a.example.com", "--session", "granted").returncode == 0
    fetch = f"{NETGUARD} fetch http://a.example.com/$$ >/dev/null"
    for session, status in (("granted", 0), ("another", 2)):
        assert lab.run("sh", "-c", f"{hook(lab, 'Pre', 'make', session=session)}; {fetch}").returncode == status
