import csv
import os
import pty
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime

import jsonschema
import pytest

from netguard import Guard
from netguard.audit.counts.query import host_filter, parse_time
from netguard.audit.log import Ending
from netguard.audit.series import Series
from netguard.errors import NetguardError
from netguard.model import Caller, Destination
from netguard.report import json_schema
from tests.audit.support import HOUR, SPOOL, T0, dsh_line, visit
from tests.report.support import report, summary, tally
from tests.support import NETGUARD, netguard

POLICY = "allow: ['**.example.com']\ndeny: [bad.example]\nask: [maybe.example]\n"


def sessions(detailed):
    counts = Counter()
    for slot in detailed.hourly.slots():
        counts[slot.session] += 0 if slot.event.what.is_ending else slot.seen.times
    return counts


@pytest.fixture
def log(guard_with, home):
    guard = guard_with(POLICY + "fleet: {installUid: one}")
    opened = visit(guard, "example.com", "api.example.com", "new.example", at=T0, session="s1")
    guard.log.record_endings([(Series(opened, Caller("bash")), Ending(T0))])
    guard.log.record_endings([(Series(opened, Caller("bash")), Ending(T0, failure="refused"))])
    guard = guard_with(POLICY + "mode: enforce\nfleet: {installUid: two}")
    visit(guard, "example.com", at=T0 + HOUR, tool="WebFetch", precheck=True)
    visit(guard, "example.com", "bad.example", "maybe.example", at=T0 + HOUR, tool="WebFetch", can_ask=True)
    return home / SPOOL


def test_json_counts_decisions_but_no_ending_or_precheck(log):
    found = report()
    jsonschema.validate(found, json_schema())
    assert [each["target"] for each in found.pop("objections")] == [
        "bad.example:443",
        "maybe.example:443",
        "new.example:443",
    ]
    assert [(each["name"], each["mode"]) for each in found.pop("machines")] == [("one", "audit"), ("two", "enforce")]
    assert found == {
        "decisions": 6,
        "allowed": 3,
        "would_stop": 1,
        "asked": 1,
        "denied": 2,
        "blocked": 1,
        "unreadable_lines": 0,
        "by_destination": {
            "example.com": 2,
            "api.example.com": 1,
            "bad.example": 1,
            "maybe.example": 1,
            "new.example": 1,
        },
        "by_reason": {"blocked-by-allowlist": 2, "blocked-by-denylist": 1},
        "by_rule": {"allow:**.example.com": 3, "ask:maybe.example": 1, "deny:bad.example": 1},
        "by_tool": {"WebFetch": 3, "bash": 3},
        "by_program": {},
        "by_command": {},
        "by_project": {},
        "by_device": {"one": 3, "two": 3},
        "bytes_out": {},
    }


@pytest.mark.parametrize(
    ("query", "decisions"),
    [
        ({"since": T0 + HOUR}, 3),
        ({"until": T0 + HOUR}, 3),
        ({"sessions": ("s1",)}, 3),
        ({"sessions": ("s",)}, 0),
        ({"devices": ("two",)}, 3),
        ({"hosts": (host_filter("EXAMPLE.com."),)}, 2),
        ({"hosts": ("*.example.com", "bad.example")}, 2),
        ({"hosts": ("**.example.com",), "tools": ("bash",)}, 2),
        ({"verdicts": ("denied",)}, 2),
        ({"verdicts": ("blocked", "ask")}, 2),
    ],
)
def test_filters(log, query, decisions):
    assert summary(log).decisions == 6
    assert summary(log, **query).decisions == decisions
    detailed = tally(log, detailed=True, **query)
    assert sessions(detailed).total() == decisions


def test_the_command_passes_every_filter_on(log):
    options = "--since 2026-05-28 --until 2026-05-28T21:00Z --session s1 --device ONE --tool BASH --verdict Allowed"
    assert report(*options.split(), "--host", "Example.com")["by_destination"] == {"example.com": 1}


def test_tables_say_what_happened_and_what_was_skipped(log):
    log.write_bytes(log.read_bytes() + b"garbage\n")
    result = netguard("report")
    assert "3 allowed, 1 went ahead that enforce mode would stop, 1 asked, 1 stopped" in result.stdout
    assert f"skipped 1 unreadable line: {log}: JSON is malformed" in result.stderr


