import json

import pytest

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner
from tests.support import found

SCANNER = Scanner(registries={"registry:npm": ["js.example"], "registry:pypi": ["py.example"]})
BAD = "https://bad.example/x.tgz"
PYPROJECT = {"pyproject.toml": "[project]\n"}
COMPOSER = json.dumps({"packages": [{"dist": {"url": BAD}, "source": {"url": "https://unused.example/x.git"}}]})

LOCKS = [
    ("npm ci", "package-lock.json", f'{{"a": {{"resolved": "{BAD}"}}}}', {}),
    ("npm ci", "package-lock.json", '{"a": {"resolve\\u0064"\n: "https:\\/\\/b\\u0061d.example\\/x"}}', {}),
    ("npm ci", "package-lock.json", f'{{"a": {{"version": "{BAD}"}}}}', {}),
    ("npm i", "npm-shrinkwrap.json", '{"a": {"resolved":"git+https://bad.example/x.git#1"}}', {}),
    ("npm i", "yarn.lock", f'a@1:\n  resolved "{BAD}#1"\n', {}),
    ("cd p/a && npm ci", "package-lock.json", f'{{"resolved": "{BAD}"}}',
     {"package.json": '{"workspaces": ["p/*"]}', "p/a/package.json": "{}"}),
    ("yarn", "yarn.lock", f"a@1:\r\n  resolved {BAD}\r\n", {}),
    ("yarn install", "yarn.lock", f'"a@1":\n  resolution: "a@{BAD}"\n', {}),
    ("yarn", "yarn.lock", '"a@1":\n  resolution: "a@npm:1::__archiveUrl=https%3A%2F%2Fbad.example%2Fx"\n', {}),
    ("pnpm i", "pnpm-lock.yaml", f"a:\n  resolution: {{tarball: '{BAD}'}}\n", {}),
    ("pnpm i", "pnpm-lock.yaml", "a:\n  resolution: {commit: 1, repo: https://bad.example/x.git, type: git}\n", {}),
    ("bun install", "bun.lock", f'{{"packages": {{"a": ["a@{BAD}", {{}}]}}}}', {}),
    ("bun install", "bun.lockb", f"#!/usr/bin/env bun\n\0\0a{BAD}b\0", {}),
    ("deno install", "deno.lock", f'{{"remote": {{"{BAD}": "1"}}}}', {}),
    ("uv sync", "uv.lock", f'wheels = [{{ url = "{BAD}" }}]\n', PYPROJECT),
    ("uv run x", "uv.lock", 'source = { git = "https://bad.example/x?rev=1#1" }\n', PYPROJECT),
    ("uv pip install -r pylock.toml", "pylock.toml", f"url = '{BAD}'\n", {}),
    ("poetry install", "poetry.lock", f'[package.source]\nurl = "{BAD}"\n', PYPROJECT),
    ("pdm sync", "pdm.lock", 'git = "https://bad.example/x"\n', PYPROJECT),
    ("pipenv sync", "Pipfile.lock", f'{{"default": {{"a": {{"file": "{BAD}"}}}}}}', {"Pipfile": ""}),
    ("pip install -r r.txt", "r.txt", f"a @ {BAD} \\\n  --hash=sha256:1\n", {}),
    ("pixi install", "pixi.lock", f"packages:\n- conda: {BAD}\n", {}),
    ("micromamba create -f conda-lock.yml", "conda-lock.yml", f"package:\n- name: a\n  url: {BAD}\n", {}),
    ("cargo build", "Cargo.lock", 'source = "git+https://bad.example/x?branch=a#1"\n', {"Cargo.toml": "[package]"}),
    ("composer install", "composer.lock", COMPOSER, {}),
    ("bundle install", "Gemfile.lock", "GIT\n  remote: https://bad.example/x.git\n", {}),
    ("flutter pub get", "pubspec.lock", f'packages:\n  a:\n    description:\n      url: "{BAD}"\n', {}),
    ("mix deps.get", "mix.lock", '%{"a": {:git, "https://bad.example/x.git", "1", []}}', {}),
    ("pod install", "Podfile.lock", "SPEC REPOS:\n  https://bad.example/specs.git:\n    - A\n", {}),
    ("swift package resolve", "Package.resolved", f'{{"pins": [{{"location" : "{BAD}"}}]}}', {}),
    ("nix build", "flake.lock", f'{{"nodes": {{"a": {{"locked": {{"type": "tarball", "url": "{BAD}"}}}}}}}}', {}),
    ("helm dependency build", "Chart.lock", f"dependencies:\n- repository: {BAD}\n", {}),
]  # fmt: skip


def scan(command, folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, newline="")
    return SCANNER.scan(ToolCall(Caller("bash"), {"command": command}, str(folder), {"HOME": str(folder / "home")}))


@pytest.mark.parametrize("padding", [0, 3_000_000], ids=["small", "large"])
@pytest.mark.parametrize(("command", "name", "text", "others"), LOCKS)
def test_a_host_in_a_lock_file_is_found_at_any_size(command, name, text, others, padding, tmp_path):
    targets = found(scan(command, tmp_path, {name: text + (" " * 99 + "\n") * (padding // 100), **others}))
    assert {one for one in targets if "example" in one or one == "gap"} == {"bad.example:443"}


def test_a_hundred_thousand_packages_hide_nothing(tmp_path):
    packages = {f"p{n}": {"resolved": f"https://js.example/p{n}/-/p{n}-1.0.0.tgz"} for n in range(100_000)}
    lock = json.dumps({"packages": packages | {"last": {"resolved": BAD}}}, indent=2)
    assert found(scan("npm ci", tmp_path, {"package-lock.json": lock})) == {"registry:npm", "bad.example:443"}


def test_one_too_large_to_read_is_a_gap(tmp_path):
    with open(tmp_path / "package-lock.json", "w") as file:
        file.write("{\n")
        file.truncate(1 << 30)
    assert "gap" in found(scan("npm ci", tmp_path, {}))


def test_a_few_urls_keep_their_paths(tmp_path):
    findings = scan("npm ci", tmp_path, {"package-lock.json": f'{{"resolved": "{BAD}"}}'})
    assert [(one.path, one.access) for one in findings.destinations if one.host == "bad.example"] == [
        ("/x.tgz", "read")
    ]


def test_only_npm_and_its_kin_send_the_registrys_urls_to_the_configured_index(tmp_path):
    files = {".npmrc": "registry=https://a.example\n", "yarn.lock": '  resolved "https://js.example/a.tgz"\n'}
    assert found(scan("npm install", tmp_path, files)) == {"a.example:443"}
    assert found(scan("yarn install", tmp_path, files)) == {"a.example:443", "registry:npm"}
