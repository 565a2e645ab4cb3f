import random
from collections import Counter

from netguard.audit.counts.query import Query
from netguard.model import ANY_PORT, Destination, Gap, GapKind, Origin
from netguard.policy.loading import load_policy
from netguard.report.dashboard import render
from netguard.report.page_data import Sources, page_data
from netguard.report.suggest import suggest
from netguard.report.today import as_recorded
from tests.audit.support import HOUR, SPOOL, T0, visit
from tests.report.support import tally


def sources(home):
    found = tally(home / SPOOL, detailed=True)
    return Sources(Query(), found, found, [], suggest(found, load_policy(None)), as_recorded)


def column(data, table, name):
    """For each fact, a field of its deed or actor."""
    values = [data.texts[f"{table}s"][name][code] for code in data.numbers[f"{table}s"][name]]
    return [values[row] for row in data.numbers["facts"][table]]


def test_each_decision_points_at_the_entry_that_is_for_it(guard_with, home):
    siblings = [f"{name}.cdn.example.com" for name in "abc"]
    visit(
        guard_with("allow: [ok.example]\ndeny: [bad.example]"),
        *("ok.example", "bad.example", "pastebin.com", "2001:db8::1", "ports.example", *siblings),
        *(Destination("a.cdn.example.com", 22), Destination("ports.example"), Destination("any.example", ANY_PORT)),
        *(Destination("any.example", 80), Destination("registry:go")),
        Gap(GapKind.COMPUTED_DESTINATION, origin=Origin("terraform", "terraform plan")),
    )
    data = page_data(sources(home))
    entries = [None if at is None else data.texts["entries"][at] for at in column(data, "deed", "entry")]
    pairs = list(zip(column(data, "deed", "target"), entries, strict=True))
    assert {target: entry and entry["yaml"] for target, entry in pairs} == {
        "ok.example:443": None,
        "bad.example:443": None,
        "pastebin.com:443": "'pastebin.com:443'",
        "[2001:db8::1]:443": "'[2001:db8::1]:443'",
        **dict.fromkeys(("ports.example", "ports.example:443"), "'ports.example:443'"),
        **{f"{host}:443": "'*.cdn.example.com:443'" for host in siblings},
        "a.cdn.example.com:22": "'a.cdn.example.com:22'",
        **dict.fromkeys(("any.example", "any.example:80"), "'any.example'"),
        "registry:go": "'registry:go'",
        "(unresolved)": "{command: 'terraform plan'}",
    }
    assert {target for target, entry in pairs if entry and entry["isHeld"]} == {"pastebin.com:443", "[2001:db8::1]:443"}


def test_summarising_keeps_every_count_and_all_of_the_rare_and_the_refused(guard_with, home, monkeypatch):
    monkeypatch.setattr("netguard.report.page_facts.RARE", 5)
    guard = guard_with("allow: [busy.example, rare.example]")
    for number in range(40):
        rare = ["rare.example"] if number < 5 else []
        visit(guard, "busy.example", "refused.example", *rare, at=T0 + number * HOUR, session=f"s{number}")
    data = page_data(sources(home), most_facts=10)
    hosts, sessions = column(data, "deed", "host"), column(data, "actor", "session")
    decisions = Counter()
    for host, times in zip(hosts, data.numbers["facts"]["times"], strict=True):
        decisions[host] += times
    assert decisions == {"busy.example": 40, "refused.example": 40, "rare.example": 5}
    with_session = Counter(host for host, session in zip(hosts, sessions, strict=True) if session)
    assert with_session == {"refused.example": 40, "rare.example": 5, "busy.example": 1}  # its first sighting
    assert not any(column(page_data(sources(home)), "deed", "isSummarised"))


def test_the_order_of_records_plays_no_part(guard_with, home):
    guard, choose = guard_with("allow: [h1.test]"), random.Random(1)
    for _ in range(60):
        visit(guard, f"h{choose.randrange(9)}.test", at=T0 + choose.randrange(3) * HOUR, session=choose.choice("abc"))
    before = render(page_data(sources(home)))
    lines = (home / SPOOL).read_bytes().splitlines(keepends=True)
    (home / SPOOL).write_bytes(b"".join(reversed(lines)))
    assert render(page_data(sources(home))) == before


def test_an_hour_that_spans_chunks_is_one_fact(guard_with, home, monkeypatch):
    monkeypatch.setattr("netguard.audit.counts.chunks.CHUNK", 5000)
    visit(guard_with("allow: [a.example]"), *["a.example"] * 20, at=T0, session="s")
    assert sorted(page_data(sources(home)).numbers["facts"]["times"]) == [20]
