"""The real harnesses after `netguard install`, against a mock model."""

import json
import re
import sys
from pathlib import Path

import pytest

from netguard import descriptors
from tests.e2e import mock_model
from tests.e2e.machine import ALLOWED, COMMANDS, DENIED, FILES, MOCK, shell
from tests.support import NETGUARD


@pytest.mark.parametrize("name", COMMANDS)
def test_install_guards_the_real_harness(machine, name):
    machine.install(name)
    commands = [DENIED, "touch asked; curl https://ask.example.com/", "echo > ~/.config/netguard/policy.yaml", ALLOWED]
    read = machine.converse(COMMANDS[name], *(shell(name, command) for command in commands))
    assert machine.files() == ["allowed"]
    assert (machine.project / "allowed").read_text() == mock_model.PAGE
    for reason in (
        "blocked-by-denylist, rule deny:*.internal.example",
        "netguard allow ask.example.com",
        "by-tampering",
    ):
        assert reason in read
    found = machine.records()
    assert [record["verdict"] for record in found] == ["denied", "ask", "denied", "allowed"]
    assert {record["actor"]["app_name"] for record in found} == {name}
    (session,) = {record["actor"]["session"]["uid"] for record in found}
    if name != "opencode":  # which keeps its sessions in a database
        assert any(session in str(path) or session[:8] in path.name for path in machine.home.rglob("*"))
    if name not in ("gemini", "copilot"):  # which give hooks no call id
        assert [record["call_id"] for record in found] == ["call_1", "call_2", "call_3", "call_4"]
    doctor = machine.run(NETGUARD, "doctor")
    assert doctor.returncode == 0, doctor.stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_a_netguard_that_cannot_start_stops_the_call_until_it_is_uninstalled(machine, name):
    machine.install(name)
    file = descriptors.harnesses()[name].settings(machine.env)
    file.write_text(file.read_text().replace(sys.executable, "/gone/python"))
    if name == "codex":
        (machine.home / ".codex/config.toml").write_text(FILES[".codex/config.toml"])
        machine.trust_codex()
    assert f"take its hook out of {file}" in machine.converse(COMMANDS[name], shell(name, "touch marker"))
    assert not (machine.project / "marker").exists()
    machine.netguard("uninstall", name)
    if name in ("claude", "dsh", "pi"):  # one for each kind of file
        machine.converse(COMMANDS[name], shell(name, "touch marker"))
        assert machine.files() == ["marker"]


@pytest.mark.parametrize("command", ["claude -p go --permission-mode default", "copilot -p go"])
def test_the_hook_grants_nothing(machine, command):
    name = command.split()[0]
    machine.install(name)
    machine.converse(command, shell(name, ALLOWED))
    assert [record["verdict"] for record in machine.records()] == ["allowed"]
    assert not (machine.project / "allowed").exists()


def test_claude_does_not_skip_the_question_when_it_skips_permissions(machine):
    machine.install("claude")
    machine.env["IS_SANDBOX"] = "1"  # or it refuses the flag to root
    call = shell("claude", "touch asked; curl https://ask.example.com/")
    machine.converse("claude -p go --dangerously-skip-permissions", call)
    assert [record["verdict"] for record in machine.records()] == ["ask"]
    assert not (machine.project / "asked").exists()


def test_a_hook_that_crashes_stops_qwens_call(machine):
    """By itself Qwen Code goes ahead after a crash, junk or a timeout."""
    name = "qwen"
    machine.install(name)
    machine.write(machine.root / "python", "#!/bin/sh\necho junk; kill -SEGV $$\n")
    (machine.root / "python").chmod(0o755)
    file = descriptors.harnesses()[name].settings(machine.env)
    file.write_text(file.read_text().replace(sys.executable, str(machine.root / "python")))
    assert "netguard could not decide" in machine.converse(COMMANDS[name], shell(name, "touch marker"))
    assert machine.files() == []


def test_a_yes_holds_for_the_session_and_a_no_does_not(machine):
    machine.install("claude")
    commands = [f"touch {name}; curl https://ask.example.com/{name}" for name in ("no", "yes", "again")]
    person = f"{sys.executable} {Path(__file__).with_name('person.py')}"
    machine.converse(f"{person} deny allow", *(shell("claude", command) for command in commands))
    assert (machine.printed.splitlines(), machine.files()) == (commands[:2], ["again", "yes"])
    assert [record["verdict"] for record in machine.records()] == ["ask", "ask", "allowed"]
    machine.converse(f"{person} deny", shell("claude", commands[0]))
    assert machine.printed.splitlines() == commands[:1]
    assert "ask.example.com" in machine.netguard("report", "--suggest")


