"""`netguard hook` as a process, with no resident."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from netguard import descriptors, paths
from netguard.harness import boot
from netguard.resident import alone, deadlines, progress, wire
from netguard.resident.wire import Request
from tests.harness.payloads import POLICY, objection, shell
from tests.support import NETGUARD, netguard, records

ALLOWED, DENIED = "curl https://github.com/a/b", 'H=db.internal.example; curl "https://$H/x"'
AUDIT = POLICY.replace("enforce", "audit")
both_modes = pytest.mark.parametrize("policy", [POLICY, AUDIT], ids=["enforce", "audit"])


def hook(stdin, *arguments, **options):
    return netguard("hook", *arguments, stdin=stdin, **options)


def hook_after(sabotage, stdin):
    """The real hook, with one part of the library made to misbehave and its patience cut short."""
    program = f"""if True:
        import ctypes, os, re, time
        from netguard.resident import client, deadlines
        deadlines.PATIENCE = 2
        from netguard.audit.log import AuditLog
        from netguard.scan.scanner import Scanner
        import netguard.resident.service
        {sabotage}
        client.main([])
    """
    return subprocess.run([sys.executable, "-c", program], input=stdin, capture_output=True, text=True, timeout=60)


def assert_fails_by_mode(done, policy, cause):
    assert done.returncode == 0
    assert "Traceback" not in done.stderr
    if policy == AUDIT:
        assert done.stdout == "{}\n"
        assert cause in done.stderr
    else:
        verb, why = objection(done.stdout)
        assert verb == "deny"
        assert cause in why
        assert "blocked-by-error" in why


@both_modes
def test_the_main_job(home, policy):
    (home / "policy.yaml").write_text(policy)
    commands = [ALLOWED, DENIED, 'git commit -m "see https://other.example"']
    replies = [objection(hook(shell(command)).stdout) for command in commands]
    assert [reply and reply[0] for reply in replies] == [None, "deny" if policy == POLICY else None, None]
    assert [record["unmapped"]["netguard"]["verdict"] for record in records(home)] == ["allowed", "denied"]


def test_the_captured_example_is_recorded_with_no_policy(home):
    done = hook((Path(__file__).parents[2] / "docs/examples/claude-bash.json").read_text())
    assert (done.returncode, done.stdout, done.stderr) == (0, "{}\n", "")
    assert [record["dst_endpoint"]["hostname"] for record in records(home)] == ["docs.example.com"]


@both_modes
@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        ("", "is empty"),
        ('{"tool_name": ', "is not JSON"),
        ("[]", "not a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"tool_input": {}}', "no `tool_name`"),
        ('{"tool_name": "Bash", "tool_input": 7}', "`tool_input`"),
        (shell(ALLOWED + " " * 50_000_000), "limit of 16,000,000 bytes"),
    ],
    ids=["empty", "cut", "list", "deep", "no-tool", "no-input", "huge"],
)
def test_failure_table_bad_payload(home, policy, stdin, cause):
    (home / "policy.yaml").write_text(policy)
    assert_fails_by_mode(hook(stdin, "--harness", "claude"), policy, cause)
    assert [record["status_code"] for record in records(home)] == ["blocked-by-error"]


@both_modes
@pytest.mark.parametrize(
    ("scan", "cause"),
    [
        ("{}['s3cret']", "internal error (KeyError)"),
        ("os.kill(os.getpid(), 11)", "crashed"),
        ("ctypes.PyDLL(None).sleep(60)", "deadline passed"),  # holds the interpreter's lock, as a parser may
    ],
    ids=["exception", "segfault", "hang"],
)
def test_failure_table_crash_and_deadline(home, policy, scan, cause):
    (home / "policy.yaml").write_text(policy)
    done = hook_after(f"Scanner.scan = lambda *_: {scan}", shell(ALLOWED))
    assert_fails_by_mode(done, policy, cause)
    assert "s3cret" not in done.stdout + done.stderr
    assert [record["unmapped"]["netguard"]["call_id"] for record in records(home)] == ["call-1"]


@both_modes
def test_failure_table_unwritable_record(home, policy):
    (home / "policy.yaml").write_text(f"{policy}spoolPath: {home}/policy.yaml/log.jsonl\n")
    assert_fails_by_mode(hook(shell(ALLOWED)), policy, "cannot be recorded")


def test_a_log_that_hangs_does_not_stop_audit_mode(home):
    (home / "policy.yaml").write_text(AUDIT)
    assert_fails_by_mode(hook_after("AuditLog.record = lambda *_: time.sleep(60)", shell(ALLOWED)), AUDIT, "deadline")


AFTER_THE_RECORD = """
        from netguard.resident import service
        deadlines.DEADLINE, deadlines.PATIENCE, deadlines._LOOK_UP_AFTER = 600, 600, 600
        late, reply, left = os.environ["NETGUARD_HOME"] + "/late", service._reply, deadlines.Deadline.left
        def is_late(deadline):
            if deadline._seconds == 600 and os.path.exists(late):
                deadline._start, deadline._seconds = time.monotonic(), 0
            return min(left(deadline), 0.05) if deadline._seconds == 600 else left(deadline)
        def slow_reply(decision, payload):
            if decision.destinations:
                open(late, "w").close()
                while not os.path.exists(late + "r"):
                    time.sleep(0.01)
                {then}
            else:
                open(late + "r", "w").close()
            return reply(decision, payload)
        deadlines.Deadline.left, service._reply = is_late, slow_reply
