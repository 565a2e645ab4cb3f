"""Every labelled case. The labels are model-labelled; those marked `executed` were confirmed by running them."""

import json
from pathlib import Path

import pytest

from tests.support import scan

FILES = sorted((Path(__file__).parent / "corpus").glob("*.jsonl"))


def host_of(target):
    host, colon, port = target.rpartition(":")
    return host if colon and port.isdigit() else target


def is_right(case, findings):
    targets = {subject.target for subject in findings.destinations + findings.faults}
    tolerated = {host_of(label) for label in case.get("may", ())}
    missed = set(case["expect"]) - targets - set(map(host_of, targets))
    extra = {t for t in targets if t not in case["expect"] and host_of(t) not in {*case["expect"], *tolerated}}
    return not missed and not extra and case["unresolved"] in (None, bool(findings.gaps))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_scanner_finds_exactly_what_is_labelled(file, tmp_path):
    cases, wrong = [json.loads(line) for line in file.read_text().split("\n") if line], []
    for number, case in enumerate(cases):
        (cwd := tmp_path / str(number)).mkdir()
        findings = scan(case["source"], cwd, case["lang"], case.get("files"))
        if not is_right(case, findings):
            wrong.append(f"{case['source']!r}: expected {case['expect']}, found {findings[:3]}")
    assert cases
    assert not wrong, "\n".join(wrong)
