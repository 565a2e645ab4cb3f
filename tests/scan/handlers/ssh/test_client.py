import subprocess

import pytest

from tests.support import found, scan

CONFIG = """\
Host web* !web9
  HostName %h.example.com
Match host web2.example.com
  Port=2202
Match originalhost db,cache !user root
  hostname "data.example.com"
  Include {folder}/more.conf
Host *
  Port 2200 # the rest
  HostName last.example.com
"""


@pytest.mark.parametrize(
    "words",
    ["web1", "web2", "web9", "-l me db", "root@db", "web2 -p 23", "-oPort=24 -p 25 ssh://web1:26", "ssh://web1:26"],
)
def test_the_host_is_the_one_that_ssh_itself_picks(words, tmp_path):
    files = {"config": CONFIG.format(folder=tmp_path), "more.conf": "Port 2203\n"}
    targets = found(scan(f"ssh -F config {words}", tmp_path, files=files))
    printed = subprocess.run(["ssh", "-GF", "config", *words.split()], cwd=tmp_path, capture_output=True, text=True)
    real = dict(line.partition(" ")[::2] for line in printed.stdout.splitlines())
    assert targets == {f"{real['hostname']}:{real['port']}"}


def test_a_match_that_cannot_be_decided_counts_both_ways(tmp_path):
    files = {"home/.ssh/config": 'Match exec "nc c.example 1"\n HostName a.example\nHost x\n HostName b.example'}
    assert found(scan("ssh x", tmp_path, files=files)) == {"a.example:22", "b.example:22", "c.example:1"}


def test_git_goes_through_an_alias_and_its_jump_host(tmp_path):
    files = {
        "home/.ssh/config": "Include conf.d/*\n",
        "home/.ssh/conf.d/work": "Host work\n HostName a.example.com\nHost *\n ProxyJump b.example.com\n",
    }
    assert found(scan("git clone work:app", tmp_path, files=files)) == {"a.example.com:22", "b.example.com:22"}


def test_a_command_sent_to_this_machine_is_scanned(tmp_path):
    assert found(scan("ssh localhost curl a.example.com", tmp_path)) == {"localhost:22", "a.example.com:80"}


def test_a_copied_script_is_downloaded_code(tmp_path):
    assert found(scan("scp a.example.com:bin/x.sh . && sh x.sh", tmp_path)) == {"a.example.com:22", "gap"}


@pytest.mark.parametrize(
    ("config", "target"),
    [
        ("Host db\r\n\tHOSTNAME=a.example\r\n", "db"),
        ("Host db\n HostName 'a.example'\n Port \"23\"", "db"),
        ('"Host" "db"\n "HostName" a.example', "db"),
        ("Host db\n HostName b.example\nHost DB\n HostName a.example", "DB"),
        ("Match host DB\n HostName a.example", "dB"),
        ("Host d[ab]\n HostName b.example\nHost *\n HostName a.example", "db"),
        ("Host db,other\n HostName b.example\nHost *\n HostName a.example", "db"),
        ("Match !all\n HostName b.example\nHost *\n HostName a.example", "db"),
        ("Match final host a.example\n Port 23\nHost db\n HostName a.example", "db"),
        ("Host db\n HostName a.example\nMatch final\nHost a.example\n Port 23", "db"),
        ("Match canonical\n HostName b.example\nHost *\n HostName a.example", "db"),
        ("Host db\n HostName a.example\t# b.example\n Port ssh", "db"),
    ],
)
def test_other_spellings_give_at_least_the_host_that_ssh_picks(config, target, tmp_path):
    targets = found(scan(f"ssh -F config {target}", tmp_path, files={"config": config}))
    printed = subprocess.run(["ssh", "-GF", "config", target], cwd=tmp_path, capture_output=True, text=True, check=True)
    real = dict(line.partition(" ")[::2] for line in printed.stdout.splitlines())
    assert f"{real['hostname']}:{real['port']}" in targets
    assert len(targets) == 1 or "final" in config or "canonical" in config


def test_each_domain_that_ssh_would_try_counts(tmp_path):
    config = "CanonicalizeHostname yes\nCanonicalDomains a.example b.example\n"
    assert found(scan("ssh -F config db", tmp_path, files={"config": config})) == {
        "db:22",
        "db.a.example:22",
        "db.b.example:22",
    }
