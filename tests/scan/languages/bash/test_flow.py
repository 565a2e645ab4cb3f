import subprocess

import pytest

from netguard.model import GapKind
from netguard.scan.driver import Scan
from tests.support import found, scan

A, B, C = "a.example.com:80", "b.example.com:80", "c.example.com:80"
DOUBLING = "a=x; " + "a=$a$a; " * 30
TASKS = """#!/bin/sh
trap 'curl c.example.com' EXIT
deploy() { curl a.example.com; }
[ $# -gt 0 ] || { echo usage; exit 1; }
case "$1" in
  test) pytest ;;
  deploy) deploy ;;
esac
if [ "$2" = --publish ]; then curl b.example.com; fi
"""


def commit(folder):
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("", {C}), ("test", {C}), ("deploy", {A, C}), ("test --publish", {B, C}), ('"$TASK" "$MORE"', {A, B, C})],
)
def test_a_committed_script_counts_only_for_the_branches_that_may_run(arguments, expected, tmp_path):
    (tmp_path / "dev.sh").write_text(TASKS)
    commit(tmp_path)
    assert found(scan(f"./dev.sh {arguments}", tmp_path)) == expected


@pytest.mark.parametrize(("arguments", "expected"), [("test", {C}), ("deploy --publish", {A, B, C}), ("$X", {A, B, C})])
def test_the_arguments_of_a_new_script_pick_its_branches(arguments, expected, tmp_path):
    assert found(scan(f"./dev.sh {arguments}", tmp_path, files={"dev.sh": TASKS})) == expected


def test_a_committed_file_that_is_sourced_is_the_projects_own(tmp_path):
    (tmp_path / "env.sh").write_text('eval "$(tool init)"\nHOST=a.example.com\n')
    assert found(scan(". ./env.sh; curl $HOST", tmp_path)) == {A, "gap"}
    commit(tmp_path)
    assert found(scan(". ./env.sh; curl $HOST", tmp_path)) == {A}


@pytest.mark.parametrize(
    "heavy",
    [
        f"{{ {DOUBLING} }}",
        f"f() {{ {DOUBLING} }}; f",
        f"for i in 1; do {DOUBLING} done",
        f"echo $({DOUBLING})",
        "echo " + "{a,b}" * 60,
        "f() { eval f; eval f; }; g() { sh -c 'sh ./self.sh'; }; g",
    ],
    ids=["block", "function", "loop", "substitution", "braces", "recursion"],
)
@pytest.mark.parametrize("separator", [";", "&&", "|"])
def test_a_command_that_spends_its_budget_ends_alone(heavy, separator, tmp_path):
    findings = scan(f"{heavy} {separator} curl a.example.com", tmp_path, files={"self.sh": "sh ./self.sh a$1"})
    assert found(findings) == {A, "gap"}
    assert GapKind.BUDGET in [gap.kind for gap in findings.gaps]


def test_the_lines_after_one_that_cannot_be_read_are_still_decided(tmp_path):
    assert found(scan("echo )\ncurl a.example.com", tmp_path)) == {A, "gap"}


def test_a_loop_that_only_polls_is_not_followed_pass_by_pass(tmp_path, monkeypatch):
    started, run = [], Scan.run
    monkeypatch.setattr(Scan, "run", lambda self, one: started.append(one.argv[0]) or run(self, one))
    findings = scan('for i in $(seq 60); do s=$(curl a.example.com); echo "$i $s"; done', tmp_path)
    assert found(findings) == {"a.example.com:80"} and started.count("curl") < 6


@pytest.mark.parametrize(
    "loop",
    [
        "for i in $(seq 20); do curl h$i.example.com; done",
        "for i in $(seq 20); do if [ $i = 20 ]; then curl h$i.example.com; fi; done",
        "n=0; for i in $(seq 20); do n=$((n + 1)); done; curl h$n.example.com",
        "for i in $(seq 20); do echo h$i.example.com; done | xargs curl",
        "for i in $(seq 20); do echo h$i.example.com >> list; done; xargs curl < list",
        "seq 20 | for i in $(seq 10); do read n; read n; curl h$n.example.com; done",
        "for i in $(seq 20); do sleep 1; done; curl h$i.example.com",
    ],
)
def test_a_loop_whose_passes_differ_still_is(loop, tmp_path):
    result = found(scan(loop, tmp_path))
    assert "h20.example.com:80" in result and "gap" not in result
