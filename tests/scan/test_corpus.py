"""Every labelled case. The labels are model-labelled; those marked `executed` were confirmed by running them.

Run one by its file and id: `pytest tests/scan/test_corpus.py -k bash/bash-0003`. A case may give a reason under
`gap_instead`, where the scanner must answer with a gap in place of the hosts, or under `fails`, where it is known to
be wrong.
"""

import json
from pathlib import Path

import pytest

from tests.support import scan


def cases():
    for file in sorted((Path(__file__).parent / "corpus").glob("*.jsonl")):
        for case in map(json.loads, filter(None, file.read_text().split("\n"))):
            marks = [pytest.mark.xfail(reason=case["fails"], strict=True)] if "fails" in case else []
            yield pytest.param(case, id=f"{file.stem}/{case['id']}", marks=marks)


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    """One for all cases: a scan sees only the variables that it is given."""
    return tmp_path_factory.mktemp("corpus")


def host_of(target):
    host, colon, port = target.rpartition(":")
    return host if colon and port.isdigit() else target


@pytest.mark.parametrize("case", list(cases()))
def test_scanner_finds_exactly_what_is_labelled(case, home, request):
    (cwd := home / request.node.callspec.id).mkdir(parents=True)
    findings = scan(case["source"], cwd, case["lang"], case.get("files"))
    targets = {subject.target for subject in findings.destinations + findings.faults}
    tolerated = {*case["expect"], *map(host_of, case.get("may", ()))}
    missed = set(case["expect"]) - targets - set(map(host_of, targets))
    extra = {target for target in targets if target not in case["expect"] and host_of(target) not in tolerated}
    assert not extra, case["source"]
    if "gap_instead" in case:
        assert missed and findings.gaps, case["source"]
    else:
        assert not missed, case["source"]
        assert case["unresolved"] in (None, bool(findings.gaps)), (case["source"], findings.gaps)
