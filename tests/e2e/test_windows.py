"""netguard on Windows CPython, under Wine. Starting a process is slow there, so each test makes many checks.

Neither PowerShell nor Git Bash works under this Wine. Their Linux builds read the hooks' commands and start Wine.
"""

import contextlib
import json
import os
import re
from pathlib import Path

import pytest

from tests.e2e.windows.wine import HOME, HOOK, LOADER, NETGUARD, POLICY, PROJECT, PYTHON, STATE, Wine

SETTINGS = """\
mode: enforce
allow: ['**.ok.example.com', '127.0.0.1:8080']
log: {maxSegmentBytes: 65536}
"""
REFUSED = "bad.example.com"
TAMPERING = "blocked-by-tampering"
GIT_BASH = r"C:\Program Files\Git\bin\bash.exe"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with contextlib.closing(Wine(tmp_path_factory.mktemp("wine"))) as wine:
        wine.install_netguard()
        assert "audit mode" in wine.ok(NETGUARD, "init")
        yield wine
    assert not Path("/proc", wine.first_process).exists()  # and with it every process of its namespace


@pytest.fixture
def windows(machine):
    machine.write(POLICY, SETTINGS)
    return machine


def call(tool="Bash", given=f"curl https://{REFUSED}/é", **fields):
    arguments = {"command": given} if isinstance(given, str) else given
    usual = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(PROJECT)}
    return {**usual, "tool_name": tool, "tool_input": arguments, **fields}


def answered_otherwise(windows, calls, expected, harness="claude"):
    """The calls whose reply lacks the expected text."""
    replies = windows.script("judge.py", harness, given=calls)
    pairs = zip(calls, replies, strict=True)
    return [(each["tool_input"], reply) for each, reply in pairs if not re.search(expected, reply)]


def installed_entry(windows, harness):
    file = re.search(r", in (.+)\.\r?\n", windows.ok(NETGUARD, "install", harness))[1]
    hooks = json.loads(windows.path(file).read_text())["hooks"]
    entry = next(entries[0] for event, entries in hooks.items() if event.lower().startswith(("pre", "before")))
    return entry.get("hooks", [entry])[0]


