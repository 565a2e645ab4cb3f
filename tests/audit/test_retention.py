import os
import time

import pytest

from netguard import Guard
from tests.audit.support import HOUR, events, files, own, visit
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
