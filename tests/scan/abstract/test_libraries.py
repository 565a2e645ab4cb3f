"""Every library table's examples, and every call in the tables with a destination put where its rule points."""

import re

import pytest

from netguard import shipped
from netguard.scan.abstract import libraries
from tests.support import found, scan


def tables(language):
    return [shipped.load(f"libraries/{file.stem}") for file in shipped.files(f"libraries/{language}*")]


PREAMBLE = {
    "python": 'import {} as m\nURL, HOST = "https://example.com/x", "example.com"\n',
    "javascript": 'const m = require("{}"), URL = "https://example.com/x", HOST = "example.com";\n',
}
ENTRIES = [
    pytest.param(language, names, raw, id=f"{language}-{names.split()[0]}")
    for language in PREAMBLE
    for table in tables(language)
    for names, raw in table.items()
]
DESCRIBED = [entry for entry in ENTRIES if entry.values[2] != "inert"]
INERT = [entry for entry in ENTRIES if entry.values[2] == "inert"]


def run(language, name, code, cwd):
    findings = scan(PREAMBLE[language].format(name) + code, cwd, language)
    return found(findings) | {"changes" for _ in findings.changes if "example.com" not in str(found(findings))}


@pytest.mark.parametrize(("language", "names", "raw"), DESCRIBED)
def test_hit_and_near_miss(language, names, raw, tmp_path):
    code, _, result = raw["hit"].rpartition(" -> ")
    for name in names.replace("/*", "/client").split():
        assert run(language, name, code, tmp_path) == {f"example.com:{result}" if result.isdigit() else result}, name
        assert run(language, name, raw["miss"], tmp_path) == set(), name


def arguments(language, path, value):
    for step in reversed(path[1:]):
        value = f"[{value}]" if step.isdigit() else f'{{"{step}": {value}}}'
    if path[0].isdigit():
        return "1, " * int(path[0]) + value
    return f"{path[0]}={value}" if language == "python" else f"{{{path[0]}: {value}}}"


@pytest.mark.parametrize(("language", "names", "raw"), DESCRIBED)
def test_each_call_finds_its_destination_and_no_other_text(language, names, raw, tmp_path):
    name = names.replace("/*", "/client").split()[0]
    for call, rule in libraries.find(language, name).calls.items():
        role = next((role for role in ("url", "host", "source") if role in rule and "writes" not in rule), None)
        if role is None or not re.fullmatch(r"[\w.$]+", call) or call.startswith("setopt"):
            continue
        callee = "m" if call == "call" else f"m.{call}"
        callee = callee.replace("m.sendBeacon", "navigator.sendBeacon")
        for path in rule[role]:
            hit = run(language, name, f"{callee}({arguments(language, path, 'URL')})", tmp_path)
            assert any(target.startswith("example.com") for target in hit), (call, path)
        miss = run(language, name, f"{callee}({arguments(language, ['comment'], 'URL')})", tmp_path)
        assert not any(target.startswith("example.com") for target in miss), call


@pytest.mark.parametrize(("language", "names", "raw"), INERT)
def test_a_url_counts_unless_the_library_is_inert(language, names, raw, tmp_path):
    assert run(language, "undescribed", "m.anything(URL)", tmp_path) == {"example.com:443"}
    for name in names.replace("/*", "/core").split():
        assert run(language, name, "m.anything(URL)", tmp_path) == set(), name


@pytest.mark.parametrize("language", PREAMBLE)
def test_no_library_is_described_twice(language):
    names = [name for table in tables(language) for key in table for name in key.split()]
    assert len(names) == len(set(names))
