"""`install --sandbox`: netguard's proxy for Claude Code, and lists of hosts for the others."""

import json
import os
import socket
import subprocess
import sys
import tomllib
from fnmatch import fnmatch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netguard import Guard, descriptors
from netguard.errors import NetguardError
from netguard.harness import formats
from netguard.harness.doctor import examine
from netguard.harness.install import install, uninstall
from netguard.harness.sandbox import host_list
from netguard.model import Caller, Destination, Verdict
from netguard.resident import server, wire
from netguard.resident.service import Service
from tests.harness.payloads import POLICY, objection, payload, shell
from tests.support import records

HARNESSES = descriptors.harnesses()
GAP = 'curl "$(date)"'


@pytest.fixture(autouse=True)
def enforcing(home):
    (home / "policy.yaml").write_text(POLICY)
    yield
    server.stop(os.environ)


def own_file(name, text=None):
    file = HARNESSES[name].home(os.environ) / HARNESSES[name].sandbox.file
    if text is not None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return file


def installed(name):
    file = HARNESSES[name].settings(os.environ)
    return formats.of(file).find(HARNESSES[name], file.read_text())[0]


def hook(name, text, **variables):
    """What the installed command would answer."""
    request = wire.new_request(text.encode(), {"--harness": name, "--sandbox": installed(name).option("--sandbox")})
    request.env |= variables
    reply = Service().answer(request)
    assert reply.status == 0, reply.err
    return objection(reply.out)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("claude", '{\n  "model": "a"\n}\n'),
        ("claude", '{\n  "sandbox": {\n    "enabled": true,\n    "allowUnsandboxedCommands": true\n  }\n}\n'),
        ("codex", '\ufeffmodel = "a"\r\n[features]\r\nhooks = true # mine\r\n'),
        ("cursor", '{\n  "networkPolicy": {\n    "default": "allow"\n  }\n}\n'),
        ("copilot", "{}\n"),
    ],
)
def test_uninstall_puts_back_what_the_sandbox_replaced(name, text):
    file = own_file(name, text)
    install(name, sandbox=True)
    assert file.read_bytes().decode() != text
    assert not install(name).diff
    uninstall(name)
    assert file.read_bytes().decode() == text


def test_turning_the_sandbox_on_grants_nothing_and_replaces_no_other_proxy():
    install("claude", sandbox=True)
    assert json.loads(own_file("claude").read_text())["sandbox"]["autoAllowBashIfSandboxed"] is False
    own_file("claude", '{"sandbox": {"network": {"httpProxyPort": 8080}}}')
    with pytest.raises(NetguardError, match="names another proxy"):
        install("claude", sandbox=True)
    with pytest.raises(NetguardError, match="netguard run -- gemini"):
        install("gemini", sandbox=True)


def test_the_proxy_starts_with_the_first_call_and_records_for_its_session(home):
    install("claude", sandbox=True)
    assert hook("claude", shell(GAP)) is None
    with socket.create_connection(("127.0.0.1", int(installed("claude").option("--sandbox")))) as connection:
        connection.sendall(b"CONNECT db.internal.example:443 HTTP/1.1\r\nHost: db.internal.example:443\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 403")
    assert server.stop(os.environ) == 1
    refusal = records(home)[-1]
    assert (refusal["actor"]["session"]["uid"], refusal["unmapped"]["netguard"]["call_id"]) == ("s-1", "call-1")


def test_a_gap_passes_only_for_a_call_that_is_really_sandboxed(tmp_path):
    install("claude", sandbox=True)
    assert hook("claude", shell(GAP, cwd=tmp_path)) is None
    assert hook("claude", payload("claude", "Bash", {"command": GAP, "dangerouslyDisableSandbox": True}))
    assert hook("claude", payload("claude", "mcp__box__run", {"command": GAP}))
    assert hook("claude", shell(GAP, "cursor"))
    with subprocess.Popen([sys.executable, "-c", "input()", "--settings={}"], stdin=subprocess.PIPE) as harness:
        assert hook("claude", shell(GAP), CLAUDE_PID=str(harness.pid))
        harness.communicate(b"\n")
    (tmp_path / ".claude").mkdir()
    for sandbox in ({"enabled": False}, {"excludedCommands": ["curl"]}, {"network": {"httpProxyPort": 1}}):
        (tmp_path / ".claude/settings.local.json").write_text(json.dumps({"sandbox": sandbox}))
        assert hook("claude", shell(GAP, cwd=tmp_path / "src"))
    assert "go round netguard's proxy" in str(examine(None, tmp_path, os.environ).findings)
    (tmp_path / ".claude/settings.local.json").unlink()
    (tmp_path / ".netguard.yml").write_text("v: 1\naddDeny: [github.com]\n")
    assert hook("claude", shell(GAP, cwd=tmp_path))


def test_a_port_that_another_program_holds_stops_the_call():
    install("claude", sandbox=True)
    with socket.create_server(("127.0.0.1", int(installed("claude").option("--sandbox")))):
        assert "proxy does not start" in hook("claude", shell("ls"))[1]


def test_a_list_of_hosts_names_what_it_leaves_out_and_follows_the_policy(home):
    summary = "\n".join(install("codex", sandbox=True).summary)
    assert "pkgs.example.com:443 (the list knows no ports or paths)" in summary

    def domains():
        return tomllib.loads(own_file("codex").read_text())["features"]["network_proxy"]["domains"]

    assert domains() == {"github.com": "allow", "*.github.com": "allow"}
    with own_file("codex").open("a") as file:
        file.write('[hooks.state."a"]\ntrusted_hash = "kept"\n')
    (home / "policy.yaml").write_text(POLICY.replace("deny: [", "deny: ['gist.github.com/a', "))
    assert hook("codex", shell(GAP, "codex"))[0] == "deny"
    assert domains()["gist.github.com"] == "deny"
    assert "kept" in own_file("codex").read_text()


def test_copilot_gets_no_network_in_place_of_an_empty_list(home):
    (home / "policy.yaml").write_text("mode: enforce")
    install("copilot", sandbox=True)
    assert json.loads(own_file("copilot").read_text())["sandbox"]["userPolicy"]["network"]["allowOutbound"] is False


_NAMES = ["a.example", "x.a.example", "y.x.a.example", "eu-1.a.example", "y.eu-1.a.example"]
_ENTRY = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "*.", "**.", "eu-*."]),
    st.sampled_from(_NAMES),
    st.sampled_from(["", "", "", ":443", "/v1"]),
)
_ENTRIES = st.lists(_ENTRY | st.builds(dict, host=_ENTRY, methods=st.just("GET")), max_size=3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_ENTRIES, _ENTRIES, _ENTRIES, st.sampled_from(["codex", "cursor"]))
def test_a_list_never_allows_more_than_the_policy(allow, deny, ask, name):
    guard = Guard.from_mapping({"mode": "enforce", "allow": allow, "deny": deny, "ask": ask})
    shape = HARNESSES[name].sandbox.hosts
    carried = host_list.carry(guard, shape)
    widest = carried.allow + ([] if shape.wildcard_is_below else [each.removeprefix("*.") for each in carried.allow])
    for host in [*_NAMES, *(f"{label}.{each}" for each in _NAMES for label in ("z", "eu-2"))]:
        if any(fnmatch(host, each) for each in widest) and not any(fnmatch(host, each) for each in carried.deny):
            requests = [Destination(host, port, path=path) for port in (22, 443) for path in ("/", "/v1")]
            assert {ruling.verdict for ruling in guard.preview(requests, Caller("test")).rulings} == {Verdict.ALLOWED}