"""


@pytest.mark.parametrize("system", ["", "del os.fork"], ids=["process", "thread"])
def test_a_scan_that_is_in_the_log_at_the_deadline_is_the_answer(home, system):
    (home / "policy.yaml").write_text(POLICY)
    done = hook_after(system + AFTER_THE_RECORD.format(then=""), shell(ALLOWED))
    assert (done.returncode, done.stdout) == (0, "{}\n")
    assert [record["unmapped"]["netguard"]["verdict"] for record in records(home)] == ["allowed"]


def test_a_refusal_for_a_crash_after_the_record_is_in_the_log_too(home):
    (home / "policy.yaml").write_text(POLICY)
    done = hook_after(AFTER_THE_RECORD.format(then="os._exit(1)"), shell(ALLOWED))
    assert objection(done.stdout)[0] == "deny"
    assert [record.get("status_code") for record in records(home)] == [None, "blocked-by-error"]


def test_failure_table_broken_policy(home):
    (home / "policy.yaml").write_text("mode: audit\nalow: [github.com]\n")
    verb, why = objection(hook(shell(ALLOWED)).stdout)
    assert verb == "deny"
    assert f"{home}/policy.yaml:2" in why
    assert hook(shell("ls")).stdout == "{}\n"


def test_a_bad_payload_from_an_unknown_harness_exits_2(home):
    (home / "policy.yaml").write_text(POLICY)
    done = hook("junk")
    assert done.returncode == 2
    assert "not JSON" in done.stderr


@pytest.mark.parametrize("arguments", [["--harness", "nope"], ["--polcy", "x"], ["--policy"]])
def test_a_mistyped_command_stops_the_call(arguments):
    done = hook(shell(ALLOWED), *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--harness" in done.stderr


def test_no_token_reaches_the_reply_or_the_log(home):
    (home / "policy.yaml").write_text(POLICY)
    command = (
        "curl -H 'Authorization: s3cret' https://me:s3cret@a.example/s3cret?k=s3cret; curl https://$API_TOKEN.example"
    )
    done = hook(shell(command), env={**os.environ, "API_TOKEN": "s3cret"})
    assert "a.example" in objection(done.stdout)[1]
    assert len(records(home)) == 2
    assert "s3cret" not in done.stdout + done.stderr + str(records(home))


def test_only_the_reply_reaches_stdout(home):
    noisy = "scan = Scanner.scan; Scanner.scan = lambda *a: (print('noise', flush=True), scan(*a))[1]"
    done = hook_after(noisy, shell(ALLOWED))
    assert (done.stdout, done.stderr) == ("{}\n", "noise\n")


def test_the_installed_command_imports_nothing_from_the_project(home, tmp_path):
    (home / "policy.yaml").write_text(POLICY)
    for name in ("json", "yaml", "netguard", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("print('{}'); raise SystemExit")
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}, "capture_output": True}
    assert objection(subprocess.run(boot.command("hook"), input=shell(DENIED).encode(), **options).stdout)[0] == "deny"


def test_a_refusal_that_cannot_be_printed_exits_2(home):
    (home / "policy.yaml").write_text(POLICY)
    with open("/dev/full", "w") as full:
        done = subprocess.run([NETGUARD, "hook"], input=shell(DENIED).encode(), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2


def test_a_system_with_no_fork_or_unix_sockets_decides_in_a_thread(home):
    (home / "policy.yaml").write_text(POLICY)
    assert "blocked-by-denylist" in objection(hook_after("del os.fork", shell(DENIED)).stdout)[1]


def test_the_client_imports_next_to_nothing():
    command = [sys.executable, "-X", "importtime", *boot.command("hook")[1:]]
    done = subprocess.run(command, input="", capture_output=True, text=True, env={"NETGUARD_SUPERVISOR": "/absent"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "netguard.resident.client" in imported
    assert not imported & {"re", "enum", "typing", "collections", "json", "site", "socket"}


def test_a_netguard_that_never_loads_refuses_before_the_harness_gives_up(monkeypatch):
    waits = []
    monkeypatch.setattr(alone, "_load", lambda: os._exit(0))
    monkeypatch.setattr(deadlines.time, "monotonic", lambda: sum(waits))
    monkeypatch.setattr(progress.select, "select", lambda *arguments: waits.append(arguments[3]) or [[]])
    monkeypatch.setattr(progress, "work_done", lambda _: str(len(waits)))
    assert alone.decide(Request(b"{}", "/", {}), deadlines.Deadline(deadlines.DEADLINE)).status == 2
    assert deadlines.DEADLINE < sum(waits) < deadlines.DEADLINE + deadlines.MARGIN


@pytest.mark.parametrize(
    ("harness", "entries", "seconds"),
    [
        ("claude", [], 22),
        ("claude", [{"timeout": 30}], 22),
        ("claude", [{}], 52),
        ("claude", [{"timeout": 9000}], 112),
        ("claude", [{"timeout": 90}, {"timeout": 10}], 7),
        ("claude", [{"timeout": 120, "command": "netguard hook --timeout 120"}], 22),
        ("gemini", [{"timeout": 90_000}], 82),
    ],
)
def test_a_slow_call_has_as_long_as_the_harnesss_settings_give_it(monkeypatch, harness, entries, seconds):
    shape = descriptors.harnesses()[harness]
    hooks = [{"type": "command", "command": "netguard hook", **entry} for entry in entries]
    paths.write_atomically(
        shape.settings(os.environ), json.dumps({"hooks": {shape.hooks.before: [{"hooks": hooks}]}}).encode()
    )
    monkeypatch.setattr(deadlines.time, "monotonic", lambda: 0)
    request = Request(shell(ALLOWED, harness=harness).encode(), "/", dict(os.environ))
    deadline = deadlines.Deadline(deadlines.DEADLINE, request)
    monkeypatch.setattr(deadlines.time, "monotonic", lambda: 2)
    assert deadline.left() == seconds - 2


def test_a_home_that_no_shell_expanded_is_still_the_users():
    assert wire.new_request(b"", {"--home": "~/guard"}).env["NETGUARD_HOME"] == str(Path.home() / "guard")
