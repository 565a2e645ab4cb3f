"""Every shipped rule compiles, and finds what its examples claim."""

from collections import Counter

import pytest

from netguard import shipped, yamlfile
from netguard.scan import rules
from tests.support import SCANNER, found, scan

FILES = shipped.files("programs/*")
ENTRIES = [(file, names, raw) for file in FILES for names, raw in yamlfile.load(file.read_bytes()).items()]
NAMES = [name for file in FILES for name, _, _ in rules.read_file(file)]
ACTIVE_KEYS = {"handler", "like", "operands", "default", "subcommands", "env"}


def examples(raw):
    yield from raw.get("examples", {}).items()
    for inner in raw.get("subcommands", {}).values():
        yield from examples(inner)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_rules_find_what_their_examples_claim(file, tmp_path):
    claimed = {source: claim for owner, _, raw in ENTRIES if owner == file for source, claim in examples(raw)}
    seen = {source: found(scan(source, tmp_path)) or {"nothing"} for source in claimed}
    wrong = [
        f"{source}\n  claims {claim}\n  finds  {' '.join(sorted(seen[source]))}"
        for source, claim in claimed.items()
        if seen[source] != set(claim.split())
    ]
    assert claimed
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_every_rule_has_a_hit_and_a_near_miss(file):
    """A near miss finds nothing, or leaves out a host that it mentions."""

    def is_near_miss(source, claim):
        return claim == "nothing" or source.count("example.") > claim.count("example.")

    def is_covered(raw):
        cases = list(examples(raw))
        has_hit = (
            any(claim != "nothing" for _, claim in cases)
            or ACTIVE_KEYS.isdisjoint(raw)
            or "changed" in raw.get("operands", "")
        )
        return has_hit and any(is_near_miss(*case) for case in cases)

    assert [names for owner, names, raw in ENTRIES if owner == file and not is_covered(raw)] == []


def test_a_name_has_one_rule():
    assert [name for name, count in Counter(NAMES).items() if count > 1] == []


def test_the_index_holds_exactly_the_names_in_the_files():
    assert set(rules.shipped()) == set(NAMES)


def test_every_rule_compiles():
    assert [name for name in NAMES if SCANNER.rules.find(name) is None] == []
