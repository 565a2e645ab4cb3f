"""Which command each finding comes from, and what may be told of it."""

import pytest

from netguard.scan.scanner import outline_of
from tests.support import scan

FILES = {
    "Makefile": "test:\n\tgit push https://a.example.com/x\n\teval $$(cat none)\n",
    "package.json": '{"scripts": {"test": "terraform plan"}}',
    "deploy.sh": '#!/bin/sh\neval "$(cat none)"\n',
    "job.py": "import os\nos.system(input())\n",
}


def origins(source, folder, lang="bash"):
    findings = scan(source, folder, lang, FILES)
    return [(s.origin.program, s.origin.outline, s.origin.typed) for s in findings.destinations + findings.gaps]


@pytest.mark.parametrize(
    ("source", "outline"),
    [
        ("aws --profile hunter s3 ls s3://private", "aws s3 ls"),
        ("git -C . push https://a.example.com/x main", "git push"),
        ("sudo timeout 5 terraform plan -out x", "terraform plan"),
        ("bash -c 'terraform apply'", "terraform apply"),
        ("python3.12 -m pip install private", "pip install"),
        ("bun add private", "bun add"),
        ("pnpm add build", "pnpm add"),
        ("/usr/bin/CURL.exe a.example.com", "curl"),
        ("python3 -c 'import os; os.system(input())'", "python"),
        ('eval "$(cat none)"', "bash"),
        ("./bin/our-tool private https://a.example.com", "our-tool"),
    ],
)
def test_the_outline_holds_the_program_and_the_words_that_its_rule_knows(source, outline, tmp_path):
    assert origins(source, tmp_path) == [(outline.split()[0], outline, outline)]


@pytest.mark.parametrize("word", ["ghp_16C7e42F292c6912E7710c838347Ae178B4a", "xoxb-1234-abcd", "AKIAIOSFODNN", "p@ss"])
def test_a_token_in_the_place_of_the_program_is_not_named(word, tmp_path):
    assert origins(f"env {word} https://a.example.com", tmp_path) == [(None, None, None)]


def test_code_given_to_a_tool_comes_from_its_interpreter(tmp_path):
    assert origins("fetch('https://a.example.com')", tmp_path, "javascript") == [("node", "node", "node")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("make -j2 test", [("git", "git push", "make test"), ("make", "make test", "make test")]),
        ("npm test", [("terraform", "terraform plan", "npm test")]),
        ("./deploy.sh", [("sh", "sh", "deploy.sh")]),
        ("bash deploy.sh", [("bash", "bash", "deploy.sh")]),
        (". ./deploy.sh", [("bash", "bash", "deploy.sh")]),
        ("python job.py", [("python", "python", "job.py")]),
    ],
)
def test_what_a_file_holds_is_put_down_to_the_typed_command(source, expected, tmp_path):
    assert origins(source, tmp_path) == expected
    assert outline_of(source, str(tmp_path)) == expected[0][2]


def test_findings_of_different_commands_are_not_merged(tmp_path):
    source = "sh -c 'curl a.example.com; wget a.example.com; terraform plan; terraform apply; terraform plan'"
    assert [outline for _, outline, _ in origins(source, tmp_path)] == [
        "curl",
        "wget",
        "terraform plan",
        "terraform apply",
    ]


@pytest.mark.parametrize(
    ("command", "outline"),
    [
        ("terraform plan -out x", "terraform plan"),
        ("A=1 sudo make test", "make test"),
        ("git status", "git status"),
        ("npm run test:e2e", "npm run test:e2e"),
        ("make private", "make"),
    ],
)
def test_a_typed_command_has_an_outline_without_any_finding(command, outline, tmp_path):
    assert outline_of(command, str(tmp_path)) == outline


@pytest.mark.parametrize("command", ["", "make a | tee x", "make a; make b", "make a\nmake b", "make 'a", "A=1"])
def test_only_one_whole_command_has_an_outline(command, tmp_path):
    with pytest.raises(ValueError, match=r"one command|quotation|program name"):
        outline_of(command, str(tmp_path))


@pytest.mark.parametrize(
    ("command", "typed"),
    [
        ("make ship-eu", "make ship-eu"),
        ("make hunter2", "make"),
        ("make Zx81QpLm0v", "make"),
        ("just ship-eu", "just ship-eu"),
        ("task ship:eu", "task ship:eu"),
        ("npm run ship:eu", "npm run ship:eu"),
    ],
)
def test_a_task_that_the_projects_file_defines_stands_in_the_outline(command, typed, tmp_path):
    files = {
        "Makefile": "ship-eu Zx81QpLm0v:\n\tcurl a.example.com\n%:\n\tcurl a.example.com\n",
        "justfile": "ship-eu:\n  curl a.example.com\n",
        "Taskfile.yml": "tasks: {'ship:eu': curl a.example.com}",
        "package.json": '{"scripts": {"ship:eu": "curl a.example.com"}}',
    }
    assert {place.origin.typed for place in scan(command, tmp_path, files=files).destinations} == {typed}


@pytest.mark.parametrize(
    ("source", "outline"),
    [
        ("git clone git@a.example:x/y", "git clone"),
        ("GIT_SSH_COMMAND='ssh -p 2222' git push ssh://a.example/x", "git push"),
        ("rsync -a x a.example:y", "rsync"),
        ("sudo ssh a.example", "ssh"),
    ],
)
def test_a_program_that_connects_through_ssh_keeps_its_name(tmp_path, source, outline):
    (destination,) = scan(source, tmp_path).destinations
    assert (destination.origin.outline, destination.origin.typed) == (outline, outline)
