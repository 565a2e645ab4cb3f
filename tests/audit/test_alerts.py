import shutil
import time

import pytest

from netguard import Guard
from netguard.audit.visits import Visits
from netguard.model import Destination
from tests.audit.support import SPOOL, visit
from tests.support import records


def alerts(home):
    found = [(record["is_alert"], record["unmapped"]["netguard"].get("alerts", [])) for record in records(home)]
    assert all(is_alert == bool(names) for is_alert, names in found)
    return [names for _, names in found]


def test_a_host_is_new_once_across_guards(guard_with, home):
    visit(guard_with("allow: ['*']"), "a.example", "a.example")
    visit(Guard.load(), "a.example", "b.example")
    assert alerts(home) == [["first-seen"], [], [], ["first-seen"]]


def test_a_denial_alerts_only_when_audit_mode_lets_it_through(guard_with, home):
    visit(guard_with("mode: audit"), "a.example", "a.example")
    visit(guard_with("mode: enforce"), "a.example")
    assert alerts(home) == [["not-enforced", "first-seen"], ["not-enforced"], []]


def test_tampering_and_the_deny_list_alert_every_time(guard_with, home):
    guard = guard_with("{mode: enforce, deny: [bad.example]}")
    for command in ["curl bad.example", f"rm {home}/policy.yaml"] * 2:
        guard.check("bash", {"command": command})
    assert alerts(home) == [["deny-list", "first-seen"], ["tampering"], ["deny-list"], ["tampering"]]


def test_distinct_urls_count_by_session_and_host(guard_with, home):
    guard_with("{allow: ['*'], alerts: {distinctUrlsPerHost: 3}}")
    for session, host, page in ["sa1", "sa2", "sa2", "ta3", "sb3", "sa3", "sa4"]:
        visit(Guard.load(), Destination(f"{host}.example", url=f"https://{host}.example/{page}"), session=session)
    assert ["many-urls" in names for names in alerts(home)] == [False] * 5 + [True] * 2


def test_a_precheck_leaves_the_first_sighting_to_the_record_that_counts(guard_with, home):
    guard = guard_with("allow: ['*']")
    visit(guard, "a.example", precheck=True)
    visit(guard, "a.example")
    assert alerts(home) == [[], ["first-seen"]]


def test_a_first_sighting_that_could_not_be_recorded_is_not_spent(guard_with, home):
    guard = guard_with("allow: ['*']")
    (home / SPOOL).mkdir()
    assert visit(guard, "a.example").warnings
    (home / SPOOL).rmdir()
    visit(guard, "a.example")
    assert alerts(home) == [["first-seen"]]


def test_a_damaged_memory_is_started_afresh(guard_with, home):
    (home / "alerts.sqlite").write_bytes(b"not a database" * 100)
    visit(guard_with("allow: ['*']"), "a.example", "b.example")
    visit(Guard.load(), "b.example")
    assert alerts(home) == [["first-seen"], ["first-seen"], []]


@pytest.mark.parametrize(("days", "is_remembered"), [(6, True), (8, False)])
def test_a_sessions_urls_are_forgotten_after_a_week(tmp_path, monkeypatch, days, is_remembered):
    folder, later = tmp_path / "visits", time.time() + days * 86_400
    assert not Visits(folder, 2).has_many_urls("s", "a.example", ["a" * 32])
    monkeypatch.setattr(time, "time", lambda: later)
    assert Visits(folder, 2).has_many_urls("s", "a.example", ["b" * 32]) == is_remembered


def test_long_lived_processes_count_each_others_urls_once(tmp_path):
    first, second = Visits(tmp_path, 4), Visits(tmp_path, 4)
    turns = [(first, "a"), (second, "b"), (first, "b"), (second, "a"), (first, "c"), (second, "d"), (first, "a")]
    answers = [visits.has_many_urls("s", "a.example", [url * 32]) for visits, url in turns]
    assert answers == [False] * 5 + [True] * 2


def test_counting_starts_again_when_its_folder_is_removed(tmp_path):
    visits = Visits(tmp_path / "visits", 2)
    assert not visits.has_many_urls("s", "a.example", ["a" * 32])
    shutil.rmtree(tmp_path / "visits")
    assert [visits.has_many_urls("s", "a.example", [url * 32]) for url in "bcd"] == [False, False, True]
