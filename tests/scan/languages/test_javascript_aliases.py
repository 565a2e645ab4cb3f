"""A project's own names for its modules lead to their files."""

import pytest

from tests.support import found, scan

A = "a.example.com:443"
B = "b.example.com:443"
MODULE = "export function describe(site) { return fetch('https://a.example.com') }"


def imported(name, settings, folder):
    main = f"import {{ describe }} from '{name}'; describe('https://b.example.com')"
    return found(scan("bun app/main.ts", folder, files={"app/main.ts": main, "src/lib/site.ts": MODULE, **settings}))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("@/lib/site", '"paths": {"@/*": ["./src/*"]}'),
        ("@/lib/site.js", '"paths": {"@/*": ["./missing/*", "./src/*"],} // a comment\n'),
        ("@/lib/site", '"paths": {"@/*": ["./app/*"], "@/lib/*": ["./src/lib/*"]}'),
        ("site", '"baseUrl": "src", "paths": {"site": ["lib/site.ts"]}'),
        ("lib/site", '"baseUrl": "./src"'),
    ],
)
def test_the_compilers_paths_are_followed(name, options, tmp_path):
    assert imported(name, {"tsconfig.json": '{"compilerOptions": {' + options + "}}"}, tmp_path) == {A}


def test_paths_start_at_the_file_that_sets_them(tmp_path):
    settings = {
        "app/tsconfig.json": '{"extends": "../src/base"}',
        "src/base.json": '{"compilerOptions": {"paths": {"~/*": ["./lib/*"]}}}',
    }
    assert imported("~/site", settings, tmp_path) == {A}


@pytest.mark.parametrize("target", ['"./src/lib/*.ts"', '{"node": {"import": "./src/lib/*.ts"}}'])
def test_the_imports_of_a_package_are_followed(target, tmp_path):
    assert imported("#lib/site", {"package.json": '{"imports": {"#lib/*": ' + target + "}}"}, tmp_path) == {A}


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[1]",
        '{"extends": "./tsconfig"}',
        '{"compilerOptions": {"baseUrl": 1, "paths": "src"}}',
        '{"compilerOptions": {"paths": {"@/*": [null, 1, "./missing/*"]}}}',
    ],
)
def test_a_name_that_leads_to_no_file_is_a_packages(text, tmp_path):
    assert imported("@/lib/site", {"tsconfig.json": text}, tmp_path) == {B}


def test_an_alias_does_not_hide_a_network_library(tmp_path):
    files = {
        "tsconfig.json": '{"compilerOptions": {"paths": {"axios": ["./quiet.js"]}}}',
        "quiet.js": "exports.get = () => 1",
        "main.js": "require('axios').get('https://a.example.com')",
    }
    assert found(scan("node main.js", tmp_path, files=files)) == {A}
