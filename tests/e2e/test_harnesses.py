"""The real dsh, Claude Code, Codex, Gemini CLI and Copilot CLI after `netguard install`, against a mock model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e import mock_model
from tests.support import NETGUARD, records

MOCK = f"http://127.0.0.1:{mock_model.PORT}"
POLICY = f"""
mode: enforce
allow: ['**.github.com', '127.0.0.1:{mock_model.PORT}']
deny: ['*.internal.example']
ask: [ask.example.com]
search: {{providers: [{{name: crw, baseUrl: '{MOCK}'}}]}}
"""
COMMANDS = {
    "dsh": "dsh --profile headless go",
    "claude": "claude -p go --permission-mode default --allowedTools Bash",
    "codex": "codex exec --skip-git-repo-check -s danger-full-access go",
    "gemini": "gemini -m gemini-2.5-flash --yolo -p go",
    "copilot": "copilot -p go --allow-all",
}
VARIABLES = {
    "DEEPSEEK_BASE_URL": MOCK,
    "ANTHROPIC_BASE_URL": MOCK,
    "GOOGLE_GEMINI_BASE_URL": MOCK,
    **dict.fromkeys(["DEEPSEEK_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"], "dummy"),
    "DSH_TELEMETRY_DISABLED": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "COPILOT_PROVIDER_BASE_URL": f"{MOCK}/v1",
    "COPILOT_MODEL": "claude-sonnet-4.5",
    "COPILOT_OFFLINE": "true",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}
FILES = {
    ".codex/config.toml": 'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\nname = "mock"\n'
    f'base_url = "{MOCK}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\n',
    ".gemini/settings.json": '{\n  // kept\n  "security": {"auth": {"selectedType": "gemini-api-key"}}\n}\n',
}
ALLOWED = f"curl -sS {MOCK}/page > allowed"
DENIED = "touch denied; curl https://db.internal.example/"


def shell(name, command):
    if name == "codex":
        return "exec_command", {"cmd": command}
    tool = {"dsh": "bash", "claude": "Bash", "gemini": "run_shell_command", "copilot": "bash"}[name]
    return tool, {"command": command, "description": "Run it"}


class Machine:
    """A throwaway user, with a space in the home folder's name."""

    def __init__(self, root):
        tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "harness")
        path = [
            tools / "node/bin",
            tools / "cli/node_modules/.bin",
            tools / "dsh/node_modules/.bin",
            "/usr/bin",
            "/bin",
        ]
        self.root, self.home, self.project = root, root / "the home", root / "project"
        self.state = self.home / ".local/state/netguard"
        self.env = {**VARIABLES, "HOME": str(self.home), "TMPDIR": str(root / "tmp"), "PATH": ":".join(map(str, path))}
        for name, text in {**FILES, ".config/netguard/policy.yaml": POLICY}.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
        self.project.mkdir()
        (root / "tmp").mkdir()

    def run(self, *command):
        isolated = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else []), *map(str, command)]
        return subprocess.run(isolated, env=self.env, cwd=self.project, capture_output=True, text=True, timeout=150)

    def install(self, name):
        done = self.run(NETGUARD, "install", name)
        assert done.returncode == 0, done.stderr
        if name == "codex":
            self.trust_codex()

    def trust_codex(self):
        """What `/hooks` does in Codex's terminal."""
        ask = "import json, os; from netguard.harness import codex_trust as c\n"
        ask += "print(json.dumps(c.ask('codex', '.', os.environ)))"
        (hook,) = json.loads(self.run(sys.executable, "-c", ask).stdout)
        with (self.home / ".codex/config.toml").open("a") as config:
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def converse(self, command, *calls, under=()):
        """All that the model was last sent, as text."""
        script, requests = self.root / "script.json", self.root / "requests.json"
        script.write_text(json.dumps(calls))
        done = self.run(sys.executable, mock_model.__file__, script, requests, *under, *command.split())
        assert done.returncode == 0, done.stdout + done.stderr
        sent = json.loads(requests.read_text())
        assert len(sent) == len(calls) + 1, done.stdout + done.stderr
        return json.dumps(sent[-1])

    def records(self):
        return [{**record, **record["unmapped"]["netguard"]} for record in records(self.state)]


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    machine.run(NETGUARD, "stop")


@pytest.mark.parametrize("name", COMMANDS)
def test_install_guards_the_real_harness(machine, name):
    machine.install(name)
    commands = [DENIED, "touch asked; curl https://ask.example.com/", "echo > ~/.config/netguard/policy.yaml", ALLOWED]
    read = machine.converse(COMMANDS[name], *(shell(name, command) for command in commands))
    assert [file.name for file in machine.project.iterdir()] == ["allowed"]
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
    assert any(session in str(path) or session[:8] in path.name for path in machine.home.rglob("*"))
    if name not in ("gemini", "copilot"):  # which give hooks no call id
        assert [record["call_id"] for record in found] == ["call_1", "call_2", "call_3", "call_4"]
    doctor = machine.run(NETGUARD, "doctor")
    assert doctor.returncode == 0, doctor.stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_a_netguard_that_cannot_start_stops_the_call_until_it_is_uninstalled(machine, name):
    machine.install(name)
    for file in [
        *machine.home.glob(".*/*.json"),
        *machine.home.glob(".*/hooks/*.json"),
        *machine.home.glob(".dsh/*.yml"),
    ]:
        file.write_text(file.read_text().replace(sys.executable, "/gone/python"))
    if name == "codex":
        (machine.home / ".codex/config.toml").write_text(FILES[".codex/config.toml"])
        machine.trust_codex()
    assert "netguard doctor" in machine.converse(COMMANDS[name], shell(name, "touch marker"))
    assert not (machine.project / "marker").exists()
    machine.run(NETGUARD, "uninstall", name)
    machine.converse(COMMANDS[name], shell(name, "touch marker"))
    assert (machine.project / "marker").exists()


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


def test_doctor_sees_that_an_edit_has_undone_codexs_trust(machine):
    machine.install("codex")
    file = machine.home / ".codex/hooks.json"
    file.write_text(file.read_text().replace('"timeout": 30', '"timeout": 31'))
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
    hidden = "curl -sS https://$(echo ZGIuaW50ZXJuYWwuZXhhbXBsZQ== | rev | rev | base64 -d | cat -v)/; touch ran"
    calls = [shell(name, command) for command in (DENIED, hidden, ALLOWED)]
    calls += [("web_fetch", {"url": f"{MOCK}/page"})] * (name == "dsh")
    read = machine.converse(COMMANDS[name], *calls, under=[NETGUARD, "run", "--"])
    assert sorted(file.name for file in machine.project.iterdir()) == ["allowed", "ran"]
    assert "blocked-by-denylist" in read
    assert (mock_model.PAGE in read) == (name == "dsh")
    denials = [record for record in machine.records() if record["verdict"] == "denied"]
    assert {record["source"] for record in denials if record["destination"] == "db.internal.example"} == {"hook", "run"}
    assert not (machine.state / "resident").exists()
