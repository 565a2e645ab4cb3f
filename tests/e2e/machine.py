"""A throwaway user who runs the real harnesses against the mock model, in namespaces of their own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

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
    "qwen": "qwen --auth-type openai --yolo -p go",
    "opencode": "opencode run go",
    "pi": "pi --provider mock --model mock -p go",
}
_SHELLS = {"claude": "Bash", "gemini": "run_shell_command", "qwen": "run_shell_command"}
_KEYS = ["DEEPSEEK_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "MOCK_KEY"]
VARIABLES = {
    "DEEPSEEK_BASE_URL": MOCK,
    "ANTHROPIC_BASE_URL": MOCK,
    "GOOGLE_GEMINI_BASE_URL": MOCK,
    "OPENAI_BASE_URL": f"{MOCK}/v1",
    "OPENAI_MODEL": "mock",
    **dict.fromkeys(_KEYS, "dummy"),
    "DSH_TELEMETRY_DISABLED": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "COPILOT_PROVIDER_BASE_URL": f"{MOCK}/v1",
    "COPILOT_MODEL": "claude-sonnet-4.5",
    "COPILOT_OFFLINE": "true",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "PI_OFFLINE": "1",
    "npm_config_offline": "true",  # or OpenCode tries for a minute to install its plugins' library
}
_OPENCODE = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{MOCK}/v1"}, "models": {"mock": {}}}
_PI = {"baseUrl": f"{MOCK}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]}
FILES = {
    ".codex/config.toml": 'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\nname = "mock"\n'
    f'base_url = "{MOCK}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\n',
    ".gemini/settings.json": '{\n  // kept\n  "security": {"auth": {"selectedType": "gemini-api-key"}}\n}\n',
    ".config/opencode/opencode.json": json.dumps({"model": "mock/mock", "provider": {"mock": _OPENCODE}}),
    ".pi/agent/models.json": json.dumps({"providers": {"mock": _PI}}),
}
ALLOWED = f"curl -sS {MOCK}/page > allowed"
DENIED = "touch denied; curl https://db.internal.example/"


def shell(name, command):
    if name == "codex":
        return "exec_command", {"cmd": command}
    return _SHELLS.get(name, "bash"), {"command": command, "description": "Run it"}


class Machine:
    """The home folder's name has a space. `etc` lies over /etc, for this machine's processes alone."""

    def __init__(self, root):
        tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "harness")
        path = [tools / "node/bin", *(tools / each / "node_modules/.bin" for each in ("cli", "more", "dsh"))]
        self.root, self.home, self.project, self.etc = root, root / "the home", root / "project", root / "etc"
        self.state, self.policy = self.home / ".local/state/netguard", self.home / ".config/netguard/policy.yaml"
        self.env = {**VARIABLES, "HOME": str(self.home), "TMPDIR": str(root / "tmp")}
        self.env["PATH"] = ":".join(map(str, [*path, "/usr/bin", "/bin"]))
        for name, text in {**FILES, self.policy: POLICY}.items():
            self.write(self.home / name, text)
        for folder in (self.project, self.etc, root / "tmp", root / "work"):
            folder.mkdir()

    def write(self, file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def run(self, *command, stdin=""):
        layers = shlex.quote(f"lowerdir=/etc,upperdir={self.etc},workdir={self.root / 'work'}")
        script = f'mount -t overlay overlay -o {layers} /etc && exec "$@"'
        isolated = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c", script]
        options = {"env": self.env, "cwd": self.project, "capture_output": True, "text": True, "timeout": 300}
        return subprocess.run([*isolated, "sh", *map(str, command)], input=stdin, **options)

    def netguard(self, *arguments, stdin=""):
        done = self.run(NETGUARD, *arguments, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, name, *options):
        self.netguard("install", name, *options)
        if name == "codex" and "--managed" not in options:
            self.trust_codex()

    def trust_codex(self):
        """What `/hooks` does in Codex's terminal."""
        ask = "import json, os; from netguard.harness.doctor import codex_trust as c\n"
        ask += "print(json.dumps(c.ask('codex', '.', os.environ)))"
        with (self.home / ".codex/config.toml").open("a") as config:
            for hook in json.loads(self.run(sys.executable, "-c", ask).stdout):
                config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def converse(self, command, *calls, under=()):
        """All that the model was last sent, as text."""
        script, requests = self.root / "script.json", self.root / "requests.json"
        script.write_text(json.dumps(calls))
        done = self.run(sys.executable, mock_model.__file__, script, requests, *under, *shlex.split(command))
        assert done.returncode == 0, done.stdout + done.stderr
        sent = json.loads(requests.read_text())
        assert len(sent) == len(calls) + 1, done.stdout + done.stderr
        self.printed = done.stdout
        return json.dumps(sent[-1])

    def files(self):
        """Those that the calls made in the project."""
        return sorted(file.name for file in self.project.iterdir() if not file.name.startswith("."))

    def records(self):
        return [{**record, **record["unmapped"]["netguard"]} for record in records(self.state)]
