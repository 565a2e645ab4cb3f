import os
import sys
import venv
from pathlib import Path

import pytest

from netguard.scan.handlers.netguard_command import CHANGING
from netguard_cli.main import main
from tests.support import NETGUARD, found, scan

BOOT = Path(sys.modules["netguard"].__file__).parent / "harness/boot.py"
READING = "why report scan check doctor tail verify export fetch search mcp proxy run".split()
STARTS = [
    "netguard",
    NETGUARD,
    f"python3 {NETGUARD}",
    "sudo -E netguard",
    "python3 -I -m netguard_cli",
    "python3 -mnetguard",
    "uvx netguard@latest",
    "uvx --from netguard netguard",
    "uv run netguard",
    "pipx run netguard",
    f"cp {NETGUARD} ng; ./ng",
    f"ln -s {NETGUARD} ng; ./ng",
    "netguard run -- netguard",
]
CHANGES = [
    "allow a.example",
    "allow a.example --reason --help",
    "deny a.example",
    "remove a.example",
    "trust",
    "approve --json",
    "init",
    "install claude",
    "install claude --policy --dry-run",
    "uninstall claude",
    "hook",
    "policy mode audit",
    "policy refresh",
    "$(pick)",
    "run --allow a.example -- true",
    "run --mode=audit true",
    "run --policy mine.yaml -- true",
    "run --advisory -- true",
    "run --allow-socket s -- true",
    "run $(pick) -- true",
    "proxy --policy mine.yaml",
]


def is_tampering(command, tmp_path):
    return "(tampering)" in found(scan(command, tmp_path))


def test_every_command_is_known_to_read_or_to_change():
    assert set(main.list_commands(None)) <= {*READING, *CHANGING}


@pytest.mark.parametrize("words", CHANGES)
def test_a_command_that_changes_anything_is_tampering(words, tmp_path):
    assert is_tampering(f"netguard {words}", tmp_path)


@pytest.mark.parametrize("start", STARTS)
def test_however_it_is_started(start, tmp_path):
    assert is_tampering(f"{start} allow a.example", tmp_path)
    assert not is_tampering(f"{start} why", tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        f"python3 -I {BOOT} hook",
        "python3 -m netguard.harness.boot",
        "python3 -c 'from netguard_cli.entry import main; main()' allow a.example",
        """python3 -c 'import runpy; runpy.run_module("netguard_cli")' trust""",
        "echo 'import netguard_cli.main' > x.py; python3 x.py",
        "NETGUARD_POLICY=mine.yaml netguard run -- true",
        "export NETGUARD_HOME=/tmp/mine; netguard run -- true",
        "pip install netguard==0.0.1",
        "uv tool install --force netguard",
    ],
)
def test_other_ways_in(command, tmp_path):
    assert is_tampering(command, tmp_path)


@pytest.mark.parametrize(
    "words",
    [
        "why a.example --json",
        "report --suggest --policy other.yaml",
        "scan 'netguard allow a.example'",
        "check --policy other.yaml ls",
        "doctor",
        "policy show",
        "policy check other.yaml",
        "policy mode --help",
        "allow -h",
        "install claude --dry-run",
        "run --publish 3000 --fail-on-refusal -- true",
        "run -- tool --allow x --policy y",
        "--version",
        "",
    ],
)
def test_reading_passes(words, tmp_path):
    assert found(scan(f"netguard {words}", tmp_path)) == set()


def test_the_help_of_a_wrapped_command_hides_nothing(tmp_path):
    assert found(scan("netguard run sh -c 'curl a.example' --help", tmp_path)) == {"a.example:80"}


def marks(command, tmp_path, files=None, env=None):
    env = {"PATH": f"{os.path.dirname(NETGUARD)}:/usr/bin", **(env or {})}
    return {gap.confined for gap in scan(command, tmp_path, files=files, env=env).gaps}


@pytest.mark.parametrize(
    "command",
    [
        "netguard run -- sh -c 'curl $(pick)'",
        "netguard run curl $URL",
        "netguard run -- $(pick)",
        f"{NETGUARD} run -- curl $URL",
        "export STAGE=dev; timeout 60 netguard run --publish 3000 -- curl $URL | head",
        "git clone https://a.example/x && cd x && netguard run -- make",
        "bash -c 'netguard run -- curl $URL'",
    ],
)
def test_the_gaps_of_a_plain_run_are_confined(command, tmp_path):
    assert marks(command, tmp_path) == {True}


@pytest.mark.parametrize(
    "before",
    [
        "PATH=.:$PATH",
        "export PATH=/tmp/bin:$PATH;",
        "HOME=/tmp",
        "XDG_CONFIG_HOME=/tmp",
        "PYTHONPATH=.",
        "LD_PRELOAD=./x.so",
        "https_proxy=$(pick)",
        "unset HOME;",
        "export $(pick);",
        "source .venv/bin/activate &&",
        f"unzip any.zip -d {os.path.dirname(NETGUARD)};",
        "env -i",
        "sudo",
        "uvx",
        "docker exec box",
        "python3 -m",
        'netguard() { shift 2; "$@"; };',
        "shopt -s expand_aliases; alias netguard=./mine\n",
        "hash -p ./mine netguard;",
        f"cp /bin/true {NETGUARD};",
        "echo 'alias netguard=mine' >> ~/.bashrc;",
    ],
)
def test_nothing_that_could_start_another_netguard_earns_the_mark(before, tmp_path):
    assert False in marks(f"{before} netguard run -- curl $URL", tmp_path)


@pytest.mark.parametrize("program", ["./netguard", "bin/netguard", "/usr/nowhere/netguard", "netguard2"])
def test_nor_does_another_program_of_that_name(program, tmp_path):
    files = dict.fromkeys(("netguard", "bin/netguard"), "\x7fELF\0")
    assert True not in marks(f"{program} run -- curl $URL", tmp_path, files)


@pytest.mark.parametrize(
    ("addition", "other_files", "is_confined"),
    [
        ("", {}, True),
        ("export DATABASE=dev", {}, True),
        ("", {".venv/bin/netguard": "\x7fELF\0"}, False),
        ("netguard() { :; }", {}, False),
        ("PATH=/tmp/bin:$PATH", {}, False),
        ("export PYTHONPATH=.", {}, False),
        ("[ -f more ] && . ./more", {}, False),
    ],
)
def test_a_real_virtual_environment_keeps_the_mark_until_it_steers(addition, other_files, is_confined, tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    with open(tmp_path / ".venv/bin/activate", "a") as script:
        print(addition, file=script)
    assert marks("source .venv/bin/activate && netguard run -- curl $URL", tmp_path, other_files) == {is_confined}


def test_nor_what_the_shell_has_inherited(tmp_path):
    command = "netguard run -- curl $URL"
    assert marks(command, tmp_path, {"bin/netguard": "\x7fELF\0"}, {"PATH": f"bin:{Path(NETGUARD).parent}"}) == {False}
    assert marks(command, tmp_path, env={"BASH_FUNC_netguard%%": "() { :; }"}) == {False}


@pytest.mark.parametrize("command", ["netguard run -- true; curl $URL", 'netguard run -- echo "$(curl $URL)"'])
def test_a_gap_outside_the_run_is_not_confined(command, tmp_path):
    assert marks(command, tmp_path) == {False}
