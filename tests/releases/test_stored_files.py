"""What each release stored still opens, whole. A new release adds a folder; none is ever changed."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import netguard


@pytest.fixture(
    params=sorted(path.parent for path in Path(__file__).parent.glob("*/policy.yaml")), ids=lambda p: p.name
)
def stored(request, home):
    shutil.copytree(request.param, home, dirs_exist_ok=True)


def test_the_log_is_read_whole(stored):
    report = json.loads(netguard("report", "--json").stdout)
    assert [report[key] for key in ("decisions", "allowed", "blocked", "unreadable_lines")] == [7, 3, 4, 0]
    assert report["by_rule"]["deny:paste.example.com"] == 1


def test_the_policy_decides_as_it_did_and_the_chain_runs_on(stored):
    commands = ("curl https://docs.example.com", "curl paste.example.com", "curl eu-1.example.net:8080")
    assert [netguard("check", command).returncode for command in commands] == [0, 2, 0]
    verified = netguard("verify")
    assert verified.returncode == 0
    assert "10 records" in verified.stdout
