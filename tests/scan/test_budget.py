"""A limit ends one part of a call, and the answer does not depend on how busy the machine is."""

import itertools
import os
import time
import tracemalloc

import pytest

from netguard.errors import DeadlinePassed
from netguard.model import Caller, GapKind, ToolCall
from netguard.scan import budget
from netguard.scan.scanner import Scanner
from tests.support import found, scan

LATER = "later.example.com:443"
ENDLESS = "".join(f"f{n}() {{ f{n + 1} a$1; f{n + 1} b$1; f{n + 1} c$1; }}\n" for n in range(14)) + "f0\n"
FILES = {
    "bundle.js": "let a = 1;\n" * 200_000,
    "big.py": "a = 1\n" * 400_000,
    "endless.sh": ENDLESS,
    "self.sh": "bash self.sh a$1; bash self.sh b$1; bash self.sh c$1\n",
    "doubling.py": "a = 'ab'\n" + "a = a + a\n" * 60,
}


@pytest.fixture(autouse=True)
def small_allowances(monkeypatch):
    """So that spending them is quick."""
    for name in ("budget.STEPS", "driver.STEPS"):
        monkeypatch.setattr(f"netguard.scan.{name}", 5_000)
    monkeypatch.setattr(budget, "_STEPS_IN_ALL", 15_000)


@pytest.mark.parametrize(
    "first",
    [
        "node bundle.js",
        "node -e \"require('./bundle')\"",
        "python -c 'import big'",
        "python doubling.py",
        "sh endless.sh",
        "bash self.sh",
        "; ".join(["sh endless.sh"] * 10),
    ],
)
@pytest.mark.parametrize("form", ["{} && {}", "sudo sh -c {!r} && ({})"])
def test_call_goes_on_after_a_part_that_passes_a_limit(tmp_path, first, form):
    files = {name: text for name, text in FILES.items() if name.partition(".")[0] in first}
    findings = scan(
        form.format(first, "curl https://later.example.com; rm notes").replace("\\'", "'\\''"), tmp_path, files=files
    )
    assert found(findings) == {"gap", LATER}
    assert {gap.kind for gap in findings.gaps} == {GapKind.BUDGET}
    assert str(tmp_path / "notes") + os.sep in findings.changes


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "import big\n__import__('httpx').get('https://later.example.com')"),
        ("python", FILES["doubling.py"] + "__import__('httpx').get('https://later.example.com')"),
        ("javascript", "require('./bundle'); fetch('https://later.example.com')"),
        ("javascript", FILES["doubling.py"] + "fetch('https://later.example.com')"),
    ],
    ids=["python import", "python statement", "javascript import", "javascript statement"],
)
def test_program_goes_on_after_an_import_or_a_statement_that_passes_a_limit(tmp_path, language, source):
    assert found(scan(source, tmp_path, language, FILES)) == {"gap", LATER}


def test_gap_names_the_file(tmp_path):
    [gap] = scan("node bundle.js", tmp_path, files=FILES).gaps
    assert (gap.origin.file, gap.detail) == ("bundle.js", "a file larger than 2,000,000 bytes")


def test_number_of_small_files_is_no_limit(tmp_path):
    files = {f"m{n}.py": "" for n in range(250)} | {"m250.py": "__import__('httpx').get('https://later.example.com')"}
    assert found(scan("".join(f"import m{n}\n" for n in range(251)), tmp_path, "python", files)) == {LATER}


def test_file_that_may_not_be_looked_at_is_not_taken_for_a_missing_one(tmp_path, monkeypatch):
    real = os.stat

    def guarded(path, **options):
        if "private" in str(path):
            raise PermissionError
        return real(path, **options)

    monkeypatch.setattr(os, "stat", guarded)
    assert found(scan("sudo sh missing/job.sh", tmp_path)) == set()
    assert found(scan("sudo sh private/job.sh", tmp_path)) == {"gap"}


def test_time_spent_waiting_for_a_processor_changes_nothing(tmp_path, monkeypatch):
    hours = itertools.count(step=3600)
    for name in ("monotonic", "time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: next(hours))
    assert found(scan("x=1; " * 3000 + "curl https://later.example.com", tmp_path)) == {LATER}


def test_processor_time_is_a_last_resort(tmp_path):
    call = ToolCall(Caller("bash"), {"command": "x=1; " * 12_000}, str(tmp_path), {})
    assert not Scanner(clock=lambda: 0).scan(call).gaps
    with pytest.raises(DeadlinePassed, match="processor time"):
        Scanner(clock=itertools.count(step=60).__next__).scan(call)


@pytest.mark.parametrize(
    ("language", "item", "expected"),
    [
        ("python", "1,", {LATER}),
        ("javascript", "1,", {LATER}),
        ("python", "a,", {"gap"}),
        ("javascript", "a,", {"gap"}),
    ],
)
def test_memory_stays_in_proportion_to_a_long_list(tmp_path, language, item, expected):
    get = "fetch" if language == "javascript" else "__import__('httpx').get"
    source = f"x = [{item * 990_000}]\n{get}('https://later.example.com')"
    scan("1", tmp_path, language)
    tracemalloc.start()
    try:
        assert found(scan(source, tmp_path, language)) == expected
        assert tracemalloc.get_traced_memory()[1] < 20 * len(source)
    finally:
        tracemalloc.stop()


def test_folders_in_which_the_call_works_are_noted(tmp_path):
    command = 'cd a && curl x.example.com; python -c \'import os; os.chdir("/b")\'; cd "$(next)"; ls'
    assert set(scan(command, tmp_path, files={"a/keep": ""}).folders) == {str(tmp_path / "a"), "/b"}


def test_a_counter_that_branches_raise_does_not_multiply_the_work(tmp_path):
    check = 'check() { if test -f "$1"; then good=$((good + 1)); else bad=$((bad + 1)); fi; }\ngood=0 bad=0\n'
    script = check + "check a\n" * 100 + "curl https://later.example.com"
    assert found(scan("bash checks.sh", tmp_path, files={"checks.sh": script})) == {LATER}
    few = "port=80; if test -f a; then port=442; fi; nc later.example.com $((port + 1))"
    assert found(scan(few, tmp_path)) == {LATER, "later.example.com:81"}


def test_a_substitution_with_many_outputs_is_worked_out_once(tmp_path):
    arms = "".join(f"{number}) echo h{number}.example.com;; " for number in range(30))
    script = f"pick() {{ {'true $a; ' * 100} case $(choice) in {arms} *) echo h0.example.com;; esac; }}\nnc $(pick) 22"
    hosts = {f"h{number}.example.com:22" for number in range(30)}
    assert found(scan("bash pick.sh", tmp_path, files={"pick.sh": script})) == hosts


def test_merging_wide_values_takes_steps_however_short_the_program(tmp_path):
    def program(width):
        row = ", ".join(f"'k{number}': [n, {number}]" for number in range(width))
        return f"def row(n): return {{{row}}}\nrows = [row(n) for n in range(40)]\n" + "rows[pick()]\n" * 300

    assert not scan(program(1), tmp_path, "python").gaps
    assert {gap.kind for gap in scan(program(100), tmp_path, "python").gaps} == {GapKind.BUDGET}
