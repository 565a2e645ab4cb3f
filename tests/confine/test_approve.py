"""`netguard approve`: a connection waits outside while the person answers."""

import json
import os
import pty
import select
import sys

import pytest

from tests.confine.support import ATTEMPT, attempts, hook, replies
from tests.lab import servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

TARGET = ("a.example.com", 443)
ON_DEMAND = f"{ATTEMPT}\nimport sys\nfor _ in sys.stdin: print(attempt(*{TARGET}), flush=True)"


class Approver:
    def __init__(self, lab):
        self.process = lab.start(NETGUARD, "approve", "--json")
        assert self.process.stdout.readline() == '{"ready":true}\n'

    def question(self):
        return json.loads(self.process.stdout.readline())

    def say(self, line):
        print(line, file=self.process.stdin, flush=True)

    def answer(self, answer):
        question = self.question()
        self.say(json.dumps({"id": question["id"], "answer": answer}))
        return question

    def close(self):
        """The questions that were not read."""
        return self.process.communicate(timeout=30)[0]


class Run:
    def __init__(self, lab, *options):
        self.process = lab.start(NETGUARD, "run", *options, sys.executable, "-c", ON_DEMAND)

    def connect(self):
        print(file=self.process.stdin, flush=True)
        return self

    def result(self):
        return self.process.stdout.readline().strip()


@pytest.fixture
def server(lab):
    lab.policy(more="ask: ['*']")
    return lab.serve(servers.echo, port=443)


def test_with_nobody_watching_the_refusal_is_immediate(lab, server):
    done = lab.python(f"{ATTEMPT}\nprint(attempt(*{TARGET}))")
    assert (done.stdout, "netguard approve" in done.stderr, lab.network.queries) == ("unknown\n", True, [])


def test_nothing_leaves_before_the_answer_and_once_means_once(lab, server):
    approver, run = Approver(lab), Run(lab).connect()
    question = approver.question()
    assert (question["destination"], question["project"]) == ("a.example.com:443", str(lab.work))
    assert question["program"].startswith("python") and (lab.network.queries, server.connections) == ([], 0)
    approver.say(json.dumps({"id": question["id"], "answer": "once"}))
    assert run.result() == "hi"
    run.connect()
    approver.answer("deny")
    assert (run.result(), server.connections) == ("refused", 1)
    assert [record["firewall_rule"]["uid"] for record in lab.records("Open")] == ["approval"]
    events = [json.loads(line)["unmapped"]["netguard"] for line in (lab.state / "events.ocsf.jsonl").open()]
    assert [event["scope"] for event in events if event["event"] == "approval"] == ["once", "deny"]


@pytest.mark.parametrize("ask", ["'*'", "a.example.com", "{host: a.example.com, project: /}"])
@pytest.mark.parametrize(
    ("answer", "next_run", "elsewhere"),
    [("session", "unknown", "unknown"), ("project", "hi", "unknown"), ("always", "hi", "hi")],
)
def test_a_lasting_answer_holds_as_far_as_it_says(lab, server, ask, answer, next_run, elsewhere):
    lab.policy(more=f"ask: [{ask}]")
    approver, run = Approver(lab), Run(lab).connect()
    approver.answer(answer)
    assert (run.result(), run.connect().result(), approver.close()) == ("hi", "hi", "")
    assert attempts(lab, TARGET) == [next_run]
    lab.work = lab.home / "dot"
    assert attempts(lab, TARGET) == [elsewhere]


def test_always_holds_where_the_run_follows_no_edit(lab, server):
    (file := lab.work / "p.yaml").write_text((lab.state / "policy.yaml").read_text())
    approver, run = Approver(lab), Run(lab, "--policy", file).connect()
    approver.answer("always")
    assert (run.result(), run.connect().result(), approver.close()) == ("hi", "hi", "")


def test_always_outranks_an_entry_that_asks_about_one_program(lab):
    lab.serve(servers.web(), port=80)
    lab.policy(more="ask: [{host: a.example.com, program: curl}]")
    approver, first = Approver(lab), lab.start(NETGUARD, "run", "curl", "-s", "a.example.com")
    approver.answer("always")
    assert (first.communicate(timeout=30)[0], approver.close()) == ("GET / ", "")
    assert lab.run("curl", "-s", "a.example.com").stdout == "GET / "


@pytest.mark.parametrize(
    ("host", "output"), [("localhost", "GET / "), ("127.0.0.1", "GET / "), ("local.example.com", "")]
)
def test_one_yes_reaches_the_hosts_own_server_but_not_through_another_name(lab, host, output):
    port = lab.serve(servers.web(), host="127.0.0.1").port
    lab.policy(more=f"ask: ['{host}:{port}']")
    approver, run = Approver(lab), lab.start(NETGUARD, "run", "curl", "-4s", f"{host}:{port}")
    approver.answer("once")
    assert run.communicate(timeout=30)[0] == output


def test_a_question_ends_once_an_answer_to_another_run_has_settled_it(lab, server):
    approver, runs = Approver(lab), [Run(lab).connect(), Run(lab).connect()]
    approver.question()
    approver.answer("always")
    assert [run.result() for run in runs] == ["hi", "hi"]


