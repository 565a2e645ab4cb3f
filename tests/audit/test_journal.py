import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from netguard import Guard
from netguard.audit import keys
from netguard.audit.event import Change, ChangeKind
from netguard.audit.log import record_changes, sign_off
from tests.audit.support import EVENTS, SPOOL, events, files, ocsf_problems, own, visit
from tests.support import NETGUARD, netguard, records

POLICY_EVENTS = ("policy-loaded", "policy-changed", "mode-switch")


def test_every_kind_of_change_is_valid_ocsf_of_its_own_class(guard_with, home):
    log = guard_with("{mode: audit, fleet: {tenantUid: acme, tags: {team: a}}}").log
    for kind in set(ChangeKind) - {ChangeKind.CHECKPOINT}:
        change = Change(kind, ("a.example:443",), ("make",), "session", 1, "s", "/p\ud800", "claude", "git", "/f")
        assert log.record_change(change) is None
    assert log.checkpoint() is None
    assert {own(event)["event"] for event in events(home)} == set(ChangeKind)
    assert [problem for event in events(home) for problem in ocsf_problems(event)] == []
    assert {event["class_uid"] for event in events(home)} == {1008, 3003, 3004, 3005, 5019, 6002}
    assert records(home) == []


def test_a_policy_and_a_mode_switch_are_recorded_once_by_all_processes(guard_with, home):
    for policy in ("mode: enforce", "mode: enforce\nallow: [a.example]", "mode: audit"):
        guard_with(policy)
        racers = [subprocess.Popen([NETGUARD, "check", "curl a.example"], stderr=subprocess.DEVNULL) for _ in range(2)]
        visit(Guard.load(), "a.example")
        for racer in racers:
            racer.wait()
    found = events(home, *POLICY_EVENTS)
    assert [(own(event)["event"], event["is_alert"]) for event in found] == [
        ("policy-loaded", False),
        ("policy-changed", False),
        ("mode-switch", True),
    ]
    assert netguard("verify", "--public-key", home / "signing.pub").returncode == 0


def test_a_change_is_recorded_under_a_policy_that_does_not_load(home):
    (home / "policy.yaml").write_text("mode: [")
    assert record_changes([Change(ChangeKind.UNINSTALL, agent="claude")]) == []
    assert own(*events(home, "uninstall"))["agent"] == "claude"


def test_a_change_that_cannot_be_written_is_a_warning_and_refuses_no_call(guard_with, home):
    (home / EVENTS).mkdir()
    guard = guard_with("{mode: enforce, allow: [a.example]}")
    assert "cannot be recorded" in guard.log.record_change(Change(ChangeKind.INSTALL))
    assert not visit(guard, "a.example").blocked


def test_a_long_list_of_entries_is_split_and_none_is_lost(guard_with, home):
    entries = tuple(f"h{number}.example" for number in range(450))
    guard_with("mode: audit").log.record_change(Change(ChangeKind.GRANT, entries))
    assert tuple(entry for event in events(home, "grant") for entry in event["privileges"]) == entries


def test_a_checkpoint_comes_hourly_while_records_are_written(guard_with, home):
    visit(guard_with("mode: audit"), "a.example")
    visit(Guard.load(), "a.example")
    assert len(events(home, "checkpoint")) == 1
    for note in (home / "heads").glob("*.signed"):
        os.utime(note, (0, note.stat().st_mtime - 3601))
    visit(Guard.load(), "a.example")
    assert [own(event)["covers"][0]["last"] for event in events(home, "checkpoint")] == [1, 3]


def test_a_writer_that_ends_makes_no_folder_anew(guard_with, home):
    visit(guard_with("mode: audit"), "a.example", "a.example")
    shutil.rmtree(home)
    sign_off()
    assert not home.exists()


@pytest.mark.parametrize("removed", ["*", "[dh]*.[jk]*"], ids=["everything", "log and key"])
def test_records_verify_after_the_key_was_removed_under_a_living_writer(guard_with, home, removed):
    guard = guard_with("mode: audit")
    visit(guard, "a.example", "a.example")
    for path in set(home.glob(removed)) - {home / "policy.yaml"}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for note in home.glob("heads/*"):
        os.utime(note, (0, note.stat().st_mtime - 1))  # file times are coarser than this test is quick
    assert not (home / keys.KEY_FILE).exists() and not (home / SPOOL).exists()
    visit(guard, "b.example")
    verified = netguard("verify")
    assert verified.returncode == 0 and "1 record intact" in verified.stdout


def test_rotation_keeps_the_mode_and_the_group(guard_with, home):
    guard = guard_with("log: {maxSegmentBytes: 5000}")
    visit(guard, "a.example")
    group = 4242 if os.geteuid() == 0 else os.getgid()
    os.chown(home / SPOOL, -1, group)
    (home / SPOOL).chmod(0o640)
    visit(guard, *["a.example"] * 8)
    assert len(files(home)) > 2
    assert {(file.stat().st_mode & 0o777, file.stat().st_gid) for file in files(home)} == {(0o640, group)}


ACCOUNT = """
import os, sys
from netguard import Guard
from netguard.model import Caller, Destination
def work(state):
    guard = Guard.load(sys.argv[1], env={"NETGUARD_HOME": state, "HOME": state})
    assert not guard.decide([Destination("a.example")], Caller("bash")).blocked
    assert guard.log.checkpoint() is None
work(sys.argv[2] + "/root")  # which also loads all modules, as the others may not read this Python
for uid in (4001, 4002):
    if not os.fork():
        os.setgid(uid), os.setuid(uid)
        work(f"{sys.argv[2]}/{uid}")
        os._exit(0)
    assert os.wait()[1] == 0
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs other accounts")
def test_accounts_that_share_a_folder_each_get_their_records_and_changes():
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other accounts
        (folder := Path(name)).chmod(0o1777)
        (logs := folder / "log").mkdir()
        logs.chmod(0o1777)
        (folder / "p.yaml").write_text(f"{{mode: enforce, allow: [a.example], spoolPath: '{logs}/{{user}}.jsonl'}}")
        subprocess.run([sys.executable, "-c", ACCOUNT, folder / "p.yaml", folder], check=True)
        assert {file.name: file.stat().st_uid for file in logs.iterdir()} == {
            "root.jsonl": 0,
            EVENTS: 0,
            **{name: uid for uid in (4001, 4002) for name in (f"{uid}.jsonl", f"events.{uid}.ocsf.jsonl")},
        }
        public_keys = [word for key in folder.glob("*/signing.pub") for word in ("--public-key", key)]
        assert netguard("verify", "--spool", logs, *public_keys).stdout.count("1 record intact and signed") == 3
        assert json.loads(netguard("report", "--json", "--spool", logs).stdout)["decisions"] == 3
