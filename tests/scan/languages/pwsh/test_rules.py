"""Each cmdlet and .NET rule finds what its examples claim, and has a hit and a near miss."""

import pytest

from netguard import paths, yamlfile
from tests.support import found, scan

FILES = sorted((paths.rules_dir() / "libraries").glob("pwsh*.yaml"))
RULES = {names: raw for file in FILES for names, raw in yamlfile.load(file.read_bytes()).items() if names != "*"}
RULES |= {file.stem: yamlfile.load(file.read_bytes())["*"] for file in FILES}


@pytest.mark.parametrize("names", RULES, ids=lambda names: names.split()[0])
def test_rule_finds_what_it_claims(names, tmp_path):
    claims = RULES[names]["examples"]
    seen = {source: found(scan(source, tmp_path, "pwsh")) or {"nothing"} for source in claims}
    assert seen == {source: set(claim.split()) for source, claim in claims.items()}
    assert set(claims.values()) != {"nothing"}
    assert any(one == "nothing" or source.count("example.") > one.count("example.") for source, one in claims.items())
