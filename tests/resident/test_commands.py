"""`check`, `scan` and `why` through the resident give what they give alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from netguard.resident import server
from tests.harness.payloads import POLICY
from tests.support import NETGUARD, netguard, records

ALONE = {"NETGUARD_RESIDENT": "0"}


@pytest.fixture(autouse=True)
def resident(home, monkeypatch):
    monkeypatch.delenv("NETGUARD_RESIDENT")
    (home / "policy.yaml").write_text(POLICY)
    yield
    server.stop(os.environ)


def start():
    for _ in range(2):
        netguard("scan", "ls")


def run(*arguments, stdin="", env=(), cwd=None):
    """Its outcome, and whether the resident gave it."""
    command = [sys.executable, "-X", "importtime", NETGUARD, *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=os.environ | dict(env), cwd=cwd)
    said = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
    return (done.returncode, done.stdout, said), "| click\n" not in done.stderr.replace("|   ", "| ")


def test_one_command_leaves_no_process_and_a_second_starts_one(home):
    assert not run("check", "ls")[1]
    assert not list(home.glob("resident/*.sock"))
    assert run("check", "ls")[1]


def test_the_answers_are_the_same_with_the_callers_folder_variables_and_input(home, tmp_path):
    start()
    (tmp_path / "job.sh").write_text("curl https://$H/é")
    (tmp_path / "own.yaml").write_text("mode: enforce\nallow: [a.example]\n")
    options = {"env": {"H": "a.example"}, "cwd": tmp_path, "stdin": "\ufeffsh job.sh\r\n"}
    statuses = []
    for line in ("check -", "check --json --policy own.yaml -", "scan -", "why -n 1 b.example"):
        outcome, is_served = run(*line.split(), **options)
        assert is_served
        assert outcome == run(*line.split(), **options | {"env": {"H": "a.example", **ALONE}})[0]
        statuses.append(outcome[0])
    assert statuses == [2, 0, 0, 0]
    assert len(records(home)) == 4
    assert "a.example" in run("why")[0][1]


def test_an_error_is_told_as_without_a_resident(home):
    start()
    assert run("check", "curl", "a.example")[0] == run("check", "curl", "a.example", env=ALONE)[0]
    (home / "policy.yaml").write_text("alow: []")
    status, _, said = run("scan", "-", stdin="curl a.example")[0]
    assert (status, "policy.yaml:1" in said[0]) == (1, True)
    assert run("check", "-", stdin="curl https://github.com")[0][0] == 2


def test_commands_at_once_get_their_own_output():
    start()
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda n: netguard("scan", "--json", f"curl h{n}.example").stdout, range(8)))
    assert all(f"h{n}.example" in out and out.count("\n") == 1 for n, out in enumerate(outputs))