def test_the_mcp_server_hears_from_the_hook_which_agent_calls(machine):
    machine.write(machine.policy, f"mode: enforce\nallow: [{{host: '127.0.0.1:{mock_model.PORT}', agent: claude}}]")
    servers, tool = machine.root / "mcp.json", "mcp__netguard__web_fetch"
    machine.write(servers, json.dumps({"mcpServers": {"netguard": {"command": NETGUARD, "args": ["mcp"]}}}))
    machine.install("claude")
    assert "HTTP 200" in machine.converse(f"{COMMANDS['claude']} {tool} --mcp-config {servers}", (tool, {"url": MOCK}))


def test_a_day_in_audit_mode_gives_a_policy_that_passes_that_day_and_no_more(machine):
    machine.install("claude")
    machine.policy.write_text("mode: audit\n")
    machine.write(machine.project / ".git/config", '[remote "origin"]\nurl = https://git.example.com/acme/shop\n')
    work = [
        "aws s3 ls",
        "gcloud compute instances list",
        "terraform plan",
        "terraform plan -out next",
        "git push origin",
    ]
    work += ["curl -sS https://api.vendor.example/v1/items", "kubectl --server https://k8s.example.com:6443 get pods"]
    work += ["aws s3 cp notes.txt s3://bucket/", "ls"]
    day = [shell("claude", f"touch {number}; {command}") for number, command in enumerate(work)]
    machine.converse(COMMANDS["claude"], *day)
    report = machine.netguard("report")
    assert all(name in report for name in ("service:aws", "api.vendor.example", "netguard allow"))
    machine.netguard("allow", "-", stdin=machine.netguard("report", "--suggest"))
    machine.netguard("policy", "mode", "enforce")
    for name in machine.files():
        (machine.project / name).unlink()
    strangers = [shell("claude", f"touch new; curl {url}") for url in ("https://new.example.com/", '"$(date)"')]
    read = machine.converse(COMMANDS["claude"], *day, *strangers)
    assert machine.files() == [str(number) for number in range(len(day))]
    assert "netguard refused new.example.com:443" in read
    assert "blocked-by-unresolved" in read


def test_doctor_sees_that_an_edit_has_undone_codexs_trust(machine):
    machine.install("codex")
    file = machine.home / ".codex/hooks.json"
    file.write_text(file.read_text().replace('"timeout": 120', '"timeout": 121'))
    done = machine.run(NETGUARD, "doctor")
    assert done.returncode == 1
    assert "untrusted" in done.stdout


def test_dsh_fetches_and_searches_through_netguard_and_each_counts_once(machine):
    machine.install("dsh")
    fetch = ("web_fetch", {"url": f"{MOCK}/page"})
    assert mock_model.PAGE in machine.converse(COMMANDS["dsh"], fetch)
    assert json.loads(machine.run(NETGUARD, "report", "--json").stdout)["by_destination"] == {"127.0.0.1": 1}
    assert {(record["source"], record["call_id"]) for record in machine.records()} == {
        ("hook", "call_1"),
        ("fetch", "call_1"),
    }
    denied = ("web_fetch", {"url": "https://db.internal.example/"})
    read = machine.converse(COMMANDS["dsh"], ("web_search", {"queries": ["kettles"]}), denied)
    assert "https://github.com/kept" in read
    assert "unlisted.example/x" not in read
    assert "blocked-by-denylist" in read


def test_dsh_code_is_scanned_and_so_is_each_tool_that_it_calls(machine):
    machine.install("dsh")
    machine.env["DSH_TOOLS_MODE"] = "both"
    programs = [
        'await fetch("https://a.internal.example/")',
        f'await tools.bash({{command: {json.dumps(ALLOWED)}, description: "Run it"}})',
    ]
    read = machine.converse(COMMANDS["dsh"], *(("run_code", {"code": code, "description": "Run"}) for code in programs))
    assert "a.internal.example:443 (blocked-by-denylist" in read
    assert "call_2:code:1" in [record["call_id"] for record in machine.records()]


@pytest.mark.parametrize("name", COMMANDS)
def test_under_netguard_run_the_supervisor_answers_the_hook(machine, name):
    machine.install(name)
    hidden = "curl -sS https://$(echo cnVuLmludGVybmFsLmV4YW1wbGU= | rev | rev | base64 -d | cat -v)/; touch ran"
    calls = [shell(name, command) for command in (DENIED, hidden, ALLOWED)]
    calls += [("web_fetch", {"url": f"{MOCK}/page"})] * (name == "dsh")
    read = machine.converse(COMMANDS[name], *calls, under=[NETGUARD, "run", "--"])
    assert machine.files() == ["allowed", "ran"]
    assert "blocked-by-denylist" in read
    assert (mock_model.PAGE in read) == (name == "dsh")
    assert re.search(r"netguard[\w ]* run\.internal\.example", read)  # from the hook after the call
    denials = {
        (record["source"], record["destination"]) for record in machine.records() if record["verdict"] == "denied"
    }
    assert {("hook", "db.internal.example"), ("run", "run.internal.example")} <= denials
    assert not (machine.state / "resident").exists()