def test_one_dsh_netguard_fetch_is_one_decision(tmp_path):
    fetch, public = {"kind": "fetch"}, {"kind": "fetch", "rule": "address:public", "ip": "93.184.216.34"}
    private = {"kind": "fetch", "rule": "address:private", "ip": "10.0.0.1", "reason": "blocked-by-private-address"}
    lines = [
        dsh_line("ok.example", rule="allow:*", **fetch),
        dsh_line("ok.example", **public),
        dsh_line("new.example", 17, reason="blocked-by-allowlist", **fetch),
        dsh_line("new.example", **public),
        dsh_line("inside.example", rule="allow:*", **fetch),
        dsh_line("inside.example", 2, **private),
        dsh_line("bad.example", 2, reason="blocked-by-denylist", attribute=True, session_id="other"),
    ]
    (tmp_path / SPOOL).write_text("".join(lines))  # every uid is the same, as after restarts
    found = summary(tmp_path)
    assert (found.decisions, found.allowed, found.denied, found.blocked) == (4, 1, 3, 2)
    assert summary(tmp_path, sessions=("other",)).by_reason == {"blocked-by-denylist": 1}
    assert sessions(tally(tmp_path, detailed=True)) == {"other": 1, "s": 3}


def test_recorded_text_stays_text_in_a_terminal_a_spreadsheet_and_a_page(home):
    (home / SPOOL).write_text(dsh_line("=cmd|x,\n\x1b[2J", tool="<script>\x1b]0;x\x07"))
    assert "\\x1b]0;x\\x07" in netguard("report").stdout
    assert list(csv.reader(netguard("report", "--csv").stdout.splitlines()))[1][:2] == ["'=cmd|x,\\n\\x1b[2j", "1"]
    netguard("report", "--html", home / "page.html")
    page = (home / "page.html").read_text()
    assert page.count("<script>") == 1 and "\\u003cscript\\u003e" in page


def test_an_empty_log_is_no_error(home):
    assert report("--html", home / "page.html")["decisions"] == 0
    assert "0 decisions" in netguard("report").stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--spool missing.jsonl", "missing.jsonl: no such file"),
        ("--spool .", "holds no .jsonl file"),
        ("--spool /dev/null", "not a regular file"),
        ("--since soon", "`soon` is not a time"),
        ("--since 3", "`3` needs a unit, as in 3m, 3h or 3d"),
        ("--since 1h --until 2h", "is not before"),
        ("--host https://example.com/", "without scheme"),
        ("--host pack:github", "not packs"),
        ("--against missing.yaml", "missing.yaml"),
        ("--suggest --csv", "do not go together"),
    ],
)
def test_bad_input_is_named(tmp_path, options, said):
    result = netguard("report", *options.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "") and said in result.stderr


def test_a_long_read_shows_progress_only_on_a_terminal(home):
    (home / SPOOL).write_text(dsh_line("a.example", padding="x" * 100_000) * 700)
    terminal, device = pty.openpty()
    subprocess.run([NETGUARD, "report"], stdout=subprocess.DEVNULL, stderr=device, check=True)
    os.close(device)
    assert b"100%" in os.read(terminal, 10_000)
    os.close(terminal)
    assert netguard("report", "--session", "s").stderr == ""


@pytest.fixture
def two_hours_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XYZ-2")
        time.tzset()
        yield datetime(2026, 5, 20, 12)
    time.tzset()


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("30m", "05-20T09:30"),
        ("24H", "05-19T10:00"),
        (" 7d ", "05-13T10:00"),
        ("2 weeks ago", "05-06T10:00"),
        ("Yesterday", "05-18T22:00"),
        ("2026-05-03", "05-02T22:00"),
        ("2026-05-03 09:00", "05-03T07:00"),
        ("2026-05-03t09:00:00z", "05-03T09:00"),
        ("2026-05-03T09:00-05:00", "05-03T14:00"),
        ("2026-05-03 09:00 UTC+3", "05-03T06:00"),
        ("2026-05-03 09:00 UTC", "05-03T09:00"),
        ("2026/05/03", "05-02T22:00"),
        ("3 May 2026", "05-02T22:00"),
        ("13.05.2026", "05-12T22:00"),
    ],
)
def test_times(two_hours_east, text, utc):
    assert datetime.fromtimestamp(parse_time(text, two_hours_east) / 1000, UTC).isoformat() == f"2026-{utc}:00+00:00"


@pytest.mark.parametrize(
    "text", ["03/05/2026", "1M", "May 3", "", "24", "2026-13-01", "2026-05-03 09:00 IST", "9" * 99]
)
def test_an_unclear_time_is_not_guessed(text):
    with pytest.raises(NetguardError):
        parse_time(text, datetime.now())


def test_the_dashboard_never_replaces_a_log(log):
    before = log.read_bytes()
    assert "left as it is" in netguard("report", "--html", log).stderr and log.read_bytes() == before


def test_segments_beside_a_file_that_joins_them_count_once(guard_with, home, tmp_path):
    visit(guard_with(""), *(f"h{number}.test" for number in range(10)))
    lines = (home / SPOOL).read_bytes().splitlines(keepends=True)
    (folder := tmp_path / "copies").mkdir()
    for name, part in {"a": lines[6:], "b": lines[:8], "c": lines[:3], "d": lines[3:6]}.items():
        (folder / f"{name}.jsonl").write_bytes(b"".join(part))
    assert summary(folder) == summary(home / SPOOL)
    (folder / "b.jsonl").write_bytes(lines[0] + lines[-1])  # it spans the others, but holds little of them
    assert set(summary(folder).by_destination) == {f"h{number}.test" for number in range(10)}


