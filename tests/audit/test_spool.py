import collections
import contextlib
import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from msgspec.structs import replace

from netguard import Guard, locks
from netguard.model import Caller, Destination
from tests.audit.support import HOUR, SPOOL, T0, all_records, files, visit
from tests.support import netguard, records

SMALL = "{mode: enforce, allow: ['*'], log: {maxSegmentBytes: 8000}}"

# The writers are forked from one guard that has its files open, the harder case for a lock.
WRITERS = """
import os, sys
from netguard import Guard
from netguard.model import Caller, Destination
guard = Guard.load()
guard.decide([Destination("a.example")], Caller("bash", call_id="parent"))
for writer in range(16):
    if not os.fork():
        for number in range(100_000 if writer < 6 else 150):
            call = f"{writer}-{number}"
            if not guard.decide([Destination("a.example")], Caller("bash", call_id=call)).blocked:
                os.write(1, f"{os.getpid()} {call}\\n".encode())
        os._exit(0)
for _ in range(16):
    os.wait()
"""


def sequences(home):
    return [record["unmapped"]["netguard"]["chain"]["sequence"] for record in all_records(home)]


def test_sixteen_writers_through_rotations_and_kills_lose_and_repeat_nothing(guard_with, home):
    guard_with("{mode: enforce, allow: ['*'], log: {maxSegmentBytes: 60000}}")
    acknowledged, killed = [], 0
    with subprocess.Popen([sys.executable, "-c", WRITERS], stdout=subprocess.PIPE, text=True) as parent:
        for line in parent.stdout:
            pid, call = line.split()
            acknowledged.append(call)
            writer, number = map(int, call.split("-"))
            if writer < 6 and number == 20 + 25 * writer:
                os.kill(int(pid), signal.SIGKILL)
                killed += 1
    logged, uids = collections.Counter(), set()
    for line in (line for file in files(home) for line in file.read_bytes().splitlines()):
        with contextlib.suppress(ValueError):  # a kill may tear a line
            logged[json.loads(line)["unmapped"]["netguard"]["call_id"]] += 1
            uids.add(json.loads(line)["metadata"]["uid"])
    assert killed == 6 and len(acknowledged) > 1500 and len(files(home)) > 20
    assert set(acknowledged) <= set(logged) and set(logged.values()) == {1} and len(uids) == len(logged)
    result = netguard("verify")
    assert (result.returncode, f"{len(logged):,} records intact" in result.stdout) == (0, True), result.stdout


def test_threads_and_guards_share_one_chain(guard_with, home):
    guards = [guard_with(SMALL), Guard.load()]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: visit(guards[number % 2], "a.example"), range(200)))
    assert sequences(home) == list(range(1, 201))
    assert {file.stat().st_mode & 0o777 for file in files(home)} == {0o600}


def test_a_torn_line_costs_no_other_record(guard_with, home):
    guard = guard_with("")
    visit(guard, "a.example")
    with (home / SPOOL).open("ab") as spool:
        spool.write(b'{"time":17')
    visit(guard, "b.example")
    report = json.loads(netguard("report", "--json").stdout)
    assert (report["by_destination"], report["unreadable_lines"]) == ({"a.example": 1, "b.example": 1}, 1)


def test_a_full_disk_refuses_the_call_and_the_log_recovers(guard_with, home):
    visit(guard_with(SMALL), "a.example")
    script = f"""
import resource
from netguard import Guard
resource.setrlimit(resource.RLIMIT_FSIZE, ({(home / SPOOL).stat().st_size * 2 + 300},) * 2)
print(Guard.load().check("bash", {{"command": "curl a.example:80 a.example:81 a.example:82"}}).message)
"""
    said = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True).stdout
    assert "refused" in said and "File too large" in said
    visit(Guard.load(), "b.example")
    result = netguard("verify")
    assert result.returncode == 0 and result.stdout.startswith("OK 2 records intact")  # none for the refused call


