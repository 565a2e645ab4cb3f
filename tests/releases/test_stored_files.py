"""What each release stored still opens, whole. A new release adds a folder; none is ever changed."""

import json
import os
import shutil
from pathlib import Path

import pytest

from netguard import Guard
from netguard.policy.grants import Grants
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


@pytest.mark.parametrize("stored", [path.parent for path in Path(__file__).parent.glob("*/grants.yaml")], indirect=True)
def test_checkpoints_verify_and_grants_and_conditions_hold(stored, home):
    assert netguard("verify", "--public-key", home / "signing.pub").returncode == 0
    grants = Grants(home / "policy.yaml", os.environ)
    grants.file.parent.mkdir()
    (home / "grants.yaml").rename(grants.file)
    guard, calls = Guard.load(), ("granted.example.org", "read.example.org", "-d a read.example.org", "ads.example.com")
    blocked = [guard.check("bash", {"command": f"curl {call}"}, cwd="/var/tmp/shop/app").blocked for call in calls]
    assert blocked == [False, False, True, True]