@pytest.fixture
def day(guard_with, tmp_path):
    guard = guard_with("ask: [maybe.example]\ndeny: [bad.example]\nallow: [ok.example]")
    for project, command in [
        ("shop", "git push https://git.example.com/a"),
        ("shop", "curl https://ok.example https://maybe.example"),
        ("shop", 'curl "$(cat url)"'),
        ("shop-two", "git fetch https://git.example.com/a; curl bad.example"),
    ]:
        (tmp_path / project / ".git").mkdir(parents=True, exist_ok=True)
        (tmp_path / project / ".git" / "HEAD").touch()
        guard.check("bash", {"command": command}, cwd=tmp_path / project)
    return guard


def test_decisions_are_grouped_and_filtered_by_program_command_and_project(day, tmp_path):
    found = report()
    assert found["by_program"] == {"curl": 4, "git": 2}
    assert found["by_command"] == {"curl": 4, "git fetch": 1, "git push": 1}
    assert found["by_project"] == {str(tmp_path / "shop"): 4, str(tmp_path / "shop-two"): 2}
    assert report("--project", tmp_path / "shop" / ".git", "--program", "GIT")["by_command"] == {"git push": 1}
    assert report("--project", tmp_path)["decisions"] == 6


def test_one_figure_says_what_enforce_mode_would_stop(day, home):
    found = report()
    assert (found["would_stop"], sum(each["decisions"] for each in found["objections"])) == (5, 5)
    assert report("--verdict", "would-stop")["decisions"] == 5
    assert report("--against", home / "policy.yaml")["would_stop"] == 5
    assert "5 went ahead that enforce mode would stop" in netguard("report").stdout
    replayed = netguard("report", "--against", home / "policy.yaml").stdout
    assert "would stop 5 calls" in replayed and "curl, 1 call: unresolved:deny" in replayed


def test_the_top_of_a_report_gives_the_command_that_lifts_each_until_it_is_run(day):
    def top():
        return netguard("report").stdout.partition("\nDestination")[0]

    assert "git.example.com:443, 2 calls: not on the allow list\n      from git fetch, git push in /" in top()
    netguard(*next(line.split()[1:] for line in top().splitlines() if "netguard allow git.example.com" in line))
    assert "git.example.com" not in top() and "2 calls that the policy has allowed since" in top()


def test_bytes_follow_the_filters_of_their_connection(guard_with, home, tmp_path):
    guard, caller = guard_with("allow: [ok.example]"), Caller("proxy", program="git", cwd=str(tmp_path))
    for host, sent in (("ok.example", 10), ("ok.example", 5), ("new.example", 700)):
        guard.log.record_endings(
            [(Series(guard.decide([Destination(host, 443)], caller), caller), Ending(T0, sent, 1))]
        )
    assert list(report()["bytes_out"].items()) == [("new.example", 700), ("ok.example", 15)]
    assert report("--verdict", "would-stop", "--project", tmp_path)["bytes_out"] == {"new.example": 700}
    assert report("--program", "curl")["bytes_out"] == {}


def test_a_script_named_like_netguards_own_fetch_is_counted(guard_with, tmp_path):
    (tmp_path / "netguard fetch").write_text("curl https://a.example")
    guard_with("mode: audit").check("bash", {"command": "bash 'netguard fetch'"}, cwd=tmp_path)
    assert report()["by_destination"] == {"a.example": 1}


def test_the_fleet_shows_who_went_silent_and_who_left_enforce_mode(tmp_path):
    now = int(time.time() * 1000)
    for name, hours_ago, modes in (("a", 1, ["enforce"]), ("b", 30, ["enforce"]), ("c", 2, ["enforce", "audit"])):
        (state := tmp_path / name).mkdir()
        for step, mode in enumerate(modes):
            (state / "policy.yaml").write_text(f"{{mode: {mode}, fleet: {{installUid: {name}}}}}")
            visit(Guard.load(env={"NETGUARD_HOME": str(state)}), "x.example", at=now - hours_ago * HOUR + step)
    found = report("--spool", tmp_path, "--since", "90m")
    assert (found["by_device"], found["unreadable_lines"]) == ({"a": 1}, 0)
    fleet = [(each["name"], each["mode"], each["silent"]) for each in found["machines"]]
    assert fleet == [("a", "enforce", False), ("b", "enforce", True), ("c", "audit", False)]
    shown = netguard("report", "--spool", tmp_path, "--silent-after", "90m").stdout.splitlines()
    assert [line.split()[0] for line in shown if "SILENT" in line] == ["c", "b"]
