import json
import os
import signal
import subprocess

import pytest
from click.testing import CliRunner

from netguard.report.follow import Follower
from netguard_cli import log
from tests.audit.support import SPOOL, T0, files, visit
from tests.support import NETGUARD, netguard

SMALL = "log: {maxSegmentBytes: 5000}"


def polled(follower):
    return [json.loads(line)["dst_endpoint"]["hostname"] for line in b"".join(follower.poll()).splitlines()]


def test_follows_from_no_file_through_several_rotations_between_looks(guard_with, home):
    guard, follower = guard_with(SMALL), Follower(home / SPOOL)
    for count in (0, 1, 20, 0, 3, 1, 9):
        names = [f"h{count}-{number}.example" for number in range(count)]
        for name in names:
            visit(guard, name)
        assert polled(follower) == names
    follower.close()


def test_waits_for_the_rest_of_a_line_and_survives_copytruncate(guard_with, home):
    guard, spool = guard_with(""), home / SPOOL
    visit(guard, "a.example")
    line = spool.read_bytes()
    spool.write_bytes(line[:100])
    follower = Follower(spool)
    assert polled(follower) == []
    spool.write_bytes(line)
    assert polled(follower) == ["a.example"]
    os.truncate(spool, 0)
    visit(guard, "b.example", "c.example")
    assert polled(follower) == ["b.example", "c.example"]
    follower.close()


def test_tail_shows_the_last_decisions_from_earlier_segments_too(guard_with):
    visit(guard_with(SMALL), *[f"h{number}.example" for number in range(15)])
    shown = [line.split()[3] for line in netguard("tail", "--no-follow").stdout.splitlines()]
    assert shown == [f"h{number}.example:443" for number in range(5, 15)]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_tail_shows_a_last_record_that_has_no_newline(guard_with, home, newline):
    visit(guard_with(""), "a.example", "b.example")
    (home / SPOOL).write_bytes(newline.join((home / SPOOL).read_bytes().splitlines()))
    shown = netguard("tail", "--no-follow").stdout.splitlines()
    assert [line.split()[3] for line in shown] == ["a.example:443", "b.example:443"]


def test_since_shows_all_in_its_window_and_reads_zipped_segments(guard_with, home):
    guard, names = guard_with(SMALL), [f"h{number}.example" for number in range(25)]
    visit(guard, "old.example", at=T0)
    visit(guard, *names)
    subprocess.run(["gzip", files(home)[2]], check=True)
    for options, wanted in (("--since 1h", names), ("--since 1h -n 20", names[5:])):
        shown = netguard("tail", "--no-follow", *options.split()).stdout.splitlines()
        assert [line.split()[3] for line in shown] == [f"{name}:443" for name in wanted]


def test_a_filter_finds_its_few_records_among_many_blocks(guard_with, home):
    guard = guard_with("")
    visit(guard, "rare.example", at=T0, session="early")
    visit(guard, *["busy.example"] * 300)
    for command in (["tail", "--no-follow", "--json"], ["export"]):
        for option in (["--host", "rare.example"], ["--session", "early"], ["--until", "2026-06-01"]):
            assert [json.loads(line)["time"] for line in netguard(*command, *option).stdout.splitlines()] == [T0]


@pytest.mark.parametrize(("host", "shown"), [("rare.example", 1), ("absent.example", 0)])
def test_a_long_search_asks_the_saved_counts(guard_with, home, monkeypatch, host, shown):
    monkeypatch.setattr("netguard.report.follow.BLOCK", 4000)
    monkeypatch.setattr(log, "_BLOCKS_BEFORE_A_BAR", 1)
    visit(guard_with(""), "rare.example", *["busy.example"] * 20)
    (home / SPOOL).write_bytes(b"torn\n" + (home / SPOOL).read_bytes())
    result = CliRunner().invoke(log.tail, ["--no-follow", "--host", host])
    assert (result.stdout.count(host), result.stderr.count("1 unreadable line")) == (shown, 1)
    assert any((home / "rollups").iterdir())


def test_tail_filters_live_decisions_and_ends_on_ctrl_c(guard_with):
    guard = guard_with(f"{SMALL}\nallow: [ok.example]")
    visit(guard, "first.example")
    command = [NETGUARD, "tail", "--verdict", "denied", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as tail:
        try:
            assert "first.example" in tail.stdout.readline()
            visit(guard, *["ok.example"] * 10, "second.example")
            assert "second.example" in tail.stdout.readline()
            tail.send_signal(signal.SIGINT)
            assert (tail.wait(20), tail.stderr.read().strip()) == (130, "")
        finally:
            tail.kill()


def test_tail_warns_once_of_many_unreadable_lines(tmp_path):
    (tmp_path / "log.jsonl").write_text("junk\n" * 50)
    (warning,) = netguard("tail", "--no-follow", "--spool", tmp_path / "log.jsonl").stderr.splitlines()
    assert "skipped 50 unreadable lines" in warning
