"""The end of a run: last bytes, the exit status and the summary."""

import signal
import socket
import sys
import threading

import pytest

from tests.lab import servers, until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

SIZE = 6_000_000
WAITING = "has yet to take what it sent"


def send_to_a_server_that_waits(lab, program=(NETGUARD,)):
    """Gives the run once its command has ended, with what lets the server read and what it then heard."""
    may_read, heard = threading.Event(), []
    lab.stack.callback(may_read.set)
    listener = lab.listen()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    server = servers.Server(listener, lambda connection: (may_read.wait(), heard.append(servers.read_all(connection))))
    lab.stack.callback(server.close)
    lab.policy("a.example.com")
    job = f"""
import socket, time
connection = socket.create_connection(("a.example.com", {server.port}))
connection.settimeout(0.5)
sent = 0
try:
    while sent < {SIZE}:
        sent += connection.send(bytes(100_000))
except TimeoutError:
    pass
print(sent, flush=True)
"""
    process = lab.start(*program, "run", sys.executable, "-c", job)
    return process, int(process.stdout.readline()), may_read, heard


def test_all_that_was_sent_reaches_a_slow_server(lab):
    process, sent, may_read, heard = send_to_a_server_that_waits(lab)
    assert WAITING in process.stderr.readline()
    may_read.set()
    assert (process.wait(60), len(until(lambda: heard)[0])) == (0, sent)
    assert [record["activity_name"] for record in lab.records()] == ["Open", "Close"]


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_what_cannot_be_delivered_is_a_warning_and_a_failure(lab, is_interrupted):
    impatient = "from netguard.confine.outside import session; session.STALLED_SECONDS = 0.2"
    program = [sys.executable, "-c", f"{impatient}; from netguard_cli.main import run; run()"]
    process, *_ = send_to_a_server_that_waits(lab, [NETGUARD] if is_interrupted else program)
    if is_interrupted:
        assert WAITING in process.stderr.readline()
        process.send_signal(signal.SIGINT)
    assert "not all that the command sent was delivered" in process.stderr.read()
    assert [record["activity_name"] for record in lab.records()] == ["Open", "Fail"]


def test_a_slow_name_server_loses_nothing(lab):
    asked, may_answer, heard = threading.Event(), threading.Event(), []
    lab.stack.callback(may_answer.set)
    lab.network.before_answering = lambda name: (asked.set(), may_answer.wait())
    port = lab.serve(lambda connection: heard.append(servers.read_all(connection))).port
    lab.policy("a.example.com")
    process = lab.start(NETGUARD, "run", "bash", "-c", f"echo bye >/dev/tcp/a.example.com/{port}")
    assert asked.wait(30) and process.poll() is None
    may_answer.set()
    assert (process.wait(30), until(lambda: heard)) == (0, [b"bye\n"])


@pytest.mark.parametrize(
    ("options", "script", "status"),
    [
        ([], "curl -s b.example.com; true", 2),
        ([], "curl -s b.example.com; exit 7", 7),
        ([], "curl -s a.example.com", 0),
        (["--allow", "b.example.com"], "curl -s b.example.com", 0),
        (["--mode", "audit"], "curl -s b.example.com", 0),
        (["--advisory"], "curl -s b.example.com; true", 2),
    ],
)
def test_a_refusal_can_fail_the_run(lab, options, script, status):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    assert lab.run("sh", "-c", script, options=["--fail-on-refusal", *options]).returncode == status


def test_options_hold_for_one_run_and_across_an_edit(lab):
    lab.serve(servers.web(), port=80)
    lab.policy(mode="audit")
    options = ["--mode", "enforce", "--allow", "a.example.com"]
    process = lab.start(NETGUARD, "run", *options, "sh", "-c", "echo up; read go; curl -s a.example.com b.example.com")
    assert process.stdout.readline() == "up\n"
    lab.policy("c.example.com", mode="audit")
    assert process.communicate("\n", timeout=30)[0] == "GET / "
    assert lab.run("curl", "-s", "b.example.com").stdout == "GET / "


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", ""], "is empty"),
        (["--summary", ""], "is empty"),
        (["--summary", "no/such/folder"], "No such file"),
        (["--allow", ""], "--allow"),
        (["--allow", "https://a.example.com"], "a.example.com"),
        (["--mode", ""], "--mode"),
    ],
)
def test_a_bad_option_does_not_start_the_command(lab, options, cause):
    lab.policy()
    assert lab.run("true").returncode == 0
    done = lab.run("touch", "ran", options=options)
    assert (done.returncode, cause in done.stderr, (lab.work / "ran").exists()) == (1, True, False), done.stderr


def test_an_empty_policy_variable_does_not_start_the_command(lab):
    done = lab.run("touch", "ran", env={"NETGUARD_POLICY": ""})
    assert (done.returncode, "is empty" in done.stderr, (lab.work / "ran").exists()) == (1, True, False)


def test_the_summary_is_appended_and_a_programs_name_stays_text(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com")
    script = "cp /usr/bin/curl './c`|<b>'; './c`|<b>' -s b.example.com/secret; curl -s a.example.com; exit 3"
    for command in (["true"], ["sh", "-c", script]):
        lab.run(*command, options=["--summary", "summary.md"])
    text = (lab.work / "summary.md").read_text()
    assert "It made no connection" in text and "enforce mode, and exited with status 3" in text
    assert "| `b.example.com` | 1 | `c??<b>` | `blocked-by-allowlist` | `netguard allow b.example.com` |" in text
    assert "| `a.example.com:80` | 1 | `curl` | `allow:a.example.com` |" in text and "secret" not in text
