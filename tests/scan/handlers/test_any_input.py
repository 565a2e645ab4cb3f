"""No arguments and no file content make a handler raise."""

import random

import pytest

from netguard import shipped, yamlfile
from netguard.model import Findings
from tests.support import scan

FILES = [file for file in shipped.files("programs/*") if "handler:" in file.read_text()]
READ = """.git/config .gitmodules package.json pyproject.toml Cargo.toml Makefile justfile Taskfile.yml Dockerfile
    compose.yml pom.xml nuget.config composer.json Pipfile environment.yml .npmrc .yarnrc.yml bunfig.toml go.mod x
    Gemfile build.gradle home/.ssh/config home/.kube/config home/.condarc home/.gemrc .hg/hgrc Chart.yaml
    mise.toml deno.json composer.lock flake.lock yarn.lock uv.toml .cargo/config.toml home/.my.cnf
    home/.aws/config""".split()
CONTENTS = [
    "",
    "[]",
    "7",
    "a: [",
    "<a/>",
    "[a]\nb = 1",
    "$(",
    "x:\n\t$(if",
    "workspace = 1\ntasks = {x = 1}\ninclude = [1]\nenv = 2\nsource = 3",
    '{"scripts": 1, "services": [1], "tasks": 2}',
]
WORDS = [
    "''",
    "x",
    "x=",
    "$U",
    "a:",
    ":",
    "@",
    "/",
    "-",
    "--",
    "https://",
    "ssh://",
    "x/y",
    "a,",
    "[1-",
    "x.yml",
    "-e",
    "-f",
]


def commands(words, raw):
    options = f"{raw.get('values', '')} {' '.join(raw.get('options', ()))}".split()
    yield words, options
    for names, inner in raw.get("subcommands", {}).items():
        for inner_words, inner_options in commands([*words, names.split()[0].replace("*", "x")], inner):
            yield inner_words, options + inner_options


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
@pytest.mark.parametrize("seed", range(2))
def test_a_scan_always_ends_in_findings(file, seed, tmp_path):
    chance = random.Random(seed)
    scan("true", tmp_path, files={name: chance.choice(CONTENTS) for name in READ})
    for names, raw in yamlfile.load(file.read_bytes()).items():
        if "handler" not in str(raw):
            continue
        for words, options in commands(names.split()[:1], raw):
            for count in range(5):
                given = [
                    f"{chance.choice(options or [''])} " * chance.randrange(2) + chance.choice(WORDS)
                    for _ in range(count)
                ]
                assert isinstance(scan(" ".join(words + given), tmp_path), Findings)
