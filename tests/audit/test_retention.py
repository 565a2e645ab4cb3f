import os
import re
import sys
import time

import pytest

from netguard import Guard
from netguard.audit import retention
from tests.audit.support import HOUR, SPOOL, events, files, own, visit
from tests.support import netguard

DAY = 86_400
SMALL = "mode: audit\nlog: {maxSegmentBytes: 8000%s}"


def age(segments, days):
    for file in segments:
        os.utime(file, (0, time.time() - days * DAY))


def job_guard(tmp_path, retention):
    (tmp_path / "policy.yaml").write_text(SMALL % retention)
    return Guard.load(tmp_path / "policy.yaml")


def test_a_policy_deletes_its_own_old_segments_and_says_so(guard_with, home):
    visit(guard_with(SMALL % ""), *["a.example"] * 20)
    age(files(home)[:2], 8)
    last_old, kept = int(files(home)[1].suffix[1:]), files(home)[2:]
    visit(guard_with(SMALL % ", retainDays: 7"), "a.example")
    assert files(home)[: len(kept) - 1] == kept[:-1]
    assert own(*events(home, "records-expired"))["last_record"] == last_old
    assert netguard("verify").returncode == 0
    assert netguard("verify", "--public-key", home / "signing.pub").returncode == 0


@pytest.mark.parametrize("theirs", ["", ", retainDays: 30"])
def test_another_policys_records_are_kept_for_as_long_as_it_asked(guard_with, home, tmp_path, theirs):
    visit(guard_with(SMALL % theirs), *["a.example"] * 20)
    age(old := files(home)[:-1], 8)
    for _ in range(2):
        visit(job_guard(tmp_path, ", retainDays: 1"), "a.example")
    assert set(old) <= set(files(home))
    assert own(*events(home, "records-kept"))["file"] == str(home / "policy.yaml")


def test_another_policys_records_go_once_their_own_time_is_up(guard_with, home, tmp_path):
    visit(guard_with(SMALL % ", retainDays: 7"), *["a.example"] * 20)
    age(old := files(home)[:-1], 8)
    visit(job_guard(tmp_path, ", retainDays: 1"), "a.example")
    assert set(old).isdisjoint(files(home))


def test_a_clock_that_leaps_ahead_is_believed_only_after_a_day_of_records(guard_with, home, monkeypatch):
    visit(guard_with(SMALL % ", retainDays: 7"), *["a.example"] * 20)
    old, real_time = files(home)[:-1], time.time
    for hours, are_kept in ((0, True), (1, True), (13, True), (26, False)):
        monkeypatch.setattr(time, "time", lambda hours=hours: real_time() + 365 * DAY + hours * HOUR / 1000)
        visit(Guard.load(), "a.example", at=int(time.time() * 1000))
        assert set(old).issubset(files(home)) == are_kept


@pytest.mark.parametrize(("before", "now", "are_kept"), [("", 7, False), (", retainDays: 7", 30, True)])
def test_another_policys_latest_word_counts(guard_with, home, tmp_path, before, now, are_kept):
    """Else two policies that were both given `retainDays` late would wait for each other for ever."""
    for _ in range(10):
        visit(guard_with(SMALL % before), "a.example")
        visit(job_guard(tmp_path, before), "a.example")
    visit(guard_with(SMALL % f", retainDays: {now}"), "a.example")
    age(old := files(home)[:-1], 8)
    visit(job_guard(tmp_path, ", retainDays: 7"), "a.example")
    assert set(old) & set(files(home)) == (set(old) if are_kept else set())
    assert netguard("verify").returncode == 0


@pytest.mark.parametrize("name", ["default", "policy.yaml"])
def test_records_that_name_no_file_go_by_the_policy_that_wrote_them(guard_with, home, tmp_path, name):
    """As 0.1.0 wrote them, before there was a policy file or with one."""
    visit(guard_with(SMALL % ", retainDays: 7"), *["a.example"] * 20)
    for file in (old := files(home)[:-1]):
        text = re.sub(r'"policy_file":"[^"]*",|"retain_days":7,', "", file.read_text())
        file.write_text(text.replace('"name":"policy.yaml"', f'"name":"{name}"'))
    age(old, 8)
    (tmp_path / "job.yaml").write_text(SMALL % ", retainDays: 1")
    visit(Guard.load(tmp_path / "job.yaml"), "a.example")
    assert set(old).isdisjoint(files(home))


@pytest.mark.skipif(sys.platform == "win32", reason="no sticky folders")
def test_another_accounts_segment_in_a_sticky_folder_is_left_to_it(guard_with, home, monkeypatch):
    visit(guard_with(SMALL % ""), *["a.example"] * 20)
    age(old := files(home)[:-1], 8)
    guard, other_account = guard_with(SMALL % ", retainDays: 7"), os.geteuid() + 1
    home.chmod(0o1700)
    monkeypatch.setattr(retention, "_account", lambda: other_account)
    visit(guard, "a.example")
    assert set(old) <= set(files(home))
    assert not events(home, "records-expired")


def test_a_busy_day_is_not_taken_for_a_leap_of_the_clock(guard_with, home, monkeypatch):
    monkeypatch.setattr("netguard.audit.spool.RECENT", 4000)
    monkeypatch.setattr(retention, "_SAMPLE_EVERY", 2000)
    now, guard = int(time.time() * 1000), guard_with(SMALL % "")
    visit(guard, *["a.example"] * 10, at=now - 8 * 24 * HOUR)
    guard = guard_with("mode: audit")
    for hours_ago in range(8 * 24, 0, -4):
        visit(guard, "a.example", at=now - hours_ago * HOUR)
    age(old := files(home)[:-1], 8)
    visit(guard_with("log: {retainDays: 7}"), "a.example")
    assert old and set(old).isdisjoint(files(home))


def test_a_record_that_is_newer_than_the_latest_loading_keeps_its_own_time(guard_with, home, tmp_path, monkeypatch):
    """Two accounts share a policy file. Only one of them sees an edit, which is then taken back."""
    shared = f"spoolPath: {home / SPOOL}\n{SMALL}"
    visit(guard_with(shared % ", retainDays: 365"), "a.example")
    (home / "policy.yaml").write_text(shared % ", retainDays: 3")
    with monkeypatch.context() as other_account:
        other_account.setenv("NETGUARD_HOME", str(tmp_path / "other"))
        visit(Guard.load(home / "policy.yaml"), "a.example")
    visit(guard_with(shared % ", retainDays: 365"), *["a.example"] * 20, at=int(time.time() * 1000) + 1)
    age(old := files(home)[:-1], 8)
    visit(job_guard(tmp_path, ", retainDays: 1"), "a.example")
    assert set(old) <= set(files(home))
