import json
import os
import subprocess
import sys

import pytest

from netguard import locks
from netguard.audit.keys import Key
from netguard.audit.stream import Stream
from tests.audit.support import own
from tests.support import netguard, records

POLICY = "{mode: enforce, allow: [a.example], spoolPath: /dev/stdout}"
SERVICE = """
from netguard import Guard
guard = Guard.load()
assert [guard.check("web_fetch", {"url": f"https://{name}.example"}).blocked for name in "aba"] == [False, True, False]
"""


def test_records_on_standard_output_are_sealed_and_signed(guard_with, home, tmp_path):
    guard_with(POLICY)
    output = subprocess.run([sys.executable, "-c", SERVICE], capture_output=True, check=True).stdout
    assert [own(json.loads(line))["verdict"] for line in output.splitlines()] == ["allowed", "denied", "allowed"]
    assert records(home) == []
    (tmp_path / "collected.jsonl").write_bytes(output)
    (tmp_path / "events.ocsf.jsonl").write_bytes((home / "events.ocsf.jsonl").read_bytes())
    verified = netguard("verify", "--spool", tmp_path, "--public-key", home / "signing.pub")
    assert verified.returncode == 0 and "3 records intact and signed" in verified.stdout


def test_a_hook_keeps_its_answer_clean_and_its_record(guard_with, home):
    guard_with(POLICY)
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "curl a.example"}}
    answer = netguard("hook", stdin=json.dumps(call))
    assert answer.returncode == 0 and "class_uid" not in answer.stdout and len(records(home)) == 1


def test_where_standard_output_leads_nowhere_the_records_go_to_the_file(guard_with, home):
    guard_with(POLICY)
    subprocess.run([sys.executable, "-c", SERVICE], stdout=subprocess.DEVNULL, check=True)
    assert len(records(home)) == 3


def test_a_reader_that_stalls_hangs_no_call(monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE", 0.01)
    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb"), pytest.raises(OSError, match="nothing reads it"):
        Stream(writer).append([b'{"unmapped":{"netguard":{"v":1}}}'] * 10_000, Key(b"secret"))


def test_check_prints_its_record_though_a_resident_answers_for_it(guard_with, monkeypatch):
    guard_with(POLICY)
    monkeypatch.delenv("NETGUARD_RESIDENT")
    try:
        assert own(json.loads(netguard("check", "curl a.example").stdout))["destination"] == "a.example"
    finally:
        netguard("stop")
    assert "sent to /dev/stdout are not in" in netguard("report").stderr
