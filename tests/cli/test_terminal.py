"""What a person sees in a terminal of 80 columns."""

import os
import pty
import subprocess
import termios

import click
import pytest

from netguard.resident import server
from tests.support import NETGUARD, netguard

HOST = "a-rather-long-name.of-a-service.example"


def on_a_terminal(*arguments):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([NETGUARD, *arguments], stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal, timeout=60)
    shown = os.read(screen, 65536).decode()
    os.close(screen), os.close(terminal)
    return click.unstyle(shown).splitlines()


@pytest.mark.parametrize("resident", ["0", "1"])
def test_lines_break_between_words_and_never_inside_a_command(home, monkeypatch, resident):
    monkeypatch.setenv("NETGUARD_RESIDENT", resident)
    (home / "policy.yaml").write_text("mode: enforce")
    try:
        piped = netguard("check", f"curl https://{HOST}").stderr
        shown = on_a_terminal("check", f"curl https://{HOST}")
        explained = on_a_terminal("scan", f"curl https://{HOST}/{'x' * 90}")
    finally:
        server.stop(os.environ)
    assert (piped.count("\n"), piped.split()) == (1, " ".join(shown).split())
    assert any(f"`netguard allow {HOST}:443`" in line for line in shown)
    assert max(map(len, shown + explained)) <= 80


def test_tail_breaks_a_long_line_between_its_facts():
    assert on_a_terminal("tail", "--no-follow") == ["No decision to show."]
    netguard("check", f"curl https://{HOST}")
    piped, shown = netguard("tail", "--no-follow").stdout, on_a_terminal("tail", "--no-follow")
    assert (piped.count("\n"), piped.split()) == (1, " ".join(shown).split())
    assert max(map(len, shown)) <= 80 < len(piped)


def test_why_names_the_read_only_entry_that_stood_in_the_way(home):
    (home / "policy.yaml").write_text("mode: enforce\nallow: [{host: a.example, access: read}]")
    netguard("check", "curl -d x https://a.example")
    assert "allows only reading" in netguard("why").stdout


def test_reports_break_their_findings_to_fit(home, tmp_path):
    (project := tmp_path / "a-project").mkdir()
    (home / "policy.yaml").write_text(f"allow: [{{host: {HOST}, access: read}}]")
    netguard("check", f"curl -d x https://{HOST}", cwd=project)
    for options in ([], ["--against", home / "policy.yaml"]):
        findings = [
            line for line in on_a_terminal("report", *options) if line.startswith(" ") and "a-project" not in line
        ]
        assert HOST in findings[0] and max(map(len, findings)) <= 80
