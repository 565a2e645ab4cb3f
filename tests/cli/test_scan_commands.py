import json
import subprocess

import pytest

from netguard.scan.scanner import Scanner
from netguard_cli.main import run
from tests.support import NETGUARD, netguard, records

POLICY = "mode: enforce\nallow: [a.example]\ndeny: ['*.internal.example']\nask: [c.example]\n"


def test_scan_points_at_the_words_and_names_the_rule(home):
    (home / "policy.yaml").write_text(POLICY)
    done = netguard("scan", 'H=db.internal.example; curl "https://$H/x"; wget a.example')
    assert done.stdout.splitlines()[:5] == [
        f"denied   db.internal.example:443  (rule deny:*.internal.example at {home}/policy.yaml:3)",
        '       | H=db.internal.example; curl "https://$H/x"; wget a.example',
        "       | ^^^^^^^^^^^^^^^^^^^^^  ^^^^^^^^^^^^^^^^^^^",
        "         The policy denies it. Do not try another route to it; if it is needed, tell the user.",
        "",
    ]
    assert (done.returncode, records(home)) == (0, [])


def test_scan_shows_control_characters_as_text():
    assert "\x1b" not in netguard("scan", "echo '\x1b[2J'; curl a.example").stdout


def test_batch_answers_every_line(home, tmp_path):
    (home / "policy.yaml").write_text(POLICY)
    requests = [
        {"id": 1, "lang": "bash", "source": "curl a.example c.example $X", "cwd": str(tmp_path)},
        {"id": 2, "lang": "fortran", "source": "x"},
        {"id": 3},
    ]
    done = netguard("scan", "--batch", stdin="\ufeff" + "\r\n\r\n".join(map(json.dumps, requests)) + "\n{")
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(reply["id"], reply["unresolved"]) for reply in replies] == [(1, True), (2, True), (3, True), (None, True)]
    assert [(row["target"], row["verdict"], row["rule"]) for row in replies[0]["destinations"]] == [
        ("a.example:80", "allowed", "allow:a.example"),
        ("c.example:80", "ask", "ask:c.example"),
    ]


def test_check_exits_two_on_a_refusal_and_records(home):
    (home / "policy.yaml").write_text(POLICY)
    assert netguard("check", "-", stdin="curl a.example").returncode == 0
    done = netguard("check", "--lang", "url", "https://b.example")
    assert (done.returncode, done.stdout, len(records(home))) == (2, "", 2)
    assert "b.example:443" in done.stderr


def test_misuse_is_exit_status_one_as_two_means_refused():
    assert netguard("check", "--lang", "cobol", "x").returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_on_stdin_is_read_however_it_was_saved(home, encoding):
    (home / "policy.yaml").write_text(POLICY)
    script = "# notes\r\nirm https://b.example\r\n".encode(encoding)
    done = subprocess.run([NETGUARD, "check", "--lang", "pwsh", "-"], input=script, capture_output=True)
    assert done.returncode == 2 and b"b.example:443" in done.stderr


def test_a_crash_shows_no_traceback_and_none_of_the_call(monkeypatch, capsys):
    monkeypatch.setattr(Scanner, "scan", lambda *_: int("s3cr3t"))
    monkeypatch.setattr("sys.argv", ["netguard", "scan", "ls"])
    with pytest.raises(SystemExit, match="1"):
        run()
    assert capsys.readouterr().err == "netguard: internal error (ValueError)\n"
