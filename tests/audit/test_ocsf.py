import copy
import itertools

import jsonschema
import pytest

from netguard import audit
from netguard.audit.log import Ending
from netguard.audit.series import Series
from netguard.model import (
    ANY_PORT,
    Caller,
    Channel,
    Decision,
    Destination,
    Fault,
    Gap,
    GapKind,
    Layer,
    Mode,
    Outcome,
    Process,
    Reason,
    Rule,
    Ruling,
    Verdict,
)
from netguard.report.export import convert
from tests.audit.support import T0, ocsf_problems, visit
from tests.support import records

SUBJECTS = [
    Destination("docs.example.com", 443, "https", "/a", Channel.FETCH, "https://docs.example.com/a"),
    Destination("under_score.example.com", ANY_PORT),
    Destination("xn--bcher-kva.example"),
    Destination("192.0.2.7", 22, channel=Channel.PROXY),
    Destination("2001:db8::1", 8443),
    Destination("registry:go"),
    Gap(GapKind.DOWNLOADED_CODE),
    Fault(Reason.INVALID_URL, ""),
    Fault(Reason.SCHEME, "", Destination("files.example.com", 21, "ftp")),
]
RULINGS = [
    (Verdict.ALLOWED, None, Outcome.ALLOWED),
    (Verdict.DENIED, Reason.DENYLIST, Outcome.BLOCKED),
    (Verdict.DENIED, Reason.ALLOWLIST, Outcome.LOGGED),
    (Verdict.ASK, Reason.ALLOWLIST, Outcome.ASKED),
    (Verdict.DENIED, Reason.ERROR, Outcome.BLOCKED),
]


@pytest.fixture
def every_kind(guard_with, home):
    log = guard_with("fleet: {tenantUid: acme, labels: [prod], tags: {team: security}}").log
    odd = 't"\\\n\ud800é'
    hook = Caller(odd, "hook", "codex", "s", "c", request="ab12")
    run = Caller("run", "run", process=Process(7, f"/usr/bin/{odd}", ("npm", odd)), program=odd, connection="k")
    client = Caller("proxy", "proxy", client="ci", client_address="10.1.2.3")
    callers, rule = itertools.cycle([Caller("bash"), hook, run, client]), Rule("allow", "x", Layer.USER, odd, 3)
    for subject, (verdict, reason, outcome) in itertools.product(SUBJECTS, RULINGS):
        ruling = Ruling(subject, verdict, reason, rule, address="93.184.216.34", outcome=outcome, remedy="netguard x")
        log.record(Decision((ruling,), Mode.ENFORCE, project=f"/{odd}"), next(callers), "text")
    for subject, ending in itertools.product(SUBJECTS[:5], [Ending(T0, 10, 20), Ending(T0, failure="refused")]):
        log.record_endings([(Series(Decision((Ruling(subject, Verdict.ALLOWED),), Mode.AUDIT), next(callers)), ending)])
    found = records(home)
    assert len(found) == 55
    return found


@pytest.mark.parametrize("version", [None, "1.3.0", "1.1.0"])
def test_every_outcome_and_destination_is_valid_ocsf(every_kind, version):
    for record in every_kind:
        assert ocsf_problems(convert(record, version) if version else record) == []


def test_the_official_schema_rejects_a_record_that_only_claims_an_older_version(every_kind):
    record = copy.deepcopy(every_kind[0])
    record["metadata"]["version"] = "1.3.0"
    assert ocsf_problems(record)


def test_records_match_netguards_own_schema(every_kind):
    validator = jsonschema.Draft202012Validator(audit.json_schema())
    assert [error.message for record in every_kind for error in validator.iter_errors(record)] == []
    assert not validator.is_valid({**every_kind[0], "surprise": 1})
    assert len({record["metadata"]["uid"] for record in every_kind}) == len(every_kind)


def test_outcomes_map_to_their_ids(every_kind):
    ids = [(r["activity_id"], r["action_id"], r["disposition_id"]) for r in every_kind[:5] + every_kind[-2:]]
    assert ids == [(1, 1, 1), (5, 2, 2), (1, 1, 17), (99, 99, 14), (5, 2, 27), (2, 1, 1), (4, 1, 1)]


def test_urls_and_commands_appear_only_as_digests(guard_with, home):
    guard = guard_with("")
    for _ in range(2):
        guard.check("web_fetch", {"url": "https://a.example.com/s3cret?token=s3cret"})
    first, second = (record["unmapped"]["netguard"]["url_digest"] for record in records(home))
    assert first == second
    assert not any(b"s3cret" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_clock_set_back_gives_no_negative_duration(guard_with, home):
    guard = guard_with("")
    guard.log.record_endings([(Series(visit(guard, "a.example.com"), Caller("proxy")), Ending(T0 + 5, ended_ms=T0))])
    assert [records(home)[1][key] for key in ("start_time", "end_time", "duration")] == [T0, T0, 0]