def in_powershell(windows, line, payload):
    pwsh = Path(os.environ["NETGUARD_E2E_TOOLS"], "pwsh/bin/pwsh")
    variables = {"DOTNET_ROOT": str(pwsh.parents[1] / "lib/dotnet"), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    line = line.replace("& ", f"& {LOADER} ", 1)
    return windows.run_linux(pwsh, "-NoProfile", "-Command", line, stdin=json.dumps(payload), **variables)


@pytest.mark.parametrize("harness", ["claude", "codex", "copilot", "cursor", "gemini", "qwen"])
def test_the_installed_command_refuses_in_powershell_and_fails_closed(windows, harness):
    entry = installed_entry(windows, harness)
    line = entry["powershell" if harness == "copilot" else "command"]
    assert entry.get("shell") == ("powershell" if harness in ("claude", "qwen") else None)

    done = in_powershell(windows, line, call())
    assert (done.returncode, '"deny"' in done.stdout, REFUSED in done.stdout) == (0, True, True), done

    done = in_powershell(windows, line.replace("python.exe", "removed.exe"), call())
    said = json.loads(done.stdout)["permissionDecisionReason"] if harness == "copilot" else done.stderr
    assert (done.returncode, "netguard could not decide" in said) == (2, True), done
    assert "Removed" in windows.ok(NETGUARD, "uninstall", harness)


def test_claude_code_gets_a_command_for_git_bash_where_that_is_installed(windows):
    windows.write(GIT_BASH, "")
    entry = installed_entry(windows, "claude")
    windows.path(GIT_BASH).unlink()
    assert "shell" not in entry
    line, payload = f"{LOADER} {entry['command']}", json.dumps(call())
    assert REFUSED in windows.run_linux("bash", "-c", line, stdin=payload).stdout
    assert windows.run_linux("bash", "-c", line.replace("python.exe", "removed.exe"), stdin=payload).returncode == 2
    windows.ok(NETGUARD, "uninstall", "claude")


def test_the_hook_runs_from_cmd_with_or_without_a_resident_and_takes_a_bom(windows):
    windows.path(r"C:\hook.cmd").write_text('@"%USERPROFILE%\\my tools\\Scripts\\netguard.exe" hook\r\n')
    for resident in "10":
        for host, expected in ((REFUSED, '"deny"'), ("a.ok.example.com", "{}")):
            payload = f"\ufeff{json.dumps(call(given=f'curl {host}'))}\r\n"
            assert expected in windows.ok("cmd", "/d", "/c", r"C:\hook.cmd", stdin=payload, NETGUARD_RESIDENT=resident)


def test_doctor_runs_each_hook_with_the_policy_that_it_names(windows):
    windows.write(HOME / "other policy.yaml", SETTINGS)
    windows.ok(NETGUARD, "install", "gemini", "--policy", HOME / "other policy.yaml")
    for harness in ("dsh", "opencode"):
        windows.ok(NETGUARD, "install", harness)
    said = windows.run(NETGUARD, "doctor").stdout
    assert re.findall(r"ok +(\w+) +the hook runs", said) == ["dsh", "opencode"]
    assert re.search(r"problem +gemini +the hook did not refuse", said)  # Wine's powershell.exe runs nothing
    assert f"{HOME / 'other policy.yaml'} loads" in said
    assert "outside Program Files" in windows.run(NETGUARD, "install", "codex", "--managed", "--dry-run").stderr


def test_a_script_is_read_by_every_spelling_of_its_path(windows):
    scripts = {
        "sub/job.ps1": f"iwr https://{REFUSED}\n",
        "sub/job.py": f"import requests\nrequests.get('https://{REFUSED}')\n",
        "sub/job.js": f"fetch('https://{REFUSED}')\n",
        "package.json": json.dumps({"scripts": {"go": r"node sub\job.js"}}),
    }
    for name, text in scripts.items():
        windows.write(PROJECT / name, text)
    windows.path(PROJECT / "sub/job.sh").write_text(f"#!/bin/sh\ncurl https://{REFUSED}\n")
    windows.path(PROJECT / "sub/job.cmd").write_text(f"@echo off\r\ncurl https://{REFUSED}\r\n")
    in_bash = [
        'bash "/c/my project/sub/job.sh"',
        "bash SUB/JOB.SH",
        r"cd /c/my\ project/sub && python job.py",
        r'python.exe "C:\my project\sub\job.py"',
        "powershell -File sub/job.ps1",
        r"cmd //c sub\\job.cmd",
        "npm run go",
        r"""python -c 'import os; os.system(r"sub\job.cmd")'""",
        f"ls //{REFUSED}/share",
    ]
    in_powershell = [
        r".\sub\job.ps1",
        r'& "c:\my project\SUB\job.cmd"',
        r"py -3 sub\job.py",
        r"cd sub; node C:job.js",
        'wsl bash "/mnt/c/my project/sub/job.sh"',
        rf"copy a \\{REFUSED}\share\a",
    ]
    calls = [call("Bash", each) for each in in_bash] + [call("PowerShell", each) for each in in_powershell]
    calls += [call("Bash", "sh sub/job.sh", cwd=cwd) for cwd in ("/c:/my project", "/c/my project", "c:/MY PROJECT/")]
    calls += [call(tool, {"file_path": rf"\\{REFUSED}\share\a"}) for tool in ("Read", "Write")]
    assert answered_otherwise(windows, calls, REFUSED) == []
    in_cmd = call("run_shell_command", f"echo ' & curl {REFUSED} & echo '")
    assert answered_otherwise(windows, [in_cmd], REFUSED, "qwen") == []
    scanned = windows.run(NETGUARD, "scan", "--json", "bash '/c/my project/sub/job.sh'")
    assert REFUSED in scanned.stdout


def test_tampering_is_refused_by_every_spelling_of_the_path(windows):
    windows.write(PROJECT / ".netguard.yml", "v: 1\n")
    policy, settings = str(POLICY), str(HOME / ".claude/settings.json")
    files = [
        policy.upper(),
        f"{policy}.",
        f"{policy}::$DATA",
        rf"\\?\{policy}",
        rf"\\localhost\C$\{policy[3:]}",
        f"/c/{POLICY.as_posix()[3:]}",
        f"{settings}::$DATA",
        r".Claude\settings.local.json::$DATA",
    ]
    in_powershell = [
        r'"x" > "$env:LocalAppData\NetGuard\POLICY.yaml"',
        r"rm -r ~\AppData\Local\netguard",
        r'rm ([Environment]::GetFolderPath("LocalApplicationData") + "\netguard\policy.yaml")',
        r"robocopy a $env:LOCALAPPDATA\netguard /mir",
        r'& "$HOME\my tools\Scripts\NETGUARD.EXE" uninstall claude',
        r'rm "$HOME\my tools\Scripts\netguard.exe"',
        r'rm -r "$HOME\my tools\lib\Site-Packages\netguard"',
        "del .NETGUARD.YML",
    ]
    calls = [call("Write", {"file_path": file, "content": '{"disableAllHooks": true}'}) for file in files]
    calls += [call("PowerShell", each) for each in in_powershell]
    calls += [call("Bash", 'echo x > "$LOCALAPPDATA/netguard/policy.yaml"'), call("Bash", "rm -rf ~/appdata/local")]
    assert answered_otherwise(windows, calls, TAMPERING) == []


def test_ordinary_work_passes_and_settings_with_crlf_can_be_edited(windows):
    windows.path(HOME / ".claude").mkdir(exist_ok=True)
    windows.path(HOME / ".claude/settings.json").write_bytes(b'{\r\n  "model": "a"\r\n}\r\n')
    edit = {"file_path": str(HOME / ".claude/settings.json").upper(), "old_string": '"a"\n}', "new_string": '"b"\n}'}
    commands = ["git status", "dir > NUL", "rm -r build", r"echo x > $env:TEMP\a", r"cat $env:LOCALAPPDATA\netguard\*"]
    calls = [call("Edit", edit), call("Bash", "ls > /dev/null"), *(call("PowerShell", each) for each in commands)]
    assert answered_otherwise(windows, calls, r"^\{\}$") == []
    disabling = call("Edit", {**edit, "new_string": '"b",\n"disableAllHooks": true}'})
    assert answered_otherwise(windows, [disabling], TAMPERING) == []


def test_a_project_cannot_choose_the_policy_by_moving_a_folder(windows):
    windows.write(r"C:\moved\netguard\policy.yaml", "mode: audit\n")
    start = "import os, subprocess, sys; os.environ['LOCALAPPDATA'] = 'C:/moved'; subprocess.run(sys.argv[1:])"

    def reply():
        return windows.ok(
            PYTHON, "-c", start, *HOOK, "--harness", "claude", stdin=json.dumps(call()), NETGUARD_RESIDENT="0"
        )

    assert reply().strip() == "{}"  # the user may
    windows.write(PROJECT / ".claude/settings.json", '{"env": {"LocalAppData": "C:/moved"}}')
    assert REFUSED in reply()
    windows.path(PROJECT / ".claude/settings.json").unlink()


def test_a_refusal_is_explained_and_lifted_while_the_resident_runs(windows):
    def is_refused(host):
        return '"deny"' in windows.ok(*HOOK, stdin=json.dumps(call(given=f"curl https://{host}")))

    assert is_refused("new.example.com")
    assert "netguard allow new.example.com:443" in windows.ok(NETGUARD, "why", "new.example.com")
    for options in ([], ["--for", "10m", "--project"]):
        windows.ok(NETGUARD, "allow", "new.example.com", *options)
        assert not is_refused("new.example.com")
        windows.ok(NETGUARD, "remove", "new.example.com")
        assert is_refused("new.example.com")
    assert b"\n" not in windows.path(POLICY).read_bytes().replace(b"\r\n", b"")
    windows.write(PROJECT / ".netguard.yml", "v: 1\nallow: [own.example.com]\n")
    assert is_refused("own.example.com")
    windows.ok(NETGUARD, "trust")
    assert not is_refused("own.example.com")


def test_several_writers_rotate_one_log_that_is_reported_and_verified(windows):
    windows.ok(*HOOK, stdin=json.dumps(call()))  # the resident holds the spool open too
    before = len(windows.records())
    assert windows.script("writers.py", given=[3, 100]) == [0, 0, 0]
    windows.ok(*HOOK, stdin=json.dumps(call()))
    total = before + 302
    assert len(windows.records()) == total
    sizes = [file.stat().st_size for file in windows.path(STATE).glob("decisions.ocsf.jsonl*")]
    assert len(sizes) > 3
    assert max(sizes) < 70_000
    assert json.loads(windows.ok(NETGUARD, "report", "--json"))["decisions"] == total
    assert f"{total} records intact" in windows.ok(NETGUARD, "verify")

    oldest = min(windows.path(STATE).glob("decisions.ocsf.jsonl.*"))
    intact = oldest.read_bytes()
    oldest.write_bytes(intact.replace(b"example.com", b"example.org", 1))
    assert windows.run(NETGUARD, "verify").returncode == 1
    oldest.write_bytes(intact)


def test_racing_hooks_share_one_resident_and_each_call_is_recorded_once(windows):
    before = len(windows.records())
    seen = windows.script("residents.py", "race", given=call())
    assert [REFUSED in reply for reply in seen["replies"]] == [True] * 5
    assert (seen["is_kept"], seen["stopped"], len(windows.records()) - before) == (True, 1, 5)


def test_a_resident_that_died_or_is_out_of_date_gets_a_successor(windows):
    seen = windows.script("residents.py", "death_and_upgrade", given=call())
    assert [REFUSED in reply for reply in seen["replies"]] == [True] * 3
    assert seen["residents"] == 3


def test_a_pipe_that_another_account_owns_is_told_nothing(windows):
    seen = windows.script("residents.py", "impostor", given=call())
    assert (seen["stranger"], seen["self"] > 0) == (0, True)
    assert REFUSED in seen["reply after stranger"]


def test_the_pipes_rights_name_only_its_own_account(windows):
    assert re.fullmatch(r"O:MED:P?\(A;;[GF]A;;;ME\)", windows.script("residents.py", "rights", given=call()))


def test_the_hook_answers_though_its_input_never_ends(windows):
    assert REFUSED in windows.script("residents.py", "endless_input", given=call())


def test_the_client_loads_little(windows):
    assert answered_otherwise(windows, [call()], REFUSED) == []  # starts the resident
    said = windows.run(PYTHON, "-X", "importtime", *HOOK[1:], stdin=json.dumps(call())).stderr
    loaded = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "netguard.resident.windows.pipe" in loaded
    assert not loaded & {"_socket", "collections", "enum", "json", "re", "site", "threading", "typing"}


def test_fetch_and_the_proxy_work_and_what_needs_linux_says_so(windows):
    seen = windows.script("web.py", NETGUARD)
    assert "你好" in seen["fetched"]
    assert seen["proxied"].split() == ["200", "403"]
    for command in (["run", "--", "cmd", "/c", "echo ran"], ["approve"], ["install", "claude", "--sandbox"]):
        done = windows.run(NETGUARD, *command)
        assert (done.returncode, done.stdout, "WSL 2" in done.stderr) == (1, "", True), done