@pytest.mark.parametrize("port", [80, 443])
@pytest.mark.parametrize("ask", ["a.example.com/admin", "{host: a.example.com, methods: [POST]}"])
def test_a_request_is_asked_about_though_the_rest_of_its_host_is_not_allowed(lab, ask, port):
    tls = lab.tls("a.example.com")
    lab.serve(servers.web(tls=tls if port == 443 else None), port=port)
    lab.policy(more=f"ask: [{ask}]")
    site = f"{'https' if port == 443 else 'http'}://a.example.com"
    script = f"curl -sf {site}/other; curl -sf -d x {site}/admin"
    approver = Approver(lab)
    run = lab.start(NETGUARD, "run", "sh", "-c", script, env={"SSL_CERT_FILE": str(lab.work / "ca.pem")})
    question = approver.question()
    assert (question["method"], lab.network.queries) == ("POST", [])
    approver.say(json.dumps({"id": question["id"], "answer": "once"}))
    assert (run.communicate(timeout=30)[0], approver.close()) == ("POST /admin x", "")


def test_a_bad_line_leaves_the_question_open_and_closing_refuses(lab, server):
    approver, run = Approver(lab), Run(lab).connect()
    name = approver.question()["id"]
    for line in ("yes", "[]", json.dumps({"id": name, "answer": "maybe"}), '{"id": 0, "answer": "once"}'):
        approver.say(line)
        assert "warning" in approver.process.stderr.readline()
    assert (approver.close(), approver.process.returncode, run.result()) == ("", 0, "refused")


def test_a_denied_host_is_never_asked_about(lab, server):
    lab.policy(more="ask: ['*']\ndeny: [a.example.com]")
    approver = Approver(lab)
    assert (attempts(lab, TARGET), approver.close()) == (["unknown"], "")


@pytest.mark.parametrize("mode", ["auto", "cover"])
def test_there_is_one_approver_and_it_is_out_of_the_commands_reach(lab, server, mode):
    approver = Approver(lab)
    assert "already open" in lab.call(NETGUARD, "approve").stderr
    inside = lab.run("sh", "-c", f"ls {lab.state}/approvals/ || {NETGUARD} approve", options=["--unix-sockets", mode])
    assert (inside.returncode, inside.stdout, approver.close()) == (1, "", "")


def test_the_hook_leaves_a_commands_question_to_its_connection(lab, server):
    lab.serve(servers.web(), port=80)
    script = f"{hook(lab, 'Pre', 'curl http://a.example.com')}; curl -s a.example.com"
    (refusal,) = replies(lab.run("sh", "-c", script).stdout)
    assert refusal["hookSpecificOutput"]["permissionDecision"] == "deny" and "netguard approve" in json.dumps(refusal)
    assert lab.records()[0]["disposition"] == "Blocked"  # nobody was asked
    approver, process = Approver(lab), lab.start(NETGUARD, "run", "sh", "-c", script)
    assert approver.answer("once")["session"] == "session-1"
    assert (process.communicate(timeout=30)[0].split("\n")[::-1][0], approver.close()) == ("GET / ", "")


@pytest.mark.parametrize("answer", ["once", "deny"])
def test_a_fetch_tool_is_asked_about_before_it_runs_and_not_again(lab, server, answer):
    lab.serve(servers.web(), port=80)
    fetch = hook(lab, "Pre", {"url": "http://a.example.com/"}, tool="WebFetch")
    approver = Approver(lab)
    process = lab.start(NETGUARD, "run", "sh", "-c", fetch + "; curl -s a.example.com" * (answer == "once"))
    approver.answer(answer)
    output = process.communicate(timeout=30)[0]
    assert (replies(output) == [{}], output.endswith("GET / ")) == (answer == "once",) * 2
    assert ("said no" in output) == (answer == "deny")
    assert approver.close() == ""


def test_netguards_own_fetch_is_held_too_and_its_refusal_counts(lab, server):
    lab.serve(servers.web(), port=80)
    approver = Approver(lab)
    for answer, output, status in (("once", "GET /", 0), ("deny", "", 2)):
        script = f"{NETGUARD} fetch http://a.example.com/; true"
        process = lab.start(NETGUARD, "run", "--fail-on-refusal", "sh", "-c", script)
        approver.answer(answer)
        printed, said = process.communicate(timeout=30)
        assert (printed.strip(), process.returncode, "said no" in said) == (output, status, answer == "deny")
    assert approver.close() == ""


def test_a_question_that_is_open_when_the_run_ends_is_recorded_as_a_refusal(lab, server):
    approver, run = Approver(lab), Run(lab).connect()
    approver.question()
    run.process.terminate()
    run.process.wait(30)
    assert lab.targets("Refuse") == [TARGET]


def test_one_key_answers_in_a_terminal(lab, server):
    terminal, theirs = pty.openpty()
    lab.stack.callback(os.close, terminal)
    lab.start(NETGUARD, "approve", stdin=theirs, stdout=theirs)
    os.close(theirs)

    def read_until(expected):
        shown = ""
        while expected not in shown:
            assert select.select([terminal], [], [], 30)[0], shown
            shown += os.read(terminal, 1).decode()
        return shown

    read_until("Waiting")
    os.write(terminal, b"a")  # typed before there is a question
    run = Run(lab).connect()
    assert "wants to connect to a.example.com:443" in read_until("[d]eny: ")
    for no_answer in (b"x", b"\x1b[A", b"git status\n"):  # the second is the up arrow
        os.write(terminal, no_answer)
        assert not select.select([terminal], [], [], 0.3)[0]
    os.write(terminal, b"O")
    assert (read_until("\n").strip(), run.result()) == ("once", "hi")