def test_short_writes_are_finished(guard_with, home, monkeypatch):
    write = os.write
    monkeypatch.setattr(os, "write", lambda descriptor, content: write(descriptor, content[:100]))
    visit(guard_with(""), "a.example", "b.example")
    assert sequences(home) == [1, 2]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink(os.devnull, path)])
def test_a_spool_that_is_no_regular_file_fails_closed(guard_with, home, make):
    make(home / SPOOL)
    decision = visit(guard_with(SMALL), "a.example")
    assert decision.blocked and f"cannot write {home / SPOOL}" in decision.message


def test_a_writer_that_never_lets_go_cannot_hang_a_call(guard_with, home, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE", 0.05)
    with (home / SPOOL).open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "held its lock" in visit(guard_with(SMALL), "a.example").message


def test_a_spool_that_cannot_be_renamed_grows_on(guard_with, home, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "rename", refuse)
    assert not visit(guard_with(SMALL), *["a.example"] * 20).blocked
    assert len(records(home)) == 20


@pytest.mark.parametrize("copytruncate", [True, False])
def test_the_chain_runs_on_through_logrotate(guard_with, home, copytruncate):
    guard, spool = guard_with(""), home / SPOOL
    visit(guard, "a.example", "a.example")
    if copytruncate:
        (home / f"{SPOOL}.1").write_bytes(spool.read_bytes())
        os.truncate(spool, 0)
    else:
        spool.rename(home / f"{SPOOL}.1")
    visit(Guard.load(), "a.example")
    visit(guard, "a.example")
    assert sequences(home) == [1, 2, 3, 4] and netguard("verify").returncode == 0


def test_a_clock_that_jumps_back_disturbs_neither_names_nor_chain(guard_with, home):
    guard = guard_with(SMALL)
    for number in range(30):
        visit(guard, "a.example", at=T0 - number * HOUR)
    assert sequences(home) == list(range(1, 31)) and netguard("verify").returncode == 0


def test_a_linked_spool_rotates_beside_its_target(guard_with, home, tmp_path):
    (home / SPOOL).symlink_to(tmp_path / SPOOL)
    visit(guard_with(SMALL), *["a.example"] * 20)
    assert sequences(tmp_path) == list(range(1, 21))
    assert json.loads(netguard("report", "--json").stdout)["decisions"] == 20


def test_nothing_is_deleted_unless_retention_is_set(guard_with, home):
    visit(guard_with(SMALL), *["a.example"] * 30)
    for file in files(home):
        os.utime(file, (0, time.time() - 800 * 86_400))
    visit(Guard.load(), *["a.example"] * 10)
    assert sequences(home) == list(range(1, 41))


def test_a_second_attempt_writes_only_what_is_missing(guard_with, home):
    guard, caller = guard_with(SMALL), Caller("bash", request="00ff")
    targets = [Destination(f"{name}.example") for name in "abc"]
    guard.decide(targets[:2], caller)
    visit(guard, *["other.example"] * 8)
    for _ in range(2):
        guard.decide(targets, replace(caller, retry=True))
    names = [record["dst_endpoint"]["hostname"] for record in all_records(home)]
    assert [name for name in names if name != "other.example"] == ["a.example", "b.example", "c.example"]


def test_the_file_operations_load_without_posix():
    script = """
import os, sys, types
import netguard.audit.log
del sys.modules["netguard.audit.offsets"], sys.modules["netguard.locks"], os.pread, os.pwrite
sys.platform, sys.modules["fcntl"], sys.modules["msvcrt"] = "win32", None, types.ModuleType("msvcrt")
import netguard.audit.offsets, netguard.locks
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_first_sighting_that_could_not_be_written_is_still_new(guard_with, home):
    guard = guard_with(SMALL)
    (home / SPOOL).mkdir()
    assert "cannot be recorded" in visit(guard, "a.example").warnings[0]
    (home / SPOOL).rmdir()
    visit(guard, "a.example", "b.example")
    assert sequences(home) == [1, 2] and records(home)[0]["is_alert"]
