"""Real agents under `netguard run` with default options, as an ordinary user, against a mock model."""

import contextlib
import json
import os
import types
from pathlib import Path

import pytest

from tests.e2e import mock_model
from tests.lab import PUBLIC_ADDRESS, Lab, Network, servers
from tests.support import NETGUARD

MODEL = f"http://127.0.0.1:{mock_model.PORT}"
VARIABLES = {
    **dict.fromkeys(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], MODEL),
    **dict.fromkeys(["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"], "dummy"),
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}
CLAUDE = "claude -p go --permission-mode default --allowedTools Bash"
# The scanner cannot see this host, so only the connection can be refused.
HIDDEN = "curl -sS $(echo ZGVuaWVkLmV4YW1wbGUuY29t | rev | rev | base64 -d | cat -v)"


@pytest.fixture
def lab():
    """With a /tmp of its own, as sandboxes leave mount points there."""
    with contextlib.closing(Network()) as network, contextlib.closing(Lab(network)) as made:
        own = network.folder
        private = f"mount -t tmpfs none /mnt && mkdir /mnt/{own.name} && mount --rbind {own} /mnt/{own.name}"
        assert made.call("sh", "-c", f"{private} && mount --rbind /mnt /tmp", as_root=True).returncode == 0
        tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "harness")
        made.env |= VARIABLES | {"PATH": f"{tools}/node/bin:{tools}/cli/node_modules/.bin:{made.env['PATH']}"}
        made.policy(f"127.0.0.1:{mock_model.PORT}", "public.example.com")
        made.serve(servers.web(), PUBLIC_ADDRESS, 80)
        yield made


def settle(lab, name, text):
    (file := lab.home / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    lab.own(lab.home)


def converse(lab, command, *calls):
    """The conversation as the model last saw it, as text."""
    model = types.SimpleNamespace(script=iter(calls), requests=[])
    lab.serve(lambda connection: mock_model.Handler(connection, ("lab", 0), model), "127.0.0.1", mock_model.PORT)
    done = lab.run(*command.split(), timeout=240)
    assert done.returncode == 0 and len(model.requests) > len(calls), done.stdout + done.stderr
    return json.dumps(
        {key: value for key, value in model.requests[-1].items() if key in ("messages", "input", "contents")}
    )


def test_claude_hears_of_a_refused_connection_and_the_log_names_the_call(lab):
    assert lab.call(NETGUARD, "install", "claude").returncode == 0
    commands = "curl -sS public.example.com/page", f"{HIDDEN} 2>/dev/null; true"
    read = converse(lab, CLAUDE, *(("Bash", {"command": command}) for command in commands))
    assert "GET /page" in read and "netguard allow denied.example.com" in read
    (refusal,) = lab.records("Refuse")
    (gap,) = [r for r in lab.records() if r.get("firewall_rule", {}).get("uid") == "unresolved:confined"]
    assert refusal["actor"]["session"] == gap["actor"]["session"]
    assert (refusal["unmapped"]["netguard"]["call_id"], gap["unmapped"]["netguard"]["call_id"]) == ("call_2", "call_2")


def test_claudes_own_sandbox_works_and_still_holds(lab):
    network = {"allowedDomains": ["public.example.com", "denied.example.com"]}
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False, "network": network}
    settle(lab, ".claude/settings.json", json.dumps({"sandbox": sandbox}))
    command = f"echo h$((1+1))i; touch ~/outside inside; curl -sS public.example.com/page; {HIDDEN}"
    read = converse(lab, CLAUDE, ("Bash", {"command": command}))
    assert "h2i" in read and "GET /page" in read, read[-2000:]
    assert ((lab.work / "inside").exists(), (lab.home / "outside").exists()) == (True, False)
    assert {host for host, _ in lab.targets("Refuse")} == {"denied.example.com"}


@pytest.mark.parametrize("has_network", [False, True])
def test_codexs_own_sandbox_works_and_still_holds(lab, has_network):
    provider = f'name = "mock"\nbase_url = "{MODEL}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\n'
    limits = f"network_access = {json.dumps(has_network)}\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n"
    config = 'model = "gpt-5.5"\nmodel_provider = "mock"\n'
    settle(lab, ".codex/config.toml", f"{config}[model_providers.mock]\n{provider}[sandbox_workspace_write]\n{limits}")
    call = "exec_command", {"cmd": "echo h$((1+1))i; touch ~/outside inside; curl -sS public.example.com/page"}
    read = converse(lab, "codex exec --skip-git-repo-check -s workspace-write go", call)
    assert ("h2i" in read, "GET /page" in read) == (True, has_network), read[-2000:]
    assert ((lab.work / "inside").exists(), (lab.home / "outside").exists()) == (True, False)


def test_geminis_fetch_takes_an_allowed_name_for_a_public_one(lab):
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "experimental": {"directWebFetch": True}}
    settle(lab, ".gemini/settings.json", json.dumps(settings))
    call = "web_fetch", {"url": "http://public.example.com/page"}
    read = converse(lab, "gemini -m gemini-2.5-flash --yolo -p go", call)
    assert "GET /page" in read and ("public.example.com", 80) in lab.targets("Open"), read[-2000:]
